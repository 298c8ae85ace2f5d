"""One call that turns a weak run's worst trials into themes, each with an edit."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator, StringConstraints

from skillgrid.attempts.listing import INFERRED
from skillgrid.authoring.schemas import Diagnosis, Impact, Theme
from skillgrid.cases.case import unused_key
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ListedAs, Role
from skillgrid.kit.text import listed
from skillgrid.llm.continuing import ask_through_pauses
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import (
    Ask,
    JsonSchema,
    Request,
    list_schema,
    object_schema,
)
from skillgrid.llm.structured import read_reply, structured_request
from skillgrid.scoring.lift_schemas import LiftRow
from skillgrid.scoring.listing import MOST_TARGETS_NAMED
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import STRONG_SCORE, Conclusion, Result, ScoreName

_MOST_EXCERPTS = 20
_FEWEST_THEMES = 2
_MOST_THEMES = 4

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_ANY_CASE = BeforeValidator(lambda value: str(value).lower())


@dataclass(frozen=True)
class TrialExcerpt:
    """A trial, as the assistant model is shown it."""

    trial_id: str
    target: str
    prompt: str
    failed: bool
    reason: str
    adherence: float | None
    reasoning: str | None
    answer: str = ""
    listed_as: ListedAs | None = None
    rightly_loaded: bool = False
    """Whether the skill fired, in a case that does not say that it should stay dormant."""
    listing_is_inferred: bool = False

    @property
    def is_weak(self) -> bool:
        return self.failed or (self.adherence is not None and self.adherence < 10)

    @property
    def description_hidden(self) -> bool:
        return self.listed_as is not None and self.listed_as.hides_description

    @property
    def bears_on_wording(self) -> bool:
        """Whether the model read any of the skill's own words on its way to this outcome."""
        return self.rightly_loaded or not self.description_hidden


class _DraftTheme(BaseModel):
    name: _Text
    impact: Annotated[Impact, _ANY_CASE]
    score: Annotated[ScoreName, _ANY_CASE]
    section: str | None = None
    edit: _Text
    trials: list[str | int]


class _DiagnosisReply(BaseModel):
    summary: _Text
    themes: list[_DraftTheme]


def needs_diagnosis(report: Report) -> bool:
    if _only_waited(report):
        return False
    nothing_passed = any(reason.code == "nothing_passed" for reason in report.reasons)
    if nothing_passed or _failing_rows(report) or report.advisory.failed:
        return True
    known = [value for value in report.scores.values().values() if value is not None]
    return report.result is Result.FAILED or any(value < STRONG_SCORE for value in known)


def _only_waited(report: Report) -> bool:
    return any(reason.code == "questions_unanswered" for reason in report.reasons)


def _failing_rows(report: Report) -> list[LiftRow]:
    """Return the rows of the lift in which a trial with the skill failed."""
    rows = report.lift.rows if report.lift else []
    return [row for row in rows if row.with_skill.passed < row.with_skill.graded]


def not_needed(report: Report) -> Diagnosis:
    summary = f"No diagnosis was needed: the run passed, and no score is under {STRONG_SCORE}."
    if report.result is Result.INCONCLUSIVE:
        summary = "No diagnosis was made: the run is inconclusive, and shows no weakness so far."
    if _only_waited(report):
        summary = "No diagnosis was made: the model asked first, so its work is yet to be seen."
    elif (
        report.lift and report.lift.n and report.lift.deciding.conclusion is Conclusion.INCONCLUSIVE
    ):
        summary = (
            "No trial failed with the skill, so there is nothing in it to mend. To show that it"
            " helps, add repeats, or tasks that a model fails without it."
        )
    return Diagnosis(status="not_needed", summary=summary)


def worst_excerpts(excerpts: Iterable[TrialExcerpt]) -> dict[str, TrialExcerpt]:
    """Label the worst trials: failures first, and each prompt once before any has a second."""
    turns: Counter[tuple[bool, str]] = Counter()

    def turn(excerpt: TrialExcerpt) -> tuple[bool, int]:
        turns[excerpt.failed, excerpt.prompt] += 1
        return not excerpt.failed, turns[excerpt.failed, excerpt.prompt]

    weak = (e for e in excerpts if e.is_weak and e.bears_on_wording)
    worst = sorted(sorted(weak, key=lambda excerpt: excerpt.adherence or 0), key=turn)
    return {f"T{number}": excerpt for number, excerpt in enumerate(worst[:_MOST_EXCERPTS], 1)}


