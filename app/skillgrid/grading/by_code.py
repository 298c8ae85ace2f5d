"""The checks that code grades."""

import asyncio
import json
import re
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import assert_never

from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.commands import commands_in
from skillgrid.attempts.workspace.sandbox import shell_is_off
from skillgrid.attempts.workspace.schemas import CommandResult, Shell
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.cases import checks
from skillgrid.cases.patterns import Syntax, paths_matching, read_pattern
from skillgrid.cases.tool_names import usual_name
from skillgrid.formats.decoding import as_text
from skillgrid.formats.frontmatter import read_document
from skillgrid.formats.lint import certainly_dead
from skillgrid.formats.references import orphan_files
from skillgrid.formats.skill import Skill
from skillgrid.grading.checks import Mark
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Limit, Outcome, SkillType
from skillgrid.kit.text import clip, count, one_line, storable
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import ToolCall
from skillgrid.llm.structured import json_objects

MATCH_SECONDS = 2
# Threads of their own, so that patterns which run away hold up nothing else.
_MATCHING = ThreadPoolExecutor(8, "pattern")
_SCHEMA_SECONDS = 20
_NOT_FOUND = 127
_SCHEMA_CHECKER = Path(checks.__file__).parents[1] / "validate_json.py"
_OfText = (
    checks.Contains
    | checks.Regex
    | checks.Equals
    | checks.FileContains
    | checks.FileMatches
    | checks.WordCount
    | checks.FrontmatterKeys
    | checks.JsonSchemaCheck
)


def _mark(passed: object, evidence: str) -> Mark:
    return Mark(Outcome.PASSED if passed else Outcome.FAILED, clip(storable(evidence), 1000))


@dataclass(frozen=True)
class CheckContext:
    """What an attempt left behind."""

    skill: Skill
    attempt: Attempt
    workspace: Workspace | None = None
    shell: Shell | None = None

    @property
    def _tree(self) -> Tree:
        return self.workspace.tree if self.workspace else Tree([])

    async def mark(self, check: checks.AnyCheck) -> Mark | None:
        """None if it is for the judge."""
        try:
            return await self._mark(check)
        except CallFailed as failure:
            return Mark(Outcome.UNGRADED, failure.fault.detail, fault=failure.fault)

    async def _mark(self, check: checks.AnyCheck) -> Mark | None:
        match check:
            case checks.Expectation():
                return None
            case checks.FileExists() | checks.FileAbsent():
                # A link that leads nowhere is not the file that was asked for, nor is it nothing.
                wanted, tree = isinstance(check, checks.FileExists), self._tree
                found = paths_matching(check.path, tree.reachable() if wanted else tree.nodes)
                return _mark(
                    bool(found) == wanted, f"Found: {', '.join(found)}" if found else "Not found."
                )
            case checks.FileUnchanged():
                return self._unchanged(check)
            case checks.ToolCalled() | checks.ToolNotCalled():
                calls = [
                    c for c in self._calls_to(check.tool) if await _has_argument(c, check.pattern)
                ]
                seen = f"{count(len(calls), 'call')}{f': {calls[0].arguments}' if calls else '.'}"
                return _mark(bool(calls) == isinstance(check, checks.ToolCalled), seen)
            case checks.ToolOrder():
                self._require(*check.tools)
                wanted_order = list(dict.fromkeys(map(usual_name, check.tools)))
                order = list(
                    dict.fromkeys(usual_name(call.name) for call in self.attempt.tool_calls)
                )
                in_order = [name for name in order if name in wanted_order] == wanted_order
                return _mark(in_order, f"First calls: {', '.join(order) or 'none'}.")
            case checks.WallTime():
                times = self.attempt.turn_seconds
                seconds = sum(times if check.turn is None else times[check.turn :][:1])
                return _mark(seconds <= check.max_seconds, f"It took {seconds:.1f} s.")
            case checks.Hygiene():
                flaws = await asyncio.to_thread(self._untidy, check)
                return _mark(not flaws, " ".join(flaws) or "None found.")
            case checks.Command():
                return await self._command(check)
            case _:
                return await self._of_texts(check)

    def _untidy(self, check: checks.Hygiene) -> list[str]:
        if check.type == "orphan-files":
            return [f"Nothing refers to {path}." for path in orphan_files(self.skill)]
        dead = [str(finding) for finding in certainly_dead(self.skill)]
        if dead and self.skill.type is not SkillType.SKILL and not self.skill.resources:
            detail = f"It refers to files beside it, which were not stored with it. {dead[0]}"
            raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
        return dead

    def _unchanged(self, check: checks.FileUnchanged) -> Mark:
        fixtures = [path for path, node in self._tree.initial.items() if node.kind == "file"]
        guarded = paths_matching(check.path, fixtures)
        touched = [f"{f.path} was {f.change}." for f in self.attempt.files if f.path in guarded]
        return _mark(not touched, " ".join(touched) or f"{count(len(guarded), 'file')} untouched.")

    def _calls_to(self, tool: str) -> list[ToolCall]:
        self._require(tool)
        return [c for c in self.attempt.tool_calls if usual_name(c.name) == usual_name(tool)]

    def _require(self, *tools: str) -> None:
        if "shell" in map(usual_name, tools) and self.attempt.shell_off:
            raise shell_is_off(self.attempt.shell_off)

    async def _command(self, check: checks.Command) -> Mark:
        self._require("shell")
        result = await self._run(check.command)
        printed = check.pattern is None or await _search(check.pattern, result.output) is not None
        passed = result.exit_code == check.exit_code and printed
        if (
            not passed
            and result.limits_hit
            and (not printed or result.limits_hit != [Limit.OUTPUT])
        ):
            detail = f"A check's command reached the limit on {result.limits_hit[0]}."
            raise CallFailed(FaultCode.CHECK_TIMEOUT, detail)
        if not passed and result.exit_code == _NOT_FOUND:
            await self._require_programs(check.command)
        return _mark(passed, f"Exit code {result.exit_code}. {result.output[-900:].strip()}")

    async def _require_programs(self, line: str) -> None:
        """What the attempt was to write, such as ./build or a sourced function, is its to lack."""
        programs = [command.program for command in commands_in(line)]
        installed = [name for name in programs if f"/{name}" not in line]
        if installed and {"source", "."}.isdisjoint(programs):
            asked = f'for p in {shlex.join(installed)}; do hash -- "$p" 2>&- || echo "$p"; done'
            if lacking := (await self._run(asked)).output.split():
                raise CallFailed(
                    FaultCode.CHECK_UNRUNNABLE,
                    f"A check needs {lacking[0]}, which is not installed.",
                )

    async def _run(self, command: str) -> CommandResult:
        assert self.workspace is not None
        assert self.shell is not None
        return await self.shell(command, self._tree.nodes, self.workspace.plan.command_seconds)

    async def _of_texts(self, check: _OfText) -> Mark:
        """Of several files, one that meets the check will do, but all must lack what is negated."""
        if (pattern := getattr(check, "path", None)) is None:
            return await _of_text(check, self.attempt.answer_to(getattr(check, "turn", None)))
        files = {p: node.data for p, node in self._tree.reachable().items() if node.kind == "file"}
        marks = []
        for path in paths_matching(pattern, files):
            if (text := as_text(files[path])) is None:
                detail = f"{path} is not text, so its words cannot be checked. Use a command."
                raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
            mark = await _of_text(check, text)
            marks.append(mark._replace(evidence=f"{path}: {mark.evidence}"))
        deciding = Outcome.FAILED if getattr(check, "negate", False) else Outcome.PASSED
        marks.sort(key=lambda mark: mark.outcome is not deciding)
        return marks[0] if marks else _mark(False, f"There is no file {pattern}.")


