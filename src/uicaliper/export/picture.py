"""The picture for an exported test's screen check, with what may show a secret painted over."""

import logging
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from uicaliper.app.screen_file import screen_after, screen_png
from uicaliper.app.shown import fits
from uicaliper.desktop.tree.controls import paths
from uicaliper.export.recorded import Look
from uicaliper.model.actions import MASK
from uicaliper.model.frame import Pixels
from uicaliper.model.geometry import Rect
from uicaliper.model.window import Window
from uicaliper.ocr.read import read_page
from uicaliper.replay.judge_picture import shot_in_rgb
from uicaliper.replay.plan import Plan, PlannedStep
from uicaliper.replay.secrets import RgbState, covered, scrubbed, to_cover
from uicaliper.replay.secrets_in_pixels import repeats_in
from uicaliper.replay.secrets_unplayed import recorded_secret

log = logging.getLogger(__name__)

_TALLEST_LABEL_PX = 80  # what is taller is painted over by the line, or little would be left to check
_MARGIN_PX = 4  # around a line's ink


def picture_after(plan: Plan, last: PlannedStep, secrets: Mapping[str, str]) -> bytes:
    """`secrets` are those that are known, by variable."""
    shot, allowances = screen_after(plan, last)
    state = shot_in_rgb(shot)
    typing = [step for step in plan.steps[: plan.steps.index(last) + 1] if step.line.secret]
    typed = [recorded_secret(step, secrets.get(step.line.secret or "")) for step in typing]
    masked = _masked_parts(state) if typed else []
    look = Look(shot, None, Window(handle=0, title="", process="", pid=0, rect=state.rect))
    hidden = [
        *allowances.covered,
        *to_cover(typed, state),
        *masked,
        *repeats_in(look.state, secrets.values()),
    ]
    if any(step.line.secret not in secrets for step in typing):
        log.warning(
            "The picture may show a secret that the app repeats. Look at it before you share it, or set the "
            "secret's variable and export again."
        )
    scene = replace(shot.scene, tree=scrubbed(shot.scene.tree, secrets.values()))
    return screen_png(covered(state.pixels, hidden), scene, replace(allowances, covered=tuple(hidden)))


def _masked_parts(state: RgbState) -> list[Rect]:
    """The recorder has masked a secret in the tree, wherever the app repeats it. The pixels still show it.

    Of a document or a log, the lines stay that surely read as one of its others.
    """
    parts = []
    for *_, node in paths(state.tree) if state.tree else ():
        lines = f"{node.name}\n{node.value or ''}".splitlines()
        if any(MASK in line for line in lines) and node.rect and (seen := node.rect.intersection(state.rect)):
            box = seen.moved(-state.rect.x, -state.rect.y)
            harmless = [line for line in lines if MASK not in line]
            parts += (box.h > _TALLEST_LABEL_PX and _other_lines(state.pixels, box, harmless)) or [box]
    return parts


def _other_lines(pixels: Pixels, box: Rect, harmless: Sequence[str]) -> list[Rect]:
    """Each as a band across the box. Empty if none was read, so that the masked one has been missed."""
    page = read_page(pixels, box)
    others = [one.box for one in page.lines if not any(fits(own, one.text, is_read=True) for own in harmless)]
    bands = (Rect(box.x, one.y, box.w, one.h).inset(-_MARGIN_PX) for one in (*others, *page.illegible))
    return [part for band in bands if (part := band.intersection(box))] if others else []
