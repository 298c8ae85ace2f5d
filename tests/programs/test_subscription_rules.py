"""When subscription mode may be used, and what it leaves behind, with scripts as programs."""

import json
import secrets
import subprocess

import pytest

from tests.support.client import eventually, problem
from tests.support.processes import running_with
from tests.support.samples import check, probes, skill_md, varied_probes, write_skill
from tests.support.subscriber import MODELS, on

CLAUDE_CODE = MODELS["claude-code"]
PROBE = {"kind": "trigger", "cases": probes(0, 1), "diagnose": False, **on("claude-code")}


def prints(*lines):
    return "; ".join(f"echo '{json.dumps(line)}'" for line in lines)


def says(text):
    content = [{"type": "text", "text": text}]
    return {"type": "assistant", "message": {"id": "reply", "content": content}}


RESULT = {"type": "result", "usage": {"input_tokens": 9, "output_tokens": 1}}
QUOTA_SPENT = {"type": "result", "error": {"message": "You have exhausted your daily quota."}}
ANSWERS = prints(says("Oil it."), RESULT)


@pytest.fixture
def api(user, serve):
    user.replace(ANSWERS)
    return serve(subscription=True, subscription_max_trials=8)


@pytest.fixture
def hanging(user):
    """Make the program hang, with a child in a session of its own. Return what finds both."""
    seconds = f"600.{secrets.randbelow(10**9)}"
    user.replace(f"trap '' TERM; (setsid sleep {seconds} &); sleep {seconds}")
    return lambda: running_with(seconds)


def test_the_variable_does_not_turn_it_on(user, spawn):
    api = spawn("serve", "--port", "0", subscription=True).client()

    for roles in ({}, {"models": ["sim-b/steady"], "judge": CLAUDE_CODE, "kind": "behavioral"}):
        detail = problem(api.try_run(**PROBE | roles), 422, "subscription_off")
        assert "--subscription" in detail
    assert not user.starts


def test_a_token_ends_it_for_new_runs_and_for_one_under_way(user, spawn, sign_in):
    api = spawn("serve", "--port", "0", "--subscription").client()
    waiting, go = user.root / "waiting", user.root / "go"
    user.replace(f"touch {waiting}; until [ -e {go} ]; do sleep 0.05; done; {ANSWERS}")
    run = api.start(**PROBE | {"cases": probes(0, 2), "concurrency": 1})
    eventually(waiting.exists)

    member = sign_in(api)
    go.touch()

    assert [t["outcome"] for t in member.trials(member.wait(run))] == ["passed", "ungraded"]
    assert "local mode" in member.trials(run)[1]["reason"]
    assert "local mode" in problem(member.try_run(**PROBE), 422, "subscription_off")


def test_a_shared_server_does_not_start_with_it(user, spawn, operator):
    operator("token", "create")

    spawn("serve", "--port", "0", "--subscription").wait_for("only for local mode")


def test_a_connection_of_the_same_name_comes_first(api, simulator):
    api.ok("POST", "/v1/connections", json={"name": "codex", "base_url": simulator.url})

    estimate = api.estimate(**PROBE | {"models": ["codex/tea"]})

    assert (estimate["subscription_models"], estimate["needs_confirmation"]) == ([], True)


def test_what_it_cannot_do_is_refused(api):
    too_many = api.try_run(**PROBE | {"repeats": 9})
    elsewhere = api.try_run(**PROBE | {"models": [{"model": CLAUDE_CODE, "program": "codex"}]})
    tuned = api.try_run(**PROBE | {"models": [{"model": CLAUDE_CODE, "temperature": 0}]})

    assert "SKILLGRID_SUBSCRIPTION_MAX_TRIALS" in problem(too_many, 422, "limit_exceeded")
    assert "only inside claude-code" in problem(elsewhere, 422, "invalid_request")
    assert "temperature" in problem(tuned, 422, "parameter_refused")


def test_a_job_is_capped_by_all_its_trials(user, serve):
    user.replace(ANSWERS)
    api = serve(subscription=True, subscription_max_trials=20)
    suite = api.suite(api.skill(skill_md()), varied_probes(10))
    body = {"models": [CLAUDE_CODE], "repeats": 1}

    refusal = api.post(f"/v1/suites/{suite['id']}/optimize", json=body)

    assert "SKILLGRID_SUBSCRIPTION_MAX_TRIALS" in problem(refusal, 422, "limit_exceeded")


def test_with_no_target_auto_is_the_default_model_of_an_installed_program(api):
    suite = api.suite(api.skill(skill_md()))

    job = api.job(f"/v1/suites/{suite['id']}/generate")

    assert (job["assistant_model"], job["cost_usd"]) == ("claude-code/default", None)


