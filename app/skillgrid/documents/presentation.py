"""PowerPoint presentations."""

from collections.abc import Iterator
from io import BytesIO
from itertools import count
from typing import Any

from pptx.enum.dml import MSO_COLOR_TYPE, MSO_FILL
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.package import Package
from pptx.parts.presentation import PresentationPart
from pptx.shapes.autoshape import Shape
from pptx.shapes.graphfrm import GraphicFrame
from pptx.shapes.group import GroupShape
from pptx.slide import Slide
from pptx.text.text import TextFrame, _Run

from skillgrid.documents.charts import read_chart, read_diagram
from skillgrid.documents.draft import Draft, with_facts

_EMU_PER_INCH = 914_400
_RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"


def read(data: bytes, draft: Draft) -> None:
    # Presentation() would refuse with the buffer's address, which differs each time.
    main = Package.open(BytesIO(data)).main_document_part
    if not isinstance(main, PresentationPart):
        raise ValueError("it is another kind of Office file")
    deck = main.presentation
    size = f"{_inches(deck.slide_width)} x {_inches(deck.slide_height)}"
    draft.describe(f"Slides: {len(deck.slides)}, each {size} inches. Positions are in inches.")
    for number, slide in enumerate(deck.slides, 1):
        _read_slide(slide, number, draft)


def _read_slide(slide: Slide, number: int, draft: Draft) -> None:
    facts = [
        f"layout {slide.slide_layout.name!r}",
        slide.element.get("show") in ("0", "false") and "hidden",
        not slide.follow_master_background and _fill("background", slide.background.fill),
    ]
    draft.describe(with_facts(f"## Slide {number}", facts))
    titles = (f"slide {number}, picture {each}" for each in count(1))
    for shape in slide.shapes:
        _read_shape(shape, titles, draft)
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
        draft.add_labelled("Speaker notes", _words(notes))
    for link in slide.part.rels.values():
        if link.reltype.endswith("/comments"):
            for comment in parse_xml(link.target_part.blob).findall("{*}cm"):
                words = "".join(comment.itertext("{*}text", "{*}t"))
                draft.describe(f"Comment: {words}")
        elif link.reltype == RELATIONSHIP_TYPE.DIAGRAM_DATA:
            read_diagram(parse_xml(link.target_part.blob), draft)


def _read_shape(shape: Any, titles: Iterator[str], draft: Draft) -> None:
    label = shape.name or "Shape"
    place = shape.width is not None and (
        f"at {_inches(shape.left)},{_inches(shape.top)} "
        f"size {_inches(shape.width)}x{_inches(shape.height)}"
    )
    if isinstance(shape, GroupShape):
        for member in shape.shapes:
            _read_shape(member, titles, draft)
    elif isinstance(shape, GraphicFrame) and shape.has_table:
        draft.describe(with_facts("Table", [place]))
        for row in shape.table.rows:
            cells = [_words(cell.text_frame) for cell in row.cells]
            draft.add_text("\t".join(cells))
            draft.describe("| " + " | ".join(cells).replace("\n", " / ") + " |")
    elif isinstance(shape, GraphicFrame) and shape.has_chart:
        read_chart(f"Chart {place}", shape.chart.element, draft)
    elif isinstance(shape, Shape):
        role = shape.is_placeholder and f"{shape.placeholder_format.type.name.lower()} placeholder"
        draft.describe(with_facts(label, [role, place, _fill("fill", shape.fill)]))
        _read_paragraphs(shape.text_frame, draft)
    else:
        pictures = [
            draft.add_embedded(next(titles), shape.part.related_part(key).blob)
            for blip in shape.element.findall(".//{*}blip")
            if (key := blip.get(f"{_RELATIONSHIP}embed")) in shape.part.rels
        ]
        alternatives = [f"alt text {each!r}" for each in shape.element.xpath(".//@descr") if each]
        draft.describe(with_facts(label, [*pictures, place, *alternatives]))


def _read_paragraphs(frame: TextFrame, draft: Draft) -> None:
    for paragraph in frame.paragraphs:
        if words := paragraph.text.replace("\v", "\n").strip():
            facts = [fact for run in paragraph.runs for fact in _run_facts(run)]
            draft.add_text(words)
            shown = with_facts(words, dict.fromkeys([*_font_facts(paragraph.font), *facts]))
            draft.describe("  " * (paragraph.level + 1) + shown)


def _words(frame: TextFrame) -> str:
    return frame.text.replace("\v", "\n")


def _run_facts(run: _Run) -> list[object]:
    address = run.hyperlink.address
    return [*_font_facts(run.font), address and f"link {address}"]


def _font_facts(font: Any) -> list[object]:
    return [
        font.bold and "bold",
        font.italic and "italic",
        font.underline and "underlined",
        font.name,
        font.size and f"{font.size.pt:g} pt",
        _fill("colour", font.fill),
    ]


def _fill(label: str, fill: Any) -> str:
    if fill.type == MSO_FILL.GRADIENT:
        return f"gradient {label}"
    if fill.type == MSO_FILL.SOLID:
        if fill.fore_color.type == MSO_COLOR_TYPE.RGB:
            return f"{label} #{fill.fore_color.rgb}"
        if fill.fore_color.type == MSO_COLOR_TYPE.SCHEME:
            return f"{label} {fill.fore_color.theme_color.name.lower()}"
    return ""


def _inches(emu: int | None) -> str:
    return f"{round((emu or 0) / _EMU_PER_INCH, 2):g}"
