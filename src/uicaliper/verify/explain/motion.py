"""Guess how far an element moved from how its neighbours did, so that repeated rows do not alias."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from uicaliper.model.geometry import Rect
from uicaliper.verify.explain.matches import Match

# Things in one row move together more surely than things in one column.
_SIDEWAYS_WEIGHT = 0.2
# The neighbours that are asked, out of those in the rows around.
_NEIGHBOURS, _SEARCHED = 6, 64
# In pixels of surprise: following a neighbour costs more the further down the ranks it is, and staying put
# costs more than following any of them.
_RANK_COST = np.append(np.arange(_NEIGHBOURS) * 0.4, 5)
# Between moves that are equally unsurprising, the shorter is the likelier.
_LENGTH_COST = 0.02


class Motion:
    """Built from anchors: matches of things so distinctive that they cannot be mistaken."""

    def __init__(self, anchors: Sequence[Match]) -> None:
        rows = [
            (m.before.box.x + m.before.box.w / 2, m.before.box.y + m.before.box.h / 2, m.dx, m.dy)
            for m in anchors
        ]
        self._table = np.array(sorted(rows, key=lambda row: row[1]), np.float64).reshape(-1, 4)
        self._ys = self._table[:, 1].copy()
        self.has_moves = bool(self._table[:, 2:].any())
        self._known: dict[Rect, NDArray[np.float64]] = {}

    def likely(self, box: Rect) -> NDArray[np.float64]:
        """The moves of the nearest anchors as (dx, dy) rows, nearest first; the last row is no move."""
        if box in self._known:
            return self._known[box]
        moves = self._known[box] = np.zeros((_NEIGHBOURS + 1, 2))
        if self.has_moves:
            y = box.y + box.h / 2
            at = int(self._ys.searchsorted(y))
            near = self._table[max(at - _SEARCHED, 0) : at + _SEARCHED]
            sideways = (np.abs(near[:, 0] - (box.x + box.w / 2)) - box.w / 2).clip(0)
            nearest = near[np.argsort(np.abs(near[:, 1] - y) + _SIDEWAYS_WEIGHT * sideways)[:_NEIGHBOURS], 2:]
            moves[: len(nearest)] = nearest
        return moves

    def surprise(self, box: Rect, across: NDArray[np.int64], down: NDArray[np.int64]) -> NDArray[np.float64]:
        """For each move, about how many pixels it is from what the neighbours suggest."""
        dx, dy, likely = across.astype(np.float64), down.astype(np.float64), self.likely(box)
        apart = np.abs(dx - likely[:, :1]) + np.abs(dy - likely[:, 1:]) + _RANK_COST[:, None]
        cost: NDArray[np.float64] = apart.min(axis=0) + _LENGTH_COST * (np.abs(dx) + np.abs(dy))
        return cost

    def shifts(self, box: Rect) -> list[tuple[int, int]]:
        """The different moves of the nearest anchors."""
        if not self.has_moves:
            return [(0, 0)]
        return list(dict.fromkeys((dx, dy) for dx, dy in self.likely(box).astype(int).tolist()))

    def carried(self, box: Rect) -> Rect:
        """Where the box would be, had it moved with its nearest neighbours."""
        if not self.has_moves:
            return box
        dx, dy = (sorted(deltas)[1] for deltas in self.likely(box)[:3].T.tolist())
        return box.moved(int(dx), int(dy))
