"""Turn actions into steps: give each its control, its shots and its effects. Every input is read as a stream."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Protocol, cast

from msgspec.structs import asdict, replace

from uicaliper.desktop.tree.cells import unfolded
from uicaliper.desktop.tree.secrets import is_secret_name
from uicaliper.files.line_parser import with_fields
from uicaliper.model.actions import (
    MASK,
    ActionLine,
    DoubleClick,
    DragAndDrop,
    PointAction,
    TextInput,
    WheelScroll,
)
from uicaliper.model.events import SCHEMA_VERSION, CopiedLine, SessionEvent, SystemEvent, to_ts
from uicaliper.model.node import Node
from uicaliper.model.steps import (
    WINDOW_MS,
    AppLogEntry,
    Correlation,
    GapInput,
    Metrics,
    Screenshots,
    SessionLine,
    ShotFrame,
    ShotFrames,
    Step,
    StepInput,
    StepsSummary,
    StepType,
    SystemGap,
)
from uicaliper.steps.compositions import TimelineItem, join_compositions
from uicaliper.steps.cursors import LogCursor, TreeCursor, is_about, relevant_entries
from uicaliper.steps.episodes import Episode, RecordedShot, episodes
from uicaliper.steps.noise import NoiseMatch, classify
from uicaliper.steps.observation import Observation, committed_text, edits_text, is_behind
from uicaliper.steps.sightings import Sightings
from uicaliper.steps.targets import ShotCheck, TargetFinder, step_target
from uicaliper.steps.tree_times import TreeReads
from uicaliper.steps.wording import describe

_GAP_NOTES = {
    "hook_lost": "The system removed the input hook, so some input may be missing here.",
    "queue_overflow": "The recorder fell behind and dropped events, so some input may be missing here.",
}


class ShotFiles(Protocol):
    def locate(self, file: str) -> str:
        """The path to write for a shot that a line names."""

    def numbered(self, number: int, timing: str) -> str | None:
        """The path of the shot with a name like `0007_after`, if there is one."""


def correlate(
    lines: Iterable[tuple[int, ActionLine]],
    *,
    trees: Iterable[tuple[int, Node]],
    app_log: Iterable[tuple[int, AppLogEntry]] | None,
    files: ShotFiles,
    options: Correlation,
    tool_version: str,
    reads: TreeReads | None = None,
    shots: ShotCheck | None = None,
) -> Iterator[SessionLine]:
    """The lines of `session.ndjson`. The first three inputs are pairs of milliseconds and a value, in time order.

    With `reads` or `shots`, a step gets a control only from a tree that they do not put in doubt.
    """
    tally = _Tally()
    previous: Observation | None = None
    count = kept_count = 0
    for item in join_compositions(
        _observe(lines, trees, app_log or (), options.window_ms, reads or TreeReads(), shots)
    ):
        if not isinstance(item, Observation):
            yield _other_line(*item, tool_version)
            continue
        count += 1
        match = classify(item, previous)
        step = _step(item, kept_count + 1, files, count)
        if app_log is not None:
            step = replace(step, app_log=_log_entries(item))
        if match and match.confidence >= options.noise_threshold:
            step = replace(step, noise=match.noise, confidence=match.confidence)
        if options.explain:
            step = replace(step, explain=_explain(item, match))
        kept = options.include_noise or step.noise is None
        tally.add(step, kept=kept)
        if kept:
            kept_count += 1
            yield step
        yield from (_other_line(*other, tool_version) for other in item.episode.other_lines)
        previous = item
    yield from tally.summaries()


def _observe(
    lines: Iterable[tuple[int, ActionLine]],
    trees: Iterable[tuple[int, Node]],
    app_log: Iterable[tuple[int, AppLogEntry]],
    window_ms: int | None,
    reads: TreeReads,
    shots: ShotCheck | None,
) -> Iterator[TimelineItem]:
    spans = TreeCursor(
        ((at, unfolded(root)) for at, root in trees), window_ms=WINDOW_MS if window_ms is None else window_ms
    )
    log, finder, sightings = LogCursor(app_log), TargetFinder(reads, shots), Sightings(reads)
    edited_at: int | None = None
    for episode in episodes(sightings.noting(lines), window_ms=window_ms):
        if isinstance(episode, Episode):
            span = spans.around(episode)
            behind = is_behind(span, episode.at, edited_at, reads)
            target = finder.find(episode, span, sightings.before(episode, span.before))
            was_read = not reads or reads.last_within(episode.ended_at, episode.late_until) is not None
            yield Observation(episode, span, target, log.during(episode), behind, was_read)
            if edits_text(episode.action):
                edited_at = episode.ended_at
        else:
            yield episode


def _step(seen: Observation, seq: int, files: ShotFiles, action_number: int) -> Step:
    episode, action = seen.episode, seen.episode.action
    kind = cast(StepType, type(action).__name__ if action else "Transition")
    given = _step_input(seen)
    pointed = isinstance(action, PointAction | DragAndDrop)
    target = step_target(seen.target, pointed=pointed, secret=seen.in_password_field)
    shots = {"before": episode.before, "after": episode.after or episode.transition}
    shots["transition"] = episode.transition if episode.after else None
    if episode.any_shot_lines:
        paths = {timing: files.locate(shot.file) for timing, shot in shots.items() if shot}
    else:
        paths = {
            timing: path for timing in ("before", "after") if (path := files.numbered(action_number, timing))
        }
    frames = {timing: shot.frame for timing, shot in shots.items() if shot and shot.frame != ShotFrame()}
    labelled = target and replace(target, name=seen.target.label)
    return Step(
        seq=seq,
        ts=to_ts(episode.at),
        type=kind,
        description=describe(kind, given, labelled, seen.own_edit),
        input=given,
        target=target,
        screenshots=Screenshots(**paths) if paths else None,
        frames=ShotFrames(**frames) if frames else None,
        uia_diff=seen.diff,
        late_uia_diff=seen.late_diff,
    )


def _step_input(seen: Observation) -> StepInput | None:
    episode, action = seen.episode, seen.episode.action
    if action is None:
        return None
    duration = (episode.ended_at - episode.at) / 1000
    if isinstance(action, TextInput):
        if seen.secret:
            return StepInput(text=MASK, masked=True)
        text = committed_text(None, seen.edit) if action.text is None else action.text
        return StepInput(
            text=text, duration=duration, method=action.method, raw_key_count=action.raw_key_count
        )
    own = {name: value for name, value in asdict(action).items() if name not in ("ts", "end_ts")}
    return StepInput(
        **own,
        count=episode.count if isinstance(action, WheelScroll) or episode.count > 1 else None,
        duration=duration if duration and not isinstance(action, DoubleClick) else None,
    )


def _log_entries(seen: Observation) -> list[AppLogEntry]:
    control, tree = seen.target.control, seen.span.before

    def masked(entry: AppLogEntry) -> AppLogEntry:
        about = str(entry.get("control") or "")
        # An app may log a password at a later step, such as when the form is submitted. So the control that the
        # entry names is checked as well as the step's own.
        secret = (seen.secret and is_about(entry, control)) or (
            about and is_secret_name(about, tree.root if tree else None)
        )
        return entry | {name: MASK for name in ("old", "new") if name in entry} if secret else entry

    return [masked(entry) for entry in relevant_entries(seen.entries, control)]


def _other_line(at: int, line: CopiedLine, tool_version: str) -> SessionLine:
    event = line.event
    if isinstance(event, SystemEvent) and (note := _GAP_NOTES.get(event.action)):
        return SystemGap(ts=to_ts(at), input=GapInput(reason=event.action, duration=event.gap), note=note)
    # Only steps may have `seq`, since that is how readers tell them from other lines.
    changes: dict[str, object] = {"ts": to_ts(at) if line.ts else None, "seq": None}
    if isinstance(event, SessionEvent) and event.action == "start":
        changes |= {
            "schemaVersion": SCHEMA_VERSION,
            "toolVersion": event.tool_version or tool_version,
            "pipeline": "wfth-aggregate | wfth-correlate",
        }
    return with_fields(line, changes)


class _Tally:
    """Counts steps for the two summary lines."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._fallbacks: Counter[str] = Counter()

    def add(self, step: Step, *, kept: bool) -> None:
        if step.input is None:
            self._counts["transitions"] += 1
            return
        self._counts.update(total=1, noise=step.noise is not None)
        if not kept:
            return
        resolved = step.target is not None and step.target.source == "UIA"
        self._counts.update(
            kept=1,
            resolved=resolved,
            diffs=step.uia_diff is not None,
            shots=step.screenshots is not None,
            logs=bool(step.app_log),
        )
        if not resolved:
            self._fallbacks[(step.target and step.target.fallback_reason) or "focus_unknown"] += 1

    def summaries(self) -> list[StepsSummary]:
        counts = Counter({name: int(count) for name, count in self._counts.items()})
        kept = counts["kept"]

        def rate(name: str) -> float:
            return round(counts[name] / kept, 3) if kept else 0.0

        correlation = Metrics(
            total_actions=counts["total"],
            correlated_actions=kept,
            noise_actions=counts["noise"],
            transitions=counts["transitions"],
            uia_match_rate=rate("diffs"),
            screenshot_match_rate=rate("shots"),
            app_log_match_rate=rate("logs"),
            with_app_log=counts["logs"],
            without_app_log=kept - counts["logs"],
        )
        coverage = Metrics(
            total_actions=kept,
            uia_resolved=counts["resolved"],
            uia_fallback=kept - counts["resolved"],
            fallback_breakdown=dict(self._fallbacks),
            coverage_percent=round(100 * rate("resolved"), 1),
        )
        return [
            StepsSummary(summary_type="correlation", metrics=correlation),
            StepsSummary(summary_type="coverage", metrics=coverage),
        ]


def _explain(seen: Observation, match: NoiseMatch | None) -> dict[str, str]:
    episode, before, after = seen.episode, seen.span.before, seen.span.last
    window = f"up to {episode.until - episode.at:+} ms" + ", where the next action begins" * bool(
        episode.following
    )

    def shot(name: str, found: RecordedShot | None) -> str:
        if found is None:
            return f"no {name} line"
        return f"{name} line at {found.at - episode.at:+} ms" + " (unchanged, reused)" * found.reused

    if before is None:
        trees = "no tree had been read yet"
    elif after is None:
        trees = f"no new tree {window}"
    else:
        trees = f"compared the trees at {before.at - episode.at:+} ms and {after.at - episode.at:+} ms"
    shots = f"{shot('before', episode.before)}, {shot('after', episode.after)}"
    return {
        "targetSource": seen.target.how,
        "uiaMatch": trees,
        "screenshotMatch": shots
        if episode.any_shot_lines
        else "no screenshot lines, so matched by file number",
        "appLogMatch": f"{len(seen.entries)} entries {window}",
        "noiseReason": f"{match.noise} ({match.confidence}): {match.reason}" if match else "not noise",
    }
