"""Plain Python values over the socket between the user's process and TORCS's."""

import marshal
from socket import socket
from typing import Any

_HEADER = 4


def send(link: socket, value: Any) -> None:
    body = marshal.dumps(value)
    link.sendall(len(body).to_bytes(_HEADER, "little") + body)


def receive(link: socket) -> Any:
    """The one message that is on its way: the two sides take turns."""
    data = bytearray()
    while len(data) < _HEADER + int.from_bytes(data[:_HEADER], "little"):
        part = link.recv(1 << 16)
        if not part:
            raise EOFError
        data += part
    return marshal.loads(data[_HEADER:])
