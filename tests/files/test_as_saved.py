"""Files as people type them, or as other tools write them again, say what the clean ones do."""

import json
import shutil

import pytest

from tests.support.commands import ROOT
from uicaliper.app.secrets import secret
from uicaliper.files.notes import read_notes
from uicaliper.files.recording import RecordingFolder
from uicaliper.files.settings import read_config
from uicaliper.model.errors import BadInput
from uicaliper.model.node import Node
from uicaliper.replay.plan import plan_replay, read_plan
from uicaliper.replay.target_in_tree import is_called
from uicaliper.replay.varying_file import Calibration
from uicaliper.verify.shards import read_run

SAMPLES = ROOT / "tests/samples"


def with_points(source, copy, seam=""):
    """With 12.0 for 12, as PowerShell and pandas write it."""
    lines = (
        source.read_text("utf-8").splitlines() if source.suffix == ".ndjson" else [source.read_text("utf-8")]
    )
    copy.write_text(
        "".join(f"{seam}{json.dumps(json.loads(line, parse_int=float))}\n" for line in lines), "utf-8"
    )
    return copy


@pytest.fixture
def recording(tmp_path):
    return shutil.copytree(SAMPLES / "recording-v1", tmp_path / "recording")


def test_notes_that_were_joined_and_have_points(tmp_path):
    notes = SAMPLES / "notes-v1/notes.ndjson"

    assert read_notes(with_points(notes, tmp_path / "notes", seam="\ufeff")) == (read_notes(notes)[0], 0)


def test_a_shard_with_points(tmp_path):
    shard = SAMPLES / "shards-v1/1.ndjson"

    assert read_run(with_points(shard, tmp_path / "shard")) == read_run(shard)


def test_a_calibration_with_points(recording):
    (stored := recording / "accepted/varying.json").parent.mkdir()
    with_points(clean := SAMPLES / "varying-v1/varying.json", stored)

    Calibration(read_plan(recording)).write()

    assert json.loads(stored.read_bytes(), parse_float=str) == json.loads(clean.read_bytes())


def test_an_accepted_picture_that_git_lfs_has_not_fetched(recording):
    shutil.copytree(SAMPLES / "accepted-v1", recording / "accepted")
    (recording / "accepted/step-002.png").write_text("version https://git-lfs.github.com/spec/v1\n")

    with pytest.raises(BadInput, match=r"step-002.png cannot be read.*git lfs pull"):
        read_plan(recording)


@pytest.mark.parametrize(
    ("pattern", "screen"),
    [
        ("print\\*", "print/a.png"),
        ("print\\a", "print/a.png"),
        ("9.00 AM", "9.00\N{NARROW NO-BREAK SPACE}AM.png"),
    ],
)
def test_a_screen_is_named_as_its_user_types_it(tmp_path, pattern, screen):
    (path := tmp_path / "uicaliper.toml").write_text(f"[screens.'{pattern}']\ntolerance = 1")

    assert read_config(path).rules_for(screen).criteria.tolerance_px == 1


@pytest.mark.parametrize("text", ['tolerance = "2"', 'scale = "2"', '[app]\ntimeout = "2"'])
def test_a_number_in_quotes_is_called_that(tmp_path, text):
    (path := tmp_path / "uicaliper.toml").write_text(text)

    with pytest.raises(BadInput, match="the text '2', since it has quotes"):
        read_config(path)


def test_a_secret_from_a_file_with_windows_line_ends_is_not_typed(recording, monkeypatch):
    monkeypatch.setenv("UICALIPER_SECRET_PASSWORD", "hunter2\r")

    for use in (lambda: secret("PASSWORD"), lambda: plan_replay(recording)):
        with pytest.raises(
            BadInput, match=r"^UICALIPER_SECRET_PASSWORD ends with a carriage return"
        ) as refusal:
            use()
        assert "hunter2" not in str(refusal.value)


def test_a_name_with_separate_accents_finds_its_control():
    button = Node(
        automation_id="", name="Caf\N{LATIN SMALL LETTER E WITH ACUTE}", control_type="Button", class_name=""
    )

    assert is_called(button, "Cafe\N{COMBINING ACUTE ACCENT}", None)


def test_a_recording_without_its_shots_borrows_none_from_the_one_in_the_current_folder(
    recording, monkeypatch
):
    shutil.rmtree(recording / "screenshots")
    monkeypatch.chdir(SAMPLES / "recording-v1")

    assert RecordingFolder(recording).shots().find("screenshots/0001_after.png") is None
