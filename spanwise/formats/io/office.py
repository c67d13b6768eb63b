"""What Word and Excel files share: parts of XML in a zip archive, and formatted runs of text."""

from __future__ import annotations

import posixpath
import re
import zipfile
from itertools import groupby
from typing import IO, Any, Callable, Iterable, Iterator, NamedTuple
from urllib.parse import unquote

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats.io.symbol_fonts import UNKNOWN, as_drawn

_EXPONENT = re.compile(r"[-−–+]?\d")
_UNSEEN = Diagnostic("unseen_text", "hidden or struck text was left out", informative=True)
_UNKNOWN_SYMBOL = Diagnostic(
    "unknown_symbol",
    tr("a character of a symbol font is not known, and was read as {}", UNKNOWN),
    "If it matters, type it in an ordinary font.",
)


class Link(NamedTuple):
    kind: str  # Such as `styles` or `worksheet`.
    part: str


class Package:
    """Reads only the parts that hold text, so that no picture or fill can make a file unreadable.

    python-docx and openpyxl check every part, and refuse many files that Office opens.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self._archive = zipfile.ZipFile(stream)
        self._names = {name.lower(): name for name in self._archive.namelist()}
        self.main = next(e.part for e in self._links("").values() if e.kind == "officeDocument")
        self.links = self._links(self.main)

    def open(self, part: str) -> IO[bytes]:
        return self._archive.open(self._names[part.lower()])

    def elements(self, part: str | None, *names: str) -> Iterator[Any]:
        """Each element of these names once it is whole. Entities are not expanded."""
        from lxml import etree  # type: ignore[import-untyped]

        if part is not None:
            with self.open(part) as stream:
                tags = [f"{{*}}{name}" for name in names]
                for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False):
                    yield element

    def part(self, kind: str) -> str | None:
        linked = (link.part.lower() for link in self.links.values() if link.kind == kind)
        return next(filter(self._names.__contains__, linked), None)

    def _links(self, part: str) -> dict[str, Link]:
        folder, name = posixpath.split(part)
        links = {}
        listing = self._names.get(posixpath.join(folder, f"_rels/{name}.rels").lower())
        for link in self.elements(listing, "Relationship"):
            target = posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", ""))))
            links[link.get("Id")] = Link(
                posixpath.basename(link.get("Type", "")), target.lstrip("/")
            )
        return links


def name_of(element: Any) -> str:
    """Without its namespace, which differs in Office's strict files. A comment has no name."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Any, name: str = "val", default: str = "") -> str:
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), default)


def is_on(element: Any, name: str = "val") -> bool:
    return element is not None and attribute(element, name) not in ("0", "false", "off")


class Look(NamedTuple):
    """The formatting that changes what a text says."""

    font: str = ""
    vanish: bool = False
    strike: bool = False
    dstrike: bool = False
    height: int = 0  # 1 if raised, and -1 if lowered.

    def is_plain(self, text: str) -> bool:
        return not self.is_unseen and as_drawn(text, self.font) == text

    @property
    def is_unseen(self) -> bool:
        return self.vanish or self.strike or self.dstrike

    def changed(self, properties: Iterable[Any]) -> Look:
        """With the children of a run's `rPr`, or of a workbook's `font`, on top."""
        changes: dict[str, Any] = {}
        for each in properties:
            name = name_of(each)
            if name in ("vanish", "strike", "dstrike"):
                changes[name] = is_on(each)
            elif name == "vertAlign":
                changes["height"] = {"superscript": 1, "subscript": -1}.get(attribute(each), 0)
            elif name == "position":  # Raised by hand, in half points.
                changes["height"] = int(bool(re.fullmatch(r"[4-9]|\d\d", attribute(each))))
            elif name in ("name", "rFont"):
                changes["font"] = attribute(each)
            elif name == "rFonts":
                fonts = (attribute(each, key) for key in ("asciiTheme", "ascii", "hAnsi"))
                changes["font"] = next(filter(None, fonts), self.font)
        return self._replace(**changes) if changes else self


def typeset(runs: Iterable[tuple[str, Look]], tell: Callable[[Diagnostic], object]) -> str:
    """The text that a reader sees. Digits at different heights never make one number."""

    def seen() -> Iterator[tuple[str, int]]:
        for text, look in runs:
            if look.is_unseen:
                if text.strip():
                    tell(_UNSEEN)
            elif text:
                drawn = as_drawn(text, look.font)
                if drawn.count(UNKNOWN) > text.count(UNKNOWN):
                    tell(_UNKNOWN_SYMBOL)
                yield drawn, look.height

    parts: list[str] = []
    for height, level in groupby(seen(), lambda run: run[1]):
        text = "".join(drawn for drawn, _ in level)
        if parts and parts[-1][-1].isdigit():
            is_power = height > 0 and _EXPONENT.match(text)
            parts.append("^" if is_power else " " * text[0].isdigit())
        parts.append(text)
    return "".join(parts)
