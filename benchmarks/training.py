"""Times training, beside its peers. Run it on an idle machine."""

from __future__ import annotations

import itertools
import json
import multiprocessing
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

import click
import numpy as np
from _common import EXISTING, PEERS, POSITIVE, ROOT, benchmarks, disguised_copies, peer_option
from _trainer import Step, Trainer, real_pieces, script, training_documents

import spanwise
from spanwise.compat import IS_TF1, tf
from spanwise.cpu import has_instructions
from spanwise.formats.splits import find_split
from spanwise.inference.model import Model
from spanwise.progress import with_progress
from spanwise.tasks.entities.task import Entities
from spanwise.training import trainers
from spanwise.training.launch import launch

main = benchmarks(__doc__)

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


def rebatched(
    steps: Sequence[Step], sorted_together: int, count: int = BATCH_SIZE, seed: int = 0
) -> list[Step]:
    """The same windows shuffled, then sorted by length within some batches, as the peer would."""
    rows = [
        (ids[: mask.sum()], labels[: mask.sum()])
        for step in steps
        for batch in step
        for ids, labels, mask in zip(batch["input_ids"], batch["label_ids"], batch["input_mask"])
    ]
    rows = [rows[index] for index in np.random.RandomState(seed).permutation(len(rows))]
    size, batches = count * sorted_together, []
    for start in range(0, len(rows), size):
        pool = sorted(rows[start : start + size], key=lambda row: -len(row[0]))
        for first in range(0, len(pool), count):
            chosen = pool[first : first + count]
            arrays = np.zeros((3, len(chosen), len(chosen[0][0])), np.int64)
            for number, (ids, labels) in enumerate(chosen):
                arrays[:, number, : len(ids)] = ids, labels, np.ones_like(ids)
            batches.append([dict(zip(("input_ids", "label_ids", "input_mask"), arrays))])
    return batches


def start_peer(python: str, layers: int, labels: int, steps: int, half: bool) -> subprocess.Popen:
    """`half` is bfloat16 autocast."""
    set_up = json.dumps([CHECKPOINT, layers, labels, steps, half])
    command = [python, str(PEERS / "bert_training.py"), set_up]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask_peer(peer: subprocess.Popen, step: Step) -> Any:
    assert peer.stdout
    print(json.dumps({k: v.tolist() for k, v in step[0].items()}), file=peer.stdin, flush=True)
    return json.loads(peer.stdout.readline())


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


def time_steps(
    corpus: Path,
    stack: ExitStack,
    peer_python: str | None,
    rounds: int | None,
    num_layers: int,
    also: Sequence[str],
    no_reference: bool,
) -> None:
    count, usual_rounds = CORPORA[corpus.name]
    rounds = rounds or usual_rounds
    documents = training_documents(corpus, count)
    flags = [f"--init_checkpoint={CHECKPOINT}", f"--num_layers={num_layers}"]
    flags += [f"--train_batch_size={BATCH_SIZE}", f"--max_seq_length={LENGTH}"]
    variants = {
        "Spanwise": [],
        **{f"Spanwise {each}": shlex.split(each) for each in also},
    }
    if IS_TF1 and not no_reference:
        variants["--reference_encoder"] = ["--reference_encoder"]
    sides, built = {}, []
    for name, extra in variants.items():
        built.append(Trainer(flags + extra, documents))
        stack.callback(built[-1].close)
        work = padded_pieces if "--use_xla" in extra else real_pieces
        if "--reference_encoder" in extra:
            work = lambda step: sum(len(batch["input_ids"]) for batch in step)  # noqa: E731
        sides[name] = Side(built[-1].time, built[-1].steps, work)
    ours = sides["Spanwise"]
    if peer_python:
        labels = len(built[0].info.labels)
        half = any("--bfloat16" in each for each in also)
        peer = stack.enter_context(start_peer(peer_python, num_layers, labels, 100, half))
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
        limits.append(product_limit(built[0].info.backbone))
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
    for op, share in built[0].shares_of_time(ours.at_rank(0.5)[-1:]).items():
        spent[kind_of.get(op.replace("Resource", ""), "GELU, layer norm and the rest")] += share
    for kind, share in spent.items():
        print(f"{share:6.1%} {kind}", flush=True)


