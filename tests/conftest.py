import os
from pathlib import Path

import pytest
from chromium import start_chromium
from hypothesis import HealthCheck, settings

from _environments.targets import Target
from _environments.tools import setting_up
from _setup_env import prepare

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Folders and files whose every test is slow. So is each test on the real corpora.
SLOW = {
    "packaging",
    "test_attributes.py",
    "test_behind_nginx.py",
    "test_curve.py",
    "test_distilling.py",
    "test_ensembles.py",
    "test_gpu_readiness.py",
    "test_jobs.py",
    "test_nested.py",
    "test_page_in_chromium.py",
    "test_page_results.py",
    "test_quick_and_few.py",
    "test_real_faults.py",
    "test_resuming.py",
    "test_review_and_evidence.py",
    "test_second_round.py",
    "test_splitting_steps.py",
    "test_two_machines.py",
    "test_typed_notes.py",
    "test_word2vec_features.py",
}


def pytest_itemcollected(item):
    if SLOW & {item.path.name, item.path.parent.name} or "corpora" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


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
