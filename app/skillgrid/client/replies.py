"""Reading replies, which may come from a later server than this client.

The models are the server's own, and their validators hold requests to what this release knows. A
reply is read by its models' annotations alone: its types are checked, and all else is kept.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import cache, partial
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json, to_jsonable_python

from skillgrid.cases.checks.base import BaseCheck
from skillgrid.client.unknown import UnknownCheck, UnknownEvent, UnknownResult, member_of
from skillgrid.events.schemas import Event
from skillgrid.kit.derived import keep_derived
from skillgrid.kit.schema import Output
from skillgrid.work.events import WorkEvent

_Shape = TypeVar("_Shape", bound=BaseModel)
_Reader = Callable[[Any], Any]


def read_reply(shape: type[_Shape], reply: Any) -> _Shape:
    """Return parsed JSON as a model. Raise ValidationError if no release could have sent it."""
    try:
        model: _Shape = _reader(shape)(reply)
    except ValidationError:
        # Pydantic's error says where the fault is.
        return shape.model_validate(reply, extra="ignore")
    return model


def read_event(sent: Any) -> Event:
    """Return parsed JSON as an event, which is an UnknownEvent if its type is new."""
    event: Event = _reader(Event)(sent)
    return event


def as_json(value: object) -> Any:
    """Return a value as plain JSON, with the unknown fields that Pydantic's own dump leaves out."""
    dumped = to_jsonable_python(value, by_alias=True)
    _restore_unknown_fields(value, dumped)
    return dumped


def _restore_unknown_fields(value: object, dumped: Any) -> None:
    if isinstance(value, BaseModel) and isinstance(dumped, dict):
        for name, field in (type(value).model_fields | type(value).model_computed_fields).items():
            _restore_unknown_fields(getattr(value, name), dumped.get(field.alias or name))
        for name, unknown in (value.model_extra or {}).items():
            dumped.setdefault(name, unknown)
    elif dataclasses.is_dataclass(value) and isinstance(dumped, dict):
        dumped.update({name: own for name, own in vars(value).items() if name not in dumped})
    elif isinstance(value, Mapping) and isinstance(dumped, dict):
        _restore_unknown_fields(list(value.values()), list(dumped.values()))
    elif isinstance(value, list | tuple) and isinstance(dumped, list):
        for pair in zip(value, dumped, strict=False):
            _restore_unknown_fields(*pair)


@cache
def _reader(annotation: Any) -> _Reader:
    """Return the function that turns parsed JSON into a value of this type."""
    annotation = _bare(annotation)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is Any:
        return lambda value: value
    if origin in (Union, UnionType):
        return _union_reader([_bare(option) for option in arguments])
    if origin is Literal:
        return _literal_reader(arguments)
    if origin in (list, Sequence):
        read_item = _reader(_bare(arguments[0]))
        return _when(list, annotation, lambda items: [read_item(item) for item in items])
    if origin in (dict, Mapping):
        read_key, read_value = (_reader(_bare(each)) for each in arguments)
        return _when(dict, annotation, lambda d: {read_key(k): read_value(v) for k, v in d.items()})
    if annotation in (str, int, float, bool):
        return lambda value: value if type(value) is annotation else _validate(annotation, value)
    if _is_a(annotation, StrEnum):
        return _when(str, annotation, partial(member_of, annotation))
    if _is_ours(annotation) and issubclass(annotation, BaseModel):
        return _when(dict, annotation, partial(_read_model, annotation))
    if _is_ours(annotation) and dataclasses.is_dataclass(annotation):
        return _when(dict, annotation, partial(_read_dataclass, annotation))
    return partial(_validate, annotation)


def _when(json_type: type, annotation: Any, read: _Reader) -> _Reader:
    return lambda value: read(value) if type(value) is json_type else _validate(annotation, value)


def _validate(annotation: Any, value: Any) -> Any:
    return _adapter(annotation).validate_json(to_json(value), extra="ignore")


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


def _literal_reader(values: Sequence[Any]) -> _Reader:
    # The values may be an enum's members.
    value_type: Any = type(values[0])
    return _reader(value_type)


