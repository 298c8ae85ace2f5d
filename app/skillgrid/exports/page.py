"""A run as one HTML file, with no script and nothing to fetch."""

from base64 import b64encode
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined

from skillgrid.cases.naming import chosen_key
from skillgrid.exports.subject import ExportedRun
from skillgrid.viewer.files import STATIC

_TEMPLATES = Environment(
    loader=PackageLoader("skillgrid", "exports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["chosen_key"] = chosen_key
_STYLESHEETS = ("style.css", "run/run.css")


def html_page(subject: ExportedRun) -> bytes:
    style = "".join((STATIC / name).read_text("utf-8") for name in _STYLESHEETS)
    page = _TEMPLATES.get_template("page.html").render(
        subject=subject,
        run=subject.run,
        report=subject.report,
        cases=subject.results.cases,
        cells={cell.place: (number, cell) for number, cell in enumerate(subject.results.cells)},
        style=style,
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
    )
    return page.encode()
