import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from spanwise.encoders import find_checkpoint
from spanwise.errors import InputError

KERNEL = "bert/encoder/layer_1/intermediate/dense/kernel"
STORED_KERNEL = "bert.encoder.layer.1.intermediate.dense.weight"
GAMMA = "bert/embeddings/LayerNorm/gamma"
SHAPES = {KERNEL: (12, 20), GAMMA: (12,)}


@pytest.fixture
def tensors(references):
    return load_file(str(references / "tiny-bert" / "model.safetensors"))


@pytest.fixture
def folder_of(copy_tiny):
    def write(tensors):
        folder = copy_tiny(weights=None)
        save_file(tensors, str(folder / "model.safetensors"))
        return str(folder)

    return write


@pytest.fixture
def sharded(copy_tiny, tensors):
    folder = copy_tiny(weights=None)
    shards = {name: f"model-0000{1 + ('layer.1' in name)}-of-00002.safetensors" for name in tensors}
    for shard in set(shards.values()):
        save_file({k: v for k, v in tensors.items() if shards[k] == shard}, str(folder / shard))
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    return folder


def assert_loads(name, tensors):
    loaded = dict(find_checkpoint(str(name)).load(SHAPES))
    np.testing.assert_array_equal(loaded[KERNEL], tensors[STORED_KERNEL].T)
    np.testing.assert_array_equal(loaded[GAMMA], tensors["bert.embeddings.LayerNorm.weight"])
    assert all(each.dtype == np.float32 and each.flags.c_contiguous for each in loaded.values())


@pytest.mark.parametrize("inside", ["", "model.safetensors", "zip.bin"])
def test_a_folder_or_its_weights_file(references, tensors, inside):
    folder = references / "tiny-bert"
    checkpoint = find_checkpoint(str(folder / inside))
    assert checkpoint.weight_files == [folder / (inside or "model.safetensors")]
    assert checkpoint.vocab_file == folder / "vocab.txt"
    assert checkpoint.config["hidden_act"] == "gelu_erf"
    assert_loads(folder / inside, tensors)


@pytest.mark.parametrize(
    ("old", "new"), [("bert.", ""), ("bert.", "module.bert."), ("Norm.weight", "Norm.gamma")]
)
def test_other_spellings(folder_of, tensors, old, new):
    assert_loads(folder_of({k.replace(old, new): v for k, v in tensors.items()}), tensors)


def test_half_precision_is_widened(folder_of, tensors):
    halves = {name: tensor.astype(np.float16) for name, tensor in tensors.items()}
    assert_loads(folder_of(halves), halves)


@pytest.mark.parametrize(
    "inside", ["", "model.safetensors.index.json", "model-00002-of-00002.safetensors"]
)
def test_shards(sharded, tensors, inside):
    assert_loads(sharded / inside, tensors)


def test_a_missing_shard_is_named(sharded):
    (sharded / "model-00002-of-00002.safetensors").unlink()
    with pytest.raises(InputError, match="00002-of-00002.safetensors: .* is missing"):
        find_checkpoint(str(sharded))


def test_shards_must_be_in_the_folder(sharded):
    (sharded / "model.safetensors.index.json").write_text('{"weight_map": {"a": "../b.bin"}}')
    with pytest.raises(InputError, match="files in this folder"):
        find_checkpoint(str(sharded))


