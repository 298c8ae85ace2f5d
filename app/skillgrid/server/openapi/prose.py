"""What the OpenAPI document says beside the routes' own docstrings."""

from http import HTTPStatus
from typing import Any

INTRODUCTION = """\
Post a skill, its cases and some models to `/v1/runs`. Follow `/v1/runs/{run_id}/events` while the
grid fills, then read the run's `report`. To try it with no key, post what `/v1/demo` gives.

- A list has `items` and a `next_cursor`, to pass back as `cursor` until it is null.
- An error is an RFC 9457 problem. Branch on `code`, and show `detail`.
- A request that spends money takes an `Idempotency-Key`, and may get 402 with an estimate.
- Unknown request fields are refused. Replies may gain fields, event types and values: ignore those
  that you do not know.
"""

TAGS = {
    "Runs": "One version of a skill, with its cases, across models.",
    "Batches": "Many runs under one estimate, gate, budget, event stream and result.",
    "Schedules": "Batches that start by themselves, and notice drift.",
    "Skills": "What is tested, and its versions.",
    "Suites": "Named lists of cases, and their history.",
    "Jobs": "Paid work that is not a run: generate, improve, optimise, find collisions, and more.",
    "Judges": "Reviews of verdicts, and how far each judge agrees with them.",
    "Graduation": "From advisory to binding, and back.",
    "Models": "Provider keys, custom endpoints, and the models that they offer.",
    "Doctor": "What works, and how to mend what does not.",
    "Usage": "What has been spent.",
    "Storage": "Pruning what is old.",
    "Webhooks": "Signed calls back when a run or a batch ends, or a schedule warns.",
    "Operations": "For load balancers and monitoring. These need no token.",
}

_SKILL = {
    "content": "---\nname: tea-timer\ndescription: Steeping times for tea.\n---\n"
    "State the temperature, then the minutes.\n"
}
_PROBES = [
    {"prompt": "How long do I steep sencha?", "should_trigger": True},
    {"prompt": "How do I descale a kettle?", "should_trigger": False},
]
_CHECKS = ["It states a temperature.", {"type": "regex", "pattern": r"\d+ minutes"}]
_BATCH = {"skills": ["tea-timer"], "models": ["sim-b/steady"]}
_FREE = {"input_usd_per_million_tokens": 0, "output_usd_per_million_tokens": 0}

# One for each request body. Without it, "Try it out" would send every field with a made-up value.
EXAMPLES: dict[str, Any] = {
    "AcceptRequest": {"suggestion_ids": [1, 3]},
    "ApplyRequest": {"suggestion_ids": [1, 3]},
    "AssessRequest": {"models": ["sim-b/steady"]},
    "BatchRequest": _BATCH,
    "CaseFromTrial": {"checks": _CHECKS},
    "CaseInput": {"prompt": "How long do I steep oolong?", "checks": _CHECKS},
    "CaseOrder": {"case_keys": ["sencha", "oolong"]},
    "CaseUpdate": {"tags": ["smoke"]},
    "CatalogPreviewRequest": {"skills": [_SKILL]},
    "CollisionsRequest": {"skills": ["tea-timer", "coffee-grinder"], "models": ["sim-b/steady"]},
    "ConfirmRequest": {"head": "run_0663781c1782af4dc9455146"},
    "ConnectionCreate": {
        "name": "local",
        "base_url": "http://127.0.0.1:8080/v1",
        "models": [{"name": "smollm2", "price": _FREE}],
    },
    "ConnectionUpdate": {"models": [{"name": "smollm2", "price": _FREE}]},
    "DecisionRequest": {"case_keys": ["sencha"], "approver": "maintainers"},
    "DoctorRequest": {"models": ["anthropic/claude-haiku-4-5"]},
    "GenerateRequest": {"mode": "append", "guidance": "The users are new to tea."},
    "ImproveRequest": {"budget_usd": 1},
    "JudgeCheckRequest": {"model": "anthropic/claude-haiku-4-5"},
    "DriftAcceptance": {"skills": ["tea-timer"]},
    "FolderLintRequest": {
        "skills": [{"path": "tea-timer", "files": {"SKILL.md": _SKILL["content"]}}]
    },
    "FolderUpload": {
        "files": {"tea-timer/SKILL.md": _SKILL["content"]},
        "other_paths": ["tea-timer/evals/evals.json"],
    },
    "OptimizeRequest": {"models": ["openai/gpt-5.5"], "rounds": 2},
    "PreviewRequest": {"skill": _SKILL},
    "ProgramPreviewRequest": {"program": "claude-code", "skills": [_SKILL]},
    "PruneRequest": {"dry_run": True, "keep_results_days": 365},
    "RegradeRequest": {"judge": "anthropic/claude-sonnet-5"},
    "RetryRequest": {"budget_usd": 10},
    "ReviewRequest": {"outcome": "passed", "comment": "It gives the temperature in Fahrenheit."},
    "RunRequest": {
        "skill": _SKILL,
        "cases": _PROBES,
        "models": ["anthropic/claude-opus-4-7", {"model": "openai/gpt-5.5", "client": "inline"}],
    },
    "SecretRotation": {"overlap_seconds": 3600},
    "SkillCreate": _SKILL,
    "Spending": {"budget_usd": 10},
    "ScheduleCreate": {"name": "nightly", "cron": "0 3 * * *", "batch": _BATCH, "budget_usd": 2},
    "ScheduleUpdate": {"paused": True},
    "SkillImportRequest": {
        "skills": [{**_SKILL, "suites": [{"name": "triggers", "cases": _PROBES}]}]
    },
    "StatusRequest": {"skills": [{"slug": "tea-timer", "digest": "0" * 64}]},
    "SuiteChoice": {"cases": _PROBES},
    "SuiteCreate": {"name": "probes", "cases": _PROBES},
    "SuiteUpdate": {"repeats": 3},
    "TrimRequest": {"models": ["sim-b/steady"]},
    "WebhookCreate": {"url": "https://hooks.example/skillgrid", "events": ["run.completed"]},
    "WebhookUpdate": {"enabled": False},
}

_MISSPELT = (422, "invalid_request", "repeets: unknown field.")
_UNKNOWN = (404, "run_not_found", "There is no run 'run_1'.")
_REVOKED = (401, "invalid_token", "The token is unknown, or has been revoked.")
_DATABASE_DOWN = (503, "database_unavailable", "The database cannot be reached. Try again shortly.")
_TOO_COSTLY = (
    402,
    "cost_confirmation_required",
    "The estimate is $7.03, at or over $5.00. To run anyway, send the same request with"
    " budget_usd: 14.3.",
)


def problems(status: str, *, path_has_id: bool) -> list[dict[str, Any]]:
    """Return examples of the problems that a route may give under this status."""
    usual = {"4XX": [_MISSPELT, _REVOKED], "402": [_TOO_COSTLY], "5XX": [_DATABASE_DOWN]}
    if path_has_id:
        usual["4XX"].insert(0, _UNKNOWN)
    return [
        {
            "type": "about:blank",
            "title": HTTPStatus(number).phrase,
            "status": number,
            "code": code,
            "detail": detail,
            "errors": [],
        }
        for number, code, detail in usual[status]
    ]
