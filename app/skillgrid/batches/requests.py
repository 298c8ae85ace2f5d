"""What a user asks of a batch."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from skillgrid.kit.terms import KindName
from skillgrid.kit.validation import validate_briefly
from skillgrid.runs.requests import (
    Competitors,
    Concurrency,
    RunOptions,
    RunSubject,
    TargetRequest,
    Targets,
)
from skillgrid.skills.schemas import Label, SkillSource

ALL = "all"
MOST_RUNS = 1000

_ONLY_WITH_SKILLS = ("kind", "models", "suites", "tags", "competitors", "siblings")
_OF_THE_BATCH = ("budget_usd", "allow_unpriced", "max_calls", "concurrency", "metadata")


class BatchRunRequest(RunSubject):
    """A run's request, which may leave its kind to the server."""

    kind: KindName | None = None
    """Default: what suits the cases. Too many for it run as a roomier kind, or in parts."""
    fit: bool = False
    """With `kind`, still choose the arms, and leave out the cases that the kind cannot grade."""
    suite_kind: KindName | None = None
    """The kind that the cases' eval file asks for. Default: the suite's `kind`."""
    kind_for_checks: KindName | None = None
    """The kind to choose if the cases are tasks with checks, and not probes."""
    optional: bool = False
    """If the run is refused, report it in `skipped` and start the others."""


class BatchRequest(RunOptions):
    """Either `runs`, or `skills` with `models` and any of a run's options.

    `budget_usd`, `max_calls` and `concurrency` are for all the runs together.
    """

    runs: Annotated[list[BatchRunRequest], Field(min_length=1, max_length=MOST_RUNS)] | None = None
    skills: (
        Annotated[list[Label | SkillSource], Field(min_length=1, max_length=MOST_RUNS)]
        | Literal["all"]
        | None
    ) = None
    """Skills whose stored suites are run: by id or slug, or as a run names one, or all of them."""
    models: Targets | None = None
    kind: KindName | None = None
    """Default: what suits each suite."""
    suites: list[Label] | None = None
    """Run only the suites of these names."""
    tags: list[str] | None = None
    """Run only the cases that have one of these."""
    competitors: Competitors = []
    siblings: bool = False
    """Put the batch's other skills in each skill's catalog."""
    concurrency: Concurrency | None = None  # type: ignore[assignment]
    """Calls at once. Default: the most that any of its runs asks for."""
    compare_models: bool = False
    """Report what changes from the first of two models to the second, and what each needs."""
    webhook: Literal["batch", "runs"] = "batch"
    """Whether one message is sent as the batch ends, or one as each run does."""

    @field_validator("skills", mode="before")
    @classmethod
    def _read_sources_first(cls, skills: Any) -> Any:
        # Left to the unions, one mistake would be an error for each of their members.
        if not isinstance(skills, list):
            return skills
        if len(skills) > MOST_RUNS:
            raise ValueError(f"must be at most {MOST_RUNS:,} skills, not {len(skills):,}")
        return [validate_briefly(SkillSource, s) if isinstance(s, dict) else s for s in skills]

    @model_validator(mode="after")
    def _has_runs_or_skills(self) -> Self:
        if (self.runs is None) == (self.skills is None):
            raise ValueError("give either runs, or skills with models")
        if self.skills is not None and self.models is None:
            raise ValueError("skills needs models")
        if self.runs is not None:
            misplaced = {*RunOptions.model_fields, *_ONLY_WITH_SKILLS} - set(_OF_THE_BATCH)
            for name in sorted(misplaced):
                if getattr(self, name) != BatchRequest.model_fields[name].default:
                    raise ValueError(f"{name} goes with skills. With runs, give it in each run")
        if self.compare_models and any(len(models) != 2 for models in self._lists_of_models):
            raise ValueError("compare_models needs two models: the old one, and then the new")
        return self

    @property
    def _lists_of_models(self) -> list[list[TargetRequest]]:
        return [self.models] if self.models else [run.models for run in self.runs or []]

    def run_options(self) -> dict[str, object]:
        """Return the options that each run of `skills` gets."""
        names = RunOptions.model_fields.keys() - {"budget_usd", "max_calls"}
        if self.concurrency is None:
            names.remove("concurrency")
        return {name: getattr(self, name) for name in (*names, "kind", "models", "tags")}