def _union_reader(options: list[Any]) -> _Reader:
    if NoneType in options:
        read_other = _union_reader([option for option in options if option is not NoneType])
        return lambda value: None if value is None else read_other(value)
    if len(options) == 1:
        return _reader(options[0])
    union = Union[tuple(options)]  # type: ignore[valid-type]  # noqa: UP007
    if all(_is_a(option, BaseModel) and "type" in option.model_fields for option in options):
        return _when(dict, union, _tagged_reader(options))
    by_json_type = {_json_type(option): _reader(option) for option in reversed(options)}
    return lambda value: by_json_type.get(type(value), partial(_validate, union))(value)


def _tagged_reader(options: Sequence[type[BaseModel]]) -> _Reader:
    by_tag = {
        tag: option
        for option in options
        for tag in get_args(option.model_fields["type"].annotation)
    }
    unknown: type[BaseModel] = UnknownResult
    if issubclass(options[0], BaseCheck):
        unknown = UnknownCheck
    elif issubclass(options[0], WorkEvent):
        unknown = UnknownEvent
    return lambda fields: _read_model(by_tag.get(str(fields.get("type")), unknown), fields)


def _read_model(shape: type[BaseModel], sent: dict[str, Any]) -> BaseModel:
    fields, derived = _fields_of(shape)
    absent = [name for key, (name, _) in fields.items() if key not in sent]
    if any(shape.model_fields[name].is_required() for name in absent):
        return shape.model_validate(sent, extra="ignore")
    if absent and issubclass(shape, Output):
        # An earlier release wrote it, as it did a stored event, and validators fill in the rest.
        with suppress(ValidationError):
            return shape.model_validate(sent, extra="forbid")
    model = shape.model_construct(
        **{name: read(sent[key]) for key, (name, read) in fields.items() if key in sent}
    )
    if values := {name: read(sent[name]) for name, read in derived.items() if name in sent}:
        keep_derived(model, values)
    if unknown := {key: sent[key] for key in sent if key not in fields and key not in derived}:
        object.__setattr__(model, "__pydantic_extra__", unknown)
    return model


@cache
def _fields_of(
    shape: type[BaseModel],
) -> tuple[dict[str, tuple[str, _Reader]], dict[str, _Reader]]:
    """Return each field's name and reader by its key in JSON, and each computed field's reader."""
    if not shape.__pydantic_fields_complete__:
        shape.model_rebuild()
    fields = {}
    for name, field in shape.model_fields.items():
        annotation: Any = field.annotation
        fields[field.alias or name] = (name, _reader(annotation))
    derived = {
        name: _reader(get_type_hints(field.wrapped_property.fget)["return"])
        for name, field in shape.model_computed_fields.items()
    }
    return fields, derived


def _read_dataclass(shape: Any, sent: dict[str, Any]) -> object:
    types = _types_of(shape)
    try:
        found = shape(**{key: _reader(types[key])(sent[key]) for key in sent if key in types})
    except TypeError:  # A field is missing.
        return _validate(shape, sent)
    vars(found).update({key: sent[key] for key in sent if not hasattr(found, key)})
    return found


@cache
def _types_of(shape: type) -> dict[str, Any]:
    return get_type_hints(shape)


def _json_type(annotation: Any) -> type:
    """Return the type that a value of the annotation has in parsed JSON."""
    origin = get_origin(annotation) or annotation
    if origin is Literal:
        origin = type(get_args(annotation)[0])
    if _is_a(origin, str):
        return str
    if _is_a(origin, BaseModel) or _is_a(origin, Mapping):
        return dict
    return list if _is_a(origin, Sequence) else origin


def _bare(annotation: Any) -> Any:
    """Leave out the limits and validators. A later server's may be looser."""
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


def _is_a(annotation: Any, base: type) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, base)


def _is_ours(annotation: Any) -> bool:
    """A caller's own model is validated as its author wrote it."""
    return isinstance(annotation, type) and annotation.__module__.startswith("skillgrid.")
