"""The HTTP API, as the command line uses it."""

import json
import os
from collections.abc import Iterator
from typing import Any, TypeVar

import httpx
from httpx_sse import connect_sse
from pydantic import BaseModel, TypeAdapter

from skillgrid.problems import Problem
from skillgrid.runs.events import Event
from skillgrid.schema import Page

_Shape = TypeVar("_Shape", bound=BaseModel)
_EVENT: TypeAdapter[Event] = TypeAdapter(Event)
# The server pings an idle stream every 15 seconds.
_TIMEOUT = httpx.Timeout(60, connect=5)


def path_of(work_id: str) -> str:
    return f"/v1/{'jobs' if work_id.startswith('job_') else 'runs'}/{work_id}"


class Unreachable(Problem):
    def __init__(self, url: str, cause: object) -> None:
        super().__init__("server_unreachable", f"No Skillgrid server answers at {url}: {cause}")


class Api:
    def __init__(self, url: str, *, local: bool = False) -> None:
        self.url = url
        # From the environment alone, since a command's arguments are visible to all.
        token = os.environ.get("SKILLGRID_TOKEN", "").strip()
        if not (token.isascii() and token.isprintable()):
            raise Problem("invalid_token", "SKILLGRID_TOKEN holds characters that no token has.")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            # A proxy in the environment cannot reach this machine's loopback.
            self._http = httpx.Client(
                base_url=url, headers=headers, timeout=_TIMEOUT, trust_env=not local
            )
        except httpx.InvalidURL as error:
            raise Unreachable(url, error) from None

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, shape: type[_Shape], **params: Any) -> _Shape:
        given = {name: value for name, value in params.items() if value is not None}
        return shape.model_validate_json(self.send("GET", path, params=given).content)

    def post(
        self, path: str, shape: type[_Shape], body: Any = None, method: str = "POST"
    ) -> _Shape:
        # Escaped to ASCII, so that the server gets to name any character that it refuses.
        content, headers = json.dumps(body), {"Content-Type": "application/json"}
        return shape.model_validate_json(
            self.send(method, path, content=content, headers=headers).content
        )

    def items(self, path: str, shape: type[_Shape], **params: Any) -> Iterator[_Shape]:
        cursor: str | None = ""
        while cursor is not None:
            page = self.get(path, Page[Any], **params, limit=500, cursor=cursor)
            yield from map(shape.model_validate, page.items)
            cursor = page.next_cursor

    def events(self, run_id: str, after: int) -> Iterator[Event]:
        """Ends when the connection does, which may be before the run has."""
        path, headers = f"{path_of(run_id)}/events", {"Last-Event-ID": str(after)}
        try:
            with connect_sse(self._http, "GET", path, headers=headers) as source:
                if self._checked(source.response).status_code == httpx.codes.OK:
                    yield from (_EVENT.validate_json(e.data) for e in source.iter_sse() if e.data)
        except httpx.TransportError as error:
            raise Unreachable(self.url, error) from None

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            return self._checked(self._http.request(method, path, **options))
        except httpx.TransportError as error:
            raise Unreachable(self.url, error) from None

    def _checked(self, response: httpx.Response) -> httpx.Response:
        media_type = response.headers.get("content-type", "")
        if response.is_success and "html" not in media_type:
            return response
        if media_type != "application/problem+json":
            raise Unreachable(self.url, f"it sent {response.status_code} {media_type}")
        problem = json.loads(response.read())
        if response.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            raise Unreachable(self.url, problem["detail"])
        raise Problem(problem.pop("code"), problem.pop("detail"), **problem)
