"""A model's output labels: tags in id order, and three markers that no unit is ever given."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Iterable, Sequence

from spanwise.errors import InputError, tr
from spanwise.text.document import Span
from spanwise.text.schemes import OUTSIDE, Tag, TagStyle, decode_tags, encode_tags, infer_spelling

START, STOP, PADDING = "[CLS]", "[SEP]", "[Padding]"
MARKERS = (START, STOP, PADDING)
MODEL_SCHEMES = {"bio": "BI", "bioes": "BIES"}  # Each with the roles of its tags.

_ALIASES = {"<pad>": PADDING, "[PAD]": PADDING}


class LabelSet:
    """Translates between spans over units and label ids."""

    def __init__(self, names: Iterable[str]) -> None:
        """Keeps the order of `names`, and appends `O`, markers and sister tags that it lacks."""
        self.names = [_ALIASES.get(name, name) for name in names]
        style = infer_spelling(name for name in self.names if name not in MARKERS)
        self.tags: list[Tag | None] = []  # None for a marker.
        for name in self.names:
            tag = None if name in MARKERS else style.parse(name)
            if tag is None and name not in MARKERS:
                raise InputError(
                    tr("the label {!r} is not a tag", name),
                    "Write labels as O, B-TYPE and I-TYPE, or as TYPE-B and TYPE-I.",
                )
            if self.names.count(name) > 1 or (tag and tag in self.tags):
                raise InputError(
                    tr("the label {!r} is listed twice", name), "List each label once."
                )
            self.tags.append(tag)
        self.scheme = "bioes" if any(tag and tag.role in "ES" for tag in self.tags) else "bio"
        self.types = sorted({tag.type for tag in self.tags if tag and tag != OUTSIDE})
        spelling = style if style.scheme != "io" else TagStyle("iob2", style.suffix)
        for tag in [*_tags_of(self.types, self.scheme), OUTSIDE]:
            if tag not in self.tags:
                self.names.append(spelling.spell(tag))
                self.tags.append(tag)
        for marker in MARKERS:
            if marker not in self.names:
                self.names.append(marker)
                self.tags.append(None)
        self.start_id, self.stop_id, self.padding_id = map(self.names.index, MARKERS)
        self.outside_id = self.tags.index(OUTSIDE)
        self._ids = {tag: index for index, tag in enumerate(self.tags) if tag}

    @classmethod
    def for_types(cls, types: Iterable[str], scheme: str, style: TagStyle) -> LabelSet:
        """The labels of `types` in a model's scheme, spelled as `style` spells its tags."""
        tags = _tags_of(sorted(set(types)), scheme)
        spelling = TagStyle("iob2" if scheme == "bio" else "bioes", style.suffix, style.separator)
        # A type named S makes `S-B`, which reads as a prefix tag. Prefixes are never ambiguous.
        if all(TagStyle().parse(spelling.spell(tag)) for tag in tags):
            spelling = replace(spelling, suffix=False)
        return cls(map(spelling.spell, tags))

    def __len__(self) -> int:
        return len(self.names)

    def keys(self) -> list[Tag | str]:
        """What each label means, however it is spelled: to match it with another model's."""
        return [tag or name for tag, name in zip(self.tags, self.names)]

    def encode(self, spans: Iterable[Span], length: int) -> list[int]:
        """A label id for each of `length` units."""
        scheme = "iob2" if self.scheme == "bio" else "bioes"
        return [self._ids[tag] for tag in encode_tags(spans, length, scheme)]

    def decode(self, label_ids: Sequence[int]) -> list[Span]:
        """Spans over unit indices."""
        return decode_tags([self.tags[index] or OUTSIDE for index in label_ids])


def _tags_of(types: Iterable[str], scheme: str) -> list[Tag]:
    return [Tag(role, entity_type) for entity_type in types for role in MODEL_SCHEMES[scheme]]


def parse_label_file(text: str, path: Path) -> LabelSet:
    """Reads a label per line, a JSON list, or a JSON object from label to id."""
    advice = tr(
        'Write a label per line, or a JSON object such as {"<pad>": 0, "O": 1, "B-DRUG": 2}.'
    )
    names = [line.strip() for line in text.splitlines() if line.strip()]
    if text.lstrip().startswith("{") or text.lstrip()[1:].lstrip().startswith('"'):
        try:
            listed = json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError(
                tr("broken JSON ({})", error.msg), advice, path, error.lineno
            ) from None
        if isinstance(listed, dict):
            ids = list(listed.values())
            if any(type(index) is not int for index in ids) or sorted(ids) != [*range(len(ids))]:
                raise InputError("the ids are not 0, 1, 2 and so on, each once", advice, path)
            listed = sorted(listed, key=listed.__getitem__)
        names = [str(name) for name in listed]
    try:
        labels = LabelSet(names)
    except InputError as error:
        raise InputError(error.cause, error.advice, path) from None
    if not labels.types:
        raise InputError("no entity type is listed", advice, path)
    return labels
