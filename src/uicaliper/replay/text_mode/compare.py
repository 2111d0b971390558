"""Judge a live window against a recorded one by its texts and states alone, as `replay --mode text` does."""

from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from uicaliper.desktop.tree.canvases import canvases_in, covers_in
from uicaliper.desktop.tree.controls import POP_UPS, NodePath
from uicaliper.desktop.tree.secrets import without_typed_text
from uicaliper.model import boxes
from uicaliper.model.findings import Comparison, Element, Finding, Verdict
from uicaliper.model.geometry import Rect, overlap
from uicaliper.model.node import Node, WantedNames
from uicaliper.model.pixels import Pixels
from uicaliper.model.settings import Rules
from uicaliper.model.steps import DiffNode, PropertyChange, TreeDiff
from uicaliper.model.text_edits import shared_ends
from uicaliper.model.text_lines import TextLine
from uicaliper.replay.clocks.in_pixels import as_time
from uicaliper.replay.clocks.rule import Clocks, SameTime, clock_notes
from uicaliper.replay.secrets import RgbState
from uicaliper.replay.target_in_tree import centre
from uicaliper.replay.text_mode.in_pixels import Reading, TextDifference, compare_readings, misses_the_result
from uicaliper.replay.text_mode.in_trees import TreeDifference, compare_trees, mute_controls, twins
from uicaliper.replay.text_mode.layout import is_number
from uicaliper.replay.text_reading import is_labelled_secret, lines_in, read_again
from uicaliper.steps.masked_text import repeats
from uicaliper.steps.wording import describe_changes, one_line

_IGNORED_SHARE = 0.5  # of a control or a line: with this much in an ignored region, it is meant to vary
_WITH_ICONS = ("Button", "SplitButton", "CheckBox", "RadioButton", "ComboBox", "Image")  # in a tool bar
_SAME_POP_UP = 0.5  # of their areas: a tree may give a dialog's box without its frame
_MOST_QUOTED = 3  # texts in one note
_CONTEXT_CHARS = 30  # of a long value, before the place where it differs

_PIXELS_ONLY = (
    "No tree was compared, so ticks, selections and other states that only the pixels show were not."
)
_NO_TEXT = "No text could be read, so this step was not checked. Use --mode migration."
_UNSEEN = "Most of the text that this step brought in the recording is not in sight, so it was not checked."
_CUT = "The tree is too large to be read whole, so the rest of it was not checked."
_REMARKS = {
    "no room": "Not compared, since it is cut off or out of sight on one side",
    "unread": "Not compared, since it could not be read for sure",
    "doubtful": "A number could not be read for sure, so this step was not checked",
}


def compare_texts(
    recorded: RgbState,
    live: RgbState,
    rules: Rules,
    clocks: Clocks | None,
    *,
    name: str,
    secrets: Collection[str] = (),
    hidden: Sequence[Rect] = (),
    moving: Sequence[Rect] = (),
    pop_ups: Sequence[Rect] = (),
    values: bool = True,
    tree_lags: bool = False,
    before: Callable[[], Pixels] | None = None,
) -> Comparison:
    """By the trees and, wherever they say nothing, by what can be read from the pixels.

    The trees must be scrubbed of the `secrets`. `hidden` are boxes of either picture that may show one. `moving` are
    the parts of the recorded one that moved by themselves.
    `pop_ups` are the live menus and dialogs on the screen, from back to front.
    `values` is false if the recording left out what fields hold. With `tree_lags`, the recorded tree may
    be older than its picture, so only the pictures are compared. `before` gives the recorded picture
    from before the step, whose result must then be among what is compared.
    """
    judge = _TextJudge(recorded, live, rules, clocks, secrets, hidden)
    judge.ignored += moving
    has_trees = not tree_lags and all(side.tree and not _is_blank(side.tree) for side in (recorded, live))
    if has_trees:
        judge.compare_trees(values=values)
    was_read = judge.compare_pixels(pop_ups, everywhere=not has_trees)
    doubts = [_NO_TEXT] * (not (has_trees or was_read))
    doubts += [_CUT] * (has_trees and any(side.tree and side.tree.cut for side in (recorded, live)))
    doubts += [_UNSEEN] * bool(before and judge.misses_the_result(before))
    is_doubtful = doubts or judge.remarks["doubtful"]
    verdict: Verdict = "fail" if judge.findings else "inconclusive" if is_doubtful else "pass"
    notes = [f"{_REMARKS[kind]}: {_listed(texts)}." for kind, texts in judge.remarks.items() if texts]
    is_same_picture = np.array_equal(recorded.pixels, live.pixels)
    notes += [_PIXELS_ONLY] * (not (has_trees or is_same_picture))
    return Comparison(
        name=name,
        verdict=verdict,
        mode="text",
        tolerance_px=0,
        ignored=rules.criteria.ignore,
        findings=tuple(judge.findings),
        notes=(*clock_notes(judge.times, secrets), *notes, *doubts),
    )


