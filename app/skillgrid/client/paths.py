"""Where the API keeps a run, a job or a batch, by its id."""

from functools import partial
from urllib.parse import quote

from skillgrid.batches.schemas import Batch
from skillgrid.jobs.schemas import Job
from skillgrid.runs.schemas import Run

segment = partial(quote, safe="")


def is_job_id(work_id: str) -> bool:
    return work_id.startswith("job_")


def is_batch_id(work_id: str) -> bool:
    return work_id.startswith("batch_")


def path_of(work_id: str) -> str:
    """Return the path of a run, a job or a batch."""
    if is_batch_id(work_id):
        return batch_path(work_id)
    return job_path(work_id) if is_job_id(work_id) else run_path(work_id)


def shape_of(work_id: str) -> type[Run | Job | Batch]:
    if is_batch_id(work_id):
        return Batch
    return Job if is_job_id(work_id) else Run


def batch_path(batch_id: str) -> str:
    return f"/v1/batches/{segment(batch_id)}"


def job_path(job_id: str) -> str:
    return f"/v1/jobs/{segment(job_id)}"


def run_path(run_id: str) -> str:
    return f"/v1/runs/{segment(run_id)}"
