"""Do an agent's steps in a window, and say what each changed."""

import contextlib
import re
import sys
import threading
from collections.abc import Collection, Iterator, Sequence

from uicaliper.desktop import connect
from uicaliper.desktop.refs.book import Book
from uicaliper.desktop.refs.following import Deed
from uicaliper.desktop.refs.targets import COMMANDS, Target
from uicaliper.desktop.tree.controls import TEXT_FIELDS, holds_focus
from uicaliper.desktop.tree.known_secrets import KnownSecrets
from uicaliper.desktop.tree.passwords import Typed, typed_into
from uicaliper.desktop.tree.reading import open_tree
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.desktop.windows import Admit
from uicaliper.model.errors import UicaliperError, WindowGone, WindowMinimised
from uicaliper.model.node import Node
from uicaliper.model.ports import NotAnswering, Tree
from uicaliper.model.text_lines import folded
from uicaliper.model.window import Window, with_dialogs
from uicaliper.replay.act_actions import Action
from uicaliper.replay.act_reply import candidates, focus_change, new_refs, tree_changes
from uicaliper.replay.act_steps import EDITS, Step, check_all
from uicaliper.replay.engine import Engine, open_engine
from uicaliper.replay.results import Ambiguous, ControlNotFound, WindowState
from uicaliper.replay.scroll_rule import long_views
from uicaliper.replay.target_by_text import Canvases
from uicaliper.replay.target_ref import Refs, stale
from uicaliper.replay.text_changes import text_changes, text_in

_TIMEOUT_S = 4.0  # for the control and for the answer each, so that a frozen app is an error within 10 s
_ANSWER_WAIT_S = 1.0  # before concluding that nothing changed
_CLICKS = ("click", "double_click", "menu")


_one_at_a_time = threading.Lock()  # there is one keyboard
# Over AT-SPI, only the tree that was listening when a Qt context menu opened knows of it.
# So while a menu is open, that tree is kept here for the next call, by window handle.
_listeners: dict[int, Tree] = {}


def act(
    window: Window,
    steps: Sequence[Step],
    *,
    secrets: Collection[str] = (),
    stop: threading.Event | None = None,
    admit: Admit = list,
) -> list[str]:
    """Lines that say what changed. It stops at the first step that fails, and its error says which were done.

    Nothing quotes one of the `secrets`, or what was typed into a password field. `admit` is as in `resolve`.
    """
    check_all(steps)
    window = _home_of(window, [number for step in steps for number in step.refs], admit)
    lines: list[str] = []
    with _one_at_a_time, _acting(window, stop) as actor:
        actor.typed.passwords.update(secrets)
        for number, step in enumerate(steps, 1):
            try:
                sentences = actor.do(step)
            except UicaliperError as error:
                message = actor.hidden(str(error))
                if steps[1:]:
                    rest = " The rest were not tried." * (number < len(steps))
                    done = "\n".join(("Done before it:", *lines)) if lines else "No step was done before it."
                    message = f"Step {number} of {len(steps)} ({step}) failed.{rest} {message}\n{done}"
                raise type(error)(message) from None  # the first error may quote a password
            lines += [f"{number}. {step}: {' '.join(sentences)}"] if steps[1:] else sentences
    return lines


def _home_of(window: Window, numbers: Sequence[int], admit: Admit) -> Window:
    """The window that the refs were read from: this one, its owner or its dialog. Raises if there is none."""
    if not numbers:
        return window
    with contextlib.closing(connect.open_windows()) as windows:
        listed = [other for other in admit(windows.list()) if other.pid == window.pid]
    dialogs = with_dialogs(window.handle, listed)
    related = [w for w in listed if w.handle in dialogs or window.handle in with_dialogs(w.handle, listed)]
    unknown = list(numbers)
    for home in (window, *related):
        known = {mark.number for mark in Book(home).marks()}
        if not (missing := [number for number in numbers if number not in known]):
            return home
        unknown = min(unknown, missing, key=len)
    raise stale(unknown[0])


@contextlib.contextmanager
def _acting(window: Window, stop: threading.Event | None) -> Iterator["_Actor"]:
    tree = _listeners.pop(window.handle, None) or (open_tree(window) if sys.platform == "linux" else None)
    while _listeners:  # activating this window closes the menus of others
        _listeners.popitem()[1].close()
    actor = None
    try:
        with open_engine(
            window, timeout_s=_TIMEOUT_S, stop=stop, tree=tree, reads_cells=True, identities=True
        ) as engine:
            yield (actor := _Actor(engine, typed_into(window)))
    finally:
        if tree and actor and actor.shows_menu:
            _listeners[window.handle] = tree
        elif tree:
            tree.close()


