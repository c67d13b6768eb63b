"""Gathers the runs that differ only in their seed, and says how the groups differ."""

from __future__ import annotations

import json
import os
import re
import string
from dataclasses import dataclass, fields
from typing import Any, Sequence

from spanwise.errors import InputError, tr
from spanwise.reports.runs import ScoredRun
from spanwise.settings import EncoderSettings
from spanwise.store.run_folder import RunFolder

_NESTED = {"backbone": "model_type", "head": "name"}  # Each is shown under its own name.
_SEED_ENDING = re.compile(r"([-_/. ]+(seed|run|s)?)+\d*$")


@dataclass(frozen=True)
class Group:
    letter: str
    name: str
    runs: list[ScoredRun]  # By seed.
    differences: dict[str, Any]  # The settings that are not the same in every group.


def group_runs(runs: Sequence[ScoredRun]) -> list[Group]:
    """In the order in which they were first named, and then each file as a group of its own."""
    by_settings: dict[str, list[ScoredRun]] = {}
    for run in (run for run in runs if run.info):
        members = by_settings.setdefault(json.dumps(_settings(run), sort_keys=True), [])
        for other in members:
            if other.settings.get("seed") == run.settings.get("seed"):
                raise InputError(
                    tr(
                        "this run has the settings and the seed of {}, so it would count twice",
                        other.path,
                    ),
                    "Leave one out, or train with another --seed.",
                    run.path,
                )
        members.append(run)
    every = [json.loads(settings) for settings in by_settings]
    groups = []
    for number, (settings, members) in enumerate(zip(every, by_settings.values())):
        members.sort(key=lambda run: run.settings.get("seed", 0))
        groups.append(
            Group(
                _letter(number), _name(members), members, _differences(settings, members[0], every)
            )
        )
    files = [run for run in runs if not run.info]
    are_distinct = len({run.path.name for run in files}) == len(files)
    for run in files:
        name = run.path.name if are_distinct else str(run.path)
        groups.append(Group(_letter(len(groups)), name, [run], {}))
    return groups


def _settings(run: ScoredRun) -> dict[str, Any]:
    settings = {key: value for key, value in run.settings.items() if key not in ("seed", *_NESTED)}
    for key, own_name in _NESTED.items():
        nested = dict(run.settings.get(key, {}))  # A task with no graph has neither.
        settings.update({key: nested.pop(own_name, ""), **nested})
    if RunFolder(run.path).held_out_dev.exists() and run.origin:
        # The seed chose what to hold out, and with it word2vec's text and vocabulary.
        settings["training_data_digest"] = f"{run.origin['corpus_digest']} less a held-out part"
        if settings["backbone"] == "word2vec" and not run.origin["flags"].get("init_checkpoint"):
            settings.update(vocab_size=None, vocabulary_digest=None)
            names = {each.name for each in fields(EncoderSettings)} - set(run.settings)
            own = {name: value for name, value in run.origin["flags"].items() if name in names}
            settings["initial_weights_digest"] = json.dumps(own, sort_keys=True)
    # A setting that is newer than a run was off in it.
    return {
        key: value for key, value in settings.items() if value is not False and value is not None
    }


def _differences(
    settings: dict[str, Any], run: ScoredRun, every: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """A backbone's sizes are compared only with those of its own kind."""
    alike = [other for other in every if other["backbone"] == settings["backbone"]]
    differences = {
        key: settings.get(key, False)
        for key in sorted({*settings, *run.settings} - {"seed"})
        for other in (alike if key in run.settings.get("backbone", ()) else every)
        if other.get(key) != settings.get(key)
    }
    for key in [key for key in differences if key.endswith("_digest") or key == "labels"]:
        # A digest means nothing to a reader, but which groups share one does.
        kinds = list(dict.fromkeys(json.dumps(other.get(key)) for other in every))
        number = kinds.index(json.dumps(differences.pop(key))) + 1
        differences[key.replace("_digest", "")] = f"#{number}"
    return differences


def _name(runs: Sequence[ScoredRun]) -> str:
    """What the folders' names share: `crf` for `crf/seed-1` and `crf/seed-2`, or for `crf_1`."""
    paths = [os.path.abspath(run.path) for run in runs]
    if len(paths) == 1 and not os.path.basename(paths[0]).startswith("seed"):
        return os.path.basename(paths[0])
    shared = _SEED_ENDING.sub("", os.path.commonprefix(paths))
    return os.path.basename(shared) or os.path.basename(paths[0])


def _letter(number: int) -> str:
    rounds, index = divmod(number, len(string.ascii_uppercase))
    return string.ascii_uppercase[index] + (str(rounds + 1) if rounds else "")
