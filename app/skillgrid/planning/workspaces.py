"""Planning a run's workspaces, and refusing before any money is spent what could not work."""

from collections.abc import Iterable, Mapping
from hashlib import sha256

from skillgrid.attempts.workspace.sandbox import Sandbox
from skillgrid.attempts.workspace.schemas import WorkspacePlan
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.attempts.workspace.workspace import limit_passed
from skillgrid.cases.case import Case
from skillgrid.cases.naming import case_name
from skillgrid.cases.patterns import paths_matching
from skillgrid.formats.packages import Packages
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, ClientName
from skillgrid.planning.assembly import outline_for
from skillgrid.planning.kinds import KINDS
from skillgrid.planning.packages import declared_by_overlay
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.planning.workspace_needs import WorkspaceNeeds
from skillgrid.runs.requests import RunRequest, TargetRequest, WorkspaceRequest
from skillgrid.runs.schemas import Target
from skillgrid.settings import Settings, variable_for

TURNS_IN_A_WORKSPACE = 30


def have_tools(targets: Iterable[Target | TargetRequest]) -> bool:
    return all(target.client is not ClientName.INLINE for target in targets)


def asks_for_workspace(request: RunRequest) -> bool:
    """Say whether every trial is to have one, needed or not."""
    asked = request.workspace
    if asked is None or (isinstance(asked, WorkspaceRequest) and asked.only_if_needed):
        return KINDS[request.kind].workspace
    return asked is not False


def plan_workspace(
    request: RunRequest,
    needs: WorkspaceNeeds,
    settings: Settings,
    setup: Mapping[str, bytes],
    packages: Packages,
) -> WorkspacePlan | None:
    """Return the workspace that the request asks for, or else that the run needs."""
    asked = request.workspace
    if not isinstance(asked, WorkspaceRequest):
        asked = WorkspaceRequest()
    has_programs = any(target.program for target in request.models)
    if has_programs and (request.workspace is False or not asked.shell):
        raise Invalid(
            "program_needs_workspace",
            "A program always has a workspace and a shell. Leave them on, or use a client.",
        )
    wanted = has_programs or asks_for_workspace(request) or (needs and have_tools(request.models))
    if request.workspace is False or not wanted:
        return None
    for_all = has_programs or asks_for_workspace(request) or needs.for_all
    hashes = sorted((path, sha256(data).hexdigest()) for path, data in setup.items())
    return WorkspacePlan(
        **asked.model_dump(include={"shell", "max_seconds", "command_seconds"}),
        install_packages=asked.install_packages and KINDS[request.kind].grades_answers,
        case_keys=None if for_all else list(needs.by_case),
        max_turns=None if for_all else request.max_turns or TURNS_IN_A_WORKSPACE,
        packages=packages | declared_by_overlay(setup).packages,
        shell_off=None,
        max_case_seconds=settings.max_trial_seconds,
        max_files=settings.workspace_max_files,
        max_bytes=settings.workspace_max_bytes,
        max_output_bytes=settings.shell_max_output_bytes,
        setup_digest=sha256(repr(hashes).encode()).hexdigest()[:16],
    )


async def with_shell(run: PlannedRun, sandbox: Sandbox) -> PlannedRun:
    """Return the run, with its shell off if this process has no sandbox."""
    if (plan := run.plan.workspace) is None:
        return run
    return run.with_plan(
        workspace=plan.model_copy(update={"shell_off": await sandbox.why_off(plan)})
    )


def check_workspaces(run: PlannedRun, settings: Settings, *, asked_for: bool) -> None:
    if (plan := run.plan.workspace) is None:
        return
    if not have_tools(run.plan.targets):
        detail = "The inline client has no tools to work on files with. Use another client."
        if run.plan.has_programs:
            detail = "A run with a program has workspaces, which the inline client cannot use."
        raise Invalid("client_without_tools", detail)
    nothing_can_run = all(case.blocker for case in run.cases)
    for case in run.cases_as_run:
        if not run.plan.workspace_for(case.key):
            continue
        called = case_name(case.key, case.prompt)
        # A case that could run without a workspace is not refused for having been given one.
        strict = asked_for or case.needs_workspace
        seconds = case.max_seconds or plan.max_seconds
        if strict and seconds > settings.max_trial_seconds:
            raise Invalid(
                "limit_exceeded",
                f"Case {called} may take {seconds:g} s, and the limit is"
                f" {settings.max_trial_seconds:g} ({variable_for('max_trial_seconds')}).",
            )
        trial = PlannedTrial(0, 1, case, Arm.FORCED, run.plan.targets[0])
        workspace = outline_for(run, trial).workspace
        assert workspace is not None
        if strict:
            _check_fixtures(case, workspace.tree, nothing_can_run=nothing_can_run)
        if limit := limit_passed(workspace.tree.nodes, plan):
            setting = variable_for(f"workspace_max_{limit}")
            detail = f"The workspace of case {called} starts over its limit on {limit} ({setting})."
            raise Invalid("limit_exceeded", detail)


def _check_fixtures(case: Case, tree: Tree, *, nothing_can_run: bool) -> None:
    if case.blocker and not nothing_can_run:
        return  # It goes ungraded, and the others run.
    guarded = (path for check in case.checks for path in check.required_fixtures)
    missing = [path for path in case.missing_files if case.blocker and path not in tree.nodes]
    missing += [path for path in guarded if not paths_matching(path, tree.files)]
    if missing:
        raise Invalid(
            "fixture_missing",
            f"Case {case_name(case.key, case.prompt)} came without"
            f" {', '.join(dict.fromkeys(missing))}."
            " Add it to the case's files, or import the folder or zip that has it.",
        )
