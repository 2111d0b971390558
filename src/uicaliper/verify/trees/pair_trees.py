"""The tree files of one comparison. They are read only once there is a finding to word."""

from __future__ import annotations

import contextlib
import gc
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from uicaliper.model import boxes
from uicaliper.model.findings import Finding, places
from uicaliper.model.geometry import Rect
from uicaliper.model.node import WantedNames
from uicaliper.model.pixels import Pair, Pixels
from uicaliper.model.scene import Scene
from uicaliper.model.secret_names import sounds_secret
from uicaliper.model.text_lines import PlacesIn
from uicaliper.verify.controls import PlacedControl, Sides, paired_controls
from uicaliper.verify.reading import Reader

if TYPE_CHECKING:
    from uicaliper.verify.trees.converting import SavedTree
    from uicaliper.verify.trees.fitting import Fitted
    from uicaliper.verify.trees.naming import Named

# These are named after what they show, and that may be a password beside its label.
_NAMED_BY_CONTENT = ("Text", "ListItem", "DataItem")
_LABEL_AND_VALUE = re.compile(r"[:=：]\s*\S")
# Clearing one of them reads the text around it, which takes up to a second.
_MOST_CLEARED = 10
# Borders and focus rings are drawn a little outside a control's box.
_LEAST_SLACK_PX = 4


class TreeFile(NamedTuple):
    """`tree` is None if the file could not be read, and `problem` then says why."""

    label: str
    tree: SavedTree | None
    problem: str = ""


TreeFiles = tuple[Sequence[TreeFile], Sequence[TreeFile]]


@contextlib.contextmanager
def _without_collections() -> Iterator[None]:
    """A large tree is a million objects and no garbage. Scanning them for it would take half of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class PairTrees:
    def __init__(self, read: Callable[[], TreeFiles], pair: Pair, scale: float, reader: Reader) -> None:
        self._read, self._images, self._scale = read, (pair.before, pair.after), scale
        self._may_be_secret, self._ignored = reader.may_be_secret, reader.unquoted
        self._cleared: dict[PlacedControl, bool] = {}
        self.withheld_a_text = False
        """Whether a finding lacks a quote that it might have without the trees."""

    def guarded(self, reader: Reader) -> Reader:
        """The reader, but it quotes nothing from a field that may hold a password."""
        if not (may_be_secret := reader.may_be_secret):
            return reader

        def is_private_or_secret(pixels: Pixels, box: Rect, places_in: PlacesIn | None) -> bool:
            is_private = any(map(box.intersection, self._private))
            self.withheld_a_text |= is_private
            return is_private or may_be_secret(pixels, box, places_in)

        return reader._replace(may_be_secret=is_private_or_secret)

    def named(self, findings: Sequence[Finding]) -> list[Named]:
        from uicaliper.verify.trees.naming import Named, Namer

        findings = [self._without_moved_secret(finding) for finding in findings]
        if not any(self._sides):
            return [Named(finding) for finding in findings]
        slack = max(_LEAST_SLACK_PX, *(fitted.slack for fitted in self._chosen if fitted))
        return list(map(Namer(self._sides, findings, slack, self._may_be_named).named, findings))

    def notes(self, ignore_controls: Sequence[str]) -> list[str]:
        notes = [note for side in self._fits for _, note in side if note]
        # A stale tree would hide whatever has come to lie in the control's old place.
        wanted = WantedNames(ignore_controls)
        if found := [
            c for side in self._sides for c in side if wanted.include(c.node.automation_id, c.node.name)
        ]:
            first = found[0]
            box = boxes.as_box(
                boxes.grown(first.rect.union(first.twin.rect) if first.twin else first.rect, 0)
            )
            notes.append(
                "A tree file never changes a verdict, so ignore_controls was not applied. "
                f"To leave out {first.node.control_type} at {box[0]},{box[1]}, add {list(box)} to ignore."
            )
        return list(dict.fromkeys(notes))

    @cached_property
    @_without_collections()
    def _fits(self) -> list[list[tuple[Fitted | None, str]]]:
        """For each image and each of its files, how it fits, and the note about it."""
        sides = zip(self._read(), self._images, strict=True)
        return [[self._fit(file, pixels) for file in files] for files, pixels in sides]

    def _fit(self, file: TreeFile, pixels: Pixels) -> tuple[Fitted | None, str]:
        from uicaliper.verify.trees.fitting import fit

        if file.tree is None:
            return None, f"The tree {file.label} cannot be read, so it names nothing: {file.problem}."
        fitted = fit(file.tree, pixels, self._scale)
        note = f"The tree {file.label} does not fit its picture, so it names nothing: {fitted.misfit}."
        return fitted, note if fitted.misfit else ""

    @cached_property
    def _chosen(self) -> list[Fitted | None]:
        return [next((fitted for fitted, note in side if not note), None) for side in self._fits]

    @cached_property
    @_without_collections()
    def _sides(self) -> Sides:
        before, after = (Scene(tree=fitted.root if fitted else None) for fitted in self._chosen)
        return paired_controls((before, after))

    @cached_property
    def _private(self) -> list[Rect]:
        """In either image. A field that "show password" has unmarked in one tree is known by its twin."""
        rects = {rect for side in self._fits for fitted, _ in side if fitted for rect in fitted.private}
        return [*rects, *(c.twin.rect for side in self._sides for c in side if c.twin and c.rect in rects)]

    def _without_moved_secret(self, finding: Finding) -> Finding:
        """A move is quoted from the before image. If only the after image has a tree, only its end is known."""
        is_quoted = (finding.dx or finding.dy) and '"' in finding.message and not finding.is_insertion
        if not is_quoted or self._chosen[0]:
            return finding
        if not any(new.intersection(rect) for _, new in places(finding) for rect in self._private):
            return finding
        from uicaliper.verify.explain.naming import at, movement

        message = f"Things {at(Rect(*finding.box))} moved {movement(finding.dx or 0, finding.dy or 0)}"
        return replace(finding, message=message, before_text=None, after_text=None)

    def _may_be_named(self, control: PlacedControl) -> bool:
        side = int(self._is_after(control))
        fitted = self._chosen[side]
        assert fitted
        if (control.rect, control.node.name) in fitted.doubted:
            return False
        if control.node.control_type not in _NAMED_BY_CONTENT:
            return True
        if any(boxes.encloses(rect, control.rect) for rect in self._private):
            return False
        if any(map(control.rect.intersection, self._ignored)):  # It may have been left out to hide its text.
            return False
        return not self._speaks_of_secrets or self._is_cleared(control, self._images[side])

    def _is_after(self, control: PlacedControl) -> bool:
        *_, root = control, *control.ancestors()
        return bool(self._sides[1]) and root is self._sides[1][0]

    @cached_property
    def _speaks_of_secrets(self) -> bool:
        nodes = (node for fitted in self._chosen if fitted and fitted.root for node in fitted.root.walk())
        return any(sounds_secret(node.name) for node in nodes if node.control_type in _NAMED_BY_CONTENT)

    def _is_cleared(self, control: PlacedControl, pixels: Pixels) -> bool:
        """By the rule for text from pixels, so that a tree prints nothing that a reading would not."""
        if control not in self._cleared and len(self._cleared) < _MOST_CLEARED and self._may_be_secret:
            name, (height, width, _) = control.node.name, pixels.shape
            box = control.rect.intersection(Rect(0, 0, width, height))
            is_labelled = sounds_secret(name) and _LABEL_AND_VALUE.search(name)
            self._cleared[control] = not (
                is_labelled or box is None or self._may_be_secret(pixels, box, None)
            )
        return self._cleared.get(control, False)
