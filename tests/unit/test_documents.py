"""Reading the documents that models make."""

import asyncio
import os
import subprocess
import sys
from base64 import b64decode
from datetime import date, datetime
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx as python_docx
import pptx as python_pptx
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image as SheetImage
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from skillgrid.documents import child, formulas
from skillgrid.documents.document import Kind, Unreadable, kind_of
from skillgrid.documents.reader import DocumentLimits, DocumentReader
from tests.support.documents import docx, pdf, png, pptx, saved, scanned_pdf, workbook, xlsx

INCH = 914_400


def read(kind, data, *, with_pictures=True):
    limits = {"max_chars": 100_000, "max_memory_bytes": 2**30}
    return child.read(kind, data, with_pictures=with_pictures, **limits)


def read_in_child(kind, data, **limits):
    reader = DocumentReader(DocumentLimits(**limits))
    return asyncio.run(reader.read(kind, data, with_pictures=True))


def described(kind, data) -> list[str]:
    return read(kind, data).described.splitlines()


def decoded(picture) -> Image.Image:
    return Image.open(BytesIO(b64decode(picture.url.partition(",")[2])))


def rewritten(data: bytes, part: str, old: bytes, new: bytes) -> bytes:
    buffer = BytesIO()
    with ZipFile(BytesIO(data)) as source, ZipFile(buffer, "w", ZIP_DEFLATED) as target:
        assert old in source.read(part)
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, content.replace(old, new) if name == part else content)
    return buffer.getvalue()


def by_xlsxwriter(write) -> bytes:
    buffer = BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        write(book.add_worksheet())
    return buffer.getvalue()


def test_kind_goes_by_the_extension_in_any_case():
    paths = ["a/B.XLSX", "b.xlsm", "c.docx", "d.pptx", "e.pdf", "f.Jpg", "g.xls", "pdf", "h.png/i"]
    kinds = [Kind.SPREADSHEET, Kind.SPREADSHEET, Kind.WORD, Kind.PRESENTATION, Kind.PDF, Kind.IMAGE]
    assert [kind_of(path) for path in paths] == [*kinds, None, None, None]


