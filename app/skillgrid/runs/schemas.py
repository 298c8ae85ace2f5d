"""Runs, cells and trials as the API shows them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, computed_field

from skillgrid.attempts.attempt import Turn
from skillgrid.attempts.workspace.schemas import TrialFile, WorkspacePlan
from skillgrid.authoring.schemas import Diagnosis
from skillgrid.cases.checks.pattern_words import without_patterns
from skillgrid.grading.checks import CheckResult
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import (
    ActivationSource,
    Arm,
    ClientName,
    Ending,
    FailOn,
    KindName,
    Limit,
    ListedAs,
    Origin,
    Outcome,
    ProgramName,
    Role,
    RunOutcome,
    RunStatus,
    Side,
    TrialStatus,
)
from skillgrid.kit.text import count, listed, score_text
from skillgrid.llm.fallback import AutoChoice
from skillgrid.llm.faults import Fault, fault_in_prose
from skillgrid.runs.requests import Git, Parameters
from skillgrid.scoring.drift.schemas import Allowance
from skillgrid.scoring.grid import Thresholds
from skillgrid.scoring.headline import findings_of
from skillgrid.scoring.key_figures import KeyFigure, key_figures_of
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import Agreement, CellScore, Flip, Result
from skillgrid.spending.schemas import Estimate, Spend
from skillgrid.work.schemas import Progress

DEFAULT_MARGIN = 0.1
_MOST_COPIES_NAMED = 5
_ROLES_IN_PROSE: dict[Role | None, str] = {
    Role.TARGET: "the model under test",
    Role.JUDGE: "the judge",
    Role.ASSISTANT: "the assistant",
    Role.USER: "the model that plays the user",
}
RULES_VERSION = 3
"""Raise it when the same replies could get another outcome. Earlier trials are then not reused."""


class Target(Parameters):
    """One column of the grid."""

    model_config = ConfigDict(extra="ignore", json_schema_serialization_defaults_required=True)

    label: str
    model: str
    provider: str
    client: ClientName
    """With a program, our imitation of it, which the trials do not use."""
    context_tokens: int | None = None
    program: ProgramName | None = None
    program_version: str | None = None
    program_tokens: int | None = None
    """What the program sends with each request beyond what its imitation does, for the estimate."""
    unsupported: bool = False
    """Whether the program's maker does not support this model."""
    subscription: bool = False
    """Whether the program is the user's own, signed in, with no sandbox and no bridge."""

    @property
    def title(self) -> str:
        """Its label for people, with any program that it runs in."""
        if self.program is None:
            return self.label
        program = " ".join(filter(None, [self.program, self.program_version]))
        title = f"{self.label.removesuffix(f' ({self.agent})')} in {program}"
        if self.subscription:
            return f"{title} (subscription)"
        return f"{title} (unsupported pair)" if self.unsupported else title

    @property
    def agent(self) -> str:
        """The name of what carries its trials out."""
        return f"{self.program} program" if self.program else self.client

    @property
    def versioned_agent(self) -> str:
        return f"{self.agent} {self.program_version}" if self.program_version else self.agent


class Competitor(Output):
    skill_id: str
    version: int
    name: str


class RemovedCopy(Output):
    """A copy of the skill under test, which no arm is given."""

    found_in: Literal["overlay", "setup", "files", "competitors"]
    """The suite's overlay, a case's `setup` or `files`, or the competitors."""
    case_key: str | None = None
    name: str
    """The path of the file that holds the skill, or the competitor's name."""
    paths: list[str] = []
    """That file, and those that go with it."""

    def __str__(self) -> str:
        if self.found_in == "competitors":
            return f"the competitor {self.name}"
        return f"{self.name} in {f'case {self.case_key}' if self.case_key else 'the overlay'}"


