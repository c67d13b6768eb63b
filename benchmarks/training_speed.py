"""Times BERT-base training against the reference encoder, transformers and the machine's limit.

    scripts/run python benchmarks/training_speed.py CORPORA --peer_python PEER/bin/python

Each side batches a whole epoch in its own way. A few of its steps, at evenly spaced ranks of size,
are timed in turn with the other sides'. The epoch's time is estimated from those in proportion to
the work, and divided into the epoch's real pieces. It needs an idle machine and 20 GB of memory.
The reference encoder runs only in `tf1`.
"""

from __future__ import annotations

import argparse
import json
import shlex
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

import numpy as np
from training_steps import Step, Trainer, real_pieces, training_documents

from spanwise.compat import IS_TF1, tf

CHECKPOINT = "google-bert/bert-base-chinese"
BATCH_SIZE, LENGTH = 32, 128
# For each corpus: how many of its records to batch, and how many steps of each side to time.
CORPORA = {"ccks2017": (None, 4), "ruijin": (24, 1)}
BATCHES_SORTED_TOGETHER = 50  # By transformers' LengthGroupedSampler.
_KINDS_OF_WORK = {
    "products with the weights": ("MatMul", "_FusedMatMul", "_MklNativeFusedMatMul", "_MklMatMul"),
    "attention's products and softmax": ("BatchMatMulV2", "_MklBatchMatMulV2", "Softmax"),
    "Adam, decay and the norm": ("ApplyAdam", "ApplyGradientDescent", "L2Loss"),
    "gathers: heads, embeddings, dropout": ("GatherV2", "UnsortedSegmentSum"),
}


@dataclass
class Side:
    run: Callable[[Step], float]  # Returns the seconds.
    steps: list[Step]  # An epoch.
    work: Callable[[Step], int]  # What its time is in proportion to.
    timed: list[tuple[int, float]] = field(default_factory=list)

    def at_rank(self, share: float) -> Step:
        return sorted(self.steps, key=self.work)[int(share * len(self.steps))]

    def time(self, share: float) -> None:
        step = self.at_rank(share)
        self.timed.append((self.work(step), self.run(step)))

    def pieces_per_second(self) -> float:
        work, seconds = np.sum(self.timed, axis=0)
        epoch = sum(map(self.work, self.steps)) * seconds / work
        return float(sum(map(real_pieces, self.steps)) / epoch)


def padded_pieces(step: Step) -> int:
    return sum(batch["input_mask"].size for batch in step)


def rebatched(steps: Sequence[Step], sorted_together: int) -> list[Step]:
    """The same windows shuffled, then sorted by length within some batches, as the peer would."""
    rows = [
        (ids[: mask.sum()], labels[: mask.sum()])
        for step in steps
        for batch in step
        for ids, labels, mask in zip(batch["input_ids"], batch["label_ids"], batch["input_mask"])
    ]
    rows = [rows[index] for index in np.random.RandomState(0).permutation(len(rows))]
    size, batches = BATCH_SIZE * sorted_together, []
    for start in range(0, len(rows), size):
        pool = sorted(rows[start : start + size], key=lambda row: -len(row[0]))
        for first in range(0, len(pool), BATCH_SIZE):
            chosen = pool[first : first + BATCH_SIZE]
            arrays = np.zeros((3, len(chosen), len(chosen[0][0])), np.int64)
            for number, (ids, labels) in enumerate(chosen):
                arrays[:, number, : len(ids)] = ids, labels, np.ones_like(ids)
            batches.append([dict(zip(("input_ids", "label_ids", "input_mask"), arrays))])
    return batches


