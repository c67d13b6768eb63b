"""Measures the whole process's peak in training, dev graph included, with every window full.

    scripts/run python benchmarks/training_memory.py ["CONFIG [flags]"]...

By default it takes every shipped recipe that has a graph, and exits with 1 if one is not within
5,400 MiB. The CPU stands in for a GPU that offers that much: it has the GPU's kind of allocator,
with that limit, and the piece budget follows from it. A GPU adds its libraries' workspace.
`scripts/check_gpu.sh` measures a real one.
"""

from __future__ import annotations

import gc
import os
import shlex
import sys
from contextlib import closing

os.environ["TF_CPU_ALLOCATOR_USE_BFC"] = "true"
BUDGET_MIB = int(os.environ.setdefault("TF_CPU_BFC_MEM_LIMIT_IN_MB", "5400"))

from training_steps import ROOT, Trainer, full_windows  # noqa: E402

from spanwise.compat import cause_of, tf  # noqa: E402
from spanwise.errors import InputError  # noqa: E402

# The English ALBERT-base has the Chinese one's shape and a larger vocabulary, and more mirrors.
_STAND_INS = {"diabetes_albert_bilstm_crf": " --init_checkpoint=albert/albert-base-v2"}
_NO_GRAPH = ("best_codes",)


def shipped_recipes() -> list[str]:
    names = sorted(path.stem for path in (ROOT / "configs").glob("*.flags"))
    return [name + _STAND_INS.get(name, "") for name in names if name not in _NO_GRAPH]


def measure(recipe: str) -> tuple[int, str]:
    """The peak in MiB, and how the step was split."""
    config, *extra = shlex.split(recipe)
    flags = [f"--flagfile={ROOT}/configs/{config}.flags", *extra]
    with closing(Trainer(flags, full_windows(flags))) as trainer:
        step = trainer.steps[0]
        rows, length = step[0]["input_mask"].shape
        # The first part is the largest, and the last also moves the weights.
        peak = trainer.peak_bytes(step[:1] + step[1:][-1:])
    return -(-peak // 2**20), f"{len(step)} part(s) of up to {rows} x {length}"


def main() -> int:
    all_fit = True
    for recipe in sys.argv[1:] or shipped_recipes():
        try:
            peak, parts = measure(recipe)
            outcome, fits = f"{peak:5,} MiB in {parts}", peak <= BUDGET_MIB
        except InputError as error:
            outcome, fits = f"not measured ({error})", False
        except tf.errors.ResourceExhaustedError as error:
            outcome, fits = f"out of memory ({cause_of(error)[:80]})", False
        print(f"{'fits ' if fits else 'FAILS'} {outcome}: {recipe}", flush=True)
        all_fit &= fits
        gc.collect()  # A closed session keeps its variables until then.
    return int(not all_fit)


if __name__ == "__main__":
    sys.exit(main())
