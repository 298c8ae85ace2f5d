"""The eval file that `skillgrid init` writes."""

import json
import re

import pytest

from skillgrid.kit.problems import Invalid
from skillgrid.local.eval_files import load_skill
from skillgrid.local.starter import is_unedited_starter, write_starter
from tests.support.samples import DESCRIPTION, skill_md, write_files


def with_starter(folder, text):
    write_files(folder, {"SKILL.md": text})
    return write_starter(load_skill(folder))


@pytest.mark.parametrize(
    "description",
    [
        DESCRIPTION,
        'Says "hi": {0} # \\ [a], *b\nand more. Use when the user asks for notes/today.md',
        "お茶の淹れ方を教えます\u2028🍵\x7f",
        "Names the capital of Mongolia. " * 30,
    ],
)
def test_any_description_gives_probes_of_both_sorts(tmp_path, description):
    with_starter(
        tmp_path, skill_md(description=json.dumps(description).replace("\\ud83c\\udf75", "🍵"))
    )

    local = load_skill(tmp_path)

    [file] = local.evals
    assert [case.should_trigger for case in file.read.cases] == [True, True, False, False]
    assert ("Mongolia" in file.read.cases[2].prompt) != ("Mongolia" in description)
    assert (local.warnings, is_unedited_starter(file)) == ([], True)


def test_a_skill_that_no_model_can_choose_gets_a_task(tmp_path):
    with_starter(tmp_path, skill_md(description=f"{DESCRIPTION}\ndisable-model-invocation: true"))

    [case] = load_skill(tmp_path).evals[0].read.cases

    assert (case.should_trigger, len(case.checks)) == (None, 1)


def test_its_example_of_checks_works_and_makes_it_the_authors_own(tmp_path):
    path = with_starter(tmp_path, skill_md())
    path.write_text(re.sub(r"(?m)^  # (?=- key|  )", "  ", path.read_text()))

    local = load_skill(tmp_path)

    [file] = local.evals
    assert (len(file.read.cases[-1].checks), local.warnings) == (2, [])
    assert not is_unedited_starter(file)


def test_a_file_of_its_name_is_kept(tmp_path):
    local = load_skill(write_files(tmp_path, {"SKILL.md": skill_md()}))
    write_files(tmp_path, {"evals/starter.yaml": "mine"})

    with pytest.raises(Invalid, match="exists"):
        write_starter(local)

    assert (tmp_path / "evals/starter.yaml").read_text() == "mine"
