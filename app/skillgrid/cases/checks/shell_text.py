"""What a command runs, apart from the text that it only carries."""

import re
from bisect import bisect_right
from collections import defaultdict

_HEREDOC = re.compile(r"<<-?\s*+(['\"]?)(\w++)\1")
# Space is taken even where no comment follows, or each blank line would be read to the last.
_SPACE_AND_COMMENT = re.compile(r"(?m)^\s*+(#.*)?")


def without_heredocs_and_comments(command: str) -> str:
    """A model wrote the command, so this takes time in step with its length."""
    bare = _without_heredocs(command)
    return _SPACE_AND_COMMENT.sub(lambda found: "" if found[1] else found[0], bare)


def _without_heredocs(command: str) -> str:
    lines = command.split("\n")
    numbers: dict[str, list[int]] = defaultdict(list)
    for number, line in enumerate(lines):
        numbers[line.lstrip()].append(number)
    kept = []
    number = 0
    while number < len(lines):
        kept.append(lines[number])
        for opened in _HEREDOC.finditer(lines[number]):
            ends = numbers.get(opened[2], [])
            if (later := bisect_right(ends, number)) < len(ends):
                kept.append("")
                number = ends[later]
                break
        number += 1
    return "\n".join(kept)
