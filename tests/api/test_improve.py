"""From a diagnosis to suggestions, a new version, and a run that checks it."""

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.simulator.reading import catalog_in
from tests.support.client import problem
from tests.support.samples import CLAUDE, GPT, probes, skill_md
from tests.support.scripts import (
    approves,
    diagnosis,
    dormant,
    fires,
    in_turn,
    is_model,
    says,
    script,
    theme,
    verdict,
)

BODY = (
    "## Steps\n\n- State the temperature.\n- Then the minutes.\n\n"
    "## Table\n\nSencha: 70.\n\n### Rare\n\nPuerh: 95.\n\n## End\n\nBe brief."
)
SKILL = skill_md(description="Helps.", body=BODY)


def edit(action, new, theme=1, **fields):
    return {"theme": theme, "reason": "It helps.", "action": action, "new": new, **fields}


EDITS = [
    edit("describe", "Steeping times: use for tea #1 questions."),
    edit("replace", "- Give °C first.", old="- State the\n temperature.", theme=2),
    edit("move", "For a named tea, read the table.", section="Table"),
    edit("add", "- Never guess.", section="Steps"),
    edit("replace", "Sencha: 75.", old="Sencha: 70."),
]


@pytest.fixture
def weak_run(api, simulator):
    simulator.script = script(target=dormant)
    suite = api.suite(api.skill(SKILL), probes(2, 1))
    return api.run(suite_id=suite["id"], skill=None, cases=None)


def improve(api, simulator, run, *edits):
    simulator.script = script(assistant=says(suggestions=edits))
    return api.job(f"/v1/runs/{run['id']}/improve")


def apply(api, job, *ids):
    return api.post(f"/v1/jobs/{job['id']}/apply", json={"suggestion_ids": ids or None})


@pytest.mark.both_databases
def test_suggestions_have_a_diff_and_a_theme_and_the_chosen_ones_make_a_version(
    api, simulator, weak_run
):
    skill = {"id": weak_run["skill_id"]}

    job = improve(api, simulator, weak_run, *EDITS)

    asked = simulator.calls[-1].prompt
    assert all(
        text in asked for text in ("Vague description", "question 0", "Oil the chain.", BODY)
    )
    suggestions = job["result"]["suggestions"]
    assert [(s["id"], s["type"], s["theme"], s["conflicts_with"]) for s in suggestions] == [
        (1, "edit", "Vague description", []),
        (2, "edit", "Buried rule", []),
        (3, "move", "Vague description", [5]),
        (4, "edit", "Vague description", []),
        (5, "edit", "Vague description", [3]),
    ]
    assert "-- State the temperature.\n+- Give °C first.\n" in suggestions[1]["diff"]
    assert "+++ b/references/table.md\n" in suggestions[2]["diff"]
    assert "+## Table\n+\n+Sencha: 70.\n+\n+### Rare\n+\n+Puerh: 95.\n" in suggestions[2]["diff"]
    assert api.text_of(skill) == SKILL
    problem(apply(api, job), 422, "conflicting_suggestions")
    problem(apply(api, job, 9), 422, "unknown_suggestion")

    saved = apply(api, job, 4, 1, 2, 3).json()

    assert (saved["version"], saved["description"], saved["warnings"]) == (2, EDITS[0]["new"], [])
    assert api.text_of(skill).partition("\n---\n")[2] == (
        "## Steps\n\n- Give °C first.\n- Then the minutes.\n- Never guess.\n\n## Table\n\n"
        "For a named tea, read the table. See [references/table.md](references/table.md).\n\n"
        "## End\n\nBe brief.\n"
    )
    applied = api.ok("GET", f"/v1/jobs/{job['id']}")["result"]["applied"]
    assert applied == {"version": 2, "suggestion_ids": [1, 2, 3, 4]}


