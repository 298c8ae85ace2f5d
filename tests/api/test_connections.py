import pytest

from tests.support.client import problem
from tests.support.samples import CLAUDE, GPT, JUDGE, KEYS, price
from tests.support.scripts import script


@pytest.fixture
def endpoint(start_simulator):
    return start_simulator(script(input_tokens=1000, output_tokens=100))


def connect(api, **body):
    return api.ok("POST", "/v1/connections", json=body)


def test_a_custom_endpoint_runs_alone_at_its_own_prices(api, endpoint, monkeypatch):
    for provider in KEYS:
        monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    models = [
        {"name": "org/big:q4", "price": price(2, 10), "max_output_tokens": 512},
        {"name": "small", "price": price(1, 0)},
    ]
    connect(
        api, name="lab", base_url=f"{endpoint.url}/v1/", api_key=" lab-canary-key\n", models=models
    )

    run = api.run(models=["lab/org/big:q4", "lab/small"], judge="auto")

    assert (run["judge"], run["targets"][0]["provider"]) == ("lab/small", "lab")
    assert run["cost_usd"] == pytest.approx(2 * 0.003 + 4 * 0.001)
    assert {call.api_key for call in endpoint.calls} == {"lab-canary-key"}
    assert {c.max_output_tokens for c in endpoint.calls if c.model == "org/big:q4"} == {512}
    assert [model["name"] for model in api.items("/v1/models")] == ["lab/org/big:q4", "lab/small"]


@pytest.mark.parametrize(
    ("name", "wire"), [("lab", "openai"), ("ollama", "openai"), *((k, k) for k in KEYS)]
)
def test_the_servers_key_never_goes_to_a_connections_address(
    api, endpoint, monkeypatch, name, wire
):
    monkeypatch.setenv("HOSTED_VLLM_API_KEY", "vllm-canary")
    connect(api, name=name, base_url=endpoint.url)

    api.run(models=[f"{name}/m"], judge=f"{name}/m", allow_unpriced=True)

    assert {(call.wire, call.api_key) for call in endpoint.calls} == {(wire, "none")}


def test_a_providers_name_configures_that_provider(api, simulator, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "ANTHROPIC_API_KEY" in problem(api.try_run(models=[CLAUDE]), 422, "model_not_connected")

    connect(api, name="anthropic", api_key="our-own-key")

    assert api.run(models=[CLAUDE])["cost_usd"] > 0
    assert {call.api_key for call in simulator.calls} == {"our-own-key"}


def test_a_known_model_behind_a_gateway_keeps_its_maker_but_not_its_price(api, endpoint):
    connect(api, name="proxy", base_url=endpoint.url)

    run = api.start(models=["proxy/claude-opus-4-7", "gpt-5.5"], allow_unpriced=True)

    assert [target["provider"] for target in run["targets"]] == ["anthropic", "openai"]
    assert run["estimate"]["unpriced_models"] == ["proxy/claude-opus-4-7"]


def test_connections_can_come_from_a_setting(serve, endpoint):
    models = [{"name": "m", "price": price(0, 0)}]
    api = serve(connections=[{"name": "lab", "base_url": endpoint.url, "models": models}])

    assert api.run(models=["lab/m"], judge="lab/m")["cost_usd"] == 0


@pytest.mark.both_databases
def test_keys_are_write_only_and_replacing_a_connection_drops_its_key(api, endpoint):
    stored = connect(api, name="lab", base_url=endpoint.url, api_key="lab-canary-key")

    assert stored["has_api_key"]
    assert "canary" not in str([stored, api.items("/v1/connections")])
    assert not connect(api, name="lab", base_url=f"{endpoint.url}/other")["has_api_key"]
    assert api.delete("/v1/connections/lab").status_code == 204
    problem(api.get("/v1/connections/lab"), 404, "connection_not_found")


def test_bad_connections_are_refused_without_echoing_the_key(api):
    for body, code in [
        ({"name": "lab", "api_key": "canary"}, "base_url_required"),
        ({"name": "bedrock", "api_key": "canary"}, "base_url_required"),
        ({"name": "a/b", "api_key": "canary"}, "invalid_request"),
        ({"name": "lab", "base_url": "http://user:canary@127.0.0.1/"}, "invalid_request"),
        ({"name": "lab", "base_url": "file:///canary"}, "invalid_request"),
        ({"name": "openai", "api_key": "canary\r\nX-More: 1"}, "invalid_request"),
    ]:
        response = api.post("/v1/connections", json=body)
        problem(response, 422, code)
        assert "canary" not in response.text


def test_models_are_the_connected_ones_that_are_not_retired(api, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")

    models = {model["name"]: model for model in api.items("/v1/models")}

    assert models[GPT]["price"] == price(5, 30)
    assert (models[JUDGE]["fit_to_judge"], models[GPT]["fit_to_judge"]) == (True, False)
    assert {model["connection"] for model in models.values()} == {"anthropic", "openai"}
    assert not {"openai/gpt-4-0613", "openai/text-embedding-3-small"} & models.keys()
