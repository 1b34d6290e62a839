import warnings
import zipfile

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
from support import NINE, analyse_file, groups_of, refusal

CODED = pd.DataFrame({"g": [3.0] * 3 + [1.0] * 3 + [2.0] * 3, "y": NINE.y.astype(float)})
LABELS = {1: "small", 2: "medium", 3: "large"}
IN_CODE_ORDER = [("small", 3, 6), ("medium", 3, 11), ("large", 3, 2)]
PLAIN = [("a", 3, 2), ("b", 3, 6), ("c", 3, 11)]


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_value_and_variable_labels(tmp_path, kind):
    path, write = tmp_path / f"d.{kind}", getattr(pyreadstat, f"write_{kind}")
    write(CODED, path, column_labels={"y": "tooth length"}, variable_value_labels={"g": LABELS})
    outcome, _ = analyse_file(path)
    assert groups_of(outcome) == IN_CODE_ORDER
    assert "Mean tooth length" in outcome.tables.coefficients[1].interpretation
    reordered = analyse_file(path, {"levels": {"g": ["large", "Medium", 1]}})[0]
    assert [mean for *_, mean in groups_of(reordered)] == [2, 11, 6]


def test_user_missing_codes_and_shared_labels(tmp_path):
    frame = pd.concat([CODED, pd.DataFrame({"g": [9, 1], "y": [5, -99]})])
    labels = {"g": {1: "other", 2: "other", 3: "large", 9: "refused"}, "y": {-99: "refused"}}
    pyreadstat.write_sav(
        frame,
        tmp_path / "d.sav",
        variable_value_labels=labels,
        missing_ranges={"g": [9], "y": [-99]},
    )
    outcome, notes = analyse_file(tmp_path / "d.sav")
    assert groups_of(outcome) == [("other (1)", 3, 6), ("other (2)", 3, 11), ("large", 3, 2)]
    assert 'declares -99 as missing in "y"' in " ".join(notes)
    assert "empty_level" not in {finding.kind for finding in outcome.tables.findings}


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(NINE, tmp_path / "d.xpt")
    assert groups_of(analyse_file(tmp_path / "d.xpt")[0]) == PLAIN


@pytest.mark.parametrize("kind", ["rds", "parquet"])
def test_category_order(tmp_path, kind):
    frame = CODED.assign(g=pd.Categorical(CODED.g.map(LABELS), [*LABELS.values(), "ghost"]))
    path = tmp_path / f"d.{kind}"
    with warnings.catch_warnings(action="ignore"):
        frame.to_parquet(path) if kind == "parquet" else rdata.write_rds(path, frame)
    outcome, _ = analyse_file(path)
    assert groups_of(outcome) == IN_CODE_ORDER
    assert any("ghost" in finding.message for finding in outcome.tables.findings)


def workbook(path, sheets, merged=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(path)
    return path


ROWS = [["g", "y"], *NINE.to_numpy().tolist()]


def test_the_sheet_with_the_columns_is_found(tmp_path):
    rows = [["A title"], [], *([g, str(y) if g == "b" else y] for g, y in ROWS)]
    path = workbook(tmp_path / "d.xlsx", {"Notes": [["read me"]], "Data": rows}, ["A4:A6"])
    outcome, notes = analyse_file(path)
    assert groups_of(outcome) == PLAIN
    assert 'sheet "Data"' in notes[0]


def test_two_such_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "d.xlsx", {"raw": ROWS, "clean": ROWS[:7]})
    assert '"raw", "clean"' in refusal(analyse_file, path)
    assert groups_of(analyse_file(path, {"sheet": "Clean"})[0]) == PLAIN[:2]


def test_an_error_cell_is_not_taken_for_blank(tmp_path):
    path = workbook(tmp_path / "d.xlsx", {"s": [*ROWS, ["a", "#DIV/0!"]]})
    assert 'row 11, column "y": "#DIV/0!"' in refusal(analyse_file, path)


def test_open_document(tmp_path):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        return (
            "<table:table-cell "
            f'office:value-type="{kind}"><text:p>{value}</text:p></table:table-cell>'
        )

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    with zipfile.ZipFile(tmp_path / "d.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr(
            "content.xml",
            "<office:spreadsheet><table:table "
            f'table:name="s">{rows}</table:table></office:spreadsheet>',
        )
    assert groups_of(analyse_file(tmp_path / "d.ods")[0]) == PLAIN


@pytest.mark.parametrize(
    "ending", ["xlsx", "xls", "sav", "dta", "sas7bdat", "rds", "parquet", "csv.gz"]
)
def test_a_damaged_file_gets_a_message(tmp_path, ending):
    (tmp_path / f"d.{ending}").write_bytes(b"not what it seems")
    assert f"d.{ending} cannot be read" in refusal(analyse_file, tmp_path / f"d.{ending}")
