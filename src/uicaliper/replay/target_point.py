"""Choose the point at which a click reaches its control, and tell whether keys would reach a field."""

import time
from collections.abc import Callable

from uicaliper.desktop.tree.cells import focus_path
from uicaliper.desktop.tree.controls import TEXT_FIELDS, NodePath, holds_focus
from uicaliper.model.ports import InputRefused
from uicaliper.model.window import Window
from uicaliper.replay.engine import Engine
from uicaliper.replay.results import ControlNotFound, Point, WindowState
from uicaliper.replay.target_by_text import picture_of
from uicaliper.replay.target_in_tree import centre, label, label_around
from uicaliper.replay.target_item_widgets import beside_widgets
from uicaliper.replay.target_obstacles import Obstacle, Reach, Risk, blocking_dialog, is_in_page, open_menu

_MOST_POINTS = 24  # to try on one control; asking a page about each takes about 0.1 s
# The point may change this often even past the time-out, since a hover may widen a scroll bar or show a button.
_MOST_MOVES = 3
_LIT_UP_BY_POINTER = ("Button", "CheckBox", "RadioButton", "TabItem")


def steady_point(engine: Engine, state: WindowState, choose: Callable[[WindowState], Point]) -> Point:
    """The point that `choose` gives both before and after the pointer has gone there.

    A control may move at any time, and often does when the pointer arrives. An error from `choose` is
    raised only after the time-out, since whatever is in the way may be about to go.
    """
    deadline, point, moves = time.perf_counter() + engine.timeout_s, None, 0
    while True:
        is_late = time.perf_counter() >= deadline
        try:
            earlier, point = point, choose(state)
        except (ControlNotFound, InputRefused):
            if is_late:
                raise
            point = None
        else:
            if point == earlier:
                return point
            if (moves := moves + 1) > _MOST_MOVES and is_late:
                raise ControlNotFound("The control keeps moving, so it was not clicked. Wait until it rests.")
            engine.try_hover(point)
            engine.outwait_double_click(point)
        state = engine.look_briefly()


def point_on(
    engine: Engine, path: NodePath, wanted: Point, *, exactly: bool = False, on_parts: bool = False
) -> Point:
    """`wanted` if a click there reaches the control, else another point that does, unless `exactly`.

    With `on_parts`, as for the wheel, a button or an item inside the control does as well.

    Raises `ControlNotFound` if there is none, or `InputRefused` if the reason is another app's window.
    """
    control = path[-1]
    if (around := label_around(path)) and (box := around[-1].rect):
        path, wanted = around, (box.x + min(box.w, box.h) // 2, centre(box)[1])
    reach = Reach(path)
    if not reach.box.contains(*wanted):
        wanted = wanted[0] + reach.box.x - (path[-1].rect or reach.box).x, wanted[1]
    found: list[tuple[Obstacle, Point]] = []
    refusal, modal = None, engine.modal_dialog()
    for point in [wanted] if exactly else reach.points(wanted)[:_MOST_POINTS]:
        try:
            obstacle = _obstacle_at(engine, reach, point, modal)
        except InputRefused as error:
            if (obstacle := reach.obstacle_at(point)).risk < Risk.CUT_OFF:
                refusal = refusal or error
                continue
        if obstacle.risk <= (Risk.PART if on_parts else Risk.NONE):
            return point
        found.append((obstacle, point))
    if not found:
        assert refusal is not None
        raise refusal
    obstacle, point = min(found, key=lambda both: both[0].risk)
    if obstacle.risk == Risk.SLIGHT or (
        obstacle.risk == Risk.DOUBTFUL and _shows_through(engine, reach, point)
    ):
        return point
    if refusal:
        raise refusal
    raise ControlNotFound(f"{label(control)} {obstacle.why} Nothing was clicked.")


def point_to_press(engine: Engine, state: WindowState, path: NodePath, wanted: Point) -> Point:
    """As `point_on`, and also off the widgets that the tree lacks."""
    point = point_on(engine, path, wanted)
    clear = beside_widgets(path, point, state.frame, lambda part: picture_of(state.frame.rgb).lines(part))
    return point_on(engine, path, clear, exactly=True) if clear else point


def _obstacle_at(engine: Engine, reach: Reach, point: Point, modal: Window | None) -> Obstacle:
    """What the window system or a web page says is at the point overrules the boxes of the tree."""
    pop_up, child = engine.windows_at(point)
    if blocking_dialog(reach.path):
        return reach.obstacle_at(point)
    if pop_up:
        obstacle = reach.by_pop_up(pop_up, point)
        if obstacle.box == pop_up and obstacle.node is None:
            engine.try_hover(point)  # a tooltip goes when the pointer moves on
            return obstacle
    elif modal:  # Qt's tree does not say that a message box is modal
        why = f"is behind the modal dialog {modal.title!r}. Answer or close that first."
        return Obstacle(Risk.CUT_OFF, reach.box, why)
    elif is_in_page(reach.path) and (hits := engine.controls_at(point)):
        return reach.by_page(hits, point)
    elif reach.is_in_closed_list:
        return Obstacle(Risk.CUT_OFF, reach.box, "is in a drop-down that is closed. Open that first.")
    else:
        obstacle = reach.obstacle_at(point)
    return reach.by_window(child, obstacle) if child else obstacle


def _shows_through(engine: Engine, reach: Reach, point: Point) -> bool:
    """Whether what lies over the control lets the pointer through. No tree says so, but a highlight shows it."""
    cover = reach.obstacle_at(point).node
    is_empty = cover is not None and not (cover.name or cover.children)
    if is_empty and reach.control.control_type not in _LIT_UP_BY_POINTER:
        # Toolkits lay empty panes over whole pages, and this kind of control has no highlight to test.
        return True
    if reach.control.control_type in TEXT_FIELDS and cover and not cover.children:
        return cover.name == reach.control.name or engine.is_over_text(point)  # a floating label, or a hint
    return engine.lights_up(reach.box, point)


def has_keys(path: NodePath) -> bool:
    """Whether typing would go to the field. A field may still claim the focus behind a dialog or a menu."""
    root, field = path[0], path[-1]
    if not holds_focus(field) or blocking_dialog(path):
        return False
    holder = focus_path(root)
    if holder[-1].control_type == "Edit" and not any(node is field for node in holder):
        return False
    return not (open_menu(root) and any(top.control_type == "Menu" for top in root.children))
