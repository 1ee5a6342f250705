"""Chooses a search's coordinates, so that numbers of about unit size make networks that can learn.

Without this, drivers never get past full throttle into the first barrier.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from brains.compressed import CompressedElman
from brains.conditioning import MAX_CONDITIONED, conditioning, gains
from brains.direct import DirectElman
from brains.small import SmallEncoding
from brains.symmetry import Input, mirror_basis
from creatures.config import Config
from creatures.episodes import Stream, episode_numbers
from creatures.eyes import CameraEye, RecurrentEye, SegmentedEye
from creatures.policies.baselines import Nearest
from creatures.tasks import Task
from creatures.tasks.drive import DriveTask
from creatures.tasks.forage import ForageTask
from creatures.trials import arena
from creatures.vision import edges

# Small biases and recurrent weights, which mostly add a random pull to the steering.
_GAINS: dict[str, Any] = {
    "recurrent": 0.1,
    "hidden_bias": 0.02,
    "output": 0.35,
    "output_bias": 0.15,
}
_DRIVES = 4
_FRAMES = 125  # of each drive


def search_basis(config: Config, part: str) -> np.ndarray:
    """The `Coordinates.basis` for one part of the brain."""
    with arena(config) as anatomy:
        encoding, task = anatomy.encodings[part], anatomy.task
        if (
            config.conditioned
            and isinstance(encoding, CompressedElman)
            and (frames := _frames(task))
        ):
            return conditioning(encoding, np.concatenate(frames), **_GAINS)
        if config.symmetric and isinstance(encoding, SmallEncoding):
            inputs = _inputs(task, part, encoding)
            if inputs and encoding.hidden % 2 == 0 and encoding.size <= MAX_CONDITIONED:
                return mirror_basis(encoding, inputs, _output_signs(config, part))
        if not isinstance(encoding, CompressedElman | DirectElman):
            return np.ones(encoding.size)
        # The usual gain on inputs suits edge images, which are mostly black.
        return gains(encoding) if len(task.observation_shape) == 3 else gains(encoding, input=1.0)


def _output_signs(config: Config, part: str) -> tuple[int, ...]:
    """-1 for each output that mirroring the world negates."""
    places_target = part == "b2" and getattr(config, "b2_output", None) != "acceleration"
    return (-1, 1) if places_target else (1, -1)


def _inputs(task: Task, part: str, encoding: SmallEncoding) -> list[Input] | None:
    """How a small network's inputs behave, where that is known."""
    if part == "b1":
        return [Input(0, sign=-1), Input(1, centre=0.5, gain=2), Input(2, centre=0.5, gain=2)]
    if not (isinstance(task, ForageTask) and isinstance(task.eye, SegmentedEye | RecurrentEye)):
        return None
    if isinstance(task.eye, RecurrentEye) != encoding.sequence:
        return None
    speed = Input(len(task.eye.inputs), centre=0.7, gain=2.0)
    return task.eye.inputs + [speed] * task.config.speed_input


def _frames(task: Task) -> list[np.ndarray]:
    """Batches of typical edge images, for our own tasks that see pixels."""
    if isinstance(task, DriveTask):
        return [*_weave(task, episode_numbers(Stream.CALIBRATION, _DRIVES, task.config.seed))]
    if isinstance(task, ForageTask) and isinstance(task.eye, CameraEye):
        return [*_forage(task, episode_numbers(Stream.CALIBRATION, _DRIVES, task.config.seed))]
    return []


def _weave(task: DriveTask, episodes: range) -> Iterator[np.ndarray]:
    """Edge images from slow drives that weave across the road, steered from the car's position."""
    seconds, world = task.config.control_step, task.world
    for number, episode in enumerate(episodes):
        sides = task.races[episode % len(task.races)]
        world.reset(sides[number % len(sides)], np.zeros((1, 2)))
        running, last_offset = np.ones(1, bool), 0.0
        for step in range(round(_FRAMES * 0.2 / seconds)):
            if step % max(1, round(0.2 / seconds)) == 0:
                yield edges(world.frames(running))
            offset, speed = float(world.state.offset[0]), float(world.state.speed[0])
            wanted = 2.5 * np.sin(step * seconds * (0.7 + 0.15 * number))
            steer = 0.15 * (wanted - offset) - 0.1 * (offset - last_offset) / seconds
            world.step(np.clip([[steer, (12 - speed) / 4]], -1, 1), seconds, running)
            last_offset = offset


def _forage(task: ForageTask, episodes: range) -> Iterator[np.ndarray]:
    """Edge images from a creature that goes from food to food."""
    task.reset(episodes)
    policy = Nearest(task)
    for step in range(8 * _FRAMES):
        if step % 8 == 0:
            yield edges(task.observe())
        task.step(policy.act())
