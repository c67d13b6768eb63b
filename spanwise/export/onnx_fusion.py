"""Respells layer norm and GELU in the forms that runtimes replace with one kernel.

The file itself keeps to standard operators, so that any runtime loads it.
"""

from __future__ import annotations

import math

import onnx

from spanwise.export.onnx_editing import GraphEditor, Match

_CUBIC = 0.044715
_DEVIATION = ("Sqrt", ("Add", ("ReduceMean", ("Mul", "centred", "centred")), "epsilon"))
_NORMALISED = ("Mul", "centred", ("Reciprocal", _DEVIATION))
_CUBIC_TERM = ("Mul", ("Mul", ("Mul", _CUBIC, "x"), "x"), "x")
_TANH = ("Tanh", ("Mul", math.sqrt(2 / math.pi), ("Add", "x", _CUBIC_TERM)))


def prepare_for_fusion(model: onnx.ModelProto) -> None:
    editor = GraphEditor(model.graph)
    apply, scalar = editor.apply, editor.scalar

    def normalised(match: Match) -> str:
        variance = apply("ReduceMean", apply("Pow", match["centred"], scalar(2)), axes=[-1])
        return apply(
            "Div", match["centred"], apply("Sqrt", apply("Add", variance, match["epsilon"]))
        )

    def tanh(match: Match) -> str:
        cubic = apply("Mul", apply("Pow", match["x"], scalar(3)), scalar(_CUBIC))
        inner = apply("Mul", apply("Add", match["x"], cubic), scalar(math.sqrt(2 / math.pi)))
        return apply("Tanh", inner)

    def centred(match: Match) -> str:
        return apply("Sub", match["x"], apply("ReduceMean", match["x"], axes=[-1]))

    # Every mean in a model is a layer norm's, over the last axis. Fusion wants that written -1.
    editor.rewrite(("Sub", "x", ("ReduceMean", "x")), centred)
    editor.rewrite(_NORMALISED, normalised)
    editor.rewrite(_TANH, tanh)
    editor.finish()
