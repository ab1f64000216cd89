"""An S3 client's endpoint, region and credentials, from where AWS tools usually find them."""

import configparser
import re
from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError, RemoteError
from ..quantities import excerpt
from .locations import check_http

# With any of these the client fetches credentials of its own.
_ROLE_VARIABLES = (
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_METADATA_ENDPOINT",
)
_KEYS = ("access_key_id", "secret_access_key", "session_token")


def _profile(environment: Mapping[str, str]) -> dict[str, str]:
    name = environment.get("AWS_PROFILE") or "default"
    found: dict[str, str] = {}
    for variable, default, section in (
        ("AWS_CONFIG_FILE", "config", name if name == "default" else f"profile {name}"),
        ("AWS_SHARED_CREDENTIALS_FILE", "credentials", name),
    ):
        path = environment.get(variable) or Path(environment.get("HOME", "/"), ".aws", default)
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read(path)
        except (configparser.Error, UnicodeError):  # Its message could quote a secret.
            raise RemoteError(f"cannot read {path}: it is not an INI file", "correct the file") from None
        if parser.has_section(section):
            found |= parser[section]
    if not found and name != "default":
        raise RemoteError(f"there is no AWS profile {excerpt(name)}", "correct AWS_PROFILE, or unset it")
    return found


def client_settings(options: Mapping[str, str], environment: Mapping[str, str]) -> dict[str, str]:
    """The address's options come first, then the environment, then the profile.

    With no credentials, requests go unsigned. The client would otherwise wait on a cloud's metadata service.
    """
    profile = _profile(environment)

    def first(option: str, variables: tuple[str, ...], key: str) -> str | None:
        return next(
            filter(None, (options.get(option), *map(environment.get, variables), profile.get(key))), None
        )

    settings = {"region": first("region", ("AWS_REGION", "AWS_DEFAULT_REGION"), "region") or "us-east-1"}
    if not re.fullmatch(r"[A-Za-z0-9_-]+", settings["region"]):
        raise InputError(f"{excerpt(settings['region'])} is not a region", "write it like eu-west-1")
    if endpoint := first(
        "endpoint", ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"), "endpoint_url"
    ):
        settings["endpoint"] = settings["aws_endpoint_url_s3"] = check_http(endpoint).rstrip("/")
    keys = {key: value for key in _KEYS if (value := environment.get(f"AWS_{key.upper()}"))}
    if not keys and any(map(environment.get, _ROLE_VARIABLES)):
        return settings
    keys = keys or {key: value for key in _KEYS if (value := profile.get(f"aws_{key}"))}
    if not keys:
        return settings | {"skip_signature": "true"}
    if not all(key in keys for key in _KEYS[:2]) or not all(
        re.fullmatch("[ -~]+", key) for key in keys.values()
    ):
        raise RemoteError(
            "the S3 credentials are incomplete or malformed",
            "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        )
    return settings | keys
