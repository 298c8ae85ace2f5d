"""A pattern as the engine's own parser reads it, without the cost of compiling it.

Only this module uses the private names of `regex`. No second parser would agree with the first
on verbose mode, comments and sets, and a limit is only as good as that agreement.
"""

from importlib import import_module
from itertools import groupby
from typing import Any

import regex

from skillgrid.cases.matching.tree import Character, Choice, Look, Node, Repeat, Series

_core: Any = import_module("regex._regex_core")

# A set that is folded in full gains a branch for each character that becomes several.
_FOLDED_SET_SIZE = 120
_CHARACTERS_IN_A_NODE = 32
_UNUSUAL_FLAGS = (
    regex.BESTMATCH
    | regex.ENHANCEMATCH
    | regex.FULLCASE
    | regex.LOCALE
    | regex.POSIX
    | regex.REVERSE
    | regex.VERSION1
    | regex.WORD
)
_ANY = Character("(?s:.)")
_NOT_NEWLINE = Character(".")
_END = Look(_ANY, negated=True)
_SIMPLE_NODES: dict[str, Node] = {
    "Any": _NOT_NEWLINE,
    "AnyAll": _ANY,
    "StartOfString": Look(_ANY, behind=True, negated=True),
    "StartOfLine": Look(_NOT_NEWLINE, behind=True, negated=True),
    "EndOfString": _END,
    "EndOfLine": Look(_NOT_NEWLINE, negated=True),
    "EndOfStringLine": Choice((_END, Look(Series((Character(r"\n"), _END))))),
}
_ENCODING_FLAGS = {0: "", _core.ASCII_ENCODING: "a", _core.UNICODE_ENCODING: "u"}
_CASELESS_PROPERTIES = {_core.CHARSET_ESCAPES[letter].value for letter in "dsw"}


class _NotPlain(Exception):
    pass


class ParsedPattern:
    """Raises regex.error, or whatever else `regex.compile` would for its syntax."""

    def __init__(self, source: str) -> None:
        self._root, self._info = _parse(source)

    def size(self) -> float:
        """Return about how many nodes it compiles to, each of some 300 bytes."""
        size = 0.0
        pending = [(self._root, 1.0)]
        while pending:
            node, copies = pending.pop()
            inner = _inside(node)
            if isinstance(node, _core.GreedyRepeat):
                # The engine makes a copy for each turn that is required, and one for the rest.
                copies *= node.min_count + 1
            elif isinstance(node, _core.Sequence):
                size += copies * _size_of_strings(inner)
                inner = [each for each in inner if not isinstance(each, _core.Character)]
            else:
                size += copies * _own_size(node)
            pending += [(each, copies) for each in inner]
        # A group that is called is compiled again for each direction, and for fuzzy matching.
        return size * (1 + min(len(self._info.group_calls), 3))

    def plain_tree(self) -> Node | None:
        """Return None if it has more than a plain pattern has, such as a backreference."""
        if self._info.flags & _UNUSUAL_FLAGS:
            return None
        try:
            return _plain(self._root, "a" if self._info.flags & regex.ASCII else "")
        except (_NotPlain, RecursionError):
            return None

    def is_exotic(self) -> bool:
        """Say whether it calls a group, is fuzzy or sets a rare flag: its size then says little."""
        if self._info.flags & _UNUSUAL_FLAGS or self._info.group_calls:
            return True
        pending = [self._root]
        while pending:
            node = pending.pop()
            if isinstance(node, _core.Fuzzy):
                return True
            pending += _inside(node)
        return False


def _parse(text: str) -> tuple[Any, Any]:
    flags = 0
    while True:
        source = _core.Source(text)
        info = _core.Info(flags, source.char_type, {})
        info.guess_encoding = regex.UNICODE
        source.ignore_space = bool(info.flags & regex.VERBOSE)
        if hasattr(source, "use_unicode_space"):
            source.use_unicode_space(bool(info.flags & regex.VERSION1))
        try:
            root = _core._parse_pattern(source, info)
            break
        except _core._UnscopedFlagSet:
            flags = info.global_flags  # One that holds for the whole pattern came midway.
    if not source.at_end():
        raise regex.error("unbalanced parenthesis")
    if (info.flags & (regex.ASCII | regex.LOCALE | regex.UNICODE)).bit_count() > 1:
        raise regex.error("the flags a, L and u do not go together")
    root.fix_groups(text, bool(info.flags & regex.REVERSE), False)
    return root, info


