"""The one map from units of text to a vocabulary's pieces."""

from __future__ import annotations

from typing import Callable, Dict, Sequence, Tuple

from tokenizers import Tokenizer

from spanwise.errors import InputError, tr
from spanwise.text.document import Offsets
from spanwise.text.rules import TextRules
from spanwise.text.terms import Terms

Pieces = Tuple[int, ...]

# By transformers' names for their roles. BERT's spelling comes first, then RoBERTa's.
SPECIAL_PIECES = {
    "cls_token": ("[CLS]", "<s>"),
    "sep_token": ("[SEP]", "</s>"),
    "unk_token": ("[UNK]", "<unk>"),
    "pad_token": ("[PAD]", "<pad>", "[SEP]", "</s>"),  # Padding is masked, so any piece will do.
}

_CACHED_UNITS = 2**16
_LONGEST_CACHED_UNIT = 64


def special_piece(role: str, id_of: Callable[[str], int | None]) -> tuple[str, int]:
    """A vocabulary's own spelling of one of SPECIAL_PIECES, and its id."""
    for piece in SPECIAL_PIECES[role]:
        found = id_of(piece)
        if found is not None:
            return piece, found
    cause = tr("the vocabulary lacks {}", SPECIAL_PIECES[role][0])
    raise InputError(cause, "Use the one that came with the checkpoint.")


class _Cache(Dict[str, Pieces]):
    """A look-up that makes no call, and holds no long unit."""

    def __init__(self, find: Callable[[str], Pieces]) -> None:
        self._find = find

    def __missing__(self, unit: str) -> Pieces:
        pieces = self._find(unit)
        if len(self) >= _CACHED_UNITS:
            self.clear()
        if len(unit) <= _LONGEST_CACHED_UNIT:
            self[unit] = pieces
        return pieces


class PieceMap:
    """Tokenises each unit on its own, so that no piece straddles two and no offset is guessed.

    With `terms`, a unit's first id also holds its mark: it is `piece + mark * vocabulary size`. So
    windows, records and back ends carry the marks without knowing of them.
    """

    def __init__(
        self, tokenizer: Tokenizer, terms: Terms | None = None, rules: TextRules | None = None
    ) -> None:
        self.tokenizer = tokenizer
        self.terms = terms
        self.rules = rules or TextRules()
        words = tokenizer.get_vocab() if self.rules.respells_words else {}
        self._known, self._respelt = words, {word.lower(): word for word in sorted(words)}
        self._size = int(tokenizer.get_vocab_size())
        self.cls_id, self.sep_id, self.unk_id = (
            special_piece(role, tokenizer.token_to_id)[1]
            for role in ("cls_token", "sep_token", "unk_token")
        )
        self._cached_pieces = _Cache(self._pieces)

    def split(self, text: str, units: Sequence[Offsets], kind: str) -> list[Pieces]:
        """At least one piece for each unit."""
        folded, known = self.rules.fold(text, kind), self._cached_pieces
        split = [known[folded[start:end]] for start, end in units]
        if self.terms is None:
            return split
        marked = zip(split, self.terms.marks(text, units, self.rules.line_breaks))
        return [(pieces[0] + mark * self._size, *pieces[1:]) for pieces, mark in marked]

    def unmarked(self, ids: Sequence[int]) -> Sequence[int]:
        return [each % self._size for each in ids] if self.terms else ids

    def _pieces(self, unit: str) -> Pieces:
        # JSON can hold half a surrogate pair, which the tokenizer refuses.
        unit = unit.encode("utf-8", "surrogatepass").decode("utf-8", "replace")
        if unit not in self._known:
            unit = self._respelt.get(unit.lower(), unit)
        return tuple(self.tokenizer.encode(unit, add_special_tokens=False).ids) or (self.unk_id,)
