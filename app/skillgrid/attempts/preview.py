"""A preview of what is left of a description once a client has fitted it into a catalog."""

from collections.abc import Sequence

from skillgrid.attempts.catalog_limits import CatalogLimits, shown_of
from skillgrid.attempts.clients import CLIENTS
from skillgrid.attempts.listing import listed_as
from skillgrid.attempts.preview_schemas import ClientPreview, Status
from skillgrid.formats.lint import LintFinding
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ClientName, ListedAs, ProgramName

_ONLY_NAMES = (
    "The client shows no descriptions, so the model chooses by the name alone."
    " To test the description, use the generic client."
)
_ON_LOADING = {
    "rewritten": "The body is rewritten as it is loaded.",
    "may_rewrite": "Earlier versions may rewrite the body.",
    "runs_command": "Part of the body is run as a command.",
    "may_run_command": "Earlier versions may run part of the body as a command.",
    "attaches_file": "Files that the body names with @ are attached.",
}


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
        found = [each for each in skills if not (limits.program and each.is_misnamed)]
        return shown_of(skill, limits.catalog(found, model, context_tokens))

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


def with_findings(shown: ClientPreview, findings: Sequence[LintFinding]) -> ClientPreview:
    """Add those of lint's findings that are about the program that the client imitates."""
    program = CLIENTS[shown.client].limits.program
    own = [each for each in findings if program in each.programs]
    status, detail = shown.status, shown.detail
    if program is None or status == "dropped":
        return shown.model_copy(update={"findings": own})
    # The description that Skillgrid reads may be shown whole, and not be what its author wrote.
    if status == "whole" and any(each.code == "description_cut" for each in own):
        status, detail = "capped", "The model sees the description as far as a YAML comment."
    elif status == "whole" and any(each.programs[program] == "misread" for each in own):
        status, detail = "capped", "The client misreads the frontmatter."
    detail = " ".join(filter(None, [detail, about_body(program, own)]))
    return shown.model_copy(update={"status": status, "detail": detail, "findings": own})


def about_body(program: ProgramName, findings: Sequence[LintFinding]) -> str:
    """Return a sentence for each way in which the program changes the body as it loads it."""
    own = [each for each in findings if program in each.programs]
    effects = {each.programs[program] for each in own}
    sentences = [sentence for effect, sentence in _ON_LOADING.items() if effect in effects]
    if any(each.code == "body_cut" for each in own):
        sentences.append("The body is cut.")
    return " ".join(sentences)


def _status(
    limits: CatalogLimits, skill: Skill, shown: str | None, part: str
) -> tuple[Status, str]:
    if limits.program and skill.is_misnamed:
        return "dropped", (
            f"The program does not find it, as its file is named {skill.given_path}. A trial"
            f" would, as Skillgrid stores that as {skill.main_path}."
        )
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
