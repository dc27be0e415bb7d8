"""A table of text, written as plain text, Markdown or LaTeX. Whatever is in a cell stays text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field


class Best(str):
    """A cell that is marked as the best of its column."""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    labels: int = 1  # the first columns hold names, and the others figures


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)


def _aligned(table: Table, lines: list[list[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [
        [cell.ljust(widths[at]) if at < table.labels else cell.rjust(widths[at]) for at, cell in enumerate(line)]
        for line in lines
    ]


def as_text(table: Table) -> str:
    cells = [["* " * isinstance(cell, Best) + _one_line(cell) for cell in row] for row in (table.header, *table.rows)]
    header, *rows = _aligned(table, cells)
    lines = ["  ".join(line).rstrip() for line in (header, ["-" * len(cell) for cell in header], *rows)]
    legend = ["* is the best of its column."] * any(isinstance(cell, Best) for row in table.rows for cell in row)
    return "\n".join(
        [_one_line(table.title), "", *lines, *([""] if table.notes else []), *map(_one_line, table.notes), *legend]
    )


def _markdown(text: str) -> str:
    plain = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))
    plain = plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f"**{plain}**" if isinstance(text, Best) else plain


def as_markdown(table: Table) -> str:
    rule = [":--" if column < table.labels else "--:" for column in range(len(table.header))]
    header, *rows = ([*map(_markdown, row)] for row in (table.header, *table.rows))
    lines = [f"| {' | '.join(line)} |" for line in (header, rule, *rows)]
    parts = [
        f"### {_markdown(table.title)}" if table.title else "",
        "\n".join(lines),
        " ".join(map(_markdown, table.notes)),
    ]
    return "\n\n".join(filter(None, parts))


_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # after \\ they would be its arguments
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "✓": r"$\surd$",
    }
)


def _latex(text: str) -> str:
    plain = _one_line(text).translate(_LATEX)
    return rf"\textbf{{{plain}}}" if isinstance(text, Best) else plain


def as_latex(table: Table) -> str:
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
    columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
    caption = _latex(" ".join([f"{table.title}.", *table.notes]))
    opening = [r"\begin{table}[ht]", r"\centering", rf"\caption{{{caption}}}", rf"\begin{{tabular}}{{{columns}}}"]
    return "\n".join([*opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}"])


FORMATS: dict[str, Callable[[Table], str]] = {"text": as_text, "markdown": as_markdown, "latex": as_latex}


def render(tables: Sequence[Table], format_name: str) -> str:
    return "\n\n".join(map(FORMATS[format_name], tables)) + "\n"
