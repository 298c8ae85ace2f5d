"""Previews, for people."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from skillgrid.attempts.preview_schemas import ClientPreview
from skillgrid.cli.terminal import plain, warning_text
from skillgrid.cli.views.lint import finding_text
from skillgrid.kit.terms import ListedAs
from skillgrid.kit.text import clip, count
from skillgrid.skills.preview_schemas import CatalogPreview, ListedSkill, ProgramPreview

_STYLES = {
    ListedAs.WHOLE: "green",
    ListedAs.CUT: "yellow",
    ListedAs.NAME_ONLY: "yellow",
    ListedAs.ABSENT: "red",
}
_LONGEST_TEXT = 2000


def preview_text(previews: Sequence[ClientPreview]) -> Iterator[RenderableType]:
    table = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for each in previews:
        whole = each.status == "whole"
        style = "" if whole and not each.findings else "yellow"
        lines = [plain(each.detail, style)]
        if each.shown and not whole:
            lines.append(plain(f"Shown: {each.shown}"))
            if each.lost:
                lines.append(plain(f"Lost: {each.lost}", "dim"))
        table.add_row(Text(each.client, "bold"), Group(*lines))
    yield table
    # One finding can be about several programs.
    findings = {str(finding): finding for each in previews for finding in each.findings}
    if findings:
        yield ""
        yield from map(finding_text, findings.values())


def catalog_preview_text(found: CatalogPreview, slugs: Sequence[str]) -> Iterator[RenderableType]:
    clients = list(found.skills[0].listed_as)
    table = Table(Column("Skill", overflow="fold"), *clients, box=None, pad_edge=False)
    for slug, skill in zip(slugs, found.skills, strict=True):
        table.add_row(plain(slug), *(_listing_text(skill.listed_as[each]) for each in clients))
    yield table
    yield ""
    for client in clients:
        whole = sum(skill.listed_as[client] is ListedAs.WHOLE for skill in found.skills)
        yield f"{client} shows {whole:,} of {count(len(slugs), 'description')} whole."
    yield Text("To see why, preview one skill with its folder as --competitor.", "dim")


def _listing_text(listing: ListedAs) -> Text:
    return Text(listing.replace("_", " "), _STYLES.get(listing, ""))


def program_preview_text(found: ProgramPreview) -> Iterator[RenderableType]:
    program = " ".join(filter(None, [found.program, found.version]))
    yield plain(f"{program}, on {found.model}", "bold")
    yield plain(
        f"Its first request has about {round(found.request_tokens, -2):,} tokens and"
        f" {count(len(found.tools), 'tool')}. No model was called.",
        "dim",
    )
    yield from map(warning_text, found.warnings)
    yield ""
    yield _rows([(each.listed_as, Group(*_about(each))) for each in found.skills])
    if found.competitors:
        yield ""
        yield Text(f"Beside {count(len(found.competitors), 'other skill')}", "bold")
        yield _rows(list(_by_listing(found.competitors)))
    yield ""
    names = ", ".join(found.built_in_skills) or "none"
    yield Text.assemble(("Built in: ", "bold"), plain(names))
    yield ""


def _rows(rows: Sequence[tuple[ListedAs, RenderableType]]) -> Table:
    table = Table.grid(Column(no_wrap=True, width=9), Column(overflow="fold"), padding=(0, 2))
    for listing, about in rows:
        table.add_row(_listing_text(listing), about)
    return table


def _about(skill: ListedSkill) -> Iterator[Text]:
    called = f", listed as {skill.name}" if skill.name not in (None, skill.folder) else ""
    yield Text.assemble(plain(skill.folder, "bold"), plain(f"{called}: {skill.detail}"))
    if skill.shown:
        yield plain(f"Shown: {clip(skill.shown, _LONGEST_TEXT)}")
    if skill.lost:
        yield plain(f"Lost: {clip(skill.lost, _LONGEST_TEXT)}", "dim")
    if skill.findings:
        yield from map(finding_text, skill.findings)
    else:
        yield from (plain(flaw, "yellow") for flaw in skill.flaws)


def _by_listing(skills: Sequence[ListedSkill]) -> Iterator[tuple[ListedAs, Text]]:
    for listing in dict.fromkeys([*ListedAs, *(each.listed_as for each in skills)]):
        if names := [each.folder for each in skills if each.listed_as == listing]:
            yield listing, plain(f"{len(names)}: {', '.join(names)}")
