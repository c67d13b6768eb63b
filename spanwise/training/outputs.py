"""What `--do_eval` and `--do_predict` write."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping, Sequence

from spanwise.console import say, warn
from spanwise.files import write_json, write_text
from spanwise.formats import Corpus, token_tags, write_corpus
from spanwise.inference.model_folder import ModelFolder, ModelInfo
from spanwise.inference.progress import with_progress
from spanwise.inference.tagger import Tagger
from spanwise.scoring import Scores, print_scores, score_documents
from spanwise.text.document import Document
from spanwise.training.data import require_entities
from spanwise.training.run_folder import RunFolder


def evaluate(run: RunFolder, dev: Corpus, batch_size: int) -> None:
    require_entities(dev)
    tagger, info = _load(run, batch_size)
    predicted = _tag(tagger, dev, "Evaluating")
    scores = _score(run, tagger, dev, predicted)
    results = {**scores.to_dict(), "global_step": info.step}
    write_json(run.eval_results, results)
    lines = [f"{key} = {value}\n" for key, value in sorted(_flattened(results).items())]
    write_text(run.eval_results.with_suffix(".txt"), "".join(lines))
    say(f"Wrote {run.eval_results} and its .txt")


def predict(run: RunFolder, test: Corpus, batch_size: int) -> None:
    tagger, info = _load(run, batch_size)
    predicted = _tag(tagger, test, "Predicting")
    files = {name: run.predictions / name for name in ("label_data.txt", "results.json")}
    _remove_earlier_outputs(run, list(files.values()))
    write_corpus(predicted, run.predictions / "predictions.jsonl", "jsonl")
    style = test.style if test.labelled and test.style else info.tag_style
    if test.format == "paired":
        lines = [" ".join(token_tags(document, style)) + "\n" for document in predicted]
        write_text(files["label_data.txt"], "".join(lines))
    elif test.format == "columns":
        write_corpus(predicted, run.predictions / "predictions.tsv", "columns", style, test.units)
    if test.labelled:
        write_json(files["results.json"], _score(run, tagger, test, predicted).to_dict())
    say(f"Wrote predictions for {len(predicted):,} records to {run.predictions}")


def _load(run: RunFolder, batch_size: int) -> tuple[Tagger, ModelInfo]:
    """The trained model itself, whatever exports lie beside it."""
    tagger = Tagger.load(run.model, "tensorflow", batch_size=batch_size)
    return tagger, ModelFolder.open(run.model).info


def _remove_earlier_outputs(run: RunFolder, files: Sequence[Path]) -> None:
    """Results of an earlier input must not stand beside the new predictions."""
    if (run.predictions / "predictions.jsonl").exists():
        for file in [*files, run.predictions / "predictions.tsv"]:
            if file.exists():
                file.unlink()


def _tag(tagger: Tagger, corpus: Corpus, description: str) -> list[Document]:
    stream = tagger.stream(corpus.documents)
    predicted = list(with_progress(stream, description, len(corpus.documents)))
    if not any(document.entities for document in predicted):
        warn(
            "every prediction is O. Likely causes: too few training steps (raise "
            "--num_train_epochs or lower --train_batch_size), a learning rate that is too high or "
            "too low, very few entities in the training set, or text unlike it."
        )
    return predicted


def _score(run: RunFolder, tagger: Tagger, gold: Corpus, predicted: list[Document]) -> Scores:
    seen = run.read_json(run.seen_index) if run.seen_index.exists() else None
    scores = score_documents(gold.documents, predicted, seen)
    for name, counts in scores.per_type.items():
        if name not in tagger.types:
            warn(f"the model lacks the type {name!r}: its {counts.gold} entities count as missed.")
    print(f"Scores on {gold.path}", flush=True)
    print_scores(scores)
    return scores


def _flattened(results: Mapping[str, Any]) -> dict[str, Any]:
    flat = {key: value for key, value in results.items() if isinstance(value, (int, float))}
    for name, counts in results["per_type"].items():
        flat.update({f"{name}/{key}": counts[key] for key in ("precision", "recall", "f1")})
    return flat
