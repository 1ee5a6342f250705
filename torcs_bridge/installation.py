"""Where the user's TORCS is, and which tracks and cars it has."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

_LIBRARY_FOLDERS = ("usr/lib/*-linux-gnu/torcs", "usr/lib*/torcs", "usr/local/lib/torcs")
_DATA_FOLDERS = ("usr/share/games/torcs", "usr/local/share/games/torcs")


@dataclass(frozen=True)
class Installation:
    libraries: Path
    data: Path

    def stock_tracks(self) -> dict[str, Path]:
        """Each track's description by its name, relative to the data folder."""
        found = sorted(self.data.glob("tracks/*/*/*.xml"), key=lambda path: path.stem)
        return {
            path.stem: path.relative_to(self.data)
            for path in found
            if path.stem == path.parent.name
        }

    def road_tracks(self) -> list[str]:
        return [name for name, path in self.stock_tracks().items() if path.parts[1] == "road"]

    def cars(self) -> list[str]:
        found = sorted(self.data.glob("cars/*/*.xml"))
        return [path.stem for path in found if path.stem == path.parent.name]


def find_torcs() -> Installation:
    """The system's TORCS, or the one that TORCS_LIB_DIR and TORCS_DATA_DIR name."""
    if sys.platform != "linux":
        raise FileNotFoundError("the TORCS bridge runs on Linux only; use a container or WSL")
    return Installation(
        _find("TORCS_LIB_DIR", _LIBRARY_FOLDERS, "modules/simu/simuv2.so"),
        _find("TORCS_DATA_DIR", _DATA_FOLDERS, "cars/car1-trb1/car1-trb1.xml"),
    )


def _find(variable: str, patterns: tuple[str, ...], landmark: str) -> Path:
    if named := os.environ.get(variable):
        if not (Path(named) / landmark).is_file():
            raise FileNotFoundError(
                f"TORCS is not in {named}: there is no {landmark}; correct or unset {variable}"
            )
        return Path(named).resolve()
    for pattern in patterns:
        for folder in sorted(Path("/").glob(pattern)):
            if (folder / landmark).is_file():
                return folder
    raise FileNotFoundError(
        f"TORCS is not installed: run `sudo apt install torcs libegl1`, or set {variable}"
    )
