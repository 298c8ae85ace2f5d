"""JavaScript's patterns, without the `u` flag, translated for an engine with a time limit."""

import re

_FLAGS = re.compile(r"\(\?([ims]+)\)")
_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|k<\w+>|\d{1,3}|.)"
_TOKEN = re.compile(rf"(?s){_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\{{\d+(?:,\d*)?\}}|.")
_IN_CLASS = re.compile(rf"(?s){_ESCAPE}|.")
_GROUP = re.compile(r"(?s)\\.|\[(?:\\.|[^\]\\])*\]|(\((?!\?)|\(\?<(?![=!]))")
_SCAN = re.compile(r"\(\?=\.\*(?!\?)")
# As characters, these are read several times as quickly as escapes are.
_LINE_ENDS = "\n\r\u2028\u2029"
_CONTROLS = {"f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "b": "\b"}
_SETS = {
    "d": r"0-9",
    "D": r"\x00-/:-\uffff",
    "w": r"0-9A-Z_a-z",
    "W": r"\x00-/:-@\[-\^`{-\uffff",
    "s": "\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff",
    "S": "\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e"
    "\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\uffff",
}


def code_units(text: str) -> str:
    """Return the text as JavaScript sees it, where an emoji is two characters."""

    def halves(found: re.Match[str]) -> str:
        high, low = divmod(ord(found[0]) - 0x10000, 0x400)
        return chr(0xD800 + high) + chr(0xDC00 + low)

    return re.sub("[\U00010000-\U0010ffff]", halves, text)


def translate(pattern: str) -> str:
    """Return the pattern in the syntax of `regex`, to be matched against `code_units(text)`.

    A leading group such as `(?is)` is taken as the flags.
    """
    leading = _FLAGS.match(pattern)
    flags = leading[1] if leading else ""
    source = pattern[leading.end() :] if leading else pattern
    groups = sum(1 for found in _GROUP.finditer(source) if found[1])
    symbols = {
        ".": "(?s:.)" if "s" in flags else f"[^{_LINE_ENDS}]",
        "^": f"(?<![^{_LINE_ENDS}])" if "m" in flags else r"\A",
        "$": f"(?![^{_LINE_ENDS}])" if "m" in flags else r"\Z",
        "{": r"\{",
        r"\b": r"(?a:\b)",
        r"\B": r"(?a:\B)",
        **{f"\\{name}": f"(?-i:[{members}])" for name, members in _SETS.items()},
    }
    tokens = _TOKEN.findall(code_units(source))
    translated = "".join(symbols.get(token) or _translate_token(token, groups) for token in tokens)
    if "s" in flags and _only_scans_ahead(tokens):
        # It matches at the start or nowhere. Trying every place would time out on a long text.
        translated = rf"\A{translated}"
    return f"(?i){translated}" if "i" in flags else translated


def _only_scans_ahead(tokens: list[str]) -> bool:
    """Return whether the pattern is `(?=.*A)(?=.*B)...`, which asks for things in any order."""
    depth = 0
    for index, token in enumerate(tokens):
        if depth == 0 and not _SCAN.match("".join(tokens[index : index + 6])):
            return False
        if depth == 1 and token == "|":
            return False
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
    return True


def _translate_token(token: str, groups: int) -> str:
    if len(token) > 1 and token[0] == "[":
        return _character_class(token[1:-1])
    if len(token) == 1 or token[0] != "\\":
        return token
    if group := _group_referred_to(token, groups):
        # A group that took no part matches the empty string.
        return rf"(?({group})\g<{group}>|)"
    return _literal(token)


def _group_referred_to(escape: str, groups: int) -> str | None:
    """Return the name or number of the group, if the escape is a backreference."""
    if escape.startswith(r"\k<"):
        return escape[3:-1]
    numbered = re.fullmatch(r"\\([1-9][0-9]*)", escape)
    return numbered[1] if numbered and int(numbered[1]) <= groups else None


def _character_class(inside: str) -> str:
    negated = inside.startswith("^")
    tokens = _IN_CLASS.findall(inside.removeprefix("^"))
    if not tokens:
        return "(?s:.)" if negated else "(?!)"
    members = ["^"] if negated else []
    while tokens:
        if len(tokens) >= 3 and tokens[1] == "-":
            low, _, high, *tokens = tokens
            # Beside a set such as \w, a hyphen is only a hyphen.
            hyphen = r"\-" if low[1:] in _SETS or high[1:] in _SETS else "-"
            members.append(_class_member(low) + hyphen + _class_member(high))
        else:
            members.append(_class_member(tokens.pop(0)))
    return f"[{''.join(members)}]"


def _class_member(token: str) -> str:
    return _SETS.get(token[1:]) or _literal(token)


def _literal(token: str) -> str:
    """Return the characters that a token stands for, each as a `\\u` escape."""
    text = token[1:] or token
    if octal := re.match(r"\\([0-3][0-7]{0,2}|[4-7][0-7]?)", token):
        text = chr(int(octal[1], 8)) + token[octal.end() :]
    elif len(token) > 2 and token[1] in "ux":
        text = chr(int(token.lstrip("\\ux"), 16))
    elif len(token) > 2 and token[1] == "c":
        text = chr(ord(token[2]) % 32)
    elif len(token) == 2:
        text = _CONTROLS.get(text, text)
    return "".join(rf"\u{ord(character):04x}" for character in text)
