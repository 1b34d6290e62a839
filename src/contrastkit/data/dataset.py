"""The columns of one analysis, typed, filtered and named as the config names them."""

from dataclasses import dataclass, field

import numpy as np

from contrastkit.arrays import Floats, Ints, Mask
from contrastkit.config.spec import ALL_COLUMNS, DatasetSpec, ModelSpec
from contrastkit.config.text import fold
from contrastkit.data import keep
from contrastkit.data.levels import Categories, categories, identities
from contrastkit.data.matching import match_values
from contrastkit.data.source import Source
from contrastkit.data.summary import SummaryCells, read_summary
from contrastkit.data.table import Request, Table, is_pattern, looks_like_subject, pattern
from contrastkit.errors import InputError, Key, Problem, Problems, listing, quote, suggestion


@dataclass
class Outcome:
    values: Floats
    event: str | None = None
    """For a binary outcome, the level that counts as 1."""
    spellings: dict[str, str] = field(default_factory=dict)


@dataclass
class Dataset:
    source: Source
    factors: dict[str, Categories] = field(default_factory=dict)
    covariates: dict[str, Floats] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    outcome_names: list[str] = field(default_factory=list)
    failed: dict[str, list[Problem]] = field(default_factory=dict)
    """Outcomes that cannot be read; the others go on."""
    clusters: Ints | None = None
    subjects: dict[str, Ints] = field(default_factory=dict)
    """Unused columns that are named like a subject's ID."""
    filtered: list[tuple[str, Mask]] = field(default_factory=list)
    """The rows that each `keep` rule leaves out, with the rule in words."""
    kept_values: dict[str, list[str]] = field(default_factory=dict)
    summary: SummaryCells | None = None

    def label(self, name: str) -> str:
        source = self.source
        if typed := source.setting(source.spec.labels, name):
            return typed
        in_file = source.has(name) and not self.summary and name not in source.spec.indicators
        return (in_file and source.column(name).label) or name

    def unit(self, name: str) -> str:
        return self.source.setting(self.source.spec.units, name) or ""


def request_for(analysis: ModelSpec, spec: DatasetSpec) -> Request:
    listed = [name for name, rule in spec.keep.items() if rule.values]
    text = [*analysis.factors, *listed, *filter(None, [analysis.cluster])]
    numbers = [*analysis.covariates, *(name for name in spec.keep if name not in listed)]
    for name, indicators in spec.indicators.items():
        if fold(name) in map(fold, text):
            text = [other for other in text if fold(other) != fold(name)]
            numbers += indicators.columns
    if spec.summary:
        text += [spec.summary.n, spec.summary.mean, spec.summary.sd]
    else:
        (text if analysis.family == "binomial" else numbers).extend(analysis.outcomes)
    return Request(tuple(text), tuple(numbers), everything=spec.summary is not None)


def prepare(table: Table, analysis: ModelSpec, spec: DatasetSpec, keys: tuple[Key, Key]) -> Dataset:
    """`keys` are where the analysis and the dataset stand in the config, for messages."""
    analysis_key, dataset_key = keys
    source, problems = Source(table, spec), Problems()
    data = Dataset(source)
    if table.doubt:
        problems.add(table.doubt, *dataset_key)
    with problems.gather(*dataset_key):
        _check_named_columns(source)
    # Lists go first, so that a word in a row that they leave out does not trouble a range.
    for name, rule in sorted(spec.keep.items(), key=lambda item: not item[1].values):
        with problems.gather(*dataset_key, "keep", name):
            if rule.values:
                inside, data.kept_values[name] = keep.in_values(source, name, rule.values)
            else:
                inside = keep.in_range(source, name, rule)
            before = np.ones(len(inside), bool) if source.kept is None else source.kept
            data.filtered.append((keep.describe(name, rule), before & ~inside))
            source.kept = before & inside
    if source.kept is not None and not source.kept.any():
        raise InputError(*problems, Problem("leaves no rows.", (*dataset_key, "keep")))

    def located(error: InputError, role: str) -> list[Problem]:
        """A problem that names a key of the dataset goes there; others go to the column's role."""
        return [
            p._replace(key=(*dataset_key, *p.key) if p.key else (*analysis_key, role))
            for p in error.problems
        ]

    for name in analysis.factors:
        try:
            data.factors[name] = categories(source, name)
        except InputError as error:
            problems += located(error, "factors")
    for name in analysis.covariates:
        try:
            data.covariates[name] = _measurements(source, name)
        except InputError as error:
            problems += located(error, "covariates")
    if analysis.cluster:
        with problems.gather(*analysis_key, "cluster"):
            data.clusters = identities(source, analysis.cluster)
    used = [*analysis.factors, *analysis.covariates, *filter(None, [analysis.cluster])]
    if spec.summary:
        data.outcome_names = list(analysis.outcomes)
        with problems.gather(*dataset_key, "summary"):
            data.summary = read_summary(source, spec.summary, analysis.factors)
            data.outcomes[analysis.outcomes[0]] = Outcome(data.summary.mean)
    else:
        data.outcome_names = _expand(source, analysis.outcomes, used)
        predictors = {
            source.position(n) for n in (*data.factors, *data.covariates) if source.has(n)
        }
        for name in data.outcome_names:
            try:
                if source.position(name) in predictors:
                    raise InputError(f"{quote(name)} is also a predictor.")
                data.outcomes[name] = _outcome(source, name, analysis)
            except InputError as error:
                data.failed[name] = located(error, "outcomes")
    if problems or not data.outcomes:
        problems += [problem for found in data.failed.values() for problem in found]
        problems.raise_any()
    taken = set(map(fold, [*used, *data.outcome_names]))
    for name in table.header if not analysis.cluster and not spec.summary else ():
        if looks_like_subject(name) and fold(name) not in taken and table.header.count(name) == 1:
            data.subjects[name] = identities(source, name)
    return data


