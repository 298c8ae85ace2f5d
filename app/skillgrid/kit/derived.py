"""Computed fields, on the client's side of the API.

A later server may derive a headline from values that this release does not know. So a model that
was read from a reply says what the server derived, for as long as its fields stay as they came.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from pydantic import BaseModel

# Pydantic passes over this key when it compares, prints, iterates and dumps.
_KEY = "_sent"


def keep_derived(model: BaseModel, values: Mapping[str, Any]) -> None:
    """Have the model's computed fields return these values."""
    vars(model)[_KEY] = (dict(vars(model)), values)


def prefer_kept_values(model_class: type[BaseModel]) -> None:
    """Make each computed field that the class defines heed `keep_derived`."""
    for name in model_class.model_computed_fields:
        if isinstance(defined := vars(model_class).get(name), property):
            setattr(model_class, name, property(_getter(name, defined), doc=defined.__doc__))


def _getter(name: str, defined: property) -> Callable[[BaseModel], Any]:
    @wraps(defined.fget or defined.__get__)  # Its annotation is the field's type.
    def get(model: BaseModel) -> Any:
        if (kept := vars(model).get(_KEY)) is not None:
            fields, values = kept
            if name in values and fields.items() <= vars(model).items():
                return values[name]
        return defined.__get__(model)

    return get
