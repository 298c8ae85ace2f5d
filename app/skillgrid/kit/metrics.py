"""Prometheus metrics. No label names anything of a project's, so they need no token."""

from prometheus_client import Counter, Gauge, Histogram

REQUEST_SECONDS = Histogram(
    "skillgrid_http_request_seconds", "HTTP requests.", ["method", "route", "status"]
)
OPEN_STREAMS = Gauge("skillgrid_open_streams", "Event streams that are being read.")
ACTIVE_RUNS = Gauge("skillgrid_active_runs", "Unfinished runs in the database.", ["status"])
RUNS = Counter("skillgrid_runs", "Runs that this process ended.", ["status"])
TRIALS = Counter("skillgrid_trials", "Trials that this process finished.", ["outcome"])
CALL_SECONDS = Histogram(
    "skillgrid_call_seconds",
    "Model calls that were answered.",
    ["role"],
    buckets=(0.25, 0.5, 1, 2, 5, 10, 20, 40, 80, 160, 320),
)
CALL_FAULTS = Counter("skillgrid_call_faults", "Tries at a model call that failed.", ["code"])
COST_USD = Counter("skillgrid_cost_usd", "The known cost of model calls.")
WEBHOOK_TRIES = Counter("skillgrid_webhook_tries", "Tries at a webhook delivery.", ["status"])
