"""Reading requests: within limits, and with nothing in them that could not be stored."""

import asyncio
import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial
from types import NoneType
from typing import Any, TypeVar, cast, get_args

from fastapi import APIRouter, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from skillgrid.api.counts import check_counts
from skillgrid.api.errors import PROBLEM_RESPONSES
from skillgrid.api.json_bodies import JsonBody, parse_json
from skillgrid.kit.problems import Invalid, Problem, TooLarge, UnsupportedMediaType
from skillgrid.kit.validation import validate_briefly
from skillgrid.settings import Settings

_Body = TypeVar("_Body", bound=BaseModel)
_Result = TypeVar("_Result")
_Handler = Callable[[Request], Awaitable[Response]]
# Up to here, every error of a body can be listed, and no list is too long to validate.
_ORDINARY_VALUES = 2000
_LARGE_BYTES = 100_000


@cache
def _threads(*, is_large: bool) -> ThreadPoolExecutor:
    """Large bodies take turns, which bounds their memory. Small ones never wait for them."""
    return ThreadPoolExecutor(1 if is_large else 16, "body")


# A forked process has none of its parent's threads.
os.register_at_fork(after_in_child=_threads.cache_clear)


class _CheckedRequest(Request):
    """A request whose body is parsed and validated off the loop."""

    validated: Any = None
    _parsed: JsonBody | None = None

    @property
    def _settings(self) -> Settings:
        settings: Settings = self.state.services.settings
        return settings

    async def stream(self) -> AsyncGenerator[bytes, None]:
        limit, received = self._settings.max_body_bytes, 0
        declared = self.headers.get("content-length", "")
        too_large = TooLarge(
            "body_too_large", f"The body is over {limit:,} bytes (SKILLGRID_MAX_BODY_BYTES)."
        )
        if declared.isdecimal() and int(declared) > limit:
            raise too_large
        async for chunk in super().stream():
            if (received := received + len(chunk)) > limit:
                raise too_large
            yield chunk

    async def json(self) -> Any:
        """Return what FastAPI takes for the body. It passes a model on as it is."""
        return self.validated

    async def parsed(self) -> JsonBody:
        if self._parsed is None:
            body = await self.body()
            self._parsed = await self._in_thread(partial(parse_json, body, self._settings))
        return self._parsed

    async def validate(self, shape: type[_Body]) -> _Body:
        # A model is built when it is first used, which two threads must not do at once.
        shape.model_rebuild()
        return await self._in_thread(partial(_validate, shape, await self.parsed(), self._settings))

    async def _in_thread(self, work: Callable[[], _Result]) -> _Result:
        threads = _threads(is_large=len(await self.body()) > _LARGE_BYTES)
        return await asyncio.get_running_loop().run_in_executor(threads, copy_context().run, work)


def _validate(shape: type[_Body], body: JsonBody, settings: Settings) -> _Body:
    try:
        if body.values <= min(_ORDINARY_VALUES, settings.max_json_files) and not body.has_long_key:
            return shape.model_validate(body.value, from_attributes=True)
        return validate_briefly(shape, body.value, partial(check_counts, settings))
    except ValidationError as error:
        found = error.errors(include_url=False, include_context=False, include_input=False)
    raise RequestValidationError([{**each, "loc": ("body", *each["loc"])} for each in found])


class _CheckedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle: _Handler = super().get_route_handler()
        known = set(_query_names(self.dependant))
        shape = self.body_field and _model_in(self.body_field.field_info.annotation)

        async def check_then_handle(raw: Request) -> Response:
            request = _CheckedRequest(raw.scope, raw.receive)
            if "\x00" in request.scope["path"] or b"%00" in request.scope["query_string"]:
                raise Invalid("unstorable_text", "The address holds a NUL character. Remove it.")
            # A misspelt filter would otherwise match everything. `_` is the usual cache-buster.
            if unknown := sorted(request.query_params.keys() - known - {"_"}):
                error = {"type": "extra_forbidden", "loc": ("query", unknown[0]), "msg": ""}
                raise RequestValidationError([error])
            # Read here, because FastAPI would turn these refusals into a bare 400.
            if shape and await request.body():
                if media_type(request) != "application/json":
                    detail = "Send the body with the header Content-Type: application/json."
                    raise UnsupportedMediaType("unsupported_media_type", detail)
                if (await request.parsed()).value is not None:
                    return await _handle_with_body(handle, request, shape)
            return await handle(request)

        return check_then_handle


async def _handle_with_body(
    handle: _Handler, request: _CheckedRequest, shape: type[BaseModel]
) -> Response:
    try:
        request.validated = await request.validate(shape)
    except (RequestValidationError, Problem):
        # A missing scope, or a path that names nothing, is refused first. Given what no model
        # accepts, FastAPI checks those and does not call the route.
        request.validated = False
        with suppress(RequestValidationError):
            await handle(request)
        raise
    return await handle(request)


def _model_in(annotation: Any) -> type[BaseModel]:
    """Return the model of a body, which may be optional."""
    [model] = [each for each in get_args(annotation) or [annotation] if each is not NoneType]
    return cast("type[BaseModel]", model)


def _query_names(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for each in dependant.dependencies:
        yield from _query_names(each)


def json_router(prefix: str, *tags: str) -> APIRouter:
    return APIRouter(
        prefix=prefix, tags=[*tags], route_class=_CheckedRoute, responses=PROBLEM_RESPONSES
    )


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def parse_body(request: Request, shape: type[_Body]) -> _Body:
    """Parse the JSON body of a route that takes other media types too."""
    return await cast("_CheckedRequest", request).validate(shape)


async def sent_json(request: Request) -> Any:
    """Return the JSON of a body as it was sent, or None if there is no body."""
    if not await request.body():
        return None
    return (await cast("_CheckedRequest", request).parsed()).value
