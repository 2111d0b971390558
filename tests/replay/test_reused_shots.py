"""A step after which only the caret changed has the shot of the step before it."""

import shutil

import numpy as np
import pytest
from PIL import Image

from tests.support.commands import ROOT
from uicaliper import Frame
from uicaliper.model.settings import Rules
from uicaliper.replay.judge_motion import LiveMotion
from uicaliper.replay.judge_picture import Leeway
from uicaliper.replay.judge_repeats import KnownFaults
from uicaliper.replay.judge_step import StepJudge
from uicaliper.replay.plan import plan_replay
from uicaliper.replay.results import WindowState
from uicaliper.replay.secrets import TypedSecrets
from uicaliper.verify.check import check

SAVE, NAME = ("Button", "Save"), ("Edit", "Customer name")


class CustomerRun:
    """Typing and Tab have one shot, which caught the caret on in the field that Tab then left."""

    def __init__(self, folder):
        for path in (folder / "record.ndjson", folder / "session.ndjson"):
            path.write_text(path.read_text("utf-8").replace("0004_after", "0003_after"), "utf-8")
        self.click, _, typing, self.tab = plan_replay(folder).steps[:4]
        path, self._scene, *_ = typing.after[0]
        assert (self.tab.line.step.description, self.tab.after[0].path) == (
            "Press Tab in Customer name",
            path,
        )
        self._known, self.live = KnownFaults(), typing.after[0].pixels().copy()
        self.recorded, field = self.live.copy(), self._place_of(NAME)
        self.recorded[field.y + 4 : field.y + 18, field.right - 20] ^= 255
        Image.fromarray(self.recorded).save(path)

    def faults_of(self, step, *spoilt):
        """The controls that the step fails for, when these are painted over."""
        rgb, rect = (self.live if step is self.tab else step.after[0].pixels()).copy(), self._scene.rect
        for control in spoilt:
            rgb[self._place_of(control).inset(4).slices] = 200, 0, 0
        frame = Frame(pixels=np.pad(rgb[..., ::-1], [(0, 0), (0, 0), (0, 1)]), rect=rect, at=0)
        live = WindowState(frame, step.line.tree_after, rect)
        judge = StepJudge(step, Rules(), live, TypedSecrets(), Leeway(LiveMotion(), self._known))
        result = judge.by_shots(step.after, live)
        self._known.add(step.line.step.seq, result.findings, judge.pictures(step.after[0], live))
        assert result.passed == (not result.findings)
        return {(finding.element.control_type, finding.element.name) for finding in result.findings}

    def _place_of(self, control):
        [node] = (node for node in self._scene.tree.walk() if (node.control_type, node.name) == control)
        return node.rect.moved(-self._scene.rect.x, -self._scene.rect.y)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("UICALIPER_SECRET_PASSWORD", "x")
    return CustomerRun(shutil.copytree(ROOT / "tests/samples/recording-v1", tmp_path / "recording"))


def test_the_caret_of_the_field_that_tab_left_is_no_change(run):
    scenes = [(shot.scene, run.tab.after[0].scene) for shot in run.tab.after if shot.scene.tree]
    verdicts = [check(run.recorded, run.live, Rules(), name="tab", scenes=pair).verdict for pair in scenes]

    assert (verdicts[0], verdicts[-1]) == ("fail", "pass")
    assert run.faults_of(run.tab) == set()


def test_that_caret_is_no_fault_once_an_earlier_step_has_failed(run):
    assert (run.faults_of(run.click, SAVE), run.faults_of(run.tab, SAVE)) == ({SAVE}, set())


def test_that_caret_is_not_listed_beside_a_fault_of_its_own_step(run):
    assert run.faults_of(run.tab, SAVE) == {SAVE}


def test_a_new_fault_in_that_field_is_found_after_an_earlier_one(run):
    assert (run.faults_of(run.click, SAVE), run.faults_of(run.tab, SAVE, NAME)) == ({SAVE}, {NAME})
