"""Feeding a parser, and noticing a crash, a hang, or time that grows faster than the input."""

import signal
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from random import Random

from benchmarks.fuzz import mutations
from benchmarks.fuzz.target import Seed, Shaped, Target, words_in

_HANG_SECONDS = 5
_SIZES = (3_000, 12_000, 48_000)
# Four times the input takes 4 times as long in step with it, and 16 times at its square.
_MOST_GROWTH = 9
_NOTICEABLE_SECONDS = 0.08


@dataclass(frozen=True)
class Fault:
    kind: str
    place: str
    detail: str
    text: str


class _OutOfTime(BaseException):
    """It is no Exception, or a parser might catch it."""


def text_of(seed: Seed) -> str:
    return seed.write(seed.document) if isinstance(seed, Shaped) else seed


def damaged(target: Target, random: Random) -> str:
    seed, words = random.choice(target.seeds), words_in(target.source)
    if isinstance(seed, Shaped) and random.random() < 0.75:
        return seed.write(mutations.damaged_document(seed.document, words, random))
    return mutations.damaged_text(text_of(seed), words, random)


def fault_in(target: Target, text: str, seconds: float = _HANG_SECONDS) -> Fault | None:
    """Parse a text. The limit is on processor time, so a busy machine does not reach it."""
    try:
        with _limited_to(seconds), suppress(*target.errors):
            target.parse(text)
    except _OutOfTime as error:
        return Fault("hang", _place_of(error), f"over {seconds:g} s", text)
    except Exception as error:
        return Fault("crash", _place_of(error), repr(error)[:200], text)
    return None


def fault_in_growth(target: Target, random: Random) -> Fault | None:
    """Time one pattern at larger and larger sizes, for as long as it slows down too fast."""
    seed = random.choice(target.seeds)
    if isinstance(seed, Shaped) and random.random() < 0.7:
        stretch = mutations.stretch_of_document(seed.document, seed.write, random)
    else:
        stretch = mutations.stretch_of_text(text_of(seed), random)
    times: list[float] = []
    for size in _SIZES:
        text, started = stretch(size), time.thread_time()
        if fault := fault_in(target, text):
            return fault
        times.append(time.thread_time() - started)
        # At the smaller sizes, fixed costs hide some of the growth.
        if len(times) == 2 and times[1] < _MOST_GROWTH / 2 * times[0]:
            return None
    if times[-1] < max(_NOTICEABLE_SECONDS, _MOST_GROWTH * times[-2]):
        return None
    # Where it is halfway through is most likely where its time goes.
    if halfway := fault_in(target, text, times[-1] / 2):
        detail = ", ".join(f"{each:.3f} s" for each in times)
        return Fault("growth", halfway.place, detail, text)
    return None


@contextmanager
def _limited_to(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _OutOfTime

    earlier = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def _place_of(error: BaseException) -> str:
    """Return the innermost line of Skillgrid's own that led to the error."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "/app/skillgrid/" in frame.filename] or frames
    return f"{own[-1].filename.rpartition('/app/skillgrid/')[2]}:{own[-1].lineno}"
