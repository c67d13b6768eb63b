"""brightmart's own layout, against its arithmetic written out in NumPy."""

import json

import numpy as np
import pytest
from test_against_transformers import TOLERANCE, largest_difference
from test_google_checkpoints import save

from spanwise.encoders import find_checkpoint, read_config
from spanwise.errors import InputError

CONFIG = {
    "directionality": "bidi",
    "hidden_act": "gelu",
    "hidden_size": 8,
    "embedding_size": 4,
    "intermediate_size": 12,
    "max_position_embeddings": 16,
    "num_attention_heads": 2,
    "num_hidden_layers": 3,
    "pooler_fc_size": 768,
    "type_vocab_size": 2,
    "vocab_size": 6,
    "ln_type": "postln",
}
EMBEDDINGS, LAYER = "bert/embeddings/", "bert/encoder/layer_shared/"


def random_weights():
    tables = {"word_embeddings": (6, 4), "word_embeddings_2": (4, 8)}
    tables.update(position_embeddings=(16, 8), token_type_embeddings=(2, 8))
    shapes = {EMBEDDINGS + name: shape for name, shape in tables.items()}
    kernels = {f"{LAYER}attention/self/{name}": (8, 8) for name in ("query", "key", "value")}
    kernels.update({LAYER + "attention/output/dense": (8, 8), "bert/pooler/dense": (8, 8)})
    kernels.update({LAYER + "intermediate/dense": (8, 12), LAYER + "output/dense": (12, 8)})
    for scope, shape in kernels.items():
        shapes.update({f"{scope}/kernel": shape, f"{scope}/bias": shape[1:]})
    for scope in (EMBEDDINGS, LAYER + "attention/output/", LAYER + "output/"):
        shapes.update({f"{scope}LayerNorm/{name}": (8,) for name in ("gamma", "beta")})
    random = np.random.RandomState(0)
    return {name: random.normal(0, 0.6, shape).astype(np.float32) for name, shape in shapes.items()}


def encode(weights, ids):
    def dense(x, scope):
        return x @ weights[f"{LAYER}{scope}/kernel"] + weights[f"{LAYER}{scope}/bias"]

    def norm(x, scope):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{scope}LayerNorm/gamma"] + weights[f"{scope}LayerNorm/beta"]

    x = weights[EMBEDDINGS + "word_embeddings"][ids] @ weights[EMBEDDINGS + "word_embeddings_2"]
    x += weights[EMBEDDINGS + "position_embeddings"][: len(ids)]
    x = norm(x + weights[EMBEDDINGS + "token_type_embeddings"][0], EMBEDDINGS)
    for _ in range(3):
        parts = (np.hsplit(dense(x, f"attention/self/{n}"), 2) for n in ("query", "key", "value"))
        heads = [(np.exp(query @ key.T / 2), value) for query, key, value in zip(*parts)]
        attended = np.hstack([odds / odds.sum(1, keepdims=True) @ value for odds, value in heads])
        x = norm(x + dense(attended, "attention/output/dense"), LAYER + "attention/output/")
        y = dense(x, "intermediate/dense")
        y *= 0.5 + 0.5 * np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3))
        x = norm(x + dense(y, "output/dense"), LAYER + "output/")
    return x


def release(folder, weights, **changes):
    (folder / "albert_config_tiny.json").write_text(json.dumps({**CONFIG, **changes}))
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n胸\n痛\n", encoding="utf-8")
    return save(folder / "albert_model.ckpt", weights)


def test_the_original_layout_computes_what_its_own_code_does(tmp_path):
    weights, ids, outputs = random_weights(), [2, 4, 5, 1, 3], tmp_path / "outputs"
    expected = {"texts": ["胸痛咳"], "ids": [ids], "hidden": [encode(weights, ids).tolist()]}
    outputs.write_text(json.dumps({**expected, "column_step": 1}))
    assert largest_difference(find_checkpoint(release(tmp_path, weights)), outputs) < TOLERANCE


def test_norms_before_the_residual_have_the_same_tensors_and_are_refused(tmp_path):
    with pytest.raises(InputError, match="ln_type is 'preln'"):
        find_checkpoint(release(tmp_path, random_weights(), ln_type="preln"))


def test_tables_that_cannot_be_multiplied(tmp_path):
    weights = {**random_weights(), EMBEDDINGS + "word_embeddings": np.zeros((6, 8), np.float32)}
    with pytest.raises(InputError, match="of another shape: bert/embeddings/word_embeddings"):
        find_checkpoint(release(tmp_path, weights)).check({EMBEDDINGS + "word_embeddings": (6, 8)})


def test_a_config_may_have_more_groups_than_layers(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({**CONFIG, "num_hidden_groups": 12}))
    assert read_config(tmp_path / "config.json")["num_hidden_groups"] == 12
