"""A trim whose worker dies."""

from dataclasses import replace
from itertools import count

from tests.support.client import eventually
from tests.support.samples import GPT
from tests.support.sections import TASKS, obedient, with_sections

QUICK = {"heartbeat_timeout_seconds": 1}
# One call for the coverage and 20 to screen come before the confirmation.
ANSWERED = 25


def test_the_next_worker_makes_the_same_rounds_and_buys_one_call_again(spawn, serve, simulator):
    numbers = count()
    simulator.script = lambda call: replace(
        obedient(call), delay_seconds=120 if next(numbers) == ANSWERED else 0
    )
    doomed = spawn("serve", "--port", "0", **QUICK)
    with doomed.client() as api:
        suite = api.suite(api.skill(with_sections("Time", "Manners")), TASKS)
        request = {"models": [GPT], "margin": 0.5, "concurrency": 1, "budget_usd": 50}
        job = api.ok("POST", f"/v1/suites/{suite['id']}/trim", json=request)
    eventually(lambda: len(simulator.calls) == ANSWERED + 1, 90)

    doomed.kill()

    job = serve(**QUICK).wait_for_job(job)
    assert [each["verdict"] for each in job["result"]["sections"]] == ["needed", "not_needed"]
    assert job["spend"]["calls"] == len(simulator.calls) - 1
    assert job["progress"]["finished"] == job["progress"]["total"] == job["spend"]["calls"] - 1
