"""Tests and intervals from estimates and standard errors, and adjustments for multiplicity."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from contrastkit.arrays import Floats


class Inference(NamedTuple):
    estimate: Floats
    se: Floats
    statistic: Floats
    p: Floats
    low: Floats
    high: Floats


@lru_cache(maxsize=256)
def critical(confidence: float, df: float) -> float:
    return float(special.stdtrit(df, 0.5 + confidence / 2))


def two_sided(statistic: Floats, df: float) -> Floats:
    return np.asarray(2 * special.stdtr(df, -np.abs(statistic)))


def infer(estimate: Floats, se: Floats, df: float, confidence: float) -> Inference:
    statistic, half = estimate / se, critical(confidence, df) * se
    return Inference(
        estimate, se, statistic, two_sided(statistic, df), estimate - half, estimate + half
    )


def holm(p: Floats) -> Floats:
    """Undefined p-values stay so, and do not count."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(adjusted, 1))


def benjamini_hochberg(p: Floats) -> Floats:
    """Along the last axis, with undefined p-values left out."""
    order = np.argsort(p, axis=-1)
    counts = np.count_nonzero(~np.isnan(p), axis=-1, keepdims=True)
    scaled = np.take_along_axis(p, order, -1) * counts / np.arange(1, p.shape[-1] + 1)
    adjusted = np.empty_like(p)
    np.put_along_axis(adjusted, order, np.fmin.accumulate(scaled[..., ::-1], -1)[..., ::-1], -1)
    return np.minimum(adjusted, 1)
