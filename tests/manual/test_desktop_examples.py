"""Record through the window of `desktop --show`, and replay on the hidden desktop."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual.pages import examples, page_named
from tests.replay.sessions import actions_shot
from tests.support.commands import ROOT, lines_of, run
from tests.support.waiting import DEADLINE_S, wait_until
from uicaliper.desktop.private import private_desktop


@pytest.mark.page("desktop.md")
def test_what_is_recorded_in_the_window_replays_hidden_with_the_same_pixels(
    desktop, spawn, tmp_path, monkeypatch
):
    replay, shell, record = (shlex.split(example[0]) for example in examples(page_named("desktop.md")))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    app, log = tmp_path / "customers", tmp_path / "tests/new-customer/record.ndjson"
    app.write_text(
        f"#!/bin/sh\nexec {shlex.join([sys.executable, str(ROOT / 'examples/customer_form.py')])}\n"
    )
    app.chmod(0o755)

    with private_desktop((1400, 1000)) as outer:
        env = outer.environment()
        session = spawn(*record, env=env)
        wait_until(lambda: lines_of(log), "the recording to start")
        subprocess.run(["xdotool", "type", "Acme"], env=env, check=True)
        wait_until(lambda: actions_shot(log), "a shot")
        subprocess.run(["xdotool", "key", "alt+F4"], env=env, check=True)
        assert session.wait(DEADLINE_S) == 0

    replayed = run(*replay, "--mode", "refactor")
    assert (replayed.returncode, "Acme" in replayed.stdout, "is now" in replayed.stdout) == (
        0,
        True,
        False,
    ), replayed
    assert run(*shell, input="exit $((UICALIPER_DESKTOP + 4))").returncode == 5