class TestSpreadsheets:
    def test_text_has_sheet_names_rows_and_formulas(self):
        rows = [["Item", "Cost"], ["Tea", 5], [None, 7.5], ["Total", "=SUM(B2:B3)"]]
        document = read(Kind.SPREADSHEET, xlsx(rows))
        assert document.text == "Sheet\nItem\tCost\nTea\t5\n\t7.5\nTotal\t12.5\n=SUM(B2:B3)"
        assert "A4: Total | B4: 12.5 (=SUM(B2:B3))" in document.described

    @pytest.mark.parametrize(
        ("formula", "shown"),
        [
            ("=0.1+0.2", "0.3"),
            ("=1/0", "#DIV/0!"),
            ("=Missing!A1", "#REF!"),
            ("=2>1", "TRUE"),
            ("=A1+1", "2024-02-01"),
            ('="NOSUCH("&1', "NOSUCH(1"),
            ("=IFERROR(1/0,7)", "7"),
            ("=NOSUCH(1)", "not calculated"),
            ("=IFERROR(NOSUCH(1),0)", "not calculated"),
            ("=B1", "not calculated"),
            ("=SUM(", "not calculated"),
            ("=[1]Other!A1", "not calculated"),
        ],
    )
    def test_formulas_are_calculated(self, formula, shown):
        lines = described(Kind.SPREADSHEET, xlsx([[date(2024, 1, 31), formula]]))
        assert f"A1: 2024-01-31 | B1: {shown} ({formula})" in lines
        assert ("gap in the calculator" in lines[0]) == (shown == "not calculated")

    def test_what_depends_on_a_gap_is_not_calculated(self):
        book = workbook([["=NOSUCH()", "=IFERROR(A1,0)", "=B1+1", "=1+1"]])
        book.active.title = "Bob's plan"
        assert read(Kind.SPREADSHEET, saved(book)).text.splitlines()[1] == "\t\t\t2"

    def test_a_crash_of_the_calculator_leaves_the_rest(self, monkeypatch):
        monkeypatch.setattr(formulas, "_calculate", lambda *_: os._exit(1))
        assert "A1: 4 | B1: not calculated (=A1)" in described(Kind.SPREADSHEET, xlsx([[4, "=A1"]]))

    def test_formulas_may_name_a_table(self):
        book = workbook([["Cost"], [2], [3], ["=SUM(Costs[Cost])"]])
        book.active.add_table(Table(displayName="Costs", ref="A1:A3"))
        assert "A4: 5 (=SUM(Costs[Cost]))" in described(Kind.SPREADSHEET, saved(book))

    def test_placeholders_are_not_taken_for_values(self):
        def write(sheet):
            sheet.write_row("A1", [3, "=A1*2", "=NOSUCH()"])
            sheet.write_formula("D1", "=A1*3", None, 1000)
            sheet.write_array_formula("A2:B2", "{=A1:B1+1}")
            sheet.write_dynamic_array_formula("A3", "=SEQUENCE(1,3)")

        lines = read(Kind.SPREADSHEET, by_xlsxwriter(write)).text.splitlines()
        # The second row is not calculated, so it has no words.
        assert lines[1:3] == ["3\t6\t\t9", "1\t2\t3"]

    def test_values_that_excel_stored_are_trusted(self):
        def write(sheet):
            sheet.write_formula("A1", "=NOSUCH()", None, 42)
            sheet.write_formula("B1", "=NOSUCH()", None, 0)

        data = rewritten(by_xlsxwriter(write), "xl/workbook.xml", b' fullCalcOnLoad="1"', b"")
        assert read(Kind.SPREADSHEET, data).text.splitlines()[1] == "42\t0"

    def test_today_is_the_day_of_saving_and_chance_repeats(self):
        buffer = BytesIO()
        with xlsxwriter.Workbook(buffer) as book:
            book.set_properties({"created": datetime.fromisoformat("2021-03-04")})
            book.add_worksheet().write_row("A1", ["=TODAY()", "=RAND()"])
        first, second = (read(Kind.SPREADSHEET, buffer.getvalue()) for _ in range(2))
        assert "A1: 2021-03-04 (=TODAY())" in first.described
        assert first == second

    def test_the_last_cell_of_a_sheet_costs_no_more_than_any_other(self):
        book = workbook([[1, "=XFD1048576*2"]])
        book.active["XFD1048576"] = 5
        document = read_in_child(Kind.SPREADSHEET, saved(book))
        assert document.text == "Sheet\n1\t10\n\t\t5\n=XFD1048576*2"

    def test_formatting_is_described(self):
        book = workbook([["Item", "Share"], ["Tea", 0.25], ["Jam", 0.75]])
        sheet = book.active
        for cell in sheet[1]:
            cell.font = Font(name="Arial", bold=True, color="FF0000")
            cell.fill = PatternFill("solid", fgColor="FFFF00")
        sheet["B2"].number_format = sheet["B3"].number_format = "0%"
        sheet["A2"].hyperlink = "https://example.com/tea"
        sheet["A3"].comment = Comment("Check this", "Ann")
        sheet.freeze_panes = "A2"
        sheet.merge_cells("A5:B5")
        sheet.column_dimensions["A"].width = 30
        chart = BarChart()
        chart.title = "Shares"
        chart.add_data(Reference(sheet, range_string="Sheet!B2:B3"))
        sheet.add_chart(chart)
        sheet.add_image(SheetImage(BytesIO(png())))
        book.create_sheet("Notes").sheet_state = "hidden"
        document = read(Kind.SPREADSHEET, saved(book))
        assert set(document.described.splitlines()) >= {
            *("Bold: A1:B1", "Font Arial: A1:B1", "Text colour #FF0000: A1:B1"),
            *("Fill #FFFF00: A1:B1", "Number format '0%': B2:B3", "Frozen panes at: A2"),
            *("Merged: A5:B5", "Column widths: A 30", "Link at A2: https://example.com/tea"),
            *("Comment at A3: Check this", "Chart [column, legend]", "  Title: Shares"),
            *("  Series: values (='Sheet'!$B$2:$B$3)", "## Sheet 'Notes' [hidden]"),
        }
        assert [each.title for each in document.pictures] == ["sheet Sheet, picture 1"]


