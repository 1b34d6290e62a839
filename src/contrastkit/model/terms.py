"""Tests of whole terms, and the classic tests that a one-factor model is or stands beside."""

import math

import numpy as np
from scipy import special

from contrastkit.model.family import Test, wald
from contrastkit.model.fit import CLASSICAL, Fit
from contrastkit.model.inference import two_sided
from contrastkit.model.structure import Term
from contrastkit.results.tables import NAN, ClassicTest, Descriptive, TermTest


def test_terms(neutral: Fit, tested: list[Term], dropped: list[Term]) -> Test:
    """Tests some terms in the model without the `dropped` ones, with the fit's kind of errors."""
    family, own, others = neutral.family, neutral.columns(tested), neutral.columns(dropped)
    if neutral.errors == CLASSICAL:
        return family.nested_test(neutral.rows, neutral.table, neutral.solution, own, others)
    both = others + own
    statistic = wald(neutral.beta[both], neutral.covariance[np.ix_(both, both)], len(others))
    if np.isnan(neutral.errors_of(np.eye(len(neutral.beta))[own])).any():
        statistic = NAN
    return family.wald_test(statistic, len(own), neutral.df)


def anova(neutral: Fit) -> list[TermTest]:
    """Type 2 tests a term without the terms that hold it; type 3, beside all the others."""
    model = neutral.design.model
    third = [_row(neutral, 3, term, []) for term in model.terms[1:]]
    second = [
        _row(neutral, 2, term, model.containing(term))
        if model.containing(term)
        else row._replace(type=2)
        for term, row in zip(model.terms[1:], third, strict=True)
    ]
    return second + third


def _row(neutral: Fit, kind: int, term: Term, dropped: list[Term]) -> TermTest:
    test = test_terms(neutral, [term], dropped)
    df, sizes = neutral.design.model.width(term), [NAN] * 5
    if neutral.family.least_squares:
        both, total = neutral.columns([*dropped, term]), neutral.rows.total_squares
        ss = wald(neutral.beta[both], neutral.solution.bread[np.ix_(both, both)], len(both) - df)
        variance = neutral.dispersion
        excess = ss - df * variance
        sizes = [
            ss,
            ss / total,
            ss / (ss + variance * neutral.df_resid),
            excess / (total + variance),
            excess / (excess + neutral.rows.n * variance),
        ]
    name = neutral.design.model.term_name(term)
    ss, delta_r2, eta2, omega2, partial_omega2 = sizes
    return TermTest(
        kind,
        name,
        df,
        ss,
        test.statistic,
        test.p,
        delta_r2,
        eta2,
        omega2,
        partial_omega2,
        neutral.df,
        test.name,
    )


def classic_tests(groups: list[Descriptive]) -> list[ClassicTest]:
    """From the groups' n, mean and SD alone, so that they stand apart from the regression."""
    n, mean = (
        np.array([g.n for g in groups], float),
        np.array([g.mean - groups[0].mean for g in groups]),
    )
    variance, k = np.array([g.sd for g in groups]) ** 2, len(groups)
    df = float(n.sum() - k)
    pooled = float(np.nansum((n - 1) * variance) / df)
    f = float((n * (mean - np.average(mean, weights=n)) ** 2).sum() / (k - 1) / pooled)
    p = float(special.fdtrc(k - 1, df, f))
    tests = [ClassicTest("One-way ANOVA", "F", f, k - 1, df, p)]
    if k == 2:
        t = float(mean[1] / math.sqrt(pooled * (1 / n).sum()))
        p_t = float(two_sided(np.array(t), df))
        tests.append(ClassicTest("Pooled t test", "t", t, NAN, df, p_t))
        tests.append(
            ClassicTest("Point-biserial correlation", "r", t / math.sqrt(t * t + df), NAN, df, p_t)
        )
    if (variance > 0).all():
        weights = n / variance
        between = (weights * (mean - np.average(mean, weights=weights)) ** 2).sum() / (k - 1)
        doubt = float(((1 - weights / weights.sum()) ** 2 / (n - 1)).sum() / (k * k - 1))
        welch, df_welch = float(between / (1 + 2 * (k - 2) * doubt)), 1 / (3 * doubt)
        p = float(special.fdtrc(k - 1, df_welch, welch))
        tests.append(ClassicTest("Welch's test", "F", welch, k - 1, df_welch, p))
    return tests
