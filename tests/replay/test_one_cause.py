"""One cause is one failure, and what is ignored fails neither in the picture nor in the tree."""

import pytest
from PIL import Image

from tests.replay.builders import BOTTOM, MIDDLE, TOP, WINDOW, control, root, state
from uicaliper import Rect
from uicaliper.model.findings import Criteria
from uicaliper.model.scene import Scene
from uicaliper.model.settings import Rules
from uicaliper.model.steps import Step
from uicaliper.replay.judge_motion import LiveMotion
from uicaliper.replay.judge_picture import Leeway
from uicaliper.replay.judge_repeats import KnownFaults
from uicaliper.replay.judge_step import StepJudge
from uicaliper.replay.plan import PlannedStep
from uicaliper.replay.plan_script import ScriptLine
from uicaliper.replay.plan_shots import ShotWithScene
from uicaliper.replay.secrets import TypedSecrets
from uicaliper.steps.tree_diff import diff_trees


@pytest.fixture
def judged(tmp_path):
    """Judges one step after another, as a run does."""
    known, count = KnownFaults(), []

    def judge(recorded, live, *, before=None, rules=Rules(Criteria("migration"))):  # noqa: B008
        count.append(seq := len(count) + 1)
        Image.fromarray(recorded.frame.rgb).save(path := tmp_path / f"{seq}.png")
        shot = ShotWithScene(path, Scene(rect=WINDOW, tree=recorded.tree))
        line = ScriptLine(step=Step(seq=seq, ts="", type="Click"), tree_after=recorded.tree)
        change = before and diff_trees(before.tree, recorded.tree)
        planned = PlannedStep(line, "step", [], [shot], change, None)
        step = StepJudge(planned, rules, before or live, TypedSecrets(), Leeway(LiveMotion(), known))
        result = step.judge(live)
        known.add(seq, result.findings, step.pictures(shot, live))
        return result.verdict, sorted({fault.seq for fault in step.repeats_in(result)})

    return judge


def showing(total, status="", place=TOP, *, has_tree=False):
    tree = root(control("Text", place, name=total), control("Text", BOTTOM, name=status))
    return state(tree if has_tree else None, (place, total), (BOTTOM, status))


@pytest.mark.parametrize("has_tree", [False, True])
def test_a_wrong_value_that_stays_fails_once(judged, has_tree):
    def step(recorded, live):
        return judged(showing(*recorded, has_tree=has_tree), showing(*live, has_tree=has_tree))

    assert step(("Total 1,500",), ("Total 1,600",)) == ("fail", [])
    assert step(("Total 1,500", "Saved"), ("Total 1,600", "Saved")) == ("pass", [1])
    assert step(("", "Saved"), ("", "Saved")) == ("pass", [])
    assert step(("Total 1,500", "Sent"), ("Total 1,600", "Lost")) == ("fail", [1])
    assert step(("Total 1,500", "Sent"), ("Total 1,600", "Lost")) == ("pass", [1, 4])
    assert step(("Paid in full",), ("Refused",)) == ("fail", [])


def test_a_running_total_that_is_off_fails_once(judged):
    assert judged(*(showing(total, has_tree=True) for total in ("Sum 150", "Sum 160"))) == ("fail", [])
    assert judged(*(showing(total, has_tree=True) for total in ("Sum 250", "Sum 260"))) == ("pass", [1])


def test_a_wrong_value_that_has_scrolled_is_known_by_its_text(judged):
    assert judged(*(showing(total, has_tree=True) for total in ("1,500", "1,600"))) == ("fail", [])
    assert judged(*(showing(total, "", MIDDLE, has_tree=True) for total in ("1,500", "1,600"))) == (
        "pass",
        [1],
    )


def with_row(order, name="Acme"):
    cells = Rect(10, 60, 100, 24), Rect(110, 60, 110, 24)
    rows = [
        control("ListItem", box, name=text) for box, text in zip(cells, (name, order), strict=True) if order
    ]
    tree = root(control("List", Rect(10, 60, 210, 100), None, "Orders", *rows))
    return state(tree, *((row.rect, row.name) for row in rows))


@pytest.mark.parametrize(
    ("rules", "name", "verdict"),
    [
        (Rules(), "Acme", "fail"),
        (Rules(Criteria(ignore=((114, 64, 40, 14),))), "Acme", "pass"),
        (Rules(Criteria(ignore=((114, 64, 40, 14),))), "Zenith", "fail"),
        (Rules(ignore_controls=("Orders",)), "Zenith", "pass"),
    ],
)
def test_what_is_ignored_may_have_another_name_in_the_tree(judged, rules, name, verdict):
    assert judged(with_row("A-17"), with_row("B-52", name), before=with_row(""), rules=rules)[0] == verdict
