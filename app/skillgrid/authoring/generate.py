"""One call writes cases for a skill. Code and a second look decide which are fit to keep."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, zip_longest
from math import ceil
from typing import Any

from pydantic import BaseModel

from skillgrid.authoring.flattery import SkillWording, speaks_of_the_skill
from skillgrid.authoring.second_look import SecondLook, SecondOpinion
from skillgrid.cases.advice import names_the_skill, nearly_the_same, speaks_of_testing, too_vague
from skillgrid.cases.case import Case
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import clip, count, words_of
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import Ask, Request, list_schema, object_schema
from skillgrid.llm.structured import ask_for, structured_request

TOKENS_A_CASE = 120
_TOKENS_A_TASK = 240
# Of what is wanted. It makes the default 6 and 3 probes at least 4 and 2.
_LEAST_SHARE = 2 / 3
_MOST_SHOWN = 60
_MOST_CHARS_FOR_PROBES = 12_000
# Tasks are to reach the skill's last sections too.
_MOST_CHARS_FOR_TASKS = 32_000
_NO_EXPECTATION = "had no expectation left"
_TEXT = {"type": "string"}
_TAGS = {"near_misses": ["near-miss"], "off_topic": ["off-topic"]}


class _Task(BaseModel):
    prompt: str
    expectations: list[str]


class _CasesReply(BaseModel):
    short_requests: list[str] = []
    long_requests: list[str] = []
    near_misses: list[str] = []
    off_topic: list[str] = []
    tasks: list[_Task] = []


@dataclass(frozen=True)
class GeneratedCases:
    cases: list[Case]
    warnings: list[str]


@dataclass
class CaseGenerator:
    skill: Skill
    existing: Sequence[Case]
    """The cases that the new ones will stand beside."""
    triggers: int
    non_triggers: int
    tasks: int
    guidance: str | None = None
    second_look: bool = True
    _usable: dict[str, list[Case]] = field(default_factory=dict)
    _dropped: Counter[str] = field(default_factory=Counter)
    _dropped_expectations: Counter[str] = field(default_factory=Counter)

    @property
    def asked(self) -> dict[str, int]:
        """How many of each sort to ask for: with spares, as some will be dropped."""
        shares = {
            "short_requests": self.triggers / 2,
            "long_requests": self.triggers / 2,
            "near_misses": self.non_triggers * 2 / 3,
            "off_topic": self.non_triggers / 3,
            "tasks": self.tasks,
        }
        return {sort: ceil(share) + 1 + int(share / 4) for sort, share in shares.items() if share}

    @property
    def output_tokens(self) -> int:
        """About how long the written cases are."""
        return sum(
            number * (_TOKENS_A_TASK if sort == "tasks" else TOKENS_A_CASE)
            for sort, number in self.asked.items()
        )

    def request(self, max_output_tokens: int) -> Request:
        task = object_schema(prompt=_TEXT, expectations=list_schema(_TEXT, 1, 5))
        lists = {
            sort: list_schema(task if sort == "tasks" else _TEXT, number, number)
            for sort, number in self.asked.items()
        }
        values = {
            "description": self.skill.description,
            "instructions": self._instructions,
            "asked": self.asked,
            "existing": [clip(case.prompt, 200) for case in self.existing[-_MOST_SHOWN:]],
            "guidance": self.guidance,
        }
        output_tokens = max_output_tokens + self.output_tokens
        return structured_request("generate", values, object_schema(**lists), output_tokens)

    def look_at(self, cases: Sequence[Case]) -> SecondLook:
        return SecondLook(self.skill.description, self._instructions, cases)

    async def write(self, ask: Ask, max_output_tokens: int) -> GeneratedCases:
        """Have the cases written and looked at. Raise CallFailed if too few are left."""
        written = await ask_for(ask, self.request(max_output_tokens), self._parse)
        if not self.second_look:
            return written
        look = self.look_at(list(chain(*self._usable.values())))
        opinion = await look.take(ask, max_output_tokens)
        for sort, cases in self._usable.items():
            self._usable[sort] = [kept for case in cases if (kept := self._agreed(case, opinion))]
        try:
            return self._choose()
        except ValueError as error:
            detail = f"Too few cases are left after the second look ({error})."
            raise CallFailed(FaultCode.UNREADABLE, detail) from None

    @property
    def _instructions(self) -> str:
        body, most = (
            self.skill.body,
            _MOST_CHARS_FOR_TASKS if self.tasks else _MOST_CHARS_FOR_PROBES,
        )
        return body if len(body) <= most else f"{body[:most]}\n[the rest is left out]"

    @cached_property
    def _wording(self) -> SkillWording:
        return SkillWording(self.skill)

    def _parse(self, found: dict[str, Any]) -> GeneratedCases:
        """Add a reply's usable cases to any earlier one's, and choose among them all."""
        draft = _CasesReply.model_validate({k: v for k, v in found.items() if k in self.asked})
        for sort in self.asked:
            for each in getattr(draft, sort):
                if case := self._to_case(sort, each):
                    self._usable.setdefault(sort, []).append(case)
        return self._choose()

    def _choose(self) -> GeneratedCases:
        """Return as many usable cases as are wanted. Raise ValueError if there are too few."""
        chosen = {
            "trigger probe": (self._alternate("short_requests", "long_requests"), self.triggers),
            "non-trigger probe": (self._alternate("near_misses", "off_topic"), self.non_triggers),
            "regression case": (self._alternate("tasks"), self.tasks),
        }
        dropped = [f"dropped {number} that {why}" for why, number in self._dropped.items()]
        dropped += [
            f"dropped {count(number, 'expectation')} that {why}"
            for why, number in self._dropped_expectations.items()
        ]
        if self.non_triggers and not self._usable.get("near_misses"):
            raise ValueError("; ".join(["it has no usable near miss", *dropped]))
        warnings = []
        for noun, (cases, wanted) in chosen.items():
            shortfall = f"{len(cases)} of {count(wanted, noun)} could be used"
            if len(cases) < ceil(round(_LEAST_SHARE * wanted, 6)):
                raise ValueError("; ".join([f"only {shortfall}", *dropped]))
            if len(cases) < wanted:
                warnings.append(f"Only {shortfall}.")
        kept = [case for cases, wanted in chosen.values() for case in cases[:wanted]]
        return GeneratedCases(kept, warnings + [f"{each.capitalize()}." for each in dropped])

    def _alternate(self, *sorts: str) -> list[Case]:
        """Return the usable cases of these sorts, taking from each in turn."""
        lists = (self._usable.get(sort, []) for sort in sorts)
        return list(filter(None, chain(*zip_longest(*lists))))

    def _to_case(self, sort: str, written: str | _Task) -> Case | None:
        fields: dict[str, Any] = {"tags": ["generated", *_TAGS.get(sort, []), "model-labelled"]}
        if isinstance(written, _Task):
            prompt = written.prompt.strip()
            fields["checks"] = self._fair_expectations(written)
        else:
            prompt = written.strip()
            fields["should_trigger"] = sort.endswith("_requests")
        if why := self._flaw(prompt, lacks_checks=fields.get("checks") == []):
            self._dropped[why] += 1
            return None
        return Case(prompt=prompt, **fields)

    def _fair_expectations(self, task: _Task) -> list[str]:
        fair = []
        for expectation in dict.fromkeys(each.strip() for each in task.expectations[:20]):
            if speaks_of_the_skill(expectation, task.prompt):
                self._dropped_expectations["spoke of the skill"] += 1
            elif self._wording.is_copied_by_expectation(expectation):
                self._dropped_expectations["copied the skill's words"] += 1
            elif too_vague(expectation):
                self._dropped_expectations["said too little"] += 1
            else:
                fair.append(expectation)
        return fair

    def _flaw(self, prompt: str, *, lacks_checks: bool) -> str | None:
        words = frozenset(words_of(prompt))
        others = (case.prompt for case in chain(self.existing, *self._usable.values()))
        if len(words) < 2:
            return "said too little"
        if names_the_skill(prompt, self.skill.name, self.skill.description):
            return "named the skill"
        if speaks_of_testing(prompt):
            return "spoke of testing"
        if nearly_the_same(words, frozenset(words_of(self.skill.description))):
            return "repeated the description"
        if self._wording.is_copied_by_prompt(prompt):
            return "copied the skill's words"
        if any(nearly_the_same(words, frozenset(words_of(other))) for other in others):
            return "repeated another"
        return _NO_EXPECTATION if lacks_checks else None

    def _agreed(self, case: Case, opinion: SecondOpinion) -> Case | None:
        """Return as much of the case as the second look bears out."""
        is_meant_for_skill = case.should_trigger is not False
        if (case.prompt in opinion.for_skill) != is_meant_for_skill:
            self._dropped["a second look labelled otherwise"] += 1
            return None
        outcomes = [check for check in case.checks if check.statement in opinion.outcomes]
        if others := len(case.checks) - len(outcomes):
            self._dropped_expectations["a second look took for wording, ceremony or method"] += (
                others
            )
        if case.checks and not outcomes:
            self._dropped[_NO_EXPECTATION] += 1
            return None
        return case.edited(checks=outcomes)
