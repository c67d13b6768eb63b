"""Turns the tokens and tags of a whole corpus into documents."""

from __future__ import annotations

from dataclasses import replace
from typing import Iterator, Sequence

from spanwise.diagnostics import Diagnostic
from spanwise.errors import InputError, tr
from spanwise.formats.io.corpus import Reading, Sentence
from spanwise.formats.io.offsets import trim
from spanwise.text.document import Document, Offsets, Span
from spanwise.text.schemes import (
    Tag,
    TagStyle,
    decode_tags,
    infer_spelling,
    is_legal,
    refine_scheme,
)
from spanwise.text.units import infer_units_of_tokens, join_tokens, to_characters

UNNAMED_TYPE = "ENTITY"

_LONGEST_QUOTED_TAG = 40
_BARE_LETTERS = frozenset("BIMES")
_PREFIX, _SUFFIX = TagStyle(), TagStyle(suffix=True)
_UNNAMED = Diagnostic(
    "untyped_tags",
    tr("the tags name no type, so every entity got the type {}", UNNAMED_TYPE),
    "To choose the type, write tags such as B-DRUG.",
)
_TEXT_DIFFERS = Diagnostic(
    "text_differs",
    "the tokens do not spell the record's text, so the text was rebuilt from them",
    "Correct the text or the tokens.",
)
_STARTS_WITH_I = Diagnostic(
    "scheme",
    "entities start with I, so the tags were read as {scheme}",
    "If they are IOB2, pass --from_scheme=iob2.",
    informative=True,
)
_ILLEGAL = Diagnostic(
    "illegal_tags",
    "an entity whose tag sequence is illegal in {scheme} was {outcome}",
    "Correct the tags, or choose a rule with --repair.",
)


def looks_like_tag(cell: str) -> bool:
    """Whether `cell` is a tag in some spelling."""
    return bool(_PREFIX.parse(cell) or _SUFFIX.parse(cell)) or cell in _BARE_LETTERS


def infer_style(sentences: Sequence[Sentence], reading: Reading) -> tuple[TagStyle, dict[str, Tag]]:
    """How the corpus spells its tags, and what each of them means."""
    names = {name for sentence in sentences for name in sentence.tags or ()}
    numbered = {str(number): name for number, name in enumerate(reading.options.tag_names)}
    typed = {name: numbered.get(name, name) for name in names}
    inside = {name: spelled for name, spelled in typed.items() if spelled not in ("O", "o")}
    if "B" in inside.values() and _BARE_LETTERS.issuperset(inside.values()):
        typed.update({name: f"{letter}-{UNNAMED_TYPE}" for name, letter in inside.items()})
        reading.log.add(_UNNAMED, sentences[0].tag_path or sentences[0].path)
    elif reading.options.scheme == "io" and not any(map(looks_like_tag, inside.values())):
        typed.update({name: f"I-{entity_type}" for name, entity_type in inside.items()})
    style = infer_spelling(typed.values())
    parsed = {name: style.parse(spelled) for name, spelled in typed.items()}
    meanings = {name: tag for name, tag in parsed.items() if tag}
    if len(meanings) < len(names):
        _refuse_unknown_tag(sentences, meanings)
    sequences = ([meanings[name] for name in sentence.tags or ()] for sentence in sentences)
    scheme = reading.options.scheme or refine_scheme(style.scheme, sequences)
    if scheme in ("io", "iob1") and not reading.options.scheme:
        reading.log.add(
            _STARTS_WITH_I.about(scheme=scheme.upper()), sentences[0].tag_path or sentences[0].path
        )
    return replace(style, scheme=scheme), meanings


def to_documents(sentences: Sequence[Sentence], reading: Reading) -> Iterator[Document]:
    """A document for each sentence. Sets the style and units of `reading` first."""
    meanings: dict[str, Tag] = {}
    scheme = ""
    if any(sentence.tags for sentence in sentences):
        reading.style, meanings = infer_style(sentences, reading)
        reading.labelled, scheme = True, reading.style.scheme
    units = reading.units = reading.units or infer_units_of_tokens(
        token for sentence in sentences for token in sentence.tokens
    )
    for sentence in sentences:
        text, tokens = _text_of(sentence, units, reading)
        tags = [meanings[name] for name in sentence.tags or ()]
        entities = []
        for span in decode_tags(tags):
            place = sentence.place_of_tag(span.start)
            if is_legal(span, tags, scheme) or _keep_illegal(span, sentence, scheme, reading):
                entities += trim(to_characters([span], tokens)[0], text, reading.log, *place)
        yield Document(
            text, tuple(entities), sentence.id, tokens, sentence.meta, sentence.path, sentence.line
        )


def _text_of(sentence: Sentence, units: str, reading: Reading) -> tuple[str, tuple[Offsets, ...]]:
    if sentence.text is not None:
        offsets, end = [], 0
        for token in sentence.tokens:
            start = sentence.text.find(token, end)
            if start < 0 or sentence.text[end:start].strip():
                break
            end = start + len(token)
            offsets.append((start, end))
        if len(offsets) == len(sentence.tokens) and not sentence.text[end:].strip():
            return sentence.text, tuple(offsets)
        reading.log.add(_TEXT_DIFFERS, sentence.path, sentence.line)
    return join_tokens(sentence.tokens, units)


def _keep_illegal(span: Span, sentence: Sentence, scheme: str, reading: Reading) -> bool:
    place, repair = sentence.place_of_tag(span.start), reading.options.repair
    if repair == "none":
        names = (sentence.tags or ())[span.start : span.end]
        shown = " ".join(names if len(names) < 4 else [names[0], "...", names[-1]])
        advice = tr("Correct the tags, or pass --repair=conlleval or --repair=discard.")
        raise InputError(
            tr("{} has no entity with the tags {}", scheme.upper(), shown), advice, *place
        )
    outcome = tr("kept by conlleval's rule") if repair == "conlleval" else tr("discarded")
    reading.log.add(_ILLEGAL.about(scheme=scheme.upper(), outcome=outcome), *place)
    return repair == "conlleval"


def _refuse_unknown_tag(sentences: Sequence[Sentence], meanings: dict[str, Tag]) -> None:
    for sentence in sentences:
        for index, name in enumerate(sentence.tags or ()):
            if name in meanings:
                continue
            advice = tr("Write tags as O, B-TYPE and I-TYPE, or as O, TYPE-B and TYPE-I.")
            if name.isdigit():
                advice = tr("Write tags by name (outside is the letter O), or pass --tag_names.")
            elif looks_like_tag(name):
                advice = tr("Spell every tag in the same way, with its type.")
            elif name.isalpha() and all(tag.role == "O" for tag in meanings.values()):
                advice += tr(" If each tag is only a type, pass --from_scheme=io.")
            # In a row that lacks its tag, a word stands in its place, and no message quotes text.
            is_word = not name.isascii() or (name.isalpha() and not name.isupper())
            may_be_text = bool(sentence.tag_lines) and is_word and not looks_like_tag(name)
            is_safe = len(name) <= _LONGEST_QUOTED_TAG and not may_be_text
            cause = tr("unknown tag {!r}", name) if is_safe else tr("unknown tag")
            raise InputError(
                tr("{} for token {}", cause, index + 1), advice, *sentence.place_of_tag(index)
            )
