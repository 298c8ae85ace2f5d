"""Plant collisions in a made-up repository, and count those found and those invented.

Run it from the top of the checkout: python -m benchmarks.collisions
The calls go through LiteLLM to the simulator, so this measures Skillgrid and no model.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from typer.testing import CliRunner

from benchmarks.estimates.__main__ import Rig, open_rig
from benchmarks.repository import Repository, write_repository
from skillgrid.cases.case import Case
from skillgrid.cli.main import app
from skillgrid.kit.logs import configure_logs
from skillgrid.kit.terms import ActivationSource, Arm, Outcome
from skillgrid.scoring.collision_schemas import CatalogSkill, RequestSource
from skillgrid.scoring.collisions import (
    SECOND_LOOK_REPEATS,
    THIRD_LOOK_REPEATS,
    CatalogTrials,
    most_second_look_trials,
    most_third_look_cells,
)
from skillgrid.scoring.grid import Observation
from skillgrid.simulator.default_script import load
from skillgrid.simulator.exchange import Call, Completion
from skillgrid.simulator.reading import ListedSkill, request_in

PLANTED = 5
"""Of each sort."""
SORTS = ("Near-duplicates", "One request, always", "Every request, half the time")
REPEATS = 2

Pair = tuple[str, str]
"""The expected skill, and the one that takes its requests."""


@dataclass
class Model:
    """Knows whose each request is, but for what is planted, and for its noise.

    Its strays all go to one neighbour of the skill, which is the hardest noise to tell from harm.
    """

    repository: Repository
    noise: float
    random: Random
    planted: dict[str, list[Pair]] = field(default_factory=dict)
    claimants: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        skills = self.repository.skills
        for skill in skills:
            for request in skill.requests:
                self.claimants[request].append(skill.name)
        names = [skill.name for skill in skills]
        self._neighbour = dict(zip(names, [*names[1:], names[0]], strict=True))
        twins = self.repository.near_duplicates
        others = [skill for skill in skills if not any(skill.name in pair for pair in twins)]
        victims = self.random.sample(others, 2 * len(twins))
        always, halves = victims[::2], victims[1::2]
        self._stolen = {skill.requests[0]: 1.0 for skill in always}
        self._stolen |= {request: 0.5 for skill in halves for request in skill.requests}
        pairs = [[(s.name, self._neighbour[s.name]) for s in sort] for sort in (always, halves)]
        self.planted = dict(zip(SORTS, [twins, *pairs], strict=True))

    def choose(self, request: str) -> str:
        owner = self.random.choice(self.claimants[request])
        chance = max(self._stolen.get(request, 0), self.noise)
        return self._neighbour[owner] if self.random.random() < chance else owner

    def __call__(self, call: Call) -> Completion:
        return load(call, ListedSkill(self.choose(request_in(call)), "", ""))

    def score(self, found: set[Pair]) -> tuple[list[int], int]:
        """Return how many of each sort were found, either way round, and how many are invented."""
        unordered = set(map(frozenset, found))
        planted = [set(map(frozenset, pairs)) for pairs in self.planted.values()]
        return [len(sort & unordered) for sort in planted], len(unordered.difference(*planted))


def through_the_command(rig: Rig, model: Model, target: str) -> list[str]:
    rig.simulator.script = model
    rig.simulator.ledger.clear()
    rig.simulator.cache.clear()
    arguments = ["collisions", str(model.repository.folder), "-m", target, "--yes", "--json"]
    started = time.process_time()
    ran = CliRunner().invoke(app, [*arguments, "--server", str(rig.api.base_url)])
    job = json.loads(ran.stdout)
    first_trials = job["estimate"]["trials"]
    found, invented = model.score({(pair["expected"], pair["taken_by"]) for pair in job["pairs"]})
    return [
        f"{model.noise:.0%}",
        *(f"{number} of {PLANTED}" for number in found),
        str(invented),
        str(len(job["result"]["strays"])),
        f"{first_trials:,} + {job['progress']['finished'] - first_trials:,}",
        f"${job['estimate']['expected_cost_usd']:.2f}",
        f"${rig.simulator.ledger.total_usd:.2f}",
        f"{time.process_time() - started:.0f} s",
    ]


def by_the_rule_alone(model: Model) -> set[Pair]:
    """Return the collisions that the job would report, with no server and no calls."""
    cases = {prompt: Case(prompt=prompt) for prompt in model.claimants}
    skills = [
        CatalogSkill(
            skill_id=each.name,
            slug=each.name,
            name=each.name,
            source=RequestSource.PROBES,
            request_keys=[cases[prompt].key for prompt in each.requests],
        )
        for each in model.repository.skills
    ]

    def ask(case: Case, repeat: int) -> Observation:
        return Observation(
            case,
            "model",
            Arm.DISCOVER,
            Outcome.PASSED,
            activation_source=ActivationSource.OBSERVED,
            taken_by=model.choose(case.prompt),
            repeat=repeat,
        )

    first = [ask(case, 1 + n) for case in cases.values() for n in range(REPEATS)]
    most = most_second_look_trials(len(first)) // SECOND_LOOK_REPEATS
    in_doubt = CatalogTrials(skills, ["model"], REPEATS, first).cells_in_doubt(most)
    second = [
        ask(case, REPEATS + 1 + n)
        for case in cases.values()
        if (case.key, "model") in in_doubt
        for n in range(SECOND_LOOK_REPEATS)
    ]
    so_far = CatalogTrials(skills, ["model"], REPEATS, first + second)
    suspect = so_far.cells_still_suspect(most_third_look_cells(most, len(in_doubt)))
    third = [
        ask(case, REPEATS + SECOND_LOOK_REPEATS + 1 + n)
        for case in cases.values()
        if (case.key, "model") in suspect
        for n in range(THIRD_LOOK_REPEATS)
    ]
    pairs = CatalogTrials(skills, ["model"], REPEATS, first + second + third).pairs()
    return {(pair.expected, pair.taken_by) for pair in pairs if pair.verdict == "collision"}


def error_rates(repository: Repository, noise: float, times: int) -> list[str]:
    models = [Model(repository, noise, Random(seed)) for seed in range(times)]
    scores = [model.score(by_the_rule_alone(model)) for model in models]
    by_sort = zip(*(found for found, _ in scores), strict=True)
    planted = times * len(repository.near_duplicates)
    return [
        str(len(repository.skills)),
        f"{noise:.0%}",
        *(f"{sum(found) / planted:.0%}" for found in by_sort),
        f"{sum(invented > 0 for _, invented in scores)} of {times}",
    ]


def print_row(cells: Sequence[str], *, heading: bool = False) -> None:
    row = f"| {' | '.join(cells)} |"
    print(f"\n{row}\n{'|---' * len(cells)}|" if heading else row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skills", type=int, default=200)
    parser.add_argument("--model", default="anthropic/claude-haiku-4-5", help="It is simulated.")
    parser.add_argument("--noise", type=float, nargs="*", default=[0, 0.05])
    parser.add_argument("--times", type=int, default=50, help="For the rule alone.")
    options = parser.parse_args()
    configure_logs("error")
    with TemporaryDirectory() as folder, open_rig() as rig:
        large = write_repository(Path(folder, "large"), options.skills, near_duplicates=PLANTED)
        small = write_repository(Path(folder, "small"), 6, near_duplicates=1)
        more = ["Invented", "Strays", "Trials", "Estimate", "Bill", "Processor"]
        print_row(["Noise", *SORTS, *more], heading=True)
        for noise in options.noise:
            print_row(through_the_command(rig, Model(large, noise, Random(0)), options.model))
    if options.times:
        print_row(["Skills", "Noise", *SORTS, "Reports with any invented"], heading=True)
        for repository in (small, large):
            for noise in (0, 0.05, 0.1, 0.2):
                print_row(error_rates(repository, noise, options.times))


if __name__ == "__main__":
    main()
