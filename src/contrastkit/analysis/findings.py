"""What the user should know about the rows that went into a model, and what to do about it."""

from collections.abc import Iterator

import numpy as np

from contrastkit.analysis.sample import MISSING, Sample
from contrastkit.arrays import Floats
from contrastkit.config.text import as_number
from contrastkit.data.dataset import Dataset
from contrastkit.errors import counted, listing, quote
from contrastkit.model.estimable import cell_name, margin, margin_range
from contrastkit.model.structure import Model, Term
from contrastkit.results.tables import Finding
from contrastkit.wording.numbers import joined, plain, significant

_TINY_GROUP = 5
_LARGE_LOSS = 0.1
_LOW_CODES = (-99999, -9999, -999, -99, -98, -88, -77, -66, -9, -8, -7, -1)
_MISSING_CODES = (*_LOW_CODES, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999)


def groupings(model: Model) -> list[Term]:
    """The finest sets of factors whose cells the model tells apart."""
    terms = [term for term in model.terms if term and model.is_factor(term[-1])]
    return [term for term in terms if not set(terms) & set(model.containing(term))]


def data_findings(data: Dataset, sample: Sample, outcome: str) -> Iterator[Finding]:
    yield from _repeated_subjects(data, sample)
    if not data.summary:
        y, shift = sample.rows.y, sample.rows.shift
        ranges = [(outcome, data.outcomes[outcome].values, y.min() + shift, y.max() + shift)]
        ranges += [
            (c.name, data.covariates[c.name], c.low, c.high) for c in sample.model.covariates
        ]
        for name, values, *ends in ranges:
            if any(round(end, 6) in _MISSING_CODES for end in ends):
                yield from _suspicious_codes(name, values[sample.picked])
    elif (pooled := len(sample.picked) // 2) > len(sample.model.cells):
        yield Finding(
            "pooled_rows",
            f"The summary table's {pooled} rows were pooled into "
            f"{counted(len(sample.model.cells), 'cell')}, as {sample.rows.n} different "
            "observations. If some rows describe the same people, choose among them with `keep`.",
        )
    yield from _suspicious_levels(data, sample.model)
    yield from _lost_rows(sample)
    yield from _empty_levels(data, sample.model)
    yield from _tiny_groups(sample)
    yield from _covariate_ranges(sample)


def _repeated_subjects(data: Dataset, sample: Sample) -> Iterator[Finding]:
    for name, codes in data.subjects.items():
        counts = np.bincount(codes[sample.picked] + 1)[1:]
        if (subjects := np.count_nonzero(counts)) > 1 and counts.max() > 1:
            yield Finding(
                "repeated_subjects",
                f"{quote(name)} repeats: {counted(counts.sum(), 'row')} hold {subjects} different "
                f"values, up to {counts.max()} rows each. The model treats all rows as "
                "independent, so if these are repeated measures or clusters, its standard errors "
                f"and p-values are wrong, often far too small. Set `cluster: {name}`, or use a "
                "mixed model.",
            )


def _suspicious_codes(name: str, values: Floats) -> Iterator[Finding]:
    coded = np.isin(values, _MISSING_CODES)
    rest = values[~coded]
    if not len(rest):
        return
    low, high = rest.min(), rest.max()
    for code in np.unique(values[coded]).tolist():
        gap = max(low - code, code - high)
        lone_negative = code < 0 <= low and (code < -1 or low >= 1)
        if lone_negative or (gap > (high - low) / 2 and gap > 5):
            yield Finding(
                "suspicious_code",
                f"{quote(name)} is {code:g} in {counted((values == code).sum(), 'row')}, while its "
                f"other values run from {plain(low)} to {plain(high)}. It was analysed as a real "
                f"value. If it means missing, add `missing: [{code:g}]` to the dataset.",
            )


def _suspicious_levels(data: Dataset, model: Model) -> Iterator[Finding]:
    for factor in model.factors:
        coded = [
            level
            for level in factor.levels
            if as_number(level) in _MISSING_CODES and len(level) > 2
        ]
        if coded and data.source.setting(data.source.spec.levels, factor.name) is None:
            yield Finding(
                "suspicious_code",
                f"{quote(factor.name)} has the level {quote(coded[0])}, which was analysed as a "
                f"group. If it means missing, add `missing: [{coded[0]}]` to the dataset.",
            )


def _lost_rows(sample: Sample) -> Iterator[Finding]:
    lost = [entry for entry in sample.ledger if entry.step == MISSING and not entry.factor]
    if count := sum(entry.n for entry in lost):
        total = count + sample.rows.n
        reasons = "; ".join(f"{entry.reason} in {entry.n}" for entry in lost)
        message = (
            f"{count} of {counted(total, 'row')} ({significant(100 * count / total, 2)}%) "
            f"{'was' if count == 1 else 'were'} left out for missing values: {reasons}."
        )
        if count < _LARGE_LOSS * total:
            yield Finding("rows_left_out", message)
        else:
            advice = (
                "That share can bias the results. Compare the groups' losses in the ledger, and "
                "consider dropping the predictor that loses most, or multiple imputation."
            )
            yield Finding("many_rows_lost", f"{message} {advice}")


def _empty_levels(data: Dataset, model: Model) -> Iterator[Finding]:
    for factor in model.factors:
        empty = list(factor.empty)
        if (kept := data.source.setting(data.kept_values, factor.name)) is not None:
            wanted = {data.factors[factor.name].spellings.get(text) for text in kept}
            empty = [level for level in empty if level in wanted]
        if empty:
            yield Finding(
                "empty_level",
                f"{quote(factor.name)} has no analysed rows for {listing(empty)}, so the model "
                f"leaves {'that level' if len(empty) == 1 else 'those levels'} out and has "
                f"{len(factor.levels)} groups. References and averages refer to these.",
            )


def _tiny_groups(sample: Sample) -> Iterator[Finding]:
    model = sample.model
    for term in groupings(model):
        counts = margin(model, term, sample.rows.counts)
        tiny = np.argwhere(counts < _TINY_GROUP)
        if len(tiny):
            named = [
                f"{cell_name(model, term, cell)} (n = {counts[tuple(cell)]:.0f})" for cell in tiny
            ]
            yield Finding(
                "tiny_group",
                f"Fewer than {_TINY_GROUP} rows stand behind {joined(named, 6)}. Such means are "
                "imprecise, yet count as much as any other in an unweighted average. Consider "
                "merging levels with `levels`.",
            )


def _covariate_ranges(sample: Sample) -> Iterator[Finding]:
    model = sample.model
    for variable, covariate in enumerate(model.covariates, len(model.factors)):
        name = quote(covariate.name)
        if (
            model.containing((variable,))
            and not covariate.low <= covariate.origin <= covariate.high
        ):
            yield Finding(
                "uncentred_covariate",
                f"{name} is in an interaction and is not centred, so the other terms' coefficients "
                f"hold at {covariate.name} = 0, outside the data ({plain(covariate.low)} to "
                f"{plain(covariate.high)}). Add `center: [{covariate.name}]` to take them at its "
                "mean.",
            )
        lows, highs = sample.rows.ranges(model, variable)
        for index, factor in enumerate(model.factors):
            low, high = margin_range(model, (index,), lows, highs)
            outside = np.flatnonzero((covariate.mean < low) | (covariate.mean > high))
            if len(outside):
                named = [
                    f"{quote(factor.levels[i])} ({plain(low[i])} to {plain(high[i])})"
                    for i in outside
                ]
                yield Finding(
                    "extrapolated_mean",
                    f"Adjusted means are taken at the mean of {name}, "
                    f"{significant(covariate.mean, 4)}, which lies outside its range for "
                    f"{factor.name} {joined(named, 6)}. Those means are extrapolations; report the "
                    "observed means beside them.",
                )
