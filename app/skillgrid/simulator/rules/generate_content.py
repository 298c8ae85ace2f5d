"""What Gemini's generateContent refuses."""

from base64 import b64encode
from itertools import pairwise

from skillgrid.simulator.exchange import Call, JsonObject
from skillgrid.simulator.models import traits_of
from skillgrid.simulator.rules.request_types import check_shape
from skillgrid.simulator.rules.violation import (
    Violation,
    check_key,
    check_names,
    check_output_limit,
    check_range,
)
from skillgrid.simulator.signatures import Verifier
from skillgrid.simulator.wires import generate_content
from skillgrid.simulator.wires.generate_content import camel
from skillgrid.simulator.wires.wire import Posted

# Gemini CLI sends these defaults to every model.
_SAMPLING = {"temperature": 1, "topP": 0.95, "topK": 64}
_PLACEHOLDER = "skip_thought_signature_validator"
_PLACEHOLDERS = (_PLACEHOLDER, b64encode(_PLACEHOLDER.encode()).decode())


def admit(posted: Posted, verifier: Verifier) -> Call:
    body = posted.body
    check_shape("generate_content", body, generate_content.model_in(posted.path))
    call = generate_content.read(posted)
    check_key(call, 403)
    if call.streams and posted.query.get("alt") != "sse":
        raise Violation("The simulator streams only with alt=sse.")
    check_output_limit(call, "maxOutputTokens", least=1)
    check_names("function_declarations.name", call.tools, "[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
    _check_config(call, generate_content.config_in(body))
    turns = generate_content.turns_in(body)
    _check_contents(turns)
    _check_responses(turns)
    if traits_of(call.model).is_gemini(since=(3, 0)):
        _check_signatures(call, turns, verifier)
    return call


def _check_config(call: Call, config: JsonObject) -> None:
    traits = traits_of(call.model)
    check_range(config, "temperature", 2)
    sampling = [name for name, usual in _SAMPLING.items() if config.get(name, usual) != usual]
    if sampling and traits.is_gemini(since=(3, 8)) and traits.line == "flash":
        raise Violation(f"{sampling[0]} is not supported by {call.model}.")
    if camel(config.get("thinkingConfig", {})).keys() >= {"thinkingBudget", "thinkingLevel"}:
        raise Violation("You can only set one of thinking budget and thinking level.")
    if call.reply_schema and config.get("responseMimeType", "text/plain") == "text/plain":
        raise Violation("A response schema with a response mime type 'text/plain' is unsupported.")


def _check_contents(turns: list[JsonObject]) -> None:
    if not turns:
        raise Violation("GenerateContentRequest.contents: contents is not specified")
    for index, turn in enumerate(turns):
        if turn["role"] not in ("user", "model"):
            raise Violation(f"contents[{index}]: Please use a valid role: user, model.")
        if not turn["parts"] or not all(turn["parts"]):
            raise Violation(f"contents[{index}].parts: contents.parts must not be empty.")


def _parts_with(field: str, turn: JsonObject) -> list[JsonObject]:
    return [part for part in turn["parts"] if field in part]


def _check_responses(turns: list[JsonObject]) -> None:
    nothing: JsonObject = {"parts": []}
    for earlier, turn in pairwise([nothing, *turns, nothing]):
        if len(_parts_with("functionCall", earlier)) != len(_parts_with("functionResponse", turn)):
            raise Violation(
                "Please ensure that the number of function response parts is equal to the number"
                " of function call parts of the function call turn."
            )


def _check_signatures(call: Call, turns: list[JsonObject], verifier: Verifier) -> None:
    for turn in turns:
        for part in _parts_with("thoughtSignature", turn):
            signature = part["thoughtSignature"]
            if signature not in _PLACEHOLDERS and not verifier.accepts(call.model, signature):
                raise Violation("Corrupted thought signature.")
    # Only the calls since the user last spoke need theirs.
    for turn in reversed(turns):
        if turn["role"] == "user" and not _parts_with("functionResponse", turn):
            break
        for first in _parts_with("functionCall", turn)[:1]:
            # Gemini lets the placeholder by, but the model has then lost its thinking.
            if first.get("thoughtSignature", _PLACEHOLDER) in _PLACEHOLDERS:
                raise Violation(
                    "Function call is missing a thought_signature in functionCall parts:"
                    f" {first['functionCall']['name']}"
                )
