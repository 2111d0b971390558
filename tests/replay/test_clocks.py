"""A date or time that was the clock's and is the clock's now is the same text. Nothing else is."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from tests.ocr.drawing import SANS, Sheet, font_of
from tests.replay.builders import node, window
from uicaliper import Frame
from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.steps import Step, StepInput, StepTarget
from uicaliper.replay.clocks.in_pixels import caption_as_now, clock_boxes
from uicaliper.replay.clocks.in_trees import diff_as_now, line_as_now, tree_as_now
from uicaliper.replay.clocks.log import ClockLog
from uicaliper.replay.clocks.rule import Clocks, SameTime, clock_notes
from uicaliper.replay.judge_tree import differences, missed_changes
from uicaliper.replay.plan_script import ScriptLine
from uicaliper.replay.results import Timeline, WindowState
from uicaliper.steps.tree_diff import diff_trees

THEN = datetime.fromisoformat("2026-12-30T09:58:07.250+00:00")
NOW = datetime.fromisoformat("2027-03-05T22:41:36.875+00:00")


def run(start, pace_s, offset=0):
    """Of eight steps, the first at `start`."""
    at = round(start.timestamp() * 1000)
    inputs = tuple((step, at + 1000 * pace_s * step) for step in range(8))
    return Timeline(started=at - 2000, inputs=inputs, until=at + 8000 * pace_s, utc_offset=offset)


CLOCKS = Clocks(run(THEN, 20), run(NOW, 4))


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S,%f", "%Y-%m-%dT%H:%M:%S%z", "%m/%d/%Y %I:%M %p",
        "%m/%d/%y", "%d/%m/%Y %H:%M", "%d.%m.%Y, %H.%M.%S", "%d-%b-%y", "%d %b %Y %H:%M:%S", "%A, %B %d, %Y",
        "%a %b %d %H:%M:%S UTC %Y", "%a, %d %b %Y %H:%M:%S %z", "%H:%M", "%I:%M:%S %p", "%B %Y", "%b %d", "%A",
        "%Y年%m月%d日 %H時%M分", "%m/%d %H:%M", "report_%Y%m%d_%H%M%S.csv - Editor", "backup-%Y-%m-%d-%H-%M-%S",
        "Saved 3 rows at %H:%M on %d %B, due 2020-01-01", "%H:%M:%S 3/4 done",
    ],
)  # fmt: skip
def test_the_usual_formats_are_known(form):
    assert CLOCKS.same(THEN.strftime(form), NOW.strftime(form))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("12/30/26 9:58 AM", "3/5/27 10:41 PM"),
        ("Wed Dec 30 09:58:07 2026", "Fri Mar  5 22:41:36 2027"),
        ("December 30th, 2026 at 9:58 a.m.", "March 5th, 2027 at 10:41 p.m."),
        ("Mittwoch, 30. Dezember 2026", "Freitag, 5. März 2027"),
        ("2026年12月30日(水) 午前9:58", "2027年3月5日(金) 午後10:41"),
        ("令和8年12月30日 水曜日", "令和9年3月5日 金曜日"),
        ("30 Dec 2026 09:5…", "05 Mar 2027 22:…"),
        ("2026-12-…", "2027-03-…"),
        ("18:58", "07:41"),  # the app is in Tokyo, and we are not
        ("15:28:07", "04:11:36"),
    ],
)
def test_so_are_other_spellings_cut_texts_and_zones(old, new):
    assert CLOCKS.same(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2026-12-30", "2027-03-06"),
        ("2026-12-30", "2027-03-04"),
        ("2026-12-30 09:58", "2027-03-05 23:41"),
        ("2026-12-30 09:58", "2027-03-04 22:41"),
        ("2026-12-30 09:58", "2026-12-30 22:41"),  # the date stayed behind
        ("Wed 30 Dec 2026", "Wed 05 Mar 2027"),
        ("09:58 AM", "10:41 AM"),
        ("30 Dec 2026 09…", "05 Mar 2027 21…"),
        ("2020-01-01", "2027-03-05"),
        ("2026-12-31", "2027-03-06"),  # tomorrow is not the clock's
        ("2026-12-30", "05/03/2027"),
        ("30/12/2026", "03/05/2027"),
        ("30/12/2026", "05/03/27"),
        ("30 Dec 2026", "05 March 2027"),
        ("30 Dec 2026", "05 MAR 2027"),
        ("09:58", "22:41:36"),
        ("09:58", "10:41 PM"),
        ("09:58 total 1830", "22:41 total 1831"),
        ("Saved 09:58", "Failed 22:41"),
        ("Saved at 09:58", "Savedat 22:41"),
        ("00:12", "00:15"),
        ("1:09:58", "1:22:41"),
        ("12/30", "3/5"),
        ("9.58", "22.41"),
        ("2026", "2027"),
        ("30", "5"),
    ],
)
def test_anything_else_differs(old, new):
    assert not CLOCKS.same(old, new)


def test_a_time_must_be_that_of_the_like_step():
    def at(start, seconds):
        return f"{start + timedelta(seconds=seconds):%H:%M:%S}"

    assert CLOCKS.same(at(THEN, 2 * 20 + 10), at(NOW, 2 * 4 + 1))
    assert CLOCKS.same(at(THEN, -40), at(NOW, -9))  # as each app started
    assert not CLOCKS.same(at(THEN, 7 * 20 + 10), at(NOW, 1))  # a clock that has stopped
    assert not CLOCKS.same(at(THEN, 9 * 20), at(NOW, 9 * 4))  # the future


def test_the_replay_may_be_in_another_zone():
    clocks = Clocks(run(THEN, 20, offset=-300), run(NOW, 4, offset=540))
    assert clocks.same("2026-12-30 04:58 EST", "2027-03-06 07:41 JST")
    assert clocks.same("2026-12-30T04:58:07-05:00", "2027-03-06T07:41:36+09:00")
    assert clocks.same("2026-12-30", "2027-03-06")
    assert clocks.same("09:58", "22:41")  # an app that keeps UTC
    assert not clocks.same("04:58", "08:41")
    assert not clocks.same("09:58 UTC", "22:41 JST")


def test_the_log_sets_the_recorded_steps_against_the_present():
    at = round(THEN.timestamp() * 1000)
    log = ClockLog(at - 2000, utc_offset=60)
    log.begin_step(ScriptLine(step=Step(seq=1, ts=THEN.isoformat(), type="Click"), ended_at=at, watched_s=5))
    now = f"{datetime.now():%d.%m.%Y %H:%M:%S}"
    assert log.clocks().same("30.12.2026 10:58:11", now)
    assert not log.clocks().same("30.12.2026 10:58:31", now)
    assert not log.clocks(accepted=log.timeline()).same("30.12.2026 10:58:11", now)


def test_the_note_quotes_the_times_alone_and_no_secret():
    times = CLOCKS.same("hunter2 at 09:58, 2026-12-30", "hunter2 at 22:41, 2027-03-05")
    [note] = clock_notes(times, [])
    assert note.endswith(": “09:58, 2026-12-30”, now “22:41, 2027-03-05”.")
    assert "2027" not in clock_notes(times, ["2027"])[0]
    assert clock_notes([], []) == ()


def ledger(*texts):
    return window(*(node("Text", text, (10, 20 * row, 200, 18)) for row, text in enumerate(texts)))


def test_trees_agree_on_the_clock_and_on_nothing_else():
    recorded = ledger("Sent 09:58:08", "Total 12", "2026-12-30", "2026-12-31")
    live = ledger("Sent 22:41:37", "Total 13", "2027-03-05", "2027-03-05")
    agreed, times = tree_as_now(recorded, live, CLOCKS)
    assert [n.name for n in agreed.children] == ["Sent 22:41:37", "Total 12", "2027-03-05", "2026-12-31"]
    assert [(time.old, time.control.y) for time in times] == [("09:58:08", 0), ("2026-12-30", 40)]
    assert not list(differences(tree_as_now(ledger("09:58"), ledger("22:41"), CLOCKS)[0], ledger("22:41")))


@pytest.mark.parametrize(("shown", "faults"), [("22:41:37", 0), ("23:41:37", 2)])
def test_a_recorded_change_is_met_by_the_live_time(shown, faults):
    def app(time=None):
        log = "an old line\n" * 60 + (f"{time} sent" if time else "")
        rows = [node("ListItem", f"Sent {time}", (0, 0, 90, 18))] if time else []
        return window(
            node("List", "", (0, 0, 99, 99), *rows), node("Edit", "Log", (0, 99, 99, 99), value=log)
        )

    recorded, live = app("09:58:08"), app(shown)
    change = diff_as_now(diff_trees(app(), recorded), app(), live, CLOCKS, recorded)
    assert len(list(missed_changes(change, app(), live))) == faults


def test_a_control_that_is_named_by_the_clock_gets_its_live_name():
    then = ledger("09:58:08", "09:58:09")
    target = StepTarget(source="UIA", name="09:58:09", control_type="Text", rect=then.children[1].rect)
    line = ScriptLine(step=Step(seq=1, ts="", type="Click", target=target), tree_before=then)
    assert line_as_now(line, ledger("22:41:37", "22:41:38"), CLOCKS).step.target.name == "22:41:38"


def status_bar(text, beside="Ready", ink="black", selected="", gap=20):
    sheet = Sheet(420, 70)
    if selected:
        start, font = text.index(selected), font_of(SANS, 13)
        left, right = (10 + font.getlength(text[:end]) for end in (start, start + len(selected)))
    box = sheet.write(10, 40, text, ink=ink)
    if selected:
        part = Sheet(420, 70, paper="#308CC6")
        part.write(10, 40, text, ink="white")
        sheet.image.paste(part.image.crop((round(left), 26, round(right), 45)), (round(left), 26))
    sheet.button(box.right + gap, 40, beside, width=46)
    return sheet.pixels


def left_over(old, new, in_tree=()):
    found = [box for time in clock_boxes(old, new, CLOCKS, in_tree) for box in time.boxes]
    return bool(((old != new).any(axis=2) & ~boxes.covered(found, old.shape)).any())


@pytest.mark.slow
def test_pixels_are_excused_only_for_the_clock_and_what_it_pushed():
    old = status_bar("Saved 9:58 AM, 12 rows")
    assert not left_over(old, status_bar("Saved 10:41 PM, 12 rows"))
    assert not left_over(*(status_bar(f"Saved {time}", gap=3) for time in ("9:58 AM", "10:41 PM")))
    assert left_over(old, status_bar("Saved 10:41 PM, 13 rows"))
    assert left_over(old, status_bar("Saved 11:41 PM, 12 rows"))
    assert left_over(old, status_bar("Saved 10:41 PM, 12 rows", beside="Failed"))
    assert left_over(old, status_bar("Saved 10:41 PM, 12 rows", ink="#C00000"))


@pytest.mark.slow
def test_a_time_is_read_though_it_is_cut_off_or_partly_selected():
    assert not left_over(status_bar("30 Dec 2026 09:…"), status_bar("05 Mar 2027 22:…"))
    old = status_bar("30/12/2026 09:58", selected="2026")
    assert not left_over(old, status_bar("05/03/2027 22:41", selected="2027"))
    assert left_over(old, status_bar("05/03/2028 22:41", selected="2028"))


@pytest.mark.slow
def test_the_tree_stands_in_for_a_time_that_cannot_be_read():
    old, new = np.full((2, 100, 200, 3), 255, np.uint8)
    old[20:30, 20:60:3] = new[20:30, 21:60:3] = 0
    assert left_over(old, new)
    assert not left_over(old, new, [SameTime("09:58", "22:41", control=Rect(10, 15, 90, 20))])


@pytest.mark.slow
@pytest.mark.parametrize(("shown", "wanted"), [("Sent 22:41", "Sent 22:41"), ("Sent 23:41", "Sent 09:58")])
def test_a_caption_that_holds_the_clocks_time_is_looked_for_with_the_live_one(shown, wanted):
    pixels, whole = status_bar(shown), Rect(0, 0, 420, 70)
    state = WindowState(Frame(pixels=np.dstack([pixels, pixels[..., 0]]), rect=whole, at=0), None, whole)
    target = StepTarget(source="coordinate_only", text="Sent 09:58", text_rect=Rect(110, 130, 70, 10))
    step = Step(seq=1, ts="", type="Click", target=target, input=StepInput(sx=120, sy=135, rx=20, ry=35))
    assert caption_as_now(ScriptLine(step=step), state, CLOCKS).step.target.text == wanted


def test_equal_pictures_are_not_read(monkeypatch):
    monkeypatch.delattr("uicaliper.ocr.read.read_lines")
    assert clock_boxes(status_bar("09:58"), status_bar("09:58"), CLOCKS) == []


def test_a_stamp_of_the_first_step_may_not_be_minutes_old_now():
    stale = NOW - timedelta(minutes=2)

    assert not CLOCKS.same(THEN.strftime("%H:%M:%S"), stale.strftime("%H:%M:%S"))
    assert CLOCKS.same((THEN - timedelta(minutes=2)).strftime("%H:%M:%S"), stale.strftime("%H:%M:%S"))
