"""Rewrites the backbone and any LSTM for 8-bit products. Attention and the outputs stay float.

A dense layer becomes a convolution of width 1 over `[1, P, width]`, where P is the real pieces in
the batch. That is ONNX Runtime's fastest product: it adds the bias and rounds the result itself.
"""

from __future__ import annotations

from copy import deepcopy
from functools import partial
from typing import Any, Iterator

import numpy as np
import onnx
from onnx import helper

from spanwise.export.onnx_editing import MATCHED, GraphEditor, Match
from spanwise.export.onnx_int8_lstm import LSTM, quantise_lstm
from spanwise.export.onnx_ranges import Ranges, measure_ranges, pool
from spanwise.export.onnx_shortcuts import take_shortcuts
from spanwise.export.rounding import (
    Layer,
    Levels,
    around_gelu,
    input_levels,
    output_levels,
    round_layer,
    round_table,
)
from spanwise.export.samples import Batches
from spanwise.inference.onnx_checking import RUNTIME_DOMAIN

_DENSE = ("Add", ("MatMul", "x", "kernel"), "bias")
_GELU = ("Mul", ("Mul", "x", 0.5), ("Add", 1.0, "gate"))
_TABLES = ("bert/embeddings/word_embeddings", "word2vec/embeddings")
_MARGINS = (1.08, 1.05, 1.12, 1.15)  # Other text goes a little further than the sample did.
# GELU is x times a gate. A sigmoid that is stretched a little past 0 and 1 gives it to within 0.02.
# It is exactly 0 at the lowest level, where thousands of neurons rest, whose errors would add up.
_GATE_SLOPE = 1.64
_GATE_WRITTEN, _GATE_READ = Levels(np.array(1 / 258), 0), Levels(np.array(1 / 252), 3)


def roundings(model: onnx.ModelProto, sample: Batches) -> Iterator[onnx.ModelProto]:
    """Copies of the model in int8, about equally close to it, which tip other close calls."""
    editor = GraphEditor(model.graph)
    denses = {
        match[MATCHED]: match
        for match in editor.find(_DENSE)
        if match["kernel"].startswith("bert/encoder/") and editor.is_constant(match["kernel"])
    }
    inputs = (match["x"] for match in (*denses.values(), *editor.find(LSTM)))
    ranges = measure_ranges(model, [*denses, *inputs], sample)
    for margin in _MARGINS:
        copy = deepcopy(model)
        _quantise(copy, denses, {name: each.widened(margin) for name, each in ranges.items()})
        yield copy


def _quantise(model: onnx.ModelProto, denses: dict[str, Match], ranges: dict[str, Ranges]) -> None:
    editor = GraphEditor(model.graph)
    editor.rewrite(_DENSE, _Encoder(editor, denses, ranges).dense)
    editor.rewrite(LSTM, lambda match: quantise_lstm(editor, match, ranges[match["x"]]))
    take_shortcuts(editor)
    model.opset_import.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))
    editor.rewrite(("Gather", "table", "ids"), lambda match: _look_up(editor, match))
    editor.finish()


