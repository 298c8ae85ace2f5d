import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import problem
from tests.support.samples import probes, skill_md
from tests.support.scripts import ACTIVATE, approves, calls_to, in_turn, script, verdict

SENCHA = "How long should I steep my green sencha tea?"


@pytest.fixture
def suites(api):
    return f"/v1/skills/{api.ok('POST', '/v1/skills', json={'content': skill_md()})['id']}/suites"


def keys(suite):
    return [case["key"] for case in suite["cases"]]


@pytest.mark.both_databases
def test_a_suite_and_its_cases_can_be_made_edited_reordered_and_deleted(api, suites):
    suite = api.ok("POST", suites, json={"name": "main", "cases": probes(1)})
    path, [first] = f"/v1/suites/{suite['id']}", keys(suite)
    run = api.run(skill=None, cases=None, suite_id=suite["id"])

    api.ok(
        "POST",
        f"{path}/cases",
        json={"key": "a/b", "prompt": "Assam?", "expected_output": "4 minutes"},
    )
    edited = api.ok("PATCH", f"{path}/cases/a/b", json={"expected_output": "5 minutes"})
    api.ok("PATCH", f"{path}/cases/{first}", json={"prompt": "Quite another"})

    assert [check["text"] for check in edited["checks"]] == ["5 minutes"]
    assert keys(api.ok("PUT", f"{path}/order", json={"case_keys": ["a/b", first]})) == [
        "a/b",
        first,
    ]
    problem(api.put(f"{path}/order", json={"case_keys": [first]}), 422, "invalid_order")
    problem(api.post(f"{path}/cases", json={"key": "a/b", "prompt": "x"}), 409, "duplicate_case")
    problem(api.post(suites, json={"name": "main"}), 409, "suite_exists")
    api.ok("DELETE", f"{path}/cases/a/b")
    problem(api.delete(f"{path}/cases/a/b"), 404, "case_not_found")
    api.ok("PATCH", path, json={"name": "renamed"})
    assert [(s["name"], s["case_count"]) for s in api.items(suites)] == [("renamed", 1)]
    api.ok("DELETE", path)
    assert api.items(f"/v1/runs/{run['id']}/cases") == [suite["cases"][0] | {"advisory": False}]


@pytest.mark.both_databases
def test_edits_that_arrive_together_are_all_kept(api, suites):
    path = f"/v1/suites/{api.ok('POST', suites, json={'name': 'main'})['id']}"

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda case: api.ok("POST", f"{path}/cases", json=case), probes(8)))

    assert api.ok("GET", path)["case_count"] == 8


@pytest.mark.both_databases
def test_keys_survive_reordering_and_rewording_in_the_file(api, suites):
    def imported(*prompts):
        return api.ok(
            "POST",
            f"{suites}/import",
            content="\n".join(["input,expectation", *(f"{p},Says 2" for p in prompts)]),
        )

    first = imported(SENCHA, "Assam?", "Rooibos?", "Chai?")
    again = imported("Matcha?", "Assam?", "Chai?", SENCHA.replace("my", "this").upper())

    assert again["id"] == first["id"]
    assert [key in keys(first) and keys(first).index(key) for key in keys(again)] == [
        False,
        1,
        3,
        0,
    ]
    assert keys(first)[2] in again["warnings"][0]
    assert imported("Wholly other")["name"] == "evals-2"


@pytest.mark.both_databases
def test_an_exported_suite_imports_back_unchanged(api, suites):
    cases = [{"prompt": SENCHA, "checks": ["Says 2"], "files": {"order.txt": "One"}}, *probes(1, 1)]
    suite = api.ok("POST", suites, json={"name": "main", "cases": cases})
    export = f"/v1/suites/{suite['id']}/export"

    again = api.ok("POST", f"{suites}/import?name=main", content=api.get(export).content)

    assert again["cases"] == suite["cases"]
    assert api.ok("GET", f"{export}?format=triggers") == [
        {"query": case["prompt"], "should_trigger": case["should_trigger"]} for case in probes(1, 1)
    ]


def test_an_import_gives_advice_and_a_bad_one_changes_nothing(api, suites):
    suite = api.ok(
        "POST", f"{suites}/import", content=json.dumps({"should_trigger": ["Use tea-timer"]})
    )

    assert [advice["code"] for advice in suite["advice"]] == ["names_skill", "no_negatives"]
    assert "line 1" in problem(
        api.post(f"{suites}/import?name=triggers", content="[{"), 422, "unreadable_suite"
    )
    assert api.ok("GET", f"/v1/suites/{suite['id']}")["cases"] == suite["cases"]


def test_a_run_takes_some_of_a_suites_cases_and_only_its_own_skill(api, suites):
    cases = [{**case, "key": str(n), "tags": [f"t{n % 2}"]} for n, case in enumerate(probes(4))]
    fields = {
        "cases": None,
        "suite_id": api.ok("POST", suites, json={"name": "s", "cases": cases})["id"],
    }
    other = api.ok("POST", "/v1/skills", json={"content": skill_md("other")})

    run = api.run(**fields, tags=["t1"], case_keys=["0", "1"])

    assert [cell["case_key"] for cell in api.cells(run)] == ["1"]
    problem(api.try_run(**fields, case_keys=["9"]), 422, "unknown_case")
    problem(api.try_run(**fields, tags=["none"]), 422, "no_cases")
    problem(api.try_run(**fields, skill={"id": other["id"]}), 422, "other_skill")


