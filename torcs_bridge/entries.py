"""Who is in a race: TORCS's bots and our own drivers, each with a car."""

import difflib
from collections.abc import Iterable, Sequence
from functools import cache
from xml.etree import ElementTree

from torcs_bridge.engine.cars import Entry
from torcs_bridge.engine.structs import MAX_CARS
from torcs_bridge.installation import Installation

CAR = "car1-trb1"
GUEST = "guest"  # among the opponents, one more car that is driven from Python


def line_up(installation: Installation, drivers: Sequence[str], car: str) -> list[Entry]:
    """An entry for each bot's name or `GUEST`.

    A bot has one setup for each of a few cars. It takes `car` if it has that one free, and
    otherwise the next of the same class.
    """
    check_car(installation, car)
    if len(drivers) > MAX_CARS:
        raise ValueError(f"a race has room for {MAX_CARS} cars, not {len(drivers)}")
    bots, entries = stock_bots(installation), list[Entry]()
    for name in drivers:
        if name == GUEST:
            entries.append(Entry(f"{GUEST} {len(entries) + 1}", car))
            continue
        if name not in bots:
            raise ValueError(f"there is no bot named {name!r}{choices(name, bots)}")
        rivals = [
            each
            for each in sorted(bots[name], key=lambda each: each.car != car)
            if _category(installation, each.car) == _category(installation, car)
        ]
        if not rivals:
            own = ", ".join(dict.fromkeys(each.car for each in bots[name]))
            raise ValueError(f"{name} has no car of {car}'s class; it drives {own}")
        if not (free := [each for each in rivals if each not in entries]):
            raise ValueError(f"{name} has only {len(rivals)} of {car}'s class to race")
        entries.append(free[0])
    return entries


def check_car(installation: Installation, car: str) -> None:
    if car not in (cars := installation.cars()):
        raise ValueError(f"there is no car named {car!r}{choices(car, cars)}")


@cache
def stock_bots(installation: Installation) -> dict[str, list[Entry]]:
    """Each bot's drivers whose cars are installed. Debian leaves out some cars."""
    cars, bots = installation.cars(), dict[str, list[Entry]]()
    for module in sorted(installation.libraries.glob("drivers/*/*.so")):
        name = module.stem
        description = installation.data / "drivers" / name / f"{name}.xml"
        if not description.is_file():
            continue
        for slot in ElementTree.parse(description).iterfind("*[@name='Robots']/*/section"):
            values = {each.get("name"): each.get("val", "") for each in slot}
            if values.get("car name") in cars and values.get("type", "robot") == "robot":
                number, team = int(slot.attrib["name"]), values.get("team", "")
                entry = Entry(values.get("name", name), values["car name"], name, number, team)
                bots.setdefault(name, []).append(entry)
    return bots


@cache
def _category(installation: Installation, car: str) -> str:
    description = ElementTree.parse(installation.data / "cars" / car / f"{car}.xml")
    return description.findall("*[@name='Car']/*[@name='category']")[0].attrib["val"]


def choices(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return (f" (did you mean {close[0]}?)" if close else "") + f"; choose from {', '.join(known)}"
