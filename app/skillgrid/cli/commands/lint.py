"""`skillgrid lint`. It needs no server, and loads none of one."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgrid.cli.commands.options import AsJson, FieldMap
from skillgrid.cli.exits import ExitCode, reporting_problems
from skillgrid.cli.project_settings import project_model
from skillgrid.cli.terminal import console, print_all, warn
from skillgrid.kit.garbage import without_collecting

if TYPE_CHECKING:
    from skillgrid.local.linting import LintedPaths
    from skillgrid.status.lint_schemas import FolderLint

app = typer.Typer()


@app.command("lint")
@without_collecting()
def lint_skills(
    skills: Annotated[
        list[Path],
        typer.Argument(
            metavar="SKILL", help="Skill folders, folders of them, zips or Markdown files."
        ),
    ],
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", help="Catalog budgets depend on it. It needs no key."),
    ] = None,
    show_all: Annotated[
        bool, typer.Option("--all", help="For a folder of skills, shorten nothing.")
    ] = False,
    field_map: FieldMap = None,
    as_json: AsJson = False,
) -> None:
    """Check skills and their eval files, with no model.

    Exits 1 on an error.
    """
    from skillgrid.cli.views.lint import lint_lines
    from skillgrid.eval_formats.source import read_field_map
    from skillgrid.local.linting import lint_paths

    with reporting_problems():
        linted = lint_paths(skills, read_field_map(field_map or []))
        for warning in linted.warnings:
            warn(console(stderr=True), warning)
        # The model matters only to a catalog, and one skill makes none.
        if not model and len(linted.skills) > 1:
            model = project_model(skills)
        together = _lint_together(linted, model)
        findings = together.findings if together else linted.skills[0].findings
        errors = sum(finding.severity == "error" for finding in findings)
        if as_json:
            evals = [{"path": str(f.path), **f.read.account.model_dump()} for f in linted.evals]
            report = {"errors": errors, "findings": list(map(asdict, findings)), "evals": evals}
            print(json.dumps(report | (together.model_dump(mode="json") if together else {})))
        else:
            is_brief = linted.has_folder and not show_all
            print_all(console(), lint_lines(findings, linted.evals, together, is_brief=is_brief))
    raise typer.Exit(ExitCode.FAILED if errors else ExitCode.PASSED)


def _lint_together(linted: "LintedPaths", model: str | None) -> "FolderLint | None":
    if len(linted.skills) == 1 and not (linted.has_folder or model):
        return None
    # Imported only now, as the imitations of the programs are slow to load.
    from skillgrid.status.folder_lint import lint_together

    return lint_together(linted.skills, model)
