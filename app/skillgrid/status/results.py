"""A skill's last result on each model, from runs that may each have only some of its cases."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from skillgrid.kit.terms import Arm, ClientName, KindName, Outcome, ProgramName
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.cells import tally
from skillgrid.scoring.schemas import WORST_FIRST, Figure, Result
from skillgrid.scoring.stats.effects import rounded
from skillgrid.scoring.stats.intervals import mean_interval
from skillgrid.status.schemas import ModelResult
from skillgrid.status.store import PastCase, PastRun

Fingerprints = Collection[str]
"""Those that a run may record for one case."""


class _Model(NamedTuple):
    """What results are kept apart by. A program's new version is not another model."""

    model: str
    client: ClientName
    program: ProgramName | None
    subscription: bool
    simulated: bool


@dataclass(frozen=True)
class _Share:
    """The part of a run that counts for a model: its targets, and the cases not run again since."""

    run: PastRun
    labels: Collection[str]
    cases: Sequence[PastCase]

    @property
    def outcomes(self) -> list[Outcome]:
        return _binding_outcomes(self.cases, self.labels)

    @property
    def regressed(self) -> list[str]:
        report = self.run.row.report
        keys = report.comparison.regressed if report and report.comparison else []
        cases = (case for case in self.cases if case.key in keys)
        return [c.key for c in cases if Outcome.FAILED in _binding_outcomes([c], self.labels)]

    @property
    def result(self) -> Result:
        """The run's, unless another model or a case that was run again accounts for that."""
        row = self.run.row
        result = row.result or Result.INCONCLUSIVE
        # A lift is one figure, of all its cases and models.
        if result is Result.PASSED or row.plan.kind is KindName.LIFT:
            return result
        cause = Outcome.FAILED if result is Result.FAILED else Outcome.UNGRADED
        labels = [target.label for target in row.plan.targets]
        own, whole_run = self.outcomes, _binding_outcomes(self.run.cases, labels)
        lies_elsewhere = cause in whole_run and cause not in own
        if not lies_elsewhere or _adheres_poorly(row, self.labels):
            return result
        return Result.PASSED if set(own) == {Outcome.PASSED} else Result.INCONCLUSIVE


def last_results(
    runs: Sequence[PastRun], version: int | None, cases: Sequence[Fingerprints]
) -> list[ModelResult]:
    """Return a result for each model, the latest first. `runs` come newest first."""
    by_model: dict[_Model, list[tuple[PastRun, list[str]]]] = defaultdict(list)
    # After an edit is undone, the runs of this version say more than the later ones.
    for run in sorted(runs, key=lambda run: run.row.version != version):
        for model, labels in _models_of(run.row).items():
            by_model[model].append((run, labels))
    results = [
        _result_of(model, _standing_shares(own_runs, cases), version, cases)
        for model, own_runs in by_model.items()
    ]
    return sorted(results, key=lambda result: result.tested_at, reverse=True)


def _models_of(row: RunRow) -> dict[_Model, list[str]]:
    """Return the models that the run tried the skill on, each with its targets' labels."""
    labels = defaultdict(list)
    if row.plan.arms != [Arm.BASELINE]:
        for target in row.plan.targets:
            agent = (target.client, target.program, target.subscription)
            labels[_Model(target.model, *agent, row.simulated)].append(target.label)
    return labels


def _standing_shares(
    runs: Sequence[tuple[PastRun, list[str]]], cases: Sequence[Fingerprints]
) -> list[_Share]:
    """Return the shares of the runs that have the last word on some case.

    So one case that passes by itself hides no failure of another, and a suite's parts add up.
    """
    forms_of = {fingerprint: forms for forms in cases for fingerprint in forms}
    seen_fingerprints: set[str] = set()
    seen_keys: set[tuple[str | None, str]] = set()

    def is_superseded(case: PastCase, suite_id: str | None) -> bool:
        was_edited = case.fingerprint not in forms_of and (suite_id, case.key) in seen_keys
        return was_edited or case.fingerprint in seen_fingerprints

    shares = []
    for run, labels in runs:
        standing = [case for case in run.cases if not is_superseded(case, run.row.suite_id)]
        if current := [case for case in standing if case.fingerprint in forms_of]:
            shares.append(_Share(run, labels, standing))
            for case in current:
                seen_fingerprints.update(forms_of[case.fingerprint])
                seen_keys.add((run.row.suite_id, case.key))
    if shares:
        return shares
    # Every case is new, and the last run is all that there is to go by.
    run, labels = runs[0]
    return [_Share(run, labels, run.cases)]


def _result_of(
    model: _Model, shares: Sequence[_Share], version: int | None, cases: Sequence[Fingerprints]
) -> ModelResult:
    shares = sorted(shares, key=lambda share: WORST_FIRST.index(share.result))
    rows = [share.run.row for share in shares]
    tested = {case.fingerprint for share in shares for case in share.cases}
    has_untested = any(tested.isdisjoint(forms) for forms in cases)
    has_gone = bool(tested.difference(*cases))
    return ModelResult(
        **model._asdict(),
        result=shares[0].result,
        cells=tally(outcome for share in shares for outcome in share.outcomes),
        cell_pass_rate=_cell_pass_rate(shares),
        regressed=shares[0].regressed,
        run_ids=[row.id for row in rows],
        version=rows[0].skill_version[1],
        tested_at=max(row.finished_at for row in rows if row.finished_at),
        skill_changed=any(row.version != version for row in rows),
        cases_changed=has_untested or has_gone,
    )


def _cell_pass_rate(shares: Sequence[_Share]) -> Figure:
    """The case is the unit of evidence, as it is in a report."""
    by_case = [_binding_outcomes([case], share.labels) for share in shares for case in share.cases]
    ungraded = sum(own.count(Outcome.UNGRADED) for own in by_case)
    marks = [
        [float(outcome is Outcome.PASSED) for outcome in own if outcome is not Outcome.UNGRADED]
        for own in by_case
    ]
    cases = [own for own in marks if own]
    if not cases:
        return Figure(ungraded=ungraded)
    cells = [mark for own in cases for mark in own]
    value, low, high = (rounded(each) for each in (fmean(cells), *mean_interval(cases, 1)))
    return Figure(
        value=value, low=low, high=high, n=len(cells), cases=len(cases), ungraded=ungraded
    )


def _binding_outcomes(cases: Sequence[PastCase], labels: Collection[str]) -> list[Outcome]:
    return [
        outcome
        for case in cases
        if not case.advisory
        for label, arm, outcome in case.outcomes or []
        if label in labels and arm is not Arm.BASELINE
    ]


def _adheres_poorly(row: RunRow, labels: Collection[str]) -> bool:
    """A model can pass every cell, and still follow the skill too poorly for the run to pass."""
    scores = row.report.scores.instruction_adherence.by_target if row.report else {}
    least = row.plan.thresholds.instruction_adherence
    own = (score.value for label, score in scores.items() if label in labels)
    return any(value is not None and value < least for value in own)
