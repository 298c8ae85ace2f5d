"""skill-creator's benchmark.json."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

from skillgrid.cases.case import Case, numeric_ids
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.runs.schemas import Run, Trial
from skillgrid.scoring.lift_schemas import Lift

_DECIMALS = {"pass_rate": 2, "time_seconds": 1, "tokens": 0}


def benchmark_json(
    run: Run, lift: Lift, cases: Sequence[Case], trials: Sequence[Trial]
) -> dict[str, Any]:
    ids = numeric_ids(cases)
    labels = [target.label for target in run.targets]
    configurations = {lift.arm: "with_skill", Arm.BASELINE: "without_skill"}
    counted = [
        trial for trial in trials if trial.arm in configurations and trial.checks and not trial.side
    ]
    # The format has no way to say ungraded, and a 0 would count a fault as a result.
    graded = [
        t for t in counted if all(check.outcome is not Outcome.UNGRADED for check in t.checks)
    ]
    runs = [
        {
            "eval_id": ids[trial.case_key],
            "eval_name": trial.case_key,
            "configuration": configurations[trial.arm],
            "run_number": labels.index(trial.target) * run.repeats + trial.repeat,
            **_result(trial),
        }
        for trial in graded
    ]
    summary = {
        each: _summary([r for r in runs if r["configuration"] == each])
        for each in configurations.values()
    }
    after, before = summary.values()
    delta = {
        key: f"{after[key]['mean'] - before[key]['mean']:+.{places}f}"
        for key, places in _DECIMALS.items()
        if all(key in each for each in summary.values())
    }
    notes = []
    if run.simulated:
        notes.append("Simulated: these figures come from a stand-in, not from real models.")
    if run.early_end:
        notes.append(run.early_end)
    notes.append(f"Skillgrid's test, on whole trials: {lift.in_words}.")
    if len(graded) < len(counted):
        notes.append(f"{len(counted) - len(graded)} ungraded trials are left out.")
    return {
        "metadata": {
            "skill_name": run.skill_name,
            "skill_path": run.skill_name,
            "executor_model": ", ".join(target.title for target in run.targets),
            "analyzer_model": run.judge or "",
            "timestamp": run.created_at,
            "evals_run": list(ids.values()),
            "runs_per_configuration": run.repeats * len(labels),
        },
        "runs": runs,
        "run_summary": {**summary, "delta": delta},
        "notes": notes,
    }


def _result(trial: Trial) -> dict[str, Any]:
    passed = sum(check.outcome is Outcome.PASSED for check in trial.checks)
    total = len(trial.checks)
    tokens = None
    if trial.input_tokens is not None and trial.output_tokens is not None:
        tokens = trial.input_tokens + trial.output_tokens
    return {
        "result": {
            "pass_rate": round(passed / total, 4),
            "passed": passed,
            "failed": total - passed,
            "total": total,
            "time_seconds": (trial.latency_ms or 0) / 1000,
            "tokens": tokens,
            "tool_calls": trial.tool_calls,
            "errors": 0,
        },
        "expectations": [
            {
                "text": check.text,
                "passed": check.outcome is Outcome.PASSED,
                "evidence": check.evidence or "",
            }
            for check in trial.checks
        ],
        "notes": [trial.target, str(trial.review)] if trial.review else [trial.target],
    }


def _summary(runs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    results = [run["result"] for run in runs]
    columns = {key: [each[key] for each in results if each[key] is not None] for key in _DECIMALS}
    return {
        key: {
            "mean": round(fmean(values), 4),
            "stddev": round(stdev(values), 4) if len(values) > 1 else 0,
            "min": min(values),
            "max": max(values),
        }
        for key, values in columns.items()
        if values
    }
