"""What a real program lists of some skills, read from its first request."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import unescape
from posixpath import dirname

from pydantic import TypeAdapter, ValidationError
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.attempts.commands import HOME
from skillgrid.attempts.listing import listed_as
from skillgrid.attempts.preview import about_body
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.programs.base import Program
from skillgrid.attempts.programs.catalog import Entry
from skillgrid.attempts.programs.first_request import FirstRequest, first_request
from skillgrid.formats.lint import program_findings
from skillgrid.formats.paths import is_read_for_catalog
from skillgrid.formats.readings.reading import Flaw
from skillgrid.formats.skill import SKILL_FILE, Skill, open_skill
from skillgrid.kit.problems import Invalid, Unavailable
from skillgrid.kit.terms import ListedAs
from skillgrid.kit.text import clip, duplicates, one_line, storable
from skillgrid.llm.faults import CallFailed
from skillgrid.scoring.grid import group
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.skills.preview_schemas import ListedSkill, ProgramPreview, ProgramPreviewRequest
from skillgrid.skills.schemas import FileName, SkillSource

# Under the time that the client waits for a reply.
_PATIENCE_SECONDS = 50
_FOLDER_NAME: TypeAdapter[str] = TypeAdapter(FileName)
_LONGEST_NAME_BYTES = 255
_BRACKETED_END = re.compile(r" \([\w:.-]+\)$")
_KEEPS_FROM_MODEL = ("skipped", "misread")
# The program has all that YAML reads, which is not all that the author wrote.
_CUT_BY_COMMENT = "description_cut"


@dataclass(frozen=True)
class _Folder:
    """A skill as a program finds it on disk, whether or not it can be read as one."""

    name: str
    files: Mapping[str, bytes]


async def preview_in_program(
    services: Services, project_id: str, request: ProgramPreviewRequest
) -> ProgramPreview:
    program = PROGRAMS[request.program]
    model = request.model or program.usual_model
    async with services.database.read() as db:
        sources = (*request.skills, *request.competitors)
        folders = [await _folder_of(db, project_id, source) for source in sources]
    if shared := duplicates(folder.name for folder in folders):
        detail = f"Two skills would be in a folder named {shared[0]!r}. Leave one out."
        raise Invalid("duplicate_skill", detail)
    top = program.skill_location.folder
    files = {f"{top}/{f.name}/{path}": data for f in folders for path, data in f.files.items()}
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            caught = await first_request(services.programs, program, model, files)
    except CallFailed as failure:
        raise Invalid(failure.fault.name, failure.fault.detail) from None
    except TimeoutError:
        detail = f"{program.title} made no request in {_PATIENCE_SECONDS} s. Try again."
        raise Unavailable("program_too_slow", detail) from None
    return await asyncio.to_thread(_read, program, model, caught, folders, len(request.skills))


async def _folder_of(db: AsyncSession, project_id: str, source: str | SkillSource) -> _Folder:
    if isinstance(source, str):
        saved = await skills.find_by_id_or_slug(db, project_id, source)
        skill = await skills.load_skill(db, saved.version)
    elif source.id is not None:
        skill = await skills.load_version(db, project_id, source.id, source.version)
    elif source.name is None:
        skill = await asyncio.to_thread(open_skill, source.as_files())
        return _checked_folder(skill.folder_name, source.as_files())
    else:
        return _checked_folder(source.name, source.as_files())
    return _checked_folder(skill.folder_name, skill.files)


def _checked_folder(name: str, files: Mapping[str, bytes]) -> _Folder:
    kept = {path: data for path, data in files.items() if is_read_for_catalog(path)}
    for part in (name, *(part for path in kept for part in path.split("/"))):
        if not _can_name_a_folder(part):
            raise Invalid("invalid_folder_name", f"{clip(part, 60)!r} cannot name a folder.")
    if not any(path.casefold() == SKILL_FILE.casefold() for path in kept):
        detail = f"{name} has no {SKILL_FILE}, and a program lists nothing else."
        raise Invalid("skill_file_missing", detail)
    return _Folder(name, kept)


def _can_name_a_folder(name: str) -> bool:
    try:
        return len(_FOLDER_NAME.validate_python(name).encode()) <= _LONGEST_NAME_BYTES
    except ValidationError:
        return False


def _read(
    program: Program, model: str, caught: FirstRequest, folders: Sequence[_Folder], own: int
) -> ProgramPreview:
    """Set the catalog against the folders, of which the first `own` are the ones asked about."""
    top = f"{HOME}/{program.skill_location.folder}/"
    entries = group(caught.catalog.entries, lambda entry: _place_of(entry, top))
    taken = {name: _take(entries, name) for name in sorted(folder.name for folder in folders)}
    listed = [_listed(program, folder, taken[folder.name]) for folder in folders]
    others = {place: entry for place, left in entries.items() for entry in left}
    nested = {place: e for place, e in others.items() if e.path and e.path.startswith(top)}
    return ProgramPreview(
        program=program.name,
        version=caught.version,
        model=model,
        skills=listed[:own],
        competitors=listed[own:],
        built_in_skills=[entry.name for place, entry in others.items() if place not in nested],
        tools=caught.tools,
        request_tokens=caught.likely_tokens,
        warnings=list(_warnings(program, caught, nested)),
    )


def _place_of(entry: Entry, top: str) -> str:
    """Return the entry's folder, from the top of the user's skills if it is one of them."""
    return dirname(entry.path).removeprefix(top) if entry.path else entry.name


def _take(entries: Mapping[str, list[Entry]], folder_name: str) -> Entry | None:
    # In a catalog with no paths, "tea (1)" reads as a skill named "1" in the folder "tea".
    found = entries.get(folder_name) or entries.get(_BRACKETED_END.sub("", folder_name))
    return found.pop(0) if found else None


def _warnings(program: Program, caught: FirstRequest, nested: Mapping[str, Entry]) -> Iterator[str]:
    if untested := program.version_warning(caught.version):
        yield untested
    if not caught.catalog:
        yield f"No catalog of skills was found in what {program.title} sends."
    elif not any(entry.description for entry in caught.catalog.entries):
        yield f"{program.title} shows no skill's description, so a model chooses by name alone."
    for place, entry in nested.items():
        yield f"{program.title} also lists {entry.name}, from the {SKILL_FILE} in {place}."


def _listed(program: Program, folder: _Folder, entry: Entry | None) -> ListedSkill:
    try:
        skill, unreadable = open_skill(folder.files, folder.name), []
    except Invalid as problem:
        skill, unreadable = open_skill({SKILL_FILE: b""}, folder.name), [problem.detail]
    is_reserved = skill.readings[program.name].flaw is Flaw.RESERVED_NAME
    if entry and is_reserved and listed_as(skill, entry.description) is not ListedAs.WHOLE:
        entry = None  # It is that of the built-in skill with this name.
    shown = entry.description if entry else None
    listing = listed_as(skill, shown)
    lost = whole = one_line(skill.description)
    start = one_line(unescape(shown or "")).rstrip(".…")
    is_cut_short = skill.document.has_frontmatter and whole.startswith(start)

    about_any = [] if unreadable else program_findings(skill)
    findings = [each for each in about_any if program.name in each.programs]
    if listing is ListedAs.ABSENT:
        why = None if unreadable else _why_absent(program, skill)
        detail = why or "The model is not told of it."
    elif listing is ListedAs.NAME_ONLY:
        detail = "The model sees only the name."
    elif listing is ListedAs.WHOLE:
        detail, lost = "The model sees the whole description.", ""
        if any(each.code == _CUT_BY_COMMENT for each in findings) and " #" not in start:
            detail = "The model sees the description as far as a YAML comment."
    elif is_cut_short:
        detail = f"The model sees {len(start):,} of its {len(whole):,} characters."
        lost = whole.removeprefix(start)
    else:
        listing, detail = ListedAs.CUT, "The model sees other text than the description."
    flaws = [
        each.detail
        for each in findings
        if each.programs[program.name] in _KEEPS_FROM_MODEL or each.code == _CUT_BY_COMMENT
    ]
    if entry and (on_loading := about_body(program.name, findings)):
        detail += f" {on_loading}"
    return ListedSkill(
        folder=folder.name,
        name=entry.name if entry else None,
        listed_as=listing,
        detail=detail,
        shown=shown,
        lost=storable(lost),
        flaws=unreadable or flaws,
        findings=findings,
    )


def _why_absent(program: Program, skill: Skill) -> str | None:
    """The program gives no reason, so this is its imitation's."""
    if skill.is_misnamed:
        return f"{program.title} does not find it, as its file is named {skill.given_path}."
    limits = program.imitation.limits
    if flaw := limits.flaw_in(skill):
        return f"{program.title} leaves it out, as {flaw}."
    setting = limits.hidden_by(skill)
    return f"It is hidden by {setting}." if setting else None
