"""A test's further results, which have dates but not its name, as in CEA 18，5月5日复查为5."""

from __future__ import annotations

from typing import Any, Iterator, Mapping

from spanwise.rules.dates.expressions import WORDS, Expression
from spanwise.text.dates import When
from spanwise.text.document import Span
from spanwise.text.structure import Structure


def further_values(
    span: Span,
    own: Expression | None,
    starting: Mapping[int, Expression],
    note: Structure,
    today: When | None,
) -> Iterator[dict[str, Any]]:
    """Each has the unit of the entity's own value. `starting` has the dates by where they start."""
    text, unit = note.folded, ""
    places = [span.evidence.get(name) for name in ("value", "unit") if name in span.attributes]
    last = places[-1] if places else None
    if not (isinstance(last, dict) and {type(last.get(k)) for k in ("start", "end")} == {int}):
        return
    at = last["end"]
    if "unit" in span.attributes:
        unit = text[last["start"] : at]

    def date_after(place: int, lead: str = "BEFORE_A_DATE") -> Expression | None:
        return starting.get(getattr(WORDS, lead).match(text, place).end())

    if own and date_after(at) is own:
        at = own.end
    while True:
        date = date_after(at, "LINKING")
        found = WORDS.RESULT.match(text, date.end if date else at)
        if not (found and text.startswith(unit, found.end())):
            return
        at = found.end() + len(unit)
        if not WORDS.AFTER_A_RESULT.match(text, at):
            return
        if not date:
            date = date_after(at)
            at = date.end if date else at
        when = date.when if date else today if WORDS.PRESENT.search(found[0]) else None
        if not when:
            return
        start, end = found.span("value")
        yield {"value": note.text[start:end], "date": str(when), "start": start, "end": end}
