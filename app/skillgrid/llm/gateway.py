"""The one module that imports LiteLLM. That takes seconds, so get here through `loading`."""

import asyncio
import gc
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Any

import httpx
import litellm
from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

from skillgrid.kit.logs import log_redactor
from skillgrid.kit.redaction import Redactor, environment_secrets, looks_random
from skillgrid.kit.text import map_strings, storable
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import Reply, Request, likely_tokens
from skillgrid.llm.models import Listing, Model, Price
from skillgrid.llm.provider_errors import translate
from skillgrid.outbound.addresses import AddressRefused, Reach
from skillgrid.outbound.sessions import GuardedTransport, Outbound

litellm.suppress_debug_info = True
litellm.redact_messages_in_exceptions = True
# What has been imported is never garbage, and walking it would pause every call for 0.3 s.
gc.freeze()

# These sign in through a browser, which would hang a server.
_INTERACTIVE_PROVIDERS = frozenset({"github_copilot", "chatgpt"})
_WITH_OTHER_VARIABLES = (
    "anthropic",
    "azure",
    "bedrock",
    "fireworks_ai",
    "gemini",
    "ollama",
    "ollama_chat",
    "perplexity",
    "sagemaker",
    "together_ai",
    "vertex_ai",
)
_SHORTEST_CACHED_TOKENS = 1024
_FINISHES = {"length": "cut_off", "content_filter": "filtered"}
_BROKEN_FINISH = re.compile(
    r"error|abort|cancel|fail|insufficient|malformed|other|time_?out", re.IGNORECASE
)
_SIMULATED_HEADER = "llm_provider-x-simulated"


class Gateway:
    def __init__(self, outbound: Outbound) -> None:
        self._guarded_clients = {reach: _guarded_client(outbound, reach) for reach in Reach}
        names = {getattr(provider, "value", provider) for provider in litellm.provider_list}
        self.providers: frozenset[str] = frozenset(names - _INTERACTIVE_PROVIDERS)
        self._server_secrets = environment_secrets()
        log_redactor.learn(*self._server_secrets)

    def provider_of(self, bare_name: str) -> str | None:
        """Return the provider that LiteLLM assumes for a name without a prefix."""
        with suppress(litellm.BadRequestError):
            provider: str = litellm.get_llm_provider(bare_name)[1]
            return provider if provider in self.providers else None
        return None

    def missing_variables(self, provider: str) -> list[str]:
        """Return the variables that the server lacks for this provider to be connected."""
        missing: list[str] = litellm.validate_environment(f"{provider}/model")["missing_keys"]
        usual = _key_variable(provider)
        if provider not in _WITH_OTHER_VARIABLES and usual not in os.environ:
            # LiteLLM misses nothing for a provider that it does not check, and would send it
            # OpenAI's key.
            return [usual]
        return [usual] if missing == ["GOOGLE_API_KEY", usual] else missing

    def listing(self, provider: str, name: str) -> Listing | None:
        """Look a model up in the price map. `get_model_info` may use the network, and guesses."""
        for key in (f"{provider}/{name}", name):
            row = litellm.model_cost.get(key, {})
            if _is_chat(row) and row.get("litellm_provider", "").startswith(provider):
                return _listing(key, provider, row)
        return None

    def listed_names(self, provider: str) -> Iterator[str]:
        for key, row in litellm.model_cost.items():
            if _is_chat(row) and row.get("litellm_provider", "").startswith(provider):
                yield key.removeprefix(f"{provider}/")

    def knows(self, name: str) -> bool:
        return any(key in litellm.model_cost for key in (name, f"openrouter/{name}"))

    def cost_usd(
        self, model: Model, input_tokens: int, output_tokens: int, usage: Any = None
    ) -> float | None:
        """Price a call, if the model has a price. A reply's `usage` says how much was cached."""
        if model.price is None:
            return None
        if model.listing and not model.own_price:
            price = _planned_cost_usd if usage is None else _listed_cost_usd
            if total := price(model.listing, input_tokens, output_tokens, usage):
                return total
        return model.price.cost_usd(input_tokens, output_tokens, _cached_tokens(usage))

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
        usage = getattr(response, "usage", None)
        cost_usd = None
        if usage and usage.prompt_tokens > 0:
            cost_usd = self.cost_usd(model, usage.prompt_tokens, usage.completion_tokens, usage)
        else:
            usage = None  # LiteLLM fills in zeros when the provider reports nothing.
        message = choice.message.model_dump(exclude_none=True)
        return Reply(
            message=map_strings(message, lambda text: storable(redact(text))),
            finish=_finish(choice),
            input_tokens=usage.prompt_tokens if usage else None,
            cached_input_tokens=_cached_tokens(usage),
            output_tokens=usage.completion_tokens if usage else None,
            cost_usd=cost_usd,
            latency_ms=round(seconds * 1000),
            simulated=_is_simulated(response),
        )

    async def _guard(self, model: Model) -> dict[str, Any]:
        if (reach := model.endpoint.reach) is None:
            return {}
        await reach.check(model.endpoint.base_url or "")
        return {"client": self._guarded_clients[reach]}


