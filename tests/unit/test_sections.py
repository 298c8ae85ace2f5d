"""The parts of a skill, and the skill without some of them."""

from itertools import combinations

import pytest

from skillgrid.formats.sections import Outline
from skillgrid.formats.skill import read_skill
from tests.support.samples import skill_md

BODY = """Be brief.

# Tea

## Green

Use 80 °C.

```sh
# Not a heading
```

### Sencha

Two minutes. See [the table](references/times.md). Then pour.

## Black

- Boil it.
- `references/times.md`: the times

## Black

Add milk."""
FILES = {
    "references/times.md": "Times.",
    "LICENSE.md": "MIT",
    "scripts/run.py": "",
    "assets/a.md": "A",
    "references/LICENSE.txt": "MIT",
    "scripts/prompt.md": "A",
}


def outline_of(body=BODY, **files):
    files = {"SKILL.md": skill_md(body=body), **FILES, **files}
    return Outline(read_skill({path: text.encode() for path, text in files.items()}))


def test_a_section_is_a_heading_with_text_of_its_own_or_a_reference_file():
    found = [(each.number, each.heading, each.line) for each in outline_of().sections]

    assert found == [
        (1, "(opening)", 5),
        (2, "Green", 9),
        (3, "Sencha", 17),
        (4, "Black", 21),
        (5, "Black", 26),
        (6, "references/times.md", 1),
    ]


@pytest.mark.parametrize(
    ("cut", "body"),
    [
        ({2, 3, 4, 5}, "Be brief.\n"),
        ({1, 2, 3, 4}, "# Tea\n\n## Black\n\nAdd milk.\n"),
        ({1, 2, 4, 5, 6}, "# Tea\n\n## Green\n\n### Sencha\n\nTwo minutes. Then pour.\n"),
        ({1, 2, 3, 5, 6}, "# Tea\n\n## Black\n\n- Boil it.\n"),
    ],
)
def test_a_heading_stays_over_what_stays_and_a_file_takes_its_mentions_along(cut, body):
    shorter = outline_of().without(cut)

    assert shorter.document.body == body
    assert ("references/times.md" in shorter.files) == (6 not in cut)


def test_every_cut_keeps_all_that_it_does_not_name():
    outline = outline_of(**{"SKILL.md": skill_md(body=BODY).replace("\n", "\r\n")})
    words = ["Be brief.", "80 °C", "Then pour.", "Boil it.", "Add milk.", "times.md"]

    for cut in (cut for size in range(7) for cut in combinations(range(1, 7), size)):
        shorter = outline.without(cut)
        text = " ".join([shorter.text, *shorter.files])
        assert [word in text for word in words] == [n not in cut for n in range(1, 7)]
        assert shorter.description == outline.skill.description
        assert b"\n" not in shorter.files["SKILL.md"].replace(b"\r\n", b"")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Never boil (see references/times.md).", "Never boil."),
        ("For other teas, see\n`references/times.md`. Pour.", "Pour."),
        ("Pour.\n\nSee references/times.md for more.\n\nDrink.", "Pour.\n\nDrink."),
        ("Never boil a tea that is in\nreferences/times.md, or else\nask first.", None),
        ("Read references/times.md and references/cups.md.", None),
        ("Read references/times.md, and never boil.", None),
        ("| Green | 80 | See references/times.md |", None),
        ("```sh\nsee references/times.md\n```", None),
        ("See https://example.com/references/times.md.", None),
    ],
)
def test_only_a_mere_pointer_goes_with_a_file_and_any_other_mention_keeps_it(before, after):
    outline, file = outline_of(before), frozenset({2})

    assert outline.without(file).body == (after or before)
    assert outline.removable(file) == (file if after else set())


def test_a_file_that_a_script_or_a_file_that_stays_names_is_kept():
    files = {"references/a.md": "See times.md.", "scripts/run.py": "open('references/a.md')"}

    assert outline_of("Pour.", **files).removable(frozenset({2, 3})) == set()


def test_in_a_long_skill_subsections_go_with_their_parents():
    body = "".join(f"## Part {n}\n" + "### Step\nDo it.\n" * 8 for n in range(4))

    assert [each.heading for each in outline_of(body).sections[:-1]] == [
        f"Part {n}" for n in range(4)
    ]
