"""What a result says of itself: its headline, its caveats and its next steps."""

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.samples import probes, skill_md
from tests.support.scripts import dormant, script

OIL = {"prompt": "Chain?", "checks": [{"type": "contains", "text": "Oil"}]}
GREASE = {"prompt": "Hub?", "checks": [{"type": "contains", "text": "Grease"}]}


def caveats(run):
    return [each["code"] for each in run["report"]["caveats"]]


def test_a_pass_over_advisory_failures_and_faults_names_them_everywhere(api, simulator):
    simulator.script = script(
        lambda call: Refusal(400) if "Chain" in call.prompt else dormant(call)
    )

    run = api.run(kind="conformance", cases=[OIL, GREASE])

    headline = "passed: advisory: 0 of 1 passed, 1 ungraded; no case binds; 1 trial met a fault"
    assert run["report"]["headline"] == headline
    for name in ("markdown", "html", "table"):
        assert (
            "advisory: 0 of 1 passed" in api.get(f"/v1/runs/{run['id']}/export?format={name}").text
        )


def test_a_run_in_which_nothing_was_graded_does_not_pass_even_if_advisory(api, simulator):
    simulator.script = script(Refusal(401))
    run = api.run(kind="regression", cases=[OIL], advisory=True)
    [step] = run["report"]["next_steps"]

    simulator.script = script(dormant)
    again = api.take(step)

    assert run["report"]["headline"].startswith("inconclusive: nothing graded")
    assert "the key was refused" in step["detail"]
    assert again["report"]["advisory"]["passed"] == 1
    assert step["estimated_cost_usd"] == again["estimate"]["expected_cost_usd"]


def test_a_run_of_reused_trials_says_that_nothing_new_was_measured(api):
    first, again = (api.run(kind="regression", cases=[OIL], reuse=True) for _ in range(2))

    assert "nothing_new" not in caveats(first)
    assert "nothing new was measured" in again["report"]["headline"]


def test_checks_that_all_pass_without_the_skill_give_no_signal(api, simulator):
    simulator.script = script(dormant)

    report = api.run(kind="lift", cases=[OIL])["report"]

    assert "no signal, as every check passes without the skill" in report["headline"]
    assert [step["code"] for step in report["next_steps"]] == ["sharpen_suite"]


@pytest.mark.parametrize(
    ("cases", "fields", "expected"),
    [
        (probes(1), {"kind": "trigger"}, True),
        (probes(1, 1), {"kind": "trigger"}, False),
        ([*probes(1), probes(0, 1)[0] | {"advisory": True}], {}, True),
        (probes(1, 1), {"thresholds": {"target_accuracy": 0, "discovery_fidelity": 5}}, True),
    ],
)
def test_probes_that_a_catch_all_description_would_pass_give_no_signal(
    api, cases, fields, expected
):
    assert ("no_signal" in caveats(api.run(cases=cases, **fields))) is expected


def test_each_next_step_of_a_failure_works_and_costs_about_what_it_said(api, simulator):
    simulator.script = script(Completion("Oil"))
    base = api.run(kind="regression", cases=[OIL])
    simulator.script = default_script
    skill = {"content": skill_md(body="Edited.")}

    run = api.run(kind="regression", skill=skill, cases=[OIL], reference_run_id=base["id"])

    steps = run["report"]["next_steps"]
    assert [step["code"] for step in steps] == ["confirm", "improve"]
    for step in steps:
        job = api.take(step)
        assert job["status"] == "completed"
        assert step["estimated_cost_usd"] == pytest.approx(
            job["estimate"]["known_cost_usd"], rel=0.2
        )
