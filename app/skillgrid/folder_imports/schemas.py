"""A folder as it is sent, and what was found in it."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from skillgrid.cases.advice import Advice
from skillgrid.eval_formats.account import Account
from skillgrid.formats.file_map import FileMap
from skillgrid.kit.schema import Input, Output
from skillgrid.kit.terms import KindName
from skillgrid.local.unpacking import MOST_PATHS
from skillgrid.skills.schemas import StoredSkill


class FolderUpload(Input):
    """A folder's files. Each path starts with the folder's own name."""

    files: FileMap = {}
    other_paths: Annotated[list[str], Field(max_length=MOST_PATHS)] = []
    """The files that are there, and are not sent. The reply names those of them that it needs."""


class FolderLimits(Output):
    unread_folders: list[str]
    """Nothing in a folder of such a name is read. List the folder itself in `other_paths`."""
    max_paths: int
    max_body_bytes: int
    private_name_pattern: str
    """A file or folder whose whole name matches is never read, as it may hold a secret."""
    key_name_pattern: str
    """A file whose whole name matches is read, and may be a key. Ask before sending it."""


class FolderEvalFile(Output):
    path: str
    """Of the file, or of a folder of cases."""
    suite_id: str
    suite_name: str
    case_count: int
    """Of the suite, which keeps the cases that were added to it by hand."""
    kind: KindName | None
    """The kind of run that suits the suite. Null if it has no case that can run."""
    repeats: int | None
    """As the file asks."""
    account: Account
    summary: str
    """The account, in a sentence."""
    advice: list[Advice]


class FolderSkill(Output):
    path: str
    skill: StoredSkill
    eval_files: list[FolderEvalFile]
    warnings: list[str]
    """About its eval files."""


class SkillAtVersion(Output):
    id: str
    version: int


class FolderRun(Output):
    skill: SkillAtVersion
    suite_id: str
    optional: bool


class FolderBatch(Output):
    """The body for `POST /v1/batches`, once each run has been given its `models`."""

    runs: list[FolderRun]
    webhook: Literal["batch", "runs"]


class FolderImport(Output):
    stored: bool
    """False if there are `wanted_paths`, or `changes` without `overwrite`. Nothing was stored."""
    wanted_paths: list[str] = []
    """Send the request again, with these of its `other_paths` added to its `files`."""
    changes: list[str] = []
    """A sentence on each stored skill or suite that the folder replaces, or would."""
    name: str = ""
    """The folder's."""
    skills: list[FolderSkill] = []
    broken: list[str] = []
    """Why each skill that could not be read or stored could not."""
    warnings: list[str] = []
    project_settings: dict[str, JsonValue] = {}
    """What the folder's skillgrid.toml says, as fields of a run. `budget_usd` is for the batch."""
    batch: FolderBatch | None = None
    """What `skillgrid run` would start. Null if no skill has a case."""
