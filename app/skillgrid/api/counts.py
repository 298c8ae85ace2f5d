"""Lists that are too long for any use, refused before an item of them is validated.

A shorter list costs little to validate, and then meets the exact limit of its run or suite.
"""

from collections import Counter
from typing import Any, get_args

from pydantic import BaseModel

from skillgrid.cases.case import Case
from skillgrid.kit.terms import KindName
from skillgrid.planning import limits
from skillgrid.planning.kinds import KINDS
from skillgrid.runs.requests import RunSubject, TargetRequest
from skillgrid.settings import Settings
from skillgrid.suites.store import check_size

_FEW = 2000


def check_counts(settings: Settings, model: type[BaseModel], data: dict[str, Any]) -> None:
    """Refuse the data of a model if it has more cases or targets than a run or a suite can."""
    # Each case and each target is at least one trial.
    most = max(settings.max_trials, _FEW)
    for name, items in data.items():
        if not isinstance(items, list) or len(items) <= most:
            continue
        annotation = model.model_fields[name].annotation if name in model.model_fields else None
        if _holds(annotation, TargetRequest):
            limits.within(settings, "max_targets", len(items), "model")
        elif _holds(annotation, Case) and issubclass(model, RunSubject):
            _check_cases_of_run(settings, model, data)
        elif _holds(annotation, Case):
            check_size(len(items), settings)


def _holds(annotation: Any, item: type[BaseModel]) -> bool:
    return annotation is item or any(_holds(each, item) for each in get_args(annotation))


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
