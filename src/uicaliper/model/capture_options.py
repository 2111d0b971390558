"""How shots are planned and saved. The library and the commands share these defaults."""

from typing import Literal, get_args

import msgspec

from uicaliper.model.errors import BadInput

Quality = Literal["low", "medium", "high", "full"]
ImageFormat = Literal["png", "jpg"]

QUALITIES: tuple[Quality, ...] = get_args(Quality)
_SCALES = {"low": 0.5, "medium": 0.75, "high": 1.0, "full": 1.0}

DEFAULT_FOLDER = "screenshots"
DEFAULT_LEVEL = 1
DEFAULT_DELAY_S = 0.3  # for the app to react
LEVELS = range(4)
LEVEL_BEFORE_AND_AFTER, LEVEL_ALWAYS = 2, 3


class ImageOptions(msgspec.Struct, frozen=True, kw_only=True):
    """The size and format of saved shots."""

    quality: Quality = "medium"
    """`low`: half size, JPEG. `medium`: three quarters, PNG. `high`: full size, PNG. `full`: not compressed."""
    max_width: int | None = None
    """Shrink further if the shot is still wider."""
    format: ImageFormat | None = None
    """Overrides the quality's own."""
    jpeg_quality: int = 70

    def __post_init__(self) -> None:
        if self.quality not in QUALITIES:
            raise BadInput(f"There is no quality {self.quality!r}. Choose from {', '.join(QUALITIES)}.")
        if self.format not in (None, *get_args(ImageFormat)):
            raise BadInput(f"There is no image format {self.format!r}. Choose png or jpg.")
        if (self.max_width or 0) < 0 or not 1 <= self.jpeg_quality <= 100:
            raise BadInput("The maximum width cannot be negative, and the JPEG quality runs from 1 to 100.")

    @property
    def extension(self) -> ImageFormat:
        return self.format or ("jpg" if self.quality == "low" else "png")

    def scale_for(self, width: int) -> float:
        """Saved pixels per screen pixel, for a frame this wide."""
        return min(_SCALES[self.quality], (self.max_width or width) / width)


class CaptureOptions(msgspec.Struct, frozen=True, kw_only=True):
    """Which shots a recording takes, and where it keeps them."""

    folder: str = DEFAULT_FOLDER
    level: int = DEFAULT_LEVEL
    """0 no shots; 1 after each action; 2 before and after; 3 both, saved even if unchanged."""
    delay_s: float = DEFAULT_DELAY_S
    """From the end of an action to its after shot."""
    wait_for_rest: bool = False
    """After the delay, wait for the window to come to rest. Shoot again if it answers before the next input."""
    threshold: float | None = None
    """As in `detect_change`."""
    keep_unchanged: bool = False
    """Save every shot, as level 3 does."""
    image: ImageOptions = ImageOptions()
