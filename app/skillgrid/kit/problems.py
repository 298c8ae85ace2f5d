"""Refusals. The API renders them as RFC 9457 problems, and the command line as messages."""

import errno
from typing import Any

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class Problem(Exception):
    """A refusal. `code` is stable for programs; `detail` tells a person what to do."""

    status: int = 400

    def __init__(self, code: str, detail: str, **extensions: Any) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.extensions = extensions

    def __reduce__(self) -> tuple[Any, ...]:
        # For process pools. The usual way calls the class with `args`, which fit few of these.
        return Exception.__new__, (type(self), *self.args), vars(self)

    @property
    def headers(self) -> dict[str, str]:
        return {}


class Unauthorized(Problem):
    status = 401

    @property
    def headers(self) -> dict[str, str]:
        return {"WWW-Authenticate": "Bearer"}


class PaymentRequired(Problem):
    status = 402


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404

    def __init__(self, noun: str, name: str | int) -> None:
        super().__init__(f"{noun}_not_found", f"There is no {noun} {name!r}.")


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413


class UnsupportedMediaType(Problem):
    status = 415


class Invalid(Problem):
    status = 422


class TooMany(Problem):
    """A refusal for now. It needs the extension `retry_after_seconds`."""

    status = 429

    @property
    def headers(self) -> dict[str, str]:
        return {"Retry-After": str(self.extensions["retry_after_seconds"])}


class Unavailable(Problem):
    status = 503


class DiskFull(Problem):
    status = 507

    def __init__(self, detail: str) -> None:
        super().__init__("disk_full", detail)
