"""CSV and its kin. Regular files go through pyarrow; irregular ones are read row by row."""

import csv
import gzip
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from contrastkit.config.spec import DatasetSpec
from contrastkit.config.text import clean, decode
from contrastkit.data import numbers
from contrastkit.data.grid import (
    FOOTER_ROWS,
    TOTAL_WORDS,
    Header,
    find_header,
    first_word,
    is_blank,
    proven_marks,
    table_from_grid,
)
from contrastkit.data.table import Coded, Request, Table, from_arrow
from contrastkit.errors import InputError, counted, quote
from contrastkit.results.recipe import Layout

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_HEAD_BYTES = 1 << 19
_HEAD_ROWS = 150
_TEXT = pa.dictionary(pa.int32(), pa.string())
_ENCODING_NAMES = {"cp1252": "Windows-1252", "utf_16": "UTF-16"}


class Head(NamedTuple):
    """The top of the file, split at one delimiter."""

    delimiter: str
    rows: list[list[str]]
    header: Header

    @property
    def data(self) -> list[list[str]]:
        return self.rows[self.header.first_data_row :]

    def merit(self) -> tuple[int, bool, bool, bool, int, int]:
        width = len(self.header.names)
        fitting = sum(len(row) >= width and is_blank(row[width:]) for row in self.data)
        regular = 2 * fitting >= sum(map(bool, self.data))
        splits = width > 1 and self.delimiter != " "
        header = self.header
        return header.matches, regular, splits, header.textual, -header.row, width * splits


def read_delimited(path: Path, spec: DatasetSpec, request: Request) -> Table:
    raw = path.read_bytes()
    if path.suffix.lower() == ".gz":
        raw = gzip.decompress(raw)
    text, encoding = decode(_whole_lines(raw), spec.encoding)
    if "\0" in text:
        raise InputError(
            "is not plain text. If it is a workbook or a statistics file, give it its usual "
            "ending (.xlsx, .sav, ...); if it is UTF-16 text, set `encoding: utf-16-le`."
        )
    csv.field_size_limit(1 << 30)
    # A longer row count lets a stated header stand far down.
    head = _find_head(text, spec, request, _HEAD_ROWS + (spec.header_row or 0))
    if encoding not in ("utf_8", "ascii"):
        text, encoding = decode(raw, spec.encoding)
        raw = text.encode()
    table = _read_regular(path.name, raw, text, head, spec, request)
    if table is None:
        if encoding in ("utf_8", "ascii"):
            text, encoding = decode(raw, spec.encoding)
        table = _read_irregular(path.name, text, head, request)
    table.layout = table.layout._replace(encoding=encoding)
    if head.delimiter != "," and not spec.delimiter and len(head.header.names) > 1:
        table.notes.insert(0, f"Columns are separated by {DELIMITERS[head.delimiter]}.")
    if encoding in _ENCODING_NAMES and not spec.encoding:
        table.notes.insert(0, f"The text was read as {_ENCODING_NAMES[encoding]}.")
    return table


def _whole_lines(raw: bytes) -> bytes:
    end = raw.find(b"\n", _HEAD_BYTES)
    # An even length keeps UTF-16 characters whole.
    return raw if end < 0 else raw[: end + end % 2]


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_head(text: str, spec: DatasetSpec, request: Request, count: int) -> Head:
    top = "".join(islice(io.StringIO(text, newline=""), 10 * count))
    present = [mark for mark in DELIMITERS if mark in top and mark != " "]
    starts_quoted = all(line[:1] in '"' for line in top.splitlines()[:count])
    heads = []
    for delimiter in [spec.delimiter] if spec.delimiter else dict.fromkeys([*present, ";", " "]):
        rows = list(islice(_rows(top, delimiter), count))
        header = find_header(rows, request, spec.header_row)
        if starts_quoted and _has_row_names(rows, header):
            header = header._replace(names=["", *header.names])
        heads.append(Head(delimiter, rows, header))
        if delimiter in present and heads[-1].header.matches == request.size > 1:
            break
    return max(heads, key=Head.merit)


