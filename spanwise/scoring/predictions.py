"""Reads predictions: a corpus in any format, a run's `predict/` folder, or bare lines of tags."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from spanwise.errors import InputError, tr
from spanwise.formats import Corpus, ReadOptions, read_corpus
from spanwise.formats.io.corpus import Reading, Sentence
from spanwise.formats.io.source import Source
from spanwise.formats.tags.paired import LABEL_FILE, TOKEN_FILE
from spanwise.formats.tags.tag_reading import looks_like_tag, to_documents

_IN_A_FOLDER = ("predictions.jsonl", "predict/predictions.jsonl", LABEL_FILE)


def read_predictions(path: Path, gold: Corpus, options: ReadOptions) -> Corpus:
    """`gold`, read with its blank records, lends its tokens to tags that come without any."""
    if path.is_dir() and not (path / TOKEN_FILE).is_file():
        path = next((path / name for name in _IN_A_FOLDER if (path / name).is_file()), path)
    predicted = _read(path, gold, options)
    schemes = [corpus.style and corpus.style.scheme for corpus in (gold, predicted)]
    if schemes == ["iob2", "io"] and not options.scheme and options.repair != "conlleval":
        # In IO no tags are illegal, so the rule that was asked for would do nothing.
        return _read(path, gold, replace(options, scheme="iob2"))
    return predicted


def _read(path: Path, gold: Corpus, options: ReadOptions) -> Corpus:
    if path.name == LABEL_FILE and path.with_name(TOKEN_FILE).is_file() and path.is_file():
        return read_corpus(path.parent, options)
    if path.is_file() and options.format in (None, "paired"):
        reading = Reading(replace(options, units=gold.units))
        source = Source(path, reading)
        if path.name == LABEL_FILE or _holds_only_tags(source):
            return _read_bare_tags(source, gold, reading)
    return read_corpus(path, options)


def _holds_only_tags(source: Source) -> bool:
    """Allows for a few slips, which then get an error of their own."""
    cells = [cell for line in source.head() for cell in line.split()]
    return sum(map(looks_like_tag, cells)) > 0.9 * len(cells)


def _read_bare_tags(source: Source, gold: Corpus, reading: Reading) -> Corpus:
    documents = gold.documents
    lines = [(number, line.split()) for number, line in source.lines()]
    in_step = len(lines) == len(documents) and all(
        bool(tags) or not document.text.strip() for (_, tags), document in zip(lines, documents)
    )
    if not in_step:  # Blank lines may have been left out, or added.
        lines = [(number, tags) for number, tags in lines if tags]
        documents = [document for document in documents if document.text.strip()]
    sentences = []
    for (number, tags), document in zip(lines, documents):
        if not document.text.strip() and set(tags) <= {"O"}:
            continue
        if document.tokens is None:
            advice = tr("Score predictions.jsonl, or give the gold as token_data.txt or columns.")
            raise source.error("these tags have no tokens, and nor has the gold", advice)
        if len(tags) != len(document.tokens):
            place = f"{document.path}:{document.line}"
            cause = tr("{} tags for the {} tokens of {}", len(tags), len(document.tokens), place)
            raise source.error(
                cause, "Give a line for each sentence, a tag for each token.", number
            )
        tokens = [document.text[start:end] for start, end in document.tokens]
        sentences.append(
            Sentence(tokens, tags, source.name, number, id=document.id, text=document.text)
        )
    if len(lines) != len(documents):
        raise InputError(
            tr(
                "{:,} lines of tags for the {:,} sentences of {}",
                len(lines),
                len(documents),
                gold.path,
            ),
            "Score the predictions that were made for this gold set.",
            source.name,
            lines[min(len(documents), len(lines) - 1)][0] if lines else None,
        )
    predicted = list(to_documents(sentences, reading))
    notes = reading.log.gathered()
    return Corpus(predicted, source.path, "paired", True, reading.style, gold.units, notes)
