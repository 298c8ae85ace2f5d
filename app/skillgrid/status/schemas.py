"""The shapes of a skill's status."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field, NonNegativeInt, computed_field

from skillgrid.kit.schema import Input, Output
from skillgrid.kit.terms import ClientName, ProgramName, SkillType
from skillgrid.scoring.next_step_schemas import StepRequest
from skillgrid.scoring.schemas import Figure, Result, Tally
from skillgrid.skills.schemas import Label

MOST_SKILLS = 500

_Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
_Fingerprint = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]


class SuiteOnDisk(Input):
    name: str
    cases: list[Annotated[list[_Fingerprint], Field(min_length=1, max_length=8)]]
    """For each case, the fingerprints that a run may record for it. Most have one."""


class SkillOnDisk(Input):
    slug: Label
    type: SkillType = SkillType.SKILL
    digest: _Digest
    """As a stored version has it."""
    path: Annotated[str, Field(min_length=1, max_length=4096)] | None = None
    """For the next action's command."""
    suites: list[SuiteOnDisk] = []
    listed_tokens: NonNegativeInt | None = None
    loaded_tokens: NonNegativeInt | None = None


class StatusRequest(Input):
    skills: Annotated[list[SkillOnDisk], Field(max_length=MOST_SKILLS)]


class ModelResult(Output):
    """How a skill last did on one model, over all its suites."""

    model: str
    client: ClientName
    program: ProgramName | None
    subscription: bool
    simulated: bool
    result: Result
    """The worst of its runs."""
    cells: Tally
    """Those with the skill, but for advisory cases."""
    cell_pass_rate: Figure = Figure()
    """0 to 1: of those cells that were graded, the share that passed. `n` counts cells."""
    regressed: list[str] = []
    """The keys of the cases that it fails, and that have regressed in the first run."""
    run_ids: list[str]
    """The runs that it rests on. The first has its result."""
    version: int
    """That of the first run."""
    tested_at: datetime
    """When the latest of the runs ended."""
    skill_changed: bool
    """Whether any of the runs was of another version."""
    cases_changed: bool
    """Whether a case has been added, edited or removed since."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def title(self) -> str:
        """The model for people, with any client or program."""
        if self.program:
            return f"{self.model} in {self.program}"
        return self.model if self.client is ClientName.GENERIC else f"{self.model} ({self.client})"


class ActionCode(StrEnum):
    NO_CASES = "no_cases"
    NEVER_TESTED = "never_tested"
    SKILL_CHANGED = "skill_changed"
    CASES_CHANGED = "cases_changed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"
    ONLY_SIMULATED = "only_simulated"


class NextAction(Output):
    code: ActionCode
    detail: str
    command: str
    """`MODEL` and `FOLDER` stand for what only the user knows."""
    priority: int = 0
    """Among many skills, attend first to the one with the lowest."""
    run_id: str | None = None
    """The run to look at, if it failed or is inconclusive."""
    request: StepRequest | None = None
    """For a stored skill that should be run again: the batch that does so, on the same models."""


class SkillStatus(Output):
    slug: str
    type: SkillType
    path: str | None
    skill_id: str | None
    """Null if the skill is not stored."""
    version: int | None
    """The stored version that has this content. Null if none has."""
    skill_changed: bool | None
    """Whether it has changed since it was last tested. Null if it never was."""
    cases_changed: bool | None
    """The same, of its cases."""
    suites: int
    cases: int
    """Those with a check or a trigger label."""
    results: list[ModelResult]
    """The latest first."""
    listed_tokens: int | None
    """An estimate, of its name and description. Null for a prompt or an instruction."""
    loaded_tokens: int | None
    """An estimate, of its body."""
    next_action: NextAction | None
    """Null if there is nothing to do."""


class StatusReport(Output):
    skills: list[SkillStatus]
    """In the order of the request."""
