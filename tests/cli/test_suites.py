"""Eval files found by convention, and the commands that look back."""

import json
import shutil

import pytest

from skillgrid.simulator.exchange import Completion
from tests.support.samples import GPT, probes, skill_md
from tests.support.scripts import calls_to, script

EVALS = [
    {
        "id": n,
        "prompt": f"Tea {n}?",
        "category": f"t{n}",
        "assertions": [{"type": "contains", "text": f"<{n}>"}],
    }
    for n in (1, 2, 3)
]


def runs_of(ran):
    return [json.loads(line) for line in ran.stdout.splitlines()]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def test_each_file_runs_as_the_kind_that_suits_it_under_one_estimate(skillgrid, skill_dir, api):
    write(skill_dir / "evals/big.json", probes(11))
    write(
        skill_dir / "evals/long.csv",
        "input,expectation\n" + "\n".join(f"Tea {n},Says 2" for n in range(26)),
    )
    write(
        skill_dir / "evals/mixed.yaml",
        "- {prompt: Bike, expected_skill: null, expected_output: No tea}",
    )
    write(skill_dir / "evals/config.json", {"retries": 2})

    ran = skillgrid("run", skill_dir, "--model", GPT, "--repeats", 1, "--json")

    assert ran.exit_code == 0, ran.output
    assert [(run["kind"], run["arms"], len(run["cells"])) for run in runs_of(ran)] == [
        ("trigger", ["discover"], 11),
        ("regression", ["forced"], 25),
        ("regression", ["forced"], 1),
        ("regression", ["discover"], 1),
        ("behavioral", ["discover"], 3),
    ]
    assert ran.stderr.count("Estimated cost") == 1
    assert "big.json: 11 cases as trigger" in ran.stderr
    assert "not an eval file" in " ".join(ran.stderr.split())
    suites = api.items(f"/v1/skills/{runs_of(ran)[0]['skill_id']}/suites")
    assert [suite["name"] for suite in suites] == ["big", "long.csv", "mixed.yaml", "triggers"]


def test_several_skills_share_one_gate_and_one_budget(
    skillgrid, skill_dir, simulator, tmp_path, serve
):
    other = shutil.copytree(skill_dir, tmp_path / "other")
    write(other / "SKILL.md", skill_md("other"))
    one_usd = runs_of(skillgrid("run", other, "--model", GPT, "--json"))[0]["estimate"][
        "known_cost_usd"
    ]
    write(other / "SKILL.md", skill_md("another"))  # Or its estimate would learn from that run.
    serve(cost_gate_usd=one_usd * 1.5)
    simulator.script, simulator.calls = script(Completion("No."), output_tokens=8192), []

    assert skillgrid("run", skill_dir, other, "--model", GPT).exit_code == 2
    assert simulator.calls == []
    runs = runs_of(skillgrid("run", skill_dir, other, "--model", GPT, "--budget", 1.2, "--json"))
    assert [run["status"] for run in runs] == ["completed", "budget_exhausted"]
    assert sum(run["cost_usd"] for run in runs) <= 1.2


@pytest.mark.usefixtures("api")
def test_runs_that_the_budget_never_reached_are_counted_and_not_shown(
    skillgrid, skill_dir, simulator, tmp_path
):
    others = [shutil.copytree(skill_dir, tmp_path / name) for name in ("second", "third")]
    for other in others:
        write(other / "SKILL.md", skill_md(other.name))
    simulator.script = script(Completion("No."), output_tokens=8192)

    ran = skillgrid("run", skill_dir, *others, "--model", GPT, "--budget", 1.2, "--json")
    assert [run["status"] for run in runs_of(ran)] == ["completed", "budget_exhausted"]
    assert "Not started: 1 run of 3." in ran.stderr


@pytest.mark.parametrize(
    "place", ["plugin/evals/tea-timer", "evals/tea-timer", "evals/deep/er/tea-timer"]
)
@pytest.mark.usefixtures("api")
def test_evals_and_their_fixtures_are_found_beside_the_project(
    skillgrid, simulator, tmp_path, place
):
    (tmp_path / ".git").mkdir()
    write(tmp_path / "plugin/skills/tea-timer/SKILL.md", skill_md())
    write(tmp_path / "data/order.txt", "One sencha")
    write(tmp_path / ".env", "KEY=canary")
    write(
        tmp_path / place / "evals.json",
        [{"prompt": "Tea?", "expected_output": "2", "files": ["data/order.txt", ".env"]}],
    )

    ran = skillgrid(
        "run",
        tmp_path / "plugin/skills/tea-timer",
        "--model",
        GPT,
        "--client",
        "inline",
        "--skip-ungraded-checks",
    )

    [call] = calls_to(simulator, "target")
    assert ("One sencha" in call.system, "canary" in call.system) == (True, False)
    assert "without its files: .env" in ran.stdout


@pytest.mark.usefixtures("api")
def test_cases_can_be_picked_by_file_key_tag_and_kind(skillgrid, skill_dir, tmp_path):
    write(tmp_path / "own.json", EVALS)

    def picked(*options):
        ran = skillgrid("run", skill_dir, "--model", GPT, "--json", *options)
        return ran.exit_code, [(run["kind"], len(run["cells"])) for run in runs_of(ran)]

    assert picked("--suite", tmp_path / "own.json", "--case", "1", "--case", "3") == (
        1,
        [("regression", 2)],
    )
    assert picked("--suite", tmp_path / "own.json", "--tag", "t2") == (1, [("regression", 1)])
    assert picked("--kind", "trigger") == (0, [("trigger", 3)])
    assert picked("--case", "nowhere") == picked("--kind", "regression") == (2, [])


