"""A learning curve: one recipe, trained on an eighth, a quarter, a half and all of the labels."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

from spanwise.console import say
from spanwise.corpus.splitting import divide
from spanwise.errors import tr
from spanwise.formats import read_corpus
from spanwise.reports.comparison import by_cluster, independent_records
from spanwise.reports.measures import count_facts
from spanwise.scoring.bootstrap import estimate, resample
from spanwise.scoring.facts import Sides, paired_facts
from spanwise.store.prediction_folder import RECORDS
from spanwise.store.run_folder import RunFolder
from spanwise.text.document import Document
from spanwise.training.process import run_recipe

_PARTS = {"1-8": 1 / 8, "1-4": 1 / 8, "1-2": 1 / 4, "all": 1 / 2}  # Each adds to those before.
_SMALL_GAIN, _FEWEST_IN_DEV = 0.01, 20
RISING, LEVEL, UNCLEAR = tr("still rising"), tr("level"), tr("cannot tell")


def learning_curve(
    train: Sequence[Document],
    dev: Sequence[Document],
    flags: Sequence[str],
    seeds: int,
    folder: Path,
) -> dict[str, Any]:
    """The content of `spanwise curve --json`. A second call resumes the runs in `folder`."""
    parts = list(divide(train, _PARTS, seed=0).values())
    subsets = [[each for part in parts[: size + 1] for each in part] for size in range(len(parts))]
    facts: list[list[list[Sides]]] = []  # By size, seed and record.
    settings: dict[str, Any] = {}
    for name, subset in reversed(list(zip(_PARTS, subsets))):
        # A small set needs more passes, or the curve would show the steps and not the labels.
        passes = round(settings.get("num_train_epochs", 0) * (len(train) / len(subset)) ** 0.5)
        own = [*flags, *([f"--num_train_epochs={passes}"] if passes else [])]
        facts.insert(0, [])
        for seed in range(1, seeds + 1):
            say("== {:,} of {:,} records, seed {}", len(subset), len(train), seed)
            run = RunFolder(folder / f"{name}-seed-{seed}")
            actions = [
                "--do_train",
                "--do_eval",
                "--nodo_export",
                f"--seed={seed}",
                f"--output_dir={run.path}",
            ]
            run_recipe([*own, *actions], {"train": subset, "dev": dev})
            settings = settings or run.settings()
            predicted = read_corpus(run.dev_predictions / RECORDS).documents
            facts[0].append(paired_facts(settings["task"], dev, predicted))

    groups, labelled = independent_records(dev), paired_facts(settings["task"], train, train)
    types = sorted({fact.type for sides in facts[0][0] for fact in sides.gold})

    def row(name: str | None) -> dict[str, Any]:
        by_size = [[count_facts(run, name) for run in size] for size in facts]
        systems = resample([by_cluster(counts, groups) for counts in by_size])
        gain = estimate(systems[-1], systems[-2])
        # With few examples, or none found, every resample is alike and the interval is too narrow.
        is_firm = by_size[-1][0][:, 0].sum() >= _FEWEST_IN_DEV
        is_level = is_firm and systems[-1].f1.any() and gain.high < _SMALL_GAIN
        return {
            "labels": int(count_facts(labelled, name)[:, 0].sum()),
            "f1": [float(system.f1.mean()) for system in systems],
            "last_gain": gain.value,
            "interval": [gain.low, gain.high],
            "verdict": RISING if gain.low > 0 else LEVEL if is_level else UNCLEAR,
        }

    return {
        "task": settings["task"],
        "records": list(map(len, subsets)),
        "seeds": seeds,
        **row(None),
        "per_type": {name: row(name) for name in types},
    }
