"""What reports are made of."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Part:
    """One subject of a report. Parts add up."""

    keys: dict[str, Any] = field(default_factory=dict)
    """For `--json`."""
    lines: list[str] = field(default_factory=list)
    """For people."""

    def __add__(self, other: "Part") -> "Part":
        return Part(self.keys | other.keys, self.lines + other.lines)


def table(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Aligned, Chinese too, and never cut or wrapped. An empty column takes no room."""
    from rich.cells import cell_len, set_cell_size

    rows = list(rows)
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (set_cell_size(c, width) for c, width in zip(row, widths, strict=True) if width)
        yield "  ".join(cells).rstrip()
