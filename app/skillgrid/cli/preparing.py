"""From a skill on disk to priced requests. Its version and suites are stored; nothing is spent."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python
from rich.console import Console

from skillgrid.cases.advice import Advice
from skillgrid.cli.selection import Selection
from skillgrid.cli.terminal import plain, warn
from skillgrid.client import Client
from skillgrid.kit.problems import Problem
from skillgrid.kit.terms import Arm, KindName
from skillgrid.kit.text import clip, count
from skillgrid.local.eval_files import EvalFile, LocalSkill
from skillgrid.local.storing import as_if_kept, keep_suite, store_competitors, store_skill
from skillgrid.spending.schemas import Estimate
from skillgrid.suites.schemas import Suite

_Json = dict[str, Any]


@dataclass(frozen=True)
class PreparedRun:
    local: LocalSkill
    file: EvalFile
    title: str
    request: _Json
    estimate: Estimate


def prepare(
    api: Client, out: Console, local: LocalSkill, selection: Selection, options: _Json
) -> Iterator[PreparedRun]:
    for warning in local.warnings:
        warn(out, warning)
    skill = store_skill(api, local.skill)
    competitors = store_competitors(api, options.get("competitors"), local.skill)
    for file in local.evals:
        # One branch must not change the suite under another's feet.
        on_branch = (git := options.get("git")) and not git["on_default_branch"]
        suite = (as_if_kept if on_branch else keep_suite)(api, skill, file)
        cases, how, left_out = selection.choose(suite.cases, local.skill, file.read)
        for warning in left_out:
            warn(out, f"{file.path}: {warning}")
        if not cases:
            continue
        for advice in api.items(f"/v1/suites/{suite.id}/advice", Advice):
            about = f" ({clip(', '.join(advice.case_keys), 80)})" if advice.case_keys else ""
            out.print(plain(f"Advice on {file.path.name}: {advice.detail}{about}", "dim"))
        request = {
            "skill": {"id": skill.id, "version": skill.version},
            "suite_id": suite.id,
            "case_keys": [case.key for case in cases],
            **(_own_copy(suite) if git else {}),
            **how,
            **options,
            "competitors": competitors,
        }
        if request["workspace"] or request["kind"] == KindName.ARTIFACT:
            request["workspace"] = selection.workspace is not False and selection.limits
        for fitted, estimate, why in _fitted(api, request, may_change=selection.kind is None):
            what = f"{count(len(fitted['case_keys']), 'case')} as {fitted['kind']}{why}"
            arm = (
                ", with the skill left to be discovered"
                if fitted.get("arms") == [Arm.DISCOVER]
                else ""
            )
            yield PreparedRun(
                local,
                file,
                f"{skill.name} v{skill.version}, {file.path.name}: {what}{arm}",
                fitted,
                estimate,
            )


def _own_copy(suite: Suite) -> Any:
    """Other CI jobs may be importing their own files meanwhile."""
    return to_jsonable_python(
        {"cases": suite.cases, "setup": suite.setup, "repeats": suite.repeats}
    )


def _fitted(
    api: Client, request: _Json, why: str = "", *, may_change: bool
) -> Iterator[tuple[_Json, Estimate, str]]:
    """The request as the server's limits let it run: as a roomier kind, or else in parts."""
    sent = request | {
        "stop_early": request.get("stop_early", False) and request["kind"] == KindName.TRIGGER
    }
    try:
        yield sent, api.create_estimate(sent), why
    except Problem as refusal:
        limit = refusal.extensions
        if not (may_change and str(limit.get("setting")).endswith(("_PROBES", "_CASES"))):
            raise
        # In a conformance run, cases that now can fail the run would turn advisory.
        if (kind := limit["roomier_kind"]) and kind != KindName.CONFORMANCE:
            why = f" (too many for {request['kind']})"
            yield from _fitted(api, request | {"kind": kind}, why, may_change=True)
            return
        keys, size = request["case_keys"], limit["limit"]
        parts = [keys[start : start + size] for start in range(0, len(keys), size)]
        for number, part in enumerate(parts, 1):
            why = f" (part {number} of {len(parts)})"
            yield from _fitted(api, request | {"case_keys": part}, why, may_change=False)
