"""One design fitted to one set of rows, with its classical or robust covariance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contrastkit.arrays import Floats
from contrastkit.errors import InputError, counted
from contrastkit.model.design import Design
from contrastkit.model.family import Family, Solution
from contrastkit.model.rows import Rows, stack
from contrastkit.model.structure import Term
from contrastkit.results.tables import FitSummary

CLASSICAL, CLUSTERED = "classical", "cluster"


@dataclass(frozen=True, eq=False)
class Fit:
    design: Design
    table: Floats
    rows: Rows
    family: Family
    errors: str
    solution: Solution

    @property
    def beta(self) -> Floats:
        return self.solution.beta

    @property
    def df_resid(self) -> int:
        return self.rows.n - len(self.beta)

    @cached_property
    def dispersion(self) -> float:
        """NaN for a perfect fit, which makes every test undefined."""
        return self.family.dispersion(self.rows, self.solution)

    @cached_property
    def cluster_count(self) -> int:
        return (
            0
            if self.rows.clusters is None
            else int(np.count_nonzero(np.bincount(self.rows.clusters)))
        )

    @property
    def df(self) -> float:
        """The degrees of freedom of tests and intervals."""
        clustered = self.errors == CLUSTERED
        return self.family.test_df(self.cluster_count - 1 if clustered else self.df_resid)

    def summary(self, scheme: str) -> FitSummary:
        return self.family.summary(scheme, self.rows, self.solution)

    def predictor(self) -> Floats:
        return self.rows.predict(self.table @ self.beta)

    def leverage(self, variances: Floats | float) -> Floats:
        """Of one observation in each row."""
        form = self.table @ self.solution.bread @ self.table.transpose(0, 2, 1)
        total = self.rows.predict(form[:, 0])
        for index, column in enumerate(self.rows.columns, 1):
            total += column * self.rows.predict(form[:, index])
        total *= variances
        return total

    @cached_property
    def covariance(self) -> Floats:
        bread = self.solution.bread
        if self.errors == CLASSICAL or np.isnan(self.dispersion):
            return bread * self.dispersion
        residuals, variances = self.family.residuals(self.rows.y, self.predictor())
        if self.errors == CLUSTERED:
            return self._clustered(residuals)
        squares = residuals**2
        if self.errors == "HC1":
            squares *= self.rows.n / self.df_resid
        elif self.errors != "HC0":
            room = 1 - self.leverage(variances)
            if room.min() < 1e-9:
                raise InputError(
                    f"{self.errors} standard errors are undefined, because the model fits row "
                    f"{self.rows.numbers[np.argmin(room)]} exactly whatever its outcome (it is "
                    "alone in its group). Merge or leave out that group, or use `classical` "
                    "errors."
                )
            squares /= room if self.errors == "HC2" else room**2
        blocks = self.rows.compress(residuals, squares)
        half = stack(blocks, self.table) @ bread
        return np.asarray(half.T @ half)

    def _clustered(self, residuals: Floats) -> Floats:
        from scipy.sparse import csr_array

        rows, groups = self.rows, self.cluster_count
        if rows.clusters is None or groups < 2:
            raise InputError(f"`cluster` has {counted(groups, 'value')}; it needs at least two.")
        cell = np.repeat(np.arange(len(rows.sizes)), rows.sizes)
        scores = np.zeros((int(rows.clusters.max()) + 1, len(self.beta)))
        columns: list[Floats] = [np.ones(1), *rows.columns]
        for index, column in enumerate(columns):
            weighted: Floats = residuals * column
            sums = csr_array((weighted, (rows.clusters, cell)))
            scores += np.asarray(sums @ self.table[:, index])
        half = scores @ self.solution.bread
        return np.asarray(half.T @ half * groups / (groups - 1) * (rows.n - 1) / self.df_resid)

    def errors_of(self, functionals: Floats) -> Floats:
        """Standard errors of linear combinations of the coefficients."""
        variance = ((functionals @ self.covariance) * functionals).sum(axis=1)
        if self.errors == CLASSICAL:
            return np.asarray(np.sqrt(variance))
        return self.robust_root(variance, self.unscaled(functionals))

    def unscaled(self, functionals: Floats) -> Floats:
        """The classical variances of these combinations, for a dispersion of one."""
        return np.asarray(((functionals @ self.solution.bread) * functionals).sum(axis=1))

    def robust_root(self, variance: Floats, unscaled: Floats) -> Floats:
        """A robust variance of zero, as in a group without spread, gives no test at all."""
        return np.sqrt(np.where(variance > 1e-13 * unscaled * self.dispersion, variance, np.nan))

    def columns(self, terms: list[Term]) -> list[int]:
        return [i for term in terms for i in range(self.design.size)[self.design.blocks[term]]]


def fit_design(
    design: Design, rows: Rows, family: Family, errors: str, table: Floats | None = None
) -> Fit:
    """Every design solves its own problem, or the checks across schemes could not fail."""
    table = design.table()[rows.cells] if table is None else table
    return Fit(design, table, rows, family, errors, family.solve(rows, table))
