"""What teachers' answers become before any model learns them."""

import random
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from spanwise import Document, Span
from spanwise.tasks.entities.task import Entities
from spanwise.tasks.entities.unknown import unknown_units
from spanwise.training.weak.partial import Partial
from spanwise.training.weak.teachers import combined, consistent, outranked, with_abbreviations


def note(marked, score=None):
    """`[fever:S]` is a mention of type S, which is also the default."""
    text, spans = "", []
    for bare, mention, name in re.findall(r"([^[]*)(?:\[([^:\]]+):?(\w*)\])?", marked):
        text += bare + mention
        if mention:
            spans.append(Span(len(text) - len(mention), len(text), name or "S", score=score))
    return Document(text, tuple(spans))


def unknown(document):
    return [document.text[start:end] for start, end in document.unknown]


@pytest.mark.parametrize(
    ("answers", "kept", "doubted"),
    [
        (["[a] b c", "a b [c]"], "[a] b [c]", []),
        (["[a] b", "[a b]"], "[a b]", ["a"]),
        (["[a] b", "[a b]", "[a] b"], "[a] b", ["a b"]),
        (["[a:X] b", "[a:Y] b"], "[a:X] b", ["a"]),
    ],
)
def test_most_teachers_win_then_the_longest_then_the_first(answers, kept, doubted):
    found = combined(list(map(note, answers)))
    assert (found.entities, unknown(found)) == (note(kept).entities, doubted)


def test_one_teachers_mentions_may_nest_and_a_doubtful_one_is_unknown():
    nested = Document("a b", (Span(0, 1, "X"), Span(0, 3, "Y")))
    assert combined([nested, note("a [b]")]).entities == nested.entities
    assert unknown(combined([note("[a] b", score=0.3)])) == ["a"]


def test_true_notes_outrank_the_teacher_on_each_string_that_they_hold():
    true = [note("[rash] and cold hands, [aspirin:D], [chest pain]")]
    answers = [note("rash and [cold] hands, [aspirin], chest [pain]")]
    [found] = outranked([note("rash, [cold], [aspirin], [pain], [CT:T]")], true, answers)
    assert found.entities == note("[rash], cold, [aspirin:D], [pain], [CT:T]").entities


def test_a_sheets_repeats_say_nothing_against_a_string():
    row = replace(note("[liver], liver, liver"), unknown=((7, 12), (14, 19)))
    [found] = outranked([note("the [liver]")], [row], [note("[liver], [liver], [liver]")])
    assert found.entities == note("the [liver]").entities


def test_a_language_models_odd_answers_are_unknown():
    notes = ["[fever] now"] * 3 + ["fever [now]"]
    *usual, odd = consistent(list(map(note, notes)))
    assert [each.entities for each in usual] == [note("[fever] now").entities] * 3
    assert (odd.entities, unknown(odd)) == ((), ["fever", "now"])


def test_a_defined_abbreviation_is_a_mention_in_every_text():
    notes = ["[Wilson disease] (WD) and [Pick disease] ([PD])", "WD, [PD], wd, the [HFE] gene"]
    found = with_abbreviations(list(map(note, notes)))[1]
    assert [span.text for span in found.entities] == ["WD", "PD"]


def test_notes_that_define_few_abbreviations_lose_none():
    notes = [note("[Wilson disease] (WD)"), note("[COPD] and [CHF]")]
    assert with_abbreviations(notes)[1] == notes[1]


def test_a_part_of_a_longer_entity_gives_way_to_a_whole_term():
    whole = ["[左肺]", "[左肾]", "[左肝]", "[左肺上叶]", "[左肾上极]", "[肺]", "[胃]"]
    notes = [note(f"今日查{each}正常") for each in whole + ["左[肺]"] * 6 + ["左脾"] * 3]
    partial, chance = Partial(notes, [], "char"), random.Random(0)
    copies = [each for _ in range(10) for each in partial.copy(chance)]
    terms = {each.strip("[]") for each in whole}
    assert {span.text for each in copies for span in each.entities} == terms
    assert all(each.text[3:-2] in terms for each in copies if each.entities)
    hidden = Counter(text for each in copies if not each.entities for text in unknown(each))
    assert hidden["左"] > 30 / 2 and hidden["今"] < hidden["左"] / 4


def test_common_terms_that_are_in_no_longer_one_stay_apart():
    rare = [note("查[左肺][左肾][左肝]"), note("左" * 9)]
    notes = [note("见[腹部][压痛]")] * 50 + rare
    copy = list(Partial(notes, [], "char").copy(random.Random(0)))
    assert [len(each.entities) for each in copy[:50]] == [2] * 50


def test_a_rare_type_is_not_swapped_away():
    notes = [note("查[左肺][左肾][左肝]"), note("查[左:T]左[肺]"), note("左左左")]
    copy = Partial(notes, [], "char").copy(random.Random(0))
    assert {span.type for each in copy for span in each.entities} == {"S", "T"}


def test_an_entity_wins_over_an_unknown_stretch_and_scores_ignore_the_rest():
    gold = Document("ab cd ef gh", (Span(0, 2, "S"),), unknown=((0, 4), (6, 8)))
    words = [(0, 2), (3, 5), (6, 8), (9, 11)]
    np.testing.assert_array_equal(unknown_units(gold, words), [False, True, True, False])
    found = gold.with_entities(Span(*each, "S") for each in [(0, 2), (6, 8), (9, 11)])
    counts = Entities(["B-S"]).score([gold], [found]).micro
    assert (counts.gold, counts.found, counts.correct) == (1, 2, 1)
