import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgrid.formats.skill import read_skill
from skillgrid.formats.triggers import read_triggers
from skillgrid.problems import Invalid
from skillgrid.text import UNSTORABLE
from tests.support.samples import skill_md

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def read(text, default_name=None):
    return read_skill({"SKILL.md": text.encode()}, default_name)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_skill_reads_the_same_however_it_was_saved(encoding, line_end):
    clean = skill_md(description="Thé “vert” at 80 °C")

    skill = read_skill({"skill.md": clean.replace("\n", line_end).encode(encoding)})

    assert (skill.description, skill.digest) == ("Thé “vert” at 80 °C", read(clean).digest)


@pytest.mark.parametrize(
    ("written", "description", "warning"),
    [
        (">\n  Folded\n  lines", "Folded lines", None),
        ("Plain\n  lines", "Plain lines", None),
        ("no", "no", None),
        ("Use when: tea\n  is hot", "Use when: tea is hot", "not valid YAML"),
        ("@tea helper", "@tea helper", "not valid YAML"),
        ('"Quoted: fine"\nargument-hint: [a] [b]', "Quoted: fine", "not valid YAML"),
        ("Fixes issue #12 fast", "Fixes issue", "cuts the description"),
        ('"a\\0b"', "a\ufffdb", None),
        pytest.param("x" * 1025, "x" * 1025, "1,025 characters", id="long"),
        ("", "", "no description"),
    ],
)
def test_descriptions_are_read_leniently_with_a_warning(written, description, warning):
    skill = read(skill_md(description=written))

    assert (skill.name, skill.description) == ("tea-timer", description)
    assert [warning in each for each in skill.warnings] == ([True] if warning else [])


@given(st.text("-:#&*!|>[]{}'\"\\@ \t\n0Uxa"))
def test_any_frontmatter_is_read(junk):
    skill = read(f"---\ndescription: {junk}\n---\nBody", "fallback")

    assert skill.name == "fallback"
    assert not UNSTORABLE.search(skill.description)


def test_public_skills_have_their_expected_names(corpus):
    with (corpus / "EXPECTED.tsv").open() as listing:
        rows = [row for row in csv.DictReader(listing, delimiter="\t") if row["kind"] == "skill"]

    for row in rows:
        path = corpus / row["path"]
        assert read_skill({"SKILL.md": path.read_bytes()}, path.parent.name).name == row["name"], (
            path
        )


@pytest.mark.parametrize(
    "shape",
    [
        [{"query": "thé", "should_trigger": True}, {"query": "bike", "should_trigger": False}],
        {
            "evals": [
                {"prompt": "thé", "should_trigger": "yes"},
                {"prompt": "bike", "should_trigger": "FALSE"},
            ]
        },
        {"should_trigger": ["thé"], "near_neighbor": [{"text": "bike"}]},
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_trigger_sets_are_read_in_their_usual_shapes(shape, encoding):
    cases = read_triggers(json.dumps(shape, ensure_ascii=False).encode(encoding), "t.json").cases

    assert [(case.prompt, case.should_trigger) for case in cases] == [
        ("thé", True),
        ("bike", False),
    ]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[\n{"query": }]', "line 2"),
        ("[]", "expected a list"),
        ('[{"should_trigger": true}]', 'entry 1 has no "query"'),
        ('[{"query": "a", "should_trigger": "maybe"}]', "entry 1 needs"),
        ('{"should_trigger": ["a"], "should_not_trigger": ["a"]}', "opposite label"),
    ],
)
def test_a_bad_trigger_set_is_refused_by_name(text, named):
    with pytest.raises(Invalid, match=named):
        read_triggers(text.encode(), "t.json")


def test_yaml_aliases_are_never_expanded():
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 10)}]" for n in range(30)]

    skill = read("\n".join(["---", "name: x", "l0: &l0 [a]", *levels, "description: *l30", "---"]))

    assert skill.description == ""
