"""A whole automatic run: which stages it trains, in what order, and which models it keeps."""

from __future__ import annotations

import random
import shutil
import signal
from itertools import accumulate
from pathlib import Path
from typing import Any, Mapping, Sequence

from spanwise.compat import tf
from spanwise.console import say, warn
from spanwise.encoders import find_checkpoint
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, read_corpus, write_corpus
from spanwise.inference.backends import HASTY
from spanwise.inference.ensembling import write_model
from spanwise.messages import worded
from spanwise.scoring.agreement import NOT_ACCURACY, is_by_teacher
from spanwise.scoring.bootstrap import FEW_DOCUMENTS
from spanwise.settings import BY_OUTCOME, BY_VALUE, Settings
from spanwise.store.model_folder import ModelFolder, find_model
from spanwise.store.run_folder import RunFolder
from spanwise.tasks import find_task
from spanwise.text.document import Document
from spanwise.text.units import size_of
from spanwise.training.auto import rules
from spanwise.training.auto.candidates import MOST_LOSS, Candidate, Candidates
from spanwise.training.auto.rules import FULL, LONG, QUICK, SHALLOW, STUDENT, Case
from spanwise.training.auto.stages import FLAG_FILE, FOLDER, JOURNAL, TEXT, Stages, parse_shares
from spanwise.training.auto.survey import Survey, found_beside
from spanwise.training.job import read_unlabelled
from spanwise.training.process import as_flags

FAST = "fast"
# The flags that are the whole run's, and no stage's.
_OWN = {"auto", "auto_shares", "time_budget", "output_dir", "flagfile", "max_minutes", "test_file"}
_OWN |= {"do_train", "do_eval", "do_predict"}
_RESERVE = 0.07  # Of the budget: for a stage's export, and for choosing among the models.
_MOST_GAP = 0.04  # Of F1. A word2vec student makes up no more than this on its teacher.
_FAST_ENOUGH = 4.0  # As a candidate's cost. No shallow transformer is faster.


