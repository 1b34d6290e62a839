"""Adjusted means and their comparisons: equal weights over factors, covariates at their means."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from contrastkit.arrays import Floats, Ints
from contrastkit.model.design import functional
from contrastkit.model.fit import Fit
from contrastkit.model.inference import Inference, critical, holm, infer
from contrastkit.model.tukey import tukey_critical, tukey_p
from contrastkit.results.tables import InteractionMean, Mean, Pair, SimpleEffect, SimpleSlope


def records(*columns: Floats) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.tolist() for column in columns), strict=True)


def ratios(fit: Fit, values: Floats) -> Floats:
    """exp() of values on a log scale; undefined on any other."""
    if not fit.family.words.ratio:
        return np.full(len(values), np.nan)
    return np.exp(np.where(np.abs(values) < 700, values, np.nan))


def level_rows(neutral: Fit, *factors: int) -> Floats:
    """The functional of each level's, or each cell's, adjusted mean."""
    model = neutral.design.model
    return functional(neutral.design, {v: np.eye(len(model.factors[v].levels)) for v in factors})


def _estimates(neutral: Fit, rows: Floats, confidence: float, shift: float = 0.0) -> Inference:
    return infer(rows @ neutral.beta + shift, neutral.errors_of(rows), neutral.df, confidence)


def pair_differences(covariance: Floats, later: Ints, earlier: Ints) -> Floats:
    variances = np.diag(covariance)
    return np.asarray(variances[later] + variances[earlier] - 2 * covariance[later, earlier])


def _differences(
    neutral: Fit, rows: Floats, later: Ints, earlier: Ints, confidence: float
) -> Inference:
    values = rows @ neutral.beta
    variance, unscaled = (
        pair_differences(rows @ matrix @ rows.T, later, earlier)
        for matrix in (neutral.covariance, neutral.solution.bread)
    )
    se = neutral.robust_root(variance, unscaled)
    return infer(values[later] - values[earlier], se, neutral.df, confidence)


def means(neutral: Fit, confidence: float) -> list[Mean]:
    table = []
    for variable, factor in enumerate(neutral.design.model.factors):
        found = _estimates(neutral, level_rows(neutral, variable), confidence, neutral.rows.shift)
        responses = map(neutral.family.response, (found.estimate, found.low, found.high))
        values = records(found.estimate, found.se, found.low, found.high, *responses)
        table += [
            Mean(factor.name, level, *v) for level, v in zip(factor.levels, values, strict=True)
        ]
    return table


def pairwise(neutral: Fit, confidence: float) -> list[Pair]:
    table = []
    sigma = np.sqrt(neutral.dispersion) if neutral.family.least_squares else np.nan
    for variable, factor in enumerate(neutral.design.model.factors):
        k, df = len(factor.levels), neutral.df
        later, earlier = np.tril_indices(k, -1)
        found = _differences(neutral, level_rows(neutral, variable), later, earlier, confidence)
        half = tukey_critical(confidence, k, df) * found.se
        d = found.estimate / sigma
        # The interval for d allows for sigma being estimated, as emmeans' eff_size does.
        d_half = critical(confidence, df) * np.sqrt((found.se / sigma) ** 2 + d**2 / (2 * df))
        values = records(
            found.estimate, found.se, found.p, tukey_p(found.statistic, k, df), d,
            found.estimate - half, found.estimate + half, d - d_half, d + d_half,
            found.statistic, np.full(len(d), df), ratios(neutral, found.estimate),
        )  # fmt: skip
        table += [
            Pair(factor.name, factor.levels[a], factor.levels[b], *row)
            for a, b, row in zip(later.tolist(), earlier.tolist(), values, strict=True)
        ]
    return table


def _two_factor_terms(neutral: Fit) -> list[tuple[int, ...]]:
    model = neutral.design.model
    return [term for term in model.terms if len(term) == 2 and model.is_factor(term[1])]


def interaction_means(neutral: Fit, confidence: float) -> list[InteractionMean]:
    table = []
    for term in _two_factor_terms(neutral):
        first, second = (neutral.design.model.factors[variable] for variable in term)
        found = _estimates(neutral, level_rows(neutral, *term), confidence, neutral.rows.shift)
        cells = [(first.name, a, second.name, b) for b in second.levels for a in first.levels]
        values = records(found.estimate, found.se, found.low, found.high)
        table += [InteractionMean(*cell, *row) for cell, row in zip(cells, values, strict=True)]
    return table


def simple_effects(neutral: Fit, confidence: float) -> list[SimpleEffect]:
    """Holm's family is all of one factor's comparisons across the other's levels."""
    factors, table = neutral.design.model.factors, []
    terms = _two_factor_terms(neutral)
    for own, other in sorted(terms + [term[::-1] for term in terms]):
        factor, within = factors[own], factors[other]
        k, m = len(factor.levels), len(within.levels)
        cell = np.arange(k * m).reshape(m, k) if own < other else np.arange(k * m).reshape(k, m).T
        later, earlier = np.tril_indices(k, -1)
        rows = level_rows(neutral, own, other)
        found = _differences(
            neutral, rows, cell[:, later].ravel(), cell[:, earlier].ravel(), confidence
        )
        names = [
            (factor.name, factor.levels[a], factor.levels[b], within.name, level)
            for level in within.levels
            for a, b in zip(later.tolist(), earlier.tolist(), strict=True)
        ]
        values = records(found.estimate, found.se, found.p, holm(found.p), found.low, found.high)
        table += [SimpleEffect(*name, *row) for name, row in zip(names, values, strict=True)]
    return table


def simple_slopes(
    neutral: Fit, confidence: float, segments: dict[str, list[str]]
) -> list[SimpleSlope]:
    model, table = neutral.design.model, []
    for term in model.terms:
        if len(term) == 2 and model.is_factor(term[0]) and not model.is_factor(term[1]):
            factor, covariate = model.factors[term[0]], model.covariate(term[1])
            picks = {term[0]: np.eye(len(factor.levels)), term[1]: np.eye(covariate.width + 1)[1:]}
            found = _estimates(neutral, functional(neutral.design, picks), confidence)
            names = [
                (covariate.name, segment, factor.name, level)
                for segment in segments[covariate.name]
                for level in factor.levels
            ]
            values = records(
                found.estimate, found.se, found.p, holm(found.p), found.low, found.high
            )
            table += [SimpleSlope(*name, *row) for name, row in zip(names, values, strict=True)]
    return table
