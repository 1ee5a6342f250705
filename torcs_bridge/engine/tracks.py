"""A track as TORCS builds it, and places on it."""

import bisect
import math
from ctypes import addressof, byref, c_char_p, c_float, c_void_p

from . import native, structs

# Metres past the line, metres to the left of the axis, and radians to the left of its direction.
type Start = tuple[float, float, float]


class BuiltTrack:
    """It is never freed."""

    def __init__(self, path: str) -> None:
        build = native.function("_Z12TrackBuildExPc", c_void_p, c_char_p)
        self.struct = structs.Track.from_address(build(path.encode()))
        segment, self.segments = structs.Segment.from_address(self.struct.last_segment), []
        for _ in range(self.struct.segment_count):
            segment = structs.Segment.from_address(segment.next)
            self.segments.append(segment)
        self._from_line = [segment.from_line for segment in self.segments]
        self._locate = native.function("_Z19RtTrackLocal2GlobalP10tTrkLocPosPfS1_i")

    def pose(self, distance: float, offset: float) -> tuple[structs.Place, float, float, float]:
        """The place, x, y and the axis's heading at metres past the line and to the left."""
        distance %= self.struct.length
        segment = self.segments[bisect.bisect_right(self._from_line, distance) - 1]
        along, heading = distance - segment.from_line, segment.heading
        if segment.kind != structs.STRAIGHT:
            along /= segment.radius
            heading += along if segment.kind == structs.LEFT_TURN else -along
        place = structs.Place(
            segment=addressof(segment), along=along, to_right=segment.width / 2 + offset
        )
        x, y = c_float(), c_float()
        self._locate(byref(place), byref(x), byref(y), 0)
        return place, x.value, y.value, heading

    def pieces(self) -> list[tuple[int, float, float, float, float, float, float]]:
        """Each segment's address, start on the lap, length, curvature, and starting pose."""
        pieces = []
        for each in self.segments:
            _, x, y, heading = self.pose(each.from_line, 0.0)
            shape = each.from_line, each.length, _curvature(each)
            pieces.append((addressof(each), *shape, x, y, heading))
        return pieces

    def grid(self, cars: int) -> list[tuple[float, float]]:
        """Metres past the line and to the left, from pole position back, as in a quick race."""

        def setting(key: str, usual: float) -> float:
            return native.read_number(self.struct.parameters, "Starting Grid", key, usual)

        first_turn = next(filter(None, map(_curvature, self.segments)), 1.0)
        inside = "left" if first_turn > 0 else "right"
        pole = native.read_text(
            self.struct.parameters, "Starting Grid", "pole position side", inside
        )
        abreast = max(1, int(setting("rows", 2)))
        places = []
        for row, column in (divmod(car, abreast) for car in range(cars)):
            behind = setting("distance to start", 25) + row * setting(
                "distance between columns", 20
            )
            behind += column * setting("offset within a column", 10)
            offset = self.struct.width * (0.5 - (column + 1) / (abreast + 1))
            places.append((-behind, offset if pole == "left" else -offset))
        return places

    def put(self, car: structs.Car, start: Start) -> None:
        """Hold a car just above the road, from where TORCS drops it."""
        distance, offset, angle = start
        car.place, car.x, car.y, heading = self.pose(distance, offset)
        drop = native.read_number(self.struct.parameters, "Starting Grid", "initial height", 0.3)
        car.z = height(car.place) + drop
        car.heading = (heading + angle) % math.tau


def height(place: structs.Place) -> float:
    """Of the ground."""
    return native.function("_Z14RtTrackHeightLP10tTrkLocPos", c_float)(byref(place))


def _curvature(segment: structs.Segment) -> float:
    if segment.kind == structs.STRAIGHT:
        return 0.0
    return (1 if segment.kind == structs.LEFT_TURN else -1) / segment.radius