async def _of_text(check: _OfText, text: str) -> Mark:
    match check:
        case checks.Contains() | checks.FileContains():
            fold = str if check.case_sensitive else str.casefold
            found = check.text if fold(check.text) in fold(text) else None
        case checks.Regex() | checks.FileMatches():
            found = await _search(check.pattern, text, check.syntax)
        case checks.Equals():
            fold = str if check.case_sensitive else str.casefold
            same = fold(text.strip()) == fold(check.text.strip())
            return _mark(same != check.negate, f"The answer is: {clip(text, 200)}")
        case checks.WordCount():
            words = sum(any(map(str.isalnum, each)) for each in text.split())
            fits = check.min <= words <= (words if check.max is None else check.max)
            return _mark(fits, f"{count(words, 'word')}.")
        case checks.FrontmatterKeys():
            return _frontmatter(check, text)
        case checks.JsonSchemaCheck():
            return await _against_schema(check, text)
        case _:
            assert_never(check)
    evidence = "Not found." if found is None else f"Found: {clip(found, 200)}"
    return _mark((found is None) == check.negate, evidence)


async def _search(pattern: str, text: str, syntax: Syntax = "python") -> str | None:
    search = partial(read_pattern(pattern, syntax).search, text, MATCH_SECONDS)
    try:
        return await asyncio.get_running_loop().run_in_executor(_MATCHING, search)
    except (TimeoutError, MemoryError):
        detail = f"A check's pattern was stopped after {MATCH_SECONDS} s."
        raise CallFailed(FaultCode.CHECK_TIMEOUT, detail) from None


async def _has_argument(call: ToolCall, pattern: str | None) -> bool:
    values = next(json_objects(call.arguments), {"": call.arguments}).values()
    return pattern is None or any([await _search(pattern, str(v)) is not None for v in values])


def _frontmatter(check: checks.FrontmatterKeys, text: str) -> Mark:
    with suppress(Invalid):
        document = read_document(text)
        if document.has_frontmatter and not document.invalid_line:
            missing = [key for key in check.keys if key not in document.fields]
            return _mark(
                not missing, f"Missing: {', '.join(missing)}." if missing else "All there."
            )
    return _mark(False, "There is no valid frontmatter.")


async def _against_schema(check: checks.JsonSchemaCheck, text: str) -> Mark:
    if check.path is None and (fenced := re.fullmatch(r"(?s)\s*```\w*\n(.*)```\s*", text)):
        text = fenced[1]
    try:
        asked = json.dumps([check.json_schema, json.loads(text)], allow_nan=False).encode()
    except (ValueError, RecursionError) as error:
        return _mark(False, f"It is not JSON: {error}.")
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", str(_SCHEMA_CHECKER), stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        said, complaint = await asyncio.wait_for(process.communicate(asked), _SCHEMA_SECONDS)
    except TimeoutError:
        raise CallFailed(FaultCode.CHECK_TIMEOUT, "A check's schema ran too long.") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        cause = clip(one_line(complaint.decode(errors="replace").strip().rpartition("\n")[2]), 200)
        raise CallFailed(FaultCode.CHECK_UNRUNNABLE, f"A check's schema cannot be used: {cause}")
    return _mark((flaw := json.loads(said)) is None, flaw or "It fits.")
