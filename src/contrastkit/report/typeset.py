"""Rewrites the printable page into one that looks the same and is laid out in a third of the time.

WeasyPrint takes over a millisecond for each cell of a table that it must measure, and shapes SVG
text letter by letter. So tables get stated widths, each row's numbers go on one line, a few
rows share their cells, and long labels leave the drawings to lie over them. Users' text is
escaped, so the patterns see only our own tags.
"""

import re
from html import unescape
from itertools import groupby
from typing import NamedTuple

from contrastkit.report.canvas import FONT, WIDTH, text_width

_CELL = re.compile(r"<(t[hd])([^>]*)>(.*?)</t[hd]>", re.S)
_ROW = re.compile(r"<tr([^>]*)>(.*?)</tr>", re.S)
_NUMBER = re.compile(r"(?:[-\d. /–()]|to|&[lg]t;)*")
_BARE_POINT = re.compile(r"(?<=\s)\.(?=\d)")
_TEXT = re.compile(r'<text x="([^"]+)" y="([^"]+)"([^>]*)>([^<]{11,})</text>')

# Widths are counted in spaces. In the usual sans-serif fonts a digit is two, and a point is one.
_SPACES = str.maketrans({**dict.fromkeys("0123456789–<>o", "  "), "-": None})
_DIGIT_WIDE_SPACE, _HYPHEN_WIDE_SPACE = "\u2007", "\u2004"
_STACKED = 7
_HYPHEN, _GAP = 1.2, 4
_PAGE_SPACES = 222
_DENSE = 0.8 / 0.9
_DRAWING_SCALE, _TALLEST = 0.88, 820


class _Cell(NamedTuple):
    tag: str
    attributes: str
    html: str

    @property
    def text(self) -> str:
        return unescape(re.sub("<[^>]*>", "", self.html.replace("<wbr>", " ")))

    def __str__(self) -> str:
        return f"<{self.tag}{self.attributes}>{self.html}</{self.tag}>"


def typeset(html: str) -> str:
    html = re.sub(r'<div class="scroll" tabindex="0">(.*?)</div>', r"\1", html, flags=re.S)
    html = re.sub(r'(?<=<th) scope="\w+"|(?<=" role="img") aria-label="[^"]*"', "", html)
    html = re.sub(r"<table([^>]*)>(.*?)</table>", _table, html, flags=re.S)
    html = re.sub(r"<svg .*?</svg>", _drawing, html, flags=re.S)
    # Pango would break a line inside "p = .003", even after the point.
    html = re.sub(r"(?<=[\w²]) (=|&lt;|&gt;) (?=\.\d)", "\xa0\\1\xa0", html)
    return re.sub(
        r"<(p|li)\b.*?</\1>", lambda m: _BARE_POINT.sub(".\u2060", m[0]), html, flags=re.S
    )


def _spaces(text: str) -> float:
    return text_width(text) / FONT / 0.278


def _length(number: str) -> int:
    return len(unescape(number).translate(_SPACES))


