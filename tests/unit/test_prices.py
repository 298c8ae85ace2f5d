import json
import random
from datetime import UTC, date, datetime
from importlib import metadata, resources

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from skillgrid.connections.catalog import _LISTED_FROM_ENVIRONMENT
from skillgrid.llm.models import Endpoint, Listing, Model, Price
from skillgrid.llm.rates import Rates, Tariff, rates_for
from skillgrid.llm.tokens import Tokens
from tests.support.samples import CLAUDE, GPT, price

FLASH = "gemini/gemini-3.8-flash"
MILLION = 10**6


def at(moment):
    return time_machine.travel(datetime.fromisoformat(moment).replace(tzinfo=UTC), tick=False)


def model_of(name, listing, own=None):
    provider, _, remote_name = name.partition("/")
    endpoint = Endpoint(provider, provider, 1)
    return Model(name, remote_name, provider, endpoint, listing, own and Price(**own))


@pytest.fixture
def listed(gateway):
    def find(name, own=None, base_url=None):
        provider, _, remote_name = name.partition("/")
        return model_of(name, gateway.price_map.listing(provider, remote_name, base_url), own)

    return find


def usages(tariff, chance):
    """Yield calls of each size, and on both sides of each tier's edge."""
    edges = [start - step for start in tariff.tiers if start for step in (0, 1)]
    for length in (chance.randint(1, 30_000), chance.randint(30_000, MILLION), *edges):
        read, output = chance.randint(0, length), chance.randint(0, 9000)
        written = chance.randint(0, length - read)
        yield Tokens(length, output, read, written, chance.randint(0, output))


def litellm_cost_usd(provider, name, tokens):
    import litellm

    usage = litellm.Usage(
        prompt_tokens=tokens.input_tokens,
        completion_tokens=tokens.output_tokens,
        total_tokens=tokens.input_tokens + tokens.output_tokens,
        prompt_tokens_details={
            "cached_tokens": tokens.cached_input_tokens,
            "cache_creation_tokens": tokens.cache_write_tokens,
        },
        completion_tokens_details={"reasoning_tokens": tokens.thinking_tokens},
    )
    return sum(
        litellm.cost_per_token(
            f"{provider}/{name}",
            custom_llm_provider=provider,
            usage_object=usage,
            vertex_location="global",
        )
    )


def why_dearer(name, row, tokens):
    """Return the reason, if there is one, that we charge more than LiteLLM for this call."""
    write_rate = row.get("cache_creation_input_token_cost")
    if write_rate is None and "claude" in name:
        return "Claude's surcharge on a write is missing from the row"
    if write_rate is not None and write_rate < row["input_cost_per_token"]:
        return "a write costs less than other input in the row"
    if row.get("cache_read_input_token_cost") == 0:
        return "a zero in the map is no price"
    if row["litellm_provider"] == "fireworks_ai" and "cache_read_input_token_cost" not in row:
        return "LiteLLM assumes a discount that the row does not state"
    if row["litellm_provider"] == "perplexity" and (write_rate or tokens.input_tokens > 100_000):
        return "LiteLLM ignores the writes and tiers in Perplexity's rows"
    if row.get("input_cost_per_request"):
        return "LiteLLM ignores the fee for a request"
    return None


# Of these, only DashScope has rows with `tiered_pricing`.
@pytest.mark.parametrize("provider", sorted({*_LISTED_FROM_ENVIRONMENT, "dashscope"} - {"ollama"}))
@at("2026-12-22T02:00")  # DeepSeek's peak hours, whose rates we charge all day.
def test_a_row_costs_what_litellm_makes_of_it(gateway, monkeypatch, provider):
    import litellm

    monkeypatch.setenv("VERTEXAI_LOCATION", "global")
    chance, equal, wrong = random.Random(provider), 0, []
    for name in sorted(set(gateway.price_map.listed_names(provider))):
        listing = gateway.price_map.listing(provider, name)
        row = litellm.model_cost[listing.key]
        seller = row["litellm_provider"]
        if seller.startswith(("azure_ai", "bedrock_mantle", "perplexity_")):
            continue  # Other providers, whose names begin alike.
        if listing.key == "perplexity/perplexity/sonar":
            continue  # LiteLLM takes the row of perplexity/sonar for it.
        for tariff in (each for each in listing.tariffs if each.source == "litellm"):
            for tokens in usages(tariff, chance):
                ours = rates_for([tariff], tokens.input_tokens).cost_usd(tokens)
                theirs = litellm_cost_usd(
                    seller if provider == "cohere" else provider, name, tokens
                )
                if ours == pytest.approx(theirs, rel=1e-6):
                    equal += 1
                elif ours < theirs or not why_dearer(name, row, tokens):
                    wrong.append((name, tokens, ours, theirs))

    assert wrong == []
    assert equal


