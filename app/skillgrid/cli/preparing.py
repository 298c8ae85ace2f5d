"""The step from a skill on disk to priced requests. It stores suites, and spends nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from rich.console import Console

from skillgrid.cases.advice import Advice
from skillgrid.cli.selection import Selection
from skillgrid.cli.terminal import plain, print_all, warn
from skillgrid.cli.views.accounts import account_lines
from skillgrid.client import Client
from skillgrid.kit.problems import Problem
from skillgrid.kit.terms import Arm, FailOn, KindName
from skillgrid.kit.text import clip, count
from skillgrid.local.eval_files import EvalFile, LocalSkill
from skillgrid.local.storing import (
    find_competitors,
    store_competitors,
    store_skill,
    store_suite,
    suite_from_file,
)
from skillgrid.spending.schemas import Estimate
from skillgrid.suites.schemas import Suite


@dataclass(frozen=True)
class PreparedRun:
    local: LocalSkill
    file: EvalFile
    title: str
    request: dict[str, Any]
    estimate: Estimate


def prepare(
    api: Client, out: Console, local: LocalSkill, selection: Selection, options: dict[str, Any]
) -> Iterator[PreparedRun]:
    for warning in local.warnings:
        warn(out, warning)
    skill = store_skill(api, local.skill)
    found = find_competitors(options.get("competitors"), local, partial(warn, out))
    competitors = store_competitors(api, found)
    git = options.get("git")
    for file in local.evals:
        if file.read.format not in ("cases", "table") or file.read.account.cases_that_cannot_pass:
            print_all(out, account_lines(file))
        if git and not git["on_default_branch"]:
            # One branch must not change the suite that another is running.
            suite = suite_from_file(api, skill, file)
        else:
            suite = store_suite(api, skill, file)
        cases, fields, left_out = selection.choose(suite.cases, local.skill, file.read)
        for warning in left_out:
            warn(out, f"{file.path}: {warning}")
        if not cases:
            continue
        for advice in api.items(f"/v1/suites/{suite.id}/advice", Advice):
            about = f" ({clip(', '.join(advice.case_keys), 80)})" if advice.case_keys else ""
            out.print(plain(f"Advice on {file.title}: {advice.detail}{about}", "dim"))
        request = {
            "skill": {"id": skill.id, "version": skill.version},
            "suite_id": suite.id,
            "case_keys": [case.key for case in cases],
            **(_inline_suite(suite) if git else {}),
            **fields,
            **options,
            "competitors": competitors,
        }
        has_checks = any(case.checks for case in cases if not case.blocker)
        fitter = _Fitter(api, out, has_checks)
        for fitted, estimate, remark in fitter.fit(request, may_change=selection.kind is None):
            cases_as = f"{count(len(fitted['case_keys']), 'case')} as {fitted['kind']}"
            title = f"{skill.name} v{skill.version}, {file.title}: {cases_as}{remark}"
            if fitted.get("arms") == [Arm.DISCOVER]:
                title += ", with the skill left to be discovered"
            yield PreparedRun(local, file, title, fitted, estimate)


def _inline_suite(suite: Suite) -> Any:
    """Return the suite as a request's own fields, as other CI jobs may import theirs meanwhile."""
    return suite.model_dump(mode="json", include={"cases", "setup", "packages", "repeats"})


@dataclass(frozen=True)
class _Fitter:
    api: Client
    out: Console
    has_checks: bool

    def fit(
        self, request: dict[str, Any], remark: str = "", *, may_change: bool
    ) -> Iterator[tuple[dict[str, Any], Estimate, str]]:
        """Yield the request as the server's limits let it run: as a roomier kind, or in parts.

        Each comes with its estimate, and a remark on what was changed.
        """
        sent = request | {
            "stop_early": request.get("stop_early", False) and request["kind"] == KindName.TRIGGER
        }
        try:
            yield sent, self.api.create_estimate(sent), remark
        except Problem as refusal:
            limit = refusal.extensions
            if refusal.code == "all_skipped":
                warn(self.out, f"{refusal.detail} ({clip(', '.join(request['case_keys']), 80)})")
            elif may_change and str(limit.get("setting")).endswith(("_PROBES", "_CASES")):
                yield from self._within(request, limit["roomier_kind"], limit["limit"])
            else:
                raise

    def _within(
        self, request: dict[str, Any], kind: str | None, size: int
    ) -> Iterator[tuple[dict[str, Any], Estimate, str]]:
        remark = f" (too many for {request['kind']})"
        if kind == KindName.TRIGGER and self.has_checks:
            # A trigger run would grade none of the checks.
            graded = {"kind": KindName.REGRESSION, "arms": request.get("arms") or [Arm.DISCOVER]}
            yield from self.fit(request | graded, remark, may_change=True)
            return
        # The regression gate needs the suite whole: a case that moved to another part has no past.
        gated = request.get("fail_on") == FailOn.REGRESSION
        if kind and (gated or kind != KindName.CONFORMANCE):
            # In a conformance run, cases that now can fail the run would turn advisory.
            yield from self.fit(
                {"advisory": False, **request, "kind": kind}, remark, may_change=True
            )
            return
        keys = request["case_keys"]
        parts = [keys[start : start + size] for start in range(0, len(keys), size)]
        for number, part in enumerate(parts, 1):
            remark = f" (part {number} of {len(parts)})"
            yield from self.fit(request | {"case_keys": part}, remark, may_change=False)
