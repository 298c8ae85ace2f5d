"""The first process of a program's sandbox. It runs on the system's Python, by itself.

It opens the bridge's port on the sandbox's own loopback and hands the socket out, so that nothing
inside forwards anything. Then it runs the commands that it is sent, one for each turn. An
empty line ends the last of them.
"""

import json
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryFile
from threading import Thread
from typing import IO, Any

_LAST_BYTES = 2000


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _LAST_BYTES))
    return file.read().decode(errors="replace")


def _start(order: dict[str, Any], channel: socket.socket) -> Callable[[], None]:
    """Start a command whose exit is to be reported, and return a function that ends it."""
    home = order["environment"]["HOME"]
    for name, text in order["home_files"].items():
        path = Path(home, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    # Files, as a pipe would stay open for as long as any process left in the background.
    output, errors = TemporaryFile(dir=home), TemporaryFile(dir=home)  # noqa: SIM115
    environment = {**os.environ, **order["environment"]}
    process = Popen(order["arguments"], stdin=PIPE, stdout=output, stderr=errors, env=environment)

    def report() -> None:
        with output, errors:
            process.communicate(order["input"].encode())
            ran = {"code": process.returncode, "output": _end_of(output), "errors": _end_of(errors)}
        channel.sendall(json.dumps(ran).encode() + b"\n")

    Thread(target=report, daemon=True).start()
    return process.terminate


def main(descriptor: int, port: int) -> None:
    channel = socket.socket(fileno=descriptor)
    with socket.create_server(("127.0.0.1", port)) as listener:
        socket.send_fds(channel, [b"\n"], [listener.fileno()])
    for line in channel.makefile("rb"):
        if line.strip():
            end = _start(json.loads(line), channel)
        else:
            end()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
