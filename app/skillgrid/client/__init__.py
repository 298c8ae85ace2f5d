"""A typed client of the API. Importing it loads nothing of the server."""

from skillgrid.client.asynchronous import AsyncClient
from skillgrid.client.blocking import Client
from skillgrid.client.errors import CostConfirmationRequired, Unreachable
from skillgrid.problems import Problem
from skillgrid.runs.comparison_schemas import Comparison
from skillgrid.runs.events import Event
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.schemas import Cell, Estimate, Run, Trial, TrialDetail

__all__ = [
    "AsyncClient",
    "Cell",
    "Client",
    "Comparison",
    "CostConfirmationRequired",
    "Estimate",
    "Event",
    "Problem",
    "Run",
    "RunRequest",
    "Trial",
    "TrialDetail",
    "Unreachable",
]
