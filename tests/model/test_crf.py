"""The CRF's loss and the decoder, against an enumeration of every tag sequence."""

import itertools
from functools import lru_cache
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanwise.compat import tf
from spanwise.tasks.entities.crf import crf_loss
from spanwise.tasks.entities.decoder import Decoder
from spanwise.text.labels import LabelSet

LABELS = {
    "bio": LabelSet(["<pad>", "A-I", "A-B", "O", "B-B", "B-I"]),
    "bioes": LabelSet(["B-A", "I-A", "E-A", "S-A", "B-B", "I-B", "E-B", "S-B"]),
}
cases = given(
    scheme=st.sampled_from(sorted(LABELS)),
    lengths=st.lists(st.integers(0, 4), min_size=1, max_size=4),
    scale=st.sampled_from([0.1, 2.0, 15.0]),
    seed=st.integers(0, 999),
)


@lru_cache(maxsize=None)
def legal_paths(scheme, length):
    """A sequence is legal if it is how its own spans are written."""
    labels = LABELS[scheme]
    tag_ids = [index for index, tag in enumerate(labels.tags) if tag]
    paths = map(list, itertools.product(tag_ids, repeat=length))
    return [path for path in paths if labels.encode(labels.decode(path), length) == path]


def pairs_of(labels, path):
    return list(zip([labels.start_id, *path], [*path, labels.stop_id]))


def log_probabilities(scheme, emissions, transitions):
    labels, paths = LABELS[scheme], legal_paths(scheme, len(emissions))
    scores = np.array(
        [
            sum(emissions[index, label] for index, label in enumerate(path))
            + sum(transitions[pair] for pair in pairs_of(labels, path))
            for path in paths
        ]
    )
    return paths, scores - np.logaddexp.reduce(scores)


@lru_cache(maxsize=None)
def loss_function(scheme, taught=False):
    count = len(LABELS[scheme])
    with tf.Graph().as_default():
        inputs = [
            tf.placeholder(tf.float32, [None, None, count]),
            tf.placeholder(tf.int32, [None, None]),
            tf.placeholder(tf.float32, [None, None]),
            tf.placeholder(tf.float32, [count, count]),
        ]
        targets = [tf.placeholder(tf.float32, [None, None, count]) for _ in range(2 * taught)]
        loss = crf_loss(*inputs, LABELS[scheme], targets=targets)
        results = [loss, *tf.gradients(loss, inputs[::3])]
        return tf.Session().make_callable(results, inputs + targets)


