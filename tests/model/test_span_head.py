"""The span head's sum, loss and choices, against brute force."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from spanwise import Document, Span
from spanwise.compat import tf
from spanwise.layers.packing import UnitLayout
from spanwise.tasks.entities.overlaps import Overlaps
from spanwise.tasks.entities.span_scores import SpanScores
from spanwise.tasks.entities.spans import Spans
from spanwise.tasks.task import Batch

TYPES = ("A", "B")


def task(**state):
    state = {"longest": 6, "overlaps": [], "most_at_a_start": 3, **state}
    return Spans([f"{role}-{name}" for name in TYPES for role in "BIE"], state)


def random_arrays(count, seed):
    widths, chance = {"emissions": 6, **task().further_arrays}, np.random.RandomState(seed)
    arrays = {name: chance.randn(count, width).astype(np.float32) for name, width in widths.items()}
    arrays["span_parts"] += 1.5
    return arrays


def plain_log_odds(arrays, start, end, kind):
    """With complex numbers, and no running sums."""
    parts = arrays["span_parts"].astype(float).reshape(-1, 2, 3)[:, kind]
    inside = sum(np.log(1 / (1 + np.exp(-parts[unit, 1] - 5))) for unit in range(start, end))
    first, last = (
        (vector[:32] + 1j * vector[32:]) * np.exp(1j * at * 10_000 ** (-np.arange(32) / 32))
        for at, name in ((start, "span_first"), (end - 1, "span_last"))
        for vector in [arrays[name][at]]
    )
    return parts[start, 0] + parts[end - 1, 2] + inside + (first.conj() * last).sum().real / 8 - 5


def every_span(count):
    pairs = itertools.combinations(range(count + 1), 2)
    return [(start, end, kind) for start, end in pairs for kind in range(2)]


@pytest.mark.parametrize("seed", range(4))
def test_the_likely_spans_are_those_of_brute_force(seed, monkeypatch):
    monkeypatch.setattr("spanwise.tasks.entities.span_scores._PAIRS_AT_ONCE", 20)
    arrays = random_arrays(25, seed)
    roles = arrays["emissions"].reshape(-1, 2, 3) - 5
    expected = {
        (start, end, kind): chance
        for start, end, kind in every_span(25)
        for chance in [1 / (1 + np.exp(-plain_log_odds(arrays, start, end, kind)))]
        if end - start <= 6 and not start <= 9 < end and chance >= 0.1
        if min(roles[start, kind, 0], roles[end - 1, kind, 2]) > -4.6
    }
    found = {row[:3]: row[3] for row in SpanScores(arrays).likely(0.1, 6, [9])}
    assert expected
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("unknown", [(), (4, 5)])
def test_the_loss_is_the_cross_entropy_of_every_span_and_role_that_is_known(unknown):
    arrays, gold = random_arrays(7, 0), [(0, 4, 0), (0, 2, 0), (0, 2, 1), (3, 7, 1), (6, 7, 0)]
    if unknown:
        gold.remove((3, 7, 1))
    spans = [Span(a, b, TYPES[kind]) for a, b, kind in gold]
    split = SimpleNamespace(
        document=Document("abcdefg", spans, unknown=((3, 6),) if unknown else ()),
        units=[(at, at + 1) for at in range(7)],
        training_windows=lambda _: [SimpleNamespace(units=range(7))],
    )
    [lesson] = task().lessons(split)
    pieces = [1, 2, 4, 5, 6, 9, 10]  # Other pieces, and a longer row beside it, must not count.

    def placed(rows, filler):
        padded = np.full((2, 13, rows.shape[1]), filler, np.float32)
        padded[0, pieces] = rows
        return tf.constant(padded)

    mask = np.array([np.isin(range(13), pieces), [True] * 13], np.int32)
    with tf.Graph().as_default(), tf.Session() as session:
        inputs = {name: placed(values, 0.7) for name, values in arrays.items()}
        targets = [placed(each, 0) for each in lesson.targets]
        label_ids = tf.cast(placed(np.array(lesson.label_ids)[:, None], 0)[:, :, 0], tf.int32)
        batch = Batch(inputs, label_ids, targets, UnitLayout(tf.constant(mask), False))
        loss = session.run(task().loss(batch, None))[0, pieces].sum()

    def entropy(log_odds, is_true):
        return np.logaddexp(0, -log_odds if is_true else log_odds)

    known = [span for span in every_span(7) if not {*range(*span[:2])} <= {*unknown}]
    expected = sum(entropy(plain_log_odds(arrays, *span), span in gold) for span in known)
    for unit, kind, role in itertools.product({*range(7)} - {*unknown}, range(2), range(3)):
        holds = any(
            t == kind and (unit == a, a <= unit < b, unit == b - 1)[role] for a, b, t in gold
        )
        expected += 0.3 * entropy(arrays["emissions"][unit, 3 * kind + role] - 5, holds)
    assert loss == pytest.approx(expected, rel=1e-5)


def test_entities_overlap_only_as_trainings_did():
    spans = [Span(0, 4, "A", score=0.9), Span(0, 2, "B", score=0.8), Span(2, 4, "A", score=0.7)]
    spans += [Span(0, 4, "B", score=0.6), Span(3, 6, "B", score=0.5), Span(6, 7, "B", score=0.4)]
    allowed = Overlaps()
    assert allowed.choose(spans) == [spans[0], spans[5]]
    allowed.learn([Span(10, 19, "A"), Span(12, 13, "B"), Span(12, 13, "B")])
    assert set(allowed.choose(spans)) == {spans[0], spans[1], spans[5]}
    allowed.learn([Span(0, 2, "A"), Span(1, 3, "B")])
    assert set(allowed.choose(spans)) == {spans[0], spans[1], spans[4], spans[5]}
