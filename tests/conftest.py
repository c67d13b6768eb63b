import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora, which are not part of the repository."""
    folder = os.environ.get("SPANWISE_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set SPANWISE_CORPORA to the folder of real corpora")
    return Path(folder)
