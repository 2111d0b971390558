"""Compare the live window with one recorded shot, without what may vary: motion, clocks, secrets and ignored parts."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from uicaliper.desktop.caret import differ_by_a_caret
from uicaliper.desktop.motion import parts_of
from uicaliper.model import boxes
from uicaliper.model.findings import Comparison
from uicaliper.model.frame import LACKS_POP_UPS, Pixels
from uicaliper.model.geometry import Rect
from uicaliper.model.scene import Scene, Scenes
from uicaliper.model.settings import Rules
from uicaliper.replay.clocks.in_pixels import clock_boxes
from uicaliper.replay.clocks.in_trees import tree_as_now
from uicaliper.replay.clocks.rule import Clocks, SameTime, clock_notes
from uicaliper.replay.judge_motion import (
    CARET,
    RESIDUE,
    Excuse,
    LiveMotion,
    drawn_sooner,
    residues,
    with_excused,
)
from uicaliper.replay.judge_repeats import Fault, KnownFaults, Pictures
from uicaliper.replay.plan import PlannedStep
from uicaliper.replay.plan_shots import ShotWithScene
from uicaliper.replay.results import WindowState
from uicaliper.replay.secrets import RgbState, TypedSecrets, fields_to_leave_out, in_rgb, scrubbed, to_cover
from uicaliper.replay.target_in_tree import described
from uicaliper.replay.text_mode.compare import compare_texts
from uicaliper.verify.check import check
from uicaliper.verify.controls import paired_controls, quoted
from uicaliper.verify.judge import ignored_controls

_MOST_LEFT_OUT = 0.5  # of the window: with more left out, too little was compared for a pass
_FEW_PARTS, _LINE_PX = 6, 32  # the digits that differ in a date and a time or two, and their height

LEFT_OUT = "Left out"
IGNORE_LESS = "Ignore less."
_SAME_TEXT = "Give the text that was recorded, or ignore less."
_WAIT_FOR_REST = "Record it again, and let the window come to rest."
_TOO_MUCH = "Most of the window was left out, so this step was not checked."
_NO_FIELD = (
    "No field is known to hold the masked text, so it is compared too. Give the text that was recorded."
)


class Omission(NamedTuple):
    what: str
    boxes: Sequence[Rect]
    """In the frame's pixels."""


class Leeway(NamedTuple):
    """What a run has learnt that makes a difference harmless, or no news."""

    motion: LiveMotion
    known: KnownFaults
    clocks: Callable[[], Clocks] | None = None


class PictureResult(NamedTuple):
    comparison: Comparison
    pictures: Pictures
    """As they were compared."""
    moving: Sequence[Rect]
    """The parts that move by themselves, whose controls may differ in the tree too."""
    repeats: Sequence[Fault] = ()
    """The earlier faults that are all the difference there is. `comparison` then passes."""


