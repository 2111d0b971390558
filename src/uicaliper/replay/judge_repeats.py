"""Tell a step's own faults from those that an earlier step failed for, so that one cause is one failure."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from uicaliper.model import boxes
from uicaliper.model.findings import Comparison, Finding, Verdict, places
from uicaliper.model.geometry import Rect
from uicaliper.model.pixels import Mask, Pixels

STILL_WRONG = "Still shows what was wrong at step"
_UNCHECKED = "was not checked"  # as every note says that alone would make a step inconclusive
_SAME_PLACE_PX = 16  # a letter or two, by which a wrong text may have grown
_ONE_LINE_PX = 64  # the height of a field at twice the usual scale
_DIGITS = re.compile(r"\d+")
_KEPT_PICTURES = 4  # pairs, of the latest failures; older faults are known by their words alone


class Pictures(NamedTuple):
    """What a step's result was about, in RGB."""

    recorded: Pixels
    live: Pixels


class Fault(NamedTuple):
    seq: int
    """Of the step that failed for it."""
    finding: Finding

    @property
    def note(self) -> str:
        return f"{STILL_WRONG} {self.seq}."


class KnownFaults:
    """The faults of the steps so far. Leaving them out cannot make a run pass, since it has failed already."""

    def __init__(self) -> None:
        self._faults: list[Fault] = []
        self._pictures: dict[int, Pictures] = {}

    def __bool__(self) -> bool:
        return bool(self._faults)

    def add(self, seq: int, findings: Sequence[Finding], pictures: Pictures | None) -> None:
        self._faults += [Fault(seq, finding) for finding in findings]
        if findings and pictures:
            self._pictures = dict([*self._pictures.items(), (seq, pictures)][-_KEPT_PICTURES:])

    def about(self, texts: Collection[str]) -> Fault | None:
        """The fault for which one of these recorded texts is known to read otherwise now."""
        wrong = (f for f in self._faults if f.finding.after_text and f.finding.before_text in texts)
        return next(wrong, None)

    def explain(self, now: Pictures) -> list[Fault]:
        """The faults that still show, if the pictures differ in nothing else. It saves a whole comparison."""
        if not self._pictures or now.recorded.shape != now.live.shape:
            return []
        differs = _differs(*now)
        unexplained, shown = differs.copy(), []
        for seq, then in self._pictures.items():
            old = differs & _as_then(then, now)
            unexplained &= ~old
            shown += [f for f in self._faults if f.seq == seq and _is_in(old, f.finding, then)]
        return [] if unexplained.any() else shown

    def split(self, result: Comparison, now: Pictures | None) -> tuple[Comparison, list[Fault]]:
        """The result without the findings that are known, and those, each with the step that failed for it."""
        if not (self._faults and result.findings):
            return result, []
        differs = _differs(*now) if now else np.zeros((0, 0), np.bool_)
        new_since = {seq: differs & ~_as_then(then, now) for seq, then in self._pictures.items() if now}
        redrawn = {
            seq: ~_as_then(then._replace(live=now.live), now) for seq, then in self._pictures.items() if now
        }

        def looks_as_then(fault: Fault, finding: Finding) -> bool:
            """Neither run has changed there. Or the place is still wrong, while the recording shows the same there."""
            if fault.seq not in new_since or _is_whole(fault.finding, self._pictures[fault.seq]):
                return False
            return (
                any(one.intersection(other) for one in _boxes(finding) for other in _boxes(fault.finding))
                and _holds_any(differs, finding)
                and not _holds_any(new_since[fault.seq], finding)
            ) or (_is_within(finding, fault.finding) and not _holds_any(redrawn[fault.seq], finding))

        own, known = [], []
        for finding in result.findings:
            same = (
                f
                for f in self._faults
                if _says_the_same(f.finding, finding, now) or looks_as_then(f, finding)
            )
            if fault := next(same, None):
                known.append(Fault(fault.seq, finding))
            else:
                own.append(finding)
        is_unchecked = any(_UNCHECKED in note for note in result.notes)
        verdict: Verdict = "fail" if own else "inconclusive" if is_unchecked else "pass"
        return noting(replace(result, findings=tuple(own), verdict=verdict), known), known


def noting(result: Comparison, faults: Sequence[Fault]) -> Comparison:
    return replace(result, notes=tuple(dict.fromkeys((*result.notes, *(fault.note for fault in faults)))))


def _says_the_same(old: Finding, new: Finding, now: Pictures | None) -> bool:
    """Wherever it has scrolled to, and whatever is selected."""
    if old.axis not in ("content", "size"):
        return _measure(old) == _measure(new)
    if new.element and new.element.name and new.element.name == old.before_text:
        return True  # the control that is named by the text that is wrong, however little of it shows
    texts = [(old.before_text, new.before_text), (old.after_text, new.after_text)]
    if both := [was == is_now for was, is_now in texts if was and is_now]:
        # A running total or a clock that is off stays wrong with other digits.
        shapes = (
            _DIGITS.sub("0", was) == _DIGITS.sub("0", is_now) for was, is_now in texts if was and is_now
        )
        return all(both) or (all(shapes) and _is_within(new, old))
    # The words for an unnamed place that changed say nothing about what it shows now.
    is_whole = now is None or new.axis == "size" or _is_whole(new, now)
    return old.message == new.message and (is_whole or new.element is not None)


def _measure(f: Finding) -> tuple[object, ...]:
    return f.axis, f.cause, f.dx, f.dy, f.dw, f.dh, f.before_hex, f.after_hex


def _shared(*pictures: Pixels) -> list[Pixels]:
    """Cut to the size that all of them have. A menu that overhangs makes a picture grow right and down."""
    height, width = (min(picture.shape[axis] for picture in pictures) for axis in (0, 1))
    return [picture[:height, :width] for picture in pictures]


def _differs(one: Pixels, other: Pixels) -> Mask:
    return np.asarray(np.not_equal(*_shared(one, other)).any(axis=2))


def _as_then(then: Pictures, now: Pictures) -> Mask:
    """The pixels of `now` that neither the recording nor the app has changed since."""
    old_recorded, old_live, recorded, live = _shared(*then, *now)
    same = np.zeros(_shared(*now)[0].shape[:2], np.bool_)
    same[: live.shape[0], : live.shape[1]] = ~(_differs(old_recorded, recorded) | _differs(old_live, live))
    return same


def _boxes(finding: Finding) -> list[Rect]:
    return [boxes.grown(rect, 0) for both in places(finding) for rect in both]


def _is_whole(finding: Finding, pictures: Pictures) -> bool:
    """Whether it is about the app as a whole or its tree, and so has no place of its own."""
    return finding.box == (0, 0, pictures.live.shape[1], pictures.live.shape[0])


def _is_in(mask: Mask, finding: Finding, pictures: Pictures) -> bool:
    return not _is_whole(finding, pictures) and _holds_any(mask, finding)


def _is_within(new: Finding, old: Finding) -> bool:
    """Whether it is in the place of a small fault. A large one may well hold another."""
    inner, outer = Rect(*new.box), Rect(*old.box)
    return (
        outer.h <= _ONE_LINE_PX
        and bool(inner.intersection(outer))
        and boxes.encloses(outer, inner, _SAME_PLACE_PX)
    )


def _holds_any(mask: Mask, finding: Finding) -> bool:
    return any(mask[box.slices].any() for box in _boxes(finding))
