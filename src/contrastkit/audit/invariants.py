"""What must not depend on the coding. Each scheme is held against the neutral fit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contrastkit.arrays import Floats, kron
from contrastkit.audit.refit import Refitter
from contrastkit.errors import counted, quote
from contrastkit.model.family import wald
from contrastkit.model.fit import Fit
from contrastkit.model.rows import stack
from contrastkit.model.scheme import Expectation, Scheme
from contrastkit.model.structure import Term
from contrastkit.results.tables import NAN, Invariant

_NEEDS_ROWS = "A summary table has no rows."
_PERFECT = "It is undefined for a perfect fit."
_MEANINGS = {
    "same_rows": "This scheme was fitted to other rows.",
    "column_space": "These codes describe another model than the other schemes do.",
    "residuals": "This scheme predicts other values for some rows.",
    "meaning": "A coefficient is not the comparison of means that its label states.",
    "second_engine": "statsmodels finds other coefficients or standard errors for this design.",
}


@dataclass
class Auditor:
    neutral: Fit
    analysed: int
    """The ledger's count of rows."""
    from_summary: bool

    def check(self, scheme: Scheme, fit: Fit, expected: dict[Term, Expectation]) -> list[Invariant]:
        reason = _incomplete(scheme)
        checks = []
        for name, deviation, tolerance in self._measure(scheme, fit, expected):
            if isinstance(deviation, str):
                checks.append(Invariant(scheme.name, name, NAN, NAN, "not_applicable", deviation))
            elif deviation <= tolerance:
                checks.append(Invariant(scheme.name, name, deviation, tolerance, "pass"))
            else:
                why = reason or _MEANINGS.get(name, "It differs from the coding-free fit's value.")
                checks.append(Invariant(scheme.name, name, deviation, tolerance, "fail", why))
        return checks

    def _measure(
        self, scheme: Scheme, fit: Fit, expected: dict[Term, Expectation]
    ) -> Iterator[tuple[str, float | str, float]]:
        """Each check's name, its deviation or why it does not apply, and its tolerance."""
        family, model = fit.family, fit.design.model
        tolerance = family.tolerance
        mismatched = self._other_rows(fit)
        yield "same_rows", mismatched, 0.0
        if mismatched:
            return
        yield "column_space", self._column_space(fit), tolerance
        ours, theirs = fit.summary(""), self._summary
        for name in family.invariants:
            a, b = getattr(ours, name), getattr(theirs, name)
            if a != a and b != b:
                yield name, _PERFECT if ours.df_model else "The model has no predictors.", NAN
            else:
                floor = {"sigma": 1e-4 * self._spread, "loglik": fit.rows.n}.get(name, 1.0)
                yield name, abs(a - b) / max(abs(b), floor), self._loose
        rowwise = "residuals" if family.least_squares else "fitted_values"
        yield rowwise, _NEEDS_ROWS if self.from_summary else self._predictions(fit), tolerance
        if len(model.terms) > 1:
            yield "joint_tests", _PERFECT if self._perfect else self._joint_tests(fit), self._loose
        additive: list[Term] = [
            (v,) for v in range(len(model.factors), len(model.names)) if not model.containing((v,))
        ]
        if additive:
            yield "additive_slopes", self._slopes(fit, additive), tolerance
        meaning = self._meaning(scheme, fit, expected) if scheme.complete else _incomplete(scheme)
        yield "meaning", meaning, tolerance
        second = _NEEDS_ROWS if self.from_summary else self._refitter.deviation(fit)
        yield "second_engine", second, 10 * self._loose

    @cached_property
    def _summary(self) -> tuple[object, ...]:
        return self.neutral.summary("")

    @cached_property
    def _spread(self) -> float:
        return self.neutral.family.spread(self.neutral.rows)

    @cached_property
    def _perfect(self) -> bool:
        return math.isnan(self.neutral.dispersion)

    @cached_property
    def _loose(self) -> float:
        """Whatever divides by the residuals inherits their rounding as a fit nears perfection."""
        rounding = 0 if self._perfect else 1e-13 * self._spread / math.sqrt(self.neutral.dispersion)
        return max(self.neutral.family.tolerance, rounding)

    @cached_property
    def _refitter(self) -> Refitter:
        return Refitter(self.neutral)

    @cached_property
    def _basis(self) -> Floats:
        return np.linalg.qr(stack(self.neutral.rows.blocks, self.neutral.table))[0]

    @cached_property
    def _predictor(self) -> Floats:
        return self.neutral.predictor()

    def _other_rows(self, fit: Fit) -> float:
        ours, theirs = fit.rows.numbers, self.neutral.rows.numbers
        strangers = 0 if np.array_equal(ours, theirs) else len(np.setxor1d(ours, theirs))
        return float(max(strangers, abs(fit.rows.n - self.analysed)))

    def _column_space(self, fit: Fit) -> float:
        """The share of a column that lies outside the neutral design, or of dimensions lacking."""
        columns = stack(fit.rows.blocks, fit.table)
        outside = columns - self._basis @ (self._basis.T @ columns)
        shares = np.sqrt((outside**2).sum(axis=0) / (columns**2).sum(axis=0))
        return float(max(shares.max(), 1 - len(fit.beta) / len(self.neutral.beta)))

    def _predictions(self, fit: Fit) -> float:
        gap = fit.predictor()
        gap -= self._predictor
        return float(max(gap.max(), -gap.min())) / self._spread

    @cached_property
    def _neutral_tests(self) -> dict[Term, float]:
        model = self.neutral.design.model
        highest = (term for term in model.terms[1:] if not model.containing(term))
        return {term: _joint_test(self.neutral, term) for term in highest}

    def _joint_tests(self, fit: Fit) -> float:
        gaps = [
            abs(_joint_test(fit, t) - value) / max(value, 1)
            for t, value in self._neutral_tests.items()
        ]
        return float(np.max(gaps))

    def _slopes(self, fit: Fit, terms: list[Term]) -> float:
        design, columns = fit.design, self.neutral.columns(terms)
        slopes = np.concatenate([design.codes[t[0]] @ fit.beta[design.blocks[t]] for t in terms])
        scale = natural_scale(self.neutral, np.eye(len(self.neutral.beta))[columns])
        return float((np.abs(slopes - self.neutral.beta[columns]) / scale).max())

    def _meaning(self, scheme: Scheme, fit: Fit, expected: dict[Term, Expectation]) -> float:
        estimates = scheme.estimates(fit)
        # A double holds 16 digits, so values far from zero cannot agree as closely.
        scale = natural_scale(fit, scheme.reported) + 1e-6 * np.abs(estimates)
        gaps = np.abs(estimates - np.concatenate([e.values for e in expected.values()])) / scale
        model = fit.design.model
        if model.saturated and len(model.factors) == 1:
            # Here the model's means are the observed ones, which no fit has touched.
            coding, means = scheme.codings[0], fit.family.link(np.array(model.factors[0].means))
            weights = np.vstack([coding.baseline, coding.weights])
            if scheme.design.cell_term:
                weights = np.eye(len(means))[list(coding.order)]
            reach = np.abs(weights).sum(axis=1) * 1e-6 * np.abs(means).max()
            gaps = np.maximum(gaps, np.abs(estimates - weights @ means) / (scale + reach))
        return float(gaps.max())


