"""A step of the paper's million-weight network: frequency domain beside dense float32 BLAS.

Both run the same networks on the same images on one thread, and must give the same outputs.
"""

import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np

from brains.compressed import CompressedElman
from brains.conditioning import gains
from brains.direct import DirectElman
from creatures.vision import edges

POPULATION = 64


def microseconds(work: Callable[[], object]) -> float:
    """The median CPU time of a call, once compiled."""
    work()
    timer = timeit.Timer(work, timer=time.process_time)
    calls = max(1, round(0.05 * 3 / timer.timeit(3)))
    return float(np.median(timer.repeat(7, calls))) / calls * 1e6


def main() -> None:
    rng = np.random.default_rng(0)
    compressed, direct = CompressedElman(), DirectElman()
    genomes = rng.normal(0, 0.4, (POPULATION, compressed.size)) * gains(compressed)
    weights = np.empty((POPULATION, direct.size), dtype=np.float32)
    for genome, row in zip(genomes, weights, strict=True):
        row[:] = np.concatenate([matrix.ravel() for matrix in compressed.decode(genome).values()])
    frames = rng.integers(200, 256, (POPULATION, *compressed.image, 3), dtype=np.uint8)
    images = edges(frames)

    print(f"{compressed.weight_count:,} weights; CPU microseconds a creature and step")
    print(f"{'creatures':>9}{'compressed':>12}{'dense':>9}{'speed-up':>10}{'difference':>12}")
    for creatures in (POPULATION, 1):
        steps = [
            partial(networks, images[:creatures], np.arange(creatures))
            for networks in (compressed.build(genomes), direct.build(weights))
        ]
        difference = max(np.abs(steps[0]() - steps[1]()).max() for _ in range(10))
        fast, dense = (microseconds(step) / creatures for step in steps)
        print(f"{creatures:>9}{fast:>12.2f}{dense:>9.1f}{dense / fast:>9.0f}×{difference:>12.0e}")

    print(
        f"\nSaturation and edges: {microseconds(partial(edges, frames)) / POPULATION:.2f} a frame"
    )
    for side, coefficients in ((64, 2000), (640, 200), (640, 2000)):
        larger = CompressedElman((side, side), coefficients=coefficients)
        networks = larger.build(rng.normal(0, 0.4, (POPULATION, coefficients)) * gains(larger))
        images = rng.random((POPULATION, side, side), dtype=np.float32)
        cost = microseconds(partial(networks, images, np.arange(POPULATION))) / POPULATION
        print(f"{side} × {side} pixels, {coefficients:,} coefficients: {cost:.1f} a step")


if __name__ == "__main__":
    main()
