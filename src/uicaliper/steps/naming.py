"""Name the steps whose control has no name in the tree: by a label in the tree, or by the text in their shot."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.tree.controls import CANVASES, CONTAINERS, TEXT_FIELDS, NodePath, paths
from uicaliper.desktop.tree.labels import label_of
from uicaliper.desktop.tree.secrets import holds_secret
from uicaliper.model import boxes
from uicaliper.model.events import to_ms
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.progress import counted
from uicaliper.model.steps import (
    CLICKS,
    Screenshots,
    ShotFrame,
    ShotFrames,
    Step,
    StepCell,
    StepInput,
    StepTarget,
)
from uicaliper.model.text_lines import folded
from uicaliper.steps.captions import Caption, Point, is_name
from uicaliper.steps.masked_text import repeats
from uicaliper.steps.reports.changed_areas import changed_areas
from uicaliper.steps.sheets import cell_at
from uicaliper.steps.shot_pictures import PlacedPicture, ShotPictures
from uicaliper.steps.sightings import Shot
from uicaliper.steps.targets import needs_name
from uicaliper.steps.wording import reworded

_NOISE_LEVELS = 32  # what JPEG disturbs. Typing changes more.
_SAME_START_PX = 6  # a text that begins this near to where typing did is the same one, or has grown from it
_LARGEST_DRAWN_CONTROL_PX = 200, 64  # a panel this small is a control that the app draws itself
_EDITING_KEYS = ("Backspace", "Delete", "Left", "Right", "Home", "End", "A")


class _Typed(NamedTuple):
    """What masked typing put on the screen."""

    areas: Sequence[Rect]
    texts: Sequence[str]


def named(
    steps: Sequence[Step],
    deleted: Sequence[Step],
    trees: Iterable[tuple[int, Node]],
    pictures: ShotPictures,
    masked: Collection[str] | None = None,
) -> list[Step]:
    """The steps, with a name where one is sure. What a `deleted` step typed counts as masked.

    `masked` has the texts that were masked, which only the recorder knows. Without them, any text that has appeared
    since masked typing may be a repeat of it.
    """
    namer = _Namer(pictures, masked)
    timeline = sorted([*steps, *deleted], key=lambda step: to_ms(step.ts))
    gone, renamed = set(map(id, deleted)), {}
    for index, (step, root) in enumerate(_with_trees(counted(timeline, "steps named"), trees)):
        if id(step) not in gone and needs_name(step) and (target := namer.target(step, root)):
            renamed[id(step)] = reworded(step, target)
        namer.note(step, timeline[index + 1 : index + 2], is_deleted=id(step) in gone)
    return [renamed.get(id(step), step) for step in steps]


def _with_trees(
    steps: Iterable[Step], trees: Iterable[tuple[int, Node]]
) -> Iterator[tuple[Step, Node | None]]:
    rest, root = iter(trees), None
    upcoming = next(rest, None)
    for step in steps:
        while upcoming and upcoming[0] <= to_ms(step.ts):
            root, upcoming = upcoming[1], next(rest, None)
        yield step, root


class _Namer:
    def __init__(self, pictures: ShotPictures, masked: Collection[str] | None) -> None:
        self._pictures, self._masked_texts = pictures, masked
        self._shown_before_masking: Callable[[], Collection[str]] | None = None
        self._clicked_at: Point | None = None
        self._masked: list[Callable[[], _Typed | None]] = []

    def target(self, step: Step, root: Node | None) -> StepTarget | None:
        """None if the step stays as it is."""
        target = step.target or StepTarget(source="coordinate_only")
        kind, path = target.control_type, _path_of(target, root)
        label = label_of(path) if path and not target.name else ""
        if label and (kind not in CANVASES or step.type in CLICKS):
            return replace(target, text=label, text_kind="tree")
        if path and kind == "ComboBox" and step.type in CLICKS and (choice := _chosen_in(path[-1])):
            return replace(target, text=choice, text_kind="shown")
        before = self._shot(step, "before")
        if before is None or step.type == "SpecialKey":
            return None
        if step.type == "TextInput":
            caption = self._typed_into(step, before)
        else:
            point = before.point(*_point_of(step))
            caption = self._pointed_at(step, before, point, path[-1] if path else None)
            if (kind is None or kind in CANVASES) and step.type != "WheelScroll":
                target = replace(target, cell=_sheet_cell(before, point))
            if target.cell and caption and caption.kind != "caption":
                caption = None
        if caption and before.picture.quotable([caption.line]) and not self._may_be_masked(caption, before):
            # Replay looks for a text that has a box. The others only describe the place, and may well differ then.
            is_sought = caption.kind not in ("shown", "beside") and step.type in (*CLICKS, "TextInput")
            box = before.on_screen(caption.line.box) if is_sought and not target.cell else None
            return replace(target, text=caption.text, text_kind=caption.kind, text_rect=box)
        return step.target and replace(target, text="")

    def note(self, step: Step, following: Sequence[Step], *, is_deleted: bool) -> None:
        """Takes every step in order. The shots of masked typing are read only once a step is about to get a name."""
        given = step.input
        if given and step.type == "TextInput":
            if given.masked and not self._shown_before_masking:
                self._shown_before_masking = functools.cache(lambda: self._texts_before(step))
            if given.masked or is_deleted:
                self._masked.append(functools.cache(lambda: self._typed(step, following)))
        elif given and given.key not in _EDITING_KEYS:  # any other input may have moved the focus
            self._clicked_at = None if given.sx is None or given.sy is None else (given.sx, given.sy)

    def _pointed_at(
        self, step: Step, before: PlacedPicture, point: Point, control: Node | None
    ) -> Caption | None:
        picture, after = before.picture, self._shot(step, "after")
        kind = step.target and step.target.control_type
        if step.type not in CLICKS:
            # A drag beside a text may be on a sash, and the wheel turns what holds the text.
            line = picture.line_at(point)
            return Caption(line, "caption") if line and is_name(line) and kind not in TEXT_FIELDS else None
        caption = picture.caption_at(
            point, after.picture.pixels if after and after.rect == before.rect else None
        )
        if caption and kind in TEXT_FIELDS and caption.kind != "label":
            # It is what the field holds, unless the tree says that the field is empty.
            is_hint = control is not None and control.value == "" and not holds_secret(control)
            caption = Caption(caption.line, "shown") if is_hint else None
        if caption or (step.target and step.target.name):
            return caption
        is_control = (
            control and control.rect and (control.control_type not in CONTAINERS or _is_small(control.rect))
        )
        box = before.in_picture(control.rect) if is_control and control and control.rect else None
        line = picture.text_before(point, box)
        return Caption(line, "beside") if line else None

    def _typed_into(self, step: Step, before: PlacedPicture) -> Caption | None:
        """The label of the field, if all that the typing changed lies in one, or some in the one clicked last."""
        after, picture = self._shot(step, "after"), before.picture
        areas = _changes(before, after) if after else []
        found = picture.field_around(boxes.joint(areas)) if areas else None
        if not found and self._clicked_at:
            clicked = picture.field_around(Rect(*before.point(*self._clicked_at), 1, 1).inset(-2))
            found = clicked if clicked and any(map(clicked[0].intersection, areas)) else None
        return Caption(found[1], "label") if found else None

    def _may_be_masked(self, caption: Caption, shot: PlacedPicture) -> bool:
        if shown_before := self._shown_before_masking:
            known = self._masked_texts
            if (
                folded(caption.line.text) not in shown_before()
                if known is None
                else repeats(caption.line.text, known)
            ):
                return True
        box = shot.on_screen(caption.line.box)
        for typed in (read() for read in self._masked):
            if typed is None or repeats(caption.text, typed.texts):
                return True
            # Dots cannot be read, but "show password" puts the text where they were.
            if any(box.intersection(area) and abs(box.x - area.x) <= _SAME_START_PX for area in typed.areas):
                return True
        return False

    def _texts_before(self, step: Step) -> Collection[str]:
        shot = self._shot(step, "before")
        lines = self._pictures.read(shot.picture.pixels, shot.picture.whole) if shot else ()
        return {folded(line.text) for line in lines}

    def _typed(self, step: Step, following: Sequence[Step]) -> _Typed | None:
        """None if no shots show it. A slow app draws the text only after the step's own shot."""
        before = self._shot(step, "before")
        later = [self._shot(step, "after"), *(self._shot(then, "before") for then in following)]
        if before is None or not any(later):
            return None
        areas: list[Rect] = []
        texts: list[str] = []
        for after in {id(shot.picture): shot for shot in later if shot}.values():
            changed = _changes(before, after)
            lines = self._pictures.read(after.picture.pixels, boxes.joint(changed)) if changed else ()
            words = [word for line in lines for word in line.words]
            texts += [word.text for word in words if any(map(word.box.intersection, changed))]
            areas += map(after.on_screen, changed)
        return _Typed(areas, texts)

    def _shot(self, step: Step, timing: str) -> PlacedPicture | None:
        file: str | None = getattr(step.screenshots or Screenshots(), timing)
        frame: ShotFrame | None = getattr(step.frames or ShotFrames(), timing)
        # Where another window may show in a shot, its text is not the app's.
        if not (file and frame and frame.rect and frame.rect.w > 0) or frame.occluded:
            return None
        return self._pictures.at(Shot(file, frame.rect))


