"""Measures tensors of a float model, to choose how to round them."""

from __future__ import annotations

from typing import Iterable, NamedTuple, Sequence

import numpy as np
import onnx
from onnx import helper

from spanwise.export.samples import Batches
from spanwise.inference.onnx_backend import open_session


class Ranges(NamedTuple):
    """Of each column of a `[..., width]` tensor."""

    lowest: np.ndarray
    highest: np.ndarray
    means: np.ndarray

    @property
    def peaks(self) -> np.ndarray:
        return np.asarray(np.maximum(self.highest, -self.lowest))

    def widened(self, factor: float) -> Ranges:
        return self._replace(lowest=self.lowest * factor, highest=self.highest * factor)


_MEASURES = ("ReduceMin", "ReduceMax", "ReduceMean")


def measure_ranges(
    model: onnx.ModelProto, tensors: Iterable[str], batches: Batches
) -> dict[str, Ranges]:
    """The graph reduces them itself, or a batch's tensors would take a gigabyte."""
    graph, wanted = model.graph, sorted(set(tensors))
    if not wanted:
        return {}
    nodes = [
        helper.make_node(measure, [f"{name}/rows"], [f"{name}/{measure}"], axes=[0], keepdims=0)
        for name in wanted
        for measure in _MEASURES
    ]
    names = [node.output[0] for node in nodes]
    nodes += (helper.make_node("Flatten", [name], [f"{name}/rows"], axis=-1) for name in wanted)
    graph.node.extend(nodes)
    graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = open_session(model.SerializeToString())
    del graph.node[-len(nodes) :], graph.output[-len(names) :]
    results = [session.run(names, batch) for batch in batches]
    sizes = [batch["input_mask"].sum() for batch in batches]
    return {
        name: pool([Ranges(*each[3 * index : 3 * index + 3]) for each in results], sizes)
        for index, name in enumerate(wanted)
    }


def pool(ranges: Sequence[Ranges], weights: Sequence[float] | None = None) -> Ranges:
    lowest, highest, means = zip(*ranges)
    return Ranges(np.min(lowest, 0), np.max(highest, 0), np.average(means, 0, weights))
