"""What each file format needs beyond Pillow's own decoding: a module a format."""

from dataclasses import dataclass

from PIL import Image

from qualitylib.images.spaces import ColourSpace


@dataclass(frozen=True)
class Decoded:
    """An image, not yet turned upright, and its colour space if that overrides any ICC profile."""

    image: Image.Image
    space: ColourSpace | None = None
