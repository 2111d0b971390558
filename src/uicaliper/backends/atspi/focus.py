"""Listen to one app's accessibility events, and follow its keyboard focus by them."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence

from dbus_fast import Message
from msgspec.structs import replace

from uicaliper.backends.atspi.accessible import (
    Accessible,
    BasicProperties,
    fill_other_properties,
    may_hide_text,
)
from uicaliper.backends.atspi.app import REGISTRY, AtspiApp, Ref, as_ref, keep_all_bridges_on, method, prop
from uicaliper.backends.atspi.nodes import NodeBuilder
from uicaliper.backends.atspi.roles import Role, State
from uicaliper.backends.dbus import BusCall, BusConnection, daemon_call
from uicaliper.model.node import is_dots
from uicaliper.model.ports import Focused, Shown

_VALUE_CHARS = 1000  # how much of a focused control's text is read
# The most unfocused controls that one call reads new text from, and the most labels whose text is remembered.
_MOST_WATCHED = 32
_NOWHERE: Ref = ("", "")

# Apps send only the events that someone has registered for. The registry forgets us when we disconnect.
_WANTED = ("object:", "window:", "focus:")
_NO_CHANGE = ("TextCaretMoved", "TextSelectionChanged", "TextAttributesChanged")
# Typing is far shorter than this; a log that scrolls for hours must not fill our memory.
_MOST_INSERTED_CHARS = 10_000
_MOST_ADDITIONS = 1000  # kept between two calls of `follow`
_MOST_SHOWN = 8  # a menu and its submenus


class FocusTracker:
    """Works out which controls had the focus, from the app's events and, failing those, a search of the
    window."""

    def __init__(
        self, app: AtspiApp, events: AppEvents, read_window: Callable[[], Sequence[Accessible]]
    ) -> None:
        self._app, self._events, self._read_window = app, events, read_window
        self._holder: Ref | None = None
        self._searched_at_count = -1
        self._labels: dict[Ref, str] = {}
        events.follows_focus = True

    def follow(self, builder: Callable[[], NodeBuilder]) -> list[Focused]:
        """See `Tree.follow_focus`. Events are removed only after all reads succeed, so a time-out loses none."""
        events = self._events
        self._app.catch_up()
        events.changed = False
        moves, inserted, event_count = (
            list(events.focus_moves),
            dict(events.inserted),
            events.focus_event_count,
        )
        additions = list(events.additions)
        holders = [self._holder, *moves] if self._holder else moves.copy()
        objects = self._describe(holders)
        if not holders or not _has_focus(objects[holders[-1]]):
            self._app.catch_up()
            # Otherwise the focus has just moved again, and the next call reports that.
            if len(events.focus_moves) == len(moves):
                editor = self._editor_in(objects[holders[-1]]) if holders else None
                holders.append(
                    editor or (self._search() if event_count != self._searched_at_count else _NOWHERE)
                )
                objects = self._describe(holders)
                self._searched_at_count = event_count
        silent = {ref for ref, obj in objects.items() if self._announces_no_insertions(obj)}
        elsewhere = self._shown_elsewhere(builder(), additions, objects)
        del events.focus_moves[: len(moves)]
        for _ in additions:
            events.additions.popleft()
        for ref, text in inserted.items():
            if rest := events.inserted.pop(ref).removeprefix(text):
                events.inserted[ref] = rest
        self._holder = holders[-1] if holders else None
        visits = [ref for n, ref in enumerate(holders) if n == 0 or ref != holders[n - 1]]
        *earlier, last = (
            _by_value(builder(), objects[ref])
            if ref in silent
            else _focused(self._app, builder(), objects[ref], inserted.pop(ref, ""))
            for ref in visits
        )
        return [*earlier, replace(last, shown_elsewhere=elsewhere)]

    def _announces_no_insertions(self, obj: Accessible) -> bool:
        """Whether the control sends no insertion events, so that only its value shows what was typed."""
        if self._app.toolkit != "qt":
            return _edits_a_cell(self._app, obj)
        # Qt Quick's fields send no insertion events, while those of Qt Widgets do from the first key on. So a
        # field that has text but has never sent one is taken to be Qt Quick's.
        if obj.kind != "Edit" or not obj.text or obj.ref in self._events.announcers:
            return False
        self._app.catch_up()
        return obj.ref not in self._events.announcers

    def _shown_elsewhere(
        self,
        builder: NodeBuilder,
        additions: Sequence[tuple[Ref, str | None]],
        holders: Mapping[Ref, Accessible],
    ) -> tuple[Shown, ...]:
        if all(obj.kind == "Edit" for obj in holders.values()):
            # A focused field shows its own keys, so reading other controls would only cost the app time. The
            # exception is dots that appear elsewhere, which suggest that the field takes a password.
            additions = [(ref, text) for ref, text in additions if text and is_dots(text)]
        refs = list(dict.fromkeys(ref for ref, _ in additions if ref not in holders))[:_MOST_WATCHED]
        shown = []
        for ref, obj in self._describe(refs).items():
            if not (obj.states & State.SHOWING and _shows_plain_text(self._app, obj)):
                continue
            pieces = [text for other, text in additions if other == ref and text]
            if obj.kind == "Text" and not pieces:
                pieces = [obj.name.removeprefix(self._labels.pop(ref, ""))]
                self._labels[ref] = obj.name
            shown.append(Shown(key="".join(ref), node=builder.alone(obj), pieces=tuple(pieces)))
        self._labels = dict(list(self._labels.items())[-_MOST_WATCHED:])
        return tuple(shown)

    def _describe(self, refs: Sequence[Ref]) -> dict[Ref, Accessible]:
        objects = {ref: Accessible(ref, depth=1) for ref in refs}
        BasicProperties(self._app).fill([obj for ref, obj in objects.items() if ref != _NOWHERE])
        fill_other_properties(self._app, [e for e in objects.values() if e.role is not None], _VALUE_CHARS)
        return objects

    def _editor_in(self, panel: Accessible) -> Ref | None:
        """The cell editor in a panel. LibreOffice Calc announces the focus on the panel instead of the
        editor, and may close both before a search of the window ends."""
        if panel.role != Role.PANEL or panel.child_count != 1:
            return None
        child = as_ref(self._app.ask_one(method(panel.ref, "Accessible.GetChildAtIndex", "i", 0)))
        obj = child and self._describe([child])[child]
        return child if obj and obj.role == Role.PARAGRAPH and _has_focus(obj) else None

    def _search(self) -> Ref:
        """Find the focused control by reading the whole window."""
        holders = [obj for obj in self._read_window() if obj.states & State.FOCUSED and _has_focus(obj)]
        # A web page claims the focus along with the field in it, so the deepest wins. A password field beats
        # any other.
        best = max(holders, key=lambda obj: (obj.role == Role.PASSWORD, obj.depth), default=None)
        return best.ref if best else _NOWHERE


class AppEvents:
    """Collects what one app announces. Signals arrive whenever the bus connection is read."""

    def __init__(self, bus: BusConnection, app: AtspiApp) -> None:
        self.changed = False
        self.follows_focus = False
        self.focus_moves: list[Ref] = []
        self.lately_shown: deque[Ref] = deque(maxlen=_MOST_SHOWN)
        """Objects that were just shown. Qt lists a context menu under no parent, so this is the only way to
        find it."""
        self.focus_event_count = 0
        """Counts the events after which the focus may be somewhere new."""
        self.inserted: dict[Ref, str] = defaultdict(str)
        self.additions: deque[tuple[Ref, str | None]] = deque(maxlen=_MOST_ADDITIONS)
        """The same insertions one by one, and None for each object that got another name."""
        self.announcers: set[Ref] = set()
        """The objects that have ever announced an insertion."""
        self._deleted: tuple[Ref, str] | None = None
        bus.on_signal = self._on_signal
        rules = (f"sender='{app.root[0]}'", f"member='NameOwnerChanged',arg0='{app.root[0]}'")
        calls = [daemon_call("AddMatch", f"type='signal',{rule}") for rule in rules]
        calls += [
            BusCall(REGISTRY, "/org/a11y/atspi/registry", REGISTRY, "RegisterEvent", "s", [name])
            for name in _WANTED
        ]
        keep_all_bridges_on(bus, app.deadline)
        bus.call_all(calls, app.deadline)
        app.catch_up()

    def _on_signal(self, signal: Message) -> None:
        self.changed |= signal.member == "NameOwnerChanged"  # the app has ended
        if not (signal.interface or "").startswith("org.a11y.atspi.Event.") or signal.member in _NO_CHANGE:
            return
        self.changed = True
        ref = (signal.sender or "", signal.path or "")
        detail, first, _, payload = signal.body[:4]
        if detail == "showing" and first:
            self.lately_shown.append(ref)
        if not self.follows_focus:
            return
        self.focus_event_count += signal.member in ("Focus", "Activate") or detail in ("focused", "active")
        if signal.member == "Focus" or (signal.member == "StateChanged" and detail == "focused" and first):
            if self.focus_moves[-1:] != [ref]:
                self.focus_moves.append(ref)
        elif signal.member == "TextChanged" and isinstance(payload.value, str):
            self._on_text_changed(
                ref, payload.value[-_MOST_INSERTED_CHARS:], inserted=detail.startswith("insert")
            )
        elif detail == "accessible-name":
            self.additions.append((ref, None))

    def _on_text_changed(self, ref: Ref, text: str, *, inserted: bool) -> None:
        deleted, self._deleted = self._deleted, None if inserted else (ref, text)
        if inserted:
            self.announcers.add(ref)
            self.inserted[ref] = (self.inserted[ref] + text)[-_MOST_INSERTED_CHARS:]
            # Some apps replace the whole text for each key. Only what follows the deleted text is then new.
            old = deleted[1] if deleted and deleted[0] == ref else ""
            self.additions.append((ref, text.removeprefix(old) or text))


def _has_focus(obj: Accessible) -> bool:
    # Menus send focus events, but do not set the FOCUSED state.
    if obj.kind in ("Menu", "MenuItem") and obj.states & State.SHOWING:
        return obj.kind == "Menu" or bool(obj.states & (State.SELECTED | State.FOCUSED))
    # A page whose content is not published claims the focus for whichever of its fields has it. That field
    # may be a password field, so the page does not count.
    is_opaque = obj.role == Role.DOCUMENT_WEB and not obj.url
    return bool(obj.states & State.FOCUSED) and not is_opaque


def _edits_a_cell(app: AtspiApp, obj: Accessible) -> bool:
    """Whether it is LibreOffice Calc's cell editor: a paragraph, in a panel, in the spreadsheet.

    The first key opens the editor with that key's text already in it, so no insertion is announced.
    """
    if obj.role != Role.PARAGRAPH or obj.text is None:
        return False
    panel = as_ref(app.ask_one(prop(obj.ref, "Accessible.Parent")))
    document = panel and as_ref(app.ask_one(prop(panel, "Accessible.Parent")))
    return bool(document and app.ask_one(method(document, "Accessible.GetRole")) == Role.SPREADSHEET)


def _by_value(builder: NodeBuilder, obj: Accessible) -> Focused:
    return Focused(key="".join(obj.ref), node=replace(builder.alone(obj), value=obj.text))


def _shows_plain_text(app: AtspiApp, obj: Accessible) -> bool:
    """Whether its text is surely no password. An empty GTK 4 entry cannot tell whether it hid what it just
    held."""
    return obj.role not in (None, Role.PASSWORD) and bool(obj.text or not may_hide_text(app, obj))


def _focused(app: AtspiApp, builder: NodeBuilder, obj: Accessible, inserted: str) -> Focused:
    return Focused(
        key="".join(obj.ref),
        node=None if obj.role is None else builder.alone(obj),
        inserted=inserted if _shows_plain_text(app, obj) else "",
        is_terminal=obj.role == Role.TERMINAL,
    )
