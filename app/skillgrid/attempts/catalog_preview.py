"""How each client lists many skills that are installed together."""

from collections.abc import Sequence

from skillgrid.attempts.clients import CLIENTS
from skillgrid.attempts.listing import listed_as
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ClientName, ListedAs


def listings_of(
    skills: Sequence[Skill], model: str, context_tokens: int | None
) -> list[dict[ClientName, ListedAs]]:
    """Return how each skill is listed, by each client that has a catalog."""
    listings: list[dict[ClientName, ListedAs]] = [{} for _ in skills]
    for client in ClientName:
        if client is ClientName.INLINE:
            continue
        limits = CLIENTS[client].limits
        found = [skill for skill in skills if not (limits.program and skill.is_misnamed)]
        catalog = limits.catalog(found, model, context_tokens)
        shown = {id(entry.skill): entry.description for entry in catalog}
        for skill, listing in zip(skills, listings, strict=True):
            listing[client] = listed_as(skill, shown.get(id(skill)))
    return listings