def _changes(before: PlacedPicture, after: PlacedPicture) -> list[Rect]:
    """In the after shot. All of it has changed if it has another size."""
    old, new = before.picture.pixels, after.picture.pixels
    return (
        changed_areas(old, new, tolerance=_NOISE_LEVELS) if old.shape == new.shape else [after.picture.whole]
    )


def _path_of(target: StepTarget, root: Node | None) -> NodePath:
    if not (root and target.rect):
        return ()
    same = (p for p in paths(root) if (p[-1].rect, p[-1].control_type) == (target.rect, target.control_type))
    return max(same, key=len, default=())


def _point_of(step: Step) -> Point:
    given = step.input or StepInput()
    return (given.start_sx or 0, given.start_sy or 0) if given.sx is None else (given.sx, given.sy or 0)


def _is_small(pane: Rect) -> bool:
    return pane.w <= _LARGEST_DRAWN_CONTROL_PX[0] and pane.h <= _LARGEST_DRAWN_CONTROL_PX[1]


def _chosen_in(drop_down: Node) -> str:
    parts = (part for part in drop_down.walk() if part.control_type in TEXT_FIELDS)
    return next((part.value for part in parts if part.value and not holds_secret(part)), "")


def _sheet_cell(shot: PlacedPicture, point: Point) -> StepCell | None:
    cell = cell_at(shot.picture, point)
    return cell and StepCell(row=cell.row, column=cell.column, name=cell.address)
