import os
import subprocess
from pathlib import Path

import pytest

from tests.support.screens import Form


@pytest.fixture
def git(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # or it would change the settings of the project's own repository
    for variable in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"):
        monkeypatch.setenv(variable, os.devnull)

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], encoding="utf-8")

    git("init", "--quiet")
    for key, value in (("user.name", "QA"), ("user.email", "qa@example.com"), ("core.quotePath", "false")):
        git("config", key, value)
    return git


@pytest.fixture
def folders(cli):
    """`old` and `new`, with a screen of every outcome."""
    changes = {
        "same.png": {},
        "moved.png": {"save_dx": 12},
        "theme/a.png": {"paper": "#F4F0F0"},
        "theme/注文.png": {"paper": "#F4F0F0"},
        "broken.png": {},
    }
    for name, change in changes.items():
        Form().save(Path("old", name))
        Form(**change).save(Path("new", name))
    Path("new/broken.png").write_bytes(Path("new/broken.png").read_bytes()[:200])
    Form().save(Path("old/gone.png"))
    Form().save(Path("new/added.png"))
    Path("new/notes.txt").write_text("not a screen")
    Path("new/._same.png").write_text("what macOS leaves in archives")
