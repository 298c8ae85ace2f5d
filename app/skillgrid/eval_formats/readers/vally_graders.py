"""Vally's graders, as checks."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import unknown_type
from skillgrid.eval_formats.normalized import NormalizedCheck, check, text_of
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.source import EvalSource

_TAKE_A_TURN = ("regex", "contains", "equals", "wall_time")


@dataclass(frozen=True)
class VallyGraders:
    rubric: list[Any]
    last_turn: int
    records: Records
    source: EvalSource

    def translate(self, kind: str, grader: Fields) -> Iterator[NormalizedCheck]:
        turn = grader.take_number("turn")
        for each in self._checks(kind, grader.child("config")):
            if turn is not None and each["type"] in _TAKE_A_TURN:
                each["turn"] = turn
            elif turn not in (None, self.last_turn) and each["type"] == "expectation":
                each["text"] = (
                    f"In its reply to the user's turn {(turn or 0) + 1:g}: {each['text']}"
                )
            elif turn is not None and self.last_turn and each["type"] != "expectation":
                raise ValueError(f"a check of type {kind} cannot be held to one turn")
            yield each

    def _checks(self, kind: str, config: Fields) -> Iterator[NormalizedCheck]:
        plain_kind = kind.replace("-not-", "-")
        match plain_kind:
            case (
                "output-matches"
                | "output-contains"
                | "file-exists"
                | "file-contains"
                | "file-matches"
                | "transcript-matches"
                | "transcript-contains"
            ):
                # An explicit `negate` takes the place of the type's own polarity.
                negate = config.take_flag("negate", default="-not-" in kind)
                found = _search(plain_kind, config)
                yield normalized.negated(found) if negate else found
            case "wall-time":
                yield check("wall_time", max_seconds=words.as_seconds(config.take("max")))
            case "completed" | "exit-success":
                yield check("answered")
            case "tool-call-count":
                tools = [t for each in config.take_list("tools") for t in _tools(each)]
                rule = {"tools": tools, "min": 0, "max": config.take("max")}
                yield check("tool_calls", rules=[rule])
            case "turn-count" | "token-budget":
                of = "turns" if kind == "turn-count" else "tokens"
                yield check("usage", of=of, max=config.take("max"))
            case "tool-calls" | "shell-command-invoked":
                yield _tool_calls(config, only_shell=kind == "shell-command-invoked")
            case "skill-invocation":
                for side, ours in (("required", "tool_called"), ("disallowed", "tool_not_called")):
                    for name in config.take_list(side):
                        yield check(
                            ours, tool="activate_skill", pattern=f"^/?{re.escape(str(name))}$"
                        )
            case "run-command":
                yield self._command(config)
            case "prompt" | "panel":
                yield from self._judged(config)
            case _:
                raise unknown_type(kind)

    def _judged(self, config: Fields) -> Iterator[NormalizedCheck]:
        if config.take("scoring") != "binary":
            self.records.warn(
                "Graders of type prompt pass or fail here. They give no score on a scale."
            )
        config.pass_over("model", "models", "threshold", "evidence", "aggregation")
        return map(normalized.judged, config.take_list("prompt") + self.rubric)

    def _command(self, config: Fields) -> NormalizedCheck:
        config.pass_over("timeout")
        command = text_of(config.take("command"), "command")
        if arguments := config.take_list("args"):
            command = shlex.join([command, *map(str, arguments)])
        if folder := config.take_text("sub_path"):
            command = f"cd {shlex.quote(folder)} && {command}"
        pattern = config.take_text("stdout_matches")
        if not pattern and "stdout_contains" in config:
            pattern = normalized.literally(config.take("stdout_contains"))
        exit_code = config.take("expected_exit_code", default=0)
        return check("command", command=command, exit_code=exit_code, pattern=pattern)


def _search(kind: str, config: Fields) -> NormalizedCheck:
    subject, _, verb = kind.partition("-")
    path = {"path": config.take("path")} if subject == "file" else {}
    if verb == "exists":
        return check("file_exists", **path)
    if verb == "matches":
        our_type = {"output": "regex", "file": "file_matches"}.get(subject, "transcript_matches")
        return check(our_type, pattern=config.take("pattern"), syntax="javascript", **path)
    if subject == "file":
        return check("file_contains", text=config.take("value"), **path)
    phrase, case_sensitive = config.take("substring"), config.take_flag("case_sensitive")
    if subject == "output":
        return normalized.contains(phrase, case_sensitive=case_sensitive)
    flags = "" if case_sensitive else "(?i)"
    return check("transcript_matches", pattern=flags + normalized.literally(phrase))


def _tools(pattern: Any) -> list[str]:
    return normalized.tools_named(pattern, is_pattern=True)


def _tool_calls(config: Fields, *, only_shell: bool) -> NormalizedCheck:
    def rules(side: str) -> Iterator[dict[str, Any]]:
        for written in config.take_list(side):
            entry = config.item(written if isinstance(written, dict) else {"name": written}, side)
            entry.pass_over("description")
            rule = {
                "tools": _tools(entry.take("name", default="bash" if only_shell else None)),
                "syntax": "javascript",
                "runs": entry.take("command") if only_shell else None,
                "pattern": entry.take("pattern"),
                "min": entry.take("min_count", default=1),
            }
            named = {name: entry.take(name) for name in ("command", "path") if name in entry}
            rule["arguments"] = named | words.as_map(entry.take("args"))
            yield rule | ({"min": 0, "max": 0} if side == "disallowed" else {})

    sequence, required = list(rules("sequence")), list(rules("required"))
    if sequence and required:
        raise ValueError("it has both a sequence and required calls. Make two graders of it")
    order = "sequence" if sequence else "any"
    return check("tool_calls", rules=[*sequence, *required, *rules("disallowed")], order=order)
