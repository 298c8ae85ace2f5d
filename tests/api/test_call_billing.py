"""One try sends one billable request at most, and a call is free or priced only on proof."""

import json

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support import network
from tests.support.samples import CLAUDE, GEMINI, GPT, KEYS, check, price, probes, skill_md, task
from tests.support.scripts import script

FORMATS = [CLAUDE, GPT, "openai/gpt-4o", GEMINI, "azure/gpt-4o", "lab/kettle"]
BASE_VARIABLES = {"fireworks_ai": "FIREWORKS_API_BASE", "mistral": "MISTRAL_AZURE_API_BASE"}


@pytest.fixture
def api_settings():
    return {"max_retries": 0, "max_targets": len(FORMATS)}


@pytest.fixture
def run_on_every_format(api, simulator, monkeypatch):
    monkeypatch.setenv("AZURE_API_KEY", "az-canary")
    monkeypatch.setenv("AZURE_API_BASE", simulator.url)
    monkeypatch.setenv("AZURE_API_VERSION", "2025-04-01-preview")
    models = [{"name": "kettle", "price": price(1, 20)}]
    api.ok(
        "POST", "/v1/connections", json={"name": "lab", "base_url": simulator.url, "models": models}
    )

    def run(reply):
        simulator.script = script(reply)
        finished = api.run(kind="trigger", cases=probes(0, 1), models=FORMATS, repeats=1)
        assert len(simulator.calls) == len(FORMATS)
        return finished

    return run


def unconfirmed(api):
    usage = api.items("/v1/usage")
    return {row["model"] for row in usage if row["unconfirmed_cost_usd"] > 0}


@pytest.mark.parametrize(
    "reply",
    [
        *(
            pytest.param(Completion("Oil.", damage=damage), id=damage)
            for damage in ("breaks_off", "dropped", "gateway_timeout", "gateway_error", "garbled")
        ),
        pytest.param(Refusal(502, raw_body="Bad Gateway"), id="proxy"),
        pytest.param(Refusal(502), id="502"),
        pytest.param(Refusal(504), id="504"),
        pytest.param(Refusal(408), id="408"),
        pytest.param(Refusal(200, raw_body='{"error": {"message": "Down"}}'), id="error_in_200"),
    ],
)
def test_a_call_that_may_have_been_billed_is_unconfirmed(api, run_on_every_format, reply):
    run = run_on_every_format(reply)

    assert run["progress"]["ungraded"] == len(FORMATS)
    assert unconfirmed(api) == set(FORMATS)


@pytest.mark.parametrize("damage", ["no_usage", "no_input_count", "no_output_count"])
def test_an_answer_without_whole_usage_counts_but_has_no_known_cost(
    api, run_on_every_format, damage
):
    run = run_on_every_format(Completion("Oil the chain.", damage=damage))

    outcomes = [(trial["outcome"], trial["cost_usd"]) for trial in api.trials(run)]
    assert outcomes == [("passed", None)] * len(FORMATS)
    assert unconfirmed(api) == set(FORMATS)


def test_claudes_usage_needs_its_cache_counts_if_anything_was_marked(api, simulator):
    simulator.script = script(Completion("Oil it.", damage="no_cache_counts"))
    request = {"kind": "regression", "cases": [task(check("contains", text="Oil"))]}
    long_skill = {"content": skill_md(body="Mind the water. " * 1000)}

    unmarked = api.run(**request, models=[CLAUDE])
    assert unmarked["cost_usd"] == pytest.approx(simulator.ledger.total_usd)
    marked = api.run(**request, models=[CLAUDE], skill=long_skill)
    assert marked["cost_usd"] is None
    assert marked["spend"]["unconfirmed_cost_usd"] > simulator.ledger.total_usd


