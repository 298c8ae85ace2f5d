"""How soon the command and the server answer."""

import re
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.speed import peers
from benchmarks.speed.calls import SLOW
from benchmarks.speed.rig import Measurement, Rig
from benchmarks.speed.shell import new_shell
from tests.support.processes import COMMAND

_TRIES = 7


def measure(rig: Rig) -> Iterator[Measurement]:
    yield from _commands(rig)
    yield from _serve(rig)


def _commands(rig: Rig) -> Iterator[Measurement]:
    rig.provider.expect(0)
    with new_shell(rig) as shell:

        def seconds_of(arguments: str) -> float:
            return shell.run([*COMMAND, *arguments.split()]).seconds

        def from_cold(arguments: str) -> float:
            shell.stop_warm_server()
            return seconds_of(arguments)

        ran = shell.run([*peers.skillgrid(shell.folder, SLOW), "--json"])
        run_id = re.findall(r'^\{"id": "(\w+)"', ran.output, re.MULTILINE)[0]
        reading = ["runs", f"show {run_id}", "history tea-timer", "status tea-timer"]
        for arguments in ["--help", "lint tea-timer", *reading]:
            seconds = median(seconds_of(arguments) for _ in range(_TRIES))
            yield Measurement("Command", arguments.split()[0], seconds, "s", at_most=1)
        for arguments in reading:
            seconds = median(from_cold(arguments) for _ in range(rig.repeats))
            yield Measurement("Command, with no warm server", arguments.split()[0], seconds, "s")


def _serve(rig: Rig) -> Iterator[Measurement]:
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
