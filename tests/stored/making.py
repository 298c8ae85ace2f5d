"""One of every kind of thing that a release stores."""

from unittest.mock import patch

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support import sections
from tests.support.documents import png, xlsx
from tests.support.samples import (
    BODY,
    CLAUDE,
    GPT,
    JUDGE,
    binary,
    check,
    probes,
    skill_md,
    task,
    varied_probes,
)
from tests.support.scripts import agent, dormant, script, shell, writes

HOT = check("contains", text="80")
TASKS = [
    {"key": "judged", "prompt": "Steeping times for thé vert?", "checks": ["States the minutes"]},
    {"key": "matched", "prompt": "And oolong?", "checks": [check("regex", pattern="(?i)minutes")]},
]


def make_everything(api, simulator):
    make_jobs(api, make_runs(api, simulator))
    make_special_runs(api, simulator)
    make_batches(api, simulator)
    make_schedule(api, simulator)
    make_experiments(api, simulator)


def make_runs(api, simulator):
    """Of every kind, and every ending."""
    skill = api.skill(skill_md(), **{"references/greens.md": "Sencha", "a.bin": {"base64": "AP8="}})
    rival = api.skill(skill_md("coffee", "Grinding coffee beans."))
    tasks = {"skill": None, "cases": None, "suite_id": api.suite(skill, TASKS, "tasks")["id"]}
    api.run(kind="trigger", cases=probes(1, 1), competitors=[rival["id"]], repeats=1)
    api.run(**tasks, kind="lift")
    git = {"commit": "abc1234", "branch": "main", "on_default_branch": True}
    api.run(**tasks, kind="conformance", git=git)
    decision = {"case_keys": ["matched"], "approver": "maintainers"}
    api.ok("POST", f"/v1/suites/{tasks['suite_id']}/graduate", json=decision)
    passed = api.run(**tasks, kind="regression", metadata={"ticket": 7})
    api.ok("POST", f"/v1/trials/{api.trials(passed)[0]['id']}/review", json={"outcome": "failed"})
    api.wait(api.ok("POST", f"/v1/runs/{passed['id']}/regrade", json={"apply_reviews": True}))

    simulator.script = script(dormant)
    failed = api.run(**tasks, kind="regression", fail_on="regression")
    api.job("/v1/comparisons/confirm", base=passed["id"], head=failed["id"])
    simulator.script = script(agent(writes("brief.md", "80 °C")))
    api.work(
        check("file_contains", "brief.md", text="80"),
        workspace={"shell": False},
        setup={"notes.md": "Sencha"},
    )
    simulator.script = script(judge=Refusal(401))
    unjudged = api.run(models=[CLAUDE, {"model": GPT, "client": "codex", "temperature": 1}])
    simulator.script = script()
    api.wait(api.ok("POST", f"/v1/runs/{unjudged['id']}/retry", headers={"Idempotency-Key": "k"}))
    with patch("skillgrid.execution.lanes.with_shell", side_effect=RuntimeError("On purpose")):
        api.run()
    api.run(cases=probes(2), max_calls=2, concurrency=1)
    simulator.script = script(delay_seconds=60)
    api.ok("POST", f"/v1/runs/{(slow := api.start())['id']}/cancel")
    api.wait(slow)
    simulator.script = default_script
    return skill


def make_jobs(api, skill):
    suite = api.suite(skill)
    api.job(f"/v1/suites/{suite['id']}/generate", trigger_probes=2, non_trigger_probes=1)
    missed = [{"prompt": "My sencha is bitter", "should_trigger": True}]
    improved = api.job(f"/v1/runs/{api.run(cases=missed)['id']}/improve")
    api.ok("PUT", f"/v1/jobs/{improved['id']}/accepted", json={"suggestion_ids": [1]})
    api.ok("POST", f"/v1/jobs/{improved['id']}/apply")
    api.wait(api.ok("POST", f"/v1/jobs/{improved['id']}/verify"))
    varied = api.suite(skill, varied_probes(), "varied")
    api.job(f"/v1/suites/{varied['id']}/optimize", models=[GPT], rounds=1, candidates=1, repeats=1)
    api.job("/v1/judges/check", model=JUDGE, half="tuning")
    api.job("/v1/doctor", models=[GPT])


