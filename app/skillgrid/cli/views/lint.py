"""The findings of lint, for people."""

from rich.text import Text

from skillgrid.cli.terminal import plain
from skillgrid.formats.lint import LintFinding
from skillgrid.kit.text import count

_STYLES = {"error": "red", "warning": "yellow"}


def finding_text(finding: LintFinding) -> Text:
    return Text.assemble(
        plain(f"{finding.path}:{finding.line}:"),
        (f" {finding.severity}: ", _STYLES[finding.severity]),
        plain(f"{finding.detail} [{finding.code}]"),
    )


def totals_text(errors: int, warnings: int) -> str:
    return f"{count(errors, 'error')}, {count(warnings, 'warning')}."
