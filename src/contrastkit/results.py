"""What an analysis produces, as plain records. A table's fields are its CSV columns."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from contrastkit.errors import Problem

NAN = math.nan


class Descriptive(NamedTuple):
    factor: str
    level: str
    n: int
    mean: float
    sd: float
    min: float
    q1: float
    median: float
    q3: float
    max: float
    missing: int


class LedgerEntry(NamedTuple):
    """A count of rows: over all of them where `factor` is empty, else in one group."""

    step: str
    reason: str
    factor: str
    level: str
    n: int


class FitSummary(NamedTuple):
    scheme: str
    n: int
    df_model: int
    df_resid: int
    r2: float = NAN
    adj_r2: float = NAN
    f: float = NAN
    p: float = NAN
    sigma: float = NAN
    loglik: float = NAN
    aic: float = NAN
    bic: float = NAN
    deviance: float = NAN
    chi2: float = NAN
    p_fdr: float = NAN


class Coefficient(NamedTuple):
    scheme: str
    term: str
    role: str
    label: str
    estimate: float
    se: float
    statistic: float
    df: float
    p: float
    ci_low: float
    ci_high: float
    interpretation: str
    p_holm: float
    p_fdr: float
    ratio: float
    ratio_low: float
    ratio_high: float
    arithmetic: str


class Code(NamedTuple):
    scheme: str
    factor: str
    coefficient: str
    level: str
    code: float
    weight: float


class Invariant(NamedTuple):
    scheme: str
    check: str
    deviation: float
    tolerance: float
    status: str
    reason: str = ""


class Finding(NamedTuple):
    kind: str
    message: str


class TermTest(NamedTuple):
    type: int
    term: str
    df: int
    ss: float
    statistic: float
    p: float
    delta_r2: float
    partial_eta2: float
    omega2: float
    partial_omega2: float
    df_error: float
    test: str
    p_fdr: float = NAN


class ClassicTest(NamedTuple):
    test: str
    symbol: str
    statistic: float
    df: float
    df_error: float
    p: float


class Mean(NamedTuple):
    factor: str
    level: str
    mean: float
    se: float
    ci_low: float
    ci_high: float
    response: float
    response_low: float
    response_high: float


class InteractionMean(NamedTuple):
    factor: str
    level: str
    within_factor: str
    within_level: str
    mean: float
    se: float
    ci_low: float
    ci_high: float


class Pair(NamedTuple):
    factor: str
    level: str
    versus: str
    estimate: float
    se: float
    p_raw: float
    p: float
    d: float
    ci_low: float
    ci_high: float
    d_low: float
    d_high: float
    statistic: float
    df: float
    ratio: float


class SimpleEffect(NamedTuple):
    factor: str
    level: str
    versus: str
    within_factor: str
    within_level: str
    estimate: float
    se: float
    p_raw: float
    p: float
    ci_low: float
    ci_high: float


class SimpleSlope(NamedTuple):
    covariate: str
    segment: str
    factor: str
    level: str
    estimate: float
    se: float
    p_raw: float
    p: float
    ci_low: float
    ci_high: float


class Claim(NamedTuple):
    claim: str
    quantity: str
    reported: str
    computed: float
    status: str
    diagnosis: str
    tolerance: float
    label: str


class Identified(NamedTuple):
    claim: str
    status: str
    scheme: str
    reference: str
    omit: str
    order: str
    factor: str
    candidate: int
    rescaled: str
    differs: str
    tools: str
    config: str


class ShrunkMean(NamedTuple):
    method: str
    scheme: str
    factor: str
    level: str
    mean: float
    ci_low: float
    ci_high: float
    prior_sd: float
    least_squares: float


class ShrunkPair(NamedTuple):
    method: str
    scheme: str
    factor: str
    level: str
    versus: str
    estimate: float
    ci_low: float
    ci_high: float
    prior_sd: float


class ShrunkCode(NamedTuple):
    method: str
    scheme: str
    term: str
    label: str
    estimate: float
    least_squares: float
    survives: bool


@dataclass
class Tables:
    """Each field is a file in tables/. One more, `codes`, is read off the schemes' views."""

    descriptives: list[Descriptive] = field(default_factory=list)
    ledger: list[LedgerEntry] = field(default_factory=list)
    fits: list[FitSummary] = field(default_factory=list)
    coefficients: list[Coefficient] = field(default_factory=list)
    invariants: list[Invariant] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    anova: list[TermTest] = field(default_factory=list)
    classic_tests: list[ClassicTest] = field(default_factory=list)
    means: list[Mean] = field(default_factory=list)
    interaction_means: list[InteractionMean] = field(default_factory=list)
    pairwise: list[Pair] = field(default_factory=list)
    simple_effects: list[SimpleEffect] = field(default_factory=list)
    simple_slopes: list[SimpleSlope] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    identified: list[Identified] = field(default_factory=list)
    sensitivity: list[ShrunkMean] = field(default_factory=list)
    sensitivity_pairs: list[ShrunkPair] = field(default_factory=list)
    sensitivity_codes: list[ShrunkCode] = field(default_factory=list)


