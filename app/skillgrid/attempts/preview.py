"""A preview of what is left of a description once a client has fitted it into a catalog."""

from collections.abc import Sequence

from skillgrid.attempts.catalog_limits import CatalogLimits, shown_of
from skillgrid.attempts.clients import CLIENTS
from skillgrid.attempts.listing import listed_as
from skillgrid.attempts.preview_schemas import ClientPreview, Status
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ClientName, ListedAs, ProgramName

_ONLY_NAMES = (
    "The client shows no descriptions, so the model chooses by the name alone."
    " To test the description, use the generic client."
)


def preview(
    client: ClientName,
    skill: Skill,
    competitors: Sequence[Skill],
    context_tokens: int | None,
    model: str = "",
) -> ClientPreview:
    """Programs size their catalogs by the model's name. With none, its context stands in."""
    limits = CLIENTS[client].limits

    def shown_among(*skills: Skill) -> str | None:
        return shown_of(skill, limits.catalog(skills, model, context_tokens))

    whole = limits.whole_entry(skill).description
    if limits.flaw_in(skill) or listed_as(skill, whole) is ListedAs.CUT:
        whole = skill.description
    shown = shown_among(*competitors, skill)
    depends_on_order = shown != shown_among(skill, *competitors)
    start = whole if shown == whole else (shown or "").removesuffix("…")
    kept = len(start) if whole.startswith(start) else 0
    status, detail = _status(limits, skill, shown, f"{kept:,} of its {len(whole):,} characters")
    if depends_on_order:
        detail += " That is when it is listed late."
    if skill.given_path != skill.main_path and client.value in list(ProgramName):
        detail += (
            f" That is once {skill.given_path} is named {skill.main_path}: until then, the real"
            " program does not find it."
        )
    return ClientPreview(
        client=client,
        status=status,
        listed_as=listed_as(skill, shown),
        detail=detail,
        shown=shown,
        lost=whole[kept:],
        depends_on_order=depends_on_order,
        max_description_chars=limits.cap,
        max_catalog_size=limits.budget(model, context_tokens),
    )


def _status(
    limits: CatalogLimits, skill: Skill, shown: str | None, part: str
) -> tuple[Status, str]:
    if flaw := limits.flaw_in(skill):
        return "dropped", f"The client leaves the skill out, as {flaw}."
    if setting := limits.hidden_by(skill):
        return "hidden", f"The skill is hidden from the model, by {setting}."
    if shown is None:
        return "dropped", "The catalog is over its budget, and the skill is left out."
    if limits.cap == 0:
        return "name_only", _ONLY_NAMES
    if not skill.description:
        if shown:
            return "capped", "There is no description, and the model sees other text in its place."
        return "name_only", "There is no description, and the model sees only the name."
    if shown == limits.whole_entry(skill).description:
        if listed_as(skill, shown) is ListedAs.CUT:
            return "capped", f"The client misreads the frontmatter, and the model sees {part}."
        return "whole", "The model sees the whole description."
    if shown == limits.entry(skill).description:
        return "capped", f"The description is over the cap, and the model sees {part}."
    if shown:
        return "squeezed", f"The catalog is over its budget, and the model sees {part}."
    return "name_only", "The catalog is over its budget, and the model sees only the name."
