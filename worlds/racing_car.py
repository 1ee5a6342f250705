"""A racing car's force law: two axles with slipping tyres, rear drive, wings and no driver aids.

It turns controls and motion into a force and a torque for PyBullet to integrate. Forces are per
kilogram of car, so in m/s², and lengths are in metres.
"""

import math
from dataclasses import astuple, dataclass, fields
from typing import Any

import numpy as np

from worlds.jit import kernel


@dataclass(frozen=True)
class Handling:
    """The defaults are fitted to traces of TORCS's car1-trb1 by `benchmarks.fit_car`."""

    steering_lock: float = 0.3665  # radians
    steering_rate: float = 6.28  # rad/s
    steering_lag: float = 0.01626  # seconds
    foresight: float = 0.6677  # share of a step after which the tyres' side slip is taken
    front_arm: float = 1.27  # from the centre of mass to the axle
    rear_arm: float = 1.37
    yaw_inertia: float = 1.172  # m²
    mass_height: float = 0.2443  # moves load between the axles
    front_grip: float = 2.632  # friction coefficients on the road
    rear_grip: float = 2.523
    grass_grip: float = 0.2535  # as a share of the road's
    front_stiffness: float = 13.32  # share of the grip per unit of slip
    rear_stiffness: float = 15.42
    sliding_gain: float = 0.1423  # grip gained per unit of slip
    front_downforce: float = 0.001045  # per (m/s)²
    rear_downforce: float = 0.001286
    drag: float = 0.0006049  # per (m/s)²
    rolling_drag: float = 0.02039
    grass_drag: float = 0.115
    front_brake: float = 26.87
    rear_brake: float = 14.73
    first_gear_speed: float = 22.6  # m/s at which it changes up
    gear_spacing: float = 12.95  # m/s more for each gear
    shift_margin: float = 3.0  # m/s lower that it changes down again
    rev_limit: float = 1.023  # how far past a gear's speed the wheels can spin
    power: float = 360.7  # peak thrust times the gear's top speed
    idle_torque: float = 0.2322  # share of the peak
    peak_revs: float = 0.8048  # share of the rev limit
    engine_braking: float = 0.2747  # share of the peak torque, at the rev limit
    launch_speed: float = 12.17  # m/s by which the clutch has stopped slipping
    launch_revs: float = 0.3423  # added by a slipping clutch at full throttle
    launch_loss: float = 0.4258  # share of the torque lost in it at a standstill
    wheel_mass: float = 0.0185  # an axle's inertia as a share of the car's mass
    engine_mass: float = 58.49  # the same for the engine, times the gear's top speed squared

    def record(self) -> np.ndarray:
        """(1,) record array, for kernels."""
        return np.array([astuple(self)], [(field.name, np.float64) for field in fields(self)])


GEARS = 6
CAR = np.dtype(
    [
        (name, np.float64)
        for name in (
            *("heading", "ahead", "sideways", "yaw_rate"),  # velocity in the car's own frame
            *("steering", "gear"),  # radians; 0 is first
            *("front_rim", "rear_rim"),  # the tyres' rolling speeds
            *("front_hold", "rear_hold"),  # force per m/s of slip
            *("front_ahead", "front_sideways", "rear_ahead", "rear_sideways"),  # tyre forces
        )
    ]
)


@kernel
def _engine(car: Any, handling: Any, throttle: float) -> tuple[float, float, float]:
    """Change gear if it is time. Returns thrust, the driven mass and the rim's top speed."""
    top = handling.first_gear_speed + handling.gear_spacing * car.gear
    if car.ahead > top and car.gear < GEARS - 1:
        car.gear += 1
    elif car.ahead < top - handling.gear_spacing - handling.shift_margin and car.gear > 0:
        car.gear -= 1
    top = handling.first_gear_speed + handling.gear_spacing * car.gear
    slipping = max(1 - abs(car.ahead) / handling.launch_speed, 0.0)  # the clutch
    revs = min(max(car.rear_rim / top, 0.0) + handling.launch_revs * throttle * slipping, 1.0)
    torque = 1 - (1 - handling.idle_torque) * (1 - revs / handling.peak_revs) ** 2
    torque *= throttle - (1 - throttle) * handling.engine_braking * revs
    torque *= 1 - handling.launch_loss * slipping**2
    mass = handling.wheel_mass + handling.engine_mass / top**2
    return torque * handling.power / top, mass, handling.rev_limit * top


