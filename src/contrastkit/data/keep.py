"""The `keep` filter."""

import numpy as np

from contrastkit.arrays import Mask
from contrastkit.config.spec import Filter
from contrastkit.config.text import number_text
from contrastkit.data.levels import Matcher, categories, file_labels
from contrastkit.data.source import Source
from contrastkit.data.table import Cell, Coded, Column
from contrastkit.errors import InputError, listing, quote, suggestion


def describe(name: str, rule: Filter) -> str:
    if rule.values:
        return f"{name} is not among {listing(rule.values)}"
    bounds = ((rule.min, "below"), (rule.max, "above"))
    sides = [f"{word} {number_text(bound)}" for bound, word in bounds if bound is not None]
    return f"{name} is {', '.join(sides)} or missing"


def in_range(source: Source, name: str, rule: Filter) -> Mask:
    values = source.numbers(name)
    low = -np.inf if rule.min is None else rule.min
    return (values >= low) & (values <= (np.inf if rule.max is None else rule.max))


def in_values(source: Source, name: str, wanted: tuple[str, ...]) -> tuple[Mask, list[str]]:
    """The rows with one of these values or labels, and the values as the file spells them."""
    if source.setting(source.spec.indicators, name):
        factor = categories(source, name)
        levels: list[Cell] = [*factor.levels, ""]
        column = Column(Coded(factor.codes, levels))
    else:
        column = source.column(name)
    coded, labels = column.coded(), file_labels(column)
    texts = source.texts(coded)
    declared = source.setting(source.spec.levels, name) or {}
    as_declared = Matcher(declared, texts)
    names = [
        (t, labels.get(t), declared.get(as_declared.find(t, labels.get(t)) or "")) for t in texts
    ]
    known = {name: None for spellings in names for name in spellings if name}
    matcher = Matcher(wanted, known)
    found = [matcher.find(*spellings) for spellings in names]
    listed = {*found, *declared, *declared.values(), *labels.values(), *known}
    if unknown := [value for value in wanted if value not in listed]:
        raise InputError(
            f"no row of {source.table.source} has {quote(unknown[0])} in {quote(name)}. "
            f"{suggestion(unknown[0], list(known)[:1000])}"
        )
    kept = []
    for text, match in zip(texts, found, strict=True):
        twin = match is not None and match != text and match in texts and text not in labels
        if twin and not declared:
            raise InputError(
                f"{quote(name)} holds both {quote(match)} and {quote(text)}. Keep both, or say "
                "with `levels` whether they are one group or two."
            )
        apart = (
            twin and text in declared and declared[text] not in (match, declared.get(str(match)))
        )
        if match and not apart:
            kept.append(text)
    chosen = set(kept)
    return np.array([text in chosen for text in texts])[coded.codes], kept
