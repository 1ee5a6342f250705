"""A track of straights and arcs that follows a circuit's centre line, given as points."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from threadpoolctl import threadpool_limits

from worlds.tables import NoHeaderError, Table, read_columns
from worlds.tracks.checks import (
    CLOSING_METRES,
    DEFAULT_WIDTH,
    MAX_LENGTH,
    MAX_SEGMENTS,
    RANGES,
    closed,
    least_radius,
    overlap,
)
from worlds.tracks.track import VERGE_WIDTH, Segment, Track

MIN_POINTS, MAX_POINTS = 8, 100_000
MIN_LENGTH = 100.0  # metres
_METRES = {
    "x": ("x", "x_m", "# x_m"),  # the last if a spreadsheet has moved the column
    "y": ("y", "y_m"),
}
_DEGREES = {"latitude": ("latitude", "lat"), "longitude": ("longitude", "lon", "lng", "long")}
_WIDTHS = {
    "right": ("w_tr_right_m", "w_tr_right", "right"),
    "left": ("w_tr_left_m", "w_tr_left", "left"),
    "width": ("width", "width_m"),
}
_EQUATOR, _ECCENTRICITY = 6_378_137.0, 0.081_819_191  # of WGS 84; the radius is in metres
_SPACING = 2.0  # metres between the samples that the arcs are fitted to
_SMOOTHING = 2.5  # metres over which a survey's noise is averaged away
_MOST_SAMPLES = 4000
_STEPS = 8
_FIRM = 1e4  # the weight in the fit of what must hold
_STIFFNESS = 6.0  # the weight of bending, which irons out kinks a few metres long
_TOLERANCE = 0.015  # radians by which one arc's direction may part from the line's
_STRAIGHT_TURN, _STRAIGHT_RADIUS = 0.01, 1000.0  # an arc that is slighter on both counts is none


def read_centre_line(path: Path) -> Track:
    """Both worlds give a track one width and one verge, so it gets the median width."""
    table, points = _read_points(path)
    columns = table.columns
    kept = np.abs(np.roll(points, -1) - points) > 0
    points, lines = points[kept], table.lines[kept]
    _check_lap(points, lines)
    width = float(np.median(columns.get("width", DEFAULT_WIDTH)))
    if "left" in columns or "right" in columns:
        left, right = _sides(table)
        width = float(np.median(left + right))
        tangents = np.exp(1j * np.angle(np.roll(points, -1) - np.roll(points, 1)))
        points = points + 1j * tangents * (left - right)[kept] / 2  # the middle of the road
    narrowest, widest, _ = RANGES["width"]
    if not narrowest <= width <= widest:
        hint = ". If this is a scale model, multiply every number" * (width < narrowest)
        raise ValueError(
            f"the road is {width:.3g} m wide; it must be {narrowest:g} to {widest:g}{hint}"
        )

    def line_at(distance: float) -> int:
        along = np.cumsum(np.abs(np.diff(points, append=points[0])))
        return lines[np.searchsorted(along[:-1], distance * along[-1] / track.length)]

    least = least_radius(width, RANGES["verge"][0])
    track = _follow(path.stem, _evenly_spaced(points), width, least)
    tightest = track.pieces[np.abs(track.pieces["curvature"]).argmax()]
    room = 1 / abs(tightest["curvature"]) - least_radius(width, 0.0)
    if room < RANGES["verge"][0] or math.hypot(*track.joints[-1, :2]) > CLOSING_METRES:
        raise ValueError(
            f"the turn near line {line_at(tightest['start'])} is too tight for a road "
            f"{width:.3g} m wide; give it a radius of {least:.1f} m or more, or narrow the road"
        )
    track = replace(closed(track), verge=min(VERGE_WIDTH, math.floor(10 * room) / 10))
    while found := overlap(track):
        if track.verge == RANGES["verge"][0]:
            one, other = map(line_at, found[0])
            raise ValueError(
                f"the track runs into itself near lines {one} and {other}; tracks are flat, and "
                "need 4 m between one stretch of road and the next"
            )
        track = replace(track, verge=max(track.verge - 0.5, RANGES["verge"][0]))
    return track


def _read_points(path: Path) -> tuple[Table, np.ndarray]:
    """The file's columns, and its points as x + iy in metres."""
    read = partial(read_columns, path, most_rows=MAX_POINTS, what="points", optional=_WIDTHS)
    try:
        table = read(_METRES | _WIDTHS)
    except NoHeaderError:
        with suppress(NoHeaderError):
            table = read(_DEGREES | _WIDTHS)
            return table, _project(table)
        table = read(_METRES | _WIDTHS, headerless=("x", "y", "right", "left"))
    return table, table.columns["x"] + 1j * table.columns["y"]


