"""What we start is ended with all that it started, and nothing else is."""

import os
import signal
import subprocess
import sys
from contextlib import closing, suppress
from types import SimpleNamespace

import psutil
import pytest

from tests.support import offspring
from tests.support.waiting import DEADLINE_S, wait_until
from uicaliper.desktop.app_watch import AppWatch
from uicaliper.desktop.family import Family
from uicaliper.desktop.launch import quoted_output
from uicaliper.model.geometry import Rect
from uicaliper.model.window import Window


def test_the_children_of_a_crashed_app_are_ended_and_the_caller_s_own_stay(spawn, tmp_path):
    bystander, ended = spawn("sleep", 600), spawn("sh", "-c", "exit 5")
    family = Family()
    app = family.start(offspring.command(tmp_path / "pids", "stubborn", "crash"), os.environ)
    assert app.wait(DEADLINE_S) == -signal.SIGKILL
    children = offspring.processes(tmp_path / "pids")
    assert len(offspring.running(children)) == 2

    family.close(grace_s=0.1)

    assert not offspring.running(children)
    assert (bystander.poll(), ended.wait(), app.returncode) == (None, 5, -signal.SIGKILL)


OWNER = """
import os, sys
from uicaliper.desktop.family import Family
family = Family()
family.start(sys.argv[2:], os.environ)
family.tie(sys.argv[1] == "tied")
print(family.ancestor_pid, flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("tie", ["tied", "untied"])
def test_a_killed_owner_takes_its_family_along_unless_it_has_let_go(spawn, tmp_path, tie):
    app = offspring.command(tmp_path / "pids")
    owner = spawn(sys.executable, "-c", OWNER, tie, *app, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    keeper, family = psutil.Process(int(owner.stdout.readline())), offspring.processes(tmp_path / "pids")

    owner.kill()
    owner.wait()

    if tie == "untied":
        keeper.terminate()  # Not even this may cost a person their work.
        with suppress(psutil.NoSuchProcess):  # it has been reaped
            wait_until(lambda: keeper.status() == "zombie", "the keeper to end")
        assert len(offspring.running(family)) == 2
        for process in family:
            process.kill()
    else:
        wait_until(lambda: not offspring.running(family), "the family to end")


def test_a_program_gets_its_bytes_and_its_folder_and_its_output_is_kept(tmp_path):
    word = os.fsdecode(b"\xff\xe6\x97\xa5")
    with closing(Family()) as family:
        script = 'printf %s "$0$V" > got; echo said >&2'
        assert family.start(["/bin/sh", "-c", script, word], {"V": word}, tmp_path).wait(DEADLINE_S) == 0
        assert family.last_output() == "said\n"
        with pytest.raises(FileNotFoundError):
            family.start(["no-such-program"], os.environ)

    assert (tmp_path / "got").read_bytes() == os.fsencode(word) * 2


def test_quoted_output_hides_what_may_be_a_secret_and_is_safe_in_a_terminal():
    argv = ["app", "--key=hunter2", "s3cret word", "-v"]
    env = {"DB_PASSWORD": "tiger", "API_TOKEN": "abc123", "PWD": "/home/me", "LANG": "C.UTF-8"}
    output = "bad --key=hunter2 s3cret word\n\n+ tiger abc123 in /home/me\n\x1b[2J\npg://u:hunter3@db"

    assert quoted_output(output, argv, env, None).splitlines()[1:] == [
        "  bad --key=*** ***",
        "  + *** *** in /home/me",
        "  \\u001b[2J",
        "  pg://u:***@db",
    ]


def test_an_app_s_daemon_counts_as_its_own_but_another_launched_app_does_not(tmp_path):
    os.mkfifo(tmp_path / "go")
    waiting = [
        "sh",
        "-c",
        'cat go; exec "$@"',
        "sh",
        "sh",
        "-c",
        "(setsid sleep 600 & echo $! > pid); sleep 600",
    ]
    with closing(Family()) as family, closing(Family()) as other:
        app = family.start(waiting, os.environ, tmp_path)
        window = Window(handle=1, title="", process="sh", pid=app.pid, rect=Rect(0, 0, 9, 9))
        with closing(AppWatch(window, SimpleNamespace(list=list))) as watch:
            stranger = other.start(["sleep", "600"], os.environ)
            (tmp_path / "go").write_text("")
            daemon = int(
                wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text(), "it")
            )
            process = psutil.Process(daemon)
            wait_until(lambda: (process.ppid(), process.name()) == (family.ancestor_pid, "sleep"), "adoption")

            assert watch.new_processes() & {daemon, stranger.pid} == {daemon}
