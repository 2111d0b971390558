"""From a stream's picture to a frame. The sizes are those that GNOME gives for each toolkit."""

import numpy as np
import pytest

from uicaliper import Rect, Window
from uicaliper.backends.native import Above, Listed
from uicaliper.backends.wayland.picture import doubt_about, fit_to, frame_of, visible_part


def listed(w=400, h=300, title="Orders"):
    box = Rect(0, 0, w, h)
    return Listed(Window(handle=1, title=title, process="orders", pid=1, rect=box), box, 1)


def picture(w, h, visible, scale=1):
    pixels = np.zeros((h, w, 4), np.uint8)
    pixels[:, :, 3] = 140  # the shadow, at its darkest
    pixels[visible.slices] = (10, 20, 30, 255)
    return pixels.repeat(scale, axis=0).repeat(scale, axis=1)


GTK_4 = picture(428, 329, Rect(14, 12, 400, 300))


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize(
    ("window", "size", "visible", "frame"),
    [
        (listed(), (422, 360), Rect(10, 10, 402, 340), (-1, -39, 402, 340)),
        (listed(452, 389), (452, 389), Rect(26, 23, 400, 337), (26, 23, 400, 337)),
        (listed(), (428, 329), Rect(14, 12, 400, 300), (0, 0, 400, 300)),
    ],
    ids=["qt", "gtk3", "gtk4"],
)
def test_the_frame_lies_around_the_toolkit_s_box_at_the_scale_of_the_picture(
    window, size, visible, frame, scale
):
    pixels = picture(*size, visible, scale)

    fit = fit_to(window, pixels, visible_part(pixels))

    assert (fit.scale, fit.frame(window.box)) == (scale, Rect(*(n * scale for n in frame)))


@pytest.mark.parametrize(
    ("named", "others", "picked", "doubt"),
    [
        (listed(), [listed(500, 300, "Mail")], None, None),
        (listed(), [listed(title="Mail")], "Orders", None),
        (listed(), [], "Mail", "is not 'Orders'"),
        (listed(420, 300), [], "Orders", "is not 'Orders'"),
        (listed(600, 300), [], "Orders", "as fits the monitor"),
        (listed(), [listed(title="Mail")], None, "Another window has the size"),
        (listed(), [listed()], "Orders", "Two windows called"),
    ],
)
def test_a_picture_is_taken_only_if_it_can_be_of_no_other_window(named, others, picked, doubt):
    found = doubt_about(named, others, GTK_4, visible_part(GTK_4), picked)

    assert doubt in found if doubt else found is None


def test_what_the_stream_leaves_out_is_grey_and_marked():
    place, menu = Rect(0, 0, 400, 300), Rect(380, 10, 50, 20)

    plain, with_menu = (
        frame_of(GTK_4, visible_part(GTK_4), place, above, 0) for above in (Above(), Above(menus=(menu,)))
    )

    assert (plain.rect, plain.lacks_pop_ups, (plain.pixels == (10, 20, 30, 255)).all()) == (
        place,
        False,
        True,
    )
    assert (with_menu.rect.w, with_menu.pop_ups, with_menu.lacks_pop_ups) == (430, (menu,), True)
    assert (with_menu.rgb[menu.slices] == 128).all()
