"""Reading requests: within limits, and with nothing in them that could not be stored."""

import json
import math
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator
from itertools import count
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from skillgrid.api.errors import PROBLEM_RESPONSES
from skillgrid.kit.problems import Invalid, Problem, TooLarge, UnsupportedMediaType
from skillgrid.kit.text import UNSTORABLE, storable
from skillgrid.settings import Settings

_Body = TypeVar("_Body", bound=BaseModel)
_MOST_VALUES = 250_000


class _CheckedRequest(Request):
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
        if not hasattr(self, "_json"):
            self._json = _parse_json(await self.body(), self._settings.max_json_depth)
        return self._json


class _CheckedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()
        known = set(_query_names(self.dependant))

        async def check_then_handle(raw: Request) -> Response:
            request = _CheckedRequest(raw.scope, raw.receive)
            if "\x00" in request.scope["path"] or b"%00" in request.scope["query_string"]:
                raise Invalid("unstorable_text", "The address holds a NUL character. Remove it.")
            # A misspelt filter would otherwise match everything. `_` is the usual cache-buster.
            if unknown := sorted(request.query_params.keys() - known - {"_"}):
                error = {"type": "extra_forbidden", "loc": ("query", unknown[0]), "msg": ""}
                raise RequestValidationError([error])
            # Read here, because FastAPI would turn these refusals into a bare 400.
            if self.body_field and await request.body():
                if media_type(request) != "application/json":
                    detail = "Send the body with the header Content-Type: application/json."
                    raise UnsupportedMediaType("unsupported_media_type", detail)
                await request.json()
            return await handle(request)

        return check_then_handle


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
    try:
        return shape.model_validate(await request.json())
    except ValidationError as error:
        errors = [{**each, "loc": ("body", *each["loc"])} for each in error.errors()]
        raise RequestValidationError(errors) from None


def _parse_json(body: bytes, max_depth: int) -> Any:
    too_deep = Invalid(
        "body_too_deep", f"The body is nested over {max_depth} deep (SKILLGRID_MAX_JSON_DEPTH)."
    )

    values = count()

    def check(value: Any, path: tuple[str | int, ...]) -> None:
        if len(path) > max_depth:
            raise too_deep
        if next(values) > _MOST_VALUES:
            raise TooLarge("body_too_large", f"The body has over {_MOST_VALUES:,} keys and values.")
        if isinstance(value, str) and UNSTORABLE.search(value):
            raise _unstorable(path, "holds a NUL or half of a surrogate pair")
        if isinstance(value, float) and not math.isfinite(value):
            raise _unstorable(path, "is not a finite number")
        if isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                if isinstance(key, str):
                    check(key, (*path, key))
                check(item, (*path, key))

    try:
        parsed = json.loads(body)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise Problem("invalid_json", f"The body is not valid JSON: {error}.") from None
    check(parsed, ())
    return parsed


def _unstorable(path: tuple[str | int, ...], flaw: str) -> Invalid:
    where = storable(".".join(map(str, path))) or "The body"
    return Invalid("unstorable_text", f"{where} {flaw}. Remove it.")