class PictureJudge:
    """For one step."""

    def __init__(self, planned: PlannedStep, rules: Rules, secrets: TypedSecrets, leeway: Leeway) -> None:
        self._planned, self._rules, self._secrets, self._leeway = planned, rules, secrets, leeway
        self._decoded: dict[tuple[object, ...], Pixels] = {}

    def against(self, shot: ShotWithScene, state: WindowState, *, quotes: bool) -> PictureResult:
        """What costs time or hides more is tried only while the comparison fails without it."""
        if state.frame.lacks_pop_ups:
            criteria = self._rules.criteria
            unchecked = Comparison(
                name=self._planned.name,
                verdict="inconclusive",
                mode=criteria.mode,
                tolerance_px=criteria.tolerance_px,
                notes=(f"This step's picture was not checked. {LACKS_POP_UPS}",),
            )
            return PictureResult(unchecked, Pictures(self.pixels_of(shot), state.frame.rgb), ())
        if self._rules.criteria.mode == "text":
            return self._by_texts(shot, state)
        typed_secrets, live = self._secrets.as_of(state), state.frame.rgb
        texts = [secret.text for secret in typed_secrets]
        clocks = self._leeway.clocks() if self._leeway.clocks else None
        varying, trees = self._planned.varying, (self._planned.line.tree_after, state.tree)
        old_tree = scrubbed(shot.scene.tree, texts)
        new_tree = scrubbed(varying.as_recorded(state.tree, trees[0]), texts)
        old_tree, times = tree_as_now(old_tree, new_tree, clocks) if clocks else (old_tree, [])
        scenes = replace(shot.scene, tree=old_tree), Scene(rect=state.frame.rect, tree=new_tree)
        recorded, excuses = self._without_motion(shot, state, scenes)
        moving = [
            Omission(excuse.what, [excuse.box]) for excuse in excuses if excuse.what not in (CARET, RESIDUE)
        ]
        covered, calibrated = self._planned.covered, [[box] for box in varying.regions]
        found: list[SameTime] = []
        hidden = [Omission("what the accepted picture covers to hide masked text", covered)] * bool(covered)
        pushed: list[Rect] = []  # the words that follow a text whose width varies
        repeats = [] if quotes else self._leeway.known.explain(Pictures(recorded, live))

        def compare() -> Comparison:
            left_out = [box for part in hidden for box in part.boxes] + pushed
            ignore = (*self._rules.criteria.ignore, *dict.fromkeys(map(boxes.as_box, left_out)))
            # Earlier faults, and what `calibrate` finds to vary, are known by their single findings.
            rules = replace(self._rules, criteria=replace(self._rules.criteria, ignore=ignore, in_full=True))
            name, before = self._planned.name, live if repeats else recorded
            return check(before, live, rules, name=name, scenes=scenes, quotes=quotes)

        # Where little differs, reading it costs less than the comparison that it may save.
        result = compare() if repeats or not _differ_little(recorded, live) else None
        if result is None or result.verdict == "fail":
            found = clock_boxes(recorded, live, clocks, times, origin=state.frame.rect) if clocks else []
            recorded, _ = with_excused(
                recorded, live, [Excuse("", box) for time in found for box in time.boxes]
            )
            pushed += varying.pushed(recorded, live, trees, state.frame.rect)
            result = compare() if result is None or found or pushed else result
        if result.verdict == "fail" and typed_secrets:
            fields = fields_to_leave_out(typed_secrets, in_rgb(state), shot_in_rgb(shot))
            hidden += [Omission(f"the masked text in {described(field)}", at) for field, at in fields]
            result = compare() if fields else result
            shown = to_cover([secret for secret in typed_secrets if secret.traces], in_rgb(state))
            if any(box.intersection(Rect(*finding.box)) for box in shown for finding in result.findings):
                result = replace(result, notes=(*result.notes, _NO_FIELD))
        # What `calibrate` stored has a note of its own.
        ignored = [part for part in ignored_by(self._rules, scenes) if part.boxes[:1] not in calibrated]
        remedy = _SAME_TEXT if hidden else IGNORE_LESS if ignored else _WAIT_FOR_REST
        result = with_omissions(result, [*hidden, *ignored, *moving], state.frame.rect, remedy=remedy)
        result = replace(result, notes=(*result.notes, *clock_notes([*times, *found], texts)))
        return PictureResult(
            result, Pictures(recorded, live), [b for part in moving for b in part.boxes], repeats
        )

    def pixels_of(self, shot: ShotWithScene) -> Pixels:
        if (key := (shot.path, shot.lit, shot.crop)) not in self._decoded:
            pixels = shot.pixels()
            self._decoded[key] = (
                unlit(pixels, self._planned.after[0].pixels(), shot.lit) if shot.lit else pixels
            )
        return self._decoded[key]

    def _by_texts(self, shot: ShotWithScene, state: WindowState) -> PictureResult:
        planned, typed_secrets = self._planned, self._secrets.as_of(state)
        texts, pixels = [secret.text for secret in typed_secrets], self.pixels_of(shot)
        if differ_by_a_caret(pixels, state.frame.rgb):
            pixels = state.frame.rgb
        old_tree = planned.line.tree_after
        new_tree = planned.varying.as_recorded(state.tree, old_tree)
        rect = shot.scene.rect or Rect(0, 0, pixels.shape[1], pixels.shape[0])
        old, new = RgbState(pixels, rect, rect, old_tree), in_rgb(state)._replace(tree=new_tree)
        masked = [*planned.covered, *to_cover(typed_secrets, old), *to_cover(typed_secrets, new)]
        result = compare_texts(
            old._replace(tree=scrubbed(old_tree, texts)),
            new._replace(tree=scrubbed(new_tree, texts)),
            self._rules,
            self._leeway.clocks() if self._leeway.clocks else None,
            name=planned.name,
            secrets=texts,
            hidden=masked,
            moving=shot.unrest.moving,
            pop_ups=state.frame.pop_ups,
            values=planned.has_values,
            tree_lags=planned.line.tree_lags,
            before=planned.before[0].pixels if planned.before else None,
        )
        scenes = shot.scene, Scene(rect=state.frame.rect, tree=state.tree)
        omissions = [*ignored_by(self._rules, scenes), Omission("masked text", masked)]
        result = with_omissions(result, omissions, state.frame.rect, remedy=IGNORE_LESS)
        return PictureResult(result, Pictures(pixels, state.frame.rgb), shot.unrest.moving)

    def _without_motion(
        self, shot: ShotWithScene, state: WindowState, scenes: Scenes
    ) -> tuple[Pixels, list[Excuse]]:
        recorded = self.pixels_of(shot)
        if np.array_equal(recorded, state.frame.rgb):  # as in most steps of a passing run
            return recorded, []
        scroll_bars = [
            node.rect.moved(-scene.rect.x, -scene.rect.y)
            for scene in scenes
            for node in (scene.tree.walk() if scene.tree else ())
            if node.control_type == "ScrollBar" and node.rect and scene.rect
        ]
        excuses = list(self._leeway.motion.excuses(recorded, shot.unrest, state.frame, scroll_bars))
        if self._rules.criteria.mode == "migration":
            excuses += residues(recorded, state.frame.rgb)
        if (late := self._planned.late_answer) and self._planned.before:
            before, first, last = map(self.pixels_of, (self._planned.before[0], late.first, late.last))
            excuses += drawn_sooner(
                state.frame.rgb,
                before=before,
                recorded=recorded,
                meanwhile=first,
                later=last,
                spinners=late.spinners,
            )
        return with_excused(recorded, state.frame.rgb, excuses)


