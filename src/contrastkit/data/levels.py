"""A column as a factor: which level each row has, and the order of the levels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from contrastkit import limits
from contrastkit.arrays import Ints
from contrastkit.config.spec import Indicators
from contrastkit.config.text import as_number, fold
from contrastkit.data.source import Source
from contrastkit.data.table import Coded, Column, cell_text
from contrastkit.errors import InputError, counted, listing, nearest, quote

_TOTAL_WORDS = {"total", "totals", "grand total", "sum", "mean", "average", "overall"}


@dataclass
class Categories:
    levels: list[str]
    codes: Ints
    """Each row's index into `levels`, or -1."""
    ordered: bool
    """Whether anyone stated the order, or the levels are numbers."""
    spellings: dict[str, str]
    """The level of each value in the file."""


def natural_key(text: str) -> tuple[list[tuple[int, float, str]], str]:
    """Sorts 5mg before 10mg, and 0.25mg before 0.5mg."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", text.casefold())
    return [(0, float(p), "") if i % 2 else (1, 0.0, p) for i, p in enumerate(parts)], text


def sorted_levels(texts: Iterable[str]) -> tuple[list[str], bool]:
    """The levels in order, and whether they are all numbers."""
    values = {text: as_number(text) for text in texts}
    if None in values.values():
        return sorted(values, key=natural_key), False
    return sorted(values, key=lambda text: (values[text], text)), True


class Matcher:
    """Finds the typed value that a value in the file stands for."""

    def __init__(self, typed: Iterable[str], in_file: Iterable[str]) -> None:
        self.typed, present = set(typed), set(in_file)
        self.folded: dict[str | float, list[str]] = {}
        for text in self.typed:
            self.folded.setdefault(fold(text), []).append(text)
            # 1 also stands for 1.0, but only if the file has no 1 to tell it from.
            value = as_number(text.replace(",", "."))
            if value is not None and text not in present:
                self.folded.setdefault(value, []).append(text)

    def find(self, *spellings: str | None) -> str | None:
        """The first spelling that matches decides: a code, then its label."""
        texts = [text for text in spellings if text]
        for text in texts:
            if text in self.typed:
                return text
        for text in texts:
            value = as_number(text)
            found = self.folded.get(fold(text)) or (value is not None and self.folded.get(value))
            if found and len(found) == 1:
                return found[0]
        return None


def file_labels(column: Column) -> dict[str, str]:
    """The file's label for each code. Two codes with one label stay apart."""
    shared = Counter(column.value_labels.values())
    return {
        cell_text(code): label if shared[label] == 1 else f"{label} ({cell_text(code)})"
        for code, label in column.value_labels.items()
        if label
    }


def categories(source: Source, name: str) -> Categories:
    if indicators := source.setting(source.spec.indicators, name):
        column = _from_indicators(source, name, indicators)
    else:
        column = source.column(name)
    coded = column.coded()
    texts, missing, labels = source.texts(coded), source.missing(name), file_labels(column)
    counts: Counter[str] = Counter()
    for text, count in zip(texts, source.counts(coded).tolist(), strict=True):
        counts[text] += count
    if (declared := source.setting(source.spec.levels, name)) is not None:
        _refuse_many(name, len(declared), source)
        matcher = Matcher(declared, [*texts, *labels.values()])
        spellings, unlisted = {}, {}
        for text, count in counts.items():
            exact_only = text in missing
            typed = text if exact_only else matcher.find(text, labels.get(text))
            if typed is not None and typed in declared:
                spellings[text] = declared[typed]
                if count and typed not in (text, labels.get(text)):
                    source.note(f"In {quote(name)}, {quote(text)} was read as {quote(typed)}.")
            elif count and text not in missing:
                unlisted[text] = count
        if unlisted:
            _refuse_unlisted(source, name, coded, texts, unlisted, list(declared), labels)
        levels, ordered = list(dict.fromkeys(declared.values())), True
    else:
        absent = [
            text for text in (*labels, *(texts if column.ordered else ())) if not counts[text]
        ]
        present = [text for text, count in counts.items() if count and text not in missing]
        _refuse_many(name, len(present), source)
        if not labels and not column.ordered:
            _refuse_twins(source, name, coded, texts, present)
            _refuse_total_row(source, name, coded, texts, counts)
        known = {*present, *(text for text in absent[: limits.LEVELS] if text not in missing)}
        known -= {text for text in labels if fold(labels[text]) in missing.words}
        order, ordered = sorted_levels(known)
        if column.ordered:
            order, ordered = [text for text in dict.fromkeys(texts) if text in known], True
        spellings = {text: labels.get(text, text) for text in order}
        if len(set(spellings.values())) < len(spellings):
            spellings = {t: f"{labels[t]} ({t})" if t in labels else t for t in order}
        levels = list(spellings.values())
        if labels:
            source.note(f"The levels of {quote(name)} are the file's value labels, in code order.")
    index = {level: position for position, level in enumerate(levels)}
    lookup = np.array([index[spellings[t]] if t in spellings else -1 for t in texts], np.int16)
    return Categories(levels, lookup[coded.codes], ordered, spellings)


