"""A recording's shots as a replay judges by them, and which of them show one step's result."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.desktop.motion import is_frame_of, without_tooltip_overhang
from uicaliper.files.shot_pixels import shot_pixels
from uicaliper.model.events import AT_REST, POINTER_MOVED, ScreenshotEvent, to_ms
from uicaliper.model.frame import Pixels
from uicaliper.model.geometry import Rect
from uicaliper.model.scene import Scene
from uicaliper.model.steps import Screenshots, ShotFrame, ShotFrames, Step
from uicaliper.replay.files import ReplayFiles
from uicaliper.replay.judge_motion import RecordedUnrest
from uicaliper.replay.plan_script import ScriptLine, lit_box, pointer_at, pointer_between
from uicaliper.replay.results import Point, RecordedEvents

_PUT_DOWN_TO_POINTER = "What the recording shows once the pointer had moved on was not compared."


class ShotWithScene(NamedTuple):
    path: Path
    scene: Scene
    lit: Rect | None = None
    """A control under the pointer, which is taken from the step's after shot instead."""
    unrest: RecordedUnrest = RecordedUnrest()
    crop: Rect | None = None
    """The part of the file that is the shot, if a tooltip made it grow."""

    def pixels(self) -> Pixels:
        pixels = shot_pixels(self.path)
        return pixels[self.crop.slices] if self.crop else pixels


class LastSeen(NamedTuple):
    """The last that the recording saw of a step's result, where the step's own shot and tree are not enough."""

    shots: list[ShotWithScene]
    """Empty if the recording has none that late."""
    seen_s: float
    """How long after the step's input that was."""
    pointer: Point | None = None
    """Where the pointer had gone by then, if it had moved."""
    is_loose: bool = False
    """The next input may already show in `shots`, say as an open submenu, so the step's own shot passes too."""
    is_final: bool = True
    """No later step shows the window, so an error that follows the right answer is watched for as well."""


class OtherLook(NamedTuple):
    """How the window looked at rest after a step with the pointer elsewhere. It is tried if the after shot fails."""

    shots: list[ShotWithScene]
    pointer: Point | None
    notes: tuple[str, ...] = ()


class LateAnswer(NamedTuple):
    """The next step's first and last after shots, which may hold an answer that the user did not wait for."""

    first: ShotWithScene
    last: ShotWithScene
    spinners: Sequence[Rect]
    """Those of this step's shot that had ended by then."""


class StepShots(NamedTuple):
    after: list[ShotWithScene]
    last_seen: LastSeen | None = None
    other_looks: Sequence[OtherLook] = ()
    before_moving_on: OtherLook | None = None


