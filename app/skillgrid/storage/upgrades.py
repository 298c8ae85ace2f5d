"""The one place where stored JSON of an old shape is brought up to today's.

Every document has a name, given where its column is declared, and is stored with its version. One
with no version is at version 1. To change a shape in a way that old rows would not pass, append
a function here under the document's name. That raises its version by one:

    def _name_the_judges(plan: Any) -> Any:
        return {**plan, "judges": [plan["judge"]] if plan["judge"] else []}

    UPGRADES = {"plan": [_name_the_judges]}

An upgrade takes and returns plain JSON, and uses none of Skillgrid's classes, which go on
changing. Rows are upgraded as they are read, so a field that SQL looks into needs a migration.
"""

from collections.abc import Callable
from typing import Any

from skillgrid.kit.problems import Conflict

Upgrade = Callable[[Any], Any]

UPGRADES: dict[str, list[Upgrade]] = {}
"""By document. The first of a list takes version 1 to version 2."""


def current_version(document: str) -> int:
    return 1 + len(UPGRADES.get(document, ()))


def upgrade(document: str, version: int, content: Any) -> Any:
    """Return the content of a stored document in today's shape."""
    if version > current_version(document):
        raise Conflict(
            "database_too_new",
            f"A stored {document} is at version {version}, from a newer Skillgrid."
            " Upgrade this one.",
        )
    for step in UPGRADES.get(document, ())[version - 1 :]:
        content = step(content)
    return content
