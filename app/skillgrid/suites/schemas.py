from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationError

from skillgrid.cases.advice import Advice
from skillgrid.cases.case import Case, Checks, FollowUps, Key, Seconds, Share, UserFacts
from skillgrid.cases.checks.fields import Text
from skillgrid.eval_formats.account import Account
from skillgrid.formats.file_map import FileMap
from skillgrid.formats.packages import Packages, PackagesField
from skillgrid.formats.paths import relative_path
from skillgrid.kit.problems import Invalid
from skillgrid.kit.schema import Input, Output
from skillgrid.kit.terms import Arm, KindName
from skillgrid.skills.schemas import Label

Repeats = Annotated[int, Field(ge=1, le=1000)]


class SuiteSource(Input):
    """The eval file that a suite was read from, for the patches that graduation gives."""

    path: Annotated[str, AfterValidator(relative_path)]
    """In its repository."""
    text: str | None = None
    """As it is, line ends and all. Null if it is not UTF-8."""


class SuiteCreate(Input):
    name: Label
    """Unique within the skill."""
    cases: list[Case] = []
    setup: FileMap = {}
    """The overlay that every workspace starts from."""
    packages: PackagesField = Packages()
    """Installed for every trial, with the skill's own. A list is for Python."""


class SuiteUpdate(Input):
    """What is left out stays as it is."""

    name: Label | None = None
    cases: list[Case] | None = None
    """Replaces them all. One without a key of its own keeps that of the case that it plainly is."""
    setup: FileMap | None = None
    packages: PackagesField | None = None
    repeats: Repeats | None = None
    """The default for its runs."""
    kind: KindName | None = None
    """The kind of run that its eval file asks for."""
    source: SuiteSource | None = None
    from_file: bool = False
    """Take `cases` as an import does, keeping the cases that were added by hand."""
    pinned_run_id: str | None = None
    """The run that later ones are compared with. Null unpins."""


class SuiteChoice(Input):
    """What a suite is to be given."""

    cases: list[Case] = []
    setup: FileMap = {}
    packages: PackagesField = Packages()
    repeats: Repeats | None = None
    kind: KindName | None = None
    reuse: bool = True
    """False asks for a new suite, whatever the skill has."""


class CaseUpdate(Input):
    """What is left out stays as it is. The key never changes."""

    prompt: Text = ""
    should_trigger: bool | None = None
    checks: Checks = []
    expected_output: Text | None = None
    follow_ups: FollowUps = []
    user: UserFacts | None = None
    files: FileMap = {}
    setup: FileMap = {}
    max_seconds: Seconds | None = None
    tags: list[str] = []
    inputs: dict[str, str] = {}
    advisory: bool | None = None
    threshold: Share | None = None

    def applied_to(self, case: Case) -> Case:
        changes = {
            name: getattr(self, name)
            for name in self.model_fields_set & CaseUpdate.model_fields.keys()
        }
        missing = [path for path in case.missing_files if path not in self.files]
        try:
            return case.edited(**changes, missing_files=missing)
        except ValidationError as error:
            raise Invalid("invalid_request", f"{error.errors()[0]['msg']}.") from None


class CaseOrder(Input):
    case_keys: list[str]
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
    packages: Packages = Packages()
    repeats: int | None
    kind: KindName | None = None
    """The kind of run that its eval file asks for."""
    source_path: str | None
    file_keys: list[str]
    """The cases that an eval file owns."""


class ImportedSuite(Suite):
    warnings: list[str]
    """What in the file could not be used as it was meant."""
    advice: list[Advice]
    account: Account


class ReadSuite(Output):
    cases: list[Case]
    setup: FileMap
    packages: Packages = Packages()
    repeats: int | None = None
    warnings: list[str]
    account: Account
    kind: KindName | None = None
    """The kind of run that the file asks for."""
    suitable_kind: KindName | None = None
    """The kind for one run of these cases, with `arms` and `advisory`. Null if none can run."""
    arms: list[Arm] | None = None
    advisory: bool | None = None
    ungradable_keys: list[str] = []
    """The cases that such a run must leave out, as it has nothing to grade them on."""
    missing_files: list[str] = []
    """The fixtures that cases name, and that did not come with the file."""


class SharedImport(Output):
    suites: list[SuiteSummary]
    unplaced: dict[str, list[str]]
    """The keys of the cases that found no stored asset, by the tag that names it, or `untagged`."""
    warnings: list[str]
    account: Account


class AddedCase(Output):
    suite_id: str
    case: Case
