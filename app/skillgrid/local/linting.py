"""Lint for the skills at and under some paths, with their eval files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillgrid.formats.lint import LintFinding, lint
from skillgrid.formats.lint.linted import LintedSkill
from skillgrid.formats.skill import open_skill
from skillgrid.kit.problems import Invalid
from skillgrid.local.discovery import load_skills, skill_paths
from skillgrid.local.eval_files import EvalFile, LocalSkill
from skillgrid.local.eval_lint import eval_warnings, lint_eval_files
from skillgrid.local.skill_folder import errors_with_path, home_of, read_folder


@dataclass
class LintedPaths:
    has_folder: bool
    """Whether a path was a folder of skills."""
    skills: list[LintedSkill] = field(default_factory=list)
    evals: list[EvalFile] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """About the search."""

    def add(self, path: Path, evals: Sequence[EvalFile], of_evals: Sequence[LintFinding]) -> None:
        own = _lint_skill(path)
        self.skills.append(replace(own, findings=[*own.findings, *of_evals]))
        self.evals += evals


def lint_paths(paths: Sequence[Path], field_map: Mapping[str, str]) -> LintedPaths:
    """Lint each skill by itself. One that cannot be read raises Invalid only if it was named."""
    warnings: list[str] = []
    named = [path for path in paths if skill_paths(path, warnings) == [path]]
    folders = [path for path in paths if path not in named]
    found = load_skills(folders, field_map=field_map)
    linted = LintedPaths(has_folder=bool(folders), warnings=warnings)
    for path in named:
        linted.add(path, *lint_eval_files(path, field_map))
    for local in found.skills:
        if local.path not in named:
            linted.add(local.path, local.evals, [*eval_warnings(local), *_of_copies_alone(local)])
    for path in (broken.path for broken in found.broken if broken.path not in named):
        # Lint can say more than a refusal does, and reads some skills that a run would not.
        try:
            linted.add(path, *lint_eval_files(path, field_map))
        except Invalid as problem:
            detail = problem.detail.removeprefix(f"{path}: ")
            linted.skills.append(LintedSkill.unreadable(str(path), problem.code, detail))
    return linted


def _of_copies_alone(local: LocalSkill) -> list[LintFinding]:
    """Copies may differ in encoding and in folder name, either of which can break one."""
    if not local.copies:
        return []
    shared = {finding.code for finding in _lint_skill(local.path).findings}
    findings = (each for copy in local.copies for each in _lint_skill(copy).findings)
    return [finding for finding in findings if finding.code not in shared]


def _lint_skill(path: Path) -> LintedSkill:
    """Lint one skill, and give each finding the path that the user would open."""
    with errors_with_path(path):
        folder = read_folder(path)
        skill = open_skill(folder.files)
        findings = lint(skill, folder.name)

    def shown(inner: str) -> str:
        if folder.name is None:
            return str(path)
        return str((home_of(path) if path.suffix == ".md" else path) / inner)

    findings = [replace(finding, path=shown(finding.path)) for finding in findings]
    return LintedSkill(shown(skill.given_path), findings, skill, folder.name)
