"""The word2vec backbone: a vocabulary and vectors, trained on the user's text or read from a file.

The vocabulary is a WordPiece one, so it is saved and applied like BERT's. A word that it lacks
falls apart into a known beginning and a known ending, down to single characters.
"""

from __future__ import annotations

import hashlib
import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import Iterable, Iterator, Sequence

import numpy as np
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from spanwise.console import say
from spanwise.encoders.backbones import Backbone, Shapes, digest_files
from spanwise.errors import InputError, tr
from spanwise.formats.lists.vectors import import_gensim, read_vectors
from spanwise.text.document import Document
from spanwise.text.rules import TextRules
from spanwise.text.terms import Terms

EMBEDDINGS = "word2vec/embeddings"
DEFAULT_SIZE = 100

_SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]")
_BIGRAM_BUCKETS = 65_521  # A prime.
_MIN_COUNT = 2  # What occurs once is left out, so that [UNK] and the affixes are trained too.
_AFFIX_LENGTHS = (2, 3, 4)
_FEWEST_WORDS_PER_AFFIX = 5
_MOST_EXTRA_WORDS = 100_000  # From a vector file, beyond the words of the text.
_LONGEST_SENTENCE = 10_000  # gensim ignores the rest of a longer one.
_TYPICAL_VALUE = 0.5  # Vectors are scaled to this deviation, whatever tool made them.
# Vectors that met fewer units in training barely tell characters apart, and the head learns far
# less from them than from random ones. So they are mixed with random ones, in proportion.
_UNITS_FOR_FULL_TRUST = 800_000


