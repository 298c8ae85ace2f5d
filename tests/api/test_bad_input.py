"""Bad input gets a clear refusal, and costs nothing."""

import pytest

from tests.support.client import problem
from tests.support.samples import GPT, probes, run_request, skill_md

JSON = {"Content-Type": "application/json"}
PROBE = probes(1)[0]
REFUSALS = [
    ({"skill": {"content": "---\nname: x\n---\nBody"}}, "description_missing", "description:"),
    ({"skill": {"content": "Only a body"}}, "skill_name_missing", "name:"),
    ({"skill": {"content": ""}}, "skill_name_missing", "name:"),
    ({"skill": {}}, "invalid_request", "one of content, files and id"),
    ({"skill": {"files": {"README.md": ""}}}, "skill_file_missing", "SKILL.md"),
    ({"skill": {"files": {"SKILL.md": skill_md(), "../x": ""}}}, "invalid_request", "'../x'"),
    ({"models": [f"openai/m{n}" for n in range(6)]}, "limit_exceeded", "SKILLGRID_MAX_TARGETS"),
    ({"models": []}, "invalid_request", "models"),
    ({"models": [GPT, GPT]}, "duplicate_target", "label"),
    ({"models": ["nobody/model"]}, "unknown_model", "nobody/model"),
    ({"models": ["made-up"]}, "unknown_model", "<provider>/<model>"),
    ({"models": ["groq/llama-3"]}, "model_not_connected", "GROQ_API_KEY"),
    ({"models": ["sambanova/m"]}, "model_not_connected", "SAMBANOVA_API_KEY"),
    ({"judge": "mistral/large"}, "model_not_connected", "MISTRAL_API_KEY"),
    ({"assistant_model": "xai/grok-4"}, "model_not_connected", "XAI_API_KEY"),
    (
        {"models": [{"model": GPT, "api_base": "x"}]},
        "invalid_request",
        "models.0.api_base: unknown",
    ),
    (
        {"cases": probes(11)},
        "limit_exceeded",
        "(SKILLGRID_MAX_TRIGGER_PROBES). A trigger run takes more.",
    ),
    ({"cases": probes(0, 7)}, "limit_exceeded", "7 non-trigger probes, and the limit is 6"),
    ({"cases": []}, "invalid_request", "cases"),
    ({"cases": [PROBE, PROBE]}, "duplicate_case", "use repeats"),
    ({"cases": [{"prompt": "Tea?"}]}, "probe_required", "The case “Tea?” does not say whether"),
    ({"cases": [PROBE], "kind": "regression"}, "check_required", "has no checks"),
    ({"cases": [{**PROBE, "prompt": " "}]}, "invalid_request", "cases.0.prompt: must not be blank"),
    ({"cases": [{**PROBE, "prompt": "a\x00"}]}, "unstorable_text", "cases.0.prompt"),
    ({"cases": [{**PROBE, "prompt": "a\ud800"}]}, "unstorable_text", "cases.0.prompt"),
    ({"cases": [{**PROBE, "checks": [{"type": "vibes"}]}]}, "invalid_request", "cases.0.checks.0"),
    ({"metadata": {"\udc00": 1}}, "unstorable_text", "metadata"),
    ({"metadata": {"a": "x" * 9000}}, "invalid_request", "8,192 bytes"),
    ({"budget_usd": float("nan")}, "unstorable_text", "budget_usd is not a finite number"),
    ({"repeats": 21}, "limit_exceeded", "SKILLGRID_MAX_REPEATS"),
    ({"repeats": 10**30}, "limit_exceeded", "SKILLGRID_MAX_REPEATS"),
    ({"concurrency": 65}, "limit_exceeded", "SKILLGRID_MAX_CONCURRENCY"),
    (
        {"kind": "trigger", "cases": probes(300), "repeats": 20, "models": [GPT, "openai/gpt-5.4"]},
        "limit_exceeded",
        "12,000 trials",
    ),
    ({"kind": "trigger", "arms": ["forced"]}, "arm_required", "discover"),
    ({"arms": ["baseline"]}, "arm_required", "never sees the skill"),
    ({"models": ["openai/"]}, "unknown_model", "openai/"),
    ({"models": ["openai_like/m"]}, "model_not_connected", "OPENAI_LIKE_API_KEY"),
    (
        {
            "skill": {"files": {"tea.prompt.md": "${input:tea}" * 2002}},
            "kind": "conformance",
            "cases": [{"prompt": "Tea?", "inputs": {"tea": "a" * 2000}, "checks": ["It answers"]}],
        },
        "limit_exceeded",
        "inputs that add over 4,000,000 characters",
    ),
    ({"repeets": 2}, "invalid_request", "repeets: unknown field"),
]


def test_bad_runs_are_refused_by_name(api, simulator, subtests):
    for fields, code, named in REFUSALS:
        for path in ("/v1/runs", "/v1/estimates"):
            with subtests.test(f"{path}: {named}"):
                assert named in problem(api.post_raw(path, run_request(**fields)), 422, code)
    assert (simulator.calls, api.items("/v1/runs"), api.items("/v1/skills")) == ([], [], [])


@pytest.mark.parametrize("path", ["/v1/runs", "/v1/skills"])
def test_bad_bodies_are_refused(serve, path):
    api = serve(max_body_bytes=300_000)

    def post(content, headers=JSON):
        return api.post(path, content=content, headers=headers)

    assert "SKILLGRID_MAX_BODY_BYTES" in problem(post(b" " * 300_001), 413, "body_too_large")
    problem(post(iter([b" " * 200_000] * 2)), 413, "body_too_large")
    assert "line 1" in problem(post("{"), 400, "invalid_json")
    problem(post(b'"\xff"'), 400, "invalid_json")
    problem(post("[" * 40 + "]" * 40), 422, "body_too_deep")
    problem(post("[" * 100_000), 422, "body_too_deep")
    problem(post("[]"), 422, "invalid_request")
    problem(
        post("{}", {"Content-Type": "application/x-www-form-urlencoded"}),
        415,
        "unsupported_media_type",
    )


@pytest.mark.both_databases
def test_bad_addresses_are_refused(api):
    problem(api.get("/v1/runs/%00"), 422, "unstorable_text")
    problem(api.get("/v1/runs", params={"skill_id": "\x00"}), 422, "unstorable_text")
    problem(api.get("/v1/runs", params={"limit": 0}), 422, "invalid_request")
    problem(api.get("/v1/runs", params={"cursor": "é"}), 422, "invalid_cursor")
    problem(api.get("/v1/skills/x/versions/99999999999"), 422, "invalid_request")
    problem(api.get("/v1/trials/nothing"), 404, "trial_not_found")
    problem(api.get("/v2"), 404, "not_found")
    problem(api.put("/v1/runs"), 405, "method_not_allowed")


def test_limits_are_settings(serve):
    assert serve(max_trigger_probes=11).start(cases=probes(11))["progress"]["total"] == 11