def _table(match: re.Match[str]) -> str:
    head, _, body = match[2].partition("<tbody>")
    headings = [_Cell(*cell) for cell in _CELL.findall(_ROW.findall(head)[-1][1])]
    rows = [(own, [_Cell(*cell) for cell in _CELL.findall(row)]) for own, row in _ROW.findall(body)]
    columns = list(zip(*(cells for _, cells in rows if len(cells) == len(headings)), strict=True))
    if not columns:
        return match[0]
    first = len(columns)
    while first > 1 and all(_is_number(cell) for cell in columns[first - 1]):
        first -= 1
    signs = [max(cell.html.count("-") for cell in column) for column in columns[first:]]
    least = [max(map(_spaces, (heading.text + " x").split())) + _GAP for heading in headings]
    lengths = [
        max(max(_length(cell.html) for cell in column) + _GAP, int(width) + 1)
        for column, width in zip(columns[first:], least[first:], strict=True)
    ]
    wanted = [
        max(width, *(_spaces(cell.text) + _GAP for cell in column))
        for column, width in zip(columns[:first], least, strict=False)
    ]
    numbers = sum(lengths) + _HYPHEN * sum(signs) + _GAP
    # A table too wide for the page is set smaller, so that nothing is clipped.
    size = _DENSE if "dense" in match[1] else 1.0
    size = min(size, _PAGE_SPACES / (numbers + sum(min(width, 42) for width in wanted)))
    spare = _PAGE_SPACES / size - numbers - sum(wanted)
    if spare > 0 and lengths:
        extra = min(int(spare / (len(lengths) + 1)), 14)
        lengths, spare = [length + extra for length in lengths], spare - extra * len(lengths)
    widths = _fit(wanted, sum(wanted) + spare)
    number_widths = [n + _HYPHEN * s for n, s in zip(lengths, signs, strict=True)]
    open_ended = wanted.index(max(wanted))
    grid = "".join(
        "<col>" if column == open_ended else f'<col style="width:{width / 2:.2f}ch">'
        for column, width in enumerate((*widths, *number_widths))
    )
    lines = []

    def stackable(row: tuple[str, list[_Cell]]) -> tuple[str, bool]:
        own, cells = row
        texts = zip(cells, widths, strict=False)
        fits = all(_spaces(cell.text) + _GAP <= width + 1e-6 for cell, width in texts)
        return own, bool(lengths) and len(cells) == len(headings) and fits

    for (own, stacks), group in groupby(rows, stackable):
        run = [_joined(cells, first, lengths, signs) for _, cells in group]
        step = _STACKED if stacks else 1
        for start in range(0, len(run), step):
            stack = zip(*run[start : start + step], strict=True)
            cells = [
                column[0]._replace(html="\n".join(c.html.replace("\n", " ") for c in column))
                for column in stack
            ]
            mark = " data-stack" * stacks
            lines.append(f"<tr{own}{mark}>{''.join(map(str, cells))}</tr>")
    return (
        f'<table{match[1]} style="table-layout:fixed;font-size:{0.9 * size:.3f}em">'
        f"{head.replace('<thead>', f'{grid}<thead>')}<tbody>{''.join(lines)}</tbody></table>"
    )


def _is_number(cell: _Cell) -> bool:
    return (
        cell.tag == "td"
        and 'class="l' not in cell.attributes
        and bool(_NUMBER.fullmatch(cell.html))
    )


def _joined(cells: list[_Cell], first: int, lengths: list[int], signs: list[int]) -> list[_Cell]:
    if not lengths or len(cells) != first + len(lengths):
        return cells
    # The first figure space makes way for the cell's own padding.
    line = "".join(map(_padded, cells[first:], lengths, signs))[1:]
    return [*cells[:first], _Cell("td", f' class="numbers" colspan="{len(lengths)}"', line)]


def _padded(cell: _Cell, length: int, signs: int) -> str:
    """Every cell of a column comes to the same width, so its numbers line up on the right."""
    pairs, odd = divmod(length - _length(cell.html), 2)
    padding = _DIGIT_WIDE_SPACE * pairs + " " * odd
    return padding + _HYPHEN_WIDE_SPACE * (signs - cell.html.count("-")) + cell.html


def _fit(wanted: list[float], room: float) -> list[float]:
    """Narrow text columns keep their width and wide ones share the rest."""
    widths = list(wanted)
    for place, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room / (len(wanted) - place))
        room -= widths[column]
    return widths


def _drawing(match: re.Match[str]) -> str:
    width, height = map(float, match[0].split('"')[3].split()[2:])
    scale = min(_DRAWING_SCALE, _TALLEST / height)
    labels = []
    for x, y, style, text in _TEXT.findall(match[0]):
        align, share = (
            ("right", 1)
            if '"end"' in style
            else ("center", 0.5)
            if '"middle"' in style
            else ("left", 0)
        )
        colour = "".join(f";color:{c}" for c in re.findall('fill="([^"]+)"', style))
        tag = "b" if "bold" in style else "span"
        left, top = (float(x) - share * WIDTH) * scale, (float(y) - 10.2) * scale
        labels.append(
            f"<{tag} "
            f'style="left:{left:.1f}px;top:{top:.1f}px;text-align:{align}{colour}">{text}</{tag}>'
        )
    size = (
        f"width:{width * scale:.1f}px;height:{height * scale:.1f}px;font-size:{FONT * scale:.2f}px"
    )
    return f'<div class="drawing" style="{size}">{_TEXT.sub("", match[0])}{"".join(labels)}</div>'
