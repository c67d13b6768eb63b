"""The arithmetic of int8: how far apart a tensor's 256 levels are, and the rounded weights.

The levels are fixed at export, so that no piece's rounding depends on the rest of its batch.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from spanwise.export.onnx_ranges import Ranges

_LIMIT = 127
_SMALLEST_STEP = 1e-12  # For a row or column of zeros.
_GELU_REACH, _GELU_DIP = 2.7, 0.17  # It is 0 below minus the one, and its least is minus the other.
_SPARE_NEURONS = 32


class Levels(NamedTuple):
    """A level stands for `(level - zero) * steps`."""

    steps: np.ndarray  # [width]
    zero: int = 128


class Layer(NamedTuple):
    kernel: np.ndarray  # [width, columns]
    bias: np.ndarray  # [columns]
    means: np.ndarray  # [width], of its input.


def output_levels(ranges: Ranges) -> Levels:
    """A dimension that is still in the sample need not be in real text."""
    peaks = np.maximum(ranges.peaks, np.median(ranges.peaks) / 2)
    return Levels(np.maximum(peaks / _LIMIT, _SMALLEST_STEP))


def input_levels(ranges: Ranges, kernel: np.ndarray) -> Levels:
    """A few dimensions dwarf the rest, and with their steps would take up all of a weight's levels.

    So the others get coarser steps than they need, which shares that burden.
    """
    steps = output_levels(ranges).steps
    rows = np.sqrt(np.square(kernel).mean(axis=1)) * steps
    rows = np.maximum(rows, np.median(rows) / 4 + _SMALLEST_STEP**2)
    return Levels(steps * (rows.max() / rows) ** 0.25)


def around_gelu(first: Layer, second: Layer, ranges: Ranges) -> tuple[Layer, Levels, Levels, Layer]:
    """The two layers, and the levels before and after the GELU, with one step for all neurons.

    A few neurons reach ten times as high as the rest. GELU is straight up there, so each is
    split into several, of which each takes over where the one before runs out of levels.
    """
    peaks = np.maximum(ranges.highest, _SMALLEST_STEP)
    copies = np.ones(len(peaks), int)
    for _ in range(_SPARE_NEURONS):
        copies[(peaks / copies).argmax()] += 1
    top = max((peaks / copies).max(), min(peaks.max(), _GELU_REACH))
    below = np.clip(-ranges.lowest.min(), _SMALLEST_STEP, _GELU_REACH)
    before, after = (_spanning(low, top) for low in (below, min(below / 2, _GELU_DIP)))
    top = (255 - before.zero) * before.steps

    # Whole blocks of neurons are faster, so those that are not needed stay, as zeros.
    parts = [(at, part) for at in np.flatnonzero(copies > 1) for part in range(1, copies[at])]
    source, part = np.array(parts).T
    is_used = part * top < peaks[source] / 1.02
    first = first._replace(
        kernel=np.hstack([first.kernel, first.kernel[:, source] * is_used]),
        bias=np.append(first.bias, (first.bias[source] - part * top) * is_used),
    )
    second = second._replace(
        kernel=np.vstack([second.kernel, second.kernel[source] * is_used[:, None]]),
        means=np.append(second.means, np.zeros(_SPARE_NEURONS)),
    )
    return first, before, after, second


def _spanning(below: float, above: float) -> Levels:
    step = (below + above) / 255
    return Levels(np.array(step), int(round(below / step)))


def round_layer(layer: Layer, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For an input with these steps: the int8 kernel, its columns' scales, and the bias to add.

    Without VNNI, x86 adds the products of rows 2i and 2i + 1 in 16 bits, and saturates. Levels
    reach 255, so such a pair of weights may sum to 128. That is finer than the usual 7 bits each.
    """
    steps = np.reshape(steps, (-1, 1)).astype(np.float32)
    kernel = (layer.kernel * steps).astype(np.float32)
    pairs = kernel[:-1:2] + kernel[1::2]
    peaks = np.maximum(np.abs(kernel).max(axis=0), np.abs(pairs).max(axis=0, initial=0))
    # The bias is added in these units, and must fit in an int32.
    scales = np.maximum(peaks / _LIMIT, np.abs(layer.bias) / 2**29 + _SMALLEST_STEP**2)
    scales = scales.astype(np.float32)
    rounded = np.rint(kernel / scales)
    lost = (layer.means / steps[:, 0]).astype(np.float32) @ (
        kernel - rounded * scales
    )  # On average.
    return rounded.astype(np.int8), scales, layer.bias + lost


def round_table(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """int8 `[rows, width]`, and each row's scale."""
    scales = np.maximum(np.abs(vectors).max(axis=1, keepdims=True) / _LIMIT, _SMALLEST_STEP)
    return np.rint(vectors / scales).astype(np.int8), scales
