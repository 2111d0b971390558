"""Steps are named by a text where the tree has no name for them."""

import json

import pytest

import uicaliper
from tests.replay.builders import node, window
from tests.steps import builders
from tests.steps.drawn import BLUE, GREY, Drawing
from uicaliper import Rect
from uicaliper.desktop.tree.controls import paths
from uicaliper.desktop.tree.labels import label_of
from uicaliper.files.recording import RecordingFolder
from uicaliper.steps.captions import Picture
from uicaliper.steps.masked_text import repeats
from uicaliper.steps.stored import read_steps


def form():
    drawing = Drawing().button("Find", 10, 10).text("Ready", 10, 285)
    drawing.text("Name", 10, 56).box(90, 45, 150, 22).text("Acme", 94, 56).box(135, 46, 1, 20, "black", None)
    drawing.box(10, 82, 12, 12).text("Daily", 28, 88).box(66, 82, 12, 12).text("Weekly", 84, 88)
    drawing.text("File:", 10, 122).button("Browse", 50, 110)
    drawing.box(10, 150, 90, 22, GREY).text("Exact", 14, 161).box(99, 150, 20, 22, GREY).arrow(109, 161)
    drawing.text("City", 260, 52).box(260, 62, 120, 22)
    drawing.box(10, 190, 80, 22).text("Ann", 14, 201).box(89, 190, 80, 22).text("Berlin", 93, 201)
    drawing.text("Size:", 150, 140).box(190, 108, 190, 70, GREY)
    drawing.box(191, 130, 188, 20, BLUE, BLUE).text("Large", 196, 140).text("Ctrl+L", 330, 140)
    drawing.box(300, 10, 14, 14, "black").reads("C", Rect(300, 10, 14, 14), 0.97)
    return drawing.text("Blurred", 300, 230, 0.5).text("Save", 200, 250).text("As", 234, 250)


@pytest.mark.parametrize(
    ("point", "expected"),
    [
        ((50, 22), ("Find", "caption")), ((14, 14), ("Find", "caption")), ((60, 122), ("Browse", "caption")),
        ((105, 56), ("Name", "label")), ((220, 56), ("Name", "label")), ((350, 72), ("City", "label")),
        ((15, 88), ("Daily", "caption")), ((68, 88), ("Weekly", "caption")), ((109, 161), ("Exact", "choice")),
        ((155, 201), ("Berlin", "caption")), ((290, 140), ("Large", "caption")), ((345, 140), ("Large", "caption")),
        ((210, 250), ("Save As", "caption")),
        ((150, 285), None), ((307, 17), None), ((315, 230), None), ((200, 22), None), ((500, 22), None),
    ],
)  # fmt: skip
def test_what_names_a_point(point, expected):
    caption = form().picture().caption_at(point)

    assert (caption and (caption.text, caption.kind)) == expected


def test_a_far_text_names_a_click_only_if_the_click_selected_it():
    before = Drawing().box(0, 0, 400, 300).text("First row", 10, 20)
    after = Drawing().box(0, 0, 400, 300).box(4, 10, 100, 20, BLUE, BLUE).text("First row", 10, 20)

    assert before.picture().caption_at((300, 20), after.pixels).text == "First row"
    assert before.picture().caption_at((300, 20), before.pixels) is None


FIELD = node("Edit", "", (100, 40, 120, 24), value="typed")


@pytest.mark.parametrize(
    ("controls", "expected"),
    [
        ([node("Text", "Notes", (10, 44, 50, 16)), FIELD], "Notes"),
        ([node("Text", "Notes", (100, 20, 50, 16)), FIELD], "Notes"),
        (
            [node("Group", "Notes", (0, 0, 300, 90), FIELD, node("Button", "Clear", (230, 40, 40, 24)))],
            "Notes",
        ),
        ([node("Group", "Address", (0, 0, 300, 90), FIELD, node("Edit", "", (100, 66, 120, 24)))], ""),
        ([node("Text", "Notes", (10, 44, 30, 16)), node("Button", "Go", (50, 40, 40, 24)), FIELD], ""),
        ([node("List", "", (100, 0, 120, 38), node("Text", "Earlier", (100, 20, 50, 16))), FIELD], ""),
        ([node("Text", "Heading", (100, 0, 50, 12)), FIELD], ""),
    ],
)
def test_the_label_of_a_field_in_the_tree(controls, expected):
    assert label_of(next(path for path in paths(window(*controls)) if path[-1] is FIELD)) == expected


@pytest.mark.parametrize(
    ("text", "is_repeat"),
    [("Hello hunterZ", True), ("hunt", True), ("PIN 42", True), ("Open 7", False), ("Save", False)],
)
def test_a_reading_repeats_masked_text_even_if_it_is_misread_or_cut(text, is_repeat):
    assert repeats(text, ["hunter2", "42"]) is is_repeat


