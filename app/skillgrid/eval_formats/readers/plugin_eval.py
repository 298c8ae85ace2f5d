"""The cases of `claude plugin eval`: a folder with `case.yaml`, `prompt.md` or both."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from skillgrid.cases.checks.fields import PathGlob
from skillgrid.cases.patterns import paths_matching, read_pattern
from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.case_files import CaseFiles
from skillgrid.eval_formats.content import parse_content
from skillgrid.eval_formats.eval_format import DocumentFormat, TextFormat
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import CaseGraders, Loads, unknown_type
from skillgrid.eval_formats.normalized import NormalizedCheck, check, text_of
from skillgrid.eval_formats.records import Records, unreadable
from skillgrid.eval_formats.source import EvalSource
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import KindName

_FRONTMATTER = re.compile(r"\A\s*+---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_ONLY_IN_A_PROMPT = re.compile(
    r"^(?:runs|max_turns|timeout_seconds|allowed_tools|expected_outcome):", re.MULTILINE
)
_PATH_GLOB: TypeAdapter[str] = TypeAdapter(PathGlob)
_DEFAULT_RUNS = 3
_SETTINGS = ("schema_version", "description", "plugins", "model", "max_turns", "allowed_tools")
_CASE_FIELDS = {
    *_SETTINGS,
    "name",
    "tags",
    "runs",
    "expected_outcome",
    "graders",
    "execution",
    "context",
}
_TARGETS = {"trace": "everything", "files": "created_paths"}


def _is_case(root: Any) -> bool:
    fields = words.as_map(root)
    if "prompt" in words.as_map(fields.get("execution")):
        return True
    # Without a prompt, it only adds to the prompt.md beside it.
    return {"schema_version", "name"} <= fields.keys() <= _CASE_FIELDS


def _read_case_file(root: dict[str, Any], source: EvalSource) -> Records:
    prompt = source.read("prompt.md")
    return _read(root, None if prompt is None else source.text("prompt.md"), source)


def _read_prompt_file(text: str, source: EvalSource) -> Records | None:
    frontmatter = _FRONTMATTER.match(text)
    is_in_a_case = source.file_name == "prompt.md" and (
        source.fixtures.paths_in("graders") or source.read("case.yaml")
    )
    if not (is_in_a_case or (frontmatter and _ONLY_IN_A_PROMPT.search(frontmatter[1]))):
        return None
    root = source.document("case.yaml") if source.read("case.yaml") else {}
    return _read(words.as_map(root), text, source)


def _split(text: str, name: str) -> tuple[dict[str, Any], str]:
    """Return the frontmatter, with its types, and the body."""
    found = _FRONTMATTER.match(text)
    if not found:
        return {}, text.strip()
    try:
        content = parse_content(f"\n{found[1]}")  # The blank line keeps the numbers of the lines.
        if found[1].strip() and not isinstance(content.document, dict):
            raise content.yaml_problem or unreadable("It is not a valid YAML map.")
    except Invalid as problem:
        raise unreadable(f"The frontmatter of {name} cannot be read. {problem.detail}") from None
    return content.document or {}, text[found.end() :].strip()


def _read(root: dict[str, Any], prompt_text: str | None, source: EvalSource) -> Records:
    records = Records(kind=KindName.REGRESSION)
    settings, body = _split(prompt_text or "", "prompt.md")
    execution = words.as_map(root.get("execution"))
    case = records.fields({**root, "execution": None} | execution | settings)
    case.pass_over(*_SETTINGS, *(["prompt"] if body else []))
    records.ask_for_repeats(case.take("runs", default=_DEFAULT_RUNS))

    context, fixtures = case.child("context"), CaseFiles(source)
    for folder in context.take_list("add_dirs"):
        fixtures.add_copy(str(folder), str(folder))
    graders = CaseGraders(records, source)
    for written in [*case.take_list("graders"), *_grader_files(source)]:
        graders.add(written, _Graders(source, fixtures.files).translate)
    entry = graders.as_fields()
    if not entry["checks"] and "should_trigger" not in entry:
        entry["checks"] = [normalized.ungraded("Its graders", "graders/ did not come with it")]
    steps = {name: context.take(name) for name in ("scaffold_script", "history_file")}
    for name, step in (steps | {"append_system_prompt": case.take("append_system_prompt")}).items():
        entry["checks"] += normalized.without_setup(name, step)
    if not entry["checks"]:
        case.pass_over("expected_outcome")  # It is for people, and would become the only check.
    entry |= {
        "key": case.take_text("name") or source.folder_name,
        "prompt": body or case.take("prompt"),
        "files": fixtures.files,
        "missing_files": fixtures.missing,
    }
    records.add(source.folder_name or "the case", case.rest() | entry)
    return records


def _grader_files(source: EvalSource) -> Iterator[dict[str, Any]]:
    for name in source.fixtures.paths_in("graders"):
        if name.endswith(".md") and name.casefold() != "readme.md":
            fields, body = _split(source.text(f"graders/{name}") or "", f"graders/{name}")
            holds = {"llm": "criteria", "regex": "pattern"}.get(str(fields.get("type")), "")
            yield ({holds: body} if holds and body else {}) | fields


@dataclass(frozen=True)
class _Graders:
    source: EvalSource
    fixtures: Collection[str]

    def translate(self, kind: str, grader: Fields) -> Iterator[NormalizedCheck | Loads]:
        if grader.peek("arm") in ("both", "with-only", "with"):
            grader.pass_over("arm")
        match kind:
            case "llm":
                criteria = text_of(grader.take("criteria"), "criteria")
                focus = grader.take("focus", "target")
                if focus == "mock_calls":
                    raise ValueError("no mocked tools are offered here")
                path = words.as_map(focus).get("path")
                yield normalized.judged(f"Of the file {path}: {criteria}" if path else criteria)
            case "regex":
                yield _regex(grader)
            case "tool_used":
                yield from self._tool_used(grader)
            case "tool_order":
                sides = [grader.take(side) for side in ("before", "after")]
                calls = (each if isinstance(each, dict) else {"tool": each} for each in sides)
                rules = [_rule(grader.item(call, "order")) for call in calls]
                yield check("tool_calls", rules=rules, order="first_calls")
            case "file_exists":
                if paths_matching(_PATH_GLOB.validate_python(grader.peek("path")), self.fixtures):
                    raise ValueError("only new files count for it, and a fixture matches its path")
                exists = grader.take_flag("exists", default=True)
                yield check("file_exists" if exists else "file_absent", path=grader.take("path"))
            case _:
                raise unknown_type(kind)

    def _tool_used(self, grader: Fields) -> Iterator[NormalizedCheck | Loads]:
        most = grader.take("max")
        least = grader.take("min", default=0 if most == 0 else 1)
        rule = _rule(grader)
        is_label = rule["tools"] == ["activate_skill"] and bool(least or most == 0)
        if is_label:
            # That no skill is loaded holds for each. That one is does not say which.
            anyone = self.source.skill_name if most == 0 else ""
            yield Loads(self._skill_named_by(rule["pattern"]) or anyone, fires=most != 0)
        if not (is_label and (least, most) in ((0, 0), (1, None))):
            yield check("tool_calls", rules=[rule | {"min": least, "max": most}])

    def _skill_named_by(self, pattern: str | None) -> str:
        """Return this skill's name if a call of it would match, else the name in the pattern."""
        own = self.source.skill_name
        if not pattern:
            return ""
        search = read_pattern(normalized.short_pattern(pattern), "javascript").search_name
        for plugin in ["", *re.findall(r"(?<![\w-])[\w-]++:", pattern)[:20], "plugin:"]:
            call = json.dumps({"skill": plugin + own}, separators=(",", ":"))
            if own and search(call) is not None:
                return own
        names = re.findall(r"(?<![\\\w-])\w[\w-]+(?![\w:-])", pattern)
        return next((name for name in names if name != "skill"), pattern)


