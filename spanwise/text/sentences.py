"""Where sentences and clauses end. A lone line break is no end: text is often hard-wrapped."""

from __future__ import annotations

import re

from spanwise.text.document import Offsets

# A full stop ends a sentence only before white space and no digit: `7. 2` is a number.
SENTENCE_END = re.compile(r"[。！？!?]+[”’」』）)\"']*|\.(?=\s+[^\s\da-z])|\n[^\S\n]*\n")
CLAUSE_END = re.compile(r"[，；：,;:]")


def split_sentences(text: str) -> list[Offsets]:
    """The offsets of each sentence, without the white space around it."""
    sentences, start = [], 0
    for end in [*(match.end() for match in SENTENCE_END.finditer(text)), len(text)]:
        stretch = text[start:end]
        if stretch.strip():
            sentences.append((end - len(stretch.lstrip()), start + len(stretch.rstrip())))
        start = end
    return sentences
