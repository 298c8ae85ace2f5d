"""The free checkup, and the job that tries models."""

import json
from base64 import b64encode
from datetime import UTC, datetime, timedelta

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support import network
from tests.support.client import problem
from tests.support.doctor import checkup, finding, statuses, try_models
from tests.support.samples import CLAUDE, GPT, JUDGE, KEYS, MODELS, price
from tests.support.scripts import says

pytestmark = pytest.mark.usefixtures("plain_network")


@pytest.fixture(autouse=True)
def _working_models(simulator):
    simulator.script = default_script


@pytest.fixture
def dead_address():
    with network.dead_address() as address:
        yield address


def connect(api, simulator, *models):
    connection = {"name": "local", "base_url": simulator.url, "models": models}
    api.ok("POST", "/v1/connections", json=connection)


@pytest.mark.both_databases
def test_the_checkup_covers_each_subject_and_calls_no_model(api, simulator):
    found = checkup(api)

    for name in ("data_folder", "database", "proxy", "certificates"):
        assert finding(found, name)["status"] == "ok"
    assert [finding(found, "key", name)["status"] for name in KEYS] == ["ok"] * 3
    assert {"sandbox", "prices"} <= {each["name"] for each in found["findings"]}
    assert simulator.calls == []


def test_with_no_key_it_says_what_to_set(api, monkeypatch):
    for provider in KEYS:
        monkeypatch.delenv(f"{provider.upper()}_API_KEY")

    found = checkup(api)

    assert found["status"] == "warning"
    assert "ANTHROPIC_API_KEY" in finding(found, "key")["mend"]
    problem(api.post("/v1/doctor"), 422, "nothing_to_try")


def test_a_key_pasted_with_its_quotes_fails(api, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", '"sk-canary-2"')

    found = checkup(api)

    assert (found["status"], finding(found, "key", "openai")["status"]) == ("failed", "failed")
    assert "canary" not in json.dumps(found)


def test_a_sandbox_that_is_off_is_a_warning(serve):
    sandbox = finding(checkup(serve(shell=False)), "sandbox")

    assert (sandbox["status"], sandbox["mend"]) == ("warning", "Unset SKILLGRID_SHELL.")


@pytest.mark.parametrize(("days", "status"), [(60, "ok"), (61, "warning")])
def test_old_prices_are_a_warning(api, monkeypatch, gateway, days, status):
    priced_on = gateway.price_map.date
    start = datetime.combine(priced_on, datetime.min.time(), UTC)
    monkeypatch.setattr("skillgrid.doctor.prices.now", lambda: start + timedelta(days=days))

    prices = finding(checkup(api), "prices")

    assert prices["status"] == status
    assert f"{priced_on}, {days} days ago" in prices["found"]


def test_a_model_with_no_price_is_named_and_tried_only_if_allowed(api, simulator):
    connect(api, simulator, {"name": "qwen3"})

    assert "local/qwen3" in finding(checkup(api), "unpriced_models")["found"]
    assert "local/qwen3" in api.ok("POST", "/v1/doctor/estimate")["warnings"][0]
    assert api.post("/v1/doctor", json={"models": ["local/qwen3"]}).status_code == 402
    assert finding(try_models(api, allow_unpriced=True), "call", "local/qwen3")["status"] == "ok"


def test_a_project_learns_nothing_of_the_server_or_of_other_projects(
    serve, sign_in, tmp_path, monkeypatch, dead_address
):
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:canary-password@{dead_address}")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    monkeypatch.setenv("AZURE_API_KEY", "canary-azure")
    api = serve(server_key_projects=["default"])
    (tmp_path / "data/prices.json").write_text("{")
    operator, reader, guest = sign_in(api), sign_in(api, scope="read"), sign_in(api, "guests")
    operator.ok("POST", "/v1/connections", json={"name": "mistral", "api_key": "canary-mistral"})

    def shown(client):
        text = json.dumps(checkup(client)).replace("npm install -g @openai/codex", "")
        words = ("canary", str(tmp_path), dead_address, "mistral", "openai", "azure")
        return [word for word in words if word in text]

    assert shown(operator) == [str(tmp_path), dead_address, "mistral", "openai", "azure"]
    assert shown(reader) == ["mistral", "openai", "azure"]
    assert shown(guest) == []
    assert finding(checkup(guest), "price_file")["status"] == "warning"
    assert api.get("/v1/doctor").status_code == 401
    assert reader.post("/v1/doctor").status_code == 403
    problem(guest.post("/v1/doctor", json={"models": [GPT]}), 422, "model_not_connected")


@pytest.mark.both_databases
def test_each_model_gets_two_calls_which_are_billed_to_the_project(api, simulator):
    job = api.job("/v1/doctor", models=MODELS)

    assert statuses(job["result"]) == ["ok"] * 9
    assert all(each["simulated"] for each in job["result"]["findings"])
    assert (len(simulator.calls), job["spend"]["calls"]) == (6, 6)
    assert 0 < job["cost_usd"] < job["estimate"]["budget_usd"] < 1
    assert api.items("/v1/jobs") == []
    assert [each["id"] for each in api.items("/v1/jobs", type="doctor")] == [job["id"]]


def test_by_default_every_key_and_each_declared_model_is_tried(api, simulator, monkeypatch):
    monkeypatch.setenv("MISTRAL_API_KEY", "canary-mistral")
    monkeypatch.setenv("MISTRAL_API_BASE", simulator.url)
    connect(api, simulator, *({"name": name, "price": price(0, 0)} for name in ("one", "two")))

    tried = {each["about"] for each in try_models(api)["findings"]}

    assert {name.partition("/")[0] for name in tried} == {*KEYS, "mistral", "local"}
    assert {"local/one", "local/two"} <= tried


def test_a_budget_that_covers_no_call_sends_none(api, simulator):
    refused = api.post("/v1/doctor", json={"models": [CLAUDE], "budget_usd": 0.0001})

    assert (refused.status_code, simulator.calls) == (402, [])


def test_a_refused_key_costs_one_call_and_hides_no_other_model(api, simulator):
    def refuse_openai(call):
        refusal = Refusal(401, f"Incorrect API key provided: {call.api_key}")
        return refusal if call.wire == "openai" else default_script(call)

    simulator.script = refuse_openai

    found = try_models(api, GPT, JUDGE)

    assert statuses(found) == ["failed", "skipped", "skipped", "ok", "ok", "ok"]
    assert "connection add" in finding(found, "call", GPT)["mend"]
    assert "canary" not in json.dumps(found)
    assert len(simulator.calls) == 3


AS_TEXT = Completion(
    '<tool_call>{"name": "note_word", "arguments": {"word": "kettle"}}</tool_call>'
)


@pytest.mark.parametrize(
    ("to_tools", "to_schema", "expected", "said"),
    [
        (Completion("Kettle."), None, ["ok", "failed", "ok"], "it answered 'Kettle.'"),
        (AS_TEXT, None, ["ok", "failed", "ok"], "wrote the call as text"),
        (Refusal(400, "tools need --jinja"), None, ["ok", "failed", "ok"], "tools need --jinja"),
        (None, says(word="kettle"), ["ok", "ok", "warning"], "ignores it"),
        (None, Completion("Kettle."), ["ok", "ok", "failed"], "another model as the judge"),
        (Refusal(400, "No."), Refusal(400, "No."), ["failed", "skipped", "skipped"], "chat model"),
        (Refusal(402), None, ["failed", "skipped", "skipped"], "Add credit"),
    ],
)
def test_what_a_model_cannot_do_is_told_apart(api, simulator, to_tools, to_schema, expected, said):
    connect(api, simulator, {"name": "qwen3", "price": price(0, 0)})
    simulator.script = lambda call: (to_tools if call.tools else to_schema) or default_script(call)

    found = try_models(api, "local/qwen3")

    assert statuses(found) == expected
    assert said in json.dumps(found)


@pytest.fixture
def private_endpoint(simulator, tmp_path, monkeypatch):
    """Anthropic over HTTPS, with a certificate that no public authority has signed."""
    certificate = network.write_certificate(tmp_path / "private.pem")
    with network.endpoint(network.passing_to(simulator), certificate) as endpoint:
        monkeypatch.setenv("ANTHROPIC_API_BASE", endpoint.url)
        endpoint.certificate = certificate
        yield endpoint


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "SSL_VERIFY"])
def test_a_private_authority_is_trusted_once_its_bundle_is_named(
    api, private_endpoint, monkeypatch, variable
):
    assert "SSL_CERT_FILE" in finding(try_models(api, JUDGE), "call", JUDGE)["mend"]

    monkeypatch.setenv(variable, str(private_endpoint.certificate))

    assert f"{variable} names is trusted" in finding(checkup(api), "certificates")["found"]
    assert statuses(try_models(api, JUDGE)) == ["ok"] * 3


