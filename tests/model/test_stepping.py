import numpy as np
import pytest

from spanwise.tasks.entities.decoder import Decoder
from spanwise.text.labels import LabelSet
from spanwise.text.schemes import TagStyle


@pytest.mark.parametrize("scheme", ["bio", "bioes"])
@pytest.mark.parametrize("spread", [0, 0.5, 10])
def test_with_many_types_the_steps_are_those_of_every_pair(scheme, spread):
    random, labels = (
        np.random.RandomState(0),
        LabelSet.for_types([f"T{n}" for n in range(101)], scheme, TagStyle()),
    )
    decoder = Decoder(labels, spread * random.randn(len(labels), len(labels)).round())
    scores = (3 * random.randn(40, len(decoder._next))).round()  # With ties.
    scores[::2, decoder._continues] = -np.inf
    expected = (scores[:, :, None] + decoder._next).max(axis=1)
    np.testing.assert_array_equal(decoder._best_steps(scores), expected)
    weights = np.exp(scores)
    np.testing.assert_allclose(decoder._forwards(weights), weights @ decoder._steps)
    np.testing.assert_allclose(decoder._backwards(weights), weights @ decoder._steps.T)
