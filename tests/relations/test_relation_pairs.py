"""Which pairs are weighed, what is said of them, and the two scorers, against brute force."""

import math
import random
import re

import numpy as np
import pytest
from support import write_vocabulary

import tokenization
from spanwise import Document, Relation, Span
from spanwise.compat import tf
from spanwise.layers.packing import UnitLayout
from spanwise.tasks.relations import candidates, clues, scorer
from spanwise.tasks.relations.candidates import Link, Places, learn_links, weighed_relations
from spanwise.tasks.relations.pairing import Pairing
from spanwise.tasks.relations.task import Relations
from spanwise.tasks.task import Batch, UnitScores
from spanwise.text.windows import SplitDocument

LINKS = [Link("A", "A", 6, ["r"]), Link("A", "B", 40, ["r", "s"]), Link("C", "A", 90, ["s"])]
LABELS = ["r", "s"]


@pytest.fixture(scope="module")
def piece_map(tmp_path_factory):
    path = tmp_path_factory.mktemp("relations") / "vocab.txt"
    write_vocabulary(path)
    return tokenization.FullTokenizer(path).piece_map


def tangle(seed, length=150):
    """Entities that nest, cross, repeat, or are white space, with relations at random."""
    chance = random.Random(seed)
    text = "".join(chance.choices("咳嗽痛ab1，。(）  \n", k=length))
    starts = [chance.randrange(length) for _ in range(chance.choice([1, 5, 30, 70]))]
    spans = [
        Span(start, min(start + chance.choice([1, 1, 2, 5, 30]), length), chance.choice("AABCD"))
        for start in starts + starts[:5]
    ]
    relations = {Relation(*chance.choices(spans, k=2), chance.choice(LABELS)) for _ in range(300)}
    return Document(text, spans, relations=tuple(relations))


def gap(one, other):
    return max(one.start - other.end, other.start - one.end)


def plain_pairs(document):
    spans = document.entities
    return [
        (h, t, number)
        for h, head in enumerate(spans)
        for t, tail in enumerate(spans)
        for number, link in enumerate(LINKS)
        if h != t and (head.type, tail.type) == link[:2] and gap(head, tail) <= link.reach
        if sum(s.type == tail.type for s in spans[min(h, t) + 1 : max(h, t)])
        < candidates.MOST_TAILS
    ]


def task_with(sight, seed=0):
    state = {"links": [link._asdict() for link in LINKS], "sight": sight}
    for name, shape in scorer.weight_shapes(len(LINKS), len(LABELS)).items():
        seed += 1
        state[name] = (np.random.RandomState(seed).randn(*shape) * 0.1).tolist()
    return Relations(LABELS, state)


@pytest.mark.parametrize("seed", range(12))
def test_the_pairs_are_those_of_a_plain_search(seed, monkeypatch):
    monkeypatch.setattr(candidates, "_HEADS_AT_ONCE", 7)
    document = tangle(seed)
    spans, expected = document.entities, plain_pairs(document)
    assert [p for pairs in Places(document).all_pairs(LINKS) for p in pairs.listed()] == expected
    possible = {
        Relation(spans[h], spans[t], n) for h, t, link in expected for n in LINKS[link].types
    }
    assert weighed_relations(document, LINKS) == possible & set(document.relations)


def test_a_pile_of_entities_gives_each_a_bounded_number_of_pairs():
    document = Document("咳" * 9, [Span(0, 1, name) for name in "AB" * 3000])
    heads = np.concatenate([pairs.heads for pairs in Places(document).all_pairs(LINKS)])
    assert 0 < np.bincount(heads).max() <= candidates.most_pairs_of_a_head(LINKS)


def test_a_stray_label_widens_nothing():
    spans = [
        Span(block * 50 + offset, block * 50 + offset + 1, name)
        for block in range(60)
        for offset, name in ((0, "DRUG"), (12, "DOSE"), (16, "SIGN"))
    ]
    usual = [Relation(dose, drug, "of") for drug, dose in zip(spans[::3], spans[1::3])]
    strays = [Relation(spans[1], spans[27], "of"), Relation(spans[2], spans[30], "of")]
    document = Document("x" * 3000, spans, relations=(*usual, *strays))
    [link] = learn_links([document])
    assert (link.head, link.tail, link.types) == ("DOSE", "DRUG", ["of"])
    assert 11 <= link.reach < 37  # The next drug is that far.
    assert weighed_relations(document, [link]) == set(usual)


