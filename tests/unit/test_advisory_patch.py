import pytest

from skillgrid.eval_formats.advisory_patch import with_advisory
from skillgrid.eval_formats.reader import read_suite

GRADERS = "    graders: [{type: output-matches, config: {pattern: x}}]\n"
FILES = {
    "vally": f"stimuli:\n  - name: a\n    prompt: Go\n{GRADERS}"
    f"  - name: a # again\n    prompt: Go\n    tags:\n      skill: s\n{GRADERS}",
    "vally, flow tags": f"stimuli:\n  - name: a\n    turns: [Go, On]\n"
    f"    tags: {{advisory: 'false'}}\n{GRADERS}",
    "vally, no tags": f"stimuli:\n  - name: a\n    prompt: |\n      Thé\n{GRADERS}",
    "json, tabs": '{"evals": [\n\t{\n\t\t"id": 1,\n'
    '\t\t"prompt": "\\ud83d\\ude00 Go",\n\t\t"expectations": ["x"]\n\t}\n]}',
    "json lines": '{"prompt": "A", "checks": ["x"]}\n{"prompt": "B", "checks": ["x"]}\n',
    "yaml": "- prompt: A\n  checks: [x]\n- prompt: B\n  checks:\n  - x\n",
    "csv": "prompt,expectation,advisory\nA,x,no\nB,x,no\n",
}


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", FILES)
def test_only_the_one_flag_changes(name, line_end, mark):
    text = mark + FILES[name].replace("\n", line_end)
    *others, case = read_suite(text.encode(), "s").cases

    for advisory in (True, False):
        text = with_advisory(text, "s", case, advisory)

        assert read_suite(text.encode(), "s").cases == [*others, case.edited(advisory=advisory)]
        assert text.count("\n") == text.count(line_end)
        assert text.startswith(mark)


def test_a_table_with_no_column_for_it_gets_no_patch():
    text = "prompt,expectation\nA,x\n"

    assert with_advisory(text, "s", read_suite(text.encode(), "s").cases[0], False) is None
