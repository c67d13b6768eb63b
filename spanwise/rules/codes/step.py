"""`codes:FILE[:TYPE,...]`: gives each entity the code of the name that it surely means."""

from __future__ import annotations

import hashlib
import json
import re
from collections import ChainMap
from pathlib import Path
from typing import Any, Mapping, Sequence

from spanwise.errors import InputError, tr
from spanwise.formats import ReadOptions
from spanwise.formats.lists.code_list import read_code_file
from spanwise.rules.codes.code_list import CodeList
from spanwise.rules.codes.coding import Link, annotate, reopen_codes
from spanwise.rules.codes.matching import Matcher
from spanwise.steps import Step
from spanwise.text.document import Document

_WITH_TYPES = re.compile(r"(.+):([^:/\\]+)")


class CodeStep(Step):
    def __init__(self, path: str, options: ReadOptions, line_breaks: str | None = None) -> None:
        """`path` may end in a colon and entity types. The entities are given, breaks and all."""
        typed = _WITH_TYPES.fullmatch(path)
        if typed and not Path(path).expanduser().exists():
            path = typed[1]
            self.works_on = tuple(filter(None, map(str.strip, re.split("[,，]", typed[2]))))
        entries, self.is_sheet, types = read_code_file(Path(path).expanduser(), options)
        self.path, self.works_on = path, self.works_on or types
        self.code_list = CodeList(entries)
        self._digest, self._matcher = self.code_list.digest(), Matcher(self.code_list)
        self._known: dict[str, Link] = {}

    def apply(self, documents: Sequence[Document], lowest: Mapping[str, float]) -> list[Document]:
        return annotate(
            documents, self.code_list, self.works_on, self._matcher.link, lowest, self._known
        )

    def reopen(self, document: Document) -> Document:
        return reopen_codes(document, self.works_on)

    def describe(self) -> dict[str, Any]:
        counts = {"codes": len(self.code_list.sizes), "names": len(self.code_list.names)}
        types = sorted(set(self.works_on))
        digest = hashlib.sha256(json.dumps([self._digest, types]).encode()).hexdigest()
        return {"kind": "codes", "digest": digest, "works_on": types, **counts}


def hold_sheets_to_lists(steps: Sequence[Step]) -> None:
    """A code that a person typed must be in one of the chain's lists, which gives its name."""
    sheets = [step for step in steps if isinstance(step, CodeStep) and step.is_sheet]
    others = (getattr(step, "task", step) for step in steps if step not in sheets)
    names = ChainMap(*(each.code_list.preferred for each in others if hasattr(each, "code_list")))
    for sheet in sheets if names else ():
        for code in "|".join(sheet.code_list.codes).split("|"):
            if code not in names:
                cause = tr("the code {!r} is in none of the other steps' lists", code[:40])
                advice = tr("Correct it, or add it to the list. Codes are text, zeros and all.")
                raise InputError(cause, advice, sheet.path)
            sheet.code_list.preferred[code] = names[code]
