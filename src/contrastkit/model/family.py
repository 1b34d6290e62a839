"""The interface that each family of models implements, and least squares, which they share."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from contrastkit.arrays import Floats, triangle_of
from contrastkit.model.rows import Rows, stack
from contrastkit.model.structure import Model
from contrastkit.results.tables import Finding, FitSummary
from contrastkit.results.views import Words


class Solution(NamedTuple):
    beta: Floats
    bread: Floats
    """The inverse of the weighted cross-products: the covariance for a dispersion of one."""
    deviance: float


class Test(NamedTuple):
    name: str
    statistic: float
    p: float


def least_squares(blocks: Floats, table: Floats) -> Solution:
    size = table.shape[2]
    problem = np.column_stack([stack(blocks, table), blocks[:, :-1, -1].ravel()])
    triangle = triangle_of(problem)
    inverse = np.linalg.inv(triangle[:size, :size])
    squares = (triangle[size:, size] ** 2).sum() + (blocks[:, -1, -1] ** 2).sum()
    return Solution(inverse @ triangle[:size, size], inverse @ inverse.T, float(squares))


def wald(values: Floats, covariance: Floats, given: int = 0) -> float:
    """The Wald statistic of the values after the first `given`, once those are set to zero."""
    scale = np.sqrt(np.diag(covariance))
    if not (scale > 0).all():
        return np.nan
    try:
        root = np.linalg.cholesky(covariance / scale / scale[:, None])
    except np.linalg.LinAlgError:
        return np.nan
    # Fewer clusters than coefficients make the covariance singular.
    if np.diag(root).min() < 1e-6:
        return np.nan
    return float((np.linalg.solve(root, values / scale)[given:] ** 2).sum())


class Family(ABC):
    words: Words
    least_squares: bool
    """Whether sums of squares, R² and Cohen's d mean anything."""
    continuous: bool
    """Whether single observations are worth plotting."""
    invariants: tuple[str, ...]
    """The fields of the fit's summary that must agree across schemes."""
    tolerance: float

    @abstractmethod
    def shift(self, mean: float) -> float:
        """What may be taken off the outcome without changing more than the intercept."""

    @abstractmethod
    def prepare(self, model: Model, rows: Rows) -> Rows:
        """Refuses outcomes that the family cannot fit. Returns the rows in its quickest form."""

    @abstractmethod
    def solve(self, rows: Rows, table: Floats) -> Solution: ...

    @abstractmethod
    def link(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def response(self, predictor: Floats) -> Floats: ...

    @abstractmethod
    def residuals(self, y: Floats, predictor: Floats) -> tuple[Floats, Floats | float]:
        """Observed minus fitted, and the variance function."""

    @abstractmethod
    def dispersion(self, rows: Rows, solution: Solution) -> float: ...

    @abstractmethod
    def spread(self, rows: Rows) -> float:
        """A typical distance on the link scale, which sets digits and tolerances."""

    @abstractmethod
    def test_df(self, df: int) -> float: ...

    @abstractmethod
    def summary(self, scheme: str, rows: Rows, solution: Solution) -> FitSummary: ...

    @abstractmethod
    def wald_test(self, statistic: float, df: int, df_error: float) -> Test: ...

    @abstractmethod
    def nested_test(
        self, rows: Rows, table: Floats, full: Solution, tested: list[int], dropped: list[int]
    ) -> Test:
        """The classical test of some columns, in the model without the `dropped` ones."""

    @abstractmethod
    def refit(self, design: Floats, rows: Rows, errors: str) -> tuple[Any, str]:
        """statsmodels' fit to a row-level design, and the kind of errors that it has."""

    @abstractmethod
    def findings(self, rows: Rows, pearson: Floats, df_resid: int, robust: bool) -> list[Finding]:
        """What the user should know about this family's suitability."""
