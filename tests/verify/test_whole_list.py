"""Every cause is listed at once, and a waiver clears only what its finding explains."""

import functools
import random

import pytest
from msgspec.structs import replace
from PIL import ImageDraw

from tests.support.screens import FONT, NO_SCENES, Form, compare, messages
from tests.verify.drawing import AMOUNTS, LABELS, Screen, migrate
from uicaliper.model.findings import Criteria, places
from uicaliper.model.geometry import Rect
from uicaliper.model.settings import Rules
from uicaliper.verify.check import check

pytestmark = pytest.mark.slow

MODES = ["refactor", "migration"]
FIRST_CHANGES = {
    "move": {"save_dx": 12},
    "resize": {"save_w": 120},
    "colour": {"save_fill": "#B91C1C"},
    "ground": {"paper": "#E0E8F0"},
}
# Each is a box, from the left edge of the Save button, and its colour. A number is levels off the button's.
SECOND_CHANGES = {
    "dot": (Rect(70, 186, 4, 4), "red"),
    "pixel": (Rect(70, 188, 1, 1), "red"),
    "faint patch": (Rect(65, 186, 16, 15), 1),
    "patch": (Rect(65, 186, 16, 15), 8),
    "line beside": (Rect(0, 213, 80, 1), "red"),
    "line against": (Rect(0, 212, 80, 1), "red"),
    "corner flag": (Rect(0, 180, 3, 3), "red"),
    "across the edge": (Rect(40, 210, 4, 4), "red"),
    "where a shadow would be": (Rect(20, 218, 40, 9), "#F0F0F2"),
}


def offered(result, **changes):
    return [replace(f.waiver, reason=f"Change {n}", **changes) for n, f in enumerate(result.findings)]


@functools.cache
def waivers_that_pass(first, mode):
    """Those offered for the change alone, with nothing that ties them to its pixels."""
    after, options = Form(**FIRST_CHANGES[first]), {"mode": mode, "scenes": NO_SCENES}
    waivers = offered(compare(Form(), after, **options), look=None, baseline=None, box=None)
    assert compare(Form(), after, waivers=waivers, **options).passed
    return waivers


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("first", FIRST_CHANGES)
@pytest.mark.parametrize("second", [*SECOND_CHANGES, "letter"])
def test_a_second_change_inside_a_waived_box_fails(mode, first, second):
    after, options = Form(**FIRST_CHANGES[first]), {"mode": mode, "scenes": NO_SCENES}
    waivers = waivers_that_pass(first, mode)

    left = after.controls[-1].rect.x
    red, green, blue = after.image.getpixel((left + 70, 204))
    if second == "letter":
        after.draw.rectangle((left + 20, 184, left + 66, 208), (red, green, blue))
        after.draw.text((left + 24, 188), "Sane", "white", FONT)
    else:
        box, color = SECOND_CHANGES[second]
        fill = (red + color, green, blue) if isinstance(color, int) else color
        after.draw.rectangle((left + box.x, box.y, left + box.right - 1, box.bottom - 1), fill)

    assert compare(Form(), after, waivers=waivers, **options).verdict == "fail"


@pytest.mark.parametrize("mode", MODES)
def test_a_patch_on_a_moved_control_is_listed_before_any_waiver(mode):
    after = Form(save_dx=12)
    after.draw.rectangle((297, 186, 312, 200), "#2663EB")

    moved, patch = compare(Form(), after, mode=mode).findings

    assert (moved.dx, patch.box) == (12, (297, 186, 16, 15))
    assert patch.message == 'Button "Save": colour #2663EB is new, in the 16x15 box at 297,186'


def test_what_another_move_took_along_is_not_called_gone():
    after = Screen(list_shift_px=(4, 4), icon_growth_px=9)

    assert [finding.axis for finding in migrate(Screen(), after).findings] == ["separator_y", "icon_size"]


def test_a_patch_below_a_removed_row_is_listed():
    after = Screen(labels=LABELS[:1] + LABELS[2:], amounts=AMOUNTS[:1] + AMOUNTS[2:]).draw()
    ImageDraw.Draw(after).rectangle((150, 200, 169, 214), "#FFFFFD")

    assert (150, 200, 20, 15) in [finding.box for finding in migrate(Screen(), after).findings]


def test_a_refactor_lists_redrawing_and_noise_beside_a_move():
    after = Form(save_dx=12)
    label = after.image.crop((18, 96, 158, 122))
    after.image.paste(label.point(lambda level: round(240 * (level / 240) ** 1.3)), (18, 96))
    after.image.putpixel((300, 204), (0x26, 0x63, 0xEB))

    told = sorted(messages(compare(Form(), after, scenes=NO_SCENES)))

    assert len(told) == 3, told
    assert "Noise or resampling changed 1 px, in the 1x1 box at 300,204" in told
    assert any(message.startswith("Rasterised differently: 1 line of text") for message in told)


# Each cause is a change to the screen, and a point that its finding must lie around.
CAUSES = {
    "icon": ({"icon_growth_px": 14}, (94, 28)),
    "missing icon": ({"missing_icon": 3}, (206, 28)),
    "label": ({"label_shifts_px": (0, 9, 0, 0, 0, 0)}, (60, 130)),
    "amount": ({"amounts": (*AMOUNTS[:3], "9,861", *AMOUNTS[4:])}, (240, 210)),
    "rule": ({"missing_rule": 4}, (150, 270)),
    "badge": ({}, (163, 353)),
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("seed", range(8))
def test_waiving_all_causes_but_one_leaves_exactly_that_one(mode, seed):
    chosen = random.Random(seed).sample(list(CAUSES), 3 + seed % 3)
    before = Screen().draw()
    after = Screen(**{key: value for name in chosen for key, value in CAUSES[name][0].items()}).draw()
    if "badge" in chosen:
        ImageDraw.Draw(after).ellipse((158, 348, 168, 358), "red")

    def judged(waivers):
        return check(before, after, Rules(Criteria(mode), (), tuple(waivers)), name="list")

    whole = judged([])
    waivers = offered(whole)

    assert len(whole.findings) == len(chosen), messages(whole)
    for name in chosen:
        assert any(r.inset(-8).contains(*CAUSES[name][1]) for f in whole.findings for r, _ in places(f))
    assert judged(waivers).passed
    for finding, waiver in zip(whole.findings, waivers, strict=True):
        (left,) = judged(other for other in waivers if other != waiver).findings
        assert (left.box, left.message.startswith(finding.message)) == (finding.box, True)


def _full_stop(form, left):
    form.draw.text((left + 56, 188), ".", "white", FONT)


def _notch_in_a_corner(form, left):
    form.draw.rectangle((left, 180, left + 3, 183), "#F0F0F0")


def _notch_in_an_edge(form, left):
    form.draw.rectangle((left + 40, 208, left + 43, 211), "white")


def _yellow_label(form, left):
    form.draw.rectangle((left + 20, 184, left + 66, 208), form.image.getpixel((left + 70, 204)))
    form.draw.text((left + 24, 188), "Save", "#FFE080", FONT)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("first", ["move", "resize", "colour"])
@pytest.mark.parametrize("second", [_full_stop, _notch_in_a_corner, _notch_in_an_edge, _yellow_label])
def test_a_waived_thing_must_be_the_same_in_all_else(mode, first, second):
    after, options = Form(**FIRST_CHANGES[first]), {"mode": mode, "scenes": NO_SCENES}
    waivers = waivers_that_pass(first, mode)

    second(after, after.controls[-1].rect.x)

    assert compare(Form(), after, waivers=waivers, **options).verdict == "fail"
