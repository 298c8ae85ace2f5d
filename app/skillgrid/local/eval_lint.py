"""What lint finds in a skill's eval files."""

from collections.abc import Mapping
from pathlib import Path

from skillgrid.formats.lint.finding import LintFinding, Severity
from skillgrid.kit.problems import Invalid
from skillgrid.local.eval_files import EvalFile, LocalSkill, open_local, with_eval_files


def lint_eval_files(
    path: Path, field_map: Mapping[str, str]
) -> tuple[list[EvalFile], list[LintFinding]]:
    try:
        local = open_local(path)
    except Invalid:
        return [], []  # The skill's own findings say why.
    try:
        local = with_eval_files(local, None, field_map)
    except Invalid as problem:
        # A Harbor task is sound, and only not for Skillgrid to run.
        severity: Severity = "warning" if problem.code == "harbor_task" else "error"
        return [], [LintFinding(str(path), 1, severity, problem.code, problem.detail)]
    return local.evals, eval_warnings(local)


def eval_warnings(local: LocalSkill) -> list[LintFinding]:
    return [
        LintFinding(str(file), 1, "warning", "eval_file", warning)
        for file, warning in local.file_warnings
    ]
