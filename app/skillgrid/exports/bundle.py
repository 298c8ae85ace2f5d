"""A run's trials as folders, in the layout that BMad's and skill-creator's tools read."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic_core import to_json

from skillgrid.attempts.attempt import Attempt, Turn
from skillgrid.cases.case import Case, unused_key
from skillgrid.kit.terms import Arm, Ending, KindName, Outcome
from skillgrid.llm.faults import FaultCode
from skillgrid.llm.structured import json_objects
from skillgrid.runs.schemas import Run, Trial
from skillgrid.scoring.comparison import Results
from skillgrid.scoring.grid import group
from skillgrid.scoring.schemas import CellScore

_Files = Iterator[tuple[str, bytes]]
_TIME_OUTS = (FaultCode.TIMEOUT, FaultCode.TIME_LIMIT)
_ABOUT_A_TARGET = {"label", "model", "program", "program_version", "unsupported"}
_PASSED = {Outcome.PASSED: True, Outcome.FAILED: False}


def _folder_names(names: Sequence[str]) -> dict[str, str]:
    """Give each name a folder that is safe on any file system, and distinct in any case."""
    folders: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        safe = re.sub(r"[^\w-]+", "-", name)[:60].strip("-") or "unnamed"
        free = unused_key(safe.lower(), taken)
        taken.add(free)
        folders[name] = safe if free == safe.lower() else free
    return folders


def _json(value: object) -> bytes:
    return to_json(value, indent=2) + b"\n"


class Bundle:
    def __init__(self, run: Run, results: Results, description: str) -> None:
        self._run = run
        self._results = results
        self._description = description
        self._cases = {case.key: case for case in results.cases}
        self._case_folders = _folder_names(list(self._cases))
        self._target_folders = _folder_names([target.label for target in run.targets])
        self._executed: list[dict[str, Any]] = []

    def trial_files(
        self, trial: Trial, attempt: Attempt | None, contents: Mapping[str, bytes]
    ) -> _Files:
        """Yield the path and content of each of a trial's files. `contents` are by digest."""
        folder = self._folder(trial)
        turns = attempt.transcript if attempt else []
        events = [*_events(turns), _result_event(trial)]
        transcript = b"".join(to_json(event) + b"\n" for event in events)
        metrics = _metrics(trial, turns, transcript)
        yield f"{folder}/prompt.txt", self._cases[trial.case_key].prompt.encode()
        yield f"{folder}/transcript.jsonl", transcript
        yield f"{folder}/metrics.json", _json(metrics)
        yield f"{folder}/grading.json", _json(_grading(trial))
        yield f"{folder}/artifacts/", b""
        for file in attempt.files if attempt else []:
            if file.kind == "file" and file.digest:
                yield f"{folder}/artifacts/{file.path}", contents[file.digest]
        self._executed.append(
            {
                "eval_id": trial.case_key,
                "elapsed_s": metrics["elapsed_s"],
                "return_code": metrics["return_code"],
                "transcript": f"{folder}/transcript.jsonl",
                "artifacts_dir": f"{folder}/artifacts",
                "metrics": metrics,
            }
        )

    def run_files(self) -> _Files:
        """Yield the files about the whole run. Call this after `trial_files` for every trial."""
        run = self._run
        isolation = "bubblewrap" if run.workspace and not run.workspace.shell_off else "none"
        about = {"run_id": run.id, "simulated": run.simulated}
        ended = {
            **about,
            "completed_at": run.finished_at,
            "outcome": run.outcome,
            "headline": run.headline,
        }
        failures = sum(each["return_code"] != 0 for each in self._executed)
        begun = {
            "skill_name": run.skill_name,
            "skill_path": run.skill_name,
            "project_root": None,
            "evals_file": None,
            "isolation": isolation,
            "started_at": run.started_at,
            "eval_count": len(self._cases),
            "targets": [target.model_dump(include=_ABOUT_A_TARGET) for target in run.targets],
        }
        done = {
            "total": run.progress.total,
            "executed": len(self._executed),
            "exec_failures": failures,
            "run_dir": ".",
            "results": self._executed,
        }
        yield "run.json", _json(about | begun)
        yield "execution-summary.json", _json(ended | done)
        if run.kind is KindName.TRIGGER:
            yield "triggers-result.json", _json(self._triggers() | ended | {"isolation": isolation})

    def _folder(self, trial: Trial) -> str:
        """Return a trial's folder, with a level for whatever the run has more than one of."""
        levels = [self._case_folders[trial.case_key]]
        if len(self._run.targets) > 1:
            levels.append(self._target_folders[trial.target])
        if len(self._run.arms) > 1:
            levels.append(trial.arm.value)
        if self._run.repeats > 1:
            levels.append(f"run-{trial.repeat}")
        return "/".join(levels)

    def _triggers(self) -> dict[str, Any]:
        trials = group(self._results.trials, lambda trial: trial.cell)
        rows = [
            _trigger_row(
                self._cases[c.case_key],
                c,
                [t.activated for t in trials[c.case_key, c.target, c.arm]],
            )
            for c in self._results.cells
            if c.arm is Arm.DISCOVER
        ]
        return {
            "skill_name": self._run.skill_name,
            "description": self._run.description or self._description,
            "results": rows,
            "summary": _summary([row["pass"] for row in rows]),
        }


