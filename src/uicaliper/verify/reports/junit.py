"""Results as JUnit XML, which CI servers show as tests."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from uicaliper.files.whole_file import write_whole
from uicaliper.model.findings import Comparison
from uicaliper.verify.reports.text import check_text

# XML 1.0 cannot hold these, even escaped.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Timing(NamedTuple):
    began: datetime
    duration_s: float
    tests_s: Mapping[str, float]
    """By the result's name."""


def write_junit(
    path: Path,
    results: Sequence[Comparison],
    *,
    suite: str = "uicaliper",
    group: str | None = None,
    remarks: Sequence[str] = (),
    skipped: Mapping[str, str] | None = None,
    timing: Timing | None = None,
    properties: Mapping[str, str] | None = None,
    said: Mapping[str, str] | None = None,
) -> None:
    """One test a result. An inconclusive one is an error, never a skip, which CI would count as green.

    `skipped` says why, by name, for those that the user chose not to run. CI servers follow a test from run to
    run by its name and its `group`, which is the suite's name unless it is given. `said` has a tester's words by name.
    """
    skipped = skipped or {}
    verdicts = [result.verdict for result in results if result.name not in skipped]
    counts = {
        "tests": str(len(results)),
        "failures": str(verdicts.count("fail")),
        "errors": str(verdicts.count("inconclusive")),
    }
    root = ElementTree.Element("testsuites", counts)
    cases = ElementTree.SubElement(root, "testsuite", {"name": suite, **counts, "skipped": str(len(skipped))})
    if timing:
        for element in (root, cases):
            element.set("time", f"{timing.duration_s:.3f}")
        cases.set(
            "timestamp", f"{timing.began.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"
        )  # the schema allows no zone
    if properties:
        listed = ElementTree.SubElement(cases, "properties")
        for name, value in properties.items():
            ElementTree.SubElement(listed, "property", name=name, value=value)
    for result in results:
        output = [said[result.name]] if said and said.get(result.name) else []
        case = ElementTree.SubElement(cases, "testcase", name=result.name, classname=group or suite)
        if timing:
            case.set("time", f"{timing.tests_s.get(result.name, 0):.3f}")
        if result.name in skipped:
            ElementTree.SubElement(case, "skipped", message=skipped[result.name])
        elif not result.passed:
            reasons = [*(finding.message for finding in result.findings), *result.notes[::-1], result.verdict]
            kind = result.findings[0].axis if result.findings else result.verdict
            tag = "failure" if result.verdict == "fail" else "error"
            ElementTree.SubElement(case, tag, message=reasons[0], type=kind).text = check_text(result)
        elif result.waived or result.notes or result.ignored or result.diff_pixels:
            output.append(check_text(result))
        if output:
            ElementTree.SubElement(case, "system-out").text = "\n".join(output)
    if remarks:
        ElementTree.SubElement(cases, "system-out").text = "\n".join(remarks)
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    write_whole(path, f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode())
