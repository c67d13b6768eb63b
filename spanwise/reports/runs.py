"""Finds runs and reads their predictions, refusing any that would make a table misleading."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Iterator, Sequence

from spanwise.diagnostics import report
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, ReadOptions, read_corpus, read_reporting
from spanwise.scoring import Scores, score_task
from spanwise.scoring.facts import has_answers, paired_facts
from spanwise.scoring.pairing import pair_documents
from spanwise.scoring.predictions import read_predictions
from spanwise.scoring.respacing import respace
from spanwise.scoring.words import WORDS
from spanwise.store.model_folder import ModelFolder, ModelInfo
from spanwise.store.prediction_folder import GOLD, RECORDS, RESULTS
from spanwise.store.run_folder import Evaluation, RunFolder
from spanwise.tasks import task_of
from spanwise.text.document import Document

SPLITS = {"test": "--do_predict", "dev": "--do_eval"}  # Each with the flag that scores it.
_DETECT = ReadOptions()


@dataclass(frozen=True)
class ScoredRun:
    """A run, or a file of predictions."""

    path: Path
    gold: Corpus
    predicted: list[Document]  # One for each gold record, and spaced like it.
    scores: Scores
    # A file has none of these.
    info: ModelInfo | None = None
    types: tuple[str, ...] = ()  # The entity types that its model finds.
    settings: dict[str, Any] = field(default_factory=dict)
    origin: dict[str, Any] = field(default_factory=dict)
    history: list[Evaluation] = field(default_factory=list)


def load_runs(
    paths: Sequence[Path],
    split: str | None,
    gold_path: Path | None = None,
    task: str | None = None,
    options: ReadOptions = _DETECT,
) -> tuple[list[ScoredRun], str]:
    """The runs and files in or under `paths`, and the name of what they are scored on.

    Files are scored on `gold_path`, or else on the runs' split: by default test, if scored.
    """
    paths = list({path.resolve(): path for path in paths}.values())
    if gold_path:
        for run in (run for path in paths for run in _runs_under(path)):
            advice = tr(
                "Leave --gold out: files are then scored on the run's. Or name its predictions."
            )
            raise InputError("a run has its own gold", advice, run.path)
        gold = read_reporting(gold_path, replace(options, keep_blank=True, wanted="labels"))
        task = task or "entities"
        _require_answers(task, gold, tr("Name labelled data as --gold, or another --task."))
        return [_load_file(path, gold, task, options) for path in paths], gold_path.name
    files = [path for path in paths if path.is_file()]
    if files == paths:
        advice = tr("Name it with --gold, or compare the file with a run.")
        raise InputError("there is no gold to score these predictions on", advice, files[0])
    found = {r.path.resolve(): r for path in paths if path not in files for r in _find_runs(path)}
    folders = list(found.values())
    models = [_finished_model(folder) for folder in folders]
    _require_one_task(folders, models, task)
    split = split or ("test" if any((f.predictions / RESULTS).exists() for f in folders) else "dev")
    first = _load(folders[0], models[0], split)
    runs = [first, *(_load(*each, split, first) for each in zip(folders[1:], models[1:]))]
    runs += [_load_file(path, first.gold, first.scores.task, options) for path in files]
    return runs, split


def _find_runs(path: Path) -> list[RunFolder]:
    if not path.is_dir():
        raise InputError("there is no such folder or file", "Name a run, or its predictions.", path)
    runs = list(_runs_under(path))
    if not runs:
        advice = tr(
            "Name a run's --output_dir, or a folder of them. A model alone holds no scores."
        )
        raise InputError("no run is here (there is no run.json)", advice, path)
    return runs


def _runs_under(path: Path) -> Iterator[RunFolder]:
    for folder, subfolders, _ in os.walk(path):
        subfolders.sort()
        if RunFolder(folder).manifest.is_file():
            subfolders.clear()
            yield RunFolder(folder)


def _finished_model(run: RunFolder) -> ModelFolder:
    if not run.is_finished():
        advice = tr("Repeat its training command to finish it, or leave it out.")
        raise InputError("this run has not finished training", advice, run.path)
    return ModelFolder.open(run.model)


def _require_one_task(
    runs: Sequence[RunFolder], models: Sequence[ModelFolder], chosen: str | None
) -> None:
    task = chosen or models[0].info.task
    for run, learnt in zip(runs, (model.info.task for model in models)):
        if learnt not in WORDS:
            advice = tr("Name runs of one of {}.", ", ".join(WORDS))
            raise InputError(tr("this run learnt {}", tr(learnt)), advice, run.path)
        if learnt != task:
            other = (
                tr("--task is {}", task) if chosen else tr("{} learnt {}", runs[0].path, tr(task))
            )
            advice = tr("Name runs of one task at a time.")
            raise InputError(tr("this run learnt {}, but {}", tr(learnt), other), advice, run.path)


def _require_answers(task: str, gold: Corpus, advice: str) -> None:
    if not has_answers(task, gold.documents):
        raise InputError(tr("the gold has no {}", tr(task)), advice, gold.path)


def _load_file(path: Path, gold: Corpus, task: str, options: ReadOptions) -> ScoredRun:
    corpus = read_predictions(path, gold, options)
    report(*corpus.diagnostics)
    if not has_answers(task, corpus.documents):
        raise InputError(
            tr("these predictions have no {}", tr(task)), "Check the file, and --task.", path
        )
    paired = iter(pair_documents(gold.documents, corpus.documents).predicted)
    predicted = [respace(next(paired), d) if d.text.strip() else d for d in gold.documents]
    return ScoredRun(path, gold, predicted, score_task(task, gold.documents, predicted))


def _load(
    run: RunFolder, model: ModelFolder, split: str, first: ScoredRun | None = None
) -> ScoredRun:
    folder, info = run.predictions if split == "test" else run.dev_predictions, model.info
    score_it = tr("Run {} on it with a labelled {} set", SPLITS[split], split)
    if not all((folder / name).is_file() for name in (GOLD, RECORDS, RESULTS)):
        advice = tr("{}, or choose another --split.", score_it)
        raise InputError(tr("this run has no scored {} predictions", split), advice, run.path)
    results = run.read_json(folder / RESULTS)
    if not isinstance(results, dict) or results.get("global_step") != info.step:
        cause = tr("these {} predictions are from before the run's best model", split)
        raise InputError(cause, tr("{} again.", score_it), folder)
    options = ReadOptions("jsonl", "utf-8", keep_blank=True, units=info.units)
    gold, predicted = (read_corpus(folder / name, options) for name in (GOLD, RECORDS))
    _require_answers(info.task, gold, f"{score_it}.")
    if first:
        _require_same_data(run, gold.documents, first, split)
    seen = run.seen()
    return ScoredRun(
        run.path,
        gold,
        predicted.documents,
        score_task(info.task, gold.documents, predicted.documents, seen),
        info,
        task_of(model).types if info.task == "entities" else (),
        run.settings(),
        run.origin(),
        run.history(),
    )


def _require_same_data(run: RunFolder, gold: list[Document], first: ScoredRun, split: str) -> None:
    wanted = first.gold.documents
    if len(gold) != len(wanted):
        how = tr("{:,} records, not {:,}", len(gold), len(wanted))
    else:
        answers = paired_facts(first.scores.task, gold, wanted, peers=True)
        differing = (
            tr(
                "record {} has other {}",
                number,
                tr("labels" if ours.text == theirs.text else "text"),
            )
            for number, (ours, theirs, sides) in enumerate(zip(gold, wanted, answers), 1)
            if (ours.text, ours.entities) != (theirs.text, theirs.entities)
            or sides.gold != sides.predicted
        )
        how = next(differing, "")
    if how:
        advice = tr("Run {} on both with the same --{}_file.", SPLITS[split], split)
        if split == "dev" and run.held_out_dev.exists():
            advice = tr(
                "A held-out dev set depends on the seed. Train with one from `spanwise split`."
            )
        cause = tr("this run was scored on different {} data from {} ({})", split, first.path, how)
        raise InputError(cause, advice, run.path)
