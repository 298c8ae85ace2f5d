"""YAML as strings, lists, maps and nulls, within bounds."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

import yaml

from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import duplicates, map_strings, storable

_DEEPEST = 32
_MOST_REPEATED = 1_000_000
_Base: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Loader(_Base):  # type: ignore[misc]
    """Guesses no types: `name: 2024` and `answer: no` stay as they were written."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:null", re.compile(r"(?:~|null|)\Z"), ["~", "n", ""]
)
_Loader.add_constructor("tag:yaml.org,2002:null", lambda *_: None)


def load_yaml(text: str) -> Any:
    """Raises yaml.YAMLError if it is malformed, and Invalid if it is a bomb."""
    deque(_bounded_events(text), maxlen=0)  # Checks the bounds before anything is built.
    # Escapes can spell characters that the file itself could not hold.
    return map_strings(yaml.load(text, _Loader), storable)


def _bounded_events(text: str) -> Iterator[yaml.Event]:
    """Adds up what the aliases would expand to, without expanding them."""
    sizes: dict[str | None, float] = {}
    opened: list[tuple[str | None, float]] = []
    total = repeated = 0.0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = float("inf")  # An alias to it from inside would never end.
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            total += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 0)
            repeated += sizes.get(event.anchor, 0)
        if len(opened) > _DEEPEST or repeated > _MOST_REPEATED:
            line = event.start_mark.line + 1 if event.start_mark else 1
            detail = (
                f"The YAML is nested too deeply, or its aliases expand too far, at line {line}."
            )
            raise Invalid("yaml_too_large", detail)
        yield event


def scalars(text: str) -> list[yaml.ScalarEvent]:
    """Every key and value, with its place and style. Raises as `load_yaml` does."""
    return [event for event in _bounded_events(text) if isinstance(event, yaml.ScalarEvent)]


def repeated_keys(text: str) -> list[str]:
    """The keys that stand twice in one map, where the later value hides the earlier."""
    repeated: list[str] = []
    # The keys and values so far of each open map. A list has none.
    opened: list[list[str | None] | None] = [None]
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.NodeEvent) and opened[-1] is not None:
            opened[-1].append(event.value if isinstance(event, yaml.ScalarEvent) else None)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append([] if isinstance(event, yaml.MappingStartEvent) else None)
        elif isinstance(event, yaml.CollectionEndEvent):
            repeated += duplicates(key for key in (opened.pop() or [])[::2] if key)
    return repeated


def cut_by_comments(text: str) -> list[int]:
    """The lines on which an unquoted value runs into what looks like `#42`, not like a comment."""
    lines = text.split("\n")
    ends = (scalar.end_mark for scalar in scalars(text) if not scalar.style)
    return [
        end.line + 1
        for end in ends
        if end and end.line < len(lines) and re.match(r" #\S", lines[end.line][end.column :])
    ]
