"""What every check has, what it may look at, and what it answers with."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, ClassVar, NamedTuple, Protocol, Self

from pydantic import Field

from skillgrid.cases.needs import Need, need_of_path
from skillgrid.formats.skill import Skill
from skillgrid.kit.schema import Input
from skillgrid.kit.terms import Limit, Outcome
from skillgrid.kit.text import clip, storable
from skillgrid.llm.faults import Fault
from skillgrid.llm.messages import ToolCall

LONGEST_DESCRIPTION = 500


@dataclass(frozen=True)
class Evaluation:
    """The outcome of one check on one attempt, with the evidence for it."""

    outcome: Outcome
    evidence: str | None = None
    weak: str | None = None
    quote: str | None = None
    quote_found: bool | None = None
    fault: Fault | None = None
    """Why the check could not be graded."""
    score: float | None = None

    @classmethod
    def ungraded(cls, fault: Fault) -> Self:
        return cls(Outcome.UNGRADED, fault.detail, fault=fault)

    @classmethod
    def of(cls, passed: bool, evidence: str) -> Self:
        """Return a pass or a failure, with the evidence made fit to store."""
        return cls(Outcome.PASSED if passed else Outcome.FAILED, clip(storable(evidence), 1000))

    def with_score(self, score: float) -> Self:
        return replace(self, score=min(1, max(0, score)))


@dataclass(frozen=True)
class CommandOutput:
    exit_code: int | None
    """None if a limit stopped the command."""
    text: str
    limits_hit: list[Limit]


class FileText(NamedTuple):
    text: str
    gap: Fault | None = None
    """Why some of a document's words are not in it."""


class WrongFormat(Exception):
    """A file that is named as a document, and is only plain text."""


class AttemptView(Protocol):
    """All that a check may look at. Whatever cannot be shown or run raises CallFailed."""

    @property
    def skill(self) -> Skill: ...

    @property
    def judged(self) -> Evaluation:
        """The judge's evaluation of this check, if it is one that the judge grades."""

    @property
    def turn_seconds(self) -> Sequence[float]:
        """The time that it took to answer each of the user's turns."""

    def answer(self, turn: int | None = None) -> str:
        """Return the reply to one of the user's turns, by default the last."""

    @property
    def replies(self) -> Sequence[str]:
        """What the model said in each of its turns."""

    @property
    def tokens(self) -> int | None:
        """Those of the model's calls, in and out."""

    @property
    def tool_calls(self) -> Sequence[ToolCall]: ...

    @property
    def tool_results(self) -> Sequence[str]: ...

    def named_arguments(self, call: ToolCall) -> Mapping[str, object]: ...

    def arguments_of(self, call: ToolCall) -> list[str]:
        """Return the value of each of the call's arguments, as text."""

    def require_tool(self, tool: str) -> None:
        """Raise CallFailed if the tool was off, so that its calls prove nothing."""

    def require_offered(self, *tools: str) -> None:
        """Raise CallFailed if the agent has none of the tools, so that it could call none."""

    @property
    def paths(self) -> Collection[str]:
        """Every file, folder and link that is left in the workspace."""

    @property
    def reachable_paths(self) -> Collection[str]:
        """The paths, less the links that lead nowhere or out of the workspace."""

    @property
    def file_paths(self) -> Collection[str]:
        """The paths that lead to a file."""

    @property
    def fixture_paths(self) -> Collection[str]:
        """The files that the workspace had at the start."""

    @property
    def changes(self) -> Mapping[str, str]:
        """Each path that was written to, and how it changed, such as "deleted"."""

    async def read_text(self, path: str) -> FileText:
        """Return the text of one of `file_paths`, a document's too. May raise WrongFormat."""

    async def run(self, command: str, files: Mapping[str, bytes] | None = None) -> CommandOutput:
        """Run a command in the sandbox, on a copy of the workspace that has these files too."""

    def wanted_by(self, sources: str, output: CommandOutput) -> list[str]:
        """Return the programs and imports that a check's code names, and did not find."""

    async def not_installed(self, command: str, output: CommandOutput) -> list[str]:
        """Return the programs and imports that a failed command expected to be installed."""


class BaseCheck(Input):
    """A check. A subclass adds a Literal `type`, its fields, `statement` and `evaluate`.

    Its docstrings, and its fields', are published in OpenAPI.
    """

    weight: Annotated[float, Field(ge=0, le=1000)] = 1
    """Its share towards the case's `threshold`."""
    description: Annotated[str, Field(max_length=LONGEST_DESCRIPTION)] | None = Field(
        default=None, exclude_if=lambda description: description is None
    )
    """What reports call it. It is not graded, and editing it keeps the case's history."""

    # As a field of this class, it would come before every subclass's own in OpenAPI and in hashes.
    if TYPE_CHECKING:
        type: str

    graded_by_judge: ClassVar[bool] = False
    """Whether the judge is asked if the statement is true."""
    needs_answer: ClassVar[bool] = True
    """False if it can be graded without calling the model."""
    reads_skill: ClassVar[bool] = False
    """Whether it looks at the skill's own files, so that editing them changes its outcome."""
    is_prohibition: ClassVar[bool] = False
    """Whether no later step can mend a failure, so that an unfinished attempt can fail it too."""

    @property
    @abstractmethod
    def statement(self) -> str:
        """The check in words. History follows a check by it, so it never changes."""

    @property
    def meaning(self) -> str:
        """The statement, with any pattern put into words."""
        return self.statement

    @property
    def wording(self) -> str:
        """The check as reports show it."""
        return self.description or self.meaning

    @abstractmethod
    async def evaluate(self, context: AttemptView) -> Evaluation:
        """Grade an attempt. Raise CallFailed to leave the check ungraded, with the cause."""

    @property
    def needs_workspace(self) -> bool:
        """Whether only a trial with a workspace can meet it. By default, if it has a `path`."""
        return vars(self).get("path") is not None

    @property
    def need(self) -> Need | None:
        """What the model must have, to meet it or to break it. Its case then gets a workspace."""
        return need_of_path(vars(self).get("path") or "") if self.needs_workspace else None

    @property
    def follow_ups_needed(self) -> int:
        """How many follow-ups its case must have. By default, enough to reach its `turn`."""
        return vars(self).get("turn") or 0

    @property
    def required_fixtures(self) -> list[str]:
        """The globs that must each match a file before the attempt starts."""
        return []

    def watches_loading_of(self, skill_name: str) -> bool:
        """Return whether it asks if the model loads that skill, which a forced arm cannot show."""
        return False

    def forbids_loading_of(self, skill_name: str) -> bool:
        """Return whether it may fail for the model's loading that skill."""
        return False
