import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, HttpUrl, SecretStr, model_validator

from skillgrid.kit.schema import Input, Output
from skillgrid.llm.models import Price

ModelName = Annotated[str, Field(pattern=r"^[^\s?#]+$", max_length=200)]
ContextTokens = Annotated[int, Field(ge=1, le=100_000_000)]


def _plain_base_url(url: HttpUrl) -> HttpUrl:
    if url.username or url.password or url.query or url.fragment:
        raise ValueError("must have no credentials, query or fragment: send the key as api_key")
    return url


def _header_safe(key: SecretStr) -> SecretStr:
    pasted = key.get_secret_value().strip()
    if not re.fullmatch(r"[ -~]{1,4096}", pasted):
        raise ValueError("must be one line of printable ASCII")
    return SecretStr(pasted)


class ConnectionModel(Input):
    name: ModelName
    """As the endpoint knows it."""
    price: Price | None = None
    """Zeros for a model that costs nothing. Without a price, its cost is unknown."""
    max_output_tokens: Annotated[int, Field(ge=1, le=10_000_000)] | None = None
    """The most that the endpoint lets a call ask for."""
    context_tokens: ContextTokens | None = None
    """Some clients size their catalog by it."""
    sees_images: Annotated[bool | None, Field(exclude_if=lambda sees: sees is None)] = None
    """Whether it can be shown images as a judge. Default: only if LiteLLM lists it so."""


class ConnectionCreate(Input):
    name: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_.-]{0,63}$")]
    """Its models are named `<name>/<model>`. A provider's name configures that provider."""
    base_url: Annotated[HttpUrl, AfterValidator(_plain_base_url)] | None = None
    """Of an OpenAI-compatible endpoint, usually ending in `/v1`. Optional for a provider."""
    api_key: Annotated[SecretStr, AfterValidator(_header_safe)] | None = None
    """Stored encrypted, and never returned."""
    models: Annotated[list[ConnectionModel], Field(max_length=500)] = []
    """Models to list and price. Others on the endpoint can still be used."""
    concurrency: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Calls at once on this connection, in each worker."""

    @model_validator(mode="after")
    def _connects_to_something(self) -> Self:
        if self.base_url is None and self.api_key is None:
            raise ValueError("give a base_url, an api_key, or both")
        return self


class ConnectionUpdate(Input):
    models: Annotated[list[ConnectionModel], Field(max_length=500)]
    """These replace its models and their prices. Its key and its address stay."""


class Connection(Output):
    name: str
    source: Literal["project", "server"]
    """Stored through the API, or set in the server's environment."""
    base_url: str | None = None
    has_api_key: bool
    models: list[ConnectionModel] = []
    concurrency: int


class UsableModel(Output):
    name: str
    """What to put in a run's `models`."""
    connection: str
    provider: str
    price: Price | None
    """Today's. Of a listed price, only the rates of input and output."""
    price_date: date | None = None
    """The day as of which a listed price is known."""
    price_source: str | None = None
    """`connection`, `file`, `litellm` or `genai-prices`."""
    max_output_tokens: int | None
    deprecation_date: date | None
    fit_to_judge: bool
    """Whether `"judge": "auto"` would consider it."""
