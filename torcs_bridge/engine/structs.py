"""The fields that we use of TORCS 1.3.7's structs, at their offsets on 64-bit Linux."""

from ctypes import Structure, c_bool, c_char, c_double, c_float, c_int, c_void_p, sizeof
from typing import Any

STRAIGHT, LEFT_TURN = 3, 2  # values of Segment.kind
HUMAN, ROBOT = 1, 2  # values of Car.driver_type
# Bits of Car.status. A car that is LIFTED off the track can no longer be hit.
LIFTED, FINISHED, WRECKED, OUT_OF_FUEL, ELIMINATED = 0xFE, 0x100, 0x200, 0x400, 0x800
MAX_CARS = 20  # in one race


def _layout(size: int, **fields: tuple[int, Any]) -> list[tuple[str, Any]]:
    """ctypes fields for a struct of `size` bytes, from (offset, type) in rising order."""
    layout, end = [], 0
    for name, (offset, kind) in fields.items():
        layout += [(f"_before_{name}", c_char * (offset - end)), (name, kind)]
        end = offset + sizeof(kind)
    return [field for field in [*layout, ("_rest", c_char * (size - end))] if sizeof(field[1])]


class Segment(Structure):
    """tTrackSeg."""

    _fields_ = _layout(
        264,
        kind=(12, c_int),
        length=(24, c_float),
        width=(28, c_float),
        from_line=(40, c_float),
        radius=(44, c_float),
        heading=(120, c_float),
        next=(232, c_void_p),
    )


class Track(Structure):
    """tTrack."""

    _fields_ = _layout(
        248,
        parameters=(24, c_void_p),
        segment_count=(48, c_int),
        length=(56, c_float),
        width=(60, c_float),
        pit_lane=(64, c_int),
        pit_count=(68, c_int),
        pit_length=(80, c_float),
        pits=(128, c_void_p),
        cars_per_pit=(136, c_int),
        pits_taken=(140, c_int),
        last_segment=(144, c_void_p),
    )


class Place(Structure):
    """tTrkLocPos. `along` is metres on a straight and radians in a turn."""

    _fields_ = _layout(
        32, segment=(0, c_void_p), along=(12, c_float), to_right=(16, c_float), offset=(20, c_float)
    )


class Pit(Structure):
    """tTrackOwnPit."""

    _fields_ = _layout(
        80,
        place=(0, Place),
        occupant=(32, c_int),
        begins=(36, c_float),
        ends=(40, c_float),
        owner_count=(44, c_int),
        owner=(48, c_void_p),
    )


class Wheel(Structure):
    """tWheelState."""

    _fields_ = _layout(88, spin=(24, c_float), segment=(40, c_void_p))


class Car(Structure):
    """tCarElt, which ends at byte 2672, and three fields of ours. Units are SI."""

    _fields_ = _layout(
        2688,
        index=(0, c_int),
        name=(4, c_char * 32),
        team=(36, c_char * 32),
        model=(68, c_char * 32),
        category=(100, c_char * 32),
        start_rank=(136, c_int),
        driver_type=(140, c_int),
        skill=(144, c_int),
        length=(160, c_float),
        tank=(196, c_float),
        steering_lock=(200, c_float),
        wheel_radius=(272, c_float),  # of a rear wheel
        x=(328, c_float),
        y=(332, c_float),
        z=(336, c_float),
        roll=(340, c_float),
        pitch=(344, c_float),
        heading=(348, c_float),
        speed=(352, c_float),
        sideways_speed=(356, c_float),
        vertical_speed=(360, c_float),
        yaw_rate=(372, c_float),
        velocity_x=(424, c_float),
        velocity_y=(428, c_float),
        place=(544, Place),
        status=(576, c_int),
        lap_counts=(688, c_bool),  # towards its best lap time
        lap_time=(704, c_double),
        last_lap_time=(712, c_double),
        top_speed=(728, c_float),
        laps=(736, c_int),  # begun: 0 on the grid, which is before the line
        pit_stops=(740, c_int),
        laps_left=(744, c_int),
        rank=(748, c_int),
        raced=(784, c_float),  # from the line, and so negative on the grid
        from_line=(788, c_float),
        pit=(800, c_void_p),
        penalty=(832, c_float),  # seconds, for cutting corners
        driver_parameters=(840, c_void_p),
        parameters=(848, c_void_p),
        driver_index=(856, c_int),
        driver_module=(860, c_char * 32),
        wheels=(896, Wheel * 4),
        gear=(1344, c_int),
        fuel=(1348, c_float),
        revs=(1352, c_float),
        red_line=(1356, c_float),
        gear_ratios=(1380, c_float * 10),  # from reverse and neutral up
        damage=(1496, c_int),
        dents=(1504, c_int),
        steer=(1536, c_float),
        throttle=(1540, c_float),
        brake=(1544, c_float),
        clutch=(1548, c_float),
        gear_lever=(1552, c_int),
        pit_setup=(1720, c_float),  # the first of many
        robot=(2656, c_void_p),
        automatic=(2672, c_int),  # whether our gearbox works its gear lever and clutch
        off_road_ticks=(2676, c_int),
        ground=(2680, c_float),  # its height under a car of ours that is not automatic
    )


class Situation(Structure):
    """tSituation."""

    _fields_ = _layout(
        64,
        car_count=(0, c_int),
        laps=(4, c_int),
        state=(8, c_int),
        kind=(12, c_int),
        max_damage=(16, c_int),
        tick=(32, c_double),
        time=(40, c_double),
        cars=(56, c_void_p),
    )


class RaceInfo(Structure):
    """tRmInfo: all that the race engine knows."""

    _fields_ = _layout(
        400,
        situation=(8, c_void_p),
        track=(16, c_void_p),
        penalties=(48, c_void_p),
        reconfigure=(216, c_void_p),
        update=(224, c_void_p),
        progress=(280, c_void_p),
        last_tick=(296, c_double),
        time_scale=(304, c_double),
        display_mode=(316, c_int),
        rules=(376, c_int),
        litres_a_second=(388, c_float),
        seconds_a_repair=(392, c_float),
        seconds_a_stop=(396, c_float),
    )


class Progress(Structure):
    """tReCarInfo."""

    _fields_ = _layout(80, last_place=(0, Place))


class ModuleEntry(Structure):
    """tModInfo."""

    _fields_ = _layout(40, initialise=(16, c_void_p), index=(28, c_int))


class Robot(Structure):
    """tRobotItf."""

    _fields_ = _layout(
        56,
        new_track=(0, c_void_p),
        new_race=(8, c_void_p),
        drive=(24, c_void_p),
        index=(48, c_int),
    )


class ShortList(Structure):
    """PLIB's ssgIndexArray."""

    _fields_ = _layout(64, count=(40, c_int), room=(44, c_int), items=(56, c_void_p))


class Race(Structure):
    """Ours: one race's structs, in memory that the user's process and the renderers also map."""

    _fields_ = (
        ("cars", Car * MAX_CARS),  # in the order of the grid
        ("situation", Situation),
        ("ranking", c_void_p * MAX_CARS),
        ("info", RaceInfo),
        ("track", Track),
        ("pits", Pit * MAX_CARS),
        ("robots", Robot * MAX_CARS),
        ("progress", Progress * MAX_CARS),
        ("penalties", c_int * MAX_CARS),
    )


RACE_BYTES = 1 << 16  # room for a Race, in whole pages
CAR_BYTES = sizeof(Car)
