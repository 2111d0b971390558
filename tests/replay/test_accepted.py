"""Snapshots that were accepted by an earlier release still open."""

import shutil

import pytest
from PIL import Image

from tests.support.commands import ROOT
from uicaliper.replay.plan import plan_replay

SAMPLES = ROOT / "tests" / "samples"


@pytest.mark.parametrize("utc", ["Z", "+00:00"])
def test_version_1_replaces_the_shot_of_its_step_alone(utc, tmp_path, monkeypatch):
    folder = shutil.copytree(SAMPLES / "recording-v1", tmp_path / "recording")
    shutil.copytree(SAMPLES / "accepted-v1", folder / "accepted")
    index = folder / "accepted" / "steps.json"
    index.write_text(index.read_text("utf-8").replace('Z"', f'{utc}"'), "utf-8")
    monkeypatch.setenv("UICALIPER_SECRET_PASSWORD", "x")

    first, second, *_ = plan_replay(folder).steps

    [(path, scene, *_)] = second.after
    with Image.open(path) as image:
        assert (path.name, image.size) == ("step-002.png", (scene.rect.w, scene.rect.h))
    assert [node.name for node in scene.tree.walk()] == ["Customers", "Total credit: 1,600"]
    assert [change.new for change in second.change.changed] == ["Total credit: 1,600"]
    assert first.after[0].path.parent.name == "screenshots"
