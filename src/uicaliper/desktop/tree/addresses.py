"""Find a browser's address in its tree, and take passwords and tokens out of web addresses."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from msgspec.structs import replace

from uicaliper.model.actions import MASK
from uicaliper.model.node import Node

_WEB_ADDRESS = re.compile(r"https?://\S+")

# Words that mark a parameter as secret. The short ones also occur inside harmless words, so they must end its name.
_SECRET_WORDS = (
    r"(?:pass|pwd|secret|token|auth|credential|パスワード|暗証)[\w.%\[\]-]{0,40}|pw\d?|pin|otp|key|sig"
)
_PARAMETER = re.compile(rf"([?&#;][\w.%\[\]-]{{0,40}}?(?:{_SECRET_WORDS})=)[^&#\s]+", re.IGNORECASE)
# The password in `scheme://user:password@host`.
_LOGIN = re.compile(r"(://[^/\s:@]{0,100}:)[^/\s]{1,200}(?=@)")


class Page(NamedTuple):
    url: str
    title: str
    address_bar: Node | None


def find_page(root: Node) -> Page | None:
    """The web page that the window shows. Its address bar is found by its text, since its name is translated."""
    outside = list(_outside_documents(root))
    documents = [node for node in outside if node.control_type == "Document"]
    if not documents:
        return None
    page = max(documents, key=lambda node: (bool(node.url), node.rect.area if node.rect else 0))
    fields = [node for node in outside if node.control_type in ("Edit", "ComboBox") and node.value]
    if page.url:
        # The bar leaves out the scheme and `www.`, and shows escaped characters as themselves.
        address = unquote(page.url).rstrip("/")
        bar = next((f for f in fields if address.endswith(unquote(f.value or "").rstrip("/"))), None)
        return Page(page.url, page.name, bar)
    bar = next((field for field in fields if _WEB_ADDRESS.fullmatch(field.value or "")), None)
    return Page(bar.value or "", page.name, bar) if bar else None


def _outside_documents(node: Node) -> Iterator[Node]:
    yield node
    if node.control_type != "Document":
        for child in node.children:
            yield from _outside_documents(child)


def masked_address(text: str) -> str:
    """The text without the passwords and tokens of any web address in it. It may be a window's title."""
    if "=" in text:
        text = _PARAMETER.sub(rf"\1{MASK}", text)
    return _LOGIN.sub(rf"\1{MASK}", text) if "://" in text else text


def with_masked_addresses(node: Node) -> Node:
    """Mask addresses in the whole tree. Names too: the tab and the window of an untitled page show its address."""
    return replace(
        node,
        name=masked_address(node.name),
        description=masked_address(node.description),
        value=node.value and masked_address(node.value),
        url=node.url and masked_address(node.url),
        children=tuple(map(with_masked_addresses, node.children)),
    )


def with_masked_page_address(root: Node) -> Node:
    """Mask only the address of the page on show, so that the text of an editor or a page is read as it is."""
    page = find_page(root)
    if page is None:
        return root

    def masked(node: Node) -> Node:
        if node.control_type == "Document":
            return replace(node, name=masked_address(node.name), url=node.url and masked_address(node.url))
        value = masked_address(node.value) if node.value and node is page.address_bar else node.value
        return replace(
            node, name=masked_address(node.name), value=value, children=tuple(map(masked, node.children))
        )

    return masked(root)