class Plan(Output):
    """A request with every default filled in."""

    kind: KindName
    skill_name: str
    description: str | None = None
    """In a run that an optimisation made, the candidate that stands in for the skill's own."""
    cuts: dict[str, list[list[int]]] = {}
    """In a run that a trim made: for each case and repeat, the sections that are left out."""
    competitors: list[Competitor] = []
    removed_copies: list[RemovedCopy] = []
    skipped_checks: dict[str, int] = {}
    """With `skip_ungraded_checks`, how many each case ran without."""
    targets: list[Target]
    arms: list[Arm]
    repeats: int
    """With `until_decided`, a lift's grow with each round."""
    judge: str | None
    """Null when nothing in the run needs one."""
    judge_sees_images: bool = False
    assistant_model: str
    user_model: str | None = None
    """Null unless a case has `user`."""
    auto_judge: AutoChoice | None = None
    """Set if `auto` picked the judge, and with it any assistant and user that were not named."""
    max_user_turns: int = 3
    diagnose: bool
    concurrency: int
    max_output_tokens: int
    thinking_tokens: int = 0
    """Added to that for a target that thinks, as far as the budget allows."""
    judge_max_output_tokens: int
    judge_max_material_chars: int
    max_turns: int
    workspace: WorkspacePlan | None
    thresholds: Thresholds
    fail_on: FailOn
    reuse: bool
    stop_early: bool
    until_decided: bool = False
    detect_change: float | None = None
    allow_unpriced: bool
    prompts: dict[str, int]
    """The version of each prompt that the run uses."""
    rules_version: int = 1
    """Of the rules by which its trials are made and graded."""

    @property
    def margin(self) -> float | None:
        """The least change that matters, if the run goes on until it is decided."""
        return (self.detect_change or DEFAULT_MARGIN) if self.until_decided else None

    @property
    def has_programs(self) -> bool:
        return any(target.program for target in self.targets)

    @property
    def all_in_workspace(self) -> bool:
        return self.workspace is not None and self.workspace.case_keys is None

    def workspace_for(self, case_key: str) -> WorkspacePlan | None:
        """Return a case's workspace, which says nothing of the other cases."""
        workspace = self.workspace
        if workspace is None or workspace.case_keys is None:
            return workspace
        own = workspace.model_copy(update={"case_keys": None, "max_turns": None})
        return own if case_key in workspace.case_keys else None

    def max_turns_for(self, case_key: str) -> int:
        own = self.workspace.max_turns if self.workspace and self.workspace_for(case_key) else None
        return own or self.max_turns

    @property
    def copies_remark(self) -> str | None:
        if not self.removed_copies:
            return None
        named = listed(self.removed_copies, _MOST_COPIES_NAMED)
        return f"These have the skill's name or content, so every arm runs without them: {named}."

    def model_names(self, resampling: "Resampling | None") -> list[str]:
        """Return every model that may be called, the earlier version's targets included."""
        targets = [*self.targets, *(resampling.base_targets if resampling else [])]
        names = [*(t.model for t in targets), self.judge, self.assistant_model, self.user_model]
        names += self.auto_judge.models if self.auto_judge else []
        return [name for name in dict.fromkeys(names) if name]

    def lanes_for(self, trials: int) -> int:
        return max(1, min(self.concurrency, trials))

    def after_refusal(self, fault: Fault) -> "Plan":
        """Return it with the next of `auto`'s models wherever the refused one was."""
        assert self.auto_judge is not None
        refused, auto = self.auto_judge.models[0], self.auto_judge.after_refusal(fault)
        roles = ("judge", "assistant_model", "user_model")
        changes = {role: auto.models[0] for role in roles if getattr(self, role) == refused}
        return self.model_copy(update={**changes, "auto_judge": auto})


class StoredSide(Output):
    """The earlier side of a scheduled run whose skill has not changed."""

    run_id: str
    """The run whose record has the trials."""
    allowance: Allowance


class Resampling(Output):
    """Fresh trials of the cells that may have changed, on the earlier version and on this one."""

    base_version: int
    base_targets: list[Target]
    """Each under the label of the target that it is set against."""
    flips: list[Flip] | None = None
    """Null until the run's own trials have shown which."""
    repeats: int = 0
    """Of every one of them."""
    further: list[int] = []
    """After those, a position in `flips` for each pair of trials that a round has added."""
    stored_side: StoredSide | None = None
    """With this, both trials of a pair are of this run's side."""

    @property
    def pairs(self) -> list[Flip]:
        """The cell of each pair of trials, in their order."""
        flips = self.flips or []
        return flips * self.repeats + [flips[position] for position in self.further]

    @property
    def trials(self) -> int:
        return len(self.pairs) * len(Side)

    def with_round(self, cells: Sequence[Flip]) -> "Resampling":
        """Return it with one more pair of trials for each of these."""
        flips = {flip.place: flip for flip in [*(self.flips or []), *cells]}
        positions = {place: position for position, place in enumerate(flips)}
        further = [*self.further, *(positions[cell.place] for cell in cells)]
        return self.model_copy(update={"flips": list(flips.values()), "further": further})

    def not_begun(self) -> "Resampling":
        return self.model_copy(update={"flips": None, "repeats": 0, "further": []})


class _RunIdentity(Output):
    id: str
    status: RunStatus
    skill_id: str
    version: int
    suite_id: str | None
    reference_run_id: str | None
    """What the run is compared with."""
    parent_id: str | None
    """The run that this one retries, regrades or verifies an edit against."""
    origin: Origin | None
    git: Git | None
    job_id: str | None
    """The job that made this run as one of its steps."""
    batch_id: str | None = None
    schedule_id: str | None = None
    simulated: bool
    """True once any reply has come from Skillgrid's simulator, not from a model."""


def early_end_of(error: Fault | None, result: Result | None) -> str | None:
    if error is None:
        return None
    gate = f" A gate counts it as {result}." if result else ""
    return f"It ended early. {error.detail}{gate}"


