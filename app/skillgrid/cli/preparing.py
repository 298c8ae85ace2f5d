"""The step from skills on disk to a priced batch. It stores suites, and spends nothing."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console

from skillgrid.batches.schemas import BatchEstimate, EstimatedRun
from skillgrid.cli.competing import store_catalogs
from skillgrid.cli.pricing import price_batches
from skillgrid.cli.selection import Selection
from skillgrid.cli.terminal import plain, print_all, warn
from skillgrid.cli.views.accounts import account_lines
from skillgrid.client import Client
from skillgrid.client.replies import as_json
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm
from skillgrid.kit.text import clip, count
from skillgrid.local.eval_files import EvalFile, LocalSkill
from skillgrid.local.import_entries import check_suites_differ
from skillgrid.local.storing import store_all
from skillgrid.skills.schemas import StoredSkill
from skillgrid.spending.schemas import Estimate
from skillgrid.suites.import_schemas import AdvisedSuite


@dataclass(frozen=True)
class PreparedRun:
    local: LocalSkill
    file: EvalFile
    title: str
    request: dict[str, Any]
    """With all that the server chose, so that what runs is what was agreed to."""
    estimate: Estimate


@dataclass(frozen=True)
class PreparedBatch:
    runs: list[PreparedRun]
    estimates: list[Estimate]
    """One, unless the runs are too many for one request."""
    refused: list[str]
    """Why each skill or eval file that cannot run cannot."""


@dataclass(frozen=True)
class _AskedSuite:
    local: LocalSkill
    file: EvalFile
    skill: StoredSkill
    suite: AdvisedSuite
    request: dict[str, Any]


def prepare(
    api: Client,
    out: Console,
    skills: Sequence[LocalSkill],
    selection: Selection,
    options: dict[str, Any],
    batch: dict[str, Any],
    *,
    in_folder: Container[Path] = (),
) -> PreparedBatch:
    """`options` go to each run, and `batch` to them all. A skill `in_folder` stops no other."""
    check_suites_differ(skills)
    catalogs = store_catalogs(api, out, skills, options.get("competitors"), selection.siblings)
    git = options.get("git")
    # A branch must not change what other branches and schedules run.
    on_a_branch = bool(git and not git["on_default_branch"])
    imports = store_all(api, skills, keep_suites=on_a_branch, keep_current=on_a_branch)
    asked, refused = [], []
    for local, imported, competitors in zip(skills, imports, catalogs, strict=True):
        optional = local.path in in_folder
        for warning in local.warnings:
            warn(out, warning)
        if imported.skill is None:
            refused.append(f"{local.path}: {imported.error}")
            if not optional:
                raise Invalid(imported.error_code or "invalid_request", refused[-1])
            continue
        for file, suite in zip(local.evals, imported.suites, strict=True):
            if _needs_account(file, in_folder=optional):
                print_all(out, account_lines(file))
            request = {
                "skill": {"id": imported.skill.id, "version": imported.skill.version},
                "suite_id": suite.id,
                **(_inline_suite(suite) if git else {}),
                **selection.fields(suite),
                **options,
                "competitors": competitors,
                "optional": optional,
            }
            if suite.cases:
                asked.append(_AskedSuite(local, file, imported.skill, suite, request))

    runs: list[PreparedRun] = []
    estimates: list[Estimate] = []
    for positions, estimate in price_batches(api, [each.request for each in asked], batch):
        own = [asked[at] for at in positions]
        refused += _refusals(out, own, estimate)
        for position in dict.fromkeys(run.position for run in estimate.runs):
            if own[position].local.path not in in_folder:
                _advise(out, own[position])
        runs += [_prepared(own[run.position], run) for run in estimate.runs]
        estimates.append(estimate)
    return PreparedBatch(runs, estimates, refused)


def _needs_account(file: EvalFile, *, in_folder: bool) -> bool:
    is_foreign = file.read.format not in ("cases", "table")
    return bool(file.read.account.cases_that_cannot_pass) or (is_foreign and not in_folder)


def _inline_suite(suite: AdvisedSuite) -> dict[str, Any]:
    """Return the suite as a request's own fields, as other CI jobs may import theirs meanwhile."""
    names = ("cases", "setup", "packages", "repeats")
    fields = {name: as_json(getattr(suite, name)) for name in names}
    return {**fields, "suite_kind": suite.kind}


def _refusals(out: Console, asked: Sequence[_AskedSuite], estimate: BatchEstimate) -> Iterator[str]:
    """Yield why each refused file was, and warn of the cases that were left out of others."""
    for skipped in estimate.skipped:
        sentence = f"{asked[skipped.position].file.path}: {skipped.detail}"
        if skipped.refused:
            yield sentence
        elif skipped.code != "no_cases":
            warn(out, sentence)


def _advise(out: Console, asked: _AskedSuite) -> None:
    for advice in asked.suite.advice:
        about = f" ({clip(', '.join(advice.case_keys), 80)})" if advice.case_keys else ""
        out.print(plain(f"Advice on {asked.file.title}: {advice.detail}{about}", "dim"))


def _prepared(asked: _AskedSuite, run: EstimatedRun) -> PreparedRun:
    chosen, skill = run.chosen, asked.skill
    title = (
        f"{asked.local.slug} v{skill.version}, {asked.file.title}:"
        f" {count(len(chosen.case_keys), 'case')} as {chosen.kind}"
    )
    if run.remark:
        title += f" ({run.remark})"
    if chosen.arms == [Arm.DISCOVER]:
        title += ", with the skill left to be discovered"
    request = asked.request | chosen.model_dump(mode="json") | {"fit": False, "optional": False}
    return PreparedRun(asked.local, asked.file, title, request, run.estimate)
