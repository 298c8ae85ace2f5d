"""Every parser that Skillgrid has of its own. To add one, give it a row in TARGETS.

A parser of bytes gets any bytes. A parser of text gets what the server would let through to it.
"""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import yaml
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from benchmarks.fuzz.seeds import evals, models, skills
from benchmarks.fuzz.target import Shaped, Target, as_bytes, as_yaml, files_in
from skillgrid.attempts import attaching, commands, questions
from skillgrid.attempts.inner_calls import with_inner_calls
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.reading_shell import run_read_only
from skillgrid.attempts.subscription import DRIVERS
from skillgrid.attempts.subscription.base import Exit
from skillgrid.attempts.subscription.frontmatter import with_keys_renamed
from skillgrid.attempts.subscription.stream import Stream
from skillgrid.attempts.text_calls import refuse_text_call
from skillgrid.attempts.workspace.missing import missing_in
from skillgrid.attempts.workspace.patches import changes_in
from skillgrid.attempts.workspace.tree import ToolError, Tree
from skillgrid.cases import javascript, needs
from skillgrid.cases.checks.pattern_words import pattern_in_words
from skillgrid.documents.document import Kind, Unreadable
from skillgrid.documents.reader import DocumentLimits, DocumentReader
from skillgrid.eval_formats.advisory_patch import with_advisory
from skillgrid.eval_formats.fixture_sources import MemoryFixtures
from skillgrid.eval_formats.generated import CaseSort, with_generated
from skillgrid.eval_formats.reader import read_suite
from skillgrid.eval_formats.registry import SUFFIXES
from skillgrid.eval_formats.writer import whole_suite
from skillgrid.eval_formats.zipped import read_zipped_suite
from skillgrid.formats import archive, markdown_parser
from skillgrid.formats.decoding import decode
from skillgrid.formats.edits import with_description
from skillgrid.formats.frontmatter import read_document
from skillgrid.formats.lint import lint
from skillgrid.formats.markdown_tables import find_tables
from skillgrid.formats.plain_yaml import ParsedYaml
from skillgrid.formats.readings import READERS, claude_code_body, typed_yaml
from skillgrid.formats.sections import Outline
from skillgrid.formats.skill import Skill, open_skill
from skillgrid.grading.judge import Rubric
from skillgrid.kit.problems import Invalid
from skillgrid.kit.retry_after import retry_after_seconds
from skillgrid.kit.terms import ProgramName
from skillgrid.kit.text import UNSTORABLE, map_strings, storable
from skillgrid.llm.bridge.bodies import parse_body
from skillgrid.llm.bridge.history import History
from skillgrid.llm.bridge.routes import route_at
from skillgrid.llm.bridge.rules import Refused
from skillgrid.llm.faults import CallFailed
from skillgrid.llm.messages import Request, ToolCall
from skillgrid.llm.price_file import parse_prices
from skillgrid.llm.provider_errors import Failures, json_in
from skillgrid.llm.readers import read_body
from skillgrid.llm.structured import read_reply
from skillgrid.local.gitignore import IgnoreRules
from skillgrid.local.project_file import load_project_file
from skillgrid.local.unpacking import tree_of_zip
from skillgrid.schedules.timetable import Timetable
from tests.support.bridges import reply
from tests.support.documents import xlsx

_SKILL = "tea-timer"
_LONGEST_PATTERN = 2000
_WORKSPACE = {"tea/SKILL.md": b"Boil.\nSteep.\nPour.\n", "notes.md": b"Sencha"}
_RUBRIC = Rubric(activation=True, adherence=True, expectations=["Gives the heat"], waiting=True)
_CASES = read_suite(evals.CASES.encode(), _SKILL).cases
# The night before the clocks go forward in Berlin.
_MOMENT = datetime(2027, 3, 27, 23, tzinfo=UTC)


def _of_text(*parsers: Callable[[str], object]) -> Callable[[str], object]:
    def parse(text: str) -> None:
        for parser in parsers:
            if isinstance(result := parser(storable(text)), Iterator):
                list(result)

    return parse


