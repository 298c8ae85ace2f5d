"""What the imitations do as the real programs do: built-in skills, loading, and their own tools."""

import json

import pytest

from skillgrid.prompts import VERSIONS
from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import outcomes, tool_results
from tests.support.samples import BODY, CLAUDE, DESCRIPTION, GPT, check, probes, skill_md, task
from tests.support.scripts import (
    agent,
    calls_to,
    exec_command,
    in_turn,
    patches,
    script,
    uses,
    writes_under,
)

CLIENTS = ["claude-code", "codex", "gemini-cli"]
CLAUDE_CODE = [{"model": CLAUDE, "client": "claude-code"}]
CODEX = [{"model": GPT, "client": "codex"}]
LOADS = uses("Skill", skill="tea-timer")


def skill_with(setting="", body=BODY):
    return {"content": skill_md(description=f"{DESCRIPTION}\n{setting}", body=body)}


def said_to_model(trial):
    return "\n".join(turn["content"] for turn in trial["transcript"] if turn["role"] == "user")


@pytest.mark.parametrize(
    ("client", "move", "name"),
    [
        ("claude-code", uses("Skill", skill="dataviz"), "dataviz"),
        ("codex", exec_command("cat ~/.codex/skills/.system/imagegen/SKILL.md"), "imagegen"),
        ("gemini-cli", uses("activate_skill", name="skill-creator"), "skill-creator"),
    ],
)
def test_a_built_in_skill_can_take_the_request(api, simulator, client, move, name):
    simulator.script = script(agent(move))

    trial = api.only_trial(models=[{"model": GPT, "client": client}])

    assert (trial["activated"], trial["taken_by"]) == (False, name)
    [result] = tool_results(trial)
    assert result.strip().endswith("Use your own judgement.")


def test_a_skill_takes_the_place_of_a_built_in_one_with_its_name(api, simulator):
    simulator.script = default_script

    trial = api.only_trial(skill={"content": skill_md("code-review")}, models=CLAUDE_CODE)

    assert said_to_model(trial).count("- code-review:") == 1
    assert (trial["activated"], trial["adherence"]) == (True, 10)


@pytest.mark.parametrize(
    ("model", "roles"),
    [(CLAUDE, ["system", "user"]), ("anthropic/claude-opus-5-6", ["system", "user", "system"])],
)
def test_claude_codes_catalog_goes_where_the_model_has_it(api, simulator, model, roles):
    simulator.script = default_script
    models = [{"model": model, "client": "claude-code"}]

    trial = api.only_trial(models=models, allow_unpriced=True)

    opening = trial["transcript"][: len(roles)]
    assert [turn["role"] for turn in opening] == roles
    assert f"- tea-timer: {DESCRIPTION}" in opening[-1]["content"]
    assert (trial["activated"], trial["adherence"]) == (True, 10)


def test_a_trial_records_what_each_client_made_of_a_malformed_skill(api, simulator):
    simulator.script = default_script
    skill = {"content": f"\n{skill_md()}"}
    models = [{"model": GPT, "client": client} for client in ("generic", *CLIENTS)]

    run = api.run(skill=skill, models=models, arms=["discover", "forced"], concurrency=1)

    trials = api.trials(run, arm="discover")
    assert [trial["listed_as"] for trial in trials] == ["whole", "cut", "absent", "absent"]
    assert [trial["activated"] for trial in trials] == [True, False, False, False]
    assert {trial["listed_as"] for trial in api.trials(run, arm="forced")} == {None}
    shown = api.ok("POST", "/v1/previews", json={"skill": skill})["clients"]
    assert [each["listed_as"] for each in shown] == [trial["listed_as"] for trial in trials]
    assert [each["lost"] for each in shown] == ["", *[DESCRIPTION] * 3]
    assert "Codex and Gemini CLI would skip" in " ".join(api.skill(skill["content"])["warnings"])


def test_a_skill_with_paths_is_listed_once_such_a_file_is_read(api, simulator):
    def trial_reading(path):
        simulator.script = script(agent(uses("Read", file_path=path), LOADS))
        case = probes(1)[0] | {"files": {"menu/teas.csv": "Sencha", "notes.md": "None"}}
        return api.only_trial(skill=skill_with("paths: '*.csv'"), cases=[case], models=CLAUDE_CODE)

    other, matching = trial_reading("notes.md"), trial_reading("/workspace/menu/teas.csv")

    assert (other["listed_as"], BODY in said_to_model(other)) == ("absent", False)
    assert (matching["listed_as"], BODY in said_to_model(matching)) == ("whole", True)
    assert "tea-timer" not in json.dumps(simulator.calls[0].body)


