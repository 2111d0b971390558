"""Part the text of a menu or a dialog from that of the window beneath, which it cuts otherwise in another font."""

from collections.abc import Sequence

from uicaliper.model import boxes
from uicaliper.model.geometry import Rect
from uicaliper.model.text_lines import TextLine
from uicaliper.replay.text_mode.layout import Guides, Pairing, middle

_MOST_STRAY = (
    0.5  # of a pop-up's size: a text that moved this much more than the others is its namesake beneath
)


def parted(lines: Sequence[TextLine], pop_up: Rect) -> tuple[list[TextLine], list[TextLine]]:
    """What is in the pop-up, and what is not. A line may have been read across its border."""
    inside: list[TextLine] = []
    outside: list[TextLine] = []
    for line in lines:
        own = tuple(word for word in line.words if pop_up.contains(*map(round, middle(word.box))))
        before = tuple(word for word in line.words if word not in own and word.box.x < pop_up.x)
        after = tuple(word for word in line.words if word not in own and word not in before)
        if not own:
            outside.append(line)
            continue
        for side, words in ((inside, own), (outside, before), (outside, after)):
            side.extend([TextLine(words, boxes.joint(word.box for word in words))] if words else [])
    return inside, outside


def as_recorded(pop_up: Rect, shown: Sequence[TextLine], recorded: Sequence[TextLine]) -> Rect | None:
    """Where a live pop-up is in the recorded picture, going by the texts that it shows. None if it has none there."""
    guides = Pairing(shown, recorded).guides
    if not guides.pairs:
        return None
    shifts = sorted(guides.pairs, key=lambda pair: pair[1].y - pair[0].y)
    now, was = shifts[len(shifts) // 2]
    own = [
        (one, other)
        for one, other in guides.pairs
        if abs(other.x - one.x - was.x + now.x) <= _MOST_STRAY * pop_up.w
        and abs(other.y - one.y - was.y + now.y) <= _MOST_STRAY * pop_up.h
    ]
    texts = Guides([(boxes.joint(one for one, _ in own), boxes.joint(other for _, other in own))])
    corners = (
        texts.point(corner, guides.scale) for corner in ((pop_up.x, pop_up.y), (pop_up.right, pop_up.bottom))
    )
    return boxes.from_corners(*(at for corner in corners for at in corner))
