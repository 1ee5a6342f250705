"""An SCR client in plain Python, which steers to the longest range finder and brakes for bends.

python -m torcs_bridge serve --laps 1     # in one terminal
python examples/scr_client.py             # in another; give a port if it is not 3001
"""

import math
import socket
import sys
from collections.abc import Callable

ANGLES = [
    -90,
    -60,
    -40,
    -25,
    -16,
    -10,
    -6,
    -3,
    -1,
    0,
    1,
    3,
    6,
    10,
    16,
    25,
    40,
    60,
    90,
]  # rightwards


def drive(sensors: dict[str, list[float]]) -> str:
    (kmh,), (angle,), (across,) = sensors["speedX"], sensors["angle"], sensors["trackPos"]
    rays = sensors["track"]
    steer, wanted = angle - 0.5 * across, 40.0
    if rays[0] >= 0:  # on the road
        steer = -math.radians(ANGLES[rays.index(max(rays))]) - 0.15 * across + 0.3 * angle
        wanted = 12 * math.sqrt(max(rays[8:11]))
    pedal = (wanted - kmh) / 20
    gear = 1 + min(int(max(kmh, 0) // 55), 5)
    return f"(accel {min(pedal, 0.7)})(brake {min(-pedal, 0.5)})(gear {gear})(steer {steer})"


def race(port: int = 3001, driver: Callable[..., str] = drive) -> dict[str, list[float]]:
    """Drive until the server ends the race, and return the last sensors."""
    sensors = {}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        link.settimeout(30)
        link.connect(("127.0.0.1", port))
        link.send(f"SCR(init {' '.join(map(str, ANGLES))})".encode())
        link.recv(1000)  # ***identified***
        while not (message := link.recv(65_535).decode()).startswith("***"):
            groups = (group.split() for group in message.strip("()\0").split(")("))
            sensors = {name: list(map(float, values)) for name, *values in groups}
            link.send(driver(sensors).encode())
    return sensors


if __name__ == "__main__":
    try:
        last = race(*map(int, sys.argv[1:2]))
    except ConnectionError, TimeoutError:
        sys.exit(f"No server answered. To use this:\n\n{__doc__}")
    print(f"{last['distRaced'][0]:.0f} m, with {last['damage'][0]:.0f} damage")
