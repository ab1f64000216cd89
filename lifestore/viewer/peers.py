"""Whose process is at the other end of a connection on this machine."""

import os
from contextlib import suppress
from pathlib import Path


def is_another_user(their_port: int, our_port: int) -> bool:
    """Only Linux tells. Root is no stranger, since it can read the secret anyway, and runs WSL's relay."""
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            for line in Path("/proc/net", table).read_text().splitlines()[1:]:
                _, local, remote, *_, owner = line.split()[:8]
                ports = int(local[-4:], 16), int(remote[-4:], 16)
                if ports == (their_port, our_port) and int(owner) not in (0, os.geteuid()):
                    return True
    return False
