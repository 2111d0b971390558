"""What moves by itself fails nothing, and what only looks like it still fails."""

import numpy as np
import pytest
from msgspec.structs import replace

from tests.replay.builders import MIDDLE, TOP, WINDOW, control, root, state
from uicaliper import Frame, Rect
from uicaliper.desktop.caret import differ_by_a_caret, without_carets
from uicaliper.desktop.motion import changed_parts, without_tooltip_overhang
from uicaliper.replay.judge_motion import LiveMotion, RecordedUnrest, drawn_sooner, residues, with_excused

BLACK, GREY, WHITE = 0, 128, 255
CARET, BAR, SPINNER = Rect(40, 62, 2, 14), Rect(290, 60, 5, 80), Rect(100, 120, 16, 16)


def frame(*painted, text="Total 1,500"):
    """`painted` are pairs of a box and its grey."""
    pixels = state(root(control("Text", TOP)), (MIDDLE, text)).frame.pixels
    for box, grey in painted:
        pixels[box.slices][..., :3] = grey
    return Frame(pixels=pixels, rect=WINDOW, at=0)


def is_excused(recorded, *live, unrest=None, scroll_bars=(), judged=0):
    """Whether the live frame that is `judged` matches, once all of them have been seen."""
    motion, live = LiveMotion(), [replace(shown, at=at) for at, shown in enumerate(live)]
    for shown in live:
        motion.see(shown)
    excuses = list(motion.excuses(recorded.rgb, unrest or RecordedUnrest(), live[judged], scroll_bars))
    return np.array_equal(with_excused(recorded.rgb, live[judged].rgb, excuses)[0], live[judged].rgb)


def spinning(turn, *more):
    return frame((Rect(SPINNER.x + 4 * turn, SPINNER.y + 4 * turn, 4, 4), BLACK), *more)


def test_a_half_faded_caret_passes_once_the_live_one_has_blinked():
    place = Rect(150, 62, 1, 20)
    half, on, off = frame((place, GREY)), frame((place, BLACK)), frame()

    assert (is_excused(half, on), is_excused(half, on, off)) == (False, True)


def test_a_caret_inside_a_word_passes_but_not_a_changed_word():
    blinking = frame((CARET, BLACK)), frame()

    assert is_excused(frame((CARET, BLACK)), *blinking, judged=1)
    assert not is_excused(frame((CARET, BLACK), text="Total 1,600"), *blinking)


def test_a_text_that_comes_and_goes_excuses_no_other_text():
    assert not is_excused(frame(text="Total 333"), frame(text="Total 888"), frame(text="Total"))


def test_a_half_faded_scroll_bar_passes_once_the_live_one_has_faded():
    assert is_excused(frame((BAR, 200)), frame((BAR, GREY)), frame())
    assert not is_excused(frame((BAR, BLACK)), frame((BAR, GREY)), frame())


def test_a_bar_on_one_side_passes_only_where_the_tree_has_a_scroll_bar():
    place = [BAR.inset(-5)]

    assert not is_excused(frame((BAR, GREY)), frame())
    assert is_excused(frame((BAR, GREY)), frame(), scroll_bars=place)
    assert is_excused(frame(), frame((BAR, GREY)), scroll_bars=place)
    assert not is_excused(frame((BAR, GREY)), frame((BAR, BLACK)), scroll_bars=place)


@pytest.mark.parametrize(
    ("was_moving", "turns", "passes"),
    [(True, (1, 2, 3, 2), True), (False, (1, 2, 3, 2), False), (True, (1, 1), False)],
)
def test_a_spinner_must_move_in_the_recording_and_now(was_moving, turns, passes):
    unrest = RecordedUnrest(moving=[SPINNER] * was_moving)

    assert is_excused(spinning(0), *map(spinning, turns), unrest=unrest) == passes


def test_what_is_drawn_beside_a_spinner_is_still_compared():
    beside = Rect(SPINNER.right + 18, SPINNER.y + 2, 12, 10), BLACK
    live = [spinning(1), *(spinning(turn, beside) for turn in (2, 3, 2, 1))]

    assert not is_excused(spinning(0), *live, unrest=RecordedUnrest(moving=[SPINNER]), judged=1)


def test_an_animation_that_has_ended_is_compared():
    live = map(spinning, (1, 2, 3, 2))

    assert not is_excused(spinning(0), *live, unrest=RecordedUnrest(moving=[SPINNER]), judged=-1)


def test_the_block_of_a_progress_bar_may_be_anywhere_in_its_track():
    def block(x):
        return frame((Rect(x, 150, 40, 4), BLACK))

    live = map(block, (200, 205, 210, 215))

    assert is_excused(block(20), *live, unrest=RecordedUnrest(moving=[Rect(10, 150, 50, 4)]))


def test_a_faint_corner_of_a_shadow_is_a_residue_but_a_recoloured_square_or_text_is_not():
    def corner(darkest):
        return frame(*((Rect(150 + n, 100 + n, 8, 1), darkest + n) for n in range(6))).rgb

    text, lighter = frame().rgb, np.maximum(frame().rgb, 6)

    assert len(list(residues(corner(240), corner(234)))) == 1
    assert not any(residues(corner(240), corner(220)))
    assert not any(residues(frame((SPINNER, 200)).rgb, frame((SPINNER, 201)).rgb))
    assert not np.array_equal(with_excused(text, lighter, list(residues(text, lighter)))[0], lighter)


@pytest.mark.parametrize(
    ("texts", "spins", "passes"),
    [
        # live, then the recording: before, after, and the next step's first and last
        (("42", "none", "none", "none", "42"), False, True),
        (("43", "none", "none", "none", "42"), False, False),
        (("42", "none", "none", "42", "42"), False, False),
        (("none", "none", "42", "42", "none"), False, False),
        (("42", "none", "Working", "42", "42"), True, True),
        (("none", "none", "42", "42", "none"), True, False),
    ],
)
def test_only_an_answer_that_came_late_may_come_sooner(texts, spins, passes):
    live, before, recorded, first, last = (frame(text=text).rgb for text in texts)

    excuses = drawn_sooner(
        live, before=before, recorded=recorded, meanwhile=first, later=last, spinners=[SPINNER] * spins
    )

    assert any(excuses) == passes


def test_a_tooltip_that_overhangs_changes_nothing():
    bare, tooltip = frame(), Rect(250, 190, 90, 20)
    pixels = np.full((210, 340, 4), GREY, np.uint8)
    pixels[WINDOW.slices], pixels[tooltip.slices] = bare.pixels, 250
    grown = Frame(pixels=pixels, rect=Rect(0, 0, 340, 210), at=1, tooltips=(tooltip,))

    assert without_tooltip_overhang(grown.rgb, grown.rect, grown.tooltips) == WINDOW
    assert changed_parts(bare, grown) == []


def test_a_caret_is_taken_from_a_text_that_is_to_be_read_and_no_letter_is():
    letters = (Rect(100, 120, 8, 12), BLACK), (Rect(112, 118, 2, 14), BLACK)
    plain, with_caret = frame(*letters).rgb, frame(*letters, (Rect(117, 116, 2, 20), BLACK)).rgb

    assert np.array_equal(without_carets(plain), plain)
    assert np.array_equal(without_carets(with_caret), plain)
    assert (differ_by_a_caret(plain, with_caret), differ_by_a_caret(plain, frame(letters[0]).rgb)) == (
        True,
        False,
    )
