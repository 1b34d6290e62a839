"""`contrastkit init`: a first config for a data file, tried on the data before it is written."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from contrastkit.analysis.run import Analysis
from contrastkit.config.load import load_dict
from contrastkit.config.spec import DatasetSpec
from contrastkit.config.text import as_number, fold, yaml_text
from contrastkit.config.tree import read_yaml
from contrastkit.data.levels import categories, identities
from contrastkit.data.read import read_table
from contrastkit.data.source import Source
from contrastkit.data.table import GROUP_NAME, Request, cell_text, looks_like_subject
from contrastkit.errors import InputError, counted

_MOST_LEVELS = 12
_MOST_OUTCOMES = 3
_BACKGROUND = re.compile(
    r"^(age|(years?|yrs)\b.*|case.?(id)?|date|time|trial|row|index|order|progress|duration.*|location.*|\W*|unnamed.*)$"
)
_ORDERED_WORDS = [
    "none",
    "never",
    "low",
    "small",
    "short",
    "mild",
    "young",
    "rarely",
    "medium",
    "middle",
    "mid",
    "moderate",
    "sometimes",
    "often",
    "high",
    "large",
    "long",
    "severe",
    "old",
    "always",
]


@dataclass
class Candidate:
    name: str
    label: str
    counts: dict[str, int] = field(default_factory=dict)
    ordered: bool = False
    numeric: bool = False


@dataclass
class Draft:
    path: str
    sheet: str
    factors: list[Candidate] = field(default_factory=list)
    outcomes: list[Candidate] = field(default_factory=list)
    cluster: str | None = None
    summary: tuple[str, ...] = ()
    event: str | None = None
    unclear: list[str] = field(default_factory=list)
    """Why some columns were passed over."""


def starter(data: Path, folder: Path) -> str:
    """The config's text, for a file in `folder`."""
    spec = DatasetSpec(path=str(data))
    source = Source(read_table(data, spec, Request(everything=True)), spec)
    draft = _survey(source, Path(os.path.relpath(data.resolve(), folder.resolve())).as_posix())
    faults = list(draft.unclear)
    for attempt in _attempts(draft):
        text = _write(attempt, draft, data)
        config = load_dict(read_yaml(text).value, folder)
        try:
            if problems := config.all_problems():
                raise InputError(*problems)
            name = config.names[0]
            analysis = Analysis(name, config.analyses[name], config.dataset_of(name), 0.95)
            if not (problems := analysis.problems(analysis.read(data))):
                return text
            faults.append(problems[0].message)
        except InputError as error:
            faults.append(error.problems[0].message)
    reasons = "".join(f"\n  {fault}" for fault in list(dict.fromkeys(faults))[:5])
    raise InputError(
        f"{data.name} has no column that can be analysed as an outcome as it stands.{reasons}"
    )


def _survey(source: Source, path: str) -> Draft:
    table = source.table
    draft, rows = Draft(path, table.layout.sheet), len(table.row_numbers)
    moments = [
        next((n for n in table.header if fold(n) in names), "")
        for names in (("n",), ("mean", "m"), ("sd",))
    ]
    draft.summary = tuple(moments) if all(moments) else ()
    for position, column in table.columns.items():
        name = table.header[position]
        if table.header.count(name) > 1 or name in draft.summary:
            continue
        if looks_like_subject(name):
            counts = np.bincount(identities(source, name) + 1)[1:]
            if len(counts) > 1 and np.median(counts) > 1 and not draft.cluster:
                draft.cluster = name
            continue
        coded, missing = column.coded(), source.missing(name)
        texts = [text for text in map(cell_text, coded.values[:2000]) if text not in missing]
        numeric = 2 * sum(as_number(text.replace(",", ".")) is not None for text in texts) > len(
            texts
        )
        candidate = Candidate(name, column.label, numeric=numeric)
        few = 2 <= len(texts) <= (7 if numeric and not column.value_labels else 30)
        is_factor = few and (2 * len(texts) <= rows or bool(draft.summary))
        is_factor |= bool(draft.summary) or (
            len(texts) <= _MOST_LEVELS and bool(GROUP_NAME.search(fold(name)))
        )
        try:
            if is_factor:
                factor = categories(source, name)
                counts = np.bincount(factor.codes + 1, minlength=len(factor.levels) + 1)[
                    1:
                ].tolist()
                candidate.counts = {
                    level: n for level, n in zip(factor.levels, counts, strict=True) if n
                }
                candidate.ordered = factor.ordered
                draft.factors += [candidate] * (len(candidate.counts) > 1)
            if numeric and len(texts) > 2:
                values = source.numbers(name)
                is_counter = rows > 5 and np.array_equal(np.sort(values), np.arange(1, rows + 1))
                draft.outcomes += [candidate] * (not is_counter)
        except InputError as error:
            draft.unclear.append(error.problems[0].message)
    draft.factors.sort(
        key=lambda c: (
            not GROUP_NAME.search(fold(c.name)),
            c.numeric and not any(as_number(v) is None for v in c.counts),
            len(c.counts) > _MOST_LEVELS,
            len(c.counts) < 3,
        )
    )
    draft.outcomes.sort(key=lambda c: (bool(c.counts), bool(_BACKGROUND.match(fold(c.name)))))
    return draft


