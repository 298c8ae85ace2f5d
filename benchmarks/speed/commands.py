"""The same calls by `skillgrid run` and by its peers, each timed as a whole command."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median

from benchmarks.speed import peers
from benchmarks.speed.calls import FAST, SLOW
from benchmarks.speed.rig import Measurement, Rig, Workload
from benchmarks.speed.shell import Ran, Shell, new_shell

FIRST = "Skillgrid, first run"
SECOND = "Skillgrid, second run"
_LEAST_SPAN_SECONDS = SLOW.calls * SLOW.delay_seconds / SLOW.concurrency
_MOST_MEGABYTES = 350


@dataclass(frozen=True)
class Turn:
    ran: Ran
    span_seconds: float
    """From the first call to the last reply."""


Turns = dict[str, list[Turn]]


def measure(rig: Rig) -> Iterator[Measurement]:
    others = peers.installed()
    yield from _with_latency(_take_turns(rig, others, SLOW))
    yield from _without_latency(_take_turns(rig, others, FAST))


def _with_latency(turns: Turns) -> Iterator[Measurement]:
    title = "80 cases, 0.5 s a call, 16 at once"
    seconds = _medians(turns, lambda turn: turn.ran.seconds)
    for name, value in seconds.items():
        yield Measurement(f"{title}: the whole command", name, value, "s")
    for ours, peer in ((FIRST, peers.INSPECT), (SECOND, peers.PROMPTFOO)):
        if peer in seconds:
            ratio = seconds[ours] / seconds[peer]
            yield Measurement(f"The same, over {peer}", ours, ratio, "x", at_most=1)
    spans = _medians(turns, lambda turn: turn.span_seconds)
    yield from _rows("First call to last reply", spans, "s", 1.1 * _LEAST_SPAN_SECONDS)
    yield from _memory(turns, _MOST_MEGABYTES)


def _without_latency(turns: Turns) -> Iterator[Measurement]:
    title = "1,000 cases, no latency, 64 at once"
    seconds = _medians(turns, lambda turn: turn.ran.seconds)
    yield from _rows(f"{title}: the whole command", seconds, "s")
    rates = _medians(turns, lambda turn: FAST.calls / turn.span_seconds)
    yield from _rows("First call to last reply", rates, "calls/s")
    if peers.PROMPTFOO in rates:
        for ours in (FIRST, SECOND):
            ratio = rates[ours] / rates[peers.PROMPTFOO]
            yield Measurement("The same, over promptfoo", ours, ratio, "x", at_least=1)
    yield from _memory(turns, _MOST_MEGABYTES)


def _memory(turns: Turns, at_most: float) -> Iterator[Measurement]:
    largest = _medians(turns, lambda turn: turn.ran.largest_megabytes)
    yield from _rows("Peak memory of the largest process", largest, "MB", at_most)
    together = _medians(turns, lambda turn: turn.ran.megabytes)
    yield from _rows("Peak memory of all processes", together, "MB", at_most)


def _rows(
    title: str, values: dict[str, float], unit: str, our_most: float | None = None
) -> Iterator[Measurement]:
    for name, value in values.items():
        at_most = our_most if name in (FIRST, SECOND) else None
        yield Measurement(title, name, value, unit, at_most=at_most)


def _medians(turns: Turns, figure: Callable[[Turn], float]) -> dict[str, float]:
    return {name: median(map(figure, each)) for name, each in turns.items()}


def _take_turns(rig: Rig, others: dict[str, peers.Tool], workload: Workload) -> Turns:
    """Run the tools in turn, so that a slow minute falls on them all."""

    def take_turn(shell: Shell, tool: peers.Tool) -> Turn:
        rig.provider.expect(workload.delay_seconds)
        ran = shell.run(tool(shell.folder, workload))
        return Turn(ran, rig.provider.seconds_for(workload.calls))

    # A peer keeps its home, and is timed only once that is set up and its caches are full.
    shells = {name: Shell(rig) for name in others}
    for name, tool in others.items():
        rig.provider.expect(0)
        shells[name].run(tool(shells[name].folder, Workload(cases=1)))

    turns: Turns = defaultdict(list)
    for _ in range(rig.repeats):
        with new_shell(rig) as shell:
            for name in (FIRST, SECOND):
                turns[name].append(take_turn(shell, peers.skillgrid))
        for name, tool in others.items():
            turns[name].append(take_turn(shells[name], tool))
    return turns
