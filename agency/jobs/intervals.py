"""Intervals at 95%."""

from math import sqrt

Range = tuple[float, float]
Z = 1.96


def share(hits: int, count: int) -> Range:
    """Wilson's 95% interval."""
    middle = (hits + Z**2 / 2) / (count + Z**2)
    margin = Z * sqrt(hits * (count - hits) / count + Z**2 / 4) / (count + Z**2)
    return max(middle - margin, 0), min(middle + margin, 1)
