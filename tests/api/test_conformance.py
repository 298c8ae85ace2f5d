"""Contracts for skills, prompts and instructions."""

import csv
import json
from io import StringIO
from xml.etree.ElementTree import fromstring

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import eventually, outcomes, problem
from tests.support.samples import GPT, check, skill_md
from tests.support.scripts import calls_to, script, verdict

PASSES, FAILS = check("contains", text="Oil"), check("contains", text="tea")
VALLY = """
name: mixed
defaults: {runs: 2, timeout: 2m, judge_model: x}
scoring: {threshold: 0.7, weights: {prompt: 0.7, output-matches: 0.3}}
stimuli:
  - name: same
    turns: [Launch it, Oil what?]
    tags: {skill: tea-timer, shape: knowledge, advisory: "true"}
    rubric: [Names the chain, Is brief]
    graders:
      - {type: prompt, turn: 1}
      - {type: output-matches, turn: 0, config: {pattern: '(?i)^OIL\\b'}}
      - {type: output-not-matches, config: {pattern: chain, negate: false}}
      - {type: output-contains, config: {substring: CHAIN}}
      - {type: wall-time, config: {max: 90s}}
      - {type: run-command}
  - name: same
    prompt: Review it
    tags: {prompt: [review, audit]}
    graders: [{type: output-not-contains, config: {substring: sorry}}]
  - name: lost
    prompt: Hello
    tags: {instruction: absent}
    graders: [{type: output-matches, config: {pattern: x}}]
"""


def conform(api, *cases, **fields):
    return api.run(kind="conformance", cases=cases, judge=None, budget_usd=20, **fields)


def test_new_cases_are_advisory_and_no_judge_is_called(api, simulator):
    cases = [
        {"prompt": "One", "checks": [PASSES], "tags": ["shape:knowledge"]},
        {"prompt": "Two", "checks": [FAILS], "tags": ["bleed-detection"]},
        {"prompt": "Three", "checks": [FAILS], "tags": ["shape:knowledge"]},
    ]

    run = conform(api, *cases)

    report = run["report"]
    assert (report["result"], report["advisory"]["failed"], run["judge"]) == ("passed", 2, None)
    assert {name: each["pass_rate"]["value"] for name, each in report["shapes"].items()} == {
        "knowledge": 0.5,
        "bleed-detection": 0,
    }
    assert conform(api, cases[1] | {"advisory": False})["report"]["result"] == "failed"
    assert simulator.calls == calls_to(simulator, "target")


@pytest.mark.parametrize("client", ["generic", "inline", "claude-code"])
def test_a_prompt_is_sent_with_its_variables_filled(api, simulator, client):
    body = (
        "Review ${input:path} as ${input:mode:audit},"
        " ${input:depth} and ${input:who}: ${input:mode}."
    )
    prompt = {"content": f"---\ndescription: Reviews.\n---\n{body}", "filename": "review.prompt.md"}
    case = {
        "prompt": "Go with depth=2.",
        "inputs": {"path": "\\1 ${input:who}"},
        "checks": [PASSES],
    }

    run = conform(api, case, skill=prompt, models=[{"model": GPT, "client": client}])

    [call] = simulator.calls
    *_, last = call.body["input" if call.api == "responses" else "messages"]
    texts = [block["text"] for block in last["content"]]
    if client == "claude-code":
        assert texts.pop(0).startswith("<system-reminder>")
    assert texts == [
        "Review \\1 ${input:who} as audit, 2 and (not given): audit.",
        "Go with depth=2.",
    ]
    assert "Review" not in call.system
    assert ["${input:who}" in each for each in run["estimate"]["warnings"]] == [True]
    problem(api.try_run(skill=prompt), 422, "not_discoverable")


