"""A transformers token classifier as a model folder, against what transformers itself computed."""

import json
import shutil
from unittest import mock

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support import ROOT, only_in, run_command, run_script, toy_sentences, write_paired

from spanwise import Document, Tagger
from spanwise.inference.model import Model
from spanwise.store.model_folder import EMISSIONS, ModelFolder
from spanwise.text.units import join_tokens

REFERENCES = ROOT / "tests" / "fixtures" / "transformers"
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def classifier(tmp_path, family="bert", tags=TAGS, bias=None, extra=(), **changes):
    """A tiny encoder that transformers saved, under a random classifier."""
    folder = tmp_path / "tagger"
    shutil.copytree(REFERENCES / f"tiny-{family}", folder)
    config = json.loads((folder / "config.json").read_text())
    config.update(architectures=["AnyForTokenClassification"], id2label=dict(enumerate(tags)))
    (folder / "config.json").write_text(json.dumps({**config, **changes}))
    width, random = config.get("hidden_size") or config["dim"], np.random.RandomState(0)
    weights = random.randn(len(tags), width).astype(np.float32)
    bias = np.array(random.randn(len(tags)) if bias is None else bias, np.float32)
    own = {"classifier.weight": weights, "classifier.bias": bias, **dict.fromkeys(extra, bias)}
    file = folder / "model.safetensors"
    save_file({**load_file(file), **own}, file)
    return folder, weights, bias


def imported(source):
    output = source.with_name("imported")
    result = run_script("do_import", "nodo_export", init_checkpoint=source, output_dir=output)
    assert result.code == 0, result.err
    return output


@pytest.mark.parametrize("family", ["roberta", "xlm-roberta", "distilbert", "electra", "ernie"])
def test_the_scores_are_transformers_own(tmp_path, family):
    source, weights, bias = classifier(tmp_path, family)
    model = Model.load(imported(source), "tensorflow", cuts_tokens=False)
    expected = json.loads((source / "outputs.json").read_text(encoding="utf-8"))
    assert expected["column_step"] == 1
    for text, hidden, firsts in zip(*map(expected.get, ("texts", "hidden", "first_pieces"))):
        text, tokens = join_tokens(text.split(), "word")
        [[scored]] = model.score_units([Document(text, tokens=tokens)])
        theirs = np.array(hidden)[firsts] @ weights.T + bias
        np.testing.assert_allclose(scored.arrays[EMISSIONS][:, : len(TAGS)], theirs, atol=1e-3)


@only_in("tf2")
def test_a_real_tagger_from_the_hub_gives_transformers_logits(tmp_path):
    flags = {"init_checkpoint": "dslim/bert-base-NER", "output_dir": tmp_path / "model"}
    assert run_script("do_import", "nodo_export", **flags).code == 0
    model = Model.load(tmp_path / "model", "tensorflow")
    expected = json.loads((REFERENCES / "bert-base-NER.json").read_text(encoding="utf-8"))
    columns = list(map(model.info.labels.index, expected["labels"]))
    for text, logits in zip(expected["texts"], expected["logits"]):
        [[scored]] = model.score_units([Document(text)])
        np.testing.assert_allclose(scored.arrays[EMISSIONS][:, columns], logits, atol=2e-4)


def test_the_command_gives_a_step_in_int8_and_a_start_for_training(tmp_path):
    source, output = classifier(tmp_path, bias=[0, 3, 0, 0, 0])[0], tmp_path / "imported"
    (source / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    result = run_command("import", source, "--output", output)
    assert result.code == 0, result.err
    info = ModelFolder.open(output).info
    assert (info.do_lower_case, info.max_seq_length) == (False, 32)
    assert Tagger.load(output, "onnx_int8").tag(["the patient has a fever " * 50])[0].entities
    write_paired(tmp_path / "data" / "train", toy_sentences(30))
    flags = {"data_dir": tmp_path / "data", "output_dir": tmp_path / "run", "num_train_epochs": 1}
    assert run_script("do_train", init_checkpoint=output, **flags).code == 0
    again = run_script("do_import", init_checkpoint=source, output_dir=tmp_path / "run" / "model")
    assert again.code == 2 and "holds other files" in again.err


def test_it_teaches_another_head_beside_a_list(tmp_path):
    tagger = imported(classifier(tmp_path, tags=["O", "B-PER"], bias=[0, 50])[0])
    (tmp_path / "notes.txt").write_text("".join(f"day {n} high fever\n" for n in range(60)))
    (tmp_path / "terms.tsv").write_text("high fever\tSIGN\n")
    teachers = tmp_path / "teachers.flags"
    teachers.write_text(f"--teacher={tagger}\n--teacher=terms:{tmp_path / 'terms.tsv'}\n")
    flags = {"backbone": "word2vec", "head": "span", "lstm_units": 8, "head_learning_rate": 0.05}
    flags.update(unlabelled_file=tmp_path / "notes.txt", output_dir=tmp_path / "run")
    result = run_script("do_train", "nodo_export", flagfile=teachers, **flags)
    assert result.code == 0, result.err
    [found] = Tagger.load(tmp_path / "run").tag(["day 7 high fever"])
    assert [span.type for span in found.entities] == ["PER", "PER", "SIGN"]


@pytest.mark.parametrize("tags", [["O", "PER"], ["O", "I-PER"], ["O", "I_PER", "B-PER", "X"]])
def test_a_model_that_begins_with_inside_finds_whole_entities(tmp_path, tags):
    source = classifier(tmp_path, tags=tags, bias=[0, 50, -50, -50][: len(tags)])[0]
    with mock.patch("spanwise.training.weak.importing._FEWEST_OUTSIDE", 0):
        [found] = Tagger.load(imported(source)).tag(["john smith junior"])
    assert [(span.text, span.type) for span in found.entities] == [("john smith junior", "PER")]
    assert found.entities[0].score > 0.99


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"architectures": ["BertForSequenceClassification"]}, "not a token classifier"),
        ({"tags": ["LABEL_0", "LABEL_1"]}, "what its labels mean"),
        ({"id2label": None}, "what its labels mean"),
        ({"tags": ["NOUN", "VERB"]}, "not those of entities"),
        ({"id2label": {"0": "O", "1": "B-PER"}}, "no plain classifier of 2 labels"),
        ({"extra": ["crf.transitions"]}, "only its own code"),
    ],
)
def test_what_is_no_plain_tagger_is_refused(tmp_path, changes, cause):
    source, output = classifier(tmp_path, **changes)[0], tmp_path / "imported"
    result = run_script("do_import", init_checkpoint=source, output_dir=output)
    assert result.code == 2 and cause in result.err and not output.exists()
