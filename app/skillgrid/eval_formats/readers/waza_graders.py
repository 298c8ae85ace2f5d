"""waza's graders, as checks and labels."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import Loads, unknown_type
from skillgrid.eval_formats.normalized import NormalizedCheck, check, text_of
from skillgrid.eval_formats.source import EvalSource

_STRING = re.compile(r"""(?s)(?<!\\)(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')""")
# The records of waza's own runner. Only the number of tool calls means the same here.
_RUNNERS_OWN = re.compile(r"\b(?:transcript|outcome|errors)\b|(?<!len\()\btool_calls\b(?!\.length)")


@dataclass(frozen=True)
class WazaGraders:
    source: EvalSource
    fixtures: str
    skill: str

    def translate(self, kind: str, grader: Fields) -> Iterator[NormalizedCheck | Loads]:
        config = grader.child("config")
        match kind:
            case "text" | "keyword" | "regex":
                yield from _text(config)
            case "prompt" | "llm":
                config.pass_over("model", "continue_session")
                grader.pass_over("model")
                yield normalized.judged(config.take("prompt", "rubric") or grader.take("rubric"))
            case "file":
                yield from _file(config)
            case "diff":
                yield from self._diff(config)
            case "json_schema":
                path = config.take_text("schema_file")
                schema = config.take("schema") or (self.source.document(path) if path else None)
                yield check("json_schema", schema=schema)
            case "code":
                yield from _code(
                    config, config.take_list("assertions") + grader.take_list("assertions")
                )
            case "program":
                yield self._program(config)
            case "behavior" | "tool_calls":
                yield from _behavior(config)
            case "tool_constraint":
                yield from _tool_constraints(config)
            case "action_sequence":
                yield _action_sequence(config)
            case "skill_invocation":
                yield from _skill_invocation(config)
            case "trigger" if config.peek("mode") in ("positive", "negative"):
                config.pass_over("skill_path", "threshold")
                yield Loads(self.skill, fires=config.take("mode") == "positive")
            case "task_completed":
                yield check("answered")
            case _:
                raise unknown_type(kind)

    def _diff(self, config: Fields) -> Iterator[NormalizedCheck]:
        folder = config.take_text("context_dir") or self.fixtures
        for file in (
            config.item(each, "expected_files") for each in config.take_list("expected_files")
        ):
            path = file.take("path")
            yield check("file_exists", path=path)
            for fragment in (text_of(each, "fragment") for each in file.take_list("contains")):
                text = fragment[1:] if fragment[0] in "+-" else fragment
                yield check(
                    "file_contains", path=path, text=text.strip(), negate=fragment[0] == "-"
                )
            if snapshot := file.take_text("snapshot"):
                files = self.source.files_at(f"{folder}/{snapshot}", ".snapshot")
                files = files or self.source.files_at(snapshot, ".snapshot")
                if not files:
                    raise ValueError(f"{snapshot} did not come with it")
                yield check(
                    "script", command=shlex.join(["diff", ".snapshot", str(path)]), files=files
                )

    def _program(self, config: Fields) -> NormalizedCheck:
        config.pass_over("timeout")
        program = text_of(config.take("command"), "command")
        command = shlex.join([program, *map(str, config.take_list("args"))])
        files = self.source.scripts_of(command)
        return check("script", command=f"WAZA_WORKSPACE_DIR=$PWD {command}", files=files)


def _skill_invocation(config: Fields) -> Iterator[NormalizedCheck | Loads]:
    config.pass_over("allow_extra")  # It lowers a score, and fails nothing.
    mode, required = config.take("mode"), list(map(str, config.take_list("required_skills")))
    yield from map(Loads, required)
    yield from (Loads(str(name), fires=False) for name in config.take_list("forbidden_skills"))
    loads = {"tools": ["activate_skill"]}
    if mode in ("exact_match", "in_order") and len(required) > 1:
        rules = [loads | {"pattern": normalized.literally(name)} for name in required]
        yield check("tool_calls", rules=rules, order="sequence")
    if mode == "exact_match":
        yield check("tool_calls", rules=[loads | {"min": 0, "max": len(required)}])


def _text(config: Fields) -> Iterator[NormalizedCheck]:
    for name in ("contains", "not_contains", "contains_cs", "not_contains_cs"):
        for phrase in config.take_list(name):
            yield normalized.contains(phrase, case_sensitive="_cs" in name, negate="not" in name)
    for name in ("must_contain", "must_not_contain"):
        for phrase in config.take_list(name):
            yield normalized.contains(phrase, case_sensitive=False, negate="not" in name)
    if phrases := config.take_list("contains_any"):
        yield normalized.contains_any(phrases, case_sensitive=False)
    for name in ("regex_match", "regex_not_match", "must_match", "must_not_match"):
        for pattern in config.take_list(name):
            yield normalized.matches(pattern, negate="not" in name)


def _file(config: Fields) -> Iterator[NormalizedCheck]:
    yield from (check("file_exists", path=path) for path in config.take_list("must_exist"))
    yield from (check("file_absent", path=path) for path in config.take_list("must_not_exist"))
    for written in config.take_list("content_patterns"):
        file = config.item(written, "content_patterns")
        path = file.take("path")
        for name in ("must_match", "must_not_match"):
            for pattern in file.take_list(name):
                yield check("file_matches", path=path, pattern=pattern, negate="not" in name)


def _code(config: Fields, assertions: list[Any]) -> Iterator[NormalizedCheck]:
    language = config.take("language", default="python")
    for code in (text_of(each, "assertion") for each in assertions):
        if found := _RUNNERS_OWN.search(_STRING.sub("", code)):
            yield normalized.ungraded(code, f"it reads waza's own record of {found[0]}")
        else:
            # To waza, any value that is true in that language passes.
            as_boolean = "bool" if language == "python" else "Boolean"
            yield check("code", language=language, code=f"{as_boolean}({code})")


def _behavior(config: Fields) -> Iterator[NormalizedCheck]:
    # To waza, a limit of 0 is none.
    if most := config.take("max_tool_calls", "max_calls"):
        yield normalized.most_tool_calls(most)
    if least := config.take("min_calls"):
        yield check("tool_calls", rules=[{"min": least}])
    for of, name in (("tokens", "max_tokens"), ("turns", "max_iterations")):
        if most := config.take(name):
            yield check("usage", of=of, max=most)
    if milliseconds := config.take_number("max_duration_ms", "max_response_time_ms"):
        yield check("wall_time", max_seconds=milliseconds / 1000)
    yield from map(normalized.tool_call, config.take_list("required_tools", "required"))
    for tool in config.take_list("forbidden_tools", "forbidden"):
        yield normalized.tool_call(tool, negate=True)


def _tool_constraints(config: Fields) -> Iterator[NormalizedCheck]:
    for side, times in (("expect_tools", {"min": 1}), ("reject_tools", {"min": 0, "max": 0})):
        for written in config.take_list(side):
            tool = config.item(written if isinstance(written, dict) else {"tool": written}, side)
            arguments = {
                name: f"(?i){pattern}"
                for name in ("command", "skill", "path")
                if (pattern := tool.take_text(f"{name}_pattern"))
            }
            tools = normalized.tools_named(tool.take("tool"), is_pattern=True)
            yield check("tool_calls", rules=[{"tools": tools, "arguments": arguments, **times}])


def _action_sequence(config: Fields) -> NormalizedCheck:
    mode = config.take("matching_mode")
    tools = [normalized.tools_named(name) for name in config.take_list("expected_actions")]
    if mode == "any_order_match":
        times = Counter(map(tuple, tools))
        return check("tool_calls", rules=[{"tools": t, "min": times[tuple(t)]} for t in tools])
    if mode not in ("in_order_match", "exact_match"):
        raise ValueError(f"its matching_mode {mode} is not known here")
    no_more = [{"min": 0, "max": len(tools)}] if mode == "exact_match" else []
    return check("tool_calls", rules=[*({"tools": t} for t in tools), *no_more], order="sequence")
