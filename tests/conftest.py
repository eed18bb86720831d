import os
from pathlib import Path

import pytest

from citeprompt.cli import main

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["CITEPROMPT_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    for name in ("CITEPROMPT_DATA", "CITEPROMPT_ENCODER"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return SHARED


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `code, out, err = cli("classify", path)`."""

    def call(*words):
        code = main([str(word) for word in words])
        return code, *capsys.readouterr()

    return call
