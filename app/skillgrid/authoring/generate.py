"""One call that writes cases for a skill. Code decides which of them are fit to keep."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from math import ceil
from typing import Any

from pydantic import BaseModel

from skillgrid.cases.advice import names_the_skill, nearly_the_same, speaks_of_testing, too_vague
from skillgrid.cases.case import Case
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import clip, count, words_of
from skillgrid.llm.messages import Ask, Request, list_schema, object_schema
from skillgrid.llm.structured import ask_for, structured_request

TOKENS_A_CASE = 120
# Of what is wanted. It makes the default 6 and 3 probes at least 4 and 2.
_LEAST_SHARE = 2 / 3
_MOST_SHOWN = 60
_TEXT = {"type": "string"}
_TAGS = {"near_misses": "near-miss", "off_topic": "off-topic"}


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
    _usable: dict[str, list[Case]] = field(default_factory=dict)
    _dropped: Counter[str] = field(default_factory=Counter)

    @property
    def asked(self) -> dict[str, int]:
        """How many of each sort to ask for: one to spare, as some will be dropped."""
        shares = {
            "short_requests": self.triggers / 2,
            "long_requests": self.triggers / 2,
            "near_misses": self.non_triggers * 2 / 3,
            "off_topic": self.non_triggers / 3,
            "tasks": self.tasks,
        }
        return {sort: ceil(share) + 1 for sort, share in shares.items() if share}

    def request(self, max_output_tokens: int) -> Request:
        task = object_schema(prompt=_TEXT, expectations=list_schema(_TEXT, 1, 5))
        lists = {
            sort: list_schema(task if sort == "tasks" else _TEXT, number, number)
            for sort, number in self.asked.items()
        }
        values = {
            "skill": self.skill,
            "asked": self.asked,
            "existing": [clip(case.prompt, 200) for case in self.existing[-_MOST_SHOWN:]],
            "guidance": self.guidance,
        }
        output_tokens = max_output_tokens + TOKENS_A_CASE * sum(self.asked.values())
        return structured_request("generate", values, object_schema(**lists), output_tokens)

    async def write(self, ask: Ask, max_output_tokens: int) -> GeneratedCases:
        """Have the cases written. Raise CallFailed if too few are usable after a second try."""
        return await ask_for(ask, self.request(max_output_tokens), self._parse)

    def _parse(self, found: dict[str, Any]) -> GeneratedCases:
        """Add a reply's usable cases to any earlier one's, and choose among them all."""
        draft = _CasesReply.model_validate({k: v for k, v in found.items() if k in self.asked})
        for sort in self.asked:
            for each in getattr(draft, sort):
                if case := self._to_case(sort, each):
                    self._usable.setdefault(sort, []).append(case)
        chosen = {
            "trigger probe": (self._alternate("short_requests", "long_requests"), self.triggers),
            "non-trigger probe": (self._alternate("near_misses", "off_topic"), self.non_triggers),
            "regression case": (self._alternate("tasks"), self.tasks),
        }
        dropped = [f"dropped {number} that {why}" for why, number in self._dropped.items()]
        if self.non_triggers and "near_misses" not in self._usable:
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
        fields: dict[str, Any] = {"tags": ["generated"]}
        if isinstance(written, _Task):
            fields["checks"] = [e.strip() for e in written.expectations[:20] if not too_vague(e)]
            prompt = written.prompt.strip()
        else:
            fields["should_trigger"] = sort.endswith("_requests")
            if sort in _TAGS:
                fields["tags"].append(_TAGS[sort])
            prompt = written.strip()
        if why := self._flaw(prompt, lacks_checks=fields.get("checks") == []):
            self._dropped[why] += 1
            return None
        return Case(prompt=prompt, **fields)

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
        if any(nearly_the_same(words, frozenset(words_of(other))) for other in others):
            return "repeated another"
        return "had only vague expectations" if lacks_checks else None