@kernel
def _tyre(
    ahead: float,
    sideways: float,
    rim: float,
    hold: float,
    grip: float,
    stiffness: float,
    sliding_gain: float,
    give_ahead: float,
    give_sideways: float,
) -> tuple[float, float, float]:
    """One refinement of an axle's force, from the velocities that it would reach without any.

    Tyres are too stiff for forces taken at the start of a step, so this looks for the force that
    matches the slip left at its end. `give` is the slip that a unit of force removes in a step.
    Returns the force along and across the wheel, and `hold`, the force per m/s of slip.
    """
    speed = max(math.sqrt(ahead * ahead + sideways * sideways), 0.5)
    spin, skid = (rim - ahead) / (1 + hold * give_ahead), sideways / (1 + hold * give_sideways)
    slip = math.sqrt(spin * spin + skid * skid) / speed
    grip *= 1 + sliding_gain * min(slip, 1.5)
    hold = grip * stiffness / (speed * math.sqrt(1 + (stiffness * slip) ** 2))
    along = hold * (rim - ahead) / (1 + hold * give_ahead)
    return along, -hold * sideways / (1 + hold * give_sideways), hold


@kernel
def _braked(rim: float, force: float, brake: float, give: float) -> tuple[float, float]:
    """A rim's speed after braking, before its tyre's `force` acts, and its give: none if locked."""
    turning = rim - force * give
    if abs(turning) <= brake * give:
        return 0.0, 0.0
    return rim - math.copysign(brake * give, turning), give


@kernel
def _push(
    car: Any,
    handling: Any,
    steer: float,
    pedal: float,
    front_grass: float,
    rear_grass: float,
    seconds: float,
) -> tuple[float, float, float]:
    """The force ahead and to the left, and the yaw acceleration, for one car's next step."""
    reach = handling.steering_rate * seconds
    swing = min(max(steer * handling.steering_lock - car.steering, -reach), reach)
    car.steering += swing
    felt = car.steering - swing * min(handling.steering_lag / seconds, 1.0)
    cos, sin = math.cos(felt), math.sin(felt)
    front_arm, rear_arm = handling.front_arm, handling.rear_arm

    squared = car.ahead * car.ahead
    moved = handling.mass_height * (car.front_ahead + car.rear_ahead)
    front_load = (9.81 * rear_arm - moved) / (front_arm + rear_arm)
    front_grip = handling.front_grip * (front_load + handling.front_downforce * squared)
    rear_grip = handling.rear_grip * (9.81 - front_load + handling.rear_downforce * squared)
    front_grip *= 1 - front_grass * (1 - handling.grass_grip)
    rear_grip *= 1 - rear_grass * (1 - handling.grass_grip)
    rolling = handling.rolling_drag + handling.grass_drag * rear_grass
    drag = -handling.drag * car.ahead * abs(car.ahead) - rolling * min(max(car.ahead, -1.0), 1.0)

    thrust, driven_mass, rim_limit = _engine(car, handling, max(pedal, 0.0))
    front_brake = handling.front_brake * max(-pedal, 0.0)
    rear_brake = handling.rear_brake * max(-pedal, 0.0)
    front_give, rear_give = seconds / handling.wheel_mass, seconds / driven_mass
    driven_rim = min(car.rear_rim + thrust * rear_give, rim_limit + car.rear_ahead * rear_give)

    # Where the velocities would be after this step with no tyre forces, in the turning frame.
    ahead = car.ahead + seconds * (drag + car.sideways * car.yaw_rate)
    soon = handling.foresight * seconds
    sideways = car.sideways - soon * car.ahead * car.yaw_rate
    spin = soon / handling.yaw_inertia
    coupling = soon - spin * front_arm * rear_arm  # of one axle's side force on the other
    front_x = front_y = front_rim = rear_rim = front_free = rear_free = 0.0
    for _ in range(4):  # each axle in turn, starting from the last step's forces
        x = ahead + seconds * car.rear_ahead
        y = sideways + car.yaw_rate * front_arm + coupling * car.rear_sideways
        front_rim, front_free = _braked(car.front_rim, car.front_ahead, front_brake, front_give)
        car.front_ahead, car.front_sideways, car.front_hold = _tyre(
            x * cos + y * sin,
            y * cos - x * sin,
            front_rim,
            car.front_hold,
            front_grip,
            handling.front_stiffness,
            handling.sliding_gain,
            seconds + front_free,
            soon + spin * front_arm**2,
        )
        front_x = car.front_ahead * cos - car.front_sideways * sin
        front_y = car.front_ahead * sin + car.front_sideways * cos
        rear_rim, rear_free = _braked(driven_rim, car.rear_ahead, rear_brake, rear_give)
        car.rear_ahead, car.rear_sideways, car.rear_hold = _tyre(
            ahead + seconds * front_x,
            sideways - car.yaw_rate * rear_arm + coupling * front_y,
            rear_rim,
            car.rear_hold,
            rear_grip,
            handling.rear_stiffness,
            handling.sliding_gain,
            seconds + rear_free,
            soon + spin * rear_arm**2,
        )
    car.front_rim = front_rim - car.front_ahead * front_free
    car.rear_rim = rear_rim - car.rear_ahead * rear_free
    torque = front_y * front_arm - car.rear_sideways * rear_arm
    x, y = front_x + car.rear_ahead + drag, front_y + car.rear_sideways
    half_turn = car.yaw_rate * seconds / 2  # the force turns with the car during the step
    return x - y * half_turn, y + x * half_turn, torque / handling.yaw_inertia


