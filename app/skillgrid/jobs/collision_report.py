"""The result of a search for collisions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal

from skillgrid.attempts.catalog_limits import shown_of
from skillgrid.attempts.clients import CLIENTS
from skillgrid.attempts.listing import listed_as
from skillgrid.jobs.collision_steps import next_steps
from skillgrid.jobs.schemas import JobSettings
from skillgrid.kit.terms import ClientName, ListedAs, ProgramName
from skillgrid.kit.text import count, listed
from skillgrid.llm.faults import Fault, fault_in_prose
from skillgrid.planning.plan import PlannedRun
from skillgrid.scoring.collision_schemas import (
    CatalogSkill,
    Collisions,
    ProgramListing,
    RequestSource,
    SharedRequest,
    SkillPair,
    TargetRouting,
)
from skillgrid.scoring.collisions import CatalogTrials

_MOST_NAMED = 5
_MOST_UNGRADED = 0.1


def report_collisions(
    run: PlannedRun, trials: CatalogTrials, settings: JobSettings, error: Fault | None
) -> Collisions:
    skills, takings = settings.skills, trials.pairs()
    pairs = [pair for pair in takings if pair.verdict == "collision"]
    strays = [pair for pair in takings if pair.verdict != "collision"]
    targets = [trials.routing(target) for target in trials.targets]
    gaps = list(_gaps(skills, targets, strays, error))
    conclusion: Literal["collisions", "none_found", "inconclusive"] = "none_found"
    if pairs:
        conclusion = "collisions"
    elif gaps:
        conclusion = "inconclusive"
    return Collisions(
        conclusion=conclusion,
        summary=_summary(run, pairs, targets, gaps),
        pairs=pairs,
        strays=strays,
        targets=targets,
        skills=skills,
        left_out=settings.left_out,
        shared_requests=_shared_requests(run, skills),
        listings=list(_listings(run, skills)),
        next_steps=next_steps(run.plan.targets, skills, pairs, targets),
        warnings=list(_warnings(skills)),
    )


def _gaps(
    skills: Sequence[CatalogSkill],
    targets: Sequence[TargetRouting],
    strays: Sequence[SkillPair],
    error: Fault | None,
) -> Iterator[str]:
    """Yield each reason why a collision may have gone unseen."""
    if error:
        yield f"the job ended early ({fault_in_prose(error.name)})"
    if unasked := [skill.slug for skill in skills if skill.error]:
        yield f"no requests could be generated for {listed(unasked, _MOST_NAMED)}"
    for each in targets:
        planned = each.ungraded + each.routed_rightly.n
        unseen = [skill.skill for skill in each.skills if not skill.won.n]
        causes = f" ({', '.join(map(fault_in_prose, each.faults))})" if each.faults else ""
        if each.ungraded > _MOST_UNGRADED * planned:
            yield f"{each.ungraded:,} of {planned:,} trials on {each.target} are ungraded{causes}"
        elif unseen:
            yield f"no trial of {listed(unseen, _MOST_NAMED)} on {each.target} is graded{causes}"
    if undecided := sum(pair.verdict == "undecided" for pair in strays):
        yield f"{count(undecided, 'pair')} could not be told from chance for lack of trials"


def _summary(
    run: PlannedRun,
    pairs: Sequence[SkillPair],
    targets: Sequence[TargetRouting],
    gaps: Sequence[str],
) -> str:
    among = f"among {count(len(run.competitors), 'skill')}, in {count(len(run.cases), 'request')}"
    if pairs:
        distinct = {(pair.expected, pair.taken_by) for pair in pairs}
        sentences = [f"{count(len(distinct), 'collision')} {among}."]
        if gaps:
            sentences.append(f"There may be more, as {'; '.join(gaps)}.")
    elif gaps:
        sentences = [f"Inconclusive: {'; '.join(gaps)}."]
    else:
        sentences = [f"No collision was found {among}."]
    if losers := {slug for each in targets for slug in each.never_win}:
        where = " on some model" if len(targets) > 1 else ""
        sentences.append(f"{count(len(losers), 'skill')} never won{where}.")
    return " ".join(sentences)


def _shared_requests(run: PlannedRun, skills: Sequence[CatalogSkill]) -> list[SharedRequest]:
    claimants = defaultdict(list)
    for skill in skills:
        for key in skill.request_keys:
            claimants[key].append(skill.slug)
    return [
        SharedRequest(key=case.key, prompt=case.prompt, skills=claimants[case.key])
        for case in run.cases
        if len(claimants[case.key]) > 1
    ]


def _listings(run: PlannedRun, skills: Sequence[CatalogSkill]) -> Iterator[ProgramListing]:
    slugs = {skill.name: skill.slug for skill in skills}
    contexts = {target.model: target.context_tokens for target in run.plan.targets}
    for program, model in product(ProgramName, contexts):
        limits = CLIENTS[ClientName(program)].limits
        catalog = limits.catalog(run.competitors, model, contexts[model])
        by_listing = defaultdict(list)
        for skill in run.competitors:
            by_listing[listed_as(skill, shown_of(skill, catalog))].append(slugs[skill.name])
        shows_descriptions = limits.cap != 0
        yield ProgramListing(
            program=program,
            model=model,
            shows_descriptions=shows_descriptions,
            cut=by_listing[ListedAs.CUT],
            name_only=by_listing[ListedAs.NAME_ONLY] if shows_descriptions else [],
            absent=by_listing[ListedAs.ABSENT],
        )


def _warnings(skills: Sequence[CatalogSkill]) -> Iterator[str]:
    if renamed := [f"{each.slug} as {each.name}" for each in skills if each.renamed_from]:
        yield f"A catalog needs distinct names, so it lists {listed(renamed, _MOST_NAMED)}."
    generated = [s.slug for s in skills if s.source is RequestSource.GENERATED and s.request_keys]
    if generated:
        yield (
            f"The requests of {listed(generated, _MOST_NAMED)} are model-labelled: they were"
            " generated from the skill itself, and may suit another as well."
        )
    if unasked := [skill.slug for skill in skills if skill.source is RequestSource.NONE]:
        yield f"Listed, but with no requests of their own to lose: {listed(unasked, _MOST_NAMED)}."
    failures = [(skill.slug, skill.error) for skill in skills if skill.error]
    for slug, fault in failures[:_MOST_NAMED]:
        yield f"No requests could be generated for {slug}. {fault.detail}"
