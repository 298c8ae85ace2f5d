"""What changed since the last run, and at which version a case stopped passing."""

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import problem
from tests.support.samples import CLAUDE, GEMINI, GPT, JUDGE, skill_md
from tests.support.scripts import is_model, script


def case(key, text=None):
    return {
        "key": key,
        "prompt": f"About {key}",
        "checks": [{"type": "contains", "text": text or f"<{key}>"}],
    }


def recites(call):
    """So a case passes just when the skill's body has its key."""
    return Refusal(400) if f"!{call.prompt.split()[-1]}" in call.system else Completion(call.system)


class Author:
    def __init__(self, api, *keys):
        self.api = api
        skill = api.ok("POST", "/v1/skills", json={"content": skill_md(body="<a> <b> <c>")})
        self.suite = api.ok(
            "POST",
            f"/v1/skills/{skill['id']}/suites",
            json={"name": "s", "cases": [*map(case, keys)]},
        )
        self.path = f"/v1/suites/{self.suite['id']}"

    def run(self, body="<a> <b> <c>", **fields):
        skill = {"content": skill_md(body=body)}
        return self.api.run(
            kind="regression", skill=skill, cases=None, suite_id=self.suite["id"], **fields
        )

    def history(self):
        return {row["case_key"]: row for row in self.api.ok("GET", f"{self.path}/history")["cases"]}

    def stops(self):
        return {key: row["stopped_passing_at"] for key, row in self.history().items()}


@pytest.fixture
def author(api, simulator):
    simulator.script = script(recites)
    return Author(api, "a", "b", "c")


def compare(api, head, base=None):
    return api.ok(
        "GET",
        "/v1/comparisons",
        params={"head": head["id"], **({"base": base["id"]} if base else {})},
    )


def test_a_comparison_names_every_kind_of_change(api, author):
    api.ok("PATCH", author.path, json={"cases": [*map(case, "abcdeg")]})
    base = author.run("<a> <c> <d> <e> <g>")
    api.ok("PATCH", author.path, json={"cases": [*map(case, "abcgf"), case("d", "other")]})
    head = author.run("<b> <c> <f> !g")

    found = compare(api, head)

    assert {each["case_key"]: each["change"] for each in found["cases"]} == {
        "a": "regressed",
        "b": "fixed",
        "c": "unchanged",
        "d": "edited",
        "e": "removed",
        "f": "added",
        "g": "ungraded",
    }
    regressed = found["cases"][0]
    assert ("<a>" in regressed["base"]["output"], "<a>" in regressed["head"]["output"]) == (
        True,
        False,
    )
    assert (regressed["base"]["reason"], regressed["head"]["reason"]) == (
        "1 of 1 checks passed.",
        "Not met: “Contains: <a>”.",
    )
    assert "-<a> <c> <d> <e> <g>\n+<b> <c> <f> !g\n" in found["skill_diff"]
    assert (found["base"]["id"], found["notes"]) == (base["id"], [])
    summary = head["report"]["comparison"]
    assert (summary["regressed"], summary["fixed"], summary["changes"]) == (
        ["a"],
        ["b"],
        found["changes"],
    )
    problem(api.get("/v1/comparisons", params={"head": base["id"]}), 422, "no_reference_run")


def test_a_comparison_says_when_the_model_judge_or_prompts_differ_too(
    api, author, simulator, monkeypatch
):
    api.ok("POST", f"{author.path}/cases", json={"prompt": "Tea?", "checks": ["Gives a time"]})
    base = author.run()
    monkeypatch.setattr("skillgrid.planning.planner.VERSIONS", {"generic": 99})
    simulator.script = script(Completion("Nothing."))

    found = compare(api, author.run(models=[CLAUDE], judge=GEMINI), base)

    assert [note["code"] for note in found["notes"]] == [
        "models_differ",
        "judge_differs",
        "prompts_differ",
        "same_version",
    ]
    assert found["changes"]["regressed"] == 3


def test_a_case_that_regresses_on_one_target_has_regressed(api, author, simulator):
    author.run(models=[GPT, CLAUDE])
    simulator.script = script(
        lambda call: Completion("No.") if is_model(call, CLAUDE) else recites(call)
    )

    first = compare(api, author.run("<a> <b> <c>.", models=[GPT, CLAUDE]))["cases"][0]

    assert (first["change"], first["head"]["target"]) == ("regressed", CLAUDE)
    assert [cell["change"] for cell in first["cells"]] == ["regressed", "unchanged"]
    assert author.history()["a"]["stopped_on"] == [CLAUDE]


def test_the_reference_is_named_or_pinned_or_the_last_like_run_that_did_not_fail(api, author):
    older, good = author.run(), author.run()
    failed = author.run("<a>")
    for unlike in (
        {"models": [CLAUDE]},
        {"case_keys": ["a"]},
        {"body": "!a !b !c"},
        {"max_calls": 1},
    ):
        author.run(**unlike)

    def reference(**fields):
        return author.run("<b>", **fields)["reference_run_id"]

    assert reference() == good["id"]
    api.ok("PATCH", author.path, json={"pinned_run_id": older["id"]})
    assert (reference(), reference(reference_run_id=failed["id"])) == (older["id"], failed["id"])
    api.ok("DELETE", f"/v1/runs/{older['id']}")
    assert reference() == good["id"]