class AutoRun:
    def __init__(
        self,
        settings: Settings,
        train: Corpus,
        dev: Corpus | None,
        given: Mapping[str, str],
        in_memory: Mapping[str, Sequence[Document]],
    ) -> None:
        """`given` has the line of each flag that the user gave, and `in_memory` any split."""
        _check(settings)
        task, beside = find_task(settings.data.learn), found_beside(settings)
        for corpus in filter(None, (train, dev)):
            task.require_answers(corpus)
        self._settings = settings = settings.with_flags(beside)
        self._run = run = RunFolder(settings.actions.output_dir)
        self._unlabelled = read_unlabelled(settings, train.units)
        self._survey = Survey.of(train, self._unlabelled)
        self._sets = {
            run.path.absolute() / FOLDER / f"{split}.jsonl": in_memory[split]
            for split in ("train", "dev")
            if split in in_memory
        }
        files = {**beside, **{f"{path.stem}_file": path for path in self._sets}}
        self._given = {name: line for name, line in given.items() if name not in _OWN}
        self._given.update(zip(files, as_flags(files)))
        deciding = {**settings.deciding(BY_OUTCOME), **settings.deciding(BY_VALUE)}
        self._origin = {"corpus_digest": task.digest(train.documents), "flags": {}}
        self._identity = {
            "auto": True,
            "task": task.name,
            "line_breaks": settings.data.line_breaks,
            "seed": settings.training.seed,
            **{n: v for n, v in deciding.items() if n in given and not isinstance(v, Path)},
            "training_data_digest": self._origin["corpus_digest"],
            "dev_set_digest": dev and task.digest(dev.documents),
            "unlabelled_text_digest": self._unlabelled and task.digest(self._unlabelled),
        }
        self._shares = parse_shares(settings.actions.auto_shares)
        for flag, file in beside.items():
            say("{} lies beside the data, so it is the --{}.", file, flag)

    def train(self) -> None:
        run, budget = self._run, self._settings.actions.time_budget
        run.check_resumable(self._identity, also=(FAST, FOLDER, FLAG_FILE, JOURNAL))
        say(
            "{} TensorFlow is {}, and the budget {:g} minutes.",
            self._survey,
            tf.__version__,
            budget,
        )
        earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)  # So a stage saves.
        try:
            with run.locked():
                run.claim(self._identity, self._origin)
                for path, documents in self._sets.items():
                    write_corpus(documents, path, "jsonl")
                self._stages = Stages(run, self._given, budget, self._shares)
                self._train_stages()
                self._conclude()
        finally:
            signal.signal(signal.SIGTERM, earlier)

    def _train_stages(self) -> None:
        quick = self._first_model()
        models = self._models
        full = self._transformer()
        if is_by_teacher(models.dev):  # Nothing could tell whether a blend or a cascade pays.
            if full:
                self._taught(STUDENT, full, self._minutes(1.0), {})
            return
        second = full or self._stage(LONG, self._minutes(1.0))
        if second:
            self._report(models.add_ensemble(quick, second))
        if not full:
            return
        teacher = models.best
        if models.fastest.cost > quick.cost and teacher.scores.f1 - quick.scores.f1 < _MOST_GAP:
            student = self._taught(STUDENT, teacher, self._minutes(0.4), {})
            self._cascade(student or quick, full)
        layers = full.info.backbone["num_hidden_layers"]
        if models.fastest.cost > _FAST_ENOUGH and layers > rules.SHALLOW_LAYERS:
            start = {"init_checkpoint": full.members[0].path}
            self._cascade(self._taught(SHALLOW, teacher, self._minutes(1.0), start) or quick, full)

    def _first_model(self) -> Candidate:
        minutes = max(self._minutes(0.1), min(self._minutes(1.0), 2))
        folder = self._stages.train(Case(QUICK, self._survey), minutes, {})
        first = RunFolder(self._stages.folder / QUICK)
        dev = first.stored_dev()
        if not (folder and dev):
            raise InputError("--auto_shares leaves out the quick stage", "Give it a share above 0.")
        for file in (dev, first.seen_index):
            shutil.copy(file, self._run.path)
        self._models = Candidates(read_corpus(dev).documents, first.seen())
        return self._report(self._models.add(QUICK, folder))

    def _transformer(self) -> Candidate | None:
        stages = self._stages
        if stages.is_due(FULL, self._minutes(0.6)) and "init_checkpoint" not in self._given:
            self._keep_models()
            name = rules.ENCODERS[self._survey.language]
            try:
                find_checkpoint(name)
            except InputError as error:
                warn("{} cannot be had, so this run trains only word2vec. {}", name, error)
                stages.shares[FULL] = 0
        return self._stage(FULL, self._minutes(0.6))

    def _taught(
        self, stage: str, teacher: Candidate, minutes: float, inputs: Mapping[str, Any]
    ) -> Candidate | None:
        stages, folder = self._stages, teacher.members[0].path
        text = stages.folder / "unlabelled.jsonl"
        if len(teacher.members) > 1:
            folder = stages.folder / "teacher"
        if stages.is_due(stage, minutes):
            if len(teacher.members) > 1:
                _keep(teacher, folder)
            if TEXT not in stages.shares:  # The teacher gets a quarter of the stage's time.
                characters = 15 * minutes * self._models.speed(folder, HASTY)
                units = characters * _units_per_character(self._models.dev)
                stages.decide(TEXT, 1 if self._survey.gpu else min(units / rules.MOST_TAUGHT, 1))
            if self._unlabelled:
                write_corpus(self._text_to_teach(stage), text, "jsonl")
        own = {"teacher": folder, "unlabelled_file": text if self._unlabelled else None}
        return self._stage(stage, minutes, {**inputs, **own})

    def _text_to_teach(self, stage: str) -> list[Document]:
        """A random part of the unlabelled text. A teacher's answers on dev would flatter it."""
        dev = {each.text for each in self._models.dev}
        distinct = {each.text: each for each in self._unlabelled if each.text not in dev}
        documents = list(distinct.values()) or [Document("…")]
        random.Random(self._settings.training.seed).shuffle(documents)
        before = accumulate([0, *(size_of(each.text) for each in documents)])
        most = max(self._case(stage).unlabelled, 1)
        return [each for each, size in zip(documents, before) if size < most]

    def _case(self, stage: str) -> Case:
        return Case(stage, self._survey, text_share=self._stages.shares.get(TEXT, 1.0))

    def _stage(
        self, stage: str, minutes: float, inputs: Mapping[str, Any] | None = None
    ) -> Candidate | None:
        if self._stages.is_due(stage, minutes):
            self._keep_models()
        folder = self._stages.train(self._case(stage), minutes, inputs or {})
        return self._report(self._models.add(stage, folder)) if folder else None

    def _cascade(self, first: Candidate, second: Candidate) -> None:
        cascade = self._models.add_cascade(first, second)
        if cascade:
            self._report(cascade)

    def _minutes(self, share: float) -> float:
        """That share of what is left."""
        reserve = _RESERVE * self._settings.actions.time_budget
        return share * (self._stages.minutes_left - reserve)

    def _report(self, candidate: Candidate) -> Candidate:
        result = worded(str(candidate))
        say("== {}.", result[0].upper() + result[1:])
        self._stages.record(candidate.name, candidate.scores.f1)
        return candidate

    def _keep_models(self) -> None:
        _keep(self._models.best, self._run.model)
        _keep(self._models.fastest, self._run.path / FAST)

    def _conclude(self) -> None:
        run, models, results = self._run, self._models, {}
        self._keep_models()
        run.write_history(RunFolder(models.best.members[-1].path.parent).history())
        run.mark_finished()
        speeds: dict[str, int] = {}  # Both may be one model, which has one speed.
        for path, kept in ((run.model, models.best), (run.path / FAST, models.fastest)):
            speed = speeds[kept.name] = speeds.get(kept.name) or round(models.speed(path))
            line = tr("{}: {}. It tags {:,} characters a second.", path, kept, speed)
            print(worded(line), flush=True)
            facts = {"name": kept.name, "characters_a_second": speed}
            results[path.name] = {**facts, "dev_scores": kept.scores.to_dict()}
        self._stages.save(**results)
        which = tr("the most accurate, and the second the fastest within")
        which += tr(" {:g} of it.", 100 * MOST_LOSS)
        if is_by_teacher(models.dev):
            which = tr("the largest, and the second the fastest. {}", NOT_ACCURACY)
        elif len(models.dev) < FEW_DOCUMENTS:
            warn(
                "dev has only {} records, and it chose the models, so their scores may be far too "
                "high. Score about 30 other notes before you trust them.",
                len(models.dev),
            )
        say(
            "The first is {} This took {:.0f} minutes, and {} repeats it.",
            which,
            self._stages.minutes_used,
            run.path / FLAG_FILE,
        )


