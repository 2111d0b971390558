"""A step after which only the caret changed has the shot of the step before it."""

import shutil

import numpy as np
from PIL import Image

from tests.support.commands import ROOT
from uicaliper.model.settings import Rules
from uicaliper.replay.plan import plan_replay
from uicaliper.verify.check import check


def test_the_caret_of_the_field_that_tab_left_is_no_change(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "tests/samples/recording-v1", tmp_path / "recording")
    for path in (folder / "record.ndjson", folder / "session.ndjson"):
        path.write_text(path.read_text("utf-8").replace("0004_after", "0003_after"), "utf-8")
    monkeypatch.setenv("UICALIPER_SECRET_PASSWORD", "x")
    typing, tab = plan_replay(folder).steps[2:4]
    path, scene, *_ = typing.after[0]
    [field] = (node for node in scene.tree.walk() if "focused" in node.states and node.value)
    live = np.array(Image.open(path).convert("RGB"))
    recorded, x, y = live.copy(), field.rect.right - scene.rect.x - 20, field.rect.y - scene.rect.y + 4
    recorded[y : y + 14, x] ^= 255

    scenes = [(shot.scene, tab.after[0].scene) for shot in tab.after if shot.scene.tree]
    verdicts = [check(recorded, live, Rules(), name="tab", scenes=pair).verdict for pair in scenes]

    assert (tab.line.step.description, tab.after[0].path) == ("Press Tab in Customer name", path)
    assert (verdicts[0], verdicts[-1]) == ("fail", "pass")
