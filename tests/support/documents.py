"""Small documents, made with the libraries that models use."""

from io import BytesIO

from docx import Document
from openpyxl import Workbook
from PIL import Image
from pptx import Presentation


def saved(document, *arguments) -> bytes:
    buffer = BytesIO()
    document.save(buffer, *arguments)
    return buffer.getvalue()


def workbook(rows) -> Workbook:
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def xlsx(rows) -> bytes:
    """Return a workbook with one sheet, named "Sheet", whose formulas have no stored values."""
    return saved(workbook(rows))


def docx(*paragraphs: str) -> bytes:
    document = Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return saved(document)


def pptx(*slide_texts: str) -> bytes:
    deck = Presentation()
    for text in slide_texts:
        deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = text
    return saved(deck)


def pdf(*page_texts: str, catalog: str = "", page: str = "", trailer: str = "") -> bytes:
    """Return a PDF with a line of Latin-1 text a page. The keywords add to its dictionaries."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(page_texts)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(page_texts)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for text in page_texts:
        content = f"BT /F1 12 Tf 72 720 Td <{text.encode('latin-1').hex()}> Tj ET" if text else ""
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] {page} "
            f"/Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}"
    return f"{body}{table}{end}\n%%EOF\n".encode("latin-1")


def png(colour: str = "red", size: tuple[int, int] = (40, 30)) -> bytes:
    return saved(Image.new("RGB", size, colour), "PNG")


def scanned_pdf() -> bytes:
    """Return a PDF whose one page is a picture, with no text layer."""
    return saved(Image.new("RGB", (60, 80), "grey"), "PDF")
