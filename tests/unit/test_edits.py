"""What `run --watch` takes an edit to have touched."""

import json

import pytest

from skillgrid.local.discovery import load_skills
from skillgrid.local.edits import Edits, Reading
from tests.support.samples import probes, skill_md, task, write_files

FILES = {
    "tea/SKILL.md": skill_md("tea"),
    "tea/evals/triggers.json": probes(1),
    "tea/evals/evals.json": [task("Says so", files=["menu"])],
    "tea/evals/menu/teas.txt": "Sencha",
    "bike/SKILL.md": skill_md("bike"),
    "bike/evals/triggers.json": probes(1),
}
ALL_OF_TEA = {"tea": ["evals.json", "triggers.json"]}


def is_output(path, content):
    return "run_1" in str(path) or b"run_1" in content


def touched(edits, folder, catalogs=None):
    found = edits.take(Reading(load_skills([folder]), catalogs or {}))
    return {edit.skill.slug: sorted(file.path.name for file in edit.skill.evals) for edit in found}


@pytest.fixture
def edits(tmp_path):
    known = Edits(is_output)
    assert len(touched(known, write_files(tmp_path, FILES))) == 2
    return known


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ({"tea/SKILL.md": skill_md("tea", body="See run_1.")}, ALL_OF_TEA),
        ({"tea/references/new.md": "More"}, ALL_OF_TEA),
        ({"tea/evals/triggers.json": probes(2)}, {"tea": ["triggers.json"]}),
        ({"tea/evals/more.json": probes(3)}, {"tea": ["more.json"]}),
        ({"tea/evals/menu/teas.txt": "Assam"}, {"tea": ["evals.json"]}),
        ({"new/SKILL.md": skill_md("new"), "new/evals/a.json": probes(1)}, {"new": ["a.json"]}),
        (FILES, {}),
        ({"tea/evals/triggers.json": json.dumps(probes(1), indent=4)}, {}),
        ({"new/SKILL.md": skill_md("new"), "README.md": "Hello", ".git/index": "x"}, {}),
        ({f"tea/{name}": "x" for name in (".SKILL.md.swp", "SKILL.md~", "#SKILL.md#", "4913")}, {}),
        ({"tea/evals/menu/teas.txt~": "x", "tea/SKILL.md.tmp.12.34": "x"}, {}),
        ({"tea/log.txt": "Passed run_1", "tea/out/run_1/answer.md": "x"}, {}),
        ({"out/run_1/SKILL.md": skill_md("copy"), "out/run_1/evals/a.json": probes(1)}, {}),
    ],
)
def test_only_what_a_run_would_read_counts(edits, tmp_path, written, expected):
    write_files(tmp_path, written)

    assert touched(edits, tmp_path) == expected
    assert touched(edits, tmp_path) == {}


def test_a_skill_that_is_broken_and_put_back_has_not_changed(edits, tmp_path):
    assert touched(edits, write_files(tmp_path, {"tea/evals/evals.json": "[{"})) == {}
    assert touched(edits, write_files(tmp_path, FILES)) == {}


def test_a_competitors_description_touches_the_skills_beside_it(edits, tmp_path):
    catalogs = {tmp_path / "tea": frozenset({("bike", "Now about tea too")})}

    assert touched(edits, tmp_path, catalogs) == ALL_OF_TEA
