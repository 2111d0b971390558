"""Export the twelve recorded steps, and run them under a pytest of their own, on any platform."""

import json

from tests.replay.sessions import SECRET
from tests.support.commands import run
from tests.support.inner_pytest import pytest_run


def check_exported(recording, command, monkeypatch):
    project, (program, *words) = recording.parent, map(str, command)
    done = run("uicaliper", "export", recording, "--out", project / "test_customer.py")
    assert done.returncode == 0, done.stderr
    monkeypatch.setenv("UICALIPER_SECRET_PASSWORD", SECRET)

    def pytest_with(*flags, timeout_s):
        launch = json.dumps([program, *words, *flags])
        (project / "uicaliper.toml").write_text(f"[app]\nlaunch = {launch}\ntimeout = {timeout_s}\n")
        return pytest_run("test_customer.py", "--showlocals", cwd=project)

    output = pytest_with(timeout_s=10)
    assert "1 passed" in output, output

    output = pytest_with("--variant", "wrong-total", timeout_s=3)
    [failed] = [line for line in output.splitlines() if line.startswith(">")]
    assert "Total credit: 1,500" in failed, output
    assert "Actual: 'Total credit: 1,600'" in output
    assert SECRET not in output
    assert len(list(project.rglob("failure.png"))) == 1
