"""How closely the PyBullet and Panda3D drive world follows real TORCS: its car and its view."""

import argparse
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.fft import dctn

from creatures.vision import edges
from torcs_bridge.fidelity.manoeuvres import NAMED, STEP, STEPS, Traces, record, replay, restless
from torcs_bridge.world import TorcsWorld
from worlds.racing.world import PHYSICS_STEP, BulletDriveWorld
from worlds.racing_car import lean
from worlds.render.driver_camera import DriverCamera
from worlds.tracks.files import load_track
from worlds.tracks.track import START_DISTANCE, Progress, Track

FREQUENCIES = 5  # the paper's 200 coefficients reach no higher in the image
WEAVES = ((0.0, 22.0), (2.0, 21.0), (4.0, 18.0), (6.0, 14.0))  # metres to each side, and m/s
_ONE, _FIRST = np.ones(1, bool), np.arange(1)


@dataclass(frozen=True)
class Views:
    """Both worlds' frames from the same poses, each (poses, 64, 64, 3)."""

    torcs: np.ndarray
    ours: np.ndarray

    def agreement(self) -> dict[str, np.ndarray]:
        """For each image pattern that a brain sees. Errors are in TORCS's standard deviations."""
        real, ours = (
            dctn(edges(frames), axes=(1, 2))[:, :FREQUENCIES, :FREQUENCIES].reshape(len(frames), -1)
            for frames in (self.torcs, self.ours)
        )
        return {
            "correlation": np.array(
                [np.corrcoef(a, b)[0, 1] for a, b in zip(real.T, ours.T, strict=True)]
            ),
            "error of the mean": np.abs((ours - real).mean(axis=0)) / real.std(axis=0),
            "ratio of spreads": ours.std(axis=0) / real.std(axis=0),
        }


class Twin:
    """Follows TORCS's car, and draws our view from where it is."""

    def __init__(self, torcs: TorcsWorld, track: Track, camera: DriverCamera) -> None:
        self._torcs, self._track, self._camera = torcs, track, camera
        self._progress = Progress(track, 1)
        self._velocity, self._tilts = np.zeros(1, complex), np.zeros((1, 2))

    def step(self, controls: np.ndarray) -> None:
        for _ in range(round(STEP / PHYSICS_STEP)):
            was = self._torcs.state.position
            self._torcs.step(controls, PHYSICS_STEP, _ONE)
            state = self._torcs.state
            velocity = (state.position - was) @ [1, 1j] / PHYSICS_STEP
            push = (velocity - self._velocity) * np.exp(-1j * state.heading) / PHYSICS_STEP
            lean(self._tilts, _FIRST, push.view(float)[None], state.speed, PHYSICS_STEP)
            self._velocity = velocity

    def frames(self) -> np.ndarray:
        state = self._torcs.state
        self._progress.update(state.position, _ONE)
        return self._camera.capture(
            self._track, state.position, state.heading, self._tilts, self._progress, _FIRST
        )


def weave(torcs: TorcsWorld, track: Track, steps: int = 125) -> Views:
    """Drive TORCS's car from side to side along a track."""
    real, ours = [], []
    with closing(DriverCamera()) as camera:
        for sway, speed in WEAVES:
            torcs.reset(track, np.zeros((1, 2)))
            twin = Twin(torcs, track, camera)
            for _ in range(steps):
                state = torcs.state
                along = START_DISTANCE + state.distance[0] + 10
                east, north = track.pose(along, sway * np.sin(along / 17))[0] - state.position[0]
                bearing = np.angle((east + 1j * north) * np.exp(-1j * state.heading[0]))
                most = 0.7 if abs(state.offset[0]) < track.width / 2 - 0.5 else 0.25
                pedal = np.clip(0.1 + 0.2 * (speed - state.speed[0]), -0.3, most)
                twin.step(np.array([[1.6 * bearing, pedal]]))
                real.append(torcs.frames(_ONE))
                ours.append(twin.frames())
    return Views(np.concatenate(real), np.concatenate(ours))


def trace_errors(real: Traces, ours: Traces) -> dict[str, np.ndarray]:
    """Absolute errors in the last four seconds, after the straight run-up of most drives."""
    late = np.s_[:, -round(4 / STEP) :]
    return {
        "speed, m/s": np.abs(ours.speed - real.speed)[late],
        "yaw rate, rad/s": np.abs(ours.yaw_rate - real.yaw_rate)[late],
    }


def draw(views: Views, real: Traces, ours: Traces, path: Path) -> None:
    figure = Figure(figsize=(11, 10), layout="constrained")
    halves = figure.add_gridspec(2, 1, height_ratios=(6.3, 3.7))
    top, bottom = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    poses = np.linspace(12, len(views.ours) - 35, 7).astype(int)
    rows = {
        "TORCS": views.torcs[poses],
        "Panda3D": views.ours[poses],
        "TORCS, edges": edges(views.torcs[poses]),
        "Panda3D, edges": edges(views.ours[poses]),
    }
    for row, (name, images) in zip(top.subplots(4, len(poses)), rows.items(), strict=True):
        row[0].set_ylabel(name)
        for axes, image in zip(row, images, strict=True):
            axes.imshow(image, cmap="gray", vmin=0, vmax=0.8, interpolation="nearest")
            axes.set(xticks=[], yticks=[])

    shown = ["full braking", "steering 0.6 at 20 m/s", "slalom at 28 m/s"]
    shown += ["throttle in a slow corner", "braking in a corner"]
    seconds = STEP * np.arange(1, STEPS + 1)
    grid = bottom.subplots(2, len(shown), sharex=True, sharey="row")
    for (speed, yaw), name in zip(grid.T, shown, strict=True):
        drive = list(NAMED).index(name)
        for traces, label, style in ((real, "TORCS", "k-"), (ours, "PyBullet", "C1--")):
            speed.plot(seconds, traces.speed[drive], style, label=label)
            yaw.plot(seconds, traces.yaw_rate[drive], style)
        speed.set_title(name.capitalize(), fontsize=10)
        yaw.set_xlabel("Seconds")
    grid[0, 0].set_ylabel("Speed, m/s")
    grid[1, 0].set_ylabel("Yaw rate, rad/s")
    grid[0, -1].legend(frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--track", default="paper", help="where the views are compared")
    parser.add_argument("--figure", type=Path, help="draw both worlds side by side into this PNG")
    options = parser.parse_args()
    with closing(TorcsWorld()) as torcs, closing(BulletDriveWorld()) as world:
        views = weave(torcs, load_track(options.track))
        named, unseen = record(torcs, NAMED), record(torcs, restless(36, seed=1))
        ours = replay(world, named)
        errors = {
            "manoeuvres used in the fit": trace_errors(named, ours),
            "unseen random drives": trace_errors(unseen, replay(world, unseen)),
        }

    print(f"{'Error under the same controls':<46}{'median':>8}{'mean':>8}{'90%':>8}")
    for drives, quantities in errors.items():
        for name, error in quantities.items():
            figures = np.median(error), error.mean(), np.quantile(error, 0.9)
            print(f"{drives + ': ' + name:<46}" + "".join(f"{each:8.3f}" for each in figures))
    title = f"{FREQUENCIES**2} image patterns over {len(views.ours)} poses"
    print(f"\n{title:<46}{'least':>8}{'median':>8}{'most':>8}")
    for name, values in views.agreement().items():
        print(f"{name:<46}" + "".join(f"{each:8.2f}" for each in np.quantile(values, [0, 0.5, 1])))
    if options.figure:
        draw(views, named, ours, options.figure)
