"""Cross-validation: each record is judged by a model that was trained without it."""

from __future__ import annotations

from pathlib import Path
from typing import Iterable, Iterator, Sequence

from spanwise.console import say, warn
from spanwise.corpus.splitting import divide
from spanwise.errors import InputError
from spanwise.files import write_text
from spanwise.inference.model import Model
from spanwise.settings import deciding_flags
from spanwise.store.model_folder import ModelFolder
from spanwise.store.run_folder import RunFolder
from spanwise.tasks import task_of
from spanwise.tasks.task import Judged
from spanwise.text.document import Document
from spanwise.training.process import as_flags, run_recipe

_MARKER = ".spanwise-folds"


def judged_by(model: Model, documents: Iterable[Document]) -> Iterator[Judged]:
    return (Judged(model.task, scored) for scored in model.score_units(documents))


def recipe_flags(model: ModelFolder, overrides: Sequence[str]) -> list[str]:
    """The flags that train a model like this one, from the same start and not from its weights."""
    info, run, changed = model.info, RunFolder.around(model.path), " ".join(overrides)
    if info.members:
        raise InputError("--folds cannot train an ensemble", "Name one of its members.", model.path)
    origin = run.origin().get("flags") if run else None
    if not origin and info.backbone["model_type"] == "word2vec":
        origin = {"backbone": "word2vec", "embedding_size": info.backbone["hidden_size"]}
        origin["bigrams"] = bool(info.backbone.get("bigram_buckets"))
    elif not origin:
        if "init_checkpoint" not in changed and "flagfile" not in changed:
            raise InputError(
                "this model does not say which checkpoint its training started from",
                "Name its run folder, or add --train_flag=--init_checkpoint=NAME.",
                model.path,
            )
        origin = {"num_layers": info.backbone["num_hidden_layers"]}
    had = {
        "term_file": info.has_terms and "init_checkpoint" not in origin,
        "teacher": run and "teacher_digest" in run.settings(),
    }
    for name in (name for name in had if had[name] and name not in f"{list(origin)} {changed}"):
        warn("the folds lack this model's --{}. Add --train_flag=--{}=PATH.", name, name)
    rules = model.text_rules()
    outcome = {**info.shape(), "line_breaks": rules.line_breaks, "fold_text": rules.cuts_tokens}
    if rules.folding and not info.do_lower_case:  # Naming it would also stop the folding of case.
        outcome["do_lower_case"] = origin.get("do_lower_case")
    outcome = {**outcome, **info.head, "head": info.head["name"]}
    recipe = {**origin, **outcome, **info.training, **task_of(model).flags()}
    recipe["backbone"] = origin.get("backbone")
    # A model folder may come from anyone, so it gets to set these flags and no other.
    return [*as_flags({name: recipe.get(name) for name in deciding_flags()}), *overrides]


def cross_validated(
    documents: Sequence[Document], folds: int, flags: Sequence[str], folder: Path, batch_size: int
) -> Iterator[Judged]:
    """Trains a model for each fold in `folder`, where a second call resumes."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise InputError("this folder holds other files", "Name a new --work_dir.", folder)
    shares = {f"fold-{number}": 1 / folds for number in range(1, folds + 1)}
    # Copies, and a patient's notes, stay together: they tend to share a mistake.
    parts = divide(documents, shares, seed=0)
    write_text(folder / _MARKER, "")
    for name, held_out in parts.items():
        say("== {} of {}: judging {:,} records", name, folds, len(held_out))
        rest = [document for other in parts if other != name for document in parts[other]]
        run = folder / name
        run_recipe(["--do_train", "--nodo_export", *flags, f"--output_dir={run}"], {"train": rest})
        yield from judged_by(Model.load(run, "tensorflow", batch_size), held_out)
