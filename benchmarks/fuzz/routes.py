"""The routes of an OpenAPI document, each with a request that it should accept."""

import json
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from random import Random
from typing import Any

from benchmarks.fuzz.stock import TASKS, Ids
from tests.support.samples import CLAUDE, GPT, JUDGE, run_request

Json = dict[str, Any]

_RUN_IDS = ("head", "base", "parent_id", "pinned_run_id")
_MODELS = ("model", "judge", "assistant_model", "user_model", "target")
# In place of the document's examples, which name things that are not stored.
_BODIES = {
    "AcceptRequest": {"suggestion_ids": [1]},
    "ApplyRequest": {"suggestion_ids": [1]},
    "RunRequest": run_request(cases=TASKS),
    "JudgeCheckRequest": {"model": JUDGE, "half": "tuning"},
    "WebhookUpdate": {"enabled": True},
}


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    operation: Json
    schemas: Json

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def media_types(self) -> list[str]:
        return list(self.operation.get("requestBody", {}).get("content", {}))

    @property
    def body_schema(self) -> Json:
        return self.operation["requestBody"]["content"]["application/json"]["schema"]

    def parameters(self, place: str) -> list[Json]:
        return [each for each in self.operation.get("parameters", []) if each["in"] == place]

    def valid_body(self, ids: Ids, random: Random) -> Json:
        choices = self.body_schema.get("anyOf", [self.body_schema])
        name = choices[0]["$ref"].rpartition("/")[2]
        example = _BODIES.get(name) or self.schemas[name]["examples"][0]
        return with_real_names(deepcopy(example), ids, random)


def routes_in(document: Json) -> list[Route]:
    """Return the routes, those that delete last, so that the others find what they name."""
    routes = [
        Route(method.upper(), path, operation, document["components"]["schemas"])
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    ]
    reading = [route for route in routes if route.method == "GET"]
    deleting = [route for route in routes if route.method == "DELETE"]
    writing = [route for route in routes if route.method not in ("GET", "DELETE")]
    # A longer path is a part of what a shorter one names.
    return reading + writing + sorted(deleting, key=lambda route: _depth(route.path), reverse=True)


def _depth(path: str) -> tuple[int, bool]:
    return path.count("/"), "skill_id" not in path


def real_value(name: str, ids: Ids, random: Random) -> str | None:
    """Return an id or a model that exists, if a field of this name takes one."""
    if name in _MODELS:
        return random.choice([GPT, CLAUDE, "sim-b/steady"])
    name = "run_id" if name in _RUN_IDS else name
    return random.choice(ids[name]) if name.endswith(("_id", "_key")) and ids.get(name) else None


def with_real_names(value: Any, ids: Ids, random: Random, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: with_real_names(inner, ids, random, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_real_names(inner, ids, random, name.removesuffix("s")) for inner in value]
    return (isinstance(value, str) and real_value(name, ids, random)) or value


def words_of(schemas: Json) -> list[str]:
    """Return the names of all fields, and the values of all enums."""

    def found_in(schema: Json) -> Iterator[str]:
        yield from schema.get("properties", {})
        yield from (json.dumps(each).strip('"') for each in schema.get("enum", []))

    return sorted({word for schema in schemas.values() for word in found_in(schema)})
