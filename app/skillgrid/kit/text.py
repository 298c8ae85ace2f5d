"""Text from users and models, made fit to store and to quote."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import islice
from typing import Any
from unicodedata import normalize

# Postgres refuses NUL, and UTF-8 cannot encode half of a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_BYTES_PER_TOKEN = 4
_INNER_QUOTES = str.maketrans("“”", "''")


def storable(text: str) -> str:
    return UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of a JSON value, with `change` applied to every key and string."""
    match value:
        case str():
            return change(value)
        case list():
            return [map_strings(item, change) for item in value]
        case dict():
            return {map_strings(k, change): map_strings(v, change) for k, v in value.items()}
    return value


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quoted(text: str, length: int) -> str:
    """Return the text in quotation marks, on one line and no longer than this."""
    return f"“{clip(one_line(text), length).translate(_INNER_QUOTES)}”"


def one_line(text: str) -> str:
    return " ".join(text.split())


def duplicates(names: Iterable[str]) -> list[str]:
    """Return the names that occur more than once, in the order of their first occurrence."""
    return [name for name, times in Counter(names).items() if times > 1]


def likely_tokens(text: str) -> int:
    return len(text.encode(errors="surrogatepass")) // _BYTES_PER_TOKEN


def slugify(text: str, most_words: int | None = None) -> str:
    words = islice(re.finditer(r"[^\W_]+", text.casefold()), most_words)
    return "-".join(word[0] for word in words)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[object], most: int) -> str:
    """Return the first items, with commas between them, and how many more there are."""
    names = [str(item) for item in items]
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def decimals(value: float, places: int, scale: int = 1) -> str:
    """Format a number, times `scale`. A half goes away from zero, as it does in the viewer."""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(str(value)) * scale:z,.{places}f}"


def dollars(amount_usd: float) -> str:
    """Format an amount to the cent, or to four places where cents would read as free."""
    return f"${decimals(amount_usd, 4 if 0 < amount_usd < 0.1 else 2)}"


def cost_in_words(cost_usd: float | None, unconfirmed_usd: float = 0) -> str:
    """Say what work has cost, and what its provider may yet bill."""
    cost = "unknown" if cost_usd is None else dollars(cost_usd)
    return f"{cost}, plus up to {dollars(unconfirmed_usd)} unconfirmed" if unconfirmed_usd else cost


def percent(share: float) -> str:
    """Format a share. Only none is 0%, and only all is 100%."""
    whole = decimals(share, 0, scale=100)
    if whole == "0" and share > 0:
        return "<1%"
    if whole == "100" and share < 1:
        return ">99%"
    return f"{whole}%"


def points(change: float | None) -> str:
    """Format a change in a rate as percentage points."""
    if change is None:
        return ""
    whole = decimals(change, 0, scale=100)
    return whole if whole.startswith("-") else f"+{whole}"


def score_text(score: float) -> str:
    """Format a score out of 10, to the two places at which it meets its threshold."""
    return decimals(score, 2)


def p_text(p_value: float) -> str:
    """Format a p-value, with its name. A very small one says only that it is."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def words_of(text: str) -> list[str]:
    """Return the words in lower case. In scripts without spaces, each character is a word."""
    pattern = r"[\u3040-\ud7ff]|[^\W_\u3040-\ud7ff]+"
    return re.findall(pattern, normalize("NFKC", text).casefold())


def joined_words(text: str) -> str:
    """Return the words alone, so that `in` finds one text in another whatever the punctuation."""
    return f" {' '.join(words_of(text))} "
