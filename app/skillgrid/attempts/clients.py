"""Clients: the ways in which an agent program presents a skill to a model."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from skillgrid.attempts.tools import Tool, Toolbox
from skillgrid.formats.skill import Skill
from skillgrid.llm.messages import Message, ToolCall, system, user
from skillgrid.prompts import render
from skillgrid.suites.cases import Case
from skillgrid.terms import ActivationSource, Arm, ClientName


@dataclass(frozen=True)
class Opening:
    """How a conversation starts."""

    messages: list[Message]
    tools: list[Tool]
    toolbox: Toolbox
    likely_calls: list[ToolCall]
    """The tool calls of a model that does as the case expects, for the estimate."""


@dataclass(frozen=True)
class Client:
    activation_source: ActivationSource
    open: Callable[[Skill, Case, Arm], Opening]


def _call(tool: str, /, **arguments: str) -> ToolCall:
    return ToolCall(id="call", name=tool, arguments=json.dumps(arguments))


def _open_generic(skill: Skill, case: Case, arm: Arm) -> Opening:
    toolbox = Toolbox(skill, case, skill_loaded=arm is Arm.FORCED)
    # With nothing to read, the tool only tempts small models into guessing at paths.
    tools = [toolbox.read_file()] if case.files or skill.resources else []
    likely_calls = [_call("read_file", path=path) for path in case.files]
    if arm is Arm.DISCOVER:
        tools.insert(0, toolbox.activate_skill(render("generic", "skill", skill=skill)))
        if case.should_trigger is not False:
            likely_calls.append(_call("activate_skill", name=skill.name))
    instructions = render("generic", "system", skill=skill, arm=arm, files=case.files)
    return Opening([system(instructions), user(case.prompt)], tools, toolbox, likely_calls)


def _open_inline(skill: Skill, case: Case, arm: Arm) -> Opening:
    instructions = render("inline", "system", skill=skill, arm=arm, files=case.readable_files)
    toolbox = Toolbox(skill, case, skill_loaded=False)
    return Opening([system(instructions), user(case.prompt)], [], toolbox, [])


CLIENTS: Mapping[ClientName, Client] = {
    ClientName.GENERIC: Client(ActivationSource.OBSERVED, _open_generic),
    ClientName.INLINE: Client(ActivationSource.JUDGE, _open_inline),
}
