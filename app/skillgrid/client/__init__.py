"""A typed client of the API. Importing it loads nothing of the server."""

from skillgrid.client.asynchronous import AsyncClient
from skillgrid.client.blocking import Client
from skillgrid.client.errors import CostConfirmationRequired, Unreachable
from skillgrid.comparisons.schemas import Comparison
from skillgrid.doctor.schemas import Checkup, CheckupFinding
from skillgrid.events.schemas import (
    Event,
    RunDiagnosed,
    RunScored,
    RunStarted,
    TrialAnswered,
    TrialFinished,
    TrialStarted,
)
from skillgrid.jobs.schemas import DoctorRequest, Job, ModelCheckup
from skillgrid.kit.problems import Problem
from skillgrid.kit.terms import Outcome, RunStatus
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.schemas import Cell, Run, Trial, TrialDetail
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import Result
from skillgrid.skills.preview_schemas import ProgramPreview, ProgramPreviewRequest
from skillgrid.spending.schemas import Estimate
from skillgrid.work.events import RunFinished, StepFinished

__all__ = [
    "AsyncClient",
    "Cell",
    "Checkup",
    "CheckupFinding",
    "Client",
    "Comparison",
    "CostConfirmationRequired",
    "DoctorRequest",
    "Estimate",
    "Event",
    "Job",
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
    "StepFinished",
    "Trial",
    "TrialAnswered",
    "TrialDetail",
    "TrialFinished",
    "TrialStarted",
    "Unreachable",
]
