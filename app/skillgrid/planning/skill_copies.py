"""Keeping copies of the skill under test out of every arm."""

from collections.abc import Iterator
from dataclasses import replace

from skillgrid.formats.file_map import as_bytes
from skillgrid.formats.likeness import Likeness
from skillgrid.kit.terms import Arm
from skillgrid.planning.plan import PlannedRun
from skillgrid.runs.schemas import RemovedCopy


def without_copies(run: PlannedRun) -> PlannedRun:
    """Return the run less the competitors that are copies, and with the files that are named.

    Another version under the skill's name spoils any run. A baseline is spoiled by any copy.
    """
    has_baseline = Arm.BASELINE in run.plan.arms
    likeness = Likeness(run.skill, by_content=has_baseline)
    removed = list(_copies_in_files(run, likeness, in_case_files=has_baseline))
    kept = []
    for stored, skill in zip(run.plan.competitors, run.competitors, strict=True):
        if likeness.is_copy(skill):
            removed.append(RemovedCopy(found_in="competitors", name=stored.name))
        else:
            kept.append((stored, skill))
    run = replace(run, competitors=[skill for _, skill in kept])
    return run.with_plan(competitors=[stored for stored, _ in kept], removed_copies=removed)


def _copies_in_files(
    run: PlannedRun, likeness: Likeness, *, in_case_files: bool
) -> Iterator[RemovedCopy]:
    if run.plan.workspace:
        for name, paths in likeness.copies_in(run.setup).items():
            yield RemovedCopy(found_in="overlay", name=name, paths=paths)
    for case in run.cases:
        if run.plan.workspace:
            for name, paths in likeness.copies_in(as_bytes(case.setup)).items():
                yield RemovedCopy(found_in="setup", case_key=case.key, name=name, paths=paths)
        if in_case_files:
            for name, paths in likeness.copies_in(as_bytes(case.files)).items():
                yield RemovedCopy(found_in="files", case_key=case.key, name=name, paths=paths)
