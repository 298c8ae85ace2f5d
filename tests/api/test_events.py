"""The event stream, and cancelling."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from threading import Event

import pytest
import sqlalchemy

from skillgrid.simulator.exchange import Completion
from tests.support.client import eventually, problem
from tests.support.samples import GPT, MODELS, probes
from tests.support.scripts import ACTIVATE, calls_to, in_turn, script


@pytest.mark.both_databases
def test_events_tell_the_whole_story_in_order(api):
    run = api.start()

    events = list(api.follow(run))

    assert [event["type"] for event in events] == [
        *("run.started", "trial.started", "trial.answered", "trial.finished"),
        *("run.scored", "run.diagnosed", "run.finished"),
    ]
    assert [event["number"] for event in events] == [1, 2, 3, 4, 5, 6, 7]
    started, finished, run = events[0], events[3], api.now(run)
    assert (started["cases"][0]["prompt"], started["targets"][0]["label"]) == (
        probes(1)[0]["prompt"],
        GPT,
    )
    assert finished["cell"] == api.cells(run)[0]
    assert (finished["progress"], finished["run_cost_usd"]) == (run["progress"], run["cost_usd"])
    assert events[4]["report"] == run["report"]
    assert (events[6]["status"], events[6]["result"]) == ("completed", "passed")


def test_events_arrive_while_the_run_is_under_way(api, simulator):
    simulator.script = script(
        in_turn(ACTIVATE, Completion("80 °C"), Completion("Later", delay_seconds=60))
    )
    run = api.start(cases=probes(2), concurrency=1)

    first = next(event for event in api.follow(run) if event["type"] == "trial.finished")

    assert first["outcome"] == "passed"
    assert api.now(run)["status"] == "running"
    assert [cell["outcome"] for cell in api.cells(run)] == ["passed", None]


@pytest.mark.both_databases
def test_a_reader_that_drops_after_every_event_misses_and_repeats_nothing(api, simulator):
    simulator.script = script(delay_seconds=0.1)
    run, seen = api.start(cases=probes(1, 1), models=MODELS, concurrency=2), []

    while next_one := list(islice(api.follow(run, after=len(seen)), 1)):
        seen += next_one

    assert seen == list(api.follow(run))
    assert [event["number"] for event in seen] == list(range(1, 6 * 3 + 5))
    assert api.now(run)["report"]["result"] == "passed"


def test_many_readers_early_and_late_see_the_same_long_stream(api, simulator, monkeypatch):
    monkeypatch.setattr("skillgrid.events.feeds._PAGE", 10)
    simulator.script = script(delay_seconds=0.05)
    run = api.start(kind="trigger", cases=probes(6), concurrency=2)

    def read(wait_for_trials):
        eventually(lambda: api.now(run)["progress"]["finished"] >= wait_for_trials)
        return [event["number"] for event in api.follow(run)]

    with ThreadPoolExecutor() as pool:
        streams = list(pool.map(read, [0, 0, 5, 15, 18]))

    assert streams == [list(range(1, 18 * 3 + 5))] * 5


def test_a_finished_stream_tells_browsers_to_stop(api):
    path = f"/v1/runs/{api.run()['id']}/events"

    assert api.get(path, headers={"Last-Event-ID": "7"}).status_code == 204
    assert api.get(path, params={"after": 6}).text.startswith("id: 7\nevent: run.finished\n")
    problem(api.get(path, headers={"Last-Event-ID": "seven"}), 422, "invalid_request")
    problem(api.get("/v1/runs/run_0/events"), 404, "run_not_found")


@pytest.mark.both_databases
def test_cancelling_keeps_what_is_done_and_stops_spending(api, simulator):
    stalls = Completion("Later", delay_seconds=60)
    simulator.script = script(in_turn(ACTIVATE, Completion("80 °C"), ACTIVATE, stalls))
    run = api.start(cases=probes(5), concurrency=1)
    eventually(lambda: len(calls_to(simulator, "target")) == 4)

    assert api.post(f"/v1/runs/{run['id']}/cancel").status_code == 202

    run = api.wait(run, seconds=20)
    assert (run["status"], run["report"]["result"]) == ("cancelled", "inconclusive")
    assert [(t["outcome"], t["activated"]) for t in api.trials(run)] == [
        ("passed", True),
        ("ungraded", True),
    ]
    assert [cell["outcome"] for cell in api.cells(run)] == ["passed"] + ["ungraded"] * 4
    assert len(simulator.calls) == 5
    assert run["spend"]["unconfirmed_cost_usd"] > 0
    assert list(api.follow(run))[-1]["status"] == "cancelled"
    assert api.ok("POST", f"/v1/runs/{run['id']}/cancel") == run


@pytest.mark.both_databases
def test_a_queued_run_is_cancelled_at_once(serve, simulator):
    api = serve(worker_runs=2)
    simulator.script = script(delay_seconds=60)
    _, _, waiting = (api.start() for _ in range(3))
    eventually(lambda: len(simulator.calls) == 2)

    run = api.ok("POST", f"/v1/runs/{waiting['id']}/cancel")

    assert (run["status"], run["cost_usd"], api.trials(run)) == ("cancelled", 0, [])


def test_a_finished_run_cannot_be_cancelled(api):
    run = api.run()

    problem(api.post(f"/v1/runs/{run['id']}/cancel"), 409, "run_ended")
    assert api.now(run) == run


@pytest.mark.both_databases
def test_more_readers_cost_no_more_queries(api, simulator):
    go, queries = Event(), []
    simulator.script = lambda call: go.wait(60) and script(delay_seconds=0.02)(call)
    run = api.start(cases=probes(3), concurrency=1)

    def note(_connection, _cursor, statement, *_):
        if "FROM events" in statement:
            queries.append(statement)

    with ThreadPoolExecutor(30) as pool:
        readers = [pool.submit(lambda: list(api.follow(run))) for _ in range(30)]
        eventually(lambda: "skillgrid_open_streams 30.0" in api.get("/metrics").text)
        time.sleep(0.5)  # For the last of them to catch up on what was stored before.
        sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", note)
        go.set()
        lengths = {len(reader.result()) for reader in readers}
    sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", note)

    assert lengths == {13}
    assert 0 < len(queries) < 30
