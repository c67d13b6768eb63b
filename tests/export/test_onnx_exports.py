import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper
from support import DATA

from spanwise import Tagger
from spanwise.export.onnx_editing import GraphEditor
from spanwise.export.onnx_int8 import roundings
from spanwise.export.rounding import Layer, round_layer
from spanwise.formats import read_corpus
from spanwise.inference import onnx_backend
from spanwise.inference.backends import load_backend
from spanwise.store.model_folder import INPUTS

# Every backbone and every head. They meet at one tensor, so each pair need not be tried.
MODELS = [
    ("bert", "softmax"),
    ("albert", "crf"),
    ("word2vec", "bilstm_crf"),
    ("word2vec", "bilstm_att_crf"),
    ("bert", "idcnn_crf"),
]
FILES = ["model.onnx", "model.int8.onnx"]


def random_batch(lengths):
    random = np.random.RandomState(0)
    mask = np.arange(max(lengths)) < np.array(lengths)[:, None]
    units = (random.rand(*mask.shape) < 0.7) & np.roll(mask, -1, axis=1) & mask
    units[:, 0], units[:, 1], units[:, -1] = False, True, False
    values = (random.randint(4, 100, mask.shape) * mask, mask, units)
    return {name: value.astype(np.int32) for name, value in zip(INPUTS, values)}


def at_units(backend, batch):
    return backend(batch)["emissions"][batch["unit_mask"] > 0]


@pytest.mark.parametrize("model", MODELS, ids="-".join)
def test_exports_follow_tensorflow_at_any_batch_size_and_length(exported, model):
    trained, floats, int8 = (
        load_backend(exported(*model), name)[1] for name in ("tensorflow", "onnx", "onnx_int8")
    )
    most = 0.15 if "idcnn_crf" in model else 0.1  # Random convolutions amplify the rounding.
    for lengths in ([3], [100], [5, 32, 3, 17], [30] * 70):
        batch = random_batch(lengths)
        expected = at_units(trained, batch)
        np.testing.assert_allclose(at_units(floats, batch), expected, atol=1e-4)
        assert 0 < np.abs(at_units(int8, batch) - expected).mean() < most * expected.std()


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("model", MODELS, ids="-".join)
def test_a_row_does_not_depend_on_its_batch(exported, model, file):
    # The bare file, so that the back end's own cutting of batches hides nothing.
    session = onnx_backend.open_session(exported(*model).path / file)
    lengths = [3, 9, 32, 17, 24, 6]
    batch = random_batch(lengths)
    (together,) = session.run(None, batch)
    for row, length in enumerate(lengths):
        (alone,) = session.run(None, {name: batch[name][row : row + 1, :length] for name in batch})
        np.testing.assert_allclose(alone[0], together[row, :length], atol=2e-5)


def test_float_onnx_finds_the_same_entities(exported):
    texts = [document.text for document in read_corpus(DATA / "dev").documents]
    texts += ["", "".join(texts[:9])]
    path = exported("word2vec", "bilstm_crf").path
    found, expected = (Tagger.load(path, name).tag(texts) for name in ("onnx", "tensorflow"))
    assert found == expected
    assert sum(len(document.entities) for document in expected) > 50


def test_onnxruntime_keeps_no_device_id_and_no_events_to_send(exported, tmp_path):
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_"))}
    command = [sys.executable, "-m", "spanwise", "tag", exported("bert", "softmax").path]
    options = {"env": {**variables, "HOME": str(tmp_path)}, "capture_output": True}
    subprocess.run([*command, "--backend=onnx"], input=b"cough", check=True, **options)
    assert list(tmp_path.iterdir()) == []


def test_threads_get_their_own_answers(exported):
    _, backend = load_backend(exported("bert", "softmax"), "onnx_int8")
    batches = [random_batch([length, 3]) for length in range(3, 33)] * 3
    with ThreadPoolExecutor(6) as pool:
        for batch, result in zip(batches, list(pool.map(backend, batches))):
            np.testing.assert_array_equal(result["emissions"], backend(batch)["emissions"])


@pytest.mark.parametrize("model", MODELS, ids="-".join)
def test_files_are_valid_and_old_enough_for_onnxruntime_1_10(exported, model):
    for file, most_domains in zip(FILES, ({"": 13}, {"": 13, "com.microsoft": 1})):
        loaded = onnx.load(str(exported(*model).path / file))
        onnx.checker.check_model(loaded, full_check=True)
        assert loaded.ir_version == 7
        assert {(each.domain, each.version) for each in loaded.opset_import} <= most_domains.items()
        assert [each.name for each in loaded.graph.input] == list(INPUTS)


