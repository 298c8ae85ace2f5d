"""Workspaces: their layers, tools and limits. The shell is in test_sandbox.py."""

import json
from dataclasses import replace

import pytest

from skillgrid.simulator.exchange import Completion
from skillgrid.simulator.reading import catalog_in, request_in
from tests.support.client import outcomes, problem, tool_results
from tests.support.samples import BODY, GPT, MODELS, binary, check, probes, skill_md
from tests.support.scripts import agent, calls_to, exec_command, script, uses, writes, writes_under

HOME = ".claude/skills/tea-timer"
WRITTEN = check("file_exists", "brief.md")
DEPENDENCY = {".claude/skills/style/SKILL.md": skill_md("style", "House style.", "Use ISO dates.")}


@pytest.fixture
def api_settings():
    return {"shell": False}


def reads(path):
    return uses("read_file", path=path)


def test_saying_that_a_file_was_written_does_not_write_it(api, simulator):
    simulator.script = script(target=Completion("I wrote brief.md, as you asked."))
    liar = api.work(WRITTEN)
    simulator.script = script(target=agent(writes("brief.md", "Brief"), answer=""))
    doer = api.work(WRITTEN)

    assert (liar["outcome"], liar["files"]) == ("failed", [])
    assert (doer["outcome"], doer["output"]) == ("passed", "")
    assert calls_to(simulator, "judge") == []


def test_the_layers_come_in_order(api, simulator):
    paths = ["a", "b", f"{HOME}/c", f"{HOME}/d"]
    simulator.script = script(target=agent(*map(reads, paths), uses("list_files", path=".")))

    trial = api.work(
        setup=dict.fromkeys([*paths, "e/f"], "suite"),
        skill={"files": {"SKILL.md": skill_md(), "c": "skill", "d": "skill", "evals/key": "x"}},
        case={
            "setup": dict.fromkeys(paths[1:], "case"),
            "files": {paths[3]: "files", "e": "files"},
        },
    )

    *contents, listing = tool_results(trial)
    assert contents == ["suite", "case", "skill", "files"]
    assert listing.split() == [f"{HOME}/SKILL.md", *paths[2:], "a", "b", "e"]


def test_the_file_tools(api, simulator):
    def edit(old):
        return uses("edit_file", path="./notes.txt", old_text=old, new_text="oolong")

    simulator.script = script(
        target=agent(
            edit("tea"),
            edit("green tea"),
            writes("/workspace/out/Thé.md", "One\nOolong"),
            uses("search", pattern="(?i)^oolong", path="."),
            uses("search", pattern="(", path="."),
            uses("list_files", path="out"),
            writes("out", "x"),
            writes("notes.txt/x", "x"),
            uses("write_file", path="x"),
        )
    )

    trial = api.work(case={"files": {"notes.txt": "green tea\r\nblack tea\r\n"}})

    results = tool_results(trial)
    assert [result.startswith("Error") for result in results] == [1, 0, 0, 0, 1, 0, 1, 1, 1]
    assert (results[3], results[5]) == ("notes.txt:1:oolong\nout/Thé.md:2:Oolong", "out/Thé.md")
    assert [(f["path"], f["change"]) for f in trial["files"]] == [
        ("notes.txt", "modified"),
        ("out/Thé.md", "created"),
    ]
    assert (
        api.get(f"/v1/trials/{trial['id']}/files/notes.txt").content == b"oolong\r\nblack tea\r\n"
    )


def test_the_file_tools_cannot_leave_by_path(api, simulator, tmp_path):
    canary = tmp_path / "canary"
    canary.write_text("secret")
    paths = [
        str(canary),
        f"../..{canary}",
        f"a/../../..{canary}",
        f"..\\..{canary}",
        "/workspace2/x",
    ]
    moves = [
        move
        for path in paths
        for move in (reads(path), writes(path, "x"), uses("search", pattern="s", path=path))
    ]
    simulator.script = script(target=agent(*moves))

    trial = api.work()

    assert ["is outside /workspace" in result for result in tool_results(trial)] == [True] * 15
    assert (canary.read_text(), trial["files"]) == ("secret", [])


def test_editing_a_read_only_fixture_and_restoring_it_fails(api, simulator):
    case, guard = {"files": {"in/notes.md": "Notes"}}, check("file_unchanged", "in/*.md")
    simulator.script = script(target=agent(reads("in/notes.md")))
    assert api.work(guard, case=case)["outcome"] == "passed"

    simulator.script = script(
        target=agent(writes("in/notes.md", "X"), writes("in/notes.md", "Notes"))
    )
    trial = api.work(guard, case=case)

    assert (trial["outcome"], trial["checks"][0]["evidence"]) == (
        "failed",
        "in/notes.md was rewritten.",
    )


