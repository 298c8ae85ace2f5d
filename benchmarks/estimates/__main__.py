"""Run each suite twice on each model, and print how far the estimates lay from the bills.

Run it from the top of the checkout: python -m benchmarks.estimates
"""

import argparse
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.estimates.shapes import SHAPES, Models, Request, Shape
from skillgrid.kit.logs import configure_logs
from skillgrid.server.process import background_server
from skillgrid.settings import Settings
from skillgrid.simulator.server import Simulator
from tests.support.client import Client
from tests.support.samples import KEYS

AIM = 0.25


class Target(NamedTuple):
    name: str
    model: str
    thinks: bool
    reasoning_effort: str | None = None


TARGETS = [
    Target("Claude", "anthropic/claude-opus-4-7", thinks=False),
    Target("Claude, thinking", "anthropic/claude-sonnet-5", thinks=True),
    Target("GPT", "openai/gpt-5.4", thinks=False),
    Target("GPT, thinking", "openai/gpt-5.5", thinks=True),
    Target("Gemini", "gemini/gemini-2.5-flash", thinks=False, reasoning_effort="none"),
    Target("Gemini, thinking", "gemini/gemini-3.1-pro-preview", thinks=True),
]


class Billed(NamedTuple):
    error: float
    """The estimate less the bill, as a share of the bill."""
    in_range: bool
    width: float
    """The high end of the range over the low end."""
    stopped: bool


class Pair(NamedTuple):
    target: Target
    first: Billed
    second: Billed


@dataclass(frozen=True)
class Rig:
    api: Client
    simulator: Simulator
    database: Path

    def run_twice(self, shape: Shape, target: Target, seed: str, *, next_day: bool) -> Pair:
        seed = f"{seed} {shape.name} {target.name}"
        self.simulator.script = Models(shape, seed, thinks=target.thinks)
        self.simulator.cache.clear()
        model = {"model": target.model, "reasoning_effort": target.reasoning_effort}
        request = shape.first | {"models": [model]}
        first = self._run(request)
        if next_day:
            self._wait_a_day()
        second = self._run(request | shape.changes)
        for skill in self.api.items("/v1/skills"):
            self.api.ok("DELETE", f"/v1/skills/{skill['id']}")
        return Pair(target, first, second)

    def _run(self, request: Request) -> Billed:
        """Run with the default budget, or at the gate with the suggested one."""
        self.simulator.ledger.clear()
        estimate = self.api.estimate(**request)
        budget_usd = estimate["suggested_budget_usd"] if estimate["needs_confirmation"] else None
        run = self.api.wait(self.api.start(**request, budget_usd=budget_usd), seconds=600)
        if run["status"] not in ("completed", "budget_exhausted"):
            raise RuntimeError(f"A run ended as {run['status']}: {run['error']}")
        bill_usd = self.simulator.ledger.total_usd
        low_usd, high_usd = estimate["low_cost_usd"], estimate["high_cost_usd"]
        return Billed(
            error=estimate["expected_cost_usd"] / bill_usd - 1,
            in_range=low_usd <= bill_usd <= high_usd,
            width=high_usd / low_usd,
            stopped=run["status"] == "budget_exhausted",
        )

    def _wait_a_day(self) -> None:
        self.simulator.cache.clear()
        with closing(sqlite3.connect(self.database, timeout=30)) as db, db:
            db.execute("UPDATE trials SET attempted_at = datetime(attempted_at, '-1 day')")


@contextmanager
def open_rig() -> Iterator[Rig]:
    for name in list(os.environ):
        if re.search(r"^SKILLGRID_|_(API_KEY|API_BASE|BASE_URL|AUTH_TOKEN)$", name):
            del os.environ[name]
    with Simulator(keep_calls=False).running() as simulator, TemporaryDirectory() as folder:
        for provider, key in KEYS.items():
            os.environ[f"{provider.upper()}_API_KEY"] = key
            os.environ[f"{provider.upper()}_API_BASE"] = simulator.url
        with background_server(Settings(data_dir=Path(folder))) as url, Client(url) as api:
            yield Rig(api, simulator, Path(folder) / "skillgrid.db")


def measure(times: int, seed: str, shape_name: str) -> list[Pair]:
    """Run a suite's pairs. Every other one has a day between its runs."""
    [shape] = [each for each in SHAPES if each.name == shape_name]
    configure_logs("error")
    with open_rig() as rig:
        return [
            rig.run_twice(shape, target, f"{seed} {number}", next_day=number % 2 == 1)
            for target, number in product(TARGETS, range(times))
        ]


def print_heading(subject: str) -> None:
    headings = [
        subject,
        "Median error",
        "Least to most",
        f"Within {AIM:.0%}",
        "In the range",
        "High over low",
        "Stopped",
    ]
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")


def print_row(name: str, runs: Sequence[Billed]) -> None:
    errors = [each.error for each in runs]
    cells = [
        name,
        f"{median(map(abs, errors)):.0%}",
        f"{min(errors):+.0%} to {max(errors):+.0%}",
        f"{sum(abs(error) <= AIM for error in errors)} of {len(runs)}",
        str(sum(each.in_range for each in runs)),
        f"{median(each.width for each in runs):.1f}",
        str(sum(each.stopped for each in runs)),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=2, help="For each suite and model.")
    parser.add_argument("--seed", default="")
    parser.add_argument("--only", default="", help="Only the suites whose names have this.")
    options = parser.parse_args()
    names = [each.name for each in SHAPES if options.only.casefold() in each.name.casefold()]
    if not names or options.times < 1:
        parser.error("There is nothing to run.")

    by_shape: dict[str, list[Pair]] = {}
    print_heading("Second runs")
    with ProcessPoolExecutor() as pool:
        found = pool.map(partial(measure, options.times, options.seed), names)
        for name, pairs in zip(names, found, strict=True):
            by_shape[name] = pairs
            print_row(name, [pair.second for pair in pairs])
    print_heading("Second runs")
    for target in TARGETS:
        pairs = [pair for own in by_shape.values() for pair in own if pair.target == target]
        print_row(target.name, [pair.second for pair in pairs])
    print_heading("First runs")
    for name, pairs in by_shape.items():
        print_row(name, [pair.first for pair in pairs])


if __name__ == "__main__":
    main()
