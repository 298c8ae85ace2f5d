"""A skill's own requests: its probes that should fire, else its eval prompts, else new ones."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from sqlalchemy import select

from skillgrid.attempts.invoking import by_dollar, by_slash
from skillgrid.authoring.generate import TOKENS_A_CASE, CaseGenerator
from skillgrid.cases.case import Case, key_for, unused_key
from skillgrid.formats.skill import Skill, names_skill
from skillgrid.jobs.store import replace_cases
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.terms import Role
from skillgrid.kit.text import one_line
from skillgrid.llm.faults import CallFailed, Fault
from skillgrid.scoring.collision_schemas import CatalogSkill, RequestSource
from skillgrid.spending.forecast import Forecast, forecast_assistant
from skillgrid.storage.outages import through_outages
from skillgrid.suites.tables import SuiteRow
from skillgrid.work.active import ActiveWork, HandedOver
from skillgrid.work.tables import CallRow

# About as long as one that a model writes.
_STAND_IN = "word " * 30


def own_requests(skill: Skill, suites: Sequence[SuiteRow]) -> tuple[RequestSource, list[Case]]:
    """Return the cases that are meant for the skill. With none, some are to be generated."""
    cases = [case for suite in suites for case in suite.cases if _leaves_a_choice(case, skill)]
    if probes := [case for case in cases if _should_fire(case, skill)]:
        return RequestSource.PROBES, probes
    if tasks := [case for case in cases if _is_unlabelled_task(case, skill)]:
        return RequestSource.EVALS, tasks
    return RequestSource.GENERATED, []


def _leaves_a_choice(case: Case, skill: Skill) -> bool:
    return case.needs_answer and not (by_slash(case.prompt, skill) or by_dollar(case.prompt, skill))


def _is_unlabelled_task(case: Case, skill: Skill) -> bool:
    is_near_miss = any(check.forbids_loading_of(skill.name) for check in case.checks)
    return case.should_trigger is None and not case.expected_skill and not is_near_miss


def _should_fire(case: Case, skill: Skill) -> bool:
    if case.should_trigger is None and case.expected_skill:
        return names_skill(case.expected_skill, skill.name)
    return bool(case.should_trigger)


class RequestPool:
    """The requests of several skills. One that two of them claim is held once."""

    def __init__(self, requests: Iterable[Case] = (), taken_keys: Iterable[str] = ()) -> None:
        self._requests = {_identity(case): case for case in requests}
        self._keys = {*taken_keys, *(case.key for case in self._requests.values())}

    @property
    def requests(self) -> list[Case]:
        return list(self._requests.values())

    def claim(self, skill_name: str, cases: Iterable[Case], most: int | None = None) -> list[str]:
        """Add the cases as probes of the skill, and return their keys."""
        distinct = {_identity(case): case for case in cases}
        keys = []
        for identity, case in list(distinct.items())[:most]:
            if identity not in self._requests:
                self._requests[identity] = self._as_probe(case, skill_name)
            keys.append(self._requests[identity].key)
        return keys

    def _as_probe(self, case: Case, skill_name: str) -> Case:
        key = unused_key(key_for(case.prompt), self._keys)
        self._keys.add(key)
        return Case(
            key=key,
            prompt=case.prompt,
            follow_ups=case.follow_ups,
            files=case.files,
            tags=case.tags,
            should_trigger=True,
            expected_skill=skill_name,
        )


def _identity(case: Case) -> object:
    said = tuple(one_line(words).casefold() for words in (case.prompt, *case.follow_ups))
    return said, repr(sorted(case.files.items()))


def stand_ins(owners: Iterable[CatalogSkill], number: int) -> list[Case]:
    """Return cases in place of those that are still to be generated, for the estimate."""
    return [
        Case(prompt=f"{_STAND_IN}{each.name} {n}", should_trigger=True, expected_skill=each.name)
        for each in owners
        if each.awaits_requests
        for n in range(number)
    ]


def forecast_writing(skill: Skill, number: int, model: str, max_output_tokens: int) -> Forecast:
    generator = _generator(skill, number)
    output_tokens = TOKENS_A_CASE // 2 * sum(generator.asked.values())
    return forecast_assistant(model, generator.request(max_output_tokens), output_tokens)


def _generator(skill: Skill, number: int) -> CaseGenerator:
    return CaseGenerator(skill, [], triggers=number, non_triggers=0, tasks=0, second_look=False)


async def generate_requests(
    work: ActiveWork[JobRow],
    skills: Sequence[Skill],
    pool: RequestPool,
    number: int,
    other_cases: Sequence[Case] = (),
) -> None:
    """Have requests written for the job's skills that await some, and store them with the job.

    They go into no suite. `other_cases` are the job's cases that are not in the pool.
    """
    owners = list(work.row.settings.skills)
    by_name = {skill.name: skill for skill in skills}
    waiting = {at: by_name[each.name] for at, each in enumerate(owners) if each.awaits_requests}
    if not waiting:
        return
    await _load_bought_replies(work)
    for at, written in sorted((await _write_all(work, waiting, number)).items()):
        changes: dict[str, object]
        if isinstance(written, Fault):
            changes = {"error": written}
        else:
            changes = {"request_keys": pool.claim(owners[at].name, written)}
        owners[at] = owners[at].model_copy(update=changes)
    work.recorder.change(settings=work.row.settings.model_copy(update={"skills": owners}))
    work.recorder.add_write(partial(replace_cases, work.row.id, [*other_cases, *pool.requests]))
    await work.recorder.commit()


async def _write_all(
    work: ActiveWork[JobRow], skills: Mapping[int, Skill], number: int
) -> dict[int, list[Case] | Fault]:
    assert work.row.plan is not None
    lanes = asyncio.Semaphore(work.row.plan.concurrency)
    written: dict[int, list[Case] | Fault] = {}

    async def write(at: int, skill: Skill) -> None:
        settings = work.row.settings
        # Calls that go side by side need a place each in the journal. No trial is numbered below 0.
        session = work.session(settings.assistant_model, Role.ASSISTANT, -1 - at)
        try:
            async with lanes:
                work.raise_if_ended()
                generated = await _generator(skill, number).write(
                    session, settings.max_output_tokens
                )
        except CallFailed as failure:
            written[at] = failure.fault.of(Role.ASSISTANT)
            work.end_if_exhausted()
        except HandedOver:
            pass  # Raised below, once the calls in flight have come back.
        else:
            written[at] = generated.cases

    async with asyncio.TaskGroup() as tasks:
        for at, skill in skills.items():
            tasks.create_task(write(at, skill))
    if work.handing_over:
        raise HandedOver
    return written


@through_outages
async def _load_bought_replies(work: ActiveWork[JobRow]) -> None:
    others = select(CallRow.trial_number).filter_by(work_id=work.row.id)
    async with work.services.database.read() as db:
        await work.journal.load_trials(db, others.where(CallRow.trial_number >= 0))
