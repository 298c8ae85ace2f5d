"""A run's report: its scores, and whether it passed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from skillgrid.kit.terms import Arm
from skillgrid.kit.text import count
from skillgrid.scoring.caveats import could_have_missed, lack_of_signal, left_waiting, low_scores
from skillgrid.scoring.cells import score_cells, tally
from skillgrid.scoring.gates import Gate
from skillgrid.scoring.grid import Grid, Observation, group
from skillgrid.scoring.lift import measure_lift
from skillgrid.scoring.listing import listing_caveats, listings
from skillgrid.scoring.report_schema import Report, ShapeScore, WeakCheck
from skillgrid.scoring.routing import measure_routing
from skillgrid.scoring.schemas import CellScore, Finding, InconclusiveReason, Result, Scores, Tally
from skillgrid.scoring.scores import figure, rate_with_skill, score
from skillgrid.scoring.ungraded_cells import ungraded_cell_reasons
from skillgrid.scoring.ungraded_checks import ungraded_caveats, ungraded_reasons

_MOST_REASONS = 25
_MOST_NAMED = 10


def build_report(grid: Grid, trials: Sequence[Observation], gate: Gate) -> Report:
    cells = score_cells(grid, trials, ended=True)
    scores = score(trials, grid.providers)
    binding_keys = {case.key for case in grid.cases if not case.advisory}
    binding_trials = [trial for trial in trials if trial.case.key in binding_keys]
    with_skill = [cell for cell in cells if cell.arm is not Arm.BASELINE]
    binding_cells = [cell for cell in with_skill if cell.case_key in binding_keys]
    found = list(gate.reasons(grid, binding_trials, binding_cells))
    missing = list(_missing_grades(grid, trials, binding_cells, scores)) or list(
        _missing_trials(grid, trials)
    )
    result, reasons = decide([*found, *ungraded_reasons(grid.cases), *missing])
    more = len(reasons) - _MOST_REASONS
    if more > 0:
        reasons[_MOST_REASONS:] = [Finding(code="more", detail=f"And {more} more: see the cells.")]

    caveats = [*listing_caveats(trials), *left_waiting(trials), *lack_of_signal(grid, trials)]
    caveats += ungraded_caveats(grid.cases, result)
    blind_spot = None
    if result is Result.PASSED:
        caveats += low_scores(grid, scores)
    if result is Result.PASSED and binding_cells:
        blind_spot = gate.blind_spot(grid, binding_trials)
        caveats.append(could_have_missed(blind_spot))
    with_checks = [trial for trial in trials if trial.checks or trial.case.checks]
    return Report(
        result=result,
        summary=_summary(tally(cell.outcome for cell in with_skill)),
        reasons=reasons,
        scores=scores,
        pass_rate=rate_with_skill(trials, grid.providers, lambda trial: trial.passed),
        check_rate=rate_with_skill(with_checks, grid.providers, lambda trial: trial.check_rate),
        cells=tally(cell.outcome for cell in cells),
        binding=tally(cell.outcome for cell in binding_cells),
        advisory=tally(c.outcome for c in with_skill if c.case_key not in binding_keys),
        shapes=_shapes(grid, trials, with_skill),
        faults=Counter(trial.fault for trial in trials if trial.fault),
        lift=measure_lift(grid, trials),
        routing=measure_routing(grid, trials),
        limits_hit=Counter(limit for trial in trials for limit in trial.limits_hit),
        listed_as=listings(trials),
        weak_checks=_weak_checks(grid, trials),
        notes=list(_notes(scores, trials)),
        caveats=caveats,
        detectable_fall=blind_spot.fall if blind_spot else None,
    )


def decide(findings: Sequence[Finding]) -> tuple[Result, list[Finding]]:
    """Return the result, and its reasons. A reason to fail outweighs any doubt."""
    if failures := [each for each in findings if not isinstance(each, InconclusiveReason)]:
        return Result.FAILED, failures
    return Result.INCONCLUSIVE if findings else Result.PASSED, list(findings)


def _summary(cells: Tally) -> str:
    ungraded = f", {cells.ungraded} ungraded" if cells.ungraded else ""
    return f"{cells.passed} of {cells.passed + cells.failed}{ungraded}"


def _missing_grades(
    grid: Grid, trials: Sequence[Observation], binding_cells: Sequence[CellScore], scores: Scores
) -> Iterator[Finding]:
    if reasons := list(ungraded_cell_reasons(grid, trials, binding_cells)):
        yield from reasons
        return
    if all(trial.passed is None for trial in trials if trial.arm is not Arm.BASELINE):
        yield InconclusiveReason(code="nothing_graded", detail="No trial could be graded.")
    elif scores.instruction_adherence.value is None and any(
        trial.activated and trial.fault for trial in trials
    ):
        detail = "The skill fired, but faults left instruction adherence without data."
        yield InconclusiveReason(code="score_without_data", detail=detail)


def _missing_trials(grid: Grid, trials: Sequence[Observation]) -> Iterator[Finding]:
    if len(trials) < grid.trials:
        detail = f"The run ended after {len(trials):,} of its {count(grid.trials, 'trial')}."
        yield InconclusiveReason(code="ended_early", detail=detail)


def _shapes(
    grid: Grid, trials: Sequence[Observation], cells: Sequence[CellScore]
) -> dict[str, ShapeScore]:
    shapes = {case.key: case.shape for case in grid.cases}
    by_shape = group((t for t in trials if t.arm is not Arm.BASELINE), lambda t: shapes[t.case.key])
    return {
        shape: ShapeScore(
            cells=tally(cell.outcome for cell in cells if shapes[cell.case_key] == shape),
            pass_rate=figure(by_shape[shape], lambda trial: trial.passed),
        )
        for shape in dict.fromkeys(filter(None, shapes.values()))
    }


def _weak_checks(grid: Grid, trials: Sequence[Observation]) -> list[WeakCheck]:
    reasons = defaultdict(list)
    for trial in trials:
        for text, why in trial.weak_checks:
            reasons[trial.case.key, text].append(why)
    return [
        WeakCheck(
            case_key=key, case_name=grid.case_names[key], text=text, why=whys[0], trials=len(whys)
        )
        for (key, text), whys in reasons.items()
    ]


def _notes(scores: Scores, trials: Sequence[Observation]) -> Iterator[Finding]:
    if misquotes := sum(trial.misquotes for trial in trials):
        yield Finding(
            code="quotes_not_found",
            detail=f"For {count(misquotes, 'check')}, the judge quoted words that are not there."
            " Review those trials, or regrade with another judge.",
        )
    if missing := Counter(name for trial in trials for name in trial.missing):
        named = (f"{name} ({count(n, 'trial')})" for name, n in missing.most_common(_MOST_NAMED))
        detail = f"Commands asked for what is not installed: {', '.join(named)}."
        yield Finding(code="not_installed", detail=detail)
    if sum(own.n > 0 for own in scores.discovery_fidelity.by_activation_source.values()) > 1:
        yield Finding(
            code="mixed_activation_sources",
            detail="Activation was observed on some targets and decided by the judge on others."
            " The two are not comparable, so the report has discovery fidelity for each.",
        )
