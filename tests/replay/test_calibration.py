"""What calibration stores, what that lets pass, and what it refuses. From drawn pictures and literal trees."""

import io
import json
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import uicaliper
from tests.replay.builders import control
from tests.replay.sessions import record, replay
from tests.support.commands import ROOT, run
from tests.support.waiting import DEADLINE_S, wait_until
from uicaliper import BadInput, Frame, Rect, Step, StepResult
from uicaliper.model.boxes import as_box
from uicaliper.model.events import to_ts
from uicaliper.model.findings import Criteria
from uicaliper.model.scene import Scene
from uicaliper.model.settings import Config, Rules
from uicaliper.model.steps import StepTarget
from uicaliper.model.text_lines import TextLine, Word
from uicaliper.replay.calibration import keep_through_update, store, what_varied
from uicaliper.replay.judge_step import StepJudge
from uicaliper.replay.plan import PlannedStep
from uicaliper.replay.plan_script import ScriptLine
from uicaliper.replay.plan_shots import ShotWithScene
from uicaliper.replay.play_recording import Run
from uicaliper.replay.results import StepSnapshot, WindowState
from uicaliper.replay.secrets import TypedSecrets
from uicaliper.replay.step_loop import PlayedStep
from uicaliper.replay.varying import Varying
from uicaliper.replay.varying_file import Calibration
from uicaliper.replay.varying_search import varied_texts, varied_words

SAMPLES = ROOT / "tests" / "samples"
WINDOW, LABEL = Rect(0, 0, 360, 160), Rect(10, 20, 300, 24)
FONT = ImageFont.load_default(15)


def tree_of(*texts):
    labels = (control("Text", LABEL.moved(0, 30 * row), None, text) for row, text in enumerate(texts))
    return control("Window", WINDOW, None, "Orders", *labels)


