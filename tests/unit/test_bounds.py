"""What is too large is counted, and refused or cut short, before it costs anything."""

import asyncio
import json
import random
from difflib import unified_diff

import pytest
from pydantic import ValidationError
from sqlalchemy.util import greenlet_spawn

from skillgrid.batches.requests import BatchRequest
from skillgrid.eval_formats.reader import read_suite
from skillgrid.eval_formats.zipped import read_zipped_suite
from skillgrid.formats import diff
from skillgrid.formats.archive import unpack, unpack_all
from skillgrid.formats.references import mentioned_paths
from skillgrid.kit.json_size import has_more_values
from skillgrid.kit.problems import Invalid
from skillgrid.kit.validation import MOST_ERRORS, validate_briefly
from skillgrid.local.unpacking import tree_of_zip
from skillgrid.runs.requests import RunRequest
from skillgrid.storage import pacing
from tests.support.samples import check, run_request, skill_md, task, zipped

MANY = 300
UNKNOWN = dict.fromkeys(map(str, range(MANY)), 0)


@pytest.mark.parametrize(
    ("value", "has_more"),
    [
        ([0] * 10, False),
        ([0] * 12, True),
        ([""] * 12, True),
        (dict.fromkeys("abcdef", 0), True),
        ([[[[[[[[[[[[]]]]]]]]]]]], True),
        ([",:[{" * 50], False),
        (['",' * 50, "\\", "[" * 50], False),
        (["\\", *[0] * 12, "\\"], True),
    ],
)
def test_values_are_counted_outside_strings_alone(value, has_more):
    assert has_more_values(json.dumps(value), 10) is has_more


def test_brief_validation_gives_the_same_model():
    checks = ["It says so.", check("file_exists", "a"), check("json_schema", schema={"enum": [1]})]
    request = run_request(cases=[task(*checks, files={"./a": {"base64": "AA=="}})])
    request |= {
        name: None
        for name, field in RunRequest.model_fields.items()
        if field.default is None and name not in request
    } | {"reuse": True, "metadata": {"a": [{"b": 1}]}, "concurrency": 2}

    brief, whole = validate_briefly(RunRequest, request), RunRequest.model_validate(request)

    assert len(request) > MOST_ERRORS
    assert (brief, brief.model_fields_set) == (whole, whole.model_fields_set)


@pytest.mark.parametrize(
    ("shape", "data", "errors"),
    [
        (RunRequest, run_request(cases=[{}] * MANY), 1),
        (RunRequest, run_request(cases=[task("A", tags=[0] * MANY)]), 1),
        (RunRequest, run_request(cases=[task("A", inputs=UNKNOWN)]), 1),
        (
            RunRequest,
            run_request(cases=[task(check("tool_calls", rules=[{"tools": [0] * MANY}]))]),
            1,
        ),
        (RunRequest, run_request(cases=[task("A") | UNKNOWN]), MOST_ERRORS),
        (RunRequest, run_request(packages={"python": [0] * MANY}), 1),
        (BatchRequest, {"skills": [{"id": "a"} | UNKNOWN], "models": ["a/b"]}, MOST_ERRORS),
    ],
)
def test_errors_stay_few_at_any_depth(shape, data, errors):
    with pytest.raises(ValidationError) as caught:
        validate_briefly(shape, data)
    assert caught.value.error_count() == errors


@pytest.mark.parametrize("read", [unpack, unpack_all, tree_of_zip])
@pytest.mark.parametrize(
    ("name", "mebibytes", "named"),
    [("notes.MD", 5, "4 MiB of Markdown"), ("zeros", 9, "8 MiB of files")],
)
def test_a_small_zip_cannot_swell(read, name, mebibytes, named):
    with pytest.raises(Invalid, match=f"{named}, which is over 30 times its own size"):
        read(zipped({"SKILL.md": skill_md(), name: bytes(mebibytes * 2**20)}))


def test_a_zip_may_hold_much_if_it_is_large_itself():
    files = {"SKILL.md": bytes(5 * 2**20), "photo": random.Random(0).randbytes(200_000)}
    assert unpack(zipped(files)).files == files


def test_an_eval_file_in_a_small_zip_cannot_swell():
    with pytest.raises(Invalid, match="2 MiB of cases, which is over 30 times its own size"):
        read_zipped_suite(zipped({"evals.csv": "ab," * 2**20}), "", {}, None, {})


def sharing(fixture, cases, *, file_for_each=False):
    entries = [task("It is done", key=str(n), files=["files/data"]) for n in range(cases)]
    files = {"evals/evals.json": json.dumps({"evals": entries})}
    if file_for_each:
        files = {f"evals/cases/{each['key']}.json": json.dumps([each]) for each in entries}
    return read_zipped_suite(zipped(files | {"files/data": fixture}), "", {}, None, {})


@pytest.mark.parametrize("file_for_each", [False, True])
@pytest.mark.parametrize(("character", "cases"), [("a", 21), ("\x01", 4)])
def test_a_fixture_that_cases_share_cannot_swell(character, cases, file_for_each):
    with pytest.raises(Invalid, match="take over 20 MiB, as each has its own copy"):
        sharing(character * 2**20, cases, file_for_each=file_for_each)


def test_cases_may_share_much_if_the_fixture_is_large_itself():
    fixture = random.Random(0).randbytes(2**19)
    first, *_, last = sharing(fixture, 50).cases
    assert first.files["files/data"] is last.files["files/data"]
    with pytest.raises(Invalid, match="take over"):
        sharing(fixture, 100)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("\n" * 500_000, "500,000 lines"), ("," * 200_001, "200,000 cells")],
    ids=len,
)
def test_a_tables_lines_and_cells_are_counted_before_they_are_made(rows, cause):
    with pytest.raises(Invalid, match=cause):
        read_suite(f"prompt,checks\n{rows}".encode(), "")


def test_paths_keep_their_lines_in_a_long_text():
    text = "tea\n" * 60_000 + "word " * 50_000 + "scripts/a.py\n\nassets/b.png"
    found = [(each.line, each.path) for each in mentioned_paths(text)]
    assert found == [(60_001, "scripts/a.py"), (60_003, "assets/b.png")]


def random_texts():
    chance = random.Random(0)
    for _ in range(200):
        yield [[f"{chance.randrange(4)}\n" for _ in range(chance.randrange(25))] for _ in "ab"]


def test_a_diff_within_its_allowance_is_the_usual_one():
    for old, new in random_texts():
        usual = "".join(unified_diff(old, new, "a", "b"))
        assert diff.diff_texts("".join(old), "".join(new), "a", "b") == usual


def test_a_diff_past_its_allowance_keeps_only_the_shared_ends():
    old, new = "start\n1\nsame\n2\nend\n", "start\n3\nsame\n4\nend\n"
    written = "".join(diff._unified(old, new, ("a", "b"), diff._Allowance(steps=0)))
    assert written == (
        "--- a\n+++ b\n@@ -1,5 +1,5 @@\n start\n-1\n-same\n-2\n+3\n+same\n+4\n end\n"
    )


def test_other_tasks_run_while_a_long_document_is_converted(monkeypatch):
    monkeypatch.setattr(pacing, "_TURN_SECONDS", 0)
    items, order = list(range(50)), []

    def change(some):
        order.append("converted")
        return some

    async def convert():
        asyncio.get_running_loop().call_soon(order.append, "other")
        return await greenlet_spawn(pacing.ConversionPacer().convert_list, change, items)

    assert asyncio.run(convert()) == items
    assert order == ["converted", "other", "converted", "converted"]
    assert pacing.ConversionPacer().convert_list(change, items) == items
