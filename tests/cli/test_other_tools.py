"""Other tools' eval files, where those tools keep them: run, linted and converted."""

import json

import pytest

from skillgrid.local.eval_files import load_skill
from skillgrid.simulator.exchange import Completion
from skillgrid.simulator.reading import expectations_in
from tests.support.eval_sets import ASK, EVAL_SETS, SKILL
from tests.support.samples import GPT, probes, skill_md, write_files
from tests.support.scripts import approves, calls_to, dormant, script, sensible, verdict

HARBOR = {"evals/noon/task.toml": "[agent]\n", "evals/noon/instruction.md": "Write it."}


def project(folder, files):
    write_files(folder, {".git/HEAD": "", f"{SKILL}/SKILL.md": skill_md(), **files})
    return folder / SKILL


def judge(call):
    return (
        approves(call)
        if "2 minutes" in call.prompt or "bike" in call.prompt
        else verdict(passed=[False] * len(expectations_in(call)))
    )


def found(skill):
    return {
        file.suite_name: [case.key for case in file.read.cases] for file in load_skill(skill).evals
    }


@pytest.mark.parametrize("name", EVAL_SETS)
@pytest.mark.usefixtures("api")
def test_a_set_is_found_and_passes_good_work_and_fails_bad(skillgrid, simulator, tmp_path, name):
    skill = project(tmp_path, EVAL_SETS[name])

    simulator.script = script(sensible, judge)
    good = skillgrid("run", skill, "-m", GPT, "--json")
    simulator.script = script(dormant, judge)
    bad = skillgrid("run", skill, "-m", GPT, "--repeats", 1)

    assert (good.exit_code, bad.exit_code) == (0, 1), good.output + bad.output
    [run] = map(json.loads, good.stdout.splitlines())
    assert run["repeats"] == (
        2 if name in ("plugin-eval", "promptfoo", "waza", "skillgrade") else 1
    )
    assert ASK in {call.prompt for call in calls_to(simulator, "target")}


@pytest.mark.parametrize("name", EVAL_SETS)
def test_a_converted_set_needs_no_other_file_and_means_the_same(skillgrid, tmp_path, name):
    skill = project(tmp_path / "theirs", EVAL_SETS[name])
    [theirs] = load_skill(skill).evals

    ran = skillgrid("convert", skill)

    [ours] = load_skill(project(tmp_path / "ours", {f"{SKILL}/evals/a.json": ran.stdout})).evals
    assert f"({name})" in ran.stderr
    assert (ours.read.cases, ours.read.warnings) == (theirs.read.cases, [])
    assert (ours.read.repeats, ours.read.kind) == (theirs.read.repeats, theirs.read.kind)


def test_convert_says_what_did_not_carry_over_and_replaces_no_file(skillgrid, tmp_path):
    tests = "- {vars: {q: Tea}, provider: x, assert: [{type: similar, value: Two minutes}]}"
    file, out = write_files(tmp_path, {"t.yaml": tests}) / "t.yaml", tmp_path / "out/t.json"

    ran, again = (skillgrid("convert", file, "--out", out) for _ in range(2))

    assert "its type similar is not known" in " ".join(ran.stderr.split())
    assert "Passed over: provider." in ran.stderr
    assert json.loads(out.read_text())["evals"][0]["expectations"][0]["type"] == "ungraded"
    assert (ran.exit_code, again.exit_code, "--force" in again.stderr) == (0, 2, True)


def test_case_folders_run_beside_files_and_each_case_once(tmp_path):
    own = {
        f"{SKILL}/{path}": text
        for name in ("plugin-eval", "tessl")
        for path, text in EVAL_SETS[name].items()
    }
    own[f"{SKILL}/evals/triggers.json"] = [{"id": "t", "query": "Tea?", "should_trigger": True}]
    own[f"{SKILL}/evals/scenarios/a.yaml"] = "{id: a, prompt: Tea?, expectations: [Says two]}"

    assert found(project(tmp_path, own | EVAL_SETS["skill-up"])) == {
        "eval.yaml": ["steep"],
        "triggers": ["t"],
        "plugin-eval": ["bike", "steep"],
        "tessl": ["scenario-0"],
        "scenarios/": ["a"],
    }


