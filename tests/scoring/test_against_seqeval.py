"""Tags go through our readers and scores, and straight to seqeval."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2, IOBES

from spanwise.formats import ReadOptions, read_conlleval
from spanwise.scoring import score_documents
from spanwise.text.document import Span
from spanwise.text.schemes import TagStyle, encode_tags


def tag_pairs(letters):
    """Sentences of (gold, predicted) tags, legal or not, that agree more often than by chance."""
    tag = st.sampled_from(["O", *(f"{letter}-{name}" for letter in letters for name in "XY")])
    pair = st.one_of(st.tuples(tag, tag), tag.map(lambda name: (name, name)))
    return st.lists(st.lists(pair, min_size=1, max_size=8), min_size=1, max_size=4)


def our_scores(sentences, **options):
    text = "\n".join("".join(f"word {g} {p}\n" for g, p in pairs) for pairs in sentences)
    gold, predicted = read_conlleval(io.BytesIO(text.encode()), ReadOptions(**options))
    return score_documents(gold.documents, predicted.documents).to_dict()


@pytest.mark.parametrize(
    "letters, ours, theirs",
    [
        ("BI", {}, {}),
        ("BIES", {}, {}),
        ("BI", {"repair": "discard", "scheme": "iob2"}, {"mode": "strict", "scheme": IOB2}),
        ("BIES", {"repair": "discard", "scheme": "bioes"}, {"mode": "strict", "scheme": IOBES}),
    ],
)
@settings(max_examples=60)
@given(data=st.data())
def test_scores_equal_seqevals(letters, ours, theirs, data):
    # seqeval cannot score input with no entity, so there always is one.
    single = "S-X" if "S" in letters else "B-X"
    sentences = [*data.draw(tag_pairs(letters)), [(single, single)]]
    gold, predicted = ([[pair[side] for pair in pairs] for pairs in sentences] for side in (0, 1))
    report = classification_report(gold, predicted, output_dict=True, zero_division=0, **theirs)
    result = our_scores(sentences, **ours)
    rows = {**result["per_type"], "micro avg": result, "macro avg": result["macro"]}
    assert set(report) - {"weighted avg"} == set(rows)
    for name, row in rows.items():
        expected = [report[name][key] for key in ("precision", "recall", "f1-score")]
        assert [row["precision"], row["recall"], row["f1"]] == pytest.approx(expected)
        assert row.get("gold", result["gold"]) == report[name]["support"]


@pytest.mark.parametrize("repair", ["conlleval", "discard", "none"])
@pytest.mark.parametrize("suffix", [False, True])
@pytest.mark.parametrize("scheme", ["iob1", "iob2", "bioes", "bmes", "bilou"])
def test_the_same_spans_score_the_same_in_every_scheme(scheme, suffix, repair):
    gold = [Span(0, 3, "X"), Span(3, 4, "X"), Span(5, 7, "Y"), Span(8, 9, "Y")]
    predicted = [Span(0, 3, "X"), Span(3, 4, "X"), Span(5, 6, "Y")]
    spell = TagStyle(scheme, suffix).spell
    columns = [map(spell, encode_tags(spans, 9, scheme)) for spans in (gold, predicted)]
    result = our_scores([list(zip(*columns))], repair=repair)
    assert (result["gold"], result["found"], result["correct"]) == (4, 3, 2)
