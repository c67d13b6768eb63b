"""Puts corrected and new records into a corpus, and says what that changed."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Hashable, Iterator, Mapping, Sequence

from spanwise.corpus.findings import WARNING, Finding, Place, finding_if_any
from spanwise.corpus.grouping import same_patient
from spanwise.corpus.restoring import restored, unheld_facts
from spanwise.errors import tr
from spanwise.formats import Corpus
from spanwise.formats.catalogue import FACTS
from spanwise.scoring.facts import has_answers, paired_facts
from spanwise.scoring.matching import CORRECT, match_facts
from spanwise.scoring.notes import ID_AND_TEXT, TEXT, Note, notes_of, pair_notes
from spanwise.scoring.passages import squeeze
from spanwise.scoring.respacing import respace
from spanwise.scoring.words import WORDS
from spanwise.text.document import Document, OwnId, PositionId

_CHANGES = {"missed": "removed", "spurious": "added"}


@dataclass
class Changes:
    """What one corpus did to those before it."""

    added: list[Document] = field(default_factory=list)
    replaced: list[tuple[Document, Document]] = field(default_factory=list)  # Old, and new.
    unchanged: int = 0
    arrivals: list[Document] = field(default_factory=list)  # Texts that are new to the first set.
    doubts: list[Finding] = field(default_factory=list)

    def count(self, old: Document, new: Document) -> None:
        if _labelling(old) == _labelling(new):
            self.unchanged += 1
        else:
            self.replaced.append((old, new))

    def labels(self) -> dict[str, Counter[str]]:
        """For each task, the labels `added`, `removed` and `changed` in texts that stayed."""
        kept = [pair for pair in self.replaced if _same_text(*pair)]
        old, new = [pair[0] for pair in kept], [respace(pair[1], pair[0]) for pair in kept]
        return {
            task: Counter(
                _CHANGES.get(match.kind, "changed")
                for sides in paired_facts(task, old, new, peers=True)
                for match in match_facts(task, sides)
                if match.kind != CORRECT
            )
            for task in WORDS
        }


class Merging:
    """A corrected record stays in its set and its place. A new one joins its patient's set."""

    def __init__(self, sets: Mapping[str, Sequence[Document]]) -> None:
        self._names = list(sets)
        self._records = [document for documents in sets.values() for document in documents]
        self._homes = [name for name, documents in sets.items() for _ in documents]

    @property
    def sets(self) -> dict[str, list[Document]]:
        placed = list(zip(self._homes, self._records))
        return {name: [each for home, each in placed if home == name] for name in self._names}

    def take(self, corpus: Corpus) -> Changes:
        later, first, changes = corpus.documents, self._names[0], Changes()
        old, new = notes_of(self._records, later)
        has_ids = _has_own_ids(old, new)
        places, unheld = _find_places(old, new, has_ids, later), unheld_facts(corpus)
        kin, texts = same_patient(later, self._records), {note.text for note in old}
        free_id = _FreeIds({note.id for note in old}, corpus.path.stem)
        copies, renamed = [], []
        for index, document in enumerate(later):
            for place in places[index]:
                earlier = self._records[place]
                self._records[place] = restored(document, earlier, unheld)
                changes.count(earlier, self._records[place])
                if self._homes[place] == first and not _same_text(earlier, document):
                    changes.arrivals.append(document)
            if not places[index]:
                home = self._homes[kin[index]] if index in kin else first
                added = replace(document, id=free_id(document.id))
                self._records.append(added)
                self._homes.append(home)
                changes.added.append(added)
                changes.arrivals += [document] * (home == first)
                copies += [document] * (new[index].text in texts and not new[index].patient)
                renamed += [document] * (added.id != document.id)
        changes.doubts += _doubts(corpus.path.name, changes, copies, renamed)
        return changes


class _FreeIds:
    """Puts a file's name before an id that is taken."""

    def __init__(self, taken: set[str], prefix: str) -> None:
        self._taken, self._prefix = taken, prefix
        self._tries: Counter[str] = Counter()

    def __call__(self, wanted: str) -> str:
        free = wanted
        while free in self._taken:
            self._tries[wanted] += 1
            tries = self._tries[wanted]
            free = f"{self._prefix}-{wanted}" + (f"-{tries}" if tries > 1 else "")
        self._taken.add(free)
        return free


def _has_own_ids(old: Sequence[Note], new: Sequence[Note]) -> bool:
    """Not if they are positions, in any order, or if a tool has numbered the same notes anew."""
    if not all(note.id.isdigit() and not isinstance(note.id, OwnId) for note in new):
        return True
    if all(note.id == str(position) for position, note in enumerate(new)):
        return False
    named, texts = {note[:2] for note in old}, {note.text for note in old}
    ids = {note.id: note.id for note in old}
    has_positions = any(isinstance(note.id, PositionId) for note in new)
    misled = sum(
        has_positions or note.text in texts or isinstance(ids[note.id], PositionId)
        for note in new
        if note.id in ids and note[:2] not in named
    )
    return not misled or misled < sum(note[:2] in named for note in new)


