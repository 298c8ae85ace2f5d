"""Skills on disk, as the entries of an import."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from skillgrid.formats.file_map import from_bytes
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid
from skillgrid.local.eval_files import EvalFile, LocalSkill
from skillgrid.local.on_disk import project_of


def as_source(skill: Skill) -> Any:
    files = {path: from_bytes(data) for path, data in skill.files.items()}
    return to_jsonable_python({"files": files, "name": skill.name})


def import_entry(local: LocalSkill) -> dict[str, Any]:
    suites = [{"name": file.suite_name, **suite_fields(file)} for file in local.evals]
    return {**as_source(local.skill), "slug": local.slug, "suites": suites}


def suite_fields(file: EvalFile) -> dict[str, Any]:
    read = file.read
    return {
        "cases": read.cases,
        "setup": read.setup,
        "packages": read.packages,
        "repeats": read.repeats,
        "kind": read.kind,
        "source": _source_of(file),
    }


def _source_of(file: EvalFile) -> dict[str, str | None]:
    real = file.path.resolve()
    project = project_of(real.parent) or real.parent
    return {"path": real.relative_to(project).as_posix(), "text": file.read.text}


def check_suites_differ(skills: Sequence[LocalSkill]) -> None:
    """Refuse eval files that would be stored over each other."""
    places: dict[tuple[object, ...], str] = {}
    for local in skills:
        for file in local.evals:
            suite = (local.skill.type, local.slug, file.suite_name)
            place = f"{file.path} of {local.path}"
            if suite in places:
                detail = (
                    f"{places[suite]} and {place} would be one suite of one {local.skill.type}."
                )
                raise Invalid("duplicate_suite", f"{detail} Rename one.")
            places[suite] = place
