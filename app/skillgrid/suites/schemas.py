from datetime import datetime

from skillgrid.formats.file_map import FileMap
from skillgrid.schema import Input, Output
from skillgrid.skills.schemas import Label
from skillgrid.suites.cases import Case, Checks, FollowUps, Key, Seconds, Share
from skillgrid.suites.checks import Text


class SuiteCreate(Input):
    name: Label
    """Unique within the skill."""
    cases: list[Case] = []
    setup: FileMap = {}
    """The overlay that every workspace starts from."""


class SuiteUpdate(Input):
    """What is left out stays as it is."""

    name: Label | None = None
    cases: list[Case] | None = None
    """Replaces them all. One without a key of its own keeps that of the case that it plainly is."""
    setup: FileMap | None = None
    from_file: bool = False
    """Take `cases` as an import does, keeping the cases that were added by hand."""
    pinned_run_id: str | None = None
    """The run that later ones are compared with. Null unpins."""


class CaseUpdate(Input):
    """What is left out stays as it is. The key never changes."""

    prompt: Text = ""
    should_trigger: bool | None = None
    checks: Checks = []
    expected_output: Text | None = None
    follow_ups: FollowUps = []
    files: FileMap = {}
    setup: FileMap = {}
    max_seconds: Seconds | None = None
    tags: list[str] = []
    advisory: bool = False
    threshold: Share | None = None

    def applied_to(self, case: Case) -> Case:
        changes = {
            name: getattr(self, name)
            for name in self.model_fields_set & CaseUpdate.model_fields.keys()
        }
        missing = [path for path in case.missing_files if path not in self.files]
        return case.edited(**changes, missing_files=missing)


class CaseOrder(Input):
    keys: list[str]
    """Every key of the suite, once."""


class CaseFromTrial(CaseUpdate):
    """The new case is the trial's own, with these changes."""

    key: Key | None = None
    suite_id: str | None = None
    """Default: the run's suite, or else the skill's suite named `regressions`."""


class SuiteSummary(Output):
    id: str
    skill_id: str
    name: str
    case_count: int
    pinned_run_id: str | None
    created_at: datetime


class Suite(SuiteSummary):
    cases: list[Case]
    setup: FileMap


class Advice(Output):
    code: str
    case_keys: list[str]
    detail: str


class ImportedSuite(Suite):
    warnings: list[str]
    """What in the file could not be used as it was meant."""
    advice: list[Advice]


class AddedCase(Output):
    suite_id: str
    case: Case
