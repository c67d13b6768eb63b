"""`--teacher=STEP`: makes ordinary train and dev sets of what steps find in unlabelled text."""

from __future__ import annotations

import math
import random
from collections import Counter
from dataclasses import replace
from typing import Callable, Dict, Mapping, Sequence

from spanwise.console import say
from spanwise.corpus import hold_out
from spanwise.errors import InputError, tr
from spanwise.formats import Corpus
from spanwise.inference.chain import rule_of
from spanwise.scoring.agreement import NOT_ACCURACY, by_teacher
from spanwise.settings import Settings
from spanwise.store.model_folder import ModelFolder
from spanwise.store.run_folder import RunFolder
from spanwise.tasks.entities.finding import EntityTask
from spanwise.text.document import Document
from spanwise.text.labelling import is_set_aside
from spanwise.text.units import clear_of, infer_units, size_of
from spanwise.training.auto.survey import found_beside
from spanwise.training.cluster import Cluster
from spanwise.training.job import read_unlabelled
from spanwise.training.process import as_flags, run_recipe
from spanwise.training.weak.importing import IMPORTED_FROM
from spanwise.training.weak.partial import Partial
from spanwise.training.weak.teachers import Teacher, combined, outranked

Sets = Dict[str, Sequence[Document]]

FOLDER = "rounds"
_DEV_SHARE, _MOST_DEV = 0.1, 10_000  # The second is in units, as are the next two.
_MOST_ASKED = 1_000_000
_LEAST_TAUGHT, _MOST_COPIES = 100_000, 5
_ENOUGH_TRUE = 200  # Mentions, for a model of the true notes to know more than a list does.
_TRUE_UNITS = 600_000  # That the model of the true notes reads, in all its epochs.
_MOST_REPEATS = 15  # Of the true notes, or until they weigh as much as all the others.
# The flags that are the last round's alone.
_LAST = {"flagfile", "output_dir", "test_file", "do_eval", "do_predict", "do_export"}


def taught_sets(
    settings: Settings, read: Callable[[str], Corpus | None], given: Mapping[str, str]
) -> tuple[Settings, Sets]:
    """The run that is left to do, once any earlier rounds are trained. No sets, if it distils.

    `read` gives a labelled split if there is one, and `given` has the line of each flag.
    """
    train, [first, *others] = read("train"), settings.training.teacher or ()
    is_labelled = train and any(each.entities for each in train.documents)
    distils = is_labelled and not others and not rule_of(first)
    distils = distils and IMPORTED_FROM not in ModelFolder.open(first).info.training
    if settings.training.teacher_rounds > 1 and (distils or settings.actions.auto):
        cause = tr("--teacher_rounds goes neither with auto, nor with distilling one trained model")
        raise InputError(cause, "Leave it out.")
    if distils:
        return settings, {}
    if settings.data.learn != "entities" or Cluster.find(1).jobs:
        cause = tr("such a teacher teaches only entities, on one machine")
        raise InputError(cause, "Give --teacher one trained model, and a labelled train set.")
    encoder, overrides = settings.encoder, {"teacher": "", "teacher_rounds": 1}
    if settings.actions.auto:
        settings = settings.with_flags(found_beside(settings))
    elif encoder.backbone != "word2vec" or encoder.init_checkpoint:
        overrides["unlabelled_file"] = ""  # Only new vectors have a further use for it.
    lines = (line for name, line in given.items() if name not in {*_LAST, *overrides})
    flags = [*"\n".join(lines).splitlines(), *as_flags(overrides), "--nodo_export"]
    return settings.with_flags(overrides), _Rounds(settings, train, read("dev")).sets(flags)


