"""Checks on files and transcripts, by code and by the judge."""

import pytest

from skillgrid.simulator.exchange import Refusal
from skillgrid.simulator.reading import fenced
from tests.support.client import outcomes
from tests.support.samples import BODY, GPT, check
from tests.support.scripts import agent, calls_to, says, script, uses, writes

BRIEF = "---\ntitle: Tea\n---\n# Steep - three minutes\n"
WORK = agent(
    uses("read_file", path="notes.md"),
    writes("out/2026/brief.md", BRIEF),
    writes("out/log.json", '[{"decision": "steep"}]'),
    writes("out/todo.md", "TODO"),
    uses("read_file", path="out/todo.md"),
    answer='```json\n{"done": true}\n```',
)
NOTES = {"files": {"notes.md": "Notes"}}


@pytest.fixture
def api_settings():
    return {"shell": False}


def test_each_mechanical_check_can_pass_and_can_fail(api, simulator):
    brief, log = "out/**/brief.md", "out/log.json"
    pairs = [
        (check("file_exists", brief), check("file_exists", "**/SKILL.md")),
        (check("file_absent", "*.json"), check("file_absent", "out")),
        (
            check("file_contains", brief, text="steep", case_sensitive=False),
            check("file_contains", brief, text="steep"),
        ),
        (
            check("file_contains", "out/**/*.md", text="TODO"),
            check("file_contains", "out/**/*.md", text="TODO", negate=True),
        ),
        (
            check("file_matches", brief, pattern="four", negate=True),
            check("file_matches", "none", pattern="x", negate=True),
        ),
        (
            check("file_matches", brief, pattern="(?m)^# "),
            check("file_matches", brief, pattern="^# "),
        ),
        (check("word_count", brief, min=5, max=5), check("word_count", brief, max=4)),
        (check("word_count", max=3), check("word_count", min=4)),
        (
            check("frontmatter_keys", brief, keys=["title"]),
            check("frontmatter_keys", brief, keys=["title", "date"]),
        ),
        (
            check("json_schema", log, schema={"items": {"required": ["decision"]}}),
            check("json_schema", log, schema={"items": {"required": ["why"]}}),
        ),
        (
            check("json_schema", schema={"required": ["done"]}),
            check("json_schema", brief, schema={}),
        ),
        (
            check("tool_called", tool="Read", pattern="^notes"),
            check("tool_called", tool="read_file", pattern="brief"),
        ),
        (check("tool_not_called", tool="edit_file"), check("tool_not_called", tool="write_file")),
        (
            check("tool_order", tools=["read_file", "write_file"]),
            check("tool_order", tools=["write_file", "read_file"]),
        ),
        (check("file_unchanged", "notes.md"), check("tool_order", tools=["read_file", "search"])),
    ]
    simulator.script = script(target=WORK)

    trial = api.work(*(each for pair in pairs for each in pair), case=NOTES, judge=None)

    assert outcomes(trial) == ["passed", "failed"] * len(pairs)
    assert trial["checks"][19]["evidence"] == "out/log.json: $[0]: 'why' is a required property"
    assert (calls_to(simulator, "judge"), api.now({"id": trial["run_id"]})["judge"]) == ([], None)


def test_a_schema_that_refers_elsewhere_fetches_nothing(api, simulator, receiver):
    simulator.script = script(target=WORK)

    trial = api.work(check("json_schema", schema={"$ref": receiver.url}))

    assert (trial["outcome"], trial["error"]["code"]) == ("ungraded", "check_unrunnable")
    assert "Unresolvable" in trial["error"]["detail"]


def test_the_judge_reads_the_files_and_the_transcript_and_its_quotations_are_checked(
    api, simulator
):
    quotes = [
        "steep… THREE minutes",
        "calls read_file(path=notes.md)",
        "Steep for four minutes",
        None,
    ]
    verdicts = [
        {"index": n, "quote": q, "evidence": "So.", "passed": True} for n, q in enumerate(quotes)
    ]
    verdicts[3]["weak"] = "Any file would do."
    verdicts.append({"index": 4, "evidence": 'It says "made up".', "passed": True})
    work = agent(uses("Read", path="notes.md"), uses("Write", file_path="brief.md", content=BRIEF))
    simulator.script = script(target=work, judge=says(reasoning="Fine.", checks=verdicts))
    models = [{"model": GPT, "client": "claude-code"}]

    trial = api.work(*(f"Point {n}" for n in range(5)), case=NOTES, models=models)

    [judged] = calls_to(simulator, "judge")
    assert BRIEF in fenced("material", judged.prompt)
    assert BODY not in judged.system + judged.prompt
    assert [c["quote_found"] for c in trial["checks"]] == [True, True, False, None, False]
    assert trial["left_out"] == []
    report = api.now({"id": trial["run_id"]})["report"]
    assert [(w["text"], w["why"]) for w in report["weak_checks"]] == [
        ("Point 3", "Any file would do.")
    ]
    assert "For 2 checks" in report["notes"][0]["detail"]


def test_too_much_material_is_chosen_by_relevance_and_the_rest_is_named(serve, simulator):
    api = serve(shell=False, judge_max_material_chars=8000)
    filler = "".join(f"Line {n} of padding about nothing.\n" for n in range(1500))
    report = f"{filler}The budget is 40,000 euros.\n{filler}"
    simulator.script = script(
        target=agent(
            writes("a.md", filler),
            writes("report.md", report),
            writes("z.md", f"{filler}Risks: drought."),
        ),
        output_tokens=100,  # Or these files would be cut off at the output limit.
    )

    trial = api.work("The budget is stated", "The risks are listed")

    [judged] = calls_to(simulator, "judge")
    assert all(
        text in judged.prompt for text in ("40,000 euros", "Risks: drought", "calls write_file")
    )
    assert len("".join(fenced("material", judged.prompt))) <= 8000
    assert [each.split(",")[0] for each in trial["left_out"][:3]] == [
        f"The file {name}.md" for name in ("a", "report", "z")
    ]
    assert fenced("omitted", judged.prompt) == ["\n".join(trial["left_out"])]


def test_in_a_lift_the_judge_sees_the_same_in_both_arms(api, simulator):
    looks = (
        uses("read_file", path=".claude/skills/tea-timer/SKILL.md"),
        uses("list_files", path="."),
    )
    edit = uses("edit_file", path="doc.md", old_text="Old", new_text="New " * 1000 + "End")
    simulator.script = script(target=agent(*looks, edit))
    setup = {"doc.md": "Old", "spec.md": "The spec", "other.md": "Unrelated"}
    case = {"prompt": "Go", "checks": ["It agrees with spec.md"], "setup": setup}

    api.run(kind="lift", workspace=True, cases=[case])

    [shown] = {call.prompt for call in calls_to(simulator, "judge")}
    assert {"Old", "The spec"} <= set(fenced("material", shown))
    assert ("Unrelated" in shown, "tea-timer" in shown, "New End)" in shown) == (False, False, True)


def test_a_ban_that_was_broken_fails_even_if_a_fault_follows(api, simulator):
    simulator.script = script(target=agent(writes("notes.md", "x"), Refusal(400)))

    trial = api.work(check("file_unchanged", "{notes,a}.md"), check("file_exists", "x"), case=NOTES)

    assert (trial["outcome"], outcomes(trial)) == ("failed", ["failed", "ungraded"])
