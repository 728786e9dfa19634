"""Rows under a header that are no records. In doubt a row is one, so that none is lost."""

import re
from contextlib import suppress
from math import isclose

_UNIT = re.compile(
    r"[(\[（].{1,12}[)\]）]|[$€£¥%]|°[CF]|USD|EUR|GBP|CNY|JPY|[kcm]?m[²³]?|[km]?g|m?[lL]|kWh?"
    r"|s|min|h|days|pcs|万?元"
)
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt|[合总總][计計])[:：]?", re.I)
_ROUNDING = 0.001

Cells = dict[int, str]


def is_units(first: Cells, below: list[Cells]) -> bool:
    """Whether it holds nothing but units, such as `kg` or `(per day)`, each above figures."""
    return all(
        _UNIT.fullmatch(cell) and any(row.get(column, "")[-1:].isdigit() for row in below)
        for column, cell in first.items()
    )


def is_totals(last: Cells, above: list[Cells]) -> bool:
    """Whether it calls itself a total, and adds up. A firm, too, may be named Total."""
    (_, label), *others = last.items()
    return bool(_TOTAL.fullmatch(label)) and any(
        _is_sum(cell, [row[column] for row in above if column in row], point)
        for column, cell in others
        for point in ".,"
    )


def _is_sum(total: str, parts: list[str], point: str) -> bool:
    def number(cell: str) -> float:
        return float(re.sub(rf"[^\d{point}-]", "", cell).replace(",", "."))

    with suppress(ValueError):
        return len(parts) > 1 and isclose(number(total), sum(map(number, parts)), rel_tol=_ROUNDING)
    return False