class _Rounds:
    def __init__(self, settings: Settings, train: Corpus | None, dev: Corpus | None) -> None:
        self._settings, self._run = settings, RunFolder(settings.actions.output_dir)
        self._folder, names = self._run.path / FOLDER, settings.training.teacher or ()
        self._teachers = list(map(self._teacher, names))
        if not all(each.has_answered for each in self._teachers):
            self._run.check_resumable({"teacher": names})  # Before any of them is paid.
        self._true = train.documents if train and any(e.entities for e in train.documents) else []
        true_dev = dev.documents if dev else list(filter(is_set_aside, self._true))
        self._true = [each for each in self._true if dev or not is_set_aside(each)]
        units = train.units if train else settings.data.units
        text = read_unlabelled(settings, units)
        text += train.documents if train and not self._true else []
        asked = _asked(text, [*self._true, *true_dev])
        with self._run.locked():
            as_given, self._taught = self._answers(asked)
        self._dev = true_dev or self._held_out(as_given)
        # A model or a language model has read the whole note for its types, and a list has not.
        read = {name for each in self._teachers if not each.is_list for name in each.types}
        unread = {name for each in self._teachers for name in each.types} - read
        units, self._swaps = units or infer_units(asked), bool(unread)
        if unread and sum(len(each.entities) for each in self._true) >= _ENOUGH_TRUE:
            own = self._trained_on_true(units)
            found = own.answers(list(map(EntityTask.question, self._taught)))
            self._taught = list(map(combined, zip(found, self._taught)))
            unread, self._swaps = unread - set(own.types), False
        self._partial = Partial(self._taught, self._true, units) if unread else None

    def sets(self, flags: Sequence[str]) -> Sets:
        """The last round's. Each earlier one is a run of its own with these flags, and resumes."""
        training, labels = self._settings.training, None
        rounds, chance = training.teacher_rounds, random.Random(training.seed)
        for number in range(1, rounds + 1):
            sets: Sets = {"train": self._train_set(labels, chance), "dev": self._dev}
            if rounds > 1:
                say("== Round {} of {}", number, rounds)
            if number < rounds:
                folder = self._folder / str(number)
                run_recipe([*flags, f"--output_dir={folder}"], sets)
                labels = self._relabelled(self._teacher(str(folder)))
        return sets

    def _trained_on_true(self, units: str) -> Teacher:
        """Whole notes show a term's context and its edges, which a list cannot."""
        settings, folder = self._settings, self._folder / "true"
        flags = {
            "flagfile": "few_labels_word2vec",
            "head": "span",
            "num_train_epochs": min(math.ceil(_TRUE_UNITS / _size(self._true)), 20),
            "unlabelled_file": settings.encoder.unlabelled_file,
            **{name: getattr(settings.reading, name) for name in ("encoding", "text_column")},
            **{"units": units, "seed": settings.training.seed, "output_dir": folder},
        }
        say("== Training a further teacher on the true labels alone")
        sets = {"train": self._true, "dev": self._dev}
        run_recipe([*as_flags(flags), "--do_train", "--nodo_export"], sets)
        return self._teacher(str(folder))

    def _teacher(self, name: str) -> Teacher:
        if not rule_of(name):
            self._run.require_apart(ModelFolder.open(name).path, tr("its teacher"))
        return Teacher(name, self._settings.reading, self._folder / "answers")

    def _answers(self, asked: Sequence[Document]) -> tuple[list[Document], list[Document]]:
        """As the teachers give them, and as they are to be learnt."""
        notes, count = [*asked, *map(EntityTask.question, self._true)], len(asked)
        answers = [each.answers(notes) for each in self._teachers]
        as_given = list(map(combined, zip(*answers)))[:count]
        if sum(bool(each.entities) for each in as_given) < 2:
            cause = tr(
                "the teacher finds entities in fewer than 2 of {:,} unlabelled records", count
            )
            raise InputError(cause, "Give more text, or see what it finds with `spanwise tag`.")
        mended = list(map(combined, zip(*map(Teacher.mended, self._teachers, answers))))
        if self._true:
            mended = outranked(mended[:count], self._true, mended[count:])
        return as_given, mended

    def _held_out(self, as_given: Sequence[Document]) -> list[Document]:
        """As the teachers label them. The true notes are too few to spare."""
        share = min(_DEV_SHARE, _MOST_DEV / _size(as_given))
        dev = hold_out(as_given, share, self._settings.training.seed)[1]
        # No type may be lost to training.
        uses = Counter(span.type for each in as_given for span in each.entities)
        uses.subtract(span.type for each in dev for span in each.entities)
        dev = [each for each in dev if all(uses[span.type] for span in each.entities)] or dev
        held = {each.text for each in dev}
        self._taught = [each for each in self._taught if each.text not in held]
        say("No dev set has true labels, so {:,} records are held out. {}", len(dev), NOT_ACCURACY)
        return [by_teacher(replace(each, unknown=())) for each in dev]

    def _relabelled(self, student: Teacher) -> list[Document]:
        """What the last round found. What the teachers found besides is unknown."""
        found = student.answers(list(map(EntityTask.question, self._taught)))
        return [
            replace(own, unknown=(*own.unknown, *((s.start, s.end) for s in missed)))
            for own, taught in zip((combined([each]) for each in found), self._taught)
            for missed in [clear_of(own.entities, taught.entities)]
        ]

    def _train_set(
        self, labels: Sequence[Document] | None, chance: random.Random
    ) -> list[Document]:
        documents, partial = list(labels or self._taught), self._partial
        if partial:
            kept = [] if self._swaps and not labels else documents
            copies = min(math.ceil(_LEAST_TAUGHT / _size(self._taught)), _MOST_COPIES) * self._swaps
            documents = [each for _ in range(copies) for each in partial.copy(chance)]
            documents += [partial.with_unknown(each, chance) for each in kept]
        repeats = round(_size(documents) / max(_size(self._true), 1))
        true = list(self._true) * max(min(repeats, _MOST_REPEATS), 1)
        return [*map(by_teacher, documents), *true]


def _asked(text: Sequence[Document], labelled: Sequence[Document]) -> list[Document]:
    """Each text once, without any labels that it came with."""
    known = {each.text for each in labelled}
    distinct = {each.text: each for each in text if each.text.strip() and each.text not in known}
    if not distinct:
        advice = tr("Give --unlabelled_file, with other notes than the labelled ones.")
        raise InputError("the teacher has no text to label", advice)
    asked = list(map(EntityTask.question, distinct.values()))
    count = math.ceil(len(asked) * _MOST_ASKED / max(_size(asked), 1))
    if count >= len(asked):
        return asked
    say(
        "The teacher labels {:,} of the {:,} records, which are drawn by chance.", count, len(asked)
    )
    return [asked[at] for at in sorted(random.Random(0).sample(range(len(asked)), count))]


def _size(documents: Sequence[Document]) -> int:
    return sum(size_of(each.text) for each in documents)
