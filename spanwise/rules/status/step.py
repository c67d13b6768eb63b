"""`rules:status[:FILE]`: gives each entity its status, subject and time."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any, Mapping, Sequence

from spanwise.formats import ReadOptions
from spanwise.formats.reading import require_source
from spanwise.rules.status.cue_file import BUILT_IN, read_cues
from spanwise.rules.status.cues import DEFAULTS, ENTITY, RELATIVE, CueIndex, Cues, fold
from spanwise.rules.status.lines import mark_wraps
from spanwise.rules.status.scopes import Sweep, Verdicts
from spanwise.steps import Step
from spanwise.text.document import Document, Offsets, Span


class StatusStep(Step):
    def __init__(self, path: str, options: ReadOptions, line_breaks: str | None = None) -> None:
        """`path` names the user's own cues, or is empty."""
        if path:
            file = Path(path).expanduser()
            require_source(file)
            self._cues = CueIndex(_built_in(), read_cues(file, options))
        else:
            self._cues = _built_in_index()
        self._line_breaks = line_breaks

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        return [self._annotate(each) if each.entities else each for each in documents]

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "status",
            "digest": self._cues.digest(),
            "line_breaks": self._line_breaks,
            "cues": len(self._cues.senses),
        }

    def _annotate(self, document: Document) -> Document:
        text = document.text
        findings: list[Offsets] = []  # Entities that overlap are one finding.
        owners, reached = [], 0
        for span in document.entities:
            if span.start >= reached:
                findings.append((span.start, span.end))
            elif span.end > reached:
                findings[-1] = (findings[-1][0], span.end)
            reached = findings[-1][1]
            owners.append(len(findings) - 1)
        masked = mark_wraps(text, self._masked(fold(text), findings), self._line_breaks)
        verdicts = Sweep(masked, findings, self._cues).run()
        spans = [_with(span, verdicts[i], text) for span, i in zip(document.entities, owners)]
        return document.with_facts(spans)

    def _masked(self, folded: str, findings: Sequence[Offsets]) -> str:
        """A relative stays a cue where it is an entity too, such as a PERSON."""
        parts, done = [], 0
        for start, end in findings:
            if RELATIVE not in self._cues.senses.get(folded[start:end], ()):
                parts += [folded[done:start], ENTITY * (end - start)]
                done = end
        return "".join(parts) + folded[done:]


def _with(span: Span, verdicts: Verdicts, text: str) -> Span:
    """An attribute that the entity has is kept, and so is its evidence."""
    attributes, evidence = {**DEFAULTS, **span.attributes}, span.evidence
    for name, (value, start, end) in verdicts.items():
        if name not in span.attributes:
            attributes[name] = value
            evidence = {**evidence, name: {"cue": text[start:end], "start": start, "end": end}}
    return Span(
        span.start, span.end, span.type, span.text, span.score, attributes, span.codes, evidence
    )


@lru_cache(maxsize=None)
def _built_in() -> Cues:
    return read_cues(BUILT_IN, ReadOptions(encoding="utf-8", strict=True))


@lru_cache(maxsize=None)
def _built_in_index() -> CueIndex:
    return CueIndex(_built_in())