def _listed_cost_usd(listing: Listing, input_tokens: int, output_tokens: int, usage: Any) -> float:
    """Price a call at LiteLLM's rates for cached tokens and long contexts, or return 0."""
    with suppress(Exception):
        costs: tuple[float, float] = litellm.cost_per_token(
            model=listing.key,
            custom_llm_provider=listing.litellm_provider,
            prompt_tokens=input_tokens,
            completion_tokens=output_tokens,
            usage_object=usage
            or litellm.Usage(prompt_tokens=input_tokens, completion_tokens=output_tokens),
        )
        return sum(costs)
    return 0


# Every call is priced beforehand, and a run's calls come in few sizes.
_planned_cost_usd = lru_cache(maxsize=1024)(_listed_cost_usd)


def _is_simulated(response: Any) -> bool:
    # LiteLLM drops Gemini's headers, so there the simulator says it in the id.
    headers = response._hidden_params.get("additional_headers", {})
    return _SIMULATED_HEADER in headers or str(response.id).startswith("simulated-")


def _cached_tokens(usage: Any) -> int:
    cached = getattr(getattr(usage, "prompt_tokens_details", None), "cached_tokens", None)
    return int(min(cached, usage.prompt_tokens)) if cached else 0


def _key_variable(provider: str) -> str:
    return f"{provider.upper()}_API_KEY"


def _server_key(provider: str) -> str | None:
    return None if provider in _WITH_OTHER_VARIABLES else os.environ.get(_key_variable(provider))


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
        "api_key": model.endpoint.api_key or _server_key(model.endpoint.litellm_provider),
        # Copies, because LiteLLM edits messages and schemas in place.
        "messages": map_strings(list(request.messages), str),
        limit_name: model.output_limit(request.max_output_tokens),
        # Retries are ours, so that they are throttled and counted.
        "num_retries": 0,
        "max_retries": 0,
        **request.parameters,
    }
    # Other providers cache a repeated prefix by themselves.
    first = arguments["messages"][0]
    if model.needs_cache_mark and likely_tokens(first["content"]) >= _SHORTEST_CACHED_TOKENS:
        mark = {"cache_control": {"type": "ephemeral"}}
        first["content"] = [{"type": "text", "text": first["content"], **mark}]
    if request.images:
        last = arguments["messages"][-1]
        images = [{"type": "image_url", "image_url": {"url": url}} for url in request.images]
        last["content"] = [*images, {"type": "text", "text": last["content"]}]
    if request.tools:
        arguments["tools"] = [
            {"type": "function", "function": map_strings(tool, str)} for tool in request.tools
        ]
    if request.reply_schema:
        schema = {"name": "reply", "strict": True, "schema": map_strings(request.reply_schema, str)}
        arguments["response_format"] = {"type": "json_schema", "json_schema": schema}
    return arguments


def _is_chat(row: dict[str, Any]) -> bool:
    return row.get("mode") in ("chat", "responses")


def _listing(key: str, provider: str, row: dict[str, Any]) -> Listing:
    input_rate = round((row.get("input_cost_per_token") or 0) * 1e6, 6)
    output_rate = round((row.get("output_cost_per_token") or 0) * 1e6, 6)
    price = None
    # The map has zeros where it does not know, so a zero is no price.
    if input_rate or output_rate:
        price = Price(
            input_usd_per_million_tokens=input_rate, output_usd_per_million_tokens=output_rate
        )
    deprecated = row.get("deprecation_date")
    return Listing(
        key=key,
        litellm_provider=provider,
        price=price,
        context_tokens=row.get("max_input_tokens"),
        max_output_tokens=row.get("max_output_tokens"),
        supports_schema=bool(row.get("supports_response_schema")),
        sees_images=bool(row.get("supports_vision")),
        deprecation_date=date.fromisoformat(deprecated) if deprecated else None,
    )
