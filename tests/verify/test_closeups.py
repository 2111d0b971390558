"""What the pictures of a check frame, and the ground on which they show transparent parts."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

from uicaliper.model.findings import Comparison, Finding
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pair
from uicaliper.verify.check import Judged
from uicaliper.verify.reports import packing
from uicaliper.verify.reports.audit import audit_png
from uicaliper.verify.reports.closeups import crop_of, thumbnail
from uicaliper.verify.reports.ground import WHITE, ground_for, on_ground
from uicaliper.verify.reports.marks import around_words, gathered
from uicaliper.verify.reports.packing import Source, pack
from uicaliper.verify.reports.pictures import comparison_pictures

BUTTONS = Rect(40, 500, 120, 34), Rect(1100, 60, 90, 34)


def drawn(*parts, size=(1280, 720), paper="white"):
    draw = ImageDraw.Draw(image := Image.new("RGBA", size, paper))
    for rect, fill in parts:
        draw.rectangle((rect.x, rect.y, rect.right - 1, rect.bottom - 1), fill)
    return np.array(image)


def recoloured():
    return Pair(drawn(*((b, "#2563EB") for b in BUTTONS)), drawn(*((b, "#7C3AED") for b in BUTTONS)))


def test_the_crop_of_a_wide_finding_frames_a_change():
    crop = crop_of(recoloured(), [(BUTTONS[0].union(BUTTONS[1]),) * 2], WHITE, 100_000)

    assert crop.area.intersection(BUTTONS[0]) == BUTTONS[0]
    assert (crop.area.area < 5 * BUTTONS[0].area, crop.is_exact) == (True, True)


def test_a_crop_avoids_what_another_cause_has_changed():
    label = Rect(600, 300, 60, 14)

    crop = crop_of(recoloured(), [(BUTTONS[0],) * 2, (label,) * 2], WHITE, 100_000, others=BUTTONS)

    assert crop.area.intersection(label) == label


def test_a_changed_text_is_outlined_by_its_whole_words_on_each_side():
    def button(text):
        draw = ImageDraw.Draw(
            image := Image.fromarray(drawn((Rect(20, 88, 260, 40), "blue"), size=(300, 200))).copy()
        )
        draw.text((30, 95), text, "white", font_size=20)
        return (
            np.array(image),
            30 + draw.textlength("To ", font_size=20),
            30 + draw.textlength(text, font_size=20),
        )

    (before, start, old_end), (after, _, new_end) = button("To receive"), button("To recieve it all")

    ((old, new),) = around_words([(Rect(85, 99, 20, 16),) * 2], Pair(before, after))

    assert [old.x, old.right, new.x, new.right] == pytest.approx([start, old_end, start, new_end], abs=2)


def test_a_crop_below_the_shorter_picture_has_one_side():
    pair = Pair(drawn(size=(400, 200)), drawn(size=(400, 900)))

    crop = crop_of(pair, [(Rect(20, 800, 60, 20),) * 2], WHITE, 100_000)

    assert [picture is None for picture in crop.pictures] == [True, False]


def test_only_many_close_outlines_become_one():
    lines = [(Rect(40, 100 + 20 * row, 300, 14),) * 2 for row in range(6)]
    far = (BUTTONS[1],) * 2

    assert gathered([*lines, far], recoloured()) == [(Rect(40, 100, 300, 114),) * 2, far]
    assert gathered(lines[:2], recoloured()) == lines[:2]


def test_a_page_too_long_for_webp_is_packed_and_its_thumbnail_shows_the_change():
    word, size = Rect(20, 17000, 60, 40), (100, 20000)
    before, after = drawn(size=size), drawn((word, "black"), size=size)

    packed = pack(Source(before, bytes(500_000)), Source(after, bytes(500_000)), WHITE, 100_000)

    assert (packed.size <= 100_000, packed.exact) == (True, "changes")
    assert Image.open(io.BytesIO(thumbnail(after, [word], WHITE).data)).convert("L").getextrema()[0] < 20


@pytest.mark.parametrize("paper", ["white", 0])
def test_a_layer_over_the_before_picture_gives_the_after_picture(paper):
    before, after = (
        drawn((Rect(90, 37, 20, 5), ink), size=(110, 50), paper=paper) for ink in ("red", "blue")
    )

    packed = pack(Source(before, bytes(20_000)), Source(after, bytes(20_000)), WHITE, 30_000)

    (layer,) = (Image.open(io.BytesIO(picture.data)) for picture in packed.after.layers)
    shown = Image.alpha_composite(on_ground(before, WHITE).convert("RGBA"), layer)
    assert np.array_equal(shown.convert("RGB"), on_ground(after, WHITE))
    assert layer.getbbox() == (80, 32, 110, 48)


@pytest.mark.parametrize(("room", "exact", "whole_encodings"), [(70_000, "places", 0), (150_000, "all", 1)])
def test_a_photograph_is_encoded_whole_only_if_it_will_fit(monkeypatch, room, exact, whole_encodings):
    photograph = np.random.default_rng(0).integers(0, 256, (256, 128, 4), np.uint8) | np.uint8([0, 0, 0, 255])
    heights, lossless = [], packing.lossless
    monkeypatch.setattr(packing, "lossless", lambda image: heights.append(image.height) or lossless(image))

    packed = pack(None, Source(photograph, bytes(200_000)), WHITE, room)

    assert (packed.exact, heights.count(256)) == (exact, whole_encodings)


@pytest.mark.parametrize("inks", [["white"], ["black"], ["white", "black"], ["white", "black", "gray"]])
def test_artwork_on_a_transparent_ground_shows_in_every_picture(inks):
    bars = [(Rect(20 + 30 * n, 20, 10, 10), ink) for n, ink in enumerate(inks)]
    pixels = drawn(*bars, size=(120, 60), paper=0)
    result = Comparison(name="", verdict="pass", mode="migration", tolerance_px=3, diff_pixels=1,
                        findings=(Finding("content", (10, 10, 100, 30), "Changed"),))  # fmt: skip

    pictures = dict(comparison_pictures(Pair(pixels, pixels), result))
    audit = Image.open(io.BytesIO(audit_png(Judged(result, pixels, np.zeros((60, 120), np.uint8)))))

    for picture, corner, least in [
        (pictures["annotated.png"], 28, 72),
        (pictures["finding-01-after.png"], 0, 72),
        (audit, 0, 8),
    ]:
        shown = np.asarray(picture.convert("RGB"), int)[corner + 25, corner:]
        assert all(abs(shown[bar.x + 5] - shown[bar.x - 3]).max() >= least for bar, _ in bars[:2])


def test_a_ground_that_became_white_is_not_shown_on_white():
    assert ground_for(drawn(size=(9, 9), paper=0), drawn(size=(9, 9))) != WHITE
