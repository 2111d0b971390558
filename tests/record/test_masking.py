"""The recorder hides what goes into a password field, and keeps the rest, under real input."""

import contextlib
import subprocess

import pytest

import uicaliper
from tests.support import launching
from tests.support.commands import having
from tests.support.form import xdotool
from tests.support.launching import APPS, frozen, wait_for_node
from tests.support.waiting import wait_until
from uicaliper.desktop.markdown.read import read_text
from uicaliper.record.screen_watcher import ScreenWatcher

MARKER = "Zq7#vw"
pytestmark = [pytest.mark.usefixtures("desktop"), pytest.mark.timeout(60)]


@pytest.fixture
def record(start):
    def begin(handle, *flags):
        recorder = start("wfth-record", "--hwnd", f"{handle:x}", "--filter", "keyboard", *flags)
        recorder.wait_for(type="session", action="start")
        return recorder

    return begin


@pytest.fixture
def visit(tmp_path):
    """Open a page in Chromium, and return the window once its first field takes the keys."""
    with contextlib.ExitStack() as browsers:

        def load(page, first_field):
            title = page.removesuffix(".html").title()
            _, window = browsers.enter_context(
                launching.chromium(APPS / page, tmp_path / "profile", title=title)
            )
            wait_for_node(window, name=first_field, states=("focused",))
            return window

        yield load


def typed(recorder):
    """Every press as text: its character, `*` if masked, or its name in brackets. Modifiers are left out."""
    lines = having(recorder.stop(), type="key")
    for line in having(lines, masked=True):
        assert line.keys() == {"ts", "type", "action", "masked"}
    assert not {line.get("key") for line in lines} & set("ZQ7VW3"), "a key of the marker was written"
    presses = [line for line in having(lines, action="down") if not line.get("modifier")]
    return "".join("*" if line.get("masked") else line.get("char") or f"[{line['key']}]" for line in presses)


def type_at_once(text, *before):
    xdotool(*before, "type", "--delay", 0, text)


def test_name_tab_password_in_one_go(form, record):
    recorder = record(form.hwnd)
    type_at_once(f"Aoba Ltd\t{MARKER}\t")
    form.wait_for(name="Aoba Ltd", passwordLength=6)
    assert typed(recorder) == "Aoba Ltd[Tab]******[Tab]"
    assert "Warning" not in recorder.stderr


def test_an_app_whose_tree_answers_is_not_read_from_pixels(form, monkeypatch):
    judged, lines = [], []
    monkeypatch.setattr(ScreenWatcher, "_judge", lambda _, keys: judged.append(keys))
    with uicaliper.record(uicaliper.find_window(hwnd=form.hwnd), lines.append, only="keyboard"):
        type_at_once(f"Aoba\t{MARKER}\t")
        form.wait_for(passwordLength=6)
    assert "".join(getattr(line, "char", None) or "" for line in lines) == "Aoba"
    assert judged == []


def test_password_reached_by_a_click_and_left_at_once(form, record):
    recorder = record(form.hwnd)
    type_at_once(f"{MARKER}\t\t", "mousemove", *form.point("password"), "click", 1)
    form.wait_for(passwordLength=6, focus="newsletter")
    assert typed(recorder) == "******[Tab][Tab]"


def test_typing_at_human_speed_keeps_text_corrections_and_space_on_a_checkbox(form, record):
    recorder = record(form.hwnd)
    xdotool("key", "--delay", 120, "a", "x", "BackSpace", "B", "Tab", "z", "q", "Tab", "Tab")
    recorder.wait_for(2, action="down", masked=True)
    form.click("newsletter")
    form.wait_for(newsletter=True)
    xdotool("sleep", 0.5, "key", "space")
    form.wait_for(newsletter=False)
    assert typed(recorder) == "ax[Backspace]B[Tab]**[Tab][Tab] "


def test_shift_inside_a_password_is_not_written(form, record):
    recorder = record(form.hwnd)
    xdotool("type", f"\t{MARKER}")
    form.wait_for(passwordLength=6)
    assert [line["key"] for line in having(recorder.stop(), type="key") if "key" in line] == ["Tab", "Tab"]


def test_app_frozen_for_a_moment_keeps_the_name(form, record):
    recorder = record(form.hwnd)
    with frozen(form.process.pid):
        type_at_once(f"Aoba\t{MARKER}\t")
        xdotool("sleep", 1.2)
    form.wait_for(passwordLength=6)
    assert typed(recorder) == "Aoba[Tab]******[Tab]"


