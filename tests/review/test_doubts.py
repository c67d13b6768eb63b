"""The review's arithmetic, on emissions that the tests write."""

import numpy as np
import pytest

from spanwise import Document, Relation, Span
from spanwise.tasks.entities.decoder import Decoder
from spanwise.tasks.entities.lattices import TagLattice
from spanwise.tasks.entities.review.doubts import find_doubts, with_proposals
from spanwise.tasks.entities.review.ranking import rank_labelled, rank_unlabelled
from spanwise.tasks.entities.review.selection import without_repeats
from spanwise.text.labels import LabelSet
from spanwise.text.rules import END, TextRules

LABELS = LabelSet(["O", "B-A", "I-A", "B-B", "I-B"])


def lattice(document, believed, strength=5.0):
    """A model that favours each tag of the spans over units in `believed` by `strength`."""
    units, decoder = TextRules(END).units(document, "char"), Decoder(LABELS)
    emissions = np.eye(len(LABELS))[LABELS.encode(believed, len(units))] * strength
    return TagLattice(document, units, decoder.decode([emissions])[0], emissions, decoder)


@pytest.mark.parametrize(
    ("given", "kind"),
    [
        ([Span(2, 6, "B")], "type"),
        ([Span(2, 5, "A")], "boundary"),
        ([Span(2, 3, "A"), Span(4, 6, "A")], "boundary"),
        ([Span(1, 6, "B")], "boundary_and_type"),
        ([], "missing"),
        ([Span(0, 1, "B"), Span(2, 6, "A")], "extra"),
    ],
)
def test_each_kind_of_wrong_label_has_the_same_doubt_and_is_mended(given, kind):
    document = Document("无明左 膝部痛", tuple(given))
    findings = find_doubts(document, lattice(document, [Span(2, 5, "A")]))
    assert [(each.kind, each.strength) for each in findings] == [(kind, 5.0)]
    assert with_proposals(document, findings).entities == (Span(2, 6, "A"),)


@pytest.mark.parametrize(
    "given",
    [
        [Span(2, 4, "A")],
        [Span(0, 5, "B"), Span(2, 4, "A")],
        [Span(1, 4, "UNKNOWN")],
    ],
)
def test_agreement_nesting_and_unknown_types_raise_no_doubt(given):
    document = Document("无明左膝痛", tuple(given))
    assert find_doubts(document, lattice(document, [Span(2, 4, "A")])) == []


def test_unlabelled_text_is_ranked_by_doubt_and_keeps_the_likeliest_of_near_copies():
    note = "患者于三天前无明显诱因出现咳嗽咳痰伴有发热及胸闷气短"
    strengths = {
        "查体合作": 9.0,
        note: 2.0,
        f"{note}等": 1.0,
        "右肩活动受限": 4.0,
        "右肩 活动受限": 5.0,
    }
    ranked = rank_unlabelled(
        lattice(Document(text), [Span(0, 2, "A")], strength) for text, strength in strengths.items()
    )
    assert [each.text for each in ranked] == [f"{note}等", "右肩活动受限", "查体合作"]
    assert [each.meta["review"]["rank"] for each in ranked] == [1, 2, 3]
    assert without_repeats([note, " ", "查体合作", "头痛"], [f"{note}。等", "查体合作"]) == [3]
    assert without_repeats([]) == []


def test_an_entity_that_a_line_break_wraps_raises_no_doubt():
    document = Document("左膝\n痛", (Span(0, 4, "A"),))
    assert find_doubts(document, lattice(document, [Span(0, 2, "A")])) == []


def test_a_corrected_entity_keeps_its_facts_and_a_removed_one_takes_its_relations():
    extra, side = Span(0, 1, "B"), Span(2, 3, "B")
    pain = Span(3, 4, "A", attributes={"status": "negated"}, codes=("M25",))
    links = (Relation(side, pain, "side_of"), Relation(extra, pain, "cue_of"))
    document = Document("无明左膝痛", (extra, side, pain), relations=links)
    findings = find_doubts(document, lattice(document, [side, Span(3, 5, "A")]))
    [link] = with_proposals(document, findings).relations
    assert (link.type, link.head.text, link.tail.text) == ("side_of", "左", "膝痛")
    assert (link.tail.attributes, link.tail.codes) == ({"status": "negated"}, ("M25",))


def reviewed(*records):
    """Each is a text, the type of its first two characters, and the model's type for them."""
    lattices = [
        lattice(Document(text, (Span(0, 2, given),)), [Span(0, 2, believed)])
        for text, given, believed in records
    ]
    return [(each.text, each.meta["review"]["findings"]) for each in rank_labelled(lattices)]


def test_a_slip_that_the_model_has_learnt_is_shown_by_the_mentions_other_uses():
    slip, uses = ("左膝痛", "B", "B"), [("左膝肿", "A", "A"), ("左膝红", "A", "A")]
    [(text, [finding])] = reviewed(*uses, slip)
    assert (text, finding["kind"], finding["proposed"][0]["type"]) == ("左膝痛", "type", "A")
    assert reviewed(uses[0], uses[0], slip) == []  # A copy is no second use.
    assert reviewed(*uses, slip, ("左膝冷", "B", "B")) == []


def test_a_rare_disagreement_comes_before_the_models_habit_and_a_shared_label_last():
    shared = [("左膝肿", "A", "B"), ("左膝红", "A", "B")]
    order = [text for text, _ in reviewed(*shared, ("右肩痛", "A", "B"), ("咳嗽多", "B", "A"))]
    assert order == ["咳嗽多", "右肩痛", "左膝肿", "左膝红"]
