"""The families by name, and the coding-free fit that every scheme is held against."""

import numpy as np

from contrastkit.errors import InputError, quote
from contrastkit.model.design import neutral_design
from contrastkit.model.estimable import check_rank
from contrastkit.model.family import Family
from contrastkit.model.fit import Fit, fit_design
from contrastkit.model.gaussian import Gaussian
from contrastkit.model.glm import Binomial, DivergenceError, Poisson
from contrastkit.model.rows import Rows, stack
from contrastkit.model.structure import Model

FAMILIES: dict[str, Family] = {"gaussian": Gaussian(), "binomial": Binomial(), "poisson": Poisson()}


def fit_neutral(model: Model, rows: Rows, family: Family, errors: str) -> Fit:
    design = neutral_design(model)
    table = design.table()[rows.cells]
    check_rank(design, table, rows)
    try:
        return fit_design(design, rows, family, errors, table)
    except DivergenceError as error:
        drift = np.nan_to_num(np.abs(error.last_step)) * np.linalg.norm(
            stack(rows.blocks, table), axis=0
        )
        terms = [
            t for t, span in design.blocks.items() if t and drift[span].max() >= drift.max() / 100
        ]
        names = " and ".join(quote(model.term_name(term)) for term in terms) or "the predictors"
        raise InputError(
            f"the fit does not converge, because {names} can predict some rows perfectly "
            "(separation), which sends coefficients to infinity. Leave a predictor out, or merge "
            "small groups with `levels`."
        ) from None
