"""What a user asks of an assessment, or of a trim."""

from typing import Annotated

from pydantic import Field

from skillgrid.connections.schemas import ModelName
from skillgrid.runs.requests import (
    AUTO,
    Competitors,
    Concurrency,
    OutputTokens,
    Targets,
    Turns,
    WorkspaceRequest,
)
from skillgrid.runs.schemas import DEFAULT_MARGIN
from skillgrid.skills.schemas import VersionNumber
from skillgrid.spending.schemas import Spending

_SuiteIds = Annotated[list[str], Field(max_length=1000)]
_Argument = Annotated[str, Field(max_length=4096)]
_Count = Annotated[int, Field(ge=3, le=50)]


class ExperimentRequest(Spending):
    """The fields that a run has too mean what they do there."""

    models: Targets
    margin: Annotated[float, Field(ge=0.05, le=0.5)] = DEFAULT_MARGIN
    """The least change in the check rate that matters."""
    judge: ModelName = AUTO
    assistant_model: ModelName = AUTO
    """Writes any cases, and says which sections the tasks bear on."""
    user_model: ModelName | None = None
    concurrency: Concurrency = 16
    max_output_tokens: OutputTokens | None = None
    max_turns: Turns | None = None
    workspace: bool | WorkspaceRequest | None = None
    skip_ungraded_checks: bool = False
    path: Annotated[str, Field(min_length=1, max_length=4096)] | None = None
    """The skill's folder, for the commands of the next steps."""
    eval_arguments: Annotated[list[_Argument], Field(max_length=200)] = []
    """For those commands too: how its eval files were named, such as `--suite` and a path."""


class AssessRequest(ExperimentRequest):
    version: VersionNumber | None = None
    """Default: the current one."""
    suite_ids: _SuiteIds | None = None
    """Where its cases come from. Default: all the skill's suites."""
    competitors: Competitors = []
    trigger_probes: _Count = 10
    non_trigger_probes: _Count = 10
    tasks: _Count = 10
    """Each of the three is how many to generate, if the suites have none of that sort."""
    guidance: Annotated[str, Field(max_length=2000)] | None = None
    """For the model that writes them: who the users are, their language, what to cover."""


class TrimRequest(ExperimentRequest):
    other_suite_ids: _SuiteIds = []
    """More of the skill's suites, whose tasks a cut must not harm either."""
