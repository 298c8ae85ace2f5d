"""The process that searches texts for a pattern, or paths for a glob."""

import json
import marshal
from collections.abc import Sequence
from typing import Any

from skillgrid.cases.patterns import Pattern, filter_by_globs, read_pattern
from skillgrid.kit.capped_child import allow_more_memory, serve
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import clip

_LONGEST_FOUND = 1000
_LONGEST_LINE = 500
_MEMORY_BYTES_A_NODE = 500


def first_match(pattern: Pattern, texts: Sequence[str], seconds: float) -> str | None:
    found = (pattern.search(text, seconds) for text in texts)
    return next((each[:_LONGEST_FOUND] for each in found if each is not None), None)


def _matching_lines(
    pattern: Pattern, texts: dict[str, str], seconds: float, enough_chars: int
) -> list[str]:
    found = []
    for name, text in texts.items():
        for number, line in enumerate(text.split("\n"), 1):
            if pattern.search(line, seconds) is not None:
                found.append(f"{name}:{number}:{clip(line, _LONGEST_LINE)}")
                enough_chars -= len(found[-1])
                if enough_chars < 0:
                    return found
    return found


def _find(request: dict[str, Any], texts: Any) -> object:
    seconds = request["seconds"]
    if request["find"] == "paths":
        return sorted(filter_by_globs([request["pattern"]], texts, seconds=seconds))
    pattern = read_pattern(request["pattern"], request["syntax"])
    allow_more_memory(pattern.size * _MEMORY_BYTES_A_NODE)
    if request["find"] == "lines":
        return _matching_lines(pattern, texts, seconds, request["enough_chars"])
    return first_match(pattern, texts, seconds)


def _handle(request: dict[str, Any], data: bytes) -> str:
    try:
        return json.dumps({"found": _find(request, marshal.loads(data))})
    except TimeoutError:
        return json.dumps({"out_of_time": True})
    except (ValueError, Invalid) as flaw:
        return json.dumps({"flaw": str(flaw)})
    except RecursionError:
        return json.dumps({"flaw": "has groups that are nested too deeply"})


if __name__ == "__main__":
    serve(_handle)
