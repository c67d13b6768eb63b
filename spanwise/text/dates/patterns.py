"""Named patterns over folded text, kept in a file, and each compiled when it is first used.

A line has a name and then its pattern, which goes on in any indented lines. `<NAME>` in a pattern
stands for that one. Those named `family/member` are tried in the order of the file.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Pattern

from spanwise.text.dates import numerals
from spanwise.text.structure import ITEM, WRAP

_ENTRY = re.compile(r"^([^\s#]\S*) +(.*(?:\n .*)*)", re.MULTILINE)
_REFERENCE = re.compile("<([A-Z_,.年月日某]+)>")


class Patterns:
    def __init__(self, path: Path) -> None:
        entries = _ENTRY.findall(path.read_text("utf-8"))
        self.sources = {name: re.sub("\n +", "", source) for name, source in entries}
        self.sources.update(numerals.PIECES, ITEM=ITEM, WRAP=WRAP)

    def __getattr__(self, name: str) -> Pattern[str]:
        if name not in vars(self).get("sources", ()):
            raise AttributeError(name)
        pattern = vars(self)[name] = re.compile(self.source(name))
        return pattern

    def source(self, name: str) -> str:
        return _REFERENCE.sub(lambda found: f"(?:{self.source(found[1])})", self.sources[name])

    def family(self, *families: str) -> list[str]:
        """Without the cues, whose names end in `?`."""
        names = [name for name in self.sources if not name.endswith("?")]
        return [name for each in families for name in names if name.startswith(f"{each}/")]