def test_an_instruction_applies_only_where_its_globs_match(api, simulator):
    content = "---\napplyTo: '**/*.md, src/**/*.{ts,js}, Dockerfile'\n---\nUse sentence case."
    expected = {
        "Edit README.md, please.": True,
        "Fix `src/app/main.ts`.": True,
        "Fix src\\app\\main.js": True,
        "Add a page under `src/pages/`": True,
        "Shrink the Dockerfile": True,
        "Is Node.js, e.g. 20.1, good and/or fast? See https://example.com/a.py or /help.": True,
        "Use os.path, `df.head()` or `try/except`?": True,
        "Fix lib/main.ts": False,
        "Why does setup.py fail?": False,
        "Tidy `tools/`": False,
    }
    cases = [{"prompt": prompt, "checks": [PASSES]} for prompt in expected]
    cases += [
        {"prompt": f"Tidy it {n}", "files": {name: "x"}, "checks": [PASSES]}
        for n, name in enumerate(["a/b.md", "b.py"])
    ]

    run = conform(
        api, *cases, skill={"content": content, "filename": "style.instructions.md"}, concurrency=1
    )

    sent = ["Use sentence case." in call.system for call in simulator.calls]
    assert (
        sent == [trial["applied"] for trial in api.trials(run)] == [*expected.values(), True, False]
    )


def test_text_checks(api, simulator):
    simulator.script = script(target=Completion(" Oil the\nchain. "))
    pairs = [
        (check("equals", text="Oil the\nchain."), check("equals", text="Oil the")),
        (
            check("equals", text="oil", negate=True),
            check("equals", text="OIL the\nchain.", case_sensitive=False, negate=True),
        ),
        (
            check("regex", pattern="(?is)(?=.*CHAIN)oil"),
            check("regex", pattern="(?i)(?=.*CHAIN)oil"),
        ),
        (check("regex", pattern=r"(?<l>i)[^]*\k<l>"), check("regex", pattern="x*", negate=True)),
        (check("regex", pattern=r"\A O"), check("regex", pattern=r"\A O", syntax="javascript")),
    ]

    [trial] = api.trials(
        conform(api, {"prompt": "Go", "checks": [c for pair in pairs for c in pair]})
    )

    assert outcomes(trial) == ["passed", "failed"] * len(pairs)


def test_patterns_that_run_away_are_ungraded_and_stall_nothing(api, simulator):
    simulator.script = script(target=Completion("a" * 60 + "!"))
    runaway = [check("regex", pattern=r"^(a|aa)+\1$", syntax="javascript")]
    run = api.start(
        kind="conformance", cases=[{"prompt": "Go", "checks": runaway, "advisory": False}]
    )
    eventually(lambda: [trial for trial in api.trials(run) if trial["status"] == "answered"])

    assert api.skill(skill_md("other"))["version"] == 1
    assert api.now(run)["status"] == "running"
    assert api.wait(run)["report"]["faults"] == {"check_timeout": 1}


def test_hygiene_checks_look_at_the_files_and_call_no_model(api, simulator):
    files = {
        "SKILL.md": skill_md(
            body="See [a](references/a.md), assets/ and run scripts/go.py on src/x.py."
        ),
        "references/a.md": "See b.md.",
        "references/b.md": "B",
        "scripts/go.py": "import helper",
        "scripts/helper.py": "",
        "assets/logo.svg": "",
        "LICENSE.txt": "MIT",
    }
    untidy = files | {
        "references/b.md": "[c](c.md)",
        "references/old.md": "older.md",
        "references/older.md": "",
    }
    case = {"prompt": "Hygiene", "checks": [check("valid-refs"), check("orphan-files")]}

    tidy, messy = (
        api.trials(conform(api, case, skill={"files": f}, reuse=True))[0] for f in (files, untidy)
    )

    assert (outcomes(tidy), outcomes(messy), simulator.calls) == (
        ["passed"] * 2,
        ["failed"] * 2,
        [],
    )
    assert "references/b.md:1: c.md" in messy["checks"][0]["evidence"]
    assert messy["checks"][1]["evidence"].count("Nothing refers to") == 2


