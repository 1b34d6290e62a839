"""reproduce.R: the fixed helpers of the template, then this analysis's data and matrices."""

import math
from collections.abc import Iterable, Mapping

from contrastkit.resources import TEMPLATES
from contrastkit.results.analysis import AnalysisResult, OutcomeResult
from contrastkit.results.recipe import RColumn, Recipe, RModel

_ENCODINGS = {
    "utf_8": "UTF-8",
    "ascii": "UTF-8",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16LE",
    "utf_16_be": "UTF-16BE",
    "latin_1": "latin1",
    "mac_roman": "macintosh",
    "shift_jis": "SHIFT_JIS",
}
_READERS = {
    "excel": "readxl::read_excel(data_file, sheet = {sheet}, col_names = FALSE, "
    'col_types = "text",\n'
    '  range = readxl::cell_limits(c({first}, 1), c(NA, NA)), .name_repair = "minimal")',
    "ods": (
        "readODS::read_ods(data_file, sheet = {sheet}, col_names = FALSE, col_types = NA, "
        "skip = {skip})"
    ),
    "sav": "haven::read_sav(data_file)",
    "dta": "haven::read_dta(data_file)",
    "sas7bdat": "haven::read_sas(data_file)",
    "xport": "haven::read_xpt(data_file)",
    "rds": "readRDS(data_file)",
    "parquet": "arrow::read_parquet(data_file)",
    "text": "read_text(data_file, sep = {delimiter}, skip = {skip}, encoding = {encoding})",
}


def r_text(text: str) -> str:
    """An R string in plain ASCII. Users' text enters the script in no other way."""
    escaped = (
        c
        if " " <= c <= "~" and c not in '"\\'
        else f"\\{c}"
        if c in '"\\'
        else f"\\U{{{ord(c):x}}}"
        for c in text.replace("\0", "")
    )
    return f'"{"".join(escaped)}"'


def _number(value: float) -> str:
    return (
        repr(value).removesuffix(".0") if math.isfinite(value) else "-Inf" if value < 0 else "Inf"
    )


def _vector(items: Iterable[str]) -> str:
    # R's console takes lines of limited length.
    items = list(items)
    return (
        "c(" + ",\n    ".join(", ".join(items[i : i + 12]) for i in range(0, len(items), 12)) + ")"
    )


def _texts(texts: Iterable[str]) -> str:
    return _vector(map(r_text, texts))


def _matrix(rows: list[list[float]]) -> str:
    return "rbind(" + ",".join(f"\n      {_vector(map(_number, row))}" for row in rows) + ")"


def _numbers(column: RColumn) -> str:
    missing = f", missing = {_texts(column.missing)}" if column.missing else ""
    return f"numbers(raw[[{column.positions[0]}]], decimal = {r_text(column.decimal)}{missing})"


def _levels(column: RColumn) -> str:
    spellings = column.spellings or {}
    source = f"raw[[{column.positions[0]}]]"
    if column.indicators:
        source = f"which_is_one(raw[{_vector(map(str, column.positions))}])"
    return f"relabel({source},\n  from = {_texts(spellings)},\n  to = {_texts(spellings.values())})"


def _design(model: RModel, outcome: OutcomeResult, recipe: Recipe) -> str:
    """An R function from the analysed rows to one scheme's design matrix."""
    lines = [
        f"f{v + 1} <- {_matrix(codes)}[d$f{v + 1}, , drop = FALSE]"
        for v, codes in enumerate(model.codes)
    ]
    names = [f"f{v + 1}" for v in range(len(model.codes))]
    for index, covariate in enumerate(recipe.covariates, 1):
        names.append(f"x{index}")
        origin = f"mean(d$x{index})" if covariate.name in recipe.centred else "0"
        joints = recipe.joints.get(covariate.name)
        value = f"d$x{index}" if origin == "0" else f"d$x{index} - {origin}"
        if joints:
            value = (
                f"segments(d$x{index}, {_vector(map(_number, joints))}, {origin}, changes = "
                f"{str(model.changes).upper()})"
            )
        lines.append(f"x{index} <- {value}")
    parts = []
    if model.cells:
        cells = (
            f"diag({len(order)})[d$f{v + 1}, {_vector(str(i + 1) for i in order)}]"
            for v, order in zip(model.cells, model.cell_order, strict=True)
        )
        parts.append(f"products({', '.join(cells)})")
    for term in outcome.terms:
        if model.cells and set(term) <= set(model.cells):
            continue
        if term in model.weighted:
            a, b = (f"d${names[v]}" for v in term)
            codes = _matrix(model.weighted[term])
            if term[1] < len(model.codes):
                parts.append(f"{codes}[interaction({a}, {b}), , drop = FALSE]")
            else:
                parts.append(f"{codes}[{a}, , drop = FALSE] * ({b} - ave({b}, {a}))")
        elif len(term) > 1:
            parts.append(f"products({', '.join(names[v] for v in term)})")
        else:
            parts.append(names[term[0]] if term else "rep(1, nrow(d))")
    body = "".join(f"\n    {line}" for line in [*lines, f"cbind({', '.join(parts)})"])
    return f"  list(name = {r_text(model.scheme)}, design = function(d) {{{body}\n  }})"


