from sqlalchemy.orm import Mapped, mapped_column

from skillgrid.batches.schemas import BatchPlan, BatchReport
from skillgrid.storage.documents import VersionedJson
from skillgrid.work.schemas import WorkType
from skillgrid.work.tables import WorkRow


class BatchRow(WorkRow):
    """It makes no call of its own. Its spend and progress are the sums of its runs'."""

    __mapper_args__ = {"polymorphic_identity": WorkType.BATCH}

    # `plan` and `report` are the names of a run's columns, in the same table.
    contents: Mapped[BatchPlan] = mapped_column(
        "batch_plan", VersionedJson("batch_plan", BatchPlan), nullable=True
    )
    summary: Mapped[BatchReport | None] = mapped_column(
        "batch_report", VersionedJson("batch_report", BatchReport)
    )

    @property
    def model_names(self) -> list[str]:
        return list({line.model for line in self.estimate.breakdown})

    @property
    def allow_unpriced(self) -> bool:
        return self.contents.allow_unpriced

    @property
    def lanes(self) -> int:
        return max(1, min(self.contents.concurrency, self.progress.total))

    @property
    def target_thinking_tokens(self) -> int:
        return 0

    @property
    def auto_models(self) -> list[str]:
        return []
