"""Finished jobs, for people."""

from collections.abc import Iterator

from rich.console import RenderableType

from skillgrid.cli.terminal import in_words, labelled, plain, warning_text
from skillgrid.cli.views.assessment import assessment_text
from skillgrid.cli.views.authoring import optimization_text, suggestions_text
from skillgrid.cli.views.collisions import collisions_text
from skillgrid.cli.views.doctor import findings_text
from skillgrid.cli.views.lift import flip_text, judge_check_text
from skillgrid.cli.views.trimming import trimming_text
from skillgrid.jobs.schemas import (
    Assessment,
    Confirmation,
    Generation,
    Job,
    JudgeCheck,
    ModelCheckup,
    Optimization,
    Suggested,
    Trimming,
)
from skillgrid.scoring.collision_schemas import Collisions

_EXPECTED = {True: "fire", False: "stay off", None: "task"}


def ending_text(job: Job) -> Iterator[RenderableType]:
    status = labelled(in_words(job.status), simulated=job.simulated)
    yield plain(f"{job.id}: {status}, cost {job.spend.shown}.", "dim")
    if job.error:
        yield plain(job.error.detail, "red")


def result_text(job: Job) -> Iterator[RenderableType]:
    result = job.result
    match result:
        case Confirmation():
            yield from map(flip_text, result.flips)
        case JudgeCheck():
            yield from judge_check_text(result)
        case Collisions():
            yield from collisions_text(result)
        case ModelCheckup():
            yield findings_text(result.findings)
        case Assessment():
            yield from assessment_text(result, simulated=job.simulated)
        case Generation():
            yield from map(warning_text, result.warnings)
            for case in result.cases:
                yield plain(f"{_EXPECTED[case.should_trigger]}: {case.prompt}")
        case Suggested():
            if isinstance(result, Optimization):
                yield from optimization_text(result)
            if isinstance(result, Trimming):
                yield from trimming_text(result, simulated=job.simulated)
            yield from map(warning_text, result.warnings)
            yield from suggestions_text(result.suggestions)
        case _ if job.headline:
            yield plain(job.headline)
