"""Runs an ONNX export on ONNX Runtime, once it is known to be self-contained."""

from __future__ import annotations

import os
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Any, Mapping

import numpy as np

from spanwise.cpu import core_count, thread_count
from spanwise.errors import InputError, tr
from spanwise.inference.arrays import Backend
from spanwise.inference.onnx_checking import refuse_more_than_arithmetic, return_freed_memory
from spanwise.store.model_folder import INPUTS

# A transformer's batch runs in parts whose widest tensors stay in the CPU's cache, which is a tenth
# faster. An LSTM's products have only a row for each window, so word2vec's batch runs whole.
_PIECES_PER_THREAD = 768
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
# By default it times each new shape, and from Ampere on rounds products' inputs to 10 bits.
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"}


def load_onnx(path: Path, on_gpu: bool = False, in_parts: bool = True) -> Backend:
    refuse_more_than_arithmetic(path)
    session = open_session(path, on_gpu)
    return_freed_memory()
    names = [output.name for output in session.get_outputs()]
    most_pieces = _PIECES_PER_THREAD * core_count() if in_parts and not on_gpu else np.inf

    def run(batch: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        mask = batch["input_mask"]
        part_count = int(np.clip(np.ceil(mask.sum() / most_pieces), 1, len(mask)))
        if part_count == 1:
            return dict(zip(names, session.run(names, {name: batch[name] for name in INPUTS})))
        parts = []
        for rows in np.array_split(np.arange(len(mask)), part_count):
            length = np.flatnonzero(mask[rows].any(axis=0))[-1] + 1
            outputs = session.run(names, {name: batch[name][rows, :length] for name in INPUTS})
            padding = [(0, 0), (0, mask.shape[1] - length), (0, 0)]
            parts.append([np.pad(output, padding) for output in outputs])
        return dict(zip(names, map(np.concatenate, zip(*parts))))

    return run


def open_session(source: Path | bytes, on_gpu: bool = False) -> Any:
    """A session on a file or a serialised model, which the caller must know to be safe."""
    path = source if isinstance(source, Path) else None
    # Recent releases report to Microsoft as they start, before the call below can stop them.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError as error:
        cause = tr("onnxruntime cannot be imported ({})", error)
        raise InputError(cause, "Install Spanwise again with its `onnx` extra.") from None

    if on_gpu and _CUDA not in onnxruntime.get_available_providers():
        advice = tr("In an environment of its own, install onnxruntime-gpu: see docs/install.md.")
        raise InputError(
            tr("this onnxruntime {} has no CUDA provider", onnxruntime.__version__), advice
        )
    providers = [(_CUDA, _CUDA_OPTIONS), _CPU] if on_gpu else [_CPU]
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Errors are raised, so they need not be printed too.
    options.intra_op_num_threads = thread_count()
    options.enable_mem_pattern = False  # It keeps a plan for every shape that it has seen.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        model = str(path) if path else source
        with redirect_stdout(sys.stderr) if on_gpu else nullcontext():  # It prints why CUDA failed.
            if on_gpu and hasattr(onnxruntime, "preload_dlls"):
                onnxruntime.preload_dlls()  # Finds a CUDA that pip installed.
            session = onnxruntime.InferenceSession(model, options, providers=providers)
    except Exception as error:  # The library's errors share no narrower class.
        detail = " ".join(str(error).split())[:300]
        raise InputError(
            tr("onnxruntime {} cannot load this file ({})", onnxruntime.__version__, detail),
            "Use onnxruntime 1.10 or later, or export the model again.",
            path,
        ) from None
    session.disable_fallback()  # A run that failed on the GPU would move to the CPU for good.
    if on_gpu and _CUDA not in session.get_providers():
        advice = tr("It takes 1.18 or later, with its own CUDA and cuDNN: see docs/install.md.")
        raise InputError(tr("onnxruntime {} could not start CUDA", onnxruntime.__version__), advice)
    return session