@pytest.mark.parametrize("seed", range(8))
def test_the_clues_are_those_of_a_plain_reading(seed):
    document = tangle(seed)
    spans, text, places = document.entities, document.text, Places(document)
    words = ["".join(span.text.split()) for span in spans]
    ends = {
        pattern: [found.end() for found in re.finditer(pattern, text)]
        for pattern in (clues.SENTENCE_END, *clues._MARKS, "[(]", "）")
    }

    def marks(pattern, *two):
        return sum(spans[min(two)].end < end <= spans[max(two)].start for end in ends[pattern])

    def count(number):
        return sum(number >= edge for edge in clues._COUNTS)

    def far(one, other):
        return sum(gap(spans[one], spans[other]) >= edge for edge in clues._GAPS)

    def rivals(one, other):
        alike = [at for at, span in enumerate(spans) if span.type == spans[other].type]
        for side in ([at for at in alike if at < one][-1:], [at for at in alike if at > one][:1]):
            if not side:
                yield from (len(clues._GAPS), 9)
                continue
            yield far(one, side[0])
            sameness = 2 if side[0] == other else words[side[0]] == words[other]
            yield 3 * min(marks(clues.SENTENCE_END, one, side[0]), 2) + sameness

    def holds(outer, inner):
        return spans[outer].start <= spans[inner].start and spans[inner].end <= spans[outer].end

    for pairs in places.all_pairs(LINKS):
        found = clues.Clues(document, places).of(pairs) - np.cumsum([0, *clues._SIZES[:-1]])
        assert ((found >= 0) & (found < clues._SIZES)).all()
        for (h, t, _), row in list(zip(pairs.listed(), found.tolist()))[::5]:
            between = range(min(h, t) + 1, max(h, t))
            tails = sorted(pairs.tails[pairs.heads == h], key=lambda at: gap(spans[h], spans[at]))
            of_type = [sum(spans[at].type == spans[e].type for at in between) for e in (h, t)]
            alike = [sum(words[at] == words[end] for at in between) for end in (h, t)]
            directed = [far(h, t), *map(count, [marks(clues.SENTENCE_END, h, t), *of_type])]
            assert row == [
                *(2 * each + (h < t) for each in directed),
                *map(count, [tails.index(t), len(tails), len(between), *alike]),
                *(count(marks(pattern, h, t)) for pattern in clues._MARKS),
                1 + np.sign(marks("[(]", h, t) - marks("）", h, t)),
                2 * holds(h, t) + holds(t, h),
                *rivals(h, t),
                *rivals(t, h),
            ]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("units", "length"), [("char", 4), ("char", 32), ("word", 12)])
