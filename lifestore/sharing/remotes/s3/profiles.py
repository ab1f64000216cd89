"""The files in ~/.aws. botocore refuses one that repeats a name; here the later value holds."""

import configparser
import os
from functools import cached_property
from typing import Any

from botocore import credentials as aws
from botocore.configloader import build_profile_map
from botocore.session import Session

from ....errors import RemoteError


def _value(text: str) -> str | dict[str, str]:
    """Indented lines under a name with no value are settings of their own."""
    if not text.startswith("\n"):
        return text
    lines = (line.partition("=") for line in text.splitlines())
    return {name.strip(): value.strip() for name, equals, value in lines if equals}


def _sections(path: str) -> dict[str, Any]:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(os.path.expanduser(os.path.expandvars(path)))
    except (configparser.Error, UnicodeError):  # Its message could quote a secret.
        raise RemoteError(f"cannot read {path}: it is not an INI file", "correct the file") from None
    return {name: {key: _value(text) for key, text in parser.items(name)} for name in parser.sections()}


class ProfileSession(Session):
    @cached_property
    def full_config(self) -> Any:
        config = build_profile_map(_sections(self.get_config_variable("config_file")))
        for name, settings in _sections(self.get_config_variable("credentials_file")).items():
            config["profiles"].setdefault(name, {}).update(settings)
        return config


class ProfileSources(aws.ProfileProviderBuilder):
    """botocore's sources of a profile's credentials, two of which would read the files for themselves."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, cache={})
        self._credentials_file = session.get_config_variable("credentials_file")
        self._config = session.full_config

    def providers(self, profile_name: str, disable_env_vars: bool = False) -> list[aws.CredentialProvider]:
        own: dict[str | None, aws.CredentialProvider] = {
            "shared-credentials-file": aws.SharedCredentialProvider(
                self._credentials_file, profile_name, _sections
            ),
            "config-file": aws.ConfigProvider("", profile_name, lambda _: self._config),
        }
        return [
            own.get(source.METHOD, source) for source in super().providers(profile_name, disable_env_vars)
        ]
