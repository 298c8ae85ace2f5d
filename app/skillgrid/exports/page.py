"""A run as one HTML file, with no script and nothing to fetch."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined

from skillgrid.exports.rows import trials_by_cell
from skillgrid.kit.text import dollars
from skillgrid.runs.schemas import Run, Trial
from skillgrid.scoring.comparison import Results
from skillgrid.viewer.files import STATIC

_TEMPLATES = Environment(
    loader=PackageLoader("skillgrid", "exports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["dollars"] = dollars


def html_page(run: Run, results: Results, trials: Sequence[Trial]) -> bytes:
    style = (STATIC / "style.css").read_text("utf-8")
    page = _TEMPLATES.get_template("page.html").render(
        run=run,
        report=run.report,
        cases=results.cases,
        cells={(c.case_key, c.target, c.arm): (n, c) for n, c in enumerate(results.cells)},
        trials=trials_by_cell(trials),
        style=style,
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
    )
    return page.encode()
