from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from skillgrid.cases.case import Case
from skillgrid.formats.file_map import FileMap
from skillgrid.formats.packages import Packages
from skillgrid.kit.terms import KindName
from skillgrid.projects.tables import InProject
from skillgrid.storage.columns import Table
from skillgrid.storage.documents import VersionedJson
from skillgrid.suites.schemas import SuiteSource


class SuiteRow(InProject, Table):
    __tablename__ = "suites"
    __table_args__ = (UniqueConstraint("skill_id", "name"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    skill_id: Mapped[str] = mapped_column(ForeignKey("skills.id", ondelete="CASCADE"))
    name: Mapped[str]
    # Not a foreign key, as runs refer to suites. Deleting the run clears it.
    pinned_run_id: Mapped[str | None]
    # The cases that the last import brought. The next may remove only these.
    file_keys: Mapped[list[str]] = mapped_column(JSON, default=list)
    case_count: Mapped[int]
    cases: Mapped[list[Case]] = mapped_column(VersionedJson("cases", list[Case]))
    setup: Mapped[FileMap] = mapped_column(VersionedJson("files", FileMap))
    packages: Mapped[Packages] = mapped_column(VersionedJson("packages", Packages))
    repeats: Mapped[int | None]
    # The kind of run that its eval file asks for.
    kind: Mapped[KindName | None]
    source: Mapped[SuiteSource | None] = mapped_column(VersionedJson("suite_source", SuiteSource))

    @property
    def source_path(self) -> str | None:
        return self.source.path if self.source else None
