"""Rewrites the backbone for 8-bit weights and products. The head is small, and stays in float.

P = real pieces in the batch. Each piece's activations get their own scale, so no piece's rounding
depends on the rest of its batch. ONNX Runtime's own dynamic quantiser takes one for the batch.
"""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np
import onnx
from onnx import helper

from spanwise.export.onnx_editing import GraphEditor, Match
from spanwise.export.onnx_ranges import Ranges, measure_ranges, pool
from spanwise.export.samples import Batches
from spanwise.inference.onnx_checking import INT8_PRODUCT, RUNTIME_DOMAIN

_PRODUCT = ("MatMul", "x", "kernel")
_TABLES = ("bert/embeddings/word_embeddings", "word2vec/embeddings")
_LIMIT = 127
_FEWEST_LEVELS = 24  # On either side of an activation's zero.
_SMALLEST_SCALE = 1e-20  # For a row or column of zeros.


class _Rounding(NamedTuple):
    """How the input of some kernels is rounded."""

    balance: (
        str | None
    )  # A constant [width]. It multiplies the input, and has divided the kernels' rows.
    zero_point: int


class _Rows(NamedTuple):
    values: str  # uint8 [P, width]
    scales: str  # [P, 1]
    zero_point: str


def quantise(model: onnx.ModelProto, sample: Batches) -> None:
    editor = GraphEditor(model.graph)
    readers: dict[str, tuple[str, ...]] = {}  # The kernels that each input is multiplied by.
    for match in editor.find(_PRODUCT):
        if match["kernel"].startswith("bert/encoder/") and editor.is_constant(match["kernel"]):
            readers[match["x"]] = tuple(sorted((*readers.get(match["x"], ()), match["kernel"])))
    ranges = measure_ranges(model, list(readers), sample)

    # Query, key and value share an input, which is rounded once. ALBERT's layers share kernels.
    rows = {}
    for kernels in sorted(set(readers.values())):
        inputs = [name for name in readers if readers[name] == kernels]
        rounding = _quantise_kernels(editor, kernels, pool([ranges[name] for name in inputs]))
        rows.update({name: _quantise_rows(editor, name, rounding) for name in inputs})

    def product(match: Match) -> str | None:
        if match["kernel"] not in readers.get(match["x"], ()):
            return None
        values, scales, zero_point = rows[match["x"]]
        columns, column_scales = f"{match['kernel']}/int8", f"{match['kernel']}/scales"
        operands = (values, columns, editor.scalar(1), column_scales, zero_point)
        return editor.apply(
            "Mul", editor.apply(INT8_PRODUCT, *operands, domain=RUNTIME_DOMAIN), scales
        )

    editor.rewrite(_PRODUCT, product)
    editor.rewrite(("Gather", "table", "ids"), lambda match: _look_up(editor, **match))
    editor.finish()
    if readers:
        model.opset_import.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))


def round_kernel(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Float `[width, columns]` to int8 of that shape, and scales `[columns]`.

    Without VNNI, x86 adds the products of rows 2i and 2i + 1 in 16 bits, and saturates. Activations
    reach 255, so such a pair of weights may sum to 128. That is finer than the usual 7 bits each.
    """
    pairs = np.add.reduceat(kernel, np.arange(0, len(kernel), 2))
    peaks = np.maximum(np.abs(kernel).max(axis=0), np.abs(pairs).max(axis=0))
    scales = np.maximum(peaks / _LIMIT, _SMALLEST_SCALE).astype(np.float32)
    return np.rint(kernel / scales).astype(np.int8), scales


def _quantise_kernels(editor: GraphEditor, names: Sequence[str], ranges: Ranges) -> _Rounding:
    kernels = [editor.values(name) for name in names]
    balance = None
    # These read the hidden state, where a few dimensions dwarf the rest and would take up all the
    # levels. Input and weights are rescaled to share that burden evenly.
    if not names[0].endswith("output/dense/kernel"):
        ratios = _floored(np.concatenate(kernels, axis=1).var(axis=1)) / _floored(ranges.variances)
        factors = (ratios**0.25).astype(np.float32)  # [width]
        kernels = [kernel / factors[:, None] for kernel in kernels]
        balance = editor.constant(f"{names[0]}/balance", factors)
    for name, kernel in zip(names, kernels):
        values, scales = round_kernel(kernel)
        editor.constant(f"{name}/int8", values)
        editor.constant(f"{name}/scales", scales)
    # GELU's output is nearly all above zero, and so gets nearly all the levels there.
    below = 255 * ranges.negative_share if balance is None else 128
    return _Rounding(balance, int(np.clip(below, _FEWEST_LEVELS, 255 - _FEWEST_LEVELS)))


def _floored(variances: np.ndarray) -> np.ndarray:
    """A dimension that is still in the sample need not be in real text."""
    floored: np.ndarray = np.maximum(variances, np.median(variances) / 100 + _SMALLEST_SCALE)
    return floored


def _quantise_rows(editor: GraphEditor, inputs: str, rounding: _Rounding) -> _Rows:
    apply, scalar = editor.apply, editor.scalar
    if rounding.balance:
        inputs = apply("Mul", inputs, rounding.balance)
    above = apply("Div", apply("ReduceMax", inputs, axes=[1]), scalar(255 - rounding.zero_point))
    below = apply("Div", apply("ReduceMin", inputs, axes=[1]), scalar(-rounding.zero_point))
    scales = apply("Max", above, below, scalar(_SMALLEST_SCALE))  # [P, 1]
    flat = apply("Reshape", scales, editor.constant("flat", np.array([-1], np.int64)))  # [P]
    zero_point = scalar(rounding.zero_point, np.uint8)
    zero_points = apply("Expand", zero_point, apply("Shape", flat))
    return _Rows(apply("QuantizeLinear", inputs, flat, zero_points, axis=0), scales, zero_point)


def _look_up(editor: GraphEditor, table: str, ids: str) -> str | None:
    """Embeddings are stored in 8 bits, with a scale for each, only to make the file smaller."""
    if table not in _TABLES:
        return None
    vectors = editor.values(table)
    scales = np.maximum(np.abs(vectors).max(axis=1, keepdims=True) / _LIMIT, _SMALLEST_SCALE)
    rounded = editor.constant(f"{table}/int8", np.rint(vectors / scales).astype(np.int8))
    rows = editor.apply("Cast", editor.apply("Gather", rounded, ids), to=onnx.TensorProto.FLOAT)
    row_scales = editor.apply("Gather", editor.constant(f"{table}/scales", scales), ids)
    return editor.apply("Mul", rows, row_scales)
