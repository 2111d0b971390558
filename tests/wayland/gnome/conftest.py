import pytest

import uicaliper
from tests.wayland.shell import Shell
from tests.wayland.user import DIALOG, answering


@pytest.fixture(scope="session")
def shell():
    return Shell()


@pytest.fixture(autouse=True)
def _new_user(shell, monkeypatch, tmp_path):
    """No test has another's tokens, or its dialog."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    shell.point_at(5, 400)
    yield
    assert not shell.has_window(DIALOG)


@pytest.fixture
def open_shared(open_orders, shell):
    """A form that is active, and that the user has shared."""

    def start(toolkit, **options):
        app = open_orders(toolkit, **options)
        shell.activate(app.title, app.process.pid)
        with answering(app.title):
            uicaliper.capture(app.window)
        shell.point_at(5, 400)
        shell.activate(app.title, app.process.pid)
        return app

    return start
