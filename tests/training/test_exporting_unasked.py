from support import run_script

from spanwise import Tagger
from spanwise.export import int8_choice, onnx_files
from spanwise.store.model_folder import ModelFolder


def test_training_exports_once_and_outlives_a_failure(tmp_path, toy_flags, monkeypatch):
    flags = {**toy_flags, "output_dir": tmp_path, "num_train_epochs": 1}
    flags["export_formats"] = "onnx,onnx_int8"
    with monkeypatch.context() as patch:
        patch.setattr(onnx_files, "convert_to_onnx", lambda folder: 1 / 0)
        failed = run_script("do_train", **flags)
    assert (failed.code, "its export failed: division by zero" in failed.err) == (0, True)
    assert Tagger.load(tmp_path).backend == "tensorflow"

    scored, merit = [], int8_choice._merit
    monkeypatch.setattr(int8_choice, "_merit", lambda *a: scored.append(a[1]) or merit(*a))
    assert "default back end" in run_script("do_train", **flags).err
    assert "onnx" not in run_script("do_train", **flags).err
    assert set(scored) == {"onnx_int8"}
    assert Tagger.load(tmp_path).backend.startswith("onnx")

    before = ModelFolder.open(tmp_path)
    assert run_script("do_export", output_dir=tmp_path).code == 0  # On the dev set that it kept.
    assert ModelFolder.open(tmp_path) == before
