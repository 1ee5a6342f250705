"""A track's triangles, which both Panda3D and TORCS draw."""

import math
from dataclasses import dataclass

import numpy as np

from worlds.tracks.road import Road
from worlds.tracks.track import BARRIER_HEIGHT, KERB_WIDTH, Track

# Metres of track that one repeat of each surface's texture covers, as in TORCS.
TEXTURE_LENGTHS = {"road": 50.0, "kerb": 2.0, "grass": 20.0, "barrier": 10.0}
ARC_STEP = math.radians(9)
STRAIGHT_STEP = 50.0  # metres
_TEXTURE_RUN = 3000.0  # metres after which textures run backwards: Panda3D's coordinates overflow


@dataclass(frozen=True)
class Strip:
    """One surface along the whole lap. Rows 2k and 2k + 1 are the two ends of cross-section k."""

    surface: str  # a key of TEXTURE_LENGTHS
    vertices: np.ndarray  # (vertices, 3), metres, z up
    uvs: np.ndarray  # (vertices, 2): u along the track, v across it or up a barrier
    triangles: np.ndarray  # (triangles, 3), anticlockwise seen from the side that shows

    def part(self, sections: np.ndarray) -> Strip:
        """What follows each of the given cross-sections, which may count on past a lap."""
        count = len(self.vertices) // 2 - 1
        triangles = self.triangles.reshape(count, -1)[sections % count].ravel()
        used, corners = np.unique(triangles, return_inverse=True)
        return Strip(self.surface, self.vertices[used], self.uvs[used], corners.reshape(-1, 3))


def cross_sections(track: Track, arc_step: float = ARC_STEP) -> np.ndarray:
    """Distances from the line at which the strips have vertices, from 0 to the lap's length."""
    distances = [np.zeros(1)]
    for segment, start in zip(track.segments, track.pieces["start"], strict=True):
        steps = max(abs(segment.turn) / arc_step, segment.length / STRAIGHT_STEP)
        count = max(1, math.ceil(steps - 1e-3))
        distances.append(start + segment.length * np.arange(1, count + 1) / count)
    return np.concatenate(distances)


def track_strips(track: Track, arc_step: float = ARC_STEP) -> list[Strip]:
    """The road, then the left and the right kerb, verge and barrier.

    A barrier is a thin fence, with triangles facing both ways. A mirrored track's strips are the
    exact mirror image, textures included, except that the road's texture is not flipped.
    """
    distances = cross_sections(track, arc_step)
    textured, facing_up = _textured(distances), _facing_up(len(distances))

    def strip(
        surface: str, offsets: list[float], heights: list[float], top: float, faces: np.ndarray
    ) -> Strip:
        ground, _ = track.pose(distances[:, None], np.array(offsets))
        ground[-1] = ground[0]  # no crack at the line
        vertices = np.dstack([ground, np.broadcast_to(heights, ground.shape[:2])])
        u, v = np.meshgrid(textured / TEXTURE_LENGTHS[surface], [0.0, top], indexing="ij")
        return Strip(surface, vertices.reshape(-1, 3), np.dstack([u, v]).reshape(-1, 2), faces)

    edge, fence = track.width / 2, track.barrier_offset
    kerb, flat = edge + KERB_WIDTH, [0.0, 0.0]
    across_verge = track.verge / TEXTURE_LENGTHS["grass"]
    both_ways = np.stack([facing_up, facing_up[:, ::-1]], axis=1).reshape(-1, 3)
    strips = [strip("road", [-edge, edge], flat, 1.0, facing_up)]
    for side, faces in ((1, facing_up), (-1, facing_up[:, ::-1])):
        strips += [
            strip("kerb", [side * edge, side * kerb], flat, 1.0, faces),
            strip("grass", [side * kerb, side * fence], flat, across_verge, faces),
            strip("barrier", [side * fence] * 2, [0.0, BARRIER_HEIGHT], 1.0, both_ways),
        ]
    return strips


def road_strip(road: Road) -> Strip:
    """The road alone and flat, for a track of which nothing else is known."""
    edges = np.stack([road.right, road.left], axis=1).reshape(-1, 2)
    u, v = np.meshgrid(_textured(road.distance) / TEXTURE_LENGTHS["road"], [0, 1], indexing="ij")
    uvs, triangles = np.dstack([u, v]).reshape(-1, 2), _facing_up(len(road.distance))
    return Strip("road", np.pad(edges, ((0, 0), (0, 1))), uvs, triangles)


def _textured(distances: np.ndarray) -> np.ndarray:
    """Metres along the textures at each cross-section."""
    backwards = np.diff(distances) * (distances[:-1] // _TEXTURE_RUN % 2)
    return distances - 2 * np.append(0.0, np.cumsum(backwards))


def _facing_up(sections: int) -> np.ndarray:
    """Triangles that do so when a cross-section's first vertex is to the right of its second."""
    quads = 2 * np.arange(sections - 1)[:, None, None]
    return (quads + np.array([[0, 2, 1], [1, 2, 3]])).reshape(-1, 3)