class TestWordDocuments:
    def test_text_has_only_the_documents_words(self):
        assert read(Kind.WORD, docx("Grüße", "", "a\tb")).text == "Grüße\na\tb"

    def test_structure_is_described(self):
        made = python_docx.Document()
        made.add_heading("Plan", 1)
        run = made.add_paragraph("Due ").add_run("today")
        run.bold = True
        made.add_comment(run, "Really?", author="Ann")
        for cell, words in zip(made.add_table(1, 2).rows[0].cells, ["Tea", "5"], strict=True):
            cell.text = words
        made.add_picture(BytesIO(png()))
        made.sections[0].footer.paragraphs[0].text = "Confidential"
        document = read(Kind.WORD, saved(made))
        assert document.text == "Plan\nDue today\nTea\t5\nConfidential"
        for words in [
            *("Plan [heading 1]", "Due «today» [bold]", "| Tea | 5 |", "[picture 1]"),
            *("Footer: Confidential", "Comment 0 [Ann]: Really?", "8.5in x 11in"),
        ]:
            assert words in document.described
        assert decoded(document.pictures[0]).getpixel((0, 0)) == (255, 0, 0)

    def test_text_reads_as_if_tracked_changes_were_accepted(self):
        made = python_docx.Document()
        made.element.body.insert(
            0,
            parse_xml(
                f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p><w:r><w:t>Pay in </w:t></w:r>"
                '<w:del w:author="Ann"><w:r><w:delText>30</w:delText></w:r></w:del>'
                '<w:ins w:author="Ann"><w:r><w:t>60</w:t></w:r></w:ins>'
                "</w:p></w:sdtContent></w:sdt>"
            ),
        )
        document = read(Kind.WORD, saved(made))
        assert document.text == "Pay in 60"
        assert "Pay in «30» [deleted by Ann]«60» [inserted by Ann]" in document.described


class TestPresentations:
    def test_slides_are_numbered_only_in_the_description(self):
        document = read(Kind.PRESENTATION, pptx("One", "Two"))
        assert document.text == "One\nTwo"
        assert "## Slide 2 [layout 'Title Only']" in document.described

    def test_groups_tables_charts_and_notes_are_read(self):
        deck = python_pptx.Presentation()
        slide = deck.slides.add_slide(deck.slide_layouts[6])
        box = slide.shapes.add_group_shape().shapes.add_textbox(0, 0, INCH, INCH)
        box.text = "Grouped"
        box.text_frame.paragraphs[0].runs[0].font.bold = True
        slide.shapes.add_table(1, 1, 0, 0, INCH, INCH).table.cell(0, 0).text = "Cell"
        data = CategoryChartData()
        data.categories = ["Q1", "Q2"]
        data.add_series("Sales", [3, 4])
        slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, INCH, INCH, data)
        slide.notes_slide.notes_text_frame.text = "Smile"
        document = read(Kind.PRESENTATION, saved(deck))
        assert document.text == "Grouped\nCell\nSales\tQ1\tQ2\nSmile"
        for words in ["Grouped [bold]", "| Cell |", "[pie", "values 3, 4", "Speaker notes: Smile"]:
            assert words in document.described

    def test_a_repeated_picture_is_shown_once_and_a_broken_one_is_left_out(self):
        deck = python_pptx.Presentation()
        for colour in ["red", "red", "blue"]:
            shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
            shapes.add_picture(BytesIO(png(colour)), 0, 0)
        data = rewritten(saved(deck), "ppt/media/image2.png", b"PNG", b"EMF")
        document = read(Kind.PRESENTATION, data)
        assert [each.title for each in document.pictures] == ["slide 1, picture 1"]
        assert document.pictures_left_out == 1
        assert "same as slide 1, picture 1" in document.described


