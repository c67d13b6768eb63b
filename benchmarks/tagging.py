"""Measures tagging, from raw text to entities.

CORPUS is a labelled corpus, or a folder with a test set.
"""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, Callable, Mapping, NamedTuple, Sequence

import click
from _common import (
    EXISTING,
    NEW,
    PEERS,
    POSITIVE,
    ROOT,
    baseline_option,
    benchmarks,
    conclude,
    disguised_copies,
    joined,
    peer_option,
    python_cost,
)

import spanwise
from spanwise import Document, InputError, Span, Tagger
from spanwise.cpu import core_count, has_instructions
from spanwise.formats.splits import find_split, splits_named
from spanwise.inference.backends import BACKENDS, MOST_INT8_LOSS
from spanwise.store.model_folder import ModelFolder
from spanwise.text.sentences import split_sentences

main = benchmarks(__doc__)

ENGINES = (
    *("openvino_int8", "openvino_int8_bfloat16", "openvino_bfloat16"),
    *("onnxruntime_int8", "ctranslate2_int8", "pytorch_bfloat16", "pytorch"),
)
MOST_MICROSECONDS, LEAST_GAIN = 5, 1.9  # A student's, for a character.

_PEER_BATCH_SIZES = (2, 4, 8, 16)
_SENTENCES_IN_A_NOTE = 10
_CALIBRATION_SENTENCES, _LATENCY_SENTENCES = 48, 11
_PAUSE = 0.3  # Seconds, for one contender's idle threads to stop spinning before the next starts.
_OFFLINE = ("HF_HUB_OFFLINE", "NNCF_CI", "OPENVINO_TELEMETRY_OPTOUT", "ORT_DISABLE_TELEMETRY")
_CLOCK = "process_time" if core_count() == 1 else "perf_counter"  # Other work then counts less.


class Result(NamedTuple):
    entities: list[Sequence[Span]]
    seconds: float


Contender = Callable[[Sequence[str]], Result]


def run_tagger(tagger: Tagger, texts: Sequence[str]) -> Result:
    now = getattr(time, _CLOCK)
    started = now()
    documents = tagger.tag(texts)
    return Result([document.entities for document in documents], now() - started)


class Peer:
    """peers/bert_tagging.py, which keeps its own time so that the pipe's is not counted."""

    def __init__(self, python: str, stack: ExitStack, **set_up: Any) -> None:
        command, pipe = [python, "-I", str(PEERS / "bert_tagging.py")], subprocess.PIPE
        variables = {**os.environ, **dict.fromkeys(_OFFLINE, "1")}
        try:
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=variables)
        except OSError as error:
            cause = f"cannot be run ({error.strerror})"
            raise InputError(cause, "Check --peer_python.", python) from None
        self._process = stack.enter_context(process)
        print(f"Peers: {self._ask(set_up)}")

    def run(self, engine: str, texts: Sequence[str], batch_size: int) -> Result:
        entities, seconds = self._ask([engine, texts, batch_size, _CLOCK])
        return Result([[Span(*each) for each in row] for row in entities], seconds)

    def tuned(self, engine: str, texts: Sequence[str]) -> Contender:
        """At whichever batch size is fastest on these very texts."""
        self.run(engine, texts[:1], 1)
        best = min(_PEER_BATCH_SIZES, key=lambda size: self.run(engine, texts, size).seconds)
        print(f"{engine}: sorted batches of {best}", file=sys.stderr)
        return partial(self.run, engine, batch_size=best)

    def _ask(self, request: Any) -> Any:
        print(json.dumps(request), file=self._process.stdin, flush=True)
        # The libraries print notices there too.
        for line in self._process.stdout or ():
            if line.startswith(("[[", '"')):
                return json.loads(line)
        raise InputError("the peer stopped", "Install benchmarks/peers/requirements.txt for it.")


def read_gold(path: Path) -> list[Document]:
    """The test set of a data folder, or else the corpus itself, as raw text."""
    test = find_split(path, "test") if path.is_dir() and splits_named(path) else None
    return [replace(document, tokens=None) for document in spanwise.read(test or path)]


