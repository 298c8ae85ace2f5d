"""The client for models without tool calls: the whole skill is in the system prompt."""

from skillgrid.attempts.catalog_limits import CatalogEntry
from skillgrid.attempts.clients.base import AgentClient, Opening
from skillgrid.attempts.invoking import by_dollar, by_slash
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.kit.terms import ActivationSource, Arm
from skillgrid.llm.messages import system, user
from skillgrid.prompts import render

_PROMPT = "inline"


def _begin(toolbox: Toolbox, _catalog: list[CatalogEntry]) -> Opening:
    offer, case = toolbox.offer, toolbox.case
    arm = Arm.BASELINE if toolbox.attached else offer.arm
    text = render(_PROMPT, "system", skill=offer.skill, arm=arm, files=case.readable_files)
    return Opening([system(text), user(case.prompt)], [], toolbox, [])


CLIENT = AgentClient(
    _begin,
    prompt=_PROMPT,
    activation_source=ActivationSource.JUDGE,
    invocations=[by_slash, by_dollar],
)
