"""What a launched app is started with, and which of its windows is taken."""

import itertools
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import uicaliper
from tests.support.waiting import DEADLINE_S, wait_until
from uicaliper.cli import replay_options
from uicaliper.desktop import connect, java_bridge
from uicaliper.desktop.family import Family
from uicaliper.desktop.java_bridge import Wrapper, find_wrapper
from uicaliper.desktop.launch import launch_for
from uicaliper.desktop.tree_switches import with_tree_on
from uicaliper.model.geometry import Rect
from uicaliper.model.window import Target, Window

FLAG = "--force-renderer-accessibility"


def put(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


@pytest.fixture(autouse=True)
def wrapper(monkeypatch, tmp_path):
    """One that is found, but cannot be loaded."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my cache"))
    found = Wrapper(tmp_path / "atk.jar", tmp_path / "libatk-wrapper.so")
    monkeypatch.setattr(java_bridge, "find_wrapper", lambda: found)


def java_options(*argv, **environ):
    return with_tree_on(argv, environ)[1].get("JAVA_TOOL_OPTIONS")


def test_what_hides_a_tree_is_dropped_and_the_user_s_own_options_stay():
    given = {
        "NO_AT_BRIDGE": "1",
        "GTK_A11Y": "none",
        "GTK_MODULES": "mine:gail",
        "JAVA_TOOL_OPTIONS": "-Xmx1g",
    }

    argv, env = with_tree_on(["app", "file"], given)

    assert argv == ["app", "file"]
    assert not {"NO_AT_BRIDGE", "GTK_A11Y"} & set(env)
    assert (env["GTK_MODULES"], env["QT_LINUX_ACCESSIBILITY_ALWAYS_ON"]) == ("mine:gail:atk-bridge", "1")
    assert env["JAVA_TOOL_OPTIONS"].endswith("=UicaliperBridge -Xmx1g")


def test_only_browsers_and_electron_apps_get_chromium_s_flag(tmp_path):
    put(tmp_path / "editor" / "chrome_100_percent.pak")
    electron, other = put(tmp_path / "editor" / "bin" / "edit"), put(tmp_path / "bin" / "chromedriver")

    assert with_tree_on([electron, "a.txt"], {})[0] == [electron, "a.txt", FLAG]
    assert with_tree_on(["google-chrome-stable", "--", "a"], {})[0][1:] == [FLAG, "--", "a"]
    assert with_tree_on(["chromium", f"{FLAG}=basic"], {})[0] == ["chromium", f"{FLAG}=basic"]
    assert with_tree_on([other], {})[0] == [other]


@pytest.mark.parametrize(
    ("line", "gets_bridge"),
    [
        ('exec java -jar app.jar "$@"', True),
        ("v=$(java -version 2>&1 | grep version)", True),
        ("v=$(\"$JAVA\" -version 2>&1 | awk -F '\"' '/version/ {print $2}')", True),
        ("java -version >/dev/null 2>&1 || exit 1", True),
        ('v=$("$JAVA" -version 2>&1 | head -n 1)', False),
        ("exec flatpak run org.example.App", False),
    ],
)
def test_a_script_gets_java_s_bridge_unless_that_would_break_it(tmp_path, line, gets_bridge):
    script = put(tmp_path / "start", f"#!/bin/sh\n{line}\n")

    for argv in ([script], ["sh", script], ["bash", "-c", line]):
        assert bool(java_options(*argv)) == gets_bridge


def test_java_is_left_alone_without_a_wrapper_or_a_cache_or_if_the_user_chose(monkeypatch, tmp_path):
    own = f"-D{java_bridge.PROPERTY}="
    assert java_options("java", JAVA_TOOL_OPTIONS=own) == own

    with monkeypatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", put(tmp_path / "a file"))
        assert java_options("java") is None

    monkeypatch.setattr(java_bridge, "find_wrapper", lambda: None)
    assert java_options("java") is None
    assert "libatk-wrapper-java-jni" in java_bridge.check_java().detail


def test_the_wrapper_is_found_only_with_its_native_half(tmp_path):
    jar = put(tmp_path / "share/java/java-atk-wrapper.jar")
    assert find_wrapper(tmp_path) is None

    library = put(tmp_path / "lib/x86_64-linux-gnu/jni/libatk-wrapper.so")
    assert find_wrapper(tmp_path) == (Path(jar), Path(library))


LOADS_THE_BRIDGE = """class Main { public static void main(String[] none) throws Exception {
    Class.forName(System.getProperty("javax.accessibility.assistive_technologies")).getConstructor().newInstance();
} }"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("javac"), reason="there is no JDK")
def test_java_outlives_a_wrapper_that_does_not_load(tmp_path):
    argv, env = with_tree_on(["java", put(tmp_path / "Main.java", LOADS_THE_BRIDGE)], os.environ)

    assert subprocess.run(argv, env=env, check=False).returncode == 0


SPLASHES = """
from Xlib import X, Xatom, display
connection = display.Display()
def show(title, name=None, *numbers):
    window = connection.screen().root.create_window(0, 0, 200, 100, 0, 0, event_mask=X.ExposureMask)
    window.set_wm_name(title)
    if name:
        window.change_property(connection.get_atom(name), Xatom.ATOM, 32, numbers)
    window.map()
    connection.next_event()
show("Orders")
show("Orders, typed", "_NET_WM_WINDOW_TYPE", connection.get_atom("_NET_WM_WINDOW_TYPE_SPLASH"))
show("Orders, bare", "_MOTIF_WM_HINTS", 2, 0, 0, 0, 0)
while True:
    connection.next_event()
"""


def test_splash_screens_are_known_by_their_type_or_doubted_for_lack_of_a_frame(desktop, spawn):
    app = spawn(sys.executable, "-c", SPLASHES)
    with closing(connect.open_windows()) as windows:

        def kinds():
            return {each.title: windows.is_splash(each) for each in windows.list() if each.pid == app.pid}

        wait_until(lambda: len(kinds()) == 3, "the windows")
        assert kinds() == {"Orders": "no", "Orders, typed": "yes", "Orders, bare": "maybe"}


def launch_showing(monkeypatch, *listings, timeout_s=DEADLINE_S):
    """Each listing has the kinds of the windows that are open then. The last one stays."""
    lists = itertools.chain([()], listings, itertools.repeat(listings[-1]))
    windows = SimpleNamespace(
        list=lambda: [
            Window(handle=hash(k), title=k, process="app", pid=1, rect=Rect(0, 0, 9, 9)) for k in next(lists)
        ],
        is_splash=lambda window: window.title,
        close=lambda: None,
    )
    monkeypatch.setattr(connect, "open_windows", lambda: windows)
    with launch_for(["true"], Target(process="app"), timeout_s=timeout_s) as app:
        return app.window.title


def test_a_splash_screen_is_waited_out_and_a_window_without_a_frame_is_the_last_resort(monkeypatch):
    assert launch_showing(monkeypatch, ["yes"], ["maybe"], ["maybe", "no"]) == "no"
    assert launch_showing(monkeypatch, ["yes", "maybe"], timeout_s=0.1) == "maybe"
    with pytest.raises(uicaliper.WindowNotFound, match="only a splash screen"):
        launch_showing(monkeypatch, ["yes"], timeout_s=0.1)


def test_a_launch_that_fails_ends_what_it_started_and_quotes_the_app(monkeypatch, tmp_path):
    windows = SimpleNamespace(list=list, close=lambda: None)
    monkeypatch.setattr(connect, "open_windows", lambda: windows)
    monkeypatch.setenv("UICALIPER_SECRET_TEXT", "x")
    put(
        tmp_path / "app",
        '#!/bin/sh\nsleep 600 & echo $! > child\necho "no $WHAT$UICALIPER_SECRET_TEXT"; exit 9',
    )

    with pytest.raises(uicaliper.WindowNotFound, match=r"code 9 .*\n  no licence$"):
        uicaliper.launch(["./app"], cwd=tmp_path, env={"WHAT": "licence"})

    assert not Path("/proc", (tmp_path / "child").read_text().strip()).exists()


@pytest.mark.parametrize("own", [None, "/opt/app/lib:/opt/qt/lib"])
def test_an_app_inherits_nothing_that_importing_opencv_sets(own, tmp_path):
    script = """import os, cv2
from uicaliper.desktop.family import Family
# As the builds with a GUI do.
os.environ["QT_QPA_PLATFORM_PLUGIN_PATH"] = os.path.join(os.path.dirname(cv2.__file__), "qt", "plugins")
app = "echo ${LD_LIBRARY_PATH-None} ${QT_QPA_PLATFORM_PLUGIN_PATH-None} > seen"
Family().start(["/bin/sh", "-c", app], os.environ).wait()"""

    env = {"LD_LIBRARY_PATH": own} if own else {}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, check=True, timeout=DEADLINE_S)

    assert (tmp_path / "seen").read_text().split() == [str(own), "None"]


@pytest.mark.parametrize(
    ("until", "fails_fast", "verdict", "is_interrupted", "stays"),
    [
        (None, False, "fail", False, False),
        (None, True, "pass", False, False),
        (None, True, "fail", False, True),
        (2, False, "pass", False, True),
        (2, False, "pass", True, False),
    ],
)
def test_a_replay_closes_its_app_unless_it_was_stopped_for_a_look(
    monkeypatch, until, fails_fast, verdict, is_interrupted, stays
):
    step = SimpleNamespace(result=SimpleNamespace(comparison=SimpleNamespace(verdict=verdict)))
    run = SimpleNamespace(
        play=lambda *_, stop, **__: is_interrupted and stop.set(),
        played=[step],
        trouble=None,
        fails_fast=fails_fast,
    )
    with closing(Family()) as family:
        app = uicaliper.LaunchedApp(family, family.start(["sleep", "600"], os.environ), None, (), str)
        monkeypatch.setattr(replay_options, "launch_or_find", lambda *_, **__: app)

        with replay_options.playing(SimpleNamespace(timeout=1, until=until), run):
            pass

        assert (app.process.poll() is None) == stays
