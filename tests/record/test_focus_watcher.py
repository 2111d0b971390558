"""A recording follows the focus from before its first key, or what is typed first would be masked."""

import threading
from contextlib import closing

from tests.replay.builders import TOP, control, root
from uicaliper.desktop.tree.secret_fields import TreeWithSecretFields
from uicaliper.model.ports import Focused, NotAnswering
from uicaliper.record.masking import FocusWatcher


class SlowToStart:
    """A tree on a loaded machine, whose first answer takes three seconds. No time really passes."""

    def __init__(self):
        self._needs_s, self._woken = 3.0, threading.Event()

    def follow_focus(self, timeout_s):
        if timeout_s < self._needs_s:
            raise NotAnswering("The app is busy.")
        self._needs_s = 0
        return [Focused(key="password", node=control("Edit", TOP, is_password=True))]

    def wait(self, timeout_s):
        self._woken.wait(timeout_s)

    def wake(self):
        self._woken.set()

    def close(self):
        pass


def test_the_focus_is_known_from_the_start_though_the_first_answer_is_slow():
    with closing(FocusWatcher(SlowToStart())) as watcher:
        assert watcher.is_in_password_field


class SlowToRead(SlowToStart):
    """Its focus is in a field with no name, so the window around it must be read too."""

    field = control("Edit", TOP)

    def follow_focus(self, timeout_s):
        return [Focused(key="plain", node=self.field)]

    def read(self, budget):
        super().follow_focus(budget.timeout_s)
        return root(self.field)


def test_the_window_around_the_focus_is_given_as_long_as_the_focus_is():
    tree = TreeWithSecretFields(SlowToRead())

    assert [tree.follow_focus(timeout_s)[-1].node for timeout_s in (1, 5)] == [None, SlowToRead.field]
