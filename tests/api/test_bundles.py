"""Suites that come in with their files, and runs that go out with theirs."""

import json
from io import BytesIO
from zipfile import ZipFile

import pytest

from skillgrid.formats.archive import pack
from skillgrid.simulator.exchange import Refusal
from tests.support.client import problem
from tests.support.processes import ROOT
from tests.support.samples import CLAUDE, GPT, check, probes, skill_md
from tests.support.scripts import agent, script, sensible, writes


def bundle_of(api, run):
    reply = api.get(f"/v1/runs/{run['id']}/export", params={"format": "bundle"})
    with ZipFile(BytesIO(reply.content)) as archive:
        return {
            name.removeprefix(f"{run['id']}/"): archive.read(name) for name in archive.namelist()
        }


@pytest.mark.both_databases
def test_a_zip_brings_its_fixtures_and_overlays(api):
    entry = {
        "id": "A1",
        "turns": ["Go", "Again"],
        "files": ["evals/team/tea/files/a.md", "files/many", "gone.csv"],
        "timeout": 90,
        "expectations": ["It is done", {"type": "file_exists", "text": "There is a brief"}],
    }
    files = {
        "SKILL.md": skill_md().encode(),
        "evals/evals.json": json.dumps({"evals": [entry]}).encode(),
        "evals/triggers.json": json.dumps(probes(1)).encode(),
        "evals/files/a.md": b"A",
        "evals/files/many/b.png": b"\x89\0",
        "evals/setup/.claude/skills/style/SKILL.md": b"Style",
        "evals/setup/.env": b"KEY=secret",
        "evals/A1/setup/config.toml": b"x = 1",
    }
    path, zipped = f"/v1/skills/{api.skill(skill_md())['id']}/suites/import", pack("tea", files)

    suite = api.ok("POST", path, content=zipped)

    [case] = suite["cases"]
    assert suite["setup"] == {".claude/skills/style/SKILL.md": "Style"}
    assert (case["setup"], case["follow_ups"], case["max_seconds"]) == (
        {"config.toml": "x = 1"},
        ["Again"],
        90,
    )
    assert case["files"] == {
        "evals/team/tea/files/a.md": "A",
        "files/many/b.png": {"base64": "iQA="},
    }
    assert [each["type"] for each in case["checks"]] == ["expectation"] * 2
    assert all(
        any(word in each for each in suite["warnings"]) for word in ("gone.csv", "triggers.json")
    )
    refusal = api.try_run(kind="artifact", suite_id=suite["id"], cases=None)
    assert "gone.csv" in problem(refusal, 422, "fixture_missing")
    assert (
        api.ok("POST", path, content=zipped, params={"file": "triggers.json"})["name"] == "triggers"
    )
    problem(api.post(path, content=pack("tea", {"SKILL.md": b"x"})), 422, "not_a_suite")


def test_the_examples_checks_survive_an_export(api):
    folder = ROOT / "examples/decision-brief"
    files = {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }
    path = f"/v1/skills/{api.skill(skill_md())['id']}/suites/import"
    suite = api.ok("POST", path, content=pack("brief", files))

    again = api.ok("POST", path, content=api.get(f"/v1/suites/{suite['id']}/export").content)

    assert suite["warnings"] == []
    assert (again["cases"], again["setup"]) == (suite["cases"], suite["setup"])


@pytest.mark.both_databases
def test_a_bundle_has_a_folder_for_each_trial(api, simulator):
    simulator.script = script(target=agent(writes("out/brief.md", "Thé")), judge=Refusal(401))
    checks = [check("file_exists", "out/*"), check("file_exists", "none"), "It is good"]
    cases = [
        {"key": key, "prompt": "Write\r\nit", "checks": checks} for key in ("A1", "a1", "../x")
    ]

    files = bundle_of(api, api.run(kind="artifact", cases=cases))

    assert {name.split("/")[0] for name in files} == {
        "A1",
        "a1-2",
        "x",
        "run.json",
        "execution-summary.json",
    }
    assert (files["A1/prompt.txt"], files["A1/artifacts/out/brief.md"]) == (
        b"Write\r\nit",
        "Thé".encode(),
    )
    events = [json.loads(line) for line in files["A1/transcript.jsonl"].splitlines()]
    assert [event["type"] for event in events] == [
        "system",
        "user",
        "assistant",
        "user",
        "assistant",
        "result",
    ]
    [use] = events[2]["message"]["content"]
    assert (use["type"], use["name"], use["input"]["path"]) == (
        "tool_use",
        "write_file",
        "out/brief.md",
    )
    metrics, grading = (json.loads(files[f"A1/{name}.json"]) for name in ("metrics", "grading"))
    assert (metrics["tool_calls"], metrics["total_steps"], metrics["return_code"]) == (
        {"write_file": 1},
        2,
        0,
    )
    assert metrics["transcript_chars"] == len(files["A1/transcript.jsonl"])
    assert [each["passed"] for each in grading["expectations"]] == [True, False, None]
    assert grading["summary"] == {
        "total": 2,
        "passed": 1,
        "failed": 1,
        "ungraded": 1,
        "pass_rate": 0.5,
    }
    assert (grading["eval_id"], grading["simulated"]) == ("A1", True)


def test_a_trigger_runs_bundle_has_its_rates_and_counts_no_fault(api, simulator):
    simulator.script = script(
        target=lambda call: Refusal(401) if call.wire == "anthropic" else sensible(call)
    )

    files = bundle_of(api, api.run(kind="trigger", cases=probes(1, 1), models=[GPT, CLAUDE]))

    found = json.loads(files["triggers-result.json"])
    rows = [
        (r["should_trigger"], r["trigger_rate"], r["triggers"], r["runs"], r["pass"])
        for r in found["results"]
    ]
    assert rows == [
        (True, 1, 3, 3, True),
        (True, None, 0, 0, None),
        (False, 0, 0, 3, True),
        (False, None, 0, 0, None),
    ]
    assert (found["skill_name"], found["summary"]["total"], found["summary"]["passed"]) == (
        "tea-timer",
        2,
        2,
    )
    assert sum(name.endswith("/openai-gpt-5-5/run-3/prompt.txt") for name in files) == 2
