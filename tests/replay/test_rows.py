"""Among controls of one name, a replay takes that of the recorded row, or none."""

import pytest
from msgspec.structs import replace

from tests.replay.builders import node, window
from uicaliper.model.node import GridSummary
from uicaliper.model.steps import StepCell, StepTarget
from uicaliper.replay.target_in_tree import centre, find_cell, find_recorded


def line(n, row, kind="Text"):
    """A row's texts, and then its button. The row's place is its box's y over 100."""
    texts = [node(kind, text, (50 * k, 100 * n, 50, 20)) for k, text in enumerate(row.split())]
    return [*texts, node("Button", "Delete", (300, 100 * n, 50, 20))]


def grid(rows):
    return window(*(part for n, row in enumerate(rows) for part in line(n, row)))


def stacked(n, row):
    *texts, button = line(n, row)
    return [*(replace(text, rect=text.rect.moved(0, -30)) for text in texts), button]


def cards(rows):
    return window(
        *(node("Group", "", (0, 100 * n - 30, 400, 90), *stacked(n, r)) for n, r in enumerate(rows))
    )


def column(rows):
    return window(*(part for n, row in enumerate(rows) for part in stacked(n, row)))


def table(rows):
    def cells(n, row):
        *texts, button = line(n, row, "DataItem")
        return *texts, replace(button, name="", control_type="DataItem", children=(button,))

    lines = (node("DataItem", "", (0, 100 * n, 400, 20), *cells(n, row), row=n) for n, row in enumerate(rows))
    return window(node("DataGrid", "Hosts", (0, 0, 400, 400), *lines, summary=GridSummary(len(rows), 3)))


CASES = [
    ("prod,test", 1, "prod,test", 1),
    ("prod,test", 1, "prod", None),
    ("prod,test", 0, "test", None),
    ("prod,test", 1, "test", 0),
    ("prod,test", 1, "test,prod", 0),
    ("prod,test", 1, "prod,dev,test", 2),
    ("prod,test", 1, "dev,prod", None),
    ("prod,test,dev", 1, "prod,dev,new", None),
    ("test", 0, "prod,test", 1),
    ("test", 0, "prod,dev", None),
    ("prod 10:00,test 10:05", 1, "prod 11:00,test 11:05", 1),
    ("job-17,job-18", 1, "job-31,job-32", 1),
    ("prod up,test down", 1, "prod down,test up", 1),
    ("prod up,test down", 1, "prod down", None),
    ("1 prod,2 test", 1, "1 dev,2 prod,3 test", 2),
    ("a x,a y,b x,b y", 1, "b y,a x,a y", 2),
    ("same,same", 1, "same,same", 1),
    ("same,same", 1, "same", None),
]


@pytest.mark.parametrize("layout", [grid, cards, column, table])
def test_the_button_of_the_recorded_row_is_taken_or_none(layout):
    def found(then, meant, now):
        box = line(meant, "")[-1].rect
        cell = StepCell(row=meant, column=1) if layout is table else None
        target = StepTarget(source="UIA", name="Delete", control_type="Button", rect=box, cell=cell)
        match = find_recorded(layout(now.split(",")), target, centre(box), layout(then.split(",")))
        return match and match[0].rect.y // 100

    assert [(*case[:3], found(*case[:3])) for case in CASES] == CASES


def test_a_cell_is_followed_to_where_its_row_has_gone():
    def found(then, meant, now):
        old, new = table(then.split(",")), table(now.split(",")).children[0]
        target = StepTarget(source="UIA", rect=new.rect, cell=StepCell(row=meant, column=0))
        cell = find_cell(new, target, old)
        return cell and cell.rect.y // 100

    assert [(*case[:3], found(*case[:3])) for case in CASES] == CASES


def test_the_only_namesake_in_a_run_of_a_crowd_must_be_in_the_recorded_row():
    def crowd(row):
        return window(node("Pane", "", (0, 0, 400, 400), *line(0, row), is_crowd=True))

    then = crowd("test")
    button = then.children[0].children[-1]
    target = StepTarget(source="UIA", name="Delete", control_type="Button", rect=button.rect)

    assert find_recorded(crowd("test"), target, None, then)
    assert find_recorded(crowd("prod"), target, None, then) is None
