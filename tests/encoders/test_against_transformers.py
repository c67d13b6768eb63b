"""A checkpoint, its tokenizer and our encoder together give what transformers gives."""

import json

import numpy as np
import pytest

import modeling
from spanwise.compat import tf
from spanwise.encoders import find_checkpoint
from tokenization import FullTokenizer

TOLERANCE = 1e-4


def largest_difference(checkpoint, outputs_file, **config_changes):
    """Runs the reference texts as one padded batch."""
    expected = json.loads(outputs_file.read_text(encoding="utf-8"))
    tokenizer = FullTokenizer(checkpoint.vocab_file)
    rows = [tokenizer.backend.encode(text).ids for text in expected["texts"]]
    assert rows == expected["ids"]
    width = max(map(len, rows))
    input_ids = np.array([row + [0] * (width - len(row)) for row in rows], np.int32)
    input_mask = np.array([np.arange(width) < len(row) for row in rows], np.int32)

    config = modeling.BertConfig.from_dict({**checkpoint.config, **config_changes})
    with tf.Graph().as_default(), tf.Session() as session:
        model = modeling.BertModel(config, False, tf.constant(input_ids), tf.constant(input_mask))
        variables = {variable.op.name: variable for variable in tf.global_variables()}
        weights = checkpoint.load({name: v.shape.as_list() for name, v in variables.items()})
        session.run(
            [variable.initializer for variable in variables.values()],
            {variables[name].initializer.inputs[1]: value for name, value in weights},
        )
        hidden = session.run(model.get_sequence_output())[:, :, :: expected["column_step"]]
    return max(
        np.abs(ours[: len(theirs)] - theirs).max()
        for ours, theirs in zip(hidden, expected["hidden"])
    )


# test_weight_files.py shows that a model's three files hold the same tensors.
@pytest.mark.parametrize(
    ("model", "weights"), [("tiny-bert", "model.safetensors"), ("tiny-albert", "legacy.bin")]
)
def test_tiny_models(references, copy_tiny, model, weights):
    checkpoint = find_checkpoint(str(copy_tiny(model, weights)))
    assert largest_difference(checkpoint, references / model / "outputs.json") < TOLERANCE


def test_the_tolerance_tells_the_two_gelus_apart(references):
    folder = references / "tiny-bert"
    checkpoint = find_checkpoint(str(folder))
    difference = largest_difference(checkpoint, folder / "outputs.json", hidden_act="gelu_tanh")
    assert difference > TOLERANCE


@pytest.mark.slow
@pytest.mark.parametrize("name", ["google-bert/bert-base-chinese", "albert/albert-base-v2"])
def test_real_weights(references, name):
    outputs = references / f"{name.split('/')[1]}.json"
    assert largest_difference(find_checkpoint(name), outputs) < TOLERANCE
