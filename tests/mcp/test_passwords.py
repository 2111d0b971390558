"""A password that `act` has typed, and that the app then shows."""

import json

import pytest
from msgspec.structs import replace

from uicaliper.desktop.tree.passwords import typed_into
from uicaliper.mcp.server import _failure, _result
from uicaliper.model.geometry import Rect
from uicaliper.model.window import Window

PASSWORD = 'a|b<c>\\"d'
WINDOW = Window(handle=1, title="App", process="app", pid=-1, rect=Rect(0, 0, 100, 60))


@pytest.fixture(autouse=True)
def _typed_into_an_earlier_run():
    passwords = typed_into(replace(WINDOW, pid=-2)).passwords
    passwords.update((PASSWORD, "4711"))
    yield
    passwords.clear()


def test_no_reply_has_it_in_any_spelling():
    listed = _result(json.dumps([{"pid": 4711, "title": f"PIN 4711, {PASSWORD!r}"}]))
    read = _result(f'Hello {PASSWORD}\n| a\\|b\\<c>\\"d | 4711 | 147110 [e4711] |')

    assert json.loads(listed.content[0].text) == [{"pid": 4711, "title": "PIN ***, '***'"}]
    assert read.content[0].text == "Hello ***\n| *** | *** | 147110 [e4711] |"
    assert _failure(f"{PASSWORD!r} closed.").content[0].text == "'***' closed."
