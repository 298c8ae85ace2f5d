"""The checks that cannot be graded: one is added for missing files, and a request may skip all."""

from collections.abc import Mapping, Sequence

from skillgrid.attempts.workspace.tree import parents_of
from skillgrid.cases.case import MOST_CHECKS, Case
from skillgrid.cases.checks.ungraded import Ungraded
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import listed

_MOST_NAMED = 5


def with_files_checked(case: Case, overlay: Mapping[str, bytes], *, has_workspace: bool) -> Case:
    """Return the case with an ungraded check if it lacks a file, which no overlay has either."""
    # A case that was copied from an earlier run may have its files by now.
    checks = [c for c in case.checks if not (isinstance(c, Ungraded) and c.stands_for == "files")]
    paths = [*overlay, *case.setup] if has_workspace and case.missing_files else []
    laid_out = {*paths, *(folder for path in paths for folder in parents_of(path))}
    if absent := [path for path in case.missing_files if path.rstrip("/") not in laid_out]:
        cause = f"The case came without {listed(absent, _MOST_NAMED)}."
        lack = Ungraded(type="ungraded", text="Has its files", cause=cause, stands_for="files")
        checks = [lack, *checks[: MOST_CHECKS - 1]]
    return case.model_copy(update={"checks": checks})


def without_ungraded_checks(cases: Sequence[Case]) -> tuple[list[Case], dict[str, int]]:
    """Return the cases that still have something to grade, and the checks that each case lost."""
    kept, skipped = [], {}
    for case in cases:
        checks = [check for check in case.checks if not isinstance(check, Ungraded)]
        if any(check.stands_for == "case" for check in case.ungraded_checks):
            skipped[case.key] = len(case.checks)
            continue
        if case.ungraded_checks:
            skipped[case.key] = len(case.ungraded_checks)
        if checks or case.should_trigger is not None or not case.checks:
            # Without its checks, the case would be graded by its expected output in their place.
            reference = case.expected_output if checks else None
            kept.append(case.model_copy(update={"checks": checks, "expected_output": reference}))
    if not kept:
        raise Invalid("all_skipped", "Without the checks that cannot be graded, no case is left.")
    return kept, skipped