@pytest.mark.parametrize("unknown", [0, 0.5])
@settings(max_examples=40)
@cases
def test_the_loss_and_its_gradients_equal_brute_force(unknown, scheme, lengths, scale, seed):
    labels, random = LABELS[scheme], np.random.RandomState(seed)
    width = max(*lengths, 1)
    emissions = random.randn(len(lengths), width, len(labels)) * scale
    transitions = random.randn(len(labels), len(labels))
    gold = random.randint(len(labels), size=(len(lengths), width))
    expected = [np.zeros(len(lengths)), np.zeros_like(emissions), np.zeros_like(transitions)]
    for row, length in enumerate(lengths):
        paths, log_p = log_probabilities(scheme, emissions[row, :length], transitions)
        chosen, is_unknown = paths[random.randint(len(paths))], random.rand(length) < unknown
        gold[row, :length] = np.where(is_unknown, labels.padding_id, chosen)
        agrees = np.array([(np.equal(path, chosen) | is_unknown).all() for path in paths])
        expected[0][row] = -np.logaddexp.reduce(log_p[agrees])
        among_those = np.exp(np.where(agrees, log_p + expected[0][row], -np.inf))
        for index, path in enumerate(paths):
            excess = np.exp(log_p[index]) - among_those[index]
            expected[1][row, list(range(length)), path] += excess
            for pair in pairs_of(labels, path):
                expected[2][pair] += excess
    mask = np.arange(width) < np.array(lengths)[:, None]
    for actual, wanted in zip(loss_function(scheme)(emissions, gold, mask, transitions), expected):
        np.testing.assert_allclose(actual, wanted, atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("has_transitions", [False, True])
@settings(max_examples=60)
@cases
def test_the_best_path_and_span_probabilities_equal_brute_force(
    has_transitions, scheme, lengths, scale, seed
):
    labels, random = LABELS[scheme], np.random.RandomState(seed)
    documents = [random.randn(length, len(labels)) * scale for length in lengths]
    transitions = random.randn(len(labels), len(labels)) * has_transitions
    decoded = Decoder(labels, transitions if has_transitions else None).decode(documents)
    assert len(decoded) == len(documents)
    for emissions, spans in zip(documents, decoded):
        paths, log_p = log_probabilities(scheme, emissions, transitions)
        assert spans == labels.decode(paths[log_p.argmax()])
        for span in spans:
            holds = [span in labels.decode(path) for path in paths]
            assert span.score == pytest.approx(np.exp(log_p[holds]).sum(), abs=1e-9)


@settings(max_examples=40)
@given(st.sampled_from(sorted(LABELS)), st.sampled_from([0.01, 1, 30]), st.integers(0, 99))
def test_walking_from_many_places_equals_walking_from_one(scheme, scale, seed):
    labels, random = LABELS[scheme], np.random.RandomState(seed)
    documents = [random.randn(length, len(labels)) * scale for length in (90, 0, 7, 41)]
    sticky = np.eye(len(labels)) * random.choice([0, 20])  # So that a start is long remembered.
    decoder = Decoder(labels, random.randn(len(labels), len(labels)) + sticky)
    plain = decoder.decode(documents)
    with mock.patch.multiple("spanwise.tasks.entities.decoder", _WALK=4):
        walked = decoder.decode(documents)
    assert walked == plain
    for ours, theirs in zip(walked, plain):
        assert [span.score for span in ours] == pytest.approx([span.score for span in theirs])


@pytest.mark.parametrize("scheme", sorted(LABELS))
def test_markers_and_illegal_tags_lose_however_high_they_score(scheme):
    labels = LABELS[scheme]
    emissions = np.zeros((3000, len(labels)), np.float32)
    emissions[:, labels.padding_id] = 1e5
    emissions[:, labels.tags.index(("I", "A"))] = 1e3
    [[span]] = Decoder(labels).decode([emissions])
    assert (span.start, span.end, span.type) == (0, 3000, "A")
    assert 0 < span.score <= 1


@cases
def test_confidence_and_margins_equal_the_enumeration(scheme, lengths, scale, seed):
    labels, random, length = LABELS[scheme], np.random.RandomState(seed), max(*lengths, 1)
    emissions = random.randn(length, len(labels)) * scale
    transitions = random.randn(len(labels), len(labels))
    paths, log_p = log_probabilities(scheme, emissions, transitions)
    decoder = Decoder(labels, transitions)
    marginals = np.tensordot(np.exp(log_p), np.eye(len(labels))[np.array(paths)], 1)
    np.testing.assert_allclose(decoder.confidence(emissions), marginals.max(axis=1), atol=1e-9)

    one, other = random.randint(len(paths), size=2)
    differing = np.flatnonzero(np.not_equal(paths[one], paths[other])).tolist() or [0]
    stretch = paths[other][differing[0] : differing[-1] + 1]
    margin = decoder.margin(emissions, paths[one], differing[0], stretch)
    assert margin == pytest.approx(log_p[one] - log_p[other])


@settings(max_examples=40)
@cases
def test_a_students_loss_is_the_cross_entropy_over_whole_sequences(scheme, lengths, scale, seed):
    labels, random = LABELS[scheme], np.random.RandomState(seed)
    lengths = [max(length, 1) for length in lengths]
    shape = (len(lengths), max(lengths), len(labels))
    teacher, student = random.randn(2, *shape) * scale
    teachers_steps, students_steps = random.randn(2, len(labels), len(labels))
    rows = [teacher[row, :length] for row, length in enumerate(lengths)]
    counts = Decoder(labels, teachers_steps).expected_counts(rows)
    tags, pairs = np.zeros(shape), np.array([each.pairs for each in counts])
    expected = [np.zeros(len(lengths)), np.zeros(shape), np.zeros_like(students_steps)]
    for row, length in enumerate(lengths):
        tags[row, :length] = counts[row].tags
        paths, taught = log_probabilities(scheme, rows[row], teachers_steps)
        _, learnt = log_probabilities(scheme, student[row, :length], students_steps)
        expected[0][row] = -np.exp(taught) @ learnt
        for path, excess in zip(paths, np.exp(learnt) - np.exp(taught)):
            expected[1][row, list(range(length)), path] += excess
            for pair in pairs_of(labels, path):
                expected[2][pair] += excess
    mask = np.arange(shape[1]) < np.array(lengths)[:, None]
    results = loss_function(scheme, taught=True)(
        student, np.zeros(shape[:2], int), mask, students_steps, tags, pairs
    )
    for actual, wanted in zip(results, expected):
        np.testing.assert_allclose(actual, wanted, atol=1e-4, rtol=1e-5)