def test_claude_code_fills_in_arguments_however_the_skill_is_loaded(api, simulator):
    skill = skill_with("arguments: [tea]", r"[$ARGUMENTS] $tea $1 $7 \$1 $1.50 ${CLAUDE_SKILL_DIR}")
    given = 'sencha "two cups"'
    filled = f"[{given}] sencha two cups $7 $1 $1.50 /workspace/.claude/skills/tea-timer"

    def said(prompt, arm, *moves):
        simulator.script = script(agent(*moves))
        cases = [{"prompt": prompt, "should_trigger": True}]
        return said_to_model(
            api.only_trial(skill=skill, cases=cases, arms=[arm], models=CLAUDE_CODE)
        )

    assert said("Tea?", "discover", uses("Skill", skill="tea-timer", args=given)).endswith(filled)
    assert f"{filled}\n" in said(f"/tea-timer {given}", "discover")
    assert f"{filled}\n" in said(given, "forced")


@pytest.mark.usefixtures("bubblewrap")
def test_claude_code_runs_a_bodys_commands_in_the_workspace(api, simulator):
    simulator.script = script(agent(LOADS))

    def trial_of(body, arm="discover", workspace=True):
        skill = skill_with(body=body)
        return api.only_trial(skill=skill, arms=[arm], models=CLAUDE_CODE, workspace=workspace)

    body = "Steep for !`echo $((40 + 2))` s.\n```!\necho Then pour.\n```"
    for arm in ("discover", "forced"):
        assert "Steep for 42 s.\nThen pour." in said_to_model(trial_of(body, arm))
    assert body in said_to_model(trial_of(body, workspace=False))
    failed = trial_of("Steep for !`echo no clock; exit 3` s.")
    assert "Steep" not in said_to_model(failed)
    assert (failed["activated"], tool_results(failed)[0][-16:]) == (True, "failed: no clock")


def test_a_forked_skill_runs_as_a_sub_task_unless_only_firing_is_measured(api, simulator):
    fields = {"skill": skill_with("context: fork"), "models": CLAUDE_CODE, "repeats": 1}
    simulator.script = script(in_turn(LOADS, Completion("80 °C."), Completion("It is 80 °C.")))

    trial = api.only_trial(**fields)

    _, forked, last = calls_to(simulator, "target")
    assert (BODY in forked.prompt, "Brewing tea, question" in forked.prompt) == (True, False)
    assert (last.tool_results, BODY in json.dumps(last.body)) == (["80 °C."], False)
    assert (trial["activated"], trial["output"]) == (True, "It is 80 °C.")
    simulator.calls.clear()
    simulator.script = script(LOADS)
    assert api.only_trial(kind="trigger", **fields)["activated"] is True
    assert len(calls_to(simulator, "target")) == 1


def test_codex_puts_a_loaded_skill_after_the_users_words(api, simulator):
    simulator.script = script(Completion("80 °C."))
    follow_up = probes(1)[0] | {"follow_ups": ["Use $tea-timer."]}

    forced = api.only_trial(models=CODEX, arms=["forced"])
    invoked = api.only_trial(models=CODEX, cases=[follow_up])

    for trial, words in ((forced, follow_up["prompt"]), (invoked, "Use $tea-timer.")):
        *_, said, loaded, _ = (turn["content"] for turn in trial["transcript"])
        assert (said, BODY in loaded) == (words, True)


def test_codex_cuts_the_middle_out_of_a_long_file(api, simulator):
    simulator.script = script(agent(exec_command("cat .agents/skills/tea-timer/SKILL.md")))
    filler = "Steep well. " * 2000

    trial = api.only_trial(
        skill=skill_with(body=f"First. {filler}Hidden. {filler}Last."), models=CODEX
    )

    [result] = tool_results(trial)
    assert [word in result for word in ("First.", "Hidden.", "Last.")] == [True, False, True]
    assert trial["limits_hit"] == ["output"]


@pytest.mark.parametrize(
    ("client", "edit", "delegate"),
    [
        (
            "claude-code",
            uses("Edit", file_path="brief.md", old_string="two", new_string="three"),
            uses("Agent", prompt="Check it."),
        ),
        (
            "codex",
            patches("*** Update File: brief.md", "@@", " Steep", "-two", "+three"),
            uses("spawn_agent", message="Check it."),
        ),
        (
            "gemini-cli",
            uses("replace", file_path="brief.md", old_string="two", new_string="three"),
            uses("invoke_agent", prompt="Check it."),
        ),
    ],
)
def test_work_is_done_with_the_programs_own_tools(api, simulator, client, edit, delegate):
    writes = writes_under(client, "brief.md", "Steep\ntwo\n")
    simulator.script = script(in_turn(writes, edit, delegate, Completion("Fine.")))
    checks = [check("tool_called", tool=tool) for tool in ("write_file", "edit_file", "delegate")]
    written = check("file_contains", "brief.md", text="Steep\nthree")

    trial = api.work(written, *checks, models=[{"model": GPT, "client": client}])

    assert outcomes(trial) == ["passed"] * 4
    assert tool_results(trial)[-1] == "Fine."


