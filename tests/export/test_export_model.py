import subprocess
import sys

import numpy as np
import onnx
import pytest
from support import ROOT

from spanwise.errors import InputError, RunError
from spanwise.export import check_formats, export_model, exporting, onnx_files, transformers_folder
from spanwise.store.model_folder import ModelFolder
from spanwise.text.document import Document


def contents(folder):
    return {path: path.read_bytes() for path in folder.path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("formats", "backbone", "head", "message"),
    [
        ([], "bert", "softmax", "no export format is given"),
        (["onnx", "tflite"], "bert", "softmax", "no export format 'tflite'.*onnx_int8"),
        (["transformers"], "bert", "crf", "no model like bert with the crf head"),
        (["transformers"], "word2vec", "softmax", "no model like word2vec"),
    ],
)
def test_unsuitable_formats_are_refused(formats, backbone, head, message):
    with pytest.raises(InputError, match=message):
        check_formats(formats, backbone, head)


def test_missing_packages_are_named(monkeypatch):
    monkeypatch.setattr(exporting, "find_spec", lambda name: None if name == "tf2onnx" else name)
    with pytest.raises(InputError, match=r"not installed: tf2onnx\."):
        check_formats(["onnx_int8"], "bert", "softmax")


def test_checking_formats_loads_nothing_heavy():
    code = (
        "import sys, spanwise.export as e; e.check_formats(e.EXPORT_FORMATS, 'bert', 'softmax');"
        "print({'onnx', 'onnxruntime', 'tensorflow', 'tf2onnx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"set()"


def test_dev_text_is_compared_on_and_not_shown(own_copy, capsys):
    before = contents(own_copy)
    (own_copy.path / "model.onnx").unlink()
    export_model(own_copy, ["onnx_int8", "onnx", "onnx"], [Document("左膝疼痛"), Document(" ")])
    lines = capsys.readouterr().err.splitlines()
    assert "not the default" in lines.pop() and len(lines) == 2
    assert all("over 4 units of dev text" in line and "左膝" not in line for line in lines)
    assert contents(own_copy)[own_copy.path / "model.onnx"] == before[own_copy.path / "model.onnx"]


@pytest.mark.parametrize("factor", [-1, np.nan])
@pytest.mark.parametrize("name", ["onnx", "onnx_int8"])
def test_an_export_that_differs_is_not_kept(own_copy, monkeypatch, name, factor):
    def damaged(folder):
        model = onnx.load(str(folder.path / "model.onnx"))
        (tensor,) = [each for each in model.graph.initializer if "output_weights" in each.name]
        tensor.raw_data = (np.frombuffer(tensor.raw_data, np.float32) * factor).tobytes()
        return model

    monkeypatch.setattr(onnx_files, "convert_to_onnx", damaged)
    before = contents(own_copy)
    with pytest.raises(RunError, match=f"the {name} export was not kept.*tolerance"):
        export_model(own_copy, [name], [])
    assert contents(own_copy) == before


def test_a_transformers_folder_that_differs_is_not_kept(own_copy, monkeypatch):
    monkeypatch.setitem(transformers_folder._ACTIVATIONS, "gelu_erf", "gelu_new")
    before = sorted(own_copy.path.rglob("*"))
    with pytest.raises(RunError, match=r"differs from the trained model in hidden_act\."):
        export_model(own_copy, ["transformers"], [])
    assert sorted(own_copy.path.rglob("*")) == before


@pytest.mark.parametrize("name", ["model.int8.onnx", "transformers", "transformers/config.json"])
def test_a_file_of_the_users_is_never_replaced(own_copy, name):
    (own_copy.path / name).parent.mkdir(exist_ok=True)
    (own_copy.path / name).write_text("mine")
    before = contents(own_copy)
    with pytest.raises(InputError, match=f"{name}: the export would replace this"):
        export_model(own_copy, ["onnx", "onnx_int8", "transformers"], [])
    assert contents(own_copy) == before


def test_exporting_again_keeps_the_users_files_and_clears_partial_ones(own_copy):
    export_model(own_copy, ["transformers"], [])
    (own_copy.path / "transformers/README.md").write_text("mine")
    before = contents(own_copy)
    (own_copy.path / "transformers/config.json").unlink()
    (own_copy.path / ".model.onnx.0.spanwise-partial").write_text("from a killed export")
    export_model(own_copy, ["transformers"], [])
    assert contents(own_copy) == before
    listed = ModelFolder.open(own_copy.path).files
    assert {"model.onnx", "transformers/config.json"} <= set(listed)
    assert "transformers/README.md" not in listed
