"""A person who answers the portal's dialog, with the mouse."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

import uicaliper
from tests.support.waiting import wait_until
from tests.wayland.shell import Shell
from uicaliper.desktop.connect import open_tree
from uicaliper.model.ports import Budget

DIALOG = "Remote Desktop"


@contextlib.contextmanager
def answering(pick, *, allows_input=True, remembers=True):
    """The dialog must come once within the block. With `pick` None, it is cancelled."""
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(_answer, pick, allows_input, remembers)
        try:
            yield
        finally:
            answer.result()


def _answer(pick, allows_input, remembers):
    with contextlib.closing(Shell()) as shell:  # a connection for this thread
        wait_until(lambda: shell.has_window(DIALOG), "the portal's dialog")
        try:
            _fill_in(shell, pick, allows_input, remembers)
        finally:
            shell.run(f"titled('{DIALOG}')?.delete(0)")  # or the program would wait for minutes


def _fill_in(shell, pick, allows_input, remembers):
    shell.activate(DIALOG)
    window = wait_until(
        lambda: next((w for w in uicaliper.list_windows() if w.title == DIALOG), None), "its tree"
    )
    with contextlib.closing(open_tree(window)) as tree:

        def control(kind, name):
            nodes = tree.read(Budget()).walk()
            return next(
                (n for n in nodes if (n.control_type, n.name.lstrip("_")) == (kind, name) and n.rect), None
            )

        def click(kind, name, has_taken):
            box = wait_until(lambda: control(kind, name), name).rect
            corner, scale = shell.rect(DIALOG), int(os.environ.get("SCALE", "1")) // shell.scale()
            shell.click(corner.x + (box.x + box.w // 2) // scale, corner.y + (box.y + box.h // 2) // scale)
            wait_until(has_taken, f"the click on {name} to show")

        def is_ticked(name):
            return "checked" in control("CheckBox", name).states

        if pick and allows_input:
            click("CheckBox", name := "Allow Remote Interaction", lambda: is_ticked(name))
        if pick and is_ticked(name := "Remember This Selection") != remembers:
            click("CheckBox", name, lambda: is_ticked(name) == remembers)
        if pick:
            click("ListItem", pick, lambda: "disabled" not in control("Button", "Share").states)
        click("Button", "Share" if pick else "Cancel", lambda: not shell.has_window(DIALOG))
