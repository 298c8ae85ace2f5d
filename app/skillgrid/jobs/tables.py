from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from skillgrid.jobs.headlines import headline_of
from skillgrid.jobs.schemas import JobResult, JobSettings
from skillgrid.kit.terms import JobType
from skillgrid.llm.faults import Fault
from skillgrid.runs.schemas import Plan, Resampling
from skillgrid.runs.tables import plan_column, resampling_column
from skillgrid.storage.documents import VersionedJson
from skillgrid.work.schemas import WorkType
from skillgrid.work.tables import WorkRow


class JobRow(WorkRow):
    __mapper_args__ = {"polymorphic_identity": WorkType.JOB}

    job_type: Mapped[JobType] = mapped_column(nullable=True)
    request: Mapped[dict[str, Any] | None] = mapped_column(
        "job_request", VersionedJson("job_request", dict[str, Any])
    )
    settings: Mapped[JobSettings] = mapped_column(
        "job_settings", VersionedJson("job_settings", JobSettings), nullable=True
    )
    result: Mapped[JobResult | None] = mapped_column(
        "job_result", VersionedJson("job_result", JobResult)
    )
    # Only a job that makes trials, itself or by its steps, has a plan.
    plan: Mapped[Plan | None] = plan_column()
    resampling: Mapped[Resampling | None] = resampling_column()

    @property
    def headline(self) -> str | None:
        return headline_of(self.result) if self.result else None

    @property
    def model_names(self) -> list[str]:
        if self.plan:
            return list({*self.plan.model_names(self.resampling), *self.auto_models})
        return self.settings.models or self.auto_models or [self.settings.assistant_model]

    @property
    def allow_unpriced(self) -> bool:
        return self.settings.allow_unpriced

    @property
    def lanes(self) -> int:
        return self.plan.lanes_for(self.progress.total) if self.plan else 1

    @property
    def target_thinking_tokens(self) -> int:
        return self.plan.thinking_tokens if self.plan else 0

    @property
    def auto_models(self) -> list[str]:
        return self.settings.auto_assistant.models if self.settings.auto_assistant else []

    def after_refusal(self, fault: Fault) -> dict[str, Any]:
        assert self.settings.auto_assistant is not None
        auto = self.settings.auto_assistant.after_refusal(fault)
        changes = {"auto_assistant": auto, "assistant_model": auto.models[0]}
        return {"settings": self.settings.model_copy(update=changes)}
