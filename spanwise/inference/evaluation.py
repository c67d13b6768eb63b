"""What `--do_eval` and `--do_predict` write."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

from spanwise.console import say, warn
from spanwise.files import write_json, write_text
from spanwise.formats import Corpus, token_tags, write_corpus
from spanwise.inference.tagger import Tagger
from spanwise.progress import with_progress
from spanwise.scoring import Scores, print_scores, score_documents
from spanwise.store.model_folder import ModelFolder, ModelInfo
from spanwise.store.prediction_folder import (
    COLUMNS,
    GOLD,
    RECORDS,
    RESULTS,
    TAGS,
    replacing_predictions,
)
from spanwise.store.run_folder import RunFolder
from spanwise.text.document import Document
from spanwise.training.data import require_entities


def evaluate(run: RunFolder, dev: Corpus, batch_size: int) -> None:
    require_entities(dev)
    tagger, info = _load(run, batch_size)
    predicted = _tag(tagger, dev, "Evaluating")
    with replacing_predictions(run.dev_predictions) as folder:
        write_corpus(predicted, folder / RECORDS, "jsonl")
        results = _write_scores(folder, _score(run, tagger, dev, predicted), dev, info)
    write_json(run.eval_results, results)
    lines = [f"{key} = {value}\n" for key, value in sorted(_flattened(results).items())]
    write_text(run.eval_results.with_suffix(".txt"), "".join(lines))
    say(f"Wrote {run.eval_results} and its .txt")


def predict(run: RunFolder, test: Corpus, batch_size: int) -> None:
    tagger, info = _load(run, batch_size)
    predicted = _tag(tagger, test, "Predicting")
    has_gold = any(document.entities for document in test.documents)
    if test.labelled and not has_gold:
        warn(f"{test.path} has labels but no entity, so its scores say nothing.")
    # Placeholder labels, all `O`, do not tell how the corpus spells its tags.
    style = test.style if has_gold and test.style else info.tag_style
    with replacing_predictions(run.predictions) as folder:
        write_corpus(predicted, folder / RECORDS, "jsonl")
        if test.format == "paired":
            if any(name.split() != [name] for name in tagger.types):
                warn(f"in {TAGS}, white space in a type is written as _.")
            lines = (
                " ".join("_".join(tag.split()) for tag in token_tags(document, style)) + "\n"
                for document in predicted
            )
            write_text(folder / TAGS, "".join(lines))
        elif test.format == "columns":
            for note in write_corpus(predicted, folder / COLUMNS, "columns", style, test.units):
                if note.kind == "type":  # What else columns cannot hold is in the records.
                    warn(note)
        if test.labelled:
            _write_scores(folder, _score(run, tagger, test, predicted), test, info)
    say(f"Wrote predictions for {len(predicted):,} records to {run.predictions}")


def _write_scores(folder: Path, scores: Scores, gold: Corpus, info: ModelInfo) -> dict[str, Any]:
    """With the gold and the model's step beside them, runs can be compared later, and safely."""
    results = {**scores.to_dict(), "global_step": info.step}
    write_corpus(gold.documents, folder / GOLD, "jsonl")
    write_json(folder / RESULTS, results)
    return results


def _load(run: RunFolder, batch_size: int) -> tuple[Tagger, ModelInfo]:
    """The trained model itself, whatever exports lie beside it."""
    tagger = Tagger.load(run.model, "tensorflow", batch_size=batch_size)
    return tagger, ModelFolder.open(run.model).info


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
