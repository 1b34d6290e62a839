"""What the residuals show: findings about the model's assumptions, and points for the plots."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from contrastkit.analysis.findings import groupings
from contrastkit.analysis.sample import Sample, spaced
from contrastkit.errors import counted, quote
from contrastkit.model.design import functional
from contrastkit.model.estimable import cell_name, margin, margin_range, name_cells
from contrastkit.model.fit import CLASSICAL, CLUSTERED, Fit
from contrastkit.model.inference import holm
from contrastkit.model.rows import stack
from contrastkit.results.tables import Finding
from contrastkit.results.views import Plots, Series, SlopeLines
from contrastkit.wording.numbers import fixed, joined, p_phrase, significant

_PLOTTED = 300
_FEW_CLUSTERS = 30
_INFLUENTIAL = 0.5


class Diagnostics:
    def __init__(self, neutral: Fit, from_summary: bool) -> None:
        self.fit, self.model, self.from_summary = neutral, neutral.design.model, from_summary
        self.predictor = neutral.predictor()
        self.pearson, self.variances = neutral.family.residuals(neutral.rows.y, self.predictor)
        self.pearson /= np.sqrt(np.maximum(self.variances, 1e-100))
        self.perfect = math.isnan(neutral.dispersion)

    def findings(self) -> Iterator[Finding]:
        fit = self.fit
        yield from fit.family.findings(
            fit.rows, self.pearson, fit.df_resid, fit.errors != CLASSICAL
        )
        if self.perfect:
            yield Finding(
                "perfect_fit",
                "The model fits every row exactly. The estimates stand, but standard errors, "
                "tests and intervals are undefined. Check that the outcome was not computed from "
                "the predictors.",
            )
            return
        if fit.errors == CLUSTERED and fit.cluster_count < _FEW_CLUSTERS:
            yield Finding(
                "few_clusters",
                f"There are only {fit.cluster_count} clusters. Below about {_FEW_CLUSTERS}, "
                "clustered standard errors tend to be too small, and a term with as many "
                "coefficients as there are clusters has no test. Treat borderline p-values with "
                "caution.",
            )
        if fit.errors != CLASSICAL:
            yield from self._lone_groups()
        if fit.errors == CLASSICAL and fit.family.least_squares:
            yield from self._unequal_variances()
        if not self.from_summary:
            yield from self._influential_rows()
        yield from self._unequal_slopes()

    def _lone_groups(self) -> Iterator[Finding]:
        """Robust errors learn a group's variance from that group alone."""
        model, rows = self.model, self.fit.rows
        for term in groupings(model):
            lone = margin(model, term, rows.counts) == 1
            if rows.clusters is not None:
                low, high = margin_range(model, term, *rows.cell_ranges(rows.clusters))
                lone = low == high
            if lone.any():
                yield Finding(
                    "robust_errors_too_small",
                    f"There is only one {'row' if rows.clusters is None else 'cluster'} for "
                    f"{name_cells(model, term, np.argwhere(lone))}. Robust standard errors treat "
                    "such a group's mean as known exactly, so tests that involve it are not "
                    "valid. Merge it with another group, or leave it out with `keep`.",
                )

    def _unequal_variances(self) -> Iterator[Finding]:
        """Bartlett's test on the residuals, and a ratio of SDs large enough to matter."""
        model, rows = self.model, self.fit.rows
        by_cell = rows.cell_sums(self.pearson**2)
        for term in groupings(model):
            df = margin(model, term, rows.counts) - 1
            usable = df >= 2
            if usable.sum() < 2:
                continue
            floor = 1e-12 * self.fit.dispersion
            variances, df = (
                np.maximum(margin(model, term, by_cell)[usable] / df[usable], floor),
                df[usable],
            )
            statistic = df @ np.log(np.average(variances, weights=df) / variances)
            statistic /= 1 + ((1 / df).sum() - 1 / df.sum()) / (3 * (len(df) - 1))
            if (
                variances.max() > 1.5**2 * variances.min()
                and special.chdtrc(len(df) - 1, statistic) < 0.01
            ):
                low, high = (
                    f"{significant(math.sqrt(variances[i] * (variances[i] > floor)))} for "
                    f"{cell_name(model, term, np.argwhere(usable)[i])}"
                    for i in (variances.argmin(), variances.argmax())
                )
                yield Finding(
                    "unequal_variances",
                    f"The groups' spreads differ: the residual SD runs from {low} to {high}. "
                    "Classical standard errors assume one SD for all. Set `standard_errors: HC3`.",
                )

    def _influential_rows(self) -> Iterator[Finding]:
        fit = self.fit
        leverage = fit.leverage(self.variances)
        room = 1 - leverage
        room[room < 1e-9] = np.inf
        cook = leverage
        cook *= (self.pearson / room) ** 2
        cook /= len(fit.beta) * fit.dispersion
        rows = np.flatnonzero(cook > _INFLUENTIAL)
        if len(rows):
            worst = rows[np.argsort(-cook[rows], kind="stable")][:5]
            named = joined(
                f"row {fit.rows.numbers[i]} (Cook's distance {fixed(cook[i])})" for i in worst
            )
            yield Finding(
                "influential_rows",
                f"{counted(len(rows), 'row')} can each move the estimates a good deal: {named}. "
                "Check for entry errors, and see whether the conclusions hold without them.",
            )

    def _unequal_slopes(self) -> Iterator[Finding]:
        """Adds each factor-by-covariate term that the model lacks to a fit of the residuals."""
        fit, model, rows = self.fit, self.model, self.fit.rows
        covariates = range(len(model.factors), len(model.names))
        pairs = [
            (f, c)
            for f in range(len(model.factors))
            for c in covariates
            if (f, c) not in model.terms
        ]
        if not pairs:
            return
        blocks = rows.blocks
        if isinstance(self.variances, np.ndarray):
            weights = np.maximum(self.variances, 1e-100)
            blocks = rows.compress(self.pearson / np.sqrt(weights), weights)
        basis = np.linalg.qr(stack(blocks, fit.table))[0]
        y = blocks[:, :-1, -1].ravel()
        y = y - basis @ (basis.T @ y)
        residual, p = y @ y + (blocks[:, -1, -1] ** 2).sum(), np.full(len(pairs), np.nan)
        for index, (factor, covariate) in enumerate(pairs):
            codes = fit.design.codes[factor][model.cells[:, factor]]
            added = (
                blocks[:, :-1, model.basis[covariate,], None] * codes[:, None, None, :]
            ).reshape(len(y), -1)
            added = added / np.maximum(np.linalg.norm(added, axis=0), 1e-300)
            directions, sizes, _ = np.linalg.svd(
                added - basis @ (basis.T @ added), full_matrices=False
            )
            df, gain = int((sizes > 1e-7).sum()), ((y @ directions[:, sizes > 1e-7]) ** 2).sum()
            if 0 < df < fit.df_resid:
                rest = max(residual - gain, 1e-30 * residual) / (fit.df_resid - df)
                p[index] = special.fdtrc(df, fit.df_resid - df, gain / df / rest)
        for (factor, covariate), adjusted in zip(pairs, holm(p).tolist(), strict=True):
            if adjusted < 0.05:
                a, b = model.names[factor], model.names[covariate]
                yield Finding(
                    "unequal_slopes",
                    f"The model gives every level of {quote(a)} one slope on {quote(b)}, but the "
                    f"slopes seem to differ ({p_phrase(adjusted)}), so the groups' differences "
                    f"depend on {b}. Consider `interactions: [[{a}, {b}]]`.",
                )

    def plots(self, sample: Sample) -> Plots:
        """Called last, because it sorts the residuals in place."""
        fit, residuals, quantiles = self.fit, None, None
        if fit.family.continuous and not self.from_summary and not self.perfect:
            pearson, predictor = self.pearson, self.predictor
            if fit.rows.weights is not None:
                pearson, predictor = (
                    np.repeat(x, fit.rows.weights.astype(int)) for x in (pearson, predictor)
                )
            index = np.union1d(
                spaced(np.arange(len(pearson), dtype=float), _PLOTTED),
                [pearson.argmin(), pearson.argmax()],
            ).astype(int)
            fitted = fit.family.response(predictor[index] + fit.rows.shift)
            residuals = Series("", fitted.tolist(), pearson[index].tolist())
            pearson.sort()
            n = len(pearson)
            ranks = np.arange(n)
            if n > _PLOTTED:
                edge = special.ndtri(0.5 / n)
                ranks = np.unique(
                    np.round(
                        special.ndtr(np.linspace(edge, -edge, _PLOTTED // 2)) * n - 0.5
                    ).astype(int)
                )
            standard = pearson[ranks] / math.sqrt(fit.dispersion)
            quantiles = Series("", special.ndtri((ranks + 0.5) / n).tolist(), standard.tolist())
        observations = sample.observations if fit.family.continuous else {}
        return Plots(observations, list(self._slope_lines()), residuals, quantiles)

    def _slope_lines(self) -> Iterator[SlopeLines]:
        """Each group's fitted line over its own range of a covariate that interacts or bends."""
        fit, model, rows = self.fit, self.model, self.fit.rows
        for variable, covariate in enumerate(model.covariates, len(model.factors)):
            owners: list[int | None] = [
                v for v in range(len(model.factors)) if (v, variable) in model.terms
            ]
            if not owners and not covariate.joints:
                continue
            lows, highs = rows.ranges(model, variable)
            for owner in owners or [None]:
                lines = []
                levels = ("",) if owner is None else model.factors[owner].levels
                for level, name in enumerate(levels):
                    inside = slice(None) if owner is None else model.cells[:, owner] == level
                    low, high = float(lows[inside].min()), float(highs[inside].max())
                    knots = [
                        low,
                        *(joint for joint in covariate.joints if low < joint < high),
                        high,
                    ]
                    picks = {variable: covariate.at(knots)}
                    picks |= {} if owner is None else {owner: np.eye(len(levels))[[level]]}
                    heights = functional(fit.design, picks) @ fit.beta + rows.shift
                    lines.append(Series(name, knots, heights.tolist()))
                yield SlopeLines(covariate.name, "" if owner is None else model.names[owner], lines)
