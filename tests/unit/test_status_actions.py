"""What to do next, given results on real models, which the tests' server cannot make."""

from datetime import UTC, datetime

import pytest

from skillgrid.status.actions import deciding_results, next_action
from skillgrid.status.schemas import ModelResult, SkillOnDisk

SKILL = SkillOnDisk(
    slug="tea", digest="0" * 64, path="tea", suites=[{"name": "s", "cases": [["0" * 16]]}]
)


def result(model, outcome="passed", **changes):
    fields = {
        "client": "generic",
        "program": None,
        "subscription": False,
        "simulated": False,
        "cells": {},
        "run_ids": [f"run_{model}"],
        "version": 1,
        "tested_at": datetime.now(UTC),
        "skill_changed": False,
        "cases_changed": False,
    }
    return ModelResult(model=model, result=outcome, **fields | changes)


@pytest.mark.parametrize(
    ("results", "command"),
    [
        ([result("a"), result("b", "failed", simulated=True)], None),
        ([result("a"), result("b", "failed", skill_changed=True)], None),
        ([result("a"), result("b", cases_changed=True)], None),
        ([result("a"), result("b", "failed", cases_changed=True)], "run tea -m a -m b"),
        ([result("a", simulated=True), result("b", skill_changed=True)], "run tea -m b"),
        ([result("a", "inconclusive"), result("b", "failed")], "show run_b"),
        ([result("a"), result("b", "inconclusive")], "show run_b"),
        (
            [result("a", skill_changed=True, program="codex"), result("b", skill_changed=True)],
            "run tea -m a --program codex",
        ),
    ],
)
def test_the_most_current_real_results_decide(results, command):
    action = next_action(SKILL, deciding_results(results))

    assert (action and action.command.removeprefix("skillgrid ")) == command


def test_what_is_known_to_be_wrong_comes_before_what_is_not_known():
    most_urgent_first = [
        [result("a", "failed")],
        [result("a", "inconclusive")],
        [result("a", skill_changed=True)],
        [result("a", cases_changed=True)],
        [],
        [result("a", simulated=True)],
    ]

    priorities = [next_action(SKILL, results).priority for results in most_urgent_first]

    assert priorities == sorted(set(priorities))


def test_only_a_stored_skill_gets_a_request_and_it_keeps_each_model_in_its_program():
    results = [result("a", skill_changed=True, program="codex"), result("b", skill_changed=True)]

    assert next_action(SKILL, results).request is None
    assert next_action(SKILL, results, "skill_1").request.body == {
        "skills": ["skill_1"],
        "models": [{"model": "a", "program": "codex"}, {"model": "b", "client": "generic"}],
    }
