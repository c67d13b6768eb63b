import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spanwise.training.batching import FILLER, BatchPlan, WindowSizes

LENGTHS = np.random.RandomState(0).randint(5, 128, 3000)
SIZES = WindowSizes(LENGTHS, LENGTHS - 2)


def batches(plan):
    return np.split(plan.windows, plan.bounds[1:-1])


def steps(plan):
    parts = np.split(plan.windows, plan.bounds[plan.first_passes[1:-1] * plan.replicas])
    return [sorted(part[part != FILLER]) for part in parts]


@given(
    count=st.integers(1, 300),
    size=st.integers(1, 9),
    per_step=st.integers(1, 3),
    budget=st.sampled_from([0, 128, 300]),
    replicas=st.integers(1, 4),
)
def test_each_window_comes_once_an_epoch_in_the_same_step_however_it_is_split(
    count, size, per_step, budget, replicas
):
    arguments = (WindowSizes(LENGTHS[:count], LENGTHS[:count]), size, 2, 0, per_step)
    plan = BatchPlan(*arguments, max_pieces=budget, replicas=replicas)
    assert steps(plan) == steps(BatchPlan(*arguments))
    for epoch in plan.windows[plan.windows != FILLER].reshape(2, count):
        assert sorted(epoch) == list(range(count))
    for batch in batches(plan):
        assert 1 <= len(batch) <= size
        assert not budget or len(batch) * LENGTHS[batch].max() <= budget
    assert plan.ends_step.sum() == plan.step_count == 2 * plan.steps_per_epoch


def test_the_order_is_a_full_shuffle_that_depends_on_seed_and_epoch():
    first, second = BatchPlan(SIZES, 32, 2, seed=1).windows.reshape(2, -1)
    assert np.array_equal(first, BatchPlan(SIZES, 32, 1, seed=1).windows)
    for other in (second, np.arange(3000), BatchPlan(SIZES, 32, 1, seed=2).windows):
        assert abs(np.corrcoef(first, other)[0, 1]) < 0.1


def test_batches_group_lengths_and_the_largest_comes_first():
    plan = BatchPlan(SIZES, 32, 1, seed=1)
    padded = sum(len(batch) * LENGTHS[batch].max() for batch in batches(plan))
    assert LENGTHS.sum() / padded > 0.9
    sizes = [len(batch) * LENGTHS[batch].max() for batch in batches(plan)]
    assert sizes[0] == max(sizes)


def test_a_teachers_windows_all_come_before_the_true_ones():
    plan = BatchPlan(WindowSizes(np.full(40, 9), np.full(40, 7), taught=24), 4, 3, 0)
    assert sorted(plan.windows[:72]) == sorted([*range(24)] * 3)
    assert sorted(plan.windows[72:]) == sorted([*range(24, 40)] * 3)