def _trigger_row(case: Case, cell: CellScore, activations: Sequence[bool | None]) -> dict[str, Any]:
    return {
        "query": case.prompt,
        "target": cell.target,
        "listed_as": cell.listed_as,
        "should_trigger": case.should_trigger,
        "trigger_rate": cell.fire_rate,
        "triggers": activations.count(True),
        "runs": len(activations) - activations.count(None),
        "pass": _PASSED.get(cell.outcome or Outcome.UNGRADED),
    }


def _summary(marks: Sequence[bool | None]) -> dict[str, Any]:
    """Count passes and failures. What is ungraded is null, and is in no total."""
    passed, failed = marks.count(True), marks.count(False)
    return {
        "total": passed + failed,
        "passed": passed,
        "failed": failed,
        "ungraded": marks.count(None),
        "pass_rate": round(passed / (passed + failed), 4) if passed + failed else None,
    }


def _events(turns: Sequence[Turn]) -> Iterator[dict[str, Any]]:
    for turn in turns:
        blocks: list[dict[str, Any]] = (
            [{"type": "text", "text": turn.content}] if turn.content else []
        )
        if turn.role == "tool":
            blocks = [
                {"type": "tool_result", "tool_use_id": turn.tool_call_id, "content": turn.content}
            ]
        blocks += [
            {
                "type": "tool_use",
                "id": c.id,
                "name": c.name,
                "input": next(json_objects(c.arguments), {}),
            }
            for c in turn.tool_calls
        ]
        role = {"tool": "user", "developer": "system"}.get(turn.role, turn.role)
        yield {"type": role, "message": {"role": role, "content": blocks}, "subtask": turn.subtask}


def _result_event(trial: Trial) -> dict[str, Any]:
    return {
        "type": "result",
        "subtype": trial.ending,
        "is_error": _return_code(trial) != 0,
        "result": trial.output,
        "duration_ms": trial.latency_ms,
        "simulated": trial.simulated,
    }


def _return_code(trial: Trial) -> int:
    if trial.ending in (Ending.INTERRUPTED, None):
        return -1 if trial.error and trial.error.code in _TIME_OUTS else 1
    return 0


def _metrics(trial: Trial, turns: Sequence[Turn], transcript: bytes) -> dict[str, Any]:
    calls = Counter(call.name for turn in turns for call in turn.tool_calls)
    return {
        "elapsed_s": round(((trial.latency_ms or 0) + (trial.shell_ms or 0)) / 1000, 3),
        "return_code": _return_code(trial),
        "tool_calls": calls,
        "total_tool_calls": calls.total(),
        "total_steps": sum(turn.role == "assistant" for turn in turns),
        "output_chars": len((trial.output or "").encode()),
        "transcript_chars": len(transcript),
        "stderr_tail": trial.error.detail if trial.error else "",
        "limits_hit": trial.limits_hit,
    }


def _grading(trial: Trial) -> dict[str, Any]:
    expectations = [
        {
            "text": check.text,
            "passed": _PASSED.get(check.outcome),
            "evidence": check.evidence or "",
            "quote": check.quote,
            "quote_found": check.quote_found,
        }
        for check in trial.checks
    ]
    return {
        "eval_id": trial.case_key,
        "outcome": trial.outcome,
        "review": trial.review,
        "simulated": trial.simulated,
        "expectations": expectations,
        "summary": _summary([_PASSED.get(check.outcome) for check in trial.checks]),
        "eval_feedback": {
            "suggestions": [
                {"assertion": c.text, "reason": c.weak} for c in trial.checks if c.weak
            ],
            "overall": trial.reasoning or trial.reason or "",
        },
    }