RATE = st.integers(0, 10**8)
RATES = st.builds(Rates, RATE, RATE, st.none() | RATE, RATE, st.none() | RATE, RATE)
TIERS = st.builds(
    lambda first, rest: {0: first, **rest},
    RATES,
    st.dictionaries(st.integers(1, 1000), RATES, max_size=2),
)


@given(st.lists(TIERS, min_size=1, max_size=2), st.integers(0, 1000), st.integers(0, 99), st.data())
def test_the_worst_case_is_the_cost_of_the_dearest_call(tiers, most_input, most_output, data):
    tariffs = tuple(Tariff("test", each) for each in tiers)
    model = model_of("any/m", Listing("m", "any", tariffs, None, None, *[False] * 3, None, None))
    length = data.draw(st.integers(0, most_input))
    read = data.draw(st.integers(0, length))
    written = data.draw(st.integers(0, length - read))
    output = data.draw(st.integers(0, most_output))
    any_call = Tokens(length, output, read, written, data.draw(st.integers(0, output)))
    edges = {start - 1 for each in tiers for start in each if 0 < start <= most_input}
    extremes = [
        Tokens(length, most_output, read, written, thought)
        for length in (most_input, *edges)
        for read, written in [(0, 0), (length, 0), (0, length)]
        for thought in (0, most_output)
    ]

    worst_usd = model.worst_case_usd(most_input, most_output)

    assert model.cost_usd(any_call) <= worst_usd == max(map(model.cost_usd, extremes))


@pytest.mark.parametrize(
    ("name", "own", "write_usd"),
    [
        (CLAUDE, None, 6.25),
        (GPT, None, 5),
        (CLAUDE, price(4, 20), 5),
        ("proxy/Claude-Next", price(4, 20), 5),
        ("openai/gpt-6.3-astra", price(4, 20), 5),
        (GPT, price(4, 20), 4),
        (CLAUDE, price(4, 20) | {"cache_write_usd_per_million_tokens": 4}, 4),
        (GPT, price(4, 20) | {"cache_write_usd_per_million_tokens": 8}, 8),
        (CLAUDE, price(0, 0), 0),
    ],
)
def test_a_cache_write_has_a_surcharge_only_where_there_is_one(listed, name, own, write_usd):
    model = listed(name, own)

    assert model.cost_usd(Tokens(1000, 0, cache_write_tokens=1000)) == write_usd / 1000
    assert model.worst_case_usd(1000, 0) == write_usd / 1000


