"""A trim's result: each section's verdict, the shorter skills, and what to do next."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from skillgrid.authoring.suggestions import Proposal, as_suggestions, check_edits
from skillgrid.formats.sections import Outline, Section
from skillgrid.jobs.experiments.commands import Commands, post
from skillgrid.jobs.experiments.preparing import coverage_of
from skillgrid.jobs.experiments.requests import TrimRequest
from skillgrid.jobs.schemas import Preparation, Trimming
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.text import clip, count, likely_tokens, listed, percent
from skillgrid.planning.plan import PlannedRun
from skillgrid.scoring.next_step_schemas import SuggestedStep
from skillgrid.scoring.trim.confirmation import CutTest
from skillgrid.scoring.trim.evidence import CHECK_RATE
from skillgrid.scoring.trim.experiment import Experiment
from skillgrid.scoring.trim.pairs import Cut
from skillgrid.scoring.trim.reading import change_from, change_within_pairs, effect_of
from skillgrid.scoring.trim.schemas import SectionVerdict, ShorterSkill, TrimmedSection

_MOST_NAMED = 12
_MOST_CHECKS = 50
_WEAK_CHECK_RATE = 0.5


def report_trim(
    job: JobRow,
    request: TrimRequest,
    run: PlannedRun,
    preparation: Preparation,
    experiment: Experiment,
) -> Trimming:
    outline = run.outline
    doubles = experiment.find_doubles()
    sections = [_section(each, preparation, experiment, doubles) for each in outline.sections]
    untested = frozenset(s.number for s in sections if s.verdict is SectionVerdict.UNTESTED)
    warnings = [*job.settings.warnings, *preparation.warnings, *_weak_skill_warnings(experiment)]
    if still_named := experiment.idle - untested - outline.removable(experiment.idle - untested):
        warnings.append(
            f"These showed no effect, and stay because other text names them:"
            f" {_named(outline.sections, still_named)}."
        )
    proposals: dict[CutTest, Proposal] = {}
    for test in filter(None, (experiment.safe_cut, experiment.cut_with_untested)):
        try:
            proposals[test] = _proposal(outline, test, untested)
        except ValueError as flaw:
            warnings.append(f"A cut did no worse, but is not proposed, as {flaw}.")
    ids = {test: number for number, test in enumerate(proposals, 1)}
    cuts = [_shorter(outline, test, untested, ids.get(test)) for test in experiment.tests]
    proposed = next((cut for cut in cuts if cut.suggestion_id and not cut.untested), None)
    found = Trimming(
        summary=_summary(sections, proposed, likely_tokens(run.skill.body), request.margin),
        margin=request.margin,
        tokens=likely_tokens(run.skill.body),
        tokens_saved=proposed.tokens_saved if proposed else 0,
        sections=sections,
        cuts=cuts,
        suggestions=as_suggestions(run.skill, list(proposals.values())),
        # One that removes untested sections is written only if it is asked for by its number.
        accepted_ids=[proposed.suggestion_id] if proposed and proposed.suggestion_id else [],
        warnings=warnings,
        next_steps=[],
    )
    return found.model_copy(update={"next_steps": list(_next_steps(Commands(job, request), found))})


def _section(
    section: Section,
    preparation: Preparation,
    experiment: Experiment,
    doubles: Mapping[int, list[int]],
) -> TrimmedSection:
    number, screening = section.number, experiment.screening
    checks = screening.resting.get(number, [])[:_MOST_CHECKS]
    return TrimmedSection(
        **dict(coverage_of(section, preparation.bearings)),
        verdict=experiment.verdict_of(number),
        effect=effect_of(number, screening),
        checks=[change_from(number, check) for check in checks],
        interchangeable_with=doubles[number],
    )


def _proposal(outline: Outline, test: CutTest, untested: Cut) -> Proposal:
    """Raise ValueError, with the reason, if the cut must not be offered."""
    if all(each.is_file or each.number in test.cut for each in outline.sections):
        raise ValueError("nothing would be left. `skillgrid assess` says whether to retire it")
    edits = outline.cut(test.cut)
    check_edits(outline.skill, edits)
    sentences = []
    if idle := test.cut - untested:
        sentences.append(f"Removes what is not needed: {_named(outline.sections, idle)}.")
    if gaps := test.cut & untested:
        sentences.append(
            f"Removes what is untested: {_named(outline.sections, gaps)}. No case bears on that, so"
            " the trials cannot show what is lost with it."
        )
    if any(each.is_file and each.number in test.cut for each in outline.sections):
        sentences.append("With a file go the words that only point to it.")
    sentences.append(f"On fresh trials of these tasks it is {_no_worse(test.margin)}.")
    theme = "A shorter skill, without the untested sections" if gaps else "A shorter skill"
    return Proposal("edit", theme, " ".join(sentences), edits)


def _shorter(
    outline: Outline, test: CutTest, untested: Cut, suggestion_id: int | None
) -> ShorterSkill:
    tokens = [
        (whole.trial.input_tokens, shorter.trial.input_tokens)
        for stratum in test.even
        for whole, shorter in stratum.pairs
    ]
    savings = [whole - shorter for whole, shorter in tokens if whole and shorter]
    files = (each for each in outline.sections if each.is_file and each.number in test.cut)
    return ShorterSkill(
        sections=sorted(test.cut),
        untested=sorted(test.cut & untested),
        is_no_worse=test.is_shown,
        suggestion_id=suggestion_id,
        by_target=test.effects,
        harmed=[
            change_within_pairs(each)
            for each in test.harmed[:_MOST_CHECKS]
            if each.column != CHECK_RATE
        ],
        tokens_saved=(
            likely_tokens(outline.skill.body) - likely_tokens(outline.without(test.cut).body)
        ),
        file_tokens_saved=sum(each.tokens for each in files),
        input_tokens_saved=round(fmean(savings), 1) if savings else None,
    )


def _weak_skill_warnings(experiment: Experiment) -> Iterator[str]:
    strata = (stratum for test in experiment.tests for stratum in test.even)
    rates = [whole.trial.check_rate or 0 for stratum in strata for whole, _ in stratum.pairs]
    if rates and fmean(rates) < _WEAK_CHECK_RATE:
        yield (
            f"Even the whole skill passes only {percent(fmean(rates))} of the checks. A section may"
            " look needless because what it is for fails either way."
        )


def _summary(
    sections: Sequence[TrimmedSection], proposed: ShorterSkill | None, tokens: int, margin: float
) -> str:
    verdicts = Counter(section.verdict for section in sections)
    counted = (f"{verdicts[v]} {v.replace('_', ' ')}" for v in SectionVerdict if verdicts[v])
    found = f"Of {count(len(sections), 'section')}, {', '.join(counted)}."
    if proposed is None:
        return f"{found} No tested section is proposed for removal."
    saved = f"{proposed.tokens_saved:,} of its {count(tokens, 'token')}"
    if proposed.file_tokens_saved:
        saved += f", and {proposed.file_tokens_saved:,} of reference files"
    return f"{found} The shorter skill saves {saved}, and is {_no_worse(margin)}."


def _next_steps(commands: Commands, found: Trimming) -> Iterator[SuggestedStep]:
    job = commands.job
    if found.accepted_ids:
        yield SuggestedStep(
            code="apply",
            detail="Write the shorter skill.",
            command=commands.on_job("apply"),
            request=post(f"/v1/jobs/{job.id}/apply"),
        )
    verdicts = {each.verdict for each in found.sections}
    none_can_go = found.cuts and not any(cut.is_no_worse for cut in found.cuts)
    if job.error:
        yield commands.after_early_end("trim", f"/v1/suites/{job.suite_id}/trim")
    elif none_can_go and SectionVerdict.UNDECIDED in verdicts:
        detail = (
            "No cut was shown to be harmless, so something in them matters a little, or only in"
            " company. Add tasks that try the undecided sections harder, and trim again."
        )
        yield commands.to_add_tasks("add_tasks", detail, _to_cover(found, SectionVerdict.UNDECIDED))
    if SectionVerdict.UNTESTED in verdicts:
        detail = "Add tasks for the untested sections, and trim again."
        yield commands.to_add_tasks("add_tasks", detail, _to_cover(found, SectionVerdict.UNTESTED))


def _to_cover(found: Trimming, verdict: SectionVerdict) -> str:
    headings = (each.heading for each in found.sections if each.verdict is verdict)
    return clip(f"Cover these sections: {listed(headings, _MOST_NAMED)}.", 2000)


def _named(sections: Sequence[Section], cut: Cut) -> str:
    return ", ".join(f'"{each.heading}"' for each in sections if each.number in cut)


def _no_worse(margin: float) -> str:
    return f"no worse by more than {margin * 100:.3g} points on any model"