def shown(text, *, tree=False, down=0, ink="black"):
    image = Image.new("RGBA", (WINDOW.w, WINDOW.h), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((10, 100, 200, 140), outline="black")
    draw.text((20, 110), "Save and print", "black", FONT)
    draw.text((LABEL.x + 4, LABEL.y + 4 + down), text, ink, FONT)
    frame = Frame(pixels=np.array(image), rect=WINDOW, at=0)
    return WindowState(frame, tree_of(text) if tree else None, WINDOW)


def step_showing(state, path):
    Image.fromarray(state.frame.rgb).save(path)
    line = ScriptLine(step=Step(seq=1, ts=to_ts(1000), type="Click"), tree_after=state.tree)
    return PlannedStep(
        line, "step", [], [ShotWithScene(path, Scene(rect=WINDOW, tree=state.tree))], None, None
    )


def played(planned, live):
    rules = Rules(Criteria("migration", ignore=tuple(map(as_box, planned.varying.regions))))
    result = StepJudge(planned, rules, live, TypedSecrets()).judge(live)
    Image.fromarray(live.frame.rgb).save(png := io.BytesIO(), "PNG")
    snapshot = StepSnapshot(png.getvalue(), WINDOW, live.tree, None)
    return PlayedStep(
        StepResult(seq=1, description="", comparison=result), planned, snapshot, True, planned.after[0]
    )


def passes(planned, live):
    return played(planned, live).result.comparison.passed


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("UICALIPER_SECRET_PASSWORD", "x")
    return shutil.copytree(SAMPLES / "recording-v1", tmp_path / "recording")


@pytest.mark.parametrize(
    ("was", "now", "words", "same", "other"),
    [
        ("Order 12 total 1,500", "Order 97 total 1,500", ["12"], "Order 123456 total 1,500", "Order 97 total 1,600"),
        ("Order 12", "Order 97", ["12"], "Order 1,200", "Order failed"),
        ("id=a3f,sum=5", "id=77c,sum=5", ["a3f"], "id=0b,sum=5", "id=0b,sum=6"),
        ("注文12合計500円", "注文97合計500円", ["12"], "注文345合計500円", "注文97合計600円"),
        ("Took 59 s for 3", "Took 1 min 2 s for 3", ["59"], "Took 2 h 5 s for 3", "Took 59 s for 4"),
        ("Pid 7, 5 rows, 9 ms", "Pid 81, 5 rows, 10 ms", ["7", "9"], "Pid 3, 5 rows, 0.4 ms", "Pid 7, 6 rows, 9 ms"),
        ("Saved", "Saved with errors", [], "Saved", "Saved with errors"),
    ],
)  # fmt: skip
def test_in_a_tree_only_the_words_that_varied_may_differ(was, now, words, same, other):
    recorded = tree_of(was, was)
    varying = Varying(words=[varied.words for varied in varied_words(recorded, tree_of(now, was))])

    assert [one.text for one in varying.words] == words
    assert varying.as_recorded(tree_of(same, was), recorded) == recorded
    assert varying.as_recorded(tree_of(other, was), recorded) != recorded
    assert varying.as_recorded(tree_of(was, now), recorded) != recorded


def test_where_only_texts_count_no_region_hides_the_rest_of_a_label():
    recorded, chart = tree_of("4821377 = 5"), Rect(10, 100, 50, 50)
    words = [varied.words for varied in varied_words(recorded, tree_of("9041100 = 5"))]

    assert Varying([LABEL.inset(2), chart], words).regions_without_words(recorded, WINDOW) == [chart]


def test_a_control_is_found_by_its_new_name():
    recorded = tree_of("Order 12", "Order 13")
    words = [varied.words for varied in varied_words(recorded, tree_of("Order 50", "Order 13"))]
    target = StepTarget(source="UIA", name="Order 12", control_type="Text", rect=LABEL)
    line = ScriptLine(step=Step(seq=2, ts=to_ts(0), type="Click", target=target), tree_before=recorded)

    now = Varying(words_before=words).line_as_now(line, live := tree_of("Order 77", "Order 13"))

    assert (now.step.target.name, now.tree_before) == ("Order 77", live)


@pytest.mark.slow
@pytest.mark.parametrize(("second", "tree"), [("7352", False), ("90411", True)])
def test_a_number_may_change_and_grow_but_not_its_label_or_the_total_beside_it(second, tree, tmp_path):
    planned = step_showing(shown("Order 48213 total 1,500", tree=tree), tmp_path / "after.png")

    varied = what_varied(played(planned, shown(f"Order {second} total 1,500", tree=tree)), ())

    planned = planned._replace(varying=varied.varying)
    assert (varied.refusals, len(varied.varying.regions)) == ([], 1)
    assert f'"48213", now "{second}"' in varied.told[0]
    for number in ("11111", "60", "1234567"):
        assert passes(planned, shown(f"Order {number} total 1,500", tree=tree)), number
    for text in (
        "Order 77777 total 1,600",
        "Order 777777 total 1,600",
        "Offer 77777 total 1,500",
        "Order 77777",
    ):
        assert not passes(planned, shown(text, tree=tree)), text
    assert not passes(planned, shown("Order 777777 total 1,500", tree=tree, ink="red"))
    assert what_varied(played(planned, shown("Order 5 total 1,500", tree=tree)), ()).told == ()


def test_a_total_that_was_read_as_part_of_the_number_stays_outside_its_region():
    old, new = (shown(text).frame.rgb for text in ("48213  1,500", "90411  1,500"))

    def run_together(pixels, _):
        box = Rect(*cv2.boundingRect(255 - pixels[:60, :, 0]))
        return [TextLine((Word("482131,500" if pixels is old else "904111,500", box, 1),), box)]

    [text], _ = varied_texts(old, new, [LABEL], run_together)

    assert text.region.right < LABEL.x + 4 + FONT.getlength("48213  ")


@pytest.mark.slow
@pytest.mark.parametrize(
    "live",
    [
        shown("Order 48213 failed"),
        shown("Order"),
        shown("Order 48213", down=30),
        shown("Order 48213", ink="red"),
    ],
    ids=["came", "went", "moved", "recoloured"],
)
def test_what_is_no_mere_variation_is_refused(live, tmp_path):
    assert what_varied(played(step_showing(shown("Order 48213"), tmp_path / "after.png"), live), ()).refusals


def test_a_window_that_differs_all_over_or_a_stopped_run_is_refused(tmp_path):
    planned, noisy = step_showing(shown("Order 1"), tmp_path / "after.png"), shown("")
    noisy.frame.pixels[:90, :, :3] = 0

    assert what_varied(played(planned, noisy), ()).refusals
    assert what_varied(played(planned, shown("Order 7"))._replace(can_be_accepted=False), ()).refusals


@pytest.mark.slow
def test_a_secret_is_neither_told_nor_stored(tmp_path):
    planned = step_showing(shown("Welcome hunter2", tree=True), tmp_path / "after.png")

    varied = what_varied(played(planned, shown("Welcome zq7xjv9", tree=True)), ["zq7xjv9"])

    assert not any(text in repr(varied[:2]) for text in ("hunter2", "zq7xjv9"))


@pytest.mark.slow
def test_an_update_carries_what_varies_to_its_new_place(folder, tmp_path):
    old = step_showing(shown("Order 48213 total 1,500", tree=True), tmp_path / "old.png")
    plan = Run(folder, Config()).plan._replace(steps=[old])
    step = played(old, shown("Order 90411 total 1,500", tree=True))
    store(plan, [(step, what_varied(step, ()))])
    [old] = Calibration(plan).applied_to(plan).steps
    new = step_showing(moved := shown("Order 5555555 total 1,600", tree=True, down=5), tmp_path / "new.png")
    assert Calibration(plan).applied_to(plan._replace(steps=[new])).steps[0].varying.regions == []

    keep_through_update(plan, [played(old, moved)])

    old, new = Calibration(plan).applied_to(plan._replace(steps=[old, new])).steps
    for number in ("31207", "1234321"):
        assert passes(new, shown(f"Order {number} total 1,600", tree=True, down=5))
    assert not passes(new, shown("Order 31207 total 1,500", tree=True, down=5))
    assert passes(old, shown("Order 31207 total 1,500", tree=True))


def test_version_1_applies_to_its_step_alone(folder):
    shutil.copytree(SAMPLES / "varying-v1", folder / "accepted")

    *earlier, last = Run(folder, Config()).plan.steps

    assert not any(planned.varying.regions or planned.varying.words for planned in earlier)
    [words], tree = last.varying.words, last.line.tree_after
    assert (len(last.varying.regions), any(words.is_in(node, tree) for node in tree.walk())) == (1, True)


@pytest.mark.parametrize(
    ("edit", "told"),
    [
        ({"schemaVersion": 2}, "has version 2"),
        ({"steps": 3}, "is damaged"),
        ({"steps": [{"ts": "then", "type": "Click"}]}, "is damaged"),
        ({"steps": [{"ts": to_ts(0), "type": "Click", "regions": {"0": [[-5, 0, 9, 9]]}}]}, "is damaged"),
    ],
)
def test_a_damaged_file_is_refused(edit, told, folder):
    (folder / "accepted").mkdir()
    (folder / "accepted" / "varying.json").write_text(json.dumps({"schemaVersion": 1, "steps": []} | edit))

    with pytest.raises(BadInput, match=told):
        Run(folder, Config())


@pytest.mark.skipif(sys.platform == "win32", reason="a link needs a privilege")
def test_a_link_out_of_the_folder_is_not_followed(folder, tmp_path):
    (folder / "accepted").mkdir()
    (folder / "accepted" / "varying.json").symlink_to(tmp_path / "elsewhere.json")

    with pytest.raises(BadInput, match="leads out of the recording's folder"):
        Run(folder, Config())


def test_a_calibrated_recording_passes_with_another_number(desk, spawn, start, tmp_path):
    pytest.importorskip("tkinter")
    apps = []

    def open_app(*words):
        for process in apps:
            process.terminate()
            process.wait(DEADLINE_S)
        apps.append(spawn(sys.executable, Path(__file__).with_name("tk_receipt.py"), *words))
        [window] = wait_until(
            lambda: [w for w in uicaliper.list_windows() if w.title == "Receipt"], "the app"
        )
        desk.activate(window.handle)
        return window.rect, ("--hwnd", hex(window.handle))

    rect, target = open_app("48213", "1,500")
    record(start, folder := tmp_path / "receipt", target, [lambda: desk.click(rect.x + 100, rect.y + 100)])

    calibrated = run("uicaliper", "calibrate", folder, *open_app("90411", "1,500")[1], "--timeout", 1.5)
    same, [step] = replay(folder, open_app("1234567", "1,500")[1])

    assert (calibrated.returncode, '"48213", now "90411"' in calibrated.stdout) == (0, True), calibrated
    assert (same.returncode, "`calibrate`" in step["notes"][-1]) == (0, True), same
