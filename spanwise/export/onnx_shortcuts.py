"""Respells the float work between int8 products, so that it passes over fewer values."""

from __future__ import annotations

import numpy as np

from spanwise.export.onnx_editing import GraphEditor, Match, Pattern

_VARIANCE = ("ReduceMean", ("Pow", "centred", 2.0))
_NORMALISED = ("Div", ("Sub", "x", ("ReduceMean", "x")), ("Sqrt", ("Add", _VARIANCE, "epsilon")))


def _floats(levels: Pattern) -> Pattern:
    return "DequantizeLinear", levels, "one", "zero"


def _scaled(name: str) -> Pattern:
    return "Mul", _floats(name), f"{name}_steps"


def _heads(pieces: Pattern) -> Pattern:
    return "Gather", ("Reshape", pieces, "by_head"), "rows"


def _context(values: Pattern) -> Pattern:
    attended = ("Reshape", ("MatMul", "weights", values), "by_head")
    return "Mul", ("Reshape", ("Gather", attended, "cells"), "by_piece"), "factors"


def take_shortcuts(editor: GraphEditor) -> None:
    """Keys and values are parted into heads as bytes, and their steps join a product nearby."""

    def joined(match: Match, *names: str) -> Match:
        factors = np.prod(np.broadcast_arrays(*(editor.values(match[n]) for n in names)), axis=0)
        return {**match, "factors": editor.constant(f"{match[names[0]]}/joined", factors)}

    def scores(match: Match) -> str:
        match = joined(match, "query_steps", "key_steps", "scale")
        query = editor.build(_heads(("Mul", _floats("query"), "factors")), match)
        key = editor.build(_floats(_heads("key")), match)
        return editor.apply("MatMul", query, editor.apply("Transpose", key, perm=[0, 1, 3, 2]))

    def context(match: Match) -> str:
        match = joined(match, "value_steps", "factors")
        return editor.build(_context(_floats(_heads("value"))), match)

    def normalised(match: Match) -> str | None:
        """The same arithmetic, which onnxruntime 1.10 does in a third of a layer norm's time."""
        if not match["gamma"].startswith("bert/"):  # A head's is not of a matrix.
            return None
        axis = editor.constant("axis_1", np.array([1], np.int64))
        one, zero = (editor.constant(f"[{each}]", np.array([each], np.float32)) for each in (1, 0))
        rows, epsilon = editor.apply("Unsqueeze", match["x"], axis), editor.values(match["epsilon"])
        rows = editor.apply("InstanceNormalization", rows, one, zero, epsilon=float(epsilon))
        return editor.apply("Mul", editor.apply("Squeeze", rows, axis), match["gamma"])

    query, key = _heads(("Mul", _scaled("query"), "scale")), _heads(_scaled("key"))
    editor.rewrite(("MatMul", query, ("Transpose", key)), scores)
    editor.rewrite(_context(_heads(_scaled("value"))), context)
    editor.rewrite(("Mul", _NORMALISED, "gamma"), normalised)
