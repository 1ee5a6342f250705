"""One car of ours in a batch of TORCS races."""

from typing import Any

import numpy as np

from torcs_bridge import courses
from torcs_bridge.courses import Course
from torcs_bridge.engine import structs
from torcs_bridge.geometry import LoadedTrack
from torcs_bridge.records import LOST, set_controls
from torcs_bridge.renderers import Renderers
from torcs_bridge.simulator import Simulator
from worlds.drive import CarState, Opponents
from worlds.tracks.road import Road


class Seat:
    """One car of ours in each of a world's races, as a `worlds.drive.DriveWorld`.

    A guest's seat only sets its controls. The world's `reset` and `step` move every car.
    """

    def __init__(self, simulator: Simulator, renderers: Renderers, seat: int) -> None:
        self._simulator, self._renderers, self.seat = simulator, renderers, seat
        self._rivals = [each for each in range(len(simulator.entries)) if each != seat]
        self.capacity, self.state, self.road_width = simulator.capacity, CarState.zeros(1), 0.0

    @property
    def track(self) -> LoadedTrack:
        return self._simulator.track

    @property
    def road(self) -> Road:
        return self._simulator.track.road

    @property
    def opponents(self) -> Opponents:
        if not self._rivals:
            return self._nobody
        readings, cars, rivals = self._simulator.readings, self._simulator.cars, self._rivals
        position = readings.position[rivals]
        position[readings.status[rivals] & (structs.LIFTED | LOST) > 0] = np.nan
        velocity = np.stack([cars["velocity_x"][:, rivals], cars["velocity_y"][:, rivals]], -1)
        along = readings.of("start") + readings.of("distance")
        arrays = position.swapaxes(0, 1), velocity, along[rivals].T, readings.of("offset")[rivals].T
        return Opponents(*(np.ascontiguousarray(each, float) for each in arrays))

    def races(self, track: str) -> list[Any]:
        return courses.races(self._simulator.installation, track)

    def reset(self, track: Course, starts: np.ndarray) -> None:
        self.state = self._simulator.readings.states[self.seat]
        self.road_width, self._nobody = self.track.width, Opponents.zeros(len(self.state.speed))

    def step(self, controls: np.ndarray, seconds: float, running: np.ndarray) -> None:
        self._simulator.check_started()
        cars, controls = self._simulator.numbers, np.asarray(controls, float)
        if controls.shape != (len(cars), 2) or np.shape(running) != (len(cars),):
            raise ValueError(f"each of the {len(cars)} cars needs a steering and a pedal")
        if not set_controls(cars, self.seat, controls, running):
            raise ValueError("the steering and the pedal must be numbers, not NaN")

    def command(
        self, steer: float, throttle: float, brake: float, clutch: float, gear: int
    ) -> None:
        """Set the car's raw controls in the first race, with no gearbox. Gear -1 is reverse.

        Set them for each tick: TORCS overwrites some, as when it cuts the throttle to change gear.
        """
        car = structs.Car.from_buffer(self._simulator.memory, self.seat * structs.CAR_BYTES)
        car.steer, car.throttle, car.brake, car.clutch = steer, throttle, brake, clutch
        car.gear_lever, car.automatic = gear, False

    def frames(self, running: np.ndarray) -> np.ndarray:
        return self._renderers.frames(self.seat, np.flatnonzero(running).tolist())

    def picture(self, width: int, height: int, race: int = 0) -> np.ndarray:
        """The car from behind, (height, width, 3) uint8 RGB. The driver's frames are unchanged."""
        return self._renderers.picture(self.seat, race, width, height)

    def axis(self, distances: np.ndarray) -> np.ndarray:
        """(points, 2): where the track's axis is at these metres from the first race's start."""
        return self.road.pose(self.state.start[0] + distances)[0]

    def close(self) -> None:
        self._renderers.close()
