from pathlib import Path

import pytest

from spanwise import InputError, Span
from spanwise.text.labels import LabelSet, parse_label_file
from spanwise.text.schemes import TagStyle

PATH = Path("labels.txt")


def test_a_json_map_keeps_its_ids_and_pad_is_the_padding_label():
    labels = parse_label_file('{"O": 1, "I-X": 3, "<pad>": 0, "B-X": 2}', PATH)
    assert labels.names == ["[Padding]", "O", "B-X", "I-X", "[CLS]", "[SEP]"]
    assert labels.encode([Span(1, 3, "X")], 4) == [1, 2, 3, 1]


def test_a_label_per_line_gains_what_it_lacks():
    labels = parse_label_file("[CLS]\r\nX-B\r\n\r\n", PATH)
    assert labels.names == ["[CLS]", "X-B", "X-I", "O", "[SEP]", "[Padding]"]


def test_the_labels_of_a_corpus_are_sorted_and_spelled_as_it_spells_them():
    labels = LabelSet.for_types({"b", "a"}, "bio", TagStyle("bmes", True, "_"))
    assert labels.names[:5] == ["a_B", "a_I", "b_B", "b_I", "O"]
    assert len(LabelSet.for_types("a", "bioes", TagStyle())) == 8


@pytest.mark.parametrize("types", [["S"], ["B", "I"], ["E-B", "M"], ["lab test", "疾病"]])
@pytest.mark.parametrize("suffix", [False, True])
@pytest.mark.parametrize("scheme", ["bio", "bioes"])
def test_awkward_type_names_survive(types, suffix, scheme):
    assert LabelSet(LabelSet.for_types(types, scheme, TagStyle(suffix=suffix)).names).types == types


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("O\nB-X\nB-X", "twice"),
        ("O\nDRUG", "not a tag"),
        ("O", "no entity type"),
        ('{"O": 0, "B-X": 2}', "ids"),
        ('{"O": 0,\n}', "broken JSON"),
    ],
)
def test_a_bad_label_file_is_named(text, cause):
    with pytest.raises(InputError, match=f"labels.txt.*{cause}"):
        parse_label_file(text, PATH)
