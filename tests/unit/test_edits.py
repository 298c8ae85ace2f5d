import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgrid.authoring.optimize import split_probes
from skillgrid.cases.case import Case
from skillgrid.formats.edits import (
    add_passage,
    apply_edits,
    move_section,
    set_field,
    with_description,
)
from skillgrid.formats.skill import read_skill
from skillgrid.kit.text import one_line
from skillgrid.scoring.gain import paired_effect
from tests.support.samples import skill_md, varied_probes

SHAPES = [
    "---\nname: a\ndescription: Old\nlicense: MIT\n---\nBody\n",
    "---\nname: a\ndescription: >\n  Old\n\n  and long\n\n# note\nlicense: MIT\n---\nBody\n",
    "---\nname: a\nlicense: MIT\ndescription: Use when: old\n  and more\n---\nBody",
    '---\nname: a\nlicense: MIT\n"description": "Old"\n---\nBody',
    "---\nname: a\nlicense: MIT\n---\nBody\n",
]


def skill_of(text):
    return read_skill({"SKILL.md": text.encode()}, "a")


@given(
    st.sampled_from(SHAPES),
    st.text(st.characters(exclude_categories=["Cs", "Cc"])).map(one_line).filter(bool),
)
def test_any_description_reads_back_and_nothing_else_changes(text, description):
    edited = with_description(skill_of(text), description)

    assert edited.description == description
    assert (edited.body, edited.document.text("license")) == ("Body", "MIT")
    assert "Old" not in edited.text.replace(description, "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_keeps_the_files_encoding_and_line_ends(encoding, line_end):
    def saved(description):
        return (
            skill_md(description=description, body="80 °C").replace("\n", line_end).encode(encoding)
        )

    edited = with_description(read_skill({"SKILL.md": saved("Old")}), "Thé")

    assert edited.files["SKILL.md"] == saved("Thé")


def test_a_skill_with_no_frontmatter_or_no_body_can_be_edited():
    bare, hollow = skill_of("# Tea\n\nSteep it.\n"), skill_of("---\nname: a\n---")

    assert (
        with_description(bare, "New").text
        == "---\nname: a\ndescription: New\n---\n# Tea\n\nSteep it.\n"
    )
    edits = [set_field(hollow, "description", "New"), add_passage(hollow, None, "Do it.")]
    assert apply_edits(hollow, edits).text == "---\nname: a\ndescription: New\n---\n\nDo it."


def test_a_comment_in_code_does_not_end_a_section():
    section = "## Run\n\n```sh\n# not a heading\nls\n```"
    skill = skill_of(skill_md(body=f"{section}\n\n## End"))

    moved = apply_edits(skill, move_section(skill, "Run", "run.md", "See it."))

    assert (moved.files["run.md"].decode(), moved.body) == (
        f"{section}\n",
        "## Run\n\nSee it.\n\n## End",
    )


def test_an_edit_never_converts_a_file_whose_encoding_is_a_guess():
    skill = read_skill({"SKILL.md": skill_md(body="Привет").encode("cp1251")})

    assert with_description(skill, "Tea").files["SKILL.md"].decode("cp1251").endswith("Привет\n")
    with pytest.raises(ValueError, match="save it as UTF-8"):
        with_description(skill, "Чай")


def test_a_moved_section_keeps_its_links_and_its_file_to_itself():
    links = "[a](refs/a.md#x) [b](#end) [c](#run) [d](https://example.com/a.md) [e](b.py)"
    text = skill_md(body=f"## Run\n\n{links}\n\n## End\n\nBye")
    skill = read_skill({"SKILL.md": text.encode(), "refs/a.md": b"", "b.py": b""})

    edits = move_section(skill, "Run", "refs/run.md", "See it.")

    assert edits[1].text.endswith(
        "[a](a.md#x) [b](../SKILL.md#end) [c](#run) [d](https://example.com/a.md) [e](../b.py)\n"
    )
    assert edits[1].overlaps(move_section(skill, "End", "refs/run.md", "See it.")[1])


def test_a_probe_that_the_writer_would_see_anyway_is_never_held_back():
    cases = [Case(**each) for each in varied_probes()]
    longer = [Case(prompt=f"Hello there, good day. {c.prompt}", should_trigger=True) for c in cases]
    skill = skill_of(skill_md(body="Examples: " + " ".join(case.prompt for case in cases[:4])))

    parts = split_probes(cases + longer, skill)

    shown = skill.body + " ".join(case.prompt for case in parts["write"])
    assert len(parts["final"]) > 5
    assert [case for case in parts["choose"] + parts["final"] if case.prompt in shown] == []


@pytest.mark.parametrize(
    ("changes", "p_value", "helps"),
    [
        ([1] * 5 + [0] * 5, 1 / 32, True),
        ([1] * 4 + [0] * 6, 1 / 16, False),
        ([1] * 5 + [-1] + [0] * 4, 7 / 64, False),
        ([1] + [0] * 9, 1 / 2, False),
        ([0] * 10, 1, False),
    ],
)
def test_a_gain_needs_enough_probes_to_improve(changes, p_value, helps):
    effect = paired_effect(changes)

    assert effect.p_value == pytest.approx(p_value, rel=1e-3)
    assert (effect.conclusion == "helps") is (effect.low > 0) is helps
