"""A job object ends a launched app with its children."""

import os
import subprocess
import sys

import psutil
import pytest

from tests.support import offspring
from tests.support.commands import run
from tests.support.waiting import wait_until
from uicaliper.desktop.family import Family

OWNER = """
import os, sys
from uicaliper.desktop.family import Family
family = Family()
family.start(sys.argv[2:], os.environ)
family.tie(sys.argv[1] == "tied")
print(flush=True)
sys.stdin.read()
"""


def test_closing_ends_the_children_of_an_app_that_has_ended(tmp_path):
    family = Family()
    app = family.start(offspring.command("pids"), os.environ, tmp_path)
    processes = offspring.processes(tmp_path / "pids")
    app.kill()
    app.wait()
    assert offspring.running(processes)

    family.close()

    wait_until(lambda: not offspring.running(processes), "the children to end")


@pytest.mark.parametrize("tie", ["tied", "untied"])
def test_a_killed_owner_takes_its_family_along_unless_it_has_let_go(spawn, tmp_path, tie):
    app, pipe = offspring.command(tmp_path / "pids"), subprocess.PIPE
    owner = spawn(sys.executable, "-c", OWNER, tie, *app, stdin=pipe, stdout=pipe)
    owner.stdout.readline()
    processes = offspring.processes(tmp_path / "pids")

    owner.kill()
    owner.wait()

    if tie == "untied":
        assert len(offspring.running(processes)) == 2
        for process in processes:
            process.kill()
    assert not psutil.wait_procs(processes, 30)[1]


def test_a_private_desktop_is_refused_with_the_remedy():
    done = run("uicaliper", "desktop", "--", "notepad")

    assert done.returncode == 3
    assert "needs Linux. On Windows and macOS, run the command by itself." in done.stderr