class ShotPicker:
    """Takes the steps in order. Raises `BadInput` for a shot that cannot be used."""

    def __init__(
        self, files: ReplayFiles, events: RecordedEvents, *, has_trees: bool, ended_at: int | None
    ) -> None:
        self._path, self._events = functools.cache(files.shot), events
        self._has_trees, self._ended_at = has_trees, ended_at
        self._tooltips = {_name(line.file): line.tooltips for _, line in events.shots if line.file}
        self._first_shown: dict[Path, ScriptLine] = {}

    def of(self, step: Step, timing: str, line: ScriptLine | None = None) -> list[ShotWithScene]:
        """The step's shot, once for each scene that it may be judged with; empty if it has none.

        `line` is the one whose tree belongs with it.
        """
        if not (file := getattr(step.screenshots or Screenshots(), timing)):
            return []
        return self._with_scenes(file, getattr(step.frames or ShotFrames(), timing), line)

    def after(self, line: ScriptLine, following: ScriptLine | None) -> StepShots:
        after = self.of(line.step, "transition", line) or self.of(line.step, "after", line)
        # A shot is used again if only a caret changed. It may then show the caret in the field that had the
        # focus when it was taken, which only the tree of that time excuses.
        if (
            after
            and (taken := self._first_shown.setdefault(after[0].path, line)) is not line
            and taken.tree_after
        ):
            after.append(after[0]._replace(scene=replace(after[0].scene, tree=taken.tree_after)))
        if after and self._events.waits_for_rest:
            return self._at_rest(after, line, following)
        return self._after_a_delay(after, line, following)

    def late_answer(self, line: ScriptLine, following: ScriptLine | None) -> LateAnswer | None:
        """If a spinner ended in the next step, or the window came to rest there and then changed once more."""
        if not (following and self._events.waits_for_rest):
            return None
        own, later = (self._events.after_lines(each.ended_at, each.next_at) for each in (line, following))
        if not (own and later and (rect := own[-1][1].rect)):
            return None
        goes_on = later[-1][1].moving
        ended = [was for was in own[-1][1].moving if not any(is_frame_of(box, was) for box in goes_on)]
        if not (ended or any(shot.trigger == AT_REST for _, shot in later)):
            return None
        first, last = (self._of_line(shot)[0] for _, shot in (later[0], later[-1]))
        return LateAnswer(first, last, [box.moved(-rect.x, -rect.y) for box in ended])

    def _of_line(self, line: ScreenshotEvent) -> list[ShotWithScene]:
        frame = ShotFrame(rect=line.rect, scale=line.scale, occluded=line.occluded)
        shots = self._with_scenes(line.file or line.reuse_from or "", frame, None)
        return [_with_unrest(shot, line) for shot in shots]

    def _at_rest(
        self, after: list[ShotWithScene], line: ScriptLine, following: ScriptLine | None
    ) -> StepShots:
        """The after shot is the result. Other shots count only since the pointer may have caused a change."""
        pointer, own = self._events.pointer, self._events.after_lines(line.ended_at, line.next_at)
        after = [_with_unrest(shot, own[-1][1]) for shot in after] if own else after
        others = []
        if following and (late := self.of(following.step, "before", line)) and late[0].path != after[0].path:
            others.append(OtherLook(late, pointer_at(pointer, line.next_at)))
        unmoved = None
        earlier = [(at, shot) for at, shot in own if shot.trigger != POINTER_MOVED]
        if earlier and earlier[-1] != own[-1]:
            at, early = earlier[-1]
            looks = self._of_line(early)
            # After the last step, nothing would show that an answer is missing.
            unmoved = (
                OtherLook(looks, pointer_at(pointer, at - 1), (_PUT_DOWN_TO_POINTER,)) if following else None
            )
        last_seen = None
        if following and following.closes:
            last_seen = LastSeen(after, line.pause_s)
        elif line.next_at == math.inf and self._ended_at is not None:
            last_seen = LastSeen(after, (self._last_seen_at(line) - line.ended_at) / 1000)
        return StepShots(after, last_seen, [*others, *filter(None, [unmoved])], unmoved)

    def _after_a_delay(
        self, after: list[ShotWithScene], line: ScriptLine, following: ScriptLine | None
    ) -> StepShots:
        """The after shot may have come too soon, so the next step's before shot shows where a slow answer ended up."""
        late = []
        if after and following:
            late = self.of(following.step, "before", line)
            after += [later for later in late if later.path != after[0].path]
            after += (unlit := _with_next_control_unlit(after, following))
            late += unlit
        pointer = pointer_between(self._events.pointer, line.ended_at, line.next_at + 1)
        if following and following.closes:
            has_keys_down = bool(following.step.input and following.step.input.modifiers)
            return StepShots(after, LastSeen(late, line.pause_s, pointer, is_loose=has_keys_down))
        if late and late[0].path != after[0].path and not self._has_trees:  # only shots show a slow answer
            return StepShots(after, LastSeen(late, line.pause_s, pointer, is_loose=True, is_final=False))
        if line.next_at != math.inf or self._ended_at is None:
            return StepShots(after)
        last, seen_at = self._events.end.last_shot, self._last_seen_at(line) if after else self._ended_at
        shots = self._with_scenes(last.file, ShotFrame(rect=last.rect), line) if after and last else []
        pointer = pointer_between(self._events.pointer, line.ended_at, seen_at)
        return StepShots(after, LastSeen(shots, (seen_at - line.ended_at) / 1000, pointer))

    def _last_seen_at(self, line: ScriptLine) -> int:
        """The end of the recording, or when the user turned away, since a window without the focus looks different."""
        assert self._ended_at is not None
        if last := self._events.end.last_shot:
            return to_ms(last.ts)
        focus = [(at, title) for at, title in self._events.focus if at > line.ended_at]
        return focus[-1][0] if focus and focus[-1][1] is None else self._ended_at

    def _with_scenes(
        self, file: str, frame: ShotFrame | None, line: ScriptLine | None
    ) -> list[ShotWithScene]:
        notes = ("Another window covered part of the recorded shot.",) if frame and frame.occluded else ()
        rect = frame.rect if frame else None
        shot = ShotWithScene(self._path(file, frame), Scene(rect=rect, notes=notes))
        if rect and self._events.waits_for_rest and (tooltips := self._tooltips.get(_name(file))):
            bare = without_tooltip_overhang(shot.pixels(), rect, tooltips)
            unrest = RecordedUnrest(tooltips=[box.moved(-bare.x, -bare.y) for box in tooltips])
            shot = shot._replace(
                scene=replace(shot.scene, rect=bare), unrest=unrest, crop=bare.moved(-rect.x, -rect.y)
            )
        trees = [line.tree_after if line and rect else None]
        if trees[0] and line and line.tree_lags:  # a stale tree can name findings, but must not fail the step
            trees.append(None)
        return [shot._replace(scene=replace(shot.scene, tree=tree)) for tree in trees]


def _name(file: str) -> str:
    return PureWindowsPath(file).name


def _with_unrest(shot: ShotWithScene, line: ScreenshotEvent) -> ShotWithScene:
    if (rect := shot.scene.rect) is None:
        return shot
    moving, settling = (
        [box.moved(-rect.x, -rect.y) for box in boxes] for boxes in (line.moving, line.settling)
    )
    caret = line.caret and line.caret.moved(-rect.x, -rect.y)
    return shot._replace(unrest=shot.unrest._replace(caret=caret, moving=moving, settling=settling))


def _with_next_control_unlit(after: list[ShotWithScene], following: ScriptLine) -> list[ShotWithScene]:
    """Each later shot once more, without the highlight of the control that the user was about to click."""
    return [
        late._replace(lit=box)
        for late in after
        if late.path != after[0].path and (rect := late.scene.rect) and rect == after[0].scene.rect
        if (box := lit_box(following.step, rect))
    ]
