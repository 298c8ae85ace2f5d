"""Signs that a case was made from a skill's words, and so would favour the skill."""

import re
from collections.abc import Iterator

from skillgrid.formats.skill import Skill
from skillgrid.kit.text import words_of

_RUN_IN_AN_EXPECTATION = 6
# A request shares more by chance, as a description is meant to have the users' words.
_RUN_IN_A_PROMPT = 8
_CODE = re.compile(r"(?s)```.*?```|`[^`\n]+`")
_UNSPACED = re.compile(r"[\u3040-\ud7ff]")
# Each is under the word which, in a request, shows that it is the subject.
_MENTIONS = {
    "skill": re.compile(
        r"(?i)\b(?:the|this)(?: [\w-]+)? skill\b|\bskill['\u2019]s\b|\bSKILL\.md\b"
    ),
    "instruction": re.compile(
        r"(?i)\bas (?:instructed|prescribed)\b"
        r"|\b(?:follow(?:s|ing)?|obeys?|per|to|with|by|in|from) (?:all )?(?:the|its) instructions\b"
        r"|\b(?:the|its) instructions (?:say|require|specify|prescribe|ask|call|demand)\b"
    ),
}


class SkillWording:
    def __init__(self, skill: Skill) -> None:
        text = f"{skill.description}\n{skill.body}"
        self._runs = set(_runs_of(text, _RUN_IN_A_PROMPT))
        # A command or a name in code is a fact, which can be put in no other words.
        self._runs_of_prose = {
            run for part in _CODE.split(text) for run in _runs_of(part, _RUN_IN_AN_EXPECTATION)
        }

    def is_copied_by_prompt(self, prompt: str) -> bool:
        return not self._runs.isdisjoint(_runs_of(prompt, _RUN_IN_A_PROMPT))

    def is_copied_by_expectation(self, expectation: str) -> bool:
        return not self._runs_of_prose.isdisjoint(_runs_of(expectation, _RUN_IN_AN_EXPECTATION))


def speaks_of_the_skill(expectation: str, prompt: str) -> bool:
    """Say whether it mentions the skill or its instructions, which the user did not bring up."""
    return any(
        mention.search(expectation) and word not in prompt.casefold()
        for word, mention in _MENTIONS.items()
    )


def _runs_of(text: str, length: int) -> Iterator[tuple[str, ...]]:
    """Yield each run of that many words. In scripts without spaces, two characters are a word."""
    words = words_of(text)
    for start in range(len(words)):
        size = length + len(_UNSPACED.findall("".join(words[start : start + length])))
        if start + size <= len(words):
            yield tuple(words[start : start + size])
