"""Local mode, tokens, and the walls between projects."""

import json
import re

import pytest

from skillgrid.simulator.exchange import Completion
from tests.support.client import Client, eventually, problem
from tests.support.processes import ROOT
from tests.support.samples import GPT, JUDGE, probes, run_request, skill_md
from tests.support.scripts import agent, script, writes

PATHS = json.loads((ROOT / "openapi/openapi.json").read_text())["paths"]
OPERATIONS = [
    (method.upper(), path, operation)
    for path, methods in PATHS.items()
    for method, operation in methods.items()
    if path.startswith("/v1/")
]
BODIES = {
    "review_trial": {"outcome": "failed"},
    "create_suite": {"name": "s"},
    "create_case": {"prompt": "Tea?"},
    "accept_suggestions": {"suggestion_ids": []},
    **{
        f"{start}{name}": {"models": [GPT]}
        for start in ("", "estimate_")
        for name in ("optimize_description", "assess_skill", "trim_skill")
    },
    **{
        name: {"case_keys": ["k"], "approver": "a"}
        for name in ("graduate_cases", "roll_back_cases")
    },
    "update_connection": {"models": []},
    "reorder_cases": {"case_keys": []},
}
QUERIES = {
    "/v1/jobs/{job_id}/edited-skill": "?suggestion_id=1",
    "/v1/jobs/{job_id}/evidence": "?target=x&figure=lift",
    "/v1/models/check": "?name=a/b",
}
# What these say to the owner of a job that has no such thing.
CONFLICTS = {
    "edited-skill": "no_suggestions",
    "accepted": "no_suggestions",
    "evidence": "no_assessment",
    "passages": "no_sections",
}
SCOPES = ["read", "run", "admin"]


def test_local_mode_refuses_foreign_hosts_and_origins(serve, simulator):
    api = serve(cors_origins=["http://localhost:3000/", "*"])

    def post(**headers):
        return api.post("/v1/estimates", json=run_request(), headers=headers)

    for host in ("evil.test", "localhost.evil.test:8000", "[", ""):
        problem(post(Host=host), 403, "foreign_host")
    for origin in ("https://evil.test", "null", "http://localhost:9999", "*"):
        problem(post(Origin=origin), 403, "foreign_origin")
    for headers in (
        {"Host": "[::1]:80"},
        {"Origin": str(api.base_url).rstrip("/")},
        {"Origin": "http://localhost:3000"},
    ):
        assert post(**headers).status_code == 200


def test_cors_lets_the_listed_origins_read_replies_and_refusals(serve, sign_in):
    api = serve(cors_origins=["https://app.test"])
    team = sign_in(api)
    asks = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }

    def allowed(client, method, origin, **headers):
        response = client.request(method, "/v1/runs", headers={"Origin": origin, **headers})
        return response.status_code, response.headers.get("access-control-allow-origin")

    assert allowed(api, "OPTIONS", "https://app.test", **asks) == (200, "https://app.test")
    assert allowed(api, "GET", "https://app.test") == (401, "https://app.test")
    assert allowed(team, "GET", "https://evil.test", Host="grid.test") == (200, None)


@pytest.mark.both_databases
def test_the_first_token_ends_local_mode_for_good_and_keeps_the_data(api, operator, sign_in):
    run = api.run()

    team = sign_in(api)

    assert team.now(run) == run
    token = team.headers["authorization"].removeprefix("Bearer ")
    listed = operator("token", "list")
    assert token not in listed
    operator("token", "revoke", re.search(r"token_\w+", listed)[0])
    problem(team.get("/v1/runs"), 401, "invalid_token")
    problem(api.get("/v1/runs"), 401, "token_required")
    assert [api.get(path).status_code for path in ("/healthz", "/metrics", "/docs")] == [200] * 3


def test_every_route_needs_a_token_with_its_scope(api, sign_in):
    members = {scope: sign_in(api, scope=scope) for scope in SCOPES}

    for method, template, operation in OPERATIONS:
        path, [[needed]] = re.sub(r"\{\w+\}", "1", template), operation["security"][0].values()
        refusal = api.request(method, path)
        problem(refusal, 401, "token_required")
        assert refusal.headers["www-authenticate"] == "Bearer"
        for scope, member in members.items():
            refused = member.request(method, path).status_code == 403
            assert refused == (SCOPES.index(scope) < SCOPES.index(needed)), (method, path, scope)
        harmless = method == "GET" or template.endswith(
            (
                "/estimate",
                "/estimates",
                "/lint",
                "previews",
                "/read",
                "/stream-token",
                "/status",
                "/lint/folder",
            )
        )
        assert harmless or needed != "read", (method, path)


