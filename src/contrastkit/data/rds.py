"""An R data frame saved with saveRDS, with its factors, dates and haven's labels."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from contrastkit.config.spec import DatasetSpec
from contrastkit.config.text import clean
from contrastkit.data.table import Column, Request, Table, as_cell, from_arrow, from_cells
from contrastkit.data.typed import typed_table
from contrastkit.errors import InputError, quote


class _Classed(NamedTuple):
    """An R object left as it is, so that an odd column matters only if it is used."""

    values: Any
    attributes: dict[str, Any]


def read_rds(path: Path, spec: DatasetSpec, request: Request) -> Table:
    import rdata

    kept: Any = dict.fromkeys(
        ("data.frame", "factor", "haven_labelled", "Date", "POSIXct"), _Classed
    )
    # rdata warns of every class that it treats as its parent, such as a tibble.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        frame = rdata.read_rds(
            path, constructor_dict=kept, default_encoding=spec.encoding or "utf-8"
        )
    if not isinstance(frame, _Classed) or not isinstance(frame.values, dict):
        raise InputError("does not hold a data frame. Save one with saveRDS(my_data, file).")
    header, vectors = [clean(str(name)) for name in frame.values], list(frame.values.values())
    if len(header) < len(frame.attributes["names"]):
        raise InputError("has two columns with one name. Rename one, and save it again.")
    columns = {
        position: _column(vectors[position], header[position], as_numbers)
        for position, as_numbers in request.select(header).items()
    }
    first = vectors[0].values if isinstance(vectors[0], _Classed) else vectors[0]
    return typed_table(path.name, header, columns, len(first), "rds")


def _column(vector: Any, name: str, as_numbers: bool) -> Column:
    values, attributes = vector if isinstance(vector, _Classed) else (vector, {})
    values, classes = np.ma.asarray(values), list(attributes.get("class", ()))
    if values.size != len(values):
        raise InputError(f"holds a matrix in {quote(name)}. Make a column of each of its parts.")
    values = values.ravel()
    if "factor" in classes:
        coded = from_cells([None, *np.ma.asarray(attributes["levels"]).tolist()]).coded()
        return Column(coded._replace(codes=coded.codes[values.filled(0)]), ordered=True)
    gone = np.asarray(attributes.get("na_values", ())).tolist()
    if values.dtype.kind not in "iuf":
        column = from_cells(None if value in gone else value for value in values.tolist())
    else:
        numbers = np.ma.filled(values.astype(np.float64), np.nan)
        low, high = attributes.get("na_range", (np.nan, np.nan))
        declared = np.isin(numbers, gone) | ((low <= numbers) & (numbers <= high))
        array = pa.array(np.where(declared, np.nan, numbers), from_pandas=True)
        if "Date" in classes and not as_numbers:
            array = array.cast(pa.int32(), safe=False).cast(pa.date32())
        elif "POSIXct" in classes and not as_numbers:
            zone = str(next(iter(attributes.get("tzone", ())), "")) or "UTC"
            array = array.cast(pa.int64(), safe=False).cast(pa.timestamp("s", zone))
        column = from_arrow(array, as_numbers)
    column.label = clean(str(next(iter(attributes.get("label", ())), "")))
    if (labels := attributes.get("labels")) is not None and getattr(labels, "dims", None):
        pairs = zip(labels.values.tolist(), labels[labels.dims[0]].values.tolist(), strict=True)
        column.value_labels = {
            as_cell(code): clean(text) for code, text in pairs if code not in gone and code == code
        }
    return column
