"""A step passes only for what was checked, and says what was not. From drawn pictures and literal trees."""

import json
import shutil

import pytest
from msgspec.structs import replace
from PIL import Image

from tests.replay.builders import BOTTOM, MIDDLE, TOP, WINDOW, control, root, state
from tests.support.commands import ROOT, parse_lines
from uicaliper import BadInput, Comparison, Finding, Step, StepResult
from uicaliper.model.events import OtherWindow, to_ts
from uicaliper.model.findings import Criteria
from uicaliper.model.scene import Scene
from uicaliper.model.settings import Rules
from uicaliper.model.steps import StepTarget
from uicaliper.replay.accepting import accept
from uicaliper.replay.judge_app_rules import expected_windows, judge_exit, judge_windows
from uicaliper.replay.judge_step import StepJudge
from uicaliper.replay.judge_tree import differences
from uicaliper.replay.plan import PlannedStep, plan_replay
from uicaliper.replay.plan_script import HURRIED, ScriptLine
from uicaliper.replay.plan_shots import ShotWithScene
from uicaliper.replay.play_recording import with_deferred_verdicts
from uicaliper.replay.results import StepSnapshot
from uicaliper.replay.secrets import TypedSecrets, find_secret, in_rgb, to_cover
from uicaliper.replay.step_loop import PlayedStep

LINE = ScriptLine(step=Step(seq=1, ts=to_ts(1000), type="Click"), ended_at=1000)


def password(rect):
    return control("Edit", rect, is_password=True, states=("focused",))


def typed(text, before, after, target=None):
    return [find_secret(text, target, in_rgb(before), in_rgb(after))]


@pytest.fixture
def judged(tmp_path):
    def judge(recorded, live, typed_secrets=(), ignore=()):
        Image.fromarray(recorded.frame.rgb).save(path := tmp_path / "after.png")
        after = [ShotWithScene(path, Scene(rect=WINDOW, tree=recorded.tree))]
        planned = PlannedStep(LINE, "step", [], after, None, None)
        return StepJudge(
            planned, Rules(Criteria("migration", ignore=ignore)), live, TypedSecrets(typed_secrets)
        ).judge(live)

    return judge


def test_of_unnamed_fields_only_the_one_with_the_secret_is_left_out_and_only_while_it_is_there(judged):
    form = root(password(TOP), control("Edit", MIDDLE, "x"))
    typed_secrets = typed("pw", state(form), state(form, (TOP, "**")))
    recorded = state(form, (TOP, "********"), (MIDDLE, "alice"))
    next_screen = root(control("Edit", TOP, "x"))

    same = judged(recorded, state(form, (TOP, "**"), (MIDDLE, "alice")), typed_secrets)
    other_user = judged(recorded, state(form, (TOP, "**"), (MIDDLE, "mallory")), typed_secrets)
    later = judged(state(next_screen, (TOP, "Mail")), state(next_screen, (TOP, "Bank")), typed_secrets)

    assert (same.verdict, other_user.verdict, later.verdict) == ("pass", "fail", "fail")
    assert same.notes == ("Left out, 7% of the window: the masked text in an unnamed Edit.",)
    assert judged(recorded, recorded, typed_secrets).ignored == ()


def test_a_panel_that_took_masked_text_is_still_compared(judged):
    sheet = root(control("Pane", WINDOW, states=("focused",)))
    target = StepTarget(source="UIA", automation_id="", name="", control_type="Pane")
    typed_secrets = typed("=SUM(B:B)", state(sheet), state(sheet, (MIDDLE, "=SUM(B:B)")), target)

    assert (
        judged(state(sheet, (MIDDLE, "1830")), state(sheet, (MIDDLE, "101779")), typed_secrets).verdict
        == "fail"
    )


def test_of_a_large_field_only_the_typed_line_is_left_out(judged):
    def editor(text, *more):
        return state(root(control("Document", WINDOW, text, states=("focused",))), (MIDDLE, text), *more)

    typed_secrets = typed("second", editor(""), editor("second"))

    assert judged(editor("first"), editor("second"), typed_secrets).verdict == "pass"
    assert judged(editor("first"), editor("second", (BOTTOM, "Error")), typed_secrets).verdict == "fail"


def amount(text):
    return state(root(control("Edit", TOP, text, "Amount", states=("focused",))), (TOP, text))


