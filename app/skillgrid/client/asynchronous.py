"""The client itself. `Client` runs this one in a thread."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from skillgrid.batches.requests import BatchRequest
from skillgrid.batches.schemas import Batch, BatchEstimate
from skillgrid.client.names import skill_named
from skillgrid.client.paths import batch_path, job_path, run_path, segment
from skillgrid.client.transport import Transport
from skillgrid.comparisons.schemas import Comparison
from skillgrid.doctor.schemas import Checkup
from skillgrid.jobs.choice_schemas import AcceptedSuggestions
from skillgrid.jobs.experiments.requests import AssessRequest, TrimRequest
from skillgrid.jobs.schemas import CollisionsRequest, DoctorRequest, Job
from skillgrid.kit.problems import NotFound
from skillgrid.runs.requests import RetryRequest, RunRequest
from skillgrid.runs.schemas import Cell, Run, Trial, TrialDetail
from skillgrid.schedules.schemas import (
    AcceptedDrift,
    Firing,
    Schedule,
    ScheduleCreate,
    ScheduleUpdate,
)
from skillgrid.skills.preview_schemas import ProgramPreview, ProgramPreviewRequest
from skillgrid.skills.schemas import StoredSkill, VersionDiff
from skillgrid.spending.schemas import Estimate
from skillgrid.status.lint_schemas import FolderLint, FolderLintRequest
from skillgrid.status.schemas import SkillStatus, StatusReport, StatusRequest
from skillgrid.suites.import_schemas import ImportedSkill, SkillImportRequest, SkillImportResult
from skillgrid.suites.schemas import Suite, SuiteSummary


class AsyncClient(Transport):
    """A client of the API. Its methods are named as the operations are in the OpenAPI document."""

    async def create_estimate(self, request: RunRequest | Mapping[str, Any]) -> Estimate:
        """Price a run, spending nothing."""
        return await self.post("/v1/estimates", Estimate, request)

    async def create_run(
        self, request: RunRequest | Mapping[str, Any], *, idempotency_key: str | None = None
    ) -> Run:
        """Start a run, or raise CostConfirmationRequired. With a key, it is safe to repeat."""
        return await self.post("/v1/runs", Run, request, idempotency_key=idempotency_key)

    async def get_run(self, run_id: str) -> Run:
        return await self.get(run_path(run_id), Run)

    async def cancel_run(self, run_id: str) -> Run:
        return await self.post(f"{run_path(run_id)}/cancel", Run)

    async def estimate_batch(self, request: BatchRequest | Mapping[str, Any]) -> BatchEstimate:
        """Price a batch and see which runs it would be, spending nothing."""
        return await self.post("/v1/batches/estimate", BatchEstimate, request)

    async def create_batch(
        self, request: BatchRequest | Mapping[str, Any], *, idempotency_key: str | None = None
    ) -> Batch:
        """Start a batch, or raise CostConfirmationRequired. With a key, it is safe to repeat."""
        return await self.post("/v1/batches", Batch, request, idempotency_key=idempotency_key)

    async def get_batch(self, batch_id: str) -> Batch:
        return await self.get(batch_path(batch_id), Batch)

    def list_batches(
        self, *, status: str | None = None, schedule_id: str | None = None
    ) -> AsyncGenerator[Batch, None]:
        """Yield batches, newest first."""
        return self.items("/v1/batches", Batch, status=status, schedule_id=schedule_id)

    async def cancel_batch(self, batch_id: str) -> Batch:
        return await self.post(f"{batch_path(batch_id)}/cancel", Batch)

    async def retry_batch(
        self,
        batch_id: str,
        request: RetryRequest | Mapping[str, Any] | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> Batch:
        path = f"{batch_path(batch_id)}/retry"
        return await self.post(path, Batch, request, idempotency_key=idempotency_key)

    async def delete_batch(self, batch_id: str) -> None:
        await self.send("DELETE", batch_path(batch_id))

    async def export_batch(self, batch_id: str, format: str) -> bytes:  # noqa: A002
        path = f"{batch_path(batch_id)}/export"
        return (await self.send("GET", path, query={"format": format})).content

    async def wait_for_batch(self, batch_id: str, *, timeout_seconds: float | None = None) -> Batch:
        """Return the batch once it has ended. After a TimeoutError, the batch goes on."""
        await self._until_ended(batch_path(batch_id), timeout_seconds)
        return await self.get_batch(batch_id)

    async def get_job(self, job_id: str) -> Job:
        return await self.get(job_path(job_id), Job)

    async def cancel_job(self, job_id: str) -> Job:
        return await self.post(f"{job_path(job_id)}/cancel", Job)

    async def get_accepted_suggestions(self, job_id: str) -> list[int]:
        """Return the ids to apply: those applied before, else the accepted, else all that fit."""
        return (await self.get(f"{job_path(job_id)}/accepted", AcceptedSuggestions)).suggestion_ids

    async def accept_suggestions(self, job_id: str, suggestion_ids: Sequence[int]) -> None:
        """Choose the suggestions that an apply will take."""
        body = {"suggestion_ids": list(suggestion_ids)}
        await self.send("PUT", f"{job_path(job_id)}/accepted", body=body)

    async def list_cells(self, run_id: str) -> list[Cell]:
        return [cell async for cell in self.items(f"{run_path(run_id)}/cells", Cell)]

    async def list_trials(
        self,
        run_id: str,
        *,
        case_key: str | None = None,
        target: str | None = None,
        arm: str | None = None,
        outcome: str | None = None,
    ) -> list[Trial]:
        filters = {"case_key": case_key, "target": target, "arm": arm, "outcome": outcome}
        return [each async for each in self.items(f"{run_path(run_id)}/trials", Trial, **filters)]

    async def get_trial(self, trial_id: str) -> TrialDetail:
        return await self.get(f"/v1/trials/{segment(trial_id)}", TrialDetail)

    async def export_run(self, run_id: str, format: str) -> bytes:  # noqa: A002
        response = await self.send("GET", f"{run_path(run_id)}/export", query={"format": format})
        return response.content

    async def compare_runs(self, *, head: str, base: str | None = None) -> Comparison:
        """Compare two runs. `base` defaults to the reference run of `head`."""
        return await self.get("/v1/comparisons", Comparison, base=base, head=head)

    async def create_program_preview(
        self, request: ProgramPreviewRequest | Mapping[str, Any]
    ) -> ProgramPreview:
        """Find what a real program lists of some skills, with no key and at no cost."""
        return await self.post("/v1/program-previews", ProgramPreview, request)

    async def get_checkup(self) -> Checkup:
        """Find what works on the server, spending nothing."""
        return await self.get("/v1/doctor", Checkup)

    async def estimate_try_models(
        self, request: DoctorRequest | Mapping[str, Any] | None = None
    ) -> Estimate:
        return await self.post("/v1/doctor/estimate", Estimate, request)

    async def try_models(
        self,
        request: DoctorRequest | Mapping[str, Any] | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> Job:
        """Start the job that tries models' keys, tool calls and structured output."""
        return await self.post("/v1/doctor", Job, request, idempotency_key=idempotency_key)

    async def wait(self, run_id: str, *, timeout_seconds: float | None = None) -> Run:
        """Return the run once it has ended. After a TimeoutError, the run goes on."""
        await self._until_ended(run_path(run_id), timeout_seconds)
        return await self.get_run(run_id)

    async def wait_for_job(self, job_id: str, *, timeout_seconds: float | None = None) -> Job:
        await self._until_ended(job_path(job_id), timeout_seconds)
        return await self.get_job(job_id)

    async def import_skills(
        self, request: SkillImportRequest | Mapping[str, Any]
    ) -> list[ImportedSkill]:
        """Store many skills with their suites. One that is refused has an `error`."""
        return (await self.post("/v1/skills/import", SkillImportResult, request)).skills

    async def find_skill(self, name: str) -> StoredSkill:
        """Return the stored skill of this id or slug, or else the only one of this name."""
        return skill_named([each async for each in self.items("/v1/skills", StoredSkill)], name)

    async def download_version(self, skill_id: str, version: int) -> bytes:
        """Return a version as a zip."""
        path = f"/v1/skills/{segment(skill_id)}/versions/{version}/download"
        return (await self.send("GET", path)).content

    async def diff_versions(
        self, skill_id: str, *, base: int | None = None, head: int | None = None
    ) -> VersionDiff:
        """Compare two versions, by default the current one and the one before it."""
        path = f"/v1/skills/{segment(skill_id)}/diff"
        return await self.get(path, VersionDiff, base=base, head=head)

    async def find_suite(self, skill: str, name: str) -> Suite:
        """Return a skill's suite by its name. The skill is found as by `find_skill`."""
        skill_id = (await self.find_skill(skill)).id
        suites = [each async for each in self.items(f"/v1/skills/{skill_id}/suites", SuiteSummary)]
        if (suite := next((each for each in suites if each.name == name), None)) is None:
            raise NotFound("suite", name)
        return await self.get(f"/v1/suites/{suite.id}", Suite)

    async def list_statuses(self, *, slug: str | None = None) -> list[SkillStatus]:
        """Say where each stored skill stands, calling no model."""
        return [each async for each in self.items("/v1/status", SkillStatus, slug=slug)]

    async def report_status(self, request: StatusRequest | Mapping[str, Any]) -> list[SkillStatus]:
        """Say the same of skills as they are on disk."""
        return (await self.post("/v1/status", StatusReport, request)).skills

    async def lint_folder(self, request: FolderLintRequest | Mapping[str, Any]) -> FolderLint:
        return await self.post("/v1/lint/folder", FolderLint, request)

    async def estimate_find_collisions(
        self, request: CollisionsRequest | Mapping[str, Any]
    ) -> Estimate:
        return await self.post("/v1/collisions/estimate", Estimate, request)

    async def find_collisions(
        self, request: CollisionsRequest | Mapping[str, Any], *, idempotency_key: str | None = None
    ) -> Job:
        """Start the job that finds which skills take each other's requests."""
        return await self.post("/v1/collisions", Job, request, idempotency_key=idempotency_key)

    async def estimate_assess_skill(
        self, skill_id: str, request: AssessRequest | Mapping[str, Any]
    ) -> Estimate:
        return await self.post(f"/v1/skills/{segment(skill_id)}/assess/estimate", Estimate, request)

    async def assess_skill(
        self,
        skill_id: str,
        request: AssessRequest | Mapping[str, Any],
        *,
        idempotency_key: str | None = None,
    ) -> Job:
        """Start the job that says whether a skill is any good, and what to change."""
        path = f"/v1/skills/{segment(skill_id)}/assess"
        return await self.post(path, Job, request, idempotency_key=idempotency_key)

    async def estimate_trim_skill(
        self, suite_id: str, request: TrimRequest | Mapping[str, Any]
    ) -> Estimate:
        return await self.post(f"/v1/suites/{segment(suite_id)}/trim/estimate", Estimate, request)

    async def trim_skill(
        self,
        suite_id: str,
        request: TrimRequest | Mapping[str, Any],
        *,
        idempotency_key: str | None = None,
    ) -> Job:
        """Start the job that finds which sections of the suite's skill make a difference."""
        path = f"/v1/suites/{segment(suite_id)}/trim"
        return await self.post(path, Job, request, idempotency_key=idempotency_key)

    async def create_schedule(self, request: ScheduleCreate | Mapping[str, Any]) -> Schedule:
        return await self.post("/v1/schedules", Schedule, _as_given(request))

    async def list_schedules(self, *, name: str | None = None) -> list[Schedule]:
        return [each async for each in self.items("/v1/schedules", Schedule, name=name)]

    async def get_schedule(self, schedule: str) -> Schedule:
        """Here and below, `schedule` is a name or an id."""
        return await self.get(await self._schedule_path(schedule), Schedule)

    async def update_schedule(
        self, schedule: str, request: ScheduleUpdate | Mapping[str, Any]
    ) -> Schedule:
        return await self.patch(await self._schedule_path(schedule), Schedule, _as_given(request))

    async def pause_schedule(self, schedule: str) -> Schedule:
        return await self.post(f"{await self._schedule_path(schedule)}/pause", Schedule)

    async def resume_schedule(self, schedule: str) -> Schedule:
        return await self.post(f"{await self._schedule_path(schedule)}/resume", Schedule)

    async def delete_schedule(self, schedule: str) -> None:
        await self.send("DELETE", await self._schedule_path(schedule))

    async def fire_schedule(self, schedule: str, *, idempotency_key: str | None = None) -> Batch:
        """Start a firing now. The schedule's next time stays as it is."""
        path = f"{await self._schedule_path(schedule)}/fire"
        return await self.post(path, Batch, idempotency_key=idempotency_key)

    async def list_firings(self, schedule: str) -> AsyncGenerator[Firing, None]:
        """Yield its firings, newest first."""
        async for firing in self.items(f"{await self._schedule_path(schedule)}/firings", Firing):
            yield firing

    async def accept_drift(self, schedule: str, skills: Sequence[str] | None = None) -> list[str]:
        """Take fallen results as the new normal, and return the runs that are now baselines."""
        path = f"{await self._schedule_path(schedule)}/accept"
        return (await self.post(path, AcceptedDrift, {"skills": skills})).run_ids

    async def _schedule_path(self, schedule: str) -> str:
        named = await self.list_schedules(name=schedule)
        if not (named or schedule.startswith("schedule_")):
            raise NotFound("schedule", schedule)
        return f"/v1/schedules/{segment(named[0].id if named else schedule)}"


def _as_given(request: BaseModel | Mapping[str, Any]) -> Mapping[str, Any]:
    """Leave out the fields that were not set, which the server tells from those that are null."""
    if isinstance(request, BaseModel):
        return request.model_dump(mode="json", exclude_unset=True)
    return request
