"""One try at one call."""

import asyncio
import os
import time
from functools import cache, lru_cache, partial
from typing import Any, get_type_hints

import litellm
from litellm.litellm_core_utils.prompt_templates import factory
from litellm.llms.openai.responses import transformation
from litellm.responses import utils

from skillgrid.kit.logs import log_redactor
from skillgrid.kit.redaction import Redactor, environment_secrets, looks_random
from skillgrid.kit.stages import next_stage
from skillgrid.kit.text import map_strings, storable
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.gateway.arguments import arguments_for
from skillgrid.llm.gateway.exchange import HANDLER, Exchange, take_over_http
from skillgrid.llm.gateway.lean import lean_call
from skillgrid.llm.gateway.native import is_native, with_native_body
from skillgrid.llm.gateway.parameters import ParameterRefused
from skillgrid.llm.gateway.price_map import PriceMap
from skillgrid.llm.gateway.providers import Providers
from skillgrid.llm.gateway.replies import is_simulated, litellms_reading, reply_from, reported_model
from skillgrid.llm.gateway.routes import Route, first_route, other_route
from skillgrid.llm.messages import Reply, Request
from skillgrid.llm.models import Endpoint, Model
from skillgrid.llm.provider_errors import Failures, json_in
from skillgrid.llm.readers import read_body
from skillgrid.outbound.addresses import AddressRefused
from skillgrid.outbound.sessions import Outbound

litellm.suppress_debug_info = True
litellm.redact_messages_in_exceptions = True
# It would move Claude's signed blocks to the front of a turn, and there is no setting for that.
factory._sort_bedrock_assistant_content_blocks = list
# It would read the same types again for each call to the Responses API.
transformation.get_type_hints = utils.get_type_hints = cache(get_type_hints)
take_over_http()

# Their requests are known to pass through the exchange. LiteLLM reaches some others by their own
# SDKs, so there an empty exchange is no proof that nothing was sent.
_SEEN_PROVIDERS = (
    *("anthropic", "azure", "bedrock", "cerebras", "cohere", "deepinfra", "deepseek"),
    *("fireworks_ai", "gemini", "groq", "hosted_vllm", "mistral", "moonshot", "ollama"),
    *("ollama_chat", "openai", "openrouter", "perplexity", "sambanova", "together_ai"),
    *("vertex_ai", "xai"),
)
# Given a key, LiteLLM makes their requests without waiting on the network.
_PROMPT_PROVIDERS = ("anthropic", "gemini", "hosted_vllm", "openai", "openrouter")


class Gateway:
    def __init__(self, outbound: Outbound) -> None:
        self._outbound = outbound
        self.providers = Providers()
        self.price_map = PriceMap()
        self._server_secrets = tuple(environment_secrets())
        self._detours: dict[tuple[Endpoint, Route], Route] = {}
        log_redactor.learn(*self._server_secrets)

    def refusal(self, model: Model, request: Request) -> str | None:
        """Return why the model cannot be sent the request's parameters, or None if it can."""
        try:
            arguments_for(model, request, self._route(model, request))
        except ParameterRefused as refused:
            return f"{model.name} {refused}"
        return None

    async def complete(self, model: Model, request: Request, timeout_seconds: float) -> Reply:
        """Make one try at one call. No key and no unstorable character gets past this.

        At most one request that could be billed is sent. Raise CallFailed.
        """
        started = time.perf_counter()
        exchange = Exchange(self._outbound, model.endpoint.reach)
        route = self._route(model, request)
        try:
            # LiteLLM's time-out is per read, so a trickling reply would outlast it.
            async with asyncio.timeout(timeout_seconds):
                result = await _send(model, request, route, exchange, timeout_seconds)
                refusal = exchange.response
                if refusal is not None and (detour := other_route(model, route, refusal)):
                    exchange = Exchange(self._outbound, model.endpoint.reach)
                    result = await _send(model, request, detour, exchange, timeout_seconds)
                    if exchange.response is not None and exchange.response.is_success:
                        self._detours[model.endpoint, route] = detour
        except ParameterRefused as refused:
            raise CallFailed(FaultCode.REQUEST_REFUSED, f"{model.name} {refused}") from None
        except AddressRefused as refused:
            raise CallFailed(FaultCode.ADDRESS_REFUSED, f"{model.name}: {refused.detail}") from None
        except TimeoutError:
            detail = f"{model.name} did not answer within {timeout_seconds:g} s."
            maybe_billed = exchange.may_have_left or route.provider not in _SEEN_PROVIDERS
            raise CallFailed(FaultCode.TIMEOUT, detail, maybe_billed=maybe_billed) from None
        seconds = time.perf_counter() - started
        await next_stage()
        return self._reply(model, request, exchange, result, seconds)

    def _route(self, model: Model, request: Request) -> Route:
        route = first_route(model, request)
        return self._detours.get((model.endpoint, route), route)

    def _reply(
        self, model: Model, request: Request, exchange: Exchange, result: Any, seconds: float
    ) -> Reply:
        own_key = model.endpoint.api_key or ""
        secrets = [*self._server_secrets, own_key]
        failures = Failures(model.name, secrets)
        response = exchange.response
        if exchange.error:
            raise failures.of_connection(exchange.error, maybe_billed=exchange.may_have_left)
        if response is None and isinstance(result, Exception):
            is_unseen = model.endpoint.litellm_provider not in _SEEN_PROVIDERS
            raise failures.of_litellm(result, may_have_left=is_unseen)
        if response is not None and not response.is_success:
            raise failures.of_status(response, type(result).__name__, seconds)
        body = None if response is None else json_in(response)
        reading = read_body(body) or litellms_reading(result)
        if reading is None:
            raise failures.of_unreadable(response)
        redact = _answer_redactor(own_key, self._server_secrets)

        def clean(text: str) -> str:
            return storable(redact(text))

        reply = reply_from(reading, result, model, request, clean)
        measured = {
            "latency_ms": round(seconds * 1000),
            "simulated": is_simulated(response, body),
            "reported_model": reported_model(body, clean),
        }
        if request.native:  # Signed blocks are otherwise left alone, and these enter a sandbox.
            reply = reply.model_copy(update={"message": map_strings(reply.message, redact)})
        return reply.model_copy(update=measured)


@lru_cache(maxsize=64)
def _answer_redactor(own_key: str, server_secrets: tuple[str, ...]) -> Redactor:
    # A password such as "postgres" is also a word, and the answer must stay as it was.
    return Redactor([own_key, *filter(looks_random, server_secrets)])


def _needs_no_sign_in(route: Route, arguments: dict[str, Any]) -> bool:
    has_key = arguments["api_key"] or os.environ.get(f"{route.provider.upper()}_API_KEY")
    return route.provider in _PROMPT_PROVIDERS and bool(has_key)


async def _send(
    model: Model, request: Request, route: Route, exchange: Exchange, timeout_seconds: float
) -> Any:
    """Return LiteLLM's result or its exception. What really happened is left in `exchange`."""
    arguments = arguments_for(model, request, route)
    if is_native(request, route):
        exchange.rewrite = partial(with_native_body, request)
    if reach := model.endpoint.reach:
        await reach.check(model.endpoint.base_url or "")
        arguments["client"] = HANDLER
    call = litellm.aresponses if route.responses else litellm.acompletion
    try:
        with exchange.carrying(), lean_call(on_loop=_needs_no_sign_in(route, arguments)):
            return await call(**arguments, timeout=timeout_seconds + 1)
    except Exception as error:
        if isinstance(exchange.error, AddressRefused):
            raise exchange.error from None
        return error
