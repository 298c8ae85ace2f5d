"""`skillgrid ci`, in a scratch repository."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree.ElementTree import parse

import pytest
import yaml

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.processes import ROOT
from tests.support.samples import GEMINI, GPT, skill_md
from tests.support.scripts import in_turn, is_model, script

SHARED = """stimuli:
  - name: review-oils
    prompt: Ask review
    tags: {prompt: review, advisory: "true"}
    graders: [{type: output-contains, config: {substring: oil}}]
  - name: style-oils
    prompt: Ask style
    tags: {instruction: style}
    graders: [{type: output-contains, config: {substring: oil}}]
"""
FILES = {
    "skillgrid.toml": f'models = ["{GPT}"]\nbudget_usd = 3\n',
    ".github/skills/tea-timer/SKILL.md": skill_md(),
    ".github/skills/tea-timer/evals/evals.json": json.dumps(
        [{"prompt": "Ask skill", "checks": [{"type": "contains", "text": "Oil"}]}]
    ),
    ".github/prompts/review.prompt.md": "Review it.",
    ".github/prompts/bare.prompt.md": "No cases.",
    ".github/instructions/style.instructions.md": "Be brief.",
    "evals/all of it.eval.yaml": SHARED,
}


def git(*arguments, **options):
    identity = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
        "-c",
        "commit.gpgsign=false",
    ]
    return subprocess.run(
        ["git", *identity, *arguments], check=True, capture_output=True, text=True, **options
    ).stdout.strip()


def commit(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    git("add", *files)
    git("commit", "-m", "Change")


def summary():
    return json.loads(Path(".skillgrid/summary.json").read_text())


@pytest.fixture
def repository(tmp_path, monkeypatch, simulator):
    (tmp_path / "repo").mkdir()
    monkeypatch.chdir(tmp_path / "repo")
    git("init", "-b", "main")
    commit(FILES)
    simulator.script = script(
        target=lambda call: Completion("No" if "BROKEN" in str(call.body) else "Oil")
    )


@pytest.fixture
def ci(skillgrid, simulator, repository, api):
    def run(*arguments):
        simulator.calls.clear()
        ran = skillgrid("ci", *arguments)
        return ran.exit_code, sorted(
            {re.search(r"Ask (\w+)", call.prompt)[1] for call in simulator.calls}
        )

    return run


def test_a_change_runs_only_its_own_cases_and_only_a_binding_failure_blocks(ci):
    assert ci() == (0, ["review", "skill", "style"])
    assert summary()["git"] == {
        "commit": git("rev-parse", "HEAD"),
        "branch": "main",
        "on_default_branch": True,
    }
    assert any("No history to compare with" in each for each in summary()["warnings"])

    git("switch", "-c", "edit")
    assert ci("--changed-since", "main") == (0, [])

    commit(
        {
            ".github/prompts/review.prompt.md": "BROKEN",
            ".github/prompts/bare.prompt.md": "Still none.",
        }
    )
    assert ci("--changed-since", "main") == (0, ["review"])
    assert (summary()["assets_without_cases"], summary()["warnings"]) == (
        [".github/prompts/bare.prompt.md"],
        [],
    )
    assert [case[0].tag for case in parse(".skillgrid/junit.xml").iter("testcase")] == ["skipped"]
    assert "review-oils (advisory" in Path(".skillgrid/summary.md").read_text()

    Path(".github/instructions/style.instructions.md").write_text("BROKEN")
    for _ in range(2):
        assert ci("--changed-since", "main") == (1, ["review", "style"])
    assert summary()["runs"][0]["report"]["reasons"][0]["code"] == "confirmed_regression"
    assert parse(".skillgrid/junit.xml").getroot().get("failures") == "1"
    trials = [json.loads(line) for line in Path(".skillgrid/trials.jsonl").read_text().splitlines()]
    assert {trial["git"]["branch"] for trial in trials} == {"edit"}


def test_a_change_to_an_eval_file_runs_the_assets_whose_cases_it_changes(ci, api):
    ci()
    git("switch", "-c", "edit")
    commit({"evals/all of it.eval.yaml": SHARED.replace("Ask style", "Ask style again")})

    assert ci("--changed-since", "main") == (0, ["style"])

    commit({".github/skills/tea-timer/evals/notes.txt": "x"})
    assert ci("--changed-since", "HEAD~1") == (0, ["skill"])
    [style] = api.items("/v1/skills", slug="style")
    [suite] = api.items(f"/v1/skills/{style['id']}/suites")
    assert api.items(f"/v1/suites/{suite['id']}/cases")[0]["prompt"] == "Ask style"


def test_cases_for_an_asset_that_is_not_there_are_named_in_a_warning(ci):
    commit({"evals/typo.eval.yaml": SHARED.replace("review", "reveiw").replace("style", "stlye")})

    assert ci("--changed-since", "HEAD~1") == (0, [])
    [warning] = summary()["warnings"]
    assert warning.startswith("evals/typo.eval.yaml: 2 cases named no asset that is here")
    assert "reveiw" in warning


def test_a_change_is_found_however_it_reaches_an_asset(ci):
    with_fixture = "    environment: {files: [{src: a.txt, dest: in.txt}]}\n"
    bare = SHARED.replace("style", "bare").replace("instruction:", "prompt:")
    Path(".github/instructions/style.instructions.md").unlink()
    Path(".github/instructions/style.instructions.md").symlink_to("../../style.md")
    files = {"evals/all of it.eval.yaml": SHARED + with_fixture, "evals/review/x.eval.yaml": bare}
    commit(files | {"style.md": "A", "evals/a.txt": "A", "ml/eval.yaml": "batch_size: 4"})
    git("commit", "-am", "Link")

    for changed, asked in (
        ("evals/a.txt", "style"),
        ("style.md", "style"),
        (".github/prompts/bare.prompt.md", "bare"),
    ):
        commit({changed: "B"})
        assert ci("--changed-since", "HEAD~1") == (0, [asked]), changed
    Path("skillgrid.toml").write_text(FILES["skillgrid.toml"] + 'assets = ["typo"]')
    assert ci("--changed-since", "HEAD") == (2, [])


def test_an_outage_neither_passes_nor_excuses_a_regression(ci, simulator):
    ci()
    healthy, simulator.script = simulator.script, script(target=Refusal(401))
    commit({".github/prompts/review.prompt.md": "Edited."})
    assert ci("--changed-since", "HEAD~1") == (3, ["review"])
    assert "could not be graded" in summary()["warnings"][0]

    simulator.script = script(target=in_turn(Completion("No"), Refusal(401)))
    commit({".github/instructions/style.instructions.md": "BROKEN"})
    assert ci("--changed-since", "HEAD~1")[0] == 3
    simulator.script = healthy
    assert ci("--changed-since", "HEAD~1")[0] == 1


def tea_timer(body, *words):
    """The skill, with an ordinary eval file that expects each of these words."""
    evals = [
        {
            "id": n,
            "prompt": f"Ask skill for {word}",
            "assertions": [{"type": "contains", "text": word}],
        }
        for n, word in enumerate(words)
    ]
    return {
        ".github/skills/tea-timer/SKILL.md": skill_md(body=body),
        ".github/skills/tea-timer/evals/evals.json": json.dumps({"evals": evals}),
    }


@pytest.fixture
def pull_request(skillgrid, simulator, repository, api):
    """Commits these files on a branch whose base has no stored run, and runs `ci` on them."""
    simulator.script = script(lambda call: Completion(call.system))
    ignored = {".gitattributes": "evals export-ignore\n"}
    commit(tea_timer("Say <80> and <2>.", "<80>", "<2>", "<never>") | ignored)
    git("switch", "-c", "edit")

    def run(files):
        commit(files)
        return skillgrid("ci", "--changed-since", "main")

    return run


def test_deleting_the_instructions_blocks_in_a_fresh_checkout(pull_request, api, skillgrid):
    ran = pull_request(tea_timer("", "<80>", "<2>", "<never>"))

    head, base = api.items("/v1/runs")
    assert (ran.exit_code, "PASSED" in ran.stdout) == (1, False)
    assert (head["kind"], head["version"], head["reference_run_id"]) == (
        "regression",
        2,
        base["id"],
    )
    assert [flip["status"] for flip in head["report"]["confirmation"]] == ["confirmed"] * 2
    assert (base["git"]["commit"], git("status", "--porcelain")) == (git("rev-parse", "main"), "")
    assert summary()["cost_usd"] == pytest.approx(head["cost_usd"] + base["cost_usd"])
    # A branch's version does not become the one that schedules run.
    assert (summary()["runs"][0]["version"], api.items("/v1/skills")[0]["version"]) == (2, 1)
    assert "skillgrid compare" in Path(".skillgrid/summary.md").read_text()
    compared = " ".join(skillgrid("compare", head["id"]).stdout.split())
    assert ("before re-sampling" in compared, compared.count(": confirmed.")) == (True, 2)


def test_a_failure_that_the_base_has_is_named_and_only_a_new_one_blocks(pull_request):
    harmless = pull_request(tea_timer("Say <2>, then <80>.", "<80>", "<2>", "<never>"))

    assert harmless.exit_code == 0
    assert summary()["headline"].startswith(
        "passed: no regression found; 2 of 3 passed; a fall of under"
    )

    assert pull_request(tea_timer("Say <2>, then <80>.", "<80>", "<2>", "<new>")).exit_code == 1
    assert [reason["code"] for reason in summary()["runs"][0]["report"]["reasons"]] == [
        "new_failure"
    ]


@pytest.mark.parametrize("line", ["advisory = true", 'kind = "conformance"'])
def test_the_project_file_can_make_cases_advisory(pull_request, line):
    project = {"skillgrid.toml": FILES["skillgrid.toml"] + line}

    ran = pull_request(tea_timer("", "<80>", "<2>") | project)

    assert ran.exit_code == 0
    assert "PASSED (simulated): advisory: 0 of 2 passed" in ran.stdout
    assert "advisory: 0 of 2 passed" in Path(".skillgrid/summary.md").read_text().splitlines()[0]


def test_runs_of_the_broken_branch_are_no_reference_for_it(pull_request, skillgrid):
    commit(tea_timer("", "<80>", "<2>"))
    for _ in range(2):
        skillgrid("run", ".github/skills/tea-timer", "-m", GPT, "--fail-on", "regression")

    assert [skillgrid("ci").exit_code, pull_request({"notes": "."}).exit_code] == [1, 1]


def test_a_stale_reference_gives_way_to_the_base_and_a_current_one_does_not(
    pull_request, skillgrid, api
):
    git("switch", "main")
    commit(tea_timer("Say <80> and <2>.", "<80>", "<2>"))
    skillgrid("ci")
    commit(tea_timer("Say <80>, <2> and <3>.", "<80>", "<2>"))
    git("switch", "-C", "edit")

    assert pull_request(tea_timer("Say <80>.", "<80>", "<2>")).exit_code == 1
    assert len(summary()["base_run_ids"]) == 1

    git("switch", "main")
    skillgrid("ci")
    commit({"notes": "."})
    git("switch", "-C", "edit")
    assert pull_request(tea_timer("Say <2>, <80>.", "<80>", "<2>")).exit_code == 0
    assert summary()["base_run_ids"] == []


@pytest.fixture
def merge(pull_request, skillgrid):
    """Commits these files on main, runs `ci` there, and starts the branch again from it."""

    def run(files):
        git("switch", "main")
        commit(files)
        exit_code = skillgrid("ci", "--changed-since", "HEAD~1").exit_code
        git("switch", "-C", "edit")
        return exit_code

    return run


def test_harm_that_reached_main_is_not_the_next_base(merge, pull_request):
    assert merge(tea_timer("Say <80>, <2>.", "<80>", "<2>")) == 0
    assert merge(tea_timer("Say <80>.", "<80>", "<2>")) == 1

    assert pull_request(tea_timer("Do say <80>.", "<80>", "<2>")).exit_code == 1
    assert summary()["base_run_ids"] == []


def test_a_reference_on_another_model_gives_way_to_the_base(merge, pull_request, simulator):
    simulator.script = script(
        lambda call: Completion("<80>" if is_model(call, GPT) else call.system)
    )
    assert merge(tea_timer("Say <80>, <2>.", "<80>", "<2>")) == 0
    merge({"skillgrid.toml": f'models = ["{GEMINI}"]'})

    assert pull_request(tea_timer("Say <80>.", "<80>", "<2>")).exit_code == 1


def test_a_mend_that_met_an_outage_on_main_is_still_the_base(merge, pull_request, simulator):
    words = ("<80>", "<2>", "<never>")
    assert merge(tea_timer("Say <80>, <2>.", *words)) == 0
    healthy, simulator.script = simulator.script, script(Refusal(401))
    assert merge(tea_timer("Say <80>, <2>, <never>.", *words)) == 3
    simulator.script = healthy

    assert pull_request(tea_timer("Say <2>, <80>.", *words)).exit_code == 1


def test_a_branch_behind_main_is_not_held_to_what_main_has_mended(merge, pull_request):
    words = ("<80>", "<2>", "<never>")
    assert merge(tea_timer("Say <80>, <2>.", *words)) == 0
    assert merge(tea_timer("Say <80>, <2>, <never>.", *words)) == 0
    git("switch", "-C", "edit", "main~1")

    assert pull_request(tea_timer("Say <2>, <80>.", *words)).exit_code == 0


def test_numbering_the_cases_anew_makes_no_failure_new(merge, pull_request):
    assert merge(tea_timer("Say <80>, <2>.", "<80>", "<2>", "<never>")) == 0

    assert pull_request(tea_timer("Say <80>, <2>.", "<never>", "<80>", "<2>")).exit_code == 0


def test_a_skill_that_has_moved_and_left_a_note_keeps_its_base(pull_request):
    git("mv", ".github/skills/tea-timer", "tea-timer")

    assert pull_request({".github/skills/tea-timer/README.md": "Moved."}).exit_code == 0
    assert len(summary()["base_run_ids"]) == 1


def test_another_skill_of_the_same_name_is_not_the_base(pull_request):
    git("switch", "main")
    broken = tea_timer("Nothing.", "<80>")
    commit({path.replace(".github/skills", ".archive"): text for path, text in broken.items()})
    git("switch", "-C", "edit")

    assert pull_request(tea_timer("", "<80>")).exit_code == 1


def test_a_failure_that_the_base_took_as_advisory_excuses_nothing(pull_request):
    git("switch", "main")
    commit({"skillgrid.toml": FILES["skillgrid.toml"] + "advisory = true"})
    git("switch", "-C", "edit")
    files = tea_timer("Say <2>, then <80>.", "<80>", "<2>", "<never>")

    assert pull_request(files | {"skillgrid.toml": FILES["skillgrid.toml"]}).exit_code == 1


def test_a_long_file_is_one_binding_run(pull_request, api):
    ran = pull_request(tea_timer("Say it.", *(f"<{n}>" for n in range(100, 126))))

    [run] = api.items("/v1/runs")
    assert (ran.exit_code, run["report"]["binding"]["failed"]) == (1, 26)


def test_a_base_that_uses_up_the_budget_leaves_reports(pull_request, simulator):
    simulator.script = script(lambda call: Completion(call.system, input_tokens=15_000))
    project = f'models = ["{GPT}"]\nbudget_usd = 0.25\nmax_output_tokens = 700'

    ran = pull_request(tea_timer("", "<80>", "<2>", "<never>") | {"skillgrid.toml": project})

    assert (ran.exit_code, summary()["headline"]) == (3, "inconclusive: nothing was tested")


def test_a_skill_that_the_base_lacks_has_no_run_there(pull_request, api):
    files = {path.replace("tea-timer", "new"): text for path, text in tea_timer("", "<80>").items()}
    files[".github/skills/new/SKILL.md"] = skill_md("new")

    assert (pull_request(files).exit_code, len(api.items("/v1/runs"))) == (1, 1)


def test_a_case_graduates_by_a_patch_and_then_blocks(serve, skillgrid, repository):
    serve(graduation_min_runs=2)
    skillgrid("ci")
    commit({".github/prompts/review.prompt.md": "BROKEN"})
    passed = skillgrid("ci", "--json")
    assert passed.exit_code == 0
    assert json.loads(passed.stdout) == summary() | {"folder": str(Path(".skillgrid").resolve())}
    approve = ("graduation", "approve", "review", "review-oils", "--approver", "maintainers")
    assert "1 unreviewed failure" in skillgrid(*approve).stderr
    trial = re.search(r"trial\S+(?=\))", Path(".skillgrid/summary.md").read_text())[0].replace(
        "\\", ""
    )
    skillgrid("review", trial, "failed")
    assert "Ready." in skillgrid("graduation", "list", "review").stdout

    assert json.loads(skillgrid(*approve, "--json").stdout)["patch"]
    commit({"evals/all of it.eval.yaml": SHARED.replace("style-oils", "renamed")})
    git("apply", input=skillgrid(*approve).stdout)
    git("commit", "-am", "Graduate")

    assert [skillgrid("ci").exit_code for _ in range(2)] == [1, 1]
    assert skillgrid("graduation", "log").stdout.count("| maintainers |") == 1
    assert json.loads(skillgrid("graduation", "log", "--json").stdout)["approver"] == "maintainers"


def test_bad_input_and_the_budget_stop_it_before_anything_is_spent(ci, skillgrid):
    assert ci("--budget", "0.001") == ci("--changed-since", "nowhere") == (2, [])
    assert ci("--changed-since=--output=x") == (2, [])
    Path("skillgrid.toml").write_text('modles = ["x"]')
    assert "modles" in skillgrid("ci").stderr
    Path("skillgrid.toml").write_text(FILES["skillgrid.toml"] + 'kind = "lift"')
    assert "kind: Input should be 'conformance'." in " ".join(skillgrid("ci").stderr.split())


def test_the_action_and_its_workflow_pass_actionlint(actionlint, tmp_path):
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    git("init", cwd=tmp_path)
    shutil.copy(ROOT / "action.yml", tmp_path)
    example = (ROOT / "examples/ci/workflow.yml").read_text()
    (workflows / "example.yml").write_text(example.replace("YOUR-ORG/skillgrid@main", "./"))
    # It does not look into a composite action's steps, so they are also given as a workflow's.
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    (workflows / "steps.yml").write_text(
        yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}})
    )

    linted = subprocess.run([actionlint], cwd=tmp_path, capture_output=True, text=True, check=False)

    assert (linted.returncode, linted.stdout) == (0, "")


def test_the_actions_step_runs_the_example_project_file(repository, skillgrid_program, tmp_path):
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    [step] = (each for each in steps if each.get("name") == "Run")
    (tmp_path / "skillgrid").mkdir()
    (tmp_path / "skillgrid/bin").symlink_to(skillgrid_program.parent)
    commit({".github/instructions/style.instructions.md": "BROKEN"})
    variables = dict.fromkeys(step["env"], "") | {
        "CONFIG": str(ROOT / "examples/ci/skillgrid.toml"),
        "RUNNER_TEMP": str(tmp_path),
        "SKILLGRID_DATA_DIR": str(tmp_path / "data"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
    }

    ran = subprocess.run(["bash", "-e", "-c", step["run"]], env=os.environ | variables, check=False)

    assert ran.returncode == 1
    assert (tmp_path / "summary").read_text().startswith("## Skillgrid: failed (simulated)")


def test_a_change_to_a_part_of_an_eval_file_is_run_or_refused(ci):
    tests = "- {vars: {q: Ask part}, assert: [{type: contains, value: %s}]}"
    commit(
        {
            "evals/promptfooconfig.yaml": "tests: file://skill/*.yaml",
            "evals/skill/a.yaml": tests % "Oil",
        }
    )
    git("switch", "-c", "edit")

    commit({"evals/skill/a.yaml": tests % "Vinegar"})
    assert ci("--changed-since", "main") == (1, ["part", "skill"])
    git("rm", "evals/skill/a.yaml")
    assert ci("--changed-since", "main") == (2, [])


def test_a_shared_file_keeps_its_suite_where_there_is_only_one_skill(ci):
    tagged = SHARED.replace("instruction: style", "skill: tea-timer")
    commit({"evals/all of it.eval.yaml": tagged})

    ci()

    suites = [run["suite"] for run in summary()["runs"] if run["asset"].endswith("tea-timer")]
    assert suites == ["evals", "evals/all of it.eval.yaml"]


def test_a_shared_files_untagged_case_is_reported_where_there_is_only_one_skill(ci):
    cases = [
        {"prompt": "Ask tea", "expectations": ["Says how long"], "tags": ["skill:tea-timer"]},
        {"prompt": "Ask coffee", "expectations": ["Says how hot"]},
    ]
    commit({"evals/all.eval.yaml": json.dumps(cases)})

    ci()

    assert (
        "evals/all.eval.yaml: 1 case named no asset that is here (no tag)." in summary()["warnings"]
    )


def test_a_repository_too_large_for_one_request_runs_in_several_batches(
    serve, skillgrid, repository
):
    api = serve(max_body_bytes=2500)

    ran = skillgrid("ci", "--server", api.base_url)

    assert (ran.exit_code, len(summary()["runs"])) == (0, 3), ran.output
    assert len(api.items("/v1/batches")) > 1
