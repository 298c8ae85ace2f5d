"""Chat Completions and its near kin. Servers differ in their messages, so LiteLLM reads those."""

from typing import Any

from skillgrid.llm.readers.endings import bad_ending
from skillgrid.llm.readers.reading import JsonObject, Reading, at, count_at, text_at, whole_tokens
from skillgrid.llm.tokens import Tokens


def read(body: JsonObject) -> Reading:
    choice, tokens = at(body, "choices", 0), _tokens(body.get("usage"))
    if refusal := text_at(choice, "message", "refusal"):
        return Reading("refusal", tokens, refusal)
    if error := at(choice, "error") or body.get("error"):
        return Reading("error", tokens, text_at(error, "message") or text_at(error))
    # OpenRouter may say "stop" where the provider behind it did not.
    native = text_at(choice, "native_finish_reason")
    is_bad = native and bad_ending(native)
    return Reading(native if is_bad else text_at(choice, "finish_reason"), tokens)


def read_ollama(body: JsonObject) -> Reading:
    tokens = whole_tokens(count_at(body, "prompt_eval_count"), count_at(body, "eval_count"))
    return Reading(text_at(body, "done_reason") or ("stop" if body["done"] else ""), tokens)


def read_cohere(body: JsonObject) -> Reading:
    billed = at(body, "usage", "billed_units") or at(body, "meta", "billed_units")
    tokens = whole_tokens(count_at(billed, "input_tokens"), count_at(billed, "output_tokens"))
    return Reading(text_at(body, "finish_reason"), tokens)


def _tokens(usage: Any) -> Tokens | None:
    prompt, output = count_at(usage, "prompt_tokens"), count_at(usage, "completion_tokens")
    if prompt is None or output is None:
        return None
    return whole_tokens(
        prompt,
        # xAI and Gemini's compatible endpoint count thinking in the total alone.
        max(output, (count_at(usage, "total_tokens") or 0) - prompt),
        cached=count_at(usage, "prompt_tokens_details", "cached_tokens")
        or count_at(usage, "prompt_cache_hit_tokens"),
        written=count_at(usage, "prompt_tokens_details", "cache_write_tokens")
        or count_at(usage, "cache_creation_input_tokens"),
        thinking=count_at(usage, "completion_tokens_details", "reasoning_tokens"),
    )
