"""A secret that is given to one recording of a suite."""

import shutil

import pytest

from tests.support.commands import ROOT
from uicaliper.model.errors import BadInput
from uicaliper.replay.plan import plan_replay
from uicaliper.replay.step_range import own_variable

SHARED, OWN = "UICALIPER_SECRET_PASSWORD", "UICALIPER_SECRET_SIGN_IN__PASSWORD"


def test_the_variable_that_names_the_folder_wins_even_if_it_is_empty(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "tests/samples/recording-v1", tmp_path / "sign-in")
    with pytest.raises(BadInput, match=f"{SHARED} for step 5 ") as refusal:
        plan_replay(folder)
    assert str(refusal.value).count("UICALIPER_SECRET_") == 1

    monkeypatch.setenv(SHARED, "of another")
    monkeypatch.setenv(OWN, "its own")
    assert plan_replay(folder).secrets == {SHARED: "its own"}

    monkeypatch.setenv(OWN, "")  # what CI gives for a secret that nobody has stored
    with pytest.raises(BadInput, match=f"variable {OWN} for step 5"):
        plan_replay(folder)


def test_folders_with_names_in_another_script_get_variables_of_their_own():
    names = {own_variable(SHARED, folder) for folder in ("ログイン", "管理者", "1-ログイン", "1-管理者")}

    assert len(names) == 4
    assert all(name.isascii() and name.isidentifier() for name in names)
