"""Examples to `InputFeatures`, through the same units, pieces and windows as tagging."""

from __future__ import annotations

from functools import lru_cache
from typing import Sequence

from processors.examples import InputExample, InputFeatures
from spanwise.console import say
from spanwise.text.document import Span
from spanwise.text.labels import LabelSet
from spanwise.text.pieces import PieceMap
from spanwise.text.units import align_entities
from spanwise.text.windows import SplitDocument, Window
from tokenization import FullTokenizer

LOGGED_EXAMPLES = 5


def convert_example(
    ex_index: int,
    example: InputExample,
    token_label_list: Sequence[str],
    max_seq_length: int,
    tokenizer: FullTokenizer,
    *,
    log_text: bool = False,
) -> list[InputFeatures]:
    """All of an example's windows, each padded to `max_seq_length`. Nothing is truncated.

    The first few examples are logged: their sizes, and with `log_text` their pieces and labels.
    """
    labels = _label_set(tuple(token_label_list))
    document, unit_kind = example.to_document()
    for entity in document.entities:
        if entity.type not in labels.types:
            raise document.error(
                f"the type {entity.type!r} of example {example.guid} is not among the labels "
                f"({', '.join(labels.types)})",
                "Correct the tag, or add the type to --label_file.",
            )
    split = SplitDocument(document, _piece_map(tokenizer), unit_kind, max_seq_length)
    spans = align_entities(document.entities, split.units).spans
    label_ids = labels.encode(spans, len(split.units))
    windows = [
        _features(window, label_ids, labels, max_seq_length)
        for window in split.training_windows(spans)
    ]
    if ex_index < LOGGED_EXAMPLES:
        say(
            f"Example {example.guid}: {len(split.units)} units, {split.piece_count} pieces, "
            f"{len(spans)} entities, {len(windows)} window(s)"
        )
        for features in windows if log_text else ():
            ids = _piece_map(tokenizer).unmarked(features.input_ids[: sum(features.input_mask)])
            pairs = zip(tokenizer.convert_ids_to_tokens(ids), features.label_ids)
            say("  " + " ".join(f"{piece}/{labels.names[label]}" for piece, label in pairs))
    return windows


def convert_single_example(
    ex_index: int,
    example: InputExample,
    token_label_list: Sequence[str],
    max_seq_length: int,
    tokenizer: FullTokenizer,
    *,
    log_text: bool = False,
) -> InputFeatures:
    """The features of an example that fits in one window.

    Raises:
        InputError: it does not fit. `convert_example` takes any length.
    """
    document, unit_kind = example.to_document()
    split = SplitDocument(document, _piece_map(tokenizer), unit_kind, max_seq_length)
    if split.oversized_units or split.piece_count + 2 > max_seq_length:
        raise document.error(
            f"example {example.guid} does not fit in max_seq_length {max_seq_length}",
            "Call convert_example, which returns all of its windows.",
        )
    windows = convert_example(
        ex_index, example, token_label_list, max_seq_length, tokenizer, log_text=log_text
    )
    if windows:
        return windows[0]
    empty = Window(range(0), range(0), tokenizer.convert_tokens_to_ids(["[CLS]", "[SEP]"]), [])
    return _features(empty, [], _label_set(tuple(token_label_list)), max_seq_length)


def _features(
    window: Window, unit_label_ids: list[int], labels: LabelSet, max_seq_length: int
) -> InputFeatures:
    length = len(window.input_ids)
    padding = [0] * (max_seq_length - length)
    label_ids = [labels.padding_id] * max_seq_length
    label_ids[0], label_ids[length - 1] = labels.start_id, labels.stop_id
    unit_mask = [0] * max_seq_length
    # Encoded anew, so that an entity longer than a window leaves a legal sequence in each.
    spans: list[Span] = labels.decode(unit_label_ids[window.units.start : window.units.stop])
    for position, label in zip(window.first_pieces, labels.encode(spans, len(window.units))):
        label_ids[position], unit_mask[position] = label, 1
    return InputFeatures(
        input_ids=window.input_ids + padding,
        input_mask=[1] * length + padding,
        segment_ids=[0] * max_seq_length,
        label_ids=label_ids,
        unit_mask=unit_mask,
    )


@lru_cache(maxsize=4)
def _label_set(names: tuple[str, ...]) -> LabelSet:
    return LabelSet(names)


@lru_cache(maxsize=4)
def _piece_map(tokenizer: FullTokenizer) -> PieceMap:
    return PieceMap(tokenizer.backend, tokenizer.terms)
