"""Charts and diagrams, whose XML is the same in spreadsheets, Word documents and presentations."""

from typing import Any

from skillgrid.documents.draft import Draft, with_facts

# An element of lxml's or of ElementTree's.
Element = Any


def read_chart(label: str, chart: Element, draft: Draft) -> None:
    kinds = [
        _kind(plot) for plot in chart.findall(".//{*}plotArea/*") if plot.tag.endswith("Chart")
    ]
    legend = chart.find(".//{*}legend") is not None
    draft.describe(with_facts(label, [*kinds, legend and "legend"]))
    draft.add_labelled("  Title", _words(chart.find("{*}chart/{*}title")))
    for title in chart.findall(".//{*}plotArea/*/{*}title"):
        draft.add_labelled("  Axis title", _words(title))
    for series in chart.findall(".//{*}ser"):
        parts = {"tx": "name", "cat": "categories", "val": "values", "xVal": "x", "yVal": "y"}
        found = [
            f"{name} {_source(part)}"
            for tag, name in parts.items()
            if (part := series.find("{*}" + tag)) is not None
        ]
        draft.describe(f"  Series: {'; '.join(found)}")
    # A reader sees the names of series and categories, once each.
    names = [*chart.findall(".//{*}ser/{*}tx//{*}v"), *chart.findall(".//{*}ser/{*}cat//{*}v")]
    draft.add_text("\t".join(dict.fromkeys(name.text or "" for name in names)))


def read_diagram(diagram: Element, draft: Draft) -> None:
    lines = [_words(paragraph) for paragraph in diagram.findall(".//{*}p")]
    draft.add_labelled("SmartArt", "\n".join(line for line in lines if line))


def _kind(plot: Element) -> str:
    direction = plot.find("{*}barDir")
    kind: str = plot.tag.rpartition("}")[2].removesuffix("Chart")
    if direction is not None and direction.get("val") == "col":
        kind = kind.replace("bar", "column")
    grouping = plot.find("{*}grouping")
    if grouping is not None and "stacked" in grouping.get("val", "").lower():
        return f"{grouping.get('val')} {kind}"
    return kind


def _words(element: Element | None) -> str:
    if element is None:
        return ""
    runs = element.findall(".//{*}t") or element.findall(".//{*}v")
    return "".join(run.text or "" for run in runs)


def _source(part: Element) -> str:
    """Return the stored values of a part of a series, and the cells that they come from."""
    values = ", ".join(value.text or "" for value in part.findall(".//{*}v"))
    cells = part.findtext(".//{*}f")
    return f"{values} (={cells})".lstrip() if cells else values
