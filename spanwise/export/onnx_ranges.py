"""Measures the inputs of a float model's dense layers, to choose how to round them."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np
import onnx
from onnx import helper

from spanwise.export.samples import Batches
from spanwise.inference.onnx_backend import open_session


class Ranges(NamedTuple):
    """Of a `[pieces, width]` tensor."""

    variances: np.ndarray  # [width]
    negative_share: float  # How much of a piece's range lies below zero, on average.


def measure_ranges(
    model: onnx.ModelProto, tensors: Sequence[str], batches: Batches
) -> dict[str, Ranges]:
    if not tensors:
        return {}
    outputs = model.graph.output
    outputs.extend(helper.make_empty_tensor_value_info(name) for name in tensors)
    session = open_session(model.SerializeToString())
    del outputs[-len(tensors) :]

    measured: dict[str, list[Ranges]] = {name: [] for name in tensors}
    for batch in batches:
        for name, values in zip(tensors, session.run(list(tensors), batch)):
            below, above = -values.min(axis=1, initial=0), values.max(axis=1, initial=0)
            share = np.mean(below / np.maximum(below + above, np.finfo(np.float32).tiny))
            measured[name].append(Ranges(values.var(axis=0), float(share)))
    sizes = [batch["input_mask"].sum() for batch in batches]
    return {name: pool(ranges, sizes) for name, ranges in measured.items()}


def pool(ranges: Sequence[Ranges], weights: Sequence[float] | None = None) -> Ranges:
    variances, shares = zip(*ranges)
    return Ranges(np.average(variances, 0, weights), float(np.average(shares, 0, weights)))
