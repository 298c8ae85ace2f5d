"""One target's verdict and evidence, with its grounds and caveats in words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from skillgrid.kit.terms import Arm
from skillgrid.kit.text import clip, count, listed, percent, points
from skillgrid.llm.faults import fault_in_prose
from skillgrid.scoring.assessment.deciding import Decision, Ground
from skillgrid.scoring.assessment.evidence import Evidence, Stage
from skillgrid.scoring.assessment.schemas import (
    CheckRates,
    FireRates,
    SkillVerdict,
    TargetAssessment,
    TaskChange,
)
from skillgrid.scoring.by_check import check_rates
from skillgrid.scoring.lift import measure_overhead
from skillgrid.scoring.schemas import CheckChange, Figure, Finding
from skillgrid.scoring.stats.effects import count_passes, rounded
from skillgrid.scoring.stats.outliers import Suspicion

_FEW_TASKS = 8
_FEW_PROBES = 4
_EASY_CHECK_RATE = 0.85
_MOST_NAMED = 3


def assess_target(
    target: str, evidence: Evidence, decision: Decision, margin: float
) -> TargetAssessment:
    keys = evidence.keys
    pairs = evidence.pairs(Arm.FORCED, Stage.TASKS)
    gains = evidence.gain_by_check if "helps_some_checks" in decision.grounds else {}
    found = TargetAssessment(
        target=target,
        verdict=decision.verdict,
        reasons=[],
        caveats=[],
        fire_rates=FireRates(
            trigger_probes=evidence.fire_rate(keys.triggers),
            tasks=evidence.fire_rate(keys.tasks),
            non_trigger_probes=evidence.fire_rate(keys.non_triggers),
        ),
        check_rates=CheckRates(**{arm.value: evidence.check_rate(arm) for arm in Arm}),
        pass_rate=evidence.pass_rate,
        lift=evidence.lift,
        discovered_lift=evidence.lift_of(Arm.DISCOVER),
        harmed_tasks=list(_harmed_tasks(evidence)),
        harmed_checks=list(_proven(target, evidence, evidence.harm_by_check)),
        gained_checks=list(_proven(target, evidence, gains)),
        added_input_tokens=measure_overhead(list(pairs.values())).input_tokens,
        ungraded=sum(trial.fault is not None for trial in evidence.trials()),
    )
    reasons = [
        Finding(code=ground, detail=_in_words(ground, found, evidence, margin))
        for ground in decision.grounds
    ]
    return found.model_copy(update={"reasons": reasons, "caveats": list(_caveats(found, evidence))})


def _harmed_tasks(evidence: Evidence) -> Iterator[TaskChange]:
    for key, pair in evidence.pairs(Arm.FORCED).items():
        if evidence.harm_by_task[key] is Suspicion.PROVEN:
            rates = check_rates(pair)
            yield TaskChange(
                case_key=key,
                without_skill=rounded(fmean(rates.before)),
                with_skill=rounded(fmean(rates.after)),
                n=rates.samples,
            )


def _proven(
    target: str, evidence: Evidence, suspicions: Mapping[tuple[str, int], Suspicion]
) -> Iterator[CheckChange]:
    graded = {t.case.key: t for t in evidence.trials() if t.check_rate is not None}
    for (key, at), marks in evidence.marks_by_check():
        if suspicions.get((key, at)) is Suspicion.PROVEN:
            example = graded[key]
            yield CheckChange(
                case_key=key,
                case_name=example.case_name,
                target=target,
                text=example.checks[at].text,
                wording=example.wording_of(example.checks[at].text),
                before=count_passes(marks.before),
                after=count_passes(marks.after),
                delta=rounded(marks.delta),
            )


def _in_words(ground: Ground, found: TargetAssessment, evidence: Evidence, margin: float) -> str:
    rates, fire_rates = found.check_rates, found.fire_rates
    change = f"from {_share(rates.baseline)} to {_share(rates.forced)}"
    match ground:
        case "helps":
            return f"When it is loaded, checks that pass go {change}."
        case "helps_some_checks":
            return f"These checks need it, though few others do: {_named(found.gained_checks)}."
        case "hurts_some_checks":
            return f"These checks fail much more often with it: {_named(found.harmed_checks)}."
        case "no_gain":
            return (
                f"The model passes {_share(rates.baseline)} of the checks without it, and any gain"
                f" is under {points(margin).lstrip('+')} points."
            )
        case "hurts":
            return f"When it is loaded, checks that pass fall {change}."
        case "hurts_some_tasks":
            named = _tasks([each.case_key for each in found.harmed_tasks], evidence)
            return f"These tasks go much worse with it than without: {named}."
        case "tasks_still_fail":
            return (
                f"Even when it is loaded, only {_share(rates.forced)} of the checks and"
                f" {_share(found.pass_rate)} of the tasks pass."
            )
        case "misses_probes":
            return (
                f"It loads for only {_share(fire_rates.trigger_probes)} of the probes that need it."
            )
        case "misses_tasks":
            return f"It loads for only {_share(fire_rates.tasks)} of the tasks."
        case "fires_wrongly":
            wrongly = _share(fire_rates.non_trigger_probes)
            return f"It loads for {wrongly} of the probes that do not need it."
        case "too_many_faults":
            return "Too many trials could not be graded."
        case "task_never_graded":
            return "Some task could never be graded, and may go better or worse with it."
        case "questions_unanswered":
            return "With it the model asks first, and nobody answers. Give the tasks a `user`."
        case "no_non_trigger_probes":
            return "It helps and loads, but no probe shows whether it loads too often."
        case "too_close_to_call":
            return "Even after the most rounds, a figure is too close to its line to call."
        case "ended_early":
            return "The assessment ended before this was settled."


def _caveats(found: TargetAssessment, evidence: Evidence) -> Iterator[Finding]:
    keys, trials = evidence.keys, evidence.trials()
    few = len(keys.tasks) < _FEW_TASKS
    easy = (found.check_rates.baseline.value or 0) >= _EASY_CHECK_RATE
    if found.verdict is SkillVerdict.RETIRE and (few or easy):
        flaws = []
        if few:
            flaws.append(f"it rests on only {count(len(keys.tasks), 'task')}")
        if easy:
            flaws.append("they are so easy that they leave little to gain")
        detail = f"The tasks may be to blame: {', and '.join(flaws)}."
        yield Finding(code="tasks_may_be_to_blame", detail=detail)
    elif few:
        yield Finding(
            code="few_tasks", detail=f"It rests on only {count(len(keys.tasks), 'task')}."
        )
    if found.verdict is SkillVerdict.KEEP and 0 < len(keys.non_triggers) < _FEW_PROBES:
        probes = count(len(keys.non_triggers), "non-trigger probe")
        yield Finding(code="few_probes", detail=f"That it stays off rests on only {probes}.")
    if any(trial.description_hidden for trial in trials):
        detail = "The model was not shown the description, so rewording it would change nothing."
        yield Finding(code="description_not_shown", detail=detail)
    if found.verdict is SkillVerdict.KEEP and (failing := _never_passed(evidence)):
        detail = f"These tasks never passed, even with it: {_tasks(failing, evidence)}."
        yield Finding(code="tasks_never_pass", detail=detail)
    if found.lift.n and (lost := evidence.never_graded):
        detail = f"These tasks were not graded both ways: {_tasks(lost, evidence)}."
        yield Finding(code="tasks_not_graded", detail=detail)
    if found.ungraded:
        codes = Counter(fault_in_prose(trial.fault) for trial in trials if trial.fault)
        causes = listed((code for code, _ in codes.most_common()), _MOST_NAMED)
        detail = f"{found.ungraded:,} of {count(len(trials), 'trial')} met a fault: {causes}."
        yield Finding(code="some_ungraded", detail=detail)


def _never_passed(evidence: Evidence) -> list[str]:
    pairs = evidence.pairs(Arm.FORCED).items()
    return [key for key, (_, forced) in pairs if not any(trial.checks_passed for trial in forced)]


def _tasks(keys: Sequence[str], evidence: Evidence) -> str:
    return listed(evidence.case_names(keys), _MOST_NAMED)


def _named(checks: Sequence[CheckChange]) -> str:
    return listed(dict.fromkeys(repr(clip(each.wording, 60)) for each in checks), _MOST_NAMED)


def _share(figure: Figure) -> str:
    return "none" if figure.value is None else percent(figure.value)
