"""A teacher's probabilities, as the targets that a student is trained on.

N = units in all of the student's training text, U = units in a window, K = the student's labels.
"""

from __future__ import annotations

import hashlib
import json
import time
from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

from spanwise.console import say, warn
from spanwise.errors import InputError
from spanwise.files import atomic_path
from spanwise.inference.tagger import Tagger, chunks
from spanwise.store.model_folder import SAVED_MODEL, TERMS, TOKENIZER, ModelFolder
from spanwise.tasks.entities.decoder import Decoder, ExpectedCounts
from spanwise.text.document import Document
from spanwise.text.labels import LabelSet
from spanwise.text.units import find_units, to_characters
from spanwise.training.data import TrainingData, digest_documents

_CHARACTERS_PER_FILE = 10_000  # A kill costs BERT-base under a minute of a CPU's work.
_SECONDS_BETWEEN_REPORTS = 30


class Teacher:
    def __init__(self, folder: ModelFolder, unlabelled: Sequence[Document], weight: float) -> None:
        """`weight` is its share of the target where there are labels; they have the rest."""
        self._folder = folder
        self._unlabelled = [document.with_entities(()) for document in unlabelled]
        self._weight = weight
        self.labels = LabelSet(folder.info.labels)

    def check(self, labels: LabelSet, data: TrainingData, seed: int) -> None:
        info, path = self._folder.info, self._folder.path
        if info.units != data.units:
            raise InputError(
                f"this teacher tags by {info.units}, but the student's text is tagged by "
                f"{data.units}",
                f"Give --units={info.units}, or train a teacher on this corpus.",
                path,
            )
        if labels.types != self.labels.types:
            raise InputError(
                f"this teacher has other labels: its types are {', '.join(self.labels.types)}, "
                f"and the student's {', '.join(labels.types)}",
                "Train the teacher on the student's corpus, or give both one --label_file.",
                path,
            )
        if labels.scheme != self.labels.scheme:
            raise InputError(
                f"this teacher has other labels: they are {self.labels.scheme}, and the student's "
                f"{labels.scheme}",
                "Leave --tag_scheme and --label_file out, and the student takes the teacher's.",
                path,
            )
        if data.dev_is_held_out and info.training.get("seed") != seed:
            warn(
                "the teacher had another --seed, so it may have trained on what is now held out, "
                "and dev F1 would flatter the student. Give both the same --dev_file or --seed."
            )

    def settings(self) -> dict[str, object]:
        """What must be the same for the student's run to resume."""
        settings = {"teacher_digest": self._digest(), "teacher_weight": self._weight}
        if self._unlabelled:
            settings["unlabelled_text_digest"] = digest_documents(self._unlabelled)
        return settings

    def teach(
        self, labelled: Sequence[Document], labels: LabelSet, store: Path, batch_size: int
    ) -> Lessons:
        """Runs over whatever text has no scores in `store` yet."""
        documents = [*labelled, *self._unlabelled]
        distinct = list({(each.text, each.tokens): each for each in documents}.values())
        keys, own_keys = labels.keys(), self.labels.keys()
        columns = [own_keys.index(key) for key in keys]
        scores = {
            (document.text, document.tokens): emissions[:, columns]
            for document, emissions in zip(distinct, self._emissions(distinct, store, batch_size))
        }
        emissions = [scores[each.text, each.tokens] for each in documents]
        transitions = self._folder.info.transitions
        decoder = Decoder(
            labels, None if transitions is None else np.array(transitions)[np.ix_(columns, columns)]
        )
        # The teacher's entities tell where unlabelled text may be cut into windows.
        best = decoder.decode(emissions[len(labelled) :], with_scores=False)
        tagged = [
            each.with_entities(to_characters(spans, find_units(each, self._folder.info.units)))
            for each, spans in zip(self._unlabelled, best)
        ]
        labelled_units = sum(map(len, emissions[: len(labelled)]))
        return Lessons(
            [*labelled, *tagged], np.concatenate(emissions), decoder, labelled_units, self._weight
        )

    def _digest(self) -> str:
        """Of the model itself: exporting it changes nothing."""
        info, files = self._folder.info, self._folder.files
        own = {
            name: files[name]
            for name in files
            if name.startswith((f"{SAVED_MODEL}/", TOKENIZER, TERMS))
        }
        identity = [own, info.labels, info.transitions, info.max_seq_length]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()

    def _emissions(
        self, documents: Sequence[Document], store: Path, batch_size: int
    ) -> Iterator[np.ndarray]:
        """For each document, `[units, teacher's labels]`."""
        tagger, done, reported = None, 0, time.monotonic()
        total = sum(len(document.text) for document in documents)
        for chunk in chunks(documents, _CHARACTERS_PER_FILE):
            lengths = [len(find_units(each, self._folder.info.units)) for each in chunk]
            texts = digest_documents(each.with_entities(()) for each in chunk)
            file = store / f"{self._digest()[:16]}-{texts[:16]}.npy"
            scores = _stored(file, (sum(lengths), len(self.labels)))
            if scores is None:
                if tagger is None:
                    tagger = Tagger.load(self._folder.path, batch_size=batch_size)
                    say(f"The teacher reads {total - done:,} characters, on {tagger.backend}.")
                scores = np.concatenate(tagger._emissions(chunk)[1])
                with atomic_path(file) as scratch, scratch.open("wb") as stream:
                    np.save(stream, scores)
            yield from np.split(scores, np.cumsum(lengths)[:-1])
            done += sum(len(document.text) for document in chunk)
            if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                say(f"The teacher has read {done / total:.0%}.")
                reported = time.monotonic()


def _stored(file: Path, shape: tuple[int, int]) -> np.ndarray | None:
    if not file.exists():
        return None
    try:
        with file.open("rb") as stream:
            scores: np.ndarray = np.lib.format.read_array(stream, allow_pickle=False)
        if scores.shape == shape and scores.dtype == np.float32 and np.isfinite(scores).all():
            return scores
    except Exception:  # A spoilt header raises nearly anything.
        pass
    warn(f"{file} is damaged, so the teacher reads that text again.")
    return None


class Lessons:
    """The student's training text, labelled first, with the teacher's scores `[N, K]` for it."""

    def __init__(
        self,
        documents: list[Document],
        emissions: np.ndarray,
        decoder: Decoder,
        labelled_units: int,
        weight: float,
    ) -> None:
        self.documents = documents
        self._emissions = emissions
        self._decoder = decoder
        self._labelled_units = labelled_units
        self._weight = weight

    def targets(self, first_unit: int, windows: Sequence[Sequence[int]]) -> list[ExpectedCounts]:
        """For consecutive windows, each given as its units' label ids, from `first_unit` of N."""
        labels = self._decoder.labels
        bounds = first_unit + np.cumsum([0, *map(len, windows)])
        parts = [self._emissions[start:stop] for start, stop in zip(bounds, bounds[1:])]
        targets = []
        for start, ids, taught in zip(bounds, windows, self._decoder.expected_counts(parts)):
            share = self._weight if start < self._labelled_units else 1.0
            tags, pairs = taught.tags * share, taught.pairs * share
            tags[np.arange(len(ids)), ids] += 1 - share
            np.add.at(pairs, ([labels.start_id, *ids], [*ids, labels.stop_id]), 1 - share)
            targets.append(ExpectedCounts(tags, pairs))
        return targets
