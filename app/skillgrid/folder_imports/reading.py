"""Reading an unpacked folder with the command line's own code."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from skillgrid.folder_imports.findings import FolderFindings, UnpackedEvalFile, UnpackedSkill
from skillgrid.folder_imports.project_settings import settings_in
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import map_strings, storable
from skillgrid.local.ceiling import below_ceiling, ceiling_at
from skillgrid.local.discovery import load_skills
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.import_entries import check_suites_differ, import_entry
from skillgrid.suites.import_schemas import SkillImport


def read_unpacked(top: Path, field_map: Mapping[str, str]) -> FolderFindings:
    """Read the folder as if nothing else were on the disk. It must be alone in its parent."""
    scratch = top.parent
    with ceiling_at(scratch):
        project = settings_in(top)
        found = load_skills([top], None, field_map or project.field_map)
        check_suites_differ(found.skills)
        skills, broken = [], [each.detail for each in found.broken]
        for local in found.skills:
            try:
                skills.append(_read_skill(local, scratch))
            except Invalid as problem:
                broken.append(f"{local.path}: {problem.detail}")
    return FolderFindings(
        name=top.name,
        skills=skills,
        broken=[for_sender(detail, scratch) for detail in broken],
        warnings=[for_sender(warning, scratch) for warning in [*project.warnings, *found.warnings]],
        project_settings=project.options,
        is_collection=found.is_collection,
    )


def for_sender(message: str, scratch: Path) -> str:
    """Return the message with its paths as the sender knows them."""
    return storable(message.replace(f"{scratch}/", "").replace(str(scratch), "."))


def _read_skill(local: LocalSkill, scratch: Path) -> UnpackedSkill:
    return UnpackedSkill(
        path=str(below_ceiling(local.path)),
        slug=local.slug,
        type=local.skill.type,
        digest=local.skill.digest,
        entry=_checked_entry(local),
        eval_files=[
            UnpackedEvalFile(path=str(below_ceiling(file.path)), account=file.read.account)
            for file in local.evals
        ],
        warnings=[for_sender(warning, scratch) for warning in local.warnings],
    )


def _checked_entry(local: LocalSkill) -> SkillImport:
    """Refuse what would be refused if the command line sent it."""
    entry = to_jsonable_python(import_entry(local))
    if map_strings(entry, storable) != entry:
        raise Invalid("unstorable_text", "A NUL character is in its name or its cases. Remove it.")
    try:
        return SkillImport.model_validate(entry)
    except ValidationError as error:
        flaw = error.errors()[0]
        raise Invalid("invalid_request", f"Its {flaw['loc'][-1]}: {flaw['msg']}.") from None
