"""The competitors' own requests, of which a new description must take no more."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from skillgrid.authoring.schemas import CompetitorCheck
from skillgrid.cases.case import Case
from skillgrid.jobs.lineup import why_never_chosen
from skillgrid.jobs.own_requests import (
    RequestPool,
    forecast_writing,
    own_requests,
    stand_ins,
)
from skillgrid.jobs.schemas import GENERATED_REQUESTS
from skillgrid.planning.plan import PlannedRun
from skillgrid.scoring.collision_schemas import CatalogSkill, RequestSource
from skillgrid.scoring.grid import Observation
from skillgrid.scoring.routing import went_to
from skillgrid.scoring.scores import figure
from skillgrid.services import Services
from skillgrid.spending.forecast import Forecast
from skillgrid.suites.store import load_suites

# They are asked again for each candidate that would win, so many competitors share this many.
_MOST_REQUESTS = 100


@dataclass
class CompetitorRequests:
    pool: RequestPool
    skills: list[CatalogSkill] = field(default_factory=list)

    @classmethod
    async def find(cls, services: Services, run: PlannedRun) -> Self:
        found = cls(RequestPool(taken_keys=(case.key for case in run.cases)))
        if not run.competitors:
            return found
        async with services.database.read() as db:
            suites = await load_suites(db, [each.skill_id for each in run.plan.competitors])
        for stored, skill in zip(run.plan.competitors, run.competitors, strict=True):
            if why_never_chosen(skill):
                continue
            source, cases = await asyncio.to_thread(own_requests, skill, suites[stored.skill_id])
            found.skills.append(
                CatalogSkill(
                    skill_id=stored.skill_id,
                    slug=stored.name,
                    name=stored.name,
                    source=source,
                    request_keys=found.pool.claim(stored.name, cases, _most_each(run)),
                )
            )
        return found

    def likely_probes(self, run: PlannedRun) -> list[Case]:
        """Return them as probes, with stand-ins for those that are still to be generated."""
        return as_near_misses([*self.pool.requests, *stand_ins(self.skills, number_to_write(run))])

    def forecast_generating(self, run: PlannedRun) -> list[Forecast]:
        waiting = {each.name for each in self.skills if each.awaits_requests}
        model, room = run.plan.assistant_model, run.plan.judge_max_output_tokens
        return [
            forecast_writing(skill, number_to_write(run), model, room)
            for skill in run.competitors
            if skill.name in waiting
        ]


def _most_each(run: PlannedRun) -> int:
    return max(1, _MOST_REQUESTS // max(1, len(run.competitors)))


def number_to_write(run: PlannedRun) -> int:
    """Return how many requests are generated for a competitor that has none."""
    return min(GENERATED_REQUESTS, _most_each(run))


def as_near_misses(requests: Sequence[Case]) -> list[Case]:
    """Return the competitors' requests as probes that should leave the skill dormant."""
    return [case.model_copy(update={"should_trigger": False}) for case in requests]


def trials_by_competitor(
    skills: Sequence[CatalogSkill], trials: Sequence[Observation]
) -> dict[str, list[Observation]]:
    return {
        skill.name: [trial for trial in trials if trial.case.key in skill.request_keys]
        for skill in skills
        if skill.request_keys
    }


def competitor_checks(
    skill_name: str,
    competitors: Sequence[CatalogSkill],
    before: Mapping[str, Sequence[Observation]],
    after: Mapping[str, Sequence[Observation]],
) -> list[CompetitorCheck]:
    took = partial(went_to, skill_name)
    return [
        CompetitorCheck(
            skill=each.name,
            requests=len(each.request_keys),
            model_labelled=each.source is RequestSource.GENERATED,
            before=figure(before.get(each.name, []), took),
            after=figure(after.get(each.name, []), took),
        )
        for each in competitors
    ]
