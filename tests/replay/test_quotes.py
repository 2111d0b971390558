"""A step's result quotes its pictures once it is final, and never after a secret was typed."""

import itertools

import numpy as np
import pytest
from PIL import Image

from tests.replay.test_unchecked import LINE
from tests.steps.drawn import Drawing
from tests.support.screens import SIZE, Form
from uicaliper.model.findings import Criteria, Waiver
from uicaliper.model.frame import Frame
from uicaliper.model.geometry import Rect
from uicaliper.model.scene import Scene
from uicaliper.model.settings import Rules
from uicaliper.replay.judge_step import StepJudge
from uicaliper.replay.plan import PlannedStep
from uicaliper.replay.plan_shots import ShotWithScene
from uicaliper.replay.results import WindowState
from uicaliper.replay.secrets import TypedSecret, TypedSecrets
from uicaliper.replay.secrets_in_pixels import RepeatedSecrets

WINDOW = Rect(0, 0, *SIZE)


@pytest.fixture
def judged(tmp_path):
    """The result while the step is waited for, and the final one."""

    def judge(form, typed=(), waivers=()):
        Form().save(path := tmp_path / "after.png")
        shot = ShotWithScene(path, Scene(rect=WINDOW))
        pixels = np.array(Image.merge("RGB", form.image.split()[::-1]).convert("RGBA"))
        state = WindowState(Frame(pixels=pixels, rect=WINDOW, at=0), None, WINDOW)
        planned = PlannedStep(LINE, "step", [], [shot], None, None)
        step = StepJudge(planned, Rules(Criteria("migration"), waivers=waivers), state, TypedSecrets(typed))
        return (result := step.judge(state)), step.with_quotes(result, shot, state)

    return judge


def test_only_the_final_result_is_quoted(judged):
    waiting, final = judged(Form(total="Total: 9,000"))

    assert '"' not in waiting.findings[0].message
    assert final.findings[0].message == 'Text changed from "Total: 1,000" to "Total: 9,000"'


def test_nothing_is_quoted_after_a_secret(judged):
    _, final = judged(Form(typed="swordfish"), typed=[TypedSecret("my swordfish", None, ())])

    assert final.findings
    assert "swordfish" not in repr(final)


def test_a_waiver_that_names_a_text_holds_while_the_step_is_waited_for(judged):
    waiver = Waiver(screen="*", reason="The new grid", axis="horizontal_x", text="Save", dx=12)

    assert judged(Form(save_dx=12), waivers=(waiver,))[0].passed


def test_a_line_that_repeats_a_secret_is_covered_for_as_long_as_it_shows():
    def showing(*texts):
        drawing = Drawing()
        for row, text in enumerate(texts):
            drawing.text(text, 20, 100 + 60 * row)
        whole = drawing.picture().whole
        pixels = np.dstack([drawing.pixels[..., ::-1], np.full((whole.h, whole.w), 255, np.uint8)])
        return WindowState(Frame(pixels=pixels, rect=whole, at=0), None, whole)

    echo, finder = "Bad login Zx9hunter77", RepeatedSecrets()
    states = [showing(), showing(echo), showing(echo, "Try again"), showing("Welcome")]

    found = [finder.boxes(before, after, ["Zx9hunter77"]) for before, after in itertools.pairwise(states)]

    assert [[box.contains(130, 100) for box in boxes] for boxes in found] == [[True], [True], []]
