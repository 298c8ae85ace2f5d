"""A search for collisions whose worker dies."""

from dataclasses import replace
from itertools import count

import pytest

from skillgrid.simulator.default_script import default_script, load
from skillgrid.simulator.reading import catalog_in, request_in, role_of
from tests.support.client import eventually
from tests.support.samples import GPT, skill_md

QUICK = {"heartbeat_timeout_seconds": 1}
# Two skills' requests are written. Then three are asked, and one of them ten times more.
CALLS = 2 + 3 + 10


def gives_tea_to_bikes(call):
    if role_of(call) == "target" and request_in(call) == "Tea?":
        return load(call, next(each for each in catalog_in(call) if each.name == "bikes"))
    return default_script(call)


@pytest.mark.parametrize("answered", [1, 8], ids=["while generating", "in the second look"])
def test_only_the_call_in_flight_is_bought_again(spawn, serve, simulator, answered):
    numbers = count()
    simulator.script = lambda call: replace(
        gives_tea_to_bikes(call), delay_seconds=120 if next(numbers) == answered else 0
    )
    doomed = spawn("serve", "--port", "0", **QUICK)
    with doomed.client() as api:
        api.suite(api.skill(skill_md()), [{"prompt": "Tea?", "should_trigger": True}])
        api.skill(skill_md("bikes", "Mends punctured bicycle tyres."))
        api.skill(skill_md("coffee", "Roasts green coffee beans."))
        request = {"models": [GPT], "repeats": 1, "generated_requests": 1, "concurrency": 1}
        skills = ["tea-timer", "bikes", "coffee"]
        job = api.ok("POST", "/v1/collisions", json={"skills": skills, **request})
    eventually(lambda: len(simulator.calls) == answered + 1, 90)

    doomed.kill()

    job = serve(**QUICK).wait_for_job(job)
    [pair] = job["result"]["pairs"]
    assert (pair["taken_by"], pair["second_look"]) == ("bikes", {"trials": 10, "graded": 10})
    assert job["spend"]["calls"] == len(simulator.calls) - 1 == CALLS
    assert job["progress"]["finished"] == job["progress"]["total"] == 3 + 10