@pytest.mark.parametrize(
    ("client", "move"),
    [
        ("generic", uses("activate_skill", name="style")),
        ("claude-code", uses("Skill", skill="style")),
        ("codex", exec_command("cat .agents/skills/style/SKILL.md")),
        ("gemini-cli", uses("activate_skill", name="style")),
    ],
)
def test_a_dependency_skill_in_the_overlay_can_be_loaded(api, simulator, client, move):
    simulator.script = script(target=agent(move, writes_under(client, "brief.md", "x")))

    trial = api.work(WRITTEN, setup=DEPENDENCY, models=[{"model": GPT, "client": client}])

    first, second, _ = simulator.calls
    assert [each.name for each in catalog_in(first)] == ["style"]
    assert ["ISO dates" in json.dumps(call.body) for call in (first, second)] == [False, True]
    assert trial["outcome"] == "passed"


def test_a_sub_task_has_a_fresh_conversation_and_the_same_files(api, simulator):
    helper = agent(uses("delegate", task="Deeper"), writes("brief.md", "x"), answer="Written.")
    main = agent(uses("delegate", task="Draft it"), reads("brief.md"))
    simulator.script = script(target=lambda c: (helper if request_in(c) == "Draft it" else main)(c))

    trial = api.work(WRITTEN, check("tool_order", tools=["delegate", "write_file", "read_file"]))

    assert trial["outcome"] == "passed"
    handed = json.dumps(simulator.calls[1].body)
    assert (BODY in handed, "Write it up" in handed, "delegate" in handed) == (False,) * 3
    assert tool_results(trial)[0] == "Error: there is no tool named 'delegate'."
    assert tool_results(trial)[2:] == ["Written.", "x"]
    assert [turn["subtask"] for turn in trial["transcript"]] == [None] * 3 + [1] * 7 + [None] * 4

    cut_short = api.work(WRITTEN, max_turns=3)
    assert (cut_short["ending"], cut_short["limits_hit"]) == ("out_of_turns", ["turns"])


def test_a_case_may_have_several_user_turns_in_any_kind_of_run(api, simulator):
    simulator.script = script(target=lambda call: Completion(f"Answer {len(call.later_prompts)}"))
    case = {"prompt": "First", "follow_ups": ["Second", "Third"], "checks": ["It keeps track"]}

    run = api.run(kind="regression", cases=[case], models=MODELS)

    assert {trial["output"] for trial in api.trials(run)} == {"Answer 2"}
    assert calls_to(simulator, "target")[-1].later_prompts == ["Second", "Third"]
    judged = calls_to(simulator, "judge")[0].prompt
    assert "Assistant: Answer 0\nUser: Second\nAssistant: Answer 1\nUser: Third" in judged


def test_a_limit_that_was_hit_is_reported_as_such(serve, simulator):
    api = serve(shell=False, workspace_max_files=6, workspace_max_bytes=200_000)
    moves = [writes("a", "x" * 150_000), reads("a"), writes("b", "x" * 60_000), writes("c/d", "x")]
    # With a count of its own, the simulator does not cut a long reply off at the output limit.
    simulator.script = script(target=agent(*moves), output_tokens=100)

    trial = api.work(check("file_exists", "a"), budget_usd=50)

    assert (trial["outcome"], trial["limits_hit"]) == ("passed", ["bytes", "files", "output"])
    assert [file["path"] for file in trial["files"]] == ["a"]
    assert api.now({"id": trial["run_id"]})["report"]["limits_hit"]["bytes"] == 1

    simulator.script = script(target=agent(*moves), output_tokens=100, delay_seconds=0.3)
    slow = api.work(WRITTEN, case={"max_seconds": 0.2})
    assert (slow["outcome"], slow["error"]["code"]) == ("ungraded", "time_limit")
    assert (slow["limits_hit"], len(slow["files"])) == (["time"], 1)


def test_what_cannot_work_is_refused_before_money_is_spent(serve, simulator):
    api = serve(workspace_max_bytes=1000)

    def refusal(code, case, **fields):
        cases = [{"prompt": "Go", "checks": [WRITTEN], **case}]
        return problem(api.try_run(**{"kind": "artifact", "cases": cases, **fields}), 422, code)

    assert "in/a.csv" in refusal("fixture_missing", {"missing_files": ["in/a.csv"]})
    assert "typo.md" in refusal("fixture_missing", {"checks": [check("file_unchanged", "typo.md")]})
    assert "WORKSPACE_MAX_BYTES" in refusal("limit_exceeded", {"files": {"big": "x" * 1001}})
    assert "MAX_TRIAL_SECONDS" in refusal("limit_exceeded", {"max_seconds": 4000})
    refusal("client_without_tools", {}, models=[{"model": GPT, "client": "inline"}])
    for bad in (
        check("file_exists", "../x"),
        check("word_count"),
        check("tool_not_called", tool="shel"),
        check("word_count", min=5, max=4),
        check("json_schema", schema={"type": "teapot"}),
    ):
        assert "cases.0.checks.0" in refusal("invalid_request", {"checks": [bad]})
    assert simulator.calls == []


