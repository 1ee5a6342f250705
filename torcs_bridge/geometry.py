"""A track that TORCS has loaded, in our coordinates: the start line is at the origin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from worlds.tracks.road import Road, section_count


@dataclass(eq=False)
class LoadedTrack:
    number: int  # in the physics's process
    length: float  # metres
    width: float
    grid: list[tuple[float, float]]  # each car's metres past the line and to the left
    pieces: list[tuple[int, float, float, float, float, float, float]]  # see `BuiltTrack.pieces`

    @property
    def origin(self) -> tuple[float, float]:
        """The start line in TORCS's coordinates, which are never negative."""
        return self.pieces[0][4:6]

    @property
    def gap(self) -> float:
        """Metres between the end of the last segment and the start of the first."""
        _, _, length, curvature, x, y, heading = self.pieces[-1]
        end = complex(x, y) + _chord(length, length * curvature, heading)
        return float(abs(end - complex(*self.origin)))

    @cached_property
    def road(self) -> Road:
        _, starts, lengths, curvatures, x, y, headings = np.array(self.pieces).T
        counts = [
            section_count(length * bend, 1 / abs(bend) + self.width / 2) if bend else 1
            for length, bend in zip(lengths, curvatures, strict=True)
        ]
        piece = np.repeat(np.arange(len(counts)), counts)
        along = lengths[piece] * np.concatenate([np.arange(count) / count for count in counts])
        turn = along * curvatures[piece]
        axis = (x + 1j * y)[piece] + _chord(along, turn, headings[piece]) - complex(*self.origin)
        to_left = 1j * np.exp(1j * (headings[piece] + turn)) * self.width / 2
        left, right = (
            np.append(edge, edge[0]).view(float).reshape(-1, 2)
            for edge in (axis + to_left, axis - to_left)
        )
        return Road(np.append(starts[piece] + along, self.length), left, right)


def _chord(length: Any, turn: Any, heading: Any) -> Any:
    """From the start of an arc to its end, as x + iy."""
    return length * np.sinc(turn / (2 * np.pi)) * np.exp(1j * (heading + turn / 2))
