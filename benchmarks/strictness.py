"""Measures the processor time of the simulator's rules: python -m benchmarks.strictness."""

from collections.abc import Callable
from functools import partial
from time import process_time
from timeit import repeat

from starlette.datastructures import Headers, QueryParams

from skillgrid.simulator.exchange import JsonObject
from skillgrid.simulator.formats import format_at
from skillgrid.simulator.signatures import Verifier
from skillgrid.simulator.wires.wire import Posted

TEXT = "Steep it well. " * 100
HEADERS = {
    "authorization": "Bearer key",
    "x-api-key": "key",
    "x-goog-api-key": "key",
    "anthropic-version": "2023-06-01",
}


def bodies(tool_turns: int) -> dict[str, JsonObject]:
    """Return, by path, a question followed by so many tool calls and their results."""
    question: JsonObject = {"role": "user", "content": TEXT}
    chat, items, messages = [question], [question], [question]
    contents: list[JsonObject] = [{"role": "user", "parts": [{"text": TEXT}]}]
    function = {"name": "steep", "arguments": "{}"}
    for call_id in map(str, range(tool_turns)):
        call = {"id": call_id, "type": "function", "function": function}
        chat.append({"role": "assistant", "tool_calls": [call]})
        chat.append({"role": "tool", "tool_call_id": call_id, "content": TEXT})
        items.append({"type": "function_call", "call_id": call_id, **function})
        items.append({"type": "function_call_output", "call_id": call_id, "output": TEXT})
        use = {"type": "tool_use", "id": call_id, "name": "steep", "input": {}}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": TEXT}
        messages.append({"role": "assistant", "content": [use]})
        messages.append({"role": "user", "content": [result]})
        response = {"name": "steep", "response": {"content": TEXT}}
        contents.append({"role": "model", "parts": [{"functionCall": {"name": "steep"}}]})
        contents.append({"role": "user", "parts": [{"functionResponse": response}]})
    return {
        "/chat/completions": {"model": "gpt-4o", "messages": chat},
        "/responses": {"model": "gpt-5.5", "input": items},
        "/v1/messages": {"model": "claude-sonnet-5", "max_tokens": 99, "messages": messages},
        "/models/gemini-2.5-flash:generateContent": {"contents": contents},
    }


def least_ms(work: Callable[[], object], times: int = 50, rounds: int = 5) -> float:
    return min(repeat(work, timer=process_time, number=times, repeat=rounds)) / times * 1000


def main() -> None:
    for tool_turns in (0, 20):
        for path, body in bodies(tool_turns).items():
            spoken = format_at(path)
            assert spoken
            posted = Posted(path, QueryParams(), Headers(HEADERS), body)
            admit = partial(spoken.admit, posted, Verifier())
            first = least_ms(admit, times=1, rounds=1)
            added = least_ms(admit) - least_ms(partial(spoken.wire.read, posted))
            print(f"{path}, {tool_turns} tool turns: {added:.2f} ms (first call {first:.0f} ms)")


if __name__ == "__main__":
    main()
