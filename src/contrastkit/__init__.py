"""Regression with categorical predictors: every coding fitted, checked and put into words."""

from typing import TYPE_CHECKING, Any

from contrastkit.errors import InputError
from contrastkit.version import __version__

if TYPE_CHECKING:
    from contrastkit.api import Comparison, compare

__all__ = ["Comparison", "InputError", "__version__", "compare"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line and the Snakefile import nothing numeric.
    if name in ("Comparison", "compare"):
        from contrastkit import api

        return getattr(api, name)
    raise AttributeError(f"module 'contrastkit' has no attribute {name!r}")