class Words(NamedTuple):
    """How a family of models is spoken of."""

    model: str
    link_scale: str
    response_scale: str
    multiplied: str
    """What exp() of a mean is, such as "odds"; empty where the link is the identity."""
    ratio: str
    statistic: str
    residual: str


class Arrow(NamedTuple):
    """A coefficient as `scale` times the distance from one average of means to another."""

    label: str
    role: str
    plus: tuple[int, ...]
    minus: tuple[int, ...]
    start: float
    end: float
    estimate: float
    scale: float
    trend: bool


class CodingView(NamedTuple):
    """One factor under one scheme. Levels, and all that follows them, are in the scheme's order."""

    factor: str
    scheme: str
    levels: list[str]
    means: list[float]
    where: str
    """The values of the other predictors at which `means` hold."""
    labels: list[str]
    codes: list[list[float]]
    weights: list[list[float]]
    baseline: Sequence[float] = ()
    detail: str = ""
    tools: Sequence[str] = ()
    centred: bool = False
    orthogonal: bool = True
    complete: bool = True
    arrows: Sequence[Arrow] = ()
    rebuilt: Sequence[str] = ()
    pairs: Sequence[tuple[int, int]] = ()


class SchemeView(NamedTuple):
    name: str
    cell_means: bool
    codings: list[CodingView]
    intercept: float
    digits: list[int]
    """The decimals that suit each coefficient."""
    comparisons: list[int]
    """Equal for coefficients, of any scheme, that are one comparison up to sign and scale."""
    conditions: list[str]


class Series(NamedTuple):
    label: str
    x: list[float]
    y: list[float]


class SlopeLines(NamedTuple):
    covariate: str
    factor: str
    lines: list[Series]


class Plots(NamedTuple):
    observations: dict[tuple[str, str], list[float]]
    slopes: list[SlopeLines]
    residuals: Series | None
    quantiles: Series | None


class Aside(NamedTuple):
    """Numbers for two explanations: R² without an intercept, and a code's correlation."""

    uncentred_r2: float
    code_label: str
    code_scheme: str
    code_correlation: float
    code_slope_alone: float
    code_estimate: float


class RModel(NamedTuple):
    """One scheme's matrices for the R script."""

    scheme: str
    codes: list[list[list[float]]]
    cells: list[int]
    cell_order: list[list[int]]
    weighted: dict[tuple[int, ...], list[list[float]]]
    changes: bool


@dataclass
class OutcomeResult:
    name: str
    label: str
    unit: str
    digits: int
    mean: float
    sd: float
    group_averages: dict[str, float]
    """For each factor, the mean of its group means."""
    levels: dict[str, list[str]]
    terms: list[tuple[int, ...]]
    adjusted: bool
    """Whether the model's means can differ from the observed ones."""
    tables: Tables
    schemes: list[SchemeView]
    plots: Plots
    aside: Aside | None
    verdict: list[str]
    apa: list[str]
    methods: str
    audit: dict[str, str]
    """What each claim came to, in words."""
    shrinkage: dict[str, str]
    """How far each sensitivity method moved the answer, in words."""
    r_models: list[RModel]
    event: str | None

    def rows(self, table: str) -> list[Any]:
        if table != "codes":
            return list(getattr(self.tables, table))
        return [
            Code(view.name, coding.factor, label, level, codes[column], weight)
            for view in self.schemes
            for coding in view.codings
            for column, (label, weights) in enumerate(
                zip(coding.labels, coding.weights, strict=True)
            )
            for level, codes, weight in zip(coding.levels, coding.codes, weights, strict=True)
        ]

    @property
    def failed_checks(self) -> list[Invariant]:
        return [check for check in self.tables.invariants if check.status == "fail"]

    @property
    def mismatches(self) -> list[Claim]:
        return [claim for claim in self.tables.claims if claim.status == "mismatch"]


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


@dataclass
class AnalysisResult:
    name: str
    source: str
    words: Words
    confidence: float
    labels: dict[str, str]
    notes: list[str]
    outcomes: list[OutcomeResult]
    failed: dict[str, list[Problem]]
    versions: dict[str, str]
    data_hash: str = ""

    def rows(self, table: str) -> Iterator[tuple[Any, ...]]:
        return ((outcome.name, *row) for outcome in self.outcomes for row in outcome.rows(table))


def table_types() -> dict[str, Any]:
    """Each table's name and its row type."""
    return {name: hint.__args__[0] for name, hint in Tables.__annotations__.items()} | {
        "codes": Code
    }


def table_columns(name: str) -> list[str]:
    return ["outcome", *table_types()[name]._fields]
