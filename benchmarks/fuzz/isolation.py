"""Keeping a server that is given generated addresses from reaching anything."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from skillgrid.kit.terms import ProgramName
from tests.support.samples import KEYS

_MARK = "FUZZ_HAS_OWN_NETWORK"


def restart_in_own_network() -> None:
    """Start this command again, unless it already has a network of one loopback and no more."""
    if os.environ.get(_MARK):
        return
    box = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    try:
        os.execvpe(box[0], [*box, sys.executable, *sys.orig_argv[1:]], os.environ | {_MARK: "1"})
    except FileNotFoundError:
        sys.exit("This needs bubblewrap installed.")


@contextmanager
def nothing_but(simulator_url: str, folder: Path) -> Iterator[None]:
    """Leave this process no key, proxy, name server or agent program: only the simulator."""
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    for provider, key in KEYS.items():
        variables[f"{provider.upper()}_API_KEY"] = key
        variables[f"{provider.upper()}_API_BASE"] = simulator_url
    resolve = socket.getaddrinfo

    def numbers_only(host: Any, port: Any, *_: int, **__: int) -> Any:
        return resolve(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)

    with patch.dict(os.environ, variables, clear=True), patch("socket.getaddrinfo", numbers_only):
        yield


def no_programs(folder: Path) -> dict[ProgramName, str]:
    """Return the setting that keeps a preview or the doctor from starting the user's programs."""
    return dict.fromkeys(ProgramName, str(folder / "absent"))
