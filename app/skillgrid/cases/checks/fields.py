"""The kinds of field that several checks have."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo

from skillgrid.cases.patterns import size_of_pattern
from skillgrid.cases.tool_names import TOOLS, usual_name
from skillgrid.formats.paths import relative_path
from skillgrid.kit.stored import is_stored


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _is_pattern(pattern: str, info: ValidationInfo) -> str:
    if not is_stored(info):
        size_of_pattern(pattern, info.data.get("syntax", "python"))
    return pattern


def _few_wildcards(path: str) -> str:
    inside = relative_path(path.removeprefix("/workspace/"))
    # Matching takes time in the power of their number.
    if len(re.findall(r"\*+", path)) > 4 or path.count(",") > 12 or re.search(r"\{[^}]*\.\.", path):
        raise ValueError("has too many wildcards or alternatives")
    return inside


def _known_tool(name: str) -> str:
    if usual_name(name) not in TOOLS:
        raise ValueError(f"is no tool that a model is offered: they are {', '.join(TOOLS)}")
    return name


Text = Annotated[str, AfterValidator(_not_blank)]
Phrase = Annotated[str, Field(min_length=1)]
# It is read by the check's `syntax`, if that field is declared above it.
PatternText = Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(_is_pattern)]
PathGlob = Annotated[
    str, AfterValidator(_few_wildcards), Field(description="In the workspace. It may be a glob.")
]
TurnNumber = Annotated[
    Annotated[int, Field(ge=0)] | None,
    Field(description="Of the replies to the user's turns, from 0. Default: the last."),
]
ToolName = Annotated[str, AfterValidator(_known_tool)]
