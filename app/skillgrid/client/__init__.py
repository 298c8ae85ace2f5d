"""A typed client of the API. Importing it loads nothing of the server."""

from skillgrid.batches.requests import BatchRequest, BatchRunRequest
from skillgrid.batches.schemas import Batch, BatchEstimate, BatchReport
from skillgrid.client.asynchronous import AsyncClient
from skillgrid.client.blocking import Client
from skillgrid.client.errors import CostConfirmationRequired, Unreachable
from skillgrid.client.replies import as_json
from skillgrid.client.unknown import UnknownCheck, UnknownEvent, UnknownResult
from skillgrid.comparisons.schemas import Comparison
from skillgrid.doctor.schemas import Checkup, CheckupFinding
from skillgrid.events.batch_events import BatchProgressed, BatchRunFinished, BatchStarted
from skillgrid.events.schemas import (
    Event,
    RunDiagnosed,
    RunScored,
    RunStarted,
    TrialAnswered,
    TrialFinished,
    TrialStarted,
)
from skillgrid.jobs.experiments.requests import AssessRequest, TrimRequest
from skillgrid.jobs.schemas import CollisionsRequest, DoctorRequest, Job, ModelCheckup
from skillgrid.kit.problems import Problem
from skillgrid.kit.terms import Outcome, RunStatus
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.schemas import Cell, Run, Trial, TrialDetail
from skillgrid.schedules.schemas import Firing, Schedule, ScheduleCreate, ScheduleUpdate
from skillgrid.scoring.collision_schemas import Collisions
from skillgrid.scoring.drift.schemas import Drift
from skillgrid.scoring.model_change_schemas import ModelChange
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import Result
from skillgrid.skills.preview_schemas import ProgramPreview, ProgramPreviewRequest
from skillgrid.skills.schemas import StoredSkill, VersionDiff
from skillgrid.spending.schemas import Estimate
from skillgrid.status.lint_schemas import FolderLint, FolderLintRequest
from skillgrid.status.schemas import SkillStatus, StatusRequest
from skillgrid.suites.import_schemas import ImportedSkill, SkillImportRequest
from skillgrid.suites.schemas import Suite
from skillgrid.work.events import RunFinished, RunWaiting, StepFinished

__all__ = [
    "AssessRequest",
    "AsyncClient",
    "Batch",
    "BatchEstimate",
    "BatchProgressed",
    "BatchReport",
    "BatchRequest",
    "BatchRunFinished",
    "BatchRunRequest",
    "BatchStarted",
    "Cell",
    "Checkup",
    "CheckupFinding",
    "Client",
    "Collisions",
    "CollisionsRequest",
    "Comparison",
    "CostConfirmationRequired",
    "DoctorRequest",
    "Drift",
    "Estimate",
    "Event",
    "Firing",
    "FolderLint",
    "FolderLintRequest",
    "ImportedSkill",
    "Job",
    "ModelChange",
    "ModelCheckup",
    "Outcome",
    "Problem",
    "ProgramPreview",
    "ProgramPreviewRequest",
    "Report",
    "Result",
    "Run",
    "RunDiagnosed",
    "RunFinished",
    "RunRequest",
    "RunScored",
    "RunStarted",
    "RunStatus",
    "RunWaiting",
    "Schedule",
    "ScheduleCreate",
    "ScheduleUpdate",
    "SkillImportRequest",
    "SkillStatus",
    "StatusRequest",
    "StepFinished",
    "StoredSkill",
    "Suite",
    "Trial",
    "TrialAnswered",
    "TrialDetail",
    "TrialFinished",
    "TrialStarted",
    "TrimRequest",
    "UnknownCheck",
    "UnknownEvent",
    "UnknownResult",
    "Unreachable",
    "VersionDiff",
    "as_json",
]
