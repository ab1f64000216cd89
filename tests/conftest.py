import pytest
from hypothesis import settings
from support import Cli

import lifestore

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def store(tmp_path):
    """A new store in `tmp_path`."""
    with lifestore.Store.init(tmp_path) as opened:
        yield opened


@pytest.fixture
def cli(tmp_path, store):
    """The command line, run in the folder of `store`."""
    return Cli(tmp_path)