def not_the_wording(trials: Iterable[TrialExcerpt]) -> str | None:
    """Return a sentence on the failures that no edit of the skill's text could mend, if any."""
    unshown = [trial for trial in trials if trial.failed and not trial.bears_on_wording]
    if not unshown:
        return None
    targets = dict.fromkeys(trial.target for trial in unshown)
    cause = (
        f"On {listed(targets, MOST_TARGETS_NAMED)}, trials failed in which the model was not shown"
        " the description, so its wording is not their cause."
    )
    return f"{cause} {INFERRED}" if any(trial.listing_is_inferred for trial in unshown) else cause


def diagnosis_request(
    skill: Skill,
    scores: Mapping[ScoreName, float | None],
    reasons: Sequence[str],
    excerpts: Mapping[str, TrialExcerpt],
    max_output_tokens: int,
) -> Request:
    values = {
        "skill": skill,
        "scores": scores,
        "reasons": reasons,
        "excerpts": excerpts,
        "sections": skill.sections,
    }
    schema = _schema(list(excerpts), skill.sections)
    return structured_request("diagnose", values, schema, max_output_tokens)


async def diagnose(
    ask: Ask,
    model: str,
    skill: Skill,
    report: Report,
    trials: Sequence[TrialExcerpt],
    max_output_tokens: int,
) -> Diagnosis:
    excerpts = worst_excerpts(trials)
    reasons = [reason.detail for reason in report.reasons if report.result is Result.FAILED]
    reasons += [
        f"Task {row.case_key} on {row.target} passes {row.without_skill} without the skill"
        f" and {row.with_skill} with it."
        for row in _failing_rows(report)[:_MOST_EXCERPTS]
    ]
    if left_out := not_the_wording(trials):
        reasons.append(f"{left_out} They count in the scores, and are left out below.")
    request = diagnosis_request(skill, report.scores.values(), reasons, excerpts, max_output_tokens)
    try:
        reply = await ask_through_pauses(ask, request)
        summary, themes = read_reply(reply, lambda found: _parse(found, excerpts, skill.sections))
    except CallFailed as failure:
        never_sent = failure.fault.code in (
            FaultCode.BUDGET_EXHAUSTED,
            FaultCode.CALL_LIMIT,
            FaultCode.CANCELLED,
        )
        return Diagnosis(
            status="skipped" if never_sent else "failed",
            summary=f"There is no diagnosis, but the scores stand. {failure.fault.detail}",
            model=model,
            error=failure.fault.of(Role.ASSISTANT),
        )
    if left_out:
        summary = f"{left_out} In the other trials: {summary}"
    return Diagnosis(status="completed", summary=summary, themes=themes, model=model)


def _schema(labels: list[str], sections: list[str]) -> JsonSchema:
    theme = object_schema(
        name={"type": "string"},
        impact={"type": "string", "enum": list(get_args(Impact))},
        score={"type": "string", "enum": [name.value for name in ScoreName]},
        section={"type": "string", "enum": sections},
        edit={"type": "string"},
        trials=list_schema({"type": "string", "enum": labels}, 1, len(labels)),
    )
    themes = list_schema(theme, _FEWEST_THEMES, _MOST_THEMES)
    return object_schema(summary={"type": "string"}, themes=themes)


def _parse(
    found: dict[str, Any], excerpts: Mapping[str, TrialExcerpt], sections: list[str]
) -> tuple[str, list[Theme]]:
    draft = _DiagnosisReply.model_validate(found)
    themes: list[Theme] = []
    blames_the_unseen = False
    for theme in draft.themes:
        labels = dict.fromkeys(f"T{str(label).strip().lstrip('Tt')}" for label in theme.trials)
        cited = [excerpts[label] for label in labels if label in excerpts]
        named = (theme.section or "").strip("# ").casefold()
        section = next((each for each in sections if each.casefold() == named), None)
        if cited and (section == "description" or theme.score is ScoreName.DISCOVERY_FIDELITY):
            cited = [excerpt for excerpt in cited if not excerpt.description_hidden]
            blames_the_unseen |= not cited
        # A theme that no real trial shows is the model's invention.
        if trial_ids := [excerpt.trial_id for excerpt in cited]:
            fields = theme.model_dump(exclude={"trials", "section"})
            fields["name"] = unused_key(theme.name, {each.name for each in themes})
            themes.append(Theme(**fields, section=section, trial_ids=trial_ids))
    if not themes and blames_the_unseen:
        raise ValueError("it blames the description for trials that were not shown it")
    if not themes:
        raise ValueError("no theme cites a trial of this run")
    themes.sort(key=lambda theme: get_args(Impact).index(theme.impact))
    # The summary may be of the theme that was dropped.
    summary = f"{themes[0].name.rstrip('.')}." if blames_the_unseen else draft.summary
    return summary, themes[:_MOST_THEMES]
