"""Lists, a page at a time."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query, Request
from sqlalchemy import Select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import InstrumentedAttribute

from skillgrid.kit.problems import Invalid
from skillgrid.kit.schema import Page
from skillgrid.kit.text import UNSTORABLE

_Item = TypeVar("_Item")
_LARGEST_PAGE = 500


class _Paging:
    def __init__(self, limit: int, cursor: str | None, listing: str) -> None:
        self._limit = min(limit, _LARGEST_PAGE)
        self._cursor = cursor
        self._listing = listing

    async def fetch(
        self,
        db: AsyncSession,
        query: Select[*tuple[Any, ...]],
        key: InstrumentedAttribute[Any],
        build: Callable[..., _Item],
        *,
        descending: bool = False,
    ) -> Page[_Item]:
        """Return the next page by `key`, which must be unique. `build` gets each row's columns."""
        if (last := self._last(key.type.python_type)) is not None:
            query = query.where(key < last if descending else key > last)
        ordered = query.add_columns(key).order_by(key.desc() if descending else key)
        rows = (await db.execute(ordered.limit(self._limit + 1))).all()
        page = rows[: self._limit]
        return Page(
            items=[build(*row[:-1]) for row in page],
            next_cursor=self._cursor_after(page[-1][-1]) if len(rows) > len(page) else None,
        )

    def slice(self, items: Sequence[_Item]) -> Page[_Item]:
        start = self._last(int) or 0
        end = start + self._limit
        next_cursor = self._cursor_after(end) if end < len(items) else None
        return Page(items=list(items[start:end]), next_cursor=next_cursor)

    def _cursor_after(self, last: str | int) -> str:
        return urlsafe_b64encode(json.dumps([self._listing, last]).encode()).decode().rstrip("=")

    def _last(self, kind: type[Any]) -> Any:
        if not self._cursor:
            return None
        with suppress(ValueError, TypeError, RecursionError):
            listing, last = json.loads(urlsafe_b64decode(self._cursor + "=="))
            if listing == self._listing and type(last) is kind and _storable(last):
                return last
        raise Invalid(
            "invalid_cursor", "Pass a next_cursor back unchanged, and with the same filters."
        )


def _storable(key: str | int) -> bool:
    return 0 <= key < 2**31 if isinstance(key, int) else not UNSTORABLE.search(key)


async def _paging(
    request: Request,
    limit: Annotated[int, Query(ge=1, description="Items in a page; 500 at most.")] = 100,
    cursor: Annotated[str | None, Query(description="The previous page's next_cursor.")] = None,
) -> _Paging:
    filters = [p for p in request.query_params.multi_items() if p[0] not in ("limit", "cursor")]
    listing = json.dumps([request.url.path, sorted(filters)])
    return _Paging(limit, cursor, sha256(listing.encode()).hexdigest()[:8])


Paging = Annotated[_Paging, Depends(_paging)]
