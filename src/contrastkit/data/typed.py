"""Sources that know their columns' types: SPSS, Stata, SAS, Parquet and data frames."""

from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from contrastkit.config.spec import DatasetSpec
from contrastkit.config.text import clean
from contrastkit.data.table import Cell, Column, Request, Table, as_cell, from_arrow, from_cells
from contrastkit.errors import quote
from contrastkit.results.recipe import Layout

if TYPE_CHECKING:
    import pandas as pd

LABELLED = {".sav": "sav", ".zsav": "sav", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def typed_table(
    source: str, header: list[str], columns: dict[int, Column], rows: int, kind: str
) -> Table:
    return Table(source, header, columns, np.arange(1, rows + 1, dtype=np.int32), Layout(kind))


def read_labelled(path: Path, spec: DatasetSpec, request: Request) -> Table:
    import pyreadstat

    kind = LABELLED[path.suffix.lower()]
    read = getattr(pyreadstat, f"read_{kind}")
    options: dict[str, Any] = {"output_format": "dict", "encoding": spec.encoding}
    # Only a read that keeps SPSS's user-missing codes says which they are.
    _, meta = read(
        path, metadataonly=True, **options, **({"user_missing": True} if kind == "sav" else {})
    )
    header = [clean(name) for name in meta.column_names]
    wanted = request.select(header)
    names = [meta.column_names[position] for position in wanted]
    values, _ = read(path, usecols=names or meta.column_names[:1], **options)
    columns, notes = {}, []
    for (position, as_numbers), name in zip(wanted.items(), names, strict=True):
        column = columns[position] = from_arrow(
            pa.array(values[name], from_pandas=True), as_numbers
        )
        column.label = clean(meta.column_names_to_labels.get(name) or "")
        ranges = meta.missing_ranges.get(name, [])
        column.value_labels = _value_labels(meta.variable_value_labels.get(name, {}), ranges)
        if ranges:
            codes = ", ".join(_range_text(r["lo"], r["hi"]) for r in ranges)
            notes.append(f"The file declares {codes} as missing in {quote(name)}.")
    table = typed_table(path.name, header, columns, len(next(iter(values.values()), [])), kind)
    table.notes += notes
    return table


def _range_text(low: Cell, high: Cell) -> str:
    ends = [end if isinstance(end, str) else f"{end:g}" for end in (low, high)]
    return " to ".join(dict.fromkeys(ends))


def _value_labels(labels: dict[Any, str], missing: list[dict[str, Any]]) -> dict[Cell, str]:
    # Stata's labelled missing values (.a, .b) come as letters among the numbers.
    numeric = any(not isinstance(code, str) for code in labels)
    return {
        as_cell(code): clean(label)
        for code, label in labels.items()
        if not (numeric and isinstance(code, str))
        and not any(r["lo"] <= code <= r["hi"] for r in missing)
    }


def read_parquet(path: Path, spec: DatasetSpec, request: Request) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        names = file.schema_arrow.names
        header = [clean(name) for name in names]
        wanted = request.select(header)
        arrow = file.read([names[position] for position in wanted])
        columns = {
            position: from_arrow(arrow[names[position]], as_numbers, ordered=True)
            for position, as_numbers in wanted.items()
        }
        return typed_table(path.name, header, columns, file.metadata.num_rows, "parquet")


def from_frame(frame: "pd.DataFrame", request: Request, source: str) -> Table:
    header = [clean(str(name)) for name in frame.columns]
    columns = {}
    for position, as_numbers in request.select(header).items():
        series = frame.iloc[:, position]
        if series.dtype == "category":
            coded = from_cells([*series.cat.categories, None]).coded()
            codes = coded.codes[series.cat.codes.to_numpy()]
            columns[position] = Column(coded._replace(codes=codes), ordered=True)
        elif (
            series.dtype == "string"
            or series.dtype == "str"
            or (series.dtype.kind in "biuf" and "Sparse" not in series.dtype.name)
        ):
            columns[position] = from_arrow(pa.array(series), as_numbers)
        else:
            cells = series.astype(object).where(series.notna(), None)
            columns[position] = from_cells(c if isinstance(c, Hashable) else str(c) for c in cells)
    return typed_table(source, header, columns, len(frame), "frame")
