"""Why a picture may lack a text that another of the same screen shows: it had no room, or the reader missed it."""

from collections.abc import Sequence

import numpy as np

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Pixels, runs_of
from uicaliper.replay.text_mode.layout import Guides, is_aligned, middle

_EDGE_LEVELS = 8  # between neighbouring pixels; the borders of a dark theme are faint
_WHOLE_EDGE = 0.9  # of its length, for an edge to be a wall
_WALL_PX = 4  # edges this close together are one wall
_INK_LEVELS = 24  # from the background; disabled text is little more
# In heights of a line.
_WALL_LENGTH = 3  # no letter has a level stroke this long
_NEXT_ROW = 4  # the next row of a list, or the next paragraph, is no further
_NEXT_CELL = 15  # and the next cell of a row
_AT_WALL = 1.0  # a text that is clipped ends within a letter and a space of the wall
_INK_REACH = 2  # to each side of where a text is expected
_NEXT_IN_LIST = 1.3  # of the distance between two rows


def has_no_room(box: Rect, having: Pixels, lacking: Pixels, guides: Guides, no_room: Sequence[Rect]) -> bool:
    """For the text at `box`. `no_room` are the texts of its picture for which the other is known to have none."""
    row = (other for other in no_room if boxes.share_a_row(other, box))
    is_row_out = any(boxes.gap(other, box) <= _NEXT_CELL * box.h for other in row)
    if is_row_out and any(is_aligned(other, box) and boxes.gap(other, box) <= 2 * box.h for other in no_room):
        return True
    if guides.have_stayed or (not is_row_out and _has_room_below(box, having, lacking, guides)):
        return False
    turned = (
        [(_turned(old), _turned(new)) for old, new in guides.pairs],
        _turned(box),
        having.swapaxes(0, 1),
        lacking.swapaxes(0, 1),
        [_turned(other) for other in no_room],
    )
    return (
        not boxes.encloses(_whole(lacking), guides.place(box))
        or _is_covered(box, having, lacking, guides)
        or _runs_out(guides.pairs, box, having, lacking, no_room, scale=guides.scale, is_row=False)
        or _runs_out(*turned, scale=guides.scale, is_row=True)
    )