class _TextJudge:
    def __init__(
        self,
        recorded: RgbState,
        live: RgbState,
        rules: Rules,
        clocks: Clocks | None,
        secrets: Collection[str],
        hidden: Sequence[Rect],
    ) -> None:
        self._old, self._new, self._clocks = recorded, live, clocks
        self._secrets, self._hidden = secrets, hidden
        self.ignored = [Rect(*box) for box in rules.criteria.ignore]
        self._ignored_names = WantedNames(rules.ignore_controls)
        self.findings: list[Finding] = []
        self._read: list[TextLine] = []
        self._differences: list[TextDifference] = []
        self.times: list[SameTime] = []
        self.remarks: dict[str, list[str]] = {kind: [] for kind in _REMARKS}
        """Texts by the reason that they were not compared."""

    def compare_trees(self, *, values: bool) -> None:
        assert self._old.tree is not None
        assert self._new.tree is not None
        old, new = (
            without_typed_text(root, everywhere=not values) for root in (self._old.tree, self._new.tree)
        )
        result = compare_trees(old, new, values=values)
        told: set[tuple[str | None, str | None]] = set()
        for difference in result.differences:
            # A drop-down and its field, or a row and its cell, have one text.
            if not (self._is_ignored(difference.old, difference.new) or self._is_the_clock(difference)):
                finding = self._tree_finding(difference)
                texts = finding.before_text, finding.after_text
                if texts not in told or not all(texts):
                    self.findings.append(finding)
                told.add(texts)
        for path in result.unseen:
            if (text := next((n.name for n in path[-1].walk() if n.name), None)) and not self._is_ignored(
                path, ()
            ):
                self.remarks["no room"].append(f"“{one_line(text)}”")

    def compare_pixels(self, pop_ups: Sequence[Rect], *, everywhere: bool) -> bool:
        """False if there was nothing to go by."""
        if everywhere:
            return self._compare_layer(None, None, pop_ups)
        told = _pop_ups_over(self._new, None)
        untold = [box for box in pop_ups if all(overlap(box, other) < _SAME_POP_UP for other in told)]
        for was, now in self._canvases():
            self._compare_layer(was, now, untold)
        return True

    def _compare_layer(
        self, canvases_then: Sequence[Node] | None, canvases: Sequence[Node] | None, pop_ups: Sequence[Rect]
    ) -> bool:
        """The canvases of one window or dialog or, with none, the whole pictures."""
        old, new = self._old, self._new
        places = self._places(old, canvases_then), self._places(new, canvases)
        if places[0] == places[1] and all(
            np.array_equal(old.pixels[box.slices], new.pixels[box.slices]) for box, _ in places[0]
        ):
            return True

        def reading(
            side: RgbState, parts: Sequence[tuple[Rect, list[Rect]]], own: Sequence[Node] | None
        ) -> Reading:
            over = [_in_picture(box, side) for box in _pop_ups_over(side, own[0])] if own else []
            corner = (parts[0][0].x, parts[0][0].y) if parts else (0, 0)
            return Reading(side.pixels, _lines_in(side.pixels, parts), over, _icons_in(side), corner)

        was, now = reading(old, places[0], canvases_then), reading(new, places[1], canvases)
        # Beside a tree, which shows that the step had its effect, only a number is worth a doubt.
        self._read += (line for line in was.lines if canvases is None or is_number(line.text))
        for difference in compare_readings(was, now, read_again, [_in_picture(box, new) for box in pop_ups]):
            if not self._is_left_out(difference):
                self._differences.append(difference)
                self._add(difference, is_all_read=canvases is None)
        return bool(was.lines and now.lines)

    def misses_the_result(self, before: Callable[[], Pixels]) -> bool:
        unseen = [d.old.box for d in self._differences if d.old and not d.new and d.outcome != "differs"]
        if not unseen:
            return False
        then, now = before(), self._old.pixels
        if all(np.array_equal(then[box.slices], now[box.slices]) for box in unseen):
            return False  # which spares reading another picture
        earlier = lines_in(then, Rect(0, 0, then.shape[1], then.shape[0]))
        return misses_the_result(earlier, self._read, self._differences)

    def _canvases(self) -> Iterable[tuple[list[Node], list[Node]]]:
        """For the window and for each dialog: of each tree, the controls that are mute in either."""
        old, new = self._old.tree, self._new.tree
        assert old is not None
        assert new is not None
        mute = {id(node) for root in (old, new) for node in mute_controls(root)}
        layers: dict[int, tuple[list[Node], list[Node]]] = {}
        for was, now in twins((old,), (new,)):
            if was and now and {id(was[-1]), id(now[-1])} & mute:
                layer = next((node for node in reversed(was) if node.control_type in POP_UPS), old)
                for side, path in zip(layers.setdefault(id(layer), ([], [])), (was, now), strict=True):
                    side.append(path[-1])
        return layers.values()

    def _places(self, side: RgbState, canvases: Sequence[Node] | None) -> list[tuple[Rect, list[Rect]]]:
        """The parts of a picture to read, each with what lies over it."""
        nodes = list(side.tree.walk())[1:] if side.tree else []
        left_out = [n.rect for n in nodes if n.rect and self._ignored_names.include(n.automation_id, n.name)]
        places = [(side.rect, left_out)]
        if side.tree and canvases is not None:
            left_out += (n.rect for n in nodes if n.rect and n.name and n.control_type == "Text")
            places = [(n.rect, covers_in(side.tree, n) + left_out) for n in canvases if n.rect]
        return [
            (_in_picture(seen, side), [_in_picture(cover, side) for cover in covers])
            for box, covers in places
            if (seen := box.intersection(side.rect))
        ]

    def _is_ignored(self, old: NodePath, new: NodePath) -> bool:
        """A region is ignored for what it held in the recording, wherever another font has put that."""
        if any(self._ignored_names.include(node.automation_id, node.name) for node in (*old[1:], *new[1:])):
            return True
        rect = (old or new)[-1].rect
        return bool(rect and self._is_in_region(_in_picture(rect, self._old if old else self._new)))

    def _is_the_clock(self, difference: TreeDifference) -> bool:
        old, new, what = difference
        if not self._clocks or what not in ("name", "value"):
            return False
        times = self._clocks.same(str(_property(old[-1], what)), str(_property(new[-1], what)))
        self.times += times
        return bool(times)

    def _is_in_region(self, box: Rect) -> bool:
        parts = filter(None, map(box.intersection, self.ignored))
        return any(part.area >= _IGNORED_SHARE * box.area for part in parts)

    def _is_left_out(self, difference: TextDifference) -> bool:
        old, new = difference.old, difference.new
        lines = [line for line in (old, new) if line]
        if any(box.intersection(line.box) for box in self._hidden for line in lines):
            return True
        if old and new:
            texts = as_time(old.text), as_time(new.text)
            is_clipped = difference.outcome == "no room"
            if self._clocks and (times := self._clocks.same(*texts, is_read=True, is_clipped=is_clipped)):
                self.times += times
                return True
            kept = {word.text for word in new.words}
            if changed := [word.box for word in old.words if word.text not in kept]:
                return all(map(self._is_in_region, changed)) or self._is_in_region(old.box)
        return self._is_in_region(difference.place)

    def _add(self, difference: TextDifference, *, is_all_read: bool) -> None:
        """To quote a text takes reading its whole picture, which a mere note is not worth."""
        old, new = difference.old, difference.new
        if difference.outcome != "differs":
            if old or difference.outcome != "no room":  # more in sight takes nothing from the test
                text = self._quote(old or new, self._old if old else self._new) if is_all_read else None
                where = f"the text at {difference.place.x},{difference.place.y}"
                self.remarks[difference.outcome].append(f"“{text}”" if text else where)
            return
        was, now = self._quote(old, self._old), self._quote(new, self._new)
        if old and new:
            was, now = (was, now) if was and now else (None, None)
            message = f"The text “{was}” now reads “{now}”" if was else "A text changed"
        else:
            subject = f"The text “{was or now}”" if was or now else "A text"
            message = f"{subject} {'is no longer shown' if old else 'is new'}"
        box = boxes.as_box(new.box if new and not old else difference.place)
        self.findings.append(Finding("content", box, message, cause="text", before_text=was, after_text=now))

    def _quote(self, line: TextLine | None, side: RgbState) -> str | None:
        if line is None or repeats(line.text, self._secrets) or is_labelled_secret(side.pixels, line.box):
            return None
        return one_line(line.text)

    def _tree_finding(self, difference: TreeDifference) -> Finding:
        old, new, what = difference
        node, side = (old[-1], self._old) if old else (new[-1], self._new)
        place = _in_picture((node.rect and node.rect.intersection(side.rect)) or side.rect, side)
        was, now = (_property(path[-1], what) if path else None for path in (old, new))
        if isinstance(was, str) and isinstance(now, str):
            start = max(shared_ends(was, now)[0] - _CONTEXT_CHARS, 0)
            was, now = ("…" * bool(start) + text[start:] for text in (was, now))
        about = {"automation_id": node.automation_id, "name": node.name or (node.value or "") * (not what)}
        entry = DiffNode(**about, control_type=node.control_type, class_name=node.class_name)  # type: ignore[arg-type]
        single = TreeDiff(removed=(entry,)) if old else TreeDiff(added=(entry,))
        if was is not None and now is not None:
            change = PropertyChange(**about, control_type=node.control_type, property=what, old=was, new=now)
            single = TreeDiff(changed=(change,))
        [(_, sentence)] = describe_changes(single)
        return Finding(
            "content",
            boxes.as_box(place),
            f"Unlike in the recording, {sentence[0].lower()}{sentence[1:]}",
            element=Element(node.name, node.control_type, node.automation_id),
            before_text=was if isinstance(was, str) else None,
            after_text=now if isinstance(now, str) else None,
        )


