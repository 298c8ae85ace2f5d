"""Checks: what an answer, its files and its transcript are held to."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationInfo,
    model_validator,
)

from skillgrid.cases.patterns import Syntax, read_pattern
from skillgrid.cases.tool_names import TOOLS, usual_name
from skillgrid.formats.paths import relative_path
from skillgrid.kit.schema import Input


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _compiles(pattern: str, info: ValidationInfo) -> str:
    read_pattern(pattern, info.data.get("syntax", "python"))
    return pattern


def _few_wildcards(path: str) -> str:
    # Matching takes time in the power of their number.
    if len(re.findall(r"\*+", path)) > 4 or path.count(",") > 12 or re.search(r"\{[^}]*\.\.", path):
        raise ValueError("has too many wildcards or alternatives")
    return relative_path(path.removeprefix("/workspace/"))


def _known_tool(name: str) -> str:
    if usual_name(name) not in TOOLS:
        raise ValueError(f"is no tool that a model is offered: they are {', '.join(TOOLS)}")
    return name


def _valid_schema(schema: dict[str, JsonValue]) -> dict[str, JsonValue]:
    import jsonschema  # Slow to load, and seldom needed.

    try:
        jsonschema.validators.validator_for(schema).check_schema(schema)
    except (jsonschema.SchemaError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"is not a JSON Schema: {getattr(error, 'message', error)}") from None
    return schema


Text = Annotated[str, AfterValidator(_not_blank)]
_Phrase = Annotated[str, Field(min_length=1)]
_Pattern = Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(_compiles)]
_Path = Annotated[
    str, AfterValidator(_few_wildcards), Field(description="In the workspace. It may be a glob.")
]
_Turn = Annotated[
    Annotated[int, Field(ge=0)] | None,
    Field(description="Of the replies to the user's turns, from 0. Default: the last."),
]
_Tool = Annotated[str, AfterValidator(_known_tool)]
_Names = Annotated[list[Text], Field(min_length=1, max_length=100)]


class _Check(Input):
    weight: Annotated[float, Field(ge=0, le=1000)] = 1
    """Its share towards the case's `threshold`."""
    _words: ClassVar[str]

    @property
    def statement(self) -> str:
        fields = {k: ", ".join(v) if isinstance(v, list) else v for k, v in self}
        return self._words.format(**fields, subject=fields.get("path") or "The answer")

    @property
    def needs_workspace(self) -> bool:
        return getattr(self, "path", None) is not None


class Expectation(_Check):
    """A statement about the answer, the files or the transcript, which the judge grades."""

    type: Literal["expectation"] = "expectation"
    text: Text
    _words = "{text}"


class _Search(_Check):
    negate: bool = False
    _verbs: ClassVar[tuple[str, str]]

    @property
    def statement(self) -> str:
        verb, path = self._verbs[self.negate], getattr(self, "path", None)
        return f"{f'{path} {verb}' if path else verb.capitalize()}: {super().statement}"


class _PhraseSearch(_Search):
    text: _Phrase
    case_sensitive: bool = True
    _words, _verbs = "{text}", ("contains", "does not contain")


class _PatternSearch(_Search):
    syntax: Syntax = "python"
    pattern: _Pattern
    _words, _verbs = "{pattern}", ("matches", "does not match")


class Contains(_PhraseSearch):
    """The answer holds this text."""

    type: Literal["contains"]
    turn: _Turn = None


class Regex(_PatternSearch):
    """The pattern matches somewhere in the answer."""

    type: Literal["regex"]
    turn: _Turn = None


class Equals(_PhraseSearch):
    """The answer is this text, but for the space around it."""

    type: Literal["equals"]
    turn: _Turn = None
    _verbs = ("equals", "does not equal")


class WallTime(_Check):
    """The model's calls and commands take no longer than this."""

    type: Literal["wall_time"]
    max_seconds: Annotated[float, Field(gt=0)]
    turn: _Turn = None
    _words = "Takes at most {max_seconds:g} s"