def _differ_little(recorded: Pixels, live: Pixels) -> bool:
    if recorded.shape != live.shape:
        return False
    parts = parts_of((recorded != live).any(axis=2))
    return 0 < len(parts) <= _FEW_PARTS and all(part.box.h <= _LINE_PX for part in parts)


def is_most(parts: Sequence[Rect], frame: Rect) -> bool:
    return _share_of(parts, frame) > _MOST_LEFT_OUT


def unlit(late: Pixels, early: Pixels, box: Rect) -> Pixels:
    """The late shot with the control under the pointer taken from the early one, where it has no highlight."""
    if late.shape != early.shape:
        return late
    pixels = late.copy()
    pixels[box.slices] = early[box.slices]
    return pixels


def shot_in_rgb(shot: ShotWithScene) -> RgbState:
    pixels = shot.pixels()
    rect = shot.scene.rect or Rect(0, 0, pixels.shape[1], pixels.shape[0])
    return RgbState(pixels, rect, rect, shot.scene.tree)


def ignored_by(rules: Rules, scenes: Scenes) -> Iterator[Omission]:
    for box in rules.criteria.ignore:
        yield Omission(f"the ignored region {','.join(map(str, box))}", [Rect(*box)])
    if not rules.ignore_controls:
        return
    sides = paired_controls(scenes)
    for name in dict.fromkeys(filter(None, rules.ignore_controls)):
        places = [control.rect for control in ignored_controls([name], sides)]
        yield Omission(f"the ignored control {quoted(name)}", places)


def _share_of(parts: Sequence[Rect], frame: Rect) -> float:
    return float(boxes.covered(parts, (frame.h, frame.w)).mean())


def with_omissions(
    result: Comparison, omissions: Sequence[Omission], frame: Rect, *, remedy: str
) -> Comparison:
    """The result with a note on what was left out. It is inconclusive if that was most of the window."""
    whole = Rect(0, 0, frame.w, frame.h)
    omissions = [omission for omission in omissions if any(map(whole.intersection, omission.boxes))]
    if not omissions:
        return result
    share = _share_of([box for omission in omissions for box in omission.boxes], frame)
    things = "; ".join(dict.fromkeys(omission.what for omission in omissions))
    notes = (*result.notes, f"{LEFT_OUT}, {max(share, 0.01):.0%} of the window: {things}.")
    if share > _MOST_LEFT_OUT and result.verdict != "fail":
        return replace(result, verdict="inconclusive", notes=(*notes, f"{_TOO_MUCH} {remedy}"))
    return replace(result, notes=notes)
