"""A case: one prompt, and what should come of it."""

from hashlib import sha256
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from skillgrid.formats.paths import FileMap
from skillgrid.schema import Input
from skillgrid.text import slugify


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


_Text = Annotated[str, AfterValidator(_not_blank)]


class Expectation(Input):
    """A statement about the answer, which the judge grades."""

    type: Literal["expectation"] = "expectation"
    text: _Text
    weight: Annotated[float, Field(gt=0, le=1000)] = 1
    """Its share towards the case's `threshold`."""


def _expand_bare_text(check: Any) -> Any:
    return {"text": check} if isinstance(check, str) else check


Check = Annotated[
    Expectation, BeforeValidator(_expand_bare_text, json_schema_input_type=str | Expectation)
]


def key_for(prompt: str) -> str:
    """Readable, and the same wherever the case stands in its suite."""
    digest = sha256(prompt.encode()).hexdigest()[:8]
    return f"{slugify(prompt)[:32].rstrip('-')}-{digest}".lstrip("-")


class Case(Input):
    key: Annotated[str, Field(max_length=200)] = ""
    """Names the case from run to run. By default it is derived from the prompt."""
    prompt: _Text
    """Reaches the model exactly as written."""
    should_trigger: bool | None = None
    """Makes the case a probe: should the skill fire?"""
    checks: Annotated[list[Check], Field(max_length=100)] = []
    files: FileMap = {}
    """Files that the model can read, as path to text."""
    tags: list[str] = []
    advisory: bool = False
    """An advisory case is reported, but cannot fail the run."""
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    """Pass on this weighted share of the checks, instead of on all of them."""

    @model_validator(mode="before")
    @classmethod
    def _default_key(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("key") in (None, ""):
            prompt = data.get("prompt")
            return {**data, "key": key_for(prompt) if isinstance(prompt, str) else ""}
        return data
