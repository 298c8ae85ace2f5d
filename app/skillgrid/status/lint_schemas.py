"""The shapes of lint on a folder of skills."""

from typing import Annotated

from pydantic import Field

from skillgrid.attempts.catalog_use_schemas import CatalogUse
from skillgrid.connections.schemas import ModelName
from skillgrid.formats.file_map import FileMap
from skillgrid.formats.lint.among_skills import SkillClash
from skillgrid.kit.schema import Input
from skillgrid.skills.schemas import Label, LintReport

MOST_SKILLS = 500


class SkillInFolder(Input):
    path: Annotated[str, Field(min_length=1, max_length=4096)]
    """The skill's own folder, with slashes. The paths of its findings start with it."""
    files: FileMap


class FolderLintRequest(Input):
    skills: Annotated[list[Label | SkillInFolder], Field(min_length=1, max_length=MOST_SKILLS)]
    """Each a stored skill's id or slug, or its files, however malformed."""
    model: ModelName | None = None
    """Programs size their catalogs by the model's name. Default: each program's usual model."""


class FolderLint(LintReport):
    skills: int
    clashes: list[SkillClash]
    """Each is among the findings too."""
    catalogs: list[CatalogUse]
