"""The manual's examples that need a window."""

import subprocess
import sys

import pytest

from tests.manual.pages import assert_printed, follow_tutorial
from tests.replay.sessions import actions_shot
from tests.support.commands import ROOT, having, lines_of, run
from tests.support.twelve_steps import has, holds, latest_controls
from tests.support.waiting import wait_until


def perform(folder, *actions):
    """Do each action once the recording has the effect and the shot of the last, as a person would."""
    wait_until(
        lambda: lines_of(folder / "record.ndjson") and latest_controls(folder), "the recording to start"
    )
    for count, (action, effect) in enumerate(actions, start=1):
        action()
        wait_until(lambda seen=effect: seen(latest_controls(folder)), f"the effect of action {count}")
        wait_until(lambda n=count: actions_shot(folder / "record.ndjson") >= n, "a shot")


@pytest.mark.page("tutorial.md")
def test_the_tutorial_works_as_typed(desktop, tmp_path):
    for example, (code, output) in follow_tutorial(tmp_path):
        assert_printed(example, output)
        assert code == (4 if any(line.startswith("FAIL") for line in example.shown) else 0), output

    written = {path.name for path in tmp_path.iterdir() if not path.is_symlink()}
    assert written == {".uicaliper", "new-customer", "compare.html", "replay.html"}


@pytest.mark.page("record-evidence.md")
def test_record_evidence(reader, form, tmp_path):
    end = reader.starts("uicaliper session")
    perform(
        folder := tmp_path / "my-test",
        (lambda: form.click("newsletter"), has("Send newsletter", "checked")),
    )
    end(ctrl_c=True)
    reader.runs("uicaliper report my-test --format xlsx")

    steps = folder / "session.ndjson"
    steps.write_bytes(steps.read_bytes().replace(b"Click the Send newsletter checkbox", b"Opt in to mail"))
    reader.runs("uicaliper report")
    assert "Opt in to mail" in (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.page("replay-as-a-test.md")
def test_replay_as_a_test(reader, desktop, spawn, tmp_path):
    helper = spawn(sys.executable, "examples/tutorial.py", "add-customer", "new-customer", cwd=tmp_path)
    app = "--launch", sys.executable, "--launch-args", "examples/customer_form.py"
    session = run("uicaliper", "session", *app, "--session-dir", "new-customer", cwd=tmp_path)
    assert (session.returncode, helper.wait()) == (0, 0), session.stderr

    reader.runs("uicaliper replay", 4)
    reader.runs_python()


@pytest.mark.page("give-an-agent-eyes.md")
def test_give_an_agent_eyes(reader, form):
    for start in ("uicaliper read", "uicaliper wait", "uicaliper skill"):
        reader.runs(start)


@pytest.mark.page("library.md")
def test_library(reader, form):
    assert "screenshots/0001_manual.png (445, 562, 3)" in reader.runs_python()


@pytest.mark.page("reading.md")
def test_reading(reader, desk, form):
    assert "was read from pixels" in reader.runs("uicaliper read")
    for start in ("uicaliper inspect list", "uicaliper inspect tree"):
        assert "Customers" in reader.runs(start)
    assert '"path":' in reader.runs("uicaliper inspect point")
    end = reader.starts("uicaliper monitor")
    wait_until(lambda: desk.type("x", gap_ms=100) or "Scene Change" in end.printed(), "the change to be seen")
    end(ctrl_c=True)


@pytest.mark.page("recording.md")
def test_recording(reader, desk, form, tmp_path):
    ends = [reader.starts("uicaliper record"), reader.starts("uicaliper inspect watch")]
    perform(tmp_path, (lambda: desk.type("Hello"), holds("Customer name", "Hello")))
    for end in ends:
        end(ctrl_c=True)
    reader.runs("uicaliper aggregate")

    [step] = having(lines_of(tmp_path / "session.ndjson"), seq=1)
    assert step["description"] == "Type Hello into Customer name"


def test_the_demo_ends_with_a_named_move_and_a_report(desktop, tmp_path):
    demo = [sys.executable, ROOT / "examples/demo.py", tmp_path]
    done = subprocess.run(demo, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stderr
    assert "Type *** into Password" in done.stdout
    assert 'Button "Save" moved +12 px right' in done.stdout
    assert done.stdout.strip().endswith(str(tmp_path / "recording/report.html"))
