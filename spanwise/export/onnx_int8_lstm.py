"""An LSTM with 8-bit products. S is the size of its state, and H the width of its input.

ONNX Runtime's kernel takes its levels from the extremes of the whole batch. So the input and the
state each get columns that always hold both extremes, and no row depends on the others.
"""

from __future__ import annotations

import numpy as np

from spanwise.export.onnx_editing import GraphEditor, Match
from spanwise.export.onnx_ranges import Ranges
from spanwise.export.rounding import Layer, input_levels, round_layer
from spanwise.inference.onnx_checking import RUNTIME_DOMAIN

# As `onnx_lstm.py` writes it.
_WEIGHTS = ("Split", ("Gather", ("Transpose", "kernel"), "order"), "sizes")
LSTM = ("LSTM", "x", _WEIGHTS, "recurrent", ("Concat", ("Gather", "bias", "order"), "forget"))

_PINS = np.array([1, -1, 1, -1], np.float32)  # Four, as the kernel reads that many bytes at once.
_WIDE_OPEN = 30.0  # A bias at which a gate is 1.


def quantise_lstm(editor: GraphEditor, match: Match, ranges: Ranges) -> str:
    name, apply = match["kernel"], editor.apply
    order, (width, size) = editor.values(match["order"])[0], editor.values(match["sizes"])
    kernel = editor.values(name)[:, order]  # [H + S, 4 * S]

    def constant(label: str, values: object, dtype: type = np.float32) -> str:
        return editor.constant(f"{name}/{label}", np.array(values, dtype))

    def rounded(label: str, rows: np.ndarray) -> tuple[str, str, str]:
        padding = [(0, len(_PINS)), (0, 0), (0, len(_PINS))]
        rows = np.pad(rows.reshape(-1, 4, size), padding).reshape(len(rows) + len(_PINS), -1)
        layer = Layer(rows, np.zeros(rows.shape[1]), np.zeros(len(rows)))
        values, scales, _ = round_layer(layer, np.ones(1))
        zeros = constant("zeros", [0 * scales], np.int8)
        return constant(label, [values], np.int8), constant(f"{label}_scales", [scales]), zeros

    peaks = input_levels(ranges, kernel[:width]).steps * 127
    x = apply(
        "Pad", match["x"], constant("pads", [0] * 5 + [len(_PINS)], np.int64), editor.scalar(1)
    )
    x = apply("Mul", x, constant("per_peak", np.append(1 / peaks, _PINS)))
    x = apply("Clip", x, editor.scalar(-1), editor.scalar(1))

    # A pinned cell gains 1 or -1 at each step, and forgets nothing, so no other can pass it.
    bias = editor.values(match["bias"])[order] + editor.values(match["forget"])[0]
    bias = np.hstack([bias.reshape(4, size), _WIDE_OPEN * np.array([*[_PINS**2] * 3, _PINS])])
    biases = constant("biases", [np.append(bias, 0 * bias)])
    direct, *direct_levels = rounded("direct", kernel[:width] * peaks[:, None])
    recurrent, *recurrent_levels = rounded("recurrent", kernel[width:])
    unused = [""] * 4  # Lengths, first states and peepholes.
    operands = x, direct, recurrent, biases, *unused, *direct_levels, *recurrent_levels
    states = apply(
        "DynamicQuantizeLSTM", *operands, hidden_size=int(size) + len(_PINS), domain=RUNTIME_DOMAIN
    )
    edges = {"start": 0, "stop": size, "axis": 3}
    return apply("Slice", states, *(constant(each, [edges[each]], np.int64) for each in edges))
