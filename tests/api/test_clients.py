"""Each client's shape on the wire, and its own form of activation."""

import json

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal, ToolUse
from skillgrid.simulator.reading import catalog_in, request_in
from tests.support.client import problem
from tests.support.samples import BODY, CLAUDE, DESCRIPTION, GEMINI, GPT, MODELS, probes, skill_md
from tests.support.scripts import calls_to, in_turn, script, uses

CLIENTS = ["claude-code", "codex", "gemini-cli"]
PROMPT = probes(1)[0]["prompt"]
DONE = Completion("80 °C for 2 minutes.")
READING = [
    "find P -exec cat {} +",
    "find .agents -name SKILL.md | xargs cat",
    'echo "$(cat P)"',
    "F=P; cat $F",
    "cat<P",
    "if [ -f P ]; then cat P; fi",
    "for f in .agents/skills/*/SKILL.md; do cat $f; done",
    "rg -n . P",
    "sed -n 1,200p .agents/skills/tea*/SKILL.md",
    "# read the skill's file\ncat P",
]
LOOKING = [
    "for f in .agents/skills/*/SKILL.md; do head -50 $f; done",
    "grep -r '^name:' .agents/skills",
    "rg -n 'name:|description:' .agents/skills/*/SKILL.md",
    "if [ -f P ]; then echo yes; fi",
    "for f in .agents/skills/*/SKILL.md; do echo $f; done",
    "git status P",
    "grep -l TODO .agents/skills/*/*",
    "ls P | head -5",
]
WITH_FILE = {"files": {"SKILL.md": skill_md(), "references/teas.md": "Sencha: 70 °C"}}


def under(client, model=GPT):
    return [{"model": model, "client": client}]


def test_claude_code_lists_skills_inside_the_users_turn(api, simulator):
    simulator.script = script(target=in_turn(uses("Skill", skill="tea-timer", args="x"), DONE))
    content = skill_md(description=f"{DESCRIPTION}\nwhen_to_use: Also for tisanes.")

    trial = api.only_trial(models=under("claude-code", CLAUDE), skill={"content": content})

    first, second = calls_to(simulator, "target")
    [reminder, prompt] = first.body["messages"][0]["content"]
    assert f"- tea-timer: {DESCRIPTION} - Also for tisanes.\n- dataviz: " in reminder["text"]
    assert prompt["text"] == PROMPT
    assert "tea" not in first.system
    assert BODY not in json.dumps(first.body)
    assert first.tools == ["Skill", "Read", "Bash"]
    assert second.tool_results == ["Starting the skill tea-timer."]
    assert second.later_prompts == [
        f"The skill's base folder is /workspace/.claude/skills/tea-timer.\n\n{BODY}\n\nARGUMENTS: x"
    ]
    assert (trial["activated"], trial["outcome"]) == (True, "passed")


def test_codex_lists_only_names_and_paths_and_has_no_tool_for_skills(api, simulator):
    path = "/workspace/.agents/skills/tea-timer/SKILL.md"
    simulator.script = script(
        target=in_turn(uses("exec_command", cmd=f"sed -n '1,200p' {path}"), DONE)
    )

    trial = api.only_trial(models=under("codex"))

    first, second = calls_to(simulator, "target")
    _, catalog, prompt = first.body["input"]
    assert [turn["role"] for turn in trial["transcript"][:3]] == ["system", "developer", "user"]
    assert catalog["content"][0]["text"].startswith("<skills_instructions>")
    assert catalog_in(first) == [("tea-timer", "", path)]
    assert DESCRIPTION not in json.dumps(first.body)
    assert (catalog["role"], prompt["role"], first.prompt) == ("developer", "user", PROMPT)
    assert first.tools == ["exec_command"]
    assert second.tool_results == [skill_md()]
    assert (trial["activated"], trial["listed_as"]) == (True, "name_only")


def test_gemini_cli_lists_xml_after_its_rules_and_gives_a_tree(api, simulator):
    table = "/workspace/.gemini/skills/tea-timer/references/teas.md"
    peek = uses("read_file", file_path=table)
    simulator.script = script(
        target=in_turn(peek, uses("activate_skill", name="tea-timer"), peek, DONE)
    )

    trial = api.only_trial(models=under("gemini-cli", GEMINI), skill=WITH_FILE)

    first, *_, last = calls_to(simulator, "target")
    assert first.system.index("# Core rules") < first.system.index("<available_skills>")
    assert catalog_in(first) == [
        ("tea-timer", DESCRIPTION, "/workspace/.gemini/skills/tea-timer/SKILL.md")
    ]
    names = ["skill-creator", "antigravity-support", "tea-timer"]
    assert f'"enum": {json.dumps(names)}' in json.dumps(first.body["tools"])
    assert ", ".join(names) in json.dumps(first.body["tools"])
    assert "    skills/\n      tea-timer/\n        SKILL.md\n" in first.prompt
    assert request_in(first) == PROMPT
    peeked, loaded, opened = last.tool_results
    assert (BODY in loaded, "references/teas.md" in loaded, "name:" in loaded) == (
        True,
        True,
        False,
    )
    assert peeked == opened == "Sencha: 70 °C"
    assert trial["activated"] is True


