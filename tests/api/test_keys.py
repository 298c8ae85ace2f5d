"""Stored secrets: encrypted, rotatable, and tied to their address."""

import sqlite3
from contextlib import closing

import pytest

from skillgrid.server.process import background_server
from skillgrid.settings import Settings
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import Client, problem
from tests.support.postgres import query
from tests.support.samples import CLAUDE, probes
from tests.support.scripts import in_turn, script


def everything_stored(database_url, data_dir):
    if database_url:
        return query(database_url, "SELECT schema_to_xml('public', true, false, '')::text")[0][0]
    with closing(sqlite3.connect(data_dir / "skillgrid.db")) as database:
        return "\n".join(database.iterdump())


@pytest.mark.both_databases
def test_no_secret_is_stored_in_the_clear(
    serve, sign_in, simulator, receiver, database_url, tmp_path
):
    team = sign_in(serve(webhook_allow_private=True))
    secret = team.ok("POST", "/v1/webhooks", json={"url": receiver.url})["secret"]
    connection = {"name": "anthropic", "base_url": simulator.url, "api_key": "their-canary-key"}
    team.ok("POST", "/v1/connections", json=connection)
    team.run(models=[CLAUDE])

    stored = everything_stored(database_url, tmp_path / "data")

    assert {call.api_key for call in simulator.calls} == {"their-canary-key"}
    assert simulator.url in stored
    token = team.headers["authorization"].removeprefix("Bearer ")
    assert [each for each in ("canary", secret, token) if each in stored] == []


@pytest.mark.both_databases
def test_the_encryption_key_can_be_rotated(gateway, operator, simulator, receiver, database_url):
    old, new = operator("secrets", "new-key"), operator("secrets", "new-key")

    def server(*keys):
        return background_server(Settings(database_url=database_url, secret_keys=keys))

    with server(old) as url, Client(url) as api:
        api.ok("POST", "/v1/connections", json={"name": "anthropic", "api_key": "their-canary-key"})
        secret = api.ok("POST", "/v1/webhooks", json={"url": receiver.url})["secret"]
    with server(new) as url, Client(url) as api:
        assert "SKILLGRID_SECRET_KEYS" in problem(
            api.try_run(models=[CLAUDE]), 422, "model_not_connected"
        )

    assert "2 secrets" in operator("secrets", "rotate", secret_keys=f"{new},{old}")

    with server(new) as url, Client(url) as api:
        assert api.run(models=[CLAUDE])["report"]["result"] == "passed"
        assert receiver.wait_for(1).verified(secret)["type"] == "run.completed"


def test_a_key_does_not_follow_the_servers_base_url(api, sign_in, simulator, monkeypatch):
    key_only = {"name": "anthropic", "api_key": "their-canary-key"}
    monkeypatch.delenv("ANTHROPIC_API_BASE")
    api.ok("POST", "/v1/connections", json=key_only)

    monkeypatch.setenv("ANTHROPIC_API_BASE", simulator.url)

    assert "base_url" in problem(api.try_run(models=[CLAUDE]), 422, "model_not_connected")
    assert api.ok("POST", "/v1/connections", json=key_only)["base_url"] == simulator.url
    problem(sign_in(api).post("/v1/connections", json=key_only), 422, "base_url_required")


def test_openai_behind_a_connection_is_sent_its_own_name_for_the_token_limit(api, simulator):
    api.ok("POST", "/v1/connections", json={"name": "openai", "base_url": simulator.url})

    api.run(models=["openai/gpt-4.1"], max_output_tokens=8192)

    assert simulator.calls[0].body["max_completion_tokens"] == 8192
    assert "max_tokens" not in simulator.calls[0].body


@pytest.mark.parametrize("key", ["hunter2abc", "abcd/EFGH+1234/ijkl"])
def test_a_projects_key_is_removed_however_it_is_echoed(api, simulator, key):
    api.ok("POST", "/v1/connections", json={"name": "openai", "api_key": key})
    escaped = Refusal(400, raw_body='{"detail": "bad %s"}' % key.replace("/", "\\/"))  # noqa: UP031
    simulator.script = script(in_turn(Completion(key), escaped))

    trials = api.trials(api.run(cases=probes(0, 2), concurrency=1))

    assert str(trials).count("[redacted]") >= 2
    assert key[:4] not in str([(trial["output"], trial["error"]) for trial in trials])
