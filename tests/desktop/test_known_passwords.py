"""A password from a variable, or one that `act` has typed, which the app repeats in another control."""

import contextlib
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image, ImageDraw, ImageFont

from uicaliper.cli.main import main
from uicaliper.desktop import connect
from uicaliper.desktop.password_covers import COVERED, _words_like, without_passwords
from uicaliper.desktop.rest import WindowAtRest
from uicaliper.desktop.tree import passwords
from uicaliper.desktop.tree.passwords import masked_tree, typed_into
from uicaliper.files.image_source import fetch
from uicaliper.files.images import decode
from uicaliper.mcp.pictures import frame_of
from uicaliper.mcp.server import _result
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.scene import Scene
from uicaliper.model.text_lines import TextLine, Word
from uicaliper.model.window import Window
from uicaliper.ocr.read import read_lines
from uicaliper.verify import snapshots

VARIABLE, PASSWORD = "UICALIPER_SECRET_PASSWORD", "Zq7|vw9k"
WINDOW = Window(handle=1, title="App", process="app", pid=-1, rect=Rect(0, 0, 320, 90))
INSIDE = Rect(0, 10, 320, 80)


def node(kind, name, box=None, *children, **more):
    return Node(
        automation_id="", name=name, control_type=kind, class_name="", rect=box, children=children, **more
    )


def drawn(text):
    image = Image.new("RGB", (WINDOW.rect.w, WINDOW.rect.h), "white")
    for y, line in ((22, text), (62, "Ready")):
        ImageDraw.Draw(image).text((10, y), line, "black", ImageFont.load_default(14))
    return np.asarray(image)


def tree(text, kind="Text", width=300, title="App", is_value=False):
    box = Rect(5, 20, width, 22)
    first = node(kind, "Code", box, value=text) if is_value else node(kind, text, box)
    labels = first, node("Text", "Ready", Rect(5, 60, 300, 22))
    return node("Window", title, WINDOW.rect, *labels)


@pytest.fixture(autouse=True)
def _variable(monkeypatch):
    monkeypatch.setenv(VARIABLE, PASSWORD)


@pytest.fixture
def show(monkeypatch):
    """Put a text into the window that the commands find."""

    def show(text, root=None, **options):
        root, frame = root or tree(text, **options), frame_of(drawn(text))
        windows = SimpleNamespace(client_area=lambda _: INSIDE, close=lambda: None)
        at_rest = WindowAtRest(frame, Scene(rect=frame.rect, tree=root))
        monkeypatch.setattr("uicaliper.desktop.windows.resolve", lambda *_, **__: WINDOW)
        monkeypatch.setattr("uicaliper.desktop.tree.reading.read_tree", lambda *_, **__: root)
        monkeypatch.setattr(snapshots, "settle", lambda *_, **__: at_rest)
        monkeypatch.setattr(snapshots, "pointer_aside", contextlib.nullcontext)
        monkeypatch.setattr(connect, "open_windows", lambda: windows)

    return show


def snapshot(cli):
    return cli("snapshot", "s", "--title", "App")


def compare(cli, *flags):
    return cli("compare", "s", "--title", "App", *flags)


@pytest.mark.parametrize("command", ["read", "inspect tree", "inspect point --x 9 --y 25"])
def test_no_command_prints_it(show, command, capfd):
    show(f"Rejected {PASSWORD}", title=f"App {PASSWORD}")

    main([*command.split(), "--title", "App"])

    out = capfd.readouterr().out
    assert "Rejected ***" in out
    assert "Zq7" not in out


def test_a_search_does_not_find_a_piece_of_it(cli, show):
    show(f"Rejected {PASSWORD}")

    assert "No line holds" in cli("read", "--title", "App", "--find", "vw9").out


def test_a_reply_of_the_server_lacks_it():
    assert _result(f"Rejected {PASSWORD}").content[0].text == "Rejected ***"


def test_a_tree_keeps_no_piece_of_it():
    parts = node("Text", PASSWORD[:5]), node("Hyperlink", PASSWORD[5:])
    start = node("Edit", "Log", value=f"Sent {PASSWORD[:6]}", value_length=99)

    paragraph, log = masked_tree(
        node("Window", "", None, node("Text", PASSWORD, None, *parts), start)
    ).children

    assert (paragraph.name, paragraph.children, log.value) == ("***", (), "Sent ***")