def _rule(fields: Fields) -> dict[str, Any]:
    tools = normalized.tools_named(fields.take("tool"))
    return {"tools": tools, "syntax": "javascript", "pattern": fields.take_text("input_match")}


def _regex(grader: Fields) -> NormalizedCheck:
    flags = "".join(sorted(set(grader.take_text("flags") or "") - {"g"}))
    how, target = grader.take("match", default="contains"), grader.take("target")
    if set(flags) - set("ims"):
        raise ValueError(f"its flags {flags} are not all known here")
    if how not in ("contains", "not_contains", "count:0"):
        raise ValueError(f"matches are not counted here, as `match: {how}` asks")
    found = normalized.matches(
        grader.take("pattern"), flags=flags, syntax="javascript", negate=how != "contains"
    )
    if path := words.as_map(target).get("path"):
        return NormalizedCheck(found, type="file_matches", path=path)
    if target in (None, "last_message"):
        return found
    if str(target) not in _TARGETS:
        raise ValueError(f"its target {target} is not known here")
    if target == "trace" and '"' in found["pattern"]:
        raise ValueError("its pattern is for the JSON of Claude Code's own trace")
    return NormalizedCheck(found, type="transcript_matches", of=_TARGETS[target])


FORMAT = DocumentFormat("plugin-eval", _is_case, _read_case_file)
PROMPT_FORMAT = TextFormat("plugin-eval", _read_prompt_file, suffixes=())