def test_with_no_ids_apply_takes_those_applied_before_else_the_accepted(api, simulator, weak_run):
    job = improve(api, simulator, weak_run, *EDITS)
    path = f"/v1/jobs/{job['id']}/accepted"

    def accept(*ids):
        return api.put(path, json={"suggestion_ids": ids})

    assert api.ok("GET", path) == {"suggestion_ids": [1, 2, 3, 4]}
    problem(accept(3, 5), 422, "conflicting_suggestions")
    problem(accept(9), 422, "unknown_suggestion")
    accept()
    problem(apply(api, job), 409, "nothing_accepted")
    assert accept(5, 2, 2).json() == {"suggestion_ids": [2, 5]}

    apply(api, job)

    result = api.ok("GET", f"/v1/jobs/{job['id']}")["result"]
    assert result["accepted_ids"] == result["applied"]["suggestion_ids"] == [2, 5]
    problem(accept(1), 409, "already_applied")
    api.skill(SKILL)
    assert apply(api, job, 1).json()["version"] == 3
    api.skill(SKILL)
    assert apply(api, job).json()["version"] == 3


def test_a_skill_that_has_moved_on_is_left_alone(api, simulator, weak_run):
    job = improve(api, simulator, weak_run, EDITS[0])
    later = api.skill(SKILL + "Edited meanwhile.\n")

    problem(apply(api, job), 409, "skill_changed")
    problem(api.post(f"/v1/runs/{weak_run['id']}/improve"), 409, "skill_changed")
    problem(api.post(f"/v1/jobs/{job['id']}/verify"), 409, "nothing_to_verify")
    assert api.text_of(later).endswith("Edited meanwhile.\n")


def test_only_what_applies_cleanly_is_offered(api, simulator):
    simulator.script = script(target=dormant)
    prompt = "How long should my sencha steep?"
    run = api.run(skill={"content": SKILL}, cases=[{"prompt": prompt, "should_trigger": True}])
    flawed = {
        "0 times": edit("replace", "x", old="Not in the skill"),
        "2 times": edit("replace", "x", old="the"),
        "changes nothing": edit("replace", "Be brief.", old="Be brief."),
        "no theme": edit("add", "More.", theme=7),
        "over 1,024": edit("describe", "x" * 1025),
        "quotes a probe": edit("describe", f"Use when asked: {prompt}"),
        "headed 'Nowhere'": edit("move", "See there.", section="Nowhere"),
        "would break the skill": edit("add", "See [this](references/none.md)."),
        "not in the form": {"action": "rewrite"},
    }

    job = improve(api, simulator, run, *flawed.values(), EDITS[0], EDITS[0])

    assert len(job["result"]["suggestions"]) == 1
    warnings = job["result"]["warnings"]
    assert [why for why, said in zip(flawed, warnings, strict=True) if why not in said] == []

    job = improve(api, simulator, run, flawed["0 times"])

    assert (job["status"], job["error"]["code"], job["spend"]["calls"]) == (
        "failed",
        "unreadable",
        2,
    )
    assert "no suggestion applies" in job["error"]["detail"]
    problem(apply(api, job), 409, "no_suggestions")
    assert api.text_of({"id": run["skill_id"]}) == SKILL


def test_a_run_whose_diagnosis_failed_gets_one_first(api, simulator):
    simulator.script = script(target=dormant, assistant=Completion("Hm."))
    run = api.run()
    simulator.script = script(assistant=in_turn(diagnosis(), says(suggestions=[EDITS[0]])))

    job = api.job(f"/v1/runs/{run['id']}/improve")

    assert (job["estimate"]["max_calls"], job["spend"]["calls"]) == (2, 2)
    assert job["result"]["suggestions"][0]["theme"] == job["result"]["themes"][0]["name"]


def test_a_strong_or_ungraded_run_has_nothing_to_improve(api, simulator):
    strong = api.run()
    simulator.script = script(target=Refusal(401))

    for run in (strong, api.run()):
        problem(api.post(f"/v1/runs/{run['id']}/improve"), 409, "nothing_to_improve")