def _check(settings: Settings) -> None:
    start = settings.encoder.init_checkpoint
    earlier = start and find_model(Path(start).expanduser())
    refused = {
        tr("learns only entities"): settings.data.learn != "entities",
        tr("chooses the backbone itself"): settings.encoder.backbone,
        tr("makes its own teachers"): settings.training.teacher_checkpoint,
        tr("runs on one machine, with no TPU"): settings.devices.use_tpu,
        tr("can start only from a transformer"): earlier
        and ModelFolder.open(earlier).info.backbone["model_type"] in ("word2vec", "ensemble"),
    }
    for cause in (cause for cause, is_refused in refused.items() if is_refused):
        raise InputError(tr("auto {}", cause), "Leave that flag out, or choose another config.")
    if start and not earlier:
        find_checkpoint(start)  # Or a slip in its name would show minutes late.


def _keep(candidate: Candidate, path: Path) -> None:
    own = [each.digest() for each in candidate.members]
    kept = ModelFolder.open(path) if find_model(path) == path else None
    if not kept or (kept.info.state, [each.digest() for each in kept.members() or [kept]]) != (
        candidate.info.state,
        own,
    ):
        write_model(path, candidate.info, candidate.members)


def _units_per_character(documents: Sequence[Document]) -> float:
    return sum(size_of(each.text) for each in documents) / sum(len(each.text) for each in documents)
