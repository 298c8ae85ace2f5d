"""`skillgrid lint`. It needs no server, and loads none of one."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgrid.cli.commands.options import AsJson, FieldMap
from skillgrid.cli.exits import ExitCode, reporting_problems
from skillgrid.cli.terminal import console, print_all

if TYPE_CHECKING:
    from skillgrid.formats.lint import LintFinding

app = typer.Typer()


@app.command("lint")
def lint_skills(
    skills: Annotated[list[Path], typer.Argument(help="Skill folders, zips or Markdown files.")],
    field_map: FieldMap = None,
    as_json: AsJson = False,
) -> None:
    """Check skills and account for their eval files, with no model. Exits 1 on an error."""
    from skillgrid.cli.views.accounts import account_lines
    from skillgrid.cli.views.lint import finding_text, totals_text
    from skillgrid.eval_formats.source import read_field_map
    from skillgrid.local.eval_lint import lint_eval_files

    with reporting_problems():
        findings, files = [], []
        for path in skills:
            findings += _findings_in(path)
            own_files, own_findings = lint_eval_files(path, read_field_map(field_map or []))
            files += own_files
            findings += own_findings
        errors = sum(finding.severity == "error" for finding in findings)
        if as_json:
            evals = [{"path": str(file.path), **file.read.account.model_dump()} for file in files]
            found = list(map(asdict, findings))
            print(json.dumps({"errors": errors, "findings": found, "evals": evals}))
        else:
            out = console()
            for finding in findings:
                out.print(finding_text(finding), soft_wrap=True)
            print_all(out, (line for file in files for line in account_lines(file)))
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
