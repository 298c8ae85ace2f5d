"""Advice on cases that would mislead, found without a model."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from skillgrid.cases.case import Case
from skillgrid.kit.schema import Output
from skillgrid.kit.text import clip, words_of

_NEAR_DUPLICATE = 0.75
_MOSTLY = 0.8
_FEWEST_FOR_A_PATTERN = 3
_TESTING = re.compile(
    r"\b(?:this is (?:just |only )?an? (?:test|eval)"
    r"|(?:test|eval|trigger) (?:prompt|probe|query)"
    r"|(?:test|testing|evaluat\w+) (?:whether|if|that) (?:you|the skill|this skill)"
    r"|(?:test|testing|evaluat\w+|trigger|activate|fire) (?:the|this|your)(?: [\w-]+)? skill"
    r"|should(?: not|n't)? (?:trigger|activate)\W*$|skill (?:triggers|fires|activates))",
    re.IGNORECASE,
)
_EMPTY_WORDS = frozenset(
    """a accurate accurately adequate agent an and answer answers appropriate appropriately are as
    assistant be behaves clear clearly complete correct correctly does expected fine gives good
    great has helpful high instructions is it job looks makes model nice of ok okay output proper
    properly provides quality question reasonable relevant reply request response result right
    satisfactory sense should skill sounds the thing to useful user valid very well with work works
    written follows must""".split()  # noqa: SIM905
)


class Advice(Output):
    code: str
    case_keys: list[str]
    detail: str


def advise(cases: Sequence[Case], skill_name: str, description: str) -> list[Advice]:
    probes = [case for case in cases if case.should_trigger is not None]
    return [
        *_giveaways(probes, skill_name, description),
        *_near_duplicates(cases),
        *_sameness(probes),
        *_vagueness(cases),
    ]


def _about(code: str, cases: Sequence[Case], detail: str) -> Iterator[Advice]:
    """Yield advice about the cases, if there are any."""
    if cases:
        yield Advice(code=code, case_keys=[case.key for case in cases], detail=detail)


def names_the_skill(prompt: str, skill_name: str, description: str) -> bool:
    name_words = words_of(skill_name)
    if len(name_words) > 1 and " ".join(name_words).title() in prompt:
        return True
    name = r"[\W_]+".join(map(re.escape, name_words)) or re.escape(skill_name)
    # A name such as "pdf" is also the topic, and users will say it.
    if re.search(rf"\b{name}", description, re.IGNORECASE):
        mentions = [rf"[/$]{name}\b", rf"\b{name} skill\b", rf"\bskill {name}\b"]
        if re.search(r"[-_:]", skill_name):
            mentions.append(rf"\b{re.escape(skill_name)}\b")
    else:
        mentions = [rf"\b{name}\b"]
    return any(re.search(mention, prompt, re.IGNORECASE) for mention in mentions)


def speaks_of_testing(prompt: str) -> bool:
    return bool(_TESTING.search(prompt))


def nearly_the_same(words: frozenset[str], other: frozenset[str]) -> bool:
    return len(words & other) >= _NEAR_DUPLICATE * len(words | other)


def too_vague(expectation: str) -> bool:
    return set(words_of(expectation)) <= _EMPTY_WORDS


def _giveaways(probes: Sequence[Case], skill_name: str, description: str) -> Iterator[Advice]:
    yield from _about(
        "names_skill",
        [case for case in probes if names_the_skill(case.prompt, skill_name, description)],
        "A probe that names the skill tests the name, not the description. Ask as a user would.",
    )
    yield from _about(
        "speaks_of_testing",
        [case for case in probes if speaks_of_testing(case.prompt)],
        "A probe that speaks of testing tells the model that it is being tested.",
    )


def families(cases: Iterable[Case]) -> list[list[Case]]:
    """Group the cases, each with those whose prompts are nearly the same."""
    groups: list[tuple[frozenset[str], list[Case]]] = []
    for case in cases:
        words = frozenset(words_of(case.prompt))
        for first, alike in groups:
            # A near miss with the other label is meant to be close.
            near_miss = case.should_trigger != alike[0].should_trigger and words != first
            if nearly_the_same(words, first) and not near_miss:
                alike.append(case)
                break
        else:
            groups.append((words, [case]))
    return [alike for _, alike in groups]


def _near_duplicates(cases: Sequence[Case]) -> Iterator[Advice]:
    for alike in families(cases):
        if len(alike) > 1:
            detail = (
                "These prompts are nearly the same, so they are one piece of evidence, not several."
            )
            yield from _about("near_duplicates", alike, detail)


def _sameness(probes: Sequence[Case]) -> Iterator[Advice]:
    positives = [case for case in probes if case.should_trigger]
    if positives and len(positives) == len(probes):
        detail = "No probe should leave the skill dormant, so one that always fires would score 10."
        yield Advice(code="no_negatives", case_keys=[], detail=f"{detail} Add near misses.")
    if len(positives) >= _FEWEST_FOR_A_PATTERN:
        openings = Counter("".join(words_of(case.prompt)[:1]) for case in positives)
        opening, times = openings.most_common(1)[0]
        if times >= _MOSTLY * len(positives):
            detail = (
                f"Nearly every trigger probe starts with {opening!r}. Vary verbs, length and tone."
            )
            yield from _about("one_phrasing", positives, detail)


def _vagueness(cases: Sequence[Case]) -> Iterator[Advice]:
    for case in cases:
        for check in case.checks:
            if check.graded_by_judge and too_vague(check.statement):
                quoted = repr(clip(check.statement, 80))
                detail = f"{quoted} is too vague to grade. Say what must be there."
                yield from _about("vague_expectation", [case], detail)
