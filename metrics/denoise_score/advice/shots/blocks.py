"""How far noise can move a sum over a plane, when neighbouring pixels share some of that noise.

Blocks of pixels are taken as independent, except for what the pixels of a row or a column share
(two-way clustering, as in Cameron, Gelbach and Miller 2011).
"""

from typing import NamedTuple

import numpy as np

from denoise_score.arrays import Floats

_SIDE, _LEAST_SIDE, _FEWEST_ACROSS = 32, 8, 8


class Scatter(NamedTuple):
    """The variance of a sum, with the sum of squares and the number of its independent terms."""

    variance: float = 0.0
    squares: float = 0.0
    terms: int = 0

    def plus(self, other: "Scatter") -> "Scatter":
        """That of the total of two independent sums."""
        return Scatter(
            self.variance + other.variance, self.squares + other.squares, self.terms + other.terms
        )

    def times(self, factor: float) -> "Scatter":
        """That of the sum times a factor."""
        return Scatter(self.variance * factor**2, self.squares * factor**4, self.terms)

    @property
    def freedom(self) -> float:
        """The degrees of freedom, by Satterthwaite. A normal term's fourth power averages 3."""
        found = 3 * self.variance**2 / self.squares - 2 if self.squares else 1.0
        return max(min(found, self.terms - 1), 1.0)


def _across(values: Floats, others: Floats, side: int) -> Floats:
    """The sums of products over runs of `side` pixels in each row."""
    whole = values.shape[1] // side * side
    runs = (it[:, :whole].reshape(len(it), -1, side) for it in (values, others))
    rest = np.einsum("yx,yx->y", values[:, whole:], others[:, whole:])
    return np.column_stack([np.einsum("ybx,ybx->yb", *runs), rest])


def scatter(values: Floats, others: Floats, side: int = _SIDE) -> Scatter:
    """That of the sum of two planes' products, each of which is 0 on average."""
    side = min(side, max(round(values.size**0.5 / _FEWEST_ACROSS), _LEAST_SIDE))
    in_rows, in_columns = _across(values, others, side), _across(values.T, others.T, side)
    blocks = np.add.reduceat(in_rows, range(0, len(in_rows), side)) ** 2
    found = Scatter(float(blocks.sum()), float((blocks**2).sum()), int(np.count_nonzero(blocks)))
    for runs in (in_rows, in_columns):
        shared = runs.sum(axis=1) ** 2 - (runs**2).sum(axis=1)
        if shared.sum() > 0:
            found = found.plus(Scatter(float(shared.sum()), float((shared**2).sum())))
    return found