def test_one_more_call_says_which_themes_are_resolved_and_what_regressed(api, simulator):
    def edited(call):
        return "Steeping" in catalog_in(call)[0].description

    def target(call):
        if call.prompt == "faulty" and edited(call):
            return Refusal(400)
        firing = ("mended", "sloppy", "quiet") if edited(call) else ("sloppy",)
        return fires(call) if call.prompt in firing else dormant(call)

    names = ["mended", "stubborn", "faulty", "sloppy"]
    cases = [{"key": n, "prompt": n, "should_trigger": n != "quiet"} for n in (*names, "quiet")]
    themes = [theme("A", ["T1"]), theme("B", ["T1", "T2"]), theme("C", ["T3"]), theme("D", ["T4"])]
    simulator.script = script(target, verdict(adherence=5), diagnosis(*themes))
    suite = api.suite(api.skill(SKILL), cases)
    run = api.run(suite_id=suite["id"], skill=None, cases=None)
    job = improve(api, simulator, run, EDITS[0])
    apply(api, job)
    simulator.script = script(target, verdict(adherence=6))

    again = api.wait(api.ok("POST", f"/v1/jobs/{job['id']}/verify"))

    assert (again["version"], again["origin"], again["suite_id"]) == (2, "verify", suite["id"])
    assert [(t["name"], t["status"], t["case_keys"]) for t in again["report"]["themes"]] == [
        ("A", "resolved", ["mended"]),
        ("B", "improved", ["mended", "stubborn"]),
        ("C", "ungraded", ["faulty"]),
        ("D", "unresolved", ["sloppy"]),
    ]
    comparison = again["report"]["comparison"]
    assert (comparison["base_run_id"], comparison["regressed"]) == (run["id"], ["quiet"])


@pytest.mark.both_databases
def test_the_whole_loop_mends_a_skill_on_the_default_simulator(api, simulator):
    simulator.script = default_script
    run = api.run(skill={"content": SKILL}, cases=probes(3, 0))
    job = api.job(f"/v1/runs/{run['id']}/improve")
    apply(api, job)

    again = api.wait(api.ok("POST", f"/v1/jobs/{job['id']}/verify"))

    recalls = [r["report"]["scores"]["discovery_fidelity"]["recall"]["value"] for r in (run, again)]
    assert recalls == [0, 1]
    assert again["report"]["themes"][0]["status"] == "resolved"


@pytest.mark.parametrize(
    ("lagging", "expected_gaps", "suggested", "noted"),
    [
        (7.5, [("openai", "adherence", 9)], ["edit", "compatibility"], True),
        (7.6, [], ["edit"], False),
    ],
)
def test_a_provider_that_still_lags_after_an_edit_earns_a_compatibility_note(
    api, simulator, lagging, expected_gaps, suggested, noted
):
    def judge(call):
        return verdict(adherence=lagging) if "says openai" in call.prompt else approves(call)

    def run_version(body):
        simulator.script = script(judge=judge)
        skill = {"content": skill_md(body=body)}
        return api.run(suite_id=suite["id"], skill=skill, cases=None, models=[CLAUDE, GPT])

    suite = api.suite(api.skill(skill_md()), probes(1))
    first, unedited, edited = run_version("One."), run_version("One."), run_version("Two.")

    assert first["report"]["provider_gaps"] == unedited["report"]["provider_gaps"] == []
    gaps = [(g["provider"], g["measure"], g["best"]) for g in edited["report"]["provider_gaps"]]
    assert gaps == expected_gaps
    job = improve(api, simulator, edited, EDITS[0])
    assert [s["type"] for s in job["result"]["suggestions"]] == suggested
    apply(api, job)
    note = "compatibility: Less reliable on models from openai.\n---"
    assert (note in api.text_of({"id": suite["skill_id"]})) is noted


def test_recall_can_be_what_lags(api, simulator):
    simulator.script = script(
        target=lambda call: fires(call) if is_model(call, CLAUDE) else dormant(call)
    )
    first = api.run(models=[CLAUDE, GPT])

    edited = api.run(
        skill={"content": skill_md(body="Two.")}, models=[CLAUDE, GPT], reference_run_id=first["id"]
    )

    [note] = edited["report"]["notes"]
    assert "recall on openai is 0.00 of 10, against 10.00 on anthropic" in note["detail"]
