"""What keeps a skill out of a program's catalog, or changes what is listed of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from skillgrid.formats.decoding import as_text
from skillgrid.formats.lint.causes import Cause, cause_of, cut_by_comment, misnamed, over_the_cap
from skillgrid.formats.lint.finding import Effect, LintFinding
from skillgrid.formats.readings import claude_code
from skillgrid.formats.readings.reading import Flaw, Reading, Setting
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ProgramName
from skillgrid.kit.text import clip, one_line

_LONGEST_QUOTATION = 80
# YAML drops such a first word. `!!str` is meant as a tag.
_TAG = re.compile(r"![^!]")


@dataclass(frozen=True)
class _Outcome:
    cause: Cause
    effect: Effect
    phrase: str
    """It follows the program's name, as in "would skip the skill"."""


def listing_findings(skill: Skill) -> Iterator[LintFinding]:
    """Yield one finding for each cause, with what it leads to in each program."""
    by_cause: dict[Cause, dict[ProgramName, _Outcome]] = {}
    for program, reading in skill.readings.items():
        for outcome in _outcomes(skill, program, reading):
            by_cause.setdefault(outcome.cause, {})[program] = outcome
    for cause, outcomes in by_cause.items():
        detail = f"{cause.sentence} {_consequences(outcomes)} {cause.mend}"
        effects = {program: outcome.effect for program, outcome in outcomes.items()}
        yield LintFinding(skill.main_path, cause.line, cause.severity, cause.code, detail, effects)
    for program, reading in skill.readings.items():
        if reading.hidden_by:
            yield _hidden(skill, program, reading.hidden_by)


def _outcomes(skill: Skill, program: ProgramName, reading: Reading) -> Iterator[_Outcome]:
    if skill.is_misnamed:
        yield _Outcome(misnamed(skill), "skipped", "would not find it on Linux")
    if reading.flaw:
        yield _Outcome(cause_of(reading.flaw, skill), "skipped", "would skip the skill")
    elif misreading := _misreading(skill, program, reading):
        yield misreading
    elif program is ProgramName.CLAUDE_CODE:
        yield from _losses_in_claude_code(skill, reading)


def _misreading(skill: Skill, program: ProgramName, reading: Reading) -> _Outcome | None:
    document = skill.document
    read, meant = _comparable(reading.description), _comparable(skill.description)
    quotation = repr(clip(read, _LONGEST_QUOTATION))
    if document.is_cut_by_comment("description") and not reading.has_stand_in:
        if read == meant:
            cause = cut_by_comment(skill, "description")
            return _Outcome(cause, "cut", f"would read only {quotation}")
        meant = _comparable(document.entries["description"].written)
    elif (entry := document.entries.get("description")) and _TAG.match(entry.written):
        meant = _comparable(entry.written)
    # With no frontmatter of our own reading, there is nothing to hold the program's against.
    if reading.has_stand_in or (document.has_frontmatter and (read != meant or not read)):
        flaw = reading.passed_over or Flaw.DESCRIPTION_NOT_TEXT
        if document.has_frontmatter and not meant:
            flaw = Flaw.NO_DESCRIPTION
        phrase = f"would take {quotation} as the description" if read else "would list only a name"
        return _Outcome(cause_of(flaw, skill), "misread", phrase)
    # The others go by the folder, or read the name as YAML has it.
    if program is ProgramName.GEMINI_CLI and reading.passed_over:
        name = reading.fields["name"]
        if document.text("name") not in ("", name):
            phrase = f"would take {clip(name, _LONGEST_QUOTATION)!r} as the name"
            return _Outcome(cause_of(reading.passed_over, skill), "misread", phrase)
    return None


def _comparable(text: str) -> str:
    """Spacing and characters that print as nothing make no difference to a model."""
    return one_line("".join(each if each.isprintable() else " " for each in text))


def _losses_in_claude_code(skill: Skill, reading: Reading) -> Iterator[_Outcome]:
    # An indented closing fence, which Skillgrid does not take for one, leaves nothing over.
    if reading.passed_over is Flaw.DASHES and skill.document.has_frontmatter:
        phrase = "would take the rest of the frontmatter for the start of the body"
        cause = replace(cause_of(Flaw.DASHES, skill), severity="warning")
        yield _Outcome(cause, "rewritten", phrase)
    read = one_line(reading.text("when_to_use"))
    if skill.document.is_cut_by_comment("when_to_use") and " #" not in read:
        phrase = f"would read only {clip(read, _LONGEST_QUOTATION)!r}"
        yield _Outcome(cut_by_comment(skill, "when_to_use"), "cut", phrase)
    length = len(claude_code.listing_of(reading))
    if length > claude_code.LONGEST_LISTING:
        phrase = f"would list {claude_code.LONGEST_LISTING:,} of {length:,} characters"
        yield _Outcome(over_the_cap(skill), "cut", phrase)


def _consequences(outcomes: dict[ProgramName, _Outcome]) -> str:
    names_of: dict[str, list[str]] = {}
    for program, outcome in outcomes.items():
        names_of.setdefault(outcome.phrase, []).append(program.in_prose)
    return " ".join(f"{_with_and(names)} {phrase}." for phrase, names in names_of.items())


def _with_and(names: list[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _hidden(skill: Skill, program: ProgramName, setting: Setting) -> LintFinding:
    line = skill.document.line_of(setting.key)
    if setting.file:
        text = as_text(skill.files[setting.file]) or ""
        found = re.search(rf"\b{setting.key}\W?\s*:", text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
    detail = (
        f"{program.in_prose} leaves the skill out of its catalog because of {setting.phrase}."
        f" If the model should always be able to choose it, remove {setting.key}."
    )
    path = setting.file or skill.main_path
    return LintFinding(path, line, "warning", "hidden", detail, {program: "hidden"})
