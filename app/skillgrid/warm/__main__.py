"""A warm server's process. `control` starts it."""

import os
import socket
import sys
from pathlib import Path

from skillgrid.kit.garbage import collect_seldom, without_collecting
from skillgrid.warm.fingerprint import fingerprint


def main(descriptor: str, path: str, inode: str, data_dir: str) -> None:
    # It must have found the very code and files that the command did.
    if not path.endswith(fingerprint()):
        return
    collect_seldom()
    with without_collecting():
        from skillgrid.warm.serving import WarmServer

    server = WarmServer(Path(path), int(inode), data_dir)
    os.chdir("/")  # Or the command's folder could not be unmounted.
    listener = socket.socket(fileno=int(descriptor))
    listener.set_inheritable(False)
    server.run(listener)


main(*sys.argv[1:])
