"""Keep passwords out of a recording: hold each typed key until it is known whether it is safe to write.

A secret could reach the files by these ways, and each has one guard:

- As keys. `Masker.key_line` is the only code that makes a key's line, and it waits for the decision of
  `secret_keys` and, where the tree saw nothing, of `shown_keys`. A key is masked unless a rule there finds it safe, so
  a frozen app and a failure of ours end in masking. Only `keep_text` turns that round, and masks just known
  password fields.
- As the value of a field or a cell in a tree. `desktop.tree.secrets` takes those out.
- As a title, a label, a cell or an address in which the app repeats it. The masker remembers what it masked,
  in memory only, and `repeats` takes that out.
- In a web address or on the app's command line. See `desktop.tree.addresses` and `desktop.windows`.

Shots are not masked: they show whatever the window showed.
"""

import collections
import logging
import threading
import time
from typing import Literal

from uicaliper.desktop.tree.reading import START_UP_S
from uicaliper.model.errors import NoTree, UicaliperError
from uicaliper.model.events import KeyEvent
from uicaliper.model.inputs import Input, KeyInput, MouseInput, WindowInput
from uicaliper.model.keys import MODIFIER_KEYS, VK_IME, key_name
from uicaliper.model.ports import Tree
from uicaliper.record.presses import CASE_KEYS, Press, is_press, is_unlocked_digit, press_of, reveals_text
from uicaliper.record.repeats import MaskedTyping, PossibleTexts
from uicaliper.record.screen_watcher import ScreenWatcher
from uicaliper.record.secret_keys import KeyClassifier

log = logging.getLogger(__name__)

_ASK_TIMEOUT_S = 1.0  # for one question to the app; a frozen app is asked again
_FIRST_ASK_TIMEOUT_S = 5.0  # the first also connects to the app and reads its tree, as `read` does
_ASK_INTERVAL_S = 0.025  # between questions while keys wait for a decision
_RETRY_S = 0.25  # between questions until it is known whether the app has a tree, or has lost it
_GIVE_UP_CHECK_S = 0.1  # how often the writer checks whether a key has waited too long
_CLOSING_S = 1.0  # an app that is closing drops its tree at most this long before its window
_CLOSE_DEADLINE_S = 2 * _ASK_TIMEOUT_S  # only a frozen display holds the thread longer
_KEEP_TEXT_ADVICE = "If you will type no secret, record with --keep-text."


