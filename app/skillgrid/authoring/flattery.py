"""Signs that a case was made from a skill's words, and so would favour the skill."""

import re
from collections.abc import Iterator

from skillgrid.formats.skill import Skill
from skillgrid.kit.text import words_of

_RUN_IN_AN_EXPECTATION = 6
# A request shares more by chance, as a description is meant to have the users' words.
_RUN_IN_A_PROMPT = 8
_INLINE_CODE = re.compile(r"`[^`\n]+`")
_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(?P<marks>`{3,}|~{3,})(?P<info>[^`]*)")
# Not data or markup, such as json or markdown, in which skills keep their output templates.
_LANGUAGES = re.compile(
    r"(?i)(?:bash|sh|shell|zsh|fish|console|powershell|pwsh|ps1|bat|cmd|python3?|py|ruby|rb|perl"
    r"|php|lua|r|julia|matlab|javascript|js|jsx|typescript|ts|tsx|java|kotlin|kt|scala|groovy|swift"
    r"|objc|dart|go|golang|rust|rs|zig|c|cpp|cs|csharp|fsharp|haskell|ocaml|elixir|erlang|clojure"
    r"|lisp|solidity|sql|graphql|hcl|terraform|dockerfile|makefile|cmake|nix|awk|jq|vba)\b"
)
_UNSPACED = re.compile(r"[\u3040-\ud7ff]")

_THE_SKILL = r"(?:the|this)(?: [\w-]+)? skill\b"
_SKILL = re.compile(rf"(?i)\b{_THE_SKILL}|\bskill['\u2019]s\b")
_SKILL_AS_AUTHORITY = re.compile(
    rf"(?i)\b{_THE_SKILL} (?:say|state|require|specifie|prescribe|ask|call|demand|define|give)s\b"
    rf"|\b(?:follow(?:s|ing)?|obeys?|per|according to|by) {_THE_SKILL}"
    r"|\bskill['\u2019]s (?:instruction|rule|format|template|guid)|\bSKILL\.md\b"
)
_SKILLS_AS_TOPIC = re.compile(r"(?i)\bskills?\b")
_ONE_SKILL_AS_TOPIC = re.compile(
    r"(?i)\b(?:the|this|that|my|our|an?)(?: [\w-]+)? skill\b|SKILL\.md"
)
# With a source after them, as in "on the packet", they are someone else's.
_INSTRUCTIONS = re.compile(
    r"(?i)\bas (?:instructed|prescribed)\b(?! (?:by|on)\b)"
    r"|\b(?:follow(?:s|ing)?|obeys?|per|to|with|by|in|from) (?:all )?(?:the|its) instructions\b"
    r"(?! (?:on (?:the|their)|from|that came)\b)"
    r"|\b(?:the|its) instructions (?:say|require|specify|prescribe|ask|call|demand)\b"
)
# In "tells the user to take it as prescribed", it is the user who is to obey, not the answer.
_ADVICE_TO_THE_END = re.compile(
    r"(?i)\b(?:tell|advise|remind|warn|urge|ask|encourage|recommend|suggest|say)s?"
    r"(?: the \w+| them| users?)?(?: not| never)? (?:to|that|\w+ing)\b[^,;]*$"
)


class SkillWording:
    def __init__(self, skill: Skill) -> None:
        text = f"{skill.description}\n{skill.body}"
        self._runs = set(_runs_of(text, _RUN_IN_A_PROMPT))
        # A command or a name in code is a fact, which can be put in no other words.
        self._runs_of_prose = {
            run for part in _prose_of(text) for run in _runs_of(part, _RUN_IN_AN_EXPECTATION)
        }

    def is_copied_by_prompt(self, prompt: str) -> bool:
        return not self._runs.isdisjoint(_runs_of(prompt, _RUN_IN_A_PROMPT))

    def is_copied_by_expectation(self, expectation: str) -> bool:
        return not self._runs_of_prose.isdisjoint(_runs_of(expectation, _RUN_IN_AN_EXPECTATION))


def speaks_of_the_skill(expectation: str, prompt: str) -> bool:
    """Say whether it mentions the skill or its instructions, which the user did not bring up."""
    if _SKILL_AS_AUTHORITY.search(expectation) and not _ONE_SKILL_AS_TOPIC.search(prompt):
        return True
    if _SKILL.search(expectation) and not _SKILLS_AS_TOPIC.search(prompt):
        return True
    return "instruction" not in prompt.casefold() and any(
        not _ADVICE_TO_THE_END.search(expectation[: mention.end()])
        for mention in _INSTRUCTIONS.finditer(expectation)
    )


def _prose_of(text: str) -> list[str]:
    """Return the stretches between inline code and the fences of a programming language."""
    stretches: list[list[str]] = [[]]
    open_marks, is_code = "", False
    for line in text.splitlines():
        fence = _FENCE.fullmatch(line)
        if fence and not open_marks:
            open_marks, is_code = fence["marks"], bool(_LANGUAGES.match(fence["info"].strip()))
            stretches.append([])
        elif fence and fence["marks"].startswith(open_marks) and not fence["info"].strip():
            open_marks, is_code = "", False
        elif not is_code:
            stretches[-1].append(line)
    return [part for lines in stretches for part in _INLINE_CODE.split("\n".join(lines))]


def _runs_of(text: str, length: int) -> Iterator[tuple[str, ...]]:
    """Yield each run of that many words. In scripts without spaces, two characters are a word."""
    words = words_of(text)
    for start in range(len(words)):
        size = length + len(_UNSPACED.findall("".join(words[start : start + length])))
        if start + size <= len(words):
            yield tuple(words[start : start + size])
