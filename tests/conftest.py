import os
import shutil
import subprocess

import pytest
from hypothesis import settings

from tests.desktop import xdotool

# Tests run side by side, so a library's idle threads must sleep rather than spin on the other core.
os.environ |= {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}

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


@pytest.fixture(scope="session")
def xvfb():
    if missing := [name for name in ("Xvfb", "xdotool") if not shutil.which(name)]:
        reason = f"{' and '.join(missing)} missing: apt install xvfb xdotool"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    options = "-displayfd 1 -nolisten tcp -noreset -screen 0 800x600x24"
    with subprocess.Popen(["Xvfb", *options.split()], stdout=subprocess.PIPE, text=True) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


@pytest.fixture
def desktop(xvfb, monkeypatch, tmp_path):
    monkeypatch.setenv("DISPLAY", xvfb)
    monkeypatch.chdir(tmp_path)
    xdotool("mousemove 400 300")  # with no window manager, keys go to the window under the pointer
