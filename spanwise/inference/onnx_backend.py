"""Runs an ONNX export on ONNX Runtime's CPU kernels, once it is known to be self-contained."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Mapping

import numpy as np

from spanwise.errors import InputError
from spanwise.inference.arrays import Backend
from spanwise.inference.onnx_checking import refuse_more_than_arithmetic, return_freed_memory
from spanwise.store.model_folder import INPUTS

# A batch runs in parts whose widest tensors stay in the CPU's cache, which is a tenth faster.
_PIECES_PER_THREAD = 320
_SIBLINGS = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"


def load_onnx(path: Path) -> Backend:
    refuse_more_than_arithmetic(path)
    session = open_session(path)
    return_freed_memory()
    names = [output.name for output in session.get_outputs()]
    most_pieces = _PIECES_PER_THREAD * (_thread_count() or os.cpu_count() or 1)

    def run(batch: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        mask = batch["input_mask"]
        part_count = int(np.clip(np.ceil(mask.sum() / most_pieces), 1, len(mask)))
        parts = []
        for rows in np.array_split(np.arange(len(mask)), part_count):
            length = np.flatnonzero(mask[rows].any(axis=0))[-1] + 1
            outputs = session.run(names, {name: batch[name][rows, :length] for name in INPUTS})
            padding = [(0, 0), (0, mask.shape[1] - length), (0, 0)]
            parts.append([np.pad(output, padding) for output in outputs])
        return dict(zip(names, map(np.concatenate, zip(*parts))))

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