@pytest.mark.parametrize(
    "refusal",
    [
        Refusal(400, "messages.1.content.0: Invalid `signature` in `thinking` block"),
        Refusal(422),
        Refusal(429),
        Refusal(500),
        Refusal(503, raw_body="<html>Service Unavailable</html>"),
        Refusal(200, raw_body='{"error": {"code": 429, "message": "Slow down"}}'),
    ],
    ids=lambda refusal: str(refusal.status),
)
def test_a_refusal_is_free_and_is_not_resent(api, run_on_every_format, refusal):
    run = run_on_every_format(refusal)

    assert (run["cost_usd"], unconfirmed(api)) == (0, set())


@pytest.mark.parametrize(
    "provider",
    [
        *("cerebras", "cohere", "deepinfra", "deepseek", "fireworks_ai", "groq", "hosted_vllm"),
        *("mistral", "moonshot", "openrouter", "perplexity", "sambanova", "together_ai", "xai"),
    ],
)
def test_other_providers_replies_pass_through_the_exchange(api, receiver, monkeypatch, provider):
    receiver.statuses = [503]
    variable = BASE_VARIABLES.get(provider, f"{provider.upper()}_API_BASE")
    monkeypatch.setenv(variable, receiver.url)
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "canary-4")
    # Should LiteLLM rename that variable, the call still stays on this machine.
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{receiver.port}")
    target = {"model": f"{provider}/kettle", "client": "inline"}

    trial = api.only_trial(models=[target], allow_unpriced=True)

    assert "HTTP 503" in trial["error"]["detail"]
    assert len(receiver.received) == 1


@pytest.mark.parametrize("own_handler", ["true", "false"])
def test_openais_sdk_and_litellms_handler_send_the_same_request_once(
    api, receiver, monkeypatch, own_handler
):
    monkeypatch.setenv("EXPERIMENTAL_OPENAI_BASE_LLM_HTTP_HANDLER", own_handler)
    monkeypatch.setenv("OPENAI_API_BASE", receiver.url)
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj_tea")
    receiver.statuses = [500]

    api.run(kind="trigger", models=["openai/gpt-4o"], repeats=1)

    [request] = receiver.received
    assert ("x-stainless-lang" in request.headers) == (own_handler == "false")
    assert request.headers["openai-project"] == "proj_tea"
    assert json.loads(request.body).keys() == {
        "model",
        "messages",
        "tools",
        "max_completion_tokens",
    }


def test_the_servers_openai_account_is_not_named_to_a_connection(api, receiver, monkeypatch):
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj_tea")
    monkeypatch.setenv("OPENAI_ORGANIZATION", "org_tea")
    receiver.statuses = [500]
    api.ok("POST", "/v1/connections", json={"name": "openai", "base_url": receiver.url})

    api.run(kind="trigger", models=[GPT, "openai/gpt-4o"], repeats=1)

    assert len(receiver.received) == 2
    assert not any(word in str(receiver.received) for word in ("_tea", "canary"))


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
@pytest.mark.usefixtures("plain_network")
def test_a_call_that_a_proxy_or_a_certificate_stops_is_free(
    api, simulator, tmp_path, monkeypatch, variable
):
    certificate = network.write_certificate(tmp_path / "private.pem")
    request = {"cases": probes(0, 1), "models": [CLAUDE, GPT, GEMINI]}
    with (
        network.endpoint(network.passing_to(simulator), certificate) as endpoint,
        network.proxy(endpoint, "Basic bWU6dGVh") as proxy,
    ):
        for provider in KEYS:
            monkeypatch.setenv(f"{provider.upper()}_API_BASE", endpoint.url)
        untrusted = api.run(**request)
        (tmp_path / "empty.pem").write_text("No certificate.")
        monkeypatch.setenv(variable, str(tmp_path / "empty.pem"))
        no_bundle = api.run(**request)
        monkeypatch.setenv(variable, str(certificate))
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        not_logged_in = api.run(**request)
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:tea@"))
        through = api.run(**request)

    runs = (untrusted, no_bundle, not_logged_in, through)
    assert [run["progress"]["passed"] for run in runs] == [0, 0, 0, 3]
    assert (len(simulator.calls), unconfirmed(api)) == (3, set())
