"""Which recorded tree is known to show the window at a given moment.

A tree is stored only when it changes, and reading one can take seconds. So the last tree before a moment may be out of
date, or half of one screen and half of the next. The times of the reads tell.
"""

import bisect
from collections.abc import Iterable, Sequence
from operator import itemgetter

from uicaliper.model.node import Node


class TreeReads:
    """When each whole read of the tree began and ended, in ms. A read gave the last tree stored by its end.

    It is false for a recording that does not say, such as one of an earlier version. Nothing is known then.
    """

    def __init__(self, reads: Iterable[tuple[int, int]] = ()) -> None:
        self._reads = sorted(reads, key=itemgetter(1))

    def __bool__(self) -> bool:
        return bool(self._reads)

    def last_within(self, since: float, until: float) -> int | None:
        """The end of the last read that lay wholly between these times."""
        count = bisect.bisect_right(self._reads, until, key=itemgetter(1))
        return self._reads[count - 1][1] if count and self._reads[count - 1][0] >= since else None

    def start_of(self, ended: int) -> int:
        """When the read began that `last_within` gave."""
        return self._reads[bisect.bisect_right(self._reads, ended, key=itemgetter(1)) - 1][0]

    def tree_at(self, trees: Sequence[tuple[int, Node]], at: float, *, still_since: float) -> Node | None:
        """The tree that is known to show the window at `at`, if any.

        `still_since` is when the window last changed before that, as far as is known: the later of the end of the last
        input, and the time of the frame that first showed the window at rest.
        """
        read_at = self.last_within(still_since, at)
        count = 0 if read_at is None else bisect.bisect_right(trees, read_at, key=itemgetter(0))
        return trees[count - 1][1] if count else None