class Word2VecBackbone(Backbone):
    def __init__(
        self,
        documents: Iterable[Document],
        unit_kind: str,
        rules: TextRules,
        *,
        vector_file: Path | None,
        size: int | None,
        epochs: int,
        do_lower_case: bool,
        seed: int,
        bigrams: bool = False,
        terms: Terms | None = None,
    ) -> None:
        self.terms = terms
        self.do_lower_case = do_lower_case
        self._seed = seed
        self._epochs = epochs
        self._vector_file = vector_file
        self._sentences = list(_sentences(documents, unit_kind, rules, do_lower_case))
        self._vectors = read_vectors(vector_file) if vector_file else {}
        if self._vectors:
            file_size = len(next(iter(self._vectors.values())))
            if size not in (None, file_size):
                raise InputError(
                    tr(
                        "these vectors have {} dimensions, but --embedding_size is {}",
                        file_size,
                        size,
                    ),
                    "Leave the flag out, or give a file of that size.",
                    vector_file,
                )
            size = file_size
        else:
            import_gensim()
        self._pieces = self._choose_pieces(unit_kind)
        self.config = {
            "model_type": "word2vec",
            "vocab_size": len(self._pieces),
            "hidden_size": size or DEFAULT_SIZE,
            "num_hidden_layers": 0,
            **({"bigram_buckets": _BIGRAM_BUCKETS} if bigrams else {}),
            **({"term_marks": terms.mark_count} if terms else {}),
        }
        self._scratch = tempfile.TemporaryDirectory(prefix="spanwise-")
        self.vocab_file = Path(self._scratch.name) / "vocab.txt"
        self.vocab_file.write_bytes("".join(f"{piece}\n" for piece in self._pieces).encode())

    def digest(self) -> str:
        if self._vector_file:
            return digest_files([self._vector_file])
        digest = hashlib.sha256(f"{self._epochs}".encode())
        for sentence in self._sentences:
            digest.update(json.dumps(sentence).encode())
        return digest.hexdigest()

    def weights(self, shapes: Shapes) -> Iterator[tuple[str, np.ndarray]]:
        vectors = self._vectors or self._train_vectors()
        random = np.random.RandomState(self._seed)
        table = random.normal(0, _TYPICAL_VALUE / 5, shapes[EMBEDDINGS]).astype(np.float32)
        found = {}
        for row, piece in enumerate(self._pieces):
            vector = vectors.get(piece, vectors.get(piece.lower()))
            if vector is not None:
                found[row] = vector
        if found:
            known = np.array(list(found.values()))
            if not self._vectors:
                known -= known.mean(axis=0)  # From little text, all point nearly the same way.
            table[list(found)] = known * (_TYPICAL_VALUE / max(float(known.std()), 1e-9))
        met = self._epochs * sum(map(len, self._sentences))
        if not self._vectors and met < _UNITS_FOR_FULL_TRUST:
            trust = met / _UNITS_FOR_FULL_TRUST
            noise = random.normal(0, _TYPICAL_VALUE, table.shape)
            table = (trust * table + (1 - trust**2) ** 0.5 * noise).astype(np.float32)
        yield EMBEDDINGS, table

    def _choose_pieces(self, unit_kind: str) -> list[str]:
        counts = Counter(word for sentence in self._sentences for word in sentence)
        pieces = [
            word for word, count in sorted(counts.items()) if count >= _MIN_COUNT or self._has(word)
        ]
        if self._vectors:
            covered = sum(count for word, count in counts.items() if self._has(word))
            if not covered:
                raise InputError(
                    tr("none of the text's {}s has a vector here", tr(unit_kind)),
                    "Check the file's language and encoding, and --units.",
                    self._vector_file,
                )
            usable = [word for word in self._vectors if unit_kind == "word" or len(word) == 1]
            pieces += [word for word in usable[:_MOST_EXTRA_WORDS] if word.split() == [word]]
            say(
                "The vectors cover {:.1%} of the text. For other "
                "text, the file's first {:,} are kept too.",
                covered / sum(counts.values()),
                min(len(usable), _MOST_EXTRA_WORDS),
            )
        if unit_kind == "word":
            pieces += _affixes(counts)
        return list(dict.fromkeys([*_SPECIAL, *pieces]))

    def _has(self, word: str) -> bool:
        return word in self._vectors or word.lower() in self._vectors

    def _train_vectors(self) -> dict[str, np.ndarray]:
        say("Training word2vec on {:,} units.", sum(map(len, self._sentences)))
        model = import_gensim().models.Word2Vec(
            self._sentences,
            vector_size=self.config["hidden_size"],
            sg=1,
            min_count=1,
            epochs=self._epochs,
            seed=self._seed,
            workers=1,  # More would not be repeatable.
        )
        return dict(zip(model.wv.index_to_key, model.wv.vectors))


def _sentences(
    documents: Iterable[Document], unit_kind: str, rules: TextRules, lower: bool
) -> Iterator[list[str]]:
    """The text as the tokenizer will see it, before it is matched against the vocabulary."""
    normalizer, splitter = BertNormalizer(lowercase=lower), BertPreTokenizer()
    words_of: dict[str, list[str]] = {}
    for document in documents:
        words: list[str] = []
        text = rules.fold(document.text, unit_kind)
        for start, end in rules.units(document, unit_kind):
            unit = text[start:end]
            if unit not in words_of:
                normal = normalizer.normalize_str(unit.encode("utf-8", "replace").decode())
                words_of[unit] = [word for word, _ in splitter.pre_tokenize_str(normal)]
            words += words_of[unit]
        for start in range(0, len(words), _LONGEST_SENTENCE):
            yield words[start : start + _LONGEST_SENTENCE]


def _affixes(words: Iterable[str]) -> Sequence[str]:
    """Every character, and the beginnings and endings that several words share."""
    characters: set[str] = set()
    shared: Counter[str] = Counter()
    for word in words:
        characters.update(word)
        for length in _AFFIX_LENGTHS:
            if length < len(word):
                shared.update((word[:length], f"##{word[-length:]}"))
    common = [affix for affix, count in shared.items() if count >= _FEWEST_WORDS_PER_AFFIX]
    return sorted([*characters, *(f"##{character}" for character in characters), *common])
