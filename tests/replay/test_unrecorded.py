"""Windows and texts that the recording never had. From literal trees and a listed desktop."""

from types import SimpleNamespace

import pytest

from tests.replay.builders import MIDDLE, TOP, WINDOW, control, root, state
from uicaliper import Frame, Step, Window
from uicaliper.desktop.app_watch import AppWindow
from uicaliper.model.errors import NoTree
from uicaliper.replay.judge_app import AppJudge
from uicaliper.replay.judge_app_rules import EverShown, NewWindow, ever_shown_in, judge_gone
from uicaliper.replay.judge_motion import LiveMotion
from uicaliper.replay.judge_passing import PassingStates
from uicaliper.replay.judge_picture import Leeway
from uicaliper.replay.judge_repeats import KnownFaults
from uicaliper.replay.judge_wait import ResultWait
from uicaliper.replay.plan import PlannedStep
from uicaliper.replay.plan_script import ScriptLine
from uicaliper.replay.results import WindowState


def box(text, role="Text"):
    return control("Window", WINDOW, None, "App", control(role, TOP, name=text))


@pytest.mark.parametrize(
    ("title", "tree", "differences", "kind"),
    [
        ("App", box("The disk is full"), {}, "faults"),
        ("App", box("Error, trying again…"), {}, "faults"),
        ("Error", None, {"last_at": 0}, "faults"),
        ("Error", None, {"is_certain": False}, "doubts"),
        ("App", box("Saving…"), {}, "notes"),
        ("App", box("Please wait"), {}, "notes"),
        ("App", box("error.log", "ProgressBar"), {}, "notes"),
        ("App", box("Version 2"), {"is_from_start": True}, "notes"),
        ("App", None, {}, "notes"),
    ],
)
def test_a_window_that_has_gone_fails_unless_a_slower_run_might_show_it(title, tree, differences, kind):
    usual = {"is_dialog": False, "is_certain": True, "is_from_start": False, "first_at": 0, "last_at": 1.5}

    found = judge_gone(NewWindow(title, tree=tree, **usual | differences))

    assert [name for name, said in found._asdict().items() if said] == [kind]


def listed(handle, title, *, is_dialog=False):
    return AppWindow(Window(handle=handle, title=title, process="", pid=1, rect=WINDOW), is_dialog)


def started(windows, recorded, users_own=()):
    app = SimpleNamespace(at_first=list(windows), other_windows=lambda: windows)
    judge = AppJudge(app, SimpleNamespace(timeout_s=0, no_tree=NoTree("")), (), recorded, users_own)
    judge.start()
    return judge


@pytest.mark.parametrize(("title", "faults"), [("Error", 1), ("Find", 0)])
def test_a_dialog_fails_a_hurried_step_unless_the_recording_had_it(title, faults):
    judge = started(windows := [], ever_shown_in([], ["Find"], []))
    windows.append(listed(2, title, is_dialog=True))

    assert len(judge.new_windows(patience_s=0, is_hurried=True).faults) == faults


def test_a_window_of_the_users_own_gets_only_a_note():
    judge = started([listed(2, "notes.txt")], EverShown(), users_own=[2])

    assert judge.poll() == ()
    assert judge.gone_windows() == (
        [],
        [],
        ['The app already had the window "notes.txt", which was not checked.'],
    )


def showing(text, at, *, has_tree=True):
    frame, tree, window = state(root(control("Text", MIDDLE, name=text)), (MIDDLE, text))
    return WindowState(Frame(pixels=frame.pixels, rect=WINDOW, at=at), tree if has_tree else None, window)


@pytest.mark.parametrize(
    ("text", "until", "has_tree", "said"),
    [("Bad: pw", 2, True, '"Bad: ***"'), ("Bad", 1.1, True, None), ("Step 2", 2, True, None),
     ("Bad", 2, False, "something that no picture"), ("Bad", 1.1, False, None)],
)  # fmt: skip
def test_what_stood_long_enough_to_read_is_noted(text, until, has_tree, said):
    recorded = ever_shown_in([], [], [root(control("Text", TOP, name="Step 1"))])
    before = showing("Ready", 0, has_tree=has_tree)
    passing = PassingStates(before, recorded, ["pw"])

    passing.see(showing(text, 1, has_tree=has_tree))
    passing.see(showing("Ready", until, has_tree=has_tree))

    planned = PlannedStep(ScriptLine(step=Step(seq=1, ts="", type="Click")), "", [], ["a shot"], None, None)
    unlike_the_shot = SimpleNamespace(reads_texts=False, by_shots=lambda *_: SimpleNamespace(passed=False))
    wait = ResultWait(
        planned,
        before,
        engine=None,
        judge=unlike_the_shot,
        app=None,
        passing=passing,
        leeway=Leeway(LiveMotion(), KnownFaults()),
    )

    assert [said in note for note in wait.passing_notes()] == ([True] if said else [])
