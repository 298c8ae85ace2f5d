"""Vally's `*.eval.yaml`."""

from collections import Counter
from typing import Any

from skillgrid.eval_formats import normalized
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.eval_format import DocumentFormat
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.graders import CaseGraders
from skillgrid.eval_formats.normalized import NormalizedCheck
from skillgrid.eval_formats.readers.vally_graders import VallyGraders
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.source import EvalSource
from skillgrid.kit.terms import KindName

# Older files have these under `constraints`: the grader that took each one's place, and its list.
_CONSTRAINTS = {
    "expect_skills": ("skill-invocation", "required"),
    "reject_skills": ("skill-invocation", "disallowed"),
    "expect_tools": ("tool-calls", "required"),
    "reject_tools": ("tool-calls", "disallowed"),
}


def _is_stimulus(entry: Any) -> bool:
    graders = map(words.as_map, words.as_list(words.as_map(entry).get("graders")))
    has_request = not words.as_map(entry).keys().isdisjoint({"prompt", "turns"})
    return has_request and any(
        "config" in each and "-" in str(each.get("type")) for each in graders
    )


def _has_stimuli(root: Any) -> bool:
    is_whole = isinstance(words.as_map(root).get("stimuli"), list)
    return is_whole or any(map(_is_stimulus, words.as_list(root)))


def _read(root: Any, source: EvalSource) -> Records:
    records = Records(kind=KindName.CONFORMANCE)
    top = records.fields(root if "stimuli" in words.as_map(root) else {"stimuli": root})
    top.pass_over("name", "description", "type")
    defaults, scoring = top.child("defaults", "config"), top.child("scoring")
    defaults.pass_over("executor")
    records.ask_for_repeats(defaults.take("runs"))
    shared = {"timeout": defaults.take("timeout"), "threshold": scoring.take("threshold")}
    weights, tags = words.as_map(scoring.take("weights")), words.as_map(top.take("tags"))
    files, lacks = _environment(top, records)
    for number, written in enumerate(top.take_list("stimuli"), 1):
        stimulus = records.fields(written)
        own_files, own_lacks = _environment(stimulus, records)
        entry = {
            "checks": [*lacks, *own_lacks, *_checks(stimulus, weights, records, source)],
            "files": files + own_files,
            **_tags(tags, stimulus, records),
        }
        records.add(f"stimulus {number}", shared | stimulus.rest() | entry)
    records.unused = top.rest()
    return records


def _tags(shared: dict[str, Any], stimulus: Fields, records: Records) -> dict[str, Any]:
    own = stimulus.take("tags")
    tags = shared | words.as_map(own)
    said = words.as_list(tags.pop("advisory", stimulus.take("advisory")))
    advisory = words.as_boolean(said[0]) if said else False
    if advisory is None or isinstance(own, list):
        records.warn("Tags must be a map, and advisory true or false. Such a stimulus is binding.")
    values = ((key, each) for key, value in tags.items() for each in words.as_list(value))
    return {"advisory": bool(advisory), "tags": [f"{k}:{words.as_text(v)}" for k, v in values]}


def _environment(holder: Fields, records: Records) -> tuple[list[Any], list[NormalizedCheck]]:
    """Return its files, and the stand-ins for what else it would set up."""
    named = holder.take_text("environment", "agent_environment")
    environment = holder.child("environment", "agent_environment")
    if named or "skills" in environment:
        records.warn("Of an environment, only `files` is used. Give other skills as competitors.")
    environment.pass_over("skills")
    lacks = [
        lack
        for name in ("commands", "git")
        for lack in normalized.without_setup(f"environment.{name}", environment.take(name))
    ]
    return environment.take_list("files"), lacks


def _checks(
    stimulus: Fields, weights: dict[str, Any], records: Records, source: EvalSource
) -> list[NormalizedCheck]:
    """Convert the graders. They share their type's weight, and their checks share their own."""
    graders = stimulus.take_list("graders")
    rubric = stimulus.take_list("rubric")
    kinds = Counter(str(words.as_map(grader).get("type")) for grader in graders)
    if rubric and not kinds.keys() & {"prompt", "panel"}:
        if graders:
            records.warn("A rubric is not used where no grader of type prompt reads it.")
            records.passed_over.add("rubric")
        else:
            graders = [{"type": "prompt"}]
    constraints = stimulus.child("constraints")
    constraints.pass_over("max_turns", "max_tokens", "max_duration")
    for name, (kind, side) in _CONSTRAINTS.items():
        if wanted := constraints.take_list(name):
            grader = {"type": kind, "config": {side: wanted}}
            if not any(grader.items() <= words.as_map(each).items() for each in graders):
                graders.append(grader)

    last_turn = max(0, len(words.as_list(stimulus.peek("turns"))) - 1)
    translate = VallyGraders(rubric, last_turn, records, source).translate
    converted = CaseGraders(records, source)
    for grader in graders:
        kind = str(words.as_map(grader).get("type"))
        share = (words.as_number(weights.get(kind)) or 0) / (kinds[kind] or 1) if weights else None
        converted.add(grader, translate, share)
    return converted.checks


FORMAT = DocumentFormat("vally", _has_stimuli, _read)
