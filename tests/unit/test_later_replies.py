"""The client reads what a later server adds, and requests stay as strict as they were."""

import asyncio
import copy
import json
import lzma
import pickle
import warnings

import httpx
import pytest
from pydantic import BaseModel, ValidationError, field_validator
from pydantic.json_schema import models_json_schema

from skillgrid.cases.case import Case
from skillgrid.client import (
    AsyncClient,
    Client,
    CostConfirmationRequired,
    Event,
    Job,
    Run,
    RunFinished,
    RunRequest,
    RunStatus,
    UnknownCheck,
    UnknownEvent,
    UnknownResult,
)
from skillgrid.client.replies import as_json, read_event, read_reply
from skillgrid.kit.schema import Output, Page
from skillgrid.kit.terms import KindName
from skillgrid.scoring.stats.schemas import Figure
from tests.support.later import NEW_FIELD, Inventor, schema_of
from tests.support.processes import ROOT
from tests.support.samples import run_request


def invented(shape, turn=0):
    schema = schema_of(shape)
    return Inventor(schema.get("$defs", {}), turn).invent(schema)


def subclasses(base):
    return {each for own in base.__subclasses__() for each in (own, *subclasses(own))}


def without_defaults(found, sent):
    """An unknown member of a union gains the fields that all its kind have."""
    if isinstance(found, dict) and isinstance(sent, dict):
        kept = sent if sent.get("type") == "later_type" else found
        return {key: without_defaults(found.get(key), sent.get(key)) for key in kept}
    if isinstance(found, list) and isinstance(sent, list):
        return [without_defaults(*pair) for pair in zip(found, sent, strict=True)]
    return found


def test_every_reply_keeps_something_unknown_at_every_place():
    published = json.loads((ROOT / "openapi/openapi.json").read_text())["components"]["schemas"]
    shapes = [each for each in subclasses(Output) if each.__name__ in published]
    roots, document = models_json_schema([(shape, "serialization") for shape in shapes])
    assert {Run, Job, RunFinished} < set(shapes)

    for (shape, _), schema in roots.items():
        turn, turns = 0, 1
        while turn < turns:
            inventor = Inventor(document["$defs"], turn)
            sent = inventor.invent(schema)
            with warnings.catch_warnings(action="error"):
                found = read_reply(shape, sent)
                assert without_defaults(as_json(found), sent) == sent, shape
            assert found.added_later == NEW_FIELD["added_later"]
            turn, turns = turn + 1, max(turns, inventor.widest)


def test_every_type_of_event_is_read_and_so_is_a_new_one():
    known = schema_of(Event)["discriminator"]["mapping"]
    sent = [invented(Event, turn) for turn in range(len(known) + 1)]

    unknown, *others = events = [read_event(each) for each in sent]

    assert (type(unknown), unknown.type) == (UnknownEvent, "later_type")
    assert [event.type_name() for event in others] == list(known)
    assert without_defaults(as_json(events), sent) == sent


def test_an_unknown_value_acts_as_a_member_and_is_none():
    run = read_reply(Run, invented(Run))

    assert (run.kind, run.kind.value, str(run.kind)) == ("later_behavioral",) * 3
    assert (isinstance(run.kind, KindName), run.kind in list(KindName)) == (True, False)
    assert pickle.loads(pickle.dumps(run)) == copy.deepcopy(run) == run
    assert json.loads(run.model_dump_json())["status"] == "later_queued"
    with pytest.raises(ValidationError, match="kind"):
        RunRequest.model_validate(run_request(kind="later_behavioral"))
    with pytest.raises(ValueError, match="later_queued"):
        RunStatus("later_queued")


def test_an_unknown_type_of_check_or_result_has_its_fields():
    [check] = read_reply(Case, invented(Case, turn=0) | {"checks": [{"type": "x", "n": 2}]}).checks
    result = read_reply(Job, invented(Job)).result

    assert (type(check), check.n, check.wording) == (UnknownCheck, 2, "A check of the type x")
    assert (type(result), result.model_extra) == (UnknownResult, NEW_FIELD)
    with pytest.raises(ValidationError, match="checks"):
        Case.model_validate({"prompt": "Tea?", "checks": [{"type": "x", "n": 2}]})


