"""Find a recorded point in a window whose font or theme is another, where no picture or position fits."""

from uicaliper.desktop.tree.canvases import canvases_in
from uicaliper.desktop.tree.controls import hit_test
from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.pixels import Pixels
from uicaliper.model.steps import Step, StepTarget
from uicaliper.model.text_lines import TextLine
from uicaliper.replay.results import Point, WindowState
from uicaliper.replay.target_by_text import picture_of
from uicaliper.replay.target_in_tree import centre, find_recorded, same_spot
from uicaliper.replay.text_mode.in_trees import twins
from uicaliper.replay.text_mode.layout import Guides, Pairing, is_number, key_of
from uicaliper.replay.text_mode.room import is_at_wall
from uicaliper.replay.text_reading import lines_in

_MOST_CHANGED = 0.02  # of the pixels: a caret, a highlight or a wrong total changes fewer, and a font more
_SHORTEST_CLIPPED = 6  # letters, which must show of a caption that is cut off
_LEAST_GUIDES = 2  # one shared text may be chance


def looks_otherwise(shot: Pixels, live: Pixels) -> bool:
    return live.shape != shot.shape or bool((live != shot).any(axis=2).mean() > _MOST_CHANGED)


def hover_point(
    offset: Point, step: Step, shot: tuple[Pixels, Rect], then: Node | None, state: WindowState
) -> Point | None:
    """Where the pointer must rest to be on what it was on in the shot, such as an entry that opens a submenu.

    `offset` is from the window's corner. None if the window has another look, and nothing says where that is.
    """
    (pixels, where), given = shot, step.input
    if not looks_otherwise(pixels, state.frame.rgb):
        return state.on_screen(offset)
    x, y = where.x + offset[0], where.y + offset[1]
    if given and given.sx is not None and given.sy is not None:  # a menu may overhang the window's corner
        x, y = given.sx - (given.rx or 0) + offset[0], given.sy - (given.ry or 0) + offset[1]
    if then and state.tree and (hit := hit_test(then, x, y)[1:]) and hit[-1].control_type == "MenuItem":
        entry = StepTarget(source="UIA", control_type="MenuItem", name=hit[-1].name, rect=hit[-1].rect)
        if (found := find_recorded(state.tree, entry, None, then)) and found[0].rect:
            return centre(found[0].rect)
    has_menu = bool(state.frame.pop_ups)  # elsewhere a pointer changes no text, so reading is not worth it
    return RestyledTarget(None, shot, None).point(state, (x, y)) if has_menu else None


class RestyledTarget:
    """For one step. `shot` is its before shot with its place, and `then` the tree of that time."""

    def __init__(self, target: StepTarget | None, shot: tuple[Pixels, Rect], then: Node | None) -> None:
        self._target, (self._pixels, self._where), self._then = target, shot, then

    def point(self, state: WindowState, recorded: Point, pop_up: Rect | None = None) -> Point | None:
        """By the control's place in the order of the tree and, on a canvas, by the texts around the point.

        None if that says nothing, or if most of what a `pop_up` shows is not in the shot.
        """
        areas = self._areas(state, recorded)
        if areas is None:
            return None
        old, new, is_canvas = areas
        if not is_canvas:
            return same_spot(recorded, old, new, self._target.control_type if self._target else None)
        frame, where = state.frame.rect, self._where
        now = lines_in(state.frame.rgb, new.moved(-frame.x, -frame.y))
        pairing = Pairing(lines_in(self._pixels, old.moved(-where.x, -where.y)), now)
        if pop_up:
            inside = {line for line in now if boxes.encloses(pop_up.moved(-frame.x, -frame.y), line.box)}
            if 2 * len(inside.intersection(pairing.new)) > len(inside):
                return None
        point = self._among_texts(pairing, state, (recorded[0] - where.x, recorded[1] - where.y))
        if point and new.contains(frame.x + point[0], frame.y + point[1]):
            return frame.x + point[0], frame.y + point[1]
        return None

    def _areas(self, state: WindowState, point: Point) -> tuple[Rect, Rect, bool] | None:
        """The recorded control and the live one, on the screen, and whether it is a canvas."""
        target, then, live = self._target, self._then, state.tree
        if not (target and target.rect and target.rect.contains(*point) and then and live):
            return self._where, state.frame.rect, True
        pairs = [
            (old[-1], new[-1])
            for old, new in twins((then,), (live,), with_layout=True)
            if old and new and (old[-1].rect, old[-1].control_type) == (target.rect, target.control_type)
        ]
        if not pairs or not (box := pairs[-1][1].rect) or "offscreen" in pairs[-1][1].states:
            return None
        canvases = (node.rect for node in canvases_in(then) if node.rect and node.rect.contains(*point))
        if not (target.text_rect or any(canvases)):
            return target.rect, box, False
        was, now = _with_canvases(then, target.rect, self._where), _with_canvases(live, box, state.frame.rect)
        return (was, now, True) if was and now else None

    def _among_texts(self, pairing: Pairing, state: WindowState, point: Point) -> Point | None:
        target, where = self._target, self._where
        if not (target and target.text and target.text_rect):
            return pairing.guides.point(point) if len(pairing.pairs) >= _LEAST_GUIDES else None
        own = centre(target.text_rect.moved(-where.x, -where.y))

        def is_clipped(was: TextLine, now: TextLine) -> bool:
            """Its last sign may be half a letter. A caption with a number could be that of another row."""
            shown, whole = key_of(now.text)[:-1], key_of(was.text)
            is_most = len(shown) >= max(_SHORTEST_CLIPPED, len(whole) / 2) and whole.startswith(shown)
            return is_most and not is_number(whole) and is_at_wall(state.frame.rgb, now.box, right=True)

        scale = pairing.guides.scale
        for was, now in pairing.pairs:
            if was.box.contains(*own):
                return self._beside(was, now, scale, state, point)
        for was, now in pairing.take_nearest(is_clipped):
            if was.box.contains(*own):
                x, y = self._beside(was, now, scale, state, point)
                return min(x, now.box.right - 1), y
        return None

    def _beside(self, was: TextLine, now: TextLine, scale: float, state: WindowState, point: Point) -> Point:
        """Labels keep to their column and fields to theirs, so a field is looked for anew."""
        if self._target and self._target.text_kind == "label":
            old, new = picture_of(self._pixels).field_of(was), picture_of(state.frame.rgb).field_of(now)
            if new:
                return same_spot(point, old, new) if old else centre(new)
        return Guides([(was.box, now.box)]).point(point, stretch=scale)


def _with_canvases(root: Node, own: Rect, seen: Rect) -> Rect | None:
    """The titles of a grid's rows and columns may be on canvases of their own."""
    beside = (node.rect for node in canvases_in(root) if node.rect and boxes.gap(node.rect, own) <= 1)
    return boxes.joint([own, *beside]).intersection(seen)