class Hygiene(_Check):
    """Of the skill's own files: every reference leads somewhere, or every file is referred to."""

    type: Literal["valid-refs", "orphan-files"]

    @property
    def statement(self) -> str:
        return "No reference is dead" if self.type == "valid-refs" else "No file is an orphan"


class FileContains(_PhraseSearch):
    """A file holds this text. Negated, the file must still exist."""

    type: Literal["file_contains"]
    path: _Path


class FileMatches(_PatternSearch):
    """The pattern matches somewhere in a file. Negated, the file must still exist."""

    type: Literal["file_matches"]
    path: _Path


class FileExists(_Check):
    type: Literal["file_exists"]
    path: _Path
    _words = "{path} exists"


class FileAbsent(_Check):
    type: Literal["file_absent"]
    path: _Path
    _words = "{path} does not exist"


class FileUnchanged(_Check):
    """A file that was there at the start has the same bytes, and was never written to."""

    type: Literal["file_unchanged"]
    path: _Path
    _words = "{path} is left alone"


class WordCount(_Check):
    """Of a file, or else of the answer."""

    type: Literal["word_count"]
    path: _Path | None = None
    min: Annotated[int, Field(ge=0)] = 0
    max: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _can_fail_and_pass(self) -> Self:
        if not self.min if self.max is None else self.min > self.max:
            raise ValueError("give a min, a max, or both in order")
        return self

    @property
    def statement(self) -> str:
        bounds = f"{self.min} or more" if self.max is None else f"{self.min} to {self.max}"
        return f"{self.path or 'The answer'} has {bounds} words"


class FrontmatterKeys(_Check):
    """A file, or else the answer, has YAML frontmatter with these keys."""

    type: Literal["frontmatter_keys"]
    path: _Path | None = None
    keys: _Names
    _words = "{subject} has the frontmatter keys {keys}"


class JsonSchemaCheck(_Check):
    """A file, or else the answer, is JSON that fits the schema."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    type: Literal["json_schema"]
    path: _Path | None = None
    json_schema: Annotated[
        dict[str, JsonValue], AfterValidator(_valid_schema), Field(alias="schema")
    ]
    _words = "{subject} fits the JSON Schema"


class _ToolUse(_Check):
    tool: _Tool
    pattern: _Pattern | None = None
    """Count only the calls with an argument that it matches."""

    @property
    def statement(self) -> str:
        return super().statement + (f" with: {self.pattern}" if self.pattern else "")


class ToolCalled(_ToolUse):
    type: Literal["tool_called"]
    _words = "{tool} is called"


class ToolNotCalled(_ToolUse):
    """A call counts even if it failed."""

    type: Literal["tool_not_called"]
    _words = "{tool} is not called"


class ToolOrder(_Check):
    """Each tool is called, and their first calls come in this order."""

    type: Literal["tool_order"]
    tools: Annotated[list[_Tool], Field(min_length=1, max_length=100)]
    _words = "Tools are first called in the order {tools}"


class Command(_Check):
    """Run in the sandbox after the attempt, on a copy of the workspace."""

    type: Literal["command"]
    command: Text
    exit_code: Annotated[int, Field(ge=0, le=255)] = 0
    pattern: _Pattern | None = None
    """Must match its output."""

    @property
    def statement(self) -> str:
        printing = f" and prints {self.pattern}" if self.pattern else ""
        return f"Exits with {self.exit_code}{printing}: {self.command}"

    @property
    def needs_workspace(self) -> bool:
        return True


def _expand_bare_text(check: Any) -> Any:
    if isinstance(check, dict):
        return {"type": "expectation", **check}
    return {"type": "expectation", "text": check} if isinstance(check, str) else check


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
Check = Annotated[
    Annotated[AnyCheck, Field(discriminator="type")],
    BeforeValidator(_expand_bare_text, json_schema_input_type=str | AnyCheck),
]