def _of_pattern(parser: Callable[[str], object]) -> Callable[[str], object]:
    return lambda text: parser(storable(text)[:_LONGEST_PATTERN])


def _of_bytes(parser: Callable[[bytes], object]) -> Callable[[str], object]:
    return lambda text: parser(as_bytes(text))


def _require_storable(value: Any) -> None:
    """Raise if a result could not be stored in Postgres or sent as JSON."""

    def check(text: str) -> str:
        if UNSTORABLE.search(text):
            raise AssertionError(f"{text[:50]!r} cannot be stored")
        return text

    json.dumps(map_strings(value, check), allow_nan=False)


def _files(text: str) -> dict[str, bytes]:
    return {storable(path): data for path, data in files_in(text).items()}


def _skill(text: str) -> Skill:
    return open_skill(_files(text), _SKILL)


@contextmanager
def _on_disk(name: str, data: bytes) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(data)
        yield Path(folder, name)


def _plain_yaml(text: str) -> None:
    parsed = ParsedYaml(text)
    parsed.repeated_keys()
    parsed.lines_cut_by_comments()
    parsed.value()
    parsed.json_value()


def _typed_yaml(text: str) -> None:
    if node := typed_yaml.parse_map(typed_yaml.for_javascript(text)):
        typed_yaml.as_javascript_text(typed_yaml.fields_of(node))


def _lint(text: str) -> None:
    skill = _skill(text)
    findings = [asdict(finding) for finding in lint(skill, _SKILL)]
    _require_storable([skill.name, skill.description, findings, skill.declared.flaws])


def _sections(text: str) -> None:
    outline = Outline(_skill(text))
    outline.without(outline.removable(frozenset(each.number for each in outline.sections[1::2])))


def _new_description(text: str) -> None:
    skill = open_skill({"SKILL.md": as_bytes(text)}, _SKILL)
    with_description(skill, "Use when: tea # is hot")


def _attached(text: str) -> None:
    skill = open_skill({"tea.prompt.md": as_bytes(text)})
    case = _CASES[0].model_copy(update={"prompt": skill.body})
    attaching.filled(skill, case)
    attaching.unfilled(skill, case)
    attaching.applies(skill, case)


def _eval_files(text: str) -> None:
    files = _files(text)
    for path in [path for path in files if path.endswith((*SUFFIXES, ".toml"))][:3]:
        with suppress(Invalid):
            suite = read_suite(files[path], _SKILL, MemoryFixtures(files, path))
            cases = [case.model_dump(mode="json") for case in suite.cases]
            _require_storable([cases, suite.warnings, suite.account.model_dump(mode="json")])
            whole_suite(_SKILL, suite)


def _inner_calls(text: str) -> Iterator[ToolCall]:
    for name in ("exec", "apply_patch"):
        yield from with_inner_calls(
            ToolCall(id="a", name=name, arguments=json.dumps({"input": text}))
        )


def _shell(text: str) -> None:
    found = commands.commands_in(text)
    run_read_only(found, lambda _: _WORKSPACE)
    for command in found:
        command.goes_into("tea")


def _providers_reply(data: bytes) -> None:
    read_body(json_in(httpx.Response(200, content=data)))


def _providers_error(data: bytes) -> None:
    failures = Failures("openai/kettle", ["made-up-key"])
    for failed in (
        *(failures.of_status(httpx.Response(n, content=data), "", 1) for n in (400, 429, 503)),
        failures.of_unreadable(httpx.Response(200, content=data)),
        failures.of_litellm(Exception(data.decode(errors="replace")), may_have_left=False),
    ):
        _require_storable(failed.fault.detail)


def _bridge_request(path: str, data: bytes) -> None:
    call = route_at(path).read(parse_body(data), {})
    request = Request(History().restored(call.messages), 1, call.tools, native=call.native)
    _require_storable([request.messages, request.most_input_tokens])