def test_no_route_shows_or_touches_another_projects_anything(serve, simulator, sign_in, receiver):
    api = serve(server_key_projects=["ours", "theirs"], webhook_allow_private=True)
    ours, theirs = sign_in(api, "ours"), sign_in(api, "theirs")
    webhook = ours.ok(
        "POST", "/v1/webhooks", json={"url": receiver.url, "events": ["run.completed"]}
    )
    ours.ok(
        "POST",
        "/v1/connections",
        json={"name": "our-lab", "base_url": receiver.url, "models": [{"name": "m"}]},
    )
    simulator.script = script(target=agent(writes("our-file", "Ours")))
    run = ours.run(workspace=True)
    receiver.wait_for(1)
    suite = ours.ok(
        "POST",
        f"/v1/skills/{run['skill_id']}/suites",
        json={"name": "s", "cases": [{"key": "our-case", "prompt": "Tea?"}]},
    )
    batch = {"skills": ["tea-timer"], "models": [GPT], "judge": JUDGE, "budget_usd": 1}
    ours.suite({"id": run["skill_id"]}, probes(0, 1))
    ids = {
        "batch_id": ours.batch(**batch)["id"],
        "schedule_id": ours.ok(
            "POST", "/v1/schedules", json={"cron": "0 3 * * *", "batch": batch, "paused": True}
        )["id"],
        "suite_id": suite["id"],
        "case_key": "our-case",
        "path": "our-file",
        "job_id": ours.ok("POST", "/v1/judges/check", json={"model": GPT, "max_calls": 1})["id"],
        "run_id": run["id"],
        "skill_id": run["skill_id"],
        "version": 1,
        "trial_id": ours.trials(run)[0]["id"],
        "name": "our-lab",
        "webhook_id": webhook["id"],
        "delivery_id": ours.items(f"/v1/webhooks/{webhook['id']}/deliveries")[0]["id"],
    }
    telltales = [value for value in ids.values() if isinstance(value, str)]

    for method, template, operation in OPERATIONS:
        path = template.format(**ids) + QUERIES.get(template, "")
        if "{" in template or template == "/v1/comparisons":
            if path == template:
                path += f"?base={run['id']}&head={run['id']}"
            body = BODIES.get(operation["operationId"], {}) if "requestBody" in operation else None
            response = theirs.request(method, path, json=body)
            assert response.status_code == 404, (method, path)
            if conflict := CONFLICTS.get(template.rpartition("/")[2]):
                problem(ours.get(path), 409, conflict)
            else:
                assert method != "GET" or ours.get(path).is_success
        elif method == "GET":
            shown = theirs.get(path)
            assert shown.is_success
            assert not any(telltale in shown.text for telltale in telltales), path

    assert (theirs.items("/v1/usage"), theirs.ok("GET", "/v1/project")["month_spent_usd"]) == (
        [],
        0,
    )
    problem(theirs.try_run(skill={"id": run["skill_id"]}), 404, "skill_not_found")
    problem(theirs.try_run(cases=None, suite_id=suite["id"]), 404, "suite_not_found")
    problem(theirs.post("/v1/comparisons/confirm", json={"head": run["id"]}), 404, "run_not_found")
    problem(theirs.post("/v1/batches", json=batch), 404, "skill_not_found")
    problem(
        theirs.post("/v1/collisions", json={"skills": [run["skill_id"]], "models": [GPT]}),
        404,
        "skill_not_found",
    )
    problem(theirs.try_run(reference_run_id=run["id"]), 404, "run_not_found")
    problem(theirs.try_run(models=["our-lab/m"]), 422, "unknown_model")
    own_hook = theirs.ok(
        "POST", "/v1/webhooks", json={"url": receiver.url, "events": ["run.failed"]}
    )
    borrowed = f"/v1/webhooks/{own_hook['id']}/deliveries/{ids['delivery_id']}/redeliver"
    problem(theirs.post(borrowed), 404, "delivery_not_found")
    assert theirs.run(skill={"content": skill_md()})["skill_id"] != run["skill_id"]
    assert len(ours.items(f"/v1/webhooks/{webhook['id']}/deliveries")) == 1
    assert ours.now(run) == run


def test_a_judges_record_counts_only_the_projects_own_reviews(serve, sign_in):
    api = serve(server_key_projects=["ours"])
    ours, theirs = sign_in(api, "ours"), sign_in(api, "theirs")
    trial = ours.only_trial(kind="regression", cases=[{"prompt": "Tea?", "checks": ["Is kind"]}])

    ours.ok("POST", f"/v1/trials/{trial['id']}/review", json={"outcome": "failed"})

    assert (len(ours.items("/v1/judges")), theirs.items("/v1/judges")) == (1, [])


