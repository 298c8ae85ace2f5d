"""promptfoo's config, or a list or table of its tests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.eval_format import DocumentFormat, TextFormat
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import CaseGraders, Loads
from skillgrid.eval_formats.readers.promptfoo_asserts import PromptfooAsserts
from skillgrid.eval_formats.readers.promptfoo_prompts import Prompts, skills_in
from skillgrid.eval_formats.readers.promptfoo_tests import TestLoader, tests_in_table
from skillgrid.eval_formats.records import Records, unreadable
from skillgrid.eval_formats.source import EvalSource
from skillgrid.formats.skill import names_skill
from skillgrid.kit.terms import KindName
from skillgrid.kit.text import listed

_RUNNER_SETTINGS = ("description", "providers", "targets", "output_path", "sharing", "env")
_MOST_VARIANTS = 1000


def _is_test(entry: Any) -> bool:
    return isinstance(words.as_map(entry).get("vars"), dict | str)


def _recognizes(root: Any) -> bool:
    fields = words.as_map(root)
    tests = (
        words.as_list(fields.get("tests")) if fields and not _is_test(root) else words.as_list(root)
    )
    refers = any(isinstance(test, str) and test.startswith("file://") for test in tests)
    is_config = "providers" in fields and not fields.keys().isdisjoint({"prompts", "defaultTest"})
    has_own_prompts = any(words.as_map(test).keys() & words.PROMPTS for test in tests)
    return (is_config or refers or any(map(_is_test, tests))) and not has_own_prompts


def _read(root: Any, source: EvalSource) -> Records:
    records = Records(kind=KindName.REGRESSION)
    top = records.fields({"tests": root} if isinstance(root, list) or _is_test(root) else root)
    top.pass_over(*_RUNNER_SETTINGS)
    for options in map(top.child, ("evaluate_options", "command_line_options")):
        records.ask_for_repeats(options.take("repeat"))
    top.pass_over("assertion_templates")
    tests, absent = _gather(top, TestLoader(words.as_map(root), source))
    reader = _TestReader(records, source, Prompts.of(top.take("prompts"), records, source))
    is_routing = _is_routing([test for _, test in tests], source)
    if is_routing:
        records.warn("Each test expects a skill's name as its answer, which is read as its label.")
    for place, test in tests:
        reader.add(place, test, is_routing=is_routing)
    for path in absent:
        records.add_absent(path)
    records.unused = top.rest()
    return records


def _read_table(text: str, source: EvalSource) -> Records | None:
    tests = tests_in_table(text)
    return _read(tests, source) if tests else None


def _gather(top: Fields, loader: TestLoader) -> tuple[list[tuple[str, Any]], list[str]]:
    """Return the tests with their places, and the files of tests that cannot be had."""
    default = loader.merged({}, top.take("default_test"))
    scenarios = [
        s for each in top.take_list("scenarios") for s in words.as_list(loader.resolved(each))
    ]
    # With no tests, the prompts are held to the default asserts.
    written = top.take_list("tests") or ([{}] if default["assert"] and not scenarios else [])
    tests = list(loader.load(written, default))
    for scenario in map(words.as_map, scenarios):
        for config in words.as_list(scenario.get("config")) or [{}]:
            shared = loader.merged(default, config)
            tests += loader.load(words.as_list(scenario.get("tests")) or [{}], shared)
    if loader.absent and not tests:
        absent = listed(loader.absent, 3)
        raise unreadable(
            f"Its tests are in files that did not come with it, or are code: {absent}."
        )
    return tests, loader.absent


def _name_expected(test: dict[str, Any]) -> str | None:
    match test["assert"]:
        case [{"type": "equals", "value": str(name)}] if re.fullmatch(r"[a-z0-9:-]+", name):
            return name
    return None


def _is_routing(tests: list[dict[str, Any]], source: EvalSource) -> bool:
    """Say whether the tests are for a router, which answers with the name of a skill."""
    names = list(map(_name_expected, tests))
    own = {source.skill_name, *(str(test["metadata"].get("skill")) for test in tests)}
    return all(names) and not own.isdisjoint(names)


@dataclass(frozen=True)
class _TestReader:
    records: Records
    source: EvalSource
    prompts: Prompts

    def add(self, place: str, written: dict[str, Any], *, is_routing: bool) -> None:
        is_one_test = written["options"].get("disableVarExpansion")
        for variables in [written["vars"]] if is_one_test else _variants(written["vars"]):
            values, absent = self.prompts.loaded(variables)
            for prompt, lacks in self.prompts.filled(values):
                entry = self._entry(written, values, is_routing=is_routing)
                entry["checks"] = lacks + entry["checks"]
                self.records.add(place, entry | {"prompt": prompt, "missing_files": absent})

    def _entry(
        self, written: dict[str, Any], values: dict[str, Any], *, is_routing: bool
    ) -> dict[str, Any]:
        test = self.records.fields(written)
        test.take("vars")
        test.pass_over("provider", "providers")
        options, metadata = test.child("options"), words.as_map(test.take("metadata"))
        options.pass_over("provider", "rubric_prompt", "disable_var_expansion")
        graders = CaseGraders(self.records, self.source)
        is_transformed = bool(options.take("transform", "postprocess"))
        asserts = PromptfooAsserts(self.source, values, is_transformed)
        for each in test.take_list("assert"):
            if is_routing:
                skill = self.source.skill_name or str(metadata.get("skill"))
                graders.demand(Loads(skill, fires=names_skill(each["value"], skill)))
            elif words.as_map(each).get("weight") == 0:
                self.records.warn("An assert with no weight cannot fail, and is passed over.")
            else:
                graders.add(each, asserts.translate)
        entry = graders.as_fields(test.take_number("threshold"))
        if is_routing and (winner := _name_expected(written)) != "none":
            entry["expected_skill"] = winner
        entry["skill"] += words.as_list(metadata.pop("skill", None)) + skills_in(written["vars"])
        entry["tags"] = [f"{k}:{v}" for k, each in metadata.items() for v in words.as_list(each)]
        return test.rest() | entry | {"key": test.take_text("description"), "description": None}


def _variants(variables: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the variables once for each combination, as a list of texts makes several tests."""
    choices = [
        value
        if value and isinstance(value, list) and all(isinstance(v, str) for v in value)
        else [value]
        for value in variables.values()
    ]
    combinations = list(islice(product(*choices), _MOST_VARIANTS + 1))
    if len(combinations) > _MOST_VARIANTS:
        raise unreadable(f"The lists in a test's vars make over {_MOST_VARIANTS:,} tests.")
    return (dict(zip(variables, each, strict=True)) for each in combinations)


FORMAT = DocumentFormat("promptfoo", _recognizes, _read)
TABLE_FORMAT = TextFormat("promptfoo", _read_table, suffixes=())
