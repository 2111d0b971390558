"""No secret reaches pytest's output or its JUnit file."""

import re
from pathlib import Path

import pytest

from tests.support.inner_pytest import pytest_run

SECRET = "Zq9x'\\é\"" + "-" * 300 + "Kw7v"
TESTS = """
import logging, os, pytest
from uicaliper.replay.plan_script import check_typable

@pytest.fixture
def password():
    return os.environ["UICALIPER_SECRET_PASSWORD"]

def test_compared(password, record_property):
    print(password)
    logging.error("typed %r", password)
    record_property("typed", password)
    assert len(password) == 0

def test_in_our_frames(password):
    check_typable([*password, "\\0"])
"""
BROKEN = """
import os, warnings
warnings.warn(os.environ["UICALIPER_SECRET_PASSWORD"])
raise ValueError(os.environ["UICALIPER_SECRET_PASSWORD"])
"""


@pytest.mark.slow
def test_a_secret_is_masked_however_pytest_shows_it(cli, monkeypatch):
    monkeypatch.setenv("UICALIPER_SECRET_PASSWORD", SECRET)
    Path("test_app.py").write_text(TESTS)

    Path("test_broken.py").write_text(BROKEN)
    junit = ("--junitxml=junit.xml", "-o", "junit_logging=all")

    printed = pytest_run("--showlocals", "--tb=long", "--continue-on-collection-errors", *junit)

    assert re.search(r"2 failed, \d warnings?, 1 error", printed)
    assert "UserWarning: ***" in printed
    assert "typed '***'" in printed
    for text in (printed, Path("junit.xml").read_text(encoding="utf-8")):
        assert [part for part in ("Zq9", "w7v", "'Z', 'q'") if part in text] == []


def test_a_failed_launch_shows_no_frame_with_the_environment(desktop, cli, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "hunter2")
    Path("test_app.py").write_text("def test_a(launch_app): launch_app(['./absent'])")

    printed = pytest_run("--showlocals", "--tb=long", "-vvv")

    assert "Cannot launch ./absent" in printed
    assert "hunter2" not in printed
