"""Make all the pictures of one HTML report, a few screens at a time, within the report's budget of bytes."""

import contextlib
import io
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from PIL import Image

from uicaliper.files.html import PLAIN_BYTES_A_PIXEL
from uicaliper.files.image_source import Images, ImageSource, fetch
from uicaliper.files.images import decode
from uicaliper.files.png import is_png
from uicaliper.model.errors import UicaliperError
from uicaliper.model.findings import Comparison
from uicaliper.model.pixels import Pair, Pixels, to_hex
from uicaliper.model.progress import counted
from uicaliper.verify.causes import cause_id
from uicaliper.verify.pair import make_pair
from uicaliper.verify.reports.audit import audit_png_again
from uicaliper.verify.reports.closeups import Crop, crop_of, thumbnail
from uicaliper.verify.reports.ground import ground_for, is_opaque
from uicaliper.verify.reports.marks import Places, around_words, gathered, marked_places
from uicaliper.verify.reports.packing import Packed, Picture, Source, lossless, pack

# Written as text, these come to 24 MB, so that the page stays under 25. The budget grows for each screen to
# review beyond `_BUDGET_SCREENS`.
_BUDGET_BYTES, _BUDGET_SCREENS = 18_000_000, 100
# Of these, the most for all crops, and for those of one cause.
_CROPS_BYTES, _MOST_CROP_BYTES = 3_000_000, 500_000
# With fewer bytes, a screen's pictures or a cause's crops are not worth looking at.
_LEAST_SCREEN_BYTES, _LEAST_CROP_BYTES = 60_000, 8_000
_PASSES_SHARE = 0.2  # of the budget, which screens that passed keep if the others need it all
_SMALL_PICTURES_BYTES = 10_000  # about what a screen's thumbnail and audit picture add to its files
_PIXELS_A_BYTE = 4  # in the PNG of a busy screenshot, to guess the size of an image that has no file
_AT_ONCE = 4  # Not the number of cores, so that the page is the same on every machine.


class Wanted(NamedTuple):
    """A screen whose pictures go into the page. `crops` has the index of the finding that shows each cause."""

    result: Comparison
    before: "ImageSource | None"
    after: "ImageSource | None"
    audit: bytes | None
    crops: Mapping[str, int]


class Pictures(NamedTuple):
    packed: Packed
    ground: str | None
    """The colour behind them, if they have transparent parts."""
    audit: Picture | None
    thumbnail: Picture | None
    crops: dict[str, Crop]
    places: list[Places]
    """For each finding."""

    @property
    def size(self) -> int:
        return self.packed.size + sum(len(small.data) for small in (self.audit, self.thumbnail) if small)