def ink_near(pixels: Pixels, place: Rect, known: Sequence[Rect]) -> Rect | None:
    """Around what is drawn at about this place, other than straight lines and the `known` texts."""
    import cv2

    wide = Rect(
        place.x - _INK_REACH * place.h,
        place.y - place.h // 2,
        place.w + 2 * _INK_REACH * place.h,
        2 * place.h,
    )
    if not (seen := wide.intersection(_whole(pixels))) or not (own := place.intersection(seen)):
        return None
    paper = np.median(pixels[boxes.grown(own, place.h // 2).slices], axis=(0, 1))
    inked = np.abs(pixels[seen.slices] - paper).max(axis=2) > _INK_LEVELS
    rules, walls = (inked.mean(axis=axis) >= _WHOLE_EDGE for axis in (1, 0))
    inked[rules], inked[:, walls] = False, False
    stats = cv2.connectedComponentsWithStats(np.ascontiguousarray(inked).view(np.uint8))[2][1:, :4].tolist()
    rows = Rect(seen.x, place.y - place.h // 4, seen.w, place.h + place.h // 2)
    shapes = (Rect(*stat).moved(seen.x, seen.y) for stat in stats)
    # In tight rows a digit touches the next one, and is then as tall as a wall, but wider.
    glyphs = [
        shape if 3 * shape.h <= 5 * place.h else shape.intersection(rows) or shape
        for shape in shapes
        if shape.w > 1
        and place.h <= 3 * shape.h
        and boxes.share_a_row(shape, place)
        and not any(map(shape.intersection, known))
        if 3 * shape.h <= 5 * place.h or _WALL_PX < shape.w < seen.w
    ]
    return boxes.joint(glyphs) if glyphs else None


def is_at_wall(pixels: Pixels, box: Rect, *, right: bool) -> bool:
    """Whether a border, or the picture's edge, may have clipped this end of a line."""
    reach = round(_AT_WALL * box.h)
    beside = Rect(box.right - 1 if right else box.x - reach, box.y - 2, reach + 1, box.h + 4)
    return not boxes.encloses(_whole(pixels), beside, 2) or _walls(pixels.swapaxes(0, 1), _turned(beside)) > 0


def is_cut_across(pixels: Pixels, box: Rect) -> bool:
    """Whether a border touches the line from above or below, so that only half of it may show."""
    wide = _widened(box, _WALL_LENGTH * box.h)
    strips = Rect(wide.x, box.y - 2, wide.w, 3), Rect(wide.x, box.bottom - 1, wide.w, 3)
    return any(
        not boxes.encloses(_whole(pixels), Rect(box.x, s.y, 1, s.h)) or _walls(pixels, s) for s in strips
    )


def _has_room_below(box: Rect, having: Pixels, lacking: Pixels, guides: Guides) -> bool:
    """Whether it is the next row of a list which, in the other picture, ends with a blank of that size."""
    above = [p for p in guides.pairs if 0 <= box.y - p[0].bottom <= 2 * box.h and is_aligned(p[0], box)]
    if not above:
        return False
    guide, now = max(above, key=lambda pair: pair[0].y)
    place = Guides([(guide, now)], guides.scale).place(box)
    there, here = (_corridor(a, b, _WALL_LENGTH * b.h) for a, b in ((guide, box), (now, place)))
    is_clear = boxes.encloses(_whole(lacking), place) and _walls(lacking, here) <= _walls(having, there)
    return is_clear and not ink_near(lacking, place, []) and not _walls(lacking, _widened(place, here.w))


def _is_covered(box: Rect, having: Pixels, lacking: Pixels, guides: Guides) -> bool:
    """Whether it shares a background with the nearest text, while in the other picture a dialog or a bar is there."""
    if not guides.pairs:
        return False
    guide, now = min(guides.pairs, key=lambda pair: boxes.gap(pair[0], box))

    def is_one_paper(pixels: Pixels, *places: Rect) -> bool:
        one, other = (np.median(pixels[boxes.grown(place, 2).slices], axis=(0, 1)) for place in places)
        return bool(np.abs(one - other).max() <= _EDGE_LEVELS)

    return is_one_paper(having, guide, box) and not is_one_paper(lacking, now, guides.place(box))


def _runs_out(
    pairs: Sequence[tuple[Rect, Rect]],
    box: Rect,
    having: Pixels,
    lacking: Pixels,
    no_room: Sequence[Rect],
    *,
    scale: float,
    is_row: bool,
) -> bool:
    """Whether the text carries on a column that meets a wall in the other picture. A row is given turned."""
    size = box.w if is_row else box.h
    reach = max(having.shape) if is_row else _NEXT_ROW * size

    def in_line(other: Rect) -> bool:
        return boxes.share_a_column(other, box)

    # A text beside it shows that its row is in sight, unless the rest of its column is not.
    def is_beside(other: Rect) -> bool:
        is_near = boxes.gap(other, box) <= (_NEXT_ROW if is_row else _NEXT_CELL) * size
        return is_near and boxes.share_a_row(other, box)

    def is_next(other: Rect) -> bool:
        return in_line(other) and boxes.gap(other, box) <= (_NEXT_CELL if is_row else _NEXT_ROW) * size

    if any(is_beside(old) for old, _ in pairs):
        return any(map(is_next, no_room)) and not any(is_next(old) for old, _ in pairs)
    for sign in (1, -1):

        def way(other: Rect, sign: int = sign) -> float:
            return sign * (middle(box)[1] - middle(other)[1])

        before = sorted((p for p in pairs if in_line(p[0]) and way(p[0]) > 0), key=lambda p: way(p[0]))
        beyond = sorted((p for p in pairs if in_line(p[0]) and way(p[0]) < 0), key=lambda p: -way(p[0]))
        to_guide = way(before[0][0]) if before else np.inf
        if any(in_line(other) and 0 < way(other) < min(to_guide, reach + size) for other in no_room):
            return True
        if not before or boxes.gap(before[0][0], box) > reach:
            continue
        guide, now = before[0]
        if beyond and not is_row and is_aligned(guide, beyond[0][0]) and is_aligned(now, beyond[0][1]):
            pitch = abs(middle(now)[1] - middle(before[1][1])[1]) if len(before) > 1 else to_guide * scale
            if abs(middle(beyond[0][1])[1] - middle(now)[1]) <= _NEXT_IN_LIST * pitch:
                continue  # the list goes on without it
        place = Rect(
            round(now.x + (box.x - guide.x) * scale),
            round(middle(now)[1] + (box.y - middle(guide)[1]) * scale),
            round(box.w * scale),
            round(box.h * scale),
        )
        least = size + 4 if is_row else _WALL_LENGTH * size
        there, here = _corridor(guide, box, least), _corridor(now, place, round(least * scale))
        if here.y < 0 or here.bottom > len(lacking) or _walls(lacking, here) > _walls(having, there):
            return True
        if _walls(lacking, _widened(place, here.w)):
            return True
    return False


def _corridor(guide: Rect, box: Rect, least_width: int) -> Rect:
    """From the guide to the far side of the box, and as wide as the box."""
    wide = _widened(box, least_width)
    top, bottom = (guide.bottom, box.bottom + 1) if box.y > guide.y else (box.y - 1, guide.y)
    return Rect(wide.x, top, wide.w, bottom - top)


def _walls(pixels: Pixels, box: Rect) -> int:
    """How many level edges cross the whole box."""
    seen = box.intersection(_whole(pixels))
    if seen is None or seen.h < 2:
        return 0
    steps = np.abs(np.diff(pixels[seen.slices].astype(np.int16), axis=0)).max(axis=2) > _EDGE_LEVELS
    runs = runs_of(steps.mean(axis=1) >= _WHOLE_EDGE)
    return sum(at == 0 or start - runs[at - 1][1] >= _WALL_PX for at, (start, _) in enumerate(runs))


def _widened(box: Rect, least: int) -> Rect:
    more = max(least - box.w, 0)
    return Rect(box.x - more // 2, box.y, box.w + more, box.h)


def _whole(pixels: Pixels) -> Rect:
    return Rect(0, 0, pixels.shape[1], pixels.shape[0])


def _turned(box: Rect) -> Rect:
    return Rect(box.y, box.x, box.h, box.w)
