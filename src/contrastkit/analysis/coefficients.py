"""One scheme's coefficient table, with its words, and what the report draws of it."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from contrastkit.arrays import Floats
from contrastkit.audit.claims import tool_names
from contrastkit.coding.coding import Coding
from contrastkit.model.fit import Fit
from contrastkit.model.inference import holm, infer
from contrastkit.model.means import ratios, records
from contrastkit.model.scheme import Expectation, Scheme
from contrastkit.model.structure import Term
from contrastkit.results.tables import NAN, Coefficient
from contrastkit.results.views import Arrow, CodingView, SchemeView
from contrastkit.wording.arithmetic import rebuilt, worked
from contrastkit.wording.numbers import digits_showing
from contrastkit.wording.phrases import Phrases, contrast_label
from contrastkit.wording.sentences import Value, Writer
from contrastkit.wording.summary import coding_detail


@dataclass
class Tabulator:
    phrases: Phrases
    neutral: Fit
    sample_mean: float
    digits: int
    _comparisons: dict[Hashable, int] = field(default_factory=dict)

    def labels(self, scheme: Scheme) -> list[str]:
        writer = Writer(self.phrases, scheme, self.sample_mean, [])
        return [label for term in scheme.spans for label in writer.labels(term)]

    def tabulate(
        self, scheme: Scheme, fit: Fit, expected: dict[Term, Expectation], means: list[Floats]
    ) -> tuple[list[Coefficient], SchemeView]:
        model = scheme.design.model
        factors = range(len(model.factors) if self.phrases.words.ratio else 0)
        typical = [scheme.typical_means(self.neutral, factor).tolist() for factor in factors]
        writer = Writer(self.phrases, scheme, self.sample_mean, typical)
        found = infer(
            scheme.estimates(fit), fit.errors_of(scheme.reported), fit.df, self.phrases.confidence
        )
        is_contrast = np.array([role == "fitted" for role in scheme.roles]) & (scheme.is_level == 0)
        for term, span in scheme.spans.items():
            is_contrast[span] &= bool(model.split(term)[0])
        adjusted = holm(np.where(is_contrast, found.p, np.nan))
        numbers = list(
            records(
                *found, adjusted, *(ratios(fit, x) for x in (found.estimate, found.low, found.high))
            )
        )
        table, all_digits, comparisons, conditions = [], [], [], []
        for term, span in scheme.spans.items():
            own, roles, used = numbers[span], scheme.roles[span], expected[term].means
            # A perfect fit has no standard errors to set a slope's digits by.
            by_size = bool(model.split(term)[1]) and own[0][1] != own[0][1]
            sizes = [max(abs(row[0]) for row in own) / 10] if by_size else (row[1] for row in own)
            digits = digits_showing(sizes, self.digits)
            values = [
                Value(estimate, se, p, low, high, digits, role, row_means)
                for (estimate, se, _, p, low, high, *_), role, row_means in zip(
                    own, roles, [None] * len(own) if used is None else used.tolist(), strict=True
                )
            ]
            texts = zip(
                writer.labels(term),
                writer.sentences(term, values),
                worked(scheme, term, values),
                strict=True,
            )
            name, df = model.term_name(term), fit.df
            for row, role, (label, sentence, arithmetic) in zip(own, roles, texts, strict=True):
                estimate, se, statistic, p, low, high, p_holm, ratio, ratio_low, ratio_high = row
                table.append(
                    Coefficient(
                        scheme.name, name, role, label, estimate, se, statistic, df, p, low, high,
                        sentence, p_holm, NAN, ratio, ratio_low, ratio_high, arithmetic,
                    )
                )  # fmt: skip
            all_digits += [digits] * len(own)
            comparisons += self._comparison_ids(scheme, term)
            conditions += [
                ", ".join(self.phrases.baselines(scheme, scheme.moderators(term)))
            ] * len(own)
        intercept = NAN if scheme.design.cell_term else table[0].estimate
        codings = [
            self._view(scheme, v, means[v].tolist(), table, intercept) for v in range(len(means))
        ]
        cell_means = bool(scheme.design.cell_term)
        return table, SchemeView(
            scheme.name, cell_means, codings, intercept, all_digits, comparisons, conditions
        )

    def _comparison_ids(self, scheme: Scheme, term: Term) -> list[int]:
        """Two coefficients are one comparison if every variable's weights agree up to scale."""
        model, moderators = scheme.design.model, scheme.moderators(term)
        keys: list[tuple[Hashable, ...]] = [()]
        for variable in sorted([*term, *moderators]):
            parts: list[Hashable]
            if not model.is_factor(variable):
                steps = range(model.covariate(variable).width)
                parts = (
                    [(s, scheme.changes and s > 0) for s in steps]
                    if variable in term
                    else ["origin"]
                )
            elif variable not in term:
                parts = [scheme.codings[variable].directions[0]]
            elif term == scheme.design.cell_term:
                coding = scheme.codings[variable]
                parts = [
                    tuple(float(i == level) for i in range(len(coding.order)))
                    for level in coding.order
                ]
            else:
                parts = list(scheme.codings[variable].directions[1:])
            keys = [(*key, variable, part) for part in parts for key in keys]
        # Weighted interactions and too few codes estimate things of their own.
        special = tuple(i.term for i in scheme.design.special if set(term) <= set(i.term))
        apart = special if scheme.complete else scheme.name
        return [self._comparisons.setdefault((key, apart), len(self._comparisons)) for key in keys]

    def _view(
        self,
        scheme: Scheme,
        variable: int,
        means: list[float],
        table: list[Coefficient],
        intercept: float,
    ) -> CodingView:
        coding, phrases = scheme.codings[variable], self.phrases
        order, k = list(coding.order), len(coding.order)
        position = {level: index for index, level in enumerate(order)}
        levels = [coding.levels[level] for level in order]
        others = (v for v in range(len(phrases.labels)) if v != variable)
        where = ", ".join(phrases.baselines(scheme, others))
        name, shown = scheme.design.model.names[variable], [means[level] for level in order]
        if variable in (scheme.design.cell_term or ()):
            identity = np.eye(k).tolist()
            return CodingView(name, "cell_means", levels, shown, where, levels, identity, identity)
        own = table[scheme.spans[variable,]]
        arrows = [
            Arrow(
                row.label,
                row.role,
                tuple(position[level] for level in contrast.plus.levels),
                tuple(position[level] for level in contrast.minus.levels),
                contrast.minus.of(means),
                contrast.plus.of(means),
                row.estimate,
                contrast.scale,
                bool(contrast.degree),
            )
            for row, contrast in zip(own, coding.contrasts, strict=True)
        ]
        fitted = [index for index, role in enumerate(coding.roles) if role != "derived"]
        base = coding.baseline_side.of(means) if intercept != intercept else intercept
        estimates = [own[index].estimate for index in fitted]
        pairs = [(a.plus[0], a.minus[0]) for a in arrows if len(a.plus) == len(a.minus) == 1]
        pairs *= scheme.complete
        return CodingView(
            factor=name,
            scheme=coding.scheme,
            levels=levels,
            means=shown,
            where=where,
            labels=[own[index].label for index in fitted],
            codes=coding.codes[order].tolist(),
            weights=coding.weights[fitted][:, order].tolist(),
            baseline=coding.baseline[order].tolist(),
            detail=coding_detail(coding),
            tools=tool_names(coding, coding.scheme),
            centred=coding.centred,
            orthogonal=coding.orthogonal,
            complete=scheme.complete,
            arrows=arrows if scheme.complete else [],
            rebuilt=rebuilt(coding, base, estimates, self.digits),
            pairs=pairs,
        )


def first_code(coding: Coding) -> str:
    return contrast_label(coding, next(c for c in coding.contrasts if c.role != "derived"))
