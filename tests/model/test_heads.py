"""Every backbone under every head, as a saved model."""

import numpy as np
import pytest
from support import random_model

import modeling
from spanwise.compat import tf
from spanwise.inference.backends import load_backend
from spanwise.layers.bilstm import bilstm
from spanwise.layers.heads import HEADS
from spanwise.store.model_folder import ModelFolder

PAIRS = [("bert", head) for head in HEADS] + [("albert", "softmax"), ("word2vec", "bilstm_crf")]


@pytest.mark.parametrize(("backbone", "head"), PAIRS)
def test_a_rows_emissions_do_not_depend_on_its_batch(tmp_path, backbone, head):
    _, backend = load_backend(ModelFolder.open(random_model(tmp_path / "m", backbone, head)), None)
    random = np.random.RandomState(0)
    lengths = [3, 30, 9]
    mask = np.arange(30) < np.array(lengths)[:, None]
    is_unit = (random.rand(3, 30) < 0.7) & (np.arange(30) < np.array(lengths)[:, None] - 1)
    is_unit[:, :2] = [False, True]
    # The padding holds junk, which must not be read.
    batch = {"input_ids": random.randint(4, 99, (3, 30)), "input_mask": mask, "unit_mask": is_unit}
    together = backend(batch)["emissions"]
    for row, length in enumerate(lengths):
        alone = backend({name: values[row : row + 1, :length] for name, values in batch.items()})[
            "emissions"
        ]
        units = np.flatnonzero(is_unit[row])
        assert alone[0, units].std() > 0.01
        np.testing.assert_allclose(together[row, units], alone[0, units], atol=1e-4)


def test_the_bilstm_equals_the_textbook_recurrence():
    inputs = np.random.RandomState(0).randn(2, 5, 3).astype(np.float32)
    mask = np.array([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]], np.float32)
    with tf.Graph().as_default(), tf.Session() as session:
        states = bilstm(tf.constant(inputs), mask, modeling.HeadConfig(lstm_units=4), None)
        session.run(tf.global_variables_initializer())
        states, (forward, _, backward, _) = session.run([states, tf.global_variables()])

    def lstm(sequence, kernel):
        hidden, cell, outputs = np.zeros(4), np.zeros(4), []
        for vector in sequence:
            gates = (np.concatenate([vector, hidden]) @ kernel).reshape(4, 4)
            enter, _, keep, show = 1 / (1 + np.exp(-gates - [[0], [0], [1], [0]]))
            cell = keep * cell + enter * np.tanh(gates[1])
            hidden = show * np.tanh(cell)
            outputs.append(hidden)
        return np.array(outputs)

    real = inputs[0, :3]
    expected = np.hstack([lstm(real, forward), lstm(real[::-1], backward)[::-1]])
    np.testing.assert_allclose(states[0, :3], expected, atol=1e-5)


def test_create_model_as_the_first_recipe_calls_it():
    ids, mask = [[2, 7, 8, 3, 0, 0]], [[1, 1, 1, 1, 0, 0]]
    label_ids = [[11, 2, 3, 12, 13, 13]]
    config = modeling.BertConfig(20, 8, 1, 2, 8)
    with tf.Graph().as_default(), tf.Session() as session:
        inputs = map(tf.constant, (ids, mask, [[0] * 6], label_ids))
        outputs = modeling.create_model(config, False, *inputs, 14, False)
        session.run(tf.global_variables_initializer())
        variables = {variable.op.name: variable for variable in tf.global_variables()}
        variables["token_label_output_bias"].load([0] * 13 + [3], session)
        loss, per_token_loss, logits, predictions = session.run(outputs)
    assert variables["token_label_output_weights"].shape.as_list() == [14, 8]
    log_p = logits[0] - np.logaddexp.reduce(logits[0], axis=1, keepdims=True)
    np.testing.assert_allclose(per_token_loss[0], [0, -log_p[1, 2], -log_p[2, 3], 0, 0, 0], 1e-5)
    assert loss == pytest.approx(per_token_loss.sum() / 2)
    assert predictions.max() < 11
