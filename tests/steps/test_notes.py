"""A tester's notes stay on their steps, whatever becomes of the steps' numbers."""

import shutil

import pytest

from tests.steps.builders import click, form, key, mouse, ndjson, session, ts
from tests.steps.schemas import validator
from tests.support.commands import ROOT, lines_of, run
from uicaliper import BadInput, load_recording, write_report
from uicaliper.files.recording import RecordingFolder
from uicaliper.steps.recordings import store_note

NOTES = ROOT / "tests" / "samples" / "notes-v1" / "notes.ndjson"


def noted(folder, **options):
    return {
        s.seq: (s.note, s.expected) for s in load_recording(folder, **options).steps if s.note or s.expected
    }


def live_note(ms, text):
    return {"type": "note", "schemaVersion": 1, "ts": ts(ms), "note": text}


def make(folder, *lines, notes=()):
    (folder / "record.ndjson").write_text(ndjson(session(0, "start"), *lines), encoding="utf-8")
    (folder / "uia.ndjson").write_text(ndjson(form(0)), encoding="utf-8")
    (folder / "notes.ndjson").write_text(ndjson(*notes), encoding="utf-8")
    return RecordingFolder(folder)


def delete_step(folder, number):
    kept = [line for line in lines_of(folder / "session.ndjson") if line.get("seq") != number]
    (folder / "session.ndjson").write_text(ndjson(*kept), encoding="utf-8")


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_the_first_version_of_the_notes_opens(sample, is_rebuilt):
    shutil.copy(NOTES, sample)
    if is_rebuilt:
        (sample / "session.ndjson").unlink()

    recording = load_recording(sample)

    assert (recording.tester, recording.build, recording.test_id) == ("QA team", "2.4.1", "TC-101")
    assert recording.note == "Start with the three demo customers."
    assert noted(sample) == {9: ("Slow to open.\nSeen twice.", ""), 12: ("", "The table has 4 rows.")}
    for line in lines_of(NOTES):
        validator("notes").validate(line)


def test_a_note_made_while_recording_goes_to_the_action_before_it_and_never_to_noise(tmp_path):
    window_move = [mouse(2000, "LeftDown", 200, 60), {**mouse(2300, "LeftUp", 300, 160), "rx": 100, "ry": 10}]
    notes = [live_note(500, "first"), live_note(2500, "on F5"), live_note(3000, "on the click")]
    make(tmp_path, key(1000, "F5"), window_move, click(3000), notes=notes)

    assert load_recording(tmp_path).note == "first"
    assert noted(tmp_path) == {1: ("on F5", ""), 2: ("on the click", "")}
    assert noted(tmp_path, include_noise=True) == {1: ("on F5", ""), 3: ("on the click", "")}


def test_the_note_of_a_deleted_step_goes_to_no_other(tmp_path):
    keys = [key(1000 * n, f"F{n}") for n in (1, 2, 3)]
    files = make(tmp_path, keys, session(4000, "stop"), notes=[live_note(2500, "live")])
    write_report(tmp_path)
    store_note(files, "later", None, step=2)
    store_note(files, None, "last")

    delete_step(tmp_path, 2)

    assert noted(tmp_path) == {3: ("", "last")}
    assert [stray.note for stray in load_recording(tmp_path).stray_notes] == ["live\nlater"]
    with pytest.raises(BadInput, match="no step 2: it was deleted"):
        store_note(files, "more", None, step=2)


def test_two_keys_in_one_millisecond_keep_their_own_notes(tmp_path):
    files = make(tmp_path, key(1000, "F1"), key(1000, "F2"))

    store_note(files, "second", None, step=2)

    assert noted(tmp_path) == {2: ("second", "")}


def test_replacing_one_text_leaves_the_other_and_the_steps_file(sample):
    files = RecordingFolder(sample)
    store_note(files, "typo", "right", step=3)
    files.session.unlink()
    write_report(sample)

    store_note(files, "", None, step=3, replaces=True)

    assert noted(sample) == {3: ("", "right")}


def test_a_torn_line_costs_no_other_note_and_is_counted(sample):
    (sample / "notes.ndjson").write_text(ndjson(live_note(0, "x") | {"schemaVersion": 2}) + '{"type":"no')

    store_note(RecordingFolder(sample), "kept", None)

    assert noted(sample) == {12: ("kept", "")}
    assert load_recording(sample).unreadable_notes == 2


def test_a_note_is_not_written_through_a_link(sample, tmp_path):
    (other := tmp_path / "other").touch()
    (sample / "notes.ndjson").symlink_to(other)

    with pytest.raises(BadInput, match="is a link"):
        store_note(RecordingFolder(sample), "text", None)

    assert not other.read_bytes()


def test_the_command_says_which_step_it_was(sample):
    done = run("uicaliper", "note", sample, "--expected", "It opens", "--step", 9, "Slow", "--build", "7")
    empty = run("uicaliper", "note", sample, "--expected", " ")

    assert (done.returncode, done.stderr) == (0, "Noted for step 9: Click the Save menu item.\n")
    assert noted(sample) == {9: ("Slow", "It opens")}
    assert load_recording(sample).build == "7"
    assert empty.returncode == 1
    assert "nothing to add" in empty.stderr
