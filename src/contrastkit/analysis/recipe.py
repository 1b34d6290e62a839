"""How the data were read and coded, in the plain terms that reproduce.R is written from."""

import math

from contrastkit.config.spec import ModelSpec
from contrastkit.data.dataset import Dataset
from contrastkit.data.numbers import MISSING_WORDS
from contrastkit.model.fit import CLUSTERED
from contrastkit.model.scheme import Scheme
from contrastkit.results.recipe import RColumn, Recipe, RModel


def r_model(scheme: Scheme) -> RModel:
    design = scheme.design
    return RModel(
        scheme.name,
        [coding.codes.tolist() for coding in scheme.codings],
        list(design.cell_term or ()),
        [list(order) for order in design.cell_order],
        {interaction.term: interaction.codes.tolist() for interaction in design.special},
        scheme.changes,
    )


def recipe(data: Dataset, spec: ModelSpec) -> Recipe:
    source = data.source

    def numbers(name: str) -> RColumn:
        missing = tuple(source.missing(name).declared)
        return RColumn(name, [source.position(name) + 1], None, source.marks[name], missing)

    def levels(name: str, spellings: dict[str, str]) -> RColumn:
        indicators = source.setting(source.spec.indicators, name)
        if indicators is None:
            return RColumn(name, [source.position(name) + 1], spellings)
        positions = [source.position(column) + 1 for column in indicators.columns]
        names = [indicators.otherwise or "", *indicators.columns.values()]
        by_column = {str(index): spellings.get(level, "") for index, level in enumerate(names)}
        return RColumn(name, positions, by_column, indicators=True)

    keep = [
        (levels(name, dict.fromkeys(data.kept_values[name], "kept")), math.nan, math.nan)
        if rule.values
        else (
            numbers(name),
            -math.inf if rule.min is None else rule.min,
            math.inf if rule.max is None else rule.max,
        )
        for name, rule in source.spec.keep.items()
    ]
    summary, cluster = source.spec.summary, None
    if spec.cluster:
        missing = (*MISSING_WORDS, *source.missing(spec.cluster).declared)
        cluster = RColumn(spec.cluster, [source.position(spec.cluster) + 1], missing=missing)
    outcomes = {
        name: levels(name, outcome.spellings) if outcome.event is not None else numbers(name)
        for name, outcome in data.outcomes.items()
        if not summary
    }
    return Recipe(
        source.table.layout,
        [levels(name, factor.spellings) for name, factor in data.factors.items()],
        [numbers(name) for name in data.covariates],
        outcomes,
        cluster,
        [numbers(name) for name in (summary.n, summary.mean, summary.sd)] if summary else [],
        keep,
        list(spec.center),
        dict(spec.joints),
        spec.family,
        CLUSTERED if spec.cluster else spec.standard_errors,
    )