@pytest.mark.both_databases
def test_deleting_a_pinned_run_unpins_it(api, author):
    run = author.run()
    assert api.ok("PATCH", author.path, json={"pinned_run_id": run["id"]})["pinned_run_id"]

    api.ok("DELETE", f"/v1/runs/{run['id']}")

    assert api.ok("GET", author.path)["pinned_run_id"] is None


def test_running_some_cases_does_not_report_the_others_as_removed(author):
    author.run()

    changes = author.run("<b>", case_keys=["a"])["report"]["comparison"]["changes"]

    assert {change: number for change, number in changes.items() if number} == {"regressed": 1}


def test_auto_keeps_the_reference_runs_judge_while_it_is_available(api, author, monkeypatch):
    api.ok("POST", f"{author.path}/cases", json={"prompt": "Tea?", "checks": ["Gives a time"]})
    author.run(judge=CLAUDE)

    assert author.run(judge="auto")["judge"] == CLAUDE
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert author.run(judge="auto")["judge"] not in (CLAUDE, JUDGE)


@pytest.mark.both_databases
def test_history_names_the_version_at_which_a_case_stopped_passing(author):
    for body in ("<a> <b> <c>", "<a> <c> v2", "<a> <b> !c", "<a> <b> v4", "<a> <b> v5"):
        author.run(body)

    outcomes = {
        key: [r["outcome"][0] for r in row["results"]] for key, row in author.history().items()
    }

    assert outcomes == {"a": [*"ppppp"], "b": [*"pfppp"], "c": [*"ppuff"]}
    assert author.stops() == {"a": None, "b": None, "c": 4}
    author.run("<a> <b> <c>")
    assert set(author.stops().values()) == {None}


def test_no_version_is_blamed_for_an_edited_case_or_another_model(api, author, simulator):
    author.run()
    api.ok("PATCH", f"{author.path}/cases/a", json={"checks": case("a", "other")["checks"]})
    simulator.script = script(
        lambda call: Completion("No.") if is_model(call, CLAUDE) else recites(call)
    )

    author.run("<a> <b> <c>.", models=[GPT, CLAUDE])

    assert set(author.stops().values()) == {None}
    assert [result["edited"] for result in author.history()["a"]["results"]] == [True, False]


def test_runs_of_one_version_that_disagree_are_marked(author, simulator):
    author.run()
    simulator.script = script(Completion("No."))
    author.run()

    [result] = author.history()["a"]["results"]

    assert (result["outcome"], result["flaky"]) == ("failed", True)


def test_a_repair_is_reported_though_the_reference_never_had_the_fault(author):
    _, broken, repaired = (author.run(body) for body in ("<a> <b> <c>", "<a> <b>", "<c> <a> <b>"))

    since = repaired["report"]["since_previous"]

    assert (since["base_run_id"], since["fixed"]) == (broken["id"], ["c"])


def test_a_break_and_its_repair_show_on_every_target_in_the_scores_and_by_check(
    api, author, simulator
):
    models = {"models": [GPT, CLAUDE], "diagnose": False}
    author.run(**models)
    broken = author.run("<b> <c>", **models)
    author.run("<b> <c>", case_keys=["b"], **models)
    cut_short = author.run("<a> <b> <c> !a", **models)
    simulator.script = script(lambda call: Completion(call.system))
    mended = api.wait(api.ok("POST", f"/v1/runs/{cut_short['id']}/retry"))

    flips = mended["report"]["since_previous"]["flips"]
    assert [(each["target"], each["change"], each["prompt"]) for each in flips] == [
        (model, "fixed", "About a") for model in (GPT, CLAUDE)
    ]
    cells = compare(api, broken)["cases"][0]["cells"]
    assert [(c["head_answer"]["target"], c["base_answer"]["outcome"]) for c in cells] == [
        (model, "passed") for model in (GPT, CLAUDE)
    ]
    history = api.ok("GET", f"{author.path}/history")
    assert history["cases"][0]["results"][1]["failed_on"] == [GPT, CLAUDE]
    second = history["scores"][1]
    assert (second["run_id"], second["cases"], second["caveats"]) == (broken["id"], 3, [])
    assert second["pass_rate"]["shown"] == broken["report"]["pass_rate"]["shown"]
    own = api.ok("GET", f"{author.path}/history", params={"target": GPT})["scores"]
    assert [each["pass_rate"]["n"] for each in own] == [3, 3, 3]
    [check] = api.ok("GET", f"{author.path}/checks")["cases"][0]["checks"]
    assert [(each["state"], each["passed"], each["graded"]) for each in check["results"]] == [
        ("passed", 2, 2),
        ("failed", 0, 2),
        ("passed", 2, 2),
    ]
