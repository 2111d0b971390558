"""The form of `three_toolkits.py`, running."""

import os
from contextlib import closing

import uicaliper
from tests.support.commands import ROOT, run
from tests.support.waiting import DEADLINE_S, wait_until
from uicaliper.backends.atspi.app import method
from uicaliper.desktop.connect import open_tree
from uicaliper.model.ports import Budget

TOOLKITS = ("qt", "gtk3", "gtk4")
NATIVE = {"QT_QPA_PLATFORM": "wayland", "GDK_BACKEND": "wayland"}
ON_X11 = {"QT_QPA_PLATFORM": "xcb", "GDK_BACKEND": "x11"}


def orders_command(toolkit, report, shift=0, title="Orders", script="three_toolkits.py"):
    return [
        "/usr/bin/python3",
        str(ROOT / "tests/support/apps" / script),
        toolkit,
        str(report),
        str(shift),
        title,
    ]


def window_of_process(process):
    def shown():
        assert process.poll() is None
        return next((window for window in uicaliper.list_windows() if window.pid == process.pid), None)

    return wait_until(shown, "the window to be listed")


def read_on_x11(toolkit, folder):
    """What `read` prints for the form on a private X11 desktop."""
    steps = 'uicaliper wait --title Orders --text "Total 42" >&2 && uicaliper read --refs --title Orders'
    script = f'"$@" 2>/dev/null & {steps}'
    done = run(
        "uicaliper", "desktop", "--", "sh", "-c", script, "-", *orders_command(toolkit, folder / "x11.txt")
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def press_unseen(app, name):
    """Through the app's tree, which needs neither the focus nor the user's consent."""
    with closing(open_tree(app.window)) as tree:
        button = next(node for node in tree.read(Budget(identities=True)).walk() if node.name == name)
        with tree.connected(DEADLINE_S) as on_bus:
            on_bus.ask_one(method((on_bus.root[0], button.identity), "Action.DoAction", "i", 0))


class Orders:
    def __init__(
        self, spawn, report, toolkit, *, shift=0, title="Orders", variables=NATIVE, script="three_toolkits.py"
    ):
        self._report, self.title = report, title
        command = orders_command(toolkit, report, shift, title, script)
        self.errors = report.with_suffix(".err")
        with self.errors.open("w") as errors:
            self.process = spawn(*command, env=os.environ | variables, stderr=errors)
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
