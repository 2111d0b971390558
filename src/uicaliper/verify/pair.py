"""Decode the images of one comparison and bring them into one colour space."""

import functools
import io
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
from PIL import Image, ImageCms

from uicaliper.files.image_source import Images, check_size, is_one_file
from uicaliper.files.images import UNREAD_FRAMES, Decoded, decode, later_frames
from uicaliper.model.errors import BadInput
from uicaliper.model.pixels import Pair, Pixels, differs

# A colour inside sRGB survives the trip there and back to within two roundings.
_ROUND_TRIP_LEVELS = 2
_PROFILES_REMEMBERED = 4  # The screens of a folder share one or two.
_STRIP_ROWS = 256  # Converting a strip at a time spares whole copies of the image.


def make_pair(files: Images, frames_agree: Callable[[Image.Image, Image.Image], bool] | None = None) -> Pair:
    """The pair's notes say what was done to the images, and its doubt why they could not pass.

    Frames after the first must be the same pixels, unless `frames_agree` accepts each pair of them.
    """
    images = _decode_all(files)
    pixels, rounded = [image.pixels for image in images], False
    # The comparison covers the larger width and the larger height, so a tall image against a wide one takes
    # far more memory than either.
    height, width = (max(image.shape[axis] for image in pixels[:2]) for axis in (0, 1))
    check_size(f"{images[0].label} laid over {images[1].label}", width, height)
    notes: list[str] = []
    if any(image.profile for image in images):
        converted = _to_one_space(images)
        pixels, rounded, notes = converted.pixels, converted.rounded, converted.notes
    if len({image.sixteen_bit for image in images}) > 1:
        rounded = True
        notes.append("A 16-bit image was compared with an 8-bit one, allowing one level of rounding.")
    elif images[0].sixteen_bit:
        notes.append("The 16-bit images were compared at 8 bits a channel.")
    for image in images:
        if image.lossy_format:
            notes.append(
                f"{image.label} is {image.lossy_format}, which alters pixels, so the comparison cannot be "
                "exact. Use PNG."
            )
    doubt = _doubt_of_later_frames(images[0], images[1])
    if images[0].later_frames and not doubt:
        notes.append("The frames after the first are the same in both images.")
    elif doubt and frames_agree and _all_frames_agree(files, frames_agree):
        doubt = None
        notes.append("The frames after the first pass too. Their pixels are not among those counted.")
    doubt = doubt or _doubt_of_colors(images) or _doubt_of_one_file(images)
    if images[0].label == images[1].label and is_one_file(images[0].label, images[1].label):
        notes.append(f"{images[0].label} was compared with itself.")
    if images[0].code_points and not doubt:
        notes.append(f"Hex values are as stored, in the images' colour space ({_cicp(images[0])}).")
    if any(image.later_frames for image in images[2:]):
        notes.append("Colours were read from the first frame of the reference.")
    return Pair(
        before=pixels[0],
        after=pixels[1],
        reference=pixels[2] if len(pixels) > 2 else None,
        rounding=int(rounded),
        lossy=any(image.lossy_format for image in images[:2]),
        notes=tuple(dict.fromkeys(notes)),
        doubt=doubt,
    )


def _decode_all(files: Images) -> list[Decoded]:
    """Before, after and, if there is one, the reference. Two files of the same bytes are decoded once."""
    given = [file for file in files if file]
    old, new = files.before.content, files.after.content
    if isinstance(old, bytes) and isinstance(new, bytes) and old == new:
        decoded = decode(files.before)
        return [decoded, replace(decoded, label=files.after.label), *map(decode, given[2:])]
    with ThreadPoolExecutor(len(given)) as pool:  # The decoders release the interpreter lock.
        return list(pool.map(decode, given))


def _all_frames_agree(files: Images, agree: Callable[[Image.Image, Image.Image], bool]) -> bool:
    """False if the files hold no frames to compare, as an evidence copy that only names them does not."""
    compared = False
    for old, new in zip_longest(later_frames(files.before), later_frames(files.after)):
        if not (compared := old is not None and new is not None and agree(old, new)):
            break
    return compared


def _doubt_of_one_file(images: Sequence[Decoded]) -> str | None:
    """Two names that lead to one file, as through a link, check nothing although the user thinks they do.

    One name given twice is plain to see, and gets only a note. With a reference, colours are still checked.
    """
    before, after, *reference = (image.label for image in images)
    if reference or before == after or not is_one_file(before, after):
        return None
    return f"{before} and {after} are one file, so nothing was checked. Name the old and the new screenshot."


def _doubt_of_colors(images: Sequence[Decoded]) -> str | None:
    """Pixels in a colour space that cannot be converted can be compared only with pixels in that same space."""
    odd = next((image for image in images if image.code_points), None)
    if odd is None or len({(image.code_points, image.deep_digest) for image in images}) == 1:
        return None
    return (
        f"{odd.label} is in HDR or another colour space that cannot be converted ({_cicp(odd)}), so its "
        "colours were not checked. Save the screenshots in sRGB or Display P3."
    )


