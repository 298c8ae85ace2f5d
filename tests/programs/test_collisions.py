"""Collisions inside a real program. Codex starts the most quickly."""

from tests.support.programs import inside, loads
from tests.support.samples import skill_md
from tests.support.scripts import agent, script


def test_the_program_is_stopped_as_soon_as_another_skill_is_taken(api, simulator):
    skills = [api.skill(skill_md(name)) for name in ("coffee", "tea")]
    for skill in skills:
        api.suite(skill, [{"prompt": "A hot drink?", "should_trigger": True}])
    simulator.script = script(agent(loads("tea")))

    job = api.job("/v1/collisions", skills=["coffee", "tea"], models=inside("codex"), repeats=1)

    [pair] = job["result"]["pairs"]
    assert (pair["expected"], pair["taken_by"]) == ("coffee", "tea")
    assert pair["listed_as"] == "name_only"
    assert len(simulator.calls) == 1
