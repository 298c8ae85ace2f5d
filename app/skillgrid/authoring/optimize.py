"""The search for a better description.

Candidates are written from one part of the probes and chosen on a second. The gain is measured on
a third, since a winner picked from noise always looks good on the probes that picked it.
A candidate that takes more of a competitor's own requests cannot win, however well it does.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from itertools import cycle
from statistics import fmean
from typing import Any, Protocol

from skillgrid.authoring.schemas import Candidate, Part
from skillgrid.authoring.suggestions import edit_description
from skillgrid.cases.advice import families
from skillgrid.cases.case import Case
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import joined_words, one_line
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import Ask, Request, list_schema, object_schema
from skillgrid.llm.structured import ask_for, structured_request
from skillgrid.scoring.cells import known_mean
from skillgrid.scoring.gain import measure_gain
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.routing import went_to
from skillgrid.scoring.schemas import Gain
from skillgrid.scoring.scores import figure

# Half go to the final part, whose size decides whether any gain can be told from noise.
_PART_ORDER = (Part.FINAL, Part.WRITE, Part.CHOOSE, Part.FINAL)
_MOST_EXAMPLES = 40
_LARGEST_LOSS = 0.2


def split_probes(probes: Sequence[Case], skill: Skill) -> dict[Part, list[Case]]:
    """Divide the probes into parts: always in the same way, and each label by itself.

    Of probes that are nearly the same, one is used: they are one piece of evidence.
    """
    shuffled = sorted(probes, key=lambda case: sha256(case.key.encode()).digest())
    turns = {label: cycle(_PART_ORDER) for label in (True, False)}
    parts: dict[Part, list[Case]] = {part: [] for part in Part}
    shown = joined_words(skill.text)
    distinct = [alike[0] for alike in families(shuffled)]
    # Longest first, so that any probe which the writer would see inside another is known to be.
    for case in sorted(distinct, key=lambda case: -len(joined_words(case.prompt))):
        own = joined_words(case.prompt)
        part = Part.WRITE if own in shown else next(turns[bool(case.should_trigger)])
        parts[part].append(case)
        if part is Part.WRITE:
            shown += own
    return parts


class Measure(Protocol):
    """A function that runs one part of the probes with a description, or else the skill's own."""

    async def __call__(
        self, part: Part, description: str | None, /
    ) -> tuple[str, Sequence[Observation]]:
        """Return the run's id and its trials. Raise CallFailed."""


ByCompetitor = Mapping[str, Sequence[Observation]]


class MeasureCompetitors(Protocol):
    """A function that asks the competitors' own requests, with a description as for `Measure`."""

    async def __call__(self, description: str | None, /) -> tuple[str | None, ByCompetitor]:
        """Return the run's id, if there was anything to ask, and its trials. Raise CallFailed."""


@dataclass(frozen=True)
class DescriptionWriter:
    skill: Skill
    candidates: int
    max_length: int
    max_output_tokens: int
    competitors: Sequence[Skill] = ()

    def request(
        self, description: str, results: Mapping[str, tuple[Case, float]], tried: Sequence[str]
    ) -> Request:
        worst_first = sorted(results.values(), key=lambda each: each[1])[:_MOST_EXAMPLES]
        values = {**vars(self), "description": description, "results": worst_first, "tried": tried}
        texts = list_schema({"type": "string"}, self.candidates, self.candidates)
        schema = object_schema(descriptions=texts)
        return structured_request("optimize", values, schema, self.max_output_tokens)

    async def write(
        self, ask: Ask, description: str, trials: Sequence[Observation], tried: Sequence[str]
    ) -> list[str]:
        # A model that was not shown the description says nothing of how to word it.
        trials = [trial for trial in trials if not trial.description_hidden] or trials
        results = {
            key: (own[0].case, accuracy)
            for key, own in group(trials, lambda trial: trial.case.key).items()
            if (accuracy := known_mean(trial.activation_right for trial in own)) is not None
        }
        prompts = [case.prompt for case, _ in results.values()]

        def parse(found: dict[str, Any]) -> list[str]:
            if not isinstance(written := found.get("descriptions"), list):
                raise ValueError("it has no list of descriptions")
            usable = []
            flaw = "none is new"
            for text in dict.fromkeys(one_line(each) for each in written if isinstance(each, str)):
                try:
                    edit_description(self.skill, text, prompts, self.max_length)
                    if text not in tried:
                        usable.append(text)
                except ValueError as error:
                    flaw = str(error)
            if not usable:
                raise ValueError(f"no candidate can be used: {flaw}")
            return usable[: self.candidates]

        return await ask_for(ask, self.request(description, results, tried), parse)


