"""`--swap_mentions`: the copies keep their sentences, and their labels stay on the mentions."""

import random
import re

from spanwise import Document, Span
from spanwise.tasks.entities.swapping import swapped

LETTERS = {"SIGN": "咳嗽发热痛", "BODY": "头胸腹左右"}


def note(chance, number):
    text, spans = f"{number}😀", []
    for name in chance.choices(list(LETTERS), k=4):
        mention = "".join(chance.choices(LETTERS[name], k=chance.randint(1, 4)))
        spans.append(Span(len(text), len(text) + len(mention), name))
        text += mention + chance.choice(["，", " and ", "\n"])
    return Document(text, tuple(spans))


def frame(text):
    for name, letters in LETTERS.items():
        text = re.sub(f"[{letters}]+", name, text)
    return text


def test_only_mentions_change_and_each_keeps_its_type():
    chance = random.Random(0)
    notes = [note(chance, number) for number in range(30)]
    copies = list(swapped(notes, 3, seed=1))
    assert 60 < len(copies) <= 90 and copies == list(swapped(notes, 3, seed=1))
    assert {frame(each.text) for each in copies} <= {frame(each.text) for each in notes}
    for copy in copies:
        assert {(span.start, span.end, span.type) for span in copy.entities} == {
            (*found.span(), name)
            for name, letters in LETTERS.items()
            for found in re.finditer(f"[{letters}]+", copy.text)
        }
    known, met = ({s.text for each in some for s in each.entities} for some in (notes, copies))
    assert met - known


def test_an_inner_entity_travels_with_its_mention():
    notes = [
        Document("有左胸痛。", (Span(1, 4, "SIGN"), Span(1, 3, "BODY"))),
        Document("无腹胀吗", (Span(1, 3, "SIGN"), Span(1, 2, "BODY"))),
    ]
    found = {(each.text, *sorted(s.text for s in each.entities)) for each in swapped(notes, 40, 0)}
    assert found == {
        (before + whole + after, inner, whole)
        for before, after in ("有。", "无吗")
        for inner, whole in (("左胸", "左胸痛"), ("腹", "腹胀"))
    }
