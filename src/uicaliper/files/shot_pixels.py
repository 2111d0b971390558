"""Decode a recording's shot."""

from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from uicaliper.files.image_source import open_shot
from uicaliper.files.images import decode_plain_png
from uicaliper.model.errors import BadInput


def shot_pixels(path: Path) -> NDArray[np.uint8]:
    """Rows x columns x RGB. Raises what `open_shot` does."""
    with open_shot(path) as image:
        with suppress(BadInput):  # What is wrong with a damaged file is left for Pillow to say.
            if (rgba := decode_plain_png(path.name, path.read_bytes())) is not None:
                return np.asarray(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB))
        return np.asarray(image.convert("RGB"))
