"""Trains a task that needs no graph: one call, then the same run folder as any other."""

from __future__ import annotations

import time
from dataclasses import fields, replace

from spanwise.console import say, warn
from spanwise.errors import tr
from spanwise.files import write_json
from spanwise.formats import Corpus, write_corpus
from spanwise.inference.model import FittedModel
from spanwise.inference.tagger import Tagger
from spanwise.scoring import seen_index
from spanwise.settings import Settings, flag_of
from spanwise.store.model_folder import FITTED, MANIFEST, ModelInfo, replacing_model
from spanwise.store.run_folder import Evaluation, RunFolder
from spanwise.tasks.base import FittedTask
from spanwise.text.schemes import TagStyle
from spanwise.training.data import prepare_data

_STEP = 1  # Its only one.


class FittingJob:
    def __init__(
        self, kind: type[FittedTask], settings: Settings, train: Corpus, dev: Corpus | None
    ) -> None:
        groups = (settings.encoder, settings.head, settings.training, settings.devices)
        unused = settings.given & {flag_of(each) for group in groups for each in fields(group)}
        for flag in sorted(unused - {"seed"}):
            warn(
                "--{} has no effect: a model of {} has no backbone and no epochs.",
                flag,
                tr(kind.name),
            )
        self._settings, seed = settings, settings.training.seed
        self._data = prepare_data(kind, train, dev, settings)
        self._task = kind.for_corpus(train, settings)
        self.info = ModelInfo(
            labels=self._task.labels,
            tag_style=train.style or TagStyle(),
            units=train.units,
            max_seq_length=settings.encoder.max_seq_length,
            do_lower_case=True,
            backbone={"model_type": None},
            head={"name": None},
            step=_STEP,
            training={"seed": seed},
            task=kind.name,
        )

    def run(self) -> None:
        """Repeating it fits again only if it had not ended, or if the dev set has changed."""
        run, task, data = RunFolder(self._settings.actions.output_dir), self._task, self._data
        identity = {
            "task": task.name,
            "line_breaks": None,  # Left out, it would be read as an old run's.
            **self.info.training,
            "training_data_digest": task.digest(data.train.documents),
            **task.identity(),
        }
        run.check_resumable(identity)
        with run.locked():
            run.claim(identity, {"corpus_digest": task.digest(data.as_read)})
            scored_on = [entry.dev_digest for entry in run.history()]
            if (run.model / MANIFEST).exists() and scored_on == [task.digest(data.dev)]:
                say("This run has already finished.")
            else:
                write_json(run.seen_index, seen_index(data.train.documents))
                write_corpus(data.dev, run.dev_file(data.dev_is_held_out), "jsonl")
                self._fit(run)
            run.mark_finished()
        say("The model is in {}", run.model)

    def _fit(self, run: RunFolder) -> None:
        task, dev, started = self._task, self._data.dev, time.monotonic()
        say("Learning {} from {:,} records.", tr(task.name), len(self._data.train.documents))
        parameters = task.fit(self._data.train.documents, self._settings.training.seed)
        seconds = round(time.monotonic() - started, 1)
        tagger = Tagger([FittedModel(self.info, task)], guess_codes=True)
        tagged = tagger.tag(map(task.question, dev))
        fitted, predicted = task.calibrate(dev, tagged, self._settings)
        scores = task.score(dev, predicted)
        summary, state = scores.summary, {**task.state, **fitted}
        info = replace(self.info, parameters=parameters, dev_scores=summary, state=state)
        with replacing_model(run.model, info) as folder:
            (folder / FITTED).mkdir()
            task.save(folder / FITTED)
        run.write_history([Evaluation(_STEP, 1.0, seconds, None, task.digest(dev), summary)])
        say("Dev {}, with --guess_codes. Without it, a doubtful code is left out.", scores.headline)