@pytest.mark.both_databases
def test_a_bad_output_becomes_a_case_in_one_call(api, suites):
    trial = api.only_trial(cases=[{**probes(1)[0], "files": {"order.txt": "One"}}])

    added = [
        api.ok("POST", f"/v1/trials/{trial['id']}/case", json={"checks": ["Names the leaf"]})
        for _ in range(2)
    ]

    suite = api.ok("GET", f"/v1/suites/{added[0]['suite_id']}")
    assert (suite["name"], suite["cases"]) == ("regressions", [each["case"] for each in added])
    assert (suite["cases"][0]["prompt"], suite["cases"][0]["files"]) == (
        probes(1)[0]["prompt"],
        {"order.txt": "One"},
    )
    assert (
        api.run(kind="regression", cases=None, suite_id=suite["id"])["report"]["summary"]
        == "2 of 2"
    )


def test_a_regression_run_reads_as_so_many_of_so_many(api, simulator):
    simulator.script = script(
        judge=in_turn(verdict(passed=[False]), Refusal(400), Refusal(400), approves)
    )
    cases = [{"prompt": f"Tea {n}?", "expected_output": "Two minutes"} for n in range(6)]

    run = api.run(kind="regression", cases=cases, concurrency=1)

    assert (run["report"]["summary"], run["report"]["result"]) == ("4 of 5, 1 ungraded", "failed")
    failed = api.trials(run, outcome="failed")[0]
    assert (failed["reason"], failed["checks"][0]["evidence"]) == (
        "Not met: “Two minutes”.",
        "80 °C",
    )
    assert "0. Two minutes" in calls_to(simulator, "judge")[0].prompt
    assert not any("Two minutes" in json.dumps(call.body) for call in calls_to(simulator, "target"))


def test_a_trigger_run_gives_fire_rates_precision_and_recall(api, simulator):
    no = Completion("No.")
    simulator.script = script(in_turn(ACTIVATE, ACTIVATE, no, ACTIVATE, no, no, no, no, ACTIVATE))

    run = api.run(kind="trigger", cases=probes(2, 1), concurrency=1)

    assert [(c["fire_rate"], c["outcome"]) for c in api.cells(run)] == [
        (0.6667, "passed"),
        (0.3333, "failed"),
        (0.3333, "passed"),
    ]
    discovery = run["report"]["scores"]["discovery_fidelity"]
    assert (discovery["precision"]["value"], discovery["recall"]["value"]) == (0.75, 0.5)


def test_mechanical_checks_need_no_judge_and_a_runaway_pattern_is_ungraded(
    api, simulator, monkeypatch
):
    monkeypatch.setattr("skillgrid.cases.searching.MATCH_SECONDS", 0.2)
    simulator.script = script(Completion(f"Steep {'a' * 60}!"))
    checks = [
        {"type": "contains", "text": "steep", "case_sensitive": False},
        {"type": "contains", "text": "steep"},
        {"type": "regex", "pattern": r"\d", "negate": True},
        {"type": "regex", "pattern": r"(a|aa)+\1$"},
    ]

    run = api.run(
        kind="regression",
        cases=[{"prompt": f"Tea {n}", "checks": [c]} for n, c in enumerate(checks)],
    )

    assert [trial["outcome"] for trial in api.trials(run)] == [
        "passed",
        "failed",
        "passed",
        "ungraded",
    ]
    assert (run["judge"], run["report"]["faults"], calls_to(simulator, "judge")) == (
        None,
        {"check_timeout": 1},
        [],
    )


def test_a_pattern_that_would_swell_is_refused_with_its_cause(api):
    checks = [
        {"type": "regex", "pattern": "a{30000}" * 240},
        {"type": "json_schema", "schema": {"pattern": "(" * 900 + ")" * 900}},
    ]

    reply = api.try_run(kind="regression", cases=[{"prompt": "Tea?", "checks": checks}])

    detail = problem(reply, 422, "invalid_request")
    assert "repeats too many times" in detail
    assert "nested too deeply" in detail


def test_a_long_answer_that_lacks_one_of_several_words_fails_rather_than_timing_out(api, simulator):
    simulator.script = script(Completion("Steep the sencha gently. " * 1200))
    check = {"type": "regex", "syntax": "javascript", "pattern": r"(?is)(?=.*steep)(?=.*\bpour\b)"}

    trial = api.only_trial(kind="regression", cases=[{"prompt": "Tea?", "checks": [check]}])

    assert (trial["outcome"], trial["error"]) == ("failed", None)


def test_cases_go_to_the_suite_that_loses_nothing_by_them(api, suites):
    first, second, third = probes(3)
    api.ok("POST", suites, json={"name": "by-hand", "cases": [{**first, "tags": ["kept"]}]})
    of_file = api.ok("POST", f"{suites}/import?name=file", json=[second])["cases"]

    def choose(*cases, **fields):
        return api.ok("POST", f"{suites}/choose", json={"cases": cases, **fields})["name"]

    assert choose(third, {**first, "tags": ["kept"]}) == "by-hand"
    assert choose(*of_file) == "file"
    assert choose(first) == "probes"
    assert choose(*of_file, third) == "probes"
    assert choose(*of_file, repeats=2) == "probes"
    assert choose(*of_file, reuse=False) == "probes-2"
