"""`torcs_bridge serve`: an SCR server over stock TORCS."""

from collections.abc import Callable, Sequence
from contextlib import closing

from torcs_bridge.courses import name_of
from torcs_bridge.engine.physics import TICK
from torcs_bridge.entries import CAR
from torcs_bridge.results import RaceResult
from torcs_bridge.scr.served import ServedRace
from torcs_bridge.scr.server import HOST, PORT, Server
from torcs_bridge.world import TorcsWorld


def serve(
    track: str = "g-track-1",
    *,
    car: str = CAR,
    laps: int | None = None,
    opponents: Sequence[str] = (),
    host: str = HOST,
    port: int = PORT,
    vision: bool = False,
    control_step: float = TICK,
    tell: Callable[[str], object] = print,
) -> dict[str, RaceResult]:
    """Serve until a client's race of `laps` ends, or for ever. Port 0 takes any free port.

    Returns the results by grid place and name, the client's last. `tell` gets the news.
    """
    with (
        closing(Server(host, port, tell)) as server,
        closing(TorcsWorld(car=car, opponents=opponents, laps=laps, full_tank=True)) as world,
    ):
        course = world.races(track)[0]
        race = ServedRace(world, course, vision=vision, control_step=control_step)
        tell(f"Waiting for an SCR client at {server.address}, to race on {name_of(course)}.")
        while True:
            server.run(race)
            results = world.results()
            if laps is not None:
                names = enumerate([*opponents, "client"], 1)
                return {f"{place}. {name}": results[place - 1] for place, name in names}
            last = results[-1]
            tell(f"The race ended after {last.distance_m:,.0f} m ({last.ended}). Waiting again.")
