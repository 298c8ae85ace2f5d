"""Runs of the base commit's version, for the runs that have no stored reference."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic_core import to_jsonable_python
from rich.console import Console

from skillgrid.cases.case import Case
from skillgrid.cli.gate import Consent
from skillgrid.cli.preparing import PreparedRun
from skillgrid.cli.session import Session
from skillgrid.cli.terminal import labelled, plain
from skillgrid.cli.watching import watch_or_cancel
from skillgrid.client import Client
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid, Problem
from skillgrid.kit.terms import FailOn, RunStatus
from skillgrid.kit.text import count
from skillgrid.local.assets import assets_in
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.project_file import ProjectFile
from skillgrid.local.repository import Repository
from skillgrid.local.storing import store_skill
from skillgrid.runs.requests import Git
from skillgrid.runs.schemas import Run
from skillgrid.skills.schemas import StoredSkill


@dataclass
class BaseCommit:
    repository: Repository
    project: ProjectFile
    commit: str

    def store_first(self, api: Client, heads: Sequence[LocalSkill]) -> None:
        """Store the earlier version of each skill that is new to the server, as its version 1."""
        for head in heads:
            is_new = not any(api.items("/v1/skills", StoredSkill, slug=head.skill.name))
            if is_new and (earlier := self._earlier(head.skill)):
                store_skill(api, earlier.skill)

    def prepare(self, api: Client, head: PreparedRun) -> PreparedRun | None:
        """Prepare the head's run for the earlier version. None if there is nothing to compare."""
        if head.estimate.reference_run_id or not (earlier := self._earlier(head.local.skill)):
            return None
        cases = _unedited_cases(head, earlier)
        if not cases:
            return None
        stored = store_skill(api, earlier.skill)
        store_skill(api, head.local.skill)  # Storing a version makes it the current one.
        request = head.request | {
            "skill": {"id": stored.id, "version": stored.version},
            "cases": to_jsonable_python(cases),
            "case_keys": [case.key for case in cases],
            "git": Git(commit=self.commit, on_default_branch=False).model_dump(),
            "fail_on": FailOn.FAILURE,
            "until_decided": False,
            "diagnose": False,
            "reuse": True,
        }
        title = (
            f"{stored.name} v{stored.version}, {head.file.path.name}: {count(len(cases), 'case')}"
            f" at {self.commit[:12]}, as the reference"
        )
        try:
            return PreparedRun(earlier, head.file, title, request, api.create_estimate(request))
        except Problem as refusal:
            # A version that cannot be run, as for want of a description, is no reference.
            if refusal.status != Invalid.status:
                raise
            return None

    def _earlier(self, skill: Skill) -> LocalSkill | None:
        same = (each for each in self._assets if each.skill.type is skill.type)
        return next((each for each in same if each.skill.name == skill.name), None)

    @cached_property
    def _assets(self) -> list[LocalSkill]:
        with TemporaryDirectory() as folder:
            snapshot = self.repository.export(self.commit, Path(folder))
            # It may have no assets, or a broken eval file that this change mends.
            with suppress(Invalid):
                return list(assets_in(snapshot, self.project).assets.values())
        return []


def _unedited_cases(head: PreparedRun, earlier: LocalSkill) -> list[Case]:
    """Return the head's cases that the base had too. A new one that fails has no excuse."""
    before = {case.fingerprint: case for file in earlier.evals for case in file.read.cases}
    cases = map(Case.model_validate, head.request["cases"])
    return [
        case.model_copy(update={"advisory": before[case.fingerprint].advisory})
        for case in cases
        if case.key in head.request["case_keys"] and case.fingerprint in before
    ]


def run_bases(
    out: Console,
    session: Session,
    heads: Sequence[PreparedRun],
    bases: Sequence[PreparedRun | None],
    consent: Consent,
) -> tuple[list[PreparedRun], list[Run]]:
    """Run the bases. Return the heads, now set against them, and the runs that were made.

    No head is returned if the command was interrupted.
    """
    with_references, runs = [], []
    for head, base in zip(heads, bases, strict=True):
        if base is None:
            with_references.append(head)
            continue
        run = session.api.create_run(base.request | consent.fields())
        watch_or_cancel(out, session, run.id)
        run = session.api.get_run(run.id)
        runs.append(run)
        consent = consent.after(run.spend)
        outcome = f"{run.report.summary} met their checks" if run.report else run.status
        out.print(plain(labelled(f"{base.title}: {outcome}, {run.id}", simulated=run.simulated)))
        if run.status is RunStatus.CANCELLED:
            return [], runs
        with_references.append(replace(head, request=head.request | {"reference_run_id": run.id}))
    return with_references, runs
