"""PDFs: the text, links, comments and form fields of each page, and how the page looks."""

import ctypes
from collections.abc import Callable
from contextlib import closing
from functools import partial

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from skillgrid.documents.document import MAX_PICTURE_SIDE_PIXELS, Unreadable
from skillgrid.documents.draft import Draft, with_facts
from skillgrid.kit.text import count

_TICKED_FIELDS = {raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON}


def read(data: bytes, draft: Draft) -> None:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise Unreadable("needs a password") from None
        raise ValueError("it is damaged, has no pages, or is another kind of file") from None
    with closing(pdf):
        pdf.init_forms()
        facts = [
            f"{key.lower()} {value!r}"
            for key in ("Title", "Author", "Subject")
            if (value := _string(raw.FPDF_GetMetaText, pdf, key.encode()))
        ]
        draft.describe(with_facts(f"PDF of {count(len(pdf), 'page')}", facts))
        for bookmark in pdf.get_toc():
            draft.describe(f"Bookmark: {_string(raw.FPDFBookmark_GetTitle, bookmark)}")
        has_words = False
        for number, page in enumerate(pdf, 1):
            with closing(page):
                if _read_page(pdf, page, number, draft):
                    has_words = True
                elif raw.FPDFPage_CountObjects(page) > 0:
                    # Words may be drawn or scanned, and a check must not take them for absent.
                    draft.gap = "has a page that is only a picture"
        draft.has_text = has_words or not draft.gap


def _read_page(pdf: pdfium.PdfDocument, page: pdfium.PdfPage, number: int, draft: Draft) -> bool:
    """Add a page to the draft, and return whether it has a text layer."""
    # PDFium joins a word that a hyphen splits across lines, and leaves a mark for the hyphen.
    words: str = page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\ufffe", "-")
    width, height = page.get_size()
    images = sum(1 for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    facts = [
        f"{width:.0f} x {height:.0f} pt",
        page.get_rotation() and f"rotated {page.get_rotation()} degrees",
        images and count(images, "image"),
        not words.strip() and "no text layer",
    ]
    draft.describe(with_facts(f"## Page {number}", facts))
    draft.add_text(words)
    draft.describe(words)
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        _read_annotation(pdf, annotation, draft)
        raw.FPDFPage_CloseAnnot(annotation)
    draft.add_picture(f"page {number}", partial(_render, page))
    return bool(words.strip())


def _read_annotation(pdf: pdfium.PdfDocument, annotation: object, draft: Draft) -> None:
    match raw.FPDFAnnot_GetSubtype(annotation):
        case raw.FPDF_ANNOT_WIDGET if pdf.formenv:
            name = _string(raw.FPDFAnnot_GetFormFieldName, pdf.formenv, annotation)
            value = _string(raw.FPDFAnnot_GetFormFieldValue, pdf.formenv, annotation)
            if raw.FPDFAnnot_GetFormFieldType(pdf.formenv, annotation) in _TICKED_FIELDS:
                ticked = raw.FPDFAnnot_IsChecked(pdf.formenv, annotation)
                value = f"ticked ({value})" if ticked else "not ticked"
            else:
                draft.add_text(value)
            draft.describe(f"Form field {name!r}: {value or '(empty)'}")
        case raw.FPDF_ANNOT_LINK:
            action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
            if size := raw.FPDFAction_GetURIPath(pdf, action, None, 0):
                address = ctypes.create_string_buffer(size)
                raw.FPDFAction_GetURIPath(pdf, action, address, size)
                draft.describe(f"Link: {address.value.decode(errors='replace')}")
        case raw.FPDF_ANNOT_POPUP:
            pass  # It repeats the comment that it belongs to.
        case _:
            words = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            draft.add_labelled("Annotation", words)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """Call a function of PDFium's that gives the size of a string, and then fills a buffer."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", errors="replace")


def _render(page: pdfium.PdfPage) -> Image.Image:
    # Half a pixel less, as the size is rounded up.
    scale = (MAX_PICTURE_SIDE_PIXELS - 0.5) / max(page.get_size())
    image: Image.Image = page.render(scale=scale).to_pil()
    return image
