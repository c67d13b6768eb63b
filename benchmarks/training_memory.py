"""Measures the peak of TensorFlow's allocator in training, with every window full.

    scripts/run python benchmarks/training_memory.py ["CONFIG [flags]"]...

On a CPU this stands in for a GPU: the allocator and the tensors are the same, but a GPU adds its
driver's context and its libraries' workspace. `scripts/check_gpu.sh` measures a real one.
"""

from __future__ import annotations

import os
import shlex
import sys

os.environ["TF_CPU_ALLOCATOR_USE_BFC"] = "true"

from training_steps import ROOT, Trainer, full_windows  # noqa: E402

RECIPES = [
    "diabetes_bert_bilstm_crf",
    # The English ALBERT-base has the Chinese one's shape, and a larger vocabulary.
    "diabetes_albert_bilstm_crf --init_checkpoint=albert/albert-base-v2",
    "bert_long",
    "bert_long --recompute",
]


def main() -> None:
    for recipe in sys.argv[1:] or RECIPES:
        config, *extra = shlex.split(recipe)
        flags = [f"--flagfile={ROOT}/configs/{config}.flags", *extra]
        trainer = Trainer(flags, full_windows(flags))
        step = trainer.steps[0]
        # All of a step's parts are alike, but for the last, which also moves the weights.
        peak = trainer.peak_bytes(step[-2:])
        rows, length = step[0]["input_mask"].shape
        assert step[0]["input_mask"].all(), "the windows are not full"
        print(
            f"{peak / 1e9:5.2f} GB in {len(step)} part(s) of {rows} x {length}: {recipe}",
            flush=True,
        )
        trainer.close()


if __name__ == "__main__":
    main()
