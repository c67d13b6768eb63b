"""Dev decides whether int8 is the default."""

import pytest
from support import DATA

import spanwise
from spanwise import Tagger
from spanwise.export import export_model, int8_choice
from spanwise.inference.backends import load_backend
from spanwise.store.model_folder import ModelFolder


@pytest.mark.parametrize(
    ("loss", "order"),
    [
        (0.2, ["onnx_int8", "onnx"]),
        (-1, ["onnx_int8", "onnx"]),
        (0.21, ["onnx", "tensorflow"]),
        (None, ["onnx", "onnx_int8"]),
    ],
)
def test_int8_is_the_default_if_it_loses_little(own_copy, loss, order):
    folder = ModelFolder.open(own_copy.with_files([], int8_dev_loss=loss).path)
    assert folder.digest() == own_copy.digest()
    assert load_backend(folder, None)[0] == order[0]
    (folder.path / ("model.onnx" if order[0] == "onnx" else "model.int8.onnx")).unlink()
    assert load_backend(folder, None)[0] == order[1]


def test_the_recorded_loss_is_what_tagging_gives(own_copy):
    texts = [each.text for each in spanwise.read(DATA / "dev")]
    gold = Tagger.load(own_copy.path, "tensorflow").tag(texts)
    export_model(own_copy, ["onnx_int8"], gold)
    f1 = spanwise.score(gold, Tagger.load(own_copy.path, "onnx_int8").tag(texts)).f1
    loss = ModelFolder.open(own_copy.path).info.int8_dev_loss
    assert loss == pytest.approx(100 * (1 - f1), abs=1e-3)


@pytest.mark.parametrize(
    ("merits", "loss"), [([0.899], 0.1), ([0.895, 0.9], 0), ([0.88], 2), ([0.895] * 4, 0.5)]
)
def test_a_near_miss_is_rounded_again(own_copy, monkeypatch, merits, loss):
    left = [0.9, *merits]
    monkeypatch.setattr(int8_choice, "_merit", lambda *_: left.pop(0))
    int8_choice.choose_int8(own_copy, spanwise.read(DATA / "dev"), [None] * 4)
    assert (ModelFolder.open(own_copy.path).info.int8_dev_loss, left) == (loss, [])
