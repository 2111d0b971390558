"""Compare a live window with what was recorded after one step: its shot, and the change to its tree."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from uicaliper.model.boxes import as_box, grown
from uicaliper.model.findings import Comparison, Element, Finding, Verdict
from uicaliper.model.geometry import Rect
from uicaliper.model.node import Node
from uicaliper.model.scene import Scene
from uicaliper.model.settings import Rules
from uicaliper.model.steps import TreeDiff
from uicaliper.replay.clocks.in_trees import diff_as_now, tree_as_now
from uicaliper.replay.clocks.rule import clock_notes
from uicaliper.replay.judge_motion import LiveMotion
from uicaliper.replay.judge_picture import (
    IGNORE_LESS,
    Leeway,
    PictureJudge,
    PictureResult,
    ignored_by,
    with_omissions,
)
from uicaliper.replay.judge_repeats import Fault, KnownFaults, Pictures, noting
from uicaliper.replay.judge_tree import (
    TreeMismatch,
    differences,
    is_about,
    is_left_out,
    missed_changes,
    unrecorded_changes,
)
from uicaliper.replay.plan import PlannedStep
from uicaliper.replay.plan_shots import ShotWithScene
from uicaliper.replay.results import WindowState
from uicaliper.replay.secrets import TypedSecrets, scrubbed

END_UNSEEN = "The app went on after the recorded picture. From there on, only its tree was checked."
_TREE_ONLY = "No picture was recorded, so only the tree was checked."
_NOTHING_TO_COMPARE = "There is neither a picture nor a tree to compare with, so this step was not checked."


class _Trees(NamedTuple):
    """The recorded and the live tree, ready to be compared: without secrets, and with one clock's times in both."""

    recorded: Node | None
    live: Node
    secrets: Sequence[str]
    notes: tuple[str, ...]
    frame: Rect
    """The place on the screen of the frame that goes with the live tree."""