def write_recording(folder, *moves):
    """Each move is a point or a masked key, and the drawings before and after it."""
    (folder / "screenshots").mkdir()
    lines, place = [builders.session(0, "start")], builders.WINDOW
    for n, (point, *drawings) in enumerate(moves):
        at = 3000 * (n + 1)
        lines += (
            builders.click(at, place["x"] + point[0], place["y"] + point[1])
            if point
            else [builders.masked(at)]
        )
        for timing, drawing, delay in zip(("before", "after"), drawings, (0, 900), strict=True):
            drawing.image.save(folder / "screenshots" / f"{n}{timing}.png")
            lines.append(builders.shot(at + delay, timing, f"{n}{timing}", rect=place))
    lines.append(builders.session(60_000, "stop"))
    (folder / "record.ndjson").write_text(builders.ndjson(sorted(lines, key=lambda line: line["ts"])))


def sign_in(note=""):
    drawing = Drawing().button("Find", 10, 10).text("Note", 10, 56).box(90, 45, 150, 22)
    drawing.text("Password: opensesame", 10, 200)
    return drawing.text(note, 94, 56).text(f"Sent {note}", 10, 120) if note else drawing


@pytest.mark.slow
def test_a_report_names_steps_and_quotes_no_secret(tmp_path):
    empty, filled = sign_in(), sign_in("walrus77")
    clicks = [(point, filled, filled) for point in ((110, 56), (60, 120), (110, 200), (50, 22))]
    write_recording(tmp_path, ((200, 56), empty, empty), (None, empty, filled), *clicks)

    report = uicaliper.write_report(tmp_path, format="md").read_text(encoding="utf-8")

    assert [step.description for step in uicaliper.load_recording(tmp_path).steps] == [
        'Click the "Note" field', 'Type *** into "Note"', 'Click the "Note" field',
        "Click at (60, 120)", "Click at (110, 200)", 'Click "Find"',
    ]  # fmt: skip
    written = report + (tmp_path / "session.ndjson").read_text(encoding="utf-8")
    assert ("Find" in report, "walrus" in written, "sesame" in written) == (True, False, False)


@pytest.mark.slow
def test_steps_that_were_stored_without_names_get_them_unless_they_were_reworded(tmp_path):
    write_recording(tmp_path, *[((50, 22), sign_in(), sign_in())] * 2)
    lines = builders.correlate(
        tmp_path, list(map(json.loads, (tmp_path / "record.ndjson").read_text().splitlines()))
    )
    first, second = builders.steps_in(lines)
    second["description"] = "Start the search"
    (tmp_path / "session.ndjson").write_text(builders.ndjson(lines))

    steps = uicaliper.load_recording(tmp_path).steps

    assert first["description"] == "Click at (50, 22)"
    assert [step.description for step in steps] == ['Click "Find"', "Start the search"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("masked", "later_name"), [({"walrus77"}, 'Click "Continue"'), (None, "Click at (200, 250)")]
)
def test_hidden_typing_that_the_app_shows_later_names_no_step(tmp_path, masked, later_name):
    hidden = Drawing().button("Find", 10, 10)
    shown = (
        Drawing().button("Find", 10, 10).text("Signed in with walrus77", 10, 120).button("Continue", 170, 238)
    )
    clicks = [(point, shown, shown) for point in ((40, 120), (50, 22), (200, 250))]
    write_recording(tmp_path, (None, hidden, hidden), ((50, 22), hidden, shown), *clicks)

    steps = read_steps(RecordingFolder(tmp_path), masked=masked).recording.steps

    assert [step.description for step in steps[2:]] == ["Click at (40, 120)", 'Click "Find"', later_name]


@pytest.mark.parametrize(("first", "again", "name"), [("日Root", "Root", "Root"), ("Back up", "up", None)])
def test_an_unsure_text_is_read_again_without_its_icon_but_never_without_a_word(first, again, name):
    drawing = Drawing().box(10, 14, 12, 12, "black", "black").text("Root", 25, 20)
    unsure, sure = (
        Drawing().reads(text, Rect(*box), confidence).lines
        for text, box, confidence in ((first, (10, 14, 44, 12), 0.5), (again, (22, 21, 28, 12), 0.99))
    )
    picture = Picture(
        drawing.pixels, lambda pixels, _: unsure if len(pixels) == 300 else sure, lambda *_: False
    )

    caption = picture.caption_at((40, 20))

    assert (caption and caption.text) == name


def test_a_tight_button_after_a_label_is_named_by_its_own_text():
    drawing = Drawing().text("Replace all in:", 10, 50).box(104, 40, 55, 21, (179, 179, 179), "black")

    caption = drawing.text("Window", 131, 50, anchor="mm").picture().caption_at((131, 50))

    assert (caption.text, caption.kind) == ("Window", "caption")