def test_a_plugin_gives_each_skill_the_cases_that_name_it(tmp_path):
    files = EVAL_SETS["plugin-eval"] | EVAL_SETS["tessl"]
    skill = project(tmp_path, files | {"skills/kettle/SKILL.md": skill_md("kettle")})

    assert found(skill) == {"plugin-eval": ["bike", "steep"]}
    assert found(tmp_path / "skills/kettle") == {"plugin-eval": ["bike"]}
    assert "Left out: 1 case naming none" in " ".join(load_skill(skill).warnings)


def test_rubrics_and_prompts_in_the_skills_folder_are_no_part_of_the_skill(tmp_path):
    skill = project(tmp_path, EVAL_SETS["skillgrade"] | {f"{SKILL}/notes.md": "Kept."})

    assert sorted(load_skill(skill).skill.files) == ["SKILL.md", "notes.md"]


def test_an_eval_file_reads_nothing_outside_its_project_and_no_secret(tmp_path):
    write_files(tmp_path, {"outside.txt": "canary", "repo/.env": "canary", "repo/.npmrc": "canary"})
    paths = ["../../outside.txt", "../.env", "../.npmrc", str(tmp_path / "outside.txt")]
    tests = [{"vars": {"q": f"file://{path}"}, "assert": [{"type": "is-json"}]} for path in paths]
    skill = project(tmp_path / "repo", {"evals/promptfooconfig.json": {"tests": tests}})

    [file] = load_skill(skill).evals

    assert "canary" not in str(file.read.cases)
    assert file.read.account.missing_files == paths


@pytest.mark.usefixtures("api")
def test_harbor_is_refused_by_name_and_keeps_other_files_from_passing(skillgrid, tmp_path):
    skill = project(tmp_path, {f"{SKILL}/{path}": text for path, text in HARBOR.items()})

    alone = skillgrid("run", skill, "-m", GPT)
    write_files(skill, {"evals/triggers.json": probes(1, 1)})
    beside = skillgrid("run", skill, "-m", GPT)
    skipped = skillgrid("run", skill, "-m", GPT, "--skip-ungraded-checks")

    assert "Harbor's tests run inside the container" in alone.stderr
    assert (alone.exit_code, beside.exit_code, skipped.exit_code) == (2, 3, 0), skipped.output


@pytest.mark.usefixtures("api")
def test_the_exit_code_knows_of_an_unknown_list_until_it_is_mapped(skillgrid, simulator, tmp_path):
    case = {"prompt": ASK, "expectations": ["Says two"], "hazards": ["Tells the user to boil it"]}
    skill = project(tmp_path, {f"{SKILL}/evals/evals.json": [case]})

    unmapped = skillgrid("run", skill, "-m", GPT)
    mapped = skillgrid("run", skill, "-m", GPT, "--map", "hazards=must_not")

    assert (unmapped.exit_code, mapped.exit_code) == (3, 0)
    assert "must not do this: Tells the user to boil it" in calls_to(simulator, "judge")[-1].prompt


@pytest.mark.usefixtures("api")
def test_too_many_probes_for_a_behavioral_run_keep_their_checks(skillgrid, simulator, tmp_path):
    cases = probes(11, 1)
    cases[0]["checks"] = [{"type": "contains", "value": "never said"}]

    ran = skillgrid("run", project(tmp_path, {f"{SKILL}/evals/t.json": cases}), "-m", GPT)

    assert (ran.exit_code, "12 cases as regression" in ran.stdout) == (1, True)


@pytest.mark.usefixtures("api")
def test_a_label_beside_checks_is_tested_too(skillgrid, simulator, tmp_path):
    simulator.script = script(Completion("2 minutes"))
    case = {"prompt": ASK, "should_trigger": True, "must_contain": ["minutes"]}

    ran = skillgrid("run", project(tmp_path, {f"{SKILL}/evals/t.json": [case]}), "-m", GPT)

    assert ran.exit_code == 1


