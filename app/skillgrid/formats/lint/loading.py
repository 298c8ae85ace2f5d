"""What a program changes in a skill's body, or does on its account, as it loads the skill."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from skillgrid.formats.lint.finding import Effect, LintFinding, Severity
from skillgrid.formats.readings import codex, gemini_cli
from skillgrid.formats.readings.claude_code_body import (
    ALL_ARGUMENTS,
    CODE_SPAN,
    FILE_MENTION,
    VARIABLE,
    Command,
    Placeholder,
    argument_names,
    commands_in,
    placeholders_in,
)
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ProgramName
from skillgrid.kit.text import clip, listed, one_line

_MOST_NAMED = 5
# A skill is seldom given more words than this, so no version would fill in a later one.
_MOST_WORDS = 100
_REST_OF_A_PRICE = re.compile(r"/\w|-\$?\d|\+| (?:per|an?|each|million|billion|USD)\b")
_WAYS_OUT = "write USD 2 or \\$2 for a price, ${1} in a shell, and $(1) in awk."
_FENCED_CODE = re.compile(r"(?ms)^[ \t]*+(`{3,}+|~{3,}+).*?(?:^[ \t]*+\1|\Z)")
# Not a package's scope, a decorator or a user's handle.
_LIKE_A_FILE = re.compile(
    r"\A(?:\.\.?/|~/|\$\{CLAUDE_)|\.(?:md|txt|jsonc?|ya?ml|toml|csv|py|sh|[jt]sx?|html|css|sql)\Z"
)

_Place = tuple[int, str]
"""An offset in the body, and what stands there."""


class _Body:
    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        self.text = skill.document.body

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.end() for found in re.finditer("\n", self.text)]

    @cached_property
    def _code_bounds(self) -> list[int]:
        """The start and end of each fence, and of each code span outside those."""
        prose = _FENCED_CODE.sub(lambda fence: f"`{' ' * (len(fence[0]) - 2)}`", self.text)
        return [offset for span in CODE_SPAN.finditer(prose) for offset in span.span()]

    def is_code(self, offset: int) -> bool:
        return bisect_right(self._code_bounds, offset) % 2 == 1

    def line_at(self, offset: int) -> int:
        return self.skill.document.body_line + bisect_right(self._line_ends, offset)

    def findings(
        self, places: Sequence[_Place], severity: Severity, code: str, effect: Effect, detail: str
    ) -> Iterator[LintFinding]:
        """Yield one finding about Claude Code for all the places. `detail` has `{}` for them."""
        if not places:
            return
        first, *later = dict.fromkeys(self.line_at(offset) for offset, _ in places)
        written = dict.fromkeys(clip(one_line(text), 60) for _, text in places)
        detail = detail.replace("{}", listed(written, _MOST_NAMED), 1)
        if later:
            detail += f" Also on line{'s' if len(later) > 1 else ''} {listed(later, _MOST_NAMED)}."
        programs = {ProgramName.CLAUDE_CODE: effect}
        yield LintFinding(self.skill.main_path, first, severity, code, detail, programs)


def loading_findings(skill: Skill) -> Iterator[LintFinding]:
    body = _Body(skill)
    if not skill.readings[ProgramName.CLAUDE_CODE].flaw:
        commands = commands_in(body.text)
        yield from _placeholders(body)
        yield from _variables(body)
        yield from _commands(body, commands)
        yield from _lookalikes(body, commands)
        yield from _mentions(body)
    yield from _too_long(body)


def _placeholders(body: _Body) -> Iterator[LintFinding]:
    reading = body.skill.readings[ProgramName.CLAUDE_CODE]
    names = argument_names(reading)
    takes_arguments = bool(names) or "argument-hint" in reading.fields or ALL_ARGUMENTS in body.text
    slips: list[_Place] = []
    others: list[_Place] = []
    escaped: list[_Place] = []
    spared: list[_Place] = []
    for each in placeholders_in(body.text, names):
        place = (each.start, each.written)
        if each.is_escaped:
            # In prose, Markdown reads it the same with or without the backslash.
            if body.is_code(each.start):
                escaped.append(place)
        elif each.is_spared:
            if (each.position or 0) < _MOST_WORDS:
                spared.append(place)
        elif _is_slip(body, each, takes_arguments=takes_arguments):
            slips.append(place)
        else:
            others.append(place)
    detail = (
        "When the skill is given arguments, Claude Code puts a word of them in place of {}, even"
        f" in code. To keep the text, {_WAYS_OUT}"
    )
    yield from body.findings(slips, "error", "argument_placeholder", "rewritten", detail)
    detail = "Claude Code fills in {} from the skill's arguments. Codex and Gemini CLI do not."
    if any(written[1].isdigit() for _, written in others):
        detail += f" If that is not meant, {_WAYS_OUT}"
    else:
        detail += " Word the body so that it reads well either way."
    yield from body.findings(others, "warning", "argument_placeholder", "rewritten", detail)
    detail = (
        "Claude Code removes the backslash from {}, and Codex and Gemini CLI keep it. For the same"
        " code in all three, write ${1} in a shell, and $(1) in awk."
    )
    yield from body.findings(escaped, "warning", "argument_placeholder", "rewritten", detail)
    detail = (
        "Earlier versions of Claude Code are reported to rewrite the body, with a word of the"
        f" skill's arguments in place of {{}}. To keep the text in every version, {_WAYS_OUT}"
    )
    yield from body.findings(spared, "warning", "placeholder_lookalike", "may_rewrite", detail)


def _is_slip(body: _Body, found: Placeholder, *, takes_arguments: bool) -> bool:
    """Say whether it is plainly a price, or a variable of the code that it stands in."""
    if not found.written[1].isdigit():
        return False
    if _REST_OF_A_PRICE.match(body.text, found.start + len(found.written)):
        return not (takes_arguments and body.is_code(found.start))
    before = body.text[max(found.start - 200, 0) : found.start].rpartition("\n")[2]
    if re.search(r"\bawk\b[^|']*'[^']*\Z", before):
        return True
    return body.is_code(found.start) and not takes_arguments


def _variables(body: _Body) -> Iterator[LintFinding]:
    places = [(found.start(), found[0]) for found in VARIABLE.finditer(body.text)]
    detail = (
        "Claude Code fills in {}, which Codex and Gemini CLI do not. For those, say what it stands"
        " for, or give paths from the skill's folder."
    )
    yield from body.findings(places, "warning", "program_variable", "rewritten", detail)


def _commands(body: _Body, commands: Sequence[Command]) -> Iterator[LintFinding]:
    slips: list[_Place] = []
    meant: list[_Place] = []
    for each in commands:
        before = body.text[max(each.start - 3, 0) : each.start]
        # The backtick closes a span of code, or the syntax is being shown between double ones.
        is_slip = re.match(r"!`\s", each.written) or before == "`` "
        (slips if is_slip else meant).append((each.start, each.written))
    detail = (
        "Claude Code takes {} for a shell command, and runs it as it loads the skill. If it fails,"
        " the skill does not load. Put something between the ! and the backtick."
    )
    yield from body.findings(slips, "error", "inline_command", "runs_command", detail)
    detail = (
        "Claude Code runs {} as it loads the skill, and does not load it if that fails. Codex and"
        " Gemini CLI show it as written. If it is not meant to run, remove the !."
    )
    yield from body.findings(meant, "warning", "inline_command", "runs_command", detail)


def _lookalikes(body: _Body, commands: Sequence[Command]) -> Iterator[LintFinding]:
    """The tested version leaves these alone. Users of earlier ones have seen them run."""
    run = {each.start for each in commands}
    last_backtick = body.text.rfind("`")
    places = [
        (span.start(), span[0])
        for span in CODE_SPAN.finditer(body.text)
        if span[0].endswith("!`") and span.end() < last_backtick and span.end() - 2 not in run
    ]
    detail = (
        "In {}, a ! stands before a backtick. Earlier versions of Claude Code are reported to run"
        " what follows as a shell command, up to the next backtick, and then not to load the skill."
        " Use quotes in place of the backticks, or put a space after the !."
    )
    yield from body.findings(places, "warning", "command_lookalike", "may_run_command", detail)


def _mentions(body: _Body) -> Iterator[LintFinding]:
    places = [
        (found.start(), found[0])
        for found in FILE_MENTION.finditer(body.text)
        if _LIKE_A_FILE.search(path := found[1] or found[2]) or path in body.skill.files
    ]
    detail = (
        "For {}, Claude Code attaches the file if there is one, looking from the project's folder"
        " and not the skill's. Codex and Gemini CLI attach nothing. To have a file read in all"
        " three, say so, and give its path with no @."
    )
    yield from body.findings(places, "warning", "file_mention", "attaches_file", detail)


def _too_long(body: _Body) -> Iterator[LintFinding]:
    skill = body.skill
    sentences: dict[ProgramName, str] = {}
    if len(skill.files[skill.main_path]) > codex.LONGEST_OUTPUT_BYTES:
        sentences[ProgramName.CODEX] = (
            f"Codex leaves out the middle of a file of over {codex.LONGEST_OUTPUT_BYTES:,} bytes"
            " that the model reads in one go."
        )
    if len(skill.body.encode()) > gemini_cli.LONGEST_BODY_BYTES:
        sentences[ProgramName.GEMINI_CLI] = (
            f"Gemini CLI cuts a body off after about {gemini_cli.LONGEST_BODY_BYTES:,} bytes."
        )
    programs: dict[ProgramName, Effect] = {
        program: "cut" for program in sentences if not skill.readings[program].flaw
    }
    if programs:
        said = " ".join(sentences[program] for program in programs)
        detail = f"{said} Move some into files that it refers to."
        yield LintFinding(skill.main_path, body.line_at(0), "warning", "body_cut", detail, programs)
