"""The client, for code that is not async."""

import asyncio
import os
import threading
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from concurrent.futures import CancelledError
from functools import wraps
from typing import Concatenate, ParamSpec, Self, TypeVar

from skillgrid.client.asynchronous import AsyncClient

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _blocking(
    method: Callable[Concatenate[AsyncClient, _P], Awaitable[_T]],
) -> Callable[Concatenate["Client", _P], _T]:
    @wraps(method)
    def call(client: "Client", /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return client._run(lambda: method(client._client, *args, **kwargs))

    return call


def _iterating(
    method: Callable[Concatenate[AsyncClient, _P], AsyncGenerator[_T, None]],
) -> Callable[Concatenate["Client", _P], Generator[_T, None, None]]:
    @wraps(method)
    def call(client: "Client", /, *args: _P.args, **kwargs: _P.kwargs) -> Generator[_T, None, None]:
        # If it is left unfinished, the loop closes it.
        items = method(client._client, *args, **kwargs)
        while (item := client._run(lambda: anext(items, None))) is not None:
            yield item

    return call


class Client:
    """A blocking client with the methods of AsyncClient. Threads and notebooks may share it."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        """Default to `SKILLGRID_SERVER`, or else the local server, and to `SKILLGRID_TOKEN`."""
        self._client = AsyncClient(url, token)
        self.url = self._client.url
        self._loop = asyncio.new_event_loop()
        self._process_id = os.getpid()
        self._thread = threading.Thread(
            target=_serve, args=(self._loop, self._client), name="skillgrid-client", daemon=True
        )
        self._thread.start()
        self._stop = weakref.finalize(self, self._loop.call_soon_threadsafe, self._loop.stop)
        self._stop.atexit = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop()
        self._thread.join()

    create_estimate = _blocking(AsyncClient.create_estimate)
    create_run = _blocking(AsyncClient.create_run)
    get_run = _blocking(AsyncClient.get_run)
    cancel_run = _blocking(AsyncClient.cancel_run)
    estimate_batch = _blocking(AsyncClient.estimate_batch)
    create_batch = _blocking(AsyncClient.create_batch)
    get_batch = _blocking(AsyncClient.get_batch)
    cancel_batch = _blocking(AsyncClient.cancel_batch)
    retry_batch = _blocking(AsyncClient.retry_batch)
    delete_batch = _blocking(AsyncClient.delete_batch)
    export_batch = _blocking(AsyncClient.export_batch)
    wait_for_batch = _blocking(AsyncClient.wait_for_batch)
    list_batches = _iterating(AsyncClient.list_batches)
    get_job = _blocking(AsyncClient.get_job)
    cancel_job = _blocking(AsyncClient.cancel_job)
    get_accepted_suggestions = _blocking(AsyncClient.get_accepted_suggestions)
    accept_suggestions = _blocking(AsyncClient.accept_suggestions)
    list_cells = _blocking(AsyncClient.list_cells)
    list_trials = _blocking(AsyncClient.list_trials)
    get_trial = _blocking(AsyncClient.get_trial)
    export_run = _blocking(AsyncClient.export_run)
    compare_runs = _blocking(AsyncClient.compare_runs)
    create_program_preview = _blocking(AsyncClient.create_program_preview)
    get_checkup = _blocking(AsyncClient.get_checkup)
    estimate_try_models = _blocking(AsyncClient.estimate_try_models)
    try_models = _blocking(AsyncClient.try_models)
    import_skills = _blocking(AsyncClient.import_skills)
    find_skill = _blocking(AsyncClient.find_skill)
    download_version = _blocking(AsyncClient.download_version)
    diff_versions = _blocking(AsyncClient.diff_versions)
    find_suite = _blocking(AsyncClient.find_suite)
    list_statuses = _blocking(AsyncClient.list_statuses)
    report_status = _blocking(AsyncClient.report_status)
    lint_folder = _blocking(AsyncClient.lint_folder)
    estimate_find_collisions = _blocking(AsyncClient.estimate_find_collisions)
    find_collisions = _blocking(AsyncClient.find_collisions)
    estimate_assess_skill = _blocking(AsyncClient.estimate_assess_skill)
    assess_skill = _blocking(AsyncClient.assess_skill)
    estimate_trim_skill = _blocking(AsyncClient.estimate_trim_skill)
    trim_skill = _blocking(AsyncClient.trim_skill)
    create_schedule = _blocking(AsyncClient.create_schedule)
    list_schedules = _blocking(AsyncClient.list_schedules)
    get_schedule = _blocking(AsyncClient.get_schedule)
    update_schedule = _blocking(AsyncClient.update_schedule)
    pause_schedule = _blocking(AsyncClient.pause_schedule)
    resume_schedule = _blocking(AsyncClient.resume_schedule)
    delete_schedule = _blocking(AsyncClient.delete_schedule)
    fire_schedule = _blocking(AsyncClient.fire_schedule)
    accept_drift = _blocking(AsyncClient.accept_drift)
    list_firings = _iterating(AsyncClient.list_firings)
    wait = _blocking(AsyncClient.wait)
    wait_for_job = _blocking(AsyncClient.wait_for_job)
    follow = _iterating(AsyncClient.follow)
    get = _blocking(AsyncClient.get)
    items = _iterating(AsyncClient.items)
    post = _blocking(AsyncClient.post)
    patch = _blocking(AsyncClient.patch)
    send = _blocking(AsyncClient.send)

    def _run(self, start: Callable[[], Awaitable[_T]]) -> _T:
        async def work() -> _T:
            return await start()

        if os.getpid() != self._process_id:
            raise RuntimeError("A client cannot cross a fork. Make one in each process.")
        if not self._stop.alive:
            raise RuntimeError("The client is closed.")
        future = asyncio.run_coroutine_threadsafe(work(), self._loop)
        try:
            return future.result()
        except CancelledError:
            raise RuntimeError("The client is closed.") from None
        finally:
            future.cancel()  # After Ctrl-C, nobody is waiting for it.


def _serve(loop: asyncio.AbstractEventLoop, client: AsyncClient) -> None:
    # On its way out, the runner closes unfinished generators.
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()
        if tasks := asyncio.all_tasks(loop):
            for task in tasks:
                task.cancel()
            runner.run(asyncio.wait(tasks))
        runner.run(client.close())