def _has_row_names(rows: list[list[str]], header: Header) -> bool:
    """R's write.table starts each row with its number, and gives that column no name."""
    data = [row for row in rows[header.first_data_row :] if row]
    numbered = {row[0] for row in data if len(row) == len(header.names) + 1 and row[0].isdecimal()}
    return len(numbered) == len(data) > 1 and not all(row[-1] == "" for row in data)


def _read_irregular(source: str, text: str, head: Head, request: Request) -> Table:
    grid: list[list[str]] = []
    # Spaces after a closing quote are harmless, but a strict reader would stop at them.
    text = re.sub(
        rf'(?<=[^"\s{re.escape(head.delimiter)}]") +(?=[,;\t|]|\r?$)', "", text, flags=re.M
    )
    try:
        for row in _rows(text, head.delimiter, strict=True):
            grid.append(row)
    except csv.Error:
        raise InputError(
            f"has a stray quotation mark in row {len(grid) + 1}, so the rows after it cannot be "
            'told apart. Close it, or double it ("") if it is part of the text.'
        ) from None
    names = head.header.names
    width = max((i + 1 for i, name in enumerate(names) if name), default=0)
    short = spanning = 0
    for number, row in enumerate(
        grid[head.header.first_data_row :], head.header.first_data_row + 1
    ):
        if not is_blank(row[len(names) :]):
            raise InputError(
                f"has {len(row)} values in row {number}, but {len(names)} column names; the last "
                f"value is {quote(row[-1])}. Quote any value that holds a {quote(head.delimiter)}, "
                "name every column, or set `delimiter`."
            )
        short += len(row) < width and not is_blank(row)
        if short and head.delimiter == " ":
            raise InputError(
                f"has only {len(row)} values in row {number}, and with spaces between values it "
                "is unclear which is missing. Write NA in its place."
            )
        several_lines = [cell for cell in row if "\n" in cell]
        spanning += bool(several_lines)
        if any(_swallows_rows(cell, head.delimiter, width) for cell in several_lines):
            raise InputError(
                f"has a quotation mark in row {number} that is not closed until a later row, so "
                "the rows between would be lost. Close it, or remove it."
            )
    layout = Layout("text", delimiter=head.delimiter)
    table = table_from_grid(source, grid, head.header, request, layout)
    if spanning:
        table.notes.append(f"Quoted text runs over several lines in {counted(spanning, 'row')}.")
    if short:
        table.notes.append(f"{counted(short, 'row')} ended early; the rest was read as blank.")
    return table


def _swallows_rows(cell: str, delimiter: str, width: int) -> bool:
    """Whether a cell's inner lines are shaped like rows of the table, and not like prose."""
    inner = cell.splitlines()[1:-1]
    like_rows = all(line.count(delimiter) == width - 1 for line in inner)
    return width > 1 and bool(inner) and like_rows and f"{delimiter} " not in cell


def _number_types(
    head: Head, wanted: dict[int, bool], spec: DatasetSpec
) -> tuple[dict[int, Any], str]:
    """The columns whose top rows leave no doubt about their numbers, and their decimal mark."""
    proven = proven_marks(head.data)
    types, marks = {}, set()
    for position in (position for position, as_numbers in wanted.items() if as_numbers):
        cells = {clean(row[position]) for row in head.data if position < len(row)}
        cells -= set(numbers.MISSING_WORDS)
        if not any("." in cell or "," in cell for cell in cells):
            types[position] = pa.int64()
            continue
        try:
            marks.add(spec.decimal or numbers.decimal_mark(cells, head.delimiter, proven))
            types[position] = pa.float64()
        except numbers.UnclearMarkError:
            continue
    return (types, next(iter(marks), ".")) if len(marks) < 2 else ({}, ".")


