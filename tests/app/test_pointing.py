"""What reaches the window when `App` hovers, scrolls and drags, as the recorder sees it."""

import uicaliper
from tests.support.commands import having, lines_of
from tests.support.waiting import wait_until


def test_hover_scroll_and_a_drag_by_way_of_a_point(desk, tmp_path):
    window, log = (
        uicaliper.find_window(hwnd=desk.open_swatch(box=(100, 100, 300, 300)).hwnd),
        tmp_path / "log",
    )

    with uicaliper.record(window, log), uicaliper.App(window) as app:
        app.hover((30, 60))
        app.scroll((40, 70), down=2)
        app.drag((50, 80), to=(200, 200), via=[(150, 0)], keys="Shift")
        wait_until(lambda: having(lines_of(log), action="LeftUp"), "the end of the drag")

    seen = [(line["action"], line["rx"], line["ry"]) for line in having(lines_of(log), type="mouse")]
    pressed = [event for event in seen if event[0] != "Move"]
    assert pressed == [("WheelDown", 40, 70)] * 2 + [("LeftDown", 50, 80), ("LeftUp", 200, 200)]
    assert ("Move", 30, 60) in seen
    assert any(x > 180 and y < 100 for _, x, y in seen)
    assert having(lines_of(log), action="LeftDown")[0]["modifiers"] == ["Shift"]
