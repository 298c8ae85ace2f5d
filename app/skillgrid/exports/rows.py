"""A run's trials for other programs: JUnit XML, CSV and JSON Lines."""

import codecs
import csv
import re
from collections.abc import Iterable
from io import StringIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pydantic_core import to_json

from skillgrid.exports.subject import ExportedRun
from skillgrid.kit.terms import Arm, Outcome, RunOutcome
from skillgrid.kit.text import clip
from skillgrid.runs.schemas import Run, Trial
from skillgrid.scoring.schemas import CellScore, Result

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+@\uff1d\uff0b\uff0d\uff20-]|[\t\r]")
_LONGEST_CELL = 32_000
_COLUMNS = (
    "id",
    "case_key",
    "target",
    "model",
    "arm",
    "repeat",
    "outcome",
    "reason",
    "activated",
    "taken_by",
    "adherence",
    "latency_ms",
    "input_tokens",
    "output_tokens",
    "cost_usd",
    "simulated",
    "output",
    "reasoning",
)
# These come last, so that the others keep their places.
_LATER_COLUMNS = ("listed_as", "program", "program_version")
_REVIEW_FIELDS = ("outcome", "reviewer", "comment", "outdated")


def _unsupported_labels(run: Run) -> set[str]:
    return {target.label for target in run.targets if target.unsupported}


def json_lines(subject: ExportedRun) -> bytes:
    run = subject.run
    cases = {case.key: case for case in subject.results.cases}
    about = {"skill_name": run.skill_name, "version": run.version, "git": run.git}
    unsupported = _unsupported_labels(run)
    lines = (
        dict(trial)
        | about
        | {"advisory": cases[trial.case_key].advisory, "shape": cases[trial.case_key].shape}
        | {"unsupported": trial.target in unsupported, "run_outcome": run.outcome}
        for trial in subject.trials
    )
    return b"".join(to_json(line) + b"\n" for line in lines)


def spreadsheet_header() -> bytes:
    about_review = [f"review_{name}" for name in _REVIEW_FIELDS]
    names = [*_COLUMNS, "prompt", "advisory", *about_review, *_LATER_COLUMNS]
    # With the mark, Excel reads it as UTF-8.
    return codecs.BOM_UTF8 + _as_csv([[*names, "unsupported", "run_outcome"]])


def spreadsheet_rows(subject: ExportedRun) -> bytes:
    run = subject.run
    cases = {case.key: case for case in subject.results.cases}
    unsupported = _unsupported_labels(run)
    rows = []
    for trial in subject.trials:
        case = cases[trial.case_key]
        cells = [*(getattr(trial, name) for name in _COLUMNS), case.prompt, case.advisory]
        cells += [getattr(trial.review, name, None) for name in _REVIEW_FIELDS]
        cells += [*(getattr(trial, name) for name in _LATER_COLUMNS), trial.target in unsupported]
        cells.append(run.outcome)
        rows.append(map(_spreadsheet_cell, cells))
    return _as_csv(rows)


def _as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()


def _spreadsheet_cell(value: object) -> object:
    """Return the value in a form that a spreadsheet can hold, and will not run as a formula."""
    if not isinstance(value, str):
        return value
    return clip(f"'{value}" if _FORMULA.match(value) else value, _LONGEST_CELL)


def junit(subject: ExportedRun) -> bytes:
    """Return the run as JUnit XML, which has a failure only if a gate would fail the run."""
    run, results = subject.run, subject.results
    kind = f"{run.kind}, simulated" if run.simulated else run.kind
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=_xml(f"{run.skill_name} ({kind})"), id=run.id)
    _add_properties(suite, run)
    for cell in results.cells:
        own = subject.trials_by_cell[cell.place]
        if not own:
            SubElement(_testcase(suite, run, cell, None), "error", message="It was never run.")
        why_skipped = _why_skipped(run, cell, cell.case_key in subject.advisory_keys)
        for trial in own:
            testcase = _testcase(suite, run, cell, trial)
            if trial.outcome is not Outcome.PASSED:
                _add_outcome(testcase, trial, why_skipped)
            if trial.review:
                SubElement(testcase, "system-out").text = _xml(str(trial.review))
    if run.early_end:
        _add_overall(suite, run, "error", f"{run.headline}. {run.early_end}")
    elif run.outcome is RunOutcome.FAILED and suite.find("testcase/failure") is None:
        reasons = " ".join(reason.detail for reason in subject.report.reasons)
        _add_overall(suite, run, "failure", reasons)
    suite.set("tests", str(len(suite.findall("testcase"))))
    for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _add_properties(suite: Element, run: Run) -> None:
    # A version in a test's name would end its history at each update of the program.
    named = [(target.label, target.title) for target in run.targets if target.program]
    if run.early_end:
        named.append(("outcome", run.outcome.value))
    if named:
        properties = SubElement(suite, "properties")
        for name, value in named:
            SubElement(properties, "property", name=_xml(name), value=_xml(value))


def _add_overall(suite: Element, run: Run, tag: str, message: str) -> None:
    name = f"{run.kind} result"
    overall = SubElement(suite, "testcase", classname=_xml(run.skill_name), name=name)
    SubElement(overall, tag, message=_xml(message))


def _add_outcome(testcase: Element, trial: Trial, why_skipped: str) -> None:
    message = trial.reason or ""
    if trial.outcome is not Outcome.FAILED:
        tag = "error"
    elif why_skipped:
        tag = "skipped"
        message = f"{why_skipped} {trial.reason}"
    else:
        tag = "failure"
    SubElement(testcase, tag, message=_xml(message)).text = _xml(trial.output or "")


def _why_skipped(run: Run, cell: CellScore, advisory: bool) -> str:
    """Return why a failed trial in this cell does not fail the run, or '' if it does."""
    if advisory:
        return "Advisory."
    if cell.arm is Arm.BASELINE:
        return "Without the skill."
    if cell.outcome is not Outcome.FAILED:
        return "Its other repeats outweigh it."
    return "" if run.result is Result.FAILED else "It does not fail the run."


def _testcase(suite: Element, run: Run, cell: CellScore, trial: Trial | None) -> Element:
    # GitLab drops tests that share a name.
    place = [run.kind, cell.target, cell.arm]
    seconds = 0.0
    if trial:
        place.append(f"repeat {trial.repeat}")
        seconds = (trial.latency_ms or 0) / 1000
    return SubElement(
        suite,
        "testcase",
        classname=_xml(run.skill_name),
        name=_xml(f"{cell.case_key} [{', '.join(place)}]"),
        time=f"{seconds:.3f}",
    )


def _xml(text: str) -> str:
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", clip(text, 2000))
