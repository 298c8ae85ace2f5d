"""What a run may hold. A refusal names the limit, its setting, and the kind that takes more."""

from collections import Counter
from collections.abc import Sequence

from skillgrid.attempts.attaching import repeated_characters
from skillgrid.cases.case import Case
from skillgrid.cases.naming import case_name
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, ClientName, FailOn, KindName, SkillType
from skillgrid.kit.text import count
from skillgrid.planning.competitors import check_names
from skillgrid.planning.kinds import KINDS
from skillgrid.planning.plan import PlannedRun
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.schemas import Plan
from skillgrid.settings import Settings, variable_for
from skillgrid.spending.schemas import Estimate

# More than most models can be sent.
_MOST_REPEATED_CHARACTERS = 4_000_000


def within(
    settings: Settings, setting: str, number: int, noun: str, roomier_kind: KindName | None = None
) -> None:
    if number <= (limit := getattr(settings, setting)):
        return
    advice = f" A {roomier_kind} run takes more." if roomier_kind else ""
    raise Invalid(
        "limit_exceeded",
        f"The run has {count(number, noun)}, and the limit is {limit:,}"
        f" ({variable_for(setting)}).{advice}",
        limit=limit,
        setting=variable_for(setting),
        roomier_kind=roomier_kind,
    )


def trial_caps(settings: Settings, estimate: Estimate) -> dict[str, int]:
    """Return the limits on the trials of work that adds rounds, by their variables."""
    caps = {variable_for("max_trials"): settings.max_trials}
    if estimate.uses_subscription_in_trials:
        caps[variable_for("subscription_max_trials")] = settings.subscription_max_trials
    return caps


def check_size(request: RunRequest, cases: Sequence[Case], settings: Settings) -> None:
    kind = KINDS[request.kind]
    arms, repeats = len(set(request.arms or kind.arms)), request.repeats or kind.repeats
    within(settings, "max_repeats", repeats, "repeat")
    within(settings, "max_concurrency", request.concurrency, "concurrent call")
    for limit in kind.limits:
        number = sum(map(limit.counts, cases))
        within(settings, limit.setting, number, limit.noun, limit.roomier_kind)
    within(settings, "max_trials", len(cases) * arms * len(request.models) * repeats, "trial")


def check_until_decided(plan: Plan) -> None:
    if plan.until_decided and not (plan.kind is KindName.LIFT or plan.fail_on is FailOn.REGRESSION):
        raise Invalid(
            "invalid_request",
            "To go on until it is decided, a run needs a question to decide. Make it a lift, or"
            " have it fail on a regression.",
        )


def check_sense(run: PlannedRun) -> None:
    """Refuse what would cost money and measure nothing."""
    kind, discovers = run.plan.kind, Arm.DISCOVER in run.plan.arms
    if discovers and run.skill.type is not SkillType.SKILL:
        raise Invalid(
            "not_discoverable",
            f"A model never chooses a {run.skill.type}, so it has no discover arm and no probes."
            " Give its cases checks, and make it a conformance run.",
        )
    if discovers and not run.skill.description:
        raise Invalid(
            "description_missing",
            "The skill has no description, which is all that a model sees before it loads a"
            " skill. Add `description:` to the frontmatter of SKILL.md.",
        )
    check_names(run.skill, run.competitors)
    if run.competitors and any(t.client is ClientName.INLINE for t in run.plan.targets):
        detail = "The inline client has no catalog for competitors to share. Use another client."
        raise Invalid("client_without_catalog", detail)
    if run.plan.arms == [Arm.BASELINE]:
        raise Invalid("arm_required", "The baseline arm never sees the skill. Add another arm.")
    if not (discovers or run.kind.grades_answers):
        raise Invalid("arm_required", f"A {kind} run measures only the discover arm. Add it.")
    if run.plan.repeats < run.kind.fewest_repeats:
        raise Invalid(
            "too_few_repeats",
            f"A {kind} run needs at least {run.kind.fewest_repeats} repeats. A model's answers vary"
            " from one try to the next, and with fewer that noise would be read as a difference.",
        )
    if kind is KindName.LIFT and Arm.BASELINE not in run.plan.arms:
        raise Invalid("arm_required", "A lift is measured against the baseline arm. Add it.")
    if run.plan.stop_early and run.kind.grades_answers:
        raise Invalid("invalid_request", "Only a trigger run can stop early.")
    check_until_decided(run.plan)
    _check_cases(run)


def _check_cases(run: PlannedRun) -> None:
    kind = run.plan.kind
    # Activation is left out of a lift, so there a label alone is nothing to grade.
    grades_labels = Arm.DISCOVER in run.plan.arms and kind is not KindName.LIFT
    keys = Counter(case.key for case in run.cases)
    for case in run.cases:
        is_probe = case.should_trigger is not None
        if keys[case.key] > 1:
            flaw = (
                "has the same prompt or key as a later one. Remove one, or give each its own key."
                " To run a case several times, use repeats."
            )
            raise _refusal("duplicate_case", case, "key", flaw)
        if run.kind.probes_only and not (is_probe or case.blocker):
            flaw = (
                f"does not say whether the skill should fire, which a {kind} run needs. For cases"
                " that have only checks, make it a regression run."
            )
            raise _refusal("probe_required", case, "should_trigger", flaw)
        if not (run.kind.probes_only or case.checks or (grades_labels and is_probe)):
            raise _refusal("check_required", case, "checks", "has no checks. Give it some.")
        is_prompt = run.skill.type is SkillType.PROMPT
        if is_prompt and repeated_characters(run.skill, case) > _MOST_REPEATED_CHARACTERS:
            flaw = (
                f"has inputs that add over {_MOST_REPEATED_CHARACTERS:,} characters to the prompt,"
                " which names them many times. Shorten them."
            )
            raise _refusal("limit_exceeded", case, "inputs", flaw)


def _refusal(code: str, case: Case, field: str, flaw: str) -> Invalid:
    detail = f"The case {case_name(case.key, case.prompt)} {flaw}"
    return Invalid(code, detail, case_key=case.key, field=field)
