"""Runs of the base commit's version, for the runs that have no stored reference for it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from skillgrid.cases.case import Case
from skillgrid.cli.ci.batches import CiBatches
from skillgrid.cli.preparing import PreparedRun
from skillgrid.cli.terminal import labelled, plain
from skillgrid.client import Client
from skillgrid.client.replies import as_json, read_reply
from skillgrid.kit.problems import Invalid, Problem
from skillgrid.kit.terms import FailOn
from skillgrid.kit.text import count
from skillgrid.local.assets import asset_paths, assets_in
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.import_entries import as_source
from skillgrid.local.project_file import ProjectFile, load_project_file
from skillgrid.local.repository import Repository
from skillgrid.local.storing import store_skill
from skillgrid.runs.requests import Git
from skillgrid.runs.schemas import Run
from skillgrid.scoring.schemas import Result
from skillgrid.skills.schemas import StoredSkill
from skillgrid.spending.schemas import Estimate
from skillgrid.suites.schemas import Suite

_LOOK_BACK = 100


class _AsItWas(NamedTuple):
    assets: dict[str, LocalSkill]
    """By their paths in the repository."""
    project: ProjectFile


@dataclass
class BaseCommit:
    repository: Repository
    commit: str
    project: ProjectFile
    project_path: Path
    paths: Mapping[Path, str]
    """Where each of the head's assets is in the repository."""

    def store_first(self, api: Client, heads: Sequence[LocalSkill]) -> None:
        """Store the earlier version of each skill that is new to the server, as its version 1."""
        for head in heads:
            is_new = not any(api.items("/v1/skills", StoredSkill, slug=head.slug))
            if is_new and (earlier := self._earlier(head)):
                store_skill(api, earlier.skill, head.slug)

    def prepare(self, api: Client, head: PreparedRun) -> PreparedRun | None:
        """Prepare the head's run for the earlier version, unless that is not needed or possible."""
        earlier = self._earlier(head.local)
        if not (earlier and (cases := _unedited_cases(head, earlier))):
            return None
        source = {**as_source(earlier.skill), "slug": head.local.slug}
        [imported] = api.import_skills({"skills": [source], "keep_current": True})
        if (stored := imported.skill) is None:
            return None
        if _has_reference_for(api, head.estimate, stored.version, cases):
            return None
        project = self._as_it_was.project
        request = head.request | {
            "advisory": _was_advisory(project, cases),
            "skill": {"id": stored.id, "version": stored.version},
            "cases": as_json(cases),
            "case_keys": [case.key for case in cases],
            "git": Git(commit=self.commit, on_default_branch=False).model_dump(),
            "fail_on": FailOn.FAILURE,
            "until_decided": False,
            "diagnose": False,
            "reuse": True,
        }
        title = (
            f"{stored.slug} v{stored.version}, {head.file.path.name}: {count(len(cases), 'case')}"
            f" at {self.commit[:12]}, as the reference"
        )
        try:
            [run] = api.estimate_batch({"runs": [request]}).runs
        except Problem as refusal:
            # A version that cannot be run, as for want of a description, is no reference.
            if refusal.status != Invalid.status:
                raise
            return None
        return PreparedRun(earlier, head.file, title, request, run.estimate)

    def _earlier(self, head: LocalSkill) -> LocalSkill | None:
        """Return the asset as it was: at the same path, or else the only one of its name."""
        same = {
            path: each
            for path, each in self._as_it_was.assets.items()
            if (each.skill.type, each.skill.name) == (head.skill.type, head.skill.name)
        }
        if in_place := same.get(self.paths[head.path]):
            return in_place
        still_there = asset_paths(self.repository.files())
        moved = [each for path, each in same.items() if path not in still_there]
        return moved[0] if len(moved) == 1 else None

    @cached_property
    def _as_it_was(self) -> _AsItWas:
        assets, project = {}, self.project
        with TemporaryDirectory() as folder:
            snapshot = self.repository.export(self.commit, Path(folder))
            # It may have no project file or no assets, or a broken file that this change mends.
            with suppress(Invalid, ValueError):
                path = self.project_path.resolve().relative_to(self.repository.root)
                project = load_project_file(snapshot.root / path)
            with suppress(Invalid):
                assets = assets_in(snapshot, project).assets
        return _AsItWas(assets, project)


def _has_reference_for(api: Client, head: Estimate, version: int, cases: Sequence[Case]) -> bool:
    """Say whether the head's stored reference will do in place of a run of the base's version."""
    if head.reference_run_id is None:
        return False
    reference = api.get_run(head.reference_run_id)
    if api.get(f"/v1/suites/{reference.suite_id}", Suite).pinned_run_id == reference.id:
        return True
    if head.changed_conditions:
        return False
    if reference.version == version:
        its_cases = api.items(f"/v1/runs/{reference.id}/cases", Case)
        known = {(case.key, case.fingerprint) for case in its_cases}
        return all((case.key, case.fingerprint) in known for case in cases)
    # Harm that has reached the default branch must not become the standard.
    runs = islice(api.items("/v1/runs", Run, suite_id=reference.suite_id), _LOOK_BACK)
    later = takewhile(lambda run: run.id != reference.id, runs)
    return any(run.version == version and _left_failure_open(run) for run in later)


def _left_failure_open(run: Run) -> bool:
    if not (run.report and run.git and run.git.on_default_branch):
        return False
    if run.report.result is Result.INCONCLUSIVE:
        return run.report.cells.failed > run.report.advisory.failed
    return run.report.result is Result.FAILED


def _was_advisory(project: ProjectFile, cases: Sequence[Case]) -> bool:
    """Say whether cases that do not say were advisory, under the base's own project file."""
    if project.advisory is not None:
        return project.advisory
    return project.kind is not None and any(case.checks for case in cases)


def _unedited_cases(head: PreparedRun, earlier: LocalSkill) -> list[Case]:
    """Return the head's cases that the base had too. A new one that fails has no excuse."""
    before = {case.fingerprint: case for file in earlier.evals for case in file.read.cases}
    cases = (read_reply(Case, case) for case in head.request["cases"])
    return [
        case.model_copy(update={"advisory": before[case.fingerprint].advisory})
        for case in cases
        if case.key in head.request["case_keys"] and case.fingerprint in before
    ]


def run_bases(batches: CiBatches, bases: Sequence[PreparedRun]) -> list[Run]:
    started, _ = batches.run(bases, batches.price(bases), in_full=False)
    runs = [run for run in started if run]
    for base, run in zip(bases, runs, strict=False):
        outcome = f"{run.report.summary} met their checks" if run.report else run.status
        line = labelled(f"{base.title}: {outcome}, {run.id}", simulated=run.simulated)
        batches.out.print(plain(line))
    return runs


def with_references(
    heads: Sequence[PreparedRun], bases: Sequence[PreparedRun | None], base_runs: Sequence[Run]
) -> Iterator[PreparedRun]:
    """Yield the heads, each set against the run of its base if it has one."""
    references = iter(base_runs)
    for head, base in zip(heads, bases, strict=True):
        reference = {"reference_run_id": next(references).id} if base else {}
        yield replace(head, request=head.request | reference)
