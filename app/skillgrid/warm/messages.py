"""What a command and a warm server say to each other: lines of JSON."""

import json
import socket
from contextlib import suppress
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class WarmStatus:
    """A server's first words to whoever connects."""

    pid: int
    data_dir: str
    in_use: bool
    stops_in_seconds: float | None
    """Null while a command is using it."""


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._lines = connection.makefile("rb")

    def send(self, **message: object) -> None:
        self._connection.sendall(json.dumps(message).encode() + b"\n")

    def receive(self, timeout_seconds: float | None = None) -> dict[str, Any]:
        """Raise OSError if the other side has left, or is silent for that long."""
        self._connection.settimeout(timeout_seconds)
        line = self._lines.readline()
        if not line.endswith(b"\n"):
            raise ConnectionResetError("The other side has left.")
        message: dict[str, Any] = json.loads(line)
        return message

    def close(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)  # This frees any thread that is receiving.
        self._lines.close()
        self._connection.close()
