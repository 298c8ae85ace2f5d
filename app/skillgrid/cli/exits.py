"""Exit codes, and the one place where errors become messages."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING

import typer

from skillgrid.cli.terminal import console, plain
from skillgrid.kit.problems import Problem
from skillgrid.kit.redaction import Redactor, environment_secrets

if TYPE_CHECKING:
    from skillgrid.jobs.schemas import Job
    from skillgrid.scoring.schemas import Result


class ExitCode(IntEnum):
    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3

    @classmethod
    def of(cls, result: "Result | None") -> "ExitCode":
        return cls[result.name] if result else cls.INCONCLUSIVE


@contextmanager
def reporting_problems() -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        console(stderr=True).print(plain(f"Error: {problem.detail}", "red"), soft_wrap=True)
        raise typer.Exit(ExitCode.BAD_INPUT) from None
    except (typer.Exit, typer.Abort, BrokenPipeError):
        raise
    except Exception:
        # Python's own exit code for a crash is 1, which CI would read as a failing skill.
        typer.echo(Redactor(environment_secrets())(traceback.format_exc()), err=True)
        raise typer.Exit(ExitCode.INCONCLUSIVE) from None


def finish(job: "Job", as_json: bool, *, failed: bool = False, inconclusive: bool = False) -> None:
    """End a job's command: print the job if JSON was asked for, and exit unless it went well."""
    if as_json:
        typer.echo(job.model_dump_json())
    if failed or inconclusive or job.error:
        raise typer.Exit(ExitCode.FAILED if failed else ExitCode.INCONCLUSIVE)
