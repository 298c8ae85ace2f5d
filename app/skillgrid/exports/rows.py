"""A run's trials for other programs: JUnit XML, CSV and JSON Lines."""

import csv
import re
from collections import defaultdict
from collections.abc import Sequence
from io import StringIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pydantic_core import to_json

from skillgrid.kit.terms import Arm, Outcome
from skillgrid.kit.text import clip
from skillgrid.runs.schemas import Run, Trial
from skillgrid.scoring.comparison import Results
from skillgrid.scoring.schemas import CellScore, Result

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+@\uff1d\uff0b\uff0d\uff20-]|[\t\r]")
_LONGEST_CELL = 32_000
_COLUMNS = (
    *("id", "case_key", "target", "model", "arm", "repeat", "outcome", "reason", "activated"),
    *("taken_by", "adherence", "latency_ms", "input_tokens", "output_tokens", "cost_usd"),
    *("simulated", "output", "reasoning"),
)


def json_lines(run: Run, results: Results, trials: Sequence[Trial]) -> bytes:
    cases = {case.key: case for case in results.cases}
    about = {"skill_name": run.skill_name, "version": run.version, "git": run.git}
    lines = (
        dict(trial)
        | about
        | {"advisory": cases[trial.case_key].advisory, "shape": cases[trial.case_key].shape}
        for trial in trials
    )
    return b"".join(to_json(line) + b"\n" for line in lines)


def spreadsheet(results: Results, trials: Sequence[Trial]) -> bytes:
    cases = {case.key: case for case in results.cases}
    writer = csv.writer(text := StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*_COLUMNS, "prompt", "advisory"])
    for trial in trials:
        case = cases[trial.case_key]
        cells = (*(getattr(trial, name) for name in _COLUMNS), case.prompt, case.advisory)
        writer.writerow(map(_inert, cells))
    # With the mark, Excel reads it as UTF-8.
    return text.getvalue().encode("utf-8-sig")


def _inert(value: object) -> object:
    if not isinstance(value, str):
        return value
    return clip(f"'{value}" if _FORMULA.match(value) else value, _LONGEST_CELL)


def junit(run: Run, results: Results, trials: Sequence[Trial]) -> bytes:
    """It has a failure just when the run has failed."""
    label = f"{run.skill_name} ({run.kind}{', simulated' * run.simulated})"
    suite = SubElement(root := Element("testsuites"), "testsuite", name=_xml(label), id=run.id)
    failed = run.report is not None and run.report.result is Result.FAILED
    advisory = {case.key for case in results.cases if case.advisory}
    by_cell = defaultdict(list)
    for trial in (trial for trial in trials if trial.side is None):
        by_cell[trial.case_key, trial.target, trial.arm].append(trial)
    for cell in results.cells:
        own = by_cell[cell.case_key, cell.target, cell.arm]
        if not own:
            SubElement(_testcase(suite, run, cell, None), "error", message="It was never run.")
        for trial in own:
            testcase = _testcase(suite, run, cell, trial)
            excuse = _excuse(run, cell, cell.case_key in advisory)
            if trial.outcome is not Outcome.PASSED:
                tag = (
                    "error"
                    if trial.outcome is not Outcome.FAILED
                    else "skipped"
                    if excuse
                    else "failure"
                )
                message = f"{excuse} {trial.reason}" if tag == "skipped" else trial.reason or ""
                SubElement(testcase, tag, message=_xml(message)).text = _xml(trial.output or "")
    if failed and suite.find("testcase/failure") is None and run.report:
        overall = SubElement(
            suite, "testcase", classname=_xml(run.skill_name), name=f"{run.kind} result"
        )
        SubElement(overall, "failure", message=_xml(" ".join(r.detail for r in run.report.reasons)))
    suite.set("tests", str(len(suite)))
    for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _excuse(run: Run, cell: CellScore, advisory: bool) -> str:
    """Why a failed trial in this cell does not fail the run."""
    if advisory or cell.arm is Arm.BASELINE:
        return "Advisory." if advisory else "Without the skill."
    if cell.outcome is not Outcome.FAILED:
        return "Its other repeats outweigh it."
    return "" if run.report and run.report.result is Result.FAILED else "It does not fail the run."


def _testcase(suite: Element, run: Run, cell: CellScore, trial: Trial | None) -> Element:
    # GitLab drops tests that share a name.
    place = [run.kind, cell.target, cell.arm, *([f"repeat {trial.repeat}"] if trial else [])]
    return SubElement(
        suite,
        "testcase",
        classname=_xml(run.skill_name),
        name=_xml(f"{cell.case_key} [{', '.join(place)}]"),
        time=f"{((trial and trial.latency_ms) or 0) / 1000:.3f}",
    )


def _xml(text: str) -> str:
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", clip(text, 2000))
