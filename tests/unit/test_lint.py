"""Lint's findings about the agent programs, and about disks that ignore case."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgrid.formats.lint import lint
from skillgrid.formats.skill import open_skill
from tests.support.altered_skills import ALTERED, UNALTERED, files_of, text


def findings_of(body="Read on.", beside=(), more=""):
    files = files_of("tides", text(more, body))
    return lint(open_skill(files | {path: each.encode() for path, each in dict(beside).items()}))


@pytest.mark.parametrize("name", ALTERED)
def test_a_finding_says_where_it_is_and_what_each_program_does(name):
    files, *expected = ALTERED[name]

    findings = lint(open_skill(files), name)

    # The huge skill is also cut by the programs that load it.
    first = next(each for each in findings if each.programs)
    assert [first.code, first.severity, first.line, first.programs] == expected
    assert first.path in files
    assert [each.code for each in findings].count(first.code) == 1
    for program in first.programs:
        assert program.in_prose in first.detail


@pytest.mark.parametrize("name", UNALTERED)
def test_a_near_miss_names_no_program(name):
    assert [each for each in lint(open_skill(UNALTERED[name]), name) if each.programs] == []


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("blank-line", "A blank line comes before the frontmatter."),
        ("comment-first", "Text comes before the frontmatter."),
        ("space-first", "opens with ' ---'"),
        ("dots", "closes with '...'"),
        ("unclosed", "never closed"),
        ("pasted", "a no-break space"),
        ("cr-only", "CR alone"),
        ("body-alone", "There is no frontmatter"),
    ],
)
def test_an_unread_frontmatter_is_given_its_cause(name, said):
    [finding] = lint(open_skill(ALTERED[name].files))

    assert said in finding.detail


def test_the_ways_out_that_it_advises_lint_clean():
    body = "It is USD 2.50 or \\$2.50. Run `awk '{print $(1)}' ${1}`, then mark it '!' or `! `."

    assert findings_of(body) == []


def test_placeholders_of_one_kind_make_one_finding():
    [finding] = findings_of("It is $2.50.\n\nOr $3.50,\nor $2.75.")

    assert (finding.line, "$2, $3" in finding.detail) == (5, True)
    assert finding.detail.endswith("Also on lines 7, 8.")


def test_a_repeated_key_that_no_program_minds_is_a_warning():
    [finding] = findings_of(more="license: MIT\nlicense: ISC")

    assert (finding.code, finding.severity, finding.line) == ("repeated_key", "warning", 5)


@pytest.mark.parametrize(
    ("source", "written", "severity"),
    [
        ("SKILL.md", "See [it](forms.MD).", "error"),
        ("SKILL.md", "See references/ports.md.", "error"),
        ("SKILL.md", "See `References/Ports.md`.", "error"),
        ("SKILL.md", "[it]: ./references/PORTS.md", "error"),
        ("SKILL.md", "Run {baseDir}/scripts/Helper.js", "error"),
        ("SKILL.md", "Run $SKILL/scripts/Helper.js", "error"),
        ("SKILL.md", "Run ~/.claude/skills/tides/scripts/Helper.js", "error"),
        ("SKILL.md", "Fill in FORMS.md.", "warning"),
        ("SKILL.md", "Look in References/ first.", "warning"),
        ("references/more.md", "[Back](../skill.md)", "error"),
        ("scripts/main.js", "require('./Helper')", "error"),
        ("scripts/main.sh", 'cat "$(dirname "$0")/../Forms.md"', "error"),
        ("scripts/main.py", "open(HERE / 'references' / 'ports.md')", "warning"),
    ],
)
def test_a_path_in_another_case_is_reported_with_the_real_one(source, written, severity):
    beside = dict.fromkeys(["forms.md", "references/Ports.md", "scripts/helper.js"], "")
    is_main = source == "SKILL.md"

    [finding] = (
        findings_of(written, beside) if is_main else findings_of(beside=beside | {source: written})
    )

    assert (finding.path, finding.code, finding.severity) == (source, "dead_reference", severity)
    assert "but the skill has" in finding.detail


def test_paths_that_are_right_or_not_the_skills_are_left_alone():
    body = "See Ports.md, https://a.test/references/ports.md, src/Forms.md and any skill.md."

    assert findings_of(body, {"forms.md": "", "references/Ports.md": ""}) == []


@pytest.mark.parametrize("other", ["skill.md", "SKILL.MD"])
def test_two_files_that_differ_only_in_case_clash(other):
    findings = findings_of(beside={other: "Another file."})

    assert [(each.code, each.severity) for each in findings] == [("case_clash", "error")]


@given(
    st.lists(
        st.sampled_from(["---", "\n", "\r", "name", "description", ": ", *' \t"[]{}#$1!`@&*'])
    ),
    st.sampled_from(["", "---\n", "---\nname: a\ndescription: "]),
)
def test_every_finding_is_on_a_line_of_the_file(parts, start):
    skill = open_skill({"SKILL.md": (start + "".join(parts)).encode()})

    assert all(1 <= each.line <= skill.text.count("\n") + 1 for each in lint(skill))


@pytest.mark.parametrize("piece", ["```!", " !`", "`", "$1 ", " @a", ' @"', "a/", "\n~~~", " "])
def test_a_repetitive_body_is_linted_in_good_time(piece):
    started = time.process_time()

    findings_of(f"awk {piece * (200_000 // len(piece))}.")

    assert time.process_time() - started < 5
