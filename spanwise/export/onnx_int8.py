"""Rewrites the backbone for 8-bit weights and products. The head is small, and stays in float.

P = real pieces in the batch. Each piece's activations get their own scale, so no piece's rounding
depends on the rest of its batch. ONNX Runtime's own dynamic quantiser takes one for the batch.
"""

from __future__ import annotations

from functools import lru_cache, partial

import numpy as np
import onnx
from onnx import helper

from spanwise.export.onnx_editing import GraphEditor, Match
from spanwise.inference.onnx_backend import INT8_PRODUCT, RUNTIME_DOMAIN

_LIMIT = 127
# Without VNNI, x86 adds pairs of products in 16 bits and saturates: 2 * 255 * 64 just fits.
_KERNEL_LIMIT = 64
_ZERO_POINT = 128  # Activations are unsigned, which the fast kernels need.
_SMALLEST_RANGE = 1e-20  # Keeps the scale of a row of zeros above zero.


def quantise(model: onnx.ModelProto) -> None:
    editor = GraphEditor(model.graph)
    # Query, key and value share their input, which is quantised once.
    quantised_rows = lru_cache(maxsize=None)(partial(_quantise_rows, editor))

    def product(match: Match) -> str | None:
        kernel = match["kernel"]
        if not (kernel.startswith("bert/encoder/") and editor.is_constant(kernel)):
            return None
        rows, row_scales = quantised_rows(match["x"])
        columns, column_scales = _quantise_weights(editor, kernel, _KERNEL_LIMIT, axis=0)
        operands = (rows, columns, editor.scalar(1), column_scales)
        zero = editor.scalar(_ZERO_POINT, np.uint8)
        unscaled = editor.apply(INT8_PRODUCT, *operands, zero, domain=RUNTIME_DOMAIN)
        return editor.apply("Mul", unscaled, row_scales)

    def look_up(match: Match) -> str | None:
        if match["table"] not in ("bert/embeddings/word_embeddings", "word2vec/embeddings"):
            return None
        table, scales = _quantise_weights(editor, match["table"], _LIMIT, axis=1)
        rows = editor.apply("Gather", table, match["ids"])
        vectors = editor.apply("Cast", rows, to=onnx.TensorProto.FLOAT)
        return editor.apply("Mul", vectors, editor.apply("Gather", scales, match["ids"]))

    editor.rewrite(("MatMul", "x", "kernel"), product)
    editor.rewrite(("Gather", "table", "ids"), look_up)
    editor.finish()
    model.opset_import.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))


def _quantise_weights(editor: GraphEditor, name: str, limit: int, axis: int) -> tuple[str, str]:
    """int8 values and their scales: `[columns]` for axis 0, `[rows, 1]` for axis 1."""
    names = f"{name}/int8", f"{name}/scales"
    if not editor.is_constant(names[0]):  # ALBERT's layers share theirs.
        weights = editor.values(name)
        peaks = np.abs(weights).max(axis=axis, keepdims=axis == 1)
        scales = (np.maximum(peaks, _SMALLEST_RANGE) / limit).astype(np.float32)
        editor.constant(names[0], np.rint(weights / scales).astype(np.int8))
        editor.constant(names[1], scales)
    return names


def _quantise_rows(editor: GraphEditor, inputs: str) -> tuple[str, str]:
    """Float `[P, width]` to uint8 `[P, width]` and scales `[P, 1]`."""
    apply, scalar = editor.apply, editor.scalar
    # Two reductions only read. Abs and one reduction would write the whole matrix too.
    highest, lowest = (apply(name, inputs, axes=[1]) for name in ("ReduceMax", "ReduceMin"))
    peaks = apply("Max", highest, apply("Neg", lowest), scalar(_SMALLEST_RANGE))
    scales = apply("Div", peaks, scalar(_LIMIT))
    flat = apply("Reshape", scales, editor.constant("flat", np.array([-1], np.int64)))  # [P]
    zeros = apply("Expand", scalar(_ZERO_POINT, np.uint8), apply("Shape", flat))
    return apply("QuantizeLinear", inputs, flat, zeros, axis=0), scales
