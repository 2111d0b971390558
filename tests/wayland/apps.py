"""The form of `three_toolkits.py`, running."""

import os
import subprocess

import uicaliper
from tests.support.commands import ROOT, run
from tests.support.waiting import DEADLINE_S, wait_until

TOOLKITS = ("qt", "gtk3", "gtk4")
NATIVE = {"QT_QPA_PLATFORM": "wayland", "GDK_BACKEND": "wayland"}
ON_X11 = {"QT_QPA_PLATFORM": "xcb", "GDK_BACKEND": "x11"}


def orders_command(toolkit, report, shift=0, title="Orders"):
    return ["/usr/bin/python3", str(ROOT / "tests/support/apps/three_toolkits.py"), toolkit, str(report), str(shift), title]


def window_of_process(process):
    def shown():
        assert process.poll() is None
        return next((window for window in uicaliper.list_windows() if window.pid == process.pid), None)

    return wait_until(shown, "the window to be listed")


def read_on_x11(toolkit, folder):
    """What `read` prints for the form on a private X11 desktop."""
    script = '"$@" 2>/dev/null & uicaliper wait --title Orders --text "Total 42" >&2 && uicaliper read --refs --title Orders'
    done = run("uicaliper", "desktop", "--", "sh", "-c", script, "-", *orders_command(toolkit, folder / "x11.txt"))
    assert done.returncode == 0, done.stderr
    return done.stdout


class Orders:
    def __init__(self, spawn, report, toolkit, *, shift=0, title="Orders", variables=NATIVE):
        self._report, self.title = report, title
        command = orders_command(toolkit, report, shift, title)
        self.process = spawn(*command, env=os.environ | variables, stderr=subprocess.DEVNULL)
        self.window = window_of_process(self.process)
        self.target = ("--pid", self.process.pid)

    @property
    def heard(self):
        """What the user has done in it."""
        return self._report.read_text().splitlines()

    def wait_for(self, line):
        wait_until(lambda: line in self.heard, f"the app to report {line!r}")

    def run(self, command, *args, **options):
        return run("uicaliper", command, *self.target, *args, **options)

    def close(self):
        self.process.terminate()
        self.process.wait(DEADLINE_S)
