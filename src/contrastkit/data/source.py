"""A table seen through its dataset's settings: columns by name, missing values and numbers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from contrastkit.arrays import Floats, Ints, Mask
from contrastkit.config.spec import ALL_COLUMNS, DatasetSpec
from contrastkit.config.text import fold, typed_number
from contrastkit.data import numbers
from contrastkit.data.table import Cell, Coded, Column, Table, cell_text
from contrastkit.errors import InputError, counted, listing, quote, suggestion

Value = TypeVar("Value")
_TRUTH = {"TRUE": 1.0, "FALSE": 0.0}


def as_stored(value: float) -> set[float]:
    """A typed number, and what it becomes in single precision, which Stata stores by default."""
    whole = abs(value) > 1e38 or value == round(value)
    return {value} if whole else {value, float(np.float32(value))}


class Missing:
    """The values that mean missing in one column."""

    def __init__(self, declared: list[str], mark: str) -> None:
        self.declared = declared
        self.words = set(map(fold, declared))
        values = (typed_number(text) or numbers.parse(text, mark) for text in declared)
        self.numbers = {x for value in values if value is not None for x in as_stored(value)}

    def __contains__(self, cell: Cell) -> bool:
        if not isinstance(cell, str):
            return cell in self.numbers
        if cell in numbers.MISSING_WORDS:
            return True
        if not self.declared:
            return False
        return fold(cell) in self.words or typed_number(cell) in self.numbers


@dataclass
class Source:
    table: Table
    spec: DatasetSpec
    kept: Mask | None = None
    """The rows that `keep` lets through. Faults in other rows do not matter."""
    marks: dict[str, str] = field(default_factory=dict)
    """The decimal mark of each column that was read as numbers."""

    def __post_init__(self) -> None:
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.table.header):
            self._positions.setdefault(fold(name), []).append(position)

    @property
    def _usual_mark(self) -> str:
        return self.spec.decimal or ("," if self.table.layout.delimiter == ";" else ".")

    def has(self, name: str) -> bool:
        return fold(name) in self._positions

    def position(self, name: str) -> int:
        header = self.table.header
        alike = self._positions.get(fold(name), []) if name else []
        found = [position for position in alike if header[position] == name] or alike
        if len(found) == 1:
            return found[0]
        if not found:
            hint = suggestion(name, filter(None, header))
            raise InputError(f"{self.table.source} has no column {quote(name)}. {hint}")
        where = " and ".join(str(position + 1) for position in found)
        raise InputError(
            f"{self.table.source} has more than one column called {quote(name)} (columns {where}). "
            "Rename all but one in the file."
        )

    def column(self, name: str) -> Column:
        return self.table.columns[self.position(name)]

    def setting(self, by_column: Mapping[str, Value], name: str) -> Value | None:
        """A column's entry in `levels`, `labels` and the like."""
        if name in by_column:
            return by_column[name]
        if len(self._positions.get(fold(name), [])) > 1:
            return None
        return next((value for key, value in by_column.items() if fold(key) == fold(name)), None)

    def missing(self, name: str) -> Missing:
        own = self.setting(self.spec.missing, name) or ()
        declared = [*self.spec.missing.get(ALL_COLUMNS, ()), *own]
        if declared and self.has(name) and not self.setting(self.spec.indicators, name):
            words, labels = set(map(fold, declared)), self.column(name).value_labels
            declared += [cell_text(code) for code, label in labels.items() if fold(label) in words]
        return Missing(declared, self._usual_mark)

    def note(self, text: str) -> None:
        if text not in self.table.notes:
            self.table.notes.append(text)

    def counts(self, coded: Coded) -> Ints:
        codes = coded.codes if self.kept is None else coded.codes[self.kept]
        return np.bincount(codes, minlength=len(coded.values))

    def first_place(self, rows: Mask, name: str) -> str:
        return self.table.place(
            int(np.argmax(rows if self.kept is None else rows & self.kept)), name
        )

    def numbers(self, name: str) -> Floats:
        """A column as numbers, NaN where missing. Anything else in it is an error."""
        content, missing = self.column(name).content, self.missing(name)
        self.marks[name] = self.table.layout.decimal
        values = self._parsed(content, name, missing) if isinstance(content, Coded) else content
        if self.marks[name] == "," and not self.spec.decimal:
            self.note("Numbers have decimal commas.")
        if missing.numbers:
            values = np.where(np.isin(values, list(missing.numbers)), np.nan, values)
        huge = (values > 1e100) | (values < -1e100)
        if (huge if self.kept is None else huge & self.kept).any():
            raise InputError(
                f"{self.first_place(huge, name)} is infinite or beyond 1e100. Correct it, or "
                "leave the cell blank."
            )
        return values

    def _parsed(self, coded: Coded, name: str, missing: Missing) -> Floats:
        counts = self.counts(coded)
        texts = {
            value: None
            for value, count in zip(coded.values, counts.tolist(), strict=True)
            if count and isinstance(value, str) and value not in missing
        }

        def place(text: str) -> str:
            same = np.array([value == text for value in coded.values])
            return self.first_place(same[coded.codes], name)

        parsed: dict[Cell, float | None]
        if all(text.upper() in _TRUTH for text in texts):
            parsed = {text: _TRUTH[text.upper()] for text in texts}
        else:
            table = self.table
            try:
                mark = self.spec.decimal or numbers.decimal_mark(
                    texts, table.layout.delimiter, table.proven_marks
                )
            except numbers.UnclearMarkError as unclear:
                raise InputError(f"{place(unclear.text)}: {unclear}") from None
            self.marks[name] = mark
            parsed = {text: numbers.parse(text, mark) for text in texts}
        usual = {word.casefold() for word in numbers.MISSING_WORDS}
        if words := [
            str(t) for t, v in parsed.items() if v is None and str(t).casefold() not in usual
        ]:
            stray = set(words)
            total = sum(
                int(n) for value, n in zip(coded.values, counts, strict=True) if value in stray
            )
            others = f" (nor is {listing(words[1:], 4)})" if words[1:] else ""
            raise InputError(
                f"{place(words[0])}: {quote(words[0])} is not a number{others}; "
                f"{counted(total, 'row')} in all. Correct the file or, if it means that the value "
                f"is missing, add `missing: [{quote(words[0])}]` to the dataset."
            )
        found = (parsed.get(value) if isinstance(value, str) else value for value in coded.values)
        return np.array([math.nan if value is None else value for value in found])[coded.codes]

    def texts(self, coded: Coded) -> list[str]:
        """Each distinct value as text. Numbers with decimal commas are spelled with points."""
        texts = [cell_text(value) for value in coded.values]
        if self._usual_mark == ".":
            return texts
        typed = {v for v in coded.values if isinstance(v, str) and v not in numbers.MISSING_WORDS}
        if any(numbers.parse(text, ",") is None for text in typed):
            return texts
        ungrouped = str.maketrans(",", ".", "." if self.spec.decimal else "")
        return [text.translate(ungrouped) if text in typed else text for text in texts]
