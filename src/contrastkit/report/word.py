"""The printable report as a Word file, with real tables."""

import io
import re
from html import escape
from typing import Any

import docx
import lxml.html
import resvg_py
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt, RGBColor

from contrastkit.report.canvas import WIDTH

_TEXT_WIDTH_MM, _TEXT_WIDTH_TWIPS, _CELL_MARGIN = 170, 9638, 50
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_RULE = '<w:{} w:val="single" w:sz="6" w:color="444444"/>'


def to_docx(html: str) -> bytes:
    # An HTML parser would lower the case of the drawings' attributes, so they are kept apart.
    parts = re.split(r"(<svg .*?</svg>)", _NOT_XML.sub("", html), flags=re.S)
    page = "".join(f'<img data-index="{i}">' if i % 2 else part for i, part in enumerate(parts))
    writer = _Writer(parts)
    writer.add(lxml.html.document_fromstring(page).find("body"))
    file = io.BytesIO()
    writer.document.save(file)
    return file.getvalue()


def _text(element: Any) -> str:
    return re.sub(r"[ \t\r\n]+", " ", element.text_content()).strip()


class _Writer:
    def __init__(self, drawings: list[str]) -> None:
        self.drawings = drawings
        self.document = docx.Document()
        self.document.core_properties.author = self.document.core_properties.comments = ""
        section = self.document.sections[0]
        section.page_width, section.page_height = Mm(210), Mm(297)
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = (
            Mm(20)
        )
        self.styles = {style.name: style for style in self.document.styles}
        self.styles["Normal"].font.name, self.styles["Normal"].font.size = "Arial", Pt(10)
        self.styles["Normal"].paragraph_format.space_after = Pt(6)
        self.styles["Caption"].font.bold = False
        self.styles["Caption"].font.italic = True
        self.styles["Caption"].font.color.rgb = RGBColor(0x33, 0x33, 0x33)
        # python-docx searches the whole body to append; inserting before a marker does not.
        self.end = self.document.add_paragraph()

    def add(self, element: Any) -> None:
        tag = element.tag
        if tag in ("h1", "h2", "h3", "h4", "h5"):
            self._paragraph(element, "Title" if tag == "h1" else f"Heading {int(tag[1]) - 1}")
        elif tag in ("p", "pre", "li", "figcaption"):
            self._paragraph(element, {"li": "List Bullet", "figcaption": "Caption"}.get(tag))
        elif tag == "table":
            self._table(element)
        elif tag == "img":
            self._picture(self.drawings[int(element.get("data-index"))])
        elif tag != "nav":
            for child in element:
                self.add(child)

    def _new_paragraph(self, style: str | None) -> Any:
        paragraph: Any = self.end.insert_paragraph_before()
        if style:
            paragraph._p.style = self.styles[style].style_id
        return paragraph

    def _paragraph(self, element: Any, style: str | None) -> Any:
        paragraph = self._new_paragraph(style)
        pieces = [(element.text, "code" if element.tag == "pre" else "")]
        for child in element:
            pieces += [
                ("\n", "br") if child.tag == "br" else (child.text_content(), child.tag),
                (child.tail, ""),
            ]
        for index, (text, tag) in enumerate(piece for piece in pieces if piece[0]):
            if tag not in ("br", "code"):
                text = re.sub(r"[ \t\r\n]+", " ", text if index else text.lstrip())
            run = paragraph.add_run("\n" * (tag == "code" and "sentence" in element.classes) + text)
            if tag in ("b", "strong"):
                run.bold = True
            elif tag == "code":
                run.font.name, run.font.size = "Consolas", Pt(9)
        return paragraph

    def _picture(self, svg: str) -> None:
        drawing = lxml.html.fragment_fromstring(svg)
        png = resvg_py.svg_to_bytes(svg, background="#fff", zoom=2, sans_serif_family="DejaVu Sans")
        width = _TEXT_WIDTH_MM * int(str(drawing.get("width"))) / WIDTH
        picture = self._new_paragraph(None).add_run().add_picture(io.BytesIO(png), width=Mm(width))
        picture._inline.docPr.set("descr", drawing.get("aria-label"))

    def _table(self, table: Any) -> None:
        """Ruled in APA style. Built as XML, since filling cells one by one takes quadratic time."""
        if (caption := table.find("caption")) is not None:
            self._paragraph(caption, "Caption").paragraph_format.keep_with_next = True
        lines = list(table.iter("tr"))
        columns = sum(int(cell.get("colspan", 1)) for cell in lines[0])
        half_points = 14 if columns > 9 else 17
        full = [line for line in lines if len(line) == columns]
        longest = [max(len(_text(line[column])) for line in full) for column in range(columns)]
        # Numbers must not wrap, so the longest text column gives way.
        widths = [2 * _CELL_MARGIN + round(5.8 * half_points * min(n + 1, 30)) for n in longest]
        widest = longest.index(max(longest))
        widths[widest] = max(widths[widest] - max(sum(widths) - _TEXT_WIDTH_TWIPS, 0), 1200)
        grid = "".join(f'<w:gridCol w:w="{w * _TEXT_WIDTH_TWIPS // sum(widths)}"/>' for w in widths)
        margins = "".join(f'<w:{s} w:w="{_CELL_MARGIN}" w:type="dxa"/>' for s in ("left", "right"))
        rows = "".join(self._row(line, half_points) for line in lines)
        self.end._p.addprevious(
            parse_xml(
                f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="5000" w:type="pct"/><w:tblBorders>'
                f"{_RULE.format('top')}{_RULE.format('bottom')}</w:tblBorders>"
                f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>"
                f"<w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"
            )
        )
        self._new_paragraph(None)

    def _row(self, line: Any, half_points: int) -> str:
        heading, cells = line.getparent().tag == "thead", []
        for cell in line:
            left = "l" in cell.classes or (cell.tag == "th" and not heading)
            rule = f"<w:tcBorders>{_RULE.format('bottom')}</w:tcBorders>" * heading
            bold = "<w:b/>" * (heading or "group" in line.classes)
            cells.append(
                f'<w:tc><w:tcPr><w:gridSpan w:val="{cell.get("colspan", 1)}"/>{rule}</w:tcPr><w:p>'
                '<w:pPr><w:spacing w:before="20" w:after="20" w:line="240" w:lineRule="auto"/>'
                f'<w:jc w:val="{"left" if left else "right"}"/></w:pPr><w:r><w:rPr>{bold}'
                "<w:sz "
                f'w:val="{half_points}"/></w:rPr><w:t>{escape(_text(cell))}</w:t></w:r></w:p></w:tc>'
            )
        repeated = "<w:tblHeader/>" * heading
        return f"<w:tr><w:trPr><w:cantSplit/>{repeated}</w:trPr>{''.join(cells)}</w:tr>"