def _stream(program: ProgramName, text: str) -> None:
    stream = Stream(DRIVERS[program])
    for line in text.split("\n"):
        stream.read(line)
    stream.fault(Exit(0, text, text))
    _require_storable([turn.model_dump(mode="json") for turn in stream.turns])


def _cron(text: str) -> None:
    timetable = Timetable(text[:200], "Europe/Berlin")
    timetable.next_after(_MOMENT)
    _require_storable([timetable.firings_in_month_after(_MOMENT), timetable.in_words])


def _formulas(text: str) -> None:
    lines = ILLEGAL_CHARACTERS_RE.sub("", text).split("\n")
    data = xlsx([[1, 2], *([f"={line}"] for line in lines)])
    reader = DocumentReader(DocumentLimits(max_seconds=10, max_memory_bytes=2**30))
    asyncio.run(reader.read(Kind.SPREADSHEET, data, with_pictures=False))


def _gitignore(data: bytes) -> None:
    with _on_disk(".gitignore", data) as file:
        rules = IgnoreRules().inside(file.parent)
    for path in ("docs/a/b/a1.md", "tea/" + "a" * 60 + "b", "docs/" * 30 + "b"):
        rules.ignores(file.parent / path, is_folder=False)


def _project_file(data: bytes) -> None:
    with _on_disk("skillgrid.toml", data) as file:
        load_project_file(file).run_options()


_PATTERNS = [r"(?is)^(?<a>[^\d\-a-z\b]{2,}|\u00e9\cA)\k<a>\1\07(?=.*b)$", r"(?=.*tea)|a\.b"]
_FORMULAS = ['SUM(A1:B1)/0\nIFERROR(BREW("a("),\'Sheet\'!A2)\nA2&TEXT(NOW(),"yy")\nSEQUENCE(2)']
_PROSE = ["The file `out/tea.md` is created, and runs the script with no error, after reading it."]
_REFUSAL = (Invalid,)

