"""`export` on stored recordings."""

import shutil

import numpy as np
import pytest

from tests.support.commands import ROOT
from uicaliper.app.screen_file import read_screen

SAMPLES = ROOT / "tests/samples"


@pytest.fixture
def recording(tmp_path):
    return shutil.copytree(SAMPLES / "release-0.1.0/recording", tmp_path / "New customer (2)")


def test_the_whole_file(cli, recording):
    done = cli(
        "export", recording, "--launch", "./customers", "--launch-args", "--db 'my db'", "--title", "Cust"
    )

    assert (done.code, done.err) == (0, "")
    assert done.out == (
        '"""Recorded in Customers on 2026-12-31."""\n\n\n'
        "def test_new_customer_2(launch_app):\n"
        '    app = launch_app(["./customers", "--db", "my db"], title="Cust", screen="1920x1080")\n\n'
        '    app.type("山田", into="Customer name")\n'
        '    app.assert_text("Customer name", "山田")\n\n'
        '    app.click("Send newsletter")\n'
        '    app.assert_checked("Send newsletter")\n'
        '    app.assert_screen("New customer (2)")\n'
    )


def test_an_edited_test_is_never_replaced(cli, recording, tmp_path):
    test, export = tmp_path / "tests/test_it.py", ("export", recording, "--title", "Cust", "--out")
    assert (cli(*export, test).code, cli(*export, test).code) == (0, 0)
    test.write_text("# my work")

    refused = cli(*export, test)

    assert (refused.code, test.read_text()) == (1, "# my work")
    assert "--overwrite" in refused.err
    assert cli(*export, test, "--overwrite").code == 0
    assert 'app.assert_screen(Path(__file__).with_suffix(".png"))' in test.read_text(encoding="utf-8")


def test_a_secret_is_a_variable_and_its_field_is_painted_over(cli, tmp_path):
    shutil.copytree(SAMPLES / "recording-v1", tmp_path / "sign-in")
    shutil.copy(SAMPLES / "notes-v1/notes.ndjson", tmp_path / "sign-in")

    done = cli("export", "sign-in", "--out", "test_it.py")

    source = (tmp_path / "test_it.py").read_text(encoding="utf-8")
    assert 'app.type(secret("UICALIPER_SECRET_PASSWORD"), into="Password")' in source
    assert "    # Expected: " in source
    assert read_screen(tmp_path / "test_it.png").allowances.covered
    assert "[app] table" in done.err


def test_the_picture_of_version_1_opens():
    shot, allowances = read_screen(SAMPLES / "screen-v1/test_customer.png")

    assert shot.scene.tree.name == "Customers"
    assert shot.pixels().shape[:2] == (shot.scene.rect.h, shot.scene.rect.w)
    assert allowances.timeline.started < allowances.timeline.until


def test_what_the_recorder_masked_in_the_tree_is_painted_over(cli, tmp_path):
    folder = shutil.copytree(SAMPLES / "recording-v1", tmp_path / "sign-in")
    trees = folder / "uia.ndjson"
    trees.write_text(
        trees.read_text(encoding="utf-8").replace("Total credit", "Your password: ***"), encoding="utf-8"
    )

    done = cli("export", folder, "--out", "test_it.py")

    shot, _ = read_screen(tmp_path / "test_it.png")
    [label] = [node.rect for node in shot.scene.tree.walk() if "***" in node.name]
    assert np.ptp(shot.pixels()[label.moved(-shot.scene.rect.x, -shot.scene.rect.y).slices]) == 0
    assert "Look at it before you share it" in done.err
