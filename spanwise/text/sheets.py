"""The headers of a chart-review sheet. Its records carry them, and so does a model of those."""

from __future__ import annotations

from typing import Any, Iterable, Mapping

from spanwise.text.document import Document

# In a record's `meta` and in a model's manifest: {"headers": [every one, in order], "text": HEADER,
# "id": HEADER or null, "types": {HEADER: TYPE}}.
SHEET = "sheet_layout"


def layout_in(holder: Mapping[str, Any]) -> dict[str, Any]:
    """`{SHEET: layout}`, or nothing if `holder` has no whole one."""
    layout = holder.get(SHEET)
    if not isinstance(layout, dict):
        return {}
    headers, types = layout.get("headers"), layout.get("types")
    if not (isinstance(headers, list) and isinstance(types, dict)):
        return {}
    names = [*headers, *types.values(), layout.get("text"), layout.get("id") or ""]
    return {SHEET: layout} if all(isinstance(name, str) for name in names) else {}


def layout_of(documents: Iterable[Document]) -> dict[str, Any]:
    return next(filter(None, (layout_in(document.meta) for document in documents)), {})