class _Actor:
    def __init__(self, engine: Engine, typed: Typed) -> None:
        self._engine, self._refs, self.typed = engine, Refs(engine), typed
        self._last: WindowState | None = None
        self._doubtful: list[str] = []
        """What the step types, but for the part that is known to go to a plain field."""

    @property
    def shows_menu(self) -> bool:
        root = self._last and self._last.tree
        return root is not None and any(child.control_type == "Menu" for child in root.children)

    def hidden(self, message: str) -> str:
        """A message may have a secret as `repr` spells it. In pixels, any field may be for a password."""
        is_blind = self._last is not None and Canvases(self._last).area is not None
        secrets = self.typed.all | set(self._doubtful if is_blind else ())
        return KnownSecrets({*secrets, *(repr(text)[1:-1] for text in secrets)}, even_words=True).out_of_text(
            message
        )

    def do(self, step: Step) -> list[str]:
        self._doubtful = _pieces(step.typed)
        self._last = before = start = self._engine.look()
        targets, action = self._refs.note(start), None
        try:
            action = Action(self._engine, self._refs, step, (start, targets), self.typed.all)
            if (before := action.scroll_near()) is not start:
                targets = self._refs.note(before)
                action = Action(self._engine, self._refs, step, (before, targets), self.typed.all)
            if step.typed and action.is_secret:
                self.typed.passwords.update(
                    _pieces(step.typed)[:1] if step.action == "type" else [step.typed]
                )
            field = action.plain_field
            if field and field.control_type != "DataItem":
                self._doubtful = _pieces(re.sub(r"^[^\t\r\n]*", "", step.typed))
            self._perform(action, step, before)
            # Also a cell, whose editor might have hidden the text, now shows it.
            if field and step.action == "fill":
                self._doubtful = []
        except Ambiguous as tie:
            raise Ambiguous(self._candidates(tie, before, targets)) from None
        except ControlNotFound as error:
            is_unread = Canvases(before).area or (before.tree and long_views(before.tree))
            if not (is_unread and step.name and step.action not in ("scroll", "menu")) or (
                action and action.found
            ):
                raise
            raise ControlNotFound(
                f"{error} If it may be scrolled away, the action scroll searches by name."
            ) from None
        by_text = [f"Found “{step.name}” by text."] * bool(
            step.name and action.found and not action.found.path
        )
        return by_text + self._answer(step, before, targets, _deed_of(step, action.target))

    def _perform(self, action: Action, step: Step, before: WindowState) -> None:
        try:
            action.perform()
        except Ambiguous:
            raise
        except UicaliperError:  # it may have scrolled or clicked first, which equal rows would not show
            self._refs.note(before, _deed_of(step, action.target))
            raise

    def _candidates(self, tie: Ambiguous, state: WindowState, targets: Sequence[Target]) -> str:
        """The tie may have come up in a later state, whose nodes are others."""
        root = next((path[0] for _, path in tie.found if path), None)
        if root is not None and root is not state.tree:
            state = state._replace(tree=root)
            targets = self._refs.note(state)
        return candidates(tie, state, targets, self.typed.all)

    def _answer(self, step: Step, before: WindowState, targets: Sequence[Target], deed: Deed) -> list[str]:
        engine = self._engine
        self._last = None
        try:
            self._last = after = engine.watch(
                lambda now: (
                    engine.differs(before.frame, now.frame)
                    or tree_changes(before.tree, now.tree)
                    or focus_change(before.tree, now.tree)
                ),
                patience_s=_ANSWER_WAIT_S,
            )
            box = engine.changed_box(before, after)
            appeared = self._refs.note(after, deed)
        except WindowGone:
            return ["The window closed."]
        except WindowMinimised:
            return ["The window was minimised or hidden."]
        except NotAnswering as error:
            raise NotAnswering(f"The input was sent, so do not repeat it. Then {error}") from None
        passwords, unseen = self.typed.passwords, self.typed.unseen
        passwords |= _passwords_in(self._doubtful, before.tree, after.tree)
        hide = KnownSecrets(passwords).out_of_tree
        trees = [state.tree and hide(self._refs.without_secrets(state.tree)) for state in (before, after)]
        sentences = tree_changes(*trees)
        area = box.moved(after.frame.rect.x, after.frame.rect.y) if box else None
        if before.frame.rect != after.frame.rect:  # a menu or a dialog overhangs the window
            area = before.frame.rect.union(after.frame.rect)
        old, new = (text_in(state, area) if area else [] for state in (before, after))
        # On a canvas, typing that is not seen in clear may be a password, and turn up later.
        if Canvases(after).area:
            shown = [line.text for line in new]
            if after.tree:
                shown += [node.value or "" for node in after.tree.walk() if not holds_secret(node)]
            unseen.update(p for p in self._doubtful if not any(folded(p) in folded(text) for text in shown))
        sentences += text_changes(old, new, self.typed.all)
        # Once words tell of the change, its box adds little, and nor does the focus on what was acted on.
        is_told = bool(sentences)
        if not (
            is_told and any(one.mark.number == deed.number and holds_focus(one.shown) for one in appeared)
        ):
            sentences += focus_change(*trees)
        if box and not is_told:
            box = box.moved(after.frame.rect.x - after.window.x, after.frame.rect.y - after.window.y)
            sentences.append(f"Pixels changed in the {box.w}x{box.h} box at {box.x},{box.y}.")
        return (sentences or ["Nothing changed."]) + new_refs(targets, appeared, self.typed.all)


def _deed_of(step: Step, target: Target | None) -> Deed:
    return Deed(
        number=target.mark.number if target else 0,
        edits=step.action in EDITS,
        commands=step.action in _CLICKS and target is not None and target.shown.control_type in COMMANDS,
        chooses=step.action in _CLICKS and target is not None and target.shown.control_type not in COMMANDS,
        may_shift=step.action not in (*EDITS, "hover"),
    )


def _passwords_in(pieces: Sequence[str], before: Node | None, after: Node | None) -> set[str]:
    """In a window with a password field, the pieces between Tabs and Enters that no plain field shows."""
    if not (before and after and any(map(holds_secret, before.walk()))):
        return set()
    shown = [n.value or "" for n in after.walk() if n.control_type in TEXT_FIELDS and not holds_secret(n)]
    return {piece for piece in pieces if not any(piece in value for value in shown)}


def _pieces(typed: str) -> list[str]:
    return re.findall(r"[^\t\r\n]+", typed)
