"""Tell a tree file's format by its content, and read it."""

import re
from collections.abc import Callable
from typing import Any

from uicaliper.files import limits
from uicaliper.files.text import decode_text
from uicaliper.verify.trees import loading, playwright
from uicaliper.verify.trees.android import android_tree
from uicaliper.verify.trees.converting import SavedTree
from uicaliper.verify.trees.ios import idb_tree, xcuitest_tree
from uicaliper.verify.trees.roborazzi import roborazzi_tree

_JSON_START = re.compile(r'\s*(\{|\[\s*[\[\]{"])')
_YAML_START = re.compile(r"\s*+(?:(?:#.*+|---)\s*+)*+- ")
_UNKNOWN = "it is no tree of uiautomator, Appium, idb, AXe, Playwright or Roborazzi"


def parse_tree(content: bytes) -> SavedTree:
    """Raises `ValueError` with a clause that says what is wrong, and that quotes nothing."""
    with loading.unreadable_as_value_error():
        return _parse(content)[0]


def without_secrets(content: bytes) -> bytes:
    """The same bytes if they hold no secret. Playwright's YAML becomes its JSON, which is YAML too."""
    with loading.unreadable_as_value_error():
        tree, rewrite = _parse(content)
        return rewrite() if tree.had_secrets else content


def _parse(content: bytes) -> tuple[SavedTree, Callable[[], bytes]]:
    text = decode_text(content)
    if _JSON_START.match(text):
        return _json_tree(loading.load_json(text))
    if _YAML_START.match(text):
        return _snapshot(playwright.from_yaml(loading.load_yaml(text)))
    if start := loading.XML_ROOT.search(text):
        root = loading.load_xml(text, start)
        return (android_tree if root.tag == "hierarchy" else xcuitest_tree)(root), lambda: loading.as_xml(
            root
        )
    if text.lstrip().startswith(
        ("```", "//")
    ):  # as when it was copied from a chat, or from Playwright's report
        raise limits.Refused("it starts with a code fence or a comment, and must hold the tree alone")
    raise limits.Refused(_UNKNOWN if text.strip() else "it is empty")


def _json_tree(document: Any) -> tuple[SavedTree, Callable[[], bytes]]:
    items = document if isinstance(document, list) else [document]
    keys = next((item.keys() for item in items if isinstance(item, dict)), {}.keys())
    if keys >= {"capture", "root"}:
        tree = roborazzi_tree(document)
    elif keys >= {"picture", "page"}:
        tree = playwright.kept_tree(document)
    elif "frame" in keys:
        tree = idb_tree(items)
    elif "role" in keys:
        return _snapshot(playwright.from_json(items))
    else:
        raise limits.Refused(_UNKNOWN)
    return tree, lambda: loading.as_json(document)


def _snapshot(items: list[playwright.Item]) -> tuple[SavedTree, Callable[[], bytes]]:
    return playwright.snapshot_tree(items), lambda: loading.as_json(items)
