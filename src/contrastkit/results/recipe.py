"""How the data were read and coded, for the R script."""

from typing import NamedTuple


class RModel(NamedTuple):
    """One scheme's matrices for the R script."""

    scheme: str
    codes: list[list[list[float]]]
    cells: list[int]
    cell_order: list[list[int]]
    weighted: dict[tuple[int, ...], list[list[float]]]
    changes: bool


class Layout(NamedTuple):
    """How a file was read."""

    kind: str
    delimiter: str = ""
    skip: int = 0
    decimal: str = "."
    encoding: str = ""
    sheet: str = ""
    end: int = 0
    """The last row of data, where lines under it were skipped."""
    merged: tuple[tuple[int, int, int], ...] = ()
    """The first row, last row and column of each label merged down a column, from 1."""


class RColumn(NamedTuple):
    """How the R script gets one variable from the file."""

    name: str
    positions: list[int]
    """From 1. A factor held as 0/1 columns has several."""
    spellings: dict[str, str] | None = None
    """For a factor, the level of each value; for 0/1 columns, of none and then of each."""
    decimal: str = "."
    missing: tuple[str, ...] = ()
    indicators: bool = False


class Recipe(NamedTuple):
    """What the R script needs besides each outcome's matrices."""

    layout: Layout
    factors: list[RColumn]
    covariates: list[RColumn]
    outcomes: dict[str, RColumn]
    cluster: RColumn | None
    summary: list[RColumn]
    keep: list[tuple[RColumn, float, float]]
    centred: list[str]
    joints: dict[str, tuple[float, ...]]
    family: str
    errors: str