class Masker:
    """Makes the lines of keys, and remembers what it masked. Without a `watcher`, it masks all typing."""

    def __init__(self, watcher: "FocusWatcher | None", *, records_keys: bool = True) -> None:
        """Without `records_keys`, `key_line` is never called, so `masked_texts` must not wait for it."""
        self._watcher, self._records_keys, self._typing = watcher, records_keys, MaskedTyping()
        # Presses that `_typing` has yet to get. The hook appends without a lock, because it must never wait.
        self._pending: collections.deque[KeyInput | MouseInput] = collections.deque()
        self._decided = threading.Condition()
        self._masked_down: set[tuple[int, int]] = set()  # the `vk` and `scan` of masked keys that are held
        self._closed = False

    def note(self, event: Input) -> None:
        """On the hook's thread, for all input: a click that is not recorded still moves the focus."""
        if self._watcher:
            self._watcher.note(event)
        if self._records_keys and is_press(event):
            self._pending.append(event)

    def key_line(self, key: KeyInput, ts: str) -> KeyEvent | None:
        """On the writer's thread, for each noted key in order. Waits until the key is decided."""
        identity = (key.vk, key.scan)
        action: Literal["down", "up"] = "down" if key.down else "up"
        if key.down:
            secret = reveals_text(key) and self._is_secret(key)
            # A PIN that is tried with Num Lock off types nothing, but its keys would spell it.
            secret |= (
                is_unlocked_digit(key) and self._watcher is not None and self._watcher.is_in_password_field
            )
            if secret:
                self._masked_down.add(identity)
        else:  # a release names the key just as its press does
            secret = identity in self._masked_down
            self._masked_down.discard(identity)
        if secret:
            # A secret Shift gets no line, since even a masked one would show where the capitals are.
            return None if key.vk in CASE_KEYS else KeyEvent(ts=ts, action=action, masked=True)
        return KeyEvent(
            ts=ts,
            action=action,
            vk=key.vk,
            key=key_name(key.vk),
            scan=key.scan,
            char=key.char,
            dead=key.dead,
            ime=key.vk == VK_IME,
            keypad=key.keypad,
            modifier=key.vk in MODIFIER_KEYS,
            modifiers=() if key.vk in MODIFIER_KEYS else key.modifiers,
        )

    def masked_texts(self, decided_until: float = float("-inf")) -> tuple[PossibleTexts, ...]:
        """All that was typed under a mask. First waits until the keys up to that time are decided."""
        with self._decided:
            self._decided.wait_for(lambda: self._first_undecided_at() > decided_until or self._closed)
            return tuple(self._typing.texts)

    def close(self) -> None:
        with self._decided:
            self._closed = True
            self._decided.notify_all()
        if self._watcher:
            self._watcher.close()

    def _is_secret(self, key: KeyInput) -> bool:
        secret = self._watcher is None or self._watcher.is_secret(key)
        with self._decided:
            while self._pending and (earlier := self._pending.popleft()) is not key:
                self._typing.add(earlier, masked=False)
            self._typing.add(key, masked=secret)
            self._decided.notify_all()
        return secret

    def _first_undecided_at(self) -> float:
        """Presses that need no decision, such as Backspace, are passed on to `_typing` on the way."""
        while self._pending:
            press = self._pending[0]
            if isinstance(press, KeyInput) and reveals_text(press):
                return press.at
            self._typing.add(self._pending.popleft(), masked=False)
        return float("inf")


