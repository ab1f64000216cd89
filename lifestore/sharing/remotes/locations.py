"""The paths and addresses that a remote may have."""

import os
import re
from urllib.parse import parse_qsl, unquote, urlsplit

from ...errors import InputError, excerpt

_FORMS = "a remote is a folder, a bundle, s3://BUCKET/PREFIX, or an http:// or https:// address"


def is_url(text: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", text))


def check_http(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if is_valid and "@" in parts.netloc:
        raise InputError(
            "an address may not hold a user name or a password", "keep private data in an s3:// bucket"
        )
    if not is_valid or not url.isprintable():
        raise InputError(
            f"{excerpt(url, 200)} is not a valid HTTP address", "write it like https://HOST/PATH"
        )
    return url


def s3_parts(url: str) -> tuple[str, str, dict[str, str]]:
    """The bucket, the prefix and the options of `s3://BUCKET/PREFIX?endpoint=URL&region=NAME`."""
    place, _, query = url[len("s3://") :].partition("?")
    bucket, _, prefix = place.partition("/")
    if "@" in bucket:
        raise InputError(
            "an address may not hold credentials", "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    prefix = prefix.strip("/")
    is_odd = not prefix.isprintable() or (prefix and {"", ".", ".."} & set(prefix.split("/")))
    if is_odd or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,254}", bucket):
        raise InputError(f"{excerpt(url, 200)} is not a valid S3 address", "write it like s3://BUCKET/PREFIX")
    options = dict(parse_qsl(query, keep_blank_values=True))
    if unknown := sorted(options.keys() - {"endpoint", "region"}):
        raise InputError(
            f"an S3 address has no option {excerpt(unknown[0])}", "the options are endpoint and region"
        )
    if "endpoint" in options:
        check_http(options["endpoint"])
    return bucket, prefix, options


def normal_location(place: str | os.PathLike[str]) -> str:
    """A checked address, or an absolute path, so that it means the same from any folder."""
    text = os.fspath(place)
    if not text or "\0" in text:
        raise InputError(f"{excerpt(text)} is not a path or an address", _FORMS)
    if not is_url(text):
        return os.path.abspath(os.path.expanduser(text))
    scheme, rest = text.split("://", 1)
    url = f"{scheme.lower()}://{rest}"
    match scheme.lower():
        case "file" if rest.startswith("/"):
            return normal_location(unquote(rest))
        case "http" | "https":
            return check_http(url)
        case "s3":
            s3_parts(url)
            return url
    raise InputError(f"lifestore cannot reach {excerpt(scheme)} addresses", _FORMS)


def short_name(location: str) -> str:
    """A folder's name for a clone of this place."""
    path = location.partition("?")[0] if is_url(location) else location
    return path.rstrip("/").removesuffix("/.lifestore").rpartition("/")[2].removesuffix(".bundle")
