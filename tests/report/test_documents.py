import csv
import re
import shutil
import subprocess

import docx
import openpyxl
import pypdf
import pytest
from support import nine

from contrastkit.report.pdf import to_pdf


def test_csv_labels_stay_text_and_numbers_stay_numbers(odd):
    with (odd / "a" / "tables" / "descriptives.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["level"] for row in rows[1:4]] == ["'=1+1", "'@x", "-5"]
    assert rows[0]["outcome"] == "'+y"
    assert re.search(r",-\d+\.\d+,", (odd / "a" / "tables" / "coefficients.csv").read_text("utf-8"))


def test_the_workbook_holds_every_table_and_no_formula(odd, labels):
    book = openpyxl.load_workbook(odd / "a" / "tables.xlsx")
    assert set(book.sheetnames) == {path.stem for path in (odd / "a" / "tables").iterdir()}
    assert [cell.value for cell in book["descriptives"]["C"][1:]] == labels
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}


def test_word_has_real_tables_and_described_figures(odd, labels):
    document = docx.Document(odd / "a" / "report.docx")
    assert [row.cells[0].text for row in document.tables[0].rows[1:]] == labels
    assert all(shape._inline.docPr.get("descr") for shape in document.inline_shapes)
    assert len(document.inline_shapes) >= 6
    assert any(p.text.startswith("We fitted a linear regression") for p in document.paragraphs)


def test_the_pdf_has_bookmarks_page_numbers_and_repeated_headers(odd):
    pdf = pypdf.PdfReader(odd / "a" / "report.pdf")
    pages = [page.extract_text() for page in pdf.pages]
    assert all(title in str(pdf.outline) for title in ("Verdict", "Each scheme", "helmert"))
    assert all(re.search(rf"\b{number}\s*$", text) for number, text in enumerate(pages, 1))
    assert sum("Difference" in text and "Comparison" in text for text in pages) > 1
    assert "<script>alert(1)</script>" in "".join(pages)
    assert (
        "this file holds" in pypdf.PdfReader(odd / "items" / "report.pdf").pages[0].extract_text()
    )


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")
def test_nothing_in_the_pdf_leaves_the_margins_and_numbers_line_up(odd):
    def words(*options):
        xml = subprocess.check_output(
            ["pdftotext", "-bbox", *options, odd / "a" / "report.pdf", "-"], text=True
        )
        found = re.findall(r'xMin="(\S+)" yMin="\S+" xMax="(\S+)" yMax="(\S+)">([^<]*)', xml)
        return [
            (float(left), float(right), float(bottom), text)
            for left, right, bottom, text in found
            if text.strip()
        ]

    assert [w for w in words() if w[0] < 40 or w[1] > 555 or w[2] > 825] == []
    page = words("-f", "2", "-l", "2")
    edge = next(right for _, right, _, text in page if text == "n")
    assert sum(text.strip() == "12" and abs(right - edge) < 2 for _, right, _, text in page) == 12


def test_the_pdf_fetches_nothing_and_reports_missing_glyphs(tmp_path):
    (tmp_path / "x.css").write_text("body::after { content: 'fetched' }")
    pdf, warnings = to_pdf(
        f'<link rel="stylesheet" href="{(tmp_path / "x.css").as_uri()}">\U00050000'
    )
    (tmp_path / "x.pdf").write_bytes(pdf)
    assert "fetched" not in pypdf.PdfReader(tmp_path / "x.pdf").pages[0].extract_text()
    assert any("no installed font" in warning for warning in warnings)


def test_the_report_runs_in_order_and_marks_shared_comparisons():
    result = nine(schemes=["dummy", "r.helmert", "forward_difference"])
    html = result.to_html()
    ids = [
        "verdict",
        "o1-data",
        "o1-results",
        "o1-schemes",
        "o1-across",
        "o1-methods",
        "provenance",
    ]
    assert re.findall(r'<h[23] id="([^"]+)"(?! class)', html) == ids
    assert "≡ b - a</th><td>4.00</td><td>2.00</td><td>-4.00</td>" in html
    assert "c: 6.33 + 2 × 2.33 = 11.00" in html
    assert "would print R² = .942" in html  # 1 - 30 / 513
    assert result._repr_html_().startswith("<iframe")
