import json
import re
from functools import partial

import pytest
from rich.console import Console

from skillgrid.cases.case import Case
from skillgrid.cli.generating import save_cases
from skillgrid.client import Client
from skillgrid.local.eval_files import load_skill
from skillgrid.local.storing import store_all
from skillgrid.simulator.default_script import default_script
from skillgrid.skills.schemas import StoredSkill
from tests.support.processes import problem_printed
from tests.support.samples import GPT, skill_md, varied_probes, write_files


@pytest.fixture(autouse=True)
def _improvising(simulator):
    simulator.script = default_script


@pytest.mark.usefixtures("api")
def test_run_offers_to_write_probes_for_a_bare_skill(skillgrid, simulator, skill_dir):
    file = skill_dir / "evals/triggers.json"
    file.unlink()
    file.parent.rmdir()

    refused = skillgrid("run", skill_dir, "-m", GPT, "--yes")
    assert (refused.exit_code, simulator.calls, file.parent.exists()) == (2, [], False)
    assert "--generate" in refused.stderr

    ran = skillgrid("run", skill_dir, "-m", GPT, "--generate", "--json")
    saved = json.loads(file.read_text())
    assert [entry["should_trigger"] for entry in saved] == [True] * 6 + [False] * 3
    assert len(json.loads(ran.stdout)["cells"]) == 9

    file.write_text(json.dumps(saved[1:]))
    assert len(json.loads(skillgrid("run", skill_dir, "-m", GPT, "--json").stdout)["cells"]) == 8


@pytest.mark.usefixtures("api")
def test_a_file_with_fields_of_its_own_is_read_with_a_map(skillgrid, simulator, skill_dir):
    cases = [
        {"wish": each["prompt"], "should_trigger": each["should_trigger"]}
        for each in varied_probes()
    ]
    write_files(skill_dir, {"evals/triggers.json": cases})

    for command, code in [
        (["generate", "--regression-cases", 1], "cost_confirmation_required"),
        (["optimize", "-m", GPT], "cost_confirmation_required"),
        (["improve"], "no_run"),
    ]:
        ran = skillgrid(*command, skill_dir, "--map", "wish=prompt", "--budget", 0, "--json")

        assert problem_printed(ran)["code"] == code, ran.output


def test_generate_replaces_only_what_it_wrote(api, skillgrid, simulator, skill_dir):
    file = skill_dir / "evals/triggers.json"
    head = b'{"_note": 1.50, "queries": [\r\n\t{"id":7, "query":"Th\xe9?", "should_trigger":true}'
    file.write_bytes(head + b"\r\n]}")

    def stored():
        [suite] = api.items(f"/v1/skills/{api.items('/v1/skills')[0]['id']}/suites")
        return [case["prompt"] for case in api.items(f"/v1/suites/{suite['id']}/cases")]

    def in_file():
        return [entry["query"] for entry in json.loads(file.read_text("cp1252"))["queries"]]

    assert "--mode" in skillgrid("generate", skill_dir).stderr
    assert skillgrid("generate", skill_dir, "--mode", "append").exit_code == 0
    # The author corrects a label, which makes that case their own.
    edited = file.read_bytes().replace(b'"should_trigger": true', b'"should_trigger": false', 1)
    file.write_bytes(edited)
    first = in_file()

    assert skillgrid("generate", skill_dir, "--mode", "replace", "--budget", 0).exit_code == 2
    assert (file.read_bytes(), stored(), len(first)) == (edited, first, 10)

    assert skillgrid("generate", skill_dir, "--mode", "replace").exit_code == 0
    second = in_file()
    assert file.read_bytes().startswith(head)
    assert (second[:2], len(second), stored()) == (first[:2], 11, second)
    assert set(first[2:]).isdisjoint(second)


def test_saved_cases_go_to_their_files_once(api, skill_dir):
    own = json.loads((skill_dir / "evals/triggers.json").read_text())
    cases = [
        Case(prompt=load_skill(skill_dir).evals[0].read.cases[0].prompt, should_trigger=True),
        Case(prompt="Time my chai", should_trigger=True),
        Case(prompt="My sencha is harsh", checks=["Advises cooler water"]),
    ]

    with Client(str(api.base_url)) as client:
        stored = StoredSkill.model_validate(api.skill(skill_md(body="Made in the viewer.")))
        save = partial(
            save_cases, client, Console(quiet=True), load_skill(skill_dir), cases, stored
        )
        assert [path.name for path in save()] == ["triggers.json", "evals.json"]
        assert save() == []

    suites = api.items(f"/v1/skills/{stored.id}/suites")
    assert {s["name"]: s["case_count"] for s in suites} == {"triggers": len(own) + 1, "evals": 1}
    assert [skill["version"] for skill in api.items("/v1/skills")] == [1]


