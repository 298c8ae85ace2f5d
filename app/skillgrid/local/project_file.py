"""skillgrid.toml."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationError

from skillgrid.eval_formats.source import read_field_map
from skillgrid.formats.decoding import decode
from skillgrid.kit.problems import Invalid
from skillgrid.kit.schema import Input
from skillgrid.kit.terms import FailOn
from skillgrid.local.skill_folder import errors_with_path
from skillgrid.runs.requests import AUTO, Concurrency, LeastChange, OutputTokens, Targets

USUAL_BUDGET_USD = 5


def _as_field_map(fields: dict[str, str]) -> dict[str, str]:
    return read_field_map(f"{theirs}={ours}" for theirs, ours in fields.items())


class ProjectFile(Input):
    models: Targets
    budget_usd: Annotated[float, Field(ge=0)] = USUAL_BUDGET_USD
    allow_unpriced: bool = False
    subscription: bool = False
    judge: str = AUTO
    assistant_model: str | None = None
    repeats: int | None = None
    concurrency: Concurrency | None = None
    max_output_tokens: OutputTokens | None = None
    fail_on: FailOn = FailOn.REGRESSION
    until_decided: bool = False
    detect_change: LeastChange | None = None
    advisory: bool | None = None
    skip_ungraded_checks: bool = False
    kind: Literal["conformance"] | None = None
    """For the files whose cases have checks."""
    assets: list[str] = ["**"]
    evals: list[str] = ["**/*.eval.yaml", "**/eval.yaml"]
    fields: Annotated[dict[str, str], AfterValidator(_as_field_map)] = {}
    """The eval files' own names for fields, each with ours."""
    out: str = ".skillgrid"
    default_branch: str | None = None

    def run_options(self) -> dict[str, object]:
        own = {"kind", "assets", "evals", "fields", "out", "default_branch", "subscription"}
        return self.model_dump(mode="json", exclude=own, exclude_none=True)


def load_project_file(path: Path) -> ProjectFile:
    if not path.is_file():
        raise Invalid(
            "project_file_missing",
            f"There is no {path}. `skillgrid init` writes one, or write it yourself with:"
            ' models = ["<provider>/<model>"]',
        )
    with errors_with_path(path):
        try:
            return ProjectFile.model_validate(tomllib.loads(decode(path.read_bytes(), "It")))
        except tomllib.TOMLDecodeError as error:
            raise Invalid("invalid_project_file", f"It is not valid TOML: {error}.") from None
        except ValidationError as error:
            flaws = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())
            raise Invalid("invalid_project_file", " ".join(flaws)) from None
        except (RecursionError, ValueError):
            detail = "It is nested too deeply, or holds too long a number."
            raise Invalid("invalid_project_file", detail) from None
