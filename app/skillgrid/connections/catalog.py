"""The models that a project can use, and how each is reached."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Literal, Self

from skillgrid.attempts.subscription import DRIVERS
from skillgrid.attempts.subscription.base import DEFAULT_MODEL
from skillgrid.attempts.subscription.runner import SubscriptionRunner
from skillgrid.connections.nearest import did_you_mean, nearest_names
from skillgrid.connections.schemas import Connection, ConnectionCreate, ConnectionModel
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import ProgramName
from skillgrid.llm.models import Endpoint, Model, Price
from skillgrid.outbound.addresses import Reach
from skillgrid.simulator.built_in import MODELS as SIMULATED_MODELS

if TYPE_CHECKING:
    from skillgrid.llm.gateway import Gateway

# At any other name's base URL, OpenAI's chat format is spoken.
_OWN_WIRE_FORMAT = ("anthropic", "gemini", "openai")
_OPENAI_COMPATIBLE = "hosted_vllm"
# Providers that need a key and nothing else. Others would mix in the server's cloud credentials.
_KEY_ONLY = (
    *_OWN_WIRE_FORMAT,
    "cerebras",
    "cohere",
    "deepinfra",
    "deepseek",
    "fireworks_ai",
    "groq",
    "mistral",
    "moonshot",
    "openrouter",
    "perplexity",
    "sambanova",
    "together_ai",
    "xai",
)
_LISTED_FROM_ENVIRONMENT = (*_KEY_ONLY, "azure", "bedrock", "ollama", "vertex_ai")
# Sent when a connection has no key, or LiteLLM would send the server's to that address.
_NO_KEY = "none"
_FREE = Price(input_usd_per_million_tokens=0, output_usd_per_million_tokens=0)
_MAKERS = {
    "anthropic": r"claude",
    "openai": r"gpt-|codex|\bo\d\b",
    "google": r"gemini|gemma",
    "deepseek": r"deepseek",
    "meta": r"llama",
    "mistral": r"[a-z]+[sx]tral",
    "xai": r"grok",
    "alibaba": r"qwen",
}


@dataclass(frozen=True)
class UnsealedConnection:
    """A connection with its key in the clear."""

    name: str
    source: Literal["project", "server"]
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    models: list[ConnectionModel] = field(default_factory=list)
    concurrency: int | None = None
    reach: Reach | None = None
    key_lost: bool = False
    from_variables: bool = False
    """A provider connected by its usual environment variables, which LiteLLM reads itself."""

    @classmethod
    def of(cls, connection: ConnectionCreate, source: Literal["project", "server"]) -> Self:
        if connection.base_url is None and connection.name not in _KEY_ONLY:
            raise Invalid(
                "base_url_required",
                f"The connection {connection.name!r} needs a base_url. A key alone is enough for"
                f" {', '.join(_KEY_ONLY)}.",
            )
        return cls(
            name=connection.name,
            source=source,
            base_url=str(connection.base_url).rstrip("/") if connection.base_url else None,
            api_key=connection.api_key.get_secret_value() if connection.api_key else None,
            models=connection.models,
            concurrency=connection.concurrency,
        )


class Catalog:
    def __init__(
        self,
        gateway: "Gateway",
        connections: Iterable[UnsealedConnection],
        simulated_at: Callable[[str], str | None],
        subscriptions: SubscriptionRunner,
        *,
        local_mode: bool,
        server_keys: bool,
        judge_models: Sequence[str],
        default_concurrency: int,
    ) -> None:
        self.gateway = gateway
        self._judge_models = judge_models
        self._default_concurrency = default_concurrency
        self._simulated_at = simulated_at
        self._server_keys = server_keys
        self._subscriptions = subscriptions
        self._subscriptions_off = subscriptions.why_off(local_mode=local_mode)
        self._connections = {connection.name: connection for connection in connections}
        self._resolved: dict[str, Model] = {}

    def resolve(self, name: str) -> Model:
        """Return the named model. Raise Invalid, saying what to set, if it cannot be called."""
        if name not in self._resolved:
            self._resolved[name] = self._look_up(name)
        return self._resolved[name]

    def _look_up(self, name: str) -> Model:
        prefix, slash, remote_name = name.partition("/")
        if program := self.program_named_by(name):
            return self._on_subscription(program, remote_name)
        if prefix not in self._connections and (url := self._simulated_at(name)):
            free = [ConnectionModel(name=remote_name, price=_FREE)]
            return self._model(
                UnsealedConnection(prefix, "server", url, models=free), name, remote_name
            )
        if not slash:
            prefix, remote_name = self.gateway.providers.provider_of(name) or "", name
        if not remote_name or (
            prefix not in self._connections and prefix not in self.gateway.providers
        ):
            raise Invalid(
                "unknown_model",
                f"{name!r} names no provider or connection. Write it as <provider>/<model>, such"
                " as anthropic/claude-opus-4-7, or add a connection for its endpoint."
                + did_you_mean(self.nearest_names(name)),
            )
        connection = self._connections.get(prefix) or self._from_variables(prefix)
        if connection is None and not self._server_keys:
            raise Invalid(
                "model_not_connected",
                f"{name} has no key in this project. Add a connection named {prefix!r}, or have"
                " the operator name the project in SKILLGRID_SERVER_KEY_PROJECTS.",
            )
        if connection is None:
            raise Invalid(
                "model_not_connected",
                f"{name} has no key. {self.gateway.providers.lack(prefix)},"
                f" or add a connection named {prefix!r}.",
            )
        if connection.key_lost:
            raise Invalid(
                "model_not_connected",
                f"The key of the connection {prefix!r} was encrypted with a secret key that this"
                " process lacks. Set SKILLGRID_SECRET_KEYS, or store the connection again.",
            )
        if connection.source == "project" and connection.base_url is None and redirect_of(prefix):
            raise Invalid(
                "model_not_connected",
                f"The key of the connection {prefix!r} was stored for the provider's own address,"
                " and the server now sends that provider elsewhere. Store it with a base_url.",
            )
        if connection.reach and remote_name.startswith("responses/"):
            raise Invalid(
                "unknown_model", f"{name!r}: leave out 'responses/'. The API is chosen for you."
            )
        return self._model(connection, name, remote_name)

    def program_named_by(self, model_name: str) -> ProgramName | None:
        """Return the program of a name such as claude-code/sonnet. A connection comes first."""
        prefix, _, remote_name = model_name.partition("/")
        is_program = prefix in DRIVERS and prefix not in self._connections
        return ProgramName(prefix) if is_program and remote_name else None

    def subscription_defaults(self) -> list[Model]:
        """Return the default model of each installed program, if subscription mode is on."""
        if self._subscriptions_off:
            return []
        names = (f"{program}/{DEFAULT_MODEL}" for program in self._subscriptions.installed())
        return [self.resolve(name) for name in names if self.program_named_by(name)]

    def addresses(self, model_names: Iterable[str]) -> dict[str, str]:
        """Return where each model is. The same name at another address is another model."""
        found = {}
        for name in model_names:
            with suppress(Invalid):
                endpoint = self.resolve(name).endpoint
                found[name] = endpoint.base_url or redirect_of(endpoint.connection) or ""
        return found

    def key_lost(self, model_name: str) -> bool:
        connection = self._connections.get(model_name.partition("/")[0])
        return connection is not None and connection.key_lost

    def connections(self) -> list[Connection]:
        return [
            Connection(
                name=connection.name,
                source=connection.source,
                base_url=connection.base_url,
                has_api_key=connection.from_variables
                or connection.key_lost
                or connection.api_key is not None,
                models=connection.models,
                concurrency=connection.concurrency or self._default_concurrency,
            )
            for connection in self._all_connections()
        ]

    def usable_models(self, today: date) -> Iterator[Model]:
        for connection in self._all_connections():
            for name in sorted(self._names_on(connection)):
                model = self._model(connection, f"{connection.name}/{name}", name)
                if not (connection.key_lost or (model.listing and model.listing.retired(today))):
                    yield model

    def known_names(self) -> set[str]:
        """Return the names of the connected models, and of the main makers', connected or not."""
        connections = {name: UnsealedConnection(name, "server") for name in _OWN_WIRE_FORMAT}
        connections |= {each.name: each for each in self._all_connections()}
        listed = (f"{c.name}/{name}" for c in connections.values() for name in self._names_on(c))
        return {*listed, *SIMULATED_MODELS}

    def nearest_names(self, name: str) -> list[str]:
        return nearest_names(name, self.known_names())

    def fit_judges(self, today: date) -> Iterator[Model]:
        return self.available(self._judge_models, today)

    def available(self, names: Iterable[str], today: date) -> Iterator[Model]:
        """Yield those of the named models that are connected and not retired."""
        for name in names:
            with suppress(Invalid):
                model = self.resolve(name)
                if not (model.listing and model.listing.retired(today)):
                    yield model

    def _names_on(self, connection: UnsealedConnection) -> set[str]:
        names = {model.name for model in connection.models}
        # A custom address serves what it serves, not what LiteLLM lists under that name.
        if connection.base_url is None or connection.name in _KEY_ONLY:
            names.update(self.gateway.price_map.listed_names(connection.name))
        return names

    def _on_subscription(self, program: ProgramName, remote_name: str) -> Model:
        name, driver, runner = f"{program}/{remote_name}", DRIVERS[program], self._subscriptions
        if self._subscriptions_off:
            detail = f"{name} is a model on a subscription. {self._subscriptions_off}"
            raise Invalid("subscription_off", detail)
        return Model(
            name=name,
            remote_name=remote_name,
            provider=driver.program.maker,
            endpoint=Endpoint(program, program, runner.at_once),
            subscription=partial(runner.ask, driver, remote_name),
        )

    def _from_variables(self, provider: str) -> UnsealedConnection | None:
        if not self._server_keys or self.gateway.providers.lack(provider):
            return None
        return UnsealedConnection(provider, "server", from_variables=True)

    def _all_connections(self) -> list[UnsealedConnection]:
        found = (self._from_variables(provider) for provider in _LISTED_FROM_ENVIRONMENT)
        connections = {
            connection.name: connection for connection in found if connection
        } | self._connections
        return [connections[name] for name in sorted(connections)]

    def _model(self, connection: UnsealedConnection, name: str, remote_name: str) -> Model:
        own = next((model for model in connection.models if model.name == remote_name), None)
        is_provider = connection.name in self.gateway.providers
        listing = (
            self.gateway.price_map.listing(connection.name, remote_name) if is_provider else None
        )
        maker = (
            _maker(remote_name) if listing or self.gateway.price_map.knows(remote_name) else None
        )
        # It may be any compatible server, whose models LiteLLM's rules for OpenAI's do not fit.
        guarded_openai = connection.reach is not None and connection.name == "openai"
        native = connection.base_url is None or (
            connection.name in _OWN_WIRE_FORMAT and not guarded_openai
        )
        sees_images = own.sees_images if own else None
        return Model(
            name=name,
            remote_name=remote_name,
            provider=maker or ("google" if connection.name == "gemini" else connection.name),
            endpoint=Endpoint(
                connection=connection.name,
                litellm_provider=connection.name if native else _OPENAI_COMPATIBLE,
                concurrency=connection.concurrency or self._default_concurrency,
                base_url=connection.base_url,
                reach=connection.reach,
                api_key=None if connection.from_variables else connection.api_key or _NO_KEY,
            ),
            listing=listing,
            own_price=own.price if own else None,
            context_tokens=(own.context_tokens if own else None)
            or (listing.context_tokens if listing else None),
            max_output_tokens=(own.max_output_tokens if own else None)
            or (listing.max_output_tokens if listing else None),
            sees_images=bool(listing and listing.sees_images)
            if sees_images is None
            else sees_images,
        )


def _maker(name: str) -> str | None:
    return next(
        (maker for maker, family in _MAKERS.items() if re.search(family, name, re.IGNORECASE)), None
    )


def redirect_of(provider: str) -> str | None:
    """Return any address that the environment gives LiteLLM in place of the provider's own."""
    stems = (provider.upper(), provider.upper().removesuffix("_AI"))
    names = (f"{stem}_{ending}" for stem in stems for ending in ("BASE_URL", "API_BASE"))
    return next(filter(None, map(os.environ.get, names)), None)
