"""One job for each skill of a folder, under one estimate, one question and one budget."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import typer

from skillgrid.cli.budget import CommandBudget
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.json_mode import print_reply
from skillgrid.cli.terminal import plain, warn
from skillgrid.cli.views.folders import warn_of_broken
from skillgrid.cli.views.report import estimate_summary
from skillgrid.client import CostConfirmationRequired, Unreachable
from skillgrid.jobs.schemas import Job
from skillgrid.kit.problems import Invalid, Problem
from skillgrid.kit.terms import RunStatus
from skillgrid.kit.text import count, listed
from skillgrid.local.discovery import FoundSkills
from skillgrid.local.eval_files import LocalSkill
from skillgrid.spending.schemas import Estimate

_MOST_NAMED = 10
# These refusals say that a skill has no need of the job, and not that anything is wrong.
_NOTHING_TO_DO = {
    "has_no_trigger": "Prompts and instructions are not triggered, so they need no probes.",
    "no_run": "They have not been run as they are now.",
    "no_tasks": "They have no tasks. `skillgrid generate --regression-cases 10` writes some.",
    "nothing_to_improve": "Their latest runs show nothing that an edit would mend.",
    "suite_has_cases": "They have such cases. Pass --mode replace or --mode append.",
    "suite_missing": "They have no probes. `skillgrid generate` writes some.",
    "too_few_sections": "They have no two parts to tell apart.",
    "too_few_probes": "They have too few probes. `skillgrid generate --mode append` adds some.",
}


@dataclass(frozen=True)
class SkillJob:
    route: str
    body: dict[str, Any]
    carry_out: Callable[[CommandBudget], Job]
    """Runs the job, shows its result and writes whatever is to be written."""


Planner = Callable[[LocalSkill], SkillJob]
"""Spends nothing, and raises Problem if the skill can have no such job."""


def _unless_it_ended_early(job: Job) -> ExitCode:
    return ExitCode.INCONCLUSIVE if job.error else ExitCode.PASSED


def run_for_each(
    budget: CommandBudget,
    found: FoundSkills,
    plan: Planner,
    *,
    as_json: bool,
    print_job: Callable[[Job], None] = print_reply,
    exit_code: Callable[[Job], ExitCode] = _unless_it_ended_early,
) -> None:
    """Run the job for the one skill or for each in turn, and exit unless all went well."""
    series, codes = JobSeries(budget), set()
    jobs: Iterable[Job]
    if local := found.only_skill:
        jobs = [plan(local).carry_out(budget)]
    else:
        warn_of_broken(budget.out, found)
        series.plan(found.skills, plan)
        if not series.planned:
            raise Invalid("nothing_to_do", "Every skill was left out. Nothing was spent.")
        jobs = (job for _, job in series.run())
    for job in jobs:
        codes.add(exit_code(job))
        if as_json:
            print_job(job)
    if ExitCode.FAILED in codes:
        raise typer.Exit(ExitCode.FAILED)
    if ExitCode.INCONCLUSIVE in codes or found.broken or not series.went_well:
        raise typer.Exit(ExitCode.INCONCLUSIVE)


@dataclass(frozen=True)
class _PricedJob:
    local: LocalSkill
    job: SkillJob
    estimate: Estimate


class JobSeries:
    def __init__(self, budget: CommandBudget) -> None:
        self._budget = budget
        self._out = budget.out
        self.planned: list[_PricedJob] = []
        self.went_well = True

    def plan(self, skills: Sequence[LocalSkill], plan: Planner) -> None:
        """Price each skill's job, and say which skills have none."""
        left_out = defaultdict(list)
        for local in skills:
            try:
                job = plan(local)
                body = {name: value for name, value in job.body.items() if value is not None}
                estimate = self._budget.session.api.post(f"{job.route}/estimate", Estimate, body)
                self.planned.append(_PricedJob(local, job, estimate))
            except Unreachable:
                raise
            except Problem as problem:
                left_out[_NOTHING_TO_DO.get(problem.code, problem.detail)].append(local.slug)
                if problem.code not in _NOTHING_TO_DO:
                    self.went_well = False
        for reason, slugs in left_out.items():
            warn(self._out, f"Left out: {listed(slugs, _MOST_NAMED)}. {reason}")

    def run(self) -> Iterator[tuple[LocalSkill, Job]]:
        """Put the total through the gate, and then yield each job as it ends."""
        budget, out = self._budget, self._out
        estimates = [each.estimate for each in self.planned]
        out.print(f"One job for each of {count(len(estimates), 'skill')}.")
        out.print(estimate_summary(estimates))
        budget.agree_to_all(estimates)
        done = 0
        for position, each in enumerate(self.planned):
            out.rule(plain(each.local.slug), align="left")
            try:
                job = each.job.carry_out(budget)
            except CostConfirmationRequired:
                self._stop("The budget is spent.", position)
                break
            except Unreachable as problem:
                self._stop(problem.detail, position)
                break
            except Problem as problem:
                out.print(plain(problem.detail, "red"))
                continue
            yield each.local, job
            if job.status is RunStatus.CANCELLED:
                self._stop("The job was cancelled.", position + 1)
                break
            if not job.error:
                done += 1
        out.print(plain(f"Done for {done:,} of {count(len(self.planned), 'skill')}.", "bold"))
        if done < len(self.planned):
            self.went_well = False

    def _stop(self, cause: str, position: int) -> None:
        slugs = [each.local.slug for each in self.planned[position:]]
        rest = f" Not done: {listed(slugs, _MOST_NAMED)}." if slugs else ""
        self._out.print(plain(cause + rest, "red"))
