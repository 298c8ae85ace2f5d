"""Checks: what an answer, its files and its transcript are held to.

To add one, write a subclass of `BaseCheck` in a file of this folder, and put it in `AnyCheck`.
"""

from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from skillgrid.cases.checks.base import BaseCheck
from skillgrid.cases.checks.command import Command
from skillgrid.cases.checks.contains import Contains, FileContains
from skillgrid.cases.checks.equals import Equals
from skillgrid.cases.checks.expectation import Expectation
from skillgrid.cases.checks.fields import Text
from skillgrid.cases.checks.file_exists import FileAbsent, FileExists
from skillgrid.cases.checks.file_unchanged import FileUnchanged
from skillgrid.cases.checks.frontmatter_keys import FrontmatterKeys
from skillgrid.cases.checks.hygiene import Hygiene
from skillgrid.cases.checks.json_schema import JsonSchemaCheck
from skillgrid.cases.checks.matches import FileMatches, Regex
from skillgrid.cases.checks.tool_called import ToolCalled, ToolNotCalled
from skillgrid.cases.checks.tool_order import ToolOrder
from skillgrid.cases.checks.wall_time import WallTime
from skillgrid.cases.checks.word_count import WordCount

__all__ = [
    "CHECK_CLASSES",
    "AnyCheck",
    "Check",
    "Expectation",
    "FileUnchanged",
    "Hygiene",
    "Text",
    "ToolCalled",
    "ToolNotCalled",
]

# OpenAPI lists them in this order.
AnyCheck = (
    Expectation
    | Contains
    | Regex
    | Equals
    | WallTime
    | Hygiene
    | WordCount
    | FrontmatterKeys
    | JsonSchemaCheck
    | FileExists
    | FileAbsent
    | FileContains
    | FileMatches
    | FileUnchanged
    | ToolCalled
    | ToolNotCalled
    | ToolOrder
    | Command
)

CHECK_CLASSES: dict[str, type[BaseCheck]] = {
    type_name: check_class
    for check_class in get_args(AnyCheck)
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
    Annotated[AnyCheck, Field(discriminator="type")],
    BeforeValidator(_expand_bare_text, json_schema_input_type=str | AnyCheck),
]
