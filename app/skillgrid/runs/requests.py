"""What a user asks for."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from skillgrid.cases.case import Case, Seconds
from skillgrid.connections.schemas import ModelName
from skillgrid.formats.file_map import FileMap
from skillgrid.formats.packages import PackagesField
from skillgrid.kit.schema import Input
from skillgrid.kit.terms import Arm, ClientName, FailOn, KindName, ProgramName
from skillgrid.scoring.grid import Thresholds
from skillgrid.skills.schemas import Label, SkillSource
from skillgrid.spending.schemas import Spending

AUTO = "auto"
NATIVE = "native"
_PROGRAM_FACTS = ("program_version", "program_tokens", "unsupported", "subscription")
_LARGEST_METADATA = 8192


class Parameters(Input):
    """Sent to the model only if set."""

    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh"] | None = None

    def parameters(self) -> dict[str, Any]:
        return self.model_dump(include=set(Parameters.model_fields), exclude_none=True)


class TargetRequest(Parameters):
    model: ModelName
    client: ClientName | Literal["native"] = ClientName.GENERIC
    """`native` is the client of the model's maker, or else `generic`."""
    program: ProgramName | None = None
    """Run each trial inside this real program, in place of a client."""
    label: Label | None = None
    """Unique in the run. Default: the model's name, plus the client's if it is used twice."""

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_program_facts(cls, target: Any) -> Any:
        # A client that sends a run's targets back cannot strip fields that are newer than itself.
        if not isinstance(target, dict):
            return target
        return {key: value for key, value in target.items() if value or key not in _PROGRAM_FACTS}

    @model_validator(mode="after")
    def _has_one_agent(self) -> Self:
        # A run's own targets name the program's imitation as their client, and may be sent back.
        if self.program and self.client not in (ClientName.GENERIC, NATIVE, self.program):
            raise ValueError("give a client or a program, not both: a client imitates a program")
        return self


def _expand_bare_model(target: Any) -> Any:
    return {"model": target} if isinstance(target, str) else target


def _small_enough(metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(metadata, ensure_ascii=False).encode()) > _LARGEST_METADATA:
        raise ValueError(f"must be at most {_LARGEST_METADATA:,} bytes as JSON")
    return metadata


_ModelOrTarget = Annotated[
    TargetRequest,
    BeforeValidator(_expand_bare_model, json_schema_input_type=ModelName | TargetRequest),
]
Targets = Annotated[list[_ModelOrTarget], Field(min_length=1)]
Competitors = Annotated[list[Label], Field(max_length=500)]
Concurrency = Annotated[int, Field(ge=1)]
OutputTokens = Annotated[int, Field(ge=1, le=1_000_000)]
Turns = Annotated[int, Field(ge=1, le=200)]
LeastChange = Annotated[float, Field(ge=0.01, le=1)]


class RetryRequest(Spending):
    until_decided: bool = False
    """Go on from the run's trials, in rounds. A run that had this keeps it."""
    detect_change: LeastChange | None = None
    """With `until_decided`. Default: the run's."""


class RegradeRequest(Spending):
    judge: ModelName | None = None
    """Default: the judge that graded the run."""
    apply_reviews: bool = False
    """A trial that has been reviewed takes the review's outcome, with no call."""
    judge_again: bool = True
    """Turn it off to apply the reviews and nothing else."""


class ReviewRequest(Input):
    outcome: Literal["passed", "failed"]
    comment: Annotated[str, Field(max_length=5000)] | None = None
    reviewer: Label | None = None


class WorkspaceRequest(Input):
    shell: bool = True
    max_seconds: Seconds = 600
    """For a trial's calls and commands together."""
    command_seconds: Seconds = 60
    install_packages: bool = True
    """Turn it off to run without the packages that the skill and the suite declare."""
    only_if_needed: bool = False
    """Set these limits, and leave it to the server whether there is a workspace."""


class Git(Input):
    commit: Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$")]
    branch: Label | None = None
    on_default_branch: bool
    """Only these runs are references for later ones, and count towards graduation."""


class RunOptions(Spending):
    """How a run is made, whatever it is of."""

    judge: ModelName = AUTO
    assistant_model: ModelName | None = None
    """Writes the diagnosis. Default: the judge."""
    diagnose: bool | None = None
    """Whether a weak run is diagnosed. Default: in all but a `conformance` run."""
    arms: Annotated[list[Arm], Field(min_length=1)] | None = None
    """Default: the kind's."""
    repeats: Annotated[int, Field(ge=1)] | None = None
    """Default: the kind's."""
    concurrency: Concurrency = 16
    """Calls at once in this run."""
    max_output_tokens: OutputTokens | None = None
    """For each reply of a target, thinking included. Default: 8,192, plus room for thinking."""
    max_turns: Turns | None = None
    """The model's replies to each thing that the user says. Default: 6, or 30 with a workspace."""
    workspace: bool | WorkspaceRequest | None = None
    """Give each trial files of its own to work on. Default: in an `artifact` run, and wherever
    the skill or a case needs files or commands. The estimate's `workspace_reasons` says why."""
    user_model: ModelName | None = None
    """Answers the target's questions in a case that has `user`. Default: the assistant model."""
    max_user_turns: Annotated[int, Field(ge=1, le=20)] = 3
    """The most replies that it gives in one trial."""
    thresholds: Thresholds = Thresholds()
    fail_on: FailOn = FailOn.FAILURE
    """With `regression` and a reference run, only new failures and harm that fresh trials prove."""
    until_decided: bool = False
    """In a lift, or with `regression`: add repeats until the answer is known or the budget ends."""
    advisory: bool | None = None
    """Whether a case that does not say is advisory. Default: only in a `conformance` run."""
    skip_ungraded_checks: bool = False
    """Leave out the checks that cannot be graded, so that their cases can pass on the rest."""
    reuse: bool = False
    """Take earlier trials whose inputs are the same, at no cost."""
    stop_early: bool = False
    """In a trigger run, skip the repeats that cannot change a cell's verdict."""
    detect_change: LeastChange | None = None
    """The least change that matters, such as 0.2. The estimate gives the repeats that it needs.
    With `until_decided`, a smaller one ends the rounds, and the default is 0.1."""
    metadata: Annotated[dict[str, JsonValue], AfterValidator(_small_enough)] = {}
    """Yours. Returned with the run."""


class RunSubject(RunOptions):
    """All of a run's request but its kind."""

    skill: SkillSource | None = None
    """With `suite_id`, it defaults to the current version of the suite's skill."""
    cases: Annotated[list[Case], Field(min_length=1)] | None = None
    suite_id: str | None = None
    """Without `cases`, its cases are run. With them, the run only joins its history."""
    git: Git | None = None
    """Marks a run made by CI."""
    setup: FileMap | None = None
    """The overlay that every workspace starts from. Default: the suite's."""
    packages: PackagesField | None = None
    """Installed with the skill's own. A list is for Python. Default: the suite's."""
    case_keys: list[str] | None = None
    """Run only these cases."""
    tags: list[str] | None = None
    """Run only the cases that have one of these."""
    reference_run_id: str | None = None
    """Default: the run pinned on the suite, else its last like run that did not fail."""
    models: Targets
    competitors: Competitors = []
    """Other stored skills that share the catalog, by id or slug."""

    @model_validator(mode="after")
    def _has_a_subject(self) -> Self:
        if self.cases is None and self.suite_id is None:
            raise ValueError("give cases or a suite_id")
        if self.skill is None and self.suite_id is None:
            raise ValueError("give a skill")
        return self


class RunRequest(RunSubject):
    kind: KindName = KindName.BEHAVIORAL
