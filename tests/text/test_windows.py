"""Units, pieces and windows: every unit gets one tag, whatever its pieces or its length."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write_vocabulary

from spanwise import Document, Span
from spanwise.text.pieces import PieceMap
from spanwise.text.sentences import split_sentences
from spanwise.text.units import align_entities, find_units, infer_units
from spanwise.text.windows import SplitDocument
from tokenization import FullTokenizer

texts = st.text(alphabet="胸痛无。，ab7. \n\u3000\u200b\u0301약😷", max_size=90)


@pytest.fixture(scope="module")
def piece_map(tmp_path_factory):
    path = tmp_path_factory.mktemp("vocabulary") / "vocab.txt"
    write_vocabulary(path)
    return PieceMap(FullTokenizer(path).backend)


@given(text=texts, kind=st.sampled_from(["char", "word"]), length=st.integers(4, 40))
def test_windows_fit_and_answer_for_each_unit_once(piece_map, text, kind, length):
    split = SplitDocument(Document(text), piece_map, kind, length)
    assert "".join(text[start:end] for start, end in split.units) == "".join(text.split())
    for windows in (split.training_windows(), split.prediction_windows):
        assert [unit for window in windows for unit in window.kept] == [*range(len(split.units))]
        for window in windows:
            assert len(window.input_ids) <= length
            assert set(window.kept) <= set(window.units)
            ends = [*window.first_pieces[1:], len(window.input_ids) - 1]
            for unit, start, end in zip(window.units, window.first_pieces, ends):
                assert tuple(window.input_ids[start:end]) == split.pieces[unit] != ()


@given(sizes=st.lists(st.integers(1, 14), max_size=12))
def test_training_windows_cut_no_entity_that_fits(piece_map, sizes):
    spans = [Span(sum(sizes[:i]), sum(sizes[: i + 1]), "X") for i in range(len(sizes))]
    split = SplitDocument(Document("痛" * sum(sizes)), piece_map, "char", 16)
    cuts = {window.units.start for window in split.training_windows(spans)}
    assert cuts <= {span.start for span in spans}


def test_cuts_prefer_sentence_ends_and_a_thin_overlap_is_only_inside_one(piece_map):
    text = "胸痛，无咳嗽。" * 6
    split = SplitDocument(Document(text), piece_map, "char", 20)
    assert [len(window.units) for window in split.training_windows()] == [14, 14, 14]
    whole, endless = (
        SplitDocument(Document(each), piece_map, "char", 20, True) for each in (text, "胸痛" * 12)
    )
    assert all(window.units == window.kept for window in whole.prediction_windows)
    for first, second, *_ in (split.prediction_windows, endless.prediction_windows):
        assert first.units.stop > first.kept.stop == second.kept.start > second.units.start


@pytest.mark.parametrize("invisible", "\u200b\ufeff\u00ad\ufffd\ufe0f\u0301\ud83d")
def test_a_unit_with_no_piece_is_unknown_and_its_entity_survives(piece_map, invisible):
    split = SplitDocument(Document(f"胸{invisible}痛"), piece_map, "char", 16)
    assert split.pieces[1] == (piece_map.unk_id,)
    assert align_entities([Span(0, 3, "SIGNS")], split.units).spans == [Span(0, 3, "SIGNS")]


def test_a_marker_in_the_text_is_ordinary_text(piece_map):
    document = Document("[SEP] [CLS]", tokens=((0, 5), (6, 11)))
    [window] = SplitDocument(document, piece_map, "word", 32).training_windows()
    assert not {piece_map.cls_id, piece_map.sep_id} & set(window.input_ids[1:-1])


def test_a_word_wider_than_the_window_keeps_its_tag_and_is_counted(piece_map):
    split = SplitDocument(Document("a " + "b" * 20 + " c"), piece_map, "word", 16)
    assert split.oversized_units == 1
    assert sum(len(window.kept) for window in split.prediction_windows) == 3


def test_words_of_raw_text():
    text = "Cafe\u0301 7.2% IL_6 口服100mg"
    words = [text[start:end] for start, end in find_units(Document(text), "word")]
    assert words == ["Cafe\u0301", "7", ".", "2", "%", "IL", "_", "6", "口", "服", "100mg"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("复查 CT 及 MRI 未见异常", "char"),
        ("Took aspirin (阿司匹林) twice a day for a week", "word"),
    ],
)
def test_units_are_inferred_from_raw_text(text, kind):
    assert infer_units([Document(text)]) == kind


@given(st.permutations([Span(0, 2, "A"), Span(1, 5, "B"), Span(1, 5, "A"), Span(4, 6, "C")]))
def test_flattening_keeps_the_longest_in_any_order(entities):
    alignment = align_entities(entities, [(index, index + 1) for index in range(6)])
    assert alignment.spans == [Span(1, 5, "A")]
    assert len(alignment.overlapped) == 3


def test_sentences_do_not_end_at_a_wrapped_line_or_in_a_number():
    text = "患糖尿\n病，占 9. 0%。 He left. She stayed.\n\n完"
    sentences = [text[start:end] for start, end in split_sentences(text)]
    assert sentences == ["患糖尿\n病，占 9. 0%。", "He left.", "She stayed.", "完"]
