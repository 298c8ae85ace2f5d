"""Exit codes, and the one place where errors become messages."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from http import HTTPStatus
from typing import TYPE_CHECKING

import typer

from skillgrid.cli.json_mode import in_json_mode, print_json, print_reply
from skillgrid.cli.terminal import console, plain
from skillgrid.kit.problems import NO_ROOM, DiskFull, Problem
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
        """A result that this release does not know is neither a pass nor a failure."""
        return {"passed": cls.PASSED, "failed": cls.FAILED}.get(result or "", cls.INCONCLUSIVE)


class _Crash(Problem):
    status = 500

    def __init__(self) -> None:
        super().__init__("internal_error", "The command broke down. Standard error has the trace.")


def report_problem(problem: Problem, exit_code: ExitCode = ExitCode.BAD_INPUT) -> None:
    say_problem(problem)
    print_problem_json(problem, exit_code)


def say_problem(problem: Problem) -> None:
    console(stderr=True).print(plain(f"Error: {problem.detail}", "red"), soft_wrap=True)


def print_problem_json(problem: Problem, exit_code: int) -> None:
    # Not on standard output, where scripts take each line for a result.
    if in_json_mode():
        print_json(problem_details(problem) | {"exit_code": exit_code}, stderr=True)


def problem_details(problem: Problem) -> dict[str, object]:
    """Return the problem as the API would give it."""
    titles = {status.value: status.phrase for status in HTTPStatus}
    return {
        **problem.extensions,
        "type": "about:blank",
        "title": titles.get(problem.status, "Error"),
        "status": problem.status,
        "code": problem.code,
        "detail": problem.detail,
    }


@contextmanager
def reporting_problems() -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        # A full disk is no fault of the input.
        no_room = problem.status == HTTPStatus.INSUFFICIENT_STORAGE
        exit_code = ExitCode.INCONCLUSIVE if no_room else ExitCode.BAD_INPUT
        report_problem(problem, exit_code)
        raise typer.Exit(exit_code) from None
    except (typer.Exit, typer.Abort, typer.TyperException, BrokenPipeError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            detail = f"The disk is full ({error}). Free some room on it, and try again."
            report_problem(DiskFull(detail), ExitCode.INCONCLUSIVE)
            raise typer.Exit(ExitCode.INCONCLUSIVE) from None
        # Python's own exit code for a crash is 1, which CI would read as a failing skill.
        typer.echo(Redactor(environment_secrets())(traceback.format_exc()), err=True)
        print_problem_json(_Crash(), ExitCode.INCONCLUSIVE)
        raise typer.Exit(ExitCode.INCONCLUSIVE) from None


def finish(job: "Job", as_json: bool, *, failed: bool = False, inconclusive: bool = False) -> None:
    """End a job's command: print the job if JSON was asked for, and exit unless it went well."""
    if as_json:
        print_reply(job)
    if failed or inconclusive or job.error:
        raise typer.Exit(ExitCode.FAILED if failed else ExitCode.INCONCLUSIVE)