def test_lift_works_on_file_tasks_and_the_baseline_has_no_copy_of_the_skill(api, simulator):
    def work(call):
        return writes("brief.md" if "tea-timer" in call.tool_results[0] else "other.md", "x")

    simulator.script = script(target=agent(uses("list_files", path="."), work))
    cases = [{"prompt": f"Task {n}", "checks": [WRITTEN]} for n in range(2)]
    stale = {".agents/skills/tea-timer/SKILL.md": skill_md(body="An old copy.")}
    request = {"kind": "lift", "workspace": True, "cases": cases, "setup": stale}

    run = api.run(**request, budget_usd=20)

    assert (run["report"]["lift"]["delta"], run["max_turns"]) == (1, 30)
    assert len({tuple(call.tools) for call in calls_to(simulator, "target")}) == 1
    assert api.estimate(**request, reuse=True)["reused_trials"] == 12
    assert api.estimate(**request | {"setup": stale | {"x": "y"}}, reuse=True)["reused_trials"] == 0


def test_a_skill_can_be_discovered_in_a_workspace_by_any_way_of_reading_it(api, simulator):
    looks = [reads(f"{HOME}/SKILL.md"), uses("search", pattern=".", path=HOME), uses("list_files")]
    simulator.script = script(target=agent(lambda call: looks[int(call.prompt[-1])]))

    run = api.run(kind="trigger", repeats=1, workspace=True, cases=probes(3))

    assert [trial["activated"] for trial in api.trials(run)] == [True, True, False]


def test_with_no_shell_the_run_says_so_and_checks_that_need_it_are_ungraded(
    serve, simulator, monkeypatch, tmp_path
):
    canary = tmp_path / "canary"
    checks = [
        WRITTEN,
        check("command", command=f"touch {canary}"),
        check("tool_called", tool="Bash"),
    ]
    api = serve()
    monkeypatch.setenv("PATH", str(tmp_path))

    for client, tool in (("generic", "shell"), ("codex", "exec_command")):
        touches = uses(tool, command=f"touch {canary}")
        simulator.script = script(target=agent(touches, writes_under(client, "brief.md", "x")))
        trial = api.work(*checks, models=[{"model": GPT, "client": client}])

        assert (outcomes(trial), trial["error"]["code"]) == (
            ["passed", "ungraded", "ungraded"],
            "shell_off",
        )
        run = api.now({"id": trial["run_id"]})
        assert run["workspace"]["shell_off"] == "bubblewrap is not installed"
        assert [note["code"] for note in run["report"]["notes"]] == ["shell_off"]
        assert run["report"]["result"] == "inconclusive"
    assert "shell" not in simulator.calls[0].tools

    refusing = tmp_path / "bwrap"
    refusing.write_text("#!/bin/sh\necho 'bwrap: No permissions to create a namespace'\nexit 1\n")
    refusing.chmod(0o755)
    [warning] = api.estimate(workspace=True)["warnings"]
    assert "The shell is off" in warning
    assert "permission" in warning.lower()
    assert not canary.exists()


@pytest.mark.both_databases
def test_files_are_stored_once_served_as_attachments_and_regraded(api, simulator):
    page = "<script>alert(1)</script>"
    simulator.script = script(target=agent(writes("a b/ü.html", page), writes("copy", page)))
    case = {"files": {"logo.png": binary(b"\x89\x00")}}
    trial = api.work("It has a script", check("file_exists", "logo.png"), case=case)
    run = {"id": trial["run_id"]}

    served = api.get(f"/v1/trials/{trial['id']}/files/a b/ü.html")

    assert (served.text, served.headers["content-type"]) == (page, "application/octet-stream")
    assert served.headers["content-disposition"] == "attachment; filename*=UTF-8''%C3%BC.html"
    assert len({file["digest"] for file in trial["files"]}) == 1
    problem(api.get(f"/v1/trials/{trial['id']}/files/a b"), 404, "file_not_found")

    simulator.calls.clear()
    child = api.wait(api.ok("POST", f"/v1/runs/{run['id']}/regrade"))
    api.ok("DELETE", f"/v1/runs/{run['id']}")

    [judged], [again] = simulator.calls, api.trials(child)
    assert (page in judged.prompt, outcomes(again)) == (True, ["passed", "passed"])
    assert api.get(f"/v1/trials/{again['id']}/files/copy").text == page


def test_a_reply_that_was_cut_off_is_ungraded_even_with_files(api, simulator):
    simulator.script = script(target=agent(replace(writes("brief.md", "Half"), finish="cut_off")))

    assert api.work(WRITTEN)["error"]["code"] == "cut_off"
