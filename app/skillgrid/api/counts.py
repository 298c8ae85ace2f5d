"""Lists and maps that are too long for any use, refused before an item of them is validated.

A shorter list costs little to validate, and then meets the exact limit of its run or suite.
"""

from collections import Counter
from typing import Any, get_args

from pydantic import BaseModel

from skillgrid.cases.case import Case
from skillgrid.folder_imports.schemas import FolderUpload
from skillgrid.formats.file_map import Binary
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import KindName
from skillgrid.planning import limits
from skillgrid.planning.kinds import KINDS
from skillgrid.runs.requests import RunSubject, TargetRequest
from skillgrid.settings import Settings, variable_for
from skillgrid.suites.store import check_size

_FEW = 2000


def check_counts(settings: Settings, model: type[BaseModel], data: dict[str, Any]) -> None:
    """Refuse the data of a model if it has too many cases, targets or files."""
    # Each case and each target is at least one trial.
    most = max(settings.max_trials, _FEW)
    for name, items in data.items():
        if isinstance(items, list) and len(items) > most:
            if _holds(model, name, TargetRequest):
                limits.within(settings, "max_targets", len(items), "model")
            elif _holds(model, name, Case) and issubclass(model, RunSubject):
                _check_cases_of_run(settings, model, data)
            elif _holds(model, name, Case):
                check_size(len(items), settings)
        has_many_keys = isinstance(items, dict) and len(items) > settings.max_json_files
        # A folder holds many skills, and has a limit of its own.
        if has_many_keys and _holds(model, name, Binary) and model is not FolderUpload:
            raise _too_many_files(settings, name, len(items))


def _holds(model: type[BaseModel], name: str, item: type[BaseModel]) -> bool:
    def names_it(annotation: Any) -> bool:
        return annotation is item or any(map(names_it, get_args(annotation)))

    return name in model.model_fields and names_it(model.model_fields[name].annotation)


def _too_many_files(settings: Settings, name: str, number: int) -> Invalid:
    limit, setting = settings.max_json_files, variable_for("max_json_files")
    detail = f"`{name}` has {number:,} files, and the limit is {limit:,} ({setting})."
    return Invalid("limit_exceeded", detail, limit=limit, setting=setting)


def _check_cases_of_run(settings: Settings, model: type[BaseModel], run: dict[str, Any]) -> None:
    cases, kind = run["cases"], run.get("kind", model.model_fields["kind"].default)
    runs_them_all = run.get("case_keys") is None and run.get("tags") is None
    if runs_them_all and kind in list(KindName):
        labels = Counter(map(_label, cases))
        for limit in KINDS[KindName(kind)].limits:
            number = sum(
                times
                for label, times in labels.items()
                if limit.counts(Case(prompt="A case.", should_trigger=label))
            )
            limits.within(settings, limit.setting, number, limit.noun, limit.roomier_kind)
    # A run may be given a whole suite, to choose from.
    larger = "max_suite_cases" if settings.max_suite_cases > settings.max_trials else "max_trials"
    limits.within(settings, larger, len(cases), "case")


def _label(case: Any) -> bool | None:
    label = case.get("should_trigger") if isinstance(case, dict) else None
    return label if isinstance(label, bool) else None
