"""Logistic and Poisson regression, by iteratively reweighted least squares on the cells."""

import math
import warnings
from abc import abstractmethod
from typing import Any

import numpy as np
from scipy import special

from contrastkit.arrays import Floats, Mask
from contrastkit.errors import InputError
from contrastkit.model.estimable import margin, name_cells
from contrastkit.model.family import Family, Solution, Test, least_squares
from contrastkit.model.rows import Rows
from contrastkit.model.structure import Model
from contrastkit.results.tables import Finding, FitSummary
from contrastkit.results.views import Words

# Newton's method takes under 20 steps unless a coefficient is on its way to infinity.
_MAX_STEPS = 50


class DivergenceError(InputError):
    def __init__(self, last_step: Floats) -> None:
        super().__init__("the fit does not converge.")
        self.last_step = last_step


class Generalised(Family):
    least_squares = False
    invariants = ("deviance", "loglik")
    tolerance = 1e-6
    statsmodels_name: str

    @abstractmethod
    def _start(self, y: Floats) -> Floats:
        """Means near the observations at which the link is finite."""

    @abstractmethod
    def _deviances(self, y: Floats, predictor: Floats) -> Floats: ...

    @abstractmethod
    def _best_loglik(self, rows: Rows) -> float:
        """The log-likelihood of a model that fits every observation."""

    @abstractmethod
    def _extremes(self, totals: Floats, counts: Floats) -> dict[str, Mask]:
        """The groups whose mean on the link scale is infinite, by what is the matter."""

    def shift(self, mean: float) -> float:
        return 0.0

    def prepare(self, model: Model, rows: Rows) -> Rows:
        rows = rows.collapsed()
        totals = rows.cell_sums(rows.y)
        for matter, flags in self._extremes(totals.sum(keepdims=True), np.array([rows.n])).items():
            if flags.any():
                raise InputError(f"{matter} in the analysed rows, so there is nothing to explain.")
        for term in (term for term in model.terms if term and model.is_factor(term[-1])):
            extremes = self._extremes(margin(model, term, totals), margin(model, term, rows.counts))
            for matter, flags in extremes.items():
                if flags.any():
                    raise InputError(
                        f"{matter} for {name_cells(model, term, np.argwhere(flags))}, so its "
                        f"{self.words.link_scale} cannot be estimated (separation). Merge that "
                        "group with another in `levels`, or leave it out with `keep`."
                    )
        return rows

    def solve(self, rows: Rows, table: Floats) -> Solution:
        predictor = self.link(self._start(rows.y))
        beta = step = np.zeros(table.shape[2])
        deviance = math.inf
        for _ in range(_MAX_STEPS):
            residuals, variances = self.residuals(rows.y, predictor)
            weights = np.maximum(variances, 1e-100)
            solved = least_squares(rows.compress(predictor + residuals / weights, weights), table)
            step, beta = solved.beta - beta, solved.beta
            before, predictor = predictor, rows.predict(table @ beta)
            if not np.isfinite(predictor).all():
                break
            moved = (np.abs(predictor - before) / (1 + np.abs(before))).max()
            last, deviance = (
                deviance,
                float(rows.weighted(self._deviances(rows.y, predictor)).sum()),
            )
            # R's rule; but the deviance also settles under separation, while the fit moves on.
            settled = abs(deviance - last) < 1e-13 * (abs(deviance) + 0.1)
            if moved <= (1e-5 if settled else 1e-9):
                return Solution(beta, solved.bread, max(deviance, 0.0))
        raise DivergenceError(step)

    def dispersion(self, rows: Rows, solution: Solution) -> float:
        return 1.0

    def spread(self, rows: Rows) -> float:
        return 1.0

    def test_df(self, df: int) -> float:
        return math.inf

    def summary(self, scheme: str, rows: Rows, solution: Solution) -> FitSummary:
        n, size = rows.n, len(solution.beta)
        loglik = self._best_loglik(rows) - solution.deviance / 2
        constant = self.link(rows.weighted(rows.y).sum(keepdims=True) / n)
        null = float(rows.weighted(self._deviances(rows.y, constant)).sum())
        chi2 = max(null - solution.deviance, 0.0) if size > 1 else math.nan
        return FitSummary(
            scheme,
            n,
            size - 1,
            n - size,
            p=float(special.chdtrc(size - 1, chi2)) if size > 1 else math.nan,
            loglik=loglik,
            aic=2 * size - 2 * loglik,
            bic=math.log(n) * size - 2 * loglik,
            deviance=solution.deviance,
            chi2=chi2,
        )

    def wald_test(self, statistic: float, df: int, df_error: float) -> Test:
        return Test("Wald chi-square", statistic, float(special.chdtrc(df, statistic)))

    def nested_test(
        self, rows: Rows, table: Floats, full: Solution, tested: list[int], dropped: list[int]
    ) -> Test:
        larger = self.solve(rows, np.delete(table, dropped, axis=2)) if dropped else full
        smaller = self.solve(rows, np.delete(table, dropped + tested, axis=2))
        statistic = max(smaller.deviance - larger.deviance, 0.0)
        return self.wald_test(statistic, len(tested), math.inf)._replace(name="likelihood ratio")

    def refit(self, design: Floats, rows: Rows, errors: str) -> tuple[Any, str]:
        from statsmodels.genmod import families
        from statsmodels.genmod.generalized_linear_model import GLM

        family = getattr(families, self.statsmodels_name)()
        model = GLM(rows.y, design, family, freq_weights=rows.weights, hasconst=False)
        # It takes an exact fit to collapsed cells for separation, which has been ruled out.
        with warnings.catch_warnings(action="ignore"):
            return model.fit(tol=1e-10, tol_criterion="params"), "classical"

    def findings(self, rows: Rows, pearson: Floats, df_resid: int, robust: bool) -> list[Finding]:
        return []