def _property(node: Node, what: str) -> str | int | bool:
    if what in ("rows", "columns"):
        return int(getattr(node.summary, what))
    texts = {"": node.name or node.value or "", "name": node.name, "value": node.value or ""}
    return texts.get(what, what in node.states)


def _pop_ups_over(side: RgbState, canvas: Node | None) -> list[Rect]:
    """The menus and dialogs of its tree, on the screen, but for those that hold the canvas."""
    return [
        node.rect
        for node in (list(side.tree.walk())[1:] if side.tree else ())
        if node.control_type in POP_UPS and node.rect and "offscreen" not in node.states
        if node.children  # toolkits keep empty ones, such as for a bar of messages
        if not any(part is canvas for part in node.walk())
    ]


def _icons_in(side: RgbState) -> list[Rect]:
    bars = (node for node in side.tree.walk() if node.control_type == "ToolBar") if side.tree else ()
    buttons = (node for bar in bars for node in bar.walk() if node.control_type in _WITH_ICONS)
    return [_in_picture(node.rect, side) for node in buttons if node.rect]


def _is_blank(root: Node) -> bool:
    return any(node is root for node in canvases_in(root))


def _in_picture(on_screen: Rect, side: RgbState) -> Rect:
    return on_screen.moved(-side.rect.x, -side.rect.y)


def _listed(texts: Sequence[str]) -> str:
    more = len(texts) - _MOST_QUOTED
    return "; ".join(texts[:_MOST_QUOTED]) + f"; and {more} more" * (more > 0)


def _lines_in(pixels: Pixels, places: Sequence[tuple[Rect, list[Rect]]]) -> list[TextLine]:
    lines = (
        line
        for box, covers in places
        for line in lines_in(pixels, box)
        if not any(cover.contains(*centre(line.box)) for cover in covers)
    )
    return list(dict.fromkeys(lines))
