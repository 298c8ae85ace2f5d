"""How soon the command and the server answer."""

import subprocess
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.speed.rig import Measurement, Rig
from tests.support.processes import COMMAND, ROOT

_TRIES = 11


def measure(rig: Rig) -> Iterator[Measurement]:
    for arguments in (["--help"], ["lint", "examples/pdf-text"]):
        seconds = median(_time_command(arguments) for _ in range(_TRIES))
        yield Measurement("Command", f"skillgrid {arguments[0]}", seconds, "s", at_most=0.5)

    started = time.perf_counter()
    waits: list[float] = []
    with rig.process(rig.new_database("SQLite"), "serve") as process, process.client() as http:
        while not waits or not http.get("/readyz").is_success:
            asked = time.perf_counter()
            http.get("/healthz").raise_for_status()
            answered = time.perf_counter()
            waits.append(answered - asked)
            if len(waits) == 1:
                yield Measurement("From `serve`", "/healthz answers", answered - started, "s")
            time.sleep(0.05)
        yield Measurement("From `serve`", "/readyz answers", time.perf_counter() - started, "s")
    yield Measurement(
        "While LiteLLM loads", "/healthz answers", len(waits) - 1, "times", at_least=1
    )
    yield Measurement("While LiteLLM loads", "/healthz, slowest", 1000 * max(waits), "ms")


def _time_command(arguments: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run([*COMMAND, *arguments], cwd=ROOT, check=True, capture_output=True)
    return time.perf_counter() - started