def identities(source: Source, name: str) -> Ints:
    """Each row's cluster as a number, or -1."""
    coded, missing = source.column(name).coded(), source.missing(name)
    index: dict[str, int] = {}
    texts = map(cell_text, coded.values)
    lookup = [-1 if text in missing else index.setdefault(text, len(index)) for text in texts]
    return np.array(lookup, np.int32)[coded.codes]


def _place(source: Source, name: str, coded: Coded, texts: list[str], text: str) -> str:
    return source.first_place(np.array([t == text for t in texts])[coded.codes], name)


def _refuse_many(name: str, count: int, source: Source) -> None:
    if count > limits.LEVELS:
        raise InputError(
            f"{quote(name)} has {counted(count, 'level')} in {source.table.source}; the limit is "
            f"{limits.LEVELS}. If it is an ID column, name it as `cluster` or leave it out; if it "
            "is a measurement, list it under `covariates`."
        )


def _refuse_unlisted(
    source: Source,
    name: str,
    coded: Coded,
    texts: list[str],
    unlisted: dict[str, int],
    declared: list[str],
    labels: dict[str, str],
) -> None:
    lines = []
    for text, count in Counter(unlisted).most_common(10):
        shown = labels.get(text, text)
        close = nearest(shown, declared, 0.5)
        row = _place(source, name, coded, texts, text).removeprefix(f"{source.table.source}, ")
        hint = f"; did you mean it for {quote(close)}?" if close else ""
        lines.append(f"  {quote(shown)} ({counted(count, 'row')}, first in {row}){hint}")
    if len(unlisted) > len(lines):
        lines.append(f"  and {len(unlisted) - len(lines)} more")
    raise InputError(
        f"does not list {counted(len(unlisted), 'value')} found in {source.table.source}:\n"
        + "\n".join(lines)
        + "\nAdd them to `levels`, or leave them out on purpose with `keep` or `missing`.",
        key=("levels", name),
    )


def _refuse_twins(
    source: Source, name: str, coded: Coded, texts: list[str], present: list[str]
) -> None:
    seen: dict[str, str] = {}
    for text in present:
        # Letter case, full-width letters, a final full stop, and 1.0 beside 1.
        bare = re.sub(r"^(-?\d+)\.0+$", r"\1", fold(unicodedata.normalize("NFKC", text)))
        twin = seen.setdefault(bare.removesuffix("."), text)
        if twin != text:
            raise InputError(
                f"{_place(source, name, coded, texts, text)}: {quote(text)} and {quote(twin)} "
                "differ only in how they are written. Say what they are with `levels`: list both "
                "to keep them apart, or give both one label, as in "
                f"{{{quote(twin)}: {quote(twin)}, {quote(text)}: {quote(twin)}, ...}}."
            )


def _refuse_total_row(
    source: Source, name: str, coded: Coded, texts: list[str], counts: Counter[str]
) -> None:
    if source.spec.summary is None and counts.total() < 2 * len(counts):
        return
    for text in (texts[code] for code in coded.codes[-3:]):
        if counts[text] == 1 and fold(text) in _TOTAL_WORDS:
            raise InputError(
                f"{_place(source, name, coded, texts, text)}: {quote(text)} looks like a summary "
                f"line under the data. Leave it out with `missing: [{quote(text)}]` or, if it is a "
                "group, list it in `levels`."
            )


def _from_indicators(source: Source, name: str, spec: Indicators) -> Column:
    flags = np.column_stack([source.numbers(column) for column in spec.columns])
    kept = np.ones(len(flags), bool) if source.kept is None else source.kept
    for column, values in zip(spec.columns, flags.T, strict=True):
        if (odd := kept & ~(np.isnan(values) | (values == 0) | (values == 1))).any():
            message = f"is {values[odd][0]:g}, but an indicator must be 0 or 1."
            raise InputError(
                f"{source.first_place(odd, column)} {message}", key=("indicators", name)
            )
    ones = (flags == 1).sum(axis=1)
    none = (ones == 0) & ~np.isnan(flags).any(axis=1)
    if (overlap := kept & (ones > 1)).any():
        row = int(np.argmax(overlap))
        both = [column for column, flag in zip(spec.columns, flags[row], strict=True) if flag == 1]
        raise InputError(
            f"the columns overlap in {counted(overlap.sum(), 'row')} of {source.table.source}: row "
            f"{source.table.row_numbers[row]} has 1 in {listing(both)}. A row can be in only one "
            "level; correct the data, or list these columns as separate factors.",
            key=("indicators", name),
        )
    if spec.otherwise is None and (kept & none).any():
        raise InputError(
            f"row {source.table.row_numbers[np.argmax(kept & none)]} of "
            f"{source.table.source} has 0 "
            "in every column. Name the level of such rows with `otherwise`.",
            key=("indicators", name),
        )
    codes = np.where(ones == 1, np.argmax(flags == 1, axis=1) + 2, none.astype(int))
    return Column(Coded(codes, ["", spec.otherwise or "", *spec.columns.values()]), ordered=True)
