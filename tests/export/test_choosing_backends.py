import subprocess
import sys

import onnx
import onnxruntime
import pytest
from onnx import helper
from support import ROOT, run_command

from spanwise.errors import InputError
from spanwise.inference import backends
from spanwise.inference.backends import load_backend
from spanwise.inference.onnx_checking import refuse_more_than_arithmetic


def uninstall(monkeypatch, *packages):
    monkeypatch.setattr(backends, "find_spec", lambda name: None if name in packages else name)


def test_the_default_is_the_first_that_is_there(own_copy):
    assert load_backend(own_copy, None)[0] == "onnx"
    (own_copy.path / "model.onnx").unlink()
    assert load_backend(own_copy, None)[0] == "onnx_int8"
    (own_copy.path / "model.int8.onnx").unlink()
    assert load_backend(own_copy, None)[0] == "tensorflow"
    with pytest.raises(InputError, match="no onnx_int8 export.*--export_formats=onnx_int8"):
        load_backend(own_copy, "onnx_int8")


def test_a_missing_runtime_is_passed_over_or_named(own_copy, monkeypatch):
    uninstall(monkeypatch, "onnxruntime")
    assert load_backend(own_copy, None)[0] == "tensorflow"
    with pytest.raises(InputError, match="needs onnxruntime.*`onnx` extra"):
        load_backend(own_copy, "onnx")
    uninstall(monkeypatch, "onnxruntime", "tensorflow")
    with pytest.raises(InputError, match="needs onnxruntime"):
        load_backend(own_copy, None)
    uninstall(monkeypatch, "tensorflow")
    for file in own_copy.path.glob("*.onnx"):
        file.unlink()
    with pytest.raises(InputError, match="needs tensorflow.*--do_export"):
        load_backend(own_copy, None)


def pretend_cuda(monkeypatch, starts):
    """As onnxruntime-gpu, which prints a complaint and takes the CPU if CUDA does not start."""

    class Session(onnxruntime.InferenceSession):
        def __init__(self, model, options, providers):
            self.asked = [each if isinstance(each, str) else each[0] for each in providers]
            assert all(each[1]["use_tf32"] == "0" for each in providers if isinstance(each, tuple))
            print("EP Error" * (not starts), end="")
            super().__init__(model, options, providers=["CPUExecutionProvider"])

        def get_providers(self):
            return self.asked if starts else self.asked[-1:]

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None, raising=False)


def test_cuda_is_used_when_asked_for_and_never_left_in_silence(own_copy, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("左膝疼痛\n无咳嗽\n", encoding="utf-8")
    tag = ["tag", own_copy.path, tmp_path / "notes.txt"]
    on_cpu, refused = run_command(*tag), run_command(*tag, "--backend=onnx_cuda")
    assert (refused.code, "install onnxruntime-gpu" in refused.err) == (2, True)
    pretend_cuda(monkeypatch, starts=True)
    assert run_command(*tag) == on_cpu
    on_gpu = run_command(*tag, "--backend=onnx_cuda")
    assert on_gpu == (0, on_cpu.out, "Tagging with onnx_cuda, on the GPU.\n")
    monkeypatch.undo()
    pretend_cuda(monkeypatch, starts=False)
    failed = run_command(*tag, "--backend=onnx_cuda")
    assert (failed.code, failed.out, "could not start CUDA" in failed.err) == (2, "", True)


def test_an_unknown_back_end_is_refused(own_copy):
    with pytest.raises(InputError, match="no back end 'torch'.*onnx, onnx_int8, tensorflow"):
        load_backend(own_copy, "torch")


def test_tagging_with_onnx_needs_neither_tensorflow_nor_the_onnx_package(own_copy):
    code = (
        "import sys; sys.modules.update(tensorflow=None, onnx=None); from spanwise import Tagger;"
        "tagger = Tagger.load(sys.argv[1]); print(tagger.backend, len(tagger.tag(['a b', 'c'])))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, str(own_copy.path)], cwd=ROOT)
    assert output.split() == [b"onnx", b"2"]


def test_a_changed_file_is_refused(own_copy):
    (own_copy.path / "model.onnx").write_bytes((own_copy.path / "model.int8.onnx").read_bytes())
    with pytest.raises(InputError, match="model.onnx: .*checksum"):
        load_backend(own_copy, None)


@pytest.mark.parametrize("length", [0, 1, 5000])
def test_a_cut_file_is_refused_even_if_the_manifest_agrees(own_copy, length):
    path = own_copy.path / "model.onnx"
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match="not an ONNX file"):
        load_backend(own_copy.with_files(["model.onnx"]), "onnx")


def outside(tensor):
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="tokenizer.json")
    return tensor


def constant_outside(graph):
    value = outside(onnx.TensorProto(data_type=onnx.TensorProto.FLOAT))
    graph.node.append(helper.make_node("Constant", [], ["unused"], value=value))


def add_node(operator, **attributes):
    return lambda graph: graph.node.append(helper.make_node(operator, [], ["x"], **attributes))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda graph: outside(graph.initializer[0]), "a reference to another file"),
        (constant_outside, "a reference to another file"),
        (add_node("PyOp", domain="ai.onnx.contrib"), "custom operator 'ai.onnx.contrib.PyOp'"),
        (add_node("EPContext", domain="com.microsoft"), "custom operator"),
        (add_node("Loop", body=onnx.GraphProto(name="body")), "a subgraph"),
        (add_node("Unheard"), "onnxruntime .* cannot load this file"),
    ],
)
def test_a_graph_that_is_more_than_arithmetic_is_refused(own_copy, change, message):
    path = own_copy.path / "model.onnx"
    model = onnx.load(str(path))
    change(model.graph)
    path.write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match=message):
        load_backend(own_copy.with_files(["model.onnx"]), "onnx")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.functions.add(), "a function"),
        (lambda model: model.training_info.add(), "a training graph"),
        (lambda model: model.graph.sparse_initializer.add(), "a sparse tensor"),
        (lambda model: model.graph.node.add().attribute.add().graphs.add(), "a subgraph"),
        (lambda model: model.graph.node.add().attribute.add().sparse_tensors.add(), "a sparse"),
        (lambda model: model.graph.node.add().attribute.add(sparse_tensor={}), "a sparse"),
        (lambda model: outside(model.graph.node.add().attribute.add().tensors.add()), "a refer"),
    ],
)
def test_the_check_knows_the_field_numbers_of_onnx(tmp_path, change, message):
    model = onnx.ModelProto(graph={"name": "empty"})
    change(model)
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match=f"the graph holds {message}"):
        refuse_more_than_arithmetic(tmp_path / "model.onnx")