def test_what_the_server_derived_stands_until_a_field_changes():
    sent = Figure(value=0.5, low=0.25, high=0.75, n=4).model_dump(mode="json")
    sent["shown"]["value"] = "one half"

    figure = read_reply(Figure, sent)

    assert figure.shown.value == "one half"
    assert figure.model_copy(update={"value": 0.6}).shown.value == "60%"
    assert figure == Figure(value=0.5, low=0.25, high=0.75, n=4)


def test_what_an_earlier_release_wrote_is_filled_in():
    stored = lzma.decompress((ROOT / "tests/stored/0.1.0/sqlite.json.xz").read_bytes())
    sent = [run for run in json.loads(stored)["replies"]["/v1/runs"]["items"] if run["report"]]

    runs = [read_reply(Run, run) for run in sent]

    assert runs == [Run.model_validate(run) for run in sent]
    assert {run.report.scores.discovery_fidelity.unit for run in runs} == {"score"}


@pytest.mark.parametrize(
    ("change", "place"),
    [({"number": "first"}, "number"), ({"status": 7}, "status"), ({"error": {}}, "error.code")],
)
def test_a_reply_that_no_release_could_send_is_refused_with_the_place(change, place):
    sent = {"status": "completed", "result": None, "cost_usd": 1, "error": None}

    with pytest.raises(ValidationError, match=f"\n{place}\n"):
        read_reply(RunFinished, sent | change)


def test_a_callers_own_model_is_validated_as_it_was_written():
    class Own(BaseModel):
        name: str

        @field_validator("name")
        @classmethod
        def shout(cls, name):
            return name.upper()

    page = read_reply(Page[Own], {"items": [{"name": "tea", "more": 1}], "next_cursor": None})

    assert page.items == [Own(name="TEA")]


@pytest.fixture
def later_server(monkeypatch):
    """Every request is answered here. The bodies that were sent are returned."""
    bodies = []
    events = [{"type": "run.paused"}, invented(RunFinished) | {"type": "run.finished"}]
    stream = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
    gate = {"code": "cost_confirmation_required", "detail": "", **invented(Run)}

    async def answer(_client, request, **_):
        if request.method == "POST":
            bodies.append(json.loads(request.content))
            kind = {"content-type": "application/problem+json"}
            return httpx.Response(402, text=json.dumps(gate), headers=kind)
        if request.url.path.endswith("/events"):
            return httpx.Response(200, text=stream, headers={"content-type": "text/event-stream"})
        page = {"items": [invented(Job)], "next_cursor": None, **NEW_FIELD}
        return httpx.Response(200, json=page if request.url.path == "/v1/jobs" else invented(Run))

    monkeypatch.setattr(httpx.AsyncClient, "send", answer)
    return bodies


def test_the_blocking_client_follows_waits_lists_and_sends_back(later_server):
    case = invented(Case)

    with Client() as client:
        assert [event.type for event in client.follow("run_1")] == ["run.paused", "run.finished"]
        assert client.wait("run_1").status == "later_queued"
        assert [job.type for job in client.items("/v1/jobs", Job)] == ["later_confirm"]
        with pytest.raises(CostConfirmationRequired) as gate:
            client.create_run({"cases": [read_reply(Case, case)]})

    assert gate.value.estimate.breakdown[0].role == "later_target"
    assert without_defaults(later_server, [{"cases": [case]}]) == [{"cases": [case]}]


@pytest.mark.usefixtures("later_server")
def test_the_async_client_waits_through_unknown_events():
    async def wait():
        async with AsyncClient() as client:
            return await client.wait("run_1")

    assert asyncio.run(wait()).status == "later_queued"
