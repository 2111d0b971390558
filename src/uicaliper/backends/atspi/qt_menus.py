"""Find a context menu that a Qt app opened before we listened to it. On X11 the desktop would tell of it.

Qt lists it under no parent, but it numbers all its objects in turn, so the numbers can be tried. It prints a warning
for each that has no object, so they are tried only if a menu may be open.
"""

from collections.abc import Collection, Iterator, Sequence

from uicaliper.backends.atspi.accessible import Accessible, as_rect, extents
from uicaliper.backends.atspi.app import AtspiApp, Ref, method
from uicaliper.backends.atspi.gnome_shell import Stage
from uicaliper.backends.atspi.roles import Role, State
from uicaliper.model.geometry import Rect

_PATH, _FIRST_NUMBER = "/org/a11y/atspi/accessible/", 1 << 31
# No number is known to be the last, so the search ends after this many in a row without an object. A closed dialog
# leaves a gap of a hundred or so, and a table that has been read and refilled one of thousands.
_GAP_FOR_A_GUESS, _GAP_FOR_A_POP_UP = 64, 10_000
_BATCH = 16  # numbers that are tried at once, and so the most that are tried past the pop-up
_ROUNDING_PX = 1


def unlisted_menus(
    app: AtspiApp, known: Sequence[Accessible], active: Rect, scale: float, stage: Stage | None
) -> list[Ref]:
    """The open ones. `active` is the box of the app's active window, in its own pixels."""
    is_grabbed = bool(stage and stage.is_grabbed)
    if stage and not is_grabbed and stage.boxes[-1].w >= active.w and stage.boxes[-1].h >= active.h:
        return []  # two signs agree that the window itself is on top
    if any(obj.role == Role.POPUP_MENU for obj in known):  # the menu bar's
        return []
    numbers = {int(last) for obj in known if (last := obj.ref[1].removeprefix(_PATH)).isdecimal()}
    menus = []
    for ref, role, box in _shown(app, numbers, _GAP_FOR_A_POP_UP if is_grabbed else _GAP_FOR_A_GUESS):
        menus += [ref] * (role == Role.POPUP_MENU)
        # It may be no menu, as a field's completions are not. A submenu is reached through its menu.
        if stage and is_grabbed and any(_has_size(other, box, scale) for other in stage.boxes):
            break
    return menus


def _shown(app: AtspiApp, known: Collection[int], gap: int) -> Iterator[tuple[Ref, int, Rect]]:
    """The other objects that are on show, with role and box, from the oldest on."""
    start, last = _FIRST_NUMBER, max(known, default=_FIRST_NUMBER)
    while start < last + gap:
        refs = {n: (app.root[0], f"{_PATH}{n}") for n in range(start, start + _BATCH) if n not in known}
        answers = app.ask([method(ref, "Accessible.GetState") for ref in refs.values()])
        alive = {n: states[0] for n, states in zip(refs, answers, strict=True) if states}
        shown = [refs[n] for n, states in alive.items() if states & State.SHOWING]
        roles = app.ask([method(ref, "Accessible.GetRole") for ref in shown])
        for ref, role, answer in zip(shown, roles, app.ask([*map(extents, shown)]), strict=True):
            if box := as_rect(answer):
                yield ref, role, box
        start, last = start + _BATCH, max([last, *alive])


def _has_size(on_stage: Rect, box: Rect, scale: float) -> bool:
    """The shell counts in the screen's pixels or in the toolkit's, depending on a setting."""
    return any(
        max(abs(on_stage.w - box.w * factor), abs(on_stage.h - box.h * factor)) <= _ROUNDING_PX
        for factor in (1, scale)
    )
