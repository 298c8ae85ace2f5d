"""What lint finds in a skill's eval files."""

from collections.abc import Mapping
from pathlib import Path

from skillgrid.formats.lint import LintFinding
from skillgrid.kit.problems import Invalid
from skillgrid.local.eval_files import EvalFile, load_skill, open_local


def lint_eval_files(
    path: Path, field_map: Mapping[str, str]
) -> tuple[list[EvalFile], list[LintFinding]]:
    try:
        open_local(path)
    except Invalid:
        return [], []  # The skill's own findings say why.
    try:
        local = load_skill(path, field_map=field_map)
    except Invalid as problem:
        if problem.code == "harbor_task":  # It is sound, and only not for Skillgrid to run.
            return [], [LintFinding(str(path), 1, "warning", problem.code, problem.detail)]
        return [], [LintFinding(str(path), 1, "error", problem.code, problem.detail)]
    findings = [
        LintFinding(str(file), 1, "warning", "eval_file", warning)
        for file, warning in local.file_warnings
    ]
    return local.evals, findings