def test_generate_in_a_copy_keeps_the_stored_cases(api, skillgrid, skill_dir, tmp_path):
    with Client(str(api.base_url)) as client:
        [imported] = store_all(client, [load_skill(skill_dir)])
    copy = write_files(tmp_path / "copy", {"SKILL.md": skill_md()})

    assert skillgrid("generate", copy).exit_code == 0

    suites = api.items(f"/v1/skills/{imported.skill.id}/suites")
    counts = {"triggers": len(imported.suites[0].cases), "generated-triggers": 9}
    assert {suite["name"]: suite["case_count"] for suite in suites} == counts


@pytest.mark.usefixtures("api")
def test_replace_says_why_unmarked_cases_stayed(skillgrid, skill_dir):
    unmarked = [{"query": "Tea?", "should_trigger": True, "tags": ["generated"]}]
    write_files(skill_dir, {"evals/triggers.json": unmarked})

    assert "1 case tagged generated" in skillgrid("generate", skill_dir, "--mode", "replace").stdout


@pytest.mark.usefixtures("api")
def test_improve_shows_diffs_and_writes_only_when_told(skillgrid, skill_dir):
    main, vague = (
        skill_dir / "SKILL.md",
        skill_md(description="Helps.").replace("\n", "\r\n").encode(),
    )
    main.write_bytes(vague)
    assert "Run it first" in skillgrid("improve", skill_dir).stderr
    assert skillgrid("run", skill_dir, "-m", GPT).exit_code == 1

    shown = skillgrid("improve", skill_dir)

    assert "-description: Helps.\n+description: " in shown.stdout
    assert (shown.exit_code, main.read_bytes()) == (0, vague)
    job = re.search(r"job_\w+", shown.stdout)[0]
    main.write_bytes(vague + b"More.")
    assert skillgrid("apply", job, skill_dir).exit_code == 2
    assert main.read_bytes() == vague + b"More."

    main.write_bytes(vague)
    applied = skillgrid("apply", job, skill_dir, "--only", 1, "--verify")

    assert re.search(r"resolved +Wording the description lacks", applied.stdout)
    assert re.search(rb"description: [^\r]*brewing[^\r]*\r\n---\r\n", main.read_bytes())
    main.write_bytes(vague)
    assert skillgrid("improve", skill_dir, "--write").exit_code == 0
    assert main.read_bytes() != vague


def test_optimize_asks_at_the_gate_and_writes_only_when_told(skillgrid, skill_dir, monkeypatch):
    main, vague = skill_dir / "SKILL.md", skill_md(description="Helps.")
    main.write_text(vague)
    (skill_dir / "evals/triggers.json").write_text(json.dumps(varied_probes()))
    command = ("optimize", skill_dir, "-m", GPT, "--repeats", 1, "--candidates", 1)
    monkeypatch.setenv("SKILLGRID_COST_GATE_USD", "0.01")

    assert "Nothing was spent. To run, pass --budget" in skillgrid(*command).stderr
    shown = skillgrid(*command, "--yes")
    assert "Improved: of 10 final probes, 5 did better" in shown.stdout
    assert ("(simulated)" in shown.stdout, main.read_text()) == (True, vague)

    assert skillgrid(*command, "--yes", "--write").exit_code == 0
    assert "steeping" in main.read_text()


@pytest.mark.usefixtures("api")
def test_competitors_and_clients(skillgrid, skill_dir, tmp_path):
    rival = tmp_path / "bikes"
    rival.mkdir()
    (rival / "SKILL.md").write_text(skill_md("bikes", "Fixing bikes. " * 700))
    routing = [
        {"query": "Brewing tea", "expected_skill": "tea-timer"},
        {"query": "Fixing bikes", "expected_skill": "bikes"},
    ]
    (skill_dir / "evals/triggers.json").write_text(json.dumps(routing))
    crowd = ("--competitor", rival, "--competitor", skill_dir)

    ran = skillgrid(
        "run", skill_dir, "-m", GPT, "--client", "native", "--client", "gemini-cli", *crowd
    )

    assert re.search(r"Went to +tea-timer +bikes\s+tea-timer +2 +·\s+bikes +· +2", ran.stdout)
    shown = skillgrid("preview", rival, "--competitor", "tea-timer").stdout
    assert re.search(r"claude-code +The description is over the cap, and the model sees 1,", shown)
    assert re.search(r"codex +The client shows no descriptions", shown)
