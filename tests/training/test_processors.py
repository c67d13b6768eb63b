"""The names that users of the first recipe know."""

import pytest
from support import DATA

import processors
from processors import InputExample, convert_example, convert_single_example
from spanwise import InputError
from tokenization import FullTokenizer

LABELS = processors.Sequence_Labeling_Processor().get_labels()


@pytest.fixture(scope="module")
def tokenizer(checkpoint):
    return FullTokenizer(checkpoint.parent / "vocab.txt")


def names(features):
    return [LABELS[index] for index in features.label_ids]


def test_the_fourteen_labels():
    assert " ".join(LABELS) == (
        "TREATMENT-I TREATMENT-B BODY-B BODY-I SIGNS-I SIGNS-B CHECK-B CHECK-I DISEASE-I "
        "DISEASE-B O [CLS] [SEP] [Padding]"
    )


def test_examples_are_the_files_lines():
    processor = processors.Sequence_Labeling_Processor()
    examples = processor.get_train_examples(DATA)
    assert [example.guid for example in examples[:2]] == ["train-0", "train-1"]
    for attribute, name in (("text_token", "token_data.txt"), ("token_label", "label_data.txt")):
        lines = (DATA / "train" / name).read_text(encoding="utf-8").splitlines()
        assert [getattr(example, attribute) for example in examples] == lines
    assert processor.get_dev_examples(str(DATA))[0].guid == "dev-0"
    assert processor.get_test_examples(DATA)[3].guid == "test-3"


def test_one_window(tokenizer, capsys):
    example = InputExample("train-0", "左 膝 100mg 𠮷", "BODY-B BODY-I O SIGNS-B")
    features = convert_single_example(0, example, LABELS, 12, tokenizer)
    pieces = " ".join(tokenizer.convert_ids_to_tokens(features.input_ids))
    assert pieces == "[CLS] 左 膝 1 ##0 ##0 ##m ##g [UNK] [SEP] [PAD] [PAD]"
    filler = ["[Padding]"] * 2
    expected = ["[CLS]", "BODY-B", "BODY-I", "O", *filler, *filler, "SIGNS-B", "[SEP]", *filler]
    assert names(features) == expected
    assert (features.input_mask, features.segment_ids) == ([1] * 10 + [0] * 2, [0] * 12)
    assert "膝" not in capsys.readouterr().err
    convert_single_example(0, example, LABELS, 12, tokenizer, log_text=True)
    assert "膝/BODY-I" in capsys.readouterr().err


def test_a_long_example_is_never_truncated(tokenizer):
    tags = ["O"] * 13 + ["DISEASE-B", "DISEASE-I", "DISEASE-I"] + ["O"] * 30
    tags += ["DISEASE-B", "DISEASE-I"]
    example = InputExample("x", list("无" * 13 + "糖尿病" + "无" * 30 + "哮喘"), tags)
    with pytest.raises(InputError, match="convert_example"):
        convert_single_example(9, example, LABELS, 16, tokenizer)
    windows = convert_example(9, example, LABELS, 16, tokenizer)
    assert [name for each in windows for name in names(each) if name[0] != "["] == tags


def test_an_entity_longer_than_the_window_leaves_legal_tags_in_each(tokenizer):
    example = InputExample("x", ["痛"] * 6, ["SIGNS-B"] + ["SIGNS-I"] * 5)
    windows = convert_example(9, example, LABELS, 6, tokenizer)
    assert [names(each)[1] for each in windows] == ["SIGNS-B", "SIGNS-B"]


def test_an_edit_to_a_read_example_counts(tokenizer):
    example = processors.Sequence_Labeling_Processor().get_dev_examples(DATA)[0]
    example.text_token, example.token_label = "胸", "BODY-B"
    features = convert_single_example(9, example, LABELS, 4, tokenizer)
    assert names(features) == ["[CLS]", "BODY-B", "[SEP]", "[Padding]"]


@pytest.mark.parametrize(
    ("tags", "cause"), [("O", "2 tokens but 1"), ("O X", "unknown tag"), ("O DRUG-B", "'DRUG'")]
)
def test_a_bad_example_is_named(tokenizer, tags, cause):
    with pytest.raises(InputError, match=cause):
        convert_single_example(9, InputExample("train-7", "无 痛", tags), LABELS, 8, tokenizer)
