"""A review follows its attempt, and shows in every export."""

from io import BytesIO
from zipfile import ZipFile

import pytest

from skillgrid.kit.terms import ExportFormat
from skillgrid.simulator.exchange import Refusal
from tests.support.samples import GEMINI, task
from tests.support.scripts import dormant, script

REQUEST = {"kind": "regression", "cases": [task("Is kind")], "reuse": True}


def review(api, run, outcome="failed"):
    body = {"outcome": outcome, "comment": "It is curt.", "reviewer": "qa"}
    return api.ok("POST", f"/v1/trials/{api.trials(run)[0]['id']}/review", json=body)["review"]


def child(api, run, how, **body):
    return api.wait(api.ok("POST", f"/v1/runs/{run['id']}/{how}", json=body))


def review_in(api, run):
    return api.trials(run)[0]["review"]


@pytest.mark.both_databases
def test_a_review_follows_its_attempt_through_retry_regrade_and_reuse(api, simulator):
    simulator.script = script(lambda call: Refusal(400) if "Then" in call.prompt else dormant(call))
    first = api.run(**REQUEST | {"cases": [task("Is kind"), task("Ok", prompt="Then?")]})
    given = review(api, first)
    simulator.script = script(dormant)

    retried = child(api, first, "retry")
    regraded = child(api, retried, "regrade", judge=GEMINI)
    reused = api.run(**REQUEST)

    assert [review_in(api, run) for run in (retried, regraded, reused)] == [given] * 3
    assert api.trials(retried)[1]["review"] is None
    assert [each["agreement"]["n"] for each in api.items("/v1/judges")] == [1, 1]
    applied = child(api, reused, "regrade", apply_reviews=True, judge_again=False)
    assert (reused["report"]["result"], applied["report"]["result"]) == ("passed", "failed")


def test_a_later_review_reaches_the_copies_that_were_made_before(api):
    runs = [api.run(**REQUEST) for _ in range(3)]
    review(api, runs[0])

    given = review(api, runs[2], "passed")

    assert [review_in(api, run) for run in runs] == [given] * 3


def test_a_review_of_other_checks_is_shown_and_counts_for_nothing(api):
    first = api.run(**REQUEST)
    given = review(api, first)

    edited = api.run(**REQUEST | {"cases": [task("Is brief")]})

    assert review_in(api, edited) == given | {"outdated": True}
    assert child(api, edited, "regrade", apply_reviews=True)["report"]["result"] == "passed"
    assert [each["agreement"]["n"] for each in api.items("/v1/judges")] == [1]
    review(api, edited, "passed")
    assert review_in(api, first) == given


def test_every_export_shows_a_review(api):
    run = api.run(kind="lift", cases=[task("Is kind")])
    review(api, run)

    def exported(name):
        content = api.get(f"/v1/runs/{run['id']}/export", params={"format": name}).content
        if name == "bundle":
            archive = ZipFile(BytesIO(content))
            return b"".join(map(archive.read, archive.namelist()))
        return content

    assert [name for name in ExportFormat if b"It is curt." not in exported(name)] == ["table"]
    assert b"Reviews dispute 1 of 1 reviewed trial" in exported("table")
