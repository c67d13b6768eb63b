"""A code list that can be searched, and how a step writes what it found there."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from dataclasses import replace
from typing import Any, Callable, Container, Iterable, Iterator, Mapping, NamedTuple, Sequence

from spanwise.rules.codes.abbreviations import spelt_out
from spanwise.rules.codes.index import NameIndex, plain
from spanwise.rules.codes.wording import as_listed
from spanwise.text.document import Document, Span
from spanwise.text.units import HAN_CHARACTER

RUNNERS_UP = 3
NEAR = 0.45  # The least likeness at which a name may be what a mention means.

_REWORDED = 0.98  # So that a name wins if it is as the mention has it.
_SIGN = re.compile(r"(?<=[A-Za-z0-9(（])[-+－＋−](?![A-Za-z0-9])")
LONGEST_MENTION = 1000  # Characters. A longer one is no name, and gets no code.


class Match(NamedTuple):
    row: int  # Of the list.
    score: float


class Link(NamedTuple):
    matches: Sequence[Match] = ()
    runners_up: Sequence[Match] = ()


class CodeList:
    def __init__(self, entries: Sequence[Sequence[str]]) -> None:
        """Each entry is a code and a name. A code's first name is its preferred one."""
        self.codes = [code for code, _ in entries]
        self.names = [name for _, name in entries]
        self.plain_names = plain(self.names)
        self.preferred = dict(zip(self.codes[::-1], self.names[::-1]))
        self.sizes = Counter(self.codes)
        self.index = NameIndex(self.plain_names)
        self._listed = set(self.plain_names)
        signs = enumerate(map(_signs, self.names))
        self._signed = {(self.plain_names[row], own): row for row, own in signs if own}

    @property
    def entries(self) -> list[tuple[str, str]]:
        return list(zip(self.codes, self.names))

    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.entries).encode()).hexdigest()

    def search(self, texts: Sequence[str], count: int) -> Iterator[list[Match]]:
        """For each `plain` text, the likest name of each code that has one of `count` near it.

        The likest come first. Of equals, the code with more names is the broader and likelier.
        """
        others = list(map(as_listed, texts))
        changed = [other for text, other in zip(texts, others) if other != text]
        reworded = self.index.search(changed, count)
        for text, other, hits in zip(texts, others, self.index.search(texts, count)):
            found = list(zip(hits.likeness.tolist(), hits.rows.tolist()))
            if other != text:
                rows, likeness = next(reworded)
                found += zip((likeness * _REWORDED).round(4).tolist(), rows.tolist())
                found.sort(key=lambda each: -each[0])
            best = {self.codes[row]: (row, score) for score, row in reversed(found)}
            ranked = sorted((-s, -self.sizes[code], row) for code, (row, s) in best.items())
            yield [Match(row, -score) for score, _, row in ranked]

    def annotate(
        self,
        documents: Sequence[Document],
        types: Container[str],
        link: Callable[[Sequence[str]], Iterable[Link]],
        lowest: Mapping[str, float],
    ) -> list[Document]:
        """Codes the entities that have no code, and one of the `types` if there are any."""

        def mentions(document: Document) -> list[str | None]:
            wanted = [
                not span.codes and (not types or span.type in types) for span in document.entities
            ]
            spelt = self._spelt(document) if any(wanted) else [""] * len(wanted)
            return [
                text if is_wanted and len(text) <= LONGEST_MENTION else None
                for text, is_wanted in zip(spelt, wanted)
            ]

        asked = list(map(mentions, documents))
        distinct = list(dict.fromkeys(text for texts in asked for text in texts if text))
        links: dict[str | None, Link] = {
            text: self._with_its_signs(text, found) for text, found in zip(distinct, link(distinct))
        }
        return [
            document.with_facts(
                [
                    self._coded(span, links.get(text), lowest)
                    for span, text in zip(document.entities, texts)
                ]
            )
            if any(texts)
            else document
            for document, texts in zip(documents, asked)
        ]

    def _spelt(self, document: Document) -> list[str]:
        """Capitals in brackets after Chinese may be no abbreviation, so a listed name stays."""

        def is_listed(mention: str) -> bool:
            return bool(HAN_CHARACTER.search(mention)) and plain([mention])[0] in self._listed

        pairs = zip((span.text for span in document.entities), spelt_out(document))
        return [given if given != spelt and is_listed(given) else spelt for given, spelt in pairs]

    def _with_its_signs(self, mention: str, link: Link) -> Link:
        """Plain names have no punctuation, so `HER2+` and `HER2-` are told apart here."""
        signs, swaps = _signs(mention), {}
        for row, _ in link.matches if signs else ():
            other = self._signed.get((self.plain_names[row], signs), row)
            swaps.update({row: other, other: row})
        return Link(*([m._replace(row=swaps.get(m.row, m.row)) for m in each] for each in link))

    def _coded(self, span: Span, link: Link | None, lowest: Mapping[str, float]) -> Span:
        if not link or not any(link):
            return span
        if any(match.score < lowest.get(span.type, 0.0) for match in link.matches):
            link = Link((), [*link.matches, *link.runners_up])
        shown = {name: list(map(self._shown, matches)) for name, matches in link._asdict().items()}
        codes = tuple(self.codes[match.row] for match in link.matches)
        return replace(span, codes=codes, evidence={**span.evidence, "codes": shown})

    def _shown(self, match: Match) -> dict[str, Any]:
        code, name = self.codes[match.row], self.names[match.row]
        shown = {"code": code, "name": name, "score": match.score}
        return (
            shown if name == self.preferred[code] else {**shown, "preferred": self.preferred[code]}
        )


def _signs(text: str) -> tuple[bool, ...]:
    return tuple(sign in "+＋" for sign in _SIGN.findall(text))
