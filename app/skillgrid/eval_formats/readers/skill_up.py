"""skill-up's `eval.yaml`, and the files of its cases."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.case_files import CaseFiles
from skillgrid.eval_formats.eval_format import DocumentFormat
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import CaseGraders, unknown_type
from skillgrid.eval_formats.normalized import NormalizedCheck, check, text_of
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.source import EvalSource
from skillgrid.kit.terms import KindName

_DEFAULT_PASS_THRESHOLD = 0.7
_RUNNER_SETTINGS = ("schema_version", "environment", "engine", "skills", "report", "benchmark")


def _is_case(root: Any) -> bool:
    fields = words.as_map(root)
    has_input = not words.as_map(fields.get("input")).keys().isdisjoint({"prompt", "turns"})
    return has_input and ("judge" in fields or isinstance(fields.get("expect"), dict))


def _recognizes(root: Any) -> bool:
    return any(map(_is_case, words.as_list(root))) or "files" in words.as_map(
        words.as_map(root).get("cases")
    )


def _read(root: Any, source: EvalSource) -> Records:
    records = Records(kind=KindName.REGRESSION)
    if isinstance(root, list) or _is_case(root):
        for number, case in enumerate(words.as_list(root), 1):
            _CaseReader(records, source).add(f"case {number}", case)
        return records
    top = records.fields(root)
    top.pass_over(*_RUNNER_SETTINGS)
    cases = top.child("cases")
    cases.pass_over("parallelism", "retry_policy")
    reader = _CaseReader(records, source, words.as_map(cases.take("defaults")), top.take("judge"))
    for path, case in source.cases_in(cases.take_list("files"), records):
        reader.add(path, case)
    records.unused = top.rest()
    return records


@dataclass(frozen=True)
class _CaseReader:
    records: Records
    source: EvalSource
    defaults: dict[str, Any] | None = None
    default_judge: Any = None

    def add(self, place: str, written: Any) -> None:
        case = self.records.fields(written)
        defaults = self.records.fields(self.defaults, "cases.defaults.")
        given, context, limits = map(case.child, ("input", "context", "constraints"))
        for settings in (limits, defaults):
            settings.pass_over("max_turns")
        timeouts = [settings.take("timeout_seconds") for settings in (limits, defaults)]

        rules = CaseGraders(self.records, self.source)
        for expect in (defaults.take("expect"), case.take("expect")):
            for name, value in words.as_map(expect).items():
                rules.add({"type": name, "value": value}, self._rule)
        judge = case.item(case.take("judge") or self.default_judge, "judge")
        criteria, threshold = self._add_judge(judge, rules)
        if threshold is not None:
            # The criteria weigh as one rule, so that no share of them makes up for a broken rule.
            rules.checks = [NormalizedCheck(each, weight=1) for each in rules.checks]
            threshold = (len(rules.checks) + threshold) / (len(rules.checks) + 1)

        overlay = CaseFiles(self.source)
        if folder := context.take_text("repo_fixture"):
            overlay.add_copy(folder, "")
        overlay.add(context.take("files"))
        entry = {
            "prompt": given.take("prompt"),
            "turns": given.take("turns"),
            "checks": [
                *rules.checks,
                *criteria,
                *normalized.without_setup("git", context.take("git")),
            ],
            "threshold": threshold,
            "timeout_seconds": timeouts[0] or timeouts[1],
            "tags": case.take_list("tag", "tags"),
            "setup.files": overlay.files,
            "missing_files": overlay.missing,
        }
        self.records.add(place, defaults.rest() | case.rest() | entry)

    def _add_judge(self, judge: Fields, rules: CaseGraders) -> tuple[list[Any], float | None]:
        """Add its rules. Return its criteria, and the share of them that must be met."""
        judge.pass_over("type", "model", "timeout_seconds")
        for side in ("success", "failure"):
            for rule in judge.take_list(side):
                for name, value in (words.as_map(rule) or {"": rule}).items():
                    translate = self._rule if side == "success" else self._opposite
                    rules.add({"type": name, "value": value}, translate)
        if script := judge.take("script_path"):
            rules.add({"type": "script", "value": script}, self._rule)
        criteria = CaseGraders(self.records, self.source)
        for criterion in judge.take_list("criteria"):
            criteria.add({"type": "criterion", "value": criterion}, self._rule)
        threshold = judge.take_number("pass_threshold")
        if not criteria.checks:
            return [], None
        return normalized.sharing(1, criteria.checks), threshold or _DEFAULT_PASS_THRESHOLD

    def _opposite(self, kind: str, rule: Fields) -> Iterator[NormalizedCheck]:
        """Yield the check that a rule for failure is not met."""
        parts = list(self._rule(kind, rule))
        if len(parts) > 1:
            raise ValueError("it fails only if several things hold at once. Make a rule of each")
        yield from map(normalized.negated, parts)

    def _rule(self, kind: str, rule: Fields) -> Iterator[NormalizedCheck]:
        match kind:
            case "criterion":
                yield normalized.judged(rule.take("value"))
            case "must_contain" | "must_not_contain":
                for phrase in rule.take_list("value"):
                    yield normalized.contains(phrase, case_sensitive=True, negate="not" in kind)
            case "output_contains" | "output_matches":
                yield from _searches(rule.child("value"), as_patterns=kind == "output_matches")
            case "files_exist" | "files_not_exist":
                our_type = "file_exists" if kind == "files_exist" else "file_absent"
                yield from (check(our_type, path=path) for path in rule.take_list("value"))
            case "file_contains":
                for each in (rule.item(each, kind) for each in rule.take_list("value")):
                    yield check("file_contains", path=each.take("path"), text=each.take("content"))
            case "exit_code" if rule.take("value") == 0:
                yield check("answered")
            case "tool_called":
                yield normalized.tool_call(rule.child("value").take("name"))
            case "golden_file":
                path = text_of(rule.take("value"), "path")
                yield check("equals", text=self.source.required_text(path))
            case "script":
                yield self._script(text_of(rule.take("value"), "path"))
            case _:
                raise unknown_type(kind)

    def _script(self, path: str) -> NormalizedCheck:
        text = self.source.required_text(path)
        if "EVAL_TRANSCRIPT_PATH" in text:
            raise ValueError("its script reads skill-up's own transcript")
        name = shlex.quote(f"./{path}")
        run = name if text.startswith("#!") else f"bash {name}"
        command = f'EVAL_FINAL_MESSAGE="$(cat)" EVAL_EXIT_CODE=0 {run}'
        return check("script", command=command, files=self.source.scripts_of(path) | {path: text})


def _searches(rule: Fields, *, as_patterns: bool) -> Iterator[NormalizedCheck]:
    for side in ("all", "not"):
        for each in rule.take_list(side):
            if as_patterns:
                yield normalized.matches(each, negate=side == "not")
            else:
                yield normalized.contains(each, case_sensitive=True, negate=side == "not")
    if (options := rule.take_list("any")) and as_patterns:
        yield normalized.matches("|".join(f"(?:{text_of(each, 'pattern')})" for each in options))
    elif options:
        yield normalized.contains_any(options, case_sensitive=True)


FORMAT = DocumentFormat("skill-up", _recognizes, _read)
