"""What was found, APA-style result strings, and the methods paragraph."""

from contrastkit.coding.coding import Coding
from contrastkit.config import schemes
from contrastkit.model.fit import CLASSICAL, CLUSTERED, Fit
from contrastkit.model.scheme import Scheme
from contrastkit.model.structure import Term
from contrastkit.results.tables import FitSummary, Tables, TermTest
from contrastkit.wording.numbers import (
    bounded,
    capital,
    degrees,
    digits_showing,
    fixed,
    joined,
    p_phrase,
    percent,
    plain,
    significant,
)
from contrastkit.wording.phrases import Phrases


def term_label(phrases: Phrases, term: Term) -> str:
    return " × ".join(phrases.labels[variable] for variable in term)


def _statistic(test: TermTest) -> str:
    if not test.test.endswith("F"):
        return f"χ²({test.df}) = {fixed(test.statistic)}, {p_phrase(test.p)}"
    text = f"F({test.df}, {degrees(test.df_error)}) = {fixed(test.statistic)}, {p_phrase(test.p)}"
    return f"{text}, partial η² = {bounded(test.partial_eta2)}"


def _type_3(phrases: Phrases, tables: Tables) -> list[tuple[Term, TermTest]]:
    return list(zip(phrases.model.terms[1:], (t for t in tables.anova if t.type == 3), strict=True))


def verdict(phrases: Phrases, tables: Tables, digits: int) -> list[str]:
    model, words = phrases.model, phrases.words
    subject = (
        f"the {words.response_scale} of {phrases.outcome}" if words.ratio else phrases.quantity
    )
    if len(model.terms) == 1:
        return [tables.coefficients[0].interpretation]
    lines = []
    for term, test in _type_3(phrases, tables):
        if test.p != test.p:
            lines.append(f"No test of {term_label(phrases, term)} is possible; see the findings.")
            continue
        clear, names = test.p < 1 - phrases.confidence, [phrases.labels[v] for v in term]
        if len(term) > 1:
            others = names[1] if len(term) == 2 else f"the combination of {joined(names[1:])}"
            claim = f"the association of {phrases.outcome} with {names[0]} depends on {others}"
        elif model.is_factor(term[0]):
            claim = f"{subject} differs between the levels of {names[0]}"
        else:
            claim = f"{subject} varies with {names[0]}"
        moderators = sorted({v for other in model.containing(term) for v in other} - set(term))
        claim += "".join(f", {part}" for part in phrases.averages(moderators))
        line = (
            f"{capital(claim) if clear else 'There is no clear evidence that ' + claim}, "
            f"{_statistic(test)}."
        )
        if clear and len(term) == 1 and model.is_factor(term[0]):
            means = [mean.mean for mean in tables.means if mean.factor == model.names[term[0]]]
            low, high = (
                f"{phrases.response(v) if words.ratio else fixed(v, digits)} for "
                f"{phrases.levels[term[0]][means.index(v)]}"
                for v in (min(means), max(means))
            )
            line += f" It runs from {low} to {high}."
        lines.append(line)
    return lines


def _model_string(fit: FitSummary, robust: bool) -> str:
    if fit.f == fit.f:
        test = f"F({fit.df_model}, {fit.df_resid}) = {fixed(fit.f)}, {p_phrase(fit.p)}, "
        return (
            f"{'' if robust else test}R² = {bounded(fit.r2)}, adjusted R² = {bounded(fit.adj_r2)}"
        )
    if fit.chi2 == fit.chi2 and not robust:
        return f"χ²({fit.df_model}, N = {fit.n}) = {fixed(fit.chi2)}, {p_phrase(fit.p)}"
    return ""


def apa(phrases: Phrases, tables: Tables, neutral: Fit, digits: int) -> list[str]:
    """The classical test of the whole model is left out where the user asked for robust errors."""
    whole = _model_string(neutral.summary(""), neutral.errors != CLASSICAL)
    lines = [f"Full model: {whole}"] if whole else []
    tests = (pair for pair in _type_3(phrases, tables) if pair[1].p == pair[1].p)
    lines += [f"{term_label(phrases, term)}: {_statistic(test)}" for term, test in tests]
    for variable, factor in enumerate(phrases.model.factors):
        pairs = [
            pair for pair in tables.pairwise if pair.factor == factor.name and pair.p == pair.p
        ]
        shown = digits_showing((pair.se for pair in pairs), digits)
        for pair in pairs if len(factor.levels) <= 4 else ():
            estimate, low, high = (
                fixed(x, shown) for x in (pair.estimate, pair.ci_low, pair.ci_high)
            )
            test = "z" if phrases.words.ratio else f"t({degrees(pair.df)})"
            size = (
                f"{phrases.words.ratio} = {significant(pair.ratio)}"
                if phrases.words.ratio
                else f"d = {fixed(pair.d)}"
            )
            lines.append(
                f"{phrases.labels[variable]}, {pair.level} vs. {pair.versus}: difference"
                f"{' in ' + phrases.words.link_scale if phrases.words.ratio else ''} = {estimate}, "
                f"{percent(phrases.confidence)} CI [{low}, {high}], {test} = "
                f"{fixed(pair.statistic)}, "
                f"{'Tukey-adjusted ' * (len(factor.levels) > 2)}{p_phrase(pair.p)}, {size}"
            )
    return lines


