"""What jobs are asked, and what they give."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from skillgrid.authoring.schemas import Candidate, CompetitorCheck, Part, Suggestion, Theme
from skillgrid.cases.case import Case
from skillgrid.connections.schemas import ModelName
from skillgrid.doctor.schemas import CheckupFinding
from skillgrid.formats.lint import LintFinding
from skillgrid.kit.schema import Input, Output
from skillgrid.kit.terms import JobType, RunStatus
from skillgrid.llm.fallback import AutoChoice
from skillgrid.llm.faults import Fault
from skillgrid.runs.requests import AUTO, Competitors, Concurrency, OutputTokens, Targets, Turns
from skillgrid.runs.schemas import Plan
from skillgrid.scoring.assessment.schemas import SkillVerdict, TargetAssessment
from skillgrid.scoring.collision_schemas import CatalogSkill, Collisions, LeftOutSkill
from skillgrid.scoring.next_step_schemas import SuggestedStep
from skillgrid.scoring.schemas import Agreement, ConfirmedFlip, Gain
from skillgrid.scoring.trim.schemas import SectionCoverage, ShorterSkill, TrimmedSection
from skillgrid.skills.schemas import Label
from skillgrid.spending.schemas import Estimate, Spend, Spending
from skillgrid.work.schemas import Progress

MOST_CATALOG_SKILLS = 500
GENERATED_REQUESTS = 5


class ConfirmRequest(Spending):
    head: str
    """The later run."""
    base: str | None = None
    """Default: the head's reference run."""
    repeats: Annotated[int, Field(ge=5)] | None = None
    """The least on each version. More are made if many cells flipped."""


class JudgeCheckRequest(Spending):
    model: ModelName
    half: Literal["tuning", "held_out"] | None = None
    """Skillgrid's judge prompt was tuned on the first. Default: both."""
    concurrency: Annotated[int, Field(ge=1, le=16)] = 8


_Probes = Annotated[int, Field(ge=0, le=50)]


class GenerateRequest(Spending):
    mode: Literal["replace", "append"] | None = None
    """Needed if the suite has cases. `replace` replaces them all, generated or not."""
    trigger_probes: _Probes = 6
    non_trigger_probes: _Probes = 3
    regression_cases: _Probes = 0
    """Each of the three is a most. With under two thirds of it fit to keep, the job fails."""
    guidance: Annotated[str, Field(max_length=2000)] | None = None
    """For the model: who the users are, their language, what to cover."""
    assistant_model: ModelName = AUTO
    fallback_models: Annotated[list[ModelName], Field(max_length=20)] = []
    """With `auto`, the models that may write if none that is fit to judge is connected."""

    @property
    def cases(self) -> int:
        return self.trigger_probes + self.non_trigger_probes + self.regression_cases

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not self.cases:
            raise ValueError("ask for at least one case")
        return self


class ImproveRequest(Spending):
    assistant_model: ModelName | None = None
    """Default: the run's."""


class OptimizeRequest(Spending):
    models: Targets
    competitors: Competitors = []
    """They share the catalog, and no description wins that takes more of their own requests."""
    assistant_model: ModelName = AUTO
    """Writes the candidates."""
    rounds: Annotated[int, Field(ge=1, le=10)] = 2
    candidates: Annotated[int, Field(ge=1, le=10)] = 3
    """In each round."""
    max_chars: Annotated[int, Field(ge=40, le=1024)] = 1024
    """Of a candidate."""
    repeats: Annotated[int, Field(ge=1)] = 3
    concurrency: Concurrency = 16
    max_output_tokens: OutputTokens | None = None
    max_turns: Turns = 6


class CatalogMember(Input):
    id: Label
    """A stored skill's id or slug. Its current version is used."""
    suite_ids: Annotated[list[str], Field(max_length=1000)] | None = None
    """Where its requests come from. Default: all its suites."""
    path: Annotated[str, Field(min_length=1, max_length=4096)] | None = None
    """Its folder, for the commands of the next steps."""


def _expand_bare_id(member: Any) -> Any:
    return {"id": member} if isinstance(member, str) else member


_IdOrMember = Annotated[
    CatalogMember, BeforeValidator(_expand_bare_id, json_schema_input_type=Label | CatalogMember)
]


class CollisionsRequest(Spending):
    skills: Annotated[list[_IdOrMember], Field(min_length=1, max_length=MOST_CATALOG_SKILLS)]
    models: Targets
    repeats: Annotated[int, Field(ge=1)] = 2
    """With an even number, each request meets the catalog in an order and in its reverse."""
    max_requests: Annotated[int, Field(ge=1)] | None = None
    """For each skill. Default: all that it has."""
    generated_requests: _Probes = GENERATED_REQUESTS
    """For each skill that has no probes or eval prompts."""
    assistant_model: ModelName = AUTO
    """Writes those."""
    concurrency: Concurrency = 16
    max_output_tokens: OutputTokens | None = None
    max_turns: Turns = 6

    @property
    def requests_to_write(self) -> int:
        return min(self.generated_requests, self.max_requests or self.generated_requests)


class DoctorRequest(Spending):
    models: Annotated[list[ModelName], Field(min_length=1, max_length=20)] | None = None
    """Default: the judges, a cheap model for each key, and each connection's own models."""


