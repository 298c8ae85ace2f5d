"""Schemathesis: requests that are generated from the OpenAPI document, and replies held to it."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from random import Random

import hypothesis
import jsonschema
import schemathesis
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from benchmarks.fuzz.routes import Json, Route, real_value, with_real_names
from benchmarks.fuzz.stock import Ids

_CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
]
_STREAM = "text/event-stream"
_REPLY_SECONDS = 120


@dataclass
class Tally:
    statuses: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    """By route."""
    faults: list[str] = field(default_factory=list)


class Contract:
    """The server must have no worker: generated addresses are stored, and must not be called."""

    def __init__(self, url: str, document: Json, ids: Ids, tally: Tally) -> None:
        self._url = url
        self._schema = schemathesis.openapi.from_dict(document)
        self._components = document["components"]
        self._ids = ids
        self._tally = tally

    def try_route(self, route: Route, examples: int, seed: int, *, valid: bool = True) -> None:
        """Send requests that fit the document, or else that break it."""
        mode = GenerationMode.POSITIVE if valid else GenerationMode.NEGATIVE
        strategy = self._schema[route.path][route.method].as_strategy(generation_mode=mode)
        cases: list[schemathesis.Case] = []

        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=examples,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
            database=None,
            deadline=None,
        )
        @hypothesis.given(strategy)
        def collect(case: schemathesis.Case) -> None:
            cases.append(case)

        collect()
        random = Random(f"{seed} {route}")
        for number, case in enumerate(cases):
            # The last third go as they were generated.
            if number < max(1, 2 * len(cases) // 3):
                self._make_plausible(case, route, random)
            self._send(case, route)

    def _make_plausible(self, case: schemathesis.Case, route: Route, random: Random) -> None:
        """Name things that exist, and put a few generated fields into a body that is accepted."""
        for name in case.path_parameters:
            case.path_parameters[name] = random.choice(self._ids[name])
        for name, value in case.query.items():
            case.query[name] = real_value(name, self._ids, random) or value
        case.query.pop("cursor", None)
        if case.media_type == "application/json" and isinstance(case.body, dict):
            generated = with_real_names(case.body, self._ids, random)
            valid = route.valid_body(self._ids, random)
            names = [name for name in generated if name not in valid]
            chosen = random.sample(names, min(len(names), 2))
            case.body = valid | {name: generated[name] for name in chosen}

    def _send(self, case: schemathesis.Case, route: Route) -> None:
        # With no proxy, whatever the environment says.
        response = case.call(self._url, timeout=_REPLY_SECONDS, proxies={"no_proxy": "*"})
        self._tally.statuses[str(route)][response.status_code] += 1
        is_stream = response.headers.get("content-type", [""])[0].startswith(_STREAM)
        # The document describes an event's `data`, and Schemathesis would hold its frame to that.
        body_check = self._check_events if is_stream else checks.response_schema_conformance
        try:
            case.validate_response(response, checks=[*_CHECKS, body_check])
        except FailureGroup as failures:
            said = "; ".join(f"{each.title}: {each.message}" for each in failures.exceptions)
            self._tally.faults.append(f"{route}: {said[:500]}\n{case.as_curl_command()}")

    def _check_events(
        self, _context: object, response: schemathesis.Response, case: schemathesis.Case
    ) -> None:
        described = case.operation.definition.raw["responses"]["200"]["content"][_STREAM]["schema"]
        schema = described | {"components": self._components}
        validator = jsonschema.Draft202012Validator(schema)
        for data in re.findall(r"(?m)^data: (.+)", response.text):
            assert validator.is_valid(json.loads(data)), f"An event is not as described: {data}"