def _attempts(draft: Draft) -> list[Draft]:
    """From the likeliest analysis down to simpler ones."""
    attempts = []
    for factors in [*([factor] for factor in draft.factors[:4]), []]:
        free = [c for c in draft.outcomes if c not in factors]
        measures = [c for c in free if not c.counts and not _BACKGROUND.match(fold(c.name))] or free
        choices = [measures[:_MOST_OUTCOMES], *([c] for c in free[:4])]
        if draft.summary:
            choices = [[Candidate("outcome", "")]]
        attempts += [
            replace(draft, factors=factors, outcomes=outcomes) for outcomes in choices if outcomes
        ]
        binary = [c for c in draft.factors if len(c.counts) == 2 and c not in factors and not free]
        attempts += [
            replace(draft, factors=factors, outcomes=[c], event=list(c.counts)[-1])
            for c in binary[-1:]
        ]
    return attempts


def _names(names: list[str]) -> str:
    return f"[{', '.join(map(yaml_text, names))}]"


def _comment(text: str) -> str:
    return "# " + " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _level_lines(factor: Candidate, used: bool) -> list[str]:
    levels = list(factor.counts)
    if not factor.ordered and all(fold(level) in _ORDERED_WORDS for level in levels):
        levels.sort(key=lambda level: _ORDERED_WORDS.index(fold(level)))
    counts = ", ".join(str(factor.counts[level]) for level in levels)
    line = f"{yaml_text(factor.name)}: {_names(levels)}  # rows: {counts}"
    return [f"      {line}" if used else f"      # {line}"]


def _write(chosen: Draft, everything: Draft, data: Path) -> str:
    name = re.sub(r"\W+", "_", data.name.split(".")[0]).strip("_")[:60] or "study"
    lines = [
        _comment(f"A first config for {data.name}. Check the guesses below, then: contrastkit run"),
        f"title: {yaml_text(data.name)}",
        "formats: [html, pdf]  # also docx and xlsx",
        "",
        "datasets:",
        f"  {name}:",
        f"    path: {yaml_text(chosen.path)}",
    ]
    if chosen.sheet:
        lines.append(f"    sheet: {yaml_text(chosen.sheet)}")
    if chosen.summary:
        lines.append(
            "    summary: {{n: {}, mean: {}, sd: {}}}".format(*map(yaml_text, chosen.summary))
        )
    if everything.factors:
        lines.append("    levels:  # in order; the first is the reference")
        lines += [
            line for f in everything.factors[:8] for line in _level_lines(f, f in chosen.factors)
        ]
    lines.append("    labels:  # what the sentences call each column")
    lines += [
        f"      {yaml_text(c.name)}: {yaml_text(c.label or c.name)}"
        for c in (*chosen.outcomes, *chosen.factors)
    ]
    lines += [
        "    # missing: [-99]  # codes that mean missing",
        "",
        "analyses:",
        f"  {name}:",
        f"    dataset: {name}",
    ]
    for key, used, found in (
        ("outcomes", chosen.outcomes, everything.outcomes),
        ("factors", chosen.factors, everything.factors),
    ):
        others = [c.name for c in found if c not in (*chosen.outcomes, *chosen.factors)]
        more = f" and {len(others) - 8} more" * (len(others) > 8)
        hint = "  " + _comment(f"others: {', '.join(others[:8])}{more}") if others else ""
        lines.append(f"    {key}: {_names([c.name for c in used])}{hint}")
    if chosen.event:
        lines += ["    family: binomial", f"    event: {yaml_text(chosen.event)}"]
    if chosen.cluster:
        lines.append(
            f"    cluster: {yaml_text(chosen.cluster)}  # it repeats, so rows are not independent"
        )
    schemes = ["dummy"]
    if chosen.factors:
        factor = chosen.factors[0]
        schemes += ["effects", "cell_means"]
        if (
            len(factor.counts) > 2
            and all(as_number(level) is not None for level in factor.counts)
            and fold(factor.name).startswith(("dose", "day", "time", "week"))
        ):
            schemes += ["sequential", "polynomial"]
    lines.append(f"    schemes: {_names(schemes)}  # `contrastkit schemes` lists them all")
    if everything.unclear:
        lines += ["", _comment(f"Passed over: {counted(len(everything.unclear), 'column')}.")]
        lines += [_comment(message) for message in everything.unclear[:5]]
    return "\n".join(lines) + "\n"
