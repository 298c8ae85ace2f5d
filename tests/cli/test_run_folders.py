"""`skillgrid run` and `new-model` on a folder of skills, and the commands that take a batch."""

import json

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.samples import CLAUDE, GPT, JUDGE, check, skill_md, task, write_files
from tests.support.scripts import is_model, script

TASKS = [task(check("contains", text="minutes"), prompt=f"Tea {n}") for n in range(2)]


@pytest.fixture
def shop(tmp_path, simulator):
    simulator.script = script(Completion("2 minutes."))
    files = {
        "bar/skills/brew/SKILL.md": skill_md("brew", "Brews beer."),
        "bar/skills/brew/evals/evals.json": TASKS[:1],
        "cafe/skills/brew/SKILL.md": skill_md("brew", "Brews coffee."),
        "cafe/skills/brew/evals/evals.json": TASKS[:1],
        "cafe/skills/bare/SKILL.md": skill_md("bare"),
    }
    return write_files(tmp_path / "shop", files)


def test_a_folder_is_one_batch_and_a_broken_skill_stops_no_other(api, skillgrid, shop):
    options = ("-m", GPT, "--judge", JUDGE)
    write_files(shop, {"bar/skills/stock/SKILL.md": skill_md("bare", "Counts the stock.")})
    sound = skillgrid("run", shop, *options, "--siblings", "--json")
    write_files(shop, {"torn/SKILL.md": skill_md("torn"), "torn/evals/evals.json": "[{"})
    with_broken = skillgrid("run", shop, *options)

    runs = [json.loads(line) for line in sound.stdout.splitlines()]
    assert [[each["name"] for each in run["competitors"]] for run in runs] == [["bare"]] * 2
    assert len({run["competitors"][0]["skill_id"] for run in runs}) == 2
    assert (sound.exit_code, len({run["batch_id"] for run in runs})) == (0, 1), sound.output
    assert "No cases, so not run: " in sound.stderr
    assert with_broken.exit_code == 3
    for said in ("bar:brew (evals)", "cafe:brew (evals)", "Not run:", "torn"):
        assert said in with_broken.stdout
    last = with_broken.stdout.splitlines()[-1]
    assert last.startswith("INCONCLUSIVE (simulated): of 2 runs, 2 passed")
    assert last.endswith("1 broken and not run; 2 skills with no cases")
    one_suite = skillgrid(
        "run", shop, *options, "--suite", shop / "bar/skills/brew/evals/evals.json"
    )
    assert "--suite is for one skill" in one_suite.stderr


def test_a_batch_is_listed_shown_retried_and_exported(api, skillgrid, simulator, shop):
    simulator.script = lambda _: Refusal(400, "Not today.")
    assert skillgrid("run", shop, "-m", GPT, "--judge", JUDGE).exit_code == 3
    batch_id = json.loads(skillgrid("batches", "--json").stdout)["id"]
    simulator.script = script(Completion("2 minutes."))

    assert f"skillgrid retry {batch_id}" in skillgrid("show", batch_id).stdout
    assert skillgrid("retry", batch_id).exit_code == 0
    assert "retried already" in skillgrid("retry", batch_id).stdout
    assert 'errors="2"' in skillgrid("export", batch_id, "--format", "junit").stdout
    assert "already ended" in skillgrid("cancel", batch_id).stderr


def test_a_batch_that_ran_out_of_budget_is_called_so_in_words(api, skillgrid, shop):
    # The estimate fits, and the worst case of one call does not.
    flags = ["--judge", JUDGE, "--repeats", 1, "--max-output-tokens", 100_000, "--budget", 2]

    ran = skillgrid("run", shop, "-m", GPT, *flags)

    said = ran.stdout + skillgrid("batches").stdout
    assert (ran.exit_code, "BUDGET EXHAUSTED" in said) == (3, True), ran.output
    assert "budget_exhausted" not in said.lower()


def test_new_model_names_the_skill_that_got_worse(api, skillgrid, simulator, shop):
    write_files(shop, {"bar/skills/brew/evals/evals.json": TASKS})
    simulator.script = script(lambda call: Completion("minutes" if is_model(call, GPT) else "No."))

    ran = skillgrid("new-model", shop / "bar", "--old", GPT, "--new", CLAUDE, "--judge", JUDGE)

    assert ran.exit_code == 1, ran.output
    assert "Got worse: brew." in ran.stdout
    assert "No longer needed: none found." in ran.stdout
