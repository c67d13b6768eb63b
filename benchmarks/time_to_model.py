"""Times a whole run of a recipe against two epochs of transformers, grouped by length.

    scripts/run python benchmarks/time_to_model.py CORPUS OUTPUT_DIR --peer_python PEER/bin/python

The recipe's time is all of it: starting, reading, training, scoring dev and saving. The peer's is
its steps alone. Some of those, at evenly spaced ranks of size, are timed before the run and as many
after it, and its epochs are estimated from them in proportion to the work.
"""

from __future__ import annotations

import argparse
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from training_speed import (
    BATCH_SIZE,
    BATCHES_SORTED_TOGETHER,
    CHECKPOINT,
    Side,
    ask_peer,
    padded_pieces,
    rebatched,
    start_peer,
)
from training_steps import Trainer, real_pieces, training_documents

import spanwise

_PEER_EPOCHS, _LAYERS = 2, 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output_dir", type=Path, help="a new folder, which keeps the model")
    parser.add_argument("--peer_python", required=True, help="has peer-requirements.txt installed")
    parser.add_argument("--config", default="quick_bert")
    parser.add_argument("--rounds", type=int, default=3, help="the peer's steps on each side")
    arguments = parser.parse_args()
    if arguments.output_dir.exists():
        parser.error("output_dir exists, and a resumed run would seem quick")
    # Only for its windows, so one layer will do.
    flags = [
        f"--init_checkpoint={CHECKPOINT}",
        f"--train_batch_size={BATCH_SIZE}",
        "--num_layers=1",
    ]
    with closing(Trainer(flags, training_documents(arguments.corpus))) as trainer:
        steps = rebatched(trainer.steps, BATCHES_SORTED_TOGETHER)
    shares = [(index + 0.5) / (2 * arguments.rounds) for index in range(2 * arguments.rounds)]
    with start_peer(arguments.peer_python, _LAYERS, len(trainer.info.labels)) as peer:
        side = Side(partial(ask_peer, peer), steps, padded_pieces)
        side.run(side.at_rank(shares[-2]))  # It claims its memory.
        for share in shares[::2]:
            side.time(share)
        started = time.perf_counter()
        run = spanwise.train(arguments.output_dir, arguments.config, data_dir=arguments.corpus)
        ours = time.perf_counter() - started
        for share in shares[1::2]:
            side.time(share)
    theirs = _PEER_EPOCHS * sum(map(real_pieces, steps)) / side.pieces_per_second()
    rates = ", ".join(f"{work / seconds:.0f}" for work, seconds in side.timed)
    print(f"transformers: {theirs:,.0f} s, from steps at {rates} padded pieces a second")
    print(
        f"{arguments.config}: {ours:,.0f} s, which is {ours / theirs:.0%}; "
        f"dev F1 {100 * run.dev_scores['f1']:.2f}"
    )


if __name__ == "__main__":
    main()