def test_a_snapshot_has_it_neither_in_its_tree_nor_in_its_pixels(cli, show):
    show(text := f"Rejected {PASSWORD}", title=f"App {PASSWORD}")

    done = snapshot(cli)

    image = fetch(done.out.strip(), "before")
    pixels = decode(image).pixels[..., :3]
    assert b"Zq7" not in image.content
    assert set(np.unique(pixels[:10, 24:])) == {128}
    assert set(np.unique(pixels[20:42, 40:])) == {128, 255}
    assert np.array_equal(pixels[42:], drawn(text)[42:])
    assert COVERED in done.err


@pytest.mark.parametrize("mode", ["refactor", "migration"])
@pytest.mark.parametrize("kind", ["Text", "Button"])
def test_the_rest_of_a_covered_text_is_still_compared(cli, show, kind, mode):
    show(f"Try 207 {PASSWORD}", kind=kind)
    snapshot(cli)
    show(f"Try 208 {PASSWORD}", kind=kind)

    done = compare(cli, "--mode", mode)

    assert (done.code, "Zq7" in done.out) == (4, False)
    assert 'from "207" to "208"' in done.out


def test_a_label_whose_unseen_box_has_changed_still_passes(cli, show):
    show(f"Rejected {PASSWORD}")
    snapshot(cli)
    show(f"Rejected {PASSWORD}", width=200)

    assert compare(cli).code == 0


def test_a_snapshot_that_was_taken_without_the_variable_still_passes(cli, show, monkeypatch):
    show(f"Rejected {PASSWORD}")
    monkeypatch.delenv(VARIABLE)
    snapshot(cli)
    monkeypatch.setenv(VARIABLE, PASSWORD)
    assert compare(cli).code == 0

    show("Welcome")
    done = compare(cli)
    assert (done.code, "Zq7" in done.out) == (4, False)


def test_a_snapshot_that_hides_it_is_not_compared_without_it(cli, show, monkeypatch):
    show(f"Rejected {PASSWORD}")
    snapshot(cli)
    monkeypatch.delenv(VARIABLE)

    done = compare(cli)

    assert done.code not in (0, 4)
    assert f"Set {VARIABLE}" in done.err


def test_what_act_has_typed_is_hidden_too(cli, show, monkeypatch):
    monkeypatch.delenv(VARIABLE)
    monkeypatch.setattr(passwords, "_typed", passwords._typed.copy())
    show(f"Rejected {PASSWORD}")
    typed_into(WINDOW).passwords.add(PASSWORD)
    assert b"Zq7" not in fetch(snapshot(cli).out.strip(), "before").content
    assert compare(cli).code == 0

    typed_into(WINDOW).passwords.clear()
    assert "Type it again" in compare(cli).err


def test_a_window_that_does_not_show_it_is_left_alone():
    pixels, scene = drawn("Welcome"), Scene(tree=tree("Welcome"), inside=INSIDE)

    covered, safe = without_passwords(pixels, scene)

    assert np.array_equal(covered, pixels)
    assert safe == scene


@pytest.mark.parametrize("root", [None, node("Window", "", WINDOW.rect, node("Pane", "Zq7#vw9k", INSIDE))])
def test_where_no_control_says_that_it_draws_it_only_its_word_is_covered(root, monkeypatch):
    monkeypatch.setenv(VARIABLE, "Zq7#vw9k")

    covered, _ = without_passwords(drawn("Rejected  Zq7#vw9k  twice"), Scene(tree=root, inside=INSIDE))

    words = [word.text for line in read_lines(covered) for word in line.words]
    assert [word for word in words if len(word) > 2] == ["Rejected", "twice", "Ready"]


@pytest.mark.parametrize(
    ("password", "reading", "covered"),
    [
        ("Zq7#vw9k", "Sent pw=Zq7#vW9k twice", [1]),
        ("Zq7#vw9k", "Zq7 #vw9k or Zq7#vw9k", [0, 3]),
        ("Zq7#vw9k", "Sent Zq7#v...", [1]),
        ("Zq7#vw9k", "7#vw9k was sent", [0]),
        ("correct horse battery", "Sent correct horse", [1]),
        ("4711", "47l1 4712 147110", [0]),
        ("Password1", "Password: wrong Password", []),
        ("test", "Latest tests", []),
    ],
)
def test_which_words_of_a_reading_are_covered(password, reading, covered):
    words = [Word(text, Rect(100 * n, 0, 50, 10), 1) for n, text in enumerate(reading.split())]

    covers = _words_like(TextLine(tuple(words), Rect(0, 0, 500, 10)), password)

    assert sorted(round(cover.box.x / 100) for cover in covers) == covered


