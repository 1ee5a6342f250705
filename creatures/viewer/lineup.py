"""Who is in a picture: each one's name, colour and score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from creatures.shown import Standing
from creatures.viewer.colors import Color, color_of
from creatures.viewer.own_scene import OwnScene
from creatures.viewer.scene import Scene
from creatures.viewer.tracker import Tracker

type Seat = tuple[int, int]  # the number of a scene, and of a car in it

_GREY = (0.6, 0.6, 0.62)  # the rivals of a population


@dataclass(frozen=True)
class Entry:
    """One creature, or a population."""

    seat: Seat
    name: str
    standing: Standing  # a population's score is its mean
    scores: Sequence[float]  # of each member
    colors: Sequence[Color]  # likewise
    cars: Sequence[Tracker]  # none in a task without a 3D world


def line_up(scenes: Sequence[Scene | OwnScene], host: int = 0, number: int = 0) -> list[Entry]:
    """Each scene's own, then the rivals in the host scene. This also paints their cars.

    Colours begin at that number's. A population alone has a colour for each member.
    """
    entries = []
    for place, scene in enumerate(scenes):
        scores, standing = [*map(float, scene.scores)], scene.moment
        count = len(scores)
        if count > 1:
            mean = fmean(scores)
            score = f"{mean:z.1f}" if abs(mean) < 100 else f"{mean:.0f}"
            standing = replace(standing, score=score, speed=f"mean of {count}")
        colors = [color_of(number + place)] * count
        if count > 1 and len(scenes) == 1:
            colors = [*map(color_of, range(count))]
        name = scene.playback.creature.name
        entries.append(Entry((place, 0), name, standing, scores, colors, scene.cars[:count]))
    members = scenes[host].playback.members
    for place, car in enumerate(scenes[host].cars[members:]):
        color = _GREY if members > 1 else color_of(number + len(scenes) + place)
        moment, seat = car.moment, (host, members + place)
        entries.append(Entry(seat, moment.name, moment, [float(moment.score)], [color], [car]))
    for entry in entries:
        for car, color in zip(entry.cars, entry.colors, strict=False):
            car.color = color
    return entries