def test_missing_and_misshapen_tensors_are_listed_before_any_is_read(references):
    checkpoint = find_checkpoint(str(references / "tiny-bert"))
    absent = {f"bert/encoder/layer_{n}/output/dense/bias": (12,) for n in range(2, 12)}
    for method in (checkpoint.check, checkpoint.load):
        with pytest.raises(InputError) as caught:
            method({**SHAPES, **absent, KERNEL: (12, 24)})
        assert "10 tensors are missing: bert/encoder/layer_2/output/dense/bias" in str(caught.value)
        assert "and 2 more" in str(caught.value)
        assert f"{KERNEL} is [12, 20], not [12, 24]" in str(caught.value)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.float32("nan"), "NaN or infinite"),
        (np.float64(1e300), "NaN or infinite"),
        (np.int8(1), "int8 values"),
    ],
)
def test_unusable_values(folder_of, tensors, values, message):
    checkpoint = find_checkpoint(folder_of({**tensors, STORED_KERNEL: np.full((20, 12), values)}))
    with pytest.raises(InputError, match=f"{STORED_KERNEL} holds {message}"):
        dict(checkpoint.load(SHAPES))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("deberta.embeddings.word_embeddings.weight", "the deberta architecture"),
        ("bert.embeddings.word_embeddings_2.weight", "brightmart's original ALBERT layout"),
        ("albert.encoder.embedding_hidden_mapping_in.weight", "project their embeddings"),
    ],
)
def test_tensors_give_away_what_the_config_hides(folder_of, tensors, name, message):
    with pytest.raises(InputError, match=message):
        find_checkpoint(folder_of({**tensors, name: np.zeros(2, np.float32)}))


@pytest.mark.parametrize(
    ("file", "flag"), [("config.json", "config_file"), ("vocab.txt", "vocab_file")]
)
def test_config_and_vocabulary_can_be_elsewhere(copy_tiny, tmp_path, file, flag):
    folder = copy_tiny()
    shutil.move(str(folder / file), str(tmp_path))
    with pytest.raises(InputError, match=f"Name it with --.*{flag}"):
        find_checkpoint(str(folder))
    checkpoint = find_checkpoint(str(folder), **{flag: str(tmp_path / file)})
    assert getattr(checkpoint, flag) == tmp_path / file
    with pytest.raises(InputError, match="typo: cannot be read"):
        find_checkpoint(str(folder), **{flag: str(tmp_path / "typo")})


def test_a_tilde_means_the_home_folder(copy_tiny, monkeypatch, tensors):
    monkeypatch.setenv("HOME", str(copy_tiny().parent))
    assert_loads("~/tiny-bert", tensors)


@pytest.mark.parametrize(
    ("file", "content", "given", "message"),
    [
        ("tf_model.h5", b"x", "", "no weights in this folder .*tf_model.h5"),
        ("tf_model.h5", b"x", "tf_model.h5", "not a kind of weights file"),
        ("model.zip", b"x", "model.zip", "Unpack it"),
        ("model.safetensors", b"", "", "empty"),
        ("model.safetensors", b"<html>Not found</html>", "", "not a safetensors file"),
        ("pytorch_model.bin", b"<html>Not found</html>", "", "not a PyTorch weights file"),
        ("pytorch_model.bin", b"version https://git-lfs.github.com/spec/v1\n", "", "git lfs pull"),
    ],
)
def test_what_is_not_weights(copy_tiny, file, content, given, message):
    folder = copy_tiny(weights=None)
    (folder / file).write_bytes(content)
    with pytest.raises(InputError, match=message):
        find_checkpoint(str(folder / given))


@pytest.mark.parametrize("name", ["./typo", "a/b/typo", "models/bert_model.ckpt", "model.bin"])
def test_a_mistyped_path_is_not_taken_to_the_hub(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("spanwise.encoders.hub.fetch_weights")
    with pytest.raises(InputError, match="no such file, folder or TensorFlow checkpoint"):
        find_checkpoint(name)


def test_loading_imports_neither_tensorflow_nor_torch(references):
    script = (
        "import sys, tokenization; from spanwise.encoders import find_checkpoint;"
        f"dict(find_checkpoint(sys.argv[1]).load({SHAPES}));"
        "print({'tensorflow', 'torch'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, str(references / "tiny-bert" / "zip.bin")]
    assert subprocess.check_output(command, cwd=Path(__file__).parents[2]).strip() == b"set()"
