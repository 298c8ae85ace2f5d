"""The findings of lint, for people."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from skillgrid.cli.terminal import Unbroken, plain
from skillgrid.cli.views.accounts import account_lines
from skillgrid.formats.lint import LintFinding
from skillgrid.kit.text import count, listed
from skillgrid.local.eval_files import EvalFile

if TYPE_CHECKING:
    from skillgrid.attempts.catalog_use_schemas import CatalogUse
    from skillgrid.status.lint_schemas import FolderLint

_STYLES = {"error": "red", "warning": "yellow"}
_MOST_OF_A_CODE = {"error": 10, "warning": 5}
_MOST_SKILLS_NAMED = 8


def finding_text(finding: LintFinding) -> Text:
    return Text.assemble(
        plain(f"{finding.path}:{finding.line}:"),
        (f" {finding.severity}: ", _STYLES.get(finding.severity, "")),
        plain(f"{finding.detail} [{finding.code}]"),
    )


def totals_text(errors: int, warnings: int) -> str:
    return f"{count(errors, 'error')}, {count(warnings, 'warning')}."


def lint_lines(
    findings: Sequence[LintFinding],
    evals: Sequence[EvalFile],
    together: "FolderLint | None",
    *,
    is_brief: bool,
) -> Iterator[Text]:
    if is_brief:
        yield from _first_of_each_code(findings)
    else:
        yield from (_unbroken(finding_text(finding)) for finding in findings)
        yield from (line for file in evals for line in account_lines(file))
    if together:
        if findings or not is_brief:
            yield Text()
        cases = count(sum(len(file.read.cases) for file in evals), "case")
        yield Text(f"{count(together.skills, 'skill')}, {cases} in {count(len(evals), 'suite')}.")
        for catalog in together.catalogs:
            yield from _catalog_lines(catalog, is_brief=is_brief)
    errors = sum(finding.severity == "error" for finding in findings)
    yield Text(totals_text(errors, len(findings) - errors))


def _unbroken(text: Text) -> Unbroken:
    return Unbroken(text.plain, spans=text.spans)


def _first_of_each_code(findings: Sequence[LintFinding]) -> Iterator[Text]:
    """The errors come last, where a long output leaves them in view."""
    for severity in ("warning", "error"):
        shown: Counter[str] = Counter()
        left_out: Counter[str] = Counter()
        # As in the totals, whatever is not an error counts as a warning.
        for finding in (f for f in findings if (f.severity == "error") == (severity == "error")):
            if shown[finding.code] < _MOST_OF_A_CODE[severity]:
                shown[finding.code] += 1
                yield _unbroken(finding_text(finding))
            else:
                left_out[finding.code] += 1
        if left_out:
            codes = ", ".join(f"{number:,} {code}" for code, number in left_out.most_common())
            more = count(left_out.total(), f"more {severity}")
            yield Text(f"And {more}, which --all lists: {codes}.", _STYLES[severity])


def _catalog_lines(catalog: "CatalogUse", *, is_brief: bool) -> Iterator[Text]:
    what = "name and description" if catalog.shows_descriptions else "name alone"
    listing = f"{count(catalog.skills, 'skill')} by {what}, about {catalog.tokens:,} tokens"
    if not (catalog.budget and catalog.size):
        yield plain(f"{catalog.program.in_prose}: {listing}. It has no budget.")
        return
    share = f"{ceil(catalog.size * 100 / catalog.budget)}% of its budget on {catalog.model}"
    yield _unbroken(plain(f"{catalog.program.in_prose}: {listing}. With its own skills, {share}."))
    for loss, paths in (("Only a name", catalog.name_only), ("Not listed", catalog.left_out)):
        if paths:
            folders = [Path(path).parent.name or path for path in paths]
            named = listed(folders, _MOST_SKILLS_NAMED if is_brief else len(paths))
            line = plain(f"{loss}, for lack of room ({len(paths):,}): {named}.", "yellow")
            yield _unbroken(Text.assemble("  ", line))
