"""Put GTK 4's widgets on the screen. It gives their boxes from the corner of their window's content."""

from collections.abc import Sequence

from uicaliper.backends.atspi.accessible import Accessible, scaled
from uicaliper.backends.atspi.roles import Role
from uicaliper.model.geometry import Rect

# A window that draws its own frame has a border of a few pixels around its content. With more to spare, it is
# being resized, and the boxes are of another moment than the window.
_WIDEST_BORDER_PX = 12


def place(top: Accessible, client_area: Rect, pop_ups: Sequence[Rect], scale: float | None = None) -> None:
    """Give `top` and all below it a `rect` in screen pixels. `pop_ups` are the app's, as the desktop has them."""
    if top.rect_in_window is None:
        return
    scale = scale or max(1, round(client_area.w / top.rect_in_window.w))  # X11 has whole scales only
    content = scaled(top.rect_in_window, scale)
    left, above = (client_area.w - content.w) // 2, (client_area.h - content.h) // 2
    if max(abs(left), abs(above)) > _WIDEST_BORDER_PX * scale:
        return
    waiting = [(top, client_area.x + left - content.x, client_area.y + above - content.y)]
    while waiting:
        obj, dx, dy = waiting.pop()
        if obj.is_on_hidden_page:
            continue
        if obj.rect_in_window:
            box = scaled(obj.rect_in_window, scale)
            # Early GTK 4 puts a popover at the corner of its button, wherever it is drawn. It is known by its size.
            own = [corner for pop_up in pop_ups if (corner := _corner_in(pop_up, obj, scale))]
            if obj.parent is top and (tooltip := _tooltip_of(obj, box, pop_ups)):
                obj.role, dx, dy = Role.TOOL_TIP, tooltip.x, tooltip.y
            elif obj.parent and len(own) == 1:
                dx, dy = own[0][0] - box.x, own[0][1] - box.y
                obj.is_pop_up = not _is_in_pop_up(obj.parent)
            elif obj.role == Role.MENU and _is_at_corner_of_parent(obj):
                continue  # no box is better than a wrong one
            obj.rect = box.moved(dx, dy)
        below = (part for line in (obj.children, obj.headers, *obj.rows.values()) for part in line)
        waiting += [(part, dx, dy) for part in below]


def _corner_in(pop_up: Rect, obj: Accessible, scale: float) -> tuple[int, int] | None:
    """Where the object lies, if it fills the pop-up. A drop-down's has a margin, also towards its button."""
    assert obj.rect_in_window is not None
    box = scaled(obj.rect_in_window, scale)
    spare_x, spare_y = pop_up.w - box.w, pop_up.h - box.h
    if not (spare_x or spare_y):
        return pop_up.x, pop_up.y
    if not (obj.parent and obj.parent.rect_in_window) or _is_in_pop_up(obj.parent):
        return None
    outer = scaled(obj.parent.rect_in_window, scale)
    left, above = box.x - outer.x, box.y - outer.y
    fits = min(left, above) >= 0 and spare_x in (left, 2 * left) and spare_y in (above, 2 * above)
    return (pop_up.x + left, pop_up.y + above) if fits else None


def _tooltip_of(obj: Accessible, box: Rect, pop_ups: Sequence[Rect]) -> Rect | None:
    """Early GTK 4 gives a tooltip no role. Its box is that of its content, from the corner of its own window."""
    if obj.role != Role.FILLER or min(box.x, box.y) <= 0:
        return None
    return next((own for own in pop_ups if (own.w, own.h) == (box.w + 2 * box.x, box.h + 2 * box.y)), None)


def _is_in_pop_up(obj: Accessible | None) -> bool:
    return obj is not None and (obj.is_pop_up or _is_in_pop_up(obj.parent))


def _is_at_corner_of_parent(obj: Accessible) -> bool:
    own, outer = obj.rect_in_window, obj.parent and obj.parent.rect_in_window
    return bool(own and outer and (own.x, own.y) == (outer.x, outer.y))