class ApplyRequest(Input):
    suggestion_ids: Annotated[list[int], Field(min_length=1)] | None = None
    """Default: those that were applied before, else the accepted ones, else all."""


class Preparation(Output):
    """What a model wrote for an assessment or a trim, before its first trial."""

    generated_keys: list[str] = []
    bearings: dict[int, list[str]]
    """For each section's number, the tasks that bear on it."""
    warnings: list[str]


class JobSettings(Output):
    """What is settled when a job is accepted, whatever its type."""

    assistant_model: str
    max_output_tokens: int
    """The limit on each of the assistant's replies."""
    allow_unpriced: bool
    auto_assistant: AutoChoice | None = None
    models: list[str] = []
    """What a job with no plan calls, if that is not just its assistant."""
    skills: list[CatalogSkill] = []
    """The plan's competitors, if their own requests are asked. Generated ones are added later."""
    left_out: list[LeftOutSkill] = []
    most_second_look_cells: int = 0
    warnings: list[str] = []
    """Of cases that were left out, for the result to repeat."""
    preparation: Preparation | None = None

    @classmethod
    def of(cls, plan: Plan, auto_assistant: AutoChoice | None = None) -> Self:
        return cls(
            assistant_model=plan.assistant_model,
            max_output_tokens=plan.judge_max_output_tokens,
            allow_unpriced=plan.allow_unpriced,
            auto_assistant=auto_assistant,
        )


class Confirmation(Output):
    type: Literal[JobType.CONFIRM] = JobType.CONFIRM
    base_run_id: str | None
    head_run_id: str | None
    flips: list[ConfirmedFlip]


class JudgeCheck(Agreement):
    type: Literal[JobType.JUDGE_CHECK] = JobType.JUDGE_CHECK
    ungraded: int
    misjudged: list[str]
    """The keys of the answers that it got wrong. Each starts with the kind of answer."""


class Generation(Output):
    type: Literal[JobType.GENERATE] = JobType.GENERATE
    cases: list[Case]
    """The new ones. They are in the suite."""
    warnings: list[str]


class Applied(Output):
    version: int
    suggestion_ids: list[int]


class Suggested(Output):
    suggestions: list[Suggestion]
    accepted_ids: list[int] | None = None
    """The suggestions that have been chosen. Null until a choice is made."""
    applied: Applied | None = None
    warnings: list[str]


class Improvement(Suggested):
    type: Literal[JobType.IMPROVE] = JobType.IMPROVE
    themes: list[Theme]


class Optimization(Suggested):
    type: Literal[JobType.OPTIMIZE] = JobType.OPTIMIZE
    conclusion: Literal["improved", "no_measurable_gain", "unfinished"]
    summary: str
    description: str
    """The one to keep: the skill's own, unless the conclusion is `improved`."""
    gain: Gain | None
    """Of the best candidate, on the final probes. Null if none got that far."""
    candidates: list[Candidate]
    parts: dict[Part, list[str]]
    """The keys of each part's probes."""
    competitors: list[CompetitorCheck] = []
    """Empty unless some candidate would have won."""


class ModelCheckup(Output):
    type: Literal[JobType.DOCTOR] = JobType.DOCTOR
    findings: list[CheckupFinding]
    """For each model: `call`, `tool_calls` and `structured_output`."""


class SkillTokens(Output):
    """At four bytes a token."""

    description: int
    """With the name. It is in every request, whether or not the skill loads."""
    body: int
    reference_files: int


class Assessment(Output):
    type: Literal[JobType.ASSESS] = JobType.ASSESS
    verdict: SkillVerdict
    summary: str
    margin: float
    targets: list[TargetAssessment]
    tokens: SkillTokens
    lint: list[LintFinding]
    sections: list[SectionCoverage]
    """One with no `case_keys` is touched by no task, so the verdict says nothing of it."""
    generated: list[Case]
    """The model-labelled cases. They are in no suite until they are saved."""
    saved_suite_id: str | None = None
    """The suite that they were last saved in."""
    run_id: str | None
    """The first run of the tasks, which has every arm."""
    warnings: list[str]
    next_steps: list[SuggestedStep]


class Trimming(Suggested):
    type: Literal[JobType.TRIM] = JobType.TRIM
    summary: str
    margin: float
    tokens: int
    """Of the whole skill's body, at four bytes a token."""
    tokens_saved: int
    """By the suggestion that removes only what is `not_needed`."""
    sections: list[TrimmedSection]
    cuts: list[ShorterSkill]
    """All that were tried on fresh trials, in order."""
    next_steps: list[SuggestedStep]


JobResult = Annotated[
    Confirmation
    | JudgeCheck
    | Generation
    | Improvement
    | Optimization
    | ModelCheckup
    | Collisions
    | Assessment
    | Trimming,
    Field(discriminator="type"),
    # A client may hold a type of result that it does not know.
    SerializeAsAny(),
]


class Job(Output):
    id: str
    type: JobType
    status: RunStatus
    skill_id: str | None
    version: int | None
    suite_id: str | None
    run_id: str | None
    """The run that it is about."""
    judge: str | None
    assistant_model: str
    simulated: bool
    progress: Progress
    estimate: Estimate
    cost_usd: float | None
    spend: Spend
    headline: str | None = None
    """What it found, in a sentence or two. Null if it has no result."""
    result: JobResult | None
    error: Fault | None
    created_at: datetime
    finished_at: datetime | None
