"""YAML within bounds: as strings, lists, maps and nulls, or else with the types of JSON."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.constructor import BaseConstructor, ConstructorError, SafeConstructor
from yaml.resolver import BaseResolver

from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import duplicates, map_strings, storable

MOST_VALUES = 200_000
"""Keys and values in one file. Each takes hundreds of bytes while it is parsed."""
_DEEPEST = 32
_MOST_REPEATED = 1_000_000
_TRUE = ("true", "yes", "on")  # The last two only under the tag !!bool.
_NULL_TAG = "tag:yaml.org,2002:null"
# The parser in C, where PyYAML was built with it.
PARSER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class WrittenFloat(float):
    """A number that keeps its spelling, so that `1.50` is still "1.50" where it is text."""

    def __init__(self, written: str) -> None:
        self._written = written

    def __str__(self) -> str:
        return self._written


class ParsedYaml:
    """The events of one pass over a text, which give both its value and its likely slips."""

    def __init__(self, text: str) -> None:
        """Parse the text. Raises yaml.YAMLError if it is malformed, and Invalid if it is a bomb."""
        self.text = text
        self._events = list(_bounded_events(text))

    def value(self) -> Any:
        """Build the document. Raises yaml.YAMLError if there are several, or an alias is wrong."""
        # Escapes can spell characters that the file itself could not hold.
        return map_strings(_EventLoader(self._events).get_single_data(), storable)

    def json_value(self) -> Any:
        """Build the document as `value` does, with booleans, numbers and merged maps."""
        return map_strings(_JsonLoader(self._events).get_single_data(), storable)

    def scalars(self) -> list[yaml.ScalarEvent]:
        """Return every key and value, with its place and style."""
        return [event for event in self._events if isinstance(event, yaml.ScalarEvent)]

    def repeated_keys(self) -> list[str]:
        """Return the keys that stand twice in one map, where the later value hides the earlier."""
        repeated: list[str] = []
        # The keys and values so far of each open map. A list has none.
        opened: list[list[str | None] | None] = [None]
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and opened[-1] is not None:
                opened[-1].append(event.value if isinstance(event, yaml.ScalarEvent) else None)
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append([] if isinstance(event, yaml.MappingStartEvent) else None)
            elif isinstance(event, yaml.CollectionEndEvent):
                keys_and_values = opened.pop() or []
                repeated += duplicates(key for key in keys_and_values[::2] if key)
        return repeated

    def lines_cut_by_comments(self) -> list[int]:
        """Return the lines where an unquoted value runs into `#42` or the like, not a comment."""
        lines = self.text.split("\n")
        ends = (scalar.end_mark for scalar in self.scalars() if not scalar.style)
        return [
            end.line + 1
            for end in ends
            if end and end.line < len(lines) and re.match(r" #\S", lines[end.line][end.column :])
        ]


def load_yaml(text: str) -> Any:
    """Return the value. Raises yaml.YAMLError if it is malformed, and Invalid if it is a bomb."""
    return ParsedYaml(text).value()


class _EventLoader(Composer, BaseConstructor, BaseResolver):
    """PyYAML's loader, with a list of events in place of its parser.

    It guesses no types: `name: 2024` and `answer: no` stay as they were written.
    """

    def __init__(self, events: Iterable[yaml.Event]) -> None:
        Composer.__init__(self)
        BaseConstructor.__init__(self)
        BaseResolver.__init__(self)
        self._events = deque(events)

    def check_event(self, *kinds: type[yaml.Event]) -> bool:
        return isinstance(self._events[0], kinds)

    def peek_event(self) -> yaml.Event:
        return self._events[0]

    def get_event(self) -> yaml.Event:
        return self._events.popleft()


_EventLoader.add_implicit_resolver(_NULL_TAG, re.compile(r"(?:~|null|)\Z"), ["~", "n", ""])
_EventLoader.add_constructor(_NULL_TAG, lambda *_: None)


class _JsonLoader(_EventLoader):
    """The loader with YAML 1.2's types. `no`, `007` and dates stay text, as do all keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        SafeConstructor().flatten_mapping(node)
        for key, _ in node.value:
            key.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


def _add_type(name: str, pattern: str, first: str, read: Callable[[str], Any]) -> None:
    tag = f"tag:yaml.org,2002:{name}"

    def construct(_loader: Any, node: yaml.Node) -> Any:
        try:
            return read(str(node.value))
        except ValueError:  # A tag can give any text a type.
            problem = f"the value is no !!{name}"
            raise ConstructorError(problem=problem, problem_mark=node.start_mark) from None

    _JsonLoader.add_implicit_resolver(tag, re.compile(rf"(?:{pattern})\Z"), list(first))
    _JsonLoader.add_constructor(tag, construct)


_add_type("bool", "true|True|TRUE|false|False|FALSE", "tTfF", lambda text: text.lower() in _TRUE)
_add_type("int", r"0|-?[1-9][0-9]{0,99}", "-0123456789", int)
_add_type(
    "float",
    r"-?(?:[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "-.0123456789",
    WrittenFloat,
)
_add_type("merge", "<<", "<", str)


def _bounded_events(text: str) -> Iterator[yaml.Event]:
    """Yield the text's events, and add up what aliases would expand to without expanding them."""
    sizes: dict[str | None, float] = {}
    opened: list[tuple[str | None, float]] = []
    total = repeated = 0.0
    values = 0
    for event in yaml.parse(text, PARSER):
        values += isinstance(event, yaml.NodeEvent)
        if values > MOST_VALUES:
            raise Invalid("yaml_too_large", f"The YAML has over {MOST_VALUES:,} keys and values.")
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
