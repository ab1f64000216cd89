"""From a file as it was saved, sent or pasted to plain UTF-8 text with the same line numbers."""

import codecs
import re
from collections.abc import Callable, Iterator

from ..errors import FormatError, LimitError
from .scanning import skip_spaces, unwrapped, with_plain_line_ends
from .unpacking import joined, unpacked

FORMATS_HINT = (
    "lifestore reads RLE, macrocell, .cells, Life 1.05 and 1.06, MCell, dblife pictures and apgcodes"
)
MAX_LINES = 30_000_000
"""More than the largest text holds of distinct cells in Life 1.06, which has the shortest lines."""

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LOOKALIKES = {"\ufeff": "", "\u200b": "", "\u00ad": "", "\u00a0": " ", "\u202f": " ", "\u2028": "\n"}
_WEB_PAGE = re.compile(rb"(?i)<(?:!doctype|html|head|body|\?xml)")
_STEP = 1 << 16  # A whole text could take four bytes a character as a str.


def plain_text(text: bytes) -> bytes:
    # One name for every stage, so that each lets go of the one before.
    text = unpacked(text)
    text = _utf8(text)
    if b"\r" in text:
        text = with_plain_line_ends(text)
    if len(text) > MAX_LINES and text.count(b"\n") > MAX_LINES:
        raise LimitError(f"it has more than the limit of {MAX_LINES:,} lines", "save it as RLE or macrocell")
    text = text.rstrip(b"\0\x1a")  # Padding, and the end-of-file mark of DOS.
    if b"\0" in text:
        raise FormatError("it is binary data, not a pattern", FORMATS_HINT)
    if _WEB_PAGE.match(text, skip_spaces(text, 0)):
        raise FormatError(
            "it is a web page, not a pattern", "the download failed, or was not of the raw file"
        )
    return unwrapped(text)


def _utf8(data: bytes) -> bytes:
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    if encoding is None and len(data) >= 4 and (data[0] == data[2] == 0) != (data[1] == data[3] == 0):
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    if encoding is None and data.isascii():
        return data
    try:
        return joined(_recoded(data, 0, codecs.getincrementaldecoder(encoding or "utf-8")().decode))
    except UnicodeError:
        if encoding:
            raise FormatError(f"it is not valid {encoding.upper()} text", FORMATS_HINT) from None
    # Through a full table, since the codec is slow over each byte that it has to replace.
    table = bytes(range(256)).decode("cp1252", "replace")
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    return joined(_recoded(data, start, lambda part, _: codecs.charmap_decode(part, "strict", table)[0]))


def _recoded(data: bytes, start: int, decode: Callable[[bytes, bool], str]) -> Iterator[bytes]:
    for offset in range(start, len(data), _STEP):
        part = decode(data[offset : offset + _STEP], offset + _STEP >= len(data))
        for lookalike, plain in _LOOKALIKES.items():
            part = part.replace(lookalike, plain)
        yield part.encode()