@kernel
def push_cars(
    cars: np.ndarray,
    handling: np.ndarray,
    rows: np.ndarray,
    controls: np.ndarray,
    offsets: np.ndarray,
    directions: np.ndarray,
    paved: float,
    seconds: float,
) -> np.ndarray:
    """(rows, 3): the force ahead and to the left, and the yaw acceleration, of the given cars.

    cars: records of `CAR`. controls: (cars, 2). offsets, directions: (cars,), as in `Progress`.
    paved: metres from the axis to the grass.
    """
    pushes = np.empty((len(rows), 3))
    setup = handling[0]
    for index, row in enumerate(rows):
        car = cars[row]
        across = math.sin(car.heading - directions[row])
        front, rear = (
            offsets[row] + across * setup.front_arm,
            offsets[row] - across * setup.rear_arm,
        )
        pushes[index, 0], pushes[index, 1], pushes[index, 2] = _push(
            car,
            setup,
            min(max(controls[row, 0], -1.0), 1.0),
            min(max(controls[row, 1], -1.0), 1.0),
            _share_on_grass(front, paved),
            _share_on_grass(rear, paved),
            seconds,
        )
    return pushes


@kernel
def _share_on_grass(offset: float, paved: float) -> float:
    """Of an axle's two wheels, which are 0.8 m to either side of its middle."""
    return 0.5 * (abs(offset) + 0.8 > paved) + 0.5 * (abs(offset) - 0.8 > paved)


@kernel
def lean(
    tilts: np.ndarray, rows: np.ndarray, pushes: np.ndarray, speeds: np.ndarray, seconds: float
) -> None:
    """Let the bodies follow their accelerations on their springs, as measured on car1-trb1.

    A tilt is under a pixel, yet it decides which rows of a frame show the far barriers.
    tilts: (cars, 2), radians nose up from rest and right side down, updated in place.
    pushes: (rows, 2 or more), ahead and to the left. speeds: (cars,).
    """
    share = 1 - math.exp(-seconds / 0.058)
    for index, row in enumerate(rows):
        pitch = 5.2e-4 * pushes[index, 0] + 1.5e-6 * speeds[row] ** 2  # the rear wing presses
        tilts[row, 0] += share * (pitch - tilts[row, 0])
        tilts[row, 1] += share * (3.1e-4 * pushes[index, 1] - tilts[row, 1])
