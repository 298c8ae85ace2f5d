"""An assessment's result: its verdict, its evidence, and what to do next."""

from collections.abc import Iterator, Sequence

from skillgrid.formats.lint import lint
from skillgrid.formats.sections import Outline
from skillgrid.formats.skill import Skill
from skillgrid.jobs.experiments.commands import Commands, post
from skillgrid.jobs.experiments.material import Material
from skillgrid.jobs.experiments.preparing import coverage_of
from skillgrid.jobs.experiments.requests import AssessRequest, TrimRequest
from skillgrid.jobs.experiments.trim import FEWEST_SECTIONS
from skillgrid.jobs.lineup import PROBES_TO_OPTIMIZE
from skillgrid.jobs.schemas import Assessment, OptimizeRequest, Preparation, SkillTokens
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.text import count, likely_tokens
from skillgrid.scoring.assessment.findings import assess_target
from skillgrid.scoring.assessment.schemas import SkillVerdict, TargetAssessment
from skillgrid.scoring.assessment.stages import Stages
from skillgrid.scoring.grid import group
from skillgrid.scoring.next_step_schemas import StepRequest, SuggestedStep

_FEWEST_PROBES = 7
_HARDER = "Hard requests, which an assistant gets wrong unless it has this skill's knowledge."


def report_assessment(
    job: JobRow,
    request: AssessRequest,
    material: Material,
    preparation: Preparation,
    stages: Stages,
    run_id: str | None,
) -> Assessment:
    skill, sections = material.skill, Outline(material.skill).sections
    targets = [
        assess_target(label, evidence, stages.decision_on(label), request.margin)
        for label, evidence in stages.evidence.items()
    ]
    findings = lint(skill)
    found = Assessment(
        verdict=stages.verdict,
        summary=_summary(targets, sum(each.severity == "error" for each in findings)),
        margin=request.margin,
        targets=targets,
        tokens=_tokens(skill, sum(each.tokens for each in sections if each.is_file)),
        lint=findings,
        sections=[coverage_of(section, preparation.bearings) for section in sections],
        generated=[case for case in material.cases if case.key in preparation.generated_keys],
        run_id=run_id,
        warnings=[*job.settings.warnings, *preparation.warnings],
        next_steps=[],
    )
    steps = _next_steps(Commands(job, request), found, material)
    return found.model_copy(update={"next_steps": list(steps)})


def _tokens(skill: Skill, file_tokens: int) -> SkillTokens:
    return SkillTokens(
        description=likely_tokens(f"{skill.name}: {skill.description}"),
        body=likely_tokens(skill.body),
        reference_files=file_tokens,
    )


def _summary(targets: Sequence[TargetAssessment], lint_errors: int) -> str:
    by_verdict = group(targets, lambda each: each.verdict)
    if len(targets) == 1:
        sentences = [reason.detail for reason in targets[0].reasons]
    elif len(by_verdict) == 1:
        sentences = ["It is the same on every model."]
    else:
        clauses = (
            f"On {', '.join(each.target for each in by_verdict[verdict])}: {verdict.advice.lower()}"
            for verdict in SkillVerdict
            if verdict in by_verdict
        )
        sentences = ["The models differ.", *clauses]
    if any(c.code == "tasks_may_be_to_blame" for each in targets for c in each.caveats):
        sentences.append("The tasks may be to blame.")
    if lint_errors:
        sentences.append(f"Lint finds {count(lint_errors, 'error')}.")
    return " ".join(sentences)


