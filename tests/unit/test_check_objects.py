import json

import pytest

from skillgrid.eval_formats.reader import read_suite


@pytest.mark.parametrize(
    ("text", "warned"),
    [
        ("minute", False),
        ("BREAKING CHANGE", False),
        ("--budget 2", False),
        ("Mentions minutes", True),
        ("the answer gives minutes", True),
    ],
)
def test_a_text_to_look_for_is_warned_of_only_if_it_could_be_a_statement(text, warned):
    cases = [{"prompt": "Tea?", "checks": [{"type": "contains", "text": text}]}]

    found = read_suite(json.dumps(cases).encode(), "tea-timer")

    assert found.cases[0].checks[0].text == text
    assert any("look for their text itself" in each for each in found.warnings) == warned
