"""Findings name their controls, and neither the tree nor a caret decides a verdict."""

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from tests.support.pictures import frame_of
from tests.support.screens import FIELD, NO_SCENES, Form, compare, messages, node
from uicaliper.desktop.change import changed_box_outside
from uicaliper.desktop.rest_rule import ChangingParts, RestRule
from uicaliper.model.findings import Waiver
from uicaliper.model.geometry import Rect
from uicaliper.model.scene import Scene
from uicaliper.model.settings import Rules
from uicaliper.verify.check import check
from uicaliper.verify.snapshots import fit_to_store

CARET = Rect(150, FIELD.y + 4, 1, 16)


@pytest.mark.parametrize("mode", ["refactor", "migration"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"save_dx": 12}, 'Button "Save" moved +12 px right'),
        ({"save_w": 120}, 'Button "Save" grew from 90x32 to 120x32'),
        ({"save_fill": "#B91C1C"}, 'Button "Save": fill changed from #2563EB to #B91C1C'),
        ({"has_save": False}, 'Button "Save" was removed'),
        ({"total": "Total: 9,000"}, 'Text "Total: 1,000": text changed from "1,000" to "9,000"'),
        ({"total": "Total: 1.000"}, 'Text "Total: 1,000": text changed from "1,000" to "1.000"'),
        (
            {"total": "Grand total: 1,000"},
            'Text "Total: 1,000": text changed from "Total:" to "Grand total:"',
        ),
        ({"typed": "Aoba"}, 'Edit "Name": text changed from "" to "Aoba"'),
    ],
)
def test_one_change_is_one_finding_about_its_control(change, message, mode):
    (finding,) = compare(Form(at=(5, 9)), Form(at=(700, 300), **change), mode=mode).findings

    assert finding.message.startswith(message)
    assert message.startswith(f'{finding.element.control_type} "{finding.element.name}"')


def test_an_added_control_is_named_from_the_new_tree():
    assert messages(compare(Form(has_save=False), Form())) == ['Button "Save" was added']


def test_a_field_with_no_name_is_called_by_its_type_and_place():
    forms = Form(typed="Kobe"), Form(typed="Sendai")
    for form in forms:
        form.controls[0] = replace(form.controls[0], name="", automation_id="")

    assert messages(compare(*forms)) == ['Edit at 100,20: text changed from "Kobe" to "Sendai"']


def test_a_changed_word_is_quoted_without_the_lines_around_it():
    forms = Form(typed="2"), Form(typed="3")
    for form, count in zip(forms, "23", strict=True):
        form.controls[0] = replace(form.controls[0], value=f"milk\n{count}\neggs 12")

    assert messages(compare(*forms)) == ['Edit "Name": text changed from "2" to "3"']


def test_a_tick_is_called_a_tick():
    forms = Form(), Form(typed="x")
    for form, states in zip(forms, [(), ("checked",)], strict=True):
        form.controls[0] = replace(form.controls[0], control_type="CheckBox", value=None, states=states)

    assert messages(compare(*forms)) == ['CheckBox "Name" is now ticked']


def test_two_animations_are_two_small_parts_and_not_all_between_them():
    still, changing = np.zeros((100, 203, 3), np.uint8), ChangingParts()
    for x in (10, 18):
        moved = still.copy()
        moved[10:14, x : x + 4] = moved[97:, 201:] = 255
        changing.see(frame_of(Image.fromarray(still)), frame_of(Image.fromarray(moved)))

    assert changing.parts == [Rect(8, 8, 16, 8), Rect(200, 96, 3, 4)]
    assert ChangingParts().parts == []


def test_two_ignored_animations_are_no_change_but_a_pixel_between_them_is():
    still, ignored = Image.new("RGB", (60, 20)), [Rect(-2, 0, 10, 10), Rect(50, 0, 30, 10)]
    moved = still.copy()
    for x in (3, 55):
        moved.putpixel((x, 3), (255, 0, 0))

    assert changed_box_outside(frame_of(still), frame_of(moved), ignored) is None
    moved.putpixel((30, 3), (255, 0, 0))
    assert changed_box_outside(frame_of(still), frame_of(moved), ignored) == Rect(30, 3, 1, 1)


def test_without_a_tree_the_numbers_are_the_same():
    (finding,) = compare(Form(), Form(save_dx=12), scenes=NO_SCENES).findings

    assert (finding.dx, finding.element) == (12, None)


def test_pixels_decide_whatever_the_tree_says():
    form, other = Form(), Form(save_dx=12, total="Total: 2")

    assert compare(form, form, scenes=(form.scene(), other.scene())).passed
    assert not compare(form, other, scenes=(form.scene(), form.scene())).passed


