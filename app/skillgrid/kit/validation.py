"""Validation whose errors stay few, however much of the data is wrong.

Pydantic keeps an error for every bad item, each with its own copy of the path, and then lists
them all in one call that holds the interpreter.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import SchemaValidator, core_schema

MOST_ERRORS = 20
Inspect = Callable[[type[BaseModel], dict[str, Any]], None]
_Model = TypeVar("_Model", bound=BaseModel)
_INNER_SCHEMAS = (
    "schema",
    "definitions",
    "choices",
    "items_schema",
    "values_schema",
    "python_schema",
)


def validate_briefly(shape: type[_Model], data: Any, inspect: Inspect | None = None) -> _Model:
    """Validate as `model_validate` does, but stop at the first bad item of each list and map.

    `inspect` is shown each model's data before its fields are validated, and may raise.
    """
    model: _Model = _validator(shape).validate_python(data, from_attributes=True, context=inspect)
    return model


@cache
def _validator(shape: type[BaseModel]) -> SchemaValidator:
    shape.model_rebuild()
    # Otherwise each nested model would be validated by its class's own validator.
    return SchemaValidator(
        _failing_fast(shape.__pydantic_core_schema__, shape), _use_prebuilt=False
    )


def _failing_fast(schema: Any, model: type[BaseModel]) -> Any:
    """Return a copy of a core schema, or of a list of them, that is part of this model's."""
    if isinstance(schema, list | tuple):
        return type(schema)(_failing_fast(each, model) for each in schema)
    if not isinstance(schema, dict):
        return schema
    if not isinstance(schema.get("type"), str):
        return {name: _failing_fast(each, model) for name, each in schema.items()}
    if schema["type"] == "model":
        model = schema["cls"]
    inner = {key: _failing_fast(schema[key], model) for key in _INNER_SCHEMAS if key in schema}
    copy: Any = schema | inner
    if copy["type"] in ("list", "dict"):
        copy["fail_fast"] = True
    if copy["type"] == "model-fields":
        copy["fields"] = _failing_fast(copy["fields"], model)
        return core_schema.with_info_before_validator_function(partial(_look_over, model), copy)
    return copy


def _look_over(model: type[BaseModel], data: Any, info: core_schema.ValidationInfo[Any]) -> Any:
    if not isinstance(data, dict):
        return data
    if info.context:
        info.context(model, data)
    if len(data) <= MOST_ERRORS:
        return data
    known = {field.alias or name for name, field in model.model_fields.items()}
    unknown = [key for key in data if key not in known]
    return {key: data[key] for key in (*known, *unknown[:MOST_ERRORS]) if key in data}
