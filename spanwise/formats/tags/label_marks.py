"""Refuses text that has labels in a layout with no reader, so that none is lost in silence."""

from __future__ import annotations

import re
from typing import Sequence

from spanwise.errors import InputError, tr
from spanwise.formats.tags.inline_tags import has_inline_tags
from spanwise.formats.tags.usual_types import CAPITAL_TYPE, USUAL_TYPE
from spanwise.text.document import Document

LISTED_LABELS = re.compile(
    r"""["']\w{0,9}(?i:start|begin|offset)\w{0,9}["']\s*:\s*[\["]?\d{1,7}(\.0)?"?\s*[,}]"""
    r"""|[\[(]\s*\d+,\s*\d+,\s*["']|["'],\s*\d+,\s*\d+\s*[\]),]|["']:\s*\[\[\d+,\s*\d+\]"""
    r"""|["']([BIS][-_][^\W\d][\w-]{0,40}|\w{1,40}[-_]B|O["'],?\s*["']O)["']"""
)
_SURE_MARKS = {
    tr("XML annotations"): r"<(annotation|entity|TAGS|denotation|\w+:NamedEntity)[\s>]"
    r"|<[^<>]{1,200}\s(start|begin|offset|charOffset|spans)=[\"']\d",
    tr("i2b2's concepts"): r'(?m)^c="[^\n]{1,300}" \d+:\d+ \d+:\d+\|\|',
    tr("brat's entities"): r"(?m)^T\d+\t\S+ \d+ \d+",
    tr("WebAnno's layers"): r"^#FORMAT=WebAnno",
    tr("offsets after bars"): r"\|\|\|?\s*\d+[\s,]+\d+[\s,]+[^\W\d]",
    tr("lists of spans or tags"): LISTED_LABELS.pattern,
    tr("tags such as B-TYPE"): r"\bO[\s,\x02]+[BS][-_][A-Z]{2}|[/|]O\s\S{1,40}[/|][BS]-\w"
    r"|(?<![^\W_])B[-_]([^\W\d][\w-]{1,40})[\s,\x02](\S{1,40}\s?)?[IME][-_]\1"
    r"|\b(\w{2,40})-B\s\3-[IME]\b",
    tr("marks around mentions"): r"\[[@$][^\[\]]{1,200}#[\w-]+\*\]|<START:\w+>",
}
# Notes are full of brackets and slashes, so these count only in over a quarter of the records.
_LIKELY_MARKS = {
    tr("marks around mentions"): "|".join(
        [
            rf"[\[【{{]{CAPITAL_TYPE}[\s:：|]+[^\s\]】]",  # [DIS gout]
            rf"[\[【{{]{CAPITAL_TYPE.lower()}[:：|][^\s\]】]",  # [dis:gout]
            rf"\w[\[【{{]{USUAL_TYPE}[:：|]|<{CAPITAL_TYPE}[:：]",  # 患【疾病：痛风】
            rf"[^\s\[【]([|/#]{USUAL_TYPE}|[ :：]{CAPITAL_TYPE})[\]】}}]",  # [gout|DIS]
            rf"\[/{USUAL_TYPE}\]|[^\s*]\][(\[{{/_]?{CAPITAL_TYPE}",  # [gout]DIS
            rf"[^\W\d]\]\(({USUAL_TYPE}|[A-Za-z_]{{2,}})\)",  # [gout](dx)
        ]
    ),
    tr("a tag after each word"): rf"[^\sA-Z]/{CAPITAL_TYPE}|\w/[BI]-[A-Z]{{2}}",
    tr("offsets after the text"): rf"\d[\s,]+\d+[\s,]+{USUAL_TYPE}(?m:$|[\t;|,])"
    rf"|\d[:-]\d+[\s,:]+{CAPITAL_TYPE}(?m:$|[\t;|,])"
    rf"|\b{CAPITAL_TYPE}[\s,:]+\d+[\s,:-]+\d+(?m:$|[\t;|)])"
    r"|\t\d+[ ,]\d+[ ,][A-Za-z_]{3,}(?m:$|[\t;])",
    tr("mentions with their types"): rf"(?:^|[;；|\t])[^\s:：;]{{1,40}}[:：]{CAPITAL_TYPE}",
}
_WORD_AND_TAG = re.compile(r"(?![a-z]/[a-z]$)[^\s\d/][^\s/]*[/|_]([A-Za-z][A-Za-z_-]*)")
_ENTITY_NAMES = re.compile("(?i)entit(y|ies)|mentions?|spans|ner.?tags|实体(名称|列表)?|标注结果")
_SAMPLED = 1000
_SAMPLED_CHARACTERS = 5000


def refuse_unread_labels(documents: Sequence[Document], format: str) -> None:
    """Refuses a corpus that was read with no labels, and plainly has some."""
    sample = documents[:: 1 + len(documents) // _SAMPLED]
    found: dict[str, list[Document]] = {}
    for document in sample:
        cells = {key: cell for key, cell in document.meta.items() if isinstance(cell, str)}
        text = "\n".join(part[:_SAMPLED_CHARACTERS] for part in [document.text, *cells.values()])
        kinds = [kind for kind, mark in _SURE_MARKS.items() if re.search(mark, text)]
        kinds += [tr("tags inside XML")] * has_inline_tags(text)
        if kinds:
            raise _refusal(kinds[0], document, format)
        kinds = [kind for kind, mark in _LIKELY_MARKS.items() if re.search(mark, text)]
        kinds += [tr("a tag after each word")] * has_tagged_words(
            document.text[:_SAMPLED_CHARACTERS]
        )
        named = [key for key, cell in cells.items() if _ENTITY_NAMES.fullmatch(key)]
        listed = (word for key in named for word in re.findall(r"\w\w+", cells[key][:200]))
        kinds += [tr("a column of mentions")] * any(word in document.text for word in listed)
        for kind in kinds:
            found.setdefault(kind, []).append(document)
    for kind, marked in found.items():
        if 4 * len(marked) > len(sample):
            raise _refusal(kind, marked[0], format)


def has_tagged_words(text: str) -> bool:
    """`fever/sym`, and not `s/p`, `mg/dL` or a path."""
    words = text.split()
    tags = [match[1] for match in map(_WORD_AND_TAG.fullmatch, words) if match]
    return len(tags) > 0.7 * len(words) > 1.5 and (len(set(tags)) < len(tags) or not text.isascii())


def _refusal(kind: str, document: Document, format: str) -> InputError:
    cause = tr("the file has labels in a layout that cannot be read: {}", kind)
    advice = tr(
        "Convert them to JSON Lines or a row per entity. To ignore them, pass --from={}.", format
    )
    return document.error(cause, advice)
