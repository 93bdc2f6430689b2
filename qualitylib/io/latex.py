"""A table of figures for a paper."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

_SPELT_OUT = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


def escape(text: str) -> str:
    r"""Text that LaTeX prints as it is.

    >>> print(escape("CR_FIQA & 5%"))
    CR\_FIQA \& 5\%
    """
    special = r"[\\~^<>|\[*&%$#_{}]"
    return re.sub(special, lambda found: _SPELT_OUT.get(found[0], "\\" + found[0]), text)


def latex_table(
    columns: Sequence[tuple[str, str]],
    rows: Mapping[str, Sequence[float | None]],
    digits: int,
    labels: Mapping[str, str],
) -> str:
    """A booktabs `tabular` under a header of two levels, with each column's lowest in bold.

    `labels` gives LaTeX for some names. The others are escaped.
    """

    def shown(name: str) -> str:
        return labels.get(name, escape(name))

    upper = [""]
    rules = []
    first = 2
    for title, members in groupby(columns, lambda column: column[0]):
        width = len(list(members))
        upper.append(rf"\multicolumn{{{width}}}{{c}}{{{shown(title)}}}")
        rules.append(rf"\cmidrule(lr){{{first}-{first + width - 1}}}")
        first += width
    by_column = zip(*rows.values(), strict=True)
    lowest = [
        min((each for each in cells if each is not None), default=None) for cells in by_column
    ]
    body = [
        _row([shown(name), *(_cell(*each, digits) for each in zip(cells, lowest, strict=True))])
        for name, cells in rows.items()
    ]
    lines = [
        rf"\begin{{tabular}}{{l{'r' * len(columns)}}}",
        r"\toprule",
        _row(upper),
        " ".join(rules),
        _row(["Algorithm", *(shown(name) for _, name in columns)]),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(value: float | None, lowest: float | None, digits: int) -> str:
    if value is None:
        return "\\textendash{}"
    text = f"{value:.{digits}f}"
    return rf"\textbf{{{text}}}" if value == lowest else text
