"""The client and the command of release 0.1.0, taken from Git, against today's server."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from skillgrid.kit.terms import KindName
from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.processes import ROOT
from tests.support.samples import (
    BODY,
    CLAUDE,
    GPT,
    JUDGE,
    check,
    probes,
    run_request,
    skill_md,
    task,
    varied_probes,
    write_files,
    write_skill,
)
from tests.support.scripts import agent, script, uses, writes

RELEASE = "4d6cafa"
PROMPT = "How hot for green tea?"
HOT = check("contains", text="80")
MODELS = ("--model", GPT, "--judge", JUDGE)


@pytest.fixture(scope="module")
def old_process(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first-release")
    archive = subprocess.run(
        ["git", "archive", RELEASE, "app/skillgrid"], cwd=ROOT, capture_output=True, check=False
    )
    if archive.returncode:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"this checkout's history lacks commit {RELEASE}, which is release 0.1.0")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    with subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name("first_release.py")],
        env={"PYTHONPATH": str(folder / "app"), "HOME": str(folder), "PATH": os.defpath},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        assert Path(call(process, "source")).is_relative_to(folder)
        yield process
        process.kill()


def call(process, *request):
    print(json.dumps(request, default=str), file=process.stdin, flush=True)
    answer = json.loads(process.stdout.readline())
    assert "raised" not in answer, answer["raised"]
    return answer["returned"]


@pytest.fixture
def old_client(old_process, api):
    """A function that calls one of first_release.py's, with the server's address."""
    return lambda name, *arguments: call(old_process, name, api.base_url, *arguments)


@pytest.fixture
def old_command(old_process, api, tmp_path):
    """A function that runs a command, checks its exit code, and returns its standard output."""

    def run(*arguments, exit_code=0):
        ran = call(old_process, "command", tmp_path, [*arguments, "--server", api.base_url])
        assert (ran["exit_code"], "Traceback" in ran["output"]) == (exit_code, False), ran["output"]
        return ran["stdout"]

    return run


def test_the_client_starts_and_reads_every_kind_of_run(old_client, simulator):
    tasks = {"cases": [task(HOT, "Gives the minutes", prompt=PROMPT)], "repeats": 1}
    requests = {
        "behavioral": {},
        "trigger": {"cases": probes(1, 1), "repeats": 1},
        "regression": tasks,
        "conformance": tasks,
        "lift": tasks | {"repeats": 3},
        "artifact": {"cases": [task(check("file_exists", "a.md"))], "workspace": {"shell": False}},
    }
    assert set(requests) <= set(KindName)

    for kind, fields in requests.items():
        if kind == "artifact":
            simulator.script = script(agent(writes("a.md", "80 °C")))
        run = old_client("start", run_request(kind=kind, metadata={"key": kind}, **fields))

        assert (run["kind"], run["status"]) == (kind, "completed")
        assert run["result"] == ("inconclusive" if kind == "lift" else "passed")
        assert run["trials"] == ["passed"] * run["estimated_trials"]
        assert run["events"].count("trial.finished") == run["estimated_trials"] >= run["cells"] > 0
        assert (run["events"][0], run["events"][-1]) == ("run.started", "run.finished")


def test_the_client_reads_refusals_faults_and_early_ends(old_client, simulator):
    long = [task(HOT, prompt=f"Tea {n}?" + " Please." * 4000) for n in range(20)]
    dear = run_request(kind="regression", cases=long, repeats=5, models=[CLAUDE])
    assert old_client("refusal", dear) == [402, "cost_confirmation_required", 100]
    assert old_client("refusal", run_request(repeat=2)) == [422, "invalid_request"]
    assert old_client("refusal", run_request(suite_id="suite_1")) == [404, "suite_not_found"]

    capped = run_request(cases=probes(2), max_calls=2, concurrency=1, metadata={"key": "a"})
    assert old_client("start", capped)["status"] == "budget_exhausted"
    simulator.script = script(judge=Refusal(401))
    assert old_client("start", run_request(metadata={"key": "b"}))["faults"] == ["key_refused"]
    simulator.script = script(delay_seconds=60)
    assert old_client("start_and_cancel", run_request()) == "cancelled"


def test_the_client_reads_a_fault_that_it_never_had_a_name_for(old_client, api, simulator):
    simulator.script = script(uses("read_file", path="bike.md"))
    request = run_request(max_turns=2, metadata={"key": "a"})

    run = old_client("start", request | {"cases": [task(HOT, should_trigger=False)]})

    assert (run["faults"], run["events"].count("trial.finished")) == (["check_unrunnable"], 1)
    assert api.now(run)["report"]["faults"] == {"turn_limit": 1}


def test_the_command_runs_reads_compares_and_exports(old_command, api, simulator, tmp_path):
    simulator.script = script(lambda call: Completion("80" if BODY in call.system else "Hot."))
    skill = write_skill(tmp_path, [task(HOT, key="hot", prompt=PROMPT)])
    run = ("run", skill, *MODELS, "--kind", "regression", "--repeats", "1", "--json")
    base = json.loads(old_command(*run))["id"]
    (skill / "SKILL.md").write_text(skill_md(body="Say nothing."))
    head = json.loads(old_command(*run, exit_code=1))["id"]
    [trial] = api.trials({"id": head})

    assert "FAILED" in old_command("show", head)
    assert [base in (listed := old_command("runs")), head in listed] == [True, True]
    assert "stopped passing at version 2" in old_command("history", "tea-timer")
    assert "regressed" in old_command("compare", base, head)
    confirmed = old_command("confirm", base, head, "--repeats", "5", "--json", exit_code=1)
    assert json.loads(confirmed)["status"] == "completed"
    assert "hot" in old_command("graduation", "list", "tea-timer")
    assert json.loads(old_command("review", trial["id"], "passed", "--json"))["review"]
    assert "whole" in old_command("preview", skill, "--json")
    for name in ("markdown", "table", "junit", "csv", "jsonl", "html"):
        assert old_command("export", head, "--format", name).strip()
    old_command("connection", "add", "lab", "--base-url", simulator.url, "--model", "m=1,2")
    assert "lab" in old_command("connection", "list")
    old_command("connection", "remove", "lab")
    old_command("export", head, "--format", "benchmark", exit_code=2)
    old_command("show", "run_1", exit_code=2)
    old_command("run", skill, "--model", "nobody/nothing", exit_code=2)


def test_the_command_starts_every_job(old_command, old_client, simulator, tmp_path):
    simulator.script = default_script
    skill = write_skill(tmp_path, [{"prompt": "My sencha is bitter", "should_trigger": True}])
    paid = ("--assistant-model", JUDGE, "--budget", "20")

    assert "Diagnosis" in old_command("run", skill, *MODELS, "--repeats", "1", exit_code=1)
    job = json.loads(old_command("improve", skill, *paid, "--json"))
    old_command("apply", job["id"], skill, "--verify", "--budget", "20")
    assert (skill / "SKILL.md").read_text() != skill_md()
    old_command(
        "generate",
        skill,
        *paid,
        "--mode",
        "append",
        "--trigger-probes",
        "2",
        "--non-trigger-probes",
        "1",
    )
    assert "model-labelled" in (skill / "evals/triggers.json").read_text()
    write_files(skill, {"evals/triggers.json": varied_probes()})
    rounds = ("--rounds", "1", "--candidates", "1", "--repeats", "1")
    old_command("optimize", skill, "--model", GPT, *paid, *rounds)
    old_command("judge", "check", JUDGE, "--half", "tuning", "--budget", "20")

    assert old_client("list_jobs") == ["judge_check", "optimize", "generate", "improve"]


def test_its_ci_command_gates_a_repository(old_command, tmp_path):
    write_skill(tmp_path, probes(1))
    write_files(tmp_path, {"skillgrid.toml": f'models = ["{GPT}"]\nrepeats = 1'})
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", tmp_path]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"]):
        subprocess.run([*git, *step], check=True, capture_output=True)

    old_command("ci")

    assert json.loads((tmp_path / ".skillgrid/summary.json").read_text())["result"] == "passed"


def test_what_new_features_made_hides_nothing_from_it(old_command, old_client, api, simulator):
    skill = api.skill(skill_md())
    api.suite(skill, probes(1))
    batch = api.batch(skills=["tea-timer"], models=[GPT], judge=JUDGE, repeats=1)
    nightly = {"cron": "0 3 * * *", "budget_usd": 5, "batch": {"skills": "all", "models": [GPT]}}
    schedule = api.ok("POST", "/v1/schedules", json=nightly)
    fired = api.wait(api.ok("POST", f"/v1/schedules/{schedule['id']}/fire"))
    api.job("/v1/doctor", models=[GPT])
    simulator.script = script(Completion("Which tea?"), user=Completion("Sencha."))
    cases = [task(HOT, check("answered"), user="It is sencha.")]
    asked = api.run(kind="regression", cases=cases, repeats=1, max_user_turns=1)
    assert "user_turns" in asked["report"]["limits_hit"]
    made = [asked["id"], *fired["run_ids"], *batch["run_ids"]]

    assert (old_client("list_runs"), old_client("list_jobs")) == (made, [])
    assert all(run_id in old_command("runs") for run_id in made)
    assert [old_client("read", run_id)["result"] for run_id in made[1:]] == ["passed"] * 2
    assert "Brewing tea" in old_command("history", "tea-timer")
    listed, exact = (api.items("/v1/runs", all_values=each)[0] for each in (False, True))
    assert (exact, listed["headline"]) == (asked, asked["headline"])
    lines = [line for line in asked["estimate"]["breakdown"] if line["role"] != "user"]
    assert (listed["estimate"]["breakdown"], listed["report"]["limits_hit"]) == (lines, {})
