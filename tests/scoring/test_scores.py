import io
import json
from itertools import combinations, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanwise.errors import InputError
from spanwise.scoring import print_scores, score_documents, seen_index
from spanwise.text.document import Document, Span

TEXT = "abcdefghijkl"

spans = st.builds(
    lambda start, length, name: Span(start, start + length, name),
    st.integers(0, 7),
    st.integers(1, 4),
    st.sampled_from("AB"),
)
span_sets = st.sets(spans, max_size=5)


def document(*entities, text=TEXT):
    return Document(text, tuple(Span(*entity) for entity in entities))


def score(gold, predicted):
    return score_documents([Document(TEXT, tuple(gold))], [Document(TEXT, tuple(predicted))])


def printed(scores):
    stream = io.StringIO()
    print_scores(scores, stream)
    return stream.getvalue()


def overlap(one, other):
    return one.start < other.end and other.start < one.end


def test_one_unit_short_scores_zero_but_overlaps():
    scores = score([Span(0, 4, "A")], [Span(0, 3, "A")])
    assert (scores.f1, scores.overlap.f1) == (0, 1)


@pytest.mark.parametrize(
    "predicted, kinds",
    [
        ([(2, 5, "A")], {}),
        ([(2, 4, "A")], {"boundary": 1}),
        ([(2, 5, "B")], {"type": 1}),
        ([(4, 7, "B")], {"boundary_and_type": 1}),
        ([], {"missed": 1}),
        ([(5, 7, "A")], {"missed": 1, "spurious": 1}),
        ([(2, 3, "A"), (3, 5, "A")], {"boundary": 1, "spurious": 1}),
    ],
)
def test_error_kinds(predicted, kinds):
    errors = score_documents([document((2, 5, "A"))], [document(*predicted)]).errors
    assert {kind: count for kind, count in errors.items() if count} == kinds


@given(span_sets, span_sets)
def test_every_entity_has_one_outcome(gold, predicted):
    scores = score(gold, predicted)
    errors, correct = scores.errors, len(gold & predicted)
    paired = correct + errors["boundary"] + errors["type"] + errors["boundary_and_type"]
    assert scores.micro.correct == correct
    assert paired + errors["missed"] == len(gold) == scores.micro.gold
    assert paired + errors["spurious"] == len(predicted) == scores.micro.found
    for name, counts in scores.per_type.items():
        assert counts.gold == sum(n for (row, _), n in scores.confusion.items() if row == name)
        assert counts.found == sum(n for (_, got), n in scores.confusion.items() if got == name)


@settings(max_examples=60)
@given(span_sets, span_sets)
def test_boundary_errors_are_as_many_pairs_as_can_be_made(gold, predicted):
    few, many = sorted([gold - predicted, predicted - gold], key=len)
    most = max(
        sum(one.type == other.type and overlap(one, other) for one, other in zip(few, chosen))
        for chosen in permutations(many, len(few))
    )
    assert score(gold, predicted).errors["boundary"] == most


@given(span_sets)
def test_unreachable_gold_is_what_the_best_flat_tagger_misses(gold):
    best = max(
        size
        for size in range(len(gold) + 1)
        for kept in combinations(gold, size)
        if not any(overlap(*pair) for pair in combinations(kept, 2))
    )
    assert score(gold, []).unreachable == len(gold) - best


def test_one_long_prediction_earns_one_overlap():
    assert score([Span(0, 2, "A"), Span(4, 6, "A")], [Span(0, 12, "A")]).overlap.recall == 0.5


def test_nested_gold_and_an_untrained_type_count_as_missed():
    scores = score([Span(0, 4, "A"), Span(0, 2, "A"), Span(6, 8, "NEW")], [Span(0, 4, "A")])
    assert (scores.recall, scores.errors["missed"]) == (1 / 3, 2)
    assert (scores.per_type["NEW"].gold, scores.per_type["NEW"].f1) == (1, 0)
    assert "at most 66.67" in printed(scores)


def test_an_entity_listed_twice_counts_once_and_is_reported():
    scores = score([Span(0, 2, "A")], [Span(0, 2, "A")] * 2)
    assert (scores.f1, scores.repeated) == (1, 1)
    assert "counted once: 1" in printed(scores)


@pytest.mark.parametrize("count", [1, 9, 101])
def test_every_record_is_scored(count):
    gold = [document((0, 2, "A"))] * count
    assert score_documents(gold, [*gold[1:], document()]).recall == (count - 1) / count


@pytest.mark.parametrize("gold", [[], [Document("")], [document()]])
def test_no_entities_score_zero(gold):
    scores = score_documents(gold, gold, train=[])
    assert scores.f1 == scores.macro["f1"] == scores.to_dict()["unseen_sentences"]["f1"] == 0
    assert "micro mean" in printed(scores)


def test_unequal_lengths_are_refused():
    with pytest.raises(InputError, match="2 gold records but 1 predicted"):
        score_documents([document(), document()], [document()])


def test_the_confusion_table_cannot_mistake_a_type_for_no_entity():
    result = score([Span(0, 2, "missed"), Span(4, 6, "A")], [Span(4, 6, "missed")]).to_dict()
    assert result["confusion"] == {
        "gold_to_predicted": {"A": {"missed": 1}, "missed": {}},
        "missed": {"A": 0, "missed": 1},
        "spurious": {"A": 0, "missed": 0},
    }


def test_unseen_scores_go_by_sentence_and_mention_and_survive_json():
    train = [document((0, 2, "S"), text="头痛三天。")]
    text = "头\n痛三天。头痛伴咳嗽。"
    gold = [document((0, 3, "S"), (6, 8, "S"), (9, 11, "S"), text=text)]
    predicted = [document((0, 3, "S"), (6, 8, "S"), text=text)]
    stored = json.dumps(seen_index(train), ensure_ascii=False)
    result = score_documents(gold, predicted, json.loads(stored)).to_dict()
    assert stored.isascii()
    assert result == score_documents(gold, predicted, train).to_dict()
    sentences, mentions = result["unseen_sentences"], result["unseen_mentions"]
    assert (sentences["sentences"], sentences["all_sentences"]) == (1, 2)
    assert (sentences["gold"], sentences["correct"]) == (2, 1)
    assert (mentions["gold"], mentions["found"]) == (1, 0)


def test_type_names_are_printed_whole_and_as_text_on_a_narrow_screen(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    names = ["[/bold]", ":pill:", "long name " * 20 + "end", "\x1b[2J"]
    output = printed(score([Span(at, at + 1, name) for at, name in enumerate(names)], []))
    assert all(name in output for name in names[:3])
    assert "\x1b" not in output and "\\x1b[2J" in output


def test_tables_print_to_a_stream_that_only_takes_ascii():
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    print_scores(score([Span(0, 1, "药")], []), stream)
    assert b"\\u836f" in stream.buffer.getvalue()


def test_many_types_give_a_list_of_confusions_in_place_of_a_grid():
    gold = [document((0, 1, f"T{number}")) for number in range(30)]
    assert "Commonest confusions: 20 of 30" in printed(score_documents(gold, gold[::-1]))
