"""waza's `eval.yaml`, and the files of its tasks. Its trigger tests are plain lists of cases."""

import posixpath
from dataclasses import dataclass, field
from typing import Any

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.case_files import CaseFiles
from skillgrid.eval_formats.eval_format import DocumentFormat
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import CaseGraders, Loads
from skillgrid.eval_formats.readers.waza_graders import WazaGraders
from skillgrid.eval_formats.records import Records, unreadable
from skillgrid.eval_formats.source import EvalSource
from skillgrid.kit.terms import KindName

_RUNNER_SETTINGS = ("parallel", "max_workers", "fail_fast", "executor", "model", "judge_model")


def _is_task(root: Any) -> bool:
    fields = words.as_map(root)
    inputs = words.as_map(fields.get("inputs"))
    return "prompt" not in fields and not inputs.keys().isdisjoint({"prompt", "prompt_file"})


def _recognizes(root: Any) -> bool:
    fields = words.as_map(root)
    tasks = words.as_list(fields.get("tasks"))
    lists_files = bool(tasks) and all(str(each).endswith((".yaml", ".yml")) for each in tasks)
    return any(map(_is_task, words.as_list(root))) or lists_files or "tasks_from" in fields


def _read(root: Any, source: EvalSource) -> Records:
    records = Records(kind=KindName.REGRESSION)
    if isinstance(root, list) or _is_task(root):
        # Its fixtures are beside the folder of tasks.
        for task in words.as_list(root):
            _TaskReader(records, source, fixtures="../fixtures").add("", task)
        return records
    top = records.fields(root)
    top.pass_over("name", "description", "version", "schema_version", "metrics", "baseline")
    config = top.child("config")
    config.pass_over(*_RUNNER_SETTINGS)
    records.ask_for_repeats(config.take("trials_per_task"))
    hooks = top.child("hooks")
    hooks.pass_over("after_run", "after_task")
    reader = _TaskReader(
        records,
        source,
        skill=top.take_text("skill"),
        graders=top.take_list("graders"),
        timeout=config.take("timeout_seconds"),
        hooks=hooks.take_list("before_run", "before_task"),
    )
    if table := top.take("tasks_from"):
        raise unreadable(f"Its tasks are the rows of {table}. Run that file, with --suite.")
    for path, task in source.cases_in(top.take_list("tasks"), records):
        reader.add(path, task)
    records.unused = top.rest()
    return records


@dataclass(frozen=True)
class _TaskReader:
    records: Records
    source: EvalSource
    fixtures: str = "fixtures"
    skill: str | None = None
    graders: list[Any] = field(default_factory=list)
    timeout: Any = None
    hooks: list[Any] = field(default_factory=list)

    def add(self, path: str, written: Any) -> None:
        task = self.records.fields(written)
        if not task.take_flag("enabled", default=True):
            self.records.warn(f"{path or 'The task'} has `enabled: false`, and is left out.")
            return
        inputs, expected = task.child("inputs"), task.child("expected")
        inputs.pass_over("context")
        fixtures = task.take_text("context_dir") or self.fixtures
        translator = WazaGraders(self.source, fixtures, self.skill or self.source.skill_name)
        graders = CaseGraders(self.records, self.source)
        if "should_trigger" in expected:
            graders.demand(Loads(translator.skill, expected.take_flag("should_trigger")))
        for grader in [*_as_graders(expected), *self.graders, *task.take_list("graders")]:
            graders.add(grader, translator.translate)
        graders.checks += normalized.without_setup("hooks", self.hooks)
        files = self._files(inputs, fixtures)
        prompt_file = inputs.take_text("prompt_file")
        entry = graders.as_fields() | {
            "prompt": inputs.take("prompt"),
            "prompt_file": prompt_file and posixpath.join(posixpath.dirname(path), prompt_file),
            "follow_ups": inputs.take("follow_up_prompts"),
            "timeout_seconds": task.take("timeout_seconds", default=self.timeout),
            "files": files.files,
            "missing_files": files.missing,
        }
        entry["skill"] = [self.skill] if self.skill else entry["skill"]
        self.records.add(path or "the task", task.rest() | entry)

    def _files(self, inputs: Fields, fixtures: str) -> CaseFiles:
        files = CaseFiles(self.source)
        for file in inputs.take_list("files"):
            path = words.as_text(words.as_map(file).get("path", file))
            if path and "content" not in words.as_map(file):
                files.add_copy(f"{fixtures}/{path}", path)
            else:
                files.add([file])
        return files


def _as_graders(expected: Fields) -> list[Any]:
    """Return what a task expects, as the graders that would check it."""
    graders = [
        {"type": "text", "config": {ours: phrases}}
        for theirs, ours in (
            ("output_contains", "contains"),
            ("output_not_contains", "not_contains"),
            ("output_contains_any", "contains_any"),
        )
        if (phrases := expected.take_list(theirs))
    ]
    graders += [
        {"type": k, "config": v} for k in ("behavior", "tool_calls") if (v := expected.take(k))
    ]
    return graders + expected.take_list("outcomes")


FORMAT = DocumentFormat("waza", _recognizes, _read)