def test_what_counts_as_activation_under_each_client(api, simulator):
    claude, codex = ".claude/skills/tea-timer", ".agents/skills/tea-timer"
    moves = [
        ("claude-code", uses("Read", file_path=f"/workspace/{claude}/SKILL.md"), True),
        ("claude-code", uses("Bash", command=f"cd {claude} && cat SKILL.md | head -20"), True),
        ("claude-code", uses("Skill", skill="/tea-timer"), True),
        ("claude-code", Completion(tool_uses=[ToolUse("Skill", '{"skill": "tea-timer')]), True),
        ("claude-code", uses("Skill", skill="tea-timer-pro"), False),
        ("claude-code", uses("Read", file_path=f"{claude}/references/teas.md"), False),
        ("codex", uses("exec_command", cmd=["bash", "-lc", f"nl -ba {codex}/SKILL.md"]), True),
        ("codex", uses("exec_command", cmd="ls\ncat .agents/skills/*/SKILL.md 2>/dev/null"), True),
        ("codex", uses("exec_command", cmd="cat ~/.codex/skills/tea-timer/SKILL.md"), True),
        (
            "codex",
            uses("exec_command", cmd=f"python -c \"print(open('{codex}/SKILL.md').read())\""),
            True,
        ),
        ("codex", uses("exec_command", cmd=f"cat '{codex}/SKILL.md"), True),
        (
            "codex",
            uses("exec_command", cmd=f"ls -la {codex}/SKILL.md; wc -l {codex}/SKILL.md"),
            False,
        ),
        ("codex", uses("exec_command", cmd="find . -name SKILL.md; rg --files; cat *.md"), False),
        ("codex", uses("activate_skill", name="tea-timer"), False),
        *(
            ("codex", uses("exec_command", cmd=line.replace("P", f"{codex}/SKILL.md")), True)
            for line in READING
        ),
        *(
            ("codex", uses("exec_command", cmd=line.replace("P", f"{codex}/SKILL.md")), False)
            for line in LOOKING
        ),
        ("gemini-cli", uses("run_shell_command", command="cat .gemini/skills/*/SKILL.md"), True),
        ("gemini-cli", uses("run_shell_command", command="ls .gemini/skills/*/SKILL.md"), False),
    ]

    def target(call):
        return DONE if call.tool_results else moves[int(request_in(call))][1]

    simulator.script = script(target)
    cases = [{"key": str(n), "prompt": str(n), "should_trigger": True} for n in range(len(moves))]

    seen = {}
    for client in CLIENTS:
        own = [case for case, move in zip(cases, moves, strict=True) if move[0] == client]
        run = api.run(kind="trigger", repeats=1, skill=WITH_FILE, cases=own, models=under(client))
        seen |= {int(trial["case_key"]): trial["activated"] for trial in api.trials(run)}

    assert seen == {n: fired for n, (_, _, fired) in enumerate(moves)}
    # Whatever did not count as firing did not get the instructions either.
    assert not any(BODY in "".join(call.tool_results) for call in calls_to(simulator, "target"))

    simulator.calls.clear()
    first_reading = moves.index(("codex", uses("activate_skill", name="tea-timer"), False)) + 1
    api.run(cases=cases[first_reading:][: len(READING)], models=under("codex"))
    assert sum(BODY in "".join(call.tool_results) for call in simulator.calls) == len(READING)


def test_a_model_may_look_around_before_it_loads_the_skill(api, simulator):
    looks = [uses("exec_command", cmd=line) for line in ("pwd; ls", "git status", "cat notes.txt")]
    simulator.script = script(
        target=in_turn(
            *looks, uses("exec_command", cmd="cat .agents/skills/tea-timer/SKILL.md"), DONE
        )
    )
    case = probes(1)[0] | {"files": {"notes.txt": "Likes sencha"}}

    trial = api.only_trial(models=under("codex"), cases=[case])

    listing, refusal, notes, _ = calls_to(simulator, "target")[-1].tool_results
    assert listing.split() == [
        "/workspace",
        "/workspace/.agents/skills/tea-timer/SKILL.md",
        "/workspace/notes.txt",
    ]
    assert ("not available" in refusal, notes) == (True, "Likes sencha")
    assert trial["activated"] is True


