"""One try at one call."""

import asyncio
import gc
import re
import time
from dataclasses import asdict
from typing import Any

import httpx
import litellm
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

from skillgrid.kit.logs import log_redactor
from skillgrid.kit.redaction import Redactor, environment_secrets, looks_random
from skillgrid.kit.text import map_strings, storable
from skillgrid.llm.caching import cache_marks
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.gateway.price_map import PriceMap
from skillgrid.llm.gateway.providers import Providers, server_key
from skillgrid.llm.messages import Reply, Request
from skillgrid.llm.models import Model
from skillgrid.llm.provider_errors import translate
from skillgrid.llm.tokens import Tokens
from skillgrid.outbound.addresses import AddressRefused, Reach
from skillgrid.outbound.sessions import GuardedTransport, Outbound

litellm.suppress_debug_info = True
litellm.redact_messages_in_exceptions = True
# What has been imported is never garbage, and walking it would pause every call for 0.3 s.
gc.freeze()

_FINISHES = {"length": "cut_off", "content_filter": "filtered"}
_BROKEN_FINISH = re.compile(
    r"error|abort|cancel|fail|insufficient|malformed|other|time_?out", re.IGNORECASE
)
_SIMULATED_HEADER = "llm_provider-x-simulated"


class Gateway:
    def __init__(self, outbound: Outbound) -> None:
        self._guarded_clients = {reach: _guarded_client(outbound, reach) for reach in Reach}
        self.providers = Providers()
        self.price_map = PriceMap()
        self._server_secrets = environment_secrets()
        log_redactor.learn(*self._server_secrets)

    async def complete(self, model: Model, request: Request, timeout_seconds: float) -> Reply:
        """Make one try at one call. No key and no unstorable character gets past this."""
        own_key = model.endpoint.api_key or ""
        secrets = [*self._server_secrets, own_key]
        started = time.perf_counter()
        try:
            # LiteLLM's time-out is per read, so a trickling reply would outlast it.
            async with asyncio.timeout(timeout_seconds):
                arguments = _arguments(model, request) | await self._guard(model)
                response = await litellm.acompletion(**arguments, timeout=timeout_seconds + 1)
            # A password such as "postgres" is also a word, and the answer must stay as it was.
            redact = Redactor([own_key, *filter(looks_random, secrets)])
            return self._reply(model, response, redact, time.perf_counter() - started)
        except AddressRefused as refusal:
            raise CallFailed(FaultCode.ADDRESS_REFUSED, f"{model.name}: {refusal.detail}") from None
        except TimeoutError:
            detail = f"{model.name} did not answer within {timeout_seconds:g} s."
            raise CallFailed(FaultCode.TIMEOUT, detail, maybe_billed=True) from None
        except Exception as error:
            seconds = time.perf_counter() - started
            raise translate(error, model.name, Redactor(secrets), seconds) from None

    def _reply(self, model: Model, response: Any, redact: Redactor, seconds: float) -> Reply:
        choice = response.choices[0]
        tokens = _tokens(getattr(response, "usage", None))
        message = choice.message.model_dump(exclude_none=True)
        return Reply(
            message=map_strings(message, lambda text: storable(redact(text))),
            finish=_finish(choice),
            **(asdict(tokens) if tokens else {}),
            cost_usd=model.cost_usd(tokens) if tokens else None,
            latency_ms=round(seconds * 1000),
            simulated=_is_simulated(response),
        )

    async def _guard(self, model: Model) -> dict[str, Any]:
        if (reach := model.endpoint.reach) is None:
            return {}
        await reach.check(model.endpoint.base_url or "")
        return {"client": self._guarded_clients[reach]}


def _is_simulated(response: Any) -> bool:
    # LiteLLM drops Gemini's headers, so there the simulator says it in the id.
    headers = response._hidden_params.get("additional_headers", {})
    return _SIMULATED_HEADER in headers or str(response.id).startswith("simulated-")


def _tokens(usage: Any) -> Tokens | None:
    if not (usage and usage.prompt_tokens > 0):
        return None  # LiteLLM fills in zeros when the provider reports nothing.
    cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
    return Tokens(
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
        cached_input_tokens=min(cached, usage.prompt_tokens),
        cache_write_tokens=getattr(usage, "cache_creation_input_tokens", None) or 0,
        thinking_tokens=getattr(usage.completion_tokens_details, "reasoning_tokens", None) or 0,
    )


def _finish(choice: Any) -> Any:
    # LiteLLM turns a reason that it does not know, "error" among them, into "stop".
    fields = getattr(choice, "provider_specific_fields", None) or {}
    broken = fields.get("error") or _BROKEN_FINISH.search(str(fields.get("native_finish_reason")))
    return _FINISHES.get(choice.finish_reason, "broken" if broken else "complete")


def _guarded_client(outbound: Outbound, reach: Reach) -> Any:
    transport = GuardedTransport(outbound, reach)
    client = httpx.AsyncClient(transport=transport, trust_env=False)
    return AsyncHTTPHandler(client=client, transport=transport, follow_redirects=False)


def _arguments(model: Model, request: Request) -> dict[str, Any]:
    # OpenAI's newer models refuse the older name, which is the only one that some servers know.
    limit_name = "max_completion_tokens" if model.endpoint.connection == "openai" else "max_tokens"
    arguments = {
        "model": f"{model.endpoint.litellm_provider}/{model.remote_name}",
        "api_base": model.endpoint.base_url,
        "api_key": model.endpoint.api_key or server_key(model.endpoint.litellm_provider),
        # Copies, because LiteLLM edits messages and schemas in place.
        "messages": map_strings(list(request.messages), str),
        limit_name: model.output_limit(request.max_output_tokens),
        # Retries are ours, so that they are throttled and counted.
        "num_retries": 0,
        "max_retries": 0,
        **request.parameters,
    }
    if request.images:
        last = arguments["messages"][-1]
        images = [{"type": "image_url", "image_url": {"url": url}} for url in request.images]
        last["content"] = [*images, {"type": "text", "text": last["content"]}]
    for position in cache_marks(model, request):
        message = arguments["messages"][position]
        if isinstance(message["content"], str):
            message["content"] = [{"type": "text", "text": message["content"]}]
        message["content"][-1]["cache_control"] = {"type": "ephemeral"}
    if request.tools:
        arguments["tools"] = [
            {"type": "function", "function": map_strings(tool, str)} for tool in request.tools
        ]
    if request.reply_schema:
        schema = {"name": "reply", "strict": True, "schema": map_strings(request.reply_schema, str)}
        arguments["response_format"] = {"type": "json_schema", "json_schema": schema}
    return arguments