@pytest.mark.both_databases
def test_a_stream_token_opens_one_runs_events_and_nothing_else(serve, sign_in, operator):
    api = serve(server_key_projects=["default"])
    team = sign_in(api)
    run, other = team.run(), team.run()
    token = {"token": team.ok("POST", f"/v1/runs/{run['id']}/stream-token")["token"]}
    events = f"/v1/runs/{run['id']}/events"

    assert "run.finished" in api.get(events, params=token).text
    problem(api.get(f"/v1/runs/{other['id']}/events", params=token), 401, "invalid_token")
    problem(api.get(f"/v1/runs/{run['id']}", params=token), 401, "token_required")
    problem(api.get(events, params={"token": "é"}), 401, "invalid_token")
    problem(
        api.get("/v1/runs", headers={"Authorization": f"Bearer {token['token']}"}),
        401,
        "invalid_token",
    )
    operator("token", "revoke", team.headers["authorization"].removeprefix("Bearer "))
    problem(api.get(events, params=token), 401, "invalid_token")


@pytest.mark.both_databases
def test_revoking_a_token_ends_its_open_streams_and_no_others(serve, sign_in, operator, simulator):
    simulator.script = script(lambda _: Completion("Hm", delay_seconds=600))
    api = serve(server_key_projects=["default"])
    leaver, stayer = sign_in(api), sign_in(api)
    run = leaver.start()
    events = f"/v1/runs/{run['id']}/events"

    with leaver.stream("GET", events) as lost, stayer.stream("GET", events) as kept:
        operator("token", "revoke", leaver.headers["authorization"].removeprefix("Bearer "))
        assert b"run.finished" not in lost.read()
        stayer.ok("POST", f"/v1/runs/{run['id']}/cancel")
        assert b"run.finished" in kept.read()


def test_a_stream_token_expires(serve):
    api = serve(stream_token_seconds=0.001)
    path = f"/v1/runs/{api.run()['id']}"

    token = api.ok("POST", f"{path}/stream-token")["token"]

    assert eventually(lambda: api.get(f"{path}/events", params={"token": token}).status_code == 401)


def test_the_servers_keys_serve_only_the_projects_that_the_operator_names(
    serve, sign_in, simulator
):
    lab = {"name": "lab", "base_url": simulator.url}
    api = serve(server_key_projects=["ours"], connections=[lab])
    ours, theirs = sign_in(api, "ours"), sign_in(api, "theirs")

    assert "SKILLGRID_SERVER_KEY_PROJECTS" in problem(theirs.try_run(), 422, "model_not_connected")
    problem(theirs.try_run(models=["lab/m"]), 422, "unknown_model")
    assert (theirs.items("/v1/models"), theirs.items("/v1/connections"), simulator.calls) == (
        [],
        [],
        [],
    )
    assert ours.run(models=[GPT])["status"] == "completed"


def test_the_request_rate_is_limited_for_each_project(serve, sign_in):
    api = serve(max_requests_per_minute=3)
    busy, quiet = sign_in(api, "busy"), sign_in(api, "quiet")

    for client in (busy, api):
        # Enough to pass the limit even if a new minute begins among them.
        refusal = next(r for _ in range(8) if (r := client.get("/v1/runs")).status_code == 429)
        assert "SKILLGRID_MAX_REQUESTS_PER_MINUTE" in problem(refusal, 429, "rate_limited")
        assert 1 <= int(refusal.headers["retry-after"]) <= 60
    assert quiet.get("/v1/runs").is_success


@pytest.mark.parametrize("setting", ["max_queued_runs", "max_open_streams"])
def test_queued_runs_and_open_streams_are_limited(serve, simulator, setting):
    api = serve(**{setting: 1})
    simulator.script = script(delay_seconds=60)
    run = api.start()
    path = f"/v1/runs/{run['id']}/events"
    reader = api.follow(run)
    next(reader)

    refusal = api.try_run() if setting == "max_queued_runs" else api.get(path)

    assert (refusal.status_code, f"SKILLGRID_{setting.upper()}" in refusal.text) == (429, True)
    reader.close()
    api.wait(api.ok("POST", f"/v1/runs/{run['id']}/cancel"))
    with Client(api.base_url) as later:
        assert eventually(lambda: later.get(path).is_success)
        assert later.try_run().status_code == 202
