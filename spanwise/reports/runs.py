"""Finds runs and reads their predictions, refusing any that would make a table misleading."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Sequence

from spanwise.errors import InputError
from spanwise.formats import ReadOptions, read_corpus
from spanwise.scoring import Scores, SeenIndex, score_documents
from spanwise.store.model_folder import ModelFolder, ModelInfo
from spanwise.store.prediction_folder import GOLD, RECORDS, RESULTS
from spanwise.store.run_folder import Evaluation, RunFolder
from spanwise.text.document import Document

SPLITS = {"test": "--do_predict", "dev": "--do_eval"}  # Each with the flag that scores it.


@dataclass(frozen=True)
class ScoredRun:
    folder: RunFolder
    settings: dict[str, Any]
    origin: dict[str, Any]
    info: ModelInfo
    history: list[Evaluation]
    gold: list[Document]
    predicted: list[Document]
    seen: SeenIndex | None
    scores: Scores

    @property
    def path(self) -> Path:
        return self.folder.path


def load_runs(paths: Sequence[Path], split: str | None) -> tuple[list[ScoredRun], str]:
    """The runs in or under `paths`, and their split: by default test, if any run has scored it."""
    found = {run.path.resolve(): run for path in paths for run in _find_runs(path)}
    folders = list(found.values())
    for folder in folders:
        if not folder.is_finished():
            advice = "Repeat its training command to finish it, or leave it out."
            raise InputError("this run has not finished training", advice, folder.path)
    split = split or ("test" if any((f.predictions / RESULTS).exists() for f in folders) else "dev")
    first = _load(folders[0], split)
    return [first, *(_load(folder, split, first) for folder in folders[1:])], split


def _find_runs(path: Path) -> list[RunFolder]:
    if not path.is_dir():
        raise InputError("there is no such folder", "Name a run's --output_dir.", path)
    runs = list(_runs_under(path))
    if not runs:
        advice = "Name a run's --output_dir, or a folder of them. A model alone holds no scores."
        raise InputError("no run is here (there is no run.json)", advice, path)
    return runs


def _runs_under(path: Path) -> Iterator[RunFolder]:
    for folder, subfolders, _ in os.walk(path):
        subfolders.sort()
        if RunFolder(folder).manifest.is_file():
            subfolders.clear()
            yield RunFolder(folder)


def _load(run: RunFolder, split: str, first: ScoredRun | None = None) -> ScoredRun:
    folder = run.predictions if split == "test" else run.dev_predictions
    score_it = f"Run {SPLITS[split]} on it with a labelled {split} set"
    if not all((folder / name).is_file() for name in (GOLD, RECORDS, RESULTS)):
        advice = f"{score_it}, or choose another --split."
        raise InputError(f"this run has no scored {split} predictions", advice, run.path)
    info = ModelFolder.open(run.model).info
    if info.task != "entities":
        raise InputError(f"this run learnt {info.task}", "Name runs of entities.", run.path)
    results = run.read_json(folder / RESULTS)
    if not isinstance(results, dict) or results.get("global_step") != info.step:
        cause = f"these {split} predictions are from before the run's best model"
        raise InputError(cause, f"{score_it} again.", folder)
    options = ReadOptions("jsonl", "utf-8", keep_blank=True)
    gold, predicted = (read_corpus(folder / name, options).documents for name in (GOLD, RECORDS))
    if not any(document.entities for document in gold):
        raise InputError(f"the {split} set has no entities", f"{score_it}.", folder)
    if first:
        _require_same_data(run, gold, first, split)
    seen = run.read_json(run.seen_index) if run.seen_index.exists() else None
    scores = score_documents(gold, predicted, seen)
    return ScoredRun(
        run, run.settings(), run.origin(), info, run.history(), gold, predicted, seen, scores
    )


def _require_same_data(run: RunFolder, gold: list[Document], first: ScoredRun, split: str) -> None:
    if len(gold) != len(first.gold):
        how = f"{len(gold):,} records, not {len(first.gold):,}"
    else:
        differing = (
            f"record {number} has other {'labels' if ours.text == theirs.text else 'text'}"
            for number, (ours, theirs) in enumerate(zip(gold, first.gold), 1)
            if (ours.text, ours.entities) != (theirs.text, theirs.entities)
        )
        how = next(differing, "")
    if how:
        advice = f"Run {SPLITS[split]} on both with the same --{split}_file."
        if split == "dev" and run.held_out_dev.exists():
            advice = "A held-out dev set depends on the seed. Train with one from `spanwise split`."
        cause = f"this run was scored on different {split} data from {first.path} ({how})"
        raise InputError(cause, advice, run.path)
