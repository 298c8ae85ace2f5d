"""What the measurements share: a provider that keeps time, servers, and the work to give them."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from skillgrid.client import Client, Run
from skillgrid.simulator.exchange import Call, Completion
from skillgrid.simulator.server import Simulator
from tests.support import postgres
from tests.support.client import eventually
from tests.support.processes import Process

TARGET = "gpt-4.1"
JUDGE = "gpt-4.1-mini"
INSTRUCTIONS = "State the water's temperature, then the minutes. Keep to two sentences. " * 10
EXPECTATION = "It states a temperature."
DATABASES = ("SQLite", "Postgres")

_ANSWER = "Heat the water to 80 degrees. Steep the leaves for two minutes. " * 3
# One reply that each tool's judge can read as a pass.
_VERDICT = json.dumps(
    {
        "checks": [{"index": 0, "evidence": "It does.", "passed": True}],
        "pass": True,
        "score": 1,
        "reason": "It does.",
        "reasoning": "GRADE: C",
    }
)
RAISED_LIMITS = {"max_regression_cases": 10_000, "max_cases": 10_000, "max_queued_runs": 10_000}


@dataclass(frozen=True)
class Measurement:
    measure: str
    subject: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool | None:
        if self.at_most is not None:
            return self.value <= self.at_most
        return None if self.at_least is None else self.value >= self.at_least


@dataclass(frozen=True)
class Workload:
    cases: int
    concurrency: int = 64
    delay_seconds: float = 0

    @property
    def calls(self) -> int:
        return 2 * self.cases

    @property
    def prompts(self) -> list[str]:
        return [f"How long do I steep tea number {number}?" for number in range(self.cases)]

    def request(self, **more: Any) -> dict[str, Any]:
        skill = f"---\nname: tea-timer\ndescription: Steeping times for tea.\n---\n{INSTRUCTIONS}"
        return {
            "kind": "regression",
            "skill": {"content": skill},
            "cases": [{"prompt": prompt, "checks": [EXPECTATION]} for prompt in self.prompts],
            "models": [f"openai/{TARGET}"],
            "judge": f"openai/{JUDGE}",
            "concurrency": self.concurrency,
            "budget_usd": 1000,
            **more,
        }


class Provider:
    """A script that times every tool by one clock: from its first request to the last reply."""

    def __init__(self) -> None:
        self.expect(0)

    def expect(self, delay_seconds: float) -> None:
        self._delay_seconds = delay_seconds
        self.arrivals: list[float] = []

    def seconds_for(self, calls: int) -> float:
        if len(self.arrivals) != calls:
            raise RuntimeError(f"{calls} calls were expected, and {len(self.arrivals)} came.")
        return self.arrivals[-1] + self._delay_seconds - self.arrivals[0]

    def __call__(self, call: Call) -> Completion:
        self.arrivals.append(time.perf_counter())
        text = _VERDICT if call.model == JUDGE else _ANSWER
        return Completion(text, delay_seconds=self._delay_seconds)


@dataclass(frozen=True)
class Server:
    client: Client
    process: Process
    settings: dict[str, Any]

    def carry_out(self, request: dict[str, Any]) -> Run:
        """Make a run and wait for it, with one reader of its events."""
        run = self.client.wait(self.client.create_run(request).id)
        if run.progress.passed != run.progress.total:
            raise RuntimeError(f"Not every trial passed: {run.progress}, {run.error}")
        return run

    def memory_megabytes(self, line: str) -> float:
        """Read the line of this name in the server's /proc/PID/status."""
        status = Path(f"/proc/{self.process.popen.pid}/status").read_text()
        return int(re.findall(rf"{line}:\s+(\d+)", status)[0]) / 1024


class Rig(ExitStack):
    def __init__(self, repeats: int) -> None:
        super().__init__()
        self.repeats = repeats
        self.provider = Provider()
        self.simulator = self.enter_context(Simulator(self.provider, keep_calls=False).running())
        self.url = self.simulator.url
        self._folder = self.enter_context(TemporaryDirectory())
        for name in list(os.environ):
            if re.search(r"^SKILLGRID_|_(API_KEY|API_BASE|BASE_URL)$", name):
                del os.environ[name]
        os.environ |= {"OPENAI_API_KEY": "simulated", "OPENAI_BASE_URL": f"{self.url}/v1"}

    @cached_property
    def _cluster(self) -> postgres.Cluster:
        binaries = postgres.find_binaries()
        if not binaries:
            sys.exit("This needs Postgres installed.")
        return self.enter_context(postgres.Cluster.running(binaries, fsync=True))

    def folder(self) -> Path:
        return Path(mkdtemp(dir=self._folder))

    def new_database(self, database: str) -> dict[str, Any]:
        """Make a database, and return the settings that name it."""
        url = self._cluster.new_database() if database == "Postgres" else None
        return {"database_url": url, "data_dir": self.folder(), **RAISED_LIMITS}

    @contextmanager
    def process(self, settings: dict[str, Any], *arguments: str) -> Iterator[Process]:
        process = Process([*arguments, "--port", "0"], self.folder() / "log", settings)
        try:
            yield process
        finally:
            process.kill()

    @contextmanager
    def server(self, settings: dict[str, Any], *arguments: str) -> Iterator[Server]:
        with (
            self.process(settings, *arguments or ["serve"]) as process,
            process.client() as http,
            Client(str(http.base_url)) as client,
        ):
            eventually(lambda: http.get("/readyz").is_success)
            yield Server(client, process, settings)


def percentile(values: Sequence[float], which: int) -> float:
    return quantiles(values, n=100, method="inclusive")[which - 1]
