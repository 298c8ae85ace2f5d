"""Tessl's scenarios: a folder with `task.md` and `criteria.json`."""

from collections.abc import Iterator
from typing import Any

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.case_files import CaseFiles
from skillgrid.eval_formats.eval_format import DocumentFormat, TextFormat
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import CaseGraders, pass_over_remarks
from skillgrid.eval_formats.normalized import NormalizedCheck
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.source import EvalSource
from skillgrid.kit.terms import KindName


def _is_criteria(root: Any) -> bool:
    fields = words.as_map(root)
    return isinstance(fields.get("checklist"), list) and fields.keys().isdisjoint(words.PROMPTS)


def _read_criteria(root: Any, source: EvalSource) -> Records:
    return _read(source.text("task.md"), root, source)


def _read_task(text: str, source: EvalSource) -> Records | None:
    if source.file_name != "task.md":
        return None
    return _read(text, source.document("criteria.json"), source)


def _read(task: str | None, root: Any, source: EvalSource) -> Records:
    records = Records(kind=KindName.REGRESSION)
    criteria = records.fields(root)
    criteria.pass_over("context", "type")
    graders = CaseGraders(records, source)
    for item in criteria.take_list("checklist"):
        graders.add(item, _translate, words.as_number(words.as_map(item).get("max_score")))
    checks = graders.checks or [
        normalized.ungraded("Its checklist", "criteria.json did not come with it")
    ]
    if not task:
        checks.append(normalized.unreadable_case("Has its prompt", "task.md did not come with it"))

    scenario = records.fields(source.document("scenario.json"), "scenario.")
    overlay = CaseFiles(source)
    for folder, destination in (("resources", ""), ("inputs", "inputs")):
        if source.fixtures.paths_in(folder):
            overlay.add_copy(folder, destination)
    for path in scenario.take_list("include"):
        if str(path).strip("./") not in ("resources", "inputs"):
            overlay.add_copy(str(path), str(path))
    script = "setup.sh" if source.read("setup.sh") else None
    checks += normalized.without_setup("setup", scenario.take("setup") or script)
    checks += normalized.without_setup("fixtures", scenario.take("fixtures", "fixture"))
    entry = {
        "key": source.folder_name,
        "prompt": task.strip() if task else "The task of this checklist",
        "checks": checks,
        "setup.files": overlay.files,
        "missing_files": overlay.missing,
    }
    records.add(source.folder_name or "the scenario", criteria.rest() | scenario.rest() | entry)
    return records


def _translate(_kind: str, item: Fields) -> Iterator[NormalizedCheck]:
    item.take_number("max_score")
    yield normalized.judged(item.take("description"))
    pass_over_remarks(item)


FORMAT = DocumentFormat("tessl", _is_criteria, _read_criteria)
TASK_FORMAT = TextFormat("tessl", _read_task, suffixes=())
