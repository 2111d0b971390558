"""The quick ways to look at pixels give what the plain ways give, and the slow claims run only where they can help."""

import numpy as np
import pytest

from tests.verify.drawing import Screen, migrate, only_finding
from uicaliper import Rect
from uicaliper.model import boxes
from uicaliper.model.pixels import as_pixels, packed
from uicaliper.verify.claims import foreign, hinted, smoothed, stretched, view
from uicaliper.verify.claims.view import View
from uicaliper.verify.tolerances import Tolerances

TOLERANCES = Tolerances(px=3, levels=0, edge_levels=3, lossy=False)
WIDTH, HEIGHT, PADDING = 60, 40, 80
NOISE = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
PADDED = np.pad(NOISE, ((PADDING, PADDING), (PADDING, PADDING), (0, 0)), "edge")


def pixels_of(screen):
    return np.array(screen.draw().convert("RGBA"))


def spy(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: calls.append(args) or real(*args))
    return calls


@pytest.mark.parametrize("shift", [(0, 0), (9, -7), (-50, 50)])
def test_offsets_never_wrap_around_the_border(shift):
    ys, xs = np.indices((HEIGHT, WIDTH)).reshape(2, -1)
    dy, dx = (view.offsets(2) + shift).T

    expected = PADDED[PADDING + ys + dy[:, None], PADDING + xs + dx[:, None]]
    assert np.array_equal(view.around(NOISE, ys, xs, dy, dx), expected)


@pytest.mark.parametrize(
    "area", [Rect(-3, -2, 9, 9), Rect(55, 30, 20, 20), Rect(-5, -5, 80, 60), Rect(70, 3, 4, 4)]
)
def test_a_crop_repeats_the_outermost_pixels(area):
    assert np.array_equal(view.crop(NOISE, area), PADDED[area.moved(PADDING, PADDING).slices])


def test_unlike_columns_with_one_sum_are_judged_apart(monkeypatch):
    monkeypatch.setattr(view, "_weights", lambda count: np.ones(count, np.uint32))
    table = as_pixels(np.array([[1, 7, 2, 7], [2, 7, 1, 7]], np.uint32))

    judged, copies = view.distinct_columns(table)

    assert len(judged) == 3
    assert np.array_equal(table[:, judged[copies]], table)


def test_a_pixel_is_claimed_among_many_as_it_is_alone():
    before, after = pixels_of(Screen()), pixels_of(Screen(list_shift_px=(2, 1), missing_rule=1))
    seen, points = View(before, after, TOLERANCES), np.flatnonzero(packed(before) != packed(after))

    def claims(chosen):
        return np.stack(
            [*stretched.claim(seen, chosen, np.ones(len(chosen), bool)), smoothed.claim(seen, chosen)]
        )

    together = claims(points)[:, ::200]
    assert together.any(axis=0).any()
    assert not together.any(axis=0).all()
    assert np.array_equal(together, np.hstack([claims(point) for point in points[::200, None]]))


def test_every_foreign_colour_is_a_suspect():
    other = pixels_of(Screen(list_shift_px=(1, 1)))[:120]
    own = pixels_of(Screen().painted(ink="#C02020", accent="#10A040"))[:120]
    found = np.flatnonzero(foreign.find(own, other, TOLERANCES))

    suspects = foreign.suspects(View(own, other, TOLERANCES), np.arange(packed(own).size))

    assert found.size
    assert set(found) <= set(suspects)
    assert len(suspects) < 2 * len(found)


@pytest.mark.parametrize("most", [-1, 0, 3])
def test_the_boxes_within_a_gap(most):
    rects = [Rect(*sides) for sides in np.random.default_rng(2).integers(0, 20, (200, 4)).tolist()]
    rect = Rect(12, 9, 5, 0)

    expected = [at for at, other in enumerate(rects) if boxes.gap(other, rect) <= most]
    assert boxes.within_gap(boxes.corners(rects), rect, most) == expected


def test_what_went_along_with_a_plain_move_is_not_tried(monkeypatch):
    tried = spy(monkeypatch, smoothed, "is_far_off")
    finding = only_finding(migrate(Screen(), Screen(list_shift_px=(0, 17))))

    assert finding.dy == 17
    # Twelve texts and five rules moved. Five pixels of each of six things settle it, in each image.
    assert [len(points) for _, points in tried] == [30, 30]


def test_lines_that_moved_too_far_to_be_rehinted_are_not_fitted(monkeypatch):
    fitted = spy(monkeypatch, hinted, "misfit")
    before = Screen(clock="")
    after = before.but(list_shift_px=(0, 5)).painted(ink="#303032")

    assert migrate(before, after).verdict == "fail"
    assert not fitted
