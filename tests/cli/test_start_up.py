"""A command loads only what it needs, and starts no idle threads."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.verify.drawing import Screen

SAMPLE = Path(__file__).parents[1] / "samples/recording-v1"
HEAVY = {
    "numpy",
    "PIL",
    "cv2",
    "kornia_rs",
    "psutil",
    "Xlib",
    "dbus_fast",
    "jinja2",
    "xlsxwriter",
    "yaml",
    "mcp",
}
# Each of these takes longer to load than an unchanged screen takes to check.
SLOW = {"hashlib", "subprocess", "multiprocessing", "asyncio", "tempfile"}
_COMMAND = """
import os, sys
from uicaliper.cli.main import main
try:
    assert main(sys.argv[1:]) == 0
finally:
    {then}
"""


def after_command(*words, then, **options):
    argv = [sys.executable, "-c", _COMMAND.format(then=then), *words]
    printed = subprocess.run(argv, capture_output=True, text=True, check=True, **options).stdout
    return printed.splitlines()[-1].split()


def loaded_by(*words, **options):
    return set(after_command(*words, then="print(); print(*sys.modules)", **options))


@pytest.fixture(autouse=True)
def screens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        monkeypatch.delenv(name, raising=False)
    for folder in ("old", "new"):
        Path(folder).mkdir()
    Screen().draw().save("old/a.png")
    shutil.copy("old/a.png", "new")


def test_the_help_and_so_the_flags_of_every_command_need_nothing_heavy():
    loaded = loaded_by("--help")

    assert "uicaliper.cli.commands.read" in loaded
    assert not loaded & HEAVY


def test_aggregate_needs_nothing_heavy():
    with (SAMPLE / "record.ndjson").open() as events:
        assert not loaded_by("aggregate", stdin=events) & (HEAVY | SLOW)


def test_an_unchanged_screen_needs_nothing_heavy():
    assert not loaded_by("verify", "old/a.png", "new/a.png") & (HEAVY | SLOW)


def test_an_unchanged_folder_needs_nothing_heavy():
    assert not loaded_by("verify", "old", "new") & HEAVY


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_numpy_and_opencv_start_no_threads():
    count = "import cv2, numpy; print(len(os.listdir('/proc/self/task')))"

    assert after_command("verify", "old/a.png", "new/a.png", then=count) == ["1"]


@pytest.mark.parametrize("own", [None, "3"])
def test_a_launched_app_gets_the_users_own_setting_of_threads(own, desktop):
    env = os.environ | ({"OPENBLAS_NUM_THREADS": own} if own else {})
    Path("app.sh").write_text('echo "${OPENBLAS_NUM_THREADS-None}" > seen; exit 1')

    run("uicaliper", "record", "--launch", "sh", "--launch-args", "app.sh", env=env)

    assert Path("seen").read_text().strip() == str(own)
