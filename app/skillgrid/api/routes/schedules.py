"""Routes for schedules."""

from skillgrid.api.requests import json_router

router = json_router("/v1", "Schedules")
