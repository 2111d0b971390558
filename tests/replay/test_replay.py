"""Replays of real recordings, through the installed command."""

import json
import os
import subprocess
from xml.etree import ElementTree

import pytest

import uicaliper
from tests.replay.sessions import (
    CLICKS_SAVE,
    CUSTOMER,
    MOVES,
    SECRET,
    SHOWS_NEW_TOTAL,
    record,
    record_form,
    replay,
    type_into,
    verdicts,
)
from tests.support.commands import having, parse_lines, run
from tests.support.form import xdotool
from tests.support.twelve_steps import has, latest_controls
from tests.support.waiting import DEADLINE_S, wait_until

BRIEF = ("--timeout", 2)


def test_it_passes_elsewhere_on_the_screen_and_with_another_password(desk, recording):
    form = desk.open_form("--at", 900, 420)

    done, steps = replay(recording, form.target, "--mode", "refactor", secret="a longer, different one")

    assert (verdicts(steps), done.returncode) == ([], 0), done.stderr
    assert [step["seq"] for step in steps] == list(range(1, 13))
    assert [step["foundBy"] for step in steps] == ["focus" if verb == "press" else "id" for verb, _ in MOVES]
    form.wait_for(rows=4, active="confirm")
    assert CUSTOMER in uicaliper.read_text(uicaliper.find_window(hwnd=form.hwnd))


def test_a_moved_button_is_still_clicked_and_its_move_is_named_until_accepted(desk, recording, tmp_path):
    form = desk.open_form("--variant", "moved-40")
    reports = ("--junit", tmp_path / "junit.xml", "--html", tmp_path / "replay.html")

    done, steps = replay(recording, form.target, *BRIEF, *reports, "--update")

    form.wait_for(rows=4)
    assert len(steps) == 12
    [finding] = [finding for step in steps for finding in step["findings"]]
    assert (finding["element"]["name"], finding["dx"]) == ("Save", 40)
    assert all("Still shows what was wrong at step 1." in step["notes"] for step in steps[1:])
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "1"
    page = (tmp_path / "replay.html").read_text()
    assert (page.count("data:image/png") >= 12, "12 steps: " in page) == (True, True)
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in data for data in (*written, done.stdout.encode(), done.stderr.encode()))
    form.close()

    again, steps = replay(recording, desk.open_form("--variant", "moved-40").target)

    assert (done.returncode, again.returncode, verdicts(steps)) == (0, 0, [])


def test_a_removed_button_stops_it_and_the_closest_are_named(desk, recording, tmp_path):
    form = desk.open_form("--variant", "no-save")

    done, steps = replay(recording, form.target, *BRIEF, "--junit", tmp_path / "junit.xml", "--update")

    assert (done.returncode, steps[-1]["seq"], steps[-1]["stopped"]) == (4, CLICKS_SAVE, True), verdicts(
        steps
    )
    assert steps[-1]["findings"][0]["message"].startswith(
        'Button "Save" was not found. Closest: Button "Clear"'
    )
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("errors") == "2"
    assert not (recording / "accepted").exists()
    assert form.state["passwordLength"] == len(SECRET)  # so Clear was not clicked in its place


def test_a_wrong_total_fails_where_it_first_appears(desk, recording):
    form = desk.open_form("--variant", "wrong-total")
    env = os.environ | {"UICALIPER_SECRET_PASSWORD": SECRET}

    done = run("uicaliper", "replay", recording, *form.target, *BRIEF, env=env, cwd=recording)

    assert done.returncode == 4
    assert f"11 of 12 steps passed; the first to fail is step {SHOWS_NEW_TOTAL}" in done.stdout
    assert "1,500" in done.stdout
    assert "1,600" in done.stdout


def test_a_waiver_accepts_a_move(desk, start, tmp_path):
    record_form(desk, start, tmp_path / "short", MOVES[:1])
    waiver = 'screen = "short/*"\naxis = "horizontal_x"\ncontrol = "save"\ndx = 12\nreason = "New margin"'
    (tmp_path / "uicaliper.toml").write_text(f"[[waivers]]\n{waiver}\n")

    done, [step] = replay(tmp_path / "short", desk.open_form("--variant", "moved-12").target)

    assert (done.returncode, step["waived"][0]["finding"]["dx"]) == (0, 12)


def test_a_missing_secret_is_named_before_any_input(desk, recording):
    form = desk.open_form()

    done, steps = replay(recording, form.target, secret=None)

    assert (done.returncode, steps) == (1, [])
    assert "UICALIPER_SECRET_PASSWORD for step 5" in done.stderr
    assert not form.state["newsletter"]


def test_masked_text_in_a_plain_field_is_never_printed_or_stored(desk, start, tmp_path):
    record_form(desk, start, tmp_path / "masked", [("type", "first"), ("click", "save")], "--mask-text")
    form = desk.open_form()

    done, steps = replay(
        tmp_path / "masked", form.target, *BRIEF, "--update", "--html", tmp_path / "replay.html"
    )

    form.wait_for(name=SECRET)
    assert [seq for seq, _ in verdicts(steps)] == [2]  # the dialog repeats the name
    texts = [
        done.stdout,
        done.stderr,
        *(path.read_text() for path in (tmp_path / "replay.html", tmp_path / "masked/accepted/steps.json")),
    ]
    assert not any(SECRET in text for text in texts)


