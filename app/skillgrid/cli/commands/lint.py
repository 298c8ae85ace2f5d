"""`skillgrid lint`. It needs no server, and loads none of one."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgrid.cli.commands.options import AsJson
from skillgrid.cli.exits import ExitCode, reporting_problems
from skillgrid.cli.terminal import console

if TYPE_CHECKING:
    from skillgrid.formats.lint import LintFinding

app = typer.Typer()


@app.command("lint")
def lint_skills(
    skills: Annotated[list[Path], typer.Argument(help="Skill folders, zips or Markdown files.")],
    as_json: AsJson = False,
) -> None:
    """Check skills against the specification, with no model. Exits 1 on an error."""
    from skillgrid.cli.views.lint import finding_text, totals_text

    with reporting_problems():
        findings = [finding for path in skills for finding in _findings_in(path)]
        errors = sum(finding.severity == "error" for finding in findings)
        if as_json:
            print(json.dumps({"errors": errors, "findings": list(map(asdict, findings))}))
        else:
            out = console()
            for finding in findings:
                out.print(finding_text(finding), soft_wrap=True)
            out.print(totals_text(errors, len(findings) - errors))
    raise typer.Exit(ExitCode.FAILED if errors else ExitCode.PASSED)


def _findings_in(path: Path) -> "list[LintFinding]":
    """Lint one skill, and give each finding the path that the user would open."""
    from skillgrid.formats.lint import lint
    from skillgrid.formats.skill import open_skill
    from skillgrid.local.skill_folder import errors_with_path, home_of, read_folder

    with errors_with_path(path):
        folder = read_folder(path)
        findings = lint(open_skill(folder.files), folder.name)
    if folder.name is None:
        return [replace(finding, path=str(path)) for finding in findings]
    base = home_of(path) if path.suffix == ".md" else path
    return [replace(finding, path=str(base / finding.path)) for finding in findings]
