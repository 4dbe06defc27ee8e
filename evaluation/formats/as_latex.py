"""The report as a LaTeX document, whose booktabs tables can be copied into a paper."""

from collections.abc import Iterator

from evaluation.formats.document import Document
from evaluation.formats.grid import Cell, Grid
from evaluation.formats.latex_text import escaped, printed_length
from evaluation.formats.outline import outline, parts_in_print
from evaluation.formats.words import sentence

FORMAT = 1
_PREAMBLE = rf"""% Jurybox report, format {FORMAT}. The tables need booktabs, longtable and array.
\documentclass{{article}}
\usepackage[a4paper,margin=18mm]{{geometry}}
\usepackage{{array,booktabs,longtable}}
\setlength{{\parindent}}{{0pt}}
\setlength{{\parskip}}{{6pt}}
\setlength{{\tabcolsep}}{{4pt}}
\setlength{{\LTleft}}{{0pt}}
\setlength{{\LTpre}}{{2pt}}
\setlength{{\LTpost}}{{0pt}}
\sloppy\raggedbottom
\begin{{document}}"""
# In points: the line, and the average character of each font size that a table may shrink to.
_LINE = 494
_SIZES = {"small": 4.9, "footnotesize": 4.5, "scriptsize": 4.15, "tiny": 3.5}
_COLUMN_GAP = 8
_NARROWEST_TEXT = {"name": 15, "prose": 30}
_MOST_LINES_UNBROKEN = 24
_NEW_PAGE_IF_NEARLY_FULL = r"\penalty0\ifdim\dimexpr\pagegoal-\pagetotal\relax<170pt \newpage\fi"
# TeX reads a line at a time, into a buffer of fixed size.
_MOST_LINE_CHARACTERS = 20_000


def as_latex(document: Document) -> bytes:
    report = document.report
    lines = [_PREAMBLE, rf"{{\LARGE\bfseries {escaped(report.title)}\par}}"]
    lines += [f"{escaped(text)}\n" for text in [*document.preamble, *document.summary, *report.notes]]
    for title, lead, parts in parts_in_print(outline(document)):
        lines += [rf"\section*{{{escaped(title)}}}", f"{escaped(lead)}\n"]
        for part in parts:
            if part.title and not part.is_one_grid:
                lines.append(rf"\subsection*{{{escaped(part.title)}}}")
            lines += [f"{escaped(text)}\n" for text in part.sentences]
            lines += [line for grid in part.grids for line in _table(grid, simulated=report.simulated)]
    lines += [r"\section*{Methods}", escaped(report.methods), r"\end{document}", ""]
    return "\n".join(map(_broken, lines)).encode("ascii")


def _table(grid: Grid, *, simulated: bool) -> Iterator[str]:
    size, columns, headings = _layout(grid)
    caption = " ".join([grid.explanation, *grid.settings, *["Simulated ratings."] * simulated])
    # A short table is a plain tabular, which also works in a paper of two columns.
    lines = sum(1 + sum(printed_length(cell.text) for cell in row) // 60 for row in grid.rows)
    short = lines + 2 * len(grid.footnotes) <= _MOST_LINES_UNBROKEN
    environment = "tabular" if short else "longtable"
    yield r"\begin{minipage}{\linewidth}" if short else _NEW_PAGE_IF_NEARLY_FULL
    yield rf"\textbf{{{escaped(sentence(grid.title))}}} {escaped(caption)}\par\smallskip"
    yield rf"{{\{size}\begin{{{environment}}}{{@{{}}{columns}@{{}}}}"
    yield from (r"\toprule", " & ".join(headings) + r" \\")
    yield r"\midrule" if short else r"\midrule\endhead\bottomrule\endfoot"
    for row in grid.rows:
        yield " & ".join(map(_cell, row)) + r" \\"
    yield r"\bottomrule" * short + rf"\end{{{environment}}}\par\smallskip"
    for text, number in grid.footnotes.items():
        yield rf"$^{{{number}}}$ {escaped(text)}\par"
    yield "}" + r"\end{minipage}" * short + "\\par\\medskip\n"


def _layout(grid: Grid) -> tuple[str, str, list[str]]:
    """The font size, the column types and the headings with which the table fits the line."""
    widest, narrowest = [], []
    for place, column in enumerate(grid.columns):
        cells = (printed_length(row[place].text) + len(row[place].marks) for row in grid.rows)
        word = min(max(map(printed_length, column.heading.split()), default=0), 14)
        width = max([word, *cells])
        widest.append(max(width, printed_length(column.heading)))
        narrowest.append(min(width, _NARROWEST_TEXT.get(column.kind, width)))
    room = _LINE - _COLUMN_GAP * (len(widest) - 1)
    size = next((name for name, points in _SIZES.items() if sum(narrowest) * points <= room), "tiny")
    spare = max(room / _SIZES[size] - sum(narrowest), 0)
    wants = [wide - narrow for wide, narrow in zip(widest, narrowest, strict=True)]
    types, headings = [], []
    for column, narrow, want in zip(grid.columns, narrowest, wants, strict=True):
        figure, heading = column.kind == "figure", escaped(column.heading)
        width = f"{(narrow + want * spare / max(sum(wants), 1)) * _SIZES[size]:.0f}pt"
        ragged = r"\raggedleft" if figure else r"\raggedright"
        if not want or spare >= sum(wants):
            types.append("r" if figure else "l")
            headings.append(heading)
        else:
            types.append("r" if figure else rf">{{{ragged}\arraybackslash}}p{{{width}}}")
            headings.append(rf"\parbox[b]{{{width}}}{{{ragged} {heading}}}")
    return size, "".join(types), headings


def _cell(cell: Cell) -> str:
    return escaped(cell.text) + (f"$^{{{','.join(map(str, cell.marks))}}}$" if cell.marks else "")


def _broken(line: str) -> str:
    if len(line) <= _MOST_LINE_CHARACTERS:
        return line
    return line.replace(". ", ".\n").replace(", ", ",\n").replace(r"\allowbreak{}", "\\allowbreak{}%\n")