def _inside(node: Any) -> list[Any]:
    if isinstance(node, _core.SetBase):
        return [each for each in node.items if isinstance(each, _core.SetBase)]
    held = (getattr(node, name, None) for name in ("subpattern", "yes_item", "no_item"))
    listed = getattr(node, "items", None) or getattr(node, "branches", ())
    return [*listed, *(each for each in held if each is not None)]


def _is_folded_in_full(node: Any) -> bool:
    return bool(getattr(node, "case_flags", 0) == _core.FULLIGNORECASE)


def _size_of_strings(items: list[Any]) -> float:
    size = 0.0
    for is_string, run in groupby(items, lambda each: isinstance(each, _core.Character)):
        if is_string:
            characters = list(run)
            size += 1 + (len(characters) - 1) / _CHARACTERS_IN_A_NODE
            size += sum(3 for each in characters if len(each.folded) > 1)
    return size


def _own_size(node: Any) -> float:
    size = 1 + len(node.items) / 2 if isinstance(node, _core.SetBase) else 1
    if _is_folded_in_full(node) and isinstance(node, _core.SetBase | _core.Range):
        return size + _FOLDED_SET_SIZE
    return size


def _plain(node: Any, encoding: str) -> Node:
    match type(node).__name__:
        case "Sequence":
            parts = tuple(_plain(each, encoding) for each in node.items)
            return parts[0] if len(parts) == 1 else Series(parts)
        case "Branch":
            return Choice(tuple(_plain(each, encoding) for each in node.branches))
        case "Group":
            return _plain(node.subpattern, encoding)
        case "GreedyRepeat" | "LazyRepeat" as kind:
            body = _plain(node.subpattern, encoding)
            return Repeat(body, node.min_count, node.max_count, lazy=kind == "LazyRepeat")
        case "LookAround":
            return Look(_plain(node.subpattern, encoding), node.behind, not node.positive)
        case "Boundary":
            word = Character(rf"(?{_ENCODING_FLAGS[node.encoding] or encoding}:\w)")
            return _boundary(word, negated=not node.positive)
        case "Character" | "Range" | "Property" | "SetUnion":
            return _character(node, encoding)
        case kind if kind in _SIMPLE_NODES:
            return _SIMPLE_NODES[kind]
    raise _NotPlain


def _boundary(word: Character, *, negated: bool) -> Look:
    end = Series((Look(word, behind=True), Look(word, negated=True)))
    start = Series((Look(word, behind=True, negated=True), Look(word)))
    return Look(Choice((start, end)), negated=negated)


def _character(node: Any, encoding: str) -> Character:
    if _is_folded_in_full(node):
        raise _NotPlain
    members = node.items if isinstance(node, _core.SetUnion) else [node]
    # With case ignored, what the engine makes of `\p{Lu}` depends on where in the pattern it is.
    properties = {each.value for each in members if isinstance(each, _core.Property)}
    if node.case_flags and not properties <= _CASELESS_PROPERTIES:
        raise _NotPlain
    scopes = {_ENCODING_FLAGS[each.encoding] for each in members if hasattr(each, "encoding")}
    if len(scopes) > 1:
        raise _NotPlain
    if isinstance(node, _core.SetUnion) and not all(map(_can_be_member, members)):
        raise _NotPlain
    negated = not node.positive and not isinstance(node, _core.Property)
    written = f"[{'^' if negated else ''}{''.join(map(_member, members))}]"
    flags = "".join(scopes) + ("i" if node.case_flags else "")
    return Character((f"(?{encoding})" if encoding else "") + f"(?{flags}:{written})")


def _can_be_member(node: Any) -> bool:
    is_listed = isinstance(node, _core.Character | _core.Range) and node.positive
    return bool(is_listed) or isinstance(node, _core.Property)


def _member(node: Any) -> str:
    if isinstance(node, _core.Property):
        name, values = _core.PROPERTY_NAMES[node.value >> 16]
        return rf"\{'p' if node.positive else 'P'}{{{name}={values[node.value & 0xFFFF]}}}"
    ends = (node.lower, node.upper) if isinstance(node, _core.Range) else (node.value,)
    return "-".join(rf"\x{end:02x}" if end < 128 else chr(end) for end in ends)
