"""The whole drive loop beside the plain way: one PyBullet car, `getCameraImage`, a dense network.

Both race the same task on the same textured triangles, on one thread. The plain way is given this
project's force law, edge filter and decoder, so only batching, camera and network differ.
"""

import argparse
import resource
import sys
import time
from contextlib import closing

import numpy as np
from threadpoolctl import threadpool_limits

import assets
from creatures.library import open_creature
from creatures.policies.arena import Arena
from creatures.settings import Config, validate
from creatures.tasks.drive import DriveTask
from worlds.bullet import pybullet
from worlds.racing import BulletDriveWorld
from worlds.render import road
from worlds.tracks.mesh import track_strips
from worlds.tracks.scenery import SKY
from worlds.tracks.track import Track

POPULATION = 64
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class PlainWorld(BulletDriveWorld):
    """One car, seen through PyBullet's own software renderer."""

    capacity = 1

    def __init__(self, image_size: int) -> None:
        super().__init__(image_size)
        self._scenes: dict[Track, int] = {}
        self._lens = pybullet.computeProjectionMatrixFOV(road.FIELD_OF_VIEW, 1.0, 0.3, 600.0)

    def frames(self, running: np.ndarray) -> np.ndarray:
        heading, size = self.state.heading[0], self.image_size
        ahead = np.array([np.cos(heading), np.sin(heading), road.EYE_PITCH])
        eye = np.append(self.state.position[0], road.EYE_HEIGHT) + road.EYE_AHEAD * ahead
        _, _, pixels, depth, _ = pybullet.getCameraImage(
            size,
            size,
            pybullet.computeViewMatrix(eye, eye + ahead, (0, 0, 1)),
            self._lens,
            renderer=pybullet.ER_TINY_RENDERER,
            flags=pybullet.ER_NO_SEGMENTATION_MASK,
            physicsClientId=self._scene(self._racing_on()),
        )
        frame = np.array(pixels, np.uint8).reshape(1, size, size, 4)[..., :3]
        frame[np.reshape(depth, (1, size, size)) > 0.99999] = np.multiply(SKY, 255).round()
        return frame

    def close(self) -> None:
        super().close()
        while self._scenes:
            pybullet.disconnect(self._scenes.popitem()[1])

    def _scene(self, track: Track) -> int:
        if track not in self._scenes:
            client = self._scenes[track] = pybullet.connect(pybullet.DIRECT)
            for strip in track_strips(track):
                shape = pybullet.createVisualShape(
                    pybullet.GEOM_MESH,
                    vertices=strip.vertices.tolist(),
                    indices=strip.triangles.ravel().tolist(),
                    uvs=strip.uvs.tolist(),
                    normals=[(0, 0, 1)] * len(strip.vertices),
                    physicsClientId=client,
                )
                body = pybullet.createMultiBody(baseVisualShapeIndex=shape, physicsClientId=client)
                image = assets.ROOT / "textures" / strip.surface / "0.png"
                texture = pybullet.loadTexture(str(image), client)
                pybullet.changeVisualShape(
                    body, -1, textureUniqueId=texture, physicsClientId=client
                )
        return self._scenes[track]


def batched_rate(config: Config, genome: np.ndarray, cars: int) -> float:
    """Control steps a CPU second, with resets and building the networks."""
    with Arena(config) as arena:
        arena.play({"network": genome}, range(cars))  # compiles, and builds the scenes
        steps, start = 0, time.process_time()
        while time.process_time() - start < 2:
            steps += arena.play({"network": genome}, range(cars)).steps
        return steps / (time.process_time() - start)


def plain_rate(config: Config, genome: np.ndarray) -> float:
    with closing(DriveTask(config, PlainWorld(config.image_size))) as task:
        compressed = Arena(config, task).anatomy.encodings["network"]
        dense = Arena(validate(config.saved() | {"encoding": "direct"}), task)

        def evaluate(episode: int) -> int:
            weights = np.concatenate([part.ravel() for part in compressed.decode(genome).values()])
            return dense.play({"network": weights.astype(np.float32)}, [episode]).steps

        evaluate(0)
        start = time.process_time()
        return sum(map(evaluate, range(4))) / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brain", default="driver", help="a compressed driver")
    creature = open_creature(parser.parse_args().brain, {"track": ["paper"]})
    config, genome = creature.config, creature.genomes["network"]
    if config.encoding != "dct":
        parser.error(f"{creature.name} is not a compressed driver")

    with threadpool_limits(1):
        rates = {
            f"{cars} at once": batched_rate(config, genome, cars) for cars in (POPULATION, 16, 1)
        }
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        rates["the plain way"] = plain = plain_rate(config, genome)
    print(f"{'cars':<16}{'control steps a CPU second':>27}{'speed-up':>10}")
    for name, rate in rates.items():
        print(f"{name:<16}{rate:>27,.0f}{rate / plain:>9.1f}×")
    print(f"Peak memory, before the plain way: {peak * _MAXRSS_BYTES / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
