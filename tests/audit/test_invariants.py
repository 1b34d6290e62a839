"""Any complete coding passes, and each check fails when what it guards is broken."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import example, grouped_data, nine

from contrastkit import compare
from contrastkit.analysis import outcome
from contrastkit.model import family, gaussian

FRAME = grouped_data(7, [4, 2])
KEYS = {"outcomes": "y", "factors": ["f0", "f1"], "covariates": "x", "interactions": "f0:f1"}


def failures(result):
    return set(result.invariants.query("status == 'fail'").check)


@given(
    st.integers(0, 10**6),
    st.integers(2, 6),
    st.sampled_from(["f0:f1", "f0:x", "f0:f1:x", []]),
    st.sampled_from([1e-9, 1, 1e9]),
)
def test_any_full_rank_coding_passes(seed, k, interactions, scale):
    codes = np.random.default_rng(seed).integers(-9, 10, (k, k - 1))
    assume(np.linalg.matrix_rank(np.column_stack([np.ones(k), codes])) == k)
    frame = grouped_data(seed, [k, 2]).assign(y=lambda f: f.y * scale)
    scheme = {"factors": {"f0": {"codes": {f"p{i}": row for i, row in enumerate(codes)}}}}
    result = compare(frame, **KEYS | {"interactions": interactions}, schemes=[scheme, "cell_means"])
    assert set(result.invariants.status) == {"pass"}


def break_fits(monkeypatch, damage):
    real = outcome.fit_design
    monkeypatch.setattr(outcome, "fit_design", lambda *arguments: damage(real, *arguments))


def nudged(**changes):
    def damage(real, *arguments):
        fit = real(*arguments)
        moved = {name: getattr(fit.solution, name) * factor for name, factor in changes.items()}
        return replace(fit, solution=fit.solution._replace(**moved))

    return damage


@pytest.mark.parametrize(
    ("damage", "checks"),
    [
        (
            nudged(beta=1.00001),
            {"residuals", "joint_tests", "additive_slopes", "meaning", "second_engine"},
        ),
        (nudged(deviance=1.0001), {"r2", "adj_r2", "f", "sigma", "loglik"}),
        (nudged(bread=1.0001), {"joint_tests", "second_engine"}),
    ],
)
def test_a_broken_fit_fails(monkeypatch, damage, checks):
    break_fits(monkeypatch, damage)
    assert checks <= failures(compare(FRAME, **KEYS))


def test_a_broken_iterative_fit_fails(monkeypatch):
    break_fits(monkeypatch, nudged(beta=1.001, deviance=1.001))
    result = compare(
        example("birthwt"), outcomes="low", factors="race", covariates="age", family="binomial"
    )
    assert {"deviance", "loglik", "fitted_values", "meaning", "second_engine"} <= failures(result)


@given(st.integers(0, len(FRAME) - 1))
def test_a_lost_row_fails(row):
    def damage(real, design, rows, *rest):
        return real(design, rows.take(np.delete(np.arange(rows.n), row)), *rest)

    with pytest.MonkeyPatch.context() as patch:
        break_fits(patch, damage)
        assert failures(compare(FRAME, **KEYS)) == {"same_rows"}


@given(st.permutations(range(4)), st.sampled_from(["dummy", "effects", "helmert", "polynomial"]))
def test_swapped_labels_fit_equally_well_and_fail_on_meaning(order, scheme):
    assume(order != sorted(order))
    real = outcome.resolve_scheme

    def swapped(*arguments):
        first, second = real(*arguments)
        return [replace(first, codes=first.codes[order]), second]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(outcome, "resolve_scheme", swapped)
        assert failures(compare(FRAME, **KEYS, schemes=scheme)) == {"meaning"}


@pytest.mark.parametrize("rows", [50, 5000])
def test_a_fault_that_all_schemes_share_is_caught_by_statsmodels(monkeypatch, rows):
    def biased(blocks, table):
        solution = family.least_squares(blocks, table)
        return solution._replace(bread=solution.bread * 1.01)

    monkeypatch.setattr(gaussian, "least_squares", biased)
    assert failures(compare(grouped_data(7, [4, 2], rows), **KEYS)) == {"second_engine"}


@pytest.mark.parametrize(
    "codes", [{"a": [-1], "b": [1], "c": [0]}, {"a": [-1, -2], "b": [1, 2], "c": [0, 0]}]
)
def test_too_few_codes_are_fitted_and_fail_with_the_reason(codes):
    result = nine(schemes=[{"name": "short", "codes": codes}, "dummy"])
    failed = result.invariants.query("status == 'fail'")
    assert result.fits.r2[0] == pytest.approx(24 / 152)
    assert set(failed.scheme) == {"short"} and "column_space" in set(failed.check)
    assert failed.reason.str.contains("1 independent column").all()
    assert all(words in result.to_html() for words in ("A check failed", "those of the full model"))