def test_app_that_never_answers_has_all_its_keys_masked(form, record):
    recorder = record(form.hwnd)
    with frozen(form.process.pid):
        type_at_once(f"ab\t{MARKER}")
        assert typed(recorder) == "**[Tab]******"
    assert "masked" in recorder.stderr


def test_password_dialog_that_opens_by_itself(record):
    with launching.qt("login.py", stdout=subprocess.PIPE) as (process, window):
        recorder = record(window.handle)
        type_at_once("me!")
        wait_until(lambda: xdotool("getwindowfocus", "getwindowname") == "Session expired", "the dialog")
        type_at_once(f"{MARKER}\r")
        assert process.stdout.readline() == b"6\n"
        assert typed(recorder) == "me!******[Enter]"


def test_app_that_answers_but_leaves_its_input_waiting(record):
    with launching.qt("login.py", stdout=subprocess.PIPE) as (process, window):
        recorder = record(window.handle)
        xdotool("key", "Tab", "sleep", 0.5, "key", "space", "sleep", 0.5)
        type_at_once(f"\t{MARKER}\r")
        assert process.stdout.readline() == b"6\n"
        assert typed(recorder) == "[Tab] [Tab]******[Enter]"


def test_gtk(record):
    with launching.gtk(APPS / "login.ui") as (_, window):
        wait_for_node(window, name="User:", states=("focused",))
        recorder = record(window.handle)
        type_at_once(f"aoba\t{MARKER}\t")
        wait_for_node(window, name="Remember", states=("focused",))
        assert typed(recorder) == "aoba[Tab]******[Tab]"


def test_lines_and_menu_keys_in_an_editor_are_kept(record):
    with launching.mousepad() as (_, window):
        wait_for_node(window, control_type="Edit", states=("focused",))
        recorder = record(window.handle)
        xdotool("type", "one\r\tand\r")
        wait_for_node(window, value="one\n\tand\n")
        xdotool("key", "alt+e")
        wait_for_node(window, name="Select All")
        xdotool("sleep", 0.5, "key", "a")
        assert typed(recorder) == "one[Enter][Tab]and[Enter][E]a"


@pytest.mark.parametrize("user", ["aoba", "lag"], ids=["prompt page", "page that hangs on leaving a field"])
def test_chromium(record, visit, user):
    window = visit("login.html", "User")
    recorder = record(window.handle)
    type_at_once(f"{user}\t{MARKER}\t")
    wait_for_node(window, name="Remember", states=("focused",))
    assert typed(recorder) == f"{user}[Tab]******[Tab]"


def test_fields_that_hide_their_text_without_the_role_and_other_oddities_of_a_page(record, visit):
    window = visit("legacy.html", "Code")
    recorder = record(window.handle)
    for field, text in (("Code", "ab"), ("Door", MARKER), ("Key", MARKER)):
        wait_for_node(window, name=field, states=("focused",))
        xdotool("type", text)
        xdotool("sleep", 0.5, "key", "Tab")  # each field is decided by itself
    assert typed(recorder) == "ab[Tab]******[Tab]******[Tab]"
    text = read_text(window)
    assert text.split("\n\n")[2:12] == [
        "Code: ab", "Door: ••••••", "Key: (password)", "- [ ] Remember", "Branch", "Kobe", "Terms", "30 days",
        "[Offer](https://shop.invalid/a)", "- [x] Call back",
    ]  # fmt: skip
    assert "Limit: 12345678" in text
    assert "2031" in text


def test_password_stays_secret_once_the_page_shows_it(record, start, visit):
    window = visit("login.html", "User")
    recorder, watcher = (
        record(window.handle),
        start("wfth-inspect", "watch", "--hwnd", f"{window.handle:x}"),
    )
    watcher.wait_for()
    type_at_once("\t\t\t ")
    wait_for_node(window, name="Password", is_password=False, control_type="Edit")
    xdotool("key", "shift+Tab", "shift+Tab", "type", MARKER)
    wait_for_node(window, value=MARKER)
    assert typed(recorder).endswith("[Tab]******")
    assert MARKER not in str(watcher.stop())


@pytest.mark.parametrize(
    ("flags", "written", "advice"),
    [((), "***[Enter]", "--keep-text"), (("--keep-text",), "aBc[Enter]", "Do not type a secret")],
)
def test_keys_that_an_app_without_a_tree_does_not_show_are_masked_unless_asked_for(
    record, flags, written, advice
):
    with launching.app(
        "xterm", "-e", "sh", "-c", "stty -echo; printf '\\033]2;Quiet\\007'; cat >/dev/null", title="Quiet"
    ) as (_, window):
        recorder = record(window.handle, *flags)
        xdotool("type", "aBc\r")
        assert typed(recorder) == written
        assert recorder.stderr.count(advice) == 1


