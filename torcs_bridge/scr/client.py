"""A patched TORCS at the other end of the paper's UDP link, as a drive world."""

import contextlib
import math
import select
import socket
import time
from urllib.parse import urlsplit

import numpy as np

from torcs_bridge.engine.gearbox import shift
from torcs_bridge.scr import messages
from torcs_bridge.scr.messages import HELLO, IDENTIFIED, RESTART, SHUTDOWN, Action, Sensors
from worlds.drive import CarState
from worlds.tracks.track import Track

DEADLINE = 10.0  # seconds to wait for the server, or for its clock to move on
_HELLO_EVERY = 1.0  # seconds
_BLACK_FRAMES = 3  # in a row; a server may send one before it has drawn anything


class ScrWorld:
    """The server chooses the track, the car and the start, and does not tell positions.

    It does not wait long for an action, so races do not repeat bit for bit. `clock` is the seconds
    raced by the server's own clock, and `over` becomes true when the server ends the race.
    """

    capacity = 1
    road_width = math.nan

    def __init__(self, address: str, image_size: int = 64) -> None:
        self.address, self.image_size = address, image_size
        self.state = CarState.zeros(1)
        self.over, self.clock = True, 0.0
        self._link = _connect(address)

    def races(self, track: str) -> list[Track | str]:
        return [f"the track of {self.address}"]

    def reset(self, track: Track | str, starts: np.ndarray) -> None:
        self._ask_for_restart()
        self._identify()
        self.over, self._black_frames = False, 0
        self.clock = self._due = self._tick = 0.0
        self._sensors = self._parse(self._receive())
        give_up = time.monotonic() + DEADLINE
        while self._sensors.lap_time < 0:
            self._check_clock(give_up)
            self._send(Action(brake=1, gear=0))
            self._sensors = self._parse(self._receive())
        self._start = self._sensors.distance
        self.state = CarState.zeros(1)
        for unknown in (self.state.position, self.state.heading, self.state.offset):
            unknown[:] = np.nan

    def step(self, controls: np.ndarray, seconds: float, running: np.ndarray) -> None:
        """Repeat the controls until the server's clock reaches the sum of all steps so far.

        So a brain that is faster than the server thinks twice about some frames.
        """
        if not running[0]:
            return
        # If we were late, answering states that the server has left behind would lag for ever.
        give_up, late = time.monotonic() + DEADLINE, False
        while not self.over and select.select([self._link], [], [], 0)[0]:
            self._check_clock(give_up)
            self._advance()
            late = True
        steer, pedal = np.clip(controls[0], -1, 1)
        self._due += seconds
        while not self.over and (late or self.clock + self._tick / 4 < self._due):
            self._check_clock(give_up)
            gear, clutch = shift(self._sensors.gear, self._sensors.speed)
            self._send(Action(max(pedal, 0), max(-pedal, 0), gear, steer, clutch))
            self._advance()
            late = False

    def frames(self, running: np.ndarray) -> np.ndarray:
        if self._sensors.image is None:
            raise ValueError(f"the SCR server at {self.address} sends no images; give it -vision")
        try:
            frame = messages.parse_image(self._sensors.image, self.image_size)
        except ValueError as error:
            raise self._garbled(error) from None
        self._black_frames = 0 if self._sensors.image.strip(b" 0") else self._black_frames + 1
        if self._black_frames >= _BLACK_FRAMES:
            raise ValueError(
                f"the SCR server at {self.address} sends black frames; its window must be drawn "
                "on a real screen, in normal display mode, with nothing over it"
            )
        return frame[None][running]

    def close(self) -> None:
        with self._link, contextlib.suppress(OSError):
            self._ask_for_restart()

    def _ask_for_restart(self) -> None:
        """The server then waits for the next client, instead of driving on with our last action."""
        if not self.over:
            self.over = True
            self._send(Action(gear=0, meta=1))

    def _identify(self) -> None:
        give_up, heard = time.monotonic() + DEADLINE, None
        next_hello = 0.0
        while (now := time.monotonic()) < give_up:
            # The port is closed while the server starts or restarts.
            with contextlib.suppress(ConnectionRefusedError, TimeoutError):
                if now >= next_hello:
                    next_hello = now + _HELLO_EVERY
                    self._link.send(HELLO)
                self._link.settimeout(min(next_hello, give_up) - now)
                heard = self._link.recv(messages.LARGEST_DATAGRAM).rstrip(b"\0")
                if heard == IDENTIFIED:
                    self._link.settimeout(DEADLINE)
                    return
        if heard is not None:
            raise self._garbled(ValueError(f"it never sent {IDENTIFIED.decode()}"))
        raise TimeoutError(
            f"no SCR server answered at {self.address} in {DEADLINE:g} s; start a race with the "
            "scr_server driver and check the port (often 3001, or 3101 for gym_torcs)"
        )

    def _send(self, action: Action) -> None:
        self._link.send(messages.format_action(action._replace(focus=messages.NO_FOCUS)))

    def _receive(self) -> bytes:
        try:
            return self._link.recv(messages.LARGEST_DATAGRAM).rstrip(b"\0")
        except TimeoutError:
            message = f"the SCR server at {self.address} fell silent for {DEADLINE:g} s"
            raise TimeoutError(f"{message}; check that its race is running") from None
        except ConnectionRefusedError:
            raise ConnectionError(f"the SCR server at {self.address} has gone away") from None

    def _advance(self) -> None:
        """Take in the server's next message."""
        message = self._receive()
        if message in (RESTART, SHUTDOWN):
            self.over = True
            return
        before, now, state = self._sensors, self._parse(message), self.state
        if now.lap_time >= before.lap_time:  # otherwise a new lap has restarted the clock
            self._tick = now.lap_time - before.lap_time
        self._sensors, self.clock = now, self.clock + self._tick
        state.speed[0], state.damage[0] = now.speed, now.damage
        state.distance[0] = now.distance - self._start
        state.top_speed[0] = max(state.top_speed[0], now.speed)
        state.off_road_seconds[0] += self._tick * (abs(now.across) > 1)

    def _parse(self, message: bytes) -> Sensors:
        try:
            return messages.parse_state(message)
        except ValueError as error:
            raise self._garbled(error) from None

    def _check_clock(self, give_up: float) -> None:
        if time.monotonic() > give_up:
            raise TimeoutError(f"the race at {self.address} has stood still for {DEADLINE:g} s")

    def _garbled(self, cause: ValueError) -> ValueError:
        return ValueError(f"the server at {self.address} does not speak SCR as expected: {cause}")


def _connect(address: str) -> socket.socket:
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise ValueError(f"an SCR address is HOST:PORT, such as localhost:3001, not {address!r}")
    link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)  # the servers listen on IPv4 only
    try:
        link.connect((host, port))
    except (OSError, UnicodeError) as error:
        link.close()
        raise ConnectionError(f"cannot reach {address}: {error}") from None
    return link