def coding_detail(coding: Coding) -> str:
    """The options in force, such as 'reference "white"'."""
    parts = []
    if coding.pivot is not None:
        level = f'"{coding.levels[coding.pivot]}"'
        is_reference = schemes.describe(coding.scheme).option == "reference"
        parts.append(f"reference {level}" if is_reference else f"{level} omitted")
    if list(coding.order) != sorted(coding.order):
        parts.append("order " + ", ".join(f'"{coding.levels[level]}"' for level in coding.order))
    if coding.scores:
        parts.append("scores " + ", ".join(map(plain, coding.scores)))
    return "; ".join(parts)


def _scheme_phrase(phrases: Phrases, scheme: Scheme) -> str:
    parts = []
    for variable, coding in enumerate(scheme.codings):
        title = schemes.describe(coding.scheme).title
        title = title if title.startswith(("Helmert", "R's")) else title[0].lower() + title[1:]
        detail = coding_detail(coding)
        if variable in (scheme.design.cell_term or ()):
            title, detail = "cell-means coding", ""
        owner = f" for {phrases.labels[variable]}" if len(scheme.codings) > 1 else ""
        parts.append(f"{title}{owner}" + (f" ({detail})" if detail else ""))
    return joined(parts)


def methods(
    phrases: Phrases, neutral: Fit, fitted: list[Scheme], rows: str, cluster: str, versions: str
) -> str:
    """`rows` says what was analysed, as in '200 of the 203 rows read'."""
    model = phrases.model
    predictors = [
        term_label(phrases, term) + " interaction" * (len(term) > 1) for term in model.terms[1:]
    ]
    predictors = [f"the {name}" if " × " in name else name for name in predictors]
    on = f"on {joined(predictors)}" if predictors else "with an intercept only"
    text = [f"We fitted a {phrases.words.model} of {phrases.outcome} {on}, using {rows}."]
    for label, factor in zip(phrases.labels, model.factors, strict=False):
        levels = joined(
            f'"{level}" (n = {n:.0f})'
            for level, n in zip(factor.levels, factor.counts, strict=True)
        )
        text.append(f"The levels of {label} were, in order, {levels}.")
    for label, covariate in zip(
        phrases.labels[len(model.factors) :], model.covariates, strict=True
    ):
        state = (
            f"centred at its mean ({significant(covariate.mean, 4)})"
            if covariate.centred
            else "not centred"
        )
        joints = (
            f", and its slope could change at {joined(map(plain, covariate.joints))}"
            if covariate.joints
            else ""
        )
        text.append(f"The covariate {label} was {state}{joints}.")
    if model.factors:
        described = list(dict.fromkeys(_scheme_phrase(phrases, scheme) for scheme in fitted))
        text.append(f"The model was fitted with {'; with '.join(described)}.")
    if short := [f'"{scheme.name}"' for scheme in fitted if not scheme.complete]:
        text.append(
            f"The codes of {joined(short)} define a smaller model; the degrees of freedom and "
            "tests given here are those of the full model, with a mean for every group."
        )
    if neutral.errors == CLUSTERED:
        text.append(
            f"Standard errors were clustered by {cluster} (CR1, {neutral.cluster_count} clusters)."
        )
    else:
        kind = (
            "classical"
            if neutral.errors == CLASSICAL
            else f"heteroskedasticity-consistent ({neutral.errors})"
        )
        text.append(f"Standard errors were {kind}.")
    test = (
        "z tests"
        if phrases.words.ratio
        else f"t tests with {degrees(neutral.df)} degrees of freedom"
    )
    text.append(
        f"Coefficients had two-sided {test} and {percent(phrases.confidence)} confidence intervals."
    )
    if phrases.words.ratio and len(model.terms) > 1:
        kind = "likelihood-ratio" if neutral.errors == CLASSICAL else "Wald chi-square"
        text.append(f"Whole terms had {kind} tests.")
    if any(len(term) > 1 for term in model.terms):
        text.append(
            "Terms had Type III tests, with cells weighted equally"
            + ", at the covariates' means" * bool(model.covariates)
            + "."
        )
    if any(len(factor.levels) > 2 for factor in model.factors):
        text.append("Pairwise comparisons were adjusted by Tukey's method.")
    return " ".join([*text, f"We used {versions}."])
