import os
from pathlib import Path

import pytest
from chromium import start_chromium
from hypothesis import HealthCheck, settings
from selection import (  # noqa: F401
    pytest_addoption,
    pytest_collection_modifyitems,
    pytest_configure,
    pytest_itemcollected,
)

from _environments.targets import Target
from _environments.tools import setting_up
from _setup_env import prepare

os.environ["LANGUAGE"] = "en"  # Whatever the developer's own.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Some tests import onnxruntime themselves.

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def locked_prefix():
    """Sets up one of the environments in requirements/ that only tests use."""

    def set_up(name):
        if not Target(name).pins("conda"):
            pytest.skip(f"requirements/{name} has no lock for this platform")
        with setting_up():
            return prepare(Target(name))

    return set_up


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with start_chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora, which are not part of the repository."""
    folder = os.environ.get("SPANWISE_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set SPANWISE_CORPORA to the folder of real corpora")
    return Path(folder)
