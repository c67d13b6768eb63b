"""Cross-validation: each record is judged by a model that was trained without it."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from typing import Iterator, Sequence

import spanwise
from spanwise.audit.splitting import split_documents
from spanwise.console import say, warn
from spanwise.errors import InputError, RunError
from spanwise.files import write_text
from spanwise.formats import write_corpus
from spanwise.inference.tagger import Lattice, Tagger
from spanwise.store.model_folder import ModelFolder
from spanwise.store.run_folder import BACKBONE_FLAGS, RunFolder
from spanwise.text.document import Document
from spanwise.text.labels import LabelSet

# A model folder may come from anyone, so it gets to set these flags and no other.
_RECIPE_FLAGS = (
    *BACKBONE_FLAGS,
    *("head", "dropout", "lstm_units", "attention_size", "idcnn_filters", "idcnn_blocks"),
    *("num_train_epochs", "train_batch_size", "gradient_accumulation_steps", "seed"),
    *("learning_rate", "head_learning_rate", "warmup_proportion", "weight_decay"),
    *("adam_bias_correction", "freeze_backbone", "mixed_precision", "drop_doubtful"),
)
_MARKER = ".spanwise-folds"
_STANDARD_ERROR = 2  # Standard output is for the review's records.


def recipe_flags(model: ModelFolder, overrides: Sequence[str]) -> list[str]:
    """The flags that train a model like this one, from the same start and not from its weights."""
    info, run = model.info, RunFolder(model.path.parent)
    is_in_its_run = run.manifest.is_file() and run.model == model.path
    backbone = run.origin().get("flags") if is_in_its_run else None
    if not backbone and info.backbone["model_type"] == "word2vec":
        backbone = {"backbone": "word2vec", "embedding_size": info.backbone["hidden_size"]}
        if info.backbone.get("bigram_buckets"):
            backbone["bigrams"] = True
        if info.has_terms and not any("term_file" in flag for flag in overrides):
            warn("the folds lack this model's term list. Add --train_flag=--term_file=PATH.")
    elif not backbone:
        if not any("init_checkpoint" in flag or "flagfile" in flag for flag in overrides):
            raise InputError(
                "this model does not say which checkpoint its training started from",
                "Name its run folder, or add --train_flag=--init_checkpoint=NAME.",
                model.path,
            )
        backbone = {"num_layers": info.backbone["num_hidden_layers"]}
    recipe = {**info.training, **info.head, "head": info.head["name"], **backbone}
    return [
        *(f"--{name}={recipe[name]}" for name in _RECIPE_FLAGS if name in recipe),
        f"--units={info.units}",
        f"--max_seq_length={info.max_seq_length}",
        f"--do_lower_case={info.do_lower_case}",
        f"--tag_scheme={LabelSet(info.labels).scheme}",
        *overrides,
    ]


def cross_validated(
    documents: Sequence[Document], folds: int, flags: Sequence[str], folder: Path, batch_size: int
) -> Iterator[Lattice]:
    """Trains a model for each fold in `folder`, where a second call resumes."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise InputError("this folder holds other files", "Name a new --work_dir.", folder)
    shares = {f"fold-{number}": 1 / folds for number in range(1, folds + 1)}
    # Copies stay together, as they tend to share a mistake.
    parts = split_documents(documents, shares, seed=0, duplicates="loose").splits
    write_text(folder / _MARKER, "")
    for name, held_out in parts.items():
        say(f"== {name} of {folds}: judging {len(held_out):,} records")
        rest = [document for other in parts if other != name for document in parts[other]]
        training_file, run = folder / f"{name}.jsonl", folder / name
        write_corpus(rest, training_file, "jsonl")
        _train([*flags, f"--train_file={training_file}", f"--output_dir={run}"])
        yield from Tagger.load(run, "tensorflow", batch_size=batch_size)._lattices(held_out)


def _train(flags: Sequence[str]) -> None:
    package_parent = str(Path(spanwise.__file__).resolve().parent.parent)
    # The working directory is not searched: it may hold a `spanwise` of someone else's.
    program = (
        f"import sys; sys.path[0] = {package_parent!r}; "
        "from spanwise._recipe_entry import main; main()"
    )
    command = [sys.executable, "-c", program, "--do_train", *flags]
    code = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=_STANDARD_ERROR).returncode
    if code == InputError.exit_code:
        raise InputError("a fold could not be trained", "See the error above.")
    if code:
        raise RunError("a fold's training failed; see above. With --work_dir, it can resume.")
