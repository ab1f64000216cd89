"""From a file as it was saved, sent or pasted to plain UTF-8 text with the same line numbers."""

import codecs
import re
import zlib
from io import BytesIO
from typing import Protocol

from ..errors import FormatError, LimitError
from .document import MAX_TEXT

FORMATS_HINT = "lifestore reads RLE, macrocell, .cells, Life 1.05 and 1.06, dblife pictures and apgcodes"

_GZIP = b"\x1f\x8b"
_MAX_GZIP_LAYERS = 3
_ARCHIVES = {
    b"PK\x03\x04": "zip",
    b"BZh9": "bzip2",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"7z\xbc": "7z",
}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LOOKALIKES = {"\ufeff": "", "\u200b": "", "\u00ad": "", "\u00a0": " ", "\u202f": " ", "\u2028": "\n"}


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def _too_long() -> LimitError:
    return LimitError(
        f"it holds more than the limit of {MAX_TEXT >> 20} MiB of text",
        "macrocell (.mc) is far smaller for large patterns",
    )


def read_all(stream: Readable) -> bytes:
    data = BytesIO()
    while chunk := stream.read(1 << 20):
        if isinstance(chunk, str):
            raise FormatError("the stream gives text", "open it in binary mode, or use Pattern.parse")
        if data.tell() + len(chunk) > MAX_TEXT:
            raise _too_long()
        data.write(chunk)
    return data.getvalue()


def plain_text(data: bytes) -> bytes:
    if len(data) > MAX_TEXT:
        raise _too_long()
    for _ in range(_MAX_GZIP_LAYERS):
        if data.startswith(_GZIP):
            data = _gunzip(data)
    for magic, kind in _ARCHIVES.items():
        if data.startswith(magic):
            raise FormatError(f"it is a {kind} archive", "unpack it first; only gzip is read directly")
    text = _utf8(data)
    if b"\r" in text:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    text = text.rstrip(b"\0\x1a")  # Padding, and the end-of-file mark of DOS.
    if b"\0" in text:
        raise FormatError("it is binary data, not a pattern", FORMATS_HINT)
    if re.match(rb"\s*+<(?:!doctype|html|head|body|\?xml)", text, re.IGNORECASE):
        raise FormatError(
            "it is a web page, not a pattern", "the download failed, or was not of the raw file"
        )
    return _unwrapped(text)


def _gunzip(data: bytes) -> bytes:
    import gzip

    try:
        return read_all(gzip.GzipFile(fileobj=BytesIO(data)))
    except EOFError:
        raise FormatError("the gzip stream is cut short", "download or copy the file again") from None
    except (OSError, zlib.error):
        raise FormatError("the gzip stream is damaged", "download or copy the file again") from None


def _utf8(data: bytes) -> bytes:
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    if encoding is None and len(data) >= 4 and (data[0] == data[2] == 0) != (data[1] == data[3] == 0):
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    if encoding is None and data.isascii():
        return data
    try:
        data = data.decode(encoding or "utf-8").encode()
    except UnicodeError:
        if encoding:
            raise FormatError(f"it is not valid {encoding.upper()} text", FORMATS_HINT) from None
        data = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace").encode()
    for lookalike, plain in _LOOKALIKES.items():
        data = data.replace(lookalike.encode(), plain.encode())
    return data


def _unwrapped(text: bytes) -> bytes:
    """Without the quoting of a mail reply, and the code tags of a forum or a chat."""
    if re.match(rb"\s*+>", text) and not re.search(rb"\n[ \t]*+[^>\s]", text):
        text = re.sub(rb"(?m)^[ \t]*(?:> ?)+", b"", text)
    if b"```" in text:
        text = re.sub(rb"(?m)^[ \t]*```(?:[A-Za-z]*[ \t]*$)?", b"", text)
        text = re.sub(rb"(?m)^(?![#!])(.*)```[ \t]*$", rb"\1", text)
    if b"[/" in text:
        text = re.sub(rb"(?im)^[ \t]*\[code\]", b"", text)
        text = re.sub(rb"(?im)^(?![#!])(.*)\[/code\][ \t]*$", rb"\1", text)
    return text
