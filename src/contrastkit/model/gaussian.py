"""The linear model."""

import math
from typing import Any

import numpy as np
from scipy import special

from contrastkit.arrays import Floats
from contrastkit.errors import InputError
from contrastkit.model.family import Family, Solution, Test, least_squares, wald
from contrastkit.model.rows import Rows
from contrastkit.model.structure import Model
from contrastkit.results.tables import Finding, FitSummary
from contrastkit.results.views import Words


class Gaussian(Family):
    words = Words(
        "linear regression (ordinary least squares)", "mean", "mean", "", "", "t", "Residual"
    )
    least_squares = True
    continuous = True
    invariants = ("r2", "adj_r2", "f", "sigma", "loglik")
    tolerance = 1e-8

    def shift(self, mean: float) -> float:
        return mean

    def prepare(self, model: Model, rows: Rows) -> Rows:
        if np.ptp(rows.y) <= 4 * np.spacing(abs(rows.shift)):
            value = rows.y[0] + rows.shift
            raise InputError(
                f"it is {value:.12g} in every analysed row, so there is nothing to explain."
            )
        return rows

    def solve(self, rows: Rows, table: Floats) -> Solution:
        return least_squares(rows.blocks, table)

    def link(self, mean: Floats) -> Floats:
        return mean

    def response(self, predictor: Floats) -> Floats:
        return predictor

    def residuals(self, y: Floats, predictor: Floats) -> tuple[Floats, Floats | float]:
        return y - predictor, 1.0

    def dispersion(self, rows: Rows, solution: Solution) -> float:
        # Residuals no larger than the rounding of the outcome itself are a perfect fit.
        noise = 1e-12 * self.spread(rows) + 2 * np.spacing(abs(rows.shift))
        if solution.deviance <= rows.n * noise**2:
            return math.nan
        return solution.deviance / (rows.n - len(solution.beta))

    def spread(self, rows: Rows) -> float:
        return math.sqrt(rows.total_squares / (rows.n - 1))

    def test_df(self, df: int) -> float:
        return df

    def summary(self, scheme: str, rows: Rows, solution: Solution) -> FitSummary:
        n, size, total = rows.n, len(solution.beta), rows.total_squares
        df_model, df_resid = size - 1, n - size
        variance = self.dispersion(rows, solution)
        if math.isnan(variance):
            return FitSummary(scheme, n, df_model, df_resid, r2=1.0, adj_r2=1.0, sigma=0.0)
        explained = max(total - solution.deviance, 0.0) if df_model else 0.0
        f = explained / df_model / variance if df_model else math.nan
        loglik = -n / 2 * (math.log(2 * math.pi * solution.deviance / n) + 1)
        return FitSummary(
            scheme,
            n,
            df_model,
            df_resid,
            r2=explained / total,
            adj_r2=1 - (1 - explained / total) * (n - 1) / df_resid,
            f=f,
            p=float(special.fdtrc(df_model, df_resid, f)) if df_model else math.nan,
            sigma=math.sqrt(variance),
            loglik=loglik,
            aic=2 * (size + 1) - 2 * loglik,
            bic=math.log(n) * (size + 1) - 2 * loglik,
        )

    def wald_test(self, statistic: float, df: int, df_error: float) -> Test:
        return Test("Wald F", statistic / df, float(special.fdtrc(df, df_error, statistic / df)))

    def nested_test(
        self, rows: Rows, table: Floats, full: Solution, tested: list[int], dropped: list[int]
    ) -> Test:
        both = dropped + tested
        squares = wald(full.beta[both], full.bread[np.ix_(both, both)], len(dropped))
        statistic = squares / self.dispersion(rows, full)
        return self.wald_test(statistic, len(tested), rows.n - len(full.beta))._replace(name="F")

    def refit(self, design: Floats, rows: Rows, errors: str) -> tuple[Any, str]:
        from statsmodels.regression.linear_model import OLS

        model = OLS(rows.y, design, hasconst=False)
        if rows.clusters is not None:
            groups = np.unique(rows.clusters, return_inverse=True)[1]
            return model.fit(cov_type="cluster", cov_kwds={"groups": groups}), errors
        return model.fit(cov_type=errors if errors.startswith("HC") else "nonrobust"), errors

    def findings(self, rows: Rows, pearson: Floats, df_resid: int, robust: bool) -> list[Finding]:
        low, high = rows.y.min(), rows.y.max()
        binary = abs(low + rows.shift) < 1e-12 and abs(high + rows.shift - 1) < 1e-12
        if not binary or not ((rows.y == low) | (rows.y == high)).all():
            return []
        message = (
            "The outcome is always 0 or 1, so its means are proportions and a linear model's "
            "errors can mislead. For odds ratios from a logistic regression, set `family: "
            "binomial`."
        )
        return [Finding("binary_outcome", message)]
