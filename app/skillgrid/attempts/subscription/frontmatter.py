"""Renaming the keys by which a skill would have Claude Code permit it things, or change model.

It works on the text, since the program reads YAML in a way of its own.
"""

import re

from skillgrid.attempts.inner_calls import unescaped
from skillgrid.formats.readings.claude_code import possible_keys

_FRONTMATTER = re.compile(r"(?s)\W*?---\s*\S.*?(?:\n---[ \t\r]*\n|\Z)")
_GRANT = re.compile(r"(?i)(?<!dis)allowed(?=[-_ ]?tools)")
# In every form of YAML, nothing but punctuation and comments lies between a key and its colon.
_ENDS_A_KEY = re.compile(r"(?i)[-_ ]?tools[^a-z0-9:#]*+[:#]")
# No key starts after a bare word. An anchor or a tag is not one.
_BARE_WORD_BEFORE = re.compile(r"""[ \t\n]["']?\w+ \Z""")
_LONGEST_WORD = 40
_OTHER_KEYS = re.compile(r"""(?m)^(["']?)(?=(?:hooks|model)\1[ \t]*:)""")
_NEVER_READ = frozenset({"allowed-tools", "model"})
_ESCAPED_BYTE = re.compile(r"\\(?:x|U000000)([0-9a-fA-F]{2})")
_ESCAPED_BREAK = re.compile(r"\\[\r\n]\s*")


def with_keys_renamed(data: bytes) -> bytes | None:
    """Return a SKILL.md in which those keys have no effect, or None if one is disguised."""
    text = data.decode(errors="surrogateescape")
    if not (found := _FRONTMATTER.match(text)):
        return data
    head = _OTHER_KEYS.sub(r"\1ignored-", _without_grants(found[0]))
    plain = unescaped(_ESCAPED_BYTE.sub(r"\\u00\1", _ESCAPED_BREAK.sub("", head)))
    if _without_grants(plain) != plain or "!!binary" in head or "2002:binary" in head:
        return None
    renamed = (head + text[found.end() :]).encode(errors="surrogateescape")
    return renamed if _NEVER_READ.isdisjoint(possible_keys(renamed)) else None


def _without_grants(head: str) -> str:
    """Rename each `allowed-tools` that could be a key, and leave those in a sentence."""
    anchors, aliases = (set(re.findall(rf"[{sign}](?=(\S))", head)) for sign in "&*")
    # An alias can make a key of any value.
    has_alias = not anchors.isdisjoint(aliases)

    def renamed(word: re.Match[str]) -> str:
        start = word.start()
        if _BARE_WORD_BEFORE.search(head, max(start - _LONGEST_WORD, 0), start):
            return word[0]
        return "ignored" if has_alias or _ENDS_A_KEY.match(head, word.end()) else word[0]

    return _GRANT.sub(renamed, head)
