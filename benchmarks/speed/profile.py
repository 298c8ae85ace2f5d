"""Where the server's CPU goes in a run with no latency."""

import json
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from benchmarks.speed import sampler
from benchmarks.speed.calls import FAST, WARM_UP
from benchmarks.speed.rig import Measurement, Rig, Workload
from skillgrid.client import Client
from tests.support.client import eventually
from tests.support.processes import Process

_TITLE = "The server's CPU for a call"
_REST = "The event loop, and the rest"
# A sample goes to the innermost frame that a row names. So Pydantic, JSON and the like count
# towards whatever called them.
_ROWS = {
    "LiteLLM": r"/litellm/|/skillgrid/llm/gateway/lean",
    "HTTP to the provider": r"/(aiohttp|httpx)/|/skillgrid/(outbound/|llm/gateway/exchange)",
    "Caps, prices and reading the reply": r"/skillgrid/llm/",
    "Attempt and grading": r"/skillgrid/(attempts|grading|cases|prompts|planning)/",
    "Rows, SQL and commits": r"/(sqlalchemy|aiosqlite)/|/skillgrid/(storage|work)/",
    "Events, to the reader": r"/(sse_)?starlette/|/uvicorn/|/skillgrid/(events|api)/",
    "Trials, scores and the report": r"/skillgrid/(execution|scoring|runs|comparisons)/",
    "Garbage collection": r"^_collecting ",
}


class _SampledProcess(Process):
    def _start(self, arguments: list[str], environment: Any, streams: list[int]) -> Any:
        stdin, stdout, stderr = streams
        command = [sys.executable, "-m", sampler.__name__, *arguments]
        return subprocess.Popen(command, env=environment, stdin=stdin, stdout=stdout, stderr=stderr)


def measure(rig: Rig) -> Iterator[Measurement]:
    seconds = dict.fromkeys([*_ROWS, _REST], 0.0)
    for stack, spent in sample(rig, FAST).items():
        seconds[_row_of(stack)] += spent
    total = sum(seconds.values())
    yield Measurement(_TITLE, "In all", 1000 * total / FAST.calls, "ms")
    for row, spent in sorted(seconds.items(), key=lambda pair: -pair[1]):
        yield Measurement(_TITLE, row, 100 * spent / total, "%")


def sample(rig: Rig, workload: Workload) -> dict[str, float]:
    """Return the CPU seconds of each stack, from a run's acceptance to its last event."""
    output = rig.folder() / "stacks.json"
    arguments = [output, "serve", "--port", "0"]
    server = _SampledProcess(arguments, rig.folder() / "log", rig.new_database("SQLite"))
    try:
        with Client(server.wait_for(r"serving at (http\S+)")[1]) as client:
            rig.provider.expect(0)
            client.wait(client.create_run(WARM_UP.request()).id)
            rig.provider.expect(workload.delay_seconds)
            run = client.create_run(workload.request())
            server.popen.send_signal(signal.SIGUSR1)
            client.wait(run.id)
            server.popen.send_signal(signal.SIGUSR2)
            eventually(output.exists)
    finally:
        server.kill()
    rig.provider.seconds_for(workload.calls)  # It raises unless every call was made.
    stacks: dict[str, float] = json.loads(output.read_text())
    return stacks


def _row_of(stack: str) -> str:
    for frame in reversed(stack.split(";")):
        for row, pattern in _ROWS.items():
            if re.search(pattern, frame):
                return row
    return _REST
