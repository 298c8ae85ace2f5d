"""The `scenarios` of dotnet/skills."""

from collections.abc import Iterator
from typing import Any

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.case_files import CaseFiles
from skillgrid.eval_formats.eval_format import DocumentFormat
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import CaseGraders, unknown_type
from skillgrid.eval_formats.normalized import NormalizedCheck, check
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.source import EvalSource
from skillgrid.kit.terms import KindName

_ITS_TYPES = ("output_", "file_", "exit_success", "run_command")


def _has_scenarios(root: Any) -> bool:
    """Say whether they are this tool's. Other people call their cases scenarios too."""
    scenarios = list(map(words.as_map, words.as_list(words.as_map(root).get("scenarios"))))
    assertions = [each for one in scenarios for each in words.as_list(one.get("assertions"))]
    return (
        bool(scenarios)
        and all("prompt" in each and "name" in each for each in scenarios)
        and all(isinstance(each, dict) and "type" in each for each in assertions)
        and (not assertions or any(str(each["type"]).startswith(_ITS_TYPES) for each in assertions))
    )


def _read(root: dict[str, Any], source: EvalSource) -> Records:
    records = Records(kind=KindName.REGRESSION)
    top = records.fields(root)
    for number, written in enumerate(top.take_list("scenarios"), 1):
        scenario = records.fields(written)
        graders = CaseGraders(records, source)
        for assertion in scenario.take_list("assertions"):
            graders.add(assertion, _translate)
        setup = scenario.child("setup")
        overlay = _overlay(setup, source)
        entry = {
            "assertions": [
                *graders.checks,
                *_constraints(scenario),
                *normalized.without_setup("setup.commands", setup.take("commands")),
            ],
            "setup.files": overlay.files,
            "missing_files": overlay.missing,
        }
        records.add(f"scenario {number}", scenario.rest() | entry)
    records.unused = top.rest()
    return records


def _overlay(setup: Fields, source: EvalSource) -> CaseFiles:
    overlay = CaseFiles(source)
    if setup.take_flag("copy_test_files"):
        paths = [path for path in source.fixtures.paths_in(".") if path != source.file_name]
        for path in paths:
            overlay.add_copy(path, path)
        if not paths:
            overlay.missing.append("the files beside eval.yaml")
    for file in setup.take_list("files"):
        origin = words.as_text(words.as_map(file).get("source"))
        if not origin:
            overlay.add([file])
            continue
        # It starts at the skill's folder, and so climbs to the top before it comes down to here.
        _, found, inside = origin.rpartition(f"/{source.folder_name}/")
        overlay.add_copy(inside if found else origin, str(file.get("path", "")))
    return overlay


def _constraints(scenario: Fields) -> Iterator[NormalizedCheck]:
    yield from map(normalized.tool_call, scenario.take_list("expect_tools"))
    for tool in scenario.take_list("reject_tools"):
        yield normalized.tool_call(tool, negate=True)
    for of in ("turns", "tokens"):
        if f"max_{of}" in scenario:
            yield check("usage", of=of, max=scenario.take(f"max_{of}"))


def _translate(kind: str, assertion: Fields) -> Iterator[NormalizedCheck]:
    match kind.replace("_not_", "_"):
        case "output_contains":
            found = normalized.contains(assertion.take("value"), case_sensitive=False)
        case "output_matches":
            found = normalized.matches(assertion.take("pattern"), flags="i")
        case "file_exists":
            found = check("file_exists", path=assertion.take("path"))
        case "file_contains":
            found = check(
                "file_contains", path=assertion.take("path"), text=assertion.take("value")
            )
        case "exit_success":
            found = check("answered")
        case _:
            raise unknown_type(kind)
    yield normalized.negated(found) if "_not_" in kind else found


FORMAT = DocumentFormat("dotnet-skills", _has_scenarios, _read)
