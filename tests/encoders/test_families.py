"""Each family from its published folder, through training, to every export."""

import json

import pytest
from support import only_in, read_json, run_command, run_script
from tokenizers import Tokenizer

from spanwise import Tagger
from spanwise.encoders import find_checkpoint, read_config
from spanwise.errors import InputError
from tokenization import FullTokenizer

KIN = ["roberta", "xlm-roberta", "distilbert", "electra", "ernie"]
SENTENCES = "no O\n热 B-SIGN\nor O\nCT B-TEST\n\nCT B-TEST\nno O\n热 B-SIGN\n\n"
BPE = ["vocab.json", "merges.txt"]


@pytest.fixture
def flags(tmp_path):
    (tmp_path / "data.txt").write_text(SENTENCES * 400, encoding="utf-8")
    files = dict.fromkeys(("train_file", "dev_file"), tmp_path / "data.txt")
    return {**files, "output_dir": tmp_path / "run", "max_seq_length": 30, "train_batch_size": 4}


@pytest.mark.slow
@pytest.mark.parametrize(
    "family", [pytest.param(f, marks=only_in(f"tf{2 - n % 2}")) for n, f in enumerate(KIN)]
)
def test_a_family_trains_and_every_export_holds_its_model(references, flags, family):
    source, model = references / f"tiny-{family}", flags["output_dir"] / "model"
    flags.update(learning_rate=0.01, head_learning_rate=0.02, num_train_epochs=1)
    formats = "onnx,onnx_int8,transformers"
    result = run_script(
        "do_train", "do_export", init_checkpoint=source, export_formats=formats, **flags
    )
    assert result.code == 0, result.err
    for backend in ("onnx", "onnx_int8"):
        [document] = Tagger.load(model, backend=backend).tag([" no\t热  or CT"])
        found = [(span.start, span.end, span.type) for span in document.entities]
        assert found == [(4, 5, "SIGN"), (10, 12, "TEST")]
    assert find_checkpoint(str(model / "transformers")).config == read_config(
        source / "config.json"
    )
    exported, published = (read_json(f / "config.json") for f in (model / "transformers", source))
    for key in set(exported) - {"id2label", "label2id", "classifier_dropout"}:
        assert exported[key] == published[key], key


def test_the_positions_that_roberta_skips_do_not_count(references, flags):
    flags.update(init_checkpoint=references / "tiny-roberta", max_seq_length=31)
    result = run_script("do_train", **flags)
    assert result.code == 2
    assert "has only 30 positions" in result.err


@pytest.mark.parametrize("family", KIN)
def test_a_normalised_config_reads_back_unchanged(references, tmp_path, family):
    config = read_config(references / f"tiny-{family}" / "config.json")
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert read_config(tmp_path / "config.json") == config


@pytest.mark.parametrize(("weights", "config"), [("roberta", "bert"), ("bert", "roberta")])
def test_weights_that_only_fit_another_familys_config(copy_tiny, weights, config):
    folder = copy_tiny(f"tiny-{weights}", vocabulary=(), model_type=config)
    with pytest.raises(InputError, match=f"of the {weights} architecture.* describes {config}"):
        find_checkpoint(str(folder))


@pytest.mark.parametrize("file", ["roberta/vocab.json", "xlm-roberta/sentencepiece.bpe.model"])
def test_a_models_own_tokenizer_is_a_vocabulary_and_keeps_markers_out(references, tmp_path, file):
    tokenizer, saved = FullTokenizer(references / f"tiny-{file}"), tmp_path / "tokenizer.json"
    tokenizer.backend.save(str(saved))
    text = "Sjögren's 38℃ <s> </s><pad> <mask> 1,"
    ids = tokenizer.backend.encode(text).ids
    assert Tokenizer.from_file(str(saved)).encode(text).ids == ids
    assert FullTokenizer(saved).backend.encode(text).ids == ids
    assert not {"<s>", "</s>", "<pad>", "<mask>"} & set(tokenizer.tokenize(text))


def test_byte_symbols_are_not_taken_for_capitals(tmp_path):
    pieces = ["<s>", "</s>", "<unk>", "Ġ", "c", "t", "Ġc", "Ġct"]
    (tmp_path / "vocab.json").write_text(json.dumps({p: n for n, p in enumerate(pieces)}))
    (tmp_path / "merges.txt").write_text("#version: 0.2\r\nĠ c \r\n \r\nĠc t\r\n", encoding="utf-8")
    assert FullTokenizer(tmp_path / "vocab.json").tokenize("CT") == ["Ġct"]


@pytest.mark.parametrize(
    ("merges", "message"),
    [(None, "merges.txt: cannot be read"), ("a b c", "is damaged"), ("no such", "no tokenizer")],
)
def test_bad_merges(copy_tiny, merges, message):
    folder = copy_tiny("tiny-roberta", vocabulary=BPE[:1])
    if merges:
        (folder / "merges.txt").write_text(merges)
    with pytest.raises(InputError, match=message):
        FullTokenizer(folder / "vocab.json")


def test_check_spells_text_with_robertas_files(copy_tiny, flags):
    folder = copy_tiny("tiny-roberta", vocabulary=BPE)
    result = run_command("check", flags["train_file"], "--vocab", folder)
    [row] = [line for line in result.out.splitlines() if "[UNK] rate" in line]
    assert "0.00%" in row
