"""Which keys the screen gives away as no secret: drawn frames and literal times, read by the real model."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.support.pictures import frame_of
from uicaliper.ocr import read
from uicaliper.record import screen_watcher
from uicaliper.record.presses import Press
from uicaliper.record.screen_watcher import ScreenWatcher

pytestmark = pytest.mark.slow

FONT, FIXED = (ImageFont.truetype(name, 13) for name in ("DejaVuSans.ttf", "DejaVuSansMono.ttf"))
HUMAN_S, BURST_S = 0.15, 0.001
BACKSPACE, LEFT = "\b", "←"


def dots(text):
    return "●" * len(text)


def stars(text):
    return "*" * len(text)


def nothing(_):
    return ""


def last_in_clear(text):
    return dots(text[:-1]) + text[-1:]


class Form:
    """A field for each label, which draws its text through that function. The first starts with `selected`."""

    caret_shift = 0

    def __init__(self, *, width=150, advance_at=None, selected="", status=nothing, **fields):
        self.fields, self.width, self.advance_at, self.status = fields, width, advance_at, status
        self.texts, self.focus, self.behind, self.selected = [""] * len(fields), 0, 0, selected

    def press(self, key):
        text = self.texts[self.focus]
        cut = len(text) - self.behind
        if key == LEFT:
            self.behind += 1
        elif key not in "\t\n":
            self.selected = ""
            self.texts[self.focus] = (text[: cut - 1] if key == BACKSPACE else text[:cut] + key) + text[cut:]
        if key == "\t" or (self.focus == 0 and len(self.texts[0]) == self.advance_at):
            self.focus, self.behind, self.selected = (self.focus + 1) % len(self.texts), 0, ""

    def picture(self):
        image = Image.new("RGB", (260, 40 * len(self.fields) + 30), "#ddd")
        for row, (label, show) in enumerate(self.fields.items()):
            text = show(self.texts[row]) or (self.selected if row == 0 else "")
            field = Image.new("RGB", (self.width, 21), "white")
            pen = ImageDraw.Draw(field)
            caret = FONT.getlength(text[: len(text) - self.behind])
            left = min(3, self.width - 5 - caret)
            if row == 0 and self.selected:
                pen.rectangle((3, 2, 3 + caret, 18), "#bbb")
            pen.text((left, 2), text, "black", FONT)
            if row == self.focus:
                x = left + caret + self.caret_shift
                pen.rectangle((x, 2, x + 1, 18), "black")
            pen.rectangle((0, 0, self.width - 1, 20), outline="black" if row == self.focus else "grey")
            image.paste(field, (90, 8 + 40 * row))
            ImageDraw.Draw(image).text((6, 10 + 40 * row), f"{label}:", "black", FONT)
        ImageDraw.Draw(image).text((6, image.height - 22), self.status(self.texts[-1]), "black", FONT)
        return image


class Terminal:
    """24 columns and 4 rows, with a block cursor. Each Enter prints the next of `answers`."""

    def __init__(self, text, *answers, echo=True):
        self.text, self.answers, self.echo = text, list(answers), echo

    def press(self, key):
        if key == "\n":
            answer, self.echo = self.answers.pop(0)
            self.text += answer
        elif self.echo:
            self.text += key

    def picture(self):
        rows = [line[at : at + 24] for line in self.text.split("\n") for at in range(0, len(line) + 1, 24)][
            -4:
        ]
        image = Image.new("RGB", (200, 72), "black")
        pen = ImageDraw.Draw(image)
        for y, row in enumerate(rows):
            for x, sign in enumerate(row):
                pen.text((2 + 8 * x, 2 + 17 * y), sign, "white", FIXED)
        x, y = 2 + 8 * len(rows[-1]), 2 + 17 * (len(rows) - 1)
        pen.rectangle((x, y, x + 7, y + 16), "white")
        return image


class Cell:
    """The first key opens an editor, in another colour and further left. `show` gives its text, and `complete`
    what is selected after that. `caret` is a bar, a beam with serifs, or none."""

    def __init__(self, old="120", *, show=str, complete=nothing, caret="bar", label="Sales", status=nothing):
        self.old, self.show, self.complete, self.caret = old, show, complete, caret
        self.label, self.status, self.text = label, status, ""

    def press(self, key):
        self.text += key.strip("\t\n")

    def picture(self):
        image = Image.new("RGB", (300, 90), "white")
        pen = ImageDraw.Draw(image)
        left, text = (100, self.show(self.text)) if self.text else (106, self.old)
        pen.text((80 - FONT.getlength(self.label), 14), self.label, "black", FONT)
        pen.rectangle(
            (left, 10, left + 130, 33), "#ffd" if self.text else "#9bd", "black", 1 + (not self.text)
        )
        pen.text((left + 4, 14), text, "black", FONT)
        pen.text((6, 66), self.status(self.text), "black", FONT)
        x = round(left + 4 + FONT.getlength(text))
        if self.text and (rest := self.complete(self.text)):
            pen.rectangle((x, 14, x + FONT.getlength(rest), 29), "#27c")
            pen.text((x, 14), rest, "white", FONT)
        elif self.text and self.caret:
            pen.line((x, 14, x, 29), "black")
            for y in (14, 29) * (self.caret == "beam"):
                pen.line((x - 2, y, x + 2, y), "black")
        return image


def recorded(app, keys, *, gap_s=HUMAN_S, lag_s=0.01, then=None):
    """The keys, with `•` for each masked one. In a burst, the app draws only once it has handled all of them."""
    screen, presses, frames = ScreenWatcher(), [], [frame_of(app.picture(), at=99.9)]
    for count, key in enumerate(keys):
        at = 100 + count * gap_s
        kind = "navigation" if key in "\t\n" else "edit" if key in (BACKSPACE, LEFT) else "text"
        presses.append(Press(at, kind, key, secret=kind == "text", unseen=True))
        screen.note(presses[-1])
        app.press(key)
        if gap_s > BURST_S or count == len(keys) - 1:
            frames.append(frame_of(app.picture(), at=at + lag_s))
    if then:
        then(app)
        frames.append(frame_of(app.picture(), at=frames[-1].at + 1))
    for frame in frames:
        screen.add(frame)
    screen.end_input()
    screen.end_frames()
    return "".join("•" if press.secret and not screen.has_shown(press) else press.text for press in presses)


@pytest.fixture(autouse=True)
def no_failure(caplog):
    """A failure masks everything, which would pass for success where a secret is typed."""
    yield
    assert not caplog.get_records("call")


@pytest.mark.parametrize(
    "keys",
    [
        "Müller & Söhne",
        "Illinois 1001 O0",
        "7",
        "0",
        "a text that is much longer than its field",
        f"helo{BACKSPACE}lo",
        f"word{LEFT}l",
    ],
)
def test_what_a_field_shows_is_kept(keys):
    assert recorded(Form(Name=str), keys) == keys


@pytest.mark.parametrize("selected", ["Germany", "France", "Frankfurt"])
def test_a_selection_is_replaced(selected):
    assert recorded(Form(selected=selected, Name=str), "France") == "France"


def test_a_caret_that_hides_a_part_of_the_last_letter():
    form = Form(Name=str)
    form.caret_shift = -2
    assert recorded(form, "Aoba Ltd") == "Aoba Ltd"


def test_a_slow_app():
    assert recorded(Form(Name=str, Key=dots), "aoba\tzq7", lag_s=2) == "aoba\t•••"


def test_a_slow_typist():
    assert recorded(Form(Name=str), "to x", gap_s=4) == "to x"


@pytest.mark.parametrize("mask", [dots, stars, nothing, last_in_clear])
@pytest.mark.parametrize("gap_s", [HUMAN_S, BURST_S])
def test_a_name_and_a_password(mask, gap_s):
    assert recorded(Form(Name=str, Key=mask), "aoba\tZq7#\n", gap_s=gap_s) == "aoba\t••••\n"


@pytest.mark.parametrize("password", ["admin", "adm", "admin1"])
@pytest.mark.parametrize("gap_s", [HUMAN_S, BURST_S])
def test_a_password_that_is_like_the_name(password, gap_s):
    name, secret = recorded(Form(Name=str, Key=nothing), f"admin\t{password}", gap_s=gap_s).split("\t")
    assert secret == "•" * len(password)
    assert name == "admin" or gap_s == BURST_S


def test_a_password_before_a_name_that_is_the_same():
    assert recorded(Form(Key=nothing, Name=str), "admin\tadmin", gap_s=BURST_S).startswith("•••••")


def test_a_password_that_equals_a_selection_which_is_lifted():
    form = Form(selected="admin", Name=lambda _: "admin", Key=nothing)
    assert recorded(form, "\tadmin", gap_s=BURST_S) == "\t•••••"


@pytest.mark.parametrize("mask", [dots, nothing])
@pytest.mark.parametrize("gap_s", [HUMAN_S, BURST_S])
def test_a_password_that_a_label_comes_to_show(mask, gap_s):
    form = Form(Key=mask, status=lambda text: "banana" if len(text) == 6 else "one")
    assert recorded(form, "banana", gap_s=gap_s) == "••••••"


@pytest.mark.parametrize("keys", ["4711zq7", "47114711", "4711*", "47111"])
def test_a_form_that_moves_the_focus_into_a_password_field(keys):
    assert set(recorded(Form(advance_at=4, Branch=str, Key=stars), keys)[4:]) == {"•"}


def test_a_form_that_moves_the_focus_into_a_plain_field():
    assert recorded(Form(advance_at=4, Branch=str, Town=str), "4711Kobe") == "4711Kobe"


@pytest.mark.parametrize("mask", [dots, stars, nothing, lambda text: "○" * len(text)])
@pytest.mark.parametrize("keys", ["*", "x", ".", "o", "0", "l", "**", "o0"])
def test_a_password_that_looks_like_its_mask_or_the_caret(mask, keys):
    assert recorded(Form(Key=mask), keys) == "•" * len(keys)


@pytest.mark.parametrize("keys", ["k", "kq", ".k", f"k{BACKSPACE}q", f"kq{BACKSPACE}7"])
def test_a_field_that_shows_the_last_character_for_a_moment(keys):
    hidden = recorded(Form(Key=last_in_clear), keys, then=lambda form: form.fields.update(Key=dots))
    assert set(hidden) <= {"•", BACKSPACE}


@pytest.mark.parametrize("keys", ["hunter2", f"hunt{BACKSPACE}ter2"])
def test_a_field_labelled_password_that_shows_its_text(keys):
    assert set(recorded(Form(Password=str), keys)) <= {"•", BACKSPACE}


def test_a_field_whose_placeholder_is_password():
    assert recorded(Form(selected="Password", Key=str), "hunter2") == "•••••••"


def test_a_password_that_equals_what_the_next_field_is_filled_with():
    form = Form(Key=lambda text: "⌗" * bool(text), Name=lambda _: "admin" if form.focus else "")
    assert recorded(form, "admin\t") == "•••••\t"


def test_a_character_that_a_field_leaves_out_is_not_released():
    assert set(recorded(Form(Name=lambda text: text.replace("7", "")), "market7place")) == {"•"}


@pytest.mark.parametrize("gap_s", [HUMAN_S, BURST_S])
def test_a_command_whose_output_scrolls_the_terminal(gap_s):
    terminal = Terminal("one\ntwo\nthree\n$ ", ("\nbin etc\n$ ", True))
    assert recorded(terminal, "ls -l\n", gap_s=gap_s) == "ls -l\n"


def test_a_command_that_wraps_and_is_cut_into_stretches(monkeypatch):
    monkeypatch.setattr(screen_watcher, "_MOST_KEYS", 20)
    keys = "echo a command that goes on and on"
    assert recorded(Terminal("one\ntwo\nthree\n$ "), keys, lag_s=0.4) == keys


def test_a_command_may_name_a_password_and_follow_one():
    terminal = Terminal("$ ", ("\nPassword: ", False), ("\n$ ", True))
    assert recorded(terminal, "read -sp Password:\nzq7\nls") == "read -sp Password:\n•••\nls"


@pytest.mark.parametrize(
    ("gap_s", "answer"),
    [(HUMAN_S / 2, "root\n$ "), (BURST_S, "\nroot\n$ ")],
    ids=["at the cursor", "below it"],
)
def test_a_password_that_the_command_prints(gap_s, answer):
    assert recorded(Terminal("Key: ", (answer, True), echo=False), "root\n", gap_s=gap_s) == "••••\n"


def test_a_password_that_scrolls_to_where_the_cursor_was():
    terminal = Terminal("one\ntwo\nthree\nKey: ", ("\nKey: root", True), echo=False)
    assert recorded(terminal, "root\n", gap_s=BURST_S) == "••••\n"


def test_a_password_that_is_echoed_after_its_prompt():
    assert recorded(Terminal("Password: "), "hunter2") == "•••••••"


def test_a_password_that_is_echoed_before_its_prompt_comes():
    def ask(terminal):
        terminal.text += "Password: "

    assert recorded(Terminal("$ ", ("\n", True)), "su\nhunter2", then=ask) == "su\n•••••••"


def test_a_password_of_which_only_the_start_is_echoed():
    assert recorded(Form(Key=lambda text: text[:4]), "hunter2") == "•••••••"


def test_frames_are_thinned_out_to_fit_in_memory(monkeypatch):
    monkeypatch.setattr(screen_watcher, "_FRAME_BYTES", 6 * frame_of(Form(Name=str).picture()).pixels.nbytes)
    assert recorded(Form(Name=str), "Aoba Trading") == "Aoba Trading"


def test_a_reader_that_fails_masks(monkeypatch, caplog):
    monkeypatch.setattr(read, "read_line", lambda *_: 1 / 0)
    assert recorded(Form(Name=str, Town=str), "aoba\tKobe") == "••••\t••••"
    assert len(caplog.records) == 1
    caplog.clear()


def phone(text):
    return "({}{}{}) {}{}{}-{}".format(*text.ljust(7, "_"))


@pytest.mark.parametrize("keys", ["135", "7", "ok", "120", "a text that outgrows it"])
@pytest.mark.parametrize("caret", ["bar", "beam"])
def test_a_cell_that_opens_an_editor(keys, caret):
    assert recorded(Cell(caret=caret, show=lambda text: text[-17:]), keys) == keys


def test_a_cell_whose_frames_were_dropped():
    assert recorded(Cell(), "135", gap_s=BURST_S) == "135"


@pytest.mark.parametrize(("keys", "gap_s"), [("35", HUMAN_S), ("35", BURST_S), ("5", HUMAN_S)])
def test_an_editor_with_no_caret_that_adds_to_the_cell(keys, gap_s):
    assert recorded(Cell(show=lambda text: "120" + text, caret=None), keys, gap_s=gap_s) == keys


def test_a_password_that_is_added_to_a_line_elsewhere():
    assert recorded(Form(Key=dots, status=lambda text: "Tries left " + "3" * len(text)), "3") == "•"


@pytest.mark.parametrize(("sign", "keys"), [("■", "1"), ("X", "x1")])
def test_a_caret_that_touches_a_mask_is_no_digit(sign, keys):
    cell = Cell("", show=lambda text: sign * len(text), caret="beam", label="Qty")
    assert recorded(cell, keys, then=lambda _: None) == "•" * len(keys)


def test_a_number_that_the_row_is_named_by():
    assert recorded(Cell(label="Row 3"), "3") == "3"


def test_a_single_character_over_a_text_that_has_it():
    assert recorded(Cell("1200"), "1") == "1"


def test_a_word_that_the_field_completes():
    assert recorded(Cell("", complete=lambda text: "France"[len(text) :]), "Fra") == "Fra"


def test_a_field_that_puts_signs_between_the_keys():
    assert recorded(Cell(phone(""), show=phone, caret=None), "5551234") == "5551234"


def test_a_formatted_field_that_hides_some_of_the_keys():
    cell = Cell(phone(""), show=lambda text: phone(text[:3] + stars(text[3:6]) + text[6:]), caret=None)
    assert recorded(cell, "5551234") == "•••••••"


@pytest.mark.parametrize(("last", "written"), [("⟫", "cos(45)"), ("●", "•••••••"), ("", "•••••••")])
def test_a_closing_bracket_may_be_illegible_but_not_missing(last, written):
    assert recorded(Form(Sum=lambda text: text.replace(")", last)), "cos(45)") == written


@pytest.mark.parametrize("mask", [dots, stars, nothing, last_in_clear])
@pytest.mark.parametrize("keys", ["135", "0k", "007"])
@pytest.mark.parametrize("gap_s", [HUMAN_S, BURST_S])
def test_a_cell_whose_editor_hides_the_text(mask, keys, gap_s):
    assert recorded(Cell(keys, show=mask), keys, gap_s=gap_s) == "•" * len(keys)


@pytest.mark.parametrize("sign", "●○o")
def test_a_mask_before_the_last_character_is_not_read_as_a_letter(sign):
    form = Form(Key=lambda text: sign * (len(text) - 1) + text[-1:])
    assert recorded(form, "ok", then=lambda form: form.fields.update(Key=lambda _: 2 * sign)) == "••"


@pytest.mark.parametrize("mask", [stars, dots])
@pytest.mark.parametrize("key", "7e8")
def test_a_single_character_that_turns_into_a_mask(key, mask):
    assert recorded(Form(Key=str), key, then=lambda form: form.fields.update(Key=mask)) == "•"


@pytest.mark.parametrize("cell", [Cell(label="Password:"), Cell("Password")], ids=["beside", "inside"])
def test_a_cell_labelled_password_that_shows_its_text(cell):
    assert recorded(cell, "hunter2") == "•••••••"


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ("strong", lambda text: "strong" if len(text) > 5 else "short" * bool(text)),
        ("2", lambda text: f"{len(text) + 1} tries"),
        ("admin", lambda text: f"admin {len(text)}"),
    ],
    ids=["a meter", "a count", "a name"],
)
def test_a_password_that_a_changing_line_elsewhere_has(keys, status):
    assert recorded(Cell(show=nothing, status=status), keys) == "•" * len(keys)


def test_a_password_that_is_the_name_without_its_signs():
    assert recorded(Form(Name=str, Key=nothing), "ad.min\tadmin", lag_s=1.2).endswith("\t•••••")


@pytest.mark.parametrize(("size", "written"), [(90, "7"), (10, "•")], ids=["a dialog", "an illegible mask"])
def test_what_comes_to_cover_a_single_character(size, written):
    form = Form(Name=str, Town=str, Land=str)

    def cover(_):
        image = form.picture()
        speckles = np.random.default_rng(0).random((size, size)) < 0.4
        image.paste(Image.fromarray(~speckles), (93, 14))
        form.picture = lambda: image

    assert recorded(form, "7", then=cover) == written