@pytest.mark.parametrize(("content", "said"), [(None, "No such file"), ("Hi", "no certificate")])
def test_a_bad_bundle_fails(api, tmp_path, monkeypatch, content, said):
    if content:
        (tmp_path / "bundle.pem").write_text(content)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "bundle.pem"))

    certificates = finding(checkup(api), "certificates")

    assert (certificates["status"], said in certificates["found"]) == ("failed", True)


def test_calls_go_through_the_proxy_that_it_reports(serve, private_endpoint, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(private_endpoint.certificate))
    login = "Basic " + b64encode(b"me:canary-password").decode()
    with network.proxy(private_endpoint, login) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:canary-mistyped@"))
        api = serve()
        assert finding(checkup(api), "proxy", "HTTPS_PROXY")["status"] == "ok"
        assert proxy.received == []

        refused = finding(try_models(api, JUDGE), "call", JUDGE)
        assert "login" in refused["mend"]
        assert "canary" not in json.dumps(refused)

        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:canary-password@"))
        assert statuses(try_models(api, JUDGE)) == ["ok"] * 3


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("http://me:canary-password@{}", "cannot be reached"),
        ("{}", "cannot be reached"),
        ("socks5://{}", "not the URL"),
        ("http://me:canary/password@{}", "not the URL"),
    ],
)
def test_a_proxy_that_cannot_be_used_fails(api, monkeypatch, dead_address, value, said):
    monkeypatch.setenv("HTTPS_PROXY", value.format(dead_address))

    proxy = finding(checkup(api), "proxy", "HTTPS_PROXY")

    assert (proxy["status"], said in proxy["found"]) == ("failed", True)
    assert "canary" not in json.dumps(proxy)


def test_a_proxy_that_calls_to_providers_ignore_is_a_warning(api, monkeypatch, dead_address):
    monkeypatch.setenv("ALL_PROXY", f"http://{dead_address}")

    proxy = finding(checkup(api), "proxy")

    assert (proxy["status"], "HTTPS_PROXY" in proxy["mend"]) == ("warning", True)
