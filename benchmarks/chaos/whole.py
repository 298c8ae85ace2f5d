"""Does every accepted run end, whole, while workers are killed and the database restarts?"""

import os
import random
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Call, Completion, Refusal
from skillgrid.simulator.server import Simulator
from tests.support import postgres
from tests.support.client import Client, eventually
from tests.support.processes import Process
from tests.support.receiver import Receiver
from tests.support.samples import KEYS, MODELS, probes

WORKERS = 2
ERROR_RATE = 0.1
CONCURRENCY = 4
SETTLING_SECONDS = 300


class Chaos:
    def __init__(self, stack: ExitStack, binaries: Path, seed: int) -> None:
        self.rng = random.Random(seed)
        self.answered = 0
        self._stack = stack
        self._folder = Path(stack.enter_context(TemporaryDirectory()))
        self._numbers = count()
        self.cluster = stack.enter_context(postgres.Cluster.running(binaries))
        self._database_url = self.cluster.new_database()
        self.receiver = stack.enter_context(Receiver().running())
        self.simulator = stack.enter_context(Simulator(self._provider).running())
        for provider, key in KEYS.items():
            os.environ[f"{provider.upper()}_API_KEY"] = key
            os.environ[f"{provider.upper()}_API_BASE"] = self.simulator.url
        self.api: Client = stack.enter_context(
            self.spawn("serve", "--no-worker", "--port", "0").client()
        )
        self.workers = [self.spawn("worker") for _ in range(WORKERS)]

    def spawn(self, *arguments: str) -> Process:
        settings = {"database_url": self._database_url, "data_dir": self._folder}
        process = Process(arguments, self._folder / f"{next(self._numbers)}.log", settings)
        self._stack.callback(process.kill)
        return process

    def _provider(self, call: Call) -> Completion | Refusal:
        if self.rng.random() < ERROR_RATE:
            return Refusal(self.rng.choice([429, 500, 503]))
        self.answered += 1
        return replace(default_script(call), delay_seconds=self.rng.uniform(0.2, 1))

    def supervise(self) -> None:
        """Start again each worker that has exited, as one does if the database is down."""
        self.workers = [w if w.popen.poll() is None else self.spawn("worker") for w in self.workers]

    def kill_a_busy_worker(self) -> None:
        def busy() -> list[Process]:
            self.supervise()
            return [
                w
                for w in self.workers
                if w.output.count("run.taken_up") > w.output.count("run.finished")
            ]

        worker = self.rng.choice(eventually(busy, 90))
        time.sleep(self.rng.uniform(0, 4))
        worker.kill()
        self.supervise()


def audit(chaos: Chaos, runs: list[dict[str, Any]], secret: str) -> dict[str, Any]:
    api = chaos.api
    deadline = time.monotonic() + SETTLING_SECONDS

    def announced() -> set[str]:
        chaos.supervise()
        return {each.verified(secret)["data"]["id"] for each in chaos.receiver.received}

    with suppress(AssertionError):
        eventually(lambda: len(announced()) == len(runs), deadline - time.monotonic())
    runs = [api.now(run) for run in runs]
    whole = [
        r
        for r in runs
        if r["status"] == "completed" and r["progress"]["finished"] == r["progress"]["total"]
    ]
    doubled_trials = doubled_events = 0
    for run in whole:
        trials = api.trials(run)
        events = [event for event in api.follow(run) if event["type"] != "run.waiting"]
        doubled_trials += len(trials) - len(
            {(t["case_key"], t["target"], t["repeat"]) for t in trials}
        )
        doubled_events += len(events) - len({(e["type"], e.get("trial_id")) for e in events})
    return {
        "runs_lost": len(runs) - len(whole),
        "trials_doubled": doubled_trials,
        "events_doubled": doubled_events,
        "webhooks_missed": len({run["id"] for run in runs} - announced()),
        "statuses": Counter(run["status"] for run in runs),
        "trials": sum(run["progress"]["finished"] for run in runs),
        "trials_ungraded": sum(run["progress"]["ungraded"] for run in runs),
        "calls_answered": chaos.answered,
        "calls_bought_again": chaos.answered - sum(run["spend"]["calls"] for run in runs),
        "provider_errors": len(chaos.simulator.calls) - chaos.answered,
    }


def measure(binaries: Path, seed: int, runs: int, kills: int) -> dict[str, Any]:
    with ExitStack() as stack:
        chaos = Chaos(stack, binaries, seed)
        started: list[dict[str, Any]] = []
        secret = chaos.api.ok("POST", "/v1/webhooks", json={"url": chaos.receiver.url})["secret"]
        request = {"cases": probes(4, 3), "models": MODELS, "concurrency": CONCURRENCY}
        for kill in range(1, kills + 1):
            while len(started) < runs * kill / kills:
                started.append(chaos.api.start(**request))
            if kill == (kills + 1) // 2:
                chaos.cluster.crash(down_seconds=5)
            chaos.kill_a_busy_worker()
        found = audit(chaos, started, secret)
    failures = ("runs_lost", "trials_doubled", "events_doubled", "webhooks_missed")
    setting = {"runs": runs, "kills": kills, "workers": WORKERS, "database_restarts": 1}
    return setting | found | {"held": not any(found[name] for name in failures)}
