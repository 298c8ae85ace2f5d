import pytest

from skillgrid.eval_formats.reader import read_suite
from skillgrid.formats import markdown_parser
from skillgrid.formats.edits import add_passage, move_section
from skillgrid.formats.lint import lint
from skillgrid.formats.markdown_parser import MarkdownTooLarge, find_headings, find_links
from skillgrid.formats.skill import read_skill
from skillgrid.kit.problems import Invalid


def skill_of(body, **files):
    text = f"---\nname: tea\ndescription: Tea\n---\n{body}"
    others = {f"{name}.md": content.encode() for name, content in files.items()}
    return read_skill({"SKILL.md": text.encode(), **others})


def rows_of(text):
    cases = read_suite(text.encode(), "tea").cases
    return [(case.prompt, case.checks[0].statement) for case in cases]


@pytest.mark.parametrize(
    "code",
    ["~~~\n# No\n~~~", "````md\n```sh\n# No\n```\n````", "    # No", "> # No", "- a\n  # No"],
)
def test_a_heading_in_code_a_quote_or_a_list_opens_no_section(code):
    assert skill_of(f"# One\n\n{code}\n\n## Two ##\n").sections == ["description", "One", "Two"]


def test_a_line_above_a_rule_is_no_heading():
    assert skill_of("# One\n\nBoil.\n---\nServe.").sections == ["description", "One"]


def test_a_heading_inside_a_tag_opens_a_section():
    assert skill_of("<step>\n# Serve\n</step>").sections == ["description", "Serve"]


def test_a_fence_with_a_language_closes_no_other():
    assert skill_of("```\nSay:\n```py\nx\n```\n# Two").sections == ["description", "Two"]


@pytest.mark.parametrize("last", ["", "\n"])
def test_fences_of_one_length_inside_each_other_hide_no_later_section(last):
    skill = skill_of(f"# One\n```md\n```sh\nx\n```\n```\n# Two\nServe.{last}")

    assert skill.sections == ["description", "One", "Two"]
    assert "Serve" not in move_section(skill, "One", "one.md", "See it.")[1].text


def test_a_deep_list_hides_no_later_section():
    def nested(depth):
        return "".join(f"{'  ' * level}- a\n" for level in range(depth)) + "\n# Two"

    assert [heading.title for heading in find_headings(nested(40))] == ["Two"]
    with pytest.raises(MarkdownTooLarge):
        find_headings(nested(60))


def test_a_path_with_a_space_is_dead_only_if_the_file_is_missing():
    skill = skill_of("[a](assets/my tea.md)\n[b](assets/no tea.md)", **{"assets/my tea": ""})

    assert [(each.line, each.code) for each in lint(skill)] == [(6, "dead_reference")]


@pytest.mark.parametrize(
    "text",
    [
        "# One\n    - [a](x.md)\n",
        "One\n[a](x.md) and `[b](code.md)`",
        "> One\n>   [a]( x.md 'Title')  ",
        "- One\n\t[a](<x.md>)",
        "\n## [a](x.md) ##",
        "[a\nb](x.md)",
        "<example>\n![a](x.md)\n</example>",
        "`` ` [b](code.md) `` \\[c](escaped.md)\n[x.md](x.md)",
        "1. ```\n[a](x.md)",
    ],
)
def test_a_link_is_found_with_its_line_and_offset(text):
    [link] = find_links(text)

    assert (link.destination, link.line, link.start) == ("x.md", 2, text.rindex("x.md"))


def test_a_moved_section_has_its_links_rewritten_but_not_its_code():
    skill = skill_of('# Run\n\n[![b](a.md)](a.md#x "Title") `[a](a.md)`', a="")

    _, moved = move_section(skill, "Run", "refs/run.md", "See it.")

    assert moved.text == '# Run\n\n[![b](../a.md)](../a.md#x "Title") `[a](a.md)`\n'


@pytest.mark.parametrize(
    ("last_line", "gap"), [("- a", "\n"), ("- a\n      1. b", "\n"), ("a", "\n\n")]
)
def test_an_added_item_joins_a_list(last_line, gap):
    assert add_passage(skill_of(last_line), None, "- c").text == f"{gap}- c"


@pytest.mark.parametrize(
    "text",
    [
        "|input|expectation|\n|-|\n|a|b|",
        "|input|expectation|\n|-|-|-|\n|a|b|\nThe end.",
        "Probes:\ninput | expectation\n- | -\na | b\n# More\n|x|y|\n|-|-|\n|c|d|",
        "Probes:\n```\n|input|expectation|\n|-|-|\n|a|b|\n```",
        "- Probes\n    |input|expectation|\n    |-|-|\n    |a|b|",
        "Probes:\n\t|input|expectation|\n\t|-|-|\n|a|b|",
        "- Probes\n\n      |input|expectation|\n      |-|-|\n      |a|b||",
    ],
)
def test_an_untidy_table_is_read(text):
    assert rows_of(text) == [("a", "b")]


def test_a_row_may_start_like_a_list_and_hold_pipes_and_line_breaks():
    assert rows_of("input|expectation\n-|-\n- a \\| b|c<br>d") == [("- a | b", "c\nd")]


@pytest.mark.parametrize("end", ["", "\n|-|-|"])
def test_a_rule_between_rows_loses_no_case(end):
    text = f"|input|expectation|\n|-|-|\n|a|b|\n| - | - |\n|c|d|{end}"

    assert rows_of(text) == [("a", "b"), ("c", "d")]


def test_a_header_may_hold_a_line_break():
    assert rows_of("|Test<br>input|Expected<br/>behavior|\n|-|-|\n|a|b|") == [("a", "b")]


def test_a_short_last_row_above_a_rule_is_no_header():
    found = read_suite(b"|input|expectation|\n|-|-|\n|a|\n---", "tea")

    assert [case.prompt for case in found.cases] == ["a"]


@pytest.mark.parametrize("below", ["", "Add cases here.", "\n|name|role|\n|-|-|\n|Ada|lead|"])
def test_neither_the_dashes_of_an_empty_table_nor_the_text_below_are_cases(below):
    found = read_suite(f"# Evals\n|input|expectation|\n|---|---|\n{below}".encode(), "tea")

    assert (found.cases, found.warnings[-1]) == ([], "It has no cases.")


def test_no_cell_of_a_table_is_dropped_in_silence():
    with pytest.raises(Invalid, match="Line 3 has more cells"):
        rows_of("|input|expectation|\n|-|-|\n|a|b|c|")
    with pytest.raises(MarkdownTooLarge):
        rows_of("|input|expectation|" + "x|" * 300 + "\n|-|\n" + "|a|b|\n" * 300)


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr(markdown_parser, "_MOST_STEPS", 2000)


@pytest.mark.usefixtures("few_steps")
def test_markdown_that_takes_too_many_steps_is_refused():
    with pytest.raises(MarkdownTooLarge):
        find_headings("> # a\nb\n" * 200 + ">" * 19 + "a\n" + "b\n" * 200)
    with pytest.raises(MarkdownTooLarge):
        list(find_links("[a](" * 2000))


@pytest.mark.usefixtures("few_steps")
def test_lint_says_whose_links_it_could_not_check():
    skill = skill_of("[a](gone.md)", A="[a](" * 2000)

    assert [(each.path, each.code) for each in lint(skill)] == [
        ("SKILL.md", "dead_reference"),
        ("A.md", "links_not_checked"),
    ]
