import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def torcs():
    """The TORCS installation. Without one a test skips, except in CI, where it fails."""
    from torcs_bridge.installation import find_torcs

    try:
        return find_torcs()
    except FileNotFoundError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