def test_a_password_field_is_masked_even_if_text_is_kept(form, record):
    recorder = record(form.hwnd, "--keep-text")
    type_at_once(f"Aoba\t{MARKER}\t")
    form.wait_for(passwordLength=6)
    assert typed(recorder) == "Aoba[Tab]******[Tab]"


def test_gtk4_entries_that_hide_their_text_but_give_it_out(record, tmp_path):
    with launching.gtk4("gtk4_login.py") as (_, window):
        wait_for_node(window, control_type="Edit", states=("focused",))
        recorder = record(window.handle)
        type_at_once(f"aoba\t{MARKER}\t{MARKER}\t")
        wait_for_node(window, control_type="CheckBox", states=("focused",))
        assert typed(recorder) == "aoba[Tab]******[Tab]******[Tab]"
        text = read_text(window)
        kept = uicaliper.snapshot("login", window, store=tmp_path).read_bytes()
    assert "aoba" in text
    assert b"aoba" in kept
    assert MARKER not in text
    assert MARKER.encode() not in kept


def test_a_sheet_that_draws_its_own_cells_shows_the_keys_in_its_formula_bar(record, tmp_path):
    (tmp_path / "stock.csv").write_text("Item,Qty\n")
    with launching.app("gnumeric", "--no-splash", tmp_path / "stock.csv", title="stock.csv") as (_, window):
        wait_for_node(window, value="Item")
        recorder = record(window.handle)
        xdotool("type", "=1+2\r12\r14\r")
        wait_for_node(window, value="A4")
        assert typed(recorder) == "=1+2[Enter]12[Enter]14[Enter]"


def test_a_drop_down_and_a_tree_of_qt_that_draw_dots(record):
    with launching.qt("qt_vault.py") as (_, window):
        wait_for_node(window, is_password=True, states=("focused",))
        recorder = record(window.handle)
        xdotool("type", f"{MARKER}\t")
        wait_for_node(window, control_type="Tree", states=("focused",))
        assert typed(recorder) == "******[Tab]"
        text = read_text(window)
    assert "aoba" in text
    assert "Kobe" in text
    assert MARKER not in text
    assert "hunter2" not in text


def test_qt_quick(record):
    with launching.qt("qt_vault.py", env={"QUICK": "1"}) as (_, window):
        wait_for_node(window, control_type="Edit", states=("focused",))
        recorder = record(window.handle)
        xdotool("type", f"aoba\t{MARKER}\t")
        wait_for_node(window, control_type="CheckBox", states=("focused",))
        assert typed(recorder) == "aoba[Tab]******[Tab]"


def test_a_prompt_that_the_app_draws_itself(record):
    with launching.qt("own_prompt.py", stdout=subprocess.PIPE) as (process, window):
        recorder = record(window.handle)
        xdotool("type", f"{MARKER}\r")
        assert process.stdout.readline() == b"6\n"
        assert typed(recorder) == "******[Enter]"


def test_a_field_named_password_is_secret_though_it_was_revealed_before_the_recording(record, visit):
    window = visit("login.html", "User")
    type_at_once("\t\t\t ")
    wait_for_node(window, name="Password", is_password=False, control_type="Edit")
    xdotool("key", "shift+Tab", "shift+Tab")
    wait_for_node(window, name="Password", states=("focused",))
    recorder = record(window.handle)
    xdotool("type", MARKER)
    wait_for_node(window, value=MARKER)
    assert typed(recorder) == "******"
    assert "Password: (password)" in read_text(window)


def test_a_terminal_keeps_only_what_it_echoes(record):
    def shows(text):
        wait_until(lambda: text in read_text(window), f"{text!r} in the terminal")

    prompts = "read -p User: user; read -s -p Key: key; echo; read -p Host: host; echo Done; read"
    with launching.app("lxterminal", "--no-remote", "-e", f"bash -c '{prompts}'") as (_, window):
        wait_for_node(window, control_type="Document", states=("focused",))
        shows("User:")
        recorder = record(window.handle)
        for text, answer in (("aoba", "Key:"), (MARKER, "Host:"), ("db", "Done")):
            xdotool("type", "--delay", 90, f"{text}\r")
            shows(answer)
        assert typed(recorder) == "aoba[Enter]******[Enter]db[Enter]"