class FocusWatcher:
    """Asks the app, on a thread of its own, where the focus has been, and gives the answers to the classifier.

    It closes `tree`. `screen` is asked about the keys that the tree could not see. With `keep_text`, a key that is
    secret only for lack of evidence is written all the same.
    """

    def __init__(self, tree: Tree, screen: ScreenWatcher | None = None, *, keep_text: bool = False) -> None:
        self._tree, self._screen, self._keep_text = tree, screen, keep_text
        self._classifier = KeyClassifier()
        # The hook appends to these two without a lock, because it must never wait.
        self._for_classifier: collections.deque[Press] = collections.deque()
        self._for_writer: collections.deque[tuple[KeyInput, Press]] = collections.deque()
        self._decided = threading.Condition()  # held while the classifier is changed
        self._closing = threading.Event()
        self._started_at = self._answered_at = time.perf_counter()
        self._had_tree = self._lacks_tree = False
        self._tree_lost_at: float | None = None
        self._knows_of_no_tree = self._warned_of_lost_tree = self._warned_of_doubt = False
        # The back end follows the focus from its first answer on, so get that before any input.
        self._ask(_FIRST_ASK_TIMEOUT_S)
        self._thread = threading.Thread(target=self._run, name="uicaliper-focus", daemon=True)
        self._thread.start()

    def note(self, event: Input) -> None:
        """On the hook's thread. Returns at once."""
        if self._screen and isinstance(event, WindowInput) and event.action == "activated":
            self._screen.note(
                Press(event.at, "navigation", secret=False)
            )  # as when a menu's key opens a dialog
        if (press := press_of(event)) is None:
            return
        if self._screen:
            self._screen.note(press)
        if press.kind != "edit":
            if isinstance(event, KeyInput) and press.kind != "navigation":
                self._for_writer.append((event, press))
            self._for_classifier.append(press)
            self._tree.wake()

    @property
    def is_in_password_field(self) -> bool:
        with self._decided:
            return self._classifier.is_in_password_field

    def is_secret(self, key: KeyInput) -> bool:
        """On the writer's thread, in order. Waits for the decision. A key that was never noted is secret."""
        while self._for_writer:
            noted, press = self._for_writer.popleft()
            if noted is key:
                return self._await_decision(press)
        return True

    def close(self) -> None:
        self._closing.set()
        self._tree.wake()
        self._thread.join(_CLOSE_DEADLINE_S)
        if not self._thread.is_alive():
            self._tree.close()
        if self._lacks_tree:
            self._note_no_tree()

    def _await_decision(self, press: Press) -> bool:
        """The time limit is applied on this thread, so it holds even if the asking thread hangs or has failed."""
        with self._decided:
            while not self._decided.wait_for(lambda: press.secret is not None, _GIVE_UP_CHECK_S):
                self._pass_on_presses()
                self._classifier.give_up(time.perf_counter())
        if press.in_doubt and self._keep_text:
            return False
        # The user is told that all typing is masked once the tree is lost.
        has_lost_tree = self._tree_lost_at is not None and press.at > self._answered_at
        if self._screen and not has_lost_tree and self._screen.has_shown(press):
            return False
        if press.in_doubt and press.kind == "text" and not self._warned_of_doubt:
            self._warned_of_doubt = True
            log.warning(
                "Some typing was masked, because the app did not show it in clear. %s", _KEEP_TEXT_ADVICE
            )
        return press.secret is not False

    def _pass_on_presses(self) -> None:
        while self._for_classifier:
            self._classifier.add(self._for_classifier.popleft())

    def _run(self) -> None:
        try:
            while not self._closing.wait(_ASK_INTERVAL_S):
                if not (self._for_classifier or self._classifier.busy):
                    self._tree.wait(_RETRY_S if self._is_unsure_of_tree() else None)
                if not self._closing.is_set():
                    self._ask()
        except Exception as failure:
            log.warning(
                "%s from now on, since the focus cannot be followed: %r", self._rule_without_tree, failure
            )

    def _is_unsure_of_tree(self) -> bool:
        if self._had_tree:
            return self._tree_lost_at is not None and not self._warned_of_lost_tree
        return not self._knows_of_no_tree

    def _ask(self, timeout_s: float = _ASK_TIMEOUT_S) -> None:
        """Ask the app where the focus has been, and tell the classifier the answer, or that there was none."""
        asked_at = time.perf_counter()
        try:
            holders = self._tree.follow_focus(timeout_s)
        except UicaliperError as failure:
            self._lacks_tree = isinstance(failure, NoTree) and not self._had_tree
            self._warn_if_tree_stays_lost(failure, asked_at)
            holders = None
        else:
            self._had_tree, self._lacks_tree, self._tree_lost_at = True, False, None
            self._answered_at = asked_at
        with self._decided:
            self._pass_on_presses()
            if holders is not None:
                self._classifier.note_answer(holders, asked_at=asked_at, answered_at=time.perf_counter())
            elif self._lacks_tree and asked_at - self._started_at >= START_UP_S:
                self._note_no_tree()
                self._classifier.note_no_tree(asked_at)
            else:
                self._classifier.note_no_answer(time.perf_counter())
            self._decided.notify_all()

    def _warn_if_tree_stays_lost(self, failure: UicaliperError, now: float) -> None:
        if not (self._had_tree and isinstance(failure, NoTree)):
            self._tree_lost_at = None
        elif self._tree_lost_at is None:
            self._tree_lost_at = now
        elif now - self._tree_lost_at >= _CLOSING_S and not self._warned_of_lost_tree:
            self._warned_of_lost_tree = self._warned_of_doubt = True
            log.warning("%s while password fields cannot be detected. %s", self._rule_without_tree, failure)

    def _note_no_tree(self) -> None:
        """While the screen is watched, there is nothing to warn of until some typing is masked."""
        if not (self._knows_of_no_tree or (self._screen and self._screen.is_watching)):
            self._warned_of_doubt = True
            advice = "Do not type a secret." if self._keep_text else _KEEP_TEXT_ADVICE
            log.warning(
                "%s, since password fields cannot be detected in this app. %s",
                self._rule_without_tree,
                advice,
            )
        self._knows_of_no_tree = True

    @property
    def _rule_without_tree(self) -> str:
        return "All typing is written as text" if self._keep_text else "All typing is masked"
