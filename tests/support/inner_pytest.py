"""Run a pytest of its own in the current folder, with only our plugin and pytest-xdist."""

import os
import subprocess
import sys

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "uicaliper.pytest_plugin.hooks", "-p", "xdist.plugin"]
PYTEST += ["-p", "no:cacheprovider"]


def pytest_environment():
    return os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def pytest_run(*flags, cwd=None):
    """Returns what it printed."""
    return subprocess.run(
        [*PYTEST, *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=pytest_environment(),
        cwd=cwd,
        check=False,
    ).stdout
