"""The rows of the table: a verdict, a truth, what is counted, and the aim."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from random import Random

from benchmarks.error_rates import intervals, verdicts
from benchmarks.error_rates.verdicts import Truth, Verdict
from benchmarks.error_rates.world import World, alike
from skillgrid.kit.terms import KindName
from skillgrid.scoring.blind_spots import of_regression
from skillgrid.scoring.schemas import Result

FAILS, PASSES, INCONCLUSIVE = [Result.FAILED], [Result.PASSED], [Result.INCONCLUSIVE]
_MARGIN = 0.1


@dataclass(frozen=True)
class Row:
    verdict: str
    name: str
    simulate: Callable[[Truth, World, Random], Verdict]
    truths: Sequence[Truth]
    """Of several, the table shows the one that is worst for the aim."""
    counted: Collection[str]
    least: float | None = None
    """The aim in the plain world."""
    most: float | None = None
    """The aim in every world."""
    share_of_times: float = 1
    """Under 1 for a row that is slow, and over 1 for one that is close to its aim."""


def change(cases: int, checks: int, before: float, after: float, repeats: int = 1) -> Truth:
    return Truth(alike(cases, checks, before), alike(cases, checks, after), repeats)


def unchanged(*settings: tuple[int, int, float], repeats: int = 1) -> list[Truth]:
    return [change(cases, checks, rate, rate, repeats) for cases, checks, rate in settings]


def until_decided(truth: Truth) -> list[Truth]:
    return [replace(truth, margin=_MARGIN)]


_BROAD = change(25, 1, 0.95, 0.65)
_ALL_CHECKS = change(10, 5, 0.85, 0.4)
_FIVE_LOST = Truth(alike(10, 5, 0.85), [[0.85] * 4 + [0]] * 5 + alike(5, 5, 0.85))
_ONE_CASE = Truth(alike(25, 1, 0.95), [*alike(24, 1, 0.95), [0.2]])
_QUIET = ((25, 1, 0.95), (10, 5, 0.85))
_NOISY = ((1, 1, 0.1), (4, 1, 0.5), (25, 1, 0.5), (25, 1, 0.1), (10, 5, 0.5))


def gate_rows() -> Iterator[Row]:
    row = partial(Row, "Regression gate", simulate=verdicts.gate, counted=FAILS)
    yield row("25 cases of 1 check, each 95% to 65%: fails", truths=[_BROAD], least=0.9)
    yield row("10 cases of 5 checks, each 85% to 40%: fails", truths=[_ALL_CHECKS], least=0.95)
    yield row("10 of 5 at 85%, and 5 cases lose a check: fails", truths=[_FIVE_LOST], least=0.95)
    yield row("25 of 1 at 95%, and one falls to 20%: fails", truths=[_ONE_CASE], least=0.6)
    failing = Truth([[0, 0.9, 0.9]] * 5, [[0, 0, 0.9], *[[0, 0.9, 0.9]] * 4])
    yield row("5 cases that already fail, and one loses another check: fails", truths=[failing])
    for cases, checks, rate in _QUIET:
        name = f"No change, {cases} of {checks} at {rate:.0%}: fails"
        yield row(name, truths=unchanged((cases, checks, rate)), most=0.05)
    noisy = unchanged(*_NOISY)
    yield row(
        "No change, worst of 5 noisy suites: fails", truths=noisy, most=0.05, share_of_times=0.5
    )
    for rate in (0.5, 0.1):
        at_rate = unchanged(*(setting for setting in _NOISY if setting[-1] == rate))
        name = f"The worst of those at {rate:.0%}: does not pass"
        yield row(name, truths=at_rate, counted=FAILS + INCONCLUSIVE, share_of_times=0.5)
    as_claimed = [
        change(cases, checks, 0.9, 0.9 - (of_regression([repeats] * cases).fall or 0), repeats)
        for cases, checks, repeats in ((3, 1, 1), (10, 1, 1), (10, 5, 1), (10, 1, 3), (60, 1, 1))
    ]
    yield row(
        "A fall of `detectable_fall`, worst of 5 suites: fails",
        truths=as_claimed,
        least=0.8,
        share_of_times=0.25,
    )
    yield Row(
        'The rule "any case flipped"',
        "No change, 25 of 1 at 95%: fails",
        verdicts.any_flip,
        unchanged(_QUIET[0]),
        FAILS,
    )


def confirm_rows() -> Iterator[Row]:
    row = partial(Row, "Confirm job", simulate=verdicts.confirm_job, counted=["confirmed"])
    yield row("25 of 1 at 95%, and one falls to 20%: confirms", truths=[_ONE_CASE])
    yield row("25 of 1, each 95% to 65%: confirms", truths=[_BROAD])
    same = unchanged(*_QUIET, (4, 1, 0.5), (25, 1, 0.5))
    yield row("No change, worst of 4 suites: confirms", truths=same, most=0.05, share_of_times=0.5)


def lift_rows() -> Iterator[Row]:
    row = partial(Row, "Lift", simulate=verdicts.lift, counted=PASSES)
    rise = change(5, 5, 0.4, 0.75, repeats=3)
    yield row("5 tasks of 5 checks, 3 repeats, each 40% to 75%: passes", truths=[rise], least=0.95)
    one_check = change(10, 1, 0.35, 0.65, repeats=5)
    yield row("10 of 1, 5 repeats, each 35% to 65%: passes", truths=[one_check])
    same = unchanged((5, 5, 0.4), (25, 5, 0.85), (10, 1, 0.5), repeats=3)
    yield row(
        "No lift, worst of 3 suites: passes or fails",
        truths=same,
        counted=PASSES + FAILS,
        most=0.05,
        share_of_times=4,
    )


def until_decided_rows() -> Iterator[Row]:
    row = partial(Row, "Lift, until decided", simulate=verdicts.lift, share_of_times=0.25)
    for after, least in ((0.75, 0.95), (0.5, 0.95), (0.45, None)):
        name = f"5 of 5, each 40% to {after:.0%}: passes"
        yield row(
            name, truths=until_decided(change(5, 5, 0.4, after, 3)), counted=PASSES, least=least
        )
    same = until_decided(change(5, 5, 0.4, 0.4, 3))
    yield row("No lift: passes or fails", truths=same, counted=PASSES + FAILS, most=0.05)

    row = partial(
        Row, "Gate, until decided", simulate=verdicts.gate, counted=FAILS, share_of_times=0.25
    )
    yield row("25 of 1, each 95% to 65%: fails", truths=until_decided(_BROAD), least=0.95)
    slight = until_decided(change(25, 1, 0.95, 0.85))
    yield row("25 of 1, each 95% to 85%: fails", truths=slight, least=0.95)
    yield row("25 of 1 at 95%, and one falls to 20%: fails", truths=until_decided(_ONE_CASE))
    same = until_decided(change(25, 1, 0.95, 0.95))
    yield row("No change, 25 of 1 at 95%: fails", truths=same, most=0.05)


def probe_rows() -> Iterator[Row]:
    trigger = partial(verdicts.probe_run, KindName.TRIGGER)
    row = partial(Row, "Trigger run", simulate=trigger, counted=FAILS)
    one_bad = Truth(alike(20, 1, 0.99), [*alike(19, 1, 0.99), [0.2]], repeats=3)
    yield row("20 probes right 99% of the time, but one 20%: fails", truths=[one_bad])
    for rate, repeats in ((0.99, 3), (0.95, 3), (0.95, 7)):
        name = f"20 probes all right {rate:.0%} of the time, {repeats} repeats: fails"
        yield row(name, truths=unchanged((20, 1, rate), repeats=repeats))

    row = partial(Row, "Trigger run, under the gate", simulate=verdicts.gate, counted=FAILS)
    one_falls = Truth(alike(20, 1, 0.95), [*alike(19, 1, 0.95), [0.2]], 3, of_probes=True)
    yield row("20 probes at 95%, and one falls to 20%: fails", truths=[one_falls])
    yield row("No change: fails", truths=[replace(one_falls, after=one_falls.before)], most=0.05)

    behavioral = partial(verdicts.probe_run, KindName.BEHAVIORAL)
    row = partial(Row, "Behavioral run, by discovery", simulate=behavioral, counted=FAILS)
    for rate in (0.6, 0.95):
        yield row(f"16 probes right {rate:.0%} of the time: fails", truths=unchanged((16, 1, rate)))


def optimize_rows() -> Iterator[Row]:
    row = partial(
        Row, "Optimise", simulate=verdicts.optimize, counted=["improved"], share_of_times=0.5
    )
    for probes in (20, 40):
        before = alike(probes // 2, 1, 0.1) + alike(probes // 2, 1, 0.95)
        after = alike(probes // 2, 1, 0.9) + alike(probes // 2, 1, 0.95)
        name = f"{probes} probes, and one of 3 candidates takes half from 10% to 90%: improved"
        yield row(name, truths=[Truth(before, after, repeats=3)])
    same = unchanged((20, 1, 0.5), (40, 1, 0.8), repeats=3)
    yield row("No candidate is better, worst of 2 suites: improved", truths=same, most=0.05)


def interval_rows() -> Iterator[Row]:
    row = partial(Row, "Intervals", counted=[intervals.HOLDS], least=0.93, share_of_times=2)
    sizes = list(product((4, 25), (1, 5), (0.5, 0.97)))
    rates = [change(cases, checks, rate, rate, 3) for cases, checks, rate in sizes]
    yield row(
        "Rates, worst of 8 suites: hold the truth", simulate=intervals.check_rate, truths=rates
    )
    scores = [truth for truth in rates if len(truth.after[0]) == 1]
    yield row("Adherence, worst of 4: holds", simulate=intervals.adherence, truths=scores)
    lifts = [change(cases, checks, 0.4, rate, 3) for cases, checks, rate in sizes]
    yield row("Lift, worst of 8: holds", simulate=intervals.lift_by_check, truths=lifts)
    yield Row(
        "`stop_early`",
        "A probe that fires 90% of the time, 3 repeats: same verdict",
        intervals.early_stop,
        unchanged((1, 1, 0.9), repeats=3),
        [intervals.HOLDS],
        least=1,
    )


ROWS = [
    *gate_rows(),
    *confirm_rows(),
    *lift_rows(),
    *until_decided_rows(),
    *probe_rows(),
    *optimize_rows(),
    *interval_rows(),
]
