"""What counts as use of a recorded window."""

import pytest

from uicaliper.desktop.motion import Part
from uicaliper.model.geometry import Rect
from uicaliper.record.activity import Activity

CARET, NEXT_STEP, DIGIT = (Part(Rect(*box), 1.0) for box in ((9, 9, 1, 16), (10, 9, 1, 16), (50, 9, 8, 12)))


@pytest.mark.parametrize(
    ("changes", "uses"),
    [
        ([[CARET], [CARET], [CARET]], 1),
        ([[CARET], [NEXT_STEP]], 2),
        ([[DIGIT], [DIGIT]], 2),
        ([[CARET], [CARET, DIGIT]], 2),
    ],
)
def test_any_change_counts_but_a_blink(changes, uses):
    activity, told = Activity(), []
    activity.on_use = lambda: told.append(True)
    for parts in changes:
        activity.note_change(parts)

    assert len(told) == uses
