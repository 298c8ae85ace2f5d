from itertools import product
from random import Random

from tests.support.javascript import compare_with_node

PIECES = r"""a B é . ^ $ \b \B \w \W \d \D \s \S [^] [] [a-c] [^\w-] [\w-.] [\S\n] [\b] [[a] [a\-z]
\A \Z \p{L} \/ \- \n \cJ \0 \101 \x41 \u00e9 \8 {e} {,2} a{2} .{2} a* b+? (a|b)\1 (x)?\1
(?<n>a)\k<n> (?=a) (?!a) (?<=a) (?:a|) | 😀 ] } &&""".split()  # noqa: SIM905
TEXTS = [
    *("", "a", "aa", "A", "ab", "b B", "É", "café au", "a\n", "\na", "a\rb", "a\u2028b", "٣", "8"),
    *("😀", "a😀", "Z", "p{L}", "{e}", "a{,2}", "/-", "\xa0", "\x1c", "\x85", "\b\0", "[a]}", "&&"),
]


def test_random_patterns_agree_with_node(node):
    chance = Random(0)
    patterns = PIECES + [
        chance.choice(["", "(?i)", "(?m)", "(?is)"])
        + "".join(chance.choices(PIECES, k=chance.randint(1, 3)))
        for _ in range(1500)
    ]

    differing, matches = compare_with_node(node, patterns, TEXTS)

    assert differing[:10] == []
    assert matches > 2000


def test_rows_of_lookaheads_agree_with_node(node):
    pieces = r"(?=.*a) (?=.*\bb) (?=.*x|b) (?=.*(?:x|b)) (?=.*?(.)) (?=.*\1$) (?!.*a) (?=b) ? | b"
    patterns = [
        flags + "".join(row)
        for flags in ("(?s)", "(?i)")
        for row in product(pieces.split(), repeat=3)
    ]

    differing, matches = compare_with_node(node, patterns, ["", "ab", "ba", "a b", "x\nab", "cab"])

    assert differing[:10] == []
    assert matches > 2000