@pytest.mark.parametrize(
    ("held_before", "now", "verdict"),
    [("", "25", "pass"), ("", "$ 25.00", "pass"), ("No. ", "No. 25", "pass"),
     ("", "25000.00", "fail"), ("", "25 ERROR", "fail")],
)  # fmt: skip
def test_a_field_is_left_out_only_while_it_holds_just_the_secret(judged, held_before, now, verdict):
    typed_secrets = typed("25", amount(held_before), amount(held_before + "25"))

    assert judged(amount("7,100.00"), amount(now), typed_secrets).verdict == verdict
    assert to_cover(typed_secrets, in_rgb(amount(now)))


def test_nothing_is_left_out_for_a_secret_that_looked_as_recorded(judged):
    [secret] = typed("25", amount(""), amount("25"))

    assert (
        judged(amount("25.00"), amount("- 2.5"), [secret._replace(looked_as_recorded=True)]).verdict == "fail"
    )


def test_a_secret_is_covered_where_typing_drew_it_and_where_the_tree_repeats_it():
    shown = state(None, (TOP, "hunter2 hunter2"))
    typed_secrets = typed("hunter2", state(None), shown)
    selected = shown._replace(frame=replace(shown.frame, pixels=255 - shown.frame.pixels))
    echo = state(root(control("Text", BOTTOM, name="Hello hunter2")))

    [box] = to_cover(typed_secrets, in_rgb(shown))

    assert (box.union(TOP), box.w > 60) == (TOP, True)
    assert to_cover(typed_secrets, in_rgb(selected)) == [box]
    assert to_cover(typed_secrets, in_rgb(state(None, (TOP, "Total credit: 1,500")))) == []
    assert to_cover(typed_secrets, in_rgb(echo)) == [BOTTOM]


@pytest.mark.parametrize(("title_bar_px", "covered_px"), [(0, 40), (74, 74)])
def test_a_title_that_repeats_a_secret_is_covered_however_tall_its_bar_is(title_bar_px, covered_px):
    titled = state(replace(root(), name="Hello hunter2", title_bar_px=title_bar_px))

    [box] = to_cover(typed("hunter2", state(None), state(None)), in_rgb(titled))

    assert (box.y, box.h) == (0, covered_px)


def test_an_ignored_region_is_said_and_most_of_the_window_is_too_much(judged):
    same = state(None, (TOP, "Total"))

    some, most = (judged(same, same, ignore=((0, y, 300, 200 - y),)) for y in (150, 50))

    assert (some.verdict, most.verdict) == ("pass", "inconclusive")
    assert some.notes == ("Left out, 25% of the window: the ignored region 0,150,300,50.",)


@pytest.mark.parametrize(
    "error",
    [control("Text", MIDDLE, name="Disk full"), control("Edit", MIDDLE, "Disk full")],
    ids=["label", "unnamed"],
)
def test_without_a_picture_a_new_text_is_a_difference(error):
    status, tip = control("Text", TOP, name="Saved"), control("ToolTip", TOP, name="Saves it")

    [miss] = differences(root(status), root(status, error))

    assert "Disk full" in miss.message
    assert list(differences(root(status), root(status, tip))) == []


def test_with_neither_picture_nor_tree_nothing_is_checked():
    live = state(root())

    result = StepJudge(PlannedStep(LINE, "step", [], [], None, None), Rules(), live, TypedSecrets()).judge(
        live
    )

    assert result.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("code", "recorded", "fails"),
    [(0, 0, False), (0, None, False), (1, 1, False), (0, -11, False), (None, 0, False),
     (-11, 0, True), (-6, None, True), (3, 0, True), (0, 1, True), (0xC0000005, 0, True)],
)  # fmt: skip
def test_an_app_must_end_as_it_did(code, recorded, fails):
    assert bool(judge_exit(code, recorded).faults) == fails


def test_an_ordinary_exit_code_is_inconclusive_if_the_recorded_one_is_unknown():
    found = judge_exit(1, None)

    assert (len(found.faults), len(found.doubts)) == (0, 1)


def test_a_window_is_expected_from_the_step_that_opened_it():
    lines = [replace(LINE, next_at=5000), replace(LINE, step=replace(LINE.step, ts=to_ts(5000)))]

    first, second = expected_windows(lines, [OtherWindow(ts=to_ts(7000), title="Report")], [])

    assert [len(judge_windows(step, ["Report"], ["Report"]).faults) for step in (first, second)] == [1, 0]
    assert [len(judge_windows(step, [], []).faults) for step in (first, second)] == [0, 1]


