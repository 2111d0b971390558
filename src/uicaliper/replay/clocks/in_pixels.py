"""Find where two pictures differ only because each shows its own clock's time."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Mask, Pixels
from uicaliper.model.text_lines import TextLine, Word
from uicaliper.replay.clocks.rule import Clocks, SameTime
from uicaliper.replay.plan_script import ScriptLine
from uicaliper.replay.results import WindowState
from uicaliper.replay.text_reading import lines_across
from uicaliper.steps.reports.changed_areas import changed_areas

_LEAST_CHANGE = 24  # levels: a new glyph differs by more, and a fade or a hover tint by less
_LINE_PX = (5, 96)  # flatter is no digit, and taller is no single line
_MOST_CHANGED = 0.3  # of the picture: with more, it is another screen, and reading it would only cost seconds
_FRINGE_PX = 2  # smoothing reaches this far past the ink
_SAME_EDGE_PX = 3  # two texts that end this close together may have been clipped by one border
_SAME_INK = 0.95  # the cosine between two inks, taken from their backgrounds; black and dark red are below
_SLACK_PX = 3  # a control is as wide as its letters' cells, which is a little more or less than their ink
# Between digits, these letters are digits. A space before the hour may have been missed.
_AS_DIGIT = re.compile(r"(?<=[\d:/])[OoIl|](?![^\W\d])|(?<![^\W\d])[OoIl](?=[\d:/])")
_DIGITS = str.maketrans("OoIl|", "00111")
_RUN_TOGETHER = re.compile(r"(?:(?<=\d{4})|(?<=[-/.]\d\d)|(?<=[a-z] \d\d))(?=\d\d:\d\d)")


def clock_boxes(
    recorded: Pixels,
    live: Pixels,
    clocks: Clocks,
    in_tree: Sequence[SameTime] = (),
    *,
    origin: Rect | None = None,
) -> list[SameTime]:
    """The times that explain a difference between two RGB pictures, each with the boxes to leave out.

    `in_tree` are those that the trees have. They stand in where the pixels cannot be read. `origin` is the live
    picture's place on the screen.
    """
    height, width = np.minimum(recorded.shape[:2], live.shape[:2]).tolist()
    old, new = (np.ascontiguousarray(pixels[:height, :width, :3]) for pixels in (recorded, live))
    areas = [a for a in _differences(old, new) if a.h >= _LINE_PX[0]]
    if sum(area.area for area in areas) > _MOST_CHANGED * height * width:
        return []
    dx, dy = (-origin.x, -origin.y) if origin else (0, 0)
    found: list[SameTime] = []
    for area in areas:
        if _is_within(area, found):
            continue
        read = list(_read_times(old, new, area, clocks))
        if not read and area.h <= _LINE_PX[1]:
            read = list(_read_times(old, new, area, clocks, flattened=True))
        if not read and area.h <= _LINE_PX[1] and _has_same_ink(old, area, new, area):
            told = (t for t in in_tree if t.control and _is_line_of(t.control.moved(dx, dy), area))
            read = [time._replace(boxes=(boxes.grown(area, _FRINGE_PX),)) for time in told]
        found += read
    return found


def caption_as_now(line: ScriptLine, state: WindowState, clocks: Clocks) -> ScriptLine:
    """So that a step is found by a text that was read from the pixels, though that holds the clock's time."""
    target, given, frame = line.step.target, line.step.input, state.frame.rect
    if not (
        target
        and target.text
        and target.text_rect
        and given
        and given.sx is not None
        and given.sy is not None
    ):
        return line
    x, y = state.on_screen((given.rx or 0, given.ry or 0))
    place = target.text_rect.moved(x - given.sx, y - given.sy).intersection(frame)
    if not (place and clocks.was_the_clocks(was := as_time(target.text))):
        return line
    place = place.moved(-frame.x, -frame.y)
    for now in lines_across(state.frame.rgb, place):
        if now.box.intersection(place) and clocks.same(was, as_time(now.text), is_read=True):
            return replace(line, step=replace(line.step, target=replace(target, text=now.text)))
    return line


def as_time(reading: str) -> str:
    """Without the reader's slips that would hide a date or a time."""
    return _RUN_TOGETHER.sub(" ", _AS_DIGIT.sub(lambda found: found[0].translate(_DIGITS), reading))


def _differences(old: Pixels, new: Pixels) -> list[Rect]:
    """Each line by itself, however many there are."""
    rows = np.flatnonzero(np.diff(np.r_[False, (old != new).any(axis=(1, 2)), False]))
    return [
        area.moved(0, top)
        for top, bottom in rows.reshape(-1, 2).tolist()
        for area in changed_areas(old[top:bottom], new[top:bottom], tolerance=_LEAST_CHANGE)
    ]


def _is_within(area: Rect, times: Sequence[SameTime]) -> bool:
    return any(boxes.encloses(box, area) for time in times for box in time.boxes)


def _is_line_of(control: Rect, area: Rect) -> bool:
    """A window or a page holds much besides its own text."""
    return boxes.encloses(control, area) and control.h <= _LINE_PX[1]


