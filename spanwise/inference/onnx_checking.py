"""Refuses an ONNX file that could read other files or run more than arithmetic."""

from __future__ import annotations

import ctypes
import sys
from pathlib import Path
from typing import Any, Iterator

from google.protobuf.message import DecodeError

from spanwise.errors import InputError, tr
from spanwise.protobufs import message_class

# The only operators outside the standard that exports use, or once used. ONNX Runtime has them.
RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = (
    "DynamicQuantizeLSTM",
    "MatMulIntegerToFloat",
    "QLinearConv",
    "QLinearMul",
    "QLinearSigmoid",
)

# From onnx.proto. ONNX Runtime brings protobuf, but not the `onnx` package, which is large.
# A list that is declared `optional` is merged into one message, so weights overwrite each other.
_Model = message_class(
    "spanwise.onnx",
    Model=["optional Graph graph = 7", "repeated bytes training = 20", "repeated bytes defs = 25"],
    Graph=["repeated Node nodes = 1", "optional Tensor tensors = 5", "repeated bytes sparse = 15"],
    Node=["optional string op = 4", "optional Attribute options = 5", "optional string domain = 7"],
    Attribute=[
        *("optional Tensor tensor = 5", "optional Tensor tensors = 10"),
        *("repeated bytes graph = 6", "repeated bytes graphs = 11"),
        *("repeated bytes sparse = 22", "repeated bytes sparses = 23"),
    ],
    Tensor=["optional bytes weights = 9", "repeated bytes external_data = 13"],
)


def refuse_more_than_arithmetic(path: Path) -> None:
    try:
        model = _Model.FromString(path.read_bytes())
    except (DecodeError, UnicodeDecodeError):
        model = _Model()
    if not model.HasField("graph"):
        raise InputError("this is not an ONNX file", "Export the model again.", path)
    for fault in _faults(model):
        advice = tr("Spanwise does not write such models, and does not run them.")
        raise InputError(tr("the graph holds {}", fault), advice, path)


def return_freed_memory() -> None:
    """Once the check has freed large blocks, glibc keeps the copy that loading frees, too."""
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    if libc and hasattr(libc, "malloc_trim"):
        libc.malloc_trim(0)


def _faults(model: Any) -> Iterator[str]:
    graph = model.graph
    options = [node.options for node in graph.nodes]
    tensors = [graph.tensors, *(each for one in options for each in (one.tensor, one.tensors))]
    held = {
        tr("a training graph"): model.training,
        tr("a function"): model.defs,
        tr("a subgraph"): any(each.graph or each.graphs for each in options),
        tr("a sparse tensor"): graph.sparse or any(each.sparse or each.sparses for each in options),
        tr("a reference to another file"): any(tensor.external_data for tensor in tensors),
    }
    yield from filter(held.get, held)
    for node in graph.nodes:
        if node.domain and (node.domain != RUNTIME_DOMAIN or node.op not in _RUNTIME_OPERATORS):
            yield tr("the custom operator {!r}", f"{node.domain}.{node.op}"[:80])