def test_rounds_end_at_the_cap_on_trials(api):
    cases = [{"prompt": "How hot?", "checks": [check("contains", text="Oil")]}]

    run = api.run(**PROBE | {"kind": "lift", "cases": cases, "repeats": 3, "until_decided": True})

    assert len(api.trials(run)) == 8


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'Out of memory' >&2; kill -9 $$", "failed (exit code 137): Out of memory"),
        (prints(says("Oil")), "stopped before its model had answered"),
        (prints({"type": "result"}), "made no call to its model"),
        (f"echo '{{no json'; {prints({'type': 'assistant', 'message': 3})}", "stopped before"),
        (f"head -c 30000000 /dev/zero > big; {ANSWERS}", "limit on bytes"),
    ],
)
def test_a_program_that_ends_wrongly_is_ungraded(api, user, script, cause):
    user.replace(script)

    trial = api.only_trial(**PROBE)

    assert (trial["outcome"], trial["error"]["code"]) == ("ungraded", "program_failed")
    assert cause in trial["reason"]


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("echo 'Manual authorization is required' >&2; exit 41", "key_refused"),
        (f"{prints(QUOTA_SPENT)}; exit 173", "out_of_credit"),
    ],
)
def test_gemini_cli_is_not_started_again_once_it_has_refused(api, user, script, code):
    user.replace(f"echo >> $HOME/count; {script}", "gemini-cli")

    run = api.run(**PROBE | on("gemini-cli") | {"repeats": 2, "concurrency": 1})

    assert [trial["error"]["code"] for trial in api.trials(run)] == [code, code]
    assert (user.home / "count").read_text() == "\n"


@pytest.mark.parametrize(
    ("program", "skill"), [("codex", f"\ufeff{skill_md()}"), ("claude-code", skill_md("config"))]
)
def test_a_skill_that_cannot_be_forced_is_ungraded(api, user, program, skill):
    trial = api.work(**on(program), skill={"content": skill}, arms=["forced"])

    assert (trial["outcome"], trial["error"]["code"]) == ("ungraded", "program_failed")
    assert "cannot be told to load the skill" in trial["reason"]


@pytest.mark.parametrize("found", [["tea-timer"], []])
def test_a_users_own_command_fires_a_skill_only_if_the_program_found_it(api, user, found):
    user.replace(f"{prints({'type': 'system', 'subtype': 'init', 'skills': found})}; {ANSWERS}")

    trial = api.only_trial(**PROBE | {"cases": [{"prompt": "/tea-timer", "should_trigger": True}]})

    assert trial["activated"] is bool(found)


def test_a_link_is_read_back_as_a_link(api, user):
    user.has({"notes.md": "Private."})
    user.replace(f"ln -s $HOME/notes.md tea.md; ln -s $HOME home; {ANSWERS}")

    trial = api.work(
        check("file_contains", "tea.md", text="Private"), **on("claude-code"), diagnose=False
    )

    assert {(f["path"], f["kind"]) for f in trial["files"]} == {
        ("home", "link"),
        ("tea.md", "link"),
    }
    assert trial["outcome"] == "failed"
    assert (user.home / "notes.md").exists()


@pytest.mark.parametrize("code", ["cancelled", "time_limit"])
def test_a_trial_that_is_stopped_leaves_nothing(api, user, hanging, code):
    run = api.start(**PROBE, workspace={"max_seconds": 2 if code == "time_limit" else 600})
    if code == "cancelled":
        eventually(lambda: len(hanging()) == 2)
        api.ok("POST", f"/v1/runs/{run['id']}/cancel")

    run = api.wait(run)

    [trial] = api.trials(run)
    assert (trial["error"]["code"], trial["cost_usd"], run["cost_usd"]) == (code, None, None)
    assert not hanging()
    assert not user.folders_left


def test_a_server_that_dies_leaves_nothing_and_the_next_starts_the_trial_again(
    user, spawn, hanging
):
    script = (user.root / "claude-code/start").read_text()
    first_turn = f"*) grep -q Fixing && {{ {ANSWERS}; exit; }}; "
    (user.root / "claude-code/start").write_text(script.replace("\n*) ", f"\n{first_turn}"))
    server = spawn("serve", "--port", "0", "--subscription")
    case = {
        "prompt": "Fixing a bike",
        "follow_ups": ["And?"],
        "checks": [check("file_exists", "a")],
    }
    run = server.client().start(**PROBE | {"kind": "artifact", "cases": [case]})
    eventually(lambda: len(hanging()) == 2)

    server.kill()

    eventually(lambda: not hanging() and not user.folders_left)
    user.replace(f"grep -q Fixing && touch a; {ANSWERS}")
    api = spawn("serve", "--port", "0", "--subscription").client()
    assert [trial["outcome"] for trial in api.trials(api.wait(run))] == ["passed"]


def test_the_command_line_needs_only_the_flag(user, skillgrid_program, tmp_path):
    user.replace(ANSWERS)
    skill = write_skill(tmp_path, probes(0, 1))
    command = [skillgrid_program, "run", skill, "--subscription", "--program", "claude-code"]

    ran = subprocess.run([*command, "-m", "sonnet"], capture_output=True, text=True)

    assert CLAUDE_CODE in ran.stdout, ran.stdout + ran.stderr
    assert "Estimated cost: unknown" in ran.stdout
    assert "Not isolated" in " ".join(ran.stdout.split())
    assert "$" not in ran.stdout


def test_a_judge_that_keeps_calling_tools_is_stopped(api, user):
    call = {"type": "tool_use", "id": "NUMBER", "name": "Bash"}
    reply = json.dumps({"type": "assistant", "message": {"id": "NUMBER", "content": [call]}})
    user.replace(f"for n in $(seq 9); do echo '{reply}' | sed s/NUMBER/$n/g; done; sleep 600")

    trial = api.only_trial(models=["sim-b/steady"], judge=CLAUDE_CODE, repeats=1, diagnose=False)

    assert (trial["outcome"], trial["error"]["role"]) == ("ungraded", "judge")
    assert "kept calling tools" in trial["reason"]