@main.command()
@click.argument("corpora", type=EXISTING)
@peer_option(required=False)
@click.option("--only", type=click.Choice(list(CORPORA)))
@click.option("--rounds", type=POSITIVE, help="How many steps of each side to time.")
@click.option("--num_layers", type=POSITIVE, default=12)
@click.option(
    "--also", multiple=True, help="Adds a side, such as --bfloat16, which the peer then uses."
)
@click.option("--no_reference", is_flag=True, help="Saves 10 GB of memory.")
def speed(corpora: Path, only: str | None, **options: Any) -> None:
    """BERT-base against the reference encoder, transformers and the machine's limit.

    CORPORA holds ccks2017 and ruijin. Each side batches a whole epoch in its own way. A few of its
    steps, at evenly spaced ranks of size, are timed in turn with the other sides'. The epoch's time
    is estimated from those in proportion to the work, and divided into the epoch's real pieces.
    It needs 20 GB of memory. The reference encoder runs only in `tf1`.
    """
    for name in [only] if only else CORPORA:
        with ExitStack() as stack:
            time_steps(corpora / name, stack, **options)


_PEER_EPOCHS, _PEER_BATCH_SIZE = 2, 16


@main.command("time_to_model")
@click.argument("corpus", type=EXISTING)
@peer_option()
@click.option("--config", help="A recipe to train afterwards.")
@click.option("--output_dir", help="Where to keep that run. By default it is thrown away.")
@click.option("--num_layers", type=POSITIVE, default=12, help="The peer's.")
def time_to_model(
    corpus: Path, peer_python: str, config: str | None, output_dir: str | None, num_layers: int
) -> None:
    """Two whole epochs of transformers, grouped by length, in bfloat16 if the CPU has it.

    The peer's time is its steps alone, and its dev F1 is with Spanwise's decoder. A recipe's time
    is all of it: starting, reading, training, scoring dev and saving.
    """
    # Only for its windows, so one layer will do.
    flags = [f"--init_checkpoint={CHECKPOINT}", "--num_layers=1"]
    with closing(Trainer(flags, training_documents(corpus))) as trainer:
        epochs = (
            rebatched(trainer.steps, BATCHES_SORTED_TOGETHER, _PEER_BATCH_SIZE, seed)
            for seed in range(_PEER_EPOCHS)
        )
        steps, info = list(itertools.chain(*epochs)), trainer.info
    half, dev = has_instructions("avx512_bf16"), spanwise.read(find_split(corpus, "dev") or corpus)
    with start_peer(peer_python, num_layers, len(info.labels), len(steps), half) as peer:
        theirs = sum(ask_peer(peer, step) for step in with_progress(steps, "Training", len(steps)))

        def run(batch: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
            return {"emissions": np.array(ask_peer(peer, [dict(batch)]))}

        model = Model(info, Entities(info.labels), trainer.piece_map, run)
        f1 = spanwise.score(dev, spanwise.Tagger([model]).tag(dev)).f1
    precision = "bfloat16 autocast" if half else "float32"
    print(f"transformers in {precision}: {theirs:,.0f} s; dev F1 {100 * f1:.2f}", flush=True)
    if config:
        with tempfile.TemporaryDirectory() as scratch:
            folder, started = output_dir or scratch, time.perf_counter()
            f1 = spanwise.train(folder, config, data_dir=corpus).dev_scores["f1"]
            tried = {config: {"f1": f1, "seconds": time.perf_counter() - started}}
            journal = Path(folder, "auto.json")
            if journal.exists():  # Its clock starts after TensorFlow has loaded.
                record = json.loads(journal.read_bytes())
                late = tried[config]["seconds"] - record["seconds"]
                for name, each in record["tried"].items():
                    tried[name] = {**each, "seconds": each["seconds"] + late}
        for name, each in tried.items():
            ours, f1 = each["seconds"], each["f1"]
            print(f"{name}: {ours:,.0f} s, which is {ours / theirs:.0%}; dev F1 {100 * f1:.2f}")


_ROUNDS, _STEPS_PER_ROUND, _DOCUMENTS = 5, 20, 24


@main.command()
@click.argument("corpus", type=EXISTING)
@peer_option()
def bilstm(corpus: Path, peer_python: str) -> None:
    """BiLSTM-CRF against PyTorch's LSTM with pytorch-crf, on the same batches, in turn."""
    flags = [f"--flagfile={ROOT}/configs/diabetes_bilstm_crf.flags", "--word2vec_epochs=1"]
    trainer = Trainer(flags, training_documents(corpus, _DOCUMENTS))
    trainer.time(trainer.steps[0])  # The first step optimises the graph and claims the memory.
    info, steps = trainer.info, itertools.cycle(trainer.steps)
    sizes = [info.backbone["vocab_size"], info.backbone["hidden_size"], info.head["lstm_units"]]
    command = [peer_python, str(PEERS / "bilstm.py")]
    command += map(str, [*sizes, len(info.labels), info.head["dropout"]])
    ours = theirs = characters = 0.0
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as peer:
        assert peer.stdout
        peer.stdout.readline()  # It has loaded, and leaves the cores to us.
        for _ in range(_ROUNDS):
            batches = [
                batch for step in itertools.islice(steps, _STEPS_PER_ROUND) for batch in step
            ]
            ours += trainer.time(batches)
            characters += sum(batch["unit_mask"].sum() for batch in batches)
            print(json.dumps(batches, default=np.ndarray.tolist), file=peer.stdin, flush=True)
            theirs += float(peer.stdout.readline())

    print(f"{characters:,.0f} characters, {len(info.labels)} labels")
    print(f"Spanwise:                  {characters / ours:7,.0f} characters/s")
    print(f"PyTorch with pytorch-crf:  {characters / theirs:7,.0f} characters/s")
    print(f"ratio:                     {theirs / ours:7.2f}")


def prepare(flags: Sequence[str]) -> tuple[float, int]:
    """The CPU-seconds and peak bytes of the script itself, up to where it would train."""
    before = resource.getrusage(resource.RUSAGE_SELF)
    trainers.train_to_the_end = lambda *_, **__: None  # type: ignore[attr-defined]
    argv = ["benchmark", "--do_train", "--nodo_export", *flags]
    assert launch(lambda: script.main(script.parse_flags(argv))) == 0
    after = resource.getrusage(resource.RUSAGE_SELF)
    return sum(after[:2]) - sum(before[:2]), after.ru_maxrss * 1024


@main.command()
@click.argument("corpus", type=EXISTING)
@click.option("--times", type=POSITIVE, default=10)
def preparing(corpus: Path, times: int) -> None:
    """All that precedes the first step, on a corpus and on ten times as much.

    That is reading, checking, writing the TFRecords and planning the batches.
    """
    documents = training_documents(corpus)
    for count in (1, times):
        with tempfile.TemporaryDirectory() as folder:
            spanwise.write(disguised_copies(documents, count), Path(folder, "train.jsonl"))
            spanwise.write(documents[:5], Path(folder, "dev.jsonl"))
            flags = [f"--data_dir={folder}", f"--output_dir={folder}/run"]
            flags += [f"--init_checkpoint={CHECKPOINT}", "--num_train_epochs=9"]
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                seconds, peak = process.submit(prepare, flags).result()
        characters = count * sum(len(document.text) for document in documents)
        print(
            f"{characters:12,} characters: {seconds:5.0f} CPU-seconds, {peak / 1e9:.2f} GB",
            flush=True,
        )


if __name__ == "__main__":
    main()
