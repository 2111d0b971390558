"""Recognise the report of an earlier check, and replace it with one that says there is no result yet."""

import os
import re
from pathlib import Path

from uicaliper.files.overwrites import read_head
from uicaliper.files.whole_file import write_whole
from uicaliper.model.errors import UicaliperError

_MESSAGE = "The check did not finish, so there is no result. Its output says why."
_JUNIT = f"""<?xml version="1.0" encoding="utf-8"?>
<testsuites tests="1" failures="0" errors="1">
  <testsuite name="uicaliper" tests="1" failures="0" errors="1" skipped="0">
    <testcase name="check" classname="uicaliper">
      <error message="{_MESSAGE}" type="inconclusive" />
    </testcase>
  </testsuite>
</testsuites>
"""
_HTML = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="uicaliper">
<title>No result</title>
<p>{_MESSAGE}</p>
</html>
"""
_MARKDOWN = f"## The visual check did not finish\n\n{_MESSAGE}\n"
_COUNTS = r'tests="\d+" failures="\d+" errors="\d+"'
_TIME = r'( time="[\d.]+")?'
_SUITE_END = r'skipped="\d+"( time="[\d.]+" timestamp="[^"]*")?( /)?>'
# How each kind of check report has started since version 0.1.0, and what replaces it. These do not match a
# recording's report, which has another title, or another program's JUnit, which has other attributes or layout.
_STAND_INS = {
    rf'<\?xml[^>]*>\s+<testsuites {_COUNTS}{_TIME}>\s+<testsuite name="[^"]*" {_COUNTS} {_SUITE_END}': _JUNIT,
    r'\s*<!doctype html>.*<meta name="generator" content="uicaliper">.*'
    r"<title>(No result|(Visual check|Replay of [^<]*) · \d[^<·]*)</title>": _HTML,
    r"## The visual check (passed|failed|was inconclusive|did not finish)\r?\n": _MARKDOWN,
}
_HEAD_BYTES = 2048  # Enough to reach the end of a title that holds a recording's name.


def withdraw_report(path: Path) -> None:
    """Does nothing unless the file is a check's report.

    It is replaced and not removed, so that it keeps its mode, and because a CI server overlooks a missing file.
    """
    if stand_in := _stand_in_for(read_head(path, _HEAD_BYTES)):
        try:
            write_whole(path, stand_in.encode())
        except UicaliperError:  # Emptying it needs neither room on the disk nor a folder that can be written.
            os.truncate(path, 0)


def holds_other_work(path: Path) -> bool:
    """Whether the file has content, and is not a check's report."""
    head = read_head(path, _HEAD_BYTES)
    return bool(head.strip()) and not _stand_in_for(head)


def _stand_in_for(head: bytes) -> str | None:
    start = head.decode(errors="replace")
    return next((text for form, text in _STAND_INS.items() if re.match(form, start, re.DOTALL)), None)
