"""A parent with thousands of children. The limits are lowered, so that hundreds will do."""

import sys

import pytest

from tests.support import launching
from tests.support.form import xdotool
from tests.support.waiting import wait_until
from uicaliper.backends.atspi import crowds, reader
from uicaliper.desktop.tree.reading import read_tree
from uicaliper.model.ports import Budget

pytestmark = pytest.mark.usefixtures("desktop")

COUNT, RUN = 300, 100
BUTTONS = range(2, COUNT, 4)
PATIENT = Budget(timeout_s=60)


@pytest.fixture
def crowd(request, monkeypatch):
    monkeypatch.setattr(crowds, "_MOST_IN_ONE_CALL", RUN)
    monkeypatch.setattr(crowds, "_CONTROLS_PER_ROW", 1)
    argv = (sys.executable, launching.APPS / "crowd.py", request.param, COUNT, 1)
    with launching.app(*argv, title="Crowd", env={"GSK_RENDERER": "cairo"}) as (_, window):
        yield window


def buttons(root):
    return [int(node.name.split()[1]) for node in root.walk() if node.control_type == "Button"]


@pytest.mark.parametrize("crowd", ["qt", "gtk4"], indirect=True)
def test_of_too_many_children_a_run_is_read_from_the_first_in_view_and_a_search_reads_all(crowd, monkeypatch):
    monkeypatch.setattr(crowds, "_MOST_READ_WHOLE", RUN)

    def scrolled():
        xdotool("mousemove", crowd.rect.x + 40, crowd.rect.y + 300, "click", "--repeat", 3, "--delay", 1, 5)
        return (root := read_tree(crowd, PATIENT)) and BUTTONS[0] not in buttons(root) and root

    at_top, further = read_tree(crowd, PATIENT), wait_until(scrolled, "the first button to scroll away")
    searched = read_tree(crowd, Budget(max_rows=COUNT, timeout_s=60))

    assert (at_top.cut, buttons(at_top)) == ("nodes", list(BUTTONS[: RUN // 4]))
    assert any(node.children_omitted and node.is_crowd for node in at_top.walk())
    assert not any(node.is_crowd for node in searched.walk())
    assert (further.cut, len(buttons(further))) == ("nodes", RUN // 4)
    assert any(
        n.control_type == "Button" and n.rect and n.rect.intersection(crowd.rect) for n in further.walk()
    )
    assert (searched.cut, buttons(searched)) == (None, list(BUTTONS))


@pytest.mark.parametrize("crowd", ["qt"], indirect=True)
def test_a_read_that_runs_out_of_time_among_the_children_keeps_the_first(crowd, monkeypatch):
    def slow_children_at(app, places):
        if any(index == COUNT - 1 for _, index in places):
            raise TimeoutError
        return crowds.children_at(app, places)

    monkeypatch.setattr(reader, "children_at", slow_children_at)
    root = read_tree(crowd, PATIENT)

    assert root.cut == "time"
    assert any(node.is_crowd for node in root.walk())
    assert buttons(root) == list(BUTTONS[: reader._BATCH // 4])
