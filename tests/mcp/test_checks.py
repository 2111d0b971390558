"""Checks of files, from the verdict to the commit, through the SDK's client."""

import base64
import io
import json
import re
import subprocess

import pytest
from PIL import Image, ImageDraw

from tests.mcp.client import serving
from tests.support.screens import Form

pytestmark = pytest.mark.slow


def git(folder, *words):
    return subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    for name in ("a", "b", "c"):
        Form().save(root / f"old/{name}.png")
        Form(save_fill="#2563EB" if name == "c" else "#DC2626").save(root / f"new/{name}.png")
    Form().save(root / "new/d.png")
    for words in (
        "init",
        "config user.name T",
        "config user.email t@example.org",
        "add old",
        "commit -m old",
    ):
        git(root, *words.split())
    return root


@pytest.fixture(scope="module")
def mcp(root):
    with serving("2026-07-28", "--allow-input", "--folder", str(root), passed=()) as session:
        yield session


def colours_of(block):
    return {colour: n for n, colour in Image.open(io.BytesIO(base64.b64decode(block.data))).getcolors(9999)}


def ink_in(block):
    return sum(count for colour, count in colours_of(block).items() if colour != (255, 255, 255))


def test_the_tool_list_is_short(mcp):
    listing = mcp.portal.call(mcp.client.list_tools)
    assert "act" in [tool.name for tool in listing.tools]
    assert len(json.dumps(listing.model_dump(mode="json", by_alias=True, exclude_none=True))) < 12_000


def squares(path, *sides):
    draw = ImageDraw.Draw(image := Image.new("RGB", (100 * len(sides), 100), "white"))
    for n, side in enumerate(sides):
        draw.rectangle((n * 100 + 20, 20, n * 100 + 19 + side, 19 + side), "navy")
    path.parent.mkdir(exist_ok=True)
    image.save(path)


def test_every_finding_can_be_paged_to_and_seen(mcp, root):
    for n in range(32):
        squares(root / f"small/{n:02}.png", 24)
        squares(root / f"large/{n:02}.png", 28 + n)

    first, rest = (
        mcp.text("verify_screenshots", before="small", after="large"),
        mcp.text("findings", offset=30),
    )
    told, _, before, _, after = mcp.call("findings", number=32)

    assert "\n2 more: call findings with offset=30.\n" in first
    assert re.findall(r"^(\d+)\. ", f"{first}\n{rest}", re.MULTILINE) == [str(n) for n in range(1, 33)]
    assert told.text.startswith(rest.splitlines()[-1])
    assert "[[waivers]]" in told.text
    assert ink_in(after) / ink_in(before) == pytest.approx((59 / 24) ** 2)
    assert "no finding 33" in mcp.error("findings", number=33)


def test_each_place_of_a_finding_can_be_seen(mcp, root):
    squares(root / "two.png", 24, 24, 24)
    squares(root / "too.png", 34, 24, 34)
    mcp.call("verify_screenshots", before="two.png", after="too.png")

    captions = [mcp.call("findings", number=1, offset=offset)[1].text for offset in (0, 1)]

    assert ["at 4,4" in captions[0], "at 204,4" in captions[1], "Place 2 of 2" in captions[1]] == [True] * 3
    assert "0 to 1" in mcp.error("findings", number=1, offset=2)


def test_colours_are_sampled_and_judged_by_a_reference(mcp):
    files = {"before": "old/a.png", "after": "new/a.png", "mode": "migration", "samples": [[225, 185]]}
    assert mcp.text("verify_screenshots", **files).startswith("FAIL")
    text = mcp.text("verify_screenshots", **files, reference="new/b.png")
    assert "Sample 225,185: #2563EB before, #DC2626 after, #DC2626 in the reference" in text
    assert text.startswith("PASS")
    for name in ("old/a.png", "new/b.png"):
        assert "baseline or the reference" in mcp.error("capture_window", title="x", path=name)


def test_a_folder_is_checked_against_git_and_its_evidence_committed(mcp, root):
    text = mcp.text("verify_screenshots", before="git:HEAD:old", after="new")

    assert text.startswith("FAIL  4 screens: 3 failed, 1 passed\n1. The screen is new")
    assert re.search(r"^2\. .*#DC2626.*\(2 screens: a.png, b.png; cause \w+\)$", text, re.MULTILINE)
    assert [block.type for block in mcp.call("findings", number=1)] == ["text"]
    assert (220, 38, 38) in colours_of(mcp.call("findings", number=2)[-1])
    assert "c.png: PASS" in mcp.text("findings", screen="c")
    assert "count as screens" in mcp.error("save_evidence", folder="new/checks")
    assert "hidden" in mcp.error("save_evidence", folder=".git/checks")
    assert mcp.text("save_evidence", commit=True).startswith("Committed")
    assert len(git(root, "show", "--name-only", "--format=", "HEAD").split()) == 11


def test_the_reply_warns_of_settings_that_match_no_screen(mcp, root):
    Form().save(root / "same/a.png")
    Form().save(root / "also/a.png")
    (root / "uicaliper.toml").write_text('[screens."pritn/*"]\nmode = "refactor"\n')
    try:
        text = mcp.text("verify_screenshots", before="same", after="also")
    finally:
        (root / "uicaliper.toml").unlink()

    assert text.endswith("Warning: No screen matches 'pritn/*', so its settings are not used.")


def test_a_new_screen_cannot_be_given_a_baseline_and_a_changed_one_is_not_shown(mcp, root):
    for folder in ("one", "two"):
        Form(save_dx=9 * (folder == "two")).save(root / folder / "a.png")
    Form().save(root / "two/b.png")
    mcp.call("verify_screenshots", before="one", after="two")
    Form().save(root / "two/a.png")

    assert "baseline" in mcp.error("capture_window", title="x", path="one/b.png")
    assert "a.png has changed" in mcp.error("findings", screen="a.png", number=1)
    assert "a.png has changed" in mcp.error("save_evidence")


def test_evidence_is_of_the_pictures_that_were_measured_and_never_of_an_earlier_check(mcp, root):
    Form(save_dx=12).save(root / "moved.png")
    text = mcp.text("verify_screenshots", before="old/a.png", after="moved.png", scale=3)
    Form().save(root / "moved.png")
    mcp.error("verify_screenshots", before="old/a.png", after="absent.png")

    assert "4 pt" in text
    assert "has no result" in mcp.error("save_evidence")
    reply = mcp.text("save_evidence", check=int(re.search(r"is check (\d+)", text)[1]), folder="proof")
    told, before, after, _ = reply.splitlines()
    assert ("did not commit" in told, "FAIL" in told) == (True, True)
    assert mcp.text("verify_screenshots", before=before, after=after, scale=3).splitlines()[0] in text
