"""Telling a copy of a skill from a file that is only like it."""

import pytest

from skillgrid.formats.likeness import Likeness
from skillgrid.formats.skill import read_skill
from tests.support.samples import skill_md

STEPS = [f"Step {n}: warm pot number {n} for {n + 10} seconds." for n in range(10)]
SKILL = read_skill({"SKILL.md": skill_md(body="\n".join(STEPS)).encode(), "teas.md": b"Sencha"})


def copies_in(files):
    encoded = {path: text.encode() for path, text in files.items()}
    return Likeness(SKILL, by_content=True).copies_in(encoded)


@pytest.mark.parametrize(
    ("text", "is_copy"),
    [
        ("\n".join(f"- **{step}**" for step in STEPS), True),
        (" ".join(["Our handbook."] * 500 + STEPS[:8]), True),
        ("\n".join(STEPS[:3]), False),
        ("Use the tea-timer skill. Gives steeping times.", False),
    ],
    ids=["reformatted", "most of it, in a longer file", "an excerpt", "a mention"],
)
def test_a_copy_has_most_of_the_body(text, is_copy):
    assert bool(copies_in({"AGENTS.md": text})) is is_copy


def test_in_a_shared_folder_only_the_skills_own_files_go_with_a_copy():
    files = {"SKILL.md": SKILL.text, "teas.md": "Sencha", "app.py": "", "in/teas.md": "Sencha"}

    assert copies_in(files) == {"SKILL.md": ["SKILL.md", "teas.md"]}


def test_the_skills_references_are_copies_and_its_samples_are_not():
    text = b"Sencha takes two minutes, and oolong four."
    sample = b"tea,minutes\nsencha,2\noolong,4\nassam,5"
    files = {"SKILL.md": skill_md().encode(), "references/a.md": text, "assets/a.csv": sample}

    found = Likeness(read_skill(files), by_content=True).copies_in({"x.md": text, "x.csv": sample})

    assert list(found) == ["x.md"]
