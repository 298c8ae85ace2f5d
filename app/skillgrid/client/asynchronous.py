"""The client itself. `Client` runs this one in a thread."""

import asyncio
import json
import os
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from functools import partial
from http import HTTPStatus
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
from httpx_sse import EventSource
from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from skillgrid.batches.requests import BatchRequest
from skillgrid.batches.schemas import Batch, BatchEstimate
from skillgrid.client.errors import Unreachable, raise_for_problem
from skillgrid.comparisons.schemas import Comparison
from skillgrid.doctor.schemas import Checkup
from skillgrid.events.schemas import EVENT_TYPES, Event
from skillgrid.jobs.schemas import DoctorRequest, Job
from skillgrid.kit.problems import Problem
from skillgrid.kit.schema import Page
from skillgrid.outbound.addresses import is_loopback
from skillgrid.runs.requests import RetryRequest, RunRequest
from skillgrid.runs.schemas import Cell, Run, Trial, TrialDetail
from skillgrid.skills.preview_schemas import ProgramPreview, ProgramPreviewRequest
from skillgrid.spending.schemas import Estimate
from skillgrid.work.events import RunFinished

DEFAULT_URL = "http://127.0.0.1:8000"
# The server pings an idle stream every 15 seconds.
_TIMEOUT = httpx.Timeout(60, connect=5)
# Every run of a batch is planned before the reply comes.
_POST_TIMEOUT = httpx.Timeout(600, connect=5)
_PAUSE_SECONDS = 0.5
_PATIENCE_SECONDS = 60
_EVENT: TypeAdapter[Event] = TypeAdapter(Event)
_Shape = TypeVar("_Shape", bound=BaseModel)
_segment = partial(quote, safe="")


def is_job_id(work_id: str) -> bool:
    return work_id.startswith("job_")


def is_batch_id(work_id: str) -> bool:
    return work_id.startswith("batch_")


def path_of(work_id: str) -> str:
    """Return the path of a run, a job or a batch."""
    if is_batch_id(work_id):
        return _batch_path(work_id)
    return _job_path(work_id) if is_job_id(work_id) else _run_path(work_id)


def shape_of(work_id: str) -> type[Run | Job | Batch]:
    if is_batch_id(work_id):
        return Batch
    return Job if is_job_id(work_id) else Run


def _batch_path(batch_id: str) -> str:
    return f"/v1/batches/{_segment(batch_id)}"


def _job_path(job_id: str) -> str:
    return f"/v1/jobs/{_segment(job_id)}"


def _run_path(run_id: str) -> str:
    return f"/v1/runs/{_segment(run_id)}"