def to_r_script(analysis: AnalysisResult, recipe: Recipe, places: Mapping[str, str]) -> str:
    """`places` has the data's `path` from the script, and a `note` file that may hold another."""
    layout = recipe.layout
    encoding = _ENCODINGS.get(layout.encoding, layout.encoding.upper().replace("_", "-"))
    reader = _READERS[layout.kind].format(
        sheet=r_text(layout.sheet), skip=layout.skip, first=layout.skip + 1,
        delimiter=r_text(layout.delimiter), encoding=r_text(encoding),
    )  # fmt: skip
    lines = [
        f"data_file <- find_data({r_text(places['path'])}, {r_text(places['note'])})",
        f"raw <- {reader}",
    ]
    for top, bottom, position in layout.merged:
        first, last = top - layout.skip, bottom - layout.skip
        lines.append(f"raw[{first}:{last}, {position}] <- raw[{first}, {position}]  # merged cells")
    if layout.end:
        lines.append(f"raw <- head(raw, {layout.end - layout.skip})  # without the summary lines")
    lines.append("rows <- data.frame(kept = rep(TRUE, nrow(raw)))")
    for column, low, high in recipe.keep:
        test = f"!is.na({_levels(column)})"
        if column.spellings is None:
            test = f"between({_numbers(column)}, {_number(low)}, {_number(high)})"
        lines.append(f"rows$kept <- rows$kept & {test}")
    lines += [f"rows$f{i} <- {_levels(column)}" for i, column in enumerate(recipe.factors, 1)]
    lines += [f"rows$x{i} <- {_numbers(column)}" for i, column in enumerate(recipe.covariates, 1)]
    if cluster := recipe.cluster:
        lines.append(
            f"rows$cluster <- words(raw[[{cluster.positions[0]}]], missing = "
            f"{_texts(cluster.missing)})"
        )
    if recipe.summary:
        lines.append(
            f"rows <- rows_from_summary(rows,\n  {', '.join(map(_numbers, recipe.summary))})"
        )
    previous = None
    for outcome in analysis.outcomes:
        if (outcome.r_models, outcome.levels) != previous:
            levels = ",\n  ".join(
                f"f{i} = {_texts(names)}" for i, names in enumerate(outcome.levels.values(), 1)
            )
            designs = ",\n".join(_design(model, outcome, recipe) for model in outcome.r_models)
            lines += [
                f"\nlevel_order <- list({levels})",
                "# Each matrix of codes has a row for each level, in that order.\nschemes <- "
                f"list(\n{designs})",
            ]
            previous = outcome.r_models, outcome.levels
        if not recipe.summary:
            column = recipe.outcomes[outcome.name]
            binary = f"as.numeric({_levels(column)} == {r_text(outcome.event or '')})"
            lines.append(f"rows$y <- {_numbers(column) if outcome.event is None else binary}")
        lines.append(
            f"refit({r_text(outcome.name)}, rows, level_order, schemes, {r_text(recipe.family)}, "
            f"{r_text(recipe.errors)})"
        )
    return (
        (TEMPLATES / "reproduce.R").read_text("utf-8")
        + "\n"
        + "\n".join([*lines, "\nconclude()\n"])
    )
