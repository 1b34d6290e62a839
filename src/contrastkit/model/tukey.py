"""The studentized range, for many values at once. scipy's takes milliseconds for each one."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from contrastkit.arrays import Floats
from contrastkit.model.inference import critical, two_sided

_STEP = 0.025
_TABLE_END = 30.0
_CHUNK = 2_000


@lru_cache(maxsize=32)
def _log_tail_table(k: int) -> Floats:
    """log P(range of k normals > w) on a grid of w, less that of the pairs' union bound."""
    w = np.arange(0, _TABLE_END + 4 * _STEP, _STEP)[:, None]
    top = w / 2 + np.arange(-7.5, 7.6, 0.15)
    below = special.ndtr(top)
    outside = np.minimum(special.ndtr(top - w) / below, 1 - 1e-16)
    density = np.exp(-(top**2) / 2) * below ** (k - 1) * -np.expm1((k - 1) * np.log1p(-outside))
    tail = k * 0.15 / math.sqrt(2 * math.pi) * density.sum(axis=1)
    return np.asarray(np.log(tail) - special.log_ndtr(-w[:, 0] / math.sqrt(2)))


def _range_tail(w: Floats, k: int) -> Floats:
    """Cubic interpolation. Past the table's end the union bound is exact."""
    table = _log_tail_table(k)
    position = np.minimum(w, _TABLE_END) / _STEP
    index = np.maximum(position.astype(np.intp), 1)
    t = position - index
    a, b, c, d = table[index - 1], table[index], table[index + 1], table[index + 2]
    excess = b + t * (
        c - a / 3 - b / 2 - d / 6 + t * ((a + c) / 2 - b + t * ((d - a) / 6 + (b - c) / 2))
    )
    return np.asarray(np.exp(excess) * special.ndtr(-w / math.sqrt(2)))


def tukey_p(statistic: Floats, k: int, df: float) -> Floats:
    """Tukey's adjusted p for t statistics among k means."""
    if k == 2:
        return two_sided(statistic, df)
    q = np.abs(np.nan_to_num(statistic)) * math.sqrt(2)
    if math.isinf(df):
        p = _range_tail(q, k)
    else:
        p = np.concatenate(
            [_over_scale(q[i : i + _CHUNK], k, df) for i in range(0, len(q), _CHUNK)]
        )
    return np.where(np.isnan(statistic), np.nan, np.minimum(p, 1))


def _over_scale(q: Floats, k: int, df: float) -> Floats:
    """The trapezoid rule over u = log(estimated / true SD), around the integrand's peak."""
    width = 1 / math.sqrt(2 * df)
    offsets = np.arange(-(7 * width + 25 / df), 8 * width + 4 / df, min(width / 2, 0.05))

    def density(u: Floats) -> Floats:
        return np.asarray(np.exp(df * (u - np.expm1(2 * u) / 2)))

    # The peak moves left as q grows, but only once q is past the typical range of k means.
    beyond = np.maximum(q**2 - 8 * math.log(k), 0)
    u = offsets - 0.5 * np.log1p(beyond / (2 * df))[:, None]
    return np.asarray(
        (density(u) * _range_tail(q[:, None] * np.exp(u), k)).sum(1) / density(offsets).sum()
    )


@lru_cache(maxsize=1024)
def tukey_critical(confidence: float, k: int, df: float) -> float:
    """The t statistic whose adjusted p is 1 - confidence, by the secant method."""
    alpha = 1 - confidence

    def gap(log_t: float) -> float:
        return math.log(tukey_p(np.exp([log_t]), k, df)[0] / alpha)

    if k == 2:
        return critical(confidence, df)
    # From the unadjusted and Bonferroni's values, on the scale where heavy tails are straight.
    x = [math.log(critical(1 - alpha / tests, df)) for tests in (1, k * (k - 1) / 2)]
    gaps = [gap(value) for value in x]
    while abs(gaps[-1]) > 1e-11 and gaps[-1] != gaps[-2] and len(x) < 50:
        x.append(x[-1] - gaps[-1] * (x[-1] - x[-2]) / (gaps[-1] - gaps[-2]))
        gaps.append(gap(x[-1]))
    return math.exp(x[-1])