def test_it_stops_when_another_window_takes_the_focus(desk, recording, start):
    form = desk.open_form()
    env = os.environ | {"UICALIPER_SECRET_PASSWORD": SECRET}
    running = start("uicaliper", "replay", recording, *form.target, "--json", *BRIEF, env=env)
    running.wait_for(seq=1)

    thief = desk.open_swatch(title="Thief")
    heard = []
    with uicaliper.record(uicaliper.find_window(hwnd=thief.hwnd), heard.append):
        assert running.process.wait(DEADLINE_S) == 3

    assert "'Thief' has the focus" in running.stderr
    assert [getattr(event, "action", None) for event in heard] == ["start", "stop"]
    assert form.state["rows"] == 3


def test_windows_of_two_processes_are_refused(desk, recording):
    desk.open_form(), desk.open_form()

    done, _ = replay(recording, ("--title", "Customers"))

    assert done.returncode == 2
    assert "Several apps match" in done.stderr


@pytest.mark.parametrize(
    ("quality", "fault"), [("low", "JPEG and scaled to 50%"), ("medium", "scaled to 75%")]
)
def test_lossy_shots_get_a_clear_message(desk, start, tmp_path, quality, fault):
    record_form(desk, start, tmp_path / "lossy", MOVES[:1], "--capture-quality", quality)

    done, _ = replay(tmp_path / "lossy", ("--title", "Customers"))

    assert done.returncode == 1
    assert fault in done.stderr
    assert "--capture-quality high" in done.stderr


@pytest.mark.parametrize("how", ["path", "link"])
def test_a_recording_cannot_reach_files_outside_its_folder(recording, tmp_path, how):
    outside = (recording / "screenshots/0001_after.png").rename(tmp_path / "outside.png")
    if how == "link":
        (recording / "screenshots/0001_after.png").symlink_to(outside)
    for file in recording.glob("*.ndjson") if how == "path" else ():
        file.write_text(
            file.read_text().replace("screenshots/0001_after.png", json.dumps(str(outside))[1:-1])
        )

    done, _ = replay(recording, ("--title", "Customers"))

    assert done.returncode == 1
    assert {"path": "is missing", "link": "leads out of the recording's folder"}[how] in done.stderr


def test_without_a_tree_a_control_is_found_by_its_picture(desk, start, tmp_path):
    record_form(desk, start, tmp_path / "bare", [("click", "save")])
    for name in ("uia.ndjson", "session.ndjson"):
        (tmp_path / "bare" / name).unlink()
    form = desk.open_form("--variant", "moved-40")
    # The button's neighbours have stayed, so only a picture of little more than the button matches.
    done, [step] = replay(tmp_path / "bare", form.target, *BRIEF)

    assert (done.returncode, step["foundBy"]) == (4, "picture")
    form.wait_for(active="confirm")


def test_the_library_replays_by_its_arguments_and_its_settings(desk, start, tmp_path):
    record_form(desk, start, folder := tmp_path / "tick", MOVES[:1])
    (settings := tmp_path / "lax.toml").write_text("tolerance = 12")

    def verdict(**options):
        form = desk.open_form("--variant", "moved-12")
        played = uicaliper.replay(folder, uicaliper.find_window(hwnd=form.hwnd), config=settings, **options)
        form.close()
        return played.passed, [finding.dx for finding in played.steps[0].comparison.findings]

    assert verdict() == (True, [])
    assert verdict(mode="refactor", timeout_s=2) == (False, [12])


def test_mousepad_replays_with_a_menu_a_drag_and_its_closing(desk, spawn, start, tmp_path):
    def open_mousepad():
        process = spawn("mousepad", "--disable-server", stderr=subprocess.DEVNULL)
        window = wait_until(
            lambda: [w for w in uicaliper.list_windows() if w.pid == process.pid], "mousepad"
        )[0]
        desk.activate(window.handle)
        return process, window, ("--pid", process.pid)

    process, window, target = open_mousepad()
    rect, folder = window.rect, tmp_path / "notes"

    def open_edit_menu():
        desk.click(rect.x + 60, rect.y + 32)
        wait_until(lambda: "Undo" in latest_controls(folder), "the menu")

    def close_edit_menu():
        desk.press("Escape")
        wait_until(lambda: not has("Edit", "selected")(latest_controls(folder)), "the menu to close")

    def quit_unsaved():
        desk.press("Ctrl+Q")
        wait_until(lambda: "Cancel" in latest_controls(folder), "the question")

    actions = [
        lambda: type_into(window.handle, "Hello 日本語"),
        lambda: desk.press("Enter"),
        lambda: desk.drag((rect.x + 5, rect.y + 58), (rect.x + 40, rect.y + 58)),
        open_edit_menu,
        close_edit_menu,
        quit_unsaved,
        lambda: xdotool("key", "alt+d"),
    ]
    record(start, folder, target, actions, closes=True)
    process.wait(DEADLINE_S)
    process, _, target = open_mousepad()

    done, steps = replay(folder, target)

    assert (verdicts(steps), len(steps), done.returncode) == ([], 7, 0), done.stderr
    assert process.wait(DEADLINE_S) == 0


def test_a_secret_recorded_against_the_wrong_field_still_goes_to_the_password_field(desk, recording):
    """As when the recorder's tree lagged behind a Tab."""
    lines = parse_lines((recording / "session.ndjson").read_text())
    [name], [secret] = having(lines, seq=3), having(lines, seq=5)
    secret["target"] = name["target"]
    (recording / "session.ndjson").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert uicaliper.load_recording(recording, include_noise=True).steps[4].target.name == "Customer name"
    form = desk.open_form("--variant", "no-save")

    replay(recording, form.target, "--timeout", 0.5)

    assert (form.state["name"], form.state["passwordLength"]) == (CUSTOMER, len(SECRET))
