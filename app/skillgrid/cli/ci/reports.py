"""The files that a CI job keeps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import to_json

from skillgrid.cases.case import Case
from skillgrid.cases.naming import case_name
from skillgrid.cli.exits import ExitCode
from skillgrid.cli.terminal import labelled
from skillgrid.client import Client
from skillgrid.formats.junit import joined_junit
from skillgrid.formats.markdown import bullets, escape, paragraphs, table
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.kit.text import clip, count
from skillgrid.local.skill_folder import errors_with_path
from skillgrid.runs.requests import Git
from skillgrid.runs.schemas import Run
from skillgrid.scoring.headline import count_clauses, gate_clauses, reason_clauses
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import CheckChange, Result
from skillgrid.spending.schemas import Spend

# GitHub takes a comment of up to 65,536 characters.
_MOST_LINES = 20
_MOST_CHECKS = 5


@dataclass(frozen=True)
class ReportEntry:
    asset: str
    suite: str
    run: Run | None
    """The run, or None if it was never started."""

    @property
    def result(self) -> str:
        return self.run.report.result if self.run and self.run.report else "not run"


@dataclass(frozen=True)
class Reports:
    api: Client
    git: Git
    code: ExitCode
    entries: Sequence[ReportEntry]
    base_runs: Sequence[Run]
    """Those of the base commit. They count in the cost, and in nothing else."""
    without_cases: Sequence[str]
    warnings: Sequence[str]

    @property
    def _runs(self) -> list[Run]:
        return [entry.run for entry in self.entries if entry.run]

    @property
    def simulated(self) -> bool:
        return any(run.simulated for run in self._runs)

    @property
    def _cost_usd(self) -> float | None:
        costs = [run.cost_usd for run in (*self.base_runs, *self._runs)]
        return None if None in costs else round(sum(each or 0 for each in costs), 8)

    @property
    def findings(self) -> str:
        """What the runs' headlines say, taken together."""
        reports = [run.report for run in self._runs if run.report]
        if not reports:
            return "nothing was tested" if self.entries else "no changed asset has cases to test"
        clauses = [*reason_clauses(reports), *gate_clauses(reports), *count_clauses(reports)]
        if not_run := len(self.entries) - len(reports):
            clauses.append(f"{count(not_run, 'suite')} not run")
        caveats = [caveat for report in reports for caveat in report.caveats]
        briefs = dict.fromkeys(c.brief for c in caveats if c.code != "could_have_missed")
        return "; ".join([*clauses, *briefs, *self._blind_spot(reports)])

    def _blind_spot(self, reports: Sequence[Report]) -> Iterator[str]:
        """Yield what a pass could have missed, which is what its smallest run could have."""
        missed = [
            (report.detectable_fall or 1, caveat.brief)
            for report in reports
            for caveat in report.caveats
            if caveat.code == "could_have_missed"
        ]
        if missed and self.code is ExitCode.PASSED:
            yield max(missed)[1]

    def write(self, folder: Path) -> None:
        files = {
            "junit.xml": self._junit(),
            "trials.jsonl": b"".join(
                self._export(run, "jsonl") for run in self._runs if run.report
            ),
            "summary.md": paragraphs(self._markdown()).encode(),
            "summary.json": to_json(self.summary(), indent=2) + b"\n",
        }
        with errors_with_path(folder):
            for name, content in files.items():
                (folder / name).write_bytes(content)

    def _export(self, run: Run, name: str) -> bytes:
        return self.api.export_run(run.id, name)

    def _junit(self) -> bytes:
        return joined_junit(
            (
                f"{e.asset}: {e.suite}",
                self._export(e.run, "junit") if e.run and e.run.report else None,
            )
            for e in self.entries
        )

    def summary(self) -> dict[str, object]:
        shown = {
            "id",
            "kind",
            "status",
            "version",
            "reference_run_id",
            "targets",
            "cost_usd",
            "report",
        }

        return {
            "result": self.code.name.lower(),
            "headline": f"{self.code.name.lower()}: {self.findings}",
            "exit_code": self.code,
            "git": self.git,
            "simulated": self.simulated,
            "cost_usd": self._cost_usd,
            "runs": [
                {"asset": e.asset, "suite": e.suite, "result": e.result}
                | (e.run.model_dump(mode="json", include=shown) if e.run else {})
                for e in self.entries
            ],
            "base_run_ids": [run.id for run in self.base_runs],
            "assets_without_cases": self.without_cases,
            "warnings": self.warnings,
        }

    def _markdown(self) -> Iterator[str]:
        result = labelled(self.code.name.lower(), simulated=self.simulated)
        yield f"## Skillgrid: {result}; {self.findings}"
        runs = count(len(self._runs), "run")
        spend = Spend.of_all([run.spend for run in (*self.base_runs, *self._runs)])
        yield f"{runs} at {self.git.commit[:12]}. Cost: {spend.shown}."
        in_programs = (t.title for run in self._runs for t in run.targets if t.program)
        if titles := ", ".join(dict.fromkeys(in_programs)):
            yield f"Ran {escape(titles)}."
        worst_first = sorted(self.entries, key=lambda entry: entry.result == "passed")
        if rows := [_row(entry) for entry in worst_first[:_MOST_LINES]]:
            yield table(["Asset", "Suite", "Result"], rows)
        if more := len(self.entries) - len(rows):
            yield f"And {more} more."
        sections = {
            "Why it did not pass": [
                f"{e.asset}: {reason.detail}"
                for e in self.entries
                for reason in (e.run.report.reasons if e.run and e.run.report else [])
            ],
            "Checks that fell most": [
                f"{e.asset}: {change}"
                for e in self.entries
                for change in (_lost_checks(e.run.report) if e.run and e.run.report else [])
            ],
            "Failed cases": [line for entry in worst_first for line in self._failures(entry)],
            "Changed, and without cases": self.without_cases,
            "Warnings": self.warnings,
            "Next steps": [
                f"{e.asset}: {step}"
                for e in self.entries
                for step in (e.run.report.next_steps if e.run and e.run.report else [])
            ],
        }
        for title, lines in sections.items():
            shown = [clip(line, 400) for line in lines[:_MOST_LINES]]
            if len(lines) > _MOST_LINES:
                shown.append(f"And {len(lines) - _MOST_LINES} more.")
            if shown:
                yield f"### {title}"
                yield bullets(shown)

    def _failures(self, entry: ReportEntry) -> Iterator[str]:
        if not (entry.run and entry.run.report and entry.run.report.cells.failed):
            return
        run = entry.run
        cases = {case.key: case for case in self.api.items(f"/v1/runs/{run.id}/cases", Case)}
        trials = self.api.list_trials(run.id, outcome=Outcome.FAILED.value)
        shown = {
            (trial.case_key, trial.target, trial.arm): trial for trial in trials if not trial.side
        }
        for cell in self.api.list_cells(run.id):
            trial = shown.get((cell.case_key, cell.target, cell.arm))
            if trial and cell.outcome is Outcome.FAILED and cell.arm is not Arm.BASELINE:
                case = cases[cell.case_key]
                standing = "advisory" if case.advisory else "binding"
                name = case_name(case.key, case.prompt)
                yield f"{entry.asset}, {name} ({standing}, {trial.id}): {trial.reason}"


def _row(entry: ReportEntry) -> list[object]:
    return [entry.asset, entry.suite, entry.run.headline if entry.run else entry.result]


def _lost_checks(report: Report) -> list[CheckChange]:
    by_check = report.comparison.by_check if report.comparison else None
    return by_check.lost[:_MOST_CHECKS] if by_check and report.result is not Result.PASSED else []
