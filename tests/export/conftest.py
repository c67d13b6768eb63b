import shutil
from functools import lru_cache

import pytest
from support import random_model

from spanwise.export import export_model
from spanwise.store.model_folder import ModelFolder


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Gives a tiny model with both ONNX exports. It is shared, so tests must not change it."""

    @lru_cache(maxsize=None)
    def make(backbone, head):
        path = random_model(tmp_path_factory.mktemp("exported") / "model", backbone, head)
        export_model(ModelFolder.open(path), ["onnx", "onnx_int8"], [])
        return ModelFolder.open(path)

    return make


@pytest.fixture
def own_copy(exported, tmp_path):
    """An exported BERT that the test may change."""
    shutil.copytree(exported("bert", "softmax").path, tmp_path / "model")
    return ModelFolder.open(tmp_path / "model")
