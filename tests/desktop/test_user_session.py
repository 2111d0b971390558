"""Finding the user's desktop, in tables of processes that are made up here."""

import os
import socket
import subprocess
import sys
from unittest.mock import Mock

import psutil
import pytest

from uicaliper import Unavailable
from uicaliper.desktop import user_session
from uicaliper.desktop.user_session import Program, is_usable, missing_variables

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs these variables")

BUS = "DBUS_SESSION_BUS_ADDRESS"


def on(display, **more):
    return Program({"DISPLAY": display, BUS: f"bus{display}"} | more)


REAL, SECOND, PRIVATE, ENDED = on(":0"), on(":1"), on(":200", UICALIPER_DESKTOP="1"), on(":7")
VIRTUAL = [on(":99"), Program({}, ["/usr/bin/Xvfb", ":99", "-screen", "0"])]
BARE = Program({"DISPLAY": ":0.0"})


@pytest.fixture(autouse=True)
def sockets(monkeypatch, tmp_path):
    monkeypatch.setattr(user_session, "_socket_of", lambda display: tmp_path / display)
    for display in (":0", ":1", ":99", ":200"):
        (tmp_path / display).touch()


@pytest.mark.parametrize(
    ("ancestors", "others", "chosen"),
    [
        ([], [REAL], REAL),
        ([Program({}), SECOND, REAL], [], SECOND),
        ([PRIVATE], [REAL], on(":200")),
        ([ENDED], [REAL], REAL),
        ([BARE], [REAL, SECOND], REAL),
        ([], [PRIVATE, PRIVATE, on(":200"), REAL], REAL),
        ([], [*VIRTUAL, on("localhost:10.0"), REAL], REAL),
        ([], [on(":1", GNOME_SETUP_DISPLAY=":1"), REAL], REAL),
        ([], [*VIRTUAL, PRIVATE], VIRTUAL[0]),
        ([], [BARE, BARE, BARE, on(":0", **{BUS: "sandbox"}), REAL, REAL], REAL),
        ([], [on(":0", XAUTHORITY="/of/an/earlier/login")] * 2 + [REAL], REAL),
    ],
)
def test_the_clients_desktop_is_taken_or_else_the_users_only_one(ancestors, others, chosen):
    assert missing_variables({}, ancestors, lambda: [*ancestors, *others]) == chosen.variables


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ([REAL, SECOND, PRIVATE], "several desktops: :0, :1. Set DISPLAY"),
        ([PRIVATE, ENDED], "private ones. Set"),
    ],
)
def test_it_does_not_guess(table, said):
    with pytest.raises(Unavailable, match=said):
        missing_variables({}, [], lambda: table)


@pytest.mark.parametrize(
    ("given", "added"),
    [
        ({"DISPLAY": ":1.0"}, {BUS: "bus:1"}),
        ({"DISPLAY": ":200"}, {BUS: "bus:200"}),
        ({"DISPLAY": ":5"}, {}),
        ({"DISPLAY": ""}, {}),
        ({"DISPLAY": ":0", BUS: "mine"}, {}),
        ({BUS: "bus:1"}, {"DISPLAY": ":1"}),
    ],
)
def test_what_is_given_wins_and_is_never_mixed_with_another_desktop(given, added):
    assert missing_variables(given, [REAL], lambda: [REAL, SECOND, PRIVATE]) == added


def test_another_users_cookies_and_processes_are_left_alone(tmp_path, monkeypatch):
    (cookies := tmp_path / "cookies").touch()
    variables, user = {"DISPLAY": ":0", "XAUTHORITY": str(cookies)}, os.geteuid()
    assert is_usable(variables)
    monkeypatch.setattr(os, "geteuid", lambda: user + 1)
    assert not is_usable(variables)
    theirs, raised = Mock(uids=lambda: (user,) * 3), Mock(uids=lambda: (user, user + 1, user + 1))
    assert list(user_session.programs([theirs, raised])) == []
    theirs.environ.assert_not_called()


def test_only_the_desktops_variables_are_kept_of_a_process():
    env = {"DISPLAY": ":0", "TOKEN": "secret"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", "input('ready')"], env=env, **pipes) as child:
        child.stdout.read(5)
        (found,) = user_session.programs([psutil.Process(child.pid)])
        child.communicate(b"\n")
    assert found.variables == {"DISPLAY": ":0"}


def test_a_wayland_desktop_without_xwayland_is_found_unless_there_are_two(tmp_path):
    one, other, ended = (
        Program({"WAYLAND_DISPLAY": name, "XDG_RUNTIME_DIR": str(tmp_path), BUS: name}) for name in "abc"
    )
    for name in "ab":
        with socket.socket(socket.AF_UNIX) as compositor:
            compositor.bind(str(tmp_path / name))

    assert missing_variables({}, [], lambda: [ended, one]) == one.variables
    assert missing_variables({"WAYLAND_DISPLAY": "b"}, [], lambda: [one, other])[BUS] == "b"
    assert missing_variables({}, [], lambda: [one, REAL]) == REAL.variables
    with pytest.raises(Unavailable):
        missing_variables({}, [], lambda: [one, other])
