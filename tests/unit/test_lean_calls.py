"""The shortcuts through LiteLLM change neither what is sent nor how the reply is read."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from copy import deepcopy
from datetime import date
from itertools import product

import pytest

from skillgrid.llm.messages import object_schema
from skillgrid.llm.rates import Rates, Tariff, dearest_tariff, rates_for, worst_case_usd
from skillgrid.outbound.sessions import Outbound
from skillgrid.simulator.exchange import Completion
from skillgrid.simulator.server import Simulator

TOOL = {"name": "boil", "description": "Boil.", "parameters": object_schema(c={"type": "string"})}
SAID = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "How long?"}]
CHAT = {"messages": SAID, "tools": [{"type": "function", "function": TOOL}], "max_tokens": 100}
RESPONSES = {"input": SAID, "tools": [{"type": "function", **TOOL}], "store": False}


class RecordingOutbound(Outbound):
    def __init__(self):
        super().__init__()
        self.sent = []

    async def fetch(self, reach, request, tls=None):
        self.sent.append((request.url, dict(request.headers), request.content))
        return await super().fetch(reach, request, tls)


class CountingExecutor(ThreadPoolExecutor):
    used = 0

    def submit(self, *arguments, **options):
        self.used += 1
        return super().submit(*arguments, **options)


@pytest.fixture(scope="module")
def provider(gateway):
    with Simulator(lambda _: Completion("Two minutes.")).running() as simulator:
        yield simulator


@pytest.mark.parametrize(
    ("model", "path", "function", "arguments"),
    [
        ("openai/gpt-4.1", "/v1", "acompletion", CHAT),
        ("openai/gpt-5", "/v1", "aresponses", RESPONSES),
        ("anthropic/claude-sonnet-4-5", "", "acompletion", CHAT),
        ("gemini/gemini-2.5-flash", "/v1beta", "acompletion", CHAT),
        ("hosted_vllm/kettle", "/v1", "acompletion", CHAT),
        ("openrouter/openai/gpt-4.1", "/v1", "acompletion", CHAT),
    ],
)
def test_a_lean_call_sends_and_reads_the_same(provider, model, path, function, arguments):
    import litellm

    from skillgrid.llm.gateway.exchange import Exchange
    from skillgrid.llm.gateway.lean import lean_call

    async def call(block):
        outbound, executor = RecordingOutbound(), CountingExecutor()
        asyncio.get_running_loop().set_default_executor(executor)
        where = {"model": model, "api_base": provider.url + path, "api_key": "simulated"}
        with Exchange(outbound, None).carrying(), block:
            result = await getattr(litellm, function)(**where, **deepcopy(arguments))
        await outbound.close()
        text = result.output_text if arguments is RESPONSES else result.choices[0].message.content
        return outbound.sent, text, executor.used

    whole_sent, whole_text, whole_threads = asyncio.run(call(nullcontext()))
    lean_sent, lean_text, lean_threads = asyncio.run(call(lean_call(on_loop=True)))

    assert len(lean_sent) == 1
    assert lean_sent == whole_sent
    assert lean_text == whole_text == "Two minutes."
    assert lean_threads < whole_threads


@pytest.mark.usefixtures("gateway")
def test_a_provider_that_counts_tokens_still_gets_a_tokenizer(monkeypatch):
    from litellm import main

    from skillgrid.llm.gateway.lean import lean_call

    loads = []
    with lean_call(on_loop=False):
        tokenizer = main._get_encoding()
    monkeypatch.setattr(tokenizer, "load", lambda: loads.append(1) or "tea")

    assert not loads
    assert tokenizer.encode() == b"tea"


def test_the_dearest_tariff_prices_as_its_sources_do_together():
    tariffs = [
        Tariff("one", {0: Rates(2, 9, cache_read=1), 100: Rates(4, 12)}, date.min),
        Tariff("other", {0: Rates(3, 8, thinking=10), 50: Rates(1, 20, request=7)}),
    ]
    dearest = dearest_tariff(tariffs)

    for read, written in product([0, 49, 50, 99, 100, 500], [0, 30]):
        assert dearest.rates(read) == rates_for(tariffs, read)
        assert worst_case_usd([dearest], read, written) == worst_case_usd(tariffs, read, written)
