"""The models that a new project starts with. Finding them calls none, and reads no key."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.programs.installed import find_program
from skillgrid.attempts.subscription.base import DEFAULT_MODEL
from skillgrid.cli.session import open_session
from skillgrid.client import Client, Unreachable
from skillgrid.connections.schemas import Connection
from skillgrid.kit.problems import Problem
from skillgrid.kit.terms import ProgramName
from skillgrid.llm.faults import CallFailed
from skillgrid.settings import load_settings
from skillgrid.simulator import built_in

# Each model multiplies the cost of every run.
_MOST_MODELS = 3
_SAMPLE_RUN = {
    "skill": {"content": "---\nname: sample\ndescription: A sample.\n---\nSay so.\n"},
    "cases": [{"prompt": "A sample request", "should_trigger": True}],
    "kind": "trigger",
}

ModelSource = Literal["flag", "keys", "subscription", "simulator", "file"]


@dataclass(frozen=True)
class FoundModels:
    models: list[str]
    source: ModelSource
    connections: list[str] = field(default_factory=list)
    programs: list[ProgramName] = field(default_factory=list)
    """Those that are installed on this machine."""
    warnings: list[str] = field(default_factory=list)

    @property
    def simulated(self) -> bool:
        return all(model in built_in.MODELS for model in self.models)

    @property
    def on_subscription(self) -> bool:
        return any(_is_on_subscription(model, self.connections) for model in self.models)


def find_models(server: str | None, named: Sequence[str]) -> FoundModels:
    """Take the named models, or else those of the keys, the programs or the simulator."""
    programs = [] if server else _installed_programs()
    with open_session(server) as session:
        api = session.api
        connections = [each.name for each in api.items("/v1/connections", Connection)]
        if named:
            to_check = [model for model in named if not _is_on_subscription(model, connections)]
            warnings = [why for model in to_check if (why := _why_not_usable(api, model))]
            return FoundModels(list(dict.fromkeys(named)), "flag", connections, programs, warnings)
        models, warnings = _one_of_each_connection(api, connections)
    if models:
        return FoundModels(models, "keys", connections, programs, warnings)
    if programs:
        models, refusals = _signed_in(programs)
        warnings += refusals
    if models:
        return FoundModels(models, "subscription", connections, programs, warnings)
    return FoundModels([built_in.JUDGE], "simulator", connections, programs, warnings)


def _is_on_subscription(model: str, connections: Sequence[str]) -> bool:
    prefix, slash, _ = model.partition("/")
    return bool(slash) and prefix in PROGRAMS and prefix not in connections


def _installed_programs() -> list[ProgramName]:
    configured = load_settings().programs
    installed = []
    for name, program in PROGRAMS.items():
        with suppress(CallFailed):
            find_program(program, configured)
            installed.append(name)
    return installed


def _why_not_usable(api: Client, model: str) -> str | None:
    """A missing key is only a warning, as the file may be meant for CI, which has it."""
    try:
        estimate = api.estimate_try_models({"models": [model], "allow_unpriced": True})
    except Problem as problem:
        if problem.code != "model_not_connected":
            raise
        return problem.detail
    if estimate.unpriced_models:
        return f"No price is known for {model}. Check how it is spelt."
    return None


def _one_of_each_connection(api: Client, connections: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the cheapest of the models that the doctor would try on each, and any warnings."""
    if not connections:
        return [], []
    chosen: dict[str, str] = {}
    try:
        for line in api.estimate_try_models({"allow_unpriced": True}).breakdown:
            chosen.setdefault(line.model.partition("/")[0], line.model)
    except Problem as problem:
        if problem.code != "nothing_to_try":
            raise
    models = list(chosen.values())
    warnings = [
        f"No model of {name} is known. To use it, add {name}/MODEL to `models`."
        for name in connections
        if name not in chosen
    ]
    if left_out := models[_MOST_MODELS:]:
        warnings.append(f"Left out, to keep the cost down: {', '.join(left_out)}.")
    return models[:_MOST_MODELS], warnings


def _signed_in(programs: Sequence[ProgramName]) -> tuple[list[str], list[str]]:
    """Return the model of the first program that a run would be accepted for, and any warnings."""
    warnings = []
    try:
        with open_session(None, subscription=True) as session:
            for program in programs:
                model = f"{program}/{DEFAULT_MODEL}"
                if why := _why_refused(session.api, model):
                    warnings.append(why)
                    continue
                if program is ProgramName.GEMINI_CLI:
                    warnings.append("Only a run can tell whether Gemini CLI is signed in.")
                return [model], warnings
    except Problem as problem:
        # A data folder that has tokens allows no subscription.
        warnings.append(problem.detail)
    return [], warnings


def _why_refused(api: Client, model: str) -> str | None:
    try:
        api.create_estimate(_SAMPLE_RUN | {"models": [model]})
    except Unreachable:
        raise
    except Problem as problem:
        return problem.detail
    return None