@dataclass
class DescriptionSearch:
    """One search. Its fields hold what is known so far, should the budget end it early."""

    writer: DescriptionWriter
    ask: Ask
    measure: Measure
    measure_competitors: MeasureCompetitors
    tried: list[Candidate] = field(default_factory=list)
    """The candidates so far, with the skill's own description first."""
    gain: Gain | None = None
    notes: list[str] = field(default_factory=list)
    on_competitors: dict[str, ByCompetitor] = field(default_factory=dict)
    """The trials of the competitors' own requests, by description."""

    @property
    def best(self) -> Candidate:
        """The most accurate candidate. A tie goes to the best weakest target, then the earliest."""
        own = self.tried[0]
        better = [
            each
            for each in self.tried
            if each.accuracy > own.accuracy
            and not each.takes_more_from
            and not harmed({t: right - own.by_target[t] for t, right in each.by_target.items()})
        ]
        return max(better, key=lambda e: (e.accuracy, min(e.by_target.values())), default=own)

    async def run(self, rounds: int) -> None:
        await self._measure_candidate(None, 0)
        write_trials: dict[str, Sequence[Observation]] = {}
        for number in range(1, rounds + 1):
            best = self.best
            if best.accuracy == 1:
                break
            if best.description not in write_trials:
                _, write_trials[best.description] = await self.measure(Part.WRITE, _override(best))
            earlier = [each.description for each in self.tried]
            try:
                written = await self.writer.write(
                    self.ask, best.description, write_trials[best.description], earlier
                )
            except CallFailed as failure:
                if number == 1 or failure.fault.code is not FaultCode.UNREADABLE:
                    raise
                self.notes.append(f"Round {number} wrote no candidate. {failure.fault.detail}")
                break
            for description in written:
                await self._measure_candidate(description, number)
            await self._rule_out_greedy()
        if challenger := _override(self.best):
            _, before = await self.measure(Part.FINAL, None)
            _, after = await self.measure(Part.FINAL, challenger)
            self.gain = measure_gain(before, after)

    async def _rule_out_greedy(self) -> None:
        """Try the best candidate on the competitors' requests, until one takes no more of them."""
        own = self.tried[0]
        while (best := self.best).round and best.description not in self.on_competitors:
            if own.description not in self.on_competitors:
                await self._try_on_competitors(own)
            await self._try_on_competitors(best)

    async def _try_on_competitors(self, candidate: Candidate) -> None:
        run_id, trials = await self.measure_competitors(_override(candidate))
        self.on_competitors[candidate.description] = trials
        before, name = self.on_competitors[self.tried[0].description], self.writer.skill.name
        losers = [each for each in trials if _takes_more(name, before[each], trials[each])]
        found = {"competitors_run_id": run_id, "takes_more_from": losers}
        self.tried[self.tried.index(candidate)] = candidate.model_copy(update=found)

    async def _measure_candidate(self, description: str | None, round_number: int) -> None:
        run_id, trials = await self.measure(Part.CHOOSE, description)
        by_target = {
            target: round(_accuracy(own), 4)
            for target, own in group(trials, lambda trial: trial.target).items()
        }
        self.tried.append(
            Candidate(
                description=description or self.writer.skill.description,
                round=round_number,
                accuracy=round(fmean(by_target.values()), 4),
                right=figure(trials, lambda trial: trial.activation_right),
                by_target=by_target,
                run_id=run_id,
            )
        )


def harmed(changes: Mapping[str, float]) -> list[str]:
    """Return the targets on which a description does so badly that no other gain is worth it."""
    return [target for target, change in changes.items() if round(change, 4) < -_LARGEST_LOSS]


def _takes_more(name: str, before: Sequence[Observation], after: Sequence[Observation]) -> bool:
    """Say whether the skill takes more of the requests on any target.

    Chance is no excuse: passing over a good description costs less than harming another skill.
    """

    def share(trials: Sequence[Observation], target: str) -> float:
        on_target = [trial for trial in trials if trial.target == target]
        return round(_mean_by_probe(on_target, partial(went_to, name)), 9)

    return any(share(after, each) > share(before, each) for each in {t.target for t in after})


def _override(candidate: Candidate) -> str | None:
    """Return the candidate's description, or None if it is the skill's own."""
    return candidate.description if candidate.round else None


def _accuracy(trials: Sequence[Observation]) -> float:
    return _mean_by_probe(trials, lambda trial: trial.activation_right)


def _mean_by_probe(
    trials: Sequence[Observation], measure: Callable[[Observation], bool | None]
) -> float:
    """Return a mean in which each probe counts once, whatever its trials."""
    probes = group(trials, lambda trial: trial.case.key).values()
    return known_mean(known_mean(map(measure, own)) for own in probes) or 0