def make_special_runs(api, simulator):
    """With a simulated user, with documents, with every other check, and in rounds."""
    once = {"repeats": 1, "diagnose": False}
    simulator.script = script(Completion("Which tea?"), user=Completion("Sencha."))
    api.run(kind="regression", cases=[task(HOT, user="It is sencha.")], max_user_turns=1, **once)

    simulator.script = script(agent(shell("cp .text teas.xlsx; cp .picture chart.png; kettle")))
    checks = [
        "teas.xlsx names a tea, and chart.png is red",
        check("file_contains", "teas.xlsx", text="sencha", description="Names the tea"),
        check("tool_calls", rules=[{"tools": ["shell"], "runs": "cp", "max": 1}]),
        check("transcript_matches", pattern="Done"),
        check("answered"),
        check("usage", of="turns", max=5),
        check("script", command="sh grade.sh", files={"grade.sh": "test -s teas.xlsx"}),
        check("code", language="python", code="'Done' in output"),
        check("ungraded", text="Has style", cause="Its type is not known."),
    ]
    setup = {".text": binary(xlsx([["Steep sencha"]])), ".picture": binary(png())}
    api.run(kind="artifact", cases=[task(*checks)], setup=setup, **once)

    simulator.script = script(lambda call: Completion("80" if BODY in call.system else "Hot."))
    api.run(kind="lift", cases=[task(HOT)], until_decided=True, budget_usd=20)


def make_batches(api, simulator):
    """One that skips a skill and is retried, and one that compares two models."""
    skill = api.skill(skill_md("kettle"))
    api.suite(skill, [task(HOT)])
    body = {"name": "scripted", "packages": {"python": ["openpyxl"]}}
    api.ok("POST", f"/v1/skills/{api.skill(skill_md('idle'))['id']}/suites", json=body)
    simulator.script = script(Refusal(401))
    batch = api.batch(skills=["kettle", "idle"], models=[GPT], judge=JUDGE, repeats=1)
    simulator.script = script(Completion("80"))
    api.wait(api.ok("POST", f"/v1/batches/{batch['id']}/retry", json={}))
    api.batch(skills=["kettle"], models=[GPT, CLAUDE], compare_models=True, kind="lift")


def make_schedule(api, simulator):
    """It sets a baseline, and then drifts."""
    api.suite(api.skill(skill_md("urn")), [task(HOT, prompt=f"Urn {n}?") for n in range(4)])
    batch = {"skills": ["urn"], "models": [GPT], "judge": JUDGE, "diagnose": False}
    # Paused, or it would fire whenever the database is opened.
    body = {"name": "nightly", "cron": "0 3 * * *", "budget_usd": 20, "paused": True}
    path = f"/v1/schedules/{api.ok('POST', '/v1/schedules', json=body | {'batch': batch})['id']}"
    for answer, model in (("80", "gpt-april"), ("Hot.", "gpt-may")):
        simulator.script = script(Completion(answer), reported_model=model)
        api.wait(api.ok("POST", f"{path}/fire"))
    assert api.ok("GET", path)["drift_status"] == "drifted"


def make_experiments(api, simulator):
    simulator.script = default_script
    bare = api.skill(skill_md("samovar", body="## Answer\n- State the temperature in Celsius."))
    sizes = {"tasks": 4, "trigger_probes": 3, "non_trigger_probes": 3, "margin": 0.5}
    assessed = api.job(f"/v1/skills/{bare['id']}/assess", models=[GPT], budget_usd=50, **sizes)
    api.ok("POST", f"/v1/jobs/{assessed['id']}/save")
    api.job("/v1/collisions", skills=["tea-timer", "samovar"], models=[GPT], max_requests=2)
    simulator.script = sections.obedient
    long = api.skill(sections.with_sections("Time", "Water", "Manners").replace("tea-timer", "pot"))
    suite = api.suite(long, sections.TASKS)
    api.job(f"/v1/suites/{suite['id']}/trim", models=[GPT], margin=0.5, budget_usd=50)
