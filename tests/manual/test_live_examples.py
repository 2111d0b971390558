"""The manual's examples that need a window."""

import subprocess
import sys

import pytest

from tests.manual.pages import RECORD_NEW_CUSTOMER, blocks, follow_guide, follow_tutorial, page_named
from tests.replay.sessions import actions_shot
from tests.support.commands import ROOT, having, lines_of
from tests.support.inner_pytest import pytest_run
from tests.support.twelve_steps import has, holds, latest_controls
from tests.support.waiting import wait_until
from uicaliper.files.image_source import Fetched
from uicaliper.verify.snapshot_files import scene_of

FAILING_TEST = """
from uicaliper import secret

def test_b(app, assert_screen):
    app.type(secret("PASSWORD"), into="Customer name")
    assert_screen(app)
    app._engine.timeout_s = 0.1
    app.assert_text("Customer name", "other")
"""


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
    project = follow_tutorial(tmp_path)

    assert (project / ".github/workflows/ui-tests.yml").exists()


@pytest.mark.page("compare-a-window.md")
def test_compare_a_window(desktop, tmp_path):
    follow_guide("compare-a-window.md", tmp_path)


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
def test_replay_as_a_test(desktop, tmp_path):
    follow_guide("replay-as-a-test.md", tmp_path, first=RECORD_NEW_CUSTOMER)


@pytest.mark.page("app.md")
@pytest.mark.page("pytest.md")
def test_pytest(desktop, tmp_path, monkeypatch):
    """With a test that fails after the fixture of pytest.md has typed a password."""
    page = page_named("pytest.md")
    (tmp_path / "uicaliper.toml").write_text(*blocks(page, "toml"))
    (tmp_path / "conftest.py").write_text(*blocks(page, "python"))
    (program := tmp_path / "build/customers").parent.mkdir()
    program.write_text(f"#!/bin/sh\nexec '{sys.executable}' '{ROOT}/examples/customer_form.py'")
    program.chmod(0o755)
    (tests := tmp_path / "tests").mkdir()
    (tests / "test_a.py").write_text(FAILING_TEST)
    (tests / "test_page.py").write_text(*blocks(page_named("app.md"), "python"))
    for name in (".uicaliper-run", "failure.png"):
        (old := tmp_path / "uicaliper-results/test_gone").mkdir(parents=True, exist_ok=True)
        (old / name).touch()
    monkeypatch.setenv("UICALIPER_SECRET_PASSWORD", "hunter2")

    printed = pytest_run("--rootdir=..", "--confcutdir=..", "--showlocals", "--uicaliper-update", cwd=tests)

    assert "1 failed, 1 passed" in printed, printed
    assert "hunter2" not in printed
    baseline, picture = sorted(tmp_path.rglob("*.png"))
    assert picture == tmp_path / "uicaliper-results/tests/test_a/test_b/failure.png"
    tree = scene_of(Fetched("", baseline.read_bytes())).tree
    assert ("Customer name", "***") in [(node.name, node.value) for node in tree.walk()]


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


def test_the_demo_names_each_mistake_and_ends_with_its_pages(desktop, tmp_path):
    demo = [sys.executable, ROOT / "examples/demo.py", tmp_path]
    done = subprocess.run(demo, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stderr
    assert "Type *** into Password" in done.stdout
    assert 'Button "Save" moved +12 px right' in done.stdout
    assert 'text changed from "1,500" to "1,600"' in done.stdout
    assert "FAIL  3 screens: empty.png, filled-in.png, saved.png" in done.stdout
    for page in ("recording/report.html", "replay.html", "review.html"):
        assert str(tmp_path / page) in done.stdout
        assert (tmp_path / page).is_file()
