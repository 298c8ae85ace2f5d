"""All that an export is made from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from skillgrid.cases.naming import case_name, case_title
from skillgrid.runs.grid import grid_of
from skillgrid.runs.review_marks import review_line, review_mark
from skillgrid.runs.schemas import Run, Trial
from skillgrid.scoring.check_table import RunCheck, tabulate_checks
from skillgrid.scoring.comparison import Results
from skillgrid.scoring.grid import group
from skillgrid.scoring.report_schema import ChangeSummary, Report
from skillgrid.scoring.schemas import CellScore, Change, Place


@dataclass(frozen=True)
class ExportedRun:
    run: Run
    report: Report
    results: Results
    trials: Sequence[Trial]

    @cached_property
    def trials_by_cell(self) -> defaultdict[Place, list[Trial]]:
        """The grid's own trials, without those that re-sample a flip."""
        own = (trial for trial in self.trials if trial.side is None)
        return group(own, lambda trial: (trial.case_key, trial.target, trial.arm))

    @cached_property
    def case_titles(self) -> dict[str, str]:
        return {case.key: case_title(case.key, case.prompt) for case in self.results.cases}

    @cached_property
    def advisory_keys(self) -> set[str]:
        return {case.key for case in self.results.cases if case.advisory}

    @cached_property
    def target_titles(self) -> dict[str, str]:
        return {target.label: target.title for target in self.run.targets}

    @cached_property
    def checks(self) -> list[RunCheck]:
        return list(tabulate_checks(grid_of(self.run, self.results.cases), self.results.trials))

    @property
    def findings(self) -> list[str]:
        """Why it came out as it did, and all that the reader should bear in mind."""
        report = self.report
        found = (*report.reasons, *report.caveats, *report.notes, *report.remarks)
        details = [finding.detail for finding in found]
        return [self.run.early_end, *details] if self.run.early_end else details

    @property
    def reviews(self) -> list[str]:
        return [review_line(t, self.case_name(t.case_key)) for t in self.trials if t.review]

    @property
    def comparisons(self) -> dict[str, ChangeSummary]:
        """Each under its heading. The two earlier runs may be of one version."""
        by_role = {"previous": self.report.since_previous, "reference": self.report.comparison}
        return {
            f"Since version {since.base_version}, the {role} run": since
            for role, since in by_role.items()
            if since
        }

    @property
    def resampled(self) -> list[str]:
        """What the regression gate's fresh trials made of each flip."""
        return [
            f"{self.case_name(flip.case_key)} on {flip.target}: {flip.status.in_prose}."
            f" Fresh trials passed {flip.base} before and {flip.head} now."
            for flip in self.report.confirmation or []
        ]

    @property
    def themes(self) -> list[str]:
        """What became of each weakness that an edit was to mend."""
        return [
            f"{theme.name}: {theme.status}. Trials free of it: {theme.before} before,"
            f" {theme.after} now."
            for theme in self.report.themes or []
        ]

    def case_name(self, key: str) -> str:
        return self._case_names.get(key, key)

    def changes_in(self, since: ChangeSummary) -> list[str]:
        """Name each case that regressed or was fixed, with the targets on which it did."""
        lines = []
        for change, keys, verb in (
            (Change.REGRESSED, since.regressed, "regressed"),
            (Change.FIXED, since.fixed, "is fixed"),
        ):
            flips = group((f for f in since.flips if f.change is change), lambda f: f.case_key)
            for key in keys:
                targets = ", ".join(dict.fromkeys(flip.target for flip in flips[key]))
                where = f" on {targets}" if targets else ""
                lines.append(f"{self.case_name(key)} {verb}{where}")
        return lines

    def marks_of(self, cell: CellScore) -> list[str]:
        """Return what a grid says of a cell besides its state and its counts."""
        listing = cell.shown.listing if cell.shown else None
        return [mark for mark in (listing, review_mark(self.trials_by_cell[cell.place])) if mark]

    @cached_property
    def _case_names(self) -> dict[str, str]:
        return {case.key: case_name(case.key, case.prompt) for case in self.results.cases}
