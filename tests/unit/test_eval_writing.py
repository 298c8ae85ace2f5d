"""Where generated cases go, among an author's own eval files."""

import json
import os

import pytest

from skillgrid.cases.case import Case
from skillgrid.eval_formats.generated import CaseSort
from skillgrid.kit.problems import Invalid
from skillgrid.local.eval_files import load_skill
from skillgrid.local.eval_writing import named_destination, usual_destination
from tests.support.samples import skill_md, write_files

SKILL = "skills/tea-timer"
TASK = {"prompt": "Brew oolong", "expectations": ["Says 90 degrees"]}
TASKS = json.dumps({"evals": [TASK]})
NEW = Case(prompt="Is 抹茶 whisked?", checks=["Says that it is"], tags=["generated"])


def skill_with(project, name, text, field_map=None):
    for path, content in {".git/HEAD": "", f"{SKILL}/SKILL.md": skill_md(), name: text}.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(content)
    return load_skill(project / SKILL, None, field_map)


def usual_for_tasks(local):
    return usual_destination(local, for_tasks=True, is_free=lambda _: True)


def found_in(local):
    files = load_skill(local.path, None, local.field_map).evals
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
                json.dumps([{"prompt": "Brew oolong", "assertions": [{"text": "Says 90 C"}]}]),
                json.dumps([TASK | {"tags": "oolong"}]),
            )
        ),
    ],
)
def test_every_case_that_was_found_is_still_found(tmp_path, own, text, written):
    local = skill_with(tmp_path, own, text)
    before = found_in(local)

    destination = usual_for_tasks(local)
    destination.add([NEW], replacing=[CaseSort.TASK])

    assert destination.path == tmp_path / written
    assert len(before) == 1
    assert found_in(local) == before | {(destination.suite_name, NEW.model_dump_json())}


def test_a_named_file_that_would_hide_another_is_refused(tmp_path):
    local = skill_with(tmp_path, "evals/mine.json", TASKS)

    with pytest.raises(Invalid, match=r"would hide .*mine\.json"):
        named_destination(local, local.path / "evals/new.json", for_tasks=True)

    assert not (local.path / "evals").exists()


def test_choosing_a_file_touches_nothing(tmp_path):
    local = skill_with(tmp_path, "notes.md", "")
    os.utime(local.path, (0, 0))

    assert usual_for_tasks(local).path == local.path / "evals/evals.json"
    assert local.path.stat().st_mtime == 0


def test_files_are_read_again_with_their_field_map(tmp_path):
    text = json.dumps([{"ask": "Brew oolong", "expectations": ["Says 90 degrees"]}])
    local = skill_with(tmp_path, f"{SKILL}/evals/evals.json", text, {"ask": "prompt"})

    destination = usual_for_tasks(local)
    destination.add([NEW])

    assert (destination.path.name, destination.load().read.cases) == ("generated-evals.json", [NEW])
    assert len(found_in(local)) == 2


def test_the_suite_of_a_named_file_is_not_taken(tmp_path):
    path = skill_with(tmp_path, "other/evals.json", TASKS).path
    local = load_skill(path, [tmp_path / "other/evals.json"])

    assert usual_for_tasks(local).suite_name == "generated-evals"


def test_ids_that_are_text_stay_so(tmp_path):
    local = skill_with(tmp_path, f"{SKILL}/evals/evals.json", json.dumps([{"id": "one"} | TASK]))

    destination = usual_for_tasks(local)
    destination.add([NEW])

    assert [entry["id"] for entry in json.loads(destination.path.read_text())] == ["one", NEW.key]
    assert destination.load().read.cases[1] == NEW


@pytest.mark.parametrize("field", ["skill", "expected_skill"])
def test_a_file_that_skills_share_is_refused(tmp_path, field):
    entries = [{"prompt": f"Use {name}", field: name} for name in ("tea-timer", "bikes")]
    local = skill_with(tmp_path, "all.json", json.dumps(entries))

    with pytest.raises(Invalid, match="cases for other skills"):
        named_destination(local, tmp_path / "all.json", for_tasks=False)


def test_only_a_named_link_is_followed_outside_and_never_a_dead_one(tmp_path):
    local = skill_with(tmp_path / "project", f"{SKILL}/evals/README.md", "")
    link = local.path / "evals/evals.json"
    link.symlink_to(tmp_path / "outside.json")

    assert usual_for_tasks(local).path.name == "generated-evals.json"
    with pytest.raises(Invalid, match="links to nothing"):
        named_destination(local, link, for_tasks=True)

    write_files(tmp_path, {"outside.json": TASKS})
    assert usual_for_tasks(local).path.name == "generated-evals.json"
    assert named_destination(local, link, for_tasks=True).path == link

    link.unlink()
    link.parent.rename(tmp_path / "evals")
    link.parent.symlink_to(tmp_path / "evals")
    with pytest.raises(Invalid, match="symbolic link"):
        usual_for_tasks(local)