def test_an_ignored_control_may_change_but_the_window_is_never_ignored():
    assert compare(Form(), Form(typed="12:30"), ignore_controls=("name",)).passed
    assert compare(Form(), Form(save_dx=12), ignore_controls=("name", "Form")).verdict == "fail"


@pytest.mark.parametrize(("before", "after"), [((), (150,)), ((150,), ()), ((150,), (170,))])
def test_a_caret_in_the_focused_field_is_no_change(before, after):
    assert compare(Form(bars=before), Form(bars=after)).passed


def test_a_caret_is_not_listed_beside_a_real_change():
    assert messages(compare(Form(bars=[150]), Form(save_dx=12))) == ['Button "Save" moved +12 px right']


def test_a_bar_that_is_not_proved_to_be_a_caret_fails():
    bar = Form(bars=[150])
    typed = Form(bars=[150])
    typed.controls[0] = replace(typed.controls[0], value="|")

    assert not compare(Form(), typed).passed
    assert not compare(Form(focused=False), Form(focused=False, bars=[150])).passed
    assert not compare(Form(), Form(bars=[150, 170])).passed
    assert not compare(Form(), bar, scenes=NO_SCENES).passed
    assert not compare(Form(), bar, scenes=(Form().scene(), bar.scene(caret=CARET.moved(9, 0)))).passed


def test_without_a_tree_a_blink_is_the_proof():
    assert compare(Form(bars=[150]), Form(), scenes=(Scene(), Scene(caret=CARET))).passed
    assert not compare(Form(bars=[170]), Form(), scenes=(Scene(), Scene(caret=CARET))).passed


def watched(*timed_bars):
    first, *rest = (frame_of(Form(bars=bars).image, at) for at, bars in timed_bars)
    watch = RestRule(first, quiet_s=1.0)
    for frame in rest:
        watch.see(frame)
    return watch


@pytest.mark.parametrize("phases", [([150], [], [150]), ([], [150], [])])
def test_a_blinking_window_is_at_rest_with_its_caret_off(phases):
    watch = watched(*zip((0, 0.3, 0.8), phases, strict=True))

    assert (watch.reached_at, watch.caret) == (1.0, CARET)
    assert np.array_equal(watch.frame.rgb, Form().image)


def test_a_bar_that_comes_and_stays_is_kept_in_the_picture():
    watch = watched((0, []), (0.5, [150]), (1.4, [150]))

    assert (watch.reached_at, watch.caret) == (1.5, None)
    assert np.array_equal(watch.frame.rgb, Form(bars=[150]).image)


def test_a_growing_row_of_bars_never_rests():
    assert watched(*((n / 2, range(150, 150 + 3 * n, 3)) for n in range(9))).reached_at > 4


@pytest.mark.parametrize(
    ("machine", "factor", "said"),
    [
        ({"scale": 2.0}, 2, "scale 1, and this is at 2"),
        ({}, 2, "2 times as large"),
        ({"platform": "win32"}, 1, "win32"),
    ],
)
def test_another_display_is_one_finding(machine, factor, said):
    here, other = Scene(platform="linux", scale=1.0), Form(save_dx=12, total="Sum", paper="white").image
    other = other.resize((other.width * factor, other.height * factor))

    (finding,) = check(
        Form().image, other, Rules(), name="", scenes=(here, replace(here, **machine))
    ).findings

    assert said in finding.message


def test_a_password_on_show_leaves_neither_pixels_nor_text():
    def stored(password):
        form = Form(typed=password)
        form.controls[0] = node("Edit", "Password", FIELD, value=password)
        return fit_to_store(np.asarray(form.image), form.scene())

    (pixels, scene), (other_pixels, other_scene) = stored("hunter2"), stored("Tr0ub4dor&3")

    assert np.array_equal(pixels, other_pixels)
    assert scene == other_scene
    assert "not compared" in scene.notes[0]


@pytest.mark.parametrize("name", ["Save\N{NO-BREAK SPACE}caf\xe9", "Save\u202fcafe\u0301", " Save\ncaf\xe9"])
def test_settings_know_a_control_by_the_name_that_messages_show(name):
    forms = Form(), Form(save_dx=12)
    for form in forms:
        form.controls[:] = [replace(c, name=name) if c.name == "Save" else c for c in form.controls]
    waiver = Waiver(screen="*", reason="The grid", axis="horizontal_x", control="Save caf\xe9", dx=12)

    assert compare(*forms, waivers=[waiver]).passed
    assert compare(*forms, ignore_controls=("Save caf\xe9",)).passed
    assert not compare(*forms, ignore_controls=("Savecaf\xe9", " ")).passed
