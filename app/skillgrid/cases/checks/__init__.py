"""Checks: what an answer, its files and its transcript are held to.

To add one, write a subclass of `BaseCheck` in a file of this folder, and name it in `_CHECKS`.
"""

from functools import reduce
from operator import or_
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, get_args

from pydantic import BeforeValidator, Field, SerializeAsAny

from skillgrid.cases.checks.base import BaseCheck

# OpenAPI lists them in this order.
_CHECKS = [
    "expectation:Expectation",
    "contains:Contains",
    "matches:Regex",
    "equals:Equals",
    "wall_time:WallTime",
    "hygiene:Hygiene",
    "word_count:WordCount",
    "frontmatter_keys:FrontmatterKeys",
    "json_schema:JsonSchemaCheck",
    "file_exists:FileExists",
    "file_exists:FileAbsent",
    "contains:FileContains",
    "matches:FileMatches",
    "file_unchanged:FileUnchanged",
    "tool_called:ToolCalled",
    "tool_called:ToolNotCalled",
    "tool_order:ToolOrder",
    "command:Command",
    "tool_calls:ToolCalls",
    "transcript_matches:TranscriptMatches",
    "answered:Answered",
    "usage:UsageCheck",
    "script:Script",
    "code:Code",
    "ungraded:Ungraded",
]
_CLASSES: list[type[BaseCheck]] = [resolve_name(f"{__name__}.{name}") for name in _CHECKS]

# Pydantic needs the union. Other code may use only what every check has.
if TYPE_CHECKING:
    AnyCheck = BaseCheck
else:
    AnyCheck = reduce(or_, _CLASSES)

CHECK_CLASSES: dict[str, type[BaseCheck]] = {
    type_name: check_class
    for check_class in _CLASSES
    for type_name in get_args(check_class.model_fields["type"].annotation)
}
"""Each value of `type`, and its class."""


def _expand_bare_text(check: Any) -> Any:
    if isinstance(check, str):
        return {"type": "expectation", "text": check}
    if isinstance(check, dict):
        return {"type": "expectation", **check}
    return check


Check = Annotated[
    # A client may hold a type of check that it does not know.
    Annotated[AnyCheck, Field(discriminator="type"), SerializeAsAny()],
    BeforeValidator(_expand_bare_text, json_schema_input_type=str | AnyCheck),
]