def _next_steps(
    commands: Commands, found: Assessment, material: Material
) -> Iterator[SuggestedStep]:
    job = commands.job
    if any(each.severity == "error" for each in found.lint):
        detail = "Mend the lint errors: a program may skip or misread the skill."
        yield SuggestedStep(code="mend_lint", detail=detail, command=commands.on_skill("lint"))
    if found.generated:
        yield SuggestedStep(
            code="save_cases",
            detail="Save the generated cases, so that you can read them and use them again.",
            command=commands.on_job("save"),
            request=post(f"/v1/jobs/{job.id}/save"),
        )
    own = [each for each in found.targets if each.verdict is found.verdict]
    codes = {finding.code for each in own for finding in (*each.reasons, *each.caveats)}
    match found.verdict:
        case SkillVerdict.KEEP if len(found.sections) < FEWEST_SECTIONS:
            yield SuggestedStep(
                code="run",
                detail="Run its cases after each edit, to hear which stop passing.",
                command=commands.on_models("run", *commands.request.eval_arguments),
            )
        case SkillVerdict.KEEP:
            yield SuggestedStep(
                code="trim",
                detail="Find which of its sections earn their tokens.",
                command=commands.experiment("trim"),
                suite_body=commands.body_for(TrimRequest),
            )
        case SkillVerdict.FIX_DESCRIPTION:
            yield from _steps_for_description(commands, codes, material)
        case SkillVerdict.FIX_BODY:
            yield SuggestedStep(
                code="improve",
                detail="Have edits written from the trials that failed.",
                command=commands.on_skill(
                    "improve", "--run", str(found.run_id), *commands.map_flags
                ),
                request=post(f"/v1/runs/{found.run_id}/improve"),
            )
        case SkillVerdict.RETIRE:
            detail = "Before you remove it, add harder tasks and assess it again."
            yield commands.to_add_tasks("add_harder_tasks", detail, _HARDER)
        case SkillVerdict.UNDECIDED:
            yield _step_to_settle(commands, codes, found.run_id)


def _steps_for_description(
    commands: Commands, codes: set[str], material: Material
) -> Iterator[SuggestedStep]:
    if "description_not_shown" in codes:
        detail = "See what the model is shown of it. There, only a telling name can help."
        yield SuggestedStep(code="preview", detail=detail, command=commands.on_skill("preview"))
        return
    if not codes & {"misses_probes", "fires_wrongly"}:
        detail = "Only the tasks miss it, so copy their requests into its trigger probes."
        yield SuggestedStep(code="add_probes", detail=detail)
    elif (
        min(len(material.probes(should_trigger=label)) for label in (True, False)) < _FEWEST_PROBES
    ):
        detail = "It has too few probes to optimise its description on. Add some."
        yield commands.to_add_probes(detail, PROBES_TO_OPTIMIZE, PROBES_TO_OPTIMIZE)
    yield SuggestedStep(
        code="optimize",
        detail="Search for a description that loads it when it should, and only then.",
        command=commands.on_models("optimize", *commands.competitor_flags, *commands.map_flags),
        suite_body=commands.body_for(OptimizeRequest),
    )


def _step_to_settle(commands: Commands, codes: set[str], run_id: str | None) -> SuggestedStep:
    if "ended_early" in codes:
        return commands.after_early_end("assess", f"/v1/skills/{commands.job.skill_id}/assess")
    if "no_non_trigger_probes" in codes:
        flags = ["--mode", "append", "--trigger-probes", "0"]
        return SuggestedStep(
            code="generate_probes",
            detail="Add probes that should leave it dormant, and assess it again.",
            command=commands.on_skill("generate", *flags, *commands.map_flags),
            suite_body={"mode": "append", "trigger_probes": 0},
        )
    if "too_close_to_call" in codes:
        return commands.to_add_tasks("add_tasks", "Add tasks, and assess it again.", _HARDER)
    if run_id is None:
        detail = "Find out why the model's calls fail."
        return SuggestedStep(code="doctor", detail=detail, command="skillgrid doctor")
    return SuggestedStep(
        code="read_trials",
        detail="Read the trials, and mend what kept them from showing an answer.",
        command=f"skillgrid show {run_id}",
        request=StepRequest(method="GET", path=f"/v1/runs/{run_id}/trials"),
    )
