import json
import os
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import support
from support import ROOT, random_model, read_json
from tokenizers import Tokenizer

import tokenization
from spanwise.export import export_model
from spanwise.export.transformers_folder import _config
from spanwise.export.transformers_tokenizer import describe_tokenizer
from spanwise.inference.arrays import window_inputs
from spanwise.inference.backends import load_backend
from spanwise.store.model_folder import TOKENIZER, ModelFolder
from spanwise.text.document import Document
from spanwise.text.units import find_units
from spanwise.text.windows import SplitDocument

TEXTS = ["左膝疼痛3天，CT示HbA1c 7.5%", "Café-au-lait, 20°C (x_y)", "左 膝😀の[SEP]  <pad>"]
REFERENCES = ROOT / "tests/fixtures/transformers"
VOCABULARIES = {
    "albert": REFERENCES / "tiny-sentencepiece/spiece.model",
    "roberta": REFERENCES / "tiny-roberta/vocab.json",
    "xlm-roberta": REFERENCES / "tiny-xlm-roberta/sentencepiece.bpe.model",
}

IN_TRANSFORMERS = """
import json, sys, torch, transformers
answers = []
for folder, texts in json.load(sys.stdin):
    load = transformers.AutoModelForTokenClassification.from_pretrained
    model, report = load(folder, output_loading_info=True)
    assert not any(report.values()), report
    pipeline = transformers.pipeline("token-classification", folder, ignore_labels=[])
    inputs = pipeline.tokenizer(texts, padding=True, return_tensors="pt")
    answers.append({
        "input_ids": pipeline.tokenizer(texts)["input_ids"],
        "logits": model(**inputs).logits.tolist(),
        "tags": [[piece["entity"] for piece in pieces] for pieces in pipeline(texts)],
    })
print(json.dumps(answers))
"""


def windows_of(folder):
    splits = (SplitDocument(Document(t), folder.piece_map(), folder.info.units, 128) for t in TEXTS)
    return [split.prediction_windows[0] for split in splits]


def with_info(folder, **changes):
    manifest = folder.path / "spanwise.json"
    manifest.write_text(json.dumps({**read_json(manifest), **changes}))
    return ModelFolder.open(folder.path)


def with_vocabulary_of(family, folder):
    if family in VOCABULARIES:
        tokenization.FullTokenizer(VOCABULARIES[family]).backend.save(str(folder.path / TOKENIZER))
    return folder.with_files([TOKENIZER])


def exported_config(folder):
    export_model(folder, ["transformers"], [])
    return read_json(folder.path / "transformers/config.json")


def test_the_config_has_prefix_tags_and_no_markers(own_copy):
    config = exported_config(own_copy)
    names = own_copy.info.labels[:11]
    assert list(config["id2label"].values()) == ["-".join(n.split("-")[::-1]) for n in names]
    assert config["architectures"] == ["BertForTokenClassification"]
    assert config["hidden_act"] == "gelu"


def test_the_reference_encoder_is_exported_with_the_gelu_that_it_used(own_copy):
    folder = with_info(own_copy, training={"reference_encoder": True})
    assert exported_config(folder)["hidden_act"] == "gelu_new"


def test_bioes_tags_are_named_so_that_the_pipeline_groups_them(own_copy):
    labels = ["S-A", "E-A", "B-A", "I-A", "O", "[CLS]", "[SEP]", "[Padding]"]
    config = _config(with_info(own_copy, labels=labels), own_copy.info.backbone)
    assert list(config["id2label"].values()) == ["B-A", "I-A", "B-A", "I-A", "O"]


@pytest.mark.parametrize("units", ["char", "word"])
@pytest.mark.parametrize("family", ["bert", *VOCABULARIES])
def test_the_tokenizer_cuts_a_text_into_our_pieces(own_copy, family, units):
    folder = with_info(with_vocabulary_of(family, own_copy), units=units)
    tokenizer = Tokenizer.from_str(json.dumps(describe_tokenizer(folder)))
    for text, window in zip(TEXTS, windows_of(folder)):
        encoding = tokenizer.encode(text)
        assert encoding.ids == window.input_ids
        starts = [start for start, _ in find_units(Document(text), units)]
        assert [encoding.offsets[first][0] for first in window.first_pieces] == starts
        words = encoding.word_ids
        firsts = [words.index(word) for word in range(words[-2] + 1)]
        if family == "roberta":  # It cuts once more, between letters and digits.
            assert set(firsts) >= set(window.first_pieces)
        else:
            assert firsts == list(window.first_pieces)


@pytest.mark.slow
@support.only_in("tf2")
def test_transformers_itself_gives_the_same_scores(tmp_path, monkeypatch, locked_prefix):
    python = os.environ.get("SPANWISE_PEER_PYTHON") or locked_prefix("peer") / "bin" / "python"
    paths = [
        random_model(tmp_path / "bert"),
        random_model(tmp_path / "albert", "albert", units="word"),
    ]
    tiny_config = support.tiny_config
    folders = [ModelFolder.open(path) for path in paths]
    for family, changes in [
        ("albert", {"embedding_size": 32, "num_hidden_groups": 3}),
        ("roberta", {"vocab_size": 320}),
        ("xlm-roberta", {}),
        ("distilbert", {"type_vocab_size": 0}),
        ("electra", {"embedding_size": 16}),
        ("ernie", {"use_task_id": True}),
    ]:
        monkeypatch.setattr(
            support, "tiny_config", lambda *a, c=changes: replace(tiny_config(*a), **c)
        )
        paths.append(random_model(tmp_path / f"other-{family}", family, max_seq_length=126))
        folders.append(with_vocabulary_of(family, ModelFolder.open(paths[-1])))
    configs = [exported_config(folder) for folder in folders]

    request = json.dumps([(str(path / "transformers"), TEXTS) for path in paths])
    output = subprocess.check_output(
        [python, "-I", "-c", IN_TRANSFORMERS],
        input=request.encode(),
        env={**os.environ, "HF_HUB_OFFLINE": "1"},
    )
    for folder, config, answer in zip(folders, configs, json.loads(output)):
        windows = windows_of(folder)
        assert answer["input_ids"] == [window.input_ids for window in windows]
        inputs = window_inputs(windows)
        expected = load_backend(folder, "tensorflow")[1](inputs)["emissions"][:, :, :11]
        real = inputs["input_mask"] > 0
        np.testing.assert_allclose(np.array(answer["logits"])[real], expected[real], atol=3e-5)
        best = expected[0, 1 : len(windows[0].input_ids) - 1].argmax(axis=1)
        assert answer["tags"][0] == [config["id2label"][str(index)] for index in best]
