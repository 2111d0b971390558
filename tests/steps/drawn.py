"""Windows that are drawn for a test, with a reader that gives back what was written, so that no model is needed."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from uicaliper import Rect
from uicaliper.model.text_lines import TextLine, Word
from uicaliper.steps.captions import Picture

GREY, BLUE = (217, 217, 217), (160, 190, 230)
FONT = ImageFont.load_default(13)


class Drawing:
    def __init__(self):
        self.image = Image.new("RGB", (400, 300), GREY)
        self._draw, self.lines = ImageDraw.Draw(self.image), []

    @property
    def pixels(self):
        return np.asarray(self.image)

    def text(self, text, x, y, confidence=0.99, anchor="lm"):
        left, top, right, bottom = map(int, self._draw.textbbox((x, y), text, FONT, anchor))
        self._draw.text((x, y), text, "black", FONT, anchor)
        return self.reads(text, Rect(left, top, right - left, bottom - top), confidence)

    def reads(self, text, box, confidence=0.99):
        self.lines.append(TextLine(tuple(Word(word, box, confidence) for word in text.split()), box))
        return self

    def box(self, x, y, w, h, fill="white", outline="grey"):
        self._draw.rectangle((x, y, x + w - 1, y + h - 1), fill, outline)
        return self

    def arrow(self, x, y):
        self._draw.polygon([(x - 4, y - 2), (x + 4, y - 2), (x, y + 2)], "black")
        return self

    def button(self, text, x, y):
        return self.box(x, y, 80, 24, GREY).text(text, x + 40, y + 12, anchor="mm")

    def read(self, pixels, region, if_absent=()):
        """`pixels` may be some of the drawing's columns. Any other piece reads as `if_absent`."""
        width, whole = pixels.shape[1], self.pixels
        places = range(whole.shape[1] - width + 1)
        left = next((x for x in places if np.array_equal(whole[:, x : x + width], pixels)), None)
        if left is None:
            return if_absent
        moved = (
            TextLine(
                tuple(Word(word.text, word.box.moved(-left, 0), word.confidence) for word in line.words),
                line.box.moved(-left, 0),
            )
            for line in self.lines
        )
        return [line for line in moved if region is None or line.box.intersection(region)]

    def picture(self):
        return Picture(self.pixels, self.read, lambda *_: False)
