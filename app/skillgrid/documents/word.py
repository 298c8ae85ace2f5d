"""Word documents.

python-docx opens the package, but its paragraphs leave out tracked insertions, content controls,
fields and text boxes, so the XML is walked here.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import count, groupby
from typing import Any

from docx.opc.constants import CONTENT_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.package import Package

from skillgrid.documents.charts import Element, read_chart, read_diagram
from skillgrid.documents.draft import Draft, with_facts

_TWIPS_PER_INCH = 1440
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CHANGES = {"ins": "inserted", "moveTo": "inserted", "del": "deleted", "moveFrom": "deleted"}
_SWITCHES = {"b": "bold", "i": "italic", "u": "underlined", "strike": "struck out"}
_STORIES = ["header", "footer", "footnotes", "endnotes", "comments"]


@dataclass(frozen=True)
class _Piece:
    """A part of a paragraph. A piece that is not `visible` is only described."""

    words: str
    facts: tuple[str, ...] = ()
    visible: bool = True


def read(data: bytes, draft: Draft) -> None:
    main: Any = Package.open(BytesIO(data)).main_document_part
    if main.content_type != CONTENT_TYPE.WML_DOCUMENT_MAIN:
        raise ValueError("it is another kind of Office file")
    styles = {
        style.get(qn("w:styleId")): style for style in main.styles.element.findall("{*}style")
    }
    titles = (f"picture {number}" for number in count(1))
    for section in main.element.findall(".//{*}sectPr"):
        draft.describe(_page(section))
    body = _Story(main, styles, titles, draft)
    body.read(main.element)
    for name in _STORIES:
        for link in main.rels.values():
            if link.reltype.endswith(f"/{name}") and not link.is_external:
                _Story(link.target_part, styles, titles, draft).read_aside(name)
    defaults = _run_facts(main.styles.element.find(".//{*}rPrDefault/{*}rPr"))
    if defaults:
        draft.describe(with_facts("Default font", defaults))
    for key in sorted(body.styles_used & styles.keys()):
        if facts := _run_facts(styles[key].find("{*}rPr")):
            draft.describe(with_facts(f"Style {_value(styles[key], 'name')!r}", facts))


class _Story:
    """The paragraphs and tables of one part of a document: its body, a header, its footnotes."""

    def __init__(
        self, part: Any, styles: dict[str, Element], titles: Iterator[str], draft: Draft
    ) -> None:
        self.styles_used = {"Normal"}
        self._part = part
        self._styles = styles
        self._titles = titles
        self._draft = draft
        self._charts: list[Element] = []
        self._diagrams: list[Element] = []

    def read(self, element: Element) -> None:
        for words, described in self._blocks(element):
            self._draft.add_text(words)
            self._draft.describe(described)
            while self._charts:
                read_chart("Chart", self._charts.pop(0), self._draft)
            while self._diagrams:
                read_diagram(self._diagrams.pop(0), self._draft)

    def read_aside(self, name: str) -> None:
        root = parse_xml(self._part.blob)
        for each in [root] if name in ("header", "footer") else root.findall("*"):
            words, described = _joined(self._blocks(each), "\n")
            label = f"{name.removesuffix('s').title()} {each.get(qn('w:id'), '')}".strip()
            if described:
                self._draft.describe(
                    f"{with_facts(label, [each.get(qn('w:author'))])}: {described}"
                )
            # A comment is about the document, and often quotes words that were taken out of it.
            if name != "comments":
                self._draft.add_text(words)

    def _blocks(self, parent: Element) -> Iterator[tuple[str, str]]:
        """Yield the words and the description of each paragraph and table row."""
        for block in _find(parent, "p", "tbl"):
            if _name(block) == "tbl":
                yield from self._table(block)
                continue
            yield self._paragraph(block)
            for box in _find(block, "txbxContent"):
                words, described = _joined(self._blocks(box), "\n")
                yield words, described and f"Text box: {described}"

    def _table(self, table: Element) -> Iterator[tuple[str, str]]:
        yield "", with_facts("Table", [self._style_name(_value(table, "tblPr/{*}tblStyle"))])
        for row in _find(table, "tr"):
            cells = [self._cell(cell) for cell in _find(row, "tc")]
            described = "| " + " | ".join(described for _, described in cells) + " |"
            if row.find("{*}trPr/{*}del") is not None:
                yield "", f"{described} [deleted row]"
            else:
                yield "\t".join(words for words, _ in cells), described

    def _cell(self, cell: Element) -> tuple[str, str]:
        words, described = _joined(self._blocks(cell), " / ")
        span, fill = _value(cell, "tcPr/{*}gridSpan"), _value(cell, "tcPr/{*}shd", "fill")
        facts = [
            span not in ("", "1") and f"spans {span} columns",
            cell.find("{*}tcPr/{*}vMerge") is not None and "merged vertically",
            fill not in ("", "auto") and f"fill #{fill}",
        ]
        return words, with_facts(described, facts)

    def _paragraph(self, paragraph: Element) -> tuple[str, str]:
        pieces = list(self._pieces(paragraph, ()))
        spans = [
            (facts, "".join(piece.words for piece in group))
            for facts, group in groupby(pieces, lambda piece: piece.facts)
        ]
        words = "".join(piece.words for piece in pieces if piece.visible)
        if not any(span.strip() for _, span in spans):
            return words, ""
        level = _value(paragraph, "pPr/{*}numPr/{*}ilvl") or "0"
        listed = _value(paragraph, "pPr/{*}numPr/{*}numId") not in ("", "0")
        alignment = _value(paragraph, "pPr/{*}jc")
        facts = [
            self._style_name(_value(paragraph, "pPr/{*}pStyle")),
            listed and f"list level {int(level) + 1}",
            alignment and f"aligned {alignment}",
        ]
        if len(spans) == 1:
            return words, with_facts(spans[0][1], [*facts, *spans[0][0]])
        marked = [with_facts(f"«{span}»", own) if own else span for own, span in spans]
        return words, with_facts("".join(marked), facts)

    def _pieces(self, parent: Element, facts: tuple[str, ...]) -> Iterator[_Piece]:
        visible = not any(fact.startswith("deleted") for fact in facts)
        for child in parent.findall("*"):
            name = _name(child)
            if name in ("t", "delText"):
                yield _Piece(child.text or "", facts, visible)
            elif name == "br" and child.get(qn("w:type")) == "page":
                yield _Piece("\n")
                yield _Piece("[page break]", visible=False)
            elif name in _CHARACTERS:
                yield _Piece(_CHARACTERS[name], facts, visible)
            elif name == "r":
                yield from self._pieces(child, (*facts, *_run_facts(child.find("{*}rPr"))))
            elif name in _CHANGES:
                change = f"{_CHANGES[name]} by {child.get(qn('w:author'), 'someone')}"
                yield from self._pieces(child, (*facts, change))
            elif name == "hyperlink" and (link := self._part.rels.get(child.get(qn("r:id")))):
                yield from self._pieces(child, (*facts, f"link {link.target_ref}"))
            # Properties hold tab stops, text boxes are read apart, and a fallback is a second copy.
            elif name not in ("pPr", "rPr", "txbxContent", "Fallback"):
                if mark := self._mark(child):
                    yield _Piece(f"[{mark}]", visible=False)
                yield from self._pieces(child, facts)

    def _mark(self, element: Element) -> str:
        """Return what stands in a description for something that is not words."""
        link = self._part.rels.get(element.get(qn("r:embed")) or element.get(qn("r:id")))
        target = link.target_part.blob if link and not link.is_external else None
        match _name(element):
            case "blip" | "imagedata" if target:
                return self._draft.add_embedded(next(self._titles), target)
            case "chart" if target:
                self._charts.append(parse_xml(target))
                return "chart"
            case "relIds" if diagram := self._part.rels.get(element.get(qn("r:dm"))):
                self._diagrams.append(parse_xml(diagram.target_part.blob))
                return "SmartArt"
            case "docPr" if element.get("descr"):
                return f"alt text {element.get('descr')!r}"
            case "instrText" | "fldSimple":
                return f"field {(element.get(qn('w:instr')) or element.text or '').strip()}"
            case "footnoteReference" | "endnoteReference" | "commentReference" as name:
                return f"{name.removesuffix('Reference')} {element.get(qn('w:id'))}"
        return ""

    def _style_name(self, key: str) -> str:
        self.styles_used.add(key)
        return _value(self._styles.get(key), "name") or key


def _page(section: Element) -> str:
    def inches(path: str, *attributes: str) -> list[str]:
        values = [_value(section, path, attribute) for attribute in attributes]
        # A length may also carry its own unit, as "2cm" does.
        return [f"{int(v) / _TWIPS_PER_INCH:.3g}in" if v.isdigit() else v for v in values if v]

    margins = inches("pgMar", "top", "right", "bottom", "left")
    columns = _value(section, "cols", "num")
    facts = [
        " x ".join(inches("pgSz", "w", "h")),
        _value(section, "pgSz", "orient"),
        margins and f"margins {' '.join(margins)}",
        columns not in ("", "1") and f"{columns} columns",
    ]
    return with_facts("Page setup", facts)


def _run_facts(properties: Element | None) -> list[str]:
    if properties is None:
        return []
    facts = [
        fact
        for tag, fact in _SWITCHES.items()
        if properties.find("{*}" + tag) is not None
        and _value(properties, tag) not in ("0", "false", "off", "none")
    ]
    if style := _value(properties, "rStyle"):
        facts.append(f"style {style}")
    if font := _value(properties, "rFonts", "ascii"):
        facts.append(font)
    if (half_points := _value(properties, "sz")).isdigit():
        facts.append(f"{int(half_points) / 2:g} pt")
    if (colour := _value(properties, "color")) not in ("", "auto"):
        facts.append(f"colour #{colour}")
    if (highlight := _value(properties, "highlight")) not in ("", "none"):
        facts.append(f"{highlight} highlight")
    return facts


def _find(parent: Element, *names: str) -> Iterator[Element]:
    """Yield the outermost elements with these names, through wrappers such as content controls."""
    for child in parent.findall("*"):
        if _name(child) in names:
            yield child
        elif _name(child) != "Fallback":
            yield from _find(child, *names)


def _joined(blocks: Iterator[tuple[str, str]], separator: str) -> tuple[str, str]:
    pairs = list(blocks)
    return "\n".join(w for w, _ in pairs if w), separator.join(d for _, d in pairs if d)


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(parent: Element | None, path: str, attribute: str = "val") -> str:
    found = None if parent is None else parent.find("{*}" + path)
    return "" if found is None else str(found.get(qn(f"w:{attribute}"), ""))