def _read_times(
    old: Pixels, new: Pixels, area: Rect, clocks: Clocks, *, flattened: bool = False
) -> Iterator[SameTime]:
    """The recorded picture is read first, and once. Only if it shows the clock is the live one read."""
    for was in _wholes(lines_across(old, area, flattened=flattened)):
        if not (was.box.intersection(area) and clocks.was_the_clocks(as_time(was.text))):
            continue
        for now in _wholes(lines_across(new, area, flattened=flattened)):
            if not (boxes.share_a_row(was.box, now.box) and boxes.gap(was.box, now.box) < 0):
                continue
            texts = as_time(was.text), as_time(now.text)
            times = clocks.same(*texts, is_read=True)
            if not times and abs(was.box.right - now.box.right) <= _SAME_EDGE_PX:
                times = clocks.same(*texts, is_read=True, is_clipped=True)
            if times and (flattened or _has_same_ink(old, was.box, new, now.box)):
                left_out = tuple(_boxes_of(times, was, now, old, new))
                yield from (time._replace(boxes=left_out) for time in times)


def _wholes(lines: list[TextLine]) -> list[TextLine]:
    """The lines, and after them each two neighbours as one, since a wide space may part a date from its time."""
    pairs = [
        TextLine((*one.words, *other.words), one.box.union(other.box))
        for one in lines
        for other in lines
        if boxes.share_a_row(one.box, other.box) and 0 <= other.box.x - one.box.right <= one.box.h
    ]
    return [
        *pairs,
        *(line for line in lines if not any(boxes.encloses(pair.box, line.box) for pair in pairs)),
    ]


def _boxes_of(
    times: Sequence[SameTime], was: TextLine, now: TextLine, old: Pixels, new: Pixels
) -> Iterator[Rect]:
    """The times themselves, the words that they pushed along, and what those pushed in turn."""
    rows = was.box.union(now.box)
    own = [
        boxes.joint(
            word.box for side, line in enumerate((was, now)) for word in _words_at(line, time.places[side])
        )
        for time in times
    ]
    left, right = min(box.x for box in own), max(box.right for box in own)
    # Text that moves by a part of a pixel is drawn anew, so for words of the same line the reading must do.
    is_same_width = (was.box.x, was.box.w) == (now.box.x, now.box.w)
    if not is_same_width:
        left, right = (rows.x if was.box.x != now.box.x else left), rows.right
    parts = own if is_same_width else [Rect(left, rows.y, right - left, rows.h)]
    yield from (boxes.grown(Rect(part.x, rows.y, part.w, rows.h), _FRINGE_PX) for part in parts)
    if growth := now.box.w - was.box.w:
        yield from _pushed(old, new, boxes.grown(rows, _FRINGE_PX), growth)


def _words_at(line: TextLine, place: tuple[int, int]) -> Iterator[Word]:
    start = 0
    for word in line.words:
        end = start + len(as_time(word.text))
        if start < place[1] and end > place[0]:
            yield word
        start = end + 1


def _pushed(old: Pixels, new: Pixels, line: Rect, growth: int) -> Iterator[Rect]:
    """What stands in the line's row and is the same, but has moved aside by as much as the line grew."""
    top = max(line.y - line.h, 0)
    differs = np.zeros(old.shape[:2], np.bool_)
    differs[top : line.bottom + line.h] = (
        old[top : line.bottom + line.h] != new[top : line.bottom + line.h]
    ).any(axis=2)
    differs[line.slices] = False
    for area in _groups(differs, line):
        away = growth if area.x + area.right > line.x + line.right else -growth
        # A centred line pushes half as far, to each side.
        shifts = {push + slack for push in (away, away // 2) for slack in range(-_SLACK_PX, _SLACK_PX + 1)}
        if any(_is_moved(old, new, differs, area, shift, line) for shift in shifts - {0}):
            yield area
            continue
        for was in lines_across(old, area):
            for now in lines_across(new, area):
                is_pushed = was.box.y == now.box.y and now.box.x - was.box.x in shifts
                if is_pushed and was.text == now.text and _has_same_ink(old, was.box, new, now.box):
                    yield boxes.grown(was.box.union(now.box), _FRINGE_PX)


def _groups(differs: Mask, line: Rect) -> Iterator[Rect]:
    """Around each group of pixels that differ in the line's row, which takes in the border of a control."""
    import cv2

    joined = cv2.dilate(differs.view(np.uint8), np.ones((3, line.h), np.uint8))
    for stat in cv2.connectedComponentsWithStats(joined)[2][1:, :4].tolist():
        area = Rect(*stat)
        if max(area.y - line.bottom, line.y - area.bottom) <= line.h // 2:
            yield area


def _is_moved(old: Pixels, new: Pixels, differs: Mask, area: Rect, shift: int, line: Rect) -> bool:
    """Whether each pixel that differs came from, and went to, so far aside. Those of the `line` say nothing."""
    ys, xs = np.nonzero(differs[area.slices])
    ys, xs = ys + area.y, xs + area.x
    for here, there, aside in ((new, old, xs - shift), (old, new, xs + shift)):
        is_same = (here[ys, xs] == there[ys, aside.clip(0, old.shape[1] - 1)]).all(axis=1)
        in_line = (aside >= line.x) & (aside < line.right) & (ys >= line.y) & (ys < line.bottom)
        is_hidden = in_line | (aside < 0) | (aside >= old.shape[1])
        if not (is_same | is_hidden).all():
            return False
    return True


def _has_same_ink(old: Pixels, was: Rect, new: Pixels, now: Rect) -> bool:
    """A time that turned red, or whose cell did, is no longer the same."""
    crops = [
        pixels[boxes.grown(box, 1).slices].reshape(-1, 3).astype(float)
        for pixels, box in ((old, was), (new, now))
    ]
    papers = [np.median(crop, axis=0) for crop in crops]
    one, other = ((crop - paper).sum(axis=0) for crop, paper in zip(crops, papers, strict=True))
    return bool(one @ other >= _SAME_INK * np.linalg.norm(one) * np.linalg.norm(other))