# fmt: off
TARGETS = [
    Target("decoding", "formats/decoding", _of_bytes(partial(decode, name="It")), skills.ENCODED,
           _REFUSAL),
    Target("plain YAML", "formats/plain_yaml", _of_text(_plain_yaml), skills.YAMLS,
           (Invalid, yaml.YAMLError)),
    Target("typed YAML", "formats/readings/*", _of_text(_typed_yaml), skills.YAMLS,
           (Invalid, yaml.YAMLError)),
    Target("frontmatter", "formats/skill", _of_text(read_document), skills.MAINS, _REFUSAL),
    Target("frontmatter edits", "formats/edits", _new_description, skills.MAINS,
           (Invalid, ValueError)),
    Target("frontmatter disarming", "formats/readings/*", _of_bytes(with_keys_renamed),
           skills.MAINS, _REFUSAL),
    Target("Markdown", "formats/markdown_parser",
           _of_text(markdown_parser.find_headings, markdown_parser.find_links), [skills.MARKDOWN],
           _REFUSAL),
    Target("Markdown tables", "formats/markdown_tables", _of_text(find_tables), [skills.MARKDOWN],
           _REFUSAL),
    Target("placeholders", "formats/readings/*",
           _of_text(claude_code_body.commands_in,
                    partial(claude_code_body.placeholders_in, names=["tea"])), [skills.MARKDOWN]),
    *(Target(f"reading of {name}", "formats/readings/*", _of_bytes(read), skills.MAINS, _REFUSAL)
      for name, read in READERS.items()),
    Target("sections", "formats/sections", _sections, skills.FOLDERS[:1], _REFUSAL),
    Target("lint", "formats/**/*", _lint, skills.FOLDERS, _REFUSAL),
    Target("prompts and instructions", "attempts/attaching", _attached, [skills.PROMPT], _REFUSAL),
    Target("zipped skill", "formats/archive", _of_bytes(archive.unpack), skills.ZIPS, _REFUSAL),
    Target("zipped folder", "formats/archive", _of_bytes(tree_of_zip), skills.ZIPS, _REFUSAL),
    Target("zipped suite", "formats/archive",
           _of_bytes(lambda data: read_zipped_suite(data, _SKILL, {}, None, {})), skills.ZIPS,
           _REFUSAL),
    *(Target(f"eval files of {name}", "eval_formats/**/*", _eval_files, seeds)
      for name, seeds in evals.BY_FORMAT.items()),
    Target("advisory patch", "eval_formats/*",
           _of_text(lambda text: with_advisory(text, _SKILL, _CASES[0], advisory=False)),
           [evals.CASES, Shaped(json.loads(evals.CASES), as_yaml)], _REFUSAL),
    Target("generated cases", "eval_formats/*",
           _of_bytes(lambda data: with_generated(data, _CASES[1:2], set(CaseSort))),
           [Shaped(json.loads(evals.CASES))], _REFUSAL),
    Target("JavaScript patterns", "cases/javascript", _of_pattern(javascript.translate), _PATTERNS),
    Target("patterns in words", "cases/javascript", _of_pattern(pattern_in_words), _PATTERNS),
    Target("needs in prose", "cases/needs",
           _of_text(needs.need_of_expectation, needs.need_of_request, needs.speaks_of_reading),
           _PROSE),
    Target("reading shell", "attempts/commands", _of_text(_shell), models.COMMANDS),
    Target("patches", "attempts/workspace/patches",
           _of_text(lambda text: changes_in(text, Tree([_WORKSPACE]))), [models.PATCH],
           (ToolError,)),
    Target("inner calls", "attempts/inner_calls", _of_text(_inner_calls),
           [*models.SCRIPTS, models.PATCH]),
    Target("text tool calls", "attempts/inner_calls",
           _of_text(partial(refuse_text_call, tools=["Skill", "bash"], skills=["tea"])),
           models.TEXT_CALLS, (CallFailed,)),
    Target("questions", "attempts/commands", _of_text(questions.waits_for_user), models.ANSWERS),
    Target("missing programs", "attempts/workspace/missing",
           _of_text(partial(missing_in, paths=["a.py"])), models.OUTPUTS),
    Target("catalogs", "attempts/programs/*", _of_text(*(p.entries for p in PROGRAMS.values())),
           models.CATALOGS),
    Target("judges' replies", "grading/judge",
           _of_text(lambda text: read_reply(reply(text), _RUBRIC.parse)), models.VERDICTS,
           (CallFailed,)),
    Target("providers' replies", "llm/readers/*", _of_bytes(_providers_reply), models.REPLIES),
    Target("providers' errors", "llm/causes", _of_bytes(_providers_error), models.ERRORS),
    Target("Retry-After", "llm/causes", _of_text(retry_after_seconds),
           ["1.5", "Fri, 01 Jan 2027 06:00:00 +0100"]),
    *(Target(f"bridge's {name}", "llm/bridge/requests/*", _of_bytes(partial(_bridge_request, path)),
             seeds, (Refused,))
      for name, (path, seeds) in models.BRIDGE_REQUESTS.items()),
    *(Target(f"stream of {name}", "attempts/subscription/*",
             _of_text(partial(_stream, ProgramName(name))), seeds)
      for name, seeds in models.STREAMS.items()),
    Target("price files", "llm/price_*", _of_bytes(partial(parse_prices, origin="It")),
           models.PRICES, _REFUSAL),
    Target("cron", "schedules/timetable", _of_text(_cron),
           ["*/15 2-4,23 L JAN-jun 5#2", "30 2 LW * 5L", "0 0 29 2 sun"], _REFUSAL),
    Target("formulas", "documents/formulas", _of_text(_formulas), _FORMULAS, (Unreadable,),
           is_slow=True),
    Target("gitignore", "local/gitignore", _of_bytes(_gitignore), [skills.GITIGNORE]),
    Target("skillgrid.toml", "local/project_file", _of_bytes(_project_file), [skills.PROJECT_FILE],
           _REFUSAL),
]
# fmt: on
