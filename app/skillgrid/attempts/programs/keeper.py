"""The first process of a program's sandbox. It runs on the system's Python, by itself.

It opens the bridge's port on the sandbox's own loopback and hands the socket out, so that nothing
inside forwards anything. Then it runs the commands that it is sent, one for each turn.
"""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

_LAST_BYTES = 2000


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _LAST_BYTES))
    return file.read().decode(errors="replace")


def _run(order: dict[str, Any]) -> dict[str, Any]:
    home = order["environment"]["HOME"]
    for name, text in order["home_files"].items():
        path = Path(home, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    # Files, as a pipe would stay open for as long as any process left in the background.
    with TemporaryFile(dir=home) as output, TemporaryFile(dir=home) as errors:
        ran = subprocess.run(
            order["arguments"],
            input=order["input"].encode(),
            stdout=output,
            stderr=errors,
            env={**os.environ, **order["environment"]},
        )
        return {"code": ran.returncode, "output": _end_of(output), "errors": _end_of(errors)}


def main(descriptor: int, port: int) -> None:
    channel = socket.socket(fileno=descriptor)
    with socket.create_server(("127.0.0.1", port)) as listener:
        socket.send_fds(channel, [b"\n"], [listener.fileno()])
    for line in channel.makefile("rb"):
        channel.sendall(json.dumps(_run(json.loads(line))).encode() + b"\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
