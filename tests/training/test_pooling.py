"""With --pool_repeats, what a model is sure of at one mention carries over to its repeats."""

import random

import pytest
from support import read_json, run_script

from spanwise import Document, Span, Tagger
from spanwise.formats import write_corpus
from spanwise.inference.model_folder import ModelFolder
from spanwise.review.folds import recipe_flags

FAR = "。" * 30  # More than a window.


def notes(count, seed):
    """Only 服 before it shows that a word is a drug. After 见, it is one 1 time in 5."""
    draw = random.Random(seed)
    for _ in range(count):
        verb, word = draw.choice("服见"), "".join(draw.sample("甲乙丙丁", 2))
        is_drug = verb == "服" or draw.random() < 0.2
        before, after = draw.choice([0, 0, 3, 12]), draw.choice([1, 3, 12])
        spans = (Span(before + 1, before + 3, "DRUG"),) if is_drug else ()
        yield Document(f"{'。' * before}{verb}{word}{'。' * after}", spans)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pooling")
    write_corpus(list(notes(1000, 0)), folder / "train.jsonl", "jsonl")
    write_corpus(list(notes(100, 1)), folder / "dev.jsonl", "jsonl")
    model = {"backbone": "word2vec", "embedding_size": 8, "head": "bilstm_crf", "lstm_units": 8}
    result = run_script(
        *("do_train", "do_export", "pool_repeats"),
        **model,
        data_dir=folder,
        output_dir=folder / "run",
        max_seq_length=32,
        head_learning_rate=0.1,
        dropout=0,
        num_train_epochs=3,
        train_batch_size=16,
    )
    assert result.code == 0, result.err
    return folder / "run"


@pytest.mark.parametrize("backend", ["tensorflow", "onnx"])
def test_sure_mentions_carry_their_repeat_within_one_record_only(run, backend):
    texts = [f"见甲乙{FAR}" + f"服{word}{FAR}" * 9 for word in ("甲乙", "丙丁")] + ["见甲乙。", ""]
    tagged = Tagger.load(run, backend).tag(texts)
    assert [len(each.entities) for each in tagged] == [10, 9, 0, 0]


def test_an_older_release_refuses_the_model_and_folds_keep_the_flag(run):
    assert read_json(run / "model/spanwise.json")["format_version"] == 3
    assert "--pool_repeats=True" in recipe_flags(ModelFolder.open(run), [])
