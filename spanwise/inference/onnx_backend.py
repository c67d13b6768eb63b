"""Runs an ONNX export on ONNX Runtime's CPU kernels, once it is known to be self-contained."""

from __future__ import annotations

import mmap
import os
from pathlib import Path
from typing import Any, Iterator, Mapping

import numpy as np

from spanwise.errors import InputError
from spanwise.inference.backends import INPUTS, OUTPUT, Backend
from spanwise.varint import read_varint

# The only operator outside the standard that an export uses. It is built into ONNX Runtime.
RUNTIME_DOMAIN = "com.microsoft"
INT8_PRODUCT = "MatMulIntegerToFloat"

# A batch runs in parts whose widest tensors stay in the CPU's cache, which is a tenth faster.
_PIECES_PER_THREAD = 320
_SIBLINGS = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"

# Field numbers from onnx.proto: the ways from a model to its tensors, and what no export holds.
_NESTED = {
    "model": {7: "graph"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 10: "tensor"},
    "tensor": {},
}
_REFUSED = {
    "model": {20: "a training graph", 25: "a function"},
    "graph": {15: "a sparse tensor"},
    "node": {},
    "attribute": {6: "a subgraph", 11: "a subgraph", 22: "a sparse tensor", 23: "a sparse tensor"},
    "tensor": {13: "a reference to another file"},
}
_OPERATOR, _DOMAIN = 4, 7  # Fields of a node.


def load_onnx(path: Path) -> Backend:
    _refuse_more_than_arithmetic(path)
    session = open_session(path)
    most_pieces = _PIECES_PER_THREAD * (_thread_count() or os.cpu_count() or 1)

    def run(batch: Mapping[str, np.ndarray]) -> np.ndarray:
        mask = batch["input_mask"]
        part_count = int(np.clip(np.ceil(mask.sum() / most_pieces), 1, len(mask)))
        parts = []
        for rows in np.array_split(np.arange(len(mask)), part_count):
            length = np.flatnonzero(mask[rows].any(axis=0))[-1] + 1
            part = session.run([OUTPUT], {name: batch[name][rows, :length] for name in INPUTS})[0]
            parts.append(np.pad(part, [(0, 0), (0, mask.shape[1] - length), (0, 0)]))
        emissions: np.ndarray = np.concatenate(parts)
        return emissions

    return run


def open_session(source: Path | bytes) -> Any:
    """A session on a file or a serialised model, which the caller must know to be safe."""
    path = source if isinstance(source, Path) else None
    try:
        import onnxruntime
    except ImportError as error:
        cause = f"onnxruntime cannot be imported ({error})"
        raise InputError(cause, "Install Spanwise again with its `onnx` extra.") from None

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Errors are raised, so they need not be printed too.
    options.intra_op_num_threads = _thread_count()
    options.enable_mem_pattern = False  # It keeps a plan for every shape that it has seen.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        model = str(path) if path else source
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # The library's errors share no narrower class.
        detail = " ".join(str(error).split())[:300]
        raise InputError(
            f"onnxruntime {onnxruntime.__version__} cannot load this file ({detail})",
            "Use onnxruntime 1.10 or later, or export the model again.",
            path,
        ) from None


def _thread_count() -> int:
    """One for each physical core that this process may use; 0 leaves it to ONNX Runtime.

    It would count the whole machine's cores, and 1.10 halves them even with no hyper-threading.
    """
    chosen = os.environ.get("OMP_NUM_THREADS", "")
    if chosen.isdecimal():
        return int(chosen)
    if not hasattr(os, "sched_getaffinity"):
        return 0
    usable = os.sched_getaffinity(0)
    try:
        return len({Path(_SIBLINGS.format(cpu)).read_text() for cpu in usable})
    except OSError:
        return len(usable)


def _refuse_more_than_arithmetic(path: Path) -> None:
    """Reads the protobuf's wire format, so that tagging does not need the `onnx` package."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            fault = next(_faults(data, "model", slice(0, len(data))), None)
    except (IndexError, ValueError):
        raise InputError("this is not an ONNX file", "Export the model again.", path) from None
    if fault:
        advice = "Spanwise does not write such models, and does not run them."
        raise InputError(f"the graph holds {fault}", advice, path)


def _faults(data: mmap.mmap, kind: str, extent: slice) -> Iterator[str]:
    fields = list(_fields(data, extent))
    for number, content in fields:
        if number in _REFUSED[kind]:
            yield _REFUSED[kind][number]
        elif number in _NESTED[kind]:
            yield from _faults(data, _NESTED[kind][number], content)
    if kind == "node":
        last = dict(fields)  # Of a repeated field, protobuf keeps the last.
        domain, operator = (
            data[last.get(number, slice(0))].decode() for number in (_DOMAIN, _OPERATOR)
        )
        if domain and (domain, operator) != (RUNTIME_DOMAIN, INT8_PRODUCT):
            yield f"the custom operator {f'{domain}.{operator}'[:80]!r}"


def _fields(data: mmap.mmap, extent: slice) -> Iterator[tuple[int, slice]]:
    """The number and place of each string or message in a message. Numbers are skipped."""
    position = extent.start
    while position < extent.stop:
        key, position = read_varint(data, position)
        number, wire_type = divmod(key, 8)
        if wire_type == 0:
            _, position = read_varint(data, position)
        elif wire_type in (1, 5):
            position += 8 if wire_type == 1 else 4
        elif wire_type == 2 and key < 2**32:
            size, start = read_varint(data, position)
            position = start + size
            yield number, slice(start, position)
        else:
            raise ValueError("not a field")
    if position != extent.stop:
        raise ValueError("a field overruns its message")
