"""`uicaliper desktop`: what a command gets, and that nothing is left after any ending."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support import offspring
from tests.support.commands import installed, run
from tests.support.waiting import DEADLINE_S, wait_until
from uicaliper.desktop.private import private_desktop
from uicaliper.desktop.private_look import font_settings

DESKTOP = (installed("uicaliper"), "desktop", "--screen", "640x480")
SAY_PLACE = 'echo "$DISPLAY" "${XAUTHORITY%/*}"'


def traces(place):
    display, folder = place.split()
    return [path for path in (Path(folder), Path(f"/tmp/.X11-unix/X{display[1:]}")) if path.exists()]


def test_a_command_gets_the_streams_and_its_own_words_and_gives_its_exit_code(desktop):
    script = f'{SAY_PLACE}; cat; echo "$@" $GDK_SCALE; xdotool getdisplaygeometry; exit 7'
    words = ["sh", "-c", script, "sh", "--launch-args", "--", "--quiet"]

    done = run("uicaliper", *DESKTOP[1:], "--", *words, input="typed\n", env=os.environ | {"GDK_SCALE": "2"})

    place, *rest = done.stdout.splitlines()
    assert (done.returncode, rest, done.stderr) == (7, ["typed", "--launch-args -- --quiet", "640 480"], "")
    assert not traces(place)


def test_nothing_is_left_when_the_whole_process_group_is_killed(desktop, spawn, tmp_path):
    words = ["sh", "-c", f'{SAY_PLACE}; exec "$@"', "sh", *offspring.command(tmp_path / "pids")]
    owner = spawn(*DESKTOP, "--", *words, stdout=subprocess.PIPE, text=True, start_new_session=True)
    place, family = owner.stdout.readline(), offspring.processes(tmp_path / "pids")
    everything = psutil.Process(owner.pid).children(recursive=True)
    assert len(traces(place)) == 2
    assert {*family} < {*everything}

    os.killpg(owner.pid, signal.SIGKILL)

    ours = [process for process in everything if process.is_running()]
    wait_until(lambda: not offspring.running(ours) and not traces(place), "all to be gone")


LAUNCHES_AND_DIES = """
import os, sys
from uicaliper.desktop.family import Family
from uicaliper.desktop.private import private_desktop
with private_desktop((640, 480)) as desktop:
    family = Family()
    family.start(sys.argv[1:], desktop.environment())
    family.tie(False)
    print(desktop.variables["DISPLAY"], os.path.dirname(desktop.variables["XAUTHORITY"]), flush=True)
    sys.stdin.read()
    os._exit(1)
"""


def test_an_app_that_was_left_running_ends_with_its_desktop(desktop, spawn, tmp_path):
    app, pipe = offspring.command(tmp_path / "pids"), subprocess.PIPE
    owner = spawn(sys.executable, "-c", LAUNCHES_AND_DIES, *app, stdin=pipe, stdout=pipe, text=True)
    place, family = owner.stdout.readline(), offspring.processes(tmp_path / "pids")

    owner.stdin.close()

    wait_until(lambda: not traces(place), "the desktop to be gone")
    assert not offspring.running(family)


TELLS_SIGNALS = """
import signal
numbers = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
print("ready", flush=True)
while (number := signal.sigwait(numbers)) == signal.SIGINT:
    print(number.name, flush=True)
