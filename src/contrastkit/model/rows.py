"""The analysed rows, sorted by cell, and the small exact stand-in that fits are solved from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from contrastkit.arrays import Floats, Ints, triangle_of
from contrastkit.model.structure import Model

_CHUNK_ROWS = 4096


def sort_by_cell(codes: Sequence[Ints], levels: Sequence[int], rows: int) -> tuple[Ints, Ints]:
    """The order that brings each cell's rows together, and the size of each occupied cell."""
    cell: Ints = np.zeros(rows, np.uint16)
    bound = 1
    for column, count in zip(codes, levels, strict=True):
        if bound * count >= 1 << 16:
            occupied, cell = np.unique(cell, return_inverse=True)
            bound = len(occupied)
        cell = cell + column.astype(cell.dtype) * bound
        bound *= count
    sizes = np.bincount(cell)
    return np.argsort(cell, kind="stable"), sizes[sizes > 0]


def covariate_basis(model: Model, values: Sequence[Floats]) -> list[Floats]:
    """The columns of a row's basis after the leading 1."""
    segments = [c.segments(x) for c, x in zip(model.covariates, values, strict=True)]
    columns = []
    for part in filter(None, model.basis):
        first, *rest = (segments[variable - len(model.factors)] for variable in part)
        for other in rest:
            first = [a * b for b in other for a in first]
        columns += first
    return columns


def stack(blocks: Floats, table: Floats) -> Floats:
    """A short design with the cross-products of the full one."""
    return np.asarray(blocks[:, :-1, :-1] @ table).reshape(-1, table.shape[2])


def change_of_design(blocks: Floats, source: Floats, target: Floats) -> Floats:
    """Maps coefficients of the `source` table to those of `target` that predict the same."""
    q, r = np.linalg.qr(stack(blocks, target))
    return np.asarray(np.linalg.solve(r, q.T @ stack(blocks, source)))


@dataclass(frozen=True, eq=False)
class Rows:
    numbers: Ints
    """Each row's number in the user's file."""
    y: Floats
    """The outcome minus `shift`. Far from zero, sums of squares would lose their digits."""
    shift: float
    columns: list[Floats]
    sizes: Ints
    cells: Ints
    """Which of the model's cells these rows occupy."""
    weights: Floats | None = None
    """How many observations each row stands for."""
    clusters: Ints | None = None

    @cached_property
    def n(self) -> int:
        return len(self.y) if self.weights is None else round(float(self.weights.sum()))

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def counts(self) -> Floats:
        """Observations in each cell."""
        if self.weights is None:
            return self.sizes.astype(np.float64)
        return np.add.reduceat(self.weights, self.starts)

    @cached_property
    def blocks(self) -> Floats:
        """For each cell, the triangular QR factor of [1, covariates, y]."""
        return self.compress(self.y, None)

    @cached_property
    def total_squares(self) -> float:
        """The outcome's sum of squares about its mean."""
        root, y = self.blocks[:, 0, 0], self.blocks[:, :, -1]
        mean = (root * y[:, 0]).sum() / self.n
        return float(((y[:, 0] - mean * root) ** 2).sum() + (y[:, 1:] ** 2).sum())

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def cell_sums(self, values: Floats) -> Floats:
        return np.add.reduceat(self.weighted(values), self.starts)

    def spread(self, by_cell: Floats) -> Floats:
        return np.repeat(by_cell, self.sizes, axis=0)

    def predict(self, slopes: Floats) -> Floats:
        """Each row's basis times its cell's row of `slopes`."""
        if len(self.y) > _CHUNK_ROWS * len(self.sizes):
            return self._predict_large_cells(slopes)
        total = self.spread(slopes[:, 0])
        for index, column in enumerate(self.columns, 1):
            part = self.spread(slopes[:, index])
            part *= column
            total += part
        return total

    def _predict_large_cells(self, slopes: Floats) -> Floats:
        """Cell by cell, without temporary arrays of full length."""
        total = np.empty(len(self.y))
        for start, size, (level, *own) in zip(self.starts, self.sizes, slopes, strict=True):
            part = total[start : start + size]
            part[:] = level
            for slope, column in zip(own, self.columns, strict=True):
                part += slope * column[start : start + size]
        return total

    def compress(self, y: Floats, weights: Floats | None) -> Floats:
        weights = self.weights if weights is None else self.weighted(weights)
        width = len(self.columns) + 2
        blocks = np.zeros((len(self.sizes), width, width))
        # Cells of one size are factored in one call, which keeps many sparse cells quick.
        for size in np.unique(self.sizes).tolist():
            cells = np.flatnonzero(self.sizes == size)
            parts = []
            for first in range(0, size, _CHUNK_ROWS):
                rows = self.starts[cells, None] + np.arange(first, min(first + _CHUNK_ROWS, size))
                stack = np.stack(
                    [np.ones(rows.shape), *(c[rows] for c in self.columns), y[rows]], 2
                )
                if weights is not None:
                    stack *= np.sqrt(weights[rows])[:, :, None]
                parts.append(triangle_of(stack))
            factor = parts[0] if len(parts) == 1 else triangle_of(np.hstack(parts))
            blocks[cells, : factor.shape[1]] = factor
        return blocks

    def cell_ranges(self, values: Floats | Ints) -> tuple[Floats, Floats]:
        low, high = (end.reduceat(values, self.starts) for end in (np.minimum, np.maximum))
        return low.astype(np.float64), high.astype(np.float64)

    def ranges(self, model: Model, variable: int) -> tuple[Floats, Floats]:
        """A covariate's least and greatest value in each cell."""
        span, mean = model.basis[variable,], model.covariate(variable).mean
        segments = self.columns[span.start - 1 : span.stop - 1]
        low, high = mean + np.sum([self.cell_ranges(x) for x in segments], axis=0)
        # Undoing the centring must not turn an observed 0 into 1e-15.
        return low * (np.abs(low) > 1e-12 * abs(mean)), high * (np.abs(high) > 1e-12 * abs(mean))

    def take(self, rows: Ints) -> "Rows":
        """These rows, which must stay in the order of their cells."""
        cell = np.searchsorted(self.starts, rows, side="right") - 1
        sizes = np.bincount(cell, minlength=len(self.sizes))
        return Rows(
            self.numbers[rows],
            self.y[rows],
            self.shift,
            [column[rows] for column in self.columns],
            sizes[sizes > 0],
            self.cells[sizes > 0],
            None if self.weights is None else self.weights[rows],
            None if self.clusters is None else self.clusters[rows],
        )

    def collapsed(self) -> "Rows":
        """One weighted row for each distinct whole-number outcome in each cell."""
        span = float(self.y.max()) + 1
        if self.columns or self.clusters is not None or span * len(self.sizes) > 2**53:
            return self
        keys = self.spread(np.arange(len(self.sizes), dtype=np.float64) * span) + self.y
        _, first, counts = np.unique(keys, return_index=True, return_counts=True)
        return replace(self.take(first), weights=counts.astype(np.float64))
