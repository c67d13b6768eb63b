import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def references():
    """The files that transformers wrote; see make_fixtures.py there."""
    return Path(__file__).parents[1] / "fixtures" / "transformers"


@pytest.fixture
def copy_tiny(references, tmp_path):
    """Makes a Hugging Face folder of a tiny model, with one kind of weights and any config."""

    def copy(model="tiny-bert", weights="model.safetensors", vocabulary=("vocab.txt",), **changes):
        source, folder = references / model, tmp_path / model
        folder.mkdir()
        for file in vocabulary:
            shutil.copy(source / file, folder)
        if weights:
            name = "pytorch_model.bin" if weights.endswith(".bin") else weights
            shutil.copy(source / weights, folder / name)
        config = {**json.loads((source / "config.json").read_text()), **changes}
        (folder / "config.json").write_text(json.dumps(config))
        return folder

    return copy