print(number.name)
"""


def test_each_signal_reaches_the_command_once(desktop, spawn):
    words = [sys.executable, "-c", TELLS_SIGNALS]
    owner = spawn(*DESKTOP, "--", *words, stdout=subprocess.PIPE, text=True, start_new_session=True)
    told = [owner.stdout.readline()]

    for send in (os.kill, os.killpg):
        send(owner.pid, signal.SIGINT)
        told.append(owner.stdout.readline())
    owner.terminate()

    assert "".join([*told, owner.stdout.read()]).split() == ["ready", "SIGINT", "SIGINT", "SIGTERM"]
    assert owner.wait(DEADLINE_S) == 0


def test_a_shown_desktop_has_the_outer_layout_and_lets_its_command_finish_when_closed(desktop, spawn):
    script = 'xkbcomp "$DISPLAY" - | grep -m1 xkb_symbols; trap "xdotool getdisplaygeometry; exit" HUP; echo; sleep 600'
    with private_desktop((800, 600)) as outer:
        env = outer.environment()
        subprocess.run(["setxkbmap", "de"], env=env, check=True)
        owner = spawn(*DESKTOP, "--show", "sh", "-c", script, env=env, stdout=subprocess.PIPE, text=True)
        assert "_de_" in owner.stdout.readline()
        owner.stdout.readline()

        close = "search --sync --onlyvisible --class uicaliper windowactivate --sync key --window 0 alt+F4"
        subprocess.run(["xdotool", *close.split()], env=env, check=True, timeout=DEADLINE_S)

        assert owner.stdout.read() == "640 480\n"


def test_reset_forgets_settings_and_puts_the_pointer_and_the_keys_back(desktop):
    state = "from Xlib import display; p = display.Display().screen().root.query_pointer(); print(p.root_x, p.mask)"
    with private_desktop((640, 480)) as own:
        env, settings = own.environment(), Path(own.variables["XDG_CONFIG_HOME"], "app.ini")
        settings.touch()
        subprocess.run(
            ["xdotool", "mousemove", "1", "1", "key", "Caps_Lock", "keydown", "ctrl"], env=env, check=True
        )

        own.reset()

        assert subprocess.check_output([sys.executable, "-c", state], env=env).split() == [b"320", b"0"]
        assert not settings.exists()
        assert own.is_alive()
    assert not own.is_alive()


def test_a_font_package_s_rule_changes_no_default_and_its_font_can_be_named(tmp_path):
    rules = [*Path("/etc/fonts/conf.d").glob("*.conf"), tmp_path / "35-mine.conf", tmp_path / "10-rgb.conf"]
    prefer = "<alias><family>sans-serif</family><prefer><family>Liberation Serif</family></prefer></alias>"
    rules[-2].write_text(f"<fontconfig>{prefer}</fontconfig>")
    rules[-1].write_text(
        '<fontconfig><match><edit name="rgba"><const>rgb</const></edit></match></fontconfig>'
    )
    (tmp_path / "fonts.conf").write_text(font_settings(rules, {"HOME": str(tmp_path / "a & b")}))

    def matched(name):
        asked = ["fc-match", "--format", "%{family[0]} %{hintstyle} %{rgba}", name]
        env = {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}
        return subprocess.check_output(asked, env=env, text=True, stderr=subprocess.STDOUT)

    assert {matched(name) for name in ("Sans", "system\\-ui", "No Such Font")} == {"DejaVu Sans 1 5"}
    assert matched("Arial") == "Liberation Sans 1 5"
    assert not matched("Sans:charset=65e5").startswith("DejaVu")


@pytest.mark.parametrize(
    ("flags", "absent", "packages"),
    [([], ["Xvfb"], "xvfb"), (["--show"], ["Xephyr", "dbus-send", "dbus-daemon"], "xserver-xephyr dbus")],
)
def test_just_the_missing_packages_are_named(desktop, cli, monkeypatch, tmp_path, flags, absent, packages):
    for program in {"Xvfb", "openbox", "dbus-daemon", "dbus-send"} - {*absent}:
        (tmp_path / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(tmp_path))

    done = cli("desktop", *flags, "--", "true")

    assert (done.code, done.err.partition("Run ")[2]) == (3, f"`sudo apt-get install {packages}`.\n")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--", "Give the command"),
        ("--screen 800 true", "no screen size"),
        ("--screen 0x600 true", "cannot be 0x600"),
    ],
)
def test_wrong_arguments_start_nothing(cli, words, cause):
    done = cli("desktop", *words.split())

    assert (done.code, cause in done.err) == (1, True)


def test_java_s_list_of_fonts_is_outdated_on_the_way_in_and_out(desktop, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with private_desktop((640, 480)):
        os.utime(tmp_path / "fontconfig", (0, 0))

    assert (tmp_path / "fontconfig").stat().st_mtime > 0
