"""The server's side of an SCR conversation: one client at a time, in lock-step."""

import errno
import socket
import time
from collections.abc import Callable, Sequence
from typing import Protocol

from torcs_bridge.scr import messages
from torcs_bridge.scr.messages import IDENTIFIED, LARGEST_DATAGRAM, RESTART, SHUTDOWN, Action

HOST, PORT = "127.0.0.1", 3001
# UDP does not tell a client that has gone from one that is thinking, so the race waits for either.
GIVE_WAY = 1.0  # seconds of silence after which a new client may take over
MISSED = 10.0  # seconds of silence after which the user is told

type Address = tuple[str, int]


class Race(Protocol):
    @property
    def over(self) -> bool: ...

    def start(self, angles: Sequence[float]) -> None: ...

    def state(self) -> bytes: ...

    def act(self, action: Action) -> None: ...


class Server:
    """Holds the port from the moment it is made. `tell` gets a line for each thing that happens."""

    def __init__(
        self, host: str = HOST, port: int = PORT, tell: Callable[[str], object] = print
    ) -> None:
        self._link, self._tell = _listen(host, port), tell
        self._client: Address | None = None
        self._newcomer: tuple[Address, Sequence[float]] | None = None  # said hello, and waits
        self._complained_of: Address | None = None  # once a race, as a client may repeat itself
        self._skipped: list[str] = []  # the unknown groups that were last told of
        self._first_action = True

    @property
    def address(self) -> str:
        return _name(self._link.getsockname())

    def run(self, race: Race) -> None:
        """Serve clients, and their restarts, until one of them drives the race to its end."""
        while True:
            self._welcome(race)
            while not race.over:
                self._send(race.state())
                if (action := self._await_action()) is None:
                    break
                race.act(action)
            else:
                self._dismiss(SHUTDOWN)
                return

    def close(self) -> None:
        with self._link:
            self._dismiss(SHUTDOWN)

    def _welcome(self, race: Race) -> None:
        while self._newcomer is None:
            self._hear(None)
        # A client repeats its hello until it is answered, and only the latest client still waits.
        while self._hear(0):
            pass
        (self._client, angles), self._newcomer = self._newcomer, None
        self._complained_of, self._first_action = None, True
        race.start(angles)
        self._send(IDENTIFIED)

    def _await_action(self) -> Action | None:
        """None if the client has asked for a restart, or has lost its place."""
        assert self._client is not None
        who, since, missed = _name(self._client), time.monotonic(), False
        while True:
            heard, silence = self._hear(GIVE_WAY), time.monotonic() - since
            if heard and heard[0] == self._client:
                if not messages.is_hello(heard[1]):
                    return self._read_action(heard[1])
                if silence < GIVE_WAY:  # it crossed our answer
                    self._newcomer = None
            if self._newcomer and silence >= GIVE_WAY:
                if not missed:
                    self._tell(f"The client at {who} fell silent, so a new one takes over.")
                self._dismiss(SHUTDOWN if self._newcomer[0] != self._client else None)
                return None
            if silence >= MISSED and not missed:
                missed = True
                self._tell(
                    f"The client at {who} has sent nothing for {MISSED:g} s. "
                    "The race waits for it, or for a new client."
                )

    def _read_action(self, message: bytes) -> Action | None:
        assert self._client is not None
        self._newcomer = None
        try:
            action = messages.parse_action(message)
        except ValueError as error:
            self._complain(self._client, error)
            self._dismiss(SHUTDOWN)
            return None
        if self._first_action:
            self._first_action = False
            self._mention_skipped(messages.unknown_groups(message))
        if int(action.meta) == 1:
            self._dismiss(RESTART)
            return None
        return action

    def _hear(self, patience: float | None) -> tuple[Address, bytes] | None:
        """The next datagram, if one comes in so many seconds. A hello makes a newcomer."""
        if patience != self._link.gettimeout():  # setting it is a system call
            self._link.settimeout(patience)
        try:
            message, sender = self._link.recvfrom(LARGEST_DATAGRAM)
        except TimeoutError, BlockingIOError:
            return None
        try:
            if messages.is_hello(message):
                self._newcomer = sender, messages.parse_hello(message)
            elif sender != self._client:
                messages.parse_action(message)  # one that comes late, after a restart, is harmless
        except ValueError as error:
            self._complain(sender, error)
        return sender, message

    def _complain(self, sender: Address, error: ValueError) -> None:
        if sender != self._complained_of:
            self._tell(
                f"The client at {_name(sender)} does not speak SCR, and is turned away: {error}"
            )
        self._complained_of = sender

    def _mention_skipped(self, names: list[str]) -> None:
        """A client that sends `throttle` for `accel` would stand still and never learn why."""
        if names and names != self._skipped:
            self._skipped = names
            self._tell(
                f"The client sends {', '.join(names):.100}, which SCR ignores. "
                f"Its actions are {', '.join(Action._fields)}."
            )

    def _dismiss(self, farewell: bytes | None) -> None:
        if self._client and farewell:
            self._send(farewell)
        self._client = None

    def _send(self, message: bytes) -> None:
        assert self._client is not None
        self._link.sendto(message + b"\0", self._client)


def _listen(host: str, port: int) -> socket.socket:
    if not host or not 0 <= port <= 65_535:
        raise ValueError(f"cannot listen on {host}:{port}; give a host, and a port up to 65535")
    link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)  # clients speak IPv4 only
    try:
        link.bind((host, port))
    except (OSError, TypeError) as error:
        link.close()
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise OSError(
                f"port {port} is in use, perhaps by another server; stop that, or give --port"
            ) from None
        raise OSError(f"cannot listen on {host}:{port}: {error}") from None
    return link


def _name(address: Address) -> str:
    return "{}:{}".format(*address)
