"""The same run on the local pool and on a loopback Dask cluster, with two workers each.

The times are by the wall clock, so the machine must be quiet.
"""

import tempfile
from pathlib import Path
from typing import Any

from benchmarks.loopback import dask
from creatures import cli, evolve

WORKERS = 2
RUNS = {"forage": {"task": "forage", "start_from": "pilot"}, "drive": {"task": "drive"}}


def main(generations: int = 12) -> None:
    """Print control steps a second on each, and their ratio."""
    if generations < 2:
        raise ValueError("--generations must be at least 2, because the first is not timed")
    print("| Task | Local, steps/s | Dask, steps/s | Ratio | Same champion |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, task in RUNS.items():
            settings, out = task | {"generations": generations}, Path(folder, name)
            local, champion = timed_run(settings | {"workers": WORKERS}, out / "local")
            with dask(out / "dask", WORKERS) as (address, _):
                remote, twin = timed_run(settings | {"cluster": address}, out / "remote")
            same = "yes" if twin == champion else "NO"
            print(f"| {name} | {local:,.0f} | {remote:,.0f} | {remote / local:.2f} | {same} |")


def timed_run(settings: dict[str, Any], out: Path) -> tuple[float, bytes]:
    """Steps a second after the first generation, in which workers start, and the champion."""
    first, *_, last = evolve.run(settings | {"out": out}).log
    rate = (last.steps - first.steps) / (last.seconds - first.seconds)
    return rate, (out / "champion.npz").read_bytes()


if __name__ == "__main__":
    cli.run_command(main, "benchmarks.cluster")
