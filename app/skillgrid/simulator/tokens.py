"""Counting tokens, by length: the simulator has no tokenizer."""

import json
from dataclasses import dataclass
from hashlib import shake_128
from math import ceil

from skillgrid.simulator.models import traits_of

_IMAGE_BYTES = 4400  # About 1,100 tokens, as for a page at the makers' usual resolutions.


@dataclass(frozen=True)
class Block:
    """A piece of a prompt."""

    content: bytes
    cache_seconds: int = 0
    """How long a mark on this block asks for the prompt up to here to be kept."""

    @classmethod
    def of(cls, role: str, content: object, cache_seconds: int = 0) -> "Block":
        return cls(encoded(f"{role}: {as_text(content)}\n"), cache_seconds)

    @classmethod
    def of_image(cls, source: object, cache_seconds: int = 0) -> "Block":
        """Return a block that stands for an image or a document, whatever its size."""
        return cls(shake_128(encoded(as_text(source))).digest(_IMAGE_BYTES), cache_seconds)


@dataclass(frozen=True, kw_only=True)
class Usage:
    input_tokens: int = 0
    """Cache reads and writes included."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    hour_cache_write_tokens: int = 0
    """Of the writes, those that are kept for an hour."""
    output_tokens: int = 0
    """Thinking included."""
    thinking_tokens: int = 0

    @property
    def uncached_tokens(self) -> int:
        return self.input_tokens - self.cache_read_tokens - self.cache_write_tokens


def tokens_in(size_bytes: int, model: str) -> int:
    return ceil(size_bytes / traits_of(model).bytes_per_token)


def as_text(content: object) -> str:
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def encoded(text: str) -> bytes:
    # JSON can carry half of a surrogate pair.
    return text.encode(errors="surrogatepass")
