"""Expectations that would favour the skill."""

import pytest

from skillgrid.authoring.flattery import SkillWording, speaks_of_the_skill
from skillgrid.formats.skill import read_skill
from tests.support.samples import skill_md

WORDS = "brew sencha cool water two minutes"


@pytest.mark.parametrize(
    ("body", "is_copied"),
    [
        (f"Run `{WORDS}`.", False),
        (f"```bash\n{WORDS}\n```", False),
        (f"1. Run:\n   ~~~Python title=a\n   {WORDS}\n   ~~~", False),
        (f"```\n{WORDS}\n```", True),
        (f"```markdown\n{WORDS}\n```", True),
        (f"```json\n{WORDS}\n```", True),
        (f"```sh\nls\n```\n{WORDS}\n```sh\nls\n```", True),
    ],
)
def test_only_code_may_be_quoted(body, is_copied):
    wording = SkillWording(read_skill({"SKILL.md": skill_md(body=body).encode()}))

    assert wording.is_copied_by_expectation(f"Gives {WORDS}") is is_copied


@pytest.mark.parametrize(
    ("expectation", "prompt", "speaks"),
    [
        ("Tells the user to take the tablets as prescribed", "I feel better", False),
        ("Tells the user to follow the instructions on the packet", "How long?", False),
        ("Recommends following the instructions", "How long?", False),
        ("Formats the answer as instructed", "How long?", True),
        ("Tells the user the time according to the instructions", "How long?", True),
        ("Follows the instructions", "How long?", True),
        ("Follows the format that the skill prescribes", "List my skills", True),
        ("Names the strongest skill first", "List my skills", False),
        ("Uses the headings from the skill", "How long?", True),
        ("Points out that the skill says nothing of errors", "Review this skill", False),
    ],
)
def test_mentions_of_the_skill(expectation, prompt, speaks):
    assert speaks_of_the_skill(expectation, prompt) is speaks
