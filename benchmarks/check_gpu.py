"""Compares a GPU's numbers with the CPU's, and measures its speed and peak memory.

    scripts/check_gpu.sh [flags of run_sequence_labeling.py]

The default is BERT-BiLSTM-CRF at length 128 and batch 32, on made-up text that fills every window.
`--rehearse` lets the CPU stand in for the GPU, which tests only this script.
"""

from __future__ import annotations

import gc
import os
import sys
from contextlib import closing
from typing import Sequence

import numpy as np

if "--rehearse" in sys.argv:
    os.environ["TF_CPU_ALLOCATOR_USE_BFC"] = "true"

from training_steps import ROOT, Trainer, full_windows, real_pieces  # noqa: E402

from spanwise.compat import cause_of, tf  # noqa: E402
from spanwise.console import say  # noqa: E402
from spanwise.devices import describe_device, gpu_count  # noqa: E402
from spanwise.errors import InputError  # noqa: E402
from spanwise.text.document import Document  # noqa: E402

# Each way to run, with how far its loss and gradient may be from the CPU's, relatively.
# From Ampere on, TensorFlow multiplies float32 with ten bits of mantissa.
MODES = {"float32": 1e-2, "--mixed_precision": 5e-2, "--use_xla": 1e-2}
_TIMED_STEPS = 5
_MOST_OVERFLOWS = 16


def first_update(trainer: Trainer) -> tuple[float, float]:
    """The loss and the gradient's norm. A step that overflows changes no weight, and is retried."""
    for _ in range(_MOST_OVERFLOWS):
        trainer.time(trainer.steps[0])
        if trainer.scalars["gradient_norm"]:
            break
    return trainer.scalars["loss"], trainer.scalars["gradient_norm"]


def measure(
    flags: Sequence[str], documents: Sequence[Document], expected: Sequence[float]
) -> tuple[float, str]:
    """The largest relative gap from `expected`, and the columns of speed and memory."""
    with closing(Trainer(flags, documents)) as trainer:
        step = trainer.steps[0]
        gap = float(np.abs(np.divide(first_update(trainer), expected) - 1).max())
        seconds = sum(trainer.time(step) for _ in range(_TIMED_STEPS)) / _TIMED_STEPS
        return gap, f"{real_pieces(step) / seconds:10,.0f} {trainer.peak_bytes(step) >> 20:8,}"


def check(flags: Sequence[str]) -> bool:
    documents = full_windows(flags)
    on_cpu = Trainer(flags, documents, on_cpu=True)
    expected = first_update(on_cpu)
    modes = (
        {"float32": MODES["float32"]} if on_cpu.info.backbone["model_type"] == "word2vec" else MODES
    )
    on_cpu.close()
    print(f"{describe_device()}, TensorFlow {tf.__version__}")
    print(f"{'':18} {'from the CPU':>12} {'pieces/s':>10} {'peak MiB':>8}")
    agrees = True
    for mode, tolerance in modes.items():
        try:
            gap, figures = measure([*flags, *[mode] * mode.startswith("--")], documents, expected)
            print(f"{mode:18} {gap:12.1e} {figures}  {'agrees' if gap <= tolerance else 'DIFFERS'}")
            agrees &= gap <= tolerance
        except InputError as error:  # As training would refuse it, which is no fault of the GPU's.
            print(f"{mode:18} not available: {error}")
        except tf.errors.OpError as error:
            print(f"{mode:18} FAILED: {cause_of(error)[:200]}")
            agrees = False
        gc.collect()  # A closed session keeps its variables until then.
    return agrees


def main(arguments: Sequence[str]) -> int:
    if {"-h", "--help"} & set(arguments):
        print(__doc__)
        return 0
    try:
        if not gpu_count() and "--rehearse" not in arguments:
            raise InputError(
                f"TensorFlow {tf.__version__} sees no GPU, so there is nothing to check",
                "If this machine has one, see `nvidia-smi`, CUDA_VISIBLE_DEVICES, and "
                "docs/environments.md. TF_CPP_MIN_LOG_LEVEL=0 shows which library is missing.",
            )
        flags = [argument for argument in arguments if argument != "--rehearse"]
        return int(not check([f"--flagfile={ROOT}/configs/diabetes_bert_bilstm_crf.flags", *flags]))
    except InputError as error:
        say(f"error: {error}")
        return error.exit_code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