def _cicp(image: Decoded) -> str:
    return "cICP " + "/".join(map(str, image.code_points or b""))


def _doubt_of_later_frames(before: Decoded, after: Decoded) -> str | None:
    for image in (before, after):
        if image.later_frames == UNREAD_FRAMES:
            return (
                f"Only one frame of {image.label} was compared, as it was given as a Pillow image. "
                "Give its file, or `image.copy()` for the one frame."
            )
    if before.later_frames == after.later_frames:
        return None
    return (
        "The images differ after their first frame or page, and only the first is measured. "
        "Save each frame as a PNG of its own."
    )


@dataclass(frozen=True)
class _Converted:
    """The images in one space. `rounded` is whether any went through a conversion."""

    pixels: list[Pixels]
    rounded: bool
    notes: list[str]


class _Space:
    """An image's colour space. `key` is its profile, and is empty for sRGB."""

    def __init__(self, image: Decoded | None = None) -> None:
        self.profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
        self.name, self.key = "sRGB", b""
        if image and image.profile:
            try:
                tagged = ImageCms.ImageCmsProfile(io.BytesIO(image.profile))
                is_srgb = _is_srgb(image.profile)
            except (OSError, ImageCms.PyCMSError) as error:
                raise BadInput(
                    f"Cannot read {image.label}: its colour profile is damaged ({error}). Export it again."
                ) from error
            if not is_srgb:
                self.profile, self.key = tagged, image.profile
                self.name = (tagged.profile.profile_description or "").strip() or "an unnamed profile"

    def convert(self, pixels: Pixels, target: "_Space") -> Pixels:
        return pixels if self.key == target.key else _convert(pixels, self.profile, target.profile)


def _to_one_space(images: Sequence[Decoded]) -> _Converted:
    """sRGB if the colours fit it, since designers' hex values are in it. Before and after come first."""
    srgb, spaces = _Space(), [_Space(image) for image in images]
    if len({space.key for space in spaces}) == 1:
        notes = [f"Hex values are in {spaces[0].name}, the images' colour space."] if spaces[0].key else []
        return _Converted([image.pixels for image in images], False, notes)
    target, pixels = srgb, [space.convert(i.pixels, srgb) for i, space in zip(images, spaces, strict=True)]
    for image, space, narrowed in zip(images, spaces, pixels, strict=True):
        if space.key and differs(srgb.convert(narrowed, space), image.pixels, _ROUND_TRIP_LEVELS).any():
            target = space  # sRGB would clip its vivid colours, and so hide a change in them.
    if target is not srgb:
        pixels = [space.convert(image.pixels, target) for image, space in zip(images, spaces, strict=True)]
    elif pixels[0].shape == pixels[1].shape and spaces[0].key != spaces[1].key:
        # One level of rounding in a wide space becomes several in sRGB. So pixels that are within one level
        # in the wide space are made equal.
        wide, other = (0, 1) if spaces[0].key else (1, 0)
        same = ~differs(spaces[other].convert(images[other].pixels, spaces[wide]), images[wide].pixels, 1)
        np.copyto(pixels[wide], pixels[other], where=same[..., None])
    each = ", ".join(f"{image.label} is {space.name}" for image, space in zip(images, spaces, strict=True))
    if len({space.name for space in spaces}) == 1:
        each = f"both profiles are called {spaces[0].name}, but they give different colours"
    note = (
        f"The colour spaces differ: {each}. They were converted, allowing one level of rounding; "
        f"hex values are in {target.name}."
    )
    return _Converted(pixels, True, [note])


def _convert(pixels: Pixels, source: ImageCms.ImageCmsProfile, target: ImageCms.ImageCmsProfile) -> Pixels:
    intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
    transform = ImageCms.buildTransform(source, target, "RGBA", "RGBA", intent)
    result = np.empty_like(pixels)
    for top in range(0, len(pixels), _STRIP_ROWS):
        rows = slice(top, top + _STRIP_ROWS)
        result[rows] = np.asarray(transform.apply(Image.fromarray(pixels[rows])))
    return result


@functools.lru_cache(_PROFILES_REMEMBERED)
def _is_srgb(profile: bytes) -> bool:
    """There are dozens of sRGB profiles, so profiles are compared by their effect and not by name."""
    steps = np.arange(0, 256, 15, dtype=np.uint8)
    probe = np.stack(np.meshgrid(steps, steps, steps, steps[-1:]), axis=-1).reshape(1, -1, 4)
    tagged = ImageCms.ImageCmsProfile(io.BytesIO(profile))
    return not differs(_convert(probe, tagged, _Space().profile), probe, 1).any()
