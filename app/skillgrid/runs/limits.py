"""What a run may hold. A refusal names the limit, its setting, and the kind that takes more."""

from collections import Counter

from skillgrid.problems import Invalid
from skillgrid.runs.plan import PlannedRun
from skillgrid.settings import Settings, variable_for
from skillgrid.terms import Arm, KindName
from skillgrid.text import count


def within(
    settings: Settings, setting: str, number: int, noun: str, roomier_kind: KindName | None = None
) -> None:
    if number <= (limit := getattr(settings, setting)):
        return
    advice = f' A run with "kind": "{roomier_kind}" takes more.' if roomier_kind else ""
    raise Invalid(
        "limit_exceeded",
        f"The run has {count(number, noun)}, and the limit is {limit:,}"
        f" ({variable_for(setting)}).{advice}",
        limit=limit,
        setting=variable_for(setting),
        roomier_kind=roomier_kind,
    )


def check_size(run: PlannedRun, settings: Settings) -> None:
    within(settings, "max_repeats", run.plan.repeats, "repeat")
    within(settings, "max_concurrency", run.plan.concurrency, "concurrent call")
    for limit in run.kind.limits:
        number = sum(map(limit.counts, run.cases))
        within(settings, limit.setting, number, limit.noun, limit.roomier_kind)
    within(settings, "max_trials", run.cells * run.plan.repeats, "trial")


def check_sense(run: PlannedRun) -> None:
    """Refuses what would cost money and measure nothing."""
    kind, discovers = run.plan.kind, Arm.DISCOVER in run.plan.arms
    if discovers and not run.skill.description:
        raise Invalid(
            "description_missing",
            "The skill has no description, which is all that a model sees before it loads a"
            " skill. Add `description:` to the frontmatter of SKILL.md.",
        )
    if run.plan.arms == [Arm.BASELINE]:
        raise Invalid("arm_required", "The baseline arm never sees the skill. Add another arm.")
    if not (discovers or run.kind.grades_answers):
        raise Invalid("arm_required", f"A {kind} run measures only the discover arm. Add it.")
    keys = Counter(case.key for case in run.cases)
    for index, case in enumerate(run.cases):
        if keys[case.key] > 1:
            raise Invalid(
                "duplicate_case",
                f"cases.{index} shares the key {case.key!r} with a later case. Remove one, or"
                " give each its own key. To run a case several times, use repeats.",
            )
        if run.kind.probes_only and case.should_trigger is None:
            raise Invalid(
                "probe_required",
                f"cases.{index} ({case.key}) needs should_trigger in a {kind} run."
                ' For cases that have only checks, use "kind": "regression".',
            )
        if not (
            run.kind.probes_only or case.checks or (discovers and case.should_trigger is not None)
        ):
            raise Invalid(
                "check_required", f"cases.{index} ({case.key}) has no checks. Give it some."
            )