def start_peer(python: str, layers: int, labels: int) -> subprocess.Popen:
    script = Path(__file__).with_name("training_speed_peer.py")
    command = [python, str(script), CHECKPOINT, str(layers), str(labels)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask_peer(peer: subprocess.Popen, step: Step) -> float:
    assert peer.stdout
    print(json.dumps({k: v.tolist() for k, v in step[0].items()}), file=peer.stdin, flush=True)
    return float(peer.stdout.readline())


def product_limit(config: Mapping[str, Any]) -> tuple[float, float]:
    """The best GFLOP/s of a large product, and the pieces a second if nothing else took time."""
    with tf.Graph().as_default(), tf.Session() as session:  # An old NumPy's is far slower.
        left, right = (tf.Variable(tf.ones([2560, 2560])) for _ in range(2))
        product, seconds = tf.matmul(left, right).op, []
        session.run(tf.global_variables_initializer())
        for _ in range(5):
            started = time.perf_counter()
            session.run(product)
            seconds.append(time.perf_counter() - started)
    flops, width = 2 * 2560**3 / min(seconds), config["hidden_size"]
    weights = config["num_hidden_layers"] * width * (4 * width + 2 * config["intermediate_size"])
    return flops / 1e9, flops / (6 * weights)


def measure(corpus: Path, arguments: argparse.Namespace, stack: ExitStack) -> None:
    count, rounds = CORPORA[corpus.name]
    rounds = arguments.rounds or rounds
    documents = training_documents(corpus, count)
    flags = [f"--init_checkpoint={CHECKPOINT}", f"--num_layers={arguments.num_layers}"]
    flags += [f"--train_batch_size={BATCH_SIZE}", f"--max_seq_length={LENGTH}"]
    variants = {
        "Spanwise": [],
        **{f"Spanwise {each}": shlex.split(each) for each in arguments.also},
    }
    if IS_TF1 and not arguments.no_reference:
        variants["--reference_encoder"] = ["--reference_encoder"]
    sides, trainers = {}, []
    for name, extra in variants.items():
        trainers.append(Trainer(flags + extra, documents))
        stack.callback(trainers[-1].close)
        work = padded_pieces if "--use_xla" in extra else real_pieces
        if "--reference_encoder" in extra:
            work = lambda step: sum(len(batch["input_ids"]) for batch in step)  # noqa: E731
        sides[name] = Side(trainers[-1].time, trainers[-1].steps, work)
    ours = sides["Spanwise"]
    if arguments.peer_python:
        labels = len(trainers[0].info.labels)
        peer = stack.enter_context(start_peer(arguments.peer_python, arguments.num_layers, labels))
        for name, together in (("grouped by length", BATCHES_SORTED_TOGETHER), ("as shuffled", 1)):
            batches = rebatched(ours.steps, together)
            sides[f"transformers, {name}"] = Side(partial(ask_peer, peer), batches, padded_pieces)

    shares = [(index + 0.5) / rounds for index in range(rounds)]
    for name, side in sides.items():
        # The largest step that will be timed claims the memory. XLA must meet every shape.
        for share in shares if "--use_xla" in name else shares[-1:]:
            if name != "transformers, grouped by length":  # The same process, with less padding.
                side.run(side.at_rank(share))
    limits = []
    for share in shares:
        limits.append(product_limit(trainers[0].info.backbone))
        for name, side in sides.items():
            side.time(share)
            print(
                f"{name}: {side.timed[-1][1]:.1f} s for {side.timed[-1][0]:,} of work",
                file=sys.stderr,
            )

    windows = sum(len(batch["input_ids"]) for step in ours.steps for batch in step)
    print(f"\n{corpus.name}: {sum(map(real_pieces, ours.steps)) / windows:.1f} pieces a window")
    speeds = {name: side.pieces_per_second() for name, side in sides.items()}
    gigaflops, speeds["the limit"] = np.mean(limits, axis=0)
    for name, speed in speeds.items():
        print(
            f"{name:>34}: {speed:6.1f} real pieces/s; Spanwise is {speeds['Spanwise'] / speed:.2f}x"
        )
    print(f"The limit is {gigaflops:.0f} GFLOP/s. Spanwise's time goes to:")
    kind_of = {op: kind for kind, ops in _KINDS_OF_WORK.items() for op in ops}
    spent: dict[str, float] = defaultdict(float)
    for op, share in trainers[0].shares_of_time(ours.at_rank(0.5)[-1:]).items():
        spent[kind_of.get(op.replace("Resource", ""), "GELU, layer norm and the rest")] += share
    for kind, share in spent.items():
        print(f"{share:6.1%} {kind}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help=f"holds {' and '.join(CORPORA)}")
    parser.add_argument("--peer_python", help="has peer-requirements.txt installed")
    parser.add_argument("--only", choices=list(CORPORA))
    parser.add_argument("--rounds", type=int, help="how many steps of each side to time")
    parser.add_argument("--num_layers", type=int, default=12)
    parser.add_argument("--also", action="append", default=[], help="as in --also=--use_xla")
    parser.add_argument("--no_reference", action="store_true", help="saves 10 GB of memory")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else CORPORA:
        with ExitStack() as stack:
            measure(arguments.corpora / name, arguments, stack)


if __name__ == "__main__":
    main()