class Run(Plan, _RunIdentity):
    progress: Progress
    estimate: Estimate
    budget_usd: float
    cost_usd: float | None
    """Reported usage times price. Null if either is unknown for any call."""
    spend: Spend
    result: Result | None = None
    """What a gate should go by, once the run has ended. It is the report's, except that a run
    that crashed is inconclusive, and one whose cases are all advisory passes."""
    report: Report | None
    diagnosis: Diagnosis | None
    error: Fault | None
    """Why the run ended early."""
    metadata: dict[str, Any]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> RunOutcome:
        """The one word to show for it. Only a run that completed has its result here."""
        of_report = self.report.result if self.report else None
        return RunOutcome.of(self.status, self.result or of_report)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def headline(self) -> str:
        """Its outcome in words, a colon, and what it found."""
        return f"{self.outcome.in_prose}: {self.findings}"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def early_end(self) -> str | None:
        """Why it ended early, and what a gate makes of that, for people."""
        return early_end_of(self.error, self.result)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def key_figures(self) -> list[KeyFigure]:
        """The figures of its report that sum up a run of its kind."""
        return list(key_figures_of(self.report, self.kind, self.thresholds)) if self.report else []

    @property
    def findings(self) -> str:
        """The headline without its outcome."""
        if self.report:
            return findings_of(self.report)
        if self.status.ended:
            return "it has no report"
        return f"{self.progress.finished:,} of {count(self.progress.total, 'trial')} finished"


class Cell(CellScore):
    model: str
    should_trigger: bool | None
    reviews: int = 0
    """How many of its trials have one. They do not change its outcome."""


class TrialPlace(Output):
    case_key: str
    target: str
    model: str
    arm: Arm
    repeat: int
    """From 1."""
    side: Side | None = None
    """Set on a trial that re-samples a cell. It is in no cell and no score."""


class Review(Output):
    outcome: Outcome
    comment: str | None
    reviewer: str | None
    created_at: datetime
    outdated: bool = False
    """True if it was written for other checks than the trial has. It then counts for nothing."""

    def __str__(self) -> str:
        by = f" by {self.reviewer}" if self.reviewer else ""
        when = ", under other checks" if self.outdated else ""
        return f"Reviewed as {self.outcome}{by}{when}. {self.comment or ''}".strip()


class JudgeRecord(Agreement):
    """A judge against the reviews of its verdicts."""

    judge: str
    simulated: bool


class TrialText(Output):
    """What a trial has as numbers and codes, for people."""

    adherence: str | None
    fault: str | None
    """Whose call met what, such as "the judge: the key was refused"."""
    limits_hit: list[str]
    """Each is what follows "the limit on"."""
    reason: str | None = None
    """The trial's own, less any pattern that it quotes."""


class Trial(TrialPlace):
    id: str
    run_id: str
    status: TrialStatus
    outcome: Outcome | None
    reason: str | None
    """The outcome, in a sentence."""
    ending: Ending | None
    ended_on_question: bool | None = None
    """Whether its answer stops to ask the user for something. Null if stored without it."""
    activated: bool | None
    activation_source: ActivationSource | None
    applied: bool | None
    """For an instruction: whether its `applyTo` let it in."""
    taken_by: str | None
    """The first skill of the catalog that the model asked for."""
    listed_as: ListedAs | None = None
    """What the model was shown of the description. Null outside the discover arm."""
    program: ProgramName | None = None
    program_version: str | None = None
    reported_model: str | None = None
    reported_judge: str | None = None
    """The models that the providers said had answered, which an alias can hide."""
    adherence: float | None
    output: str | None
    reasoning: str | None
    """The judge's."""
    checks: list[CheckResult]
    left_out: list[str]
    """What the judge had no room to read, or could not be shown."""
    limits_hit: list[Limit]
    missing: list[str] | None = None
    """The programs and imports that its commands did not find. Null if stored without it."""
    error: Fault | None
    review: Review | None
    tool_calls: int | None
    latency_ms: int | None
    """Of the target's calls, as are the token counts."""
    shell_ms: int | None
    """Of its commands."""
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    """Of the calls of the target, the judge and the simulated user."""
    judge_cost_usd: float | None
    reused_from: str | None
    """The trial whose attempt this one copies, at no cost."""
    simulated: bool

    @computed_field  # type: ignore[prop-decorator]
    @property
    def shown(self) -> TrialText:
        fault = None
        if self.error:
            cause, whose = fault_in_prose(self.error.name), _ROLES_IN_PROSE.get(self.error.role)
            fault = f"{whose}: {cause}" if whose else cause
        return TrialText(
            adherence=None if self.adherence is None else score_text(self.adherence),
            fault=fault,
            limits_hit=[limit.in_prose for limit in self.limits_hit],
            reason=self.reason and without_patterns(self.reason),
        )


class TrialDetail(Trial):
    transcript: list[Turn]
    files: list[TrialFile]
    """What it wrote. Each downloads from `files/{path}` under the trial."""
