"""Asks charset_normalizer how a file's bytes spell its text."""

from __future__ import annotations

import codecs
import re

from charset_normalizer import from_bytes

from spanwise.diagnostics import Diagnostic, DiagnosticLog
from spanwise.errors import tr

ADVICE = tr("Save the file as UTF-8, or name its encoding, such as --encoding=big5.")

_OTHERS = ["utf_16", "utf_32", "gb18030", "cp1252"]
_UNMARKED = ["utf_16_le", "utf_16_be"]  # Any even number of bytes is valid in these.
# A word of GBK can be valid UTF-8 by accident, as 头痛 is, but seldom spells one of these.
_NO_ACCIDENT = re.compile("[\x80-\xffΑ-ω\u0800-\U0010ffff]")
_GUESSED = Diagnostic(
    "encoding",
    "the file is not UTF-8, and was read as {name}",
    "If that is right, pass --encoding={name}.",
)
_SHOWN = Diagnostic(
    "encoding_shown", "the file is valid {name}, so --encoding was not used", informative=True
)


def choose_encoding(content: bytes, given: str | None, path: str, log: DiagnosticLog) -> str:
    """UTF-8 or what a mark shows; or else the given encoding; or else the likeliest.

    One --encoding serves all of a job's files, so it is only for those that do not show their own.
    """
    zeros = content.count(0)
    valid, length = codecs.utf_8_decode(content, "ignore", not zeros)
    is_utf8 = len(valid.encode()) == length and 4 * zeros < length
    candidates = ["utf_8"] if is_utf8 else _OTHERS + _UNMARKED * (zeros > 1)
    best = from_bytes(
        content, cp_isolation=candidates, threshold=1, preemptive_behaviour=False
    ).best()
    # With no match, the error will name the first line that is not UTF-8.
    found = codecs.lookup(best.encoding if best else "utf-8").name
    named = given and codecs.lookup(given).name
    is_shown = bool(best and best.bom) or (is_utf8 and bool(_NO_ACCIDENT.search(valid)))
    if named and not is_shown:
        return f"{named}-le" if named in ("utf-16", "utf-32") else named  # These need a mark.
    if named and not named.startswith(found):
        log.add(_SHOWN.about(name=found.upper()), path)
    elif not is_shown and found != "utf-8":
        log.add(_GUESSED.about(name=found.upper()), path)
    return found
