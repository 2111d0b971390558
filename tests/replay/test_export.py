"""An exported recording as a test. It is here to share the recording with the replays."""

import sys

from tests.export.exported import check_exported
from tests.support.commands import ROOT


def test_an_exported_test_passes_and_fails_at_the_line_with_the_value(recording, monkeypatch):
    check_exported(recording, (sys.executable, ROOT / "examples/customer_form.py"), monkeypatch)
