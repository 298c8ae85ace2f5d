"""A preview of what is left of a description once a client has fitted it into a catalog."""

from collections.abc import Sequence

from skillgrid.attempts.clients import CLIENTS
from skillgrid.attempts.clients.base import CatalogLimits
from skillgrid.attempts.preview_schemas import ClientPreview, Status
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ClientName


def preview(
    client: ClientName, skill: Skill, competitors: Sequence[Skill], context_tokens: int | None
) -> ClientPreview:
    limits = CLIENTS[client].limits

    def shown_among(*skills: Skill) -> str | None:
        catalog = limits.catalog(skills, context_tokens)
        return next((entry.description for entry in catalog if entry.skill is skill), None)

    whole = limits.text_of(skill)
    shown = shown_among(*competitors, skill)
    depends_on_order = shown != shown_among(skill, *competitors)
    kept = len(whole if shown == whole else (shown or "").removesuffix("…"))
    status, detail = _status(limits, skill, shown, f"{kept:,} of its {len(whole):,} characters")
    if depends_on_order:
        detail += " That is when it is listed late."
    return ClientPreview(
        client=client,
        status=status,
        detail=detail,
        shown=shown,
        lost=whole[kept:],
        depends_on_order=depends_on_order,
        max_description_chars=limits.cap,
        max_catalog_size=limits.budget(context_tokens),
    )


def _status(
    limits: CatalogLimits, skill: Skill, shown: str | None, part: str
) -> tuple[Status, str]:
    if setting := limits.hidden_by(skill):
        return "hidden", f"The skill is hidden from the model, by {setting}."
    if shown is None:
        return "dropped", "The catalog is over its budget, and the skill is left out."
    if shown == limits.text_of(skill):
        return "whole", "The model sees the whole description."
    if shown == limits.entry(skill).description:
        return "capped", f"The description is over the cap, and the model sees {part}."
    if shown:
        return "squeezed", f"The catalog is over its budget, and the model sees {part}."
    return "name_only", "The catalog is over its budget, and the model sees only the name."
