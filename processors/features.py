"""Examples to `InputFeatures`, through the same units, pieces and windows as tagging."""

from __future__ import annotations

from functools import lru_cache
from typing import Sequence

from processors.examples import InputExample, InputFeatures
from spanwise.console import say
from spanwise.errors import tr
from spanwise.tasks.entities.task import Entities
from spanwise.tasks.task import Lesson, Task
from spanwise.text.document import Document
from spanwise.text.labels import MARKERS
from spanwise.text.windows import SplitDocument, Window
from tokenization import FullTokenizer

LOGGED_EXAMPLES = 5


def convert_example(
    ex_index: int,
    example: InputExample | Document,
    token_label_list: Sequence[str] | Task,
    max_seq_length: int,
    tokenizer: FullTokenizer,
    *,
    log_text: bool = False,
    units: str = "char",
) -> list[InputFeatures]:
    """All of an example's windows, each padded to `max_seq_length`. Nothing is truncated.

    The first few examples are logged: their sizes, and with `log_text` their pieces and labels.

    Args:
        token_label_list: the labels of entities, or any task with its own.
        units: those of a `Document` with no tokens. An `InputExample` knows its own.
    """
    task, split = as_task(token_label_list), _split(example, units, tokenizer, max_seq_length)
    windows = [_features(lesson, task.labels, max_seq_length) for lesson in task.lessons(split)]
    if ex_index < LOGGED_EXAMPLES:
        say(
            "Example {}: {} units, {} pieces, {} entities, {} window(s)",
            getattr(example, "guid", f"train-{ex_index}"),
            len(split.units),
            split.piece_count,
            len(split.document.entities),
            len(windows),
        )
        for features in windows if log_text else ():
            ids = tokenizer.piece_map.unmarked(features.input_ids[: sum(features.input_mask)])
            pairs = zip(tokenizer.convert_ids_to_tokens(ids), features.label_ids)
            say("  " + " ".join(f"{piece}/{task.labels[label]}" for piece, label in pairs))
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
    split = _split(example, "", tokenizer, max_seq_length)
    if split.oversized_units or split.piece_count + 2 > max_seq_length:
        raise split.document.error(
            tr("example {} does not fit in max_seq_length {}", example.guid, max_seq_length),
            "Call convert_example, which returns all of its windows.",
        )
    windows = convert_example(
        ex_index, example, token_label_list, max_seq_length, tokenizer, log_text=log_text
    )
    if windows:
        return windows[0]
    empty = Window(range(0), range(0), tokenizer.backend.encode("").ids, [])
    return _features(Lesson(empty, []), as_task(token_label_list).labels, max_seq_length)


def as_task(labels: Sequence[str] | Task) -> Task:
    return labels if isinstance(labels, Task) else _entities(tuple(labels))


_entities = lru_cache(maxsize=4)(Entities)


def _split(
    example: InputExample | Document, units: str, tokenizer: FullTokenizer, max_seq_length: int
) -> SplitDocument:
    document, units = (example, units) if isinstance(example, Document) else example.to_document()
    return SplitDocument(document, tokenizer.piece_map, units, max_seq_length)


def _features(lesson: Lesson, labels: Sequence[str], max_seq_length: int) -> InputFeatures:
    window, length = lesson.window, len(lesson.window.input_ids)
    start, stop, filler = (labels.index(name) if name in labels else 0 for name in MARKERS)
    padding = [0] * (max_seq_length - length)
    label_ids, unit_mask = [filler] * max_seq_length, [0] * max_seq_length
    label_ids[0], label_ids[length - 1] = start, stop
    for position, label in zip(window.first_pieces, lesson.label_ids):
        label_ids[position], unit_mask[position] = label, 1
    return InputFeatures(
        input_ids=window.input_ids + padding,
        input_mask=[1] * length + padding,
        segment_ids=[0] * max_seq_length,
        label_ids=label_ids,
        unit_mask=unit_mask,
        targets=lesson.targets,
    )