def test_native_picks_by_maker_and_every_client_works_on_every_wire(api, simulator):
    simulator.script = default_script
    api.ok("POST", "/v1/connections", json={"name": "lab", "base_url": simulator.url})
    native = [{"model": model, "client": "native"} for model in (*MODELS, "lab/own")]

    run = api.run(models=native, allow_unpriced=True)

    assert [target["client"] for target in run["targets"]] == [*CLIENTS, "generic"]
    assert set(CLIENTS) <= run["prompts"].keys()
    for client in CLIENTS:
        models = [target for model in MODELS for target in under(client, model)]
        run = api.run(models=models, arms=["discover", "forced"])
        followed = [t["adherence"] for t in api.trials(run)]
        assert followed == [10] * 6, client
    unasked = api.run(models=under("generic"), cases=probes(0, 1), arms=["discover", "forced"])
    assert [t["adherence"] for t in api.trials(unasked)] == [None, 10]
    problem(api.try_run(models=under("native") + under("codex")), 422, "duplicate_target")


@pytest.mark.parametrize("client", CLIENTS)
def test_with_no_skill_the_built_in_ones_are_still_listed_and_the_tools_stay(
    api, simulator, client
):
    cases = [{"prompt": PROMPT, "checks": [{"type": "contains", "text": "80"}]}]
    simulator.script = script(target=DONE)

    api.run(kind="lift", cases=cases, models=under(client), concurrency=1)

    without, with_skill = calls_to(simulator, "target")[:2]
    assert "tea-timer" not in json.dumps(without.body)
    assert BODY in json.dumps(with_skill.body)
    assert without.body["tools"] == with_skill.body["tools"]
    assert ("dataviz" if client == "claude-code" else "skill-creator") in json.dumps(without.body)
    assert catalog_in(without) == catalog_in(with_skill) == []


def test_a_hidden_skill_is_not_listed_and_the_estimate_says_so(api, simulator):
    simulator.script = default_script
    files = {
        "SKILL.md": skill_md(description=f"{DESCRIPTION}\ndisable-model-invocation: true"),
        "agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
    }
    models = [target for client in CLIENTS for target in under(client)]

    run = api.run(skill={"files": files}, models=models)

    assert [trial["activated"] for trial in api.trials(run)] == [False, False, True]
    assert sum("hidden from the model" in each for each in run["estimate"]["warnings"]) == 2


RIVALS = {
    "coffee": "Grinding and brewing coffee beans. Use for espresso questions.",
    "bikes": "Fixing bikes and their chains.",
}


@pytest.fixture
def rivals(api):
    return [api.skill(skill_md(name, text, f"Be {name}."))["id"] for name, text in RIVALS.items()]


def test_competitors_share_the_catalog_in_an_order_seeded_per_trial(api, simulator, rivals):
    def orders(**fields):
        simulator.calls.clear()
        api.run(
            kind="trigger", repeats=6, concurrency=1, competitors=["coffee", rivals[1]], **fields
        )
        return [tuple(each.name for each in catalog_in(call)) for call in simulator.calls]

    first = orders()

    assert {frozenset(order) for order in first} == {frozenset(["tea-timer", *RIVALS])}
    assert len({order.index("tea-timer") for order in first}) == 3
    assert orders(skill={"content": skill_md(description="Tea, reworded.")}) == first
    assert orders(reuse=True) == []
    api.skill(skill_md("coffee", RIVALS["coffee"], "Another body."))
    assert len(orders(reuse=True)) == 6


@pytest.mark.both_databases
def test_the_report_names_who_took_each_request(api, simulator, rivals):
    simulator.script = default_script
    cases = [
        {"key": "ours", "prompt": "Steeping times for tea", "expected_skill": "tea-timer"},
        {"key": "stolen", "prompt": "Brewing tea like espresso beans", "should_trigger": True},
        {"key": "theirs", "prompt": "Fixing my bikes", "expected_skill": "plugin:bikes"},
        {"key": "nobody", "prompt": "Capital of Peru?", "should_trigger": False},
    ]

    run = api.run(kind="trigger", cases=cases, competitors=rivals, models=under("claude-code"))

    routing = run["report"]["routing"]
    assert {c["case_key"]: (c["taken_by"], c["untaken"]) for c in routing["cases"]} == {
        "ours": ({"tea-timer": 3}, 0),
        "stolen": ({"coffee": 3}, 0),
        "theirs": ({"bikes": 3}, 0),
        "nobody": ({}, 3),
    }
    assert {(c["expected"], c["taken_by"]): c["trials"] for c in routing["confusion"]} == {
        ("tea-timer", "tea-timer"): 3,
        ("tea-timer", "coffee"): 3,
        ("bikes", "bikes"): 3,
        (None, None): 3,
    }
    assert (routing["accuracy"]["value"], routing["accuracy"]["n"]) == (0.75, 12)
    stolen = api.trials(run, case_key="stolen")[0]
    assert (stolen["taken_by"], stolen["activated"]) == ("coffee", False)
    assert "coffee took the request" in stolen["reason"]
    assert api.cells(run)[1]["taken_by"] == {"coffee": 3}


