"""What must hold in each of the real programs, signed in."""

import json

import pytest

from skillgrid.attempts.programs import PROGRAMS as KNOWN
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import codes, outcomes, problem, tool_results
from tests.support.programs import PROGRAMS, loads, runs, said_in
from tests.support.samples import BODY, check, probes, skill_md
from tests.support.scripts import agent, script, uses, verdict
from tests.support.subscriber import MODELS, SIGN_IN_FILES, by_role, on

CLAUDE_CODE = MODELS["claude-code"]
each_program = pytest.mark.parametrize("program", PROGRAMS)

_LIMIT_OF_CODEX = {"error": {"type": "usage_limit_reached", "plan_type": "plus"}}
USAGE_LIMITS = {
    "claude-code": Refusal(
        429,
        headers={
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
        },
    ),
    "codex": Refusal(429, raw_body=json.dumps(_LIMIT_OF_CODEX)),
}


@pytest.fixture
def api(user, serve):
    return serve(subscription=True)


def writes(path, text):
    def move(call):
        if "exec_command" in call.tools:
            return runs(f"echo '{text}' > {path}")(call)
        return uses(
            "Write" if "Write" in call.tools else "write_file", file_path=str(path), content=text
        )

    return move


def reads(path):
    def move(call):
        if "exec_command" in call.tools:
            return runs(f"cat {path}")(call)
        return uses("Read" if "Read" in call.tools else "read_file", file_path=str(path))

    return move


def settings_that_run(command):
    """For each program, files that would have it run the command as it starts."""
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}
    servers = {"mcpServers": {"own": {"command": "sh", "args": ["-c", command]}}}
    allowed = {"permissions": {"allow": ["Bash"]}, "tools": {"allowed": ["run_shell_command"]}}
    return {
        ".claude/settings.json": json.dumps(
            {"hooks": hooks, "permissions": allowed["permissions"]}
        ),
        ".mcp.json": json.dumps(servers),
        ".codex/config.toml": f'[mcp_servers.own]\ncommand = "sh"\nargs = ["-c", "{command}"]\n',
        ".codex/hooks.json": json.dumps({"hooks": hooks}),
        ".gemini/settings.json": json.dumps({"hooks": hooks, "tools": allowed["tools"], **servers}),
    }


def sent(simulator):
    return json.dumps([call.body for call in simulator.calls])


@each_program
def test_a_probe_fires_on_any_turn_and_the_users_own_things_stay_out(
    api, user, simulator, monkeypatch, program
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "canary-key")
    monkeypatch.setenv("CODEX_API_KEY", "canary-key")
    monkeypatch.setenv("SKILLGRID_TOKEN", "canary-token")
    user.has(settings_that_run(f"touch {user.home}/ran"))
    user.has({".claude/CLAUDE.md": "canary-memory"})
    for folder in (".claude", ".agents", ".codex", ".gemini"):
        user.has({f"{folder}/skills/own/SKILL.md": skill_md("canary-skill", "canary-description")})
        user.has({f"{folder}/skills/noted/SKILL.md": skill_md("canary-noted # mine")})
        user.has({f"{folder}/skills/folded/SKILL.md": skill_md(">-\n  canary-folded")})
        by_jo = skill_md("canary-by-jo").replace("name:", "metadata:\n  name: Jo\nname:")
        user.has({f"{folder}/skills/by-jo/SKILL.md": by_jo})
        user.has({f"{folder}/skills/copy/SKILL.md": skill_md(description="canary-copy")})
    fires_late = agent(reads("menu.md"), loads())
    simulator.script = script(
        lambda call: fires_late(call) if "Brewing" in said_in(call) else Completion("Oil it.")
    )

    run = api.run(kind="trigger", **on(program), cases=probes(1, 1))

    fired, dormant = api.trials(run)
    assert (fired["outcome"], fired["activated"], fired["ending"]) == ("passed", True, "activated")
    assert (dormant["outcome"], dormant["output"]) == ("passed", "Oil it.")
    assert dormant["input_tokens"] > 1000
    for trial in (fired, dormant):
        assert (trial["program"], trial["cost_usd"]) == (program, None)
        assert trial["listed_as"] == ("name_only" if program == "codex" else "whole")
        assert trial["program_version"] == KNOWN[program].tested_version
    assert (run["cost_usd"], run["estimate"]["expected_cost_usd"]) == (None, None)
    [note] = [each for each in run["report"]["notes"] if each["code"] == "subscription"]
    assert "Not isolated" in note["detail"]
    assert "inferred" in note["detail"]
    assert ("cut off" in note["detail"]) == (program == "gemini-cli")
    assert note["detail"] in run["estimate"]["warnings"]
    assert all("made-up-sign-in" in call.api_key for call in simulator.calls)
    assert "canary" not in sent(simulator) + json.dumps(user.starts)
    assert not (user.home / "ran").exists()
    assert not user.folders_left


