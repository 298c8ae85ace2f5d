from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from skillgrid.formats.file_map import FileMap, as_bytes
from skillgrid.formats.lint import LintFinding
from skillgrid.formats.skill import SKILL_FILE
from skillgrid.kit.schema import Input, Output
from skillgrid.kit.terms import SkillType

Label = Annotated[str, Field(min_length=1, max_length=200)]
FileName = Annotated[str, Field(pattern=r"^[^/\\.\x00-\x1f][^/\\\x00-\x1f]*$", max_length=200)]
VersionNumber = Annotated[int, Field(ge=1, lt=2**31)]


class _SkillFiles(Input):
    content: str | None = None
    """The text of SKILL.md."""
    filename: FileName | None = None
    """With `content`, for a file named *.prompt.md or *.instructions.md."""
    files: FileMap | None = None
    """SKILL.md and the files beside it, by path."""
    name: Label | None = None
    """Used if the frontmatter has no name."""
    slug: Label | None = None
    """Posting the same slug adds to the same skill. Default: its name."""

    def as_files(self) -> dict[str, bytes]:
        files = (
            {self.filename or SKILL_FILE: self.content or ""} if self.files is None else self.files
        )
        return as_bytes(files)


class SkillCreate(_SkillFiles):
    """One of `content` and `files`."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.content is None) == (self.files is None):
            raise ValueError("give one of content and files")
        return self


class SkillSource(_SkillFiles):
    """One of `content`, `files`, and the `id` of a stored skill."""

    id: str | None = None
    version: VersionNumber | None = None
    """With `id`. Default: the current version."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [self.content, self.files, self.id].count(None) != 2:
            raise ValueError("give one of content, files and id")
        if self.id is None and self.version is not None:
            raise ValueError("version goes with id")
        if self.id is not None and (self.name or self.slug):
            raise ValueError("name and slug go with content or files")
        return self


class Version(Output):
    skill_id: str
    version: int
    name: str
    description: str
    digest: str
    warnings: list[str]
    created_at: datetime


class FileEntry(Output):
    path: str
    size_bytes: int


class VersionDetail(Version):
    content: str
    """The text of the main file."""
    files: list[FileEntry]


class StoredSkill(Output):
    id: str
    slug: str
    type: SkillType
    version: int
    """The current version, which `name`, `description` and `warnings` are from."""
    name: str
    description: str
    warnings: list[str]
    created_at: datetime


class VersionDiff(Output):
    base: int
    head: int
    diff: str
    """Unified."""


class ReadSkill(Output):
    name: str
    """Empty if it has none."""
    type: SkillType
    content: str
    """The text of the main file."""
    filename: str | None
    """What to send with `content`. Null for a SKILL.md."""
    skill_id: str | None
    """The stored skill that it would be a version of."""
    findings: list[LintFinding]


class LintReport(Output):
    errors: int
    findings: list[LintFinding]
