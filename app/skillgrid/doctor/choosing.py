"""Which models are tried when none is named."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from math import inf

from skillgrid.connections.catalog import Catalog
from skillgrid.kit.text import listed
from skillgrid.llm.models import Model

_MOST_MODELS = 20
_MOST_USD = 0.05
# For providers whose cheapest listed model is served in few regions, or is no fair sample.
_SAMPLES = {
    "bedrock": "global.anthropic.claude-haiku-4-5-20251001-v1:0",
    "fireworks_ai": "accounts/fireworks/models/gpt-oss-120b",
    "perplexity": "openai/gpt-5.4-mini",
    "vertex_ai": "gemini-3.8-flash",
}


@dataclass
class Choice:
    models: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """What is left out, and how to have it tried."""


def configured_models(catalog: Catalog, today: date) -> list[Model]:
    """Return the judges that are connected, and the models that the connections declare."""
    declared = [
        f"{connection.name}/{model.name}"
        for connection in catalog.connections()
        for model in connection.models
    ]
    return [*catalog.fit_judges(today), *catalog.available(declared, today)]


def choose_models(
    catalog: Catalog,
    today: date,
    expected_usd: Callable[[str], float | None],
    *,
    allow_unpriced: bool,
) -> Choice:
    """Choose the judges, each connection's own models, and a cheap model for any other key."""
    candidates = configured_models(catalog, today)
    covered = {model.endpoint.connection for model in candidates}
    choice = Choice()
    for connection in catalog.connections():
        if connection.name in covered:
            continue
        if sample := _sample(catalog, connection.name, today):
            candidates.append(sample)
        else:
            choice.warnings.append(f"To try {connection.name}, name one of its models.")

    unpriced, too_many, total_usd = [], [], 0.0
    for name in _one_of_each_connection_first(candidates):
        cost_usd = expected_usd(name)
        if cost_usd is None and not allow_unpriced:
            unpriced.append(name)
        elif len(choice.models) == _MOST_MODELS or total_usd + (cost_usd or 0) > _MOST_USD:
            too_many.append(name)
        else:
            choice.models.append(name)
            total_usd += cost_usd or 0
    if unpriced:
        choice.warnings.append(
            f"Left out, as no price is known: {listed(unpriced, 5)}. Allow unpriced models to try"
            " them."
        )
    if too_many:
        choice.warnings.append(
            f"Left out, to keep the cost down: {listed(too_many, 5)}. Name them to try them."
        )
    return choice


def _sample(catalog: Catalog, connection: str, today: date) -> Model | None:
    if connection == "azure":
        return None  # Its models have the names that their owner deployed them under.
    current = [
        model
        for model in catalog.usable_models(today)
        if model.endpoint.connection == connection and model.price
    ]
    for model in current:
        if model.remote_name == _SAMPLES.get(connection):
            return model

    def doubts(model: Model) -> tuple[bool, bool, float]:
        ending = bool(model.listing and model.listing.deprecation_date)
        return not model.supports_schema, ending, _rate(model)

    return min(current, key=doubts, default=None)


def _one_of_each_connection_first(models: Iterable[Model]) -> list[str]:
    """Order the models, cheapest first, so that no connection's many crowd out another's key."""
    by_cost = sorted(models, key=_rate)
    cheapest: dict[str, str] = {}
    for model in by_cost:
        cheapest.setdefault(model.endpoint.connection, model.name)
    return list(dict.fromkeys([*cheapest.values(), *(model.name for model in by_cost)]))


def _rate(model: Model) -> float:
    return model.price.cost_usd(input_tokens=3, output_tokens=1) if model.price else inf
