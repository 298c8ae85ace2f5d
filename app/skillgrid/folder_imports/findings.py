"""What the process that reads a folder tells the server."""

from pydantic import JsonValue

from skillgrid.eval_formats.account import Account
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import SkillType
from skillgrid.suites.import_schemas import SkillImport


class UnpackedEvalFile(Output):
    path: str
    account: Account


class UnpackedSkill(Output):
    path: str
    slug: str
    type: SkillType
    digest: str
    entry: SkillImport
    eval_files: list[UnpackedEvalFile]
    """One for each of the entry's suites."""
    warnings: list[str]


class FolderRefusal(Output):
    code: str
    detail: str


class FolderFindings(Output):
    name: str = ""
    skills: list[UnpackedSkill] = []
    broken: list[str] = []
    warnings: list[str] = []
    project_settings: dict[str, JsonValue] = {}
    is_collection: bool = False
    wanted_paths: list[str] = []
    """The unsent files that the reading came to. With any, there is nothing else."""
    refusal: FolderRefusal | None = None