def test_a_patch_moves_and_deletes_files_and_says_what_it_cannot_do(api, simulator):
    files = {"a.py": "def a():\n    x = 1\ndef b():\n    x = 1\n", "old.txt": "Old"}
    moves = [
        patches("*** Update File: a.py", "-y = 1"),
        patches("*** Add File: ../out.txt", "+Out"),
        patches("Nothing"),
        patches(
            *("*** Update File: a.py", "*** Move to: b.py", "@@ def b():", "-x = 1", "+    x = 2"),
            "*** Delete File: old.txt",
        ),
    ]
    simulator.script = script(agent(*moves))
    moved = check("file_contains", "b.py", text="def a():\n    x = 1\ndef b():\n    x = 2")
    gone = [check("file_absent", path) for path in files]

    trial = api.only_trial(kind="artifact", cases=[task(moved, *gone, files=files)], models=CODEX)

    assert [each.startswith("Error") for each in tool_results(trial)] == [True, True, True, False]
    assert outcomes(trial) == ["passed"] * 3


@pytest.mark.usefixtures("bubblewrap")
def test_a_tool_that_the_client_lacks_cannot_be_asked_for_but_can_be_forbidden(api, simulator):
    simulator.script = script(Completion("Done."))
    checks = [
        check("tool_called", tool="search"),
        check("tool_order", tools=["read_file", "write_file"]),
        check("tool_not_called", tool="search"),
        check("tool_called", tool="write_file"),
    ]

    assert outcomes(api.work(*checks, models=CODEX)) == ["ungraded", "ungraded", "passed", "failed"]
    assert outcomes(api.work(*checks)) == ["failed", "failed", "passed", "failed"]


def test_the_estimate_goes_by_the_models_name(api):
    skill = {"content": skill_md(description="t" * 1000)}
    rivals = [api.skill(skill_md("coffee", "c" * 1000))["id"]]
    # Its context is 1M, but Claude Code takes it for 200k.
    sonnet = [{"model": "anthropic/claude-sonnet-4-6", "client": "claude-code"}]

    def is_squeezed(models):
        estimate = api.estimate(skill=skill, competitors=rivals, models=models)
        return "only the name" in " ".join(estimate["warnings"])

    assert (is_squeezed(sonnet), is_squeezed(CLAUDE_CODE)) == (True, False)


def test_a_description_that_the_model_could_look_up_keeps_trials_from_being_reused(api, simulator):
    def reused(**skill):
        fields = {"kind": "trigger", "repeats": 1, "models": CODEX, "reuse": True}
        return api.run(skill={"content": skill_md(**skill)}, **fields)["estimate"]["reused_trials"]

    simulator.script = default_script

    assert [reused(), reused(body="Other."), reused(description="Other.")] == [0, 1, 0]


def test_attempts_under_an_earlier_version_do_not_pass_for_todays(api, simulator, monkeypatch):
    fields = {"models": [GPT, *CLAUDE_CODE], "cases": probes(2), "concurrency": 1, "reuse": True}
    simulator.script = lambda call: (
        Refusal(400) if call is simulator.calls[0] else default_script(call)
    )
    with monkeypatch.context() as earlier:
        earlier.setattr("skillgrid.planning.planner.VERSIONS", VERSIONS | {"claude-code": 1})
        old = api.run(**fields)

    def child(route):
        return api.wait(api.ok("POST", f"/v1/runs/{old['id']}/{route}"))

    def reused_on_claude(run):
        return [bool(each["reused_from"]) for each in api.trials(run) if each["target"] == CLAUDE]

    regraded, new, retried = child("regrade"), api.run(**fields), child("retry")

    assert (regraded["prompts"]["claude-code"], reused_on_claude(regraded)) == (1, [True, True])
    for run in (new, retried):
        assert run["prompts"]["claude-code"] == VERSIONS["claude-code"]
        assert reused_on_claude(run) == [False, False]
        assert any(trial["reused_from"] for trial in api.trials(run))
    compared = api.ok("GET", f"/v1/comparisons?head={new['id']}&base={regraded['id']}")
    assert "prompts_differ" in [note["code"] for note in compared["notes"]]


@pytest.mark.parametrize(("version", "confirmed"), [(VERSIONS["claude-code"], False), (1, True)])
def test_a_failure_under_an_earlier_version_excuses_none_today(
    api, simulator, monkeypatch, version, confirmed
):
    suite = api.suite(api.skill(skill_md()), [task(check("contains", text="80"))])
    fields = {"kind": "regression", "cases": None, "suite_id": suite["id"], "models": CLAUDE_CODE}
    simulator.script = script(Completion("No."))
    with monkeypatch.context() as earlier:
        earlier.setattr("skillgrid.planning.planner.VERSIONS", VERSIONS | {"claude-code": version})
        old = api.run(**fields)
    simulator.script = script(
        lambda call: (
            Completion("80" if BODY in str(call.body) else "No.") if call.tool_results else LOADS
        )
    )

    broken = {"content": skill_md(body="Say no.")}
    new = api.run(**fields, skill=broken, reference_run_id=old["id"], fail_on="regression")

    reasons = [reason["code"] for reason in new["report"]["reasons"]]
    assert ("confirmed_regression" in reasons) is confirmed
