"""The packages that a run's trials have, and the refusal of those that cannot be installed."""

from collections.abc import Mapping

from skillgrid.attempts.workspace.installer import OFF, not_installed
from skillgrid.formats.packages import MANIFESTS, Declared, Packages, declared_in
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid
from skillgrid.planning.plan import PlannedRun
from skillgrid.runs.schemas import Plan
from skillgrid.settings import Settings

_WAY_OUT = (
    'To run without packages, send "workspace": {"install_packages": false}, or pass --no-install.'
)


def declared_by_overlay(overlay: Mapping[str, bytes]) -> Declared:
    return declared_in(overlay, [path for path in MANIFESTS if path in overlay])


def packages_for(plan: Plan, skill: Skill) -> Packages:
    """Return what a trial has installed. The baseline has the skill's too, or it would lose."""
    if plan.workspace is None or not plan.workspace.installs:
        return Packages()
    return plan.workspace.packages | skill.declared.packages


def with_packages(run: PlannedRun, settings: Settings) -> PlannedRun:
    """Refuse a run whose packages cannot be installed. One with no checks goes without them."""
    workspace = run.plan.workspace
    if workspace is None or not workspace.installs or not (flaw := _flaw(run, settings)):
        return run
    if any(case.checks for case in run.cases):
        raise Invalid("packages_unavailable", f"{flaw} {_WAY_OUT}")
    return run.with_plan(workspace=workspace.model_copy(update={"install_packages": False}))


def _flaw(run: PlannedRun, settings: Settings) -> str | None:
    if flaws := [*run.skill.declared.flaws, *declared_by_overlay(run.setup).flaws]:
        return f"What is declared cannot be installed. {' '.join(flaws[:3])}"
    packages = packages_for(run.plan, run.skill)
    if packages and not settings.install_packages:
        return not_installed(packages, OFF).fault.detail
    return None
