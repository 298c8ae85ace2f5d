from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from skillgrid.connections.schemas import ConnectionModel
from skillgrid.projects.tables import InProject
from skillgrid.storage.columns import Table
from skillgrid.storage.documents import VersionedJson


class ConnectionRow(InProject, Table):
    __tablename__ = "connections"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    base_url: Mapped[str | None]
    sealed_api_key: Mapped[str | None]
    models: Mapped[list[ConnectionModel]] = mapped_column(
        VersionedJson("connection_models", list[ConnectionModel])
    )
    concurrency: Mapped[int | None]
