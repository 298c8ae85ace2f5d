"""`skillgrid lint`. It needs no server, and loads none of one."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from rich.text import Text

from skillgrid.cli.exits import ExitCode
from skillgrid.cli.terminal import console, plain
from skillgrid.formats.lint import LintFinding, lint
from skillgrid.formats.skill import open_skill
from skillgrid.kit.text import count
from skillgrid.local.skill_folder import errors_with_path, home_of, read_folder

_STYLES = {"error": "red", "warning": "yellow"}


def lint_paths(paths: Sequence[Path], *, as_json: bool) -> ExitCode:
    findings = [finding for path in paths for finding in _lint(path)]
    errors = sum(finding.severity == "error" for finding in findings)
    if as_json:
        print(json.dumps({"errors": errors, "findings": list(map(asdict, findings))}))
    else:
        out = console()
        for each in findings:
            severity = (f" {each.severity}: ", _STYLES[each.severity])
            place, what = plain(f"{each.path}:{each.line}:"), plain(f"{each.detail} [{each.code}]")
            out.print(Text.assemble(place, severity, what), soft_wrap=True)
        out.print(f"{count(errors, 'error')}, {count(len(findings) - errors, 'warning')}.")
    return ExitCode.FAILED if errors else ExitCode.PASSED


def _lint(path: Path) -> list[LintFinding]:
    with errors_with_path(path):
        folder = read_folder(path)
        findings = lint(open_skill(folder.files), folder.name)
    if folder.name is None:
        return [replace(finding, path=str(path)) for finding in findings]
    base = home_of(path) if path.suffix == ".md" else path
    return [replace(finding, path=str(base / finding.path)) for finding in findings]
