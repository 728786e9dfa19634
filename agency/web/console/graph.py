"""An input's cards laid out from left to right, each after those that it depends on."""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

from agency.store.web.boards import Tile

WIDTH, HEIGHT = 200, 64
COLUMN, ROW = WIDTH + 56, HEIGHT + 12


class Plan(NamedTuple):
    nodes: list[tuple[Tile, int, int]]
    """Each card with its left and its top."""
    edges: list[str]
    """As SVG paths."""
    width: int
    height: int
    node_size: tuple[int, int] = (WIDTH, HEIGHT)


def laid_out(tiles: Mapping[int, Tile]) -> Plan:
    needs = {id: [need for need in tile.needs if need in tiles] for id, tile in tiles.items()}
    needed = {need for each in needs.values() for need in each}
    # The card that made the plan depends on nothing and nothing on it, but it came first.
    if len(needs) > 1 and not needs[first := min(needs)] and first not in needed:
        needs = {id: each or [first] * (id != first) for id, each in needs.items()}

    places: dict[int, tuple[int, int]] = {}
    sorter, left = TopologicalSorter(needs), 0
    sorter.prepare()
    while layer := sorter.get_ready():
        level = {id: fmean(places[n][1] for n in needs[id]) if needs[id] else 0 for id in layer}
        free = 0
        for id in sorted(layer, key=lambda id: (level[id], id)):
            places[id] = left, max(free, round(level[id]))
            free = places[id][1] + ROW
        sorter.done(*layer)
        left += COLUMN
    return Plan(
        [(tiles[id], *place) for id, place in places.items()],
        [_edge(places[need], places[id]) for id in needs for need in needs[id]],
        max((x + WIDTH for x, _ in places.values()), default=0),
        max((y + HEIGHT for _, y in places.values()), default=0),
    )


def _edge(start: tuple[int, int], end: tuple[int, int]) -> str:
    x1, y1, x2, y2 = start[0] + WIDTH, start[1] + HEIGHT // 2, end[0], end[1] + HEIGHT // 2
    bend = x2 - (COLUMN - WIDTH) // 2
    return f"M{x1} {y1} H{x2 - COLUMN + WIDTH} C{bend} {y1} {bend} {y2} {x2} {y2}"
