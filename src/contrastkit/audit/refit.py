"""The second engine: statsmodels, on the row-level design."""

from dataclasses import replace

import numpy as np

from contrastkit.errors import InputError
from contrastkit.model.estimable import check_rank
from contrastkit.model.fit import CLASSICAL, Fit, fit_design
from contrastkit.model.rows import Rows

SAMPLE_ROWS = 1_000


class Refitter:
    """Past SAMPLE_ROWS, both engines refit the same evenly spaced sample of rows."""

    def __init__(self, neutral: Fit) -> None:
        self.rows = _sample(neutral)

    def deviation(self, fit: Fit) -> float:
        rows = self.rows
        table = fit.table[np.searchsorted(fit.rows.cells, rows.cells)]
        ours = (
            fit if rows is fit.rows else fit_design(fit.design, rows, fit.family, fit.errors, table)
        )
        design = rows.spread(table[:, 0])
        for index, column in enumerate(rows.columns, 1):
            design += column[:, None] * rows.spread(table[:, index])
        # statsmodels takes a column on a much smaller scale for a rank defect.
        lengths = np.sqrt(np.einsum("ij,ij->j", design, design))
        design /= lengths
        theirs, errors = fit.family.refit(design, rows, fit.errors)
        unscaled = np.diag(ours.solution.bread)
        scale = np.sqrt(unscaled * rows.n) * fit.family.spread(rows)
        gaps = np.abs(theirs.params / lengths - ours.beta) / scale
        if not np.isnan(ours.dispersion):
            variances = np.diag(
                (ours if errors == ours.errors else replace(ours, errors=errors)).covariance
            )
            gap = np.abs(np.diag(theirs.cov_params()) / lengths**2 - variances)
            gaps = np.maximum(gaps, gap / np.maximum(variances, unscaled * ours.dispersion))
        return float(gaps.max())


def _sample(neutral: Fit) -> Rows:
    """The smallest sample in which the model can still be estimated."""
    rows = neutral.rows
    size = max(SAMPLE_ROWS, 4 * len(neutral.beta))
    while size < len(rows.y):
        picked = np.linspace(0, len(rows.y) - 1, size).astype(np.intp)
        if len(rows.sizes) <= size:
            depth = np.arange(len(rows.columns) + 2)
            firsts = rows.starts[:, None] + np.minimum(depth, rows.sizes[:, None] - 1)
            picked = np.union1d(picked, firsts)
        sample = rows.take(picked)
        table = neutral.table[np.searchsorted(rows.cells, sample.cells)]
        try:
            check_rank(neutral.design, table, sample)
            fit = fit_design(neutral.design, sample, neutral.family, neutral.errors, table)
            if sample.total_squares > 0 and (neutral.errors == CLASSICAL or fit.covariance.size):
                return sample
        except InputError:
            pass
        size *= 4
    return rows