class _Encoder:
    def __init__(
        self, editor: GraphEditor, denses: dict[str, Match], ranges: dict[str, Ranges]
    ) -> None:
        self._editor, self._denses, self._ranges = editor, denses, ranges
        gelus = (each for each in editor.find(_GELU) if each["x"] in denses)
        self._before_gelu = {each[MATCHED]: denses[each["x"]] for each in gelus}
        self._inputs: dict[str, tuple[str, Levels]] = {}

    def dense(self, match: Match) -> str | None:
        editor, first = self._editor, self._before_gelu.get(match["x"])
        if match[MATCHED] not in self._denses or match in self._before_gelu.values():
            return None
        layer = self._layer(match)
        if first:
            expanding, before, levels, layer = around_gelu(
                self._layer(first), layer, self._pooled(first, MATCHED)
            )
            rows = self._product(first, expanding, *self._input(first), before)
            rows = self._gelu(rows, before, levels)
        else:
            rows, levels = self._input(match)
        result = output_levels(self._pooled(match, MATCHED))
        rows = editor.apply("Squeeze", self._product(match, layer, rows, levels, result), self._0)
        steps = self._floats(f"{match['kernel']}/steps", result.steps)
        return editor.apply("Mul", editor.apply("DequantizeLinear", rows, *self._unit()), steps)

    def _gelu(self, rows: str, given: Levels, result: Levels) -> str:
        """A table of 256 sigmoids, and a product of bytes."""
        apply, uniform = partial(self._editor.apply, domain=RUNTIME_DOMAIN), self._uniform
        steeper = given._replace(steps=given.steps * _GATE_SLOPE)
        gate = apply("QLinearSigmoid", rows, *uniform(steeper), *uniform(_GATE_WRITTEN))
        operands = rows, *uniform(given), gate, *uniform(_GATE_READ)
        return apply("QLinearMul", *operands, *uniform(result))

    def _input(self, match: Match) -> tuple[str, Levels]:
        """Query, key and value share theirs, which is rounded once."""
        editor, x = self._editor, match["x"]
        if x not in self._inputs:
            names = sorted(each["kernel"] for each in self._denses.values() if each["x"] == x)
            levels = input_levels(self._pooled(match, "x"), np.hstack([*map(editor.values, names)]))
            rows = editor.apply("Mul", x, self._floats(f"{names[0]}/per_step", 1 / levels.steps))
            rows = editor.apply("QuantizeLinear", rows, *self._unit())
            self._inputs[x] = editor.apply("Unsqueeze", rows, self._0), levels
        return self._inputs[x]

    def _product(self, match: Match, layer: Layer, rows: str, given: Levels, result: Levels) -> str:
        editor, name = self._editor, match["kernel"]
        if not editor.is_constant(f"{name}/int8"):
            kernel, scales, bias = round_layer(layer, given.steps)
            editor.constant(f"{name}/int8", kernel.T[:, :, None])
            self._floats(f"{name}/scales", scales / result.steps)
            editor.constant(f"{name}/bias", np.rint(bias / scales).astype(np.int32))
        weights = f"{name}/int8", f"{name}/scales", editor.scalar(0, np.int8)
        operands = rows, *self._unit(given.zero), *weights, *self._unit(result.zero), f"{name}/bias"
        return editor.apply("QLinearConv", *operands, channels_last=1, domain=RUNTIME_DOMAIN)

    def _layer(self, match: Match) -> Layer:
        kernel, bias = (self._editor.values(match[name]) for name in ("kernel", "bias"))
        return Layer(kernel, bias, self._pooled(match, "x").means)

    def _pooled(self, match: Match, side: str) -> Ranges:
        """ALBERT's layers share their kernels, and so their levels."""
        uses = (each for each in self._denses.values() if each["kernel"] == match["kernel"])
        return pool([self._ranges[each[side]] for each in uses])

    def _floats(self, name: str, values: Any) -> str:
        return self._editor.constant(name, np.asarray(values, np.float32))

    def _uniform(self, levels: Levels) -> tuple[str, str]:
        return self._editor.scalar(float(levels.steps)), self._editor.scalar(levels.zero, np.uint8)

    def _unit(self, zero: int = 128) -> tuple[str, str]:
        """Steps for each column are slow in these operators, so a `Mul` applies them."""
        return self._uniform(Levels(np.array(1), zero))

    @property
    def _0(self) -> str:
        return self._editor.constant("axis_0", np.array([0], np.int64))


def _look_up(editor: GraphEditor, match: Match) -> str | None:
    """Embeddings are stored in 8 bits, with a scale for each, only to make the file smaller."""
    table, ids = match["table"], match["ids"]
    if table not in _TABLES:
        return None
    rounded, scales = round_table(editor.values(table))
    rows = editor.apply("Gather", editor.constant(f"{table}/int8", rounded), ids)
    row_scales = editor.apply("Gather", editor.constant(f"{table}/scales", scales), ids)
    return editor.apply("Mul", editor.apply("Cast", rows, to=onnx.TensorProto.FLOAT), row_scales)
