"""What `--do_eval` and `--do_predict` write."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

from spanwise.console import say, warn
from spanwise.errors import tr
from spanwise.files import write_json, write_text
from spanwise.formats import Corpus, token_tags, write_corpus
from spanwise.formats.catalogue import FORMATS
from spanwise.inference.model import FittedModel, TrainedStep, load_model
from spanwise.inference.tagger import Tagger
from spanwise.messages import worded
from spanwise.progress import with_progress
from spanwise.scoring import print_scores
from spanwise.scoring.matching import count_unreachable
from spanwise.store import prediction_folder as written
from spanwise.store.run_folder import RunFolder
from spanwise.text.document import Document


def evaluate(run: RunFolder, dev: Corpus, batch_size: int) -> None:
    model = load_model(run.model, "tensorflow", batch_size)  # Whatever exports lie beside it.
    model.task.require_answers(dev)
    predicted = _tag(model, dev, tr("Evaluating"))
    with written.replacing_predictions(run.dev_predictions) as folder:
        write_corpus(predicted, folder / written.RECORDS, "jsonl")
        results = _score(run, model, dev, predicted, folder)
    write_json(run.eval_results, results)
    lines = [f"{key} = {value}\n" for key, value in sorted(_flattened(results).items())]
    write_text(run.eval_results.with_suffix(".txt"), "".join(lines))
    say("Wrote {} and its .txt", run.eval_results)


def predict(run: RunFolder, test: Corpus, batch_size: int) -> None:
    model = load_model(run.model, "tensorflow", batch_size)
    predicted = _tag(model, test, tr("Predicting"))
    has_gold = any(document.entities for document in test.documents)
    if test.labelled and not has_gold:
        warn("{} has labels but no entity, so its scores say nothing.", test.path)
    # Placeholder labels, all `O`, do not tell how the corpus spells its tags.
    style = test.style if has_gold and test.style else model.info.tag_style
    has_tags = FORMATS[test.format].has_tags
    if has_tags and any(t.split() != [t] for t in model.types):
        warn("in the predicted tags, white space in a type is written as _.")
    nested = sum(count_unreachable(document.entities) for document in predicted)
    if has_tags and nested:
        warn("tags cannot nest, so at least {:,} entities are only in {}.", nested, written.RECORDS)
    with written.replacing_predictions(run.predictions) as folder:
        write_corpus(predicted, folder / written.RECORDS, "jsonl")
        if test.format == "paired":
            lines = (
                " ".join("_".join(tag.split()) for tag in token_tags(document, style)) + "\n"
                for document in predicted
            )
            write_text(folder / written.TAGS, "".join(lines))
        elif test.format == "columns":
            # What else columns cannot hold is in the records.
            write_corpus(predicted, folder / written.COLUMNS, "columns", style, test.units)
        if test.labelled and (model.types or any(map(model.task.answers, test.documents))):
            _score(run, model, test, predicted, folder)
    say("Wrote predictions for {:,} records to {}", len(predicted), run.predictions)


def _tag(model: TrainedStep, corpus: Corpus, description: str) -> list[Document]:
    # Runs are compared by their best guesses. Unlabelled notes get only the codes that are sure.
    guesses = isinstance(model, FittedModel) and any(map(model.task.answers, corpus.documents))
    stream = Tagger([model], guess_codes=guesses).stream(map(model.task.question, corpus.documents))
    predicted = list(with_progress(stream, description, len(corpus.documents)))
    if not any(map(model.task.answers, predicted)):
        nothing = (
            tr("every prediction is O")
            if model.types
            else tr("no {} were predicted", tr(model.task.name))
        )
        warn(
            "{}. Likely causes: too few training steps (raise "
            "--num_train_epochs or lower --train_batch_size), a learning rate that is too high or "
            "too low, very few examples in the training set, or text unlike it.",
            nothing,
        )
    return predicted


def _score(
    run: RunFolder, model: TrainedStep, gold: Corpus, predicted: list[Document], folder: Path
) -> dict[str, Any]:
    """With the gold and the model's step beside the scores, runs can be compared later, safely."""
    scores = model.task.score(gold.documents, predicted, run.seen())
    for name, counts in scores.per_type.items():
        if model.types and name not in model.types:
            warn(
                "the model lacks the type {!r}: its {} entities count as missed.", name, counts.gold
            )
    print(worded(tr("Scores on {}", gold.path)), flush=True)
    print_scores(scores)
    results = {**scores.to_dict(), "global_step": model.info.step}
    write_corpus(gold.documents, folder / written.GOLD, "jsonl")
    write_json(folder / written.RESULTS, results)
    return results


def _flattened(results: Mapping[str, Any]) -> dict[str, Any]:
    flat = {key: value for key, value in results.items() if isinstance(value, (int, float))}
    for name, counts in results["per_type"].items():
        flat.update({f"{name}/{key}": counts[key] for key in ("precision", "recall", "f1")})
    if "inner_entities" in results:
        flat["inner_recall"] = results["inner_entities"]["recall"]
    return flat