def _project(table: Table) -> np.ndarray:
    """Metres east + i north of the first point, by the Earth's two radii of curvature there."""
    latitude, longitude = (np.radians(table.columns[name]) for name in _DEGREES)
    if (wrong := (np.abs(latitude) > math.pi / 2) | (np.abs(longitude) > math.tau)).any():
        raise ValueError(
            f"line {table.lines[wrong.argmax()]}: give latitude and longitude in decimal degrees"
        )
    flattened = 1 - (_ECCENTRICITY * math.sin(latitude[0])) ** 2
    across = _EQUATOR / math.sqrt(flattened)
    along = across * (1 - _ECCENTRICITY**2) / flattened
    east = across * np.cos(latitude) * (np.unwrap(longitude) - longitude[0])
    return east + 1j * along * (latitude - latitude[0])


def _check_lap(points: np.ndarray, lines: np.ndarray) -> None:
    if len(points) < MIN_POINTS:
        raise ValueError(f"a lap needs at least {MIN_POINTS} different points, not {len(points)}")
    steps = np.abs(np.roll(points, -1) - points)
    if not MIN_LENGTH <= steps.sum() <= MAX_LENGTH:
        raise ValueError(
            f"the lap is {steps.sum():,.6g} m long, and must be {MIN_LENGTH:g} to "
            f"{MAX_LENGTH:,.0f}; give x and y in metres, or columns headed lat and lon, in the "
            "order in which they are driven"
        )
    if steps[-1] > 3 * steps[:-1].max():
        raise ValueError(
            f"the track does not close: line {lines[-1]} ends it {steps[-1]:,.0f} m from its start"
        )


def _sides(table: Table) -> tuple[np.ndarray, np.ndarray]:
    if not {"left", "right"} <= table.columns.keys():
        raise ValueError("it gives the road's width on one side only; give both or neither")
    left, right = table.columns["left"], table.columns["right"]
    if (wrong := (np.minimum(left, right) < 0) | (left + right > RANGES["width"][1])).any():
        raise ValueError(
            f"line {table.lines[wrong.argmax()]}: the widths to the right and left must be "
            f"0 or more, and at most {RANGES['width'][1]:g} m together"
        )
    return left, right


def _follow(name: str, samples: np.ndarray, width: float, radius: float) -> Track:
    """samples: x + iy in metres, round a lap. It closes unless some turn is far inside `radius`."""
    steps = np.diff(samples)
    headings = np.unwrap(np.angle(steps))  # at the middle of each step
    turn = math.tau * round((headings[-1] - headings[0]) / math.tau)
    around = np.concatenate([headings[-1:] - turn, headings, headings[:1] + turn])
    directions = (around[:-1] + around[1:]) / 2  # at each sample
    distances = np.append(0.0, np.cumsum(np.abs(steps)))

    tolerance = _TOLERANCE
    while len(joints := _joints(distances, directions, tolerance)) > MAX_SEGMENTS:
        tolerance *= 1.5
    lengths = np.diff(distances[joints])
    with threadpool_limits(1, "blas"):  # on a busy machine, its threads wait for each other
        turns = _fit_turns(samples, distances, distances[joints], directions[joints], radius)
    segments = map(Segment, lengths.tolist(), (turns / lengths).tolist(), strict=True)
    return Track(name, width, tuple(segments))


