"""Which settings of two desktops count as different."""

import struct
import sys

import pytest

from uicaliper import Rect
from uicaliper.desktop.environment import differences, scale_at
from uicaliper.model.window import Monitor


def test_only_what_both_sides_know_can_differ():
    recorded = {"scale": "100%", "GTK theme": "Adwaita", "window manager": "Openbox"}
    live = {"scale": "150%", "GTK theme": "adwaita", "QT_FONT_DPI": "120"}

    assert differences(recorded, live) == ("The scale was 100%, and is now 150%.",)


def test_the_scale_is_that_of_the_monitor_with_most_of_the_window():
    monitors = [
        Monitor(index=0, primary=True, rect=Rect(0, 0, 1000, 800), dpi=96),
        Monitor(index=1, primary=False, rect=Rect(1000, 0, 1000, 800), dpi=144),
    ]

    assert scale_at(Rect(900, 0, 400, 300), monitors) == {"scale": "150%"}
    assert scale_at(None, monitors) == {"scale": "100%"}
    assert scale_at(None, []) == {}


@pytest.mark.skipif(sys.platform != "linux", reason="XSETTINGS is X11's")
@pytest.mark.parametrize(("mark", "order"), [(0, "<"), (1, ">")])
def test_xsettings_are_read_in_either_byte_order_and_as_far_as_they_are_whole(mark, order):
    from uicaliper.backends.x11.look import parse_xsettings

    data = struct.pack(f"{order}B3xII", mark, 9, 3)
    data += struct.pack(f"{order}BxH8sI4H", 2, 5, b"Color", 0, 1, 2, 3, 4)
    data += struct.pack(f"{order}BxH16sII8s", 1, 13, b"Net/ThemeName", 0, 6, b"Breeze")
    data += struct.pack(f"{order}BxH8sIi", 0, 7, b"Xft/DPI", 0, 98304)

    assert parse_xsettings(data) == {"Net/ThemeName": "Breeze", "Xft/DPI": "98304"}
    assert parse_xsettings(data[:-2]) == {"Net/ThemeName": "Breeze"}


def test_two_names_for_grey_smoothing_are_no_difference_but_subpixels_are():
    def rendering(order):
        return {"font rendering": f"antialias True, hintstyle 1, rgba {order}"}

    assert [bool(differences(rendering(0), rendering(order))) for order in (5, 1)] == [False, True]
