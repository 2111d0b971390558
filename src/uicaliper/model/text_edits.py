"""Which part of a text was changed."""

from collections.abc import Sequence


def inserted_between(old: str, new: str) -> str:
    """What `new` has in place of the part of `old` that changed."""
    head, tail = shared_ends(old, new)
    return new[head : len(new) - tail]


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many characters, or words, two texts share at their start and, of the rest, at their end."""
    head = _shared_start(old, new)
    return head, _shared_start(old[head:][::-1], new[head:][::-1])


def _shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