def _find_places(
    old: Sequence[Note], new: Sequence[Note], has_ids: bool, later: Sequence[Document]
) -> list[list[int]]:
    """For each new note, the old ones that it corrects. None is another patient's.

    Without ids, any difference in `meta` makes another note, such as the next day's.
    """
    marks, keys = (
        (["origin", "patient"], [ID_AND_TEXT]) if has_ids else (["origin"], [ID_AND_TEXT, TEXT])
    )
    partners = pair_notes(new, old, *marks, keys=keys)
    places = [[partners[index]] if index in partners else [] for index in range(len(new))]
    paired = set(partners.values())
    left = [(place, note) for place, note in enumerate(old) if place not in paired]

    def key(note: Note, origin: tuple[str, ...]) -> Hashable:
        return note.id if has_ids else "", note.text, origin

    # A record that does not say which copy it is corrects them all.
    unnamed = (i for i, place in partners.items() if has_ids or new[i].id != old[place].id)
    models = {key(new[index], new[index].origin): index for index in unnamed}
    by_id: dict[Hashable, list[int]] = defaultdict(list)
    for place, note in left:
        index = models.get(key(note, note.origin), models.get(key(note, ())))
        if index is not None:
            places[index].append(place)
        elif has_ids:
            by_id[note.id].append(place)
            by_id[note.id, note.patient].append(place)

    # What is left with the id of an old one has a corrected text, or is that record once more.
    placed = {new[index]: places[index] for index in partners if has_ids}
    taken: set[int] = set()
    for index, note in enumerate(new):
        if index in partners or not has_ids:
            continue
        own = by_id.get((note.id, note.patient)) or by_id.get((note.id, ""))
        namesakes = (own if note.patient else by_id.get(note.id)) or []
        if note in placed:
            places[index] = placed[note]
        elif len(namesakes) > 1:
            cause = tr(
                "{} records have the id {!r}, and none has this text", len(namesakes), note.id
            )
            raise later[index].error(cause, "Give each record an id of its own.")
        elif taken.isdisjoint(namesakes):
            places[index] = namesakes
            taken.update(namesakes)
    return places


def check_crossing(
    name: str, incoming: Sequence[Document], held_out: Mapping[str, Sequence[Document]]
) -> Iterator[Finding]:
    """Reports records on their way into train that dev or test has, by text, id or patient."""
    for split, documents in held_out.items():
        kin = same_patient(incoming, documents)
        texts = {squeeze(each.text) for each in documents} - {""}
        ids = {each.id for each in documents if not isinstance(each.id, PositionId)}
        crossing = (
            each
            for index, each in enumerate(incoming)
            if index in kin or squeeze(each.text) in texts or each.id in ids
        )
        yield from finding_if_any(
            "crossing",
            WARNING,
            name,
            map(Place.whole, crossing),
            tr("records that cross from {} into train", split),
            tr(
                "They flatter every score on {}. Take them out, and merge them into {}.",
                split,
                split,
            ),
        )


def _doubts(
    name: str, changes: Changes, copies: Sequence[Document], renamed: Sequence[Document]
) -> Iterator[Finding]:
    kept = [(old, new) for old, new in changes.replaced if new.entities]
    cases = {
        tr("records that replace another text with their id"): (
            [new for old, new in changes.replaced if not _same_text(old, new)],
            tr("Unless the text was corrected, the two corpora use one id for different records."),
        ),
        tr("records that lose all their entities"): (
            [new for old, new in changes.replaced if old.entities and not new.entities],
            tr("Check that they were annotated."),
        ),
        **{
            tr("records that lose all their {}", tr(kind)): (
                [b for a, b in kept if has_answers(kind, [a]) and not has_answers(kind, [b])],
                tr("If a tool dropped them, merge its own export, which gets them back."),
            )
            for kind in FACTS
        },
        tr("new records with the text of one that has another id or other meta"): (
            copies,
            tr("Both are kept. To replace a record, give it the same id."),
        ),
        tr("new records whose id or number is taken by another note"): (
            renamed,
            tr("Each was added with the file's name before its id."),
        ),
    }
    for subject, (documents, advice) in cases.items():
        yield from finding_if_any(
            "merge", WARNING, name, map(Place.whole, documents), subject, advice
        )


def _same_text(one: Document, other: Document) -> bool:
    return squeeze(one.text) == squeeze(other.text)


def _labelling(document: Document) -> object:
    facts = [(span, span.attributes, {*span.codes}) for span in document.entities]
    return document.text, facts, document.relations
