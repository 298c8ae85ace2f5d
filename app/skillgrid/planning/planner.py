"""From a request to a plan."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

from skillgrid.attempts.clients import native_client
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.workspace.schemas import WorkspacePlan
from skillgrid.cases.case import Case
from skillgrid.connections.catalog import Catalog
from skillgrid.formats.file_map import FileMap, as_bytes
from skillgrid.formats.packages import Packages
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import duplicates
from skillgrid.llm.models import Model
from skillgrid.planning import limits
from skillgrid.planning.assembly import grader_for
from skillgrid.planning.auto import choose_judge, material_chars
from skillgrid.planning.kinds import KINDS
from skillgrid.planning.parameters import check_parameters
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.skill_copies import without_copies
from skillgrid.planning.subscriptions import inside_own_programs
from skillgrid.planning.ungraded_checks import with_files_checked, without_ungraded_checks
from skillgrid.planning.workspace_needs import WorkspaceNeeds, workspace_needs
from skillgrid.planning.workspaces import (
    TURNS_IN_A_WORKSPACE,
    asks_for_workspace,
    check_workspaces,
    have_tools,
    plan_workspace,
)
from skillgrid.prompts import VERSIONS
from skillgrid.runs.requests import AUTO, NATIVE, RunRequest, TargetRequest
from skillgrid.runs.schemas import RULES_VERSION, Competitor, Plan, Target
from skillgrid.settings import Settings

_TURNS = 6
_OUTPUT_TOKENS = 8192


def plan_run(
    request: RunRequest,
    skill: Skill,
    cases: Sequence[Case],
    catalog: Catalog,
    settings: Settings,
    competitors: Sequence[tuple[Competitor, Skill]] = (),
    setup: FileMap | None = None,
    packages: Packages | None = None,
) -> PlannedRun:
    """Plan all but the judge. That is for `with_judge`, as it may depend on the reference run."""
    limits.within(settings, "max_targets", len(request.models), "model")
    request = inside_own_programs(request, catalog)
    # The request's own mistakes are named before what the server lacks.
    unresolved = [_target(target, None) for target in request.models]
    kind, overlay, packages = KINDS[request.kind], as_bytes(setup or {}), packages or Packages()
    has_workspace = request.workspace is not False and have_tools(request.models)
    cases = [with_files_checked(case, overlay, has_workspace=has_workspace) for case in cases]
    skipped: dict[str, int] = {}
    if request.skip_ungraded_checks:
        cases, skipped = without_ungraded_checks(cases)
    limits.check_size(request, cases, settings)
    needs = workspace_needs(kind, skill, cases, overlay, packages)
    workspace = plan_workspace(request, needs, settings, overlay, packages)
    turns = _max_turns(request, workspace, needs)
    plan = _plan_of(request, skill, unresolved, settings, workspace, turns)
    advisory = kind.advisory if request.advisory is None else request.advisory
    run = PlannedRun(
        plan.model_copy(
            update={"competitors": [stored for stored, _ in competitors], "skipped_checks": skipped}
        ),
        skill,
        [_with_advisory(case, advisory) for case in cases],
        competitors=[loaded for _, loaded in competitors],
        setup=overlay,
    )
    run = without_copies(run)
    limits.check_sense(run)
    check_workspaces(run, settings, asked_for=asks_for_workspace(request))
    targets = _labelled([_target(each, catalog.resolve(each.model)) for each in request.models])
    run = run.with_plan(targets=targets)
    check_parameters(run, catalog)
    return run


def _max_turns(request: RunRequest, workspace: WorkspacePlan | None, needs: WorkspaceNeeds) -> int:
    if request.max_turns:
        return request.max_turns
    if workspace is None or workspace.case_keys is not None:
        return _TURNS
    # A probe has no more to do for being in a program, and each of its turns is dear there.
    has_work = KINDS[request.kind].grades_answers or asks_for_workspace(request) or needs.for_all
    return TURNS_IN_A_WORKSPACE if has_work else _TURNS


def _plan_of(
    request: RunRequest,
    skill: Skill,
    targets: Sequence[Target],
    settings: Settings,
    workspace: WorkspacePlan | None,
    max_turns: int,
) -> Plan:
    kind = KINDS[request.kind]
    return Plan.model_validate(
        {
            **dict(request),
            "skill_name": skill.name,
            "competitors": [],
            "targets": targets,
            "arms": list(dict.fromkeys(request.arms or kind.arms)),
            "repeats": request.repeats or kind.repeats,
            "assistant_model": request.assistant_model or AUTO,
            "max_output_tokens": request.max_output_tokens or _OUTPUT_TOKENS,
            "thinking_tokens": 0 if request.max_output_tokens else settings.thinking_tokens,
            "judge_max_output_tokens": settings.judge_max_output_tokens,
            "judge_max_material_chars": settings.judge_max_material_chars,
            "max_turns": max_turns,
            "workspace": workspace,
            "diagnose": kind.diagnoses if request.diagnose is None else request.diagnose,
            "prompts": VERSIONS,
            "rules_version": RULES_VERSION,
        }
    )


def under_current_rules(run: PlannedRun, catalog: Catalog, today: date) -> PlannedRun:
    """Return a stored run as it must be if all its trials are to be made anew."""
    if run.plan.rules_version != RULES_VERSION:
        run = with_judge(without_copies(run), catalog, today)
    return run.with_plan(prompts=VERSIONS, rules_version=RULES_VERSION)


def _with_advisory(case: Case, advisory: bool) -> Case:
    return case.model_copy(update={"advisory": advisory}) if case.advisory is None else case


def _target(request: TargetRequest, model: Model | None) -> Target:
    provider = model.provider if model else ""
    settled = {
        "label": request.label or "",
        "provider": provider,
        "client": native_client(provider) if request.client == NATIVE else request.client,
        "context_tokens": model and model.context_tokens,
        "subscription": bool(model and model.subscription),
    }
    if program := request.program:
        settled |= {"client": program, "unsupported": provider != PROGRAMS[program].maker}
    return Target.model_validate({**dict(request), **settled})


def with_judge(
    run: PlannedRun, catalog: Catalog, today: date, earlier: str | None = None
) -> PlannedRun:
    """Settle `auto`, and drop the judge and the simulated user if nothing needs them.

    `earlier` is the reference run's judge.
    """
    plan, judge, auto = run.plan, run.plan.judge, run.plan.auto_judge
    if judge == AUTO:
        auto = choose_judge(plan, catalog, today, earlier)
        judge = auto.models[0]
    needed = _needs_judge(run)
    model = catalog.resolve(judge) if judge and needed else None
    assistant = judge if plan.assistant_model == AUTO else plan.assistant_model
    user = assistant if plan.user_model in (None, AUTO) else plan.user_model
    settled = {
        "judge": judge if needed else None,
        "auto_judge": auto,
        "judge_max_material_chars": material_chars(plan, model),
        "judge_sees_images": model is not None and model.sees_images,
        "assistant_model": assistant,
        "user_model": user if any(case.user for case in run.cases) else None,
    }
    return run.with_plan(**settled)


def _needs_judge(run: PlannedRun) -> bool:
    trials = run.with_plan(repeats=1).trials()
    return any(grader_for(run, trial).may_need_judge for trial in trials)


def _labelled(targets: Sequence[Target]) -> list[Target]:
    unlabelled = Counter(target.model for target in targets if not target.label)
    labels = [
        t.label or (t.model if unlabelled[t.model] == 1 else f"{t.model} ({t.agent})")
        for t in targets
    ]
    if repeated := duplicates(labels):
        raise Invalid(
            "duplicate_target",
            f"Two of the models are labelled {repeated[0]!r}. Remove one, or give each a label.",
        )
    return [t.model_copy(update={"label": label}) for t, label in zip(targets, labels, strict=True)]
