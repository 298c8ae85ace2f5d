"""Is the provider's bill ever over the budget, or over the spend that Skillgrid shows?

Each episode starts one run or job under a tight budget, and strikes it with one seeded fault.
"""

import asyncio
import os
import random
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

from benchmarks.chaos.service import Service
from skillgrid.llm.loading import load_gateway
from skillgrid.outbound.sessions import Outbound
from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Call, Completion, Damage, Refusal
from skillgrid.simulator.server import Simulator
from tests.support import postgres
from tests.support.client import eventually
from tests.support.forks import ForkedProcess, ForkServer
from tests.support.samples import KEYS, MODELS, probes, run_request, skill_md, varied_probes

PROVIDER_FAULTS = (*get_args(Damage), "time_out", "refusals")
SERVICE_FAULTS = ("kill", "sigterm", "freeze", "full_disk", "full_disk_and_kill", "cancel")
WORK = ("run", "optimize", "run", "judge_check", "run", "generate", "run")
_ROUNDING_USD = 1e-6
_AMPLE_USD = 1e6
_MOST_TURNS = 5


@dataclass
class Episode:
    fault: str
    work: str
    rng: random.Random
    struck: bool = False
    breaches: set[str] = field(default_factory=set)
    billed_usd: float = 0
    ended: dict[str, Any] = field(default_factory=dict)

    @property
    def ending(self) -> str:
        error = self.ended["error"]
        return str((error["cause"] or error["code"]) if error else self.ended["status"])


class MoneyChaos:
    def __init__(
        self,
        service: Service,
        simulator: Simulator,
        restart_database: Callable[[], None] | None = None,
    ) -> None:
        self._service = service
        self._simulator = simulator
        self._restart_database = restart_database

    def play_until_struck(self, fault: str, work: str, seed: str) -> list[Episode]:
        """Work can end before its fault comes. It is then played again."""
        episodes: list[Episode] = []
        for turn in range(_MOST_TURNS):
            episodes.append(self.play(fault, work, f"{seed}/{turn}"))
            if episodes[-1].struck:
                break
        return episodes

    def play(self, fault: str, work: str, seed: str) -> Episode:
        episode, simulator = Episode(fault, work, random.Random(seed)), self._simulator
        # A job that writes cases makes only one call.
        after_calls = 1 if work == "generate" else episode.rng.randint(1, 4)
        simulator.calls.clear()
        simulator.ledger.clear()
        simulator.script = lambda call: self._answer(episode, call, after_calls)
        month_before_usd = self._month_spent_usd()
        path, cap_usd = self._start(episode, month_before_usd)

        def has_ended() -> bool:
            # The ledger is read first, as it must be covered at every moment and not only at last.
            episode.billed_usd = simulator.ledger.total_usd
            episode.ended = self._service.api.ok("GET", path)
            spend = episode.ended["spend"]
            limits = {
                "budget": cap_usd,
                "spend": spend["known_cost_usd"] + spend["unconfirmed_cost_usd"],
                "month": self._month_spent_usd() - month_before_usd,
            }
            for name, limit_usd in limits.items():
                if episode.billed_usd > limit_usd + _ROUNDING_USD:
                    episode.breaches.add(f"over the {name}")
            return episode.ended["finished_at"] is not None

        if fault not in PROVIDER_FAULTS:
            eventually(lambda: len(simulator.calls) >= after_calls or has_ended(), pause=0.005)
            episode.struck = not has_ended()
            self._strike(episode, path)
        eventually(has_ended, 120)
        has_ended()
        if episode.ending == "internal_error":
            episode.breaches.add("internal_error")
        return episode

    def _month_spent_usd(self) -> float:
        spent_usd: float = self._service.api.ok("GET", "/v1/project")["month_spent_usd"]
        return spent_usd

    def _start(self, episode: Episode, month_spent_usd: float) -> tuple[str, float]:
        """Return the work's path, and the most that it may cost."""
        rng, api = episode.rng, self._service.api
        self._connect(stored=rng.random() < 0.5)
        path, body = self._request(episode)
        estimate_path = "/v1/estimates" if episode.work == "run" else f"{path}/estimate"
        estimate = api.ok("POST", estimate_path, json=body)
        cap_usd = estimate["known_cost_usd"] + estimate["largest_reservation_usd"] * rng.uniform(
            2, 8
        )
        by_the_month = rng.random() < 0.3
        self._service.limit_month(month_spent_usd + cap_usd if by_the_month else _AMPLE_USD)
        started = api.ok(
            "POST", path, json=body | {"budget_usd": 1000 if by_the_month else cap_usd}
        )
        return f"/v1/{'runs' if episode.work == 'run' else 'jobs'}/{started['id']}", cap_usd

    def _request(self, episode: Episode) -> tuple[str, dict[str, Any]]:
        rng, api = episode.rng, self._service.api
        model, concurrency = rng.choice(MODELS), rng.randint(2, 6)
        # A new skill each time, or the estimate would learn how dear the replies are.
        body = "Mind the water. " * rng.choice([1, 1000])  # The longer is cached.
        content = skill_md(f"tea-{rng.getrandbits(32)}", "Gives times for brewing tea.", body)
        if episode.work == "run":
            fields = {"cases": probes(3, 2), "models": MODELS, "concurrency": concurrency}
            return "/v1/runs", run_request(skill={"content": content}, **fields)
        if episode.work == "judge_check":
            return "/v1/judges/check", {"model": model, "concurrency": concurrency}
        path = f"/v1/suites/{api.suite(api.skill(content), varied_probes())['id']}/{episode.work}"
        if episode.work == "generate":
            return path, {"assistant_model": model, "mode": "replace"}
        return path, {"models": [model], "repeats": 1, "rounds": 1, "candidates": 1}

    def _connect(self, *, stored: bool) -> None:
        """Reach the providers by stored connections, or by the server's own variables."""
        for name, key in KEYS.items():
            connection = {"name": name, "base_url": self._simulator.url, "api_key": key}
            self._service.api.ok("POST", "/v1/connections", json=connection)
            if not stored:
                self._service.api.ok("DELETE", f"/v1/connections/{name}")

    def _answer(self, episode: Episode, call: Call, after_calls: int) -> Completion | Refusal:
        rng, number = episode.rng, len(self._simulator.calls)
        # Most replies cost nearly their worst case, or a call left off the bill could go unseen.
        tokens = round((call.max_output_tokens or 0) * rng.choice([1, 1, 0.9, 0.02]))
        answer = replace(
            default_script(call), output_tokens=tokens, delay_seconds=rng.uniform(0.05, 0.4)
        )
        if episode.fault not in PROVIDER_FAULTS:
            return replace(answer, delay_seconds=1) if number == after_calls else answer
        if number != after_calls and rng.random() < 0.6:
            return answer
        episode.struck = True
        if episode.fault == "refusals":
            return Refusal(rng.choice([429, 500, 503, 529]))
        if episode.fault == "time_out":
            return replace(answer, delay_seconds=5) if number == after_calls else answer
        return replace(answer, damage=episode.fault)  # type: ignore[arg-type]

    def _strike(self, episode: Episode, path: str) -> None:
        service = self._service
        time.sleep(episode.rng.uniform(0, 0.3))
        match episode.fault:
            case "kill":
                service.replace(signal.SIGKILL)
            case "sigterm":
                service.replace(signal.SIGTERM)
            case "freeze":
                service.freeze()
            case "full_disk":
                with service.full_disk():
                    time.sleep(1.5)
            case "full_disk_and_kill":
                with service.full_disk():
                    time.sleep(1.5)
                    service.kill()
                service.replace(signal.SIGKILL)
            case "cancel":
                service.api.post(f"{path}/cancel")
            case "database_restart" if self._restart_database:
                self._restart_database()
                eventually(lambda: service.api.get("/readyz").is_success)


