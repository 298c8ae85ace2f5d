"""Where generated cases go, among an author's own eval files."""

import json

import pytest

from skillgrid.cases.case import Case
from skillgrid.kit.problems import Invalid
from skillgrid.local.eval_files import load_skill
from skillgrid.local.eval_writing import named_destination, usual_destination
from tests.support.samples import skill_md

SKILL = "skills/tea-timer"
TASK = {"prompt": "Brew oolong", "expectations": ["Says 90 degrees"]}
TASKS = json.dumps({"evals": [TASK]})
NEW = Case(prompt="Is 抹茶 whisked?", checks=["Says that it is"], tags=["generated"])


def skill_with(project, name, text):
    for path, content in {".git/HEAD": "", f"{SKILL}/SKILL.md": skill_md(), name: text}.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(content)
    return load_skill(project / SKILL)


def found_in(local):
    files = load_skill(local.path).evals
    return {(file.suite_name, case.model_dump_json()) for file in files for case in file.read.cases}


@pytest.mark.parametrize(
    ("own", "text", "written"),
    [
        (f"{SKILL}/evals/evals.json", TASKS, f"{SKILL}/evals/evals.json"),
        ("evals/tea-timer/mine.json", TASKS, "evals/tea-timer/evals.json"),
        # These are read only while the skill has no file of its own.
        ("evals/mine.json", TASKS, "evals/tea-timer.evals.json"),
        # A new evals/evals.json would take its suite's name.
        (f"{SKILL}/evals.json", TASKS, f"{SKILL}/evals/generated-evals.json"),
        *(
            (f"{SKILL}/evals/evals.json", text, f"{SKILL}/evals/generated-evals.json")
            for text in (
                f"// Mine\n{TASKS}",
                json.dumps({"evals": [TASK], "assertions": ["Names the oolong"]}),
                json.dumps([{"query": "Brew oolong", "should_trigger": True}]),
            )
        ),
    ],
)
def test_every_case_that_was_found_is_still_found(tmp_path, own, text, written):
    local = skill_with(tmp_path, own, text)
    before = found_in(local)

    destination = usual_destination(local, for_tasks=True, is_free=lambda _: True)
    destination.add([NEW], replacing=[None])

    assert destination.path == tmp_path / written
    assert len(before) == 1
    assert found_in(local) == before | {(destination.suite_name, NEW.model_dump_json())}


def test_a_named_file_that_would_hide_another_is_refused(tmp_path):
    local = skill_with(tmp_path, "evals/mine.json", TASKS)

    with pytest.raises(Invalid, match=r"would hide .*mine\.json"):
        named_destination(local, local.path / "evals/new.json", for_tasks=True)

    assert not (local.path / "evals").exists()