@pytest.mark.parametrize("file", FILES)
def test_albert_keeps_one_copy_of_its_shared_weights(exported, file):
    folder = exported("albert", "crf")
    graph = onnx.load(str(folder.path / file)).graph
    (kernel,) = [tensor for tensor in graph.initializer if tensor.dims[:2] in ([32, 48], [80, 32])]
    assert sum(kernel.name in node.input for node in graph.node) == 2
    assert kernel.data_type == (TensorProto.INT8 if "int8" in file else TensorProto.FLOAT)


@pytest.mark.parametrize("model", MODELS[:2], ids="-".join)
def test_the_runtime_fuses_every_layer_norm_and_gelu(exported, tmp_path, model):
    file = FILES[0]
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / file)
    onnxruntime.InferenceSession(
        str(exported(*model).path / file), options, ["CPUExecutionProvider"]
    )
    counts = Counter(node.op_type for node in onnx.load(str(tmp_path / file)).graph.node)
    assert counts["LayerNormalization"] + counts["SkipLayerNormalization"] == 5
    assert counts["Gelu"] + counts["BiasGelu"] + counts["FastGelu"] == 2


@pytest.mark.parametrize("model", MODELS[:2], ids="-".join)
def test_int8_takes_every_shortcut(exported, model):
    nodes = onnx.load(str(exported(*model).path / FILES[1])).graph.node
    counts = Counter(node.op_type for node in nodes)
    assert [counts[name] for name in ("QLinearSigmoid", "InstanceNormalization")] == [2, 5]
    bytes_in_heads = {node.output[0] for node in nodes if node.op_type == "Gather"}
    assert sum(n.op_type == "DequantizeLinear" and n.input[0] in bytes_in_heads for n in nodes) == 4


def test_no_pair_of_rounded_weights_can_saturate():
    kernel = np.random.RandomState(0).randn(65, 500).astype(np.float32)
    kernel[:, 0], kernel[:, 1] = 0, 1
    values, scales, _ = round_layer(Layer(kernel, np.zeros(500), np.zeros(65)), np.ones(65))
    wide = np.pad(values.astype(int), [(0, 1), (0, 0)])
    assert 255 * np.abs(wide[0::2] + wide[1::2]).max() < 2**15
    assert (np.abs(values * scales - kernel) <= scales * 0.5001).all()


def int8_error(inputs, *kernels):
    """The relative error on this CPU's own kernels of dense layers, with a GELU between them."""
    given = [
        helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", inputs.shape[1]]),
        helper.make_tensor_value_info("input_mask", TensorProto.INT32, [1]),
    ]
    graph = helper.make_graph([], "product", given, [])
    editor, rows = GraphEditor(graph), "x"
    apply, scalar = editor.apply, editor.scalar
    for index, kernel in enumerate(each.astype(np.float32) for each in kernels):
        if index:
            gate = apply("Add", scalar(1), apply("Erf", apply("Div", rows, scalar(2**0.5))))
            rows = apply("Mul", apply("Mul", rows, scalar(0.5)), gate)
        rows = apply("MatMul", rows, editor.constant(f"bert/encoder/{index}/kernel", kernel))
        rows = apply("Add", rows, editor.constant(f"bias_{index}", kernel[0]))
    graph.output.append(helper.make_tensor_value_info(rows, TensorProto.FLOAT, None))
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
    batch = {"x": inputs.astype(np.float32), "input_mask": np.ones(1, np.int32)}
    (exact,) = onnx_backend.open_session(model.SerializeToString()).run(None, batch)
    model = next(roundings(model, [batch]))
    (result,) = onnx_backend.open_session(model.SerializeToString()).run(None, batch)
    return np.linalg.norm(result - exact, axis=1) / np.linalg.norm(exact, axis=1)


def test_the_largest_activations_and_weights_multiply_without_saturating():
    kernel = np.random.RandomState(0).rand(768, 32)
    assert 0 < int8_error(np.ones((2, 768)) * [[1], [-1]], kernel).max() < 0.01


def test_an_outlier_dimension_does_not_drown_the_others():
    random = np.random.RandomState(0)
    kernel, inputs = random.randn(256, 32), random.randn(200, 256)
    kernel[7] /= 100
    inputs[:, 7] *= 100
    assert int8_error(inputs, kernel).mean() < 0.025


def test_an_outlier_neuron_is_neither_cut_off_nor_drowns_the_others():
    random = np.random.RandomState(0)
    inputs, first, second = random.randn(200, 64), random.randn(64, 256) / 8, random.randn(256, 32)
    inputs[:, 9], first[9], second[5] = 0, 0, second[5] / 4
    inputs[0, 9], first[9, 5] = 3, 20  # So neuron 5 reaches 60 on one row.
    assert int8_error(inputs, first, second).max() < 0.08
