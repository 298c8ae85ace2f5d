"""skillgrade's `eval.yaml`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.case_files import CaseFiles
from skillgrid.eval_formats.eval_format import DocumentFormat
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import CaseGraders, unknown_type
from skillgrid.eval_formats.normalized import NormalizedCheck, check, text_of
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.source import EvalSource, text_file_named_by
from skillgrid.kit.terms import KindName

_DEFAULT_TRIALS = 5
_DEFAULT_THRESHOLD = 0.8
_RUNNER_SETTINGS = ("agent", "provider", "grader_model", "grader_provider", "acp", "environment")


def _as_file(root: Any) -> Any:
    """Return the document, with a task or a list of them put where a whole file has them."""
    is_bare = isinstance(root, list) or "instruction" in words.as_map(root)
    return {"tasks": root} if is_bare else root


def _has_tasks(root: Any) -> bool:
    tasks = words.as_list(words.as_map(_as_file(root)).get("tasks"))
    return any(words.as_map(task).keys() >= {"instruction", "graders"} for task in tasks)


def _read(root: Any, source: EvalSource) -> Records:
    records = Records(kind=KindName.REGRESSION)
    top = records.fields(_as_file(root))
    top.pass_over("version", "skill")
    defaults = words.as_map(top.take("defaults"))
    for number, written in enumerate(top.take_list("tasks"), 1):
        task = records.fields(defaults | words.as_map(written))
        task.pass_over(*_RUNNER_SETTINGS, "solution")
        records.ask_for_repeats(task.take("trials", default=_DEFAULT_TRIALS))
        graders = CaseGraders(records, source)
        for grader in task.take_list("graders"):
            graders.add(grader, partial(_translate, source))
        docker = task.child("docker")
        docker.pass_over("base")
        overlay = CaseFiles(source)
        for file in task.take_list("workspace"):
            entry = task.item(file if isinstance(file, dict) else {"src": file}, "workspace")
            entry.pass_over("chmod")
            path = entry.take_text("src") or ""
            overlay.add_copy(path, entry.take_text("dest") or path.rstrip("/").rpartition("/")[2])
        fields = {
            "prompt": task.take("instruction"),
            "checks": graders.checks
            + normalized.without_setup("docker.setup", docker.take("setup")),
            "threshold": task.take("threshold", default=_DEFAULT_THRESHOLD),
            "setup.files": overlay.files,
            "missing_files": overlay.missing,
        }
        records.add(f"task {number}", task.rest() | fields)
    records.unused = top.rest()
    return records


def _translate(source: EvalSource, kind: str, grader: Fields) -> Iterator[NormalizedCheck]:
    if kind == "deterministic":
        # It installs what the script needs. If that is not in the sandbox, the check says so.
        grader.pass_over("setup")
        command = text_of(grader.take("run"), "command").strip()
        files = source.scripts_of(command)
        if command in files:
            command = f"bash {command}"
        yield check("script", command=command, files=files, scored=True)
    elif kind == "llm_rubric":
        grader.pass_over("model", "provider")
        rubric = text_of(grader.take("rubric"), "rubric")
        path = text_file_named_by(rubric)
        yield normalized.judged(source.required_text(path) if path else rubric)
    else:
        raise unknown_type(kind)


FORMAT = DocumentFormat("skillgrade", _has_tasks, _read)
