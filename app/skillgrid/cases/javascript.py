"""JavaScript's patterns, without the `u` flag, respelt for an engine with a time limit."""

import re

_FLAGS = re.compile(r"\(\?([ims]+)\)")
_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|k<\w+>|\d{1,3}|.)"
_TOKEN = re.compile(rf"(?s){_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\{{\d+(?:,\d*)?\}}|.")
_IN_CLASS = re.compile(rf"(?s){_ESCAPE}|.")
_GROUP = re.compile(r"(?s)\\.|\[(?:\\.|[^\]\\])*\]|(\((?!\?)|\(\?<(?![=!]))")
_SCAN = re.compile(r"\(\?=\.\*(?!\?)")
_LINE_ENDS = r"\n\r\u2028\u2029"
_CONTROLS = {"f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "b": "\b"}
_SETS = {
    "d": r"0-9",
    "D": r"\x00-/:-\uffff",
    "w": r"0-9A-Z_a-z",
    "W": r"\x00-/:-@\[-\^`{-\uffff",
    "s": r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff",
    "S": r"\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e"
    r"\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-\uffff",
}


def code_units(text: str) -> str:
    """As JavaScript sees it, where an emoji is two characters."""

    def halves(found: re.Match[str]) -> str:
        high, low = divmod(ord(found[0]) - 0x10000, 0x400)
        return chr(0xD800 + high) + chr(0xDC00 + low)

    return re.sub("[\U00010000-\U0010ffff]", halves, text)


def respell(pattern: str) -> str:
    """A leading group such as `(?is)` is taken as the flags. Match it against `code_units`."""
    leading = _FLAGS.match(pattern)
    flags, source = (leading[1], pattern[leading.end() :]) if leading else ("", pattern)
    groups = sum(bool(found[1]) for found in _GROUP.finditer(source))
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
    spelt = "".join(symbols.get(token) or _other(token, groups) for token in tokens)
    if "s" in flags and _only_scans_ahead(tokens):
        # It matches at the start or nowhere. Trying every place would time out on a long text.
        spelt = rf"\A{spelt}"
    return "(?i)" * ("i" in flags) + spelt


def _only_scans_ahead(tokens: list[str]) -> bool:
    """Whether it is `(?=.*A)(?=.*B)...`, the usual way to ask for things in any order."""
    depth = 0
    for index, token in enumerate(tokens):
        if depth == 0 and not _SCAN.match("".join(tokens[index : index + 6])):
            return False
        if depth == 1 and token == "|":
            return False
        depth += (token == "(") - (token == ")")
    return True


def _other(token: str, groups: int) -> str:
    if len(token) > 1 and token[0] == "[":
        return _character_class(token[1:-1])
    if len(token) == 1 or token[0] != "\\":
        return token
    numbered = re.fullmatch(r"\\([1-9][0-9]*)", token)
    name = numbered[1] if numbered and int(numbered[1]) <= groups else None
    if name := name or (token[3:-1] if token.startswith(r"\k<") else None):
        # A group that took no part matches the empty string.
        return rf"(?({name})\g<{name}>|)"
    return _literal(token)


def _character_class(inside: str) -> str:
    negated, tokens = inside.startswith("^"), _IN_CLASS.findall(inside.removeprefix("^"))
    if not tokens:
        return "(?s:.)" if negated else "(?!)"
    members = []
    while tokens:
        ends = tokens[:3:2] if tokens[1:2] == ["-"] and len(tokens) > 2 else tokens[:1]
        sets = [_SETS.get(token[1:]) for token in ends]
        spelt = [own or _literal(token) for own, token in zip(sets, ends, strict=True)]
        # Beside a set such as \w, a hyphen is only a hyphen.
        members.append((r"\-" if any(sets) else "-").join(spelt))
        tokens = tokens[2 * len(ends) - 1 :]
    return f"[{'^' * negated}{''.join(members)}]"


def _literal(token: str) -> str:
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