def natural_scale(fit: Fit, functionals: Floats) -> Floats:
    """How large these combinations would be if they moved the outcome by its usual spread."""
    return np.asarray(np.sqrt(fit.unscaled(functionals) * fit.rows.n) * fit.family.spread(fit.rows))


def _joint_test(fit: Fit, term: Term) -> float:
    span = fit.design.blocks[term]
    values, bread = fit.beta[span], fit.solution.bread[span, span]
    if term == fit.design.cell_term:
        differences = kron(np.diff(np.eye(len(order)), axis=0) for order in fit.design.cell_order)
        values, bread = differences @ values, differences @ bread @ differences.T
    return wald(values, bread) / fit.dispersion


def _incomplete(scheme: Scheme) -> str:
    for factor, coding in zip(scheme.design.model.factors, scheme.codings, strict=True):
        if not coding.complete:
            k, columns = len(coding.levels), coding.codes.shape[1]
            dropped = coding.typed_columns - columns
            redundant = f" ({counted(dropped, 'redundant column')} left out)" if dropped else ""
            return (
                f"The codes of {quote(factor.name)} have {counted(columns, 'independent column')}"
                f"{redundant}, but its {k} levels need {k - 1}. That is a different, smaller "
                "model. Add columns, or state the comparisons as `hypotheses`."
            )
    return ""