@pytest.mark.parametrize("mode", ["refactor", "migration"])
def test_one_secret_in_place_of_another_is_a_change(cli, show, monkeypatch, mode):
    monkeypatch.setenv(VARIABLE, "1234")
    monkeypatch.setenv("UICALIPER_SECRET_PIN", "5678")
    show("1234", kind="Edit", is_value=True)
    snapshot(cli)
    assert compare(cli, "--mode", mode).code == 0

    show("5678", kind="Edit", is_value=True)
    assert compare(cli, "--mode", mode).code == 4


def test_the_tick_of_a_covered_check_box_is_still_compared():
    def covered(*states):
        box = node("CheckBox", f"Keep {PASSWORD}", Rect(5, 20, 300, 22), states=states)
        return without_passwords(drawn(box.name), Scene(tree=node("Window", "", WINDOW.rect, box)))[0]

    assert np.array_equal(covered(), covered("focused"))
    assert not np.array_equal(covered(), covered("checked"))


@pytest.mark.parametrize("word", ["test", "password"])
def test_an_ordinary_word_stays_in_the_apps_captions_and_ids(monkeypatch, word):
    monkeypatch.setenv(VARIABLE, word)
    button = replace(node("Button", f"Run {word}", Rect(5, 20, 300, 22)), automation_id=f"run_{word}")
    pixels, scene = drawn(button.name), Scene(tree=node("Window", "", WINDOW.rect, button), notes=(COVERED,))

    covered, safe = without_passwords(pixels, scene)

    assert np.array_equal(covered, pixels)
    assert safe == scene
    for kind, name in (("Button", word), ("ComboBox", f"Use {word}"), ("Text", f"Rejected {word}")):
        assert word not in masked_tree(node(kind, name)).name


@pytest.mark.parametrize(
    ("shown", "rest", "is_whole"),
    [
        ("Sent Zq7#vw9k", {}, False),
        ("Sent Zq7#v", {}, True),
        ("Sent Zq7#vw9k", {"value": "The start", "value_length": 9000}, False),
    ],
    ids=["legible", "a piece", "beyond what was read"],
)
def test_a_text_of_many_lines_loses_only_the_password(monkeypatch, shown, rest, is_whole):
    monkeypatch.setenv(VARIABLE, "Zq7#vw9k")
    log = replace(node("Edit", "Log", INSIDE, value="Sent Zq7#vw9k\nReady"), **rest)

    covered, _ = without_passwords(drawn(shown), Scene(tree=node("Window", "", WINDOW.rect, log)))

    assert not any("Zq7" in line.text for line in read_lines(covered))
    assert np.array_equal(covered[50:], drawn(shown)[50:]) != is_whole


@pytest.fixture
def unmarked_snapshot(cli, show, monkeypatch):
    """It shows the text of a field that the live tree marks as secret."""
    monkeypatch.delenv(VARIABLE)
    label, box = node("Text", "Password:", Rect(0, 22, 8, 18)), Rect(8, 20, 300, 22)
    field = node("Edit", "", box, value=PASSWORD)

    def show_field(**more):
        show(PASSWORD, root=node("Window", "App", WINDOW.rect, label, replace(field, **more)))

    show_field()
    snapshot(cli)
    show_field(seems_password=True)


@pytest.mark.usefixtures("unmarked_snapshot")
def test_a_snapshot_that_shows_a_field_which_is_now_covered_still_passes(cli):
    done = compare(cli)

    assert done.code == 0
    assert 'The field "Password:" may show a password' in done.out


def test_a_number_that_only_reads_like_it_is_still_compared():
    def covers(text):
        box = Rect(0, 0, 50, 10)
        return list(_words_like(TextLine((Word(text, box, 1),), box), "Test1234"))

    assert covers("Test1934") != covers("Test1834") != []
    assert covers("Test1234") == covers("TestI234") == covers("Tesf1234")


@pytest.mark.usefixtures("unmarked_snapshot")
def test_a_baseline_that_shows_a_field_which_is_now_covered_still_passes(assert_screen, monkeypatch):
    monkeypatch.setattr(assert_screen, "_baseline", lambda _: fetch(".uicaliper/s.png", "before"))

    assert_screen(WINDOW)
