"""`session` reads its terminal only when that is its own."""

import os
import subprocess
import sys

import pytest

from tests.support.waiting import DEADLINE_S

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs a terminal device")]

PROBE = "from uicaliper.cli.terminal_notes import _owns_terminal; print(_owns_terminal())"


def test_the_terminal_is_left_to_a_script_and_to_the_shell(tmp_path):
    (tmp_path / "probe.py").write_text(PROBE)
    probe = f"{sys.executable} probe.py session --title x"
    commands = {
        probe: True,
        f"timeout --foreground 60 {probe}": True,
        f"{probe} < /dev/null": False,
        f"{probe} & wait": False,
        f"sh -c '{probe}; true'": False,
    }
    ours, theirs = os.openpty()
    shell = "setsid", "--ctty", "bash", "-mc", "\n".join([*commands, "true"])  # -m: as at a prompt

    with os.fdopen(ours, "rb"), os.fdopen(theirs, "rb"):
        said = subprocess.check_output(shell, stdin=theirs, stderr=theirs, cwd=tmp_path, timeout=DEADLINE_S)

    assert said.decode().split() == list(map(str, commands.values()))
