"""Putting a planned trial together: who attempts it, with what, and who grades it."""

from hashlib import sha256

from skillgrid.attempts.agent import Agent, Assignment, AttemptOutline, AttemptRules
from skillgrid.attempts.clients import CLIENTS
from skillgrid.attempts.loop import AgentLoop
from skillgrid.attempts.offer import Offer
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.programs.agent import ProgramAgent, StartProgram
from skillgrid.attempts.simulated_user import UserRules
from skillgrid.attempts.subscription import DRIVERS
from skillgrid.attempts.subscription.agent import SubscriptionAgent
from skillgrid.attempts.subscription.runner import SubscriptionRunner
from skillgrid.grading.grade import Grader
from skillgrid.grading.judge import Judge
from skillgrid.kit.terms import Arm
from skillgrid.planning.packages import packages_for
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.runs.schemas import Target

# A large catalog is most of each call. In so few orders, the provider's cache can hold them all.
_SHUFFLES = 4


def agent_for(
    target: Target, start_program: StartProgram, subscriptions: SubscriptionRunner
) -> Agent:
    if target.program and target.subscription:
        return SubscriptionAgent(DRIVERS[target.program], subscriptions)
    if target.program:
        return ProgramAgent(PROGRAMS[target.program], start_program)
    return loop_for(target)


def loop_for(target: Target) -> AgentLoop:
    """Return the target's client. For a program that is its imitation, which plans go by."""
    return AgentLoop(CLIENTS[target.client])


def assignment_for(run: PlannedRun, trial: PlannedTrial) -> Assignment:
    plan, target = run.plan, trial.target
    skill, competitors = run.skill_of(trial), run.competitors_in(trial)
    seed, backwards = catalog_order(run, trial)
    return Assignment(
        case=trial.case,
        offer=Offer(
            skill, trial.arm, competitors, seed, target.context_tokens, target.model, backwards
        ),
        rules=AttemptRules(
            max_turns=plan.max_turns_for(trial.case.key),
            max_output_tokens=plan.max_output_tokens,
            stop_when_fired=not run.kind.grades_answers,
            stop_when_taken=run.tests_whole_catalog,
            parameters=target.parameters(),
            user=UserRules(plan.max_user_turns, plan.judge_max_output_tokens),
        ),
        workspace=plan.workspace_for(trial.case.key),
        setup=run.setup_as_run,
        packages=packages_for(plan, skill),
    )


def catalog_order(run: PlannedRun, trial: PlannedTrial) -> tuple[str, bool]:
    """Return the seed of the catalog's order, and whether that order is turned round.

    They are the same in every arm, target and run, so that order is no part of any difference.
    """
    if not run.tests_whole_catalog:
        return f"{trial.case.key}/{trial.repeat}", False
    # Repeats come in twos, so that of any two skills each is listed first as often as the other.
    pair, is_second = divmod(trial.repeat - 1, 2)
    start, turned, *_ = sha256(trial.case.prompt.encode()).digest()
    return str((start + pair) % _SHUFFLES), (turned + is_second) % 2 == 1


def outline_for(run: PlannedRun, trial: PlannedTrial) -> AttemptOutline:
    return loop_for(trial.target).outline(assignment_for(run, trial))


def grader_for(run: PlannedRun, trial: PlannedTrial) -> Grader:
    return Grader(
        case=trial.case,
        arm=trial.arm,
        activation_source=loop_for(trial.target).activation_source,
        grades_answer=run.kind.grades_answers,
        scores_adherence=run.kind.scores_adherence,
        in_workspace=run.plan.workspace_for(trial.case.key) is not None,
        has_overlay=bool(run.setup or trial.case.setup),
    )


def judge_for(run: PlannedRun, trial: PlannedTrial) -> Judge:
    plan = run.plan
    return Judge(
        run.skill_of(trial),
        plan.judge_max_output_tokens,
        plan.judge_max_material_chars,
        in_workspace=plan.workspace_for(trial.case.key) is not None,
        compares_arms=Arm.BASELINE in plan.arms,
    )