class AsyncClient:
    """A client of the API. Its methods are named as the operations are in the OpenAPI document."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        """Default to `SKILLGRID_SERVER`, or else the local server, and to `SKILLGRID_TOKEN`."""
        self.url = (url or os.environ.get("SKILLGRID_SERVER") or DEFAULT_URL).rstrip("/")
        token = (os.environ.get("SKILLGRID_TOKEN", "") if token is None else token).strip()
        if not _fits_a_header(token):
            raise Problem("invalid_token", "The token holds characters that no token has.")
        try:
            self._http = httpx.AsyncClient(
                base_url=self.url,
                headers={"Authorization": f"Bearer {token}"} if token else {},
                timeout=_TIMEOUT,
                # A stream holds its connection, so a limit would leave further requests waiting.
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
                # A proxy in the environment cannot reach this machine's loopback.
                trust_env=not is_loopback(httpx.URL(self.url).host),
            )
        except httpx.InvalidURL as error:
            raise Unreachable(self.url, error) from None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def create_estimate(self, request: RunRequest | Mapping[str, Any]) -> Estimate:
        """Price a run, spending nothing."""
        return await self.post("/v1/estimates", Estimate, request)

    async def create_run(
        self, request: RunRequest | Mapping[str, Any], *, idempotency_key: str | None = None
    ) -> Run:
        """Start a run, or raise CostConfirmationRequired. With a key, it is safe to repeat."""
        return await self.post("/v1/runs", Run, request, idempotency_key=idempotency_key)

    async def get_run(self, run_id: str) -> Run:
        return await self.get(_run_path(run_id), Run)

    async def cancel_run(self, run_id: str) -> Run:
        return await self.post(f"{_run_path(run_id)}/cancel", Run)

    async def estimate_batch(self, request: BatchRequest | Mapping[str, Any]) -> BatchEstimate:
        """Price a batch and see which runs it would be, spending nothing."""
        return await self.post("/v1/batches/estimate", BatchEstimate, request)

    async def create_batch(
        self, request: BatchRequest | Mapping[str, Any], *, idempotency_key: str | None = None
    ) -> Batch:
        """Start a batch, or raise CostConfirmationRequired. With a key, it is safe to repeat."""
        return await self.post("/v1/batches", Batch, request, idempotency_key=idempotency_key)

    async def get_batch(self, batch_id: str) -> Batch:
        return await self.get(_batch_path(batch_id), Batch)

    def list_batches(
        self, *, status: str | None = None, schedule_id: str | None = None
    ) -> AsyncGenerator[Batch, None]:
        """Yield batches, newest first."""
        return self.items("/v1/batches", Batch, status=status, schedule_id=schedule_id)

    async def cancel_batch(self, batch_id: str) -> Batch:
        return await self.post(f"{_batch_path(batch_id)}/cancel", Batch)

    async def retry_batch(
        self,
        batch_id: str,
        request: RetryRequest | Mapping[str, Any] | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> Batch:
        path = f"{_batch_path(batch_id)}/retry"
        return await self.post(path, Batch, request, idempotency_key=idempotency_key)

    async def export_batch(self, batch_id: str, format: str) -> bytes:  # noqa: A002
        path = f"{_batch_path(batch_id)}/export"
        return (await self.send("GET", path, query={"format": format})).content

    async def wait_for_batch(self, batch_id: str, *, timeout_seconds: float | None = None) -> Batch:
        """Return the batch once it has ended. After a TimeoutError, the batch goes on."""
        await self._until_ended(_batch_path(batch_id), timeout_seconds)
        return await self.get_batch(batch_id)

    async def get_job(self, job_id: str) -> Job:
        return await self.get(_job_path(job_id), Job)

    async def cancel_job(self, job_id: str) -> Job:
        return await self.post(f"{_job_path(job_id)}/cancel", Job)

    async def list_cells(self, run_id: str) -> list[Cell]:
        return [cell async for cell in self.items(f"{_run_path(run_id)}/cells", Cell)]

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
        return [each async for each in self.items(f"{_run_path(run_id)}/trials", Trial, **filters)]

    async def get_trial(self, trial_id: str) -> TrialDetail:
        return await self.get(f"/v1/trials/{_segment(trial_id)}", TrialDetail)

    async def export_run(self, run_id: str, format: str) -> bytes:  # noqa: A002
        response = await self.send("GET", f"{_run_path(run_id)}/export", query={"format": format})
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
        await self._until_ended(_run_path(run_id), timeout_seconds)
        return await self.get_run(run_id)

    async def wait_for_job(self, job_id: str, *, timeout_seconds: float | None = None) -> Job:
        await self._until_ended(_job_path(job_id), timeout_seconds)
        return await self.get_job(job_id)

    async def _until_ended(self, path: str, timeout_seconds: float | None) -> None:
        async with asyncio.timeout(timeout_seconds):
            async for _ in self._follow(path, 0, _PATIENCE_SECONDS):
                pass

    def follow(
        self, work_id: str, /, *, after: int = 0, patience_seconds: float = _PATIENCE_SECONDS
    ) -> AsyncGenerator[Event, None]:
        """Yield each event, once and in order, until the last.

        This reconnects by itself, and raises Unreachable once the server has been away too long.
        """
        return self._follow(path_of(work_id), after, patience_seconds)

    async def _follow(
        self, path: str, after: int, patience_seconds: float
    ) -> AsyncGenerator[Event, None]:
        away_since = None
        while True:
            try:
                async with aclosing(await self._open_stream(path, after)) as response:
                    if response.status_code == HTTPStatus.NO_CONTENT:
                        return
                    away_since = None
                    async for sent in EventSource(response).aiter_sse():
                        after = int(sent.id or after)
                        # A later server may send types that this client does not know.
                        if sent.event in EVENT_TYPES:
                            event = _EVENT.validate_json(sent.data, extra="ignore")
                            yield event
                            if isinstance(event, RunFinished):
                                return
            except (Unreachable, httpx.TransportError) as error:
                away_since = away_since or time.monotonic()
                if time.monotonic() - away_since >= patience_seconds:
                    raise self._unreachable(error) from None
            await asyncio.sleep(_PAUSE_SECONDS)

    async def get(self, path: str, shape: type[_Shape], /, **query: Any) -> _Shape:
        return _read(await self.send("GET", path, query=query), shape)

    async def items(
        self, path: str, shape: type[_Shape], /, **query: Any
    ) -> AsyncGenerator[_Shape, None]:
        """Yield every item of a list, fetching a page at a time."""
        query = {"limit": 500, **query}
        while True:
            page = await self.get(path, Page[Any], **query)
            for item in page.items:
                yield shape.model_validate(item, extra="ignore")
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    async def post(
        self,
        path: str,
        shape: type[_Shape],
        body: object = None,
        *,
        idempotency_key: str | None = None,
    ) -> _Shape:
        if idempotency_key and not _fits_a_header(idempotency_key):
            raise Problem("invalid_request", "An idempotency key must be printable ASCII.")
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        return _read(await self.send("POST", path, body=body, headers=headers), shape)

    async def patch(self, path: str, shape: type[_Shape], body: object) -> _Shape:
        return _read(await self.send("PATCH", path, body=body), shape)

    async def send(
        self,
        method: str,
        path: str,
        *,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        query: Mapping[str, Any] | None = None,
    ) -> httpx.Response:
        """Send any request. A body of bytes goes as it is, and any other as JSON."""
        if not (body is None or isinstance(body, bytes)):
            # Escaped to ASCII, so that the server gets to name any character that it refuses.
            body = json.dumps(body, default=_as_json).encode()
            headers = {"Content-Type": "application/json", **(headers or {})}
        params = {name: value for name, value in (query or {}).items() if value is not None} or None
        request = self._http.build_request(
            method,
            path,
            content=body,
            headers=headers,
            params=params,
            timeout=_POST_TIMEOUT if method == "POST" else _TIMEOUT,
        )
        return await self._exchange(request, stream=False)

    async def _open_stream(self, path: str, after: int) -> httpx.Response:
        headers = {"Last-Event-ID": str(after)}
        request = self._http.build_request("GET", f"{path}/events", headers=headers)
        return await self._exchange(request, stream=True)

    async def _exchange(self, request: httpx.Request, *, stream: bool) -> httpx.Response:
        try:
            response = await self._transmit(request, stream=stream)
            try:
                await raise_for_problem(response, self.url)
            except BaseException:
                await response.aclose()
                raise
        except httpx.TransportError as error:
            raise self._unreachable(error) from None
        return response

    async def _transmit(self, request: httpx.Request, *, stream: bool) -> httpx.Response:
        if request.method == "GET" or "Idempotency-Key" in request.headers:
            # A proxy may close an idle connection just as it is used again.
            with suppress(httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
                return await self._http.send(request, stream=stream)
        return await self._http.send(request, stream=stream)

    def _unreachable(self, error: Exception) -> Unreachable:
        if isinstance(error, Unreachable):
            return error
        return Unreachable(self.url, str(error) or type(error).__name__)


def _read(response: httpx.Response, shape: type[_Shape]) -> _Shape:
    # Shapes that requests share are strict, and a later server may have added to them.
    return shape.model_validate_json(response.content, extra="ignore")


def _fits_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _as_json(value: object) -> Any:
    return dict(value) if isinstance(value, Mapping) else to_jsonable_python(value, by_alias=True)
