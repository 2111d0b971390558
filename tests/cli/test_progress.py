"""Long work says how far it has come."""

import io
import shutil
import sys
from pathlib import Path

import pytest

from uicaliper.cli import progress
from uicaliper.cli.main import main

SAMPLES = Path(__file__).parents[1] / "samples" / "release-0.1.0"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "samples", ignore=shutil.ignore_patterns("*.toml")))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("report recording", "0/2 steps put into the report"),
        ("export recording --title Form", "1/2 steps exported"),
        ("approve old new --all", "0/1 screens checked"),
        ("verify old new --html r.html", "0/1 screens put into the report"),
    ],
)
def test_a_terminal_gets_a_bar_that_is_erased(monkeypatch, command, words):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())

    main(command.split())

    drawn = [part for part in terminal.getvalue().split("\r") if part]
    last = max(at for at, part in enumerate(drawn) if part.startswith("["))
    assert any(words in part for part in drawn)
    assert drawn[last + 1] == " " * len(drawn[last].rstrip())


@pytest.mark.parametrize(("every_s", "flags", "count"), [(0, [], 1), (0, ["--quiet"], 0), (3600, [], 0)])
def test_a_log_gets_a_line_only_after_a_long_silence(monkeypatch, capsys, every_s, flags, count):
    monkeypatch.setattr(progress, "_LOG_S", every_s)

    main(["report", "recording", *flags])

    assert capsys.readouterr().err.count("] 1/2 steps put into the report\n") == count