def _evenly_spaced(points: np.ndarray) -> np.ndarray:
    """A smooth curve through the points, whose last sample repeats its first."""
    loop = np.append(points, points[0]) - points[0]
    chords = np.append(0.0, np.cumsum(np.abs(np.diff(loop))))
    fine, spacing = np.linspace(0, chords[-1], 4 * len(points) + round(chords[-1]), retstep=True)
    curve = CubicSpline(chords, loop, bc_type="periodic")(fine[:-1])
    # Twice the blur less the blur of the blur, which does not shrink the bends.
    blurred = gaussian_filter1d(curve, _SMOOTHING / spacing, mode="wrap")
    curve = 2 * blurred - gaussian_filter1d(blurred, _SMOOTHING / spacing, mode="wrap")
    curve = np.append(curve, curve[0])
    along = np.append(0.0, np.cumsum(np.abs(np.diff(curve))))
    count = min(round(along[-1] / _SPACING), _MOST_SAMPLES)
    return np.interp(np.linspace(0, along[-1], count), along, curve)


def _joints(distances: np.ndarray, directions: np.ndarray, tolerance: float) -> list[int]:
    """The samples between which the direction changes evenly enough (Douglas and Peucker)."""
    joints, pending = [0], [len(distances) - 1]
    while pending:
        ends, between = [joints[-1], pending[-1]], slice(joints[-1], pending[-1])
        even = np.interp(distances[between], distances[ends], directions[ends])
        errors = np.abs(directions[between] - even)
        if errors.max() > tolerance:
            pending.append(joints[-1] + int(errors.argmax()))
        else:
            joints.append(pending.pop())
    return joints


def _fit_turns(
    samples: np.ndarray,
    distances: np.ndarray,
    joints: np.ndarray,
    directions: np.ndarray,
    radius: float,
) -> np.ndarray:
    """Each segment's turn, by least squares on the positions, so that errors do not add up.

    joints: their distances. directions: the line's at each joint. radius: the least allowed.
    """
    lengths, turns, first = np.diff(joints), np.diff(directions), directions[0]
    steps, middles = np.diff(distances), (distances[:-1] + distances[1:]) / 2
    shares = ((middles[:, None] - joints[:-1]) / lengths).clip(0, 1)  # of each turn, at each step
    shares = np.column_stack([shares, np.ones(len(steps))])  # and of the first direction
    weights = np.append(np.ones(len(steps) - 1), _FIRM)  # the lap must close
    slightest = np.minimum(lengths / _STRAIGHT_RADIUS, _STRAIGHT_TURN)
    sharpest = 0.98 * lengths / radius
    pinned, pins = np.zeros(len(turns), bool), np.zeros(len(turns))  # else pulled gently straight
    for step in range(_STEPS):  # Gauss and Newton's method
        newly = ~pinned & ((np.abs(turns) < slightest) | (np.abs(turns) > sharpest))
        if 0 < step < _STEPS - 2:
            pins[newly] = (np.sign(turns) * sharpest * (np.abs(turns) > sharpest))[newly]
            pinned |= newly
        moves = steps * np.exp(1j * (shares @ np.append(turns, first)))
        misses = weights * (samples[1:] - samples[0] - np.cumsum(moves))
        effects = weights[:, None] * np.cumsum(1j * moves[:, None] * shares, axis=0)
        pulls = np.where(pinned, _FIRM**2, _STIFFNESS / np.sqrt(lengths))
        pulling = pulls[:, None] * np.eye(len(turns), len(turns) + 1)
        keeping = _FIRM**2 * np.append(np.ones(len(turns)), 0.0)  # the sum of the turns
        change = np.linalg.lstsq(
            np.vstack([effects.real, effects.imag, pulling, keeping]),
            np.concatenate([misses.real, misses.imag, pulls * (pins - turns), [0.0]]),
        )[0]
        turns, first = turns + change[:-1], first + change[-1]
    return np.where(pinned, pins, turns)
