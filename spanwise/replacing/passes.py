"""The two passes: a name that only a patient's last note shows must go from the first one too."""

from __future__ import annotations

import pickle
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import IO, Any, Iterable, Iterator

from spanwise.diagnostics import Diagnostic, DiagnosticLog, report
from spanwise.errors import InputError, tr
from spanwise.inference.tagger import Tagger
from spanwise.replacing.key import Key
from spanwise.replacing.patients import ID, Patients, column_of, whose
from spanwise.replacing.rewriting import Rewriter
from spanwise.replacing.sample import Sample
from spanwise.steps import chunks
from spanwise.text.dates import NoteDates, date_keys
from spanwise.text.document import Document, PositionId, Span

# A person's labels of these count as found. Their DATE may be 3天前, and their AGE any age.
_GIVEN = {
    "PER": "NAME",
    **{t: t for t in ("NAME", "ID", "PHONE", "EMAIL", "ADDRESS", "ORGANISATION")},
}
_HEADER = "text_column"  # In `meta`. A header such as 家族史 changes what a note means.
_FEWEST_IN_ORDER = 20  # Patients, and changes of date, that are hardly in order by chance.

_LEFT_OUT = Diagnostic(
    "columns_left_out", "other columns were left out", "Name those that you need with --keep.", True
)
_REPLACED = Diagnostic(
    "column_replaced",
    "the kept column {column!r} had identifiers or dates, and has changed",
    "",
    True,
)
_IN_ORDER = Diagnostic(
    "order_tells",
    "the notes are in order of date, so a note's neighbours give its true date away",
    "Add --shuffle.",
)


@dataclass(frozen=True)
class Columns:
    """As the flags name them."""

    by: str | None = None
    keep: tuple[str, ...] = ()
    date: str | None = None
    date_order: str | None = None


class Passes:
    """`read` all the notes, and then take them from `safe`. Between the two they lie in `spool`."""

    def __init__(self, tagger: Tagger, key: Key, columns: Columns, spool: IO[bytes]) -> None:
        self._tagger, self._key, self._columns, self._spool = tagger, key, columns, spool
        self._log, self._dates = DiagnosticLog(), NoteDates(columns.date, columns.date_order)
        self._find = lru_cache(4096)(lambda text: tagger.apply([Document(text)])[0].entities)
        self.patients = Patients(columns.by, self._log)
        self.kept: dict[str, None] = {}  # The other columns of the result, in order.
        self.counts: Counter[str] = Counter()
        self.notes = 0
        self._is_in_order = False

    def read(self, notes: Iterable[Document]) -> None:
        given: list[Document] = []
        last, steps = "", [0, 0]  # How often the date fell, and rose.

        def tagged() -> Iterator[list[Document]]:
            for chunk in chunks(self._dates.dated(notes)):
                given[:] = chunk
                yield self._tagger.apply(chunk)

        for chunk in self._tagger.watch(tagged()):
            for note, found in zip(given, chunk):
                self._add(note, found)
                if last and note.date and note.date != last:
                    steps[note.date > last] += 1
                last = note.date or last
        is_long = min(max(steps), len(self.patients.all) or self.notes) >= _FEWEST_IN_ORDER
        self._is_in_order = is_long and max(steps) > 0.95 * sum(steps)
        report(*self._log.gathered())

    def require_columns(self) -> None:
        """For a whole input. A part of one may lack them."""
        by = self.patients.by
        if self.notes and not self.patients.all and by.lower() != ID:
            advice = tr(
                "Give --by a column, or `id`. A column that was read as the id is called id."
            )
            raise InputError(tr("no note has a value for {!r}", by), advice)
        for name in self._columns.keep if self.notes else ():
            if name != ID and column_of({**self.kept, by: None}, name) is None:
                raise InputError(tr("no note has the column {!r}", name), "Check --keep.")

    def _date_columns(self, note: Document) -> set[str | None]:
        return {*date_keys(note.meta), column_of(note.meta, self._columns.date or "")}

    def _add(self, note: Document, found: Document) -> None:
        key = self.patients.key_of(note)
        labelled = [Span(s.start, s.end, _GIVEN[s.type]) for s in note.entities if s.type in _GIVEN]
        found = found.with_entities([*found.entities, *labelled]) if labelled else found
        patient = self.patients.learn(key, found)
        kept = {*self._date_columns(note), _HEADER}
        named = {column_of(note.meta, name) for name in self._columns.keep} - kept
        for remark in (f"{name}: {value}" for name, value in note.meta.items() if name in named):
            patient.known.learn(Document(remark, self._find(remark)))
        kept |= named
        meta = {name: value for name, value in note.meta.items() if name != self.patients.by}
        if meta.keys() - kept:
            self._log.add(_LEFT_OUT, None)
        self.kept.update((name, None) for name in meta if name in kept)
        note = replace(note, meta={k: v for k, v in meta.items() if k in kept})
        nobody = None if key else patient  # Nothing else holds what is known of such a note.
        pickle.dump((key, note, found.entities, nobody), self._spool, pickle.HIGHEST_PROTOCOL)
        self.notes += 1

    def safe(self, shuffle: bool = False, sample: Sample | None = None) -> Iterator[Document]:
        """In the input's order or, with `shuffle`, in that of the patients' pseudonyms."""
        changed: set[str] = set()
        orders = self._columns.date_order, self._dates.order
        for number, (key, note, found, nobody) in enumerate(self._spooled(shuffle)):
            patient = nobody or self.patients.all[key]
            found = patient.known.sweep(note.with_entities(found)).entities
            rewriter = Rewriter(note, patient, self._key, self._find, orders)
            new, edited = rewriter.rewritten(found)
            own_id = self._id(note, key, rewriter)
            is_named = key or self.patients.by.lower() == ID
            meta = {
                self.patients.by: self._key.pseudonym("P", whose(note, key)) if is_named else ""
            }
            dates = self._date_columns(note)
            for name in filter(note.meta.__contains__, self.kept):
                meta[name] = rewriter.column("date" if name in dates else name, note.meta[name])
                if name not in dates and meta[name] != note.meta[name]:
                    changed.add(name)
            own_id = PositionId(number) if shuffle and isinstance(own_id, PositionId) else own_id
            new = replace(new, id=own_id, meta=meta)
            self.counts.update(rewriter.counts)
            if sample:
                sample.add(new, found, edited)
            yield new
        report(*(_REPLACED.about(column=name) for name in self.kept if name in changed))
        if self._is_in_order and not shuffle:
            report(_IN_ORDER)

    def _id(self, note: Document, key: str, rewriter: Rewriter) -> str:
        if isinstance(note.id, PositionId) or not note.id:
            return note.id
        if self.patients.by.lower() == ID:
            return self._key.pseudonym("P", key)
        if ID in self._columns.keep and rewriter.column("", note.id) == note.id:
            return note.id
        return self._key.pseudonym("N", key, note.id)

    def _spooled(self, shuffle: bool) -> Iterator[Any]:
        spool, places = self._spool, []
        spool.seek(0)
        for _ in range(self.notes):
            place, item = spool.tell(), pickle.load(spool)  # It has no name: nobody else wrote it.
            if shuffle:
                places.append((self._key.pseudonym("P", whose(item[1], item[0])), place))
            else:
                yield item
        for _, place in sorted(places):
            spool.seek(place)
            yield pickle.load(spool)
