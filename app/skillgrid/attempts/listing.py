"""What a model was really shown of a skill's description."""

from html import unescape

from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ListedAs
from skillgrid.kit.text import one_line

INFERRED = "On a subscription, that is inferred from our imitation of the program."


def listed_as(skill: Skill, shown: str | None) -> ListedAs:
    """`shown` is what its entry in the catalog says of it, or None if it has no entry."""
    if shown is None:
        return ListedAs.ABSENT
    if not shown.strip():
        return ListedAs.NAME_ONLY
    # With no description, what is shown is other text, such as the body's first line.
    written = one_line(unescape(skill.description))
    is_whole = bool(written) and written in one_line(unescape(shown))
    return ListedAs.WHOLE if is_whole else ListedAs.CUT
