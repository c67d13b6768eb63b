"""Which row a note belongs in: its value of KEY, as text."""

from __future__ import annotations

from spanwise.diagnostics import Diagnostic, DiagnosticLog
from spanwise.errors import InputError, tr
from spanwise.formats.io.cells import cell_text, plain_name, require_whole_id
from spanwise.formats.io.json_values import plain_value
from spanwise.text.document import Document
from spanwise.text.folding import standard_table
from spanwise.text.patients import STAND_IN

_MOST_LISTED = 20

_MISSING = Diagnostic(
    "key_missing",
    "a record has no value for --by, so it is in a row whose key is empty",
    "That row may mix patients: give each record a value.",
)
_ODD = Diagnostic(
    "key_odd",
    "a value for --by is a list, an object, or a stand-in such as NULL",
    "Its row may mix patients: write each value as plain text.",
)
_ALIKE = Diagnostic(
    "key_alike",
    "a value for --by differs from an earlier one only in case, width, spaces or leading zeros",
    "Each has a row of its own. If they are one patient, spell them alike.",
)
_REPEATED = Diagnostic(
    "id_repeated", "records with the same id share a row", "If they differ, give each its own id."
)
_STRIPPED = Diagnostic("key_stripped", "white space around a value for --by was ignored", "", True)


class Keys:
    def __init__(self, name: str, log: DiagnosticLog, is_alone: bool = True) -> None:
        """Beside another key, an id may repeat: each patient may have a note 1."""
        self._is_alone = is_alone
        self._name, self._log = name, log
        self.is_id = name.lower() == "id"
        self._spellings: dict[str, str] = {}  # The first value that had each loose form.
        self._known: set[str] = set()
        self._other_names: dict[str, None] = {}

    def of(self, document: Document) -> str:
        """Empty if the record has none. So 7, 7.0 and "7" are one row, and "007" another."""
        value = plain_value(document.id if self.is_id else self._look_up(document))
        given = cell_text(value)
        key = given.strip()
        folded = key.translate(standard_table()).casefold()
        is_alike, is_repeated = False, key and self.is_id and self._is_alone and key in self._known
        if key not in self._known:
            require_whole_id(key, self._name, document.path, document.line)
            loose = "".join(folded.split()).lstrip("0")
            is_alike = bool(key) and self._spellings.setdefault(loose, key) != key
        for doubt, applies in (
            (_MISSING, not key),
            (_STRIPPED, key and key != given),
            (_ODD, isinstance(value, (list, dict)) or STAND_IN.fullmatch(folded)),
            (_ALIKE, is_alike),
            (_REPEATED, is_repeated),
        ):
            if applies:
                self._log.add(doubt, document.path, document.line)
        self._known.add(key)
        return key

    def require_some(self) -> None:
        if self._known == {""}:
            names = ", ".join(["id", *self._other_names])
            advice = tr(
                "Give --by one of: {}. A column that was read as the id is called id.", names
            )
            raise InputError(tr("no record has a value for {!r}", self._name), advice)

    def _look_up(self, document: Document) -> object:
        if self._name in document.meta:
            return document.meta[self._name]
        wanted = plain_name(self._name)
        found = [name for name in document.meta if wanted and plain_name(str(name)) == wanted]
        if len(found) == 1:
            return document.meta[found[0]]
        if len(self._other_names) < _MOST_LISTED:
            self._other_names.update(dict.fromkeys(map(str, document.meta)))
        return None