class Binomial(Generalised):
    words = Words(
        "logistic regression",
        "log odds",
        "probability",
        "odds",
        "odds ratio",
        "z",
        "Pearson residual",
    )
    continuous = False
    statsmodels_name = "Binomial"

    def link(self, mean: Floats) -> Floats:
        return special.logit(mean)

    def response(self, predictor: Floats) -> Floats:
        return special.expit(predictor)

    def residuals(self, y: Floats, predictor: Floats) -> tuple[Floats, Floats | float]:
        # 1 - p would round to zero, and a separated fit would seem to have converged.
        event, no_event = special.expit(predictor), special.expit(-predictor)
        return y * no_event - (1 - y) * event, event * no_event

    def _start(self, y: Floats) -> Floats:
        return (y + 0.5) / 2

    def _deviances(self, y: Floats, predictor: Floats) -> Floats:
        return -2 * special.log_expit((2 * y - 1) * predictor)

    def _best_loglik(self, rows: Rows) -> float:
        return 0.0

    def _extremes(self, totals: Floats, counts: Floats) -> dict[str, Mask]:
        return {"the event never occurs": totals == 0, "the event always occurs": totals == counts}


class Poisson(Generalised):
    words = Words(
        "Poisson regression", "log rate", "rate", "rate", "rate ratio", "z", "Pearson residual"
    )
    continuous = True
    statsmodels_name = "Poisson"

    def prepare(self, model: Model, rows: Rows) -> Rows:
        if (odd := (rows.y < 0) | (rows.y != np.round(rows.y))).any():
            first = np.argmin(np.where(odd, rows.numbers, np.inf))
            raise InputError(
                f"row {rows.numbers[first]} holds {rows.y[first]:g}, but `family: poisson` needs "
                "counts (0, 1, 2, ...). Correct it, list it under `missing`, or change the family."
            )
        return super().prepare(model, rows)

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def response(self, predictor: Floats) -> Floats:
        return np.exp(np.minimum(predictor, 300))

    def residuals(self, y: Floats, predictor: Floats) -> tuple[Floats, Floats | float]:
        rate = self.response(predictor)
        return y - rate, rate

    def _start(self, y: Floats) -> Floats:
        return y + 0.1

    def _deviances(self, y: Floats, predictor: Floats) -> Floats:
        return 2 * special.kl_div(y, self.response(predictor))

    def _best_loglik(self, rows: Rows) -> float:
        y = rows.y
        return float(rows.weighted(special.xlogy(y, y) - y - special.gammaln(y + 1)).sum())

    def _extremes(self, totals: Floats, counts: Floats) -> dict[str, Mask]:
        return {"every count is zero": totals == 0}

    def findings(self, rows: Rows, pearson: Floats, df_resid: int, robust: bool) -> list[Finding]:
        squares = float(rows.weighted(pearson**2).sum())
        if squares < 1.2 * df_resid or special.chdtrc(df_resid, squares) > 0.05:
            return []
        remedy = (
            "The robust standard errors allow for it; the model's likelihood ratio does not."
            if robust
            else "Standard errors and p-values are then too small. Set `standard_errors: HC3`, "
            "which allows for it, or fit a negative binomial model elsewhere."
        )
        message = (
            f"The counts are overdispersed: they vary {squares / df_resid:.1f} times as much as a "
            f"Poisson model expects (Pearson chi-square over its {df_resid} df). {remedy}"
        )
        return [Finding("overdispersion", message)]
