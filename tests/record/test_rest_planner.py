"""When a session takes its after shots, with literal times."""

import pytest

from uicaliper import Cue, Rect
from uicaliper.desktop.motion import FrameChange, Part
from uicaliper.record.rest_planner import RestPlanner

BUTTON, NEXT_BUTTON = Rect(10, 10, 80, 24), Rect(10, 100, 80, 24)
LABEL, SPINNER, CARET = Rect(200, 10, 60, 12), Rect(300, 10, 16, 16), Rect(150, 50, 1, 16)
CLICK = [(0.5, "move", (20, 20)), (1.0, "press"), (1.1, "release")]


def changes(box, *times, fill=0.4):
    return [(at, "change", Part(box, fill)) for at in times]


def every(step_s, first, last):
    return [first + n * step_s for n in range(round((last - first) / step_s) + 1)]


def after_shots(*events, next_input=30.0, action=CLICK):
    """Those of the click, with the planner ticked whenever it asks to be."""
    planner, shots = RestPlanner(level=1), []
    for at, kind, *detail in sorted([*action, *events, (next_input, "key")], key=lambda event: event[0]):
        while planner.due_at is not None and planner.due_at <= at:
            shots += planner.tick(planner.due_at)
        match kind:
            case "change":
                planner.see(FrameChange(at, detail))
            case "move":
                shots += planner.note_pointer(at, *detail[0])
            case "leave":
                shots += planner.note_leaving(at)
            case "return":
                planner.note_return(at)
            case _:
                shots += planner.note(Cue(at, kind))
    return [shot for shot in shots if shot.action == 1]


def times(*events, **more):
    return [round(shot.at, 2) for shot in after_shots(*events, **more)]


def test_a_quick_answer_is_shot_once_after_the_delay():
    assert times(*changes(LABEL, 1.12)) == [1.4]


def test_the_shot_waits_for_a_fade_to_end():
    [shot] = after_shots(*changes(BUTTON, *every(0.05, 1.15, 1.6), fill=1))

    assert (round(shot.at, 2), shot.unrest) == (1.75, (None, (), ()))


@pytest.mark.parametrize("answered_at", [2, 25])
def test_a_slow_answer_is_shot_again_before_the_next_input(answered_at):
    assert times(*changes(LABEL, 1.12, answered_at)) == [1.4, 30]


def test_a_slow_answer_is_shot_before_the_pointer_lights_the_next_control():
    hover = [(4, "move", (20, 110)), *changes(NEXT_BUTTON, 4.05, fill=1), *changes(BUTTON, 4.05, fill=1)]

    assert times(*changes(LABEL, 3), *hover) == [1.4, 4]


def test_an_answer_that_comes_after_the_pointer_has_moved_on_is_shot_too():
    assert times((2, "move", (20, 110)), *changes(NEXT_BUTTON, 5, fill=1)) == [1.4, 30]


def test_a_caret_and_a_highlight_are_no_answer():
    fade = [*changes(NEXT_BUTTON.inset(6), 4.02), *changes(NEXT_BUTTON, 4.05, 4.1, fill=1)]

    assert times(*changes(CARET, *every(0.5, 2, 29), fill=1), (4, "move", (20, 110)), *fade) == [1.4]


def test_a_highlight_is_no_answer_after_the_pointers_first_jump():
    hover = [(4, "move", (20, 110)), *changes(NEXT_BUTTON, 4.05, fill=1)]

    assert times(*hover, action=[(1.1, "key")]) == [1.4]


def test_a_slow_answers_shot_says_since_when_it_was_on_show():
    blinks = changes(CARET, *every(0.5, 4, 29), fill=1)

    assert [shot.still_since for shot in after_shots(*changes(LABEL, 2, 3), *blinks)] == [None, 3]


def test_a_caret_is_told_only_once_it_has_changed_twice():
    assert after_shots(*changes(CARET, 1.2, fill=1))[0].unrest.caret is None
    assert after_shots(*changes(CARET, 0.7, 1.2, fill=1))[0].unrest.caret == CARET


def test_a_spinner_is_told_without_the_screen_that_was_drawn_around_it():
    page = changes(Rect(0, 0, 600, 400), 1.15, 1.2, 1.25)

    shots = after_shots(*page, *changes(SPINNER, *every(0.1, 1.3, 3.9)), next_input=4)

    assert [shot.unrest.moving for shot in shots] == [(SPINNER,)]


def test_an_answer_beside_a_spinner_is_shot_again():
    assert len(times(*changes(SPINNER, *every(0.1, 1.2, 5.9)), *changes(LABEL, 4), next_input=6)) == 2


def test_a_fade_that_the_next_input_cuts_short_is_told():
    [shot] = after_shots(*changes(BUTTON, 1.3, 1.35, 1.4, fill=1), next_input=1.45)

    assert shot.unrest == (None, (), (BUTTON,))


def test_the_look_of_a_window_that_the_user_has_left_is_no_answer():
    left = [(3, "leave"), *changes(LABEL, 3.2)]

    assert times(*changes(LABEL, 2), *left) == [1.4, 3]
    assert times(*left, (29.99, "return")) == [1.4]
    assert times(*left, (20, "return")) == [1.4, 30]


def test_a_dialog_that_opens_late_is_an_answer():
    assert times((2.85, "leave"), (3, "return"), *changes(LABEL, 3.05), next_input=3.25) == [1.4, 3.25]


def test_a_count_that_has_ended_is_no_longer_told_as_moving():
    shots = after_shots(*changes(LABEL, *every(0.05, 1.15, 2.1)))

    assert (shots[0].unrest.moving, shots[-1].unrest.moving) == ((LABEL,), ())


@pytest.mark.parametrize(("changed_at", "trigger"), [(4.3, "pointer_moved"), (6, "at_rest")])
def test_a_change_soon_after_the_pointer_came_may_be_its_doing(changed_at, trigger):
    shots = after_shots((4, "move", (20, 110)), *changes(LABEL, changed_at), (9, "move", (20, 200)))

    assert [(shot.at, shot.trigger) for shot in shots[1:]] == [(9, trigger)]


def test_a_label_that_was_set_with_a_spinner_is_no_part_of_it():
    both = changes(Rect(SPINNER.x, SPINNER.y, 60, SPINNER.h), 1.15)

    [shot] = after_shots(*both, *changes(SPINNER, *every(0.1, 1.2, 3.9)), next_input=4)

    assert shot.unrest.moving == (SPINNER,)
