"""The rules that decide, from what the app reports afterwards, which typed keys are safe to write.

Asking where the focus is cannot decide it: the app may answer before it has handled the keys, or after the
focus has left again. So a key is secret unless one of three rules finds it safe:

1. The focused field gained the key's text in clear, so anyone can read it on the screen.
2. Another control repeated the key's whole run in clear, as a spreadsheet's formula bar does.
3. The app is quiet, no password field or unreadable control had the focus, every navigation press is
   accounted for, and the control converted the key's text or is known to take the key as a command.

Each is a method marked with its number. Nothing else here finds a character safe, and a decision is never changed.
A key that is secret only for lack of evidence is marked `unseen`, and `shown_keys` may still find it on the screen.
Shift and accents follow the character that they shape.

A *visit* is one stay of the focus on a control. If each navigation press moved the focus once, a key typed
after n of them went to visit n. An app is *quiet* once it has answered promptly, with no news, for a while.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.model.node import DOTS, Node, is_dots
from uicaliper.model.ports import Focused, Shown
from uicaliper.model.text_edits import inserted_between
from uicaliper.record.presses import (
    Addition,
    Press,
    TextMatch,
    is_converted,
    loose_match,
    prefix_matches,
    take_repeated_runs,
)

_HOOK_LAG_S = 0.05  # the app may report a key's text this long before our hook reports the key
_QUIET_S = 0.3  # an app that answers promptly, with no news, for this long has handled all of its input
_PROMPT_ANSWER_S = 0.15  # an app that takes longer is busy, and may have input waiting
# How long keys wait for evidence after the last of them, and at most. An input method commits its text late.
_WAIT_AFTER_TYPING_S = 3.0
_LONGEST_WAIT_S = 20.0
_LATE_MOVE_S = 5.0  # a navigation press that has not moved the focus yet may still do so for this long
# More keys than are typed in the longest wait. It bounds the text kept of a control that never stops changing.
_MOST_KEYS = 500
_NEVER = float("-inf")

# What fields draw in place of a secret, often without calling themselves password fields.
# Stars can also be typed, so these count as a mask only in text that no keys match.
_MASK_CHARS = DOTS | frozenset("*∗·")
_TEXT_FIELDS = ("Edit", "Spinner", "Document")
_MENUS = ("Menu", "MenuBar", "MenuItem")
# These take letters to choose the item that starts with them.
_LISTS = ("ComboBox", "List", "ListItem", "Tree", "TreeItem", "Tab", "TabItem")
# These take Space as a command, and their window may take a letter as an access key.
_TAKE_SPACE = (
    "Button", "SplitButton", "CheckBox", "RadioButton", "Hyperlink", "DataGrid", "Table", "DataItem", "Document",
    *_LISTS,
)  # fmt: skip
# Pressing one of these may open anything, such as a password dialog.
_OPENERS = ("Button", "Hyperlink")
# A click inside one of these may have been meant for a field that it holds.
_CONTAINERS = ("Document", "Pane", "Group", "Window", "DataGrid", "Table", "List", "Tree", "Tab", "Custom")


@dataclass(slots=True)
class _Visit:
    control_key: str
    node: Node | None
    maybe_secret: bool = False
    """The control is a password field, looks like one, or could not be read."""
    is_terminal: bool = False
    drew_mask: bool = False
    gained: str = ""
    """Text that the control gained, and that is still to be matched with keys."""
    first_gained_at: float = _NEVER
    last_gained_at: float = _NEVER
    unmatched: str = ""
    """Text that it gained and that no keys match, as from an input method or a formatter."""
    unmatched_at: float = _NEVER

    @property
    def takes_text(self) -> bool:
        node = self.node
        return node is None or (node.control_type in _TEXT_FIELDS and "readonly" not in node.states)


class KeyClassifier:
    """Takes presses and the app's answers, and sets `secret` on each press. Times are on one steady clock."""

    def __init__(self) -> None:
        self._presses: list[Press] = []
        self._visits: list[_Visit] = []
        self._additions: dict[str, list[Addition]] = {}  # of each control without the focus, by its key
        # The letters that chose a list's item: before the app was last quiet, and with those typed since.
        self._earlier_list_letters = self._list_letters = ""
        self._active_at = _NEVER  # when the app last had news, or was slow to answer
        # The time of the last press that may still move the focus, but is not counted as a move.
        self._uncounted_at = _NEVER
        self._count_is_sure = True  # that press is too old to move the focus now

    @property
    def busy(self) -> bool:
        """Whether it needs another answer from the app soon."""
        return bool(self._presses) or len(self._visits) > 1 or any(visit.gained for visit in self._visits)

    @property
    def is_in_password_field(self) -> bool:
        """As of the app's last answer."""
        node = self._visits[-1].node if self._visits else None
        return node is not None and _hides_text(node)

    def add(self, press: Press) -> None:
        self._presses.append(press)

    def note_answer(self, holders: Sequence[Focused], *, asked_at: float, answered_at: float) -> None:
        """Take an answer of `Tree.follow_focus`, and decide the presses for which there is now evidence."""
        if answered_at - asked_at > _PROMPT_ANSWER_S:
            self._active_at = answered_at
        self._accept_shown_in_field(asked_at)  # from earlier answers, whose keys the hook has reported by now
        for focused in holders or [Focused(key="", node=None)]:  # an unknown holder may be a password field
            self._note_focus(focused, answered_at)
            self._note_other_controls(focused.shown_elsewhere, answered_at)
        self._accept_shown_elsewhere(asked_at)
        if asked_at - self._active_at >= _QUIET_S:
            self._decide_by_control(asked_at)
            self._decide_case_and_accents()
            self._forget_decided(asked_at)
        self._decide_case_and_accents()

    def note_no_answer(self, now: float) -> None:
        """An app that does not answer is not quiet: it may have input waiting."""
        self._active_at = now

    def note_no_tree(self, asked_at: float) -> None:
        """An app without a tree will never give evidence, so its keys are secret without a wait."""
        for press in self._presses:
            if press.secret is None and press.at <= asked_at:
                press.secret = press.in_doubt = press.unseen = True
        self._presses = [press for press in self._presses if press.secret is None]

    def give_up(self, now: float) -> None:
        """Make secret the presses that have waited too long for evidence."""
        waiting = [press for press in self._presses if press.secret is None]
        has_paused = bool(waiting) and now - waiting[-1].at >= _WAIT_AFTER_TYPING_S
        for press in waiting:
            if has_paused or now - press.at >= _LONGEST_WAIT_S:
                self._mask(press)

    def _mask(self, press: Press) -> None:
        press.secret, press.in_doubt = True, not self._saw_password_field
        # Any control may show text that it does not report, and the focus may be reported late or wrongly.
        # But a terminal reports all that it shows.
        press.unseen = press.in_doubt and (not self._visits or not all(v.is_terminal for v in self._visits))

    @property
    def _saw_password_field(self) -> bool:
        return any(visit.drew_mask or (visit.node and _hides_text(visit.node)) for visit in self._visits)

    @property
    def _saw_possible_secret(self) -> bool:
        return any(visit.maybe_secret for visit in self._visits)

    def _note_focus(self, focused: Focused, now: float) -> None:
        node = focused.node
        if not self._visits or self._visits[-1].control_key != focused.key:
            if self._visits:  # the focus has moved, which is what an uncounted press was waited for to do
                self._active_at, self._uncounted_at = now, _NEVER
            self._visits.append(_Visit(focused.key, None))
        visit = self._visits[-1]
        visit.is_terminal |= focused.is_terminal
        if node is None or _hides_text(node):
            # A control that has gone is unknown only if it was never read during this visit.
            visit.maybe_secret |= node is not None or visit.node is None
            visit.node = node or visit.node
            return
        gained = focused.inserted
        if gained is None:  # the back end reports only values, so compare with the last one
            known = [other.node for other in self._visits if other.control_key == focused.key and other.node]
            gained = inserted_between((known[-1].value or "") if known else "", node.value or "")
        visit.node = node
        if gained:
            visit.first_gained_at = visit.first_gained_at if visit.gained else now
            visit.gained += gained
            visit.last_gained_at = self._active_at = now

    def _note_other_controls(self, shown: Sequence[Shown], now: float) -> None:
        for control in shown:
            if any(map(is_dots, control.pieces)) and any(press.secret is None for press in self._presses):
                # Dots appeared during typing, so the focused control takes a secret however plain it seems.
                # A page may keep the real field hidden, and draw the dots in a label.
                self._visits[-1].maybe_secret = self._visits[-1].drew_mask = True
            elif not _hides_text(control.node):
                additions = self._additions.setdefault(control.key, [])
                additions += [Addition(text, now) for text in control.pieces if text]
                del additions[:-_MOST_KEYS]

    def _accept_shown_in_field(self, now: float) -> None:
        """Rule 1: keys are safe if a plain field gained their text while it had the focus."""
        for place, visit in enumerate(self._visits):
            if visit.maybe_secret or now - visit.first_gained_at < _HOOK_LAG_S:
                continue
            is_complete = now - visit.last_gained_at >= _HOOK_LAG_S  # the hook has reported all of its keys
            while visit.gained and (match := self._match(visit, place, is_complete=is_complete)):
                for press in match.presses:
                    press.shown = True
                    press.secret = bool(press.secret)  # a key that was given up on stays secret
                # The app handles input in order, so a click before these keys has had its effect.
                visit.gained, self._uncounted_at = match.rest, _NEVER

    def _match(self, visit: _Visit, place: int, *, is_complete: bool) -> TextMatch | None:
        """The keys that typed what the visit gained. Complete text that no keys match becomes `unmatched`."""
        presses = [press for press in self._presses if press.at <= visit.last_gained_at]
        found = list(prefix_matches(visit.gained, presses))
        if exact := [match for match in found if not match.rest]:
            return exact[0] if len(exact) == 1 else self._match_for_place(exact, place)
        if not is_complete:
            return None
        has_mask = not _MASK_CHARS.isdisjoint(visit.gained)
        # The app added text of its own, which could contain a password's letters by chance. So a partial match
        # counts only for a whole run, and only if no control that had the focus may have taken a password.
        if not self._saw_possible_secret:
            if whole := next((match for match in found if match.is_whole_run), None):
                return whole
            # A terminal's password prompt looks like any other, and its output can contain any letters.
            if not (visit.is_terminal or has_mask) and (loose := loose_match(visit.gained, presses)):
                return loose
        visit.maybe_secret = visit.drew_mask = has_mask
        visit.unmatched = (visit.unmatched + visit.gained)[-_MOST_KEYS:]
        visit.gained, visit.unmatched_at = "", visit.last_gained_at
        return None

    def _match_for_place(self, matches: Sequence[TextMatch], place: int) -> TextMatch | None:
        """Several runs fit, as when a password starts like the user's name. Take the one that went to this visit.

        None unless counting the focus moves shows beyond doubt which one that is.
        """
        moves = self._expected_moves()
        places = [self._place_of(match.presses[0], moves) for match in matches]
        if not self._count_is_sure or places[-1] >= len(self._visits) or places.count(place) != 1:
            return None
        return matches[places.index(place)]

    def _accept_shown_elsewhere(self, now: float) -> None:
        """Rule 2: a run is safe if a control without the focus repeated it, unless a password field was seen."""
        for control_key, additions in list(self._additions.items()):
            if not self._saw_password_field:
                for press in take_repeated_runs(self._presses, additions):
                    press.shown, press.secret = True, False
            if not additions or now - additions[-1].at > _WAIT_AFTER_TYPING_S:
                del self._additions[control_key]

    def _decide_by_control(self, now: float) -> None:
        """Rule 3: once the app is quiet, count the focus moves to find the control that each key went to.

        A key that this leaves undecided becomes secret in `give_up`, unless its text is shown first.
        """
        moves = self._expected_moves()
        all_moves_seen = len(moves) < len(self._visits)
        for press in self._presses:
            if press.kind != "text" or press.secret is not None or now - press.at < _QUIET_S:
                continue
            place = self._place_of(press, moves)
            if place >= len(self._visits):
                continue  # the app has not yet reported the control that this key went to
            visit = self._visits[place]
            if visit.is_terminal:
                continue  # a terminal may be asking for a password at any time, so it must show the key
            if self._saw_possible_secret:
                # A key that went to a plain field goes on waiting. Its text may still come, and would otherwise
                # be matched with later keys, which may be a password.
                if visit.maybe_secret or not visit.takes_text:
                    self._mask(press)
            elif all_moves_seen and press.at - self._uncounted_at > _LATE_MOVE_S:
                converted = press.at <= visit.unmatched_at and is_converted(press.text, visit.unmatched)
                if converted or self._is_command(press, visit, extra_move=len(self._visits) > len(moves) + 1):
                    press.secret = False
                if press.text == " " and visit.node and visit.node.control_type in _OPENERS:
                    self._uncounted_at = press.at  # Space pressed it, so the focus may be about to move

    def _is_command(self, press: Press, visit: _Visit, *, extra_move: bool) -> bool:
        """`extra_move` says that the focus moved more often than the navigation presses explain."""
        kind = visit.node.control_type if visit.node else ""
        if visit.takes_text:
            return kind == "Spinner" and press.text.isdecimal()  # the parts of a date field report no text
        if kind in _MENUS:
            return True  # an open menu holds the keyboard, so its letters go nowhere else
        # A PIN pad or a lock screen takes a secret while a button or a list of users has the focus.
        # So all the keys that were not shown must make sense as commands, and not only this one.
        unshown = "".join(other.text for other in self._presses if other.kind == "text" and not other.shown)
        if kind in _LISTS and self._chose_item_by(unshown.casefold()):
            return True
        is_access_key = extra_move and len(unshown) == 1
        return kind in _TAKE_SPACE and (set(unshown) == {" "} or is_access_key)

    def _chose_item_by(self, letters: str) -> bool:
        """Whether the chosen item starts with these letters, alone or after those that chose the last item."""
        node = self._visits[-1].node
        item = (node.value or node.name).casefold() if node and letters else ""
        for earlier in (self._earlier_list_letters, ""):
            if item and item.startswith(earlier + letters):
                self._list_letters = earlier + letters
                return True
        # Repeating one letter steps through the items that start with it.
        return bool(item) and set(letters) == {item[0]}

    def _expected_moves(self) -> list[Press]:
        """The navigation presses that must have moved the focus, or still may.

        Three kinds move nothing: a Tab or an Enter that an editor showed as text, an Enter that committed the
        text of an input method, and a click on the control that has the focus already.
        """
        moves: list[Press] = []
        for press in self._presses:
            if press.kind == "navigation" and not press.shown:
                visit = self._visits[min(len(moves), len(self._visits) - 1)]
                commits = press.text == "\n" and visit is self._visits[-1] and press.at <= visit.unmatched_at
                if not (commits or _click_keeps_focus(press, visit.node)):
                    moves.append(press)
        return moves

    def _place_of(self, press: Press, moves: Sequence[Press]) -> int:
        """The index of the visit that it went to. Goes by order, since several presses can share a time."""
        return sum(earlier in moves for earlier in self._presses[: self._presses.index(press)])

    def _decide_case_and_accents(self) -> None:
        """Shift and accents are as secret as the character that follows them.

        If a navigation press follows instead, Shift is safe (as in Shift+Tab). An accent is then secret,
        because it may be the last character of a password.
        """
        following: Press | None = None
        for press in reversed(self._presses):
            if press.kind in ("text", "navigation"):
                following = press
            elif press.secret is None and following:
                if following.kind == "text":
                    press.secret, press.in_doubt = following.secret, following.in_doubt
                    press.unseen = following.unseen
                else:
                    press.secret, press.in_doubt = press.kind == "accent", not self._saw_password_field

    def _forget_decided(self, now: float) -> None:
        """Once every press is decided, keep only the present visit and the presses that may still move the focus."""
        if any(press.secret is None or now - press.at < _QUIET_S for press in self._presses):
            return
        unseen = self._expected_moves()[len(self._visits) - 1 :]
        recent = [press for press in unseen if now - press.at < _LATE_MOVE_S]
        # Tab nearly always moves the focus, so it still counts as a move. Clicks and other keys often do not,
        # so they only make the count unsure for a while.
        self._presses = [press for press in recent if press.text == "\t"]
        self._uncounted_at = max([self._uncounted_at, *(press.at for press in recent if press.text != "\t")])
        self._count_is_sure = now - self._uncounted_at > _LATE_MOVE_S
        self._earlier_list_letters = self._list_letters
        last = self._visits[-1]
        maybe_secret = last.node is None or _hides_text(last.node)
        self._visits = [_Visit(last.control_key, last.node, maybe_secret, last.is_terminal)]


def _hides_text(node: Node) -> bool:
    """Whether it is a password field, or shows dots. Some fields leave the last key in clear for a moment."""
    value = node.value or ""
    masked = value[:-1] if len(value) > 1 and not value[-1].isspace() else value
    return holds_secret(node) or is_dots(masked)


def _click_keeps_focus(press: Press, focused: Node | None) -> bool:
    if not (press.point and focused and focused.rect) or focused.control_type in (*_CONTAINERS, *_OPENERS):
        return False
    return focused.rect.contains(*press.point)
