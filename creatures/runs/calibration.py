"""Chooses a search's coordinates, so that numbers of about unit size make networks that can learn.

Without this, drivers never get past full throttle into the first barrier.
"""

from collections.abc import Iterator

import numpy as np

from brains.compressed import CompressedElman
from brains.conditioning import MAX_CONDITIONED, conditioning, gains
from brains.direct import DirectElman
from brains.small import SmallEncoding
from brains.symmetry import Input, mirror_basis
from creatures.config import Config, ForageConfig
from creatures.episodes import Stream, episode_numbers
from creatures.eyes import RecurrentEye, SegmentedEye
from creatures.policies.baselines import Nearest
from creatures.tasks import Task
from creatures.tasks.drive import DriveTask
from creatures.tasks.forage import ForageTask
from creatures.trials import arena
from creatures.vision import edges

_DRIVES = 4
_FRAMES = 125  # of each drive


def search_basis(config: Config, part: str) -> np.ndarray:
    """The `Coordinates.basis` for one part of the brain."""
    with arena(config) as anatomy:
        encoding, task = anatomy.encodings[part], anatomy.task
        if isinstance(encoding, SmallEncoding) and config.conditioned:
            mirror = _mirror(task, part, encoding)
            if mirror and encoding.hidden % 2 == 0 and encoding.size <= MAX_CONDITIONED:
                return mirror_basis(encoding, *mirror)
        if not isinstance(encoding, CompressedElman | DirectElman):
            return np.ones(encoding.size)
        if isinstance(encoding, CompressedElman) and config.conditioned:
            episodes = episode_numbers(Stream.CALIBRATION, _DRIVES, config.seed)
            if isinstance(task, DriveTask):
                return conditioning(encoding, np.concatenate([*_weave(task, episodes)]))
            if isinstance(config, ForageConfig) and config.eye == "camera":
                assert isinstance(task, ForageTask)
                return conditioning(encoding, np.concatenate([*_forage(task, episodes)]))
        # The usual gain on inputs suits edge images, which are mostly black.
        return gains(encoding) if len(task.observation_shape) == 3 else gains(encoding, input=1.0)


def _mirror(
    task: Task, part: str, encoding: SmallEncoding
) -> tuple[list[Input], tuple[int, int]] | None:
    """What mirroring the world does to a small network's inputs and outputs, where it is known."""
    accelerations, target = (1, -1), (-1, 1)
    if part == "b1":
        return [
            Input(0, sign=-1),
            Input(1, centre=0.5, gain=2),
            Input(2, centre=0.5, gain=2),
        ], accelerations
    if not (isinstance(task, ForageTask) and isinstance(task.eye, SegmentedEye | RecurrentEye)):
        return None
    if isinstance(task.eye, RecurrentEye) != encoding.sequence:
        return None
    inputs, config = task.eye.inputs, task.config
    if config.speed_input:
        inputs = [*inputs, Input(len(inputs), centre=0.7, gain=2.0)]
    return inputs, accelerations if config.b2_output == "acceleration" else target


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
