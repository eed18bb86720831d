"""Tables as Markdown and as LaTeX, in which users' text stays text."""

import re
from collections.abc import Iterable

from pylatexenc.latexencode import (
    RULE_DICT,
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
)

from citeprompt.report.tables import Best, Table

_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|&~$@]")
# Left as they are, [ and * would be read as arguments of the \\ before them, and | and " misprint.
_LATEX_SIGNS = {"[": "{[}", "*": "{*}", "|": r"\textbar", '"': r"\texttt{\char34}", "`": r"\`{}"}
_LATEX = UnicodeToLatexEncoder(
    conversion_rules=[
        UnicodeToLatexConversionRule(RULE_DICT, {ord(k): v for k, v in _LATEX_SIGNS.items()}),
        "defaults",
    ],
    unknown_char_warning=False,
)


def markdown(tables: Iterable[Table]) -> str:
    return "\n\n".join(map(_markdown_table, tables)) + "\n"


def latex(tables: Iterable[Table]) -> str:
    needs = r"% Needs \usepackage{booktabs,graphicx}"
    return "\n\n".join([needs, *map(_latex_table, tables)]) + "\n"


def _markdown_table(table: Table) -> str:
    rule = [":--" if column < table.words else "--:" for column in range(len(table.header))]
    header, *rows = ([*map(markdown_text, row)] for row in (table.header, *table.rows))
    grid = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    blocks = (markdown_text(Best(table.caption)), grid, markdown_text(table.note))
    return "\n\n".join(filter(None, blocks))


def markdown_text(text: str) -> str:
    escaped = _MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(text.split()))
    return f"**{escaped}**" if isinstance(text, Best) else escaped


def _latex_table(table: Table) -> str:
    header, *rows = (" & ".join(map(_latex_text, row)) for row in (table.header, *table.rows))
    columns = "l" * table.words + "r" * (len(table.header) - table.words)
    caption = _latex_text(f"{table.caption}. {table.note}")
    lines = [
        r"\begin{table}",
        r"\centering",
        # Shrunk only where it is wider than the column.
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        rf"{header} \\",
        r"\midrule",
        *(rf"{row} \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\caption{{{caption}}}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def _latex_text(text: str) -> str:
    escaped = re.sub("-(?=-)", "-{}", _LATEX.unicode_to_latex(" ".join(text.split())))
    return rf"\textbf{{{escaped}}}" if isinstance(text, Best) else escaped
