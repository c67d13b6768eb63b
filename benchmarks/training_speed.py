"""Times BERT-base training: the padding-free encoder against `--reference_encoder`.

    scripts/run python benchmarks/training_speed.py CORPORA/ccks2017

Both take the same batches in turn, with the same optimizer. It needs `tf1`, about 17 GB of memory
and an idle machine, and takes about seven minutes on two cores.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from training_steps import Trainer, write_sample

BATCH_SIZE = 32
SIDES = {"padding-free": [], "reference": ["--reference_encoder"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--batches", type=int, default=6)
    parser.add_argument("--num_layers", type=int, default=12)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder) / "sample.jsonl"
        # A few short of full batches, as a long sentence makes a second window.
        write_sample(arguments.corpus, arguments.batches * BATCH_SIZE - 4, sample)
        flags = [
            "--init_checkpoint=google-bert/bert-base-chinese",
            f"--train_file={sample}",
            f"--dev_file={sample}",
            f"--train_batch_size={BATCH_SIZE}",
            f"--num_layers={arguments.num_layers}",
        ]
        trainers = {name: Trainer(flags + extra, Path(folder)) for name, extra in SIDES.items()}
        for trainer in trainers.values():
            trainer.warm_up()
        seconds = dict.fromkeys(trainers, 0.0)
        sentences = pieces = 0
        for _ in range(trainers["reference"].plan.steps_per_epoch):
            for name, trainer in trainers.items():
                taken, batch = trainer.step()
                seconds[name] += taken
            sentences += len(batch["input_mask"])
            pieces += sum(map(sum, batch["input_mask"]))

    print(
        f"{sentences} windows of {pieces / sentences:.1f} real pieces, in batches of {BATCH_SIZE}"
    )
    for name, total in seconds.items():
        print(f"{name:>12}: {sentences / total:5.2f} windows/s, {pieces / total:6.1f} pieces/s")
    print(f"{'ratio':>12}: {seconds['reference'] / seconds['padding-free']:5.2f}")


if __name__ == "__main__":
    main()
