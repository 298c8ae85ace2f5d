"""Which of OpenAI's two APIs a call goes to, and as which of LiteLLM's providers."""

import re
from dataclasses import dataclass

import httpx
import litellm

from skillgrid.llm.messages import Request
from skillgrid.llm.models import Model

_REASONS = re.compile(r"(ft:)?(o\d|codex|gpt-[5-9])(?!.*-(chat|search))", re.IGNORECASE)
_TOOLS_ON_CHAT = re.compile(r"(ft:)?(o\d|gpt-5(\.[0-3])?(-|$))", re.IGNORECASE)
_TOOLS_ON_CHAT_WITHOUT_REASONING = re.compile(r"(ft:)?gpt-5\.[45](-|$)", re.IGNORECASE)
_WITH_RESPONSES = ("openai", "azure")
_ANY_COMPATIBLE_SERVER = "hosted_vllm"
_FORCES_RESPONSES = "responses/"


@dataclass(frozen=True)
class Route:
    provider: str
    name: str
    responses: bool = False


def is_openai_reasoner(name: str) -> bool:
    return bool(_REASONS.match(name))


def first_route(model: Model, request: Request) -> Route:
    if not _may_have_responses(model):
        return chat_route(model)
    name = model.remote_name
    only_there = litellm.model_cost.get(name, {}).get("mode") == "responses"
    # A program's calls with no tools go the same way as its others.
    reasons_with_tools = (request.tools or request.native) and is_openai_reasoner(name)
    # Responses has no seed, and a gateway may lack it. Then it is used only where it must be.
    prefers_chat = "seed" in request.parameters or model.endpoint.connection not in _WITH_RESPONSES
    stays_on_chat = prefers_chat and _takes_tools_on_chat(name, request)
    if (
        only_there
        or name.startswith(_FORCES_RESPONSES)
        or (reasons_with_tools and not stays_on_chat)
    ):
        return _responses_route(model)
    return chat_route(model)


def chat_route(model: Model) -> Route:
    return Route(model.endpoint.litellm_provider, model.remote_name)


def other_route(model: Model, tried: Route, refusal: httpx.Response) -> Route | None:
    """Return the other API, if the refusal says that the call went to the wrong one."""
    if tried.responses:
        is_about_model = re.search(r"model|deployment", refusal.text, re.IGNORECASE)
        is_absent = refusal.status_code in (404, 405, 501) and not is_about_model
        return chat_route(model) if is_absent else None
    # An Azure deployment's name need not say which model it is.
    names_responses = refusal.status_code in (400, 404) and "v1/responses" in refusal.text
    return _responses_route(model) if names_responses and _may_have_responses(model) else None


def _may_have_responses(model: Model) -> bool:
    return model.endpoint.litellm_provider in (*_WITH_RESPONSES, _ANY_COMPATIBLE_SERVER)


def _takes_tools_on_chat(name: str, request: Request) -> bool:
    default = litellm.model_cost.get(name, {}).get("default_reasoning_effort")
    reasons = request.parameters.get("reasoning_effort", default) != "none"
    return bool(
        _TOOLS_ON_CHAT.match(name) or (_TOOLS_ON_CHAT_WITHOUT_REASONING.match(name) and not reasons)
    )


def _responses_route(model: Model) -> Route:
    provider = "azure" if model.endpoint.litellm_provider == "azure" else "openai"
    return Route(provider, model.remote_name.removeprefix(_FORCES_RESPONSES), responses=True)
