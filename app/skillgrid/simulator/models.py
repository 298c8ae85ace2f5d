"""What a model's name says about how it behaves."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

Version = tuple[int, int]

_NAMES: dict[Literal["anthropic", "openai", "google"], re.Pattern[str]] = {
    "anthropic": re.compile(r"claude-(?P<line>[a-z]+)-(?P<major>\d+)(-(?P<minor>\d\d?)\b)?"),
    "openai": re.compile(r"(?P<line>gpt(?=-)|o)-?(?P<major>\d)(?!\d)(\.(?P<minor>\d+))?"),
    "google": re.compile(r"gemini-(?P<major>\d+)(\.(?P<minor>\d+))?-(?P<line>[a-z]+)"),
}
_SHORTEST_CACHED_TOKENS = {
    ("haiku", (4, 5)): 4096,
    ("opus", (4, 5)): 4096,
    ("opus", (4, 6)): 4096,
    ("opus", (4, 7)): 2048,
    ("sonnet", (5, 0)): 1024,
}


@dataclass(frozen=True)
class Traits:
    maker: Literal["anthropic", "openai", "google"] | None = None
    line: str = ""
    version: Version = (0, 0)

    def is_claude(self, since: Version = (0, 0)) -> bool:
        return self.maker == "anthropic" and self.version >= since

    def is_gpt(self, since: Version = (0, 0)) -> bool:
        return self.line == "gpt" and self.version >= since

    def is_gemini(self, since: Version = (0, 0)) -> bool:
        return self.maker == "google" and self.version >= since

    @property
    def is_openai_reasoner(self) -> bool:
        return self.line == "o" or self.is_gpt(since=(5, 0))

    @property
    def thinks_by_default(self) -> bool:
        if self.is_openai_reasoner:
            return not (5, 1) <= self.version <= (5, 4)
        return self.is_claude(since=(5, 0)) or self.is_gemini(since=(2, 5))

    @property
    def bytes_per_token(self) -> float:
        return 4 / 1.3 if self.is_claude(since=(4, 7)) else 4

    @property
    def shortest_cached_tokens(self) -> int:
        if self.is_claude():
            usual = 512 if self.version >= (5, 0) else 1024
            return _SHORTEST_CACHED_TOKENS.get((self.line, self.version), usual)
        if self.is_gemini():
            return 4096 if self.version >= (3, 0) else 2048
        return 1024

    @property
    def most_output_tokens(self) -> int | None:
        if self.is_claude(since=(4, 6)) or self.is_gpt(since=(5, 0)):
            return 128_000
        if self.is_claude():
            return 64_000
        if self.is_gemini():
            return 65_536
        if self.is_gpt():
            return 32_768 if self.version == (4, 1) else 16_384
        return 100_000 if self.line == "o" else None


@lru_cache(maxsize=256)
def traits_of(model: str) -> Traits:
    for maker, pattern in _NAMES.items():
        if found := pattern.match(model):
            return Traits(maker, found["line"], (int(found["major"]), int(found["minor"] or 0)))
    return Traits()