class StepJudge:
    """Judges states of the window against one step. `before` is the state in which the step was played.

    No result holds a fault that an earlier step has failed for. It has a note instead.
    """

    def __init__(
        self,
        planned: PlannedStep,
        rules: Rules,
        before: WindowState,
        secrets: TypedSecrets,
        leeway: Leeway | None = None,
    ) -> None:
        self._planned, self._rules, self._before, self._secrets = planned, rules, before, secrets
        self._leeway = leeway or Leeway(LiveMotion(), KnownFaults())
        self._picture = PictureJudge(planned, rules, secrets, self._leeway)
        self._repeats: dict[Fault, None] = {}
        # If the app went on after its last shot, it need only have matched that shot at some time.
        self._match_on_the_way: PictureResult | None = None

    @property
    def reads_texts(self) -> bool:
        return self._rules.criteria.mode == "text"

    def without_shots(self, verdict: Verdict, *notes: str, fault: str | None = None) -> Comparison:
        criteria, rect = self._rules.criteria, self._before.frame.rect
        return Comparison(
            name=self._planned.name,
            verdict=verdict,
            mode=criteria.mode,
            tolerance_px=criteria.allowed_px,
            findings=(Finding("content", (0, 0, rect.w, rect.h), fault),) if fault else (),
            notes=notes,
        )

    def judge(self, state: WindowState, shots: Sequence[ShotWithScene] = ()) -> Comparison:
        """By the tree, and by `shots` or else the step's own."""
        if not self._planned.after:
            return self.own_faults(self._by_tree(state))
        seen = self._best_match(shots or self._planned.after, state)
        if self._planned.line.outlasts_shot and seen.comparison.passed:
            notes = (*seen.comparison.notes, END_UNSEEN)
            self._match_on_the_way = seen._replace(comparison=replace(seen.comparison, notes=notes))
        elif self._match_on_the_way is not None:
            seen = self._match_on_the_way
        result, change, old = seen.comparison, self._planned.change, self._before.tree
        if self.reads_texts:  # the whole trees have been compared
            return self.own_faults(result, seen.pictures)
        if change and old and (trees := self._trees(state)):
            result = self._with_mismatches(result, self._missed(change, old, trees), trees, seen.moving)
        elif change:
            result = replace(
                result, notes=("The app shows no tree now, so only its picture was checked.", *result.notes)
            )
        return self.own_faults(result, seen.pictures)

    def with_change(self, pictured: Comparison, state: WindowState) -> Comparison:
        """The picture has passed in an earlier state. Has the tree changed as recorded by this one?"""
        change, old, trees = self._planned.change, self._before.tree, self._trees(state)
        if not (change and old and trees):
            return self.judge(state)
        return self.own_faults(self._with_mismatches(pictured, self._missed(change, old, trees), trees))

    def judge_late(self, passed: Comparison, then: WindowState, now: WindowState) -> Comparison:
        """The step had `passed` in the state `then`. Has the tree since gone on as the recorded one did?"""
        if not self._planned.after:
            return self.own_faults(self._by_tree(now))
        if self.reads_texts:
            return self.judge(now)
        if not (then.tree and (trees := self._trees(now)) and trees.recorded):
            return passed
        if late := self._planned.late_change:
            mismatches = self._missed(late, then.tree, trees)
            passed = replace(passed, notes=tuple(dict.fromkeys((*passed.notes, END_UNSEEN))))
        else:
            mismatches = unrecorded_changes(
                scrubbed(self._as_recorded(then.tree), trees.secrets), trees.live, trees.recorded
            )
        moving = self._planned.moving
        return self.own_faults(self._with_mismatches(passed, mismatches, trees, moving))

    def by_shots(self, shots: Sequence[ShotWithScene], state: WindowState) -> Comparison:
        """A match with any of them passes. A failure is reported against the first."""
        seen = self._best_match(shots, state)
        return self.own_faults(seen.comparison, seen.pictures)

    def may_pass_by(self, shots: Sequence[ShotWithScene], failed: Comparison) -> bool:
        """Whether these differ from the step's own shot wherever it has found a fault. If not, they would fail too."""
        if not failed.findings:
            return False
        own, other = (self._picture.pixels_of(shot) for shot in (self._planned.after[0], shots[0]))
        if own.shape != other.shape:
            return True
        differs = (own != other).any(axis=2)
        return all(differs[grown(Rect(*finding.box), 0).slices].any() for finding in failed.findings)

    def with_quotes(self, result: Comparison, shot: ShotWithScene | None, state: WindowState) -> Comparison:
        """A step's final result, with the text in its pictures. Reading is too slow for every state on the way."""
        if self.reads_texts or not (shot and result.findings and self._may_quote(state)):
            return result
        seen = self._picture.against(shot, state, quotes=True)
        # A tree's words stay, unless it has none for the text, as on a canvas.
        worded = {
            (f.axis, f.box): f
            for f in seen.comparison.findings
            if f.before_text or f.after_text or not f.element
        }
        findings = tuple(worded.get((f.axis, f.box), f) for f in result.findings)
        return self.own_faults(replace(result, findings=findings), seen.pictures)

    def own_faults(self, result: Comparison, pictures: Pictures | None = None) -> Comparison:
        result, repeats = self._leeway.known.split(result, pictures)
        self._repeats |= dict.fromkeys(repeats)
        return result

    def repeats_in(self, result: Comparison) -> list[Fault]:
        """The faults of earlier steps that this result has a note on."""
        return [fault for fault in self._repeats if fault.note in result.notes]

    def pictures(self, shot: ShotWithScene | None, state: WindowState) -> Pictures | None:
        return shot and Pictures(self._picture.pixels_of(shot), state.frame.rgb)

    def _best_match(self, shots: Sequence[ShotWithScene], state: WindowState) -> PictureResult:
        results = []
        quotes = any(waiver.text for waiver in self._rules.waivers) and self._may_quote(state)
        for shot in shots:
            seen = self._picture.against(shot, state, quotes=quotes)
            self._repeats |= dict.fromkeys(seen.repeats)
            results.append(seen._replace(comparison=noting(seen.comparison, seen.repeats)))
            if seen.comparison.passed:
                return results[-1]
        return self._least_wrong(shots, results)

    def _least_wrong(self, shots: Sequence[ShotWithScene], results: Sequence[PictureResult]) -> PictureResult:
        """Each shot shows the faults of earlier steps, so only the step's own can choose between them."""
        own = [self._leeway.known.split(seen.comparison, seen.pictures)[0] for seen in results]
        for seen, result in zip(results, own, strict=True):
            if result.verdict != "fail":
                return seen
        # The first picture may come with several trees. What one of them excuses, such as a caret, is no fault.
        faults = [{(finding.axis, finding.box) for finding in result.findings} for result in own]
        same = (at for at, shot in enumerate(shots) if shot._replace(scene=shots[0].scene) == shots[0])
        fewer = (at for at in same if faults[at] <= faults[0])
        return results[min(fewer, key=lambda at: len(faults[at]))]

    def _may_quote(self, state: WindowState) -> bool:
        """A secret cannot be scrubbed from a reading, which may have it wrong by a letter or hold only its end."""
        return not (self._secrets.as_of(state) or self._planned.covered)

    def _missed(self, change: TreeDiff, before: Node, trees: _Trees) -> Iterable[TreeMismatch]:
        change, old = scrubbed(change, trees.secrets), scrubbed(before, trees.secrets)
        if clocks := self._leeway.clocks:
            as_recorded = scrubbed(self._planned.line.tree_after, trees.secrets)
            change = diff_as_now(change, old, trees.live, clocks(), as_recorded)
        return missed_changes(change, old, trees.live, trees.recorded)

    def _trees(self, state: WindowState) -> _Trees | None:
        """They are scrubbed before they are compared, since a message may quote just a part of a text."""
        if state.tree is None:
            return None
        texts, clocks = [secret.text for secret in self._secrets.as_of(state)], self._leeway.clocks
        recorded = scrubbed(self._planned.line.tree_after, texts)
        live = scrubbed(self._as_recorded(state.tree), texts)
        recorded, times = tree_as_now(recorded, live, clocks()) if clocks else (recorded, [])
        return _Trees(recorded, live, texts, clock_notes(times, texts), state.frame.rect)

    def _as_recorded(self, live: Node) -> Node:
        return self._planned.varying.as_recorded(live, self._planned.line.tree_after)

    def _by_tree(self, state: WindowState) -> Comparison:
        """With no shot to show what else happened, the whole tree must be the recorded one."""
        trees = self._trees(state)
        if not (trees and (recorded := trees.recorded)):
            return self.without_shots("inconclusive", _NOTHING_TO_COMPARE)
        mismatches = differences(recorded, live := trees.live, values=self._planned.has_values)
        notes = [_TREE_ONLY, *trees.notes]
        if not self._planned.has_values:
            notes.append("The recording does not have what fields hold, so that was not compared.")
        if recorded.cut or live.cut:
            notes.append("The tree is too large to be read whole, so this step was not checked.")
        result = self.without_shots("inconclusive" if recorded.cut or live.cut else "pass", *notes)
        scene = Scene(rect=state.frame.rect, tree=state.tree)
        omissions = list(ignored_by(self._rules, (scene, scene)))
        return with_omissions(
            self._with_mismatches(result, mismatches, trees), omissions, state.frame.rect, remedy=IGNORE_LESS
        )

    def _with_mismatches(
        self,
        result: Comparison,
        mismatches: Iterable[TreeMismatch],
        trees: _Trees,
        moving: Sequence[Rect] = (),
    ) -> Comparison:
        """Without those that are meant to vary, or that the comparison of pixels has already reported."""
        frame, ignored = trees.frame, (Rect(*box) for box in self._rules.criteria.ignore)
        regions = [box.moved(frame.x, frame.y) for box in (*ignored, *moving)]
        told = (*result.findings, *(waived.finding for waived in result.waived))
        findings, repeats = [], []
        for miss in mismatches:
            texts = {text for node in miss.recorded for text in (node.name, node.value) if text}
            is_told = any(
                f.before_text in texts or (miss.control and is_about(f, miss.control, _place(miss, frame)))
                for f in told
            )
            if is_told or is_left_out(miss, regions, self._rules.ignore_controls, trees.live, trees.recorded):
                continue
            if fault := self._leeway.known.about(texts):
                repeats.append(fault._replace(finding=_finding(miss, frame)))
            else:
                findings.append(_finding(miss, frame))
        self._repeats |= dict.fromkeys(repeats)
        result = noting(result, repeats)
        return replace(result, verdict="fail", findings=(*findings, *result.findings)) if findings else result


def _place(mismatch: TreeMismatch, frame: Rect) -> Rect:
    rect = (mismatch.control and mismatch.control.rect and mismatch.control.rect.intersection(frame)) or frame
    return rect.moved(-frame.x, -frame.y)


def _finding(mismatch: TreeMismatch, frame: Rect) -> Finding:
    control = mismatch.control
    element = Element(control.name, control.control_type, control.automation_id) if control else None
    return Finding("content", as_box(_place(mismatch, frame)), mismatch.message, element=element)