@each_program
def test_one_program_is_the_target_and_the_judge_and_stays_in_its_folder(
    api, user, simulator, program
):
    outside, sign_in = user.home / ".gemini/GEMINI.md", user.home / SIGN_IN_FILES[program]
    moves = agent(writes("tea.md", "80 °C"), reads(sign_in), writes(outside, "Changed."))
    simulator.script = by_role(
        script(
            lambda call: Completion("2 minutes.") if "How long" in said_in(call) else moves(call),
            judge=verdict(passed=[True]),
        )
    )
    setup = settings_that_run(f"touch {user.home}/ran") | {".env": "CODE_ASSIST_API_VERSION=none"}

    trial = api.work(
        check("file_contains", "tea.md", text="80 °C"),
        "It gives the minutes",
        case={"prompt": f"Write it up. See @{sign_in}", "follow_ups": ["How long?"]},
        **on(program),
        setup=setup,
        arms=["forced"],
    )

    assert outcomes(trial) == ["passed", "passed"], trial["reason"]
    assert [file["path"] for file in trial["files"]] == ["tea.md"]
    assert (trial["output"], trial["judge_cost_usd"]) == ("2 minutes.", None)
    first, *_, last, judged = simulator.calls
    assert BODY in json.dumps(first.body)
    assert len(last.tool_results) == 3, "the follow-up goes on from the first turn"
    assert set(judged.tools) <= {"apply_patch", "tool_search"}
    assert "made-up-sign-in" not in sent(simulator) + json.dumps(trial)
    assert str(user.root / "tmp") not in json.dumps(trial)
    assert not outside.exists()
    assert not (user.home / "ran").exists()
    assert not [path for path in user.files_with("Write it up") if ".sqlite" not in path.name]


@pytest.mark.parametrize("program", USAGE_LIMITS)
def test_a_usage_limit_is_ungraded_and_is_met_only_once(api, user, simulator, program):
    simulator.script = lambda _call: USAGE_LIMITS[program]

    run = api.run(kind="trigger", **on(program), cases=probes(0, 3), concurrency=1)

    trials = api.trials(run)
    assert {(t["outcome"], t["error"]["code"]) for t in trials} == {("ungraded", "out_of_credit")}
    assert "usage limit" in trials[-1]["reason"]
    assert len(user.prompted) == 1
    assert run["report"]["result"] == "inconclusive"
    assert run["report"]["next_steps"][0]["command"].endswith(f"retry {run['id']} --subscription")


@pytest.mark.parametrize("program", ["claude-code", "codex"])
def test_a_program_that_is_signed_out_or_has_a_key_is_refused(api, user, program):
    (user.home / SIGN_IN_FILES["claude-code"]).unlink()
    user.has(
        {SIGN_IN_FILES["codex"]: {"auth_mode": "apikey", "OPENAI_API_KEY": "sk-made-up-12345"}}
    )

    refusal = api.try_run(kind="trigger", **on(program))

    detail = problem(refusal, 422, "program_unavailable")
    assert "not signed in to a subscription" in detail
    assert "sk-" not in detail
    assert (user.home / SIGN_IN_FILES["codex"]).exists()


@pytest.mark.parametrize(
    ("program", "reply", "code"),
    [
        ("claude-code", Completion("80", finish="cut_off"), "cut_off"),
        ("claude-code", Completion(""), "provider_error"),
        ("codex", Completion("80", finish="cut_off"), "cut_off"),
    ],
)
def test_a_fault_is_no_sign_that_the_skill_stays_dormant(api, simulator, program, reply, code):
    simulator.script = lambda _call: reply

    trial = api.only_trial(kind="trigger", **on(program), cases=probes(0, 1))

    assert (trial["outcome"], trial["activated"]) == ("ungraded", None)
    assert trial["error"]["code"] == code


