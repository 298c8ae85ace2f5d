"""Checking a request's shape against the types in its maker's SDK.

An SDK is imported when its format is first used: that takes seconds, and only OpenAI's is part
of a plain install.
"""

from functools import cache
from importlib import import_module
from typing import Any

import structlog
from pydantic import ConfigDict, TypeAdapter, create_model
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails, SchemaValidator, ValidationError, core_schema

from skillgrid.simulator.exchange import JsonObject
from skillgrid.simulator.models import traits_of
from skillgrid.simulator.rules.violation import Violation

log = structlog.get_logger()

_PARAMS = {
    "chat": "openai.types.chat.completion_create_params.CompletionCreateParamsBase",
    "responses": "openai.types.responses.response_create_params.ResponseCreateParamsBase",
    "messages": "anthropic.types.message_create_params.MessageCreateParamsBase",
    "beta_messages": "anthropic.types.beta.message_create_params.MessageCreateParamsBase",
}
_FLAG = core_schema.nullable_schema(core_schema.bool_schema())
_NUMBER = core_schema.float_schema()
_ANYTHING = core_schema.any_schema()
_MESSAGES_FIELDS = {"stream": _FLAG, "temperature": _NUMBER, "top_p": _NUMBER, "top_k": _NUMBER}
# Where an API takes more than its SDK's types say: fields that they lack or type more narrowly...
_ALSO_TAKEN: dict[str, JsonObject] = {
    _PARAMS["chat"]: {"stream": _FLAG},
    _PARAMS["responses"]: {"stream": _FLAG, "client_metadata": _ANYTHING},
    _PARAMS["messages"]: _MESSAGES_FIELDS,
    _PARAMS["beta_messages"]: {**_MESSAGES_FIELDS, "output_format": _ANYTHING},
    "ChatCompletionAssistantMessageParam": {"annotations": _ANYTHING},
    "ChatCompletionToolMessageParam": {"name": _ANYTHING},
    "EasyInputMessageParam": {"id": _ANYTHING},
    "ResponseCustomToolCallParam": {"status": _ANYTHING},
    "ResponseReasoningItemParam": {"content": _ANYTHING},
}
# ...and fields that they require.
_NOT_REQUIRED = {
    "FunctionToolParam": ("strict", "parameters"),
    "ResponseInputImageParam": ("detail",),
    "ResponseOutputMessageParam": ("id", "status", "type"),
    "ResponseOutputTextParam": ("annotations",),
    "ResponseReasoningItemParam": ("id",),
}


def check_shape(kind: str, body: JsonObject, model: object) -> None:
    """Refuse a body that does not fit. Servers other than the makers' ignore unknown fields."""
    if not (validator := _validator(kind)):
        return
    is_makers = isinstance(model, str) and traits_of(model).maker
    try:
        validator.validate_python(
            body,
            strict=kind in _PARAMS,  # Google's models read enums and bytes from strings.
            extra="forbid" if is_makers else "ignore",
        )
    except ValidationError as invalid:
        error = _most_telling(invalid.errors(include_url=False))
        # One member's own tag is no help when all of them were tried.
        problem = "Missing or not supported" if _is_about_a_tag(error) else error["msg"]
        raise Violation(f"{_path(body, error)}: {problem}") from None


def load_all() -> None:
    """Import the SDKs now, so that no call waits for one."""
    for kind in (*_PARAMS, "generate_content"):
        _validator(kind)


@cache
def _validator(kind: str) -> Any:
    try:
        if kind == "generate_content":
            return _gemini_request().__pydantic_validator__
        module, _, name = _PARAMS[kind].rpartition(".")
        params = getattr(import_module(module), name)
    except ModuleNotFoundError as missing:
        log.warning("simulator.request_types_unchecked", format=kind, missing=missing.name)
        return None
    return SchemaValidator(_as_on_the_wire(TypeAdapter(params).core_schema))


def _as_on_the_wire(node: Any) -> Any:
    """Return a copy of a pydantic core schema, fitted to the JSON that an API takes."""
    if isinstance(node, list):
        return [_as_on_the_wire(each) for each in node]
    if not isinstance(node, dict):
        return node
    node = {name: _as_on_the_wire(value) for name, value in node.items()}
    match node.get("type"):
        case "generator":  # An Iterable's items would be checked only as they were read.
            node["type"] = "list"
        case "union":
            node["mode"] = "left_to_right"
        case "typed-dict":
            name = node["cls"].__name__
            more = _ALSO_TAKEN.get(name) or _ALSO_TAKEN.get(f"{node['cls'].__module__}.{name}", {})
            for field, schema in more.items():
                node["fields"][field] = core_schema.typed_dict_field(schema, required=False)
            for field in _NOT_REQUIRED.get(name, ()):
                node["fields"][field]["required"] = False
    return node


def _gemini_request() -> Any:
    """Return a model of the whole request, of which the SDK has only the parts."""
    types: Any = import_module("google.genai.types")
    return create_model(
        "GenerateContentRequest",
        __config__=ConfigDict(alias_generator=to_camel, populate_by_name=True),
        contents=list[types.Content],
        system_instruction=(types.Content | None, None),
        tools=(list[types.Tool], []),
        tool_config=(types.ToolConfig | None, None),
        safety_settings=(list[types.SafetySetting], []),
        generation_config=(types.GenerationConfig | None, None),
        cached_content=(str | None, None),
        labels=(dict[str, str] | None, None),
        model=(str | None, None),
        service_tier=(str | None, None),
    )


def _most_telling(errors: list[ErrorDetails]) -> ErrorDetails:
    """Return the deepest error, passing over a union's members of another type or role."""
    others = {error["loc"][:-1] for error in errors if _is_about_a_tag(error)}

    def rank(error: ErrorDetails) -> tuple[int, bool, int]:
        place = error["loc"]
        inside_others = sum(place[:length] in others for length in range(len(place)))
        is_wrong_tag = _is_about_a_tag(error) and error["type"] != "missing"
        return -inside_others, is_wrong_tag, len(place)

    return max(errors, key=rank)


def _is_about_a_tag(error: ErrorDetails) -> bool:
    is_tag = error["loc"][-1:] in (("type",), ("role",))
    return is_tag and error["type"] in ("literal_error", "missing")


def _path(body: JsonObject, error: ErrorDetails) -> str:
    """Return the error's place in the body, without the names of union members."""
    steps = []
    node: Any = body
    for step in error["loc"]:
        is_field = isinstance(node, dict) and step in node
        if is_field or (isinstance(node, list) and isinstance(step, int)):
            steps.append(step)
            node = node[step]
    if error["type"] == "missing":
        steps.append(error["loc"][-1])
    return ".".join(map(str, steps))
