"""The providers' prompt caches."""

import time
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha256

from skillgrid.simulator.exchange import Call
from skillgrid.simulator.models import traits_of
from skillgrid.simulator.tokens import Usage, tokens_in

USUAL_SECONDS = 300
HOUR_SECONDS = 3600
_LOOK_BACK_BLOCKS = 20
_STEP_BYTES = 512  # OpenAI caches in steps of 128 tokens.
_MOST_ENTRIES = 50_000


@dataclass(frozen=True)
class _Prefix:
    digest: bytes
    tokens: int


@dataclass
class _Entry:
    ready_at: float
    used_at: float
    seconds: int


class PromptCache:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self._entries: OrderedDict[bytes, _Entry] = OrderedDict()

    def clear(self) -> None:
        self._entries.clear()

    def use(self, call: Call, delay_seconds: float) -> Usage:
        """Return the call's input. What it writes can be read once its reply has begun."""
        if call.api == "messages":
            return self._use_marks(call, delay_seconds)
        if traits_of(call.model).maker in ("openai", "google"):
            return self._use_any_prefix(call, delay_seconds)
        return Usage(input_tokens=input_tokens_of(call))

    def _use_marks(self, call: Call, delay_seconds: float) -> Usage:
        prefixes = _prefixes(call, (block.content for block in call.blocks))
        shortest = traits_of(call.model).shortest_cached_tokens
        marks = {
            position: block.cache_seconds
            for position, block in enumerate(call.blocks)
            if block.cache_seconds and prefixes[position].tokens >= shortest
        }
        read = self._read(
            prefix for mark in marks for prefix in prefixes[: mark + 1][-_LOOK_BACK_BLOCKS:]
        )
        kept = kept_an_hour = read
        for mark, seconds in marks.items():
            self._write(prefixes[mark], seconds, delay_seconds)
            kept = max(kept, prefixes[mark].tokens)
            if seconds == HOUR_SECONDS:
                kept_an_hour = kept
        return Usage(
            input_tokens=input_tokens_of(call),
            cache_read_tokens=read,
            cache_write_tokens=kept - read,
            hour_cache_write_tokens=kept_an_hour - read,
        )

    def _use_any_prefix(self, call: Call, delay_seconds: float) -> Usage:
        traits = traits_of(call.model)
        prompt = b"".join(block.content for block in call.blocks)
        ends = range(_STEP_BYTES, len(prompt) + 1, _STEP_BYTES)
        steps = _prefixes(call, (prompt[end - _STEP_BYTES : end] for end in ends))
        prefixes = [each for each in steps if each.tokens >= traits.shortest_cached_tokens]
        read = self._read(prefixes)
        for prefix in prefixes:
            self._write(prefix, USUAL_SECONDS, delay_seconds)
        bills_writes = prefixes and traits.is_gpt(since=(5, 6))
        return Usage(
            input_tokens=input_tokens_of(call),
            cache_read_tokens=read,
            cache_write_tokens=prefixes[-1].tokens - read if bills_writes else 0,
        )

    def _read(self, prefixes: Iterable[_Prefix]) -> int:
        """Return the tokens of the longest prefix that is held. Reading renews an entry."""
        now = self.clock()
        longest = 0
        for prefix in prefixes:
            entry = self._live_entry(prefix, now)
            if entry and entry.ready_at <= now:
                entry.used_at = now
                longest = max(longest, prefix.tokens)
        return longest

    def _write(self, prefix: _Prefix, seconds: int, delay_seconds: float) -> None:
        now = self.clock()
        ready_at = now + delay_seconds
        if entry := self._live_entry(prefix, now):
            entry.ready_at = min(entry.ready_at, ready_at)
        else:
            self._entries[prefix.digest] = _Entry(ready_at, ready_at, seconds)
        self._entries.move_to_end(prefix.digest)
        if len(self._entries) > _MOST_ENTRIES:
            self._entries.popitem(last=False)

    def _live_entry(self, prefix: _Prefix, now: float) -> _Entry | None:
        entry = self._entries.get(prefix.digest)
        return entry if entry and now < entry.used_at + entry.seconds else None


def input_tokens_of(call: Call) -> int:
    return tokens_in(sum(len(block.content) for block in call.blocks), call.model)


def _prefixes(call: Call, pieces: Iterable[bytes]) -> list[_Prefix]:
    running = sha256(repr((call.api_key, call.model, call.cache_key)).encode())
    size_bytes = 0
    prefixes = []
    for piece in pieces:
        running.update(piece)
        size_bytes += len(piece)
        prefixes.append(_Prefix(running.digest(), tokens_in(size_bytes, call.model)))
    return prefixes