@pytest.mark.both_databases
def test_a_vally_file_gives_each_stimulus_to_its_asset(api, simulator):
    skill = api.skill(skill_md())
    prompt = api.ok(
        "POST", "/v1/skills", json={"content": "Review.", "filename": "review.prompt.md"}
    )

    shared = api.ok("POST", "/v1/suites/import", content=VALLY)

    suites = {
        each["skill_id"]: api.ok("GET", f"/v1/suites/{each['id']}") for each in shared["suites"]
    }
    [first], [second] = suites[skill["id"]]["cases"], suites[prompt["id"]]["cases"]
    assert [(c["key"], c["advisory"], c["threshold"]) for c in (first, second)] == [
        ("same", True, 0.7),
        ("same-2", False, 0.7),
    ]
    assert [check["weight"] for check in first["checks"]] == [0.35, 0.35, 0.3, 0, 0, 0, 0]
    assert shared["unplaced"] == {"instruction:absent": ["lost"]}
    assert all(
        word in " ".join(shared["warnings"])
        for word in ("its command is missing", "judge_model", "used twice")
    )
    own = api.ok("POST", f"/v1/skills/{skill['id']}/suites/import", content=VALLY)
    assert (own["id"], own["cases"]) == (suites[skill["id"]]["id"], [first])

    for judged, outcome in (([True, True], "passed"), ([True, False], "failed")):
        simulator.script = script(judge=verdict(passed=judged))
        trials = api.trials(
            api.run(kind="conformance", suite_id=own["id"], cases=None, skip_ungraded_checks=True)
        )
        assert [trial["outcome"] for trial in trials] == [outcome] * 2
        assert outcomes(trials[0])[2:] == ["passed"] * 4


def test_a_bad_pattern_is_refused_at_import_with_its_case(api):
    skill = api.skill(skill_md())
    as_json = [{"id": "lost", "prompt": "Hi", "expectations": [{"type": "regex", "pattern": "(x"}]}]

    for file in (VALLY.replace("pattern: x", "pattern: '(x'"), json.dumps(as_json)):
        detail = problem(
            api.post(f"/v1/skills/{skill['id']}/suites/import", content=file),
            422,
            "invalid_pattern",
        )
        assert "Case lost" in detail
        assert "'(x'" in detail
    assert api.items(f"/v1/skills/{skill['id']}/suites") == []


def test_exports_for_ci_and_for_spreadsheets(api, simulator):
    answer = '=HYPERLINK("x")\x1b<b>é'
    simulator.script = script(
        target=lambda call: Refusal(400) if call.prompt == "fault" else Completion(answer)
    )
    cases = [
        {"key": "-pass", "prompt": "@a", "checks": [check("contains", text="é")]},
        {"key": "advisory", "prompt": "b", "checks": [FAILS]},
        {"key": "binding", "prompt": "c", "checks": [FAILS], "advisory": False},
        {"key": "ungraded", "prompt": "fault", "checks": [FAILS]},
    ]
    run = conform(api, *cases, repeats=2)

    def export(name):
        return api.get(f"/v1/runs/{run['id']}/export", params={"format": name}).content

    [suite] = fromstring(export("junit"))
    assert [[child.tag for child in case] for case in suite[::2]] == [
        [],
        ["skipped"],
        ["failure"],
        ["error"],
    ]
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == [
        "8",
        "2",
        "2",
        "2",
    ]
    assert len({case.get("name") for case in suite}) == 8
    assert "simulated" in suite.get("name")
    row = next(csv.DictReader(StringIO(export("csv").decode("utf-8-sig"))))
    assert (row["case_key"], row["prompt"], row["output"]) == ("'-pass", "'@a", f"'{answer}")
    lines = [json.loads(line) for line in export("jsonl").splitlines()]
    assert [(line["output"], line["advisory"]) for line in lines[1:3]] == [
        (answer, True),
        (answer, False),
    ]


@pytest.mark.both_databases
def test_only_the_default_branch_gives_ci_its_reference(api):
    suite = api.suite(api.skill(skill_md()), [{"prompt": "Go", "checks": [PASSES]}])

    def ci(on_default_branch):
        git = {"commit": "abc1234", "branch": "b", "on_default_branch": on_default_branch}
        return api.run(kind="conformance", suite_id=suite["id"], cases=suite["cases"], git=git)

    early, main, branch = ci(False), ci(True), ci(False)
    local = api.run(kind="conformance", suite_id=suite["id"], cases=None)

    references = [run["reference_run_id"] for run in (early, main, branch, local, ci(False))]
    assert references == [None, None, main["id"], main["id"], main["id"]]


def test_a_report_gives_25_reasons_and_counts_the_rest(api, simulator):
    simulator.script = script(target=Completion("Oil"))
    cases = [{"prompt": f"Ask {n}", "checks": [FAILS], "advisory": False} for n in range(27)]

    reasons = conform(api, *cases, repeats=1)["report"]["reasons"]

    assert [reason["code"] for reason in reasons] == ["case_failed"] * 25 + ["more"]
    assert reasons[-1]["detail"] == "And 2 more: see the cells."