class TestPdfs:
    def test_pages_are_read_and_the_first_eight_are_shown(self):
        document = read(Kind.PDF, pdf("Café", *"23456789"))
        assert document.text == "\n".join(["Café", *"23456789"])
        assert "## Page 9 [612 x 792 pt]\n9" in document.described
        assert [each.title for each in document.pictures] == [f"page {n}" for n in range(1, 9)]
        assert document.pictures_left_out == 1
        assert decoded(document.pictures[0]).height == 1024

    def test_a_scan_has_no_text_and_a_blank_page_has_empty_text(self):
        scan = read(Kind.PDF, scanned_pdf(), with_pictures=False)
        assert (scan.text, scan.pictures, scan.pictures_left_out) == (None, [], 1)
        assert read(Kind.PDF, pdf(""), with_pictures=False).text == ""

    def test_form_fields_and_links_are_read(self):
        widget = "/Subtype /Widget /Rect [0 0 99 20]"
        annotations = (
            f"<< {widget} /FT /Tx /T (name) /V (Ann) >> "
            f"<< {widget} /FT /Btn /T (agreed) /V /Yes /AS /Yes /AP << /N << /Yes 5 0 R >> >> >> "
            "<< /Subtype /Link /Rect [0 0 9 9] /A << /S /URI /URI (https://example.com) >> >>"
        )
        data = pdf("Form", catalog="/AcroForm << /Fields [] >>", page=f"/Annots [{annotations}]")
        document = read(Kind.PDF, data)
        assert document.text == "Form\nAnn"
        assert document.described.splitlines()[-3:] == [
            "Form field 'name': Ann",
            "Form field 'agreed': ticked (Yes)",
            "Link: https://example.com",
        ]

    def test_a_password_is_named_as_the_cause(self):
        key = f"<{'00' * 32}>"
        lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O {key} /U {key} >>"
        with pytest.raises(Unreadable, match=r"^needs a password$"):
            read(Kind.PDF, pdf("Secret", trailer=lock))


class TestImages:
    @pytest.mark.parametrize("name", ["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF"])
    def test_an_image_is_shrunk(self, name):
        document = read(Kind.IMAGE, saved(Image.new("RGB", (2048, 64), "red"), name))
        assert (document.text, document.described) == (None, f"{name} image, 2048 x 64 pixels")
        assert (document.pictures[0].title, decoded(document.pictures[0]).size) == ("", (1024, 32))

    @pytest.mark.parametrize(
        ("mode", "colour", "shown"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 0x8000, 128)]
    )
    def test_an_image_looks_as_it_would_on_a_page(self, mode, colour, shown):
        document = read(Kind.IMAGE, saved(Image.new(mode, (4, 4), colour), "PNG"))
        assert decoded(document.pictures[0]).getpixel((0, 0)) == (shown, shown, shown)

    def test_a_huge_image_is_refused(self, monkeypatch):
        monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
        with pytest.raises(Unreadable, match="has too many pixels"):
            read(Kind.IMAGE, png())


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (Kind.SPREADSHEET, "a spreadsheet: it is not a zip file"),
        (Kind.WORD, "a Word document: it is not a zip file"),
        (Kind.PRESENTATION, "a presentation: it is not a zip file"),
        (Kind.PDF, "a PDF: it is damaged, has no pages, or is another kind of file"),
        (Kind.IMAGE, "an image: it is not a PNG, JPEG, GIF, WebP, BMP or TIFF file"),
    ],
)
def test_text_under_a_documents_name_is_unreadable(kind, cause):
    with pytest.raises(Unreadable) as caught:
        read(kind, b"name,cost\n")
    assert str(caught.value) == f"could not be read as {cause}"