def _read_regular(
    source: str, raw: bytes, top: str, head: Head, spec: DatasetSpec, request: Request
) -> Table | None:
    """None unless the file has one row on each line, all of one width."""
    header, delimiter = head.header, head.delimiter
    wanted = request.select(header.names)
    spaced_quotes = (
        delimiter == " " or f'{delimiter} "' in top[:_HEAD_BYTES] or '\n "' in top[:_HEAD_BYTES]
    )
    broken_lines = any("\n" in cell or "\r" in cell for row in head.rows for cell in row)
    if not wanted or not head.data or spaced_quotes or broken_lines or b"\n" not in raw:
        return None
    if max(map(len, head.data)) != len(header.names):
        return None
    last_lines = raw[-1 << 16 :].decode(errors="replace").splitlines()[-FOOTER_ROWS:]
    has_totals = TOTAL_WORDS & set(map(first_word, _rows("\n".join(last_lines), delimiter)))
    if has_totals and not request.is_text(header.names[0]):
        return None
    # A file that ends within its top rows is parsed whole by the careful route.
    types, mark = _number_types(head, wanted, spec) if len(head.rows) >= _HEAD_ROWS else ({}, ".")
    arrow = _parse(raw, head, wanted, types, mark)
    if types and (arrow is None or (not spec.decimal and _hides_thousands(arrow, head, types))):
        arrow, mark = _parse(raw, head, wanted, {}, "."), "."
    if arrow is None:
        return None
    count = arrow.num_rows
    if (
        b'"' in raw
        and raw.count(b"\n") + (not raw.endswith(b"\n")) != header.first_data_row + count
    ):
        return None
    columns = {position: from_arrow(arrow[str(position)], wanted[position]) for position in wanted}
    first = header.first_data_row + 1
    layout = Layout("text", delimiter=delimiter, skip=header.first_data_row, decimal=mark)
    row_numbers = np.arange(first, first + count, dtype=np.int32)
    marks = proven_marks(head.data)
    table = Table(source, header.names, columns, row_numbers, layout, header.notes(), marks)
    return _without_blank_rows(table, raw, delimiter)


def _hides_thousands(arrow: Any, head: Head, types: dict[int, Any]) -> bool:
    """Whether a column that starts like 1.020 and 1.350 goes on to a value like 950."""
    for position in (position for position, kind in types.items() if kind == pa.float64()):
        if not numbers.proofs(clean(row[position]) for row in head.data if position < len(row)):
            values = np.abs(arrow[str(position)].to_numpy())
            if ((values >= 100) & (values == np.round(values))).any():
                return True
    return False


def _parse(
    raw: bytes, head: Head, wanted: dict[int, bool], types: dict[int, Any], mark: str
) -> Any:
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(raw),
            pyarrow.csv.ReadOptions(
                skip_rows=head.header.first_data_row,
                column_names=[str(position) for position in range(len(head.header.names))],
                block_size=1 << 22,
            ),
            pyarrow.csv.ParseOptions(delimiter=head.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                include_columns=[str(position) for position in wanted],
                column_types={str(position): types.get(position, _TEXT) for position in wanted},
                null_values=list(numbers.MISSING_WORDS),
                decimal_point=mark,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _without_blank_rows(table: Table, raw: bytes, delimiter: str) -> Table | None:
    """An empty line is no row, but one that is blank only in our columns is a row left out."""
    blank = np.ones(len(table.row_numbers), bool)
    for content in (column.content for column in table.columns.values()):
        if isinstance(content, Coded):
            if "" not in content.values:
                return table
            blank &= np.array([value == "" for value in content.values])[content.codes]
        else:
            blank &= np.isnan(content)
        if not blank.any():
            return table
    ends = np.concatenate([[-1], np.flatnonzero(np.frombuffer(raw, np.uint8) == 10), [len(raw)]])
    if table.row_numbers[-1] >= len(ends):  # Some lines end in a bare carriage return.
        return None
    filler = f'{delimiter} \t\r"'.encode()
    for row in np.flatnonzero(blank):
        line = table.row_numbers[row]
        blank[row] = not raw[ends[line - 1] + 1 : ends[line]].strip(filler)
    table.keep_rows(np.flatnonzero(~blank))
    return table