def test_training_meets_every_pair_once(piece_map, seed, units, length):
    document = tangle(seed)
    split = SplitDocument(document, piece_map, units, length)
    met = []
    pairing = Pairing(document, split.units, LINKS, length // 2)
    for window, pairs, inputs in pairing.by_window(split, 48):
        assert 2 < len(window.input_ids) <= length
        assert len(pairs.heads) <= 48
        assert 0 <= inputs.starts.min() <= inputs.stops.max() <= len(window.units)
        met += pairs.listed()
    assert met == plain_pairs(document)


def test_a_near_pair_is_read_whole_wherever_it_lies(piece_map):
    spans = [Span(at, at + 1, "AB"[at % 4 // 2]) for at in range(0, 300, 2)]
    relations = [Relation(a, b, "s") for a, b in zip(spans[::2], spans[3::2])]
    split = SplitDocument(Document("咳" * 300, spans, relations=relations), piece_map, "char", 32)
    taught = []
    for window, _, (described, answers) in task_with(16).lessons(split):
        for row in described[answers[:, 1] > 0]:
            head, tail, between = np.stack([row[2:5], row[5:8]], axis=1) + window.units.start
            assert list(between) == [head[1], tail[0]]
            taught.append(Relation(Span(*head, "A"), Span(*tail, "B"), "s"))
    assert taught == relations


def plain_odds(task, document, units, arrays, judge):
    """Pair by pair, with no sums over the document."""
    weights = {name.replace(f"{judge}_", ""): each for name, each in task._weights.items()}
    spans, hidden, found = document.entities, {}, {}

    def inside(span):
        return [at for at, (a, b) in enumerate(units) if a < span.end and span.start < b]

    def mean(name, rows):
        return arrays[name][rows].sum(axis=0) / max(len(rows), 1) * (judge == "text")

    places = Places(document)
    for pairs in places.all_pairs(LINKS):
        for (h, t, link), rows in zip(pairs.listed(), clues.Clues(document, places).of(pairs)):
            left, right = spans[min(h, t)], spans[max(h, t)]
            covered = inside(Span(left.start, max(left.end, right.end), ""))
            is_seen = len(covered) <= task.state["sight"]
            between = [at for at, (a, b) in enumerate(units) if left.end <= a and b <= right.start]
            head = mean("text", inside(spans[h]))
            tail, middle = (mean("text", each) * is_seen for each in (inside(spans[t]), between))
            own = np.concatenate([head, tail, middle, head * tail]) @ weights["reading"]
            own += weights["kinds"][2 * link + (h < t)]
            hidden[h, t, link] = np.maximum(own + weights["clues"][rows].sum(axis=0), 0)
    for (h, t, link), own in hidden.items():
        best = np.max([each for key, each in hidden.items() if key[0] == h], axis=0)
        last = np.maximum(np.concatenate([own, best]) @ weights["rivalry"] + weights["bias"][0], 0)
        odds = last @ weights["output"] + last @ weights["shared"]
        for name, value in zip(LABELS, odds + mean("emissions", inside(spans[h]))):
            if name in LINKS[link].types:
                found[h, t, name] = value
    return found


def random_arrays(count, seed):
    widths = {"emissions": len(LABELS), "text": scorer.TEXT_WIDTH}
    draw = np.random.RandomState(seed).randn
    return {name: draw(count, width).astype(np.float32) for name, width in widths.items()}


@pytest.mark.parametrize("seed", range(6))
def test_tagging_gives_the_chances_of_a_plain_scorer(piece_map, seed):
    document, task = Relations.question(tangle(seed)), task_with(20, seed)
    units = SplitDocument(document, piece_map, "char", 32).units
    arrays = random_arrays(len(units), seed)
    [tagged] = task.annotate([UnitScores(document, units, arrays)], {"s": 0.5})
    found = {
        (r["head"], r["tail"], r["type"]): r["score"]
        for r in tagged.to_record().get("relations", ())
    }
    one, other = (plain_odds(task, document, units, arrays, judge) for judge in scorer.JUDGES)
    expected = {key: 1 / (1 + math.exp(-(one[key] + other[key]) / 2)) for key in one}
    kept = {key: each for key, each in expected.items() if each >= {"r": 0.05, "s": 0.5}[key[2]]}
    assert found == pytest.approx(kept, abs=1e-5)


@pytest.mark.parametrize("static_shapes", [False, True])
def test_the_loss_is_the_plain_scorers_cross_entropy(piece_map, static_shapes):
    task, documents = task_with(100), [tangle(seed, 40) for seed in (0, 1, 4, 7)]
    rows, expected = [], 0.0
    for seed, document in enumerate(documents):
        split = SplitDocument(document, piece_map, "char", 64)
        arrays, spans = random_arrays(len(split.units), seed), document.entities
        for judge in scorer.JUDGES:
            for (h, t, name), odds in plain_odds(
                task, document, split.units, arrays, judge
            ).items():
                is_gold = Relation(spans[h], spans[t], name) in document.relations
                expected += math.log1p(math.exp(-odds if is_gold else odds))
        rows += [(lesson, arrays) for lesson in task.lessons(split)]

    def batched(parts, length, first=0):
        padded = [np.pad(each, [(first, length - first - len(each)), (0, 0)]) for each in parts]
        return tf.constant(np.float32(padded))

    with tf.Graph().as_default(), tf.Session() as session:
        mask = batched([np.ones((len(each.window.units), 1)) for each, _ in rows], 64, 1)[:, :, 0]
        arrays = {
            name: batched([own[name][each.window.units] for each, own in rows], 64, 1)
            for name in ("emissions", "text")
        }
        targets = [
            batched([each.targets[at] for each, _ in rows], height)
            for at, (height, _) in enumerate(task.target_shapes(False).values())
        ]
        loss = task.loss(Batch(arrays, None, targets, UnitLayout(mask, static_shapes)), None)
        for variable in tf.global_variables():
            variable.load(task._weights[variable.op.name.split("/")[1]], session)
        assert len(rows) > 2
        assert session.run(tf.reduce_sum(loss * mask)) == pytest.approx(expected, rel=1e-4)