def test_a_model_resolved_before_a_change_of_rate_costs_the_rate_of_the_day(listed):
    call = Tokens(MILLION, MILLION, thinking_tokens=MILLION // 2)
    with at("2026-12-31T12:00"):
        model = listed(FLASH)
        assert (model.cost_usd(call), model.worst_case_usd(MILLION, MILLION)) == (4.5, 4.5)
    with at("2026-12-31T23:55"):
        assert (model.cost_usd(call), model.worst_case_usd(MILLION, MILLION)) == (4.5, 9)
    with at("2027-01-01T00:00"):
        assert (model.cost_usd(call), model.price_source) == (9, "genai-prices")


def test_where_sources_differ_each_rate_is_the_higher(listed):
    # LiteLLM has 0.28, 0.42 and 0.028. genai-prices has 0.27, 1.10 and 0.07 by day, less by night.
    assert listed("deepseek/deepseek-chat").price == Price(
        **price(0.28, 1.1), cached_input_usd_per_million_tokens=0.07
    )


def test_a_source_that_is_silent_on_the_cache_does_not_cancel_its_discount():
    assert Rates.dearest([Rates(10, 20, cache_read=1), Rates(12, 20)]).cache_read == 1


@pytest.mark.parametrize(
    ("name", "input_usd"),
    [
        ("anthropic/claude-opus-5-6", 4),
        ("anthropic/claude-sonnet-5-6", 2),
        ("anthropic/claude-sonnet-5-6-20261221", 2),
        ("bedrock/us.anthropic.claude-opus-5-6", 4.4),
        ("openai/gpt-6.3-astra", 8),
    ],
)
def test_a_model_newer_than_the_map_is_priced_and_usable(listed, name, input_usd):
    model = listed(name)

    assert model.price.input_usd_per_million_tokens == input_usd
    assert (model.price_source, model.price_date) == ("genai-prices", date(2026, 12, 21))
    assert (model.may_think, model.supports_schema) == (True, True)
    assert model.listing.context_tokens >= MILLION


@pytest.mark.parametrize(
    ("provider", "their_provider", "name"),
    [
        ("anthropic", "anthropic", "claude-opus-5.61"),
        ("gemini", "google", "gemini-3.8-flash-ultra"),
        ("gemini", "google", "gemini-3.8-flash-20270301"),
        ("deepseek", "deepseek", "deepseek-chat-v9"),
    ],
)
def test_a_look_alike_has_no_price(listed, provider, their_provider, name):
    from genai_prices import Usage, calc_price

    assert calc_price(Usage(input_tokens=1), name, provider_id=their_provider).total_price > 0
    assert listed(f"{provider}/{name}").price is None


def test_a_model_that_cannot_chat_has_no_listing(listed):
    assert listed("openai/gpt-image-1").listing is None


def test_a_region_costs_what_it_adds(listed, monkeypatch):
    def input_usd(name, **where):
        return listed(name, **where).price.input_usd_per_million_tokens

    assert input_usd(GPT, base_url="https://eu.api.openai.com/v1") == 5.5
    assert input_usd("vertex_ai/claude-opus-5-6") == 4.4
    assert input_usd("bedrock/deepseek.v3.2") == 0.62
    monkeypatch.setenv("VERTEXAI_LOCATION", "global")
    monkeypatch.setenv("AWS_REGION_NAME", "ap-northeast-1")
    assert input_usd("vertex_ai/claude-opus-5-6") == 4
    assert input_usd("bedrock/deepseek.v3.2") == 0.74


@pytest.mark.prices_age
def test_warnings_tell_of_a_coming_change_and_of_old_prices(gateway, listed):
    def warnings(day, *models):
        return gateway.price_map.warnings(models, date.fromisoformat(day))

    [change] = warnings("2026-12-29", listed(FLASH), listed(FLASH), listed(CLAUDE))
    [stale] = warnings("2027-02-20", listed(FLASH))

    assert "On 2027-01-01" in change
    assert "from $0.75 in and $3.75 out to $1.5 in and $7.5 out" in change
    assert f"{FLASH} date from 2026-12-21, 61 days ago" in stale
    assert warnings("2027-01-01", listed(FLASH)) == warnings("2027-02-19", listed(FLASH)) == []
    assert warnings("2026-12-29", listed(FLASH, price(1, 1))) == []
    assert warnings("2030-01-01", listed(FLASH, price(1, 1)), listed("openai/unheard-of")) == []


def test_the_pinned_dates_are_those_of_the_installed_packages(gateway):
    from skillgrid.llm.gateway.dated_prices import GENAI_PRICES_DATE, GENAI_PRICES_VERSION

    [parts] = [file for file in metadata.files("litellm") if file.parent.name == "sboms"]
    built_at = json.loads(parts.read_text())["metadata"]["timestamp"]
    their_data = resources.files("genai_prices").joinpath("data.py").read_text()

    assert gateway.price_map.date.isoformat() == built_at[:10], "Set LITELLM_DATE."
    assert metadata.version("genai-prices") == GENAI_PRICES_VERSION, "Set it, and its date."
    assert f"Released {GENAI_PRICES_DATE}" in their_data