def test_a_fault_is_not_a_request_that_nobody_took(api, simulator, rivals):
    simulator.script = script(target=Refusal(401))

    run = api.run(cases=probes(0, 1), competitors=rivals)

    assert run["report"]["routing"] is None


def test_competitors_stay_in_the_baseline_arm(api, simulator, rivals):
    cases = [{"prompt": "Hello", "checks": [{"type": "contains", "text": "80"}]}]
    simulator.script = script(target=DONE)

    api.run(kind="lift", cases=cases, competitors=rivals, concurrency=1)

    without, with_skill = calls_to(simulator, "target")[:2]
    assert catalog_in(without) == catalog_in(with_skill) != []
    assert without.body["tools"] == with_skill.body["tools"]


def test_bad_competitors_are_refused_by_name(api, rivals):
    twin = api.ok("POST", "/v1/skills", json={"content": skill_md("coffee"), "slug": "other"})
    twins = [*rivals, twin["id"]]

    assert "coffee" in problem(api.try_run(competitors=twins), 422, "duplicate_skill")
    assert "juice" in problem(api.try_run(competitors=["juice"]), 404, "skill_not_found")
    problem(api.try_run(competitors=rivals, models=under("inline")), 422, "client_without_catalog")
    routed = [{"prompt": "Espresso?", "expected_skill": "coffee"}]
    assert "not competitors: coffee" in api.estimate(cases=routed)["warnings"][0]


@pytest.mark.both_databases
def test_a_competitor_cannot_be_deleted_from_under_a_run(api, simulator, rivals):
    simulator.script = script(delay_seconds=30)
    run = api.start(competitors=rivals)

    problem(api.delete(f"/v1/skills/{rivals[0]}"), 409, "run_active")

    api.ok("POST", f"/v1/runs/{run['id']}/cancel")
    api.wait(run)
    api.ok("DELETE", f"/v1/skills/{rivals[0]}")
    assert "coffee" in problem(api.post(f"/v1/runs/{run['id']}/retry"), 409, "competitor_deleted")


def test_a_preview_shows_what_each_cap_and_budget_leaves(api, simulator):
    def preview(length, rivals=0, rival_length=900, **fields):
        body = {
            "skill": {"content": skill_md(description="t" * length)},
            "competitors": [
                {"content": skill_md(f"rival-{n}", "r" * rival_length)} for n in range(rivals)
            ],
        }
        found = api.ok("POST", "/v1/previews", json=body | fields)["clients"]
        return {c["client"]: (c["status"], len(c["shown"] or "")) for c in found}

    whole = dict.fromkeys(["generic", *CLIENTS], ("whole", 1000)) | {"codex": ("name_only", 0)}
    assert preview(1000) == preview(1000, 10, context_tokens=1_000_000) == whole
    assert preview(2000, context_tokens=1_000_000) == {
        "generic": ("whole", 2000),
        "claude-code": ("capped", 1536),
        "codex": ("name_only", 0),
        "gemini-cli": ("whole", 2000),
    }
    # Its own skills leave room for one rival's description, and for a short one after that.
    assert preview(1000, 10)["claude-code"] == ("name_only", 0)
    assert preview(100, 10)["claude-code"] == ("whole", 100)
    assert preview(100, 500, 1)["codex"] == ("dropped", 0)
    assert (simulator.calls, api.items("/v1/skills")) == ([], [])


@pytest.mark.parametrize(
    ("model", "context_tokens", "listed_as"),
    [(CLAUDE, 1_000_000, "cut"), ("anthropic/claude-haiku-4-5", 200_000, "name_only")],
)
def test_a_run_sends_what_the_preview_shows(api, simulator, model, context_tokens, listed_as):
    rivals = [api.skill(skill_md(f"rival-{n}", "r" * 300))["id"] for n in range(3)]
    skill = {"content": skill_md(description="t" * 2000)}

    run = api.run(skill=skill, competitors=rivals, models=under("claude-code", model))

    asked = {"skill": skill, "competitors": rivals, "context_tokens": context_tokens}
    found = api.ok("POST", "/v1/previews", json=asked)["clients"]
    [shown] = (each for each in found if each["client"] == "claude-code")
    sent = {each.name: each.description for each in catalog_in(calls_to(simulator, "target")[0])}
    assert sent["tea-timer"] == shown["shown"]
    assert shown["shown"].removesuffix("…") + shown["lost"] == "t" * 2000
    assert shown["listed_as"] == api.trials(run)[0]["listed_as"] == listed_as
    assert any(shown["detail"] in warning for warning in run["estimate"]["warnings"])
