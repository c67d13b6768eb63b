import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from spanwise.encoders import find_checkpoint
from spanwise.encoders.families import FAMILIES
from spanwise.errors import InputError

KERNEL = "bert/encoder/layer_1/intermediate/dense/kernel"
PROJECTION = "bert/encoder/embedding_hidden_mapping_in/kernel"


def test_one_entry_adds_a_family(copy_tiny, monkeypatch):
    folder = copy_tiny(model_type="electra", embedding_size=4)
    weights = str(folder / "model.safetensors")
    tensors = {k.replace("bert.", "electra."): v for k, v in load_file(weights).items()}
    tensors["electra.embeddings_project.weight"] = np.ones((12, 4), np.float32)
    save_file(tensors, weights)
    with pytest.raises(InputError, match="the electra architecture"):
        find_checkpoint(str(folder))

    bert = FAMILIES["bert"]
    modules = {**bert.modules, "encoder/embedding_hidden_mapping_in": "embeddings_project"}
    electra = bert._replace(prefix="electra", modules=modules, optional_keys=("embedding_size",))
    monkeypatch.setitem(FAMILIES, "electra", electra)
    checkpoint = find_checkpoint(str(folder))
    assert (checkpoint.config["model_type"], checkpoint.config["embedding_size"]) == ("electra", 4)
    loaded = dict(checkpoint.load({KERNEL: (12, 20), PROJECTION: (4, 12)}))
    assert (loaded[KERNEL] == tensors["electra.encoder.layer.1.intermediate.dense.weight"].T).all()
