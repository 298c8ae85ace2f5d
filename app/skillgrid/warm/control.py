"""A command's side: starting, using, listing and stopping warm servers. It loads no server code."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from skillgrid.settings import Settings
from skillgrid.warm import sockets
from skillgrid.warm.fingerprint import environment
from skillgrid.warm.messages import Channel, WarmStatus

# One that has just been started answers once it has loaded.
_GREETING_SECONDS = 30


def start_warm_server(settings: Settings) -> Path | None:
    """See that one is running or loading, and return its socket. None if there can be none."""
    if not (settings.warm_seconds and sockets.SUPPORTED):
        return None
    try:
        path = sockets.socket_for(settings.data_dir)
        if not _is_listening(path):
            _start(path, settings)
    except OSError:
        return None
    return path


@contextmanager
def warm_server(settings: Settings, *, worker: bool) -> Iterator[str | None]:
    """Have the warm server open the data folder during the block, and yield its URL.

    Yield None if it cannot, for whatever reason. A server in this process then does the work, or
    meets the same fault and explains it.
    """
    with ExitStack() as stack:
        url = None
        if path := start_warm_server(settings):
            with suppress(OSError):
                channel, _ = stack.enter_context(_visit(path))
                channel.send(
                    ask="open",
                    folder=str(Path.cwd()),
                    worker=worker,
                    subscription=settings.subscription,
                )
                url = channel.receive()["url"]
                stack.callback(_close_data_folder, channel)
        yield url


def warm_servers() -> list[WarmStatus]:
    return [status for _, status in _visit_each()]


def stop_warm_servers() -> list[WarmStatus]:
    """Stop them all, and return how they stood. One that is in use stops after its command."""
    stopped = []
    for channel, status in _visit_each():
        with suppress(OSError):
            channel.send(ask="stop")
            channel.receive(_GREETING_SECONDS)  # An idle one answers by leaving.
        stopped.append(status)
    return stopped


def _is_listening(path: Path) -> bool:
    try:
        sockets.connect(path).close()
    except OSError:
        return False
    return True


def _start(path: Path, settings: Settings) -> None:
    # It inherits a socket that already listens, so nobody has to poll for it.
    with sockets.take_over(path) as listener:
        arguments = [listener.fileno(), path, path.stat().st_ino, settings.data_dir.absolute()]
        subprocess.Popen(
            # With -P, a file in the user's folder cannot pass for one of our modules.
            [sys.executable, "-P", "-m", "skillgrid.warm", *map(str, arguments)],
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )


@contextmanager
def _visit(path: Path) -> Iterator[tuple[Channel, WarmStatus]]:
    with closing(Channel(sockets.connect(path))) as channel:
        try:
            greeting = channel.receive(_GREETING_SECONDS)
        except TimeoutError:
            path.unlink(missing_ok=True)  # Or a frozen server would hold up every command.
            raise
        yield channel, WarmStatus(**greeting)


def _visit_each() -> Iterator[tuple[Channel, WarmStatus]]:
    with suppress(OSError):
        for path in sockets.all_sockets() if sockets.SUPPORTED else ():
            with suppress(OSError), _visit(path) as visit:
                yield visit


def _close_data_folder(channel: Channel) -> None:
    """Wait until the folder is free, for the next command may be `serve`, or a backup."""
    with suppress(OSError):
        channel.send(ask="close")
        channel.receive()
