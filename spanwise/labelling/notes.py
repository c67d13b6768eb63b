"""The notes to label: each text once, in a fixed random order, with some patients set aside."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import Mapping, Sequence

from spanwise.corpus.grouping import Groups, link_documents, link_ids, link_patients
from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import tr
from spanwise.labelling.labels import Entry
from spanwise.labelling.refused import Refused
from spanwise.text.document import Document, LatePositionId, PositionId
from spanwise.text.labelling import is_set_aside, set_aside

_REPEATED = Diagnostic(
    "repeats_left_out",
    "{count:,} notes are blank or have an earlier one's text, so they are left out",
    informative=True,
)
_ONE_PATIENT = Diagnostic(
    "one_patient",
    "all the notes are of one patient, who is therefore in dev too",
    "The scores will be too good for new patients. Add other patients' notes.",
)


def key_of(note: Document) -> str:
    """By its text alone, so that it outlives a new export of the notes. It is its lot too."""
    return hashlib.sha256(note.text.encode("utf-8", "surrogatepass")).hexdigest()[:20]


class Notes:
    def __init__(self, given: Sequence[Document], saved: Mapping[str, Entry], share: float) -> None:
        """A patient with a saved note stays in that note's set, whatever else has changed."""
        count, given = len(given), [each for each in given if each.text.strip()]
        keys = list(map(key_of, given))
        self._notes = dict(zip(reversed(keys), reversed(given)))
        if count > len(self._notes) > 0:
            report(_REPEATED.about(count=count - len(self._notes)))
        groups = Groups(len(given))
        groups.join([*link_documents(given), *(link_patients(given) or link_ids(given))])
        # A text that two patients have is the first one's.
        patients = (
            [keys[at] for at in members if self._notes[keys[at]] is given[at]]
            for members in groups.members()
        )
        # By one note's lot: the least of several would favour patients with many notes.
        drawn = sorted(filter(None, patients), key=lambda own: own[0][::-1])
        if len(drawn) == 1 < len(self._notes):
            report(_ONE_PATIENT)
            drawn = [[key] for key in sorted(self._notes, key=lambda key: key[::-1])]
        self.strangers = [key for key in saved if key not in self._notes]
        preset = {key for key, note in self._notes.items() if is_set_aside(note)}
        self._notes.update({key: saved[key].document for key in self.strangers})
        marks = {**dict.fromkeys(preset, True), **{key: e.is_dev for key, e in saved.items()}}
        self.dev: set[str] = set()
        wanted = share * len(self._notes) - len(preset)
        for own in drawn:
            fits = wanted > 0 and own is not drawn[-1]
            wanted -= len(set(own) - preset)
            if next((marks[key] for key in own if key in marks), fits):
                self.dev.update(own)
        self.dev = {key for key in (*self.dev, *marks) if marks.get(key, True)}
        self.keys = sorted(self._notes)

    def given(self, key: str) -> Document:
        """As it was read, with any labels that it came with."""
        if key not in self._notes:
            raise Refused("no_note", tr("there is no such note"))
        return self._notes[key]

    def bare(self, key: str) -> Document:
        """As it is to be saved."""
        note = self.given(key)
        # The file has only some of the notes, so each position must say that it is one.
        own_id = LatePositionId(note.id) if isinstance(note.id, PositionId) else note.id
        return set_aside(replace(note, id=own_id, entities=(), unknown=()), key in self.dev)