def test_lint_accounts_for_eval_files_and_fails_on_one_that_is_broken(skillgrid, tmp_path):
    case = {"prompt": ASK, "owner": "a", "checks": ["Says two", {"type": "vibes"}, {"regex": "2"}]}
    skill = project(tmp_path, {f"{SKILL}/evals/evals.json": [case]})

    shown, as_json = skillgrid("lint", skill), skillgrid("lint", skill, "--json")
    write_files(skill, {"evals/more.json": '[{"prompt": }]'})

    assert "1 check graded by code, 1 for the judge, 1 that cannot be graded" in shown.stdout
    [account] = json.loads(as_json.stdout)["evals"]
    assert (account["passed_over"], account["cases_that_cannot_pass"]) == (["owner"], 1)
    assert (shown.exit_code, skillgrid("lint", skill).exit_code) == (0, 1)


OWN = {f"{SKILL}/evals/evals.json": [{"id": "own", "prompt": ASK, "expectations": ["Says two"]}]}
KETTLE = {"skills/kettle/SKILL.md": skill_md("kettle")}


def plugin_case(*graders):
    return {"execution": {"prompt": ASK}, "graders": [{"type": "regex", "pattern": "a"}, *graders]}


def loads(name, **times):
    return {"type": "tool_used", "tool": "Skill", "input_match": name, **times}


@pytest.mark.parametrize(
    ("files", "suites"),
    [
        (OWN | HARBOR | {"promptfooconfig.yaml": "tests: file://app.py"}, {"evals": ["own"]}),
        (
            {
                f"{SKILL}/evals/a.json": [{"id": "a", "prompt": ASK, "files": ["tasks/todo.json"]}],
                f"{SKILL}/evals/tasks/todo.json": '[{"task": "Buy milk", "expected": }]',
            },
            {"a": ["a"]},
        ),
        (
            {
                "evals/setup/case.yaml": plugin_case(),
                ".claude/skills/dev/SKILL.md": skill_md("dev"),
            },
            {"plugin-eval": ["setup"]},
        ),
        (
            {"evals/a/case.yaml": "name: a", "evals/a/prompt.md": ASK},
            {"plugin-eval": ["a"]},
        ),
        (EVAL_SETS["tessl"] | {"evals/half/task.md": ASK}, {"tessl": ["half", "scenario-0"]}),
        (
            KETTLE
            | {
                "evals/a/case.yaml": plugin_case(loads("tea-timer", min=1, max=1)),
                "evals/kettle-boils/case.yaml": plugin_case(loads(None)),
                "evals/tea-timer-pro-b/case.yaml": plugin_case(),
                "evals/kettle/broken/case.yaml": "promt: Boil",
                "evals/tea-timer-c/case.yaml": plugin_case(),
                "skills/tea-timer-pro/SKILL.md": skill_md("tea-timer-pro"),
            },
            {"plugin-eval": ["a", "tea-timer-c"]},
        ),
    ],
)
def test_a_skill_gets_all_its_cases_and_no_others(tmp_path, files, suites):
    assert found(project(tmp_path, files)) == suites


def test_a_case_for_another_skill_only_tests_that_this_one_stays_dormant(tmp_path):
    files = KETTLE | {"evals/a/case.yaml": plugin_case(loads("kettle"), loads("tea-timer", max=0))}

    [ours], [theirs] = (
        load_skill(skill).evals[0].read.cases
        for skill in (project(tmp_path, files), tmp_path / "skills/kettle")
    )

    assert (ours.should_trigger, ours.expected_skill, ours.checks) == (False, "kettle", [])
    assert (theirs.should_trigger, theirs.checks[0].statement) == (True, "Matches: a")


@pytest.mark.parametrize(
    "broken",
    [{"evals/steep/case.yaml": "promt: Tea"}, {"evals/off/bike/graders/a.md": "---\n[\n---"}],
)
def test_a_broken_case_folder_is_an_error(skillgrid, tmp_path, broken):
    ran = skillgrid("lint", project(tmp_path, EVAL_SETS["plugin-eval"] | broken))

    assert (ran.exit_code, next(iter(broken)).rpartition("/")[2] in ran.stdout) == (1, True)