@pytest.mark.parametrize(
    ("kind", "data"),
    [(Kind.SPREADSHEET, docx), (Kind.WORD, pptx), (Kind.PRESENTATION, docx)],
)
def test_another_kind_of_office_file_is_refused_in_the_same_words_each_time(kind, data):
    with pytest.raises(Unreadable, match=f"^could not be read as a {kind}: ") as caught:
        read(kind, data("Hello"))
    assert " at 0x" not in str(caught.value)


class TestChildProcess:
    @pytest.fixture
    def program(self, tmp_path, monkeypatch):
        """Have the reader start a shell script in the place of Python."""

        def use(script: str) -> None:
            path = tmp_path / "python"
            path.write_text(f"#!/bin/sh\n{script}\n")
            path.chmod(0o755)
            monkeypatch.setattr(sys, "executable", str(path))

        return use

    def test_it_gives_the_same_document(self):
        data = pdf("Hello")
        assert read_in_child(Kind.PDF, data) == read(Kind.PDF, data)

    def test_too_many_characters(self):
        with pytest.raises(Unreadable, match=r"^has more than 1,000 characters$"):
            read_in_child(Kind.WORD, docx("word " * 300), max_chars=1000)

    def test_a_zip_bomb(self):
        data = rewritten(docx("Hello"), "word/document.xml", b"Hello", b" " * 40 * 2**20)
        with pytest.raises(Unreadable, match=r"^needs more than 128 MiB of memory to read$"):
            read_in_child(Kind.WORD, data, max_memory_bytes=2**27)

    @pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits memory.")
    def test_too_much_memory(self):
        data = saved(Image.new("1", (9000, 9000)), "PNG")
        with pytest.raises(Unreadable, match="needs more than 128 MiB of memory"):
            read_in_child(Kind.IMAGE, data, max_memory_bytes=2**27)

    def test_too_much_time(self, program):
        program("/bin/sleep 600")
        with pytest.raises(Unreadable, match=r"^took more than 0\.1 seconds to read$"):
            read_in_child(Kind.PDF, bytes(2**20), max_seconds=0.1)

    def test_a_crash(self, program):
        program("kill -KILL $$")
        with pytest.raises(Unreadable, match="crashed"):
            read_in_child(Kind.PDF, bytes(2**20))

    def test_it_is_given_no_keys(self, program, monkeypatch):
        monkeypatch.setenv("OPENAI_API_KEY", "secret")
        program(r'echo "{\"unreadable\": \"key: $OPENAI_API_KEY.\"}"')
        with pytest.raises(Unreadable, match=r"^key: \.$"):
            read_in_child(Kind.PDF, b"")

    def test_cancelling_ends_it_and_frees_its_place(self, program, tmp_path):
        started = tmp_path / "pid"
        program(f"echo $$ > {started}.new; /bin/mv {started}.new {started}; /bin/sleep 600")

        async def cancel_and_read_again():
            reader = DocumentReader(DocumentLimits(), at_once=1)
            task = asyncio.create_task(reader.read(Kind.PDF, b"", with_pictures=False))
            while not started.exists():  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            with pytest.raises(ProcessLookupError):
                os.kill(int(started.read_text()), 0)
            program("""echo '{"text": "Hi", "described": "", "pictures": []}'""")
            return await reader.read(Kind.PDF, b"", with_pictures=False)

        assert asyncio.run(cancel_and_read_again()).text == "Hi"

    def test_the_server_loads_none_of_the_libraries(self):
        code = "import sys, skillgrid.documents.reader; print(*sys.modules)"
        loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
        assert {"PIL", "docx", "formualizer", "openpyxl", "pptx", "pypdfium2"}.isdisjoint(loaded)
