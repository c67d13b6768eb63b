import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanwise.text.document import Span
from spanwise.text.schemes import (
    SCHEMES,
    Tag,
    TagStyle,
    decode_tags,
    encode_tags,
    infer_spelling,
    is_legal,
    refine_scheme,
)


def parse(line):
    return [TagStyle().parse(name) for name in line.split()]


@st.composite
def flat_spans(draw):
    spans, end = [], 0
    parts = st.tuples(st.integers(0, 2), st.integers(1, 3), st.sampled_from(["A", "lab-test"]))
    for gap, length, entity_type in draw(st.lists(parts, max_size=5)):
        spans.append(Span(end + gap, end + gap + length, entity_type))
        end += gap + length
    return spans, end + draw(st.integers(0, 1))


@given(flat_spans(), st.sampled_from(SCHEMES[1:]), st.booleans(), st.sampled_from("-_"))
def test_spans_survive_every_spelling_and_are_legal(example, scheme, suffix, separator):
    spans, length = example
    style = TagStyle(scheme, suffix, separator)
    names = [style.spell(tag) for tag in encode_tags(spans, length, scheme)]
    tags = [infer_spelling(names).parse(name) for name in names]
    assert decode_tags(tags) == spans
    assert all(is_legal(span, tags, scheme) for span in spans)


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("io", "I-A I-A I-A I-A"),
        ("iob1", "I-A I-A I-A B-A"),
        ("iob2", "B-A I-A I-A B-A"),
        ("bioes", "B-A I-A E-A S-A"),
        ("bmes", "B-A M-A E-A S-A"),
        ("bilou", "B-A I-A L-A U-A"),
    ],
)
def test_each_scheme_is_spelled_and_recognised(scheme, expected):
    tags = encode_tags([Span(0, 3, "A"), Span(3, 4, "A")], 4, scheme)
    assert " ".join(map(TagStyle(scheme).spell, tags)) == expected
    assert refine_scheme(infer_spelling(expected.split()).scheme, [parse(expected)]) == scheme


def test_one_entity_that_starts_with_b_makes_the_corpus_iob2():
    assert refine_scheme("iob2", [parse("I-A B-A"), parse("O B-A")]) == "iob2"


@pytest.mark.parametrize(
    ("scheme", "line", "legal"),
    [
        ("iob2", "O I-A I-A", [False]),
        ("iob2", "B-A I-B", [True, False]),
        ("iob2", "B-A E-A", [False]),
        ("iob1", "O B-A", [False]),
        ("bioes", "B-A I-A O E-A S-A", [False, False, True]),
        ("bioes", "B-A B-A E-A", [False, True]),
    ],
)
def test_illegal_sequences(scheme, line, legal):
    tags = parse(line)
    assert [is_legal(span, tags, scheme) for span in decode_tags(tags)] == legal


@given(st.sampled_from(["iob2", "bioes"]), st.data())
def test_legal_spans_are_those_of_seqevals_strict_mode(scheme, data):
    seqeval = pytest.importorskip("seqeval.scheme")
    roles = "BI" if scheme == "iob2" else "BIES"
    choices = [Tag("O", ""), *(Tag(role, name) for role in roles for name in "XY")]
    tags = data.draw(st.lists(st.sampled_from(choices), max_size=8))
    names = [TagStyle(scheme).spell(tag) for tag in tags]
    found = seqeval.Tokens(names, seqeval.IOB2 if scheme == "iob2" else seqeval.IOBES).entities
    legal = [span for span in decode_tags(tags) if is_legal(span, tags, scheme)]
    assert legal == [Span(entity.start, entity.end, entity.tag) for entity in found]
