"""A race in stock TORCS as an SCR client knows it: sensors out, and raw controls in.

The sensors are those of Loiacono, Cardamone and Lanzi's competition manual (2013), in the order and
units of the `scr_server` driver.
"""

from collections.abc import Sequence

import numpy as np

from torcs_bridge.courses import Course
from torcs_bridge.engine.physics import TICK
from torcs_bridge.results import KMH
from torcs_bridge.scr.messages import ANGLES, Action, format_image, format_state
from torcs_bridge.world import TorcsWorld
from worlds.rangefinders import axis_angles, edge_distances, opponent_sectors

COUNTDOWN = 1.0  # seconds, in which clients rev the engine before they choose a gear
FOCUS_FAN = np.radians([2.0, 1.0, 0.0, -1.0, -2.0])  # to the left of where the client focuses
FOCUS_PAUSE = 1.0  # seconds between readings
_NO_READING = -1.0
_FIELDS = [
    *("lap_time", "last_lap_time", "laps", "rank", "from_line", "damage", "fuel", "gear", "revs"),
    *("speed", "sideways_speed", "vertical_speed", "velocity_x", "velocity_y"),
    *("x", "y", "z", "ground", "roll", "pitch", "heading", "offset"),
]
_ON_THE_GRID, _RUNNING = np.zeros((1, 2)), np.ones(1, bool)


class ServedRace:
    """The client drives the world's own car. With `vision`, states are those of gym_torcs."""

    def __init__(
        self, world: TorcsWorld, course: Course, *, vision: bool = False, control_step: float = TICK
    ) -> None:
        self._ticks = round(control_step / TICK) if TICK <= control_step <= COUNTDOWN else 0
        if not self._ticks or abs(self._ticks * TICK - control_step) > 1e-9:
            raise ValueError(f"the control step must be a multiple of {TICK} s, up to 1 s")
        self._world, self._course, self._vision = world, course, vision
        # A first client must not wait for the track, the renderer or the kernels to load.
        self.start(ANGLES)
        self.state()

    @property
    def over(self) -> bool:
        return bool(self._world.state.retired[0])

    def start(self, angles: Sequence[float]) -> None:
        """angles: of the range finders, in degrees to the right."""
        world = self._world
        world.reset(self._course, _ON_THE_GRID, COUNTDOWN)
        self._car, self._spins = world.cars[_FIELDS][0, -1:], world.cars["wheels"]["spin"][0, -1]
        self._angles = -np.radians(angles)
        self._focus, self._focus_ready = 0, 0.0

    def state(self) -> bytes:
        world = self._world
        car = dict(zip(_FIELDS, self._car.item(), strict=True))
        road, state, across = world.road, world.state, 2 * car["offset"] / world.road_width
        on_road = abs(across) <= 1
        groups = {
            "angle": axis_angles(road, state).item(),
            "curLapTime": car["lap_time"],
            "damage": car["damage"],
            "distFromStart": car["from_line"],
            "distRaced": state.distance.item(),
            "fuel": car["fuel"],
            "gear": car["gear"],
            "lastLapTime": car["last_lap_time"],
            "opponents": opponent_sectors(state, world.opponents)[0].tolist(),
            "racePos": car["rank"],
            "rpm": 10 * car["revs"],  # as the original has it; true rpm is 9.55 times rad/s
            "speedX": car["speed"] * KMH,
            "speedY": car["sideways_speed"] * KMH,
            "speedZ": car["vertical_speed"] * KMH,
            "track": self._rays(self._angles, on_road),
            "trackPos": across,
            "wheelSpinVel": self._spins.tolist(),
            "z": car["z"] - car["ground"],
            "focus": self._focus_rays(on_road),
        }
        if self._vision:
            groups["totalDistFromStart"] = road.length * (car["laps"] - 1) + car["from_line"]
            return format_state(groups) + format_image(world.frames(_RUNNING)[0])
        groups |= {name: car[name] for name in ("x", "y", "roll", "pitch")}
        groups["yaw"] = car["heading"]
        groups["speedGlobalX"], groups["speedGlobalY"] = car["velocity_x"], car["velocity_y"]
        return format_state(groups)

    def act(self, action: Action) -> None:
        """TORCS itself clips the pedals and the steering, and ignores a gear that the car lacks."""
        gear = int(min(max(action.gear, -2), 10))
        self._focus = int(action.focus)
        for _ in range(self._ticks):
            self._world.command(action.steer, action.accel, action.brake, action.clutch, gear)
            self._world.advance(1)

    def _rays(self, angles: np.ndarray, wanted: bool) -> list[float]:
        if not wanted:
            return [_NO_READING] * len(angles)
        return edge_distances(self._world.road, self._world.state, angles)[0].tolist()

    def _focus_rays(self, on_road: bool) -> list[float]:
        clock = self._world.clock
        if not (on_road and abs(self._focus) <= 90 and clock >= self._focus_ready):
            return self._rays(FOCUS_FAN, False)
        self._focus_ready = clock + FOCUS_PAUSE
        return self._rays(FOCUS_FAN - np.radians(self._focus), True)