def make_gallery(
    screens: Sequence[Wanted], words_bytes: int, *, is_review: bool
) -> dict[int, Pictures | None]:
    """By a screen's index: None if its images cannot be read, and no entry for a pass for which there is no room.

    The page's words count against the budget, up to half of it. Only a review has thumbnails, and puts
    failures before passes.
    """
    weights = [_weight(s.before) + _weight(s.after) + _SMALL_PICTURES_BYTES for s in screens]
    passes = [index for index, screen in enumerate(screens) if is_review and screen.result.passed]
    urgent = [index for index, screen in enumerate(screens) if not (is_review and screen.result.passed)]
    cropped = [id for screen in screens for id in screen.crops][: _CROPS_BYTES // _LEAST_CROP_BYTES]
    crop_rooms = dict.fromkeys(cropped, min(_CROPS_BYTES // max(len(cropped), 1), _MOST_CROP_BYTES))
    budget = _BUDGET_BYTES + _LEAST_SCREEN_BYTES * max(len(urgent) - _BUDGET_SCREENS, 0)
    budget -= sum(crop_rooms.values()) + min(words_bytes * 3 // 4, budget // 2)
    made: dict[int, Pictures | None] = {}

    def fill(indexes: list[int], room: int) -> int:
        """Share the room by the files' sizes, and pass on what a screen leaves. Returns the bytes that were used."""
        weight, used = sum(weights[index] for index in indexes), 0
        with ThreadPoolExecutor(_AT_ONCE) as pool:  # The codecs release the interpreter lock.
            for at, index in enumerate(counted(indexes, "screens put into the report")):
                if at % _AT_ONCE == 0:
                    left = max(room - used, 0)
                    jobs = {
                        i: pool.submit(
                            _pictures, screens[i], left * weights[i] // weight, crop_rooms, is_review
                        )
                        for i in indexes[at : at + _AT_ONCE]
                    }
                made[index] = pictures = jobs[index].result()
                used += pictures.size if pictures else 0
                weight -= weights[index]
        return used

    kept = min(sum(weights[index] for index in passes), int(_PASSES_SHARE * budget))
    urgent.sort(
        key=lambda index: screens[index].result.diff_pixels
    )  # Small changes leave room for large ones.
    left = need = budget - fill(urgent, budget - kept)
    fill([i for i in passes if (need := need - min(weights[i], _LEAST_SCREEN_BYTES)) >= 0], left)
    return made


def _weight(source: "ImageSource | None") -> int:
    try:
        content = b"" if source is None else fetch(source, "report").content
    except UicaliperError:
        return 0
    if isinstance(content, bytes):
        return len(content)
    height, width = content.size if isinstance(content, Image.Image) else content.shape[:2]
    return int(height * width) // _PIXELS_A_BYTE


def _pictures(screen: Wanted, room: int, crop_rooms: Mapping[str, int], is_review: bool) -> Pictures | None:
    result = screen.result
    before, after = _sources(screen)
    if not (present := [source.pixels for source in (before, after) if source]):
        return None
    ground, audit, crops, small = ground_for(*present), None, {}, None
    places = list(map(marked_places, result.findings))
    if before and after:
        pair = Pair(before.pixels, after.pixels)
        audit = _audit(screen, room // 2)
        places = [
            around_words(own, pair) if finding.cause == "text" else own
            for finding, own in zip(result.findings, places, strict=True)
        ]
        marked = [
            (cause_id(finding), old)
            for finding, own in zip(result.findings, places, strict=True)
            for old, _ in own
            if finding.axis != "size"  # Its box is a band across whatever is there.
        ]
        crops = {
            id: crop_of(pair, places[index], ground, crop_rooms[id], [r for of, r in marked if of != id])
            for id, index in screen.crops.items()
            if id in crop_rooms
        }
        places = [gathered(own, pair) for own in places]
    if is_review:
        small = thumbnail(present[-1], [new for own in places for old, new in own if old.area], ground)
    room -= sum(len(picture.data) for picture in (audit, small) if picture)
    behind = None if all(map(is_opaque, present)) else to_hex(ground)
    return Pictures(pack(before, after, ground, room), behind, audit, small, crops, places)


def _sources(screen: Wanted) -> tuple[Source | None, Source | None]:
    """In one colour space, as they were compared. A side that cannot be read is None."""
    sources: list[Source | None] = [None, None]
    files, profiles = [], set()
    for index, given in enumerate((screen.before, screen.after)):
        try:
            if given is not None:
                decoded = decode(file := fetch(given, "report"))
                sources[index] = _source(decoded.pixels, file.content, decoded.profile)
                files.append(file)
                profiles.add(decoded.profile)
        except UicaliperError:
            continue
    if len(profiles) > 1:
        with contextlib.suppress(UicaliperError):  # The result says what is wrong with a profile.
            pair = make_pair(Images(*files))
            return _source(pair.before), _source(pair.after)
    return sources[0], sources[1]


def _source(pixels: Pixels, file: object = None, profile: bytes | None = None) -> Source:
    if is_png(file) and len(file) <= PLAIN_BYTES_A_PIXEL * pixels[..., 0].size:
        return Source(pixels, file)
    Image.fromarray(pixels).save(png := io.BytesIO(), "PNG", compress_level=3, icc_profile=profile)
    return Source(pixels, png.getvalue())


def _audit(screen: Wanted, room: int) -> Picture | None:
    assert screen.before is not None
    assert screen.after is not None
    if not (png := screen.audit or audit_png_again(screen.result, screen.before, screen.after)):
        return None
    image = Image.open(io.BytesIO(png))
    picture = Picture(png, *image.size) if len(png) <= room // 2 else lossless(image)
    return picture if len(picture.data) <= room else None
