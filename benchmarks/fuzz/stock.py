"""A server's stored things, so that generated requests can name some that exist."""

from collections import defaultdict

from tests.support.client import Client
from tests.support.samples import GPT, check, price, probes, run_request, skill_md, varied_probes

Ids = dict[str, list[str]]
"""By the name of the parameter or field that takes them."""

_WANTED = {"should_trigger": True, "checks": ["States the minutes"]}
TASKS = [{"key": "sencha", "prompt": "Steeping times for brewing tea?", **_WANTED}]
_MISSED = [{"key": "oolong", "prompt": "My oolong is bitter", **_WANTED}]


def fill(api: Client, own_url: str) -> Ids:
    """Store one of each thing. `own_url` is the only address that the server is given."""
    ids: Ids = defaultdict(list)
    webhook = api.ok("POST", "/v1/webhooks", json={"url": own_url})
    lab = {"name": "lab", "base_url": own_url, "models": [{"name": "m", "price": price(1, 2)}]}
    api.ok("POST", "/v1/connections", json=lab)
    # The document's examples name these two, and send new versions of the first.
    api.suite(api.skill(skill_md()), probes(2, 1))
    api.skill(skill_md("coffee-grinder", "Grinding coffee beans."))
    skill = api.skill(skill_md("tea-guide", body="# Heat\nBoil.\n# Time\nState the minutes."))
    suite = api.suite(skill, TASKS + _MISSED)
    run = api.run(skill=None, cases=None, suite_id=suite["id"], kind="trigger", repeats=1)
    batch = {"runs": [run_request()]}
    schedule = {"cron": "0 3 * * *", "batch": batch, "budget_usd": 1, "paused": True}
    ids |= {
        "skill_id": [skill["id"]],
        "suite_id": [suite["id"]],
        "run_id": [run["id"]],
        "trial_id": [trial["id"] for trial in api.trials(run)],
        "job_id": [api.job(f"/v1/runs/{run['id']}/improve")["id"]],
        "batch_id": [api.batch(**batch)["id"]],
        "schedule_id": [api.ok("POST", "/v1/schedules", json=schedule)["id"]],
        "webhook_id": [webhook["id"]],
        "delivery_id": [d["id"] for d in api.items(f"/v1/webhooks/{webhook['id']}/deliveries")],
        "case_key": ["sencha", "oolong"],
        "name": ["lab"],
        "version": ["1"],
        "path": ["brief.md"],
    }
    return ids


def fill_with_every_kind(api: Client, own_url: str) -> Ids:
    """Store each kind of run and of job too."""
    ids = fill(api, own_url)
    [skill_id], models = ids["skill_id"], {"models": [GPT], "budget_usd": 50}
    tasks = api.suite({"id": skill_id}, [*TASKS, {**TASKS[0], "key": "again"}], "tasks")["id"]
    varied = api.suite({"id": skill_id}, varied_probes(), "varied")["id"]
    stored = {"skill": None, "cases": None, "suite_id": tasks}
    artifact = [{"prompt": "Brewing tea: write brief.md", "checks": [check("file_exists", "*.md")]}]
    runs = [
        *(api.run(**stored, kind=kind) for kind in ("conformance", "lift", "regression")),
        api.run(kind="trigger", cases=probes(1, 1), repeats=1),
        api.run(kind="artifact", cases=artifact, workspace={"shell": False}),
    ]
    jobs = [
        api.job(f"/v1/suites/{varied}/optimize", rounds=1, candidates=1, repeats=1, **models),
        api.job(f"/v1/suites/{varied}/generate", mode="append", trigger_probes=2),
        api.job(f"/v1/suites/{tasks}/trim", **models),
        api.job(f"/v1/skills/{skill_id}/assess", **models),
        api.job("/v1/collisions", skills=["tea-timer", "coffee-grinder"], **models),
        api.job("/v1/doctor", models=[GPT]),
    ]
    api.ok("POST", f"/v1/schedules/{ids['schedule_id'][0]}/fire")
    api.wait(api.items("/v1/batches", schedule_id=ids["schedule_id"][0])[0])
    ids["suite_id"] += [tasks, varied]
    ids["run_id"] += [run["id"] for run in runs]
    ids["trial_id"] += [api.trials(run)[0]["id"] for run in runs]
    ids["job_id"] += [job["id"] for job in jobs]
    return ids
