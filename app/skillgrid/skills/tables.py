from datetime import datetime

from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from skillgrid.kit.terms import SkillType
from skillgrid.projects.tables import InProject
from skillgrid.storage.columns import Table, now


class SkillRow(InProject, Table):
    __tablename__ = "skills"
    __table_args__ = (UniqueConstraint("project_id", "slug", "type"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    slug: Mapped[str]
    type: Mapped[SkillType]
    current_version: Mapped[int]


class VersionRow(Table):
    __tablename__ = "versions"
    __table_args__ = (
        UniqueConstraint("skill_id", "number"),
        UniqueConstraint("skill_id", "digest"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    skill_id: Mapped[str] = mapped_column(ForeignKey("skills.id", ondelete="CASCADE"))
    number: Mapped[int]
    digest: Mapped[str]
    name: Mapped[str]
    description: Mapped[str]
    warnings: Mapped[list[str]] = mapped_column(JSON)
    created_at: Mapped[datetime] = mapped_column(default=now)


class FileRow(Table):
    __tablename__ = "version_files"

    version_id: Mapped[str] = mapped_column(
        ForeignKey("versions.id", ondelete="CASCADE"), primary_key=True
    )
    path: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]
