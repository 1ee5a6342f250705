from contextlib import closing

import pytest

from torcs_bridge.world import TorcsWorld


@pytest.fixture(scope="session")
def world(torcs):
    """One world that many tests use in turn, as evolution does."""
    with closing(TorcsWorld()) as shared:
        yield shared


@pytest.fixture
def fresh_world(torcs):
    with closing(TorcsWorld()) as own:
        yield own
