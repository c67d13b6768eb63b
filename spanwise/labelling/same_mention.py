"""Carries a correction to the other places where its mention stands."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Iterator

from spanwise.labelling.labels import Entry, Labels
from spanwise.text.document import Span
from spanwise.text.labelling import NEW
from spanwise.text.units import UNSPACED

_IN_A_WORD = re.compile(rf"[^\W\d_{UNSPACED}]{{2}}|\d\d")


@dataclass(frozen=True)
class Correction:
    mention: str
    type: str | None  # With None, it is no entity.
    codes: tuple[str, ...] = ()

    def places(self, text: str) -> Iterator[int]:
        """Where it starts, and cuts no word and no number."""
        at = text.find(self.mention)
        while at >= 0:
            end = at + len(self.mention)
            if not any(edge and _IN_A_WORD.match(text, edge - 1) for edge in (at, end)):
                yield at
            at = text.find(self.mention, end)

    def replaced(self, entry: Entry, start: int) -> list[Span]:
        end, spans = start + len(self.mention), entry.document.entities
        exact = [span for span in spans if (span.start, span.end) == (start, end)]
        touched = [span for span in spans if span.start < end and start < span.end]
        return exact or (touched if self.type else [])

    def applied(self, entry: Entry, start: int) -> Entry:
        """An entity that is only moved or retyped keeps its attributes and relations."""
        end, document = start + len(self.mention), entry.document
        old, suggested = self.replaced(entry, start), entry.labels.suggested
        document = document.with_entities(s for s in document.entities if s not in old[1:])
        if not self.type:
            kept = document.with_entities(span for span in document.entities if span not in old)
            rejected = sorted({*entry.rejected, (start, end)}) if entry.status == NEW else ()
            return replace(entry, labels=Labels(kept, suggested), rejected=tuple(rejected))
        new = Span(start, end, self.type, codes=self.codes)
        if old:
            new = replace(new, attributes=old[0].attributes, codes=self.codes or old[0].codes)
            spans = [new if span == old[0] else span for span in document.entities]
            moved = {old[0]: new}
            links = {
                replace(e, head=moved.get(e.head, e.head), tail=moved.get(e.tail, e.tail))
                for e in document.relations
                if e in suggested
            }
            document, suggested = document.with_facts(spans), suggested | links
        else:
            document = document.with_entities([*document.entities, new])
        return replace(entry, labels=Labels(document, suggested - {new}))