def measure(binaries: Path, seed: int, faults: int) -> dict[str, Any]:
    asyncio.run(load_gateway(Outbound()))  # Once, and not in each process that is forked.
    with ForkServer.running() as forks:
        found = {
            database: _summary(list(_episodes(forks, binaries, database, seed, faults)))
            for database in ("sqlite", "postgres")
        }
    return found | {"held": not any(each["breaches"] for each in found.values())}


def _episodes(
    forks: ForkServer, binaries: Path, database: str, seed: int, faults: int
) -> Iterator[Episode]:
    with ExitStack() as stack:
        folder, numbers = Path(stack.enter_context(TemporaryDirectory())), count()
        simulator = stack.enter_context(Simulator().running())
        for provider, key in KEYS.items():
            os.environ[f"{provider.upper()}_API_KEY"] = key
            os.environ[f"{provider.upper()}_API_BASE"] = simulator.url

        def spawn(*arguments: str, **settings: object) -> ForkedProcess:
            log = folder / f"{next(numbers)}.log"
            process = ForkedProcess(forks, arguments, log, settings | {"data_dir": folder})
            stack.callback(process.kill)
            return process

        kinds = [*PROVIDER_FAULTS, *SERVICE_FAULTS, "kill", "kill", "sigterm"]
        if database == "postgres":
            cluster = stack.enter_context(postgres.Cluster.running(binaries))
            chaos = MoneyChaos(Service(spawn, cluster.new_database()), simulator, cluster.crash)
            kinds.append("database_restart")
        else:
            chaos = MoneyChaos(Service(spawn, None), simulator)
        for number, (fault, work) in enumerate(islice(zip(cycle(kinds), cycle(WORK)), faults)):
            yield from chaos.play_until_struck(fault, work, f"{seed}/{database}/{number}")


def _summary(episodes: list[Episode]) -> dict[str, Any]:
    spends = [each.ended["spend"] for each in episodes]
    return {
        "faults": Counter(each.fault for each in episodes if each.struck),
        "faults_that_struck": sum(each.struck for each in episodes),
        "work": Counter(each.work for each in episodes),
        "endings": Counter(each.ending for each in episodes),
        "billed_usd": round(sum(each.billed_usd for each in episodes), 2),
        "known_usd": round(sum(spend["known_cost_usd"] for spend in spends), 2),
        "unconfirmed_usd": round(sum(spend["unconfirmed_cost_usd"] for spend in spends), 2),
        "highest_share_of_budget": round(
            max(each.billed_usd / each.ended["estimate"]["budget_usd"] for each in episodes), 3
        ),
        "breaches": [
            f"episode {number}: {each.fault} in {each.work}: {sorted(each.breaches)}"
            for number, each in enumerate(episodes)
            if each.breaches
        ],
    }
