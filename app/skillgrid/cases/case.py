"""A case: one prompt, and what should come of it."""

import json
import re
from collections.abc import Container, Sequence
from hashlib import sha256
from itertools import count
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from skillgrid.cases.checks import Check
from skillgrid.cases.checks.expectation import Expectation
from skillgrid.cases.checks.fields import Text
from skillgrid.cases.checks.ungraded import Ungraded
from skillgrid.cases.needs import Need, need_of_request, speaks_of_reading
from skillgrid.formats.decoding import as_text
from skillgrid.formats.file_map import Binary, FileMap, readable, to_bytes
from skillgrid.formats.skill import names_skill
from skillgrid.kit.schema import Input
from skillgrid.kit.text import slugify

MOST_CHECKS = 100
_SHAPES = ("knowledge", "tool-trigger", "bleed-detection")
_GRADED_FIELDS = {
    "prompt",
    "follow_ups",
    "user",
    "inputs",
    "should_trigger",
    "checks",
    "expected_output",
    "files",
    "setup",
    "threshold",
}

Key = Annotated[str, Field(max_length=200)]
Checks = Annotated[list[Check], Field(max_length=MOST_CHECKS)]
FollowUps = Annotated[list[Text], Field(max_length=20)]
UserFacts = Annotated[Text, Field(max_length=20_000)]
Seconds = Annotated[float, Field(gt=0, le=1e6)]
Share = Annotated[float, Field(ge=0, le=1)]


def key_for(prompt: str) -> str:
    """Return a readable key that is the same wherever the case stands in its suite."""
    digest = sha256(prompt.encode()).hexdigest()[:8]
    return f"{slugify(prompt, most_words=32)[:32].rstrip('-')}-{digest}".lstrip("-")


def unused_key(key: str, taken: Container[str], first_number: int = 2) -> str:
    """Return the key, with a number added if it is taken."""
    if key not in taken:
        return key
    numbered = (f"{key[:190]}-{number}" for number in count(first_number))
    return next(candidate for candidate in numbered if candidate not in taken)


class Case(Input):
    key: Key = ""
    """Names the case from run to run. By default it is derived from the prompt."""
    prompt: Text
    """Reaches the model exactly as written."""
    follow_ups: FollowUps = []
    """What the user says next, each once the model has answered."""
    user: UserFacts | None = None
    """What the user knows and wants. A model answers the target's questions from it."""
    inputs: dict[str, str] = {}
    """For a prompt's `${input:...}` variables."""
    should_trigger: bool | None = None
    """Makes the case a probe: should the skill fire?"""
    expected_skill: str | None = None
    """In a routing set, the skill that should win. It implies `should_trigger`."""
    checks: Checks = []
    expected_output: Text | None = None
    """A good answer, in prose. With no checks, it is the check. Otherwise it guides the judge."""
    files: FileMap = {}
    """Files that the model can read."""
    setup: FileMap = {}
    """An overlay for the workspace, which the model is not told of."""
    max_seconds: Seconds | None = None
    """In a workspace, in place of the run's limit on a trial's time."""
    missing_files: list[str] = []
    """Files that an imported case names, and that did not come with it. It is then ungraded."""
    tags: list[str] = []
    advisory: bool | None = None
    """Reported, but cannot fail the run. Default: true in a `conformance` run, else false."""
    threshold: Share | None = None
    """Pass on this weighted share of the checks, instead of on all of them."""

    @model_validator(mode="before")
    @classmethod
    def _defaults(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        prompt = data.get("prompt")
        expected = data.get("expected_output")
        if data.get("key") in (None, ""):
            data = {**data, "key": key_for(prompt) if isinstance(prompt, str) else ""}
        if not data.get("checks") and isinstance(expected, str) and expected.strip():
            data = {**data, "checks": [expected]}
        return data

    @model_validator(mode="after")
    def _turns_exist(self) -> Self:
        if any(check.follow_ups_needed > len(self.follow_ups) for check in self.checks):
            raise ValueError("a check is for a turn that the case does not have")
        return self

    @property
    def shape(self) -> str | None:
        """The shape, from a tag such as `shape:knowledge`. The three usual ones need no prefix."""
        tags = (tag for tag in self.tags if tag.startswith("shape:") or tag in _SHAPES)
        return next((tag.removeprefix("shape:") for tag in tags), None)

    @property
    def needs_answer(self) -> bool:
        """Whether the model must be called. Checks on the skill's own files do without it."""
        if self.blocker:
            return False
        if self.should_trigger is not None or not self.checks:
            return True
        return any(check.needs_answer for check in self.checks)

    @property
    def ungraded_checks(self) -> list[Ungraded]:
        return [check for check in self.checks if isinstance(check, Ungraded)]

    @property
    def blocker(self) -> Ungraded | None:
        """What keeps the case from being attempted, as no outcome would mean anything."""
        return next((each for each in self.ungraded_checks if each.stands_for != "check"), None)

    @property
    def own_checks(self) -> list[Check]:
        """The checks, without the one that stands in for `expected_output`."""
        if self.expected_output and self.checks == [Expectation(text=self.expected_output)]:
            return []
        return self.checks

    @property
    def needs_workspace(self) -> bool:
        """Whether it has an overlay or a check by code that is nothing without one."""
        return bool(self.setup) or any(check.needs_workspace for check in self.checks)

    @property
    def need(self) -> Need | None:
        """What the user's words, or a file that only a program can open, call for."""
        if self.binary_files:
            return Need.SHELL
        return need_of_request("\n".join([self.prompt, *self.follow_ups]))

    @property
    def binary_files(self) -> list[str]:
        encoded = {path: file for path, file in self.files.items() if isinstance(file, Binary)}
        return [path for path, file in encoded.items() if as_text(to_bytes(file)) is None]

    @property
    def reads_files(self) -> bool:
        """Whether it has files, or expects the model to look for one."""
        return bool(self.files) or any(speaks_of_reading(c.statement) for c in self.checks)

    @property
    def readable_files(self) -> dict[str, str]:
        return {path: readable(to_bytes(content)) for path, content in self.files.items()}

    @property
    def fingerprint(self) -> str:
        """A digest that changes when an outcome would no longer mean the same."""
        fields = self.model_dump(mode="json", include=_GRADED_FIELDS, exclude_defaults=True)
        for check in fields.get("checks", []):
            check.pop("description", None)
        return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]

    def labelled_for(self, skill_name: str) -> "Case":
        """Return it with the `should_trigger` that its `expected_skill` implies for this skill."""
        if self.should_trigger is None and self.expected_skill:
            return self.edited(should_trigger=names_skill(self.expected_skill, skill_name))
        return self

    def edited(self, **changes: Any) -> "Case":
        """Return a validated copy. A check derived from `expected_output` is derived anew."""
        return Case.model_validate({**dict(self), "checks": self.own_checks, **changes})


def numeric_ids(cases: Sequence[Case]) -> dict[str, int]:
    """Return a whole number for each key: the key itself if all are numbers, else its position."""
    numbered = all(re.fullmatch(r"0|[1-9][0-9]*", case.key) for case in cases)
    return {case.key: int(case.key) if numbered else at for at, case in enumerate(cases, 1)}
