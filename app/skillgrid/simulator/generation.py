"""From what a script wants said to what a model would send, and be paid for."""

from dataclasses import replace

from skillgrid.simulator.cache import PromptCache, input_tokens_of
from skillgrid.simulator.exchange import Call, Completion, ToolUse
from skillgrid.simulator.models import traits_of
from skillgrid.simulator.tokens import Usage, as_text, encoded, tokens_in

_USUAL_THINKING_TOKENS = 8


def generate(call: Call, answer: Completion, cache: PromptCache) -> tuple[Completion, Usage]:
    """Return the answer as far as the call's limit lets it go, and its usage."""
    if call.api != "responses":
        answer = replace(answer, commentary="")
    thinking = _thinking_tokens(call, answer)
    wanted = thinking + tokens_in(_size_bytes(answer), call.model) + 1  # One ends the turn.
    output = wanted if answer.output_tokens is None else max(answer.output_tokens, thinking)
    counted = wanted if answer.output_tokens is None else thinking
    traits = traits_of(call.model)
    limit = traits.most_output_tokens if call.max_output_tokens is None else call.max_output_tokens
    if limit is not None and counted > limit:
        output, thinking = limit, min(thinking, limit)
        answer = _cut_off(call, answer, int((limit - thinking) * traits.bytes_per_token))
    usage = _input(call, answer, cache)
    return answer, replace(usage, output_tokens=output, thinking_tokens=thinking)


def _input(call: Call, answer: Completion, cache: PromptCache) -> Usage:
    if (answer.input_tokens, answer.cached_tokens, answer.cache_write_tokens) == (None, None, None):
        return cache.use(call, answer.delay_seconds)
    read, written = answer.cached_tokens or 0, answer.cache_write_tokens or 0
    total = input_tokens_of(call) if answer.input_tokens is None else answer.input_tokens
    return Usage(
        input_tokens=max(total, read + written), cache_read_tokens=read, cache_write_tokens=written
    )


def _thinking_tokens(call: Call, answer: Completion) -> int:
    if answer.thinking_tokens is not None:
        return answer.thinking_tokens
    usual = _USUAL_THINKING_TOKENS if call.thinks else 0
    return usual if answer.output_tokens is None else min(usual, answer.output_tokens)


def _size_bytes(answer: Completion) -> int:
    uses = [use.name + as_text(use.arguments) for use in answer.tool_uses]
    return len(encoded("".join([answer.commentary, answer.text, answer.refusal or "", *uses])))


def _cut_off(call: Call, answer: Completion, room_bytes: int) -> Completion:
    def what_fits(text: str) -> str:
        nonlocal room_bytes
        kept = encoded(text)[:room_bytes]
        room_bytes -= len(kept)
        return kept.decode(errors="ignore")

    commentary, text = what_fits(answer.commentary), what_fits(answer.text)
    refusal = what_fits(answer.refusal or "") or None
    uses = []
    for use in answer.tool_uses:
        if what_fits(use.name) != use.name:
            break
        arguments = what_fits(as_text(use.arguments))
        if arguments == as_text(use.arguments):
            uses.append(use)
        elif call.wire != "gemini":  # Gemini sends a call whole or not at all.
            uses.append(ToolUse(use.name, arguments if call.wire == "openai" else {}))
    return replace(
        answer,
        commentary=commentary,
        text=text,
        refusal=refusal,
        tool_uses=uses,
        finish="cut_off",
        native_finish=None,
    )
