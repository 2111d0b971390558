"""Which folders are collected as recordings, and that nothing in them is run. No app is started."""

from pathlib import Path

import pytest

from tests.support.inner_pytest import pytest_run
from uicaliper.files.recording_signs import recording_file

START = '{"type":"session","ts":"2026-01-01T00:00:00.000Z","action":"start"}\n'
CODE = ("conftest.py", "__init__.py", "test_in.py", "tests/conftest.py", "tests/test_in.py")


@pytest.fixture
def project(cli):
    """Each Python file in its recording leaves the file `ran` if it is imported."""
    Path("uicaliper.toml").write_text('[app]\nlaunch = ["ours"]')
    Path("conftest.py").write_text("def pytest_report_collectionfinish(): return 'our conftest'")
    (recording := Path("tests/test_first")).joinpath("tests").mkdir(parents=True)
    (recording / "record.ndjson").write_text(START)
    (recording / "uicaliper.toml").write_text("not even TOML")
    for name in CODE:
        (recording / name).write_text(f"open({str(Path('ran').absolute())!r}, 'w')\ndef test_in(): pass")
    yield recording
    assert not Path("ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize("words", [[], ["tests"], ["tests/test_first/record.ndjson::test_first"]])
def test_a_recording_is_one_test_whatever_else_it_holds(project, words):
    (project / "pyproject.toml").write_text('[tool.uicaliper.app]\nlaunch = ["theirs"]')

    printed = pytest_run("--collect-only", *words)

    assert "tests/test_first/record.ndjson::test_first\n" in printed
    assert "1 test collected" in printed
    assert "our conftest" in printed
    assert "If you wrote the file, move it out" in printed


@pytest.mark.slow
def test_a_recording_that_cannot_be_played_fails_without_a_traceback(project):
    printed = pytest_run(str(project), "--showlocals")

    assert "1 failed" in printed
    assert "holds no action to play" in printed
    assert "replaying.py" not in printed


def test_without_an_app_a_named_recording_is_not_collected_and_that_is_said(project):
    Path("uicaliper.toml").unlink()

    printed = pytest_run(str(project))

    assert "no uicaliper.toml outside it has an [app]" in printed
    assert "passed" not in printed


def test_a_test_in_a_recording_is_refused(project):
    assert "Move a test out of it" in pytest_run(str(project / "tests/test_in.py"))


def test_pytests_settings_in_a_recording_are_refused(project):
    (project / "tox.ini").write_text(f"[pytest]\naddopts = --junitxml={Path('ran').absolute()}")

    assert "pytest took its settings from" in pytest_run(str(project))


def test_a_recording_with_code_is_refused_as_the_current_folder(project):
    assert "Run pytest from a folder outside it" in pytest_run(cwd=project)


@pytest.mark.parametrize("start", [".", "project"])
def test_a_recording_above_the_project_or_at_the_top_of_its_repository_changes_nothing(cli, start):
    Path("record.ndjson").write_text(START)
    Path("project").mkdir()
    Path("project/test_own.py").write_text("def test_own(): pass")

    assert "1 passed in" in pytest_run(cwd=start)


@pytest.mark.parametrize(
    ("content", "beside", "is_recording"),
    [
        (START.encode(), "other", True),
        (START.encode("utf-16"), "other", True),
        (b"", "uia.ndjson", True),
        (b'{"user": 1}', "screenshots", False),
        (b'{"session": 7, "action": "login"}', "other", False),
    ],
)
def test_a_recording_is_known_by_its_first_line_or_its_other_files(tmp_path, content, beside, is_recording):
    (tmp_path / "session.ndjson").write_bytes(content)
    (tmp_path / beside).mkdir()

    assert bool(recording_file(tmp_path)) == is_recording


@pytest.mark.slow
def test_no_recording_is_missed_under_nearer_settings_or_inside_another(cli):
    Path("editor/smoke/first/second").mkdir(parents=True)
    Path("editor/uicaliper.toml").write_text('[app]\nlaunch = ["ours"]')
    Path("editor/smoke/uicaliper.toml").write_text('mode = "refactor"')
    for folder in ("first", "first/second"):
        Path("editor/smoke", folder, "record.ndjson").write_text(START)

    assert "2 tests collected" in pytest_run("--collect-only")
