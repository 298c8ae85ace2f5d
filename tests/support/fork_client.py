"""The client of a ForkServer. As a script: fork_client.py SOCKET ARGUMENT..."""

import json
import os
import socket
import sys


def request_fork(address, arguments, environment, streams):
    """Start `skillgrid` on these three descriptors.

    Return a file with two lines: the process's id at once, and its exit code when it ends.
    """
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"."], streams)
        request = [arguments, dict(environment), os.getcwd()]  # noqa: PTH109
        connection.sendall(json.dumps(request).encode() + b"\n")
        return connection.makefile("rb", buffering=0)


if __name__ == "__main__":
    _pid, exit_code = request_fork(sys.argv[1], sys.argv[2:], os.environ, [0, 1, 2])
    sys.exit(int(exit_code))