def _check_named_columns(source: Source) -> None:
    """A misspelt column under `levels` would otherwise be ignored, and change the order."""
    spec, problems = source.spec, Problems()
    known = [*filter(None, source.table.header), *spec.indicators]
    folded = {*map(fold, known), ALL_COLUMNS}
    for key in ("levels", "missing") if spec.summary else ("levels", "missing", "labels", "units"):
        for name in (name for name in getattr(spec, key) if fold(name) not in folded):
            message = f"{source.table.source} has no column {quote(name)}."
            problems.add(f"{message} {suggestion(name, known)}", key, name)
    problems.raise_any()


def _expand(source: Source, outcomes: tuple[str, ...], predictors: list[str]) -> list[str]:
    """Patterns replaced by their columns. One that matches nothing stays, to be reported."""
    taken = set(map(fold, predictors))
    typed = {fold(name): name for name in outcomes}
    names = []
    for outcome in outcomes:
        found = []
        if is_pattern(outcome) and not source.has(outcome):
            matches = pattern(outcome).fullmatch
            found = [
                n for n in source.table.header if n and matches(fold(n)) and fold(n) not in taken
            ]
        names += [typed.get(fold(name), name) for name in found] or [outcome]
    return list(dict.fromkeys(names))


def _measurements(source: Source, name: str) -> Floats:
    if source.setting(source.spec.levels, name) is not None:
        categories(source, name)  # Stops at a value that `levels` does not allow.
    return source.numbers(name)


def _outcome(source: Source, name: str, analysis: ModelSpec) -> Outcome:
    if analysis.family != "binomial":
        return Outcome(_measurements(source, name))
    factor = categories(source, name)
    present = list(factor.counts(source.kept))
    if len(present) > 2:
        raise InputError(
            f"{quote(name)} has {len(present)} values ({listing(present, 6)}), but a binomial "
            "outcome has two. Merge them with `levels`, or leave some out with `keep` or `missing`."
        )
    spellings = {text: level for text, level in factor.spellings.items() if level in present}
    for success, failure in (
        [(analysis.event, None)] if analysis.event else [("1", "0"), ("TRUE", "FALSE")]
    ):
        found = match_values(filter(None, (success, failure)), spellings, spellings)
        events = list({spellings[text] for text, match in found.items() if match == success})
        if len(events) == 1 and (analysis.event or len(found) == len(spellings)):
            values = np.where(
                factor.codes < 0, np.nan, factor.codes == factor.levels.index(events[0])
            )
            return Outcome(values, events[0], factor.spellings)
    if len(present) < 2:
        raise InputError(f"{quote(name)} is {listing(present) or 'missing'} in every row.")
    if analysis.event:
        hint = suggestion(analysis.event, present)
        raise InputError(
            f"the `event` {quote(analysis.event)} is not a value of {quote(name)}. {hint}"
        )
    raise InputError(
        f"{quote(name)} holds {listing(present)}. Say whose odds to model, as in "
        f"`event: {quote(present[-1])}`."
    )