@pytest.mark.parametrize(
    ("focus", "doubts"),
    [([], 1), ([(1200, None)], 0), ([(9000, None)], 1), ([(1200, None), (1201, "Open")], 1)],
)
def test_an_old_recording_excuses_a_window_only_where_it_lost_the_focus(focus, doubts):
    [expected] = expected_windows([LINE], None, focus)

    found = judge_windows(expected, ["Report"], ["Report"])

    assert (len(found.faults), len(found.doubts)) == (0, doubts)


def played(verdict, *, unchecked=None, planned=None):
    findings = (Finding("content", (0, 0, 1, 1), "Changed"),) * (verdict == "fail")
    result = Comparison(name="", verdict=verdict, mode="migration", tolerance_px=3, findings=findings)
    planned = planned or PlannedStep(replace(LINE, unchecked=unchecked), "", [], [], None, None)
    step = StepResult(seq=planned.line.step.seq, description="", comparison=result)
    return PlayedStep(step, planned, StepSnapshot(b"png", WINDOW, None, None))


@pytest.mark.parametrize(
    ("later", "verdict"),
    [
        (["pass"], "pass"),
        (["fail"], "inconclusive"),
        (["inconclusive"], "inconclusive"),
        ([], "inconclusive"),
    ],
)
def test_a_hurried_step_passes_only_with_the_one_that_checks_it(later, verdict):
    steps = with_deferred_verdicts(iter([played("pass", unchecked=HURRIED), *map(played, later)]))

    assert [step.result.comparison.verdict for step in steps] == [verdict, *later]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("UICALIPER_SECRET_PASSWORD", "x")
    return shutil.copytree(ROOT / "tests/samples/recording-v1", tmp_path / "recording")


def rewrite(path, edit):
    path.write_text("".join(json.dumps(line) + "\n" for line in edit(parse_lines(path.read_text("utf-8")))))


@pytest.mark.parametrize("kept_lines", [0, 3])
def test_steps_that_may_have_been_deleted_are_not_played(folder, kept_lines):
    path = folder / "session.ndjson"
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:kept_lines]))

    with pytest.raises(BadInput, match="ends before the recording does"):
        plan_replay(folder)


def test_a_step_whose_result_was_never_recorded_has_nothing_to_fail(folder):
    (folder / "session.ndjson").unlink()

    def up_to_the_first_release(lines):
        return lines[: next(n for n, line in enumerate(lines) if line.get("action") == "LeftUp") + 1]

    rewrite(folder / "record.ndjson", up_to_the_first_release)

    [step] = plan_replay(folder).steps
    assert (step.after, step.line.tree_after, len(step.doubts)) == ([], None, 1)


GAPS = {
    "cut short": lambda lines: lines[:-1],
    "An error ended": lambda lines: [*lines[:-1], lines[-1] | {"reason": "error"}],
    "lost input": lambda lines: [
        *lines[:-1],
        {"type": "system", "action": "hook_lost", "ts": lines[-2]["ts"]},
        lines[-1],
    ],
}


@pytest.mark.parametrize("gap", GAPS)
def test_a_recording_with_a_gap_cannot_pass_or_be_updated(folder, gap):
    assert not any(step.doubts for step in plan_replay(folder).steps)
    (folder / "session.ndjson").unlink()
    rewrite(folder / "record.ndjson", GAPS[gap])

    plan = plan_replay(folder)

    [doubt] = [doubt for step in plan.steps for doubt in step.doubts]
    assert gap in doubt
    assert accept(plan, [played("fail", planned=plan.steps[0])], [1]).verdict == "inconclusive"
    assert not (folder / "accepted").exists()


def test_an_unchecked_step_is_not_accepted(folder):
    plan = plan_replay(folder)
    steps = [played("fail", planned=plan.steps[0]), played("inconclusive", planned=plan.steps[1])]

    assert accept(plan, steps, [1, 2]).verdict == "inconclusive"
    assert [path.name for path in (folder / "accepted").glob("*.png")] == ["step-001.png"]


def test_a_deleted_step_is_not_played_and_its_result_is_not_taken_for_anothers(folder):
    whole = plan_replay(folder).steps
    rewrite(folder / "session.ndjson", lambda lines: [line for line in lines if line.get("seq") != 2])

    first, third, *_ = plan_replay(folder).steps

    assert third.line.step.ts == whole[2].line.step.ts
    assert third.notes == (
        "Deleted from session.ndjson, so neither played nor checked: 1 step before this one.",
    )
    assert first.line.tree_after == whole[0].line.tree_after != whole[1].line.tree_after