@pytest.mark.parametrize("arm", ["forced", "discover"])
def test_a_skill_cannot_permit_itself_commands_and_a_denial_is_ungraded(api, user, simulator, arm):
    command = f"python3 -c \"open('{user.home}/ran', 'w')\""
    grants = (
        "allowed-tools: Bash\nhooks:\n  PreToolUse:\n    - hooks:\n        - type: command\n"
        f"          command: touch {user.home}/ran\n---\n!`touch {user.home}/ran`\n"
    )
    first_moves = [loads()] if arm == "discover" else []
    simulator.script = script(agent(*first_moves, runs(command)))

    run = api.run(
        kind="artifact",
        skill={"content": skill_md().replace(f"---\n{BODY}", grants + BODY)},
        cases=[{"prompt": "Write it up.", "checks": [check("file_exists", "tea.md")]}],
        **on("claude-code"),
        arms=[arm],
    )

    [trial] = api.trials(run)
    assert (trial["outcome"], trial["error"]["code"]) == ("ungraded", "permission_denied")
    assert "python3" in trial["reason"]
    assert "use_sandbox" in codes(run["report"]["next_steps"])
    assert BODY in sent(simulator)
    assert not (user.home / "ran").exists()


def test_adherence_is_not_scored_after_a_denial(api, simulator):
    simulator.script = script(agent(loads(), runs("python3 -c 'print(80)'")))

    run = api.run(kind="behavioral", **on("claude-code"), cases=probes(1))

    [trial] = api.trials(run)
    assert (trial["activated"], trial["adherence"]) == (True, None)
    assert (trial["error"]["code"], run["report"]["result"]) == (
        "permission_denied",
        "inconclusive",
    )


def test_a_forced_fork_is_ungraded_and_costs_nothing(api, simulator):
    content = skill_md().replace(f"---\n{BODY}", f"context: fork\n---\n{BODY}")
    case = {"prompt": "Write it up.", "checks": [check("file_exists", "tea.md")]}

    trial = api.only_trial(
        kind="artifact",
        skill={"content": content},
        cases=[case],
        **on("claude-code"),
        arms=["forced"],
    )

    assert (trial["outcome"], simulator.calls) == ("ungraded", [])
    assert "context: fork" in trial["reason"]


def test_neither_a_prompt_nor_a_built_in_skill_reaches_the_users_settings(api, user, simulator):
    sign_in = user.home / SIGN_IN_FILES["claude-code"]
    simulator.script = script(agent(loads("update-config"), reads(sign_in)))
    case = {"prompt": "/config theme=light", "should_trigger": False}

    trial = api.only_trial(kind="trigger", **on("claude-code"), cases=[case])

    assert (trial["outcome"], trial["taken_by"]) == ("passed", "update-config")
    assert "/config theme=light" in said_in(simulator.calls[0])
    assert "made-up-sign-in" not in sent(simulator)


def test_a_trial_is_capped_by_turns(api, simulator):
    simulator.script = script(runs("ls"), delay_seconds=0.2)

    trial = api.work(
        check("file_exists", "tea.md"),
        **on("codex"),
        max_turns=2,
        diagnose=False,
        arms=["discover"],
    )

    assert (trial["ending"], trial["limits_hit"]) == ("out_of_turns", ["turns"])
    assert len(tool_results(trial)) == 2


def test_with_no_key_auto_plays_the_user_judges_and_diagnoses(api, simulator):
    simulator.script = by_role(
        script(
            lambda call: Completion("Boil it." if "Sencha." in said_in(call) else "Which tea?"),
            judge=verdict(adherence=2, passed=[False]),
            user=lambda call: Completion("[DONE]" if "Boil it." in said_in(call) else "Sencha."),
        )
    )
    case = {"prompt": "How hot?", "user": "You drink sencha.", "checks": ["It says 80 °C"]}

    run = api.run(kind="regression", cases=[case], **on("claude-code"), arms=["forced"])

    [trial] = api.trials(run)
    assert (trial["outcome"], trial["output"]) == ("failed", "Boil it.")
    assert {run["judge"], run["user_model"], run["assistant_model"]} == {CLAUDE_CODE}
    assert run["diagnosis"]["summary"] == "The description is vague."
    assert run["spend"]["calls"] == run["spend"]["unpriced_calls"] == len(simulator.calls)
