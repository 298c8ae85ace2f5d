"""Requests that a route accepts, with a few things made odd: what a schema cannot describe."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import defaultdict
from random import Random
from typing import Any
from urllib.parse import quote

import httpx

from benchmarks.fuzz import mutations
from benchmarks.fuzz.contract import Tally
from benchmarks.fuzz.parsers import text_of
from benchmarks.fuzz.routes import Json, Route, real_value, words_of
from benchmarks.fuzz.seeds import evals, skills
from benchmarks.fuzz.stock import Ids
from benchmarks.fuzz.target import as_bytes, files_in
from tests.support.client import Client
from tests.support.samples import skill_md, zipped

_ODD_BY_TYPE = {"string": mutations.ODD_TEXTS, "boolean": [True, False], "null": [None]}
_DEEPEST = 5


class OddRequests:
    """The server must have no worker: generated addresses are stored, and must not be called."""

    def __init__(self, api: Client, document: Json, ids: Ids, tally: Tally, seed: int) -> None:
        self._api = api
        self._schemas = document["components"]["schemas"]
        self._words = words_of(self._schemas)
        self._ids = ids
        self._tally = tally
        self._random = Random(seed)
        self._queued: Ids = defaultdict(list)

    def try_route(self, route: Route) -> None:
        path, headers, content = route.path, {}, None
        for parameter in route.parameters("path"):
            value = self._random.choice(self._ids[parameter["name"]])
            # Only these take queued work: a stream of its events would never end.
            if path.endswith(("/cancel", "/retry")) and (queued := self._queued[parameter["name"]]):
                value = self._random.choice([value, *queued[-3:]])
            if self._chance(0.1):
                value = _quoted(mutations.odd_value(self._random)).replace(".", "%2E")
            path = path.replace(f"{{{parameter['name']}}}", value)
        query = {
            each["name"]: self._value(each["schema"], each["name"])
            for each in route.parameters("query")
            if each.get("required") or (each["name"] != "cursor" and self._chance(0.25))
        }
        for parameter in route.parameters("header"):
            if self._chance(0.2):
                value = _as_bytes(mutations.odd_value(self._random))
                headers[parameter["name"]] = b"".join(value.replace(b"\0", b"").split())
        if route.media_types:
            headers["content-type"] = self._random.choice(route.media_types)
            content = self._body(route, headers["content-type"])
        is_paged = any(each["name"] == "cursor" for each in route.parameters("query"))
        if is_paged and self._chance(0.5):
            query["limit"] = 1
        response = self._send(route, path, query, headers, content)
        if is_paged and response.is_success and (cursor := response.json().get("next_cursor")):
            self._send(route, path, query | {"cursor": self._odd_cursor(cursor)}, headers, None)

    def _send(
        self, route: Route, path: str, query: Json, headers: Json, content: bytes | None
    ) -> httpx.Response:
        pairs = "&".join(f"{name}={_quoted(value)}" for name, value in query.items())
        address = f"{path}?{pairs}"
        response = self._api.request(route.method, address, headers=headers, content=content)
        self._tally.statuses[str(route)][response.status_code] += 1
        if response.status_code == 202 and (its_id := response.json().get("id")):
            self._queued[f"{its_id.partition('_')[0]}_id"].append(its_id)
        if response.is_server_error:
            sent = f"{address} {headers} {content!r}"
            self._tally.faults.append(f"{route}: {response.status_code}\n{sent}")
        return response

    def _odd_cursor(self, cursor: str) -> str:
        """A cursor names its list, and any other would be refused before its key was read."""
        listing, _ = json.loads(urlsafe_b64decode(cursor + "=="))
        odd = json.dumps([listing, mutations.odd_value(self._random)])
        return urlsafe_b64encode(odd.encode()).decode()

    def _body(self, route: Route, media_type: str) -> bytes:
        random = self._random
        if media_type != "application/json":
            return self._file(media_type)
        body = route.valid_body(self._ids, random)
        for _ in range(random.choice([0, 1, 1, 1, 2, 3])):
            body = self._changed(body, route.body_schema)
        if self._chance(0.15):
            body = mutations.damaged_document(body, self._words, random)
        return json.dumps(body).encode()

    def _file(self, media_type: str) -> bytes:
        random = self._random
        if media_type == "text/markdown":
            return as_bytes(mutations.damaged_text(skills.MAIN, self._words, random))
        seed = random.choice(random.choice(list(evals.BY_FORMAT.values())))
        files = files_in(mutations.damaged_text(text_of(seed), self._words, random))
        if media_type == "application/zip" or self._chance(0.3):
            named = {as_bytes(path).decode(errors="replace"): data for path, data in files.items()}
            return zipped({"SKILL.md": skill_md()} | {p or "a": data for p, data in named.items()})
        return next(iter(files.values()), b"")

    def _changed(self, value: Any, schema: Json, name: str = "") -> Any:
        """Give a new value to one field, at any depth, which the body may not have had."""
        choices = [each for each in self._choices(schema) if each.get("type") != "null"]
        schema = self._random.choice(choices or [schema])
        if isinstance(value, dict) and schema.get("properties"):
            present = [key for key in value if key in schema["properties"]]
            key = self._random.choice(
                present if present and self._chance(0.45) else list(schema["properties"])
            )
            return value | {key: self._changed(value.get(key), schema["properties"][key], key)}
        if isinstance(value, list) and value and "items" in schema and self._chance(0.85):
            first = self._changed(value[0], schema["items"], name.removesuffix("s"))
            return [first, *value[1:]]
        if isinstance(value, str) and schema.get("type") == "string" and self._chance(0.5):
            return mutations.damaged_text(value, self._words, self._random)
        return self._value(schema, name)

    def _value(self, schema: Json, name: str, depth: int = 0) -> Any:
        """Return a value of the schema's type: a plain one, one at its bounds, or an odd one."""
        random = self._random
        schema = random.choice(self._choices(schema))
        kind = schema.get("type")
        if "enum" in schema or "const" in schema:
            return random.choice(schema.get("enum") or [schema["const"]])
        if kind == "array" and depth < _DEEPEST:
            items, length = schema.get("items", {}), random.choice([0, 1, 1, 1, 2])
            return [self._value(items, name.removesuffix("s"), depth + 1) for _ in range(length)]
        if kind == "object" and depth < _DEEPEST:
            return self._object(schema, depth + 1)
        if kind in ("integer", "number"):
            bounds = [schema[bound] for bound in ("minimum", "maximum") if bound in schema]
            return random.choice(random.choice([mutations.ODD_NUMBERS, [1, 2, *bounds]]))
        if schema.get("format") in ("date", "date-time"):
            return random.choice(mutations.ODD_DATES)
        if kind == "string" and self._chance(0.6):
            return real_value(name, self._ids, random) or "tea-timer"
        return random.choice(_ODD_BY_TYPE.get(kind) or [mutations.odd_value(random)])

    def _object(self, schema: Json, depth: int) -> Json:
        if "properties" not in schema:
            inner = schema.get("additionalProperties")
            key = self._value({"type": "string"}, "")
            return {key: self._value(inner if isinstance(inner, dict) else {}, "", depth)}
        share = 1.5 / len(schema["properties"] or [None])
        return {
            name: self._value(inner, name, depth)
            for name, inner in schema["properties"].items()
            if name in schema.get("required", ()) or self._chance(share)
        }

    def _choices(self, schema: Json) -> list[Json]:
        if "$ref" in schema:
            return self._choices(self._schemas[schema["$ref"].rpartition("/")[2]])
        alternatives = schema.get("anyOf") or schema.get("oneOf") or []
        return [choice for each in alternatives for choice in self._choices(each)] or [schema]

    def _chance(self, share: float) -> bool:
        return self._random.random() < share


def _as_bytes(value: Any) -> bytes:
    return as_bytes(value if isinstance(value, str) else json.dumps(value))


def _quoted(value: Any) -> str:
    return quote(_as_bytes(value), safe="")
