from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgrid.formats.archive import Folder, pack, unpack
from skillgrid.formats.lint import lint, lint_warnings
from skillgrid.formats.skill import read_skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import UNSTORABLE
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
        ('"Quoted: fine"\nlicense: [a] [b]', "Quoted: fine", "not valid YAML"),
        ("Fixes issue #12 fast", "Fixes issue", "cuts the description"),
        ('"a\\0b"', "a\ufffdb", None),
        ('"Issue #12" # fine', "Issue #12", None),
        pytest.param("x" * 1025, "x" * 1025, "1,025 characters", id="long"),
        ("", "", "no description"),
    ],
)
def test_descriptions_are_read_leniently_with_a_warning(written, description, warning):
    skill = read(skill_md(description=written))

    assert (skill.name, skill.description) == ("tea-timer", description)
    assert [warning in each for each in lint_warnings(skill)] == ([True] if warning else [])


@given(st.text("-:#&*!|>[]{}'\"\\@ \t\n0Uxa"))
def test_any_frontmatter_is_read(junk):
    skill = read(f"---\ndescription: {junk}\n---\nBody", "fallback")
    assert all(finding.line >= 1 for finding in lint(skill))

    assert skill.name == "fallback"
    assert not UNSTORABLE.search(skill.description)


def test_a_file_with_no_frontmatter_is_described_by_its_first_paragraph():
    skill = read("# Tea\n\nTimes your\ntea.\n\nBoil water.", "from-folder")

    assert (skill.name, skill.description) == ("from-folder", "Times your tea.")


@pytest.mark.parametrize("depth", [10, 30])
def test_a_yaml_alias_bomb_is_refused(depth):
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 10)}]" for n in range(depth)]

    with pytest.raises(Invalid, match="aliases expand too far"):
        read("\n".join(["---", "name: x", "l0: &l0 [a]", *levels, "---"]))


@pytest.mark.parametrize("value", ["&a [*a]", "[" * 100 + "]" * 100])
def test_yaml_without_end_is_refused(value):
    with pytest.raises(Invalid, match="nested too deeply"):
        read(skill_md(description=value))


def test_lint_gives_each_finding_its_file_and_line():
    text = "\n".join(
        [
            *("", "---", "name: Tea_Timer", f"description: {'x' * 1025}", "tags:", "- tea", "---"),
            "See [teas](references/teas.md#green), [gone](gone.md) and [web](https://a.test/b.md).",
            *("```", "[code](not-a-link.md)", "python scripts/brew.py", "```"),
            "Also ![pot](<assets/a pot.png>), [folder](references/) and [x]({placeholder}.md).",
        ]
    )
    files = {
        "SKILL.md": text,
        "references/teas.md": "[up](../SKILL.md)\n[side](black.md)",
        "assets/a pot.png": "",
    }

    findings = lint(read_skill({path: content.encode() for path, content in files.items()}))

    assert [(f.path, f.line, f.severity, f.code) for f in findings] == [
        ("SKILL.md", 1, "error", "misread"),
        ("SKILL.md", 3, "error", "invalid_name"),
        ("SKILL.md", 4, "error", "long_description"),
        ("SKILL.md", 5, "warning", "extra_keys"),
        ("SKILL.md", 8, "error", "dead_reference"),
        ("SKILL.md", 11, "warning", "dead_reference"),
        ("references/teas.md", 2, "error", "dead_reference"),
    ]


@given(
    st.dictionaries(
        st.from_regex(r"[a-dé ]{1,3}(/[a-d]{1,3}){0,2}\.x", fullmatch=True), st.binary()
    )
)
def test_any_files_come_back_from_a_zip_as_they_went_in(files):
    files["SKILL.md"] = b""

    assert unpack(pack("tea", files)) == Folder("tea", files)


@given(st.integers(0, 10_000), st.binary(min_size=1, max_size=4))
def test_a_damaged_zip_is_read_or_refused_clearly(at, damage):
    whole = pack("tea", {"SKILL.md": skill_md().encode(), "a.txt": b"a" * 100})
    at %= len(whole)

    with suppress(Invalid):
        assert len(unpack(whole[:at] + damage + whole[at + len(damage) :]).files) <= 2
