"""The forager's camera beside PyBullet's `getCameraImage`, and its memory.

Both cameras draw the standard hills and food from the same poses, 64 × 64 and 90° wide.
"""

import time
from collections.abc import Callable
from contextlib import closing

import numpy as np
import psutil

from worlds.bullet import pybullet
from worlds.food import Food, Layout, Sightings
from worlds.meadow import things
from worlds.meadow.toy_cars import RADIUS
from worlds.render.cameras import orientations
from worlds.render.meadow import EYE_HEIGHT, MeadowCamera
from worlds.terrain import Terrain

BATCH, SIZE, SIGHT = 64, 64, 40.0
FOOD = np.random.default_rng(0).uniform(-200, 200, (400, 2))
type Poses = tuple[np.ndarray, np.ndarray, np.ndarray, Sightings]


def poses(terrain: Terrain, seed: int) -> Poses:
    """Creatures on the tile of hills that PyBullet holds."""
    rng = np.random.default_rng([1, seed])
    positions = rng.uniform(-100, 100, (BATCH, 3))
    heights, normals = terrain.surface(positions)
    positions[:, 2] = heights + RADIUS / normals[:, 2]
    food = Food([Layout(FOOD, np.zeros(len(FOOD), bool))] * BATCH, reach=2, sight=SIGHT)
    food.visit(positions)
    return positions, rng.uniform(-np.pi, np.pi, BATCH), normals, food.seen


class BulletCamera:
    """PyBullet's own software renderer, with no shadows or mask and its far plane at the sight."""

    def __init__(self, terrain: Terrain) -> None:
        self._client = client = pybullet.connect(pybullet.DIRECT)
        for body in terrain.build(client):
            pybullet.changeVisualShape(
                body, -1, rgbaColor=(0.4, 0.7, 0.3, 1), physicsClientId=client
            )
        ball = pybullet.createVisualShape(
            pybullet.GEOM_SPHERE, things.FOOD.radius, physicsClientId=client
        )
        for place in np.column_stack([FOOD, terrain.surface(FOOD)[0] + things.FOOD.radius]):
            pybullet.createMultiBody(0, -1, ball, place, physicsClientId=client)
        self._lens = pybullet.computeProjectionMatrixFOV(90, 1, 0.1, SIGHT)

    def capture(
        self, positions: np.ndarray, headings: np.ndarray, normals: np.ndarray, _: Sightings
    ) -> np.ndarray:
        frames = []
        for position, (_right, ahead, up) in zip(
            positions, orientations(headings, normals), strict=True
        ):
            eye = position + EYE_HEIGHT * up
            view = pybullet.computeViewMatrix(eye, eye + ahead, up)
            pixels = pybullet.getCameraImage(
                SIZE, SIZE, view, self._lens,
                renderer=pybullet.ER_TINY_RENDERER, flags=pybullet.ER_NO_SEGMENTATION_MASK,
                physicsClientId=self._client,
            )[2]  # fmt: skip
            frames.append(np.reshape(pixels, (SIZE, SIZE, 4))[..., :3])
        return np.array(frames, np.uint8)

    def close(self) -> None:
        pybullet.disconnect(self._client)


def microseconds_a_view(capture: Callable[..., np.ndarray], batches: list[Poses]) -> float:
    """The median over the batches of CPU time. The first batch only warms up."""
    times = []
    for batch in batches:
        start = time.process_time()
        capture(*batch)
        times.append(time.process_time() - start)
    return float(np.median(times[1:])) / BATCH * 1e6


def compare_cameras() -> None:
    hills, flat = Terrain.hills(0), Terrain.flat()
    batches = [poses(hills, seed) for seed in range(40)]
    with closing(MeadowCamera(hills)) as ours, closing(BulletCamera(hills)) as theirs:
        fast = microseconds_a_view(ours.capture, batches)
        slow = microseconds_a_view(theirs.capture, batches[:4])
    print(f"Hills, a view among {BATCH}: {fast:.1f} µs; getCameraImage {slow:,.0f} µs")
    print(f"  {slow / fast:.0f} times as fast (target 20)")
    with closing(MeadowCamera(flat)) as ours:
        level = microseconds_a_view(ours.capture, [poses(flat, seed) for seed in range(40)])
    print(f"Flat ground, a view among {BATCH}: {level:.1f} µs")


def watch_memory(frames: int = 100_000) -> None:
    hills, resident = Terrain.hills(0), []
    with closing(MeadowCamera(hills)) as camera:
        for seed in range(-(-frames // BATCH) + 20):
            camera.capture(*poses(hills, seed))
            resident.append(psutil.Process().memory_info().rss / 1e6)
    print(f"Memory over {frames:,} frames: {resident[19]:.1f} MB, then {resident[-1]:.1f} MB")


def main() -> None:
    compare_cameras()
    watch_memory()


if __name__ == "__main__":
    main()