def test_a_broken_eval_file_stops_the_command(skillgrid, skill_dir, simulator):
    write(skill_dir / "evals/evals.json", '[{"prompt": "a",}]')

    ran = skillgrid("run", skill_dir, "--model", GPT)

    assert (ran.exit_code, "evals.json: It is not valid JSON" in ran.stderr, simulator.calls) == (
        2,
        True,
        [],
    )


@pytest.mark.usefixtures("api")
def test_an_edit_that_breaks_a_case_is_reported_as_that_case_and_version(
    skillgrid, skill_dir, simulator
):
    simulator.script = script(lambda call: Completion(call.system))
    (skill_dir / "evals/triggers.json").unlink()
    write(skill_dir / "evals/evals.json", EVALS)
    for body in ("<1> <2> <3>", "<1> <2>"):
        write(skill_dir / "SKILL.md", skill_md(body=body))
        ran = skillgrid("run", skill_dir, "--model", GPT)

    assert (ran.exit_code, "Case 3 stopped passing." in ran.stdout, "2 of 3" in ran.stdout) == (
        1,
        True,
        True,
    )
    assert (
        f"Case 3 stopped passing at version 2, on {GPT}." in skillgrid("history", skill_dir).stdout
    )
    head, base = (run["id"] for run in runs_of(skillgrid("runs", "tea-timer", "--json")))
    compared = skillgrid("compare", base, head).stdout
    assert [
        text for text in ("regressed 3: Tea 3?", "-<1> <2> <3>\n+<1> <2>\n") if text not in compared
    ] == []
    assert skillgrid("compare", head).stdout == compared
    assert "PASSED (simulated)  3 of 3" in skillgrid("show", base).stdout
    assert "failed (simulated)" in skillgrid("runs").stdout
    assert [
        skillgrid(command, "nothing").exit_code
        for command in ("show", "history", "compare", "runs")
    ] == [2] * 4


def test_lint_needs_no_server(skillgrid, skill_dir, tmp_path):
    clean = skillgrid("lint", skill_dir)
    write(skill_dir / "SKILL.md", skill_md(body="\n[gone](gone.md)"))

    broken = skillgrid("lint", skill_dir)

    assert (clean.exit_code, broken.exit_code) == (0, 1)
    assert f"{skill_dir}/SKILL.md:6: error: gone.md" in broken.stdout
    assert json.loads(skillgrid("lint", skill_dir / "SKILL.md", "--json").stdout)["errors"] == 1
    assert not (tmp_path / "data").exists()


def test_a_case_added_from_a_trial_outlives_the_next_run_of_its_file(skillgrid, skill_dir, api):
    [run] = runs_of(skillgrid("run", skill_dir, "--model", GPT, "--json"))
    api.ok(
        "POST",
        f"/v1/trials/{api.trials(run)[0]['id']}/case",
        json={"key": "mine", "checks": ["Says 2"]},
    )

    [again] = runs_of(skillgrid("run", skill_dir, "--model", GPT, "--json"))

    assert (again["kind"], again["cells"][-1]["case_key"]) == ("behavioral", "mine")


@pytest.mark.usefixtures("api")
def test_a_long_file_keeps_its_comparison_when_a_case_is_added(skillgrid, skill_dir, simulator):
    simulator.script = script(lambda call: Completion(call.system))
    answers = skill_dir / "tests/cases.json"
    for keys, body in ((range(1, 28), "x y"), (range(28), "x")):
        checks = (
            [{"type": "contains_phrase", "phrase": "x y"}],
            [{"type": "contains_phrase", "phrase": "x"}],
        )
        write(answers, [{"id": n, "prompt": f"Tea {n}", "checks": checks[n != 27]} for n in keys])
        write(skill_dir / "SKILL.md", skill_md(body=body))
        runs = runs_of(skillgrid("run", skill_dir, "--suite", answers, "--model", GPT, "--json"))

    assert [run["report"]["comparison"]["regressed"] for run in runs] == [[], ["27"]]
    assert not any("cases.json" in call.system for call in simulator.calls)


@pytest.mark.usefixtures("api")
def test_lift_confirm_export_and_judge_check_from_the_command_line(skillgrid, skill_dir, simulator):
    simulator.script = script(lambda call: Completion(call.system))
    write(skill_dir / "evals/evals.json", EVALS)
    for body in ("<1> <2> <3>", "<1> <2>"):
        write(skill_dir / "SKILL.md", skill_md(body=body))
        ran = skillgrid("run", skill_dir, "--model", GPT, "--kind", "lift", "--reuse")
    head = runs_of(skillgrid("runs", "--json"))[0]["id"]

    confirmed = skillgrid("confirm", head)

    assert [
        t
        for t in ("9 trials reused", "Lift  helps, +67 points", "Fails with the skill too.")
        if t not in ran.stdout
    ] == []
    assert (confirmed.exit_code, f"Case 3 regressed on {GPT}: confirmed." in confirmed.stdout) == (
        1,
        True,
    )
    assert "| 0/3 | 3/3 |" in skillgrid("export", head, "--format", "table").stdout
    assert "False passes: 16" in skillgrid("judge", "check", GPT, "--half", "held_out").stdout
