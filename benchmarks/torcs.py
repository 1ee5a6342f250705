"""The play loop in TORCS beside TORCS's own work, with range finders and with pixels.

python -m benchmarks.torcs [rangefinders] [opponents] [pixels]

Rates are per CPU second of our process and TORCS's together.
"""

import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from typing import Annotated, Any

import numpy as np
import psutil
import typer

from creatures import cli, evolve
from creatures.library import open_creature
from creatures.policies.arena import Arena
from torcs_bridge import WORLD
from torcs_bridge.engine.physics import TICK
from torcs_bridge.installation import find_torcs
from torcs_bridge.world import TorcsWorld

STEP = 0.04  # seconds, with range finders
TRACKS = ["aalborg", "e-track-2", "forza", "g-track-1", "wheel-2"]
BOTS = ["olethros", "bt", "berniw", "tita"]
PLACES = 64  # round the lap, from which frames are timed


def main(
    parts: Annotated[list[str] | None, typer.Argument(help="By default, all three.")] = None,
    generations: int = 10,
    racer: Annotated[str, typer.Option(help="The range-finder driver to start from.")] = "racer",
    brain: Annotated[str, typer.Option(help="The pixel driver.")] = "driver",
) -> None:
    """Time evolution with range finders, alone and among bots, and a pixel driver on each track."""
    sections: dict[str, Callable[[], None]] = {
        "rangefinders": lambda: time_evolution(racer, [], generations),
        "opponents": lambda: time_evolution(racer, BOTS, max(2, generations // 3)),
        "pixels": lambda: time_pixels(brain),
    }
    if unknown := set(parts or ()) - sections.keys():
        raise ValueError(f"there is no part {unknown.pop()}: choose from {', '.join(sections)}")
    for part in parts or sections:
        sections[part]()


def time_evolution(racer: str, opponents: list[str], generations: int) -> None:
    """From the end of the first generation, when the tracks have loaded."""
    marks: list[float] = []
    settings: dict[str, Any] = {"task": "drive", "world": WORLD, "start_from": racer}
    settings |= {"track": TRACKS, "episodes": len(TRACKS), "opponents": opponents}
    with tempfile.TemporaryDirectory() as folder:
        settings |= {"control_step": STEP, "generations": generations + 1, "workers": 1}
        run = evolve.run(settings | {"out": folder}, progress=lambda *_: marks.append(cpu_time()))
    whole = (run.log[-1].steps - run.log[0].steps) * STEP / (marks[-1] - marks[0])
    alone = np.mean([engine_rate(track, opponents) for track in TRACKS])
    print(f"Times real time, at {1 / STEP:g} Hz with {len(opponents)} bots")
    print(f"  TORCS's race engine, in one long call  {alone:6.0f}")
    print(f"  evolution with range finders           {whole:6.0f}  ({whole / alone:.2f} of that)")


def engine_rate(track: str, opponents: list[str], seconds: float = 60.0) -> float:
    """Our car circles slowly on the grid, and nothing is sensed or decided."""
    with closing(TorcsWorld(opponents=opponents)) as world:
        world.reset(track, np.zeros((16, 2)))
        world.step(np.tile([1.0, 0.02], (16, 1)), TICK, np.ones(16, bool))
        started = cpu_time()
        world.advance(round(seconds / TICK))
        return 16 * seconds / (cpu_time() - started)


def time_pixels(brain: str) -> None:
    """A second of driving from each of many places, as a frame's cost depends on what is in it."""
    print(f"{'Steps a second':14} {'frames alone':>12} {brain:>12}")
    for track in find_torcs().road_tracks():
        creature = open_creature(brain, {"world": WORLD, "track": track})
        with Arena(creature.config) as arena:
            task: Any = arena.task
            task.reset([0])
            starts = np.zeros((PLACES, 3))
            starts[:, 2] = np.linspace(0, task.world.road.length, PLACES, endpoint=False)
            task.reset([0] * PLACES, starts)
            policy = arena.anatomy.policy(task, creature.genomes)
            task.step(policy.act())  # which loads the track's model
            started = cpu_time()
            for _ in range(5):
                task.step(policy.act())
            driven = cpu_time()
            for _ in range(5):
                task.world.frames(task.running)
            alone, whole = 5 * PLACES / (cpu_time() - driven), 5 * PLACES / (driven - started)
        print(f"{track:14} {alone:12.0f} {whole:12.0f}  ({whole / alone:.2f})", flush=True)


def cpu_time() -> float:
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


if __name__ == "__main__":
    cli.run_command(main, "benchmarks.torcs")