def sentences_and_notes(gold: Sequence[Document]) -> dict[str, list[Document]]:
    """Shuffled, and without repeats, which Tagger would run once. Sentences are joined as notes."""
    sentences = {
        each.text[start:end]: [
            Span(span.start - start, span.end - start, span.type)
            for span in each.entities
            if start <= span.start and span.end <= end
        ]
        for each in gold
        for start, end in split_sentences(each.text)
    }
    short = [Document(text, tuple(spans)) for text, spans in sentences.items()]
    notes, size = list(gold), _SENTENCES_IN_A_NOTE
    if len(short) < 2 * len(gold):
        notes = [joined(short[start : start + size]) for start in range(0, len(short), size)]
    kinds = {"sentences": short, "notes": notes}
    return {name: random.Random(0).sample(each, len(each)) for name, each in kinds.items()}


def describe_machine() -> str:
    names = ("avx2", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_int8")
    return f"{core_count()} cores with {', '.join(filter(has_instructions, names))}; {_CLOCK}"


def f1_of(gold: Sequence[Document], result: Result) -> float:
    predicted = [each.with_entities(spans) for each, spans in zip(gold, result.entities)]
    return 100 * spanwise.score(gold, predicted).micro.f1


def count_differing(first: Result, second: Result) -> int:
    """Entities that only one of the two found."""
    return sum(len(set(one) ^ set(other)) for one, other in zip(first.entities, second.entities))


@main.command()
@click.argument("model", type=EXISTING)
@click.argument("corpus", type=EXISTING)
def accuracy(model: Path, corpus: Path) -> None:
    """Whether float ONNX gives TensorFlow's entities on a whole corpus, and what int8 loses."""
    gold = read_gold(corpus)
    texts = [document.text for document in gold]
    results = {name: run_tagger(Tagger.load(model, name), texts) for name in BACKENDS}
    f1 = {name: f1_of(gold, result) for name, result in results.items()}
    differing = {name: count_differing(results[name], results["tensorflow"]) for name in results}
    print(f"{len(gold)} documents\n{'':18}{'F1':>8}{'entities':>10}{'differing':>11}")
    for name, result in results.items():
        print(f"{name:18}{f1[name]:8.2f}{sum(map(len, result.entities)):10}{differing[name]:11}")
    passed = not differing["onnx"] and f1["tensorflow"] - f1["onnx_int8"] <= MOST_INT8_LOSS
    conclude(passed, f"onnx the same, int8 within {MOST_INT8_LOSS} F1")


def compare_speed(
    contenders: Mapping[str, Contender], sample: Sequence[Document], rounds: int
) -> float:
    """How many times as fast the first is as the fastest peer."""
    texts = [document.text for document in sample]
    latencies = {
        name: median(run([text[:50]]).seconds for text in texts[:_LATENCY_SENTENCES])
        for name, run in contenders.items()
    }
    results: dict[str, list[Result]] = {name: [] for name in contenders}
    for index in range(rounds):
        for name in list(contenders)[:: -1 if index % 2 else 1]:
            time.sleep(_PAUSE)
            results[name].append(contenders[name](texts))
    size = sum(map(len, texts))
    rates = {name: [size / each.seconds for each in results[name]] for name in results}
    ours = median(next(iter(rates.values())))
    print(f"{'':24}{'characters/s':>12}{'range':>20}{'ours is':>8}{'latency ms':>12}{'F1':>8}")
    for name, own in rates.items():
        print(
            f"{name:24}{median(own):12,.0f}{f'{min(own):,.0f} to {max(own):,.0f}':>20}"
            f"{ours / median(own):8.2f}{1000 * latencies[name]:12.1f}"
            f"{f1_of(sample, results[name][0]):8.2f}",
            flush=True,
        )
    return ours / max(median(rates[name]) for name in rates if name in ENGINES)


@main.command()
@click.argument("model", type=EXISTING)
@click.argument("corpus", type=EXISTING)
@peer_option()
@click.option("--peer_checkpoint", help="A hub name for the peers, instead of MODEL's weights.")
@click.option("--engine", "engines", type=click.Choice(ENGINES), multiple=True, default=ENGINES)
@click.option("--backend", "backends", multiple=True, help="Adds one beside the default.")
@click.option("--work_dir", type=NEW, help="Keeps the peers' conversions of these weights.")
@click.option("--characters", type=POSITIVE, default=6000, help="Of sentences, and of notes.")
@click.option("--rounds", type=POSITIVE, default=5)
@click.option("--least", default=1.1, help="How many times as fast as the fastest peer.")
def speed(model: Path, corpus: Path, **options: Any) -> None:
    """The default back end beside each peer, on sentences and on whole notes.

    The peers run MODEL's transformers export. To set a smaller model against BERT-base, give
    --peer_checkpoint. For one core, set OMP_NUM_THREADS=1.
    """
    folder, kinds = ModelFolder.open(model), sentences_and_notes(read_gold(corpus))
    if not (options["peer_checkpoint"] or folder.has("transformers")):
        advice = "Export it with --export_formats=transformers, or give --peer_checkpoint."
        raise InputError("this model has no transformers export", advice, folder.path)
    taggers = [Tagger.load(model, name) for name in (None, *options["backends"])]
    ours = {f"Spanwise {each.backend}": partial(run_tagger, each) for each in taggers}
    print(describe_machine())
    ratios = []
    with ExitStack() as stack:
        work = options["work_dir"] or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        work.mkdir(parents=True, exist_ok=True)
        peer = Peer(
            options["peer_python"],
            stack,
            folder=options["peer_checkpoint"] or str(folder.verified("transformers")),
            work=str(work),
            window=128 if options["peer_checkpoint"] else folder.info.max_seq_length,
            sample=[each.text for each in kinds["sentences"][-_CALIBRATION_SENTENCES:]],
        )
        for name, documents in kinds.items():
            sample, size = [], 0
            while documents and size < options["characters"]:
                sample.append(documents.pop(0))
                size += len(sample[-1].text)
            print(f"{len(sample)} {name}, of {size / len(sample):.0f} characters on average")
            texts = [document.text for document in sample]
            for run in ours.values():
                run(texts)  # To warm up, as the peers do while they are tuned.
            peers = {engine: peer.tuned(engine, texts) for engine in options["engines"]}
            ratios.append(compare_speed({**ours, **peers}, sample, options["rounds"]))
    found = " and ".join(f"{each:.2f}" for each in ratios)
    conclude(min(ratios) >= options["least"], f"{options['least']} times the fastest peer: {found}")


_TAGGING = """
import sys, time; del sys.path[0]; import spanwise
tagger, texts = spanwise.Tagger.load(sys.argv[1]), [d.text for d in spanwise.read(sys.argv[2])]
started = time.process_time()
tagger.tag(texts)
open(sys.argv[3], "w").write(str((time.process_time() - started) / sum(map(len, texts))))
"""


@main.command()
@click.argument("model", type=EXISTING)
@click.argument("corpus", type=EXISTING)
@baseline_option
@click.option("--baseline_model", type=EXISTING, help="MODEL as the baseline exports it.")
@click.option("--characters", type=POSITIVE, default=200_000)
@click.option("--rounds", type=POSITIVE, default=5)
def student(model: Path, corpus: Path, baseline: Path | None, **options: Any) -> None:
    """The microseconds of one core that a character takes, on sentences and on whole notes."""
    sides = [(ROOT, model), *[(baseline, options["baseline_model"] or model)] * bool(baseline)]
    print(describe_machine())
    is_met = True
    for name, documents in sentences_and_notes(read_gold(corpus)).items():
        copies = -(-options["characters"] // sum(len(each.text) for each in documents))
        with tempfile.TemporaryDirectory() as folder:
            notes, answer = Path(folder, "notes.jsonl"), Path(folder, "seconds")
            spanwise.write(disguised_copies(documents, copies), notes)

            def cost(checkout: Any, own: Path, files: Any = (notes, answer)) -> float:
                python_cost("-c", _TAGGING, own, *files, checkout=checkout, OMP_NUM_THREADS="1")
                return 1e6 * float(files[1].read_text())

            timed = [[cost(*side) for side in sides] for _ in range(options["rounds"])]
        ours, *earlier = map(median, zip(*timed))
        print(f"{name}: {ours:.2f}", *(f"against {e:.2f}, {e / ours:.2f} times" for e in earlier))
        is_met &= ours <= MOST_MICROSECONDS or any(e >= LEAST_GAIN * ours for e in earlier)
    conclude(
        is_met, f"{MOST_MICROSECONDS} microseconds, or {LEAST_GAIN} times the baseline's speed"
    )


if __name__ == "__main__":
    main()
