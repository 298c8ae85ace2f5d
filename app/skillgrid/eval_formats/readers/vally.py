"""Vally's `*.eval.yaml`, read as the records that every format becomes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.eval_format import DocumentFormat
from skillgrid.eval_formats.records import NormalizedCheck, Records
from skillgrid.kit.terms import KindName
from skillgrid.kit.text import clip, one_line

_Json = dict[str, Any]
_Warn = Callable[[str], None]
_AT_THE_TOP = {
    "name",
    "description",
    "type",
    "tags",
    "defaults",
    "config",
    "environment",
    "agent_environment",
    "scoring",
    "stimuli",
}
_CONVERTED_FIELDS = ("tags", "graders", "rubric", "environment", "agent_environment")
_MOST_RUNS = 1000


def _has_stimuli(root: object) -> bool:
    return isinstance(root, dict) and isinstance(root.get("stimuli"), list)


def _read(root: _Json) -> Records:
    records = Records(kind=KindName.CONFORMANCE)
    warnings: list[str] = []
    defaults = _map(root.get("defaults") or root.get("config"))
    for number, stimulus in enumerate(root["stimuli"], 1):
        entry = _entry(root, _map(stimulus), warnings.append)
        records.add(f"stimulus {number}", entry | {"timeout": defaults.get("timeout")})
    runs = str(defaults.get("runs"))
    if runs.isdecimal() and len(runs) <= 9 and 0 < int(runs) <= _MOST_RUNS:
        records.repeats = int(runs)
    unused = [*(root.keys() - _AT_THE_TOP), *(defaults.keys() - {"runs", "timeout", "executor"})]
    if unused:
        warnings.append(f"These settings are not used: {', '.join(sorted(map(str, unused)))}.")
    records.warnings += dict.fromkeys(warnings)
    return records


def _entry(root: _Json, stimulus: _Json, warn: _Warn) -> _Json:
    scoring = _map(root.get("scoring"))
    tags = _map(root.get("tags")) | _map(stimulus.get("tags"))
    said = _list(tags.pop("advisory", stimulus.get("advisory")))
    advisory = words.as_boolean(said[0]) if said else False
    if advisory is None or isinstance(stimulus.get("tags"), list):
        warn("Tags must be a map, and advisory true or false. Such a stimulus is binding.")
    return {key: value for key, value in stimulus.items() if key not in _CONVERTED_FIELDS} | {
        "advisory": bool(advisory),
        "tags": [f"{key}:{each}" for key, value in tags.items() for each in _list(value)],
        "checks": _checks(stimulus, _map(scoring.get("weights")), warn),
        "files": _files(root, warn) + _files(stimulus, warn),
        "threshold": scoring.get("threshold"),
    }


def _map(value: object) -> _Json:
    return dict(value) if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _files(holder: _Json, warn: _Warn) -> list[Any]:
    environment = holder.get("environment") or holder.get("agent_environment") or {}
    if not isinstance(environment, dict) or environment.keys() - {"files"}:
        warn("Of an environment, only `files` is used. Give other skills as competitors.")
    return _list(_map(environment).get("files"))


def _checks(stimulus: _Json, weights: _Json, warn: _Warn) -> list[NormalizedCheck]:
    """Convert the graders. They share their type's weight, and their checks share their own."""
    graders = [_map(grader) for grader in _list(stimulus.get("graders"))]
    rubric = _list(stimulus.get("rubric"))
    last_turn = max(0, len(_list(stimulus.get("turns"))) - 1)
    kinds = Counter(str(grader.get("type")) for grader in graders)
    if rubric and "prompt" not in kinds:
        if graders:
            warn("A rubric is not used where no grader of type prompt reads it.")
        else:
            graders = [{"type": "prompt"}]
    checks = []
    for grader in graders:
        kind = str(grader.get("type"))
        own = list(_grader_checks(kind, _map(grader.get("config")), rubric, warn))
        share = _number(weights.get(kind)) / (kinds[kind] or 1) if weights else 1
        for check in own:
            turn = _number(grader.get("turn", last_turn))
            if check["type"] == "expectation" and turn != last_turn:
                check["text"] = f"In its reply to the user's turn {turn + 1:g}: {check['text']}"
            elif "turn" in grader and check["type"] in ("regex", "contains", "equals", "wall_time"):
                check["turn"] = grader["turn"]
            checks.append(NormalizedCheck(check, weight=share / len(own)))
    return checks


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return 0


def _grader_checks(kind: str, config: _Json, rubric: list[Any], warn: _Warn) -> Iterator[_Json]:
    # An explicit `negate` takes the place of the type's own polarity.
    negate = {"negate": config.get("negate", "-not-" in kind)}
    pattern = {"pattern": config.get("pattern"), "syntax": "javascript", **negate}
    cased = {"case_sensitive": config.get("case_sensitive", False), **negate}
    path = {"path": config.get("path")}
    statements = _list(config.get("prompt")) + rubric
    match kind:
        case "output-matches" | "output-not-matches":
            yield {"type": "regex", **pattern}
        case "output-contains" | "output-not-contains":
            yield {"type": "contains", "text": config.get("substring"), **cased}
        case "file-exists":
            yield {"type": "file_exists", **path}
        case "file-contains":
            yield {"type": "file_contains", "text": config.get("value"), **path, **negate}
        case "file-matches":
            yield {"type": "file_matches", **path, **pattern}
        case "wall-time":
            yield {"type": "wall_time", "max_seconds": words.as_seconds(config.get("max"))}
        case "skill-invocation":
            for key, check in (("required", "tool_called"), ("disallowed", "tool_not_called")):
                for name in _list(config.get(key)):
                    exactly = f"^/?{re.escape(str(name))}$"
                    yield {"type": check, "tool": "activate_skill", "pattern": exactly}
        case "prompt" if statements:
            if config.get("scoring") != "binary":
                warn("Graders of type prompt pass or fail here. They give no score on a scale.")
            yield from ({"type": "expectation", "text": one_line(str(s))} for s in statements)
        case _:
            warn(f"Graders of type {clip(kind, 60)} are left out, or lack what they need.")


FORMAT = DocumentFormat(_has_stimuli, _read)
