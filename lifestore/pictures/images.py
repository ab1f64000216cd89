"""From shades to coloured images and their files. The only module here that uses Pillow."""

from collections.abc import Iterable
from functools import cache
from io import BytesIO
from itertools import pairwise

from PIL import GifImagePlugin, Image

from .framing import Frame
from .paint import SHADES

_SMALLEST_ZOOM_WITH_GAPS = 5

# Each ramp runs from the sparsest shade to a full pixel. Born and died differ in lightness too.
_BACKGROUNDS = {"dark": "0b0e14", "light": "ffffff"}
_PLAIN = {"dark": "4a66dc 3f8fe8 38c6dc b0f0e0 f2f7ff", "light": "86aef0 5b92e4 2f68c4 1c3c86 10182c"}
_CHANGES = {
    "dark": ("39445c 566482 8492b0", "24a866 3fd585 7dffb0", "b83253 de4062 ff5577", "a8842a d4a938 ffd35c"),
    "light": ("ccd2de b4bccc 98a2b6", "6fd6a0 3cc07e 14a85c", "ea8096 d4405f b00f36", "eccb70 e0ac38 cf8a00"),
}


def _ramp(stops: str) -> bytes:
    spans = list(pairwise(bytes.fromhex(stop) for stop in stops.split()))
    colours = bytearray()
    for shade in range(SHADES):
        position = shade / (SHADES - 1) * len(spans)
        index = min(int(position), len(spans) - 1)
        colours.extend(round(a + (b - a) * (position - index)) for a, b in zip(*spans[index], strict=True))
    return bytes(colours)


@cache
def palette(theme: str, is_diff: bool) -> bytes:
    ramps = b"".join(map(_ramp, _CHANGES[theme] if is_diff else [_PLAIN[theme]]))
    return bytes.fromhex(_BACKGROUNDS[theme]) + ramps[3:]


def to_image(shades: bytes, frame: Frame, size: tuple[int, int], colours: bytes) -> Image.Image:
    """The frame's squares at its zoom, cut to `size` at the right and the bottom."""
    image, zoom, (width, height) = Image.frombytes("P", (frame.columns, frame.rows), shades), frame.zoom, size
    if zoom > 1:
        image = image.resize(size, Image.Resampling.NEAREST, (0, 0, width / zoom, height / zoom))
    if zoom >= _SMALLEST_ZOOM_WITH_GAPS:
        for x in range(zoom - 1, width, zoom):
            image.paste(0, (x, 0, x + 1, height))
        for y in range(zoom - 1, height, zoom):
            image.paste(0, (0, y, width, y + 1))
    image.putpalette(colours)
    return image


def png(image: Image.Image, hurry: bool = False) -> bytes:
    file = BytesIO()
    image.save(file, "PNG", compress_level=1 if hurry else 6)
    return file.getvalue()


def gif(images: Iterable[Image.Image], milliseconds: int) -> bytes:
    """An endless loop of images that share a palette. `Image.save` would hold them all in memory."""
    parts: list[bytes] = []
    for image in images:
        if not parts:
            parts += GifImagePlugin.getheader(image.copy(), info={"loop": 0, "optimize": False})[0]
        parts += GifImagePlugin.getdata(image, duration=milliseconds)
    return b"".join([*parts, b";"])
