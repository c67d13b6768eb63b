"""Scores as tables for people."""

from __future__ import annotations

from typing import IO

from spanwise.scoring.attributes import AttributeScores
from spanwise.scoring.counts import Counts, total
from spanwise.scoring.scores import Scores
from spanwise.scoring.terminal import Terminal

_MEANINGS = {
    "boundary": "right type, but the span only overlaps",
    "type": "right span, wrong type",
    "boundary_and_type": "wrong type, and the span only overlaps",
    "missed": "a gold entity with no prediction of its own",
    "spurious": "a prediction with no gold entity of its own",
}
_MOST_TYPES_IN_A_GRID = 16
_LISTED_CONFUSIONS = _LISTED_VALUES = 20
_COLUMNS = ("Precision", "Recall", "F1", "Gold", "Found", "Correct")


def print_scores(scores: Scores, file: IO[str] | None = None) -> None:
    """Prints to `file`, or to standard output."""
    terminal = Terminal(file)
    terminal.line("Strict scores (exact span and type), in percent", "bold")
    others = [_row("overlap (not strict)", scores.overlap)]
    if scores.unseen:
        others.append(_row("unseen sentences", scores.unseen.sentences))
        others.append(_row("unseen mentions", scores.unseen.mentions))
    terminal.table(
        ["Type", *_COLUMNS],
        [_row(name, counts) for name, counts in scores.per_type.items()],
        [_row("micro mean", scores.micro), ["macro mean", *map(_percent, scores.macro.values())]],
        others,
    )
    for remark in _remarks(scores):
        terminal.line(remark)
    if any(scores.errors.values()):
        terminal.line()
        terminal.table(
            ["Error", "Count", "Meaning"],
            [
                [kind.replace("_", " "), f"{count:,}", _MEANINGS[kind]]
                for kind, count in scores.errors.items()
            ],
            left=(0, 2),
        )
        terminal.line()
        if len(scores.per_type) <= _MOST_TYPES_IN_A_GRID:
            _print_confusion_grid(scores, terminal)
        else:
            _print_commonest_confusions(scores, terminal)
    for name, attribute in scores.attributes.items():
        _print_attribute(name, attribute, terminal)


def _print_attribute(name: str, scores: AttributeScores, terminal: Terminal) -> None:
    views = {"on the entities that both sides have": scores.matched}
    if scores.end_to_end == scores.matched:
        views = {"on matched entities and end to end alike": scores.matched}
    else:
        views["end to end, with missed and spurious entities"] = scores.end_to_end
    for view, rows in views.items():
        commonest = sorted(rows, key=lambda value: -rows[value].gold)[:_LISTED_VALUES]
        terminal.line()
        terminal.line(f"Attribute {name}, {view}", "bold")
        terminal.table(
            ["Value", *_COLUMNS],
            [_row(value, rows[value]) for value in sorted(commonest)],
            [_row("micro mean", total(rows.values()))],
        )
        if len(commonest) < len(rows):
            terminal.line(
                f"The commonest {len(commonest)} of {len(rows):,} values; the JSON has all."
            )
    if scores.unlabelled:
        terminal.line(f"Gold entities with no {name}, which are left out: {scores.unlabelled:,}.")


def _percent(ratio: float) -> str:
    return f"{100 * ratio:.2f}"


def _row(name: str, counts: Counts) -> list[str]:
    if not counts.gold and not counts.found:
        return [name, "-", "-", "-", "0", "0", "0"]
    ratios = map(_percent, (counts.precision, counts.recall, counts.f1))
    return [name, *ratios, f"{counts.gold:,}", f"{counts.found:,}", f"{counts.correct:,}"]


def _remarks(scores: Scores) -> list[str]:
    remarks = []
    if scores.unseen:
        remarks.append(
            f"Sentences not in train: {scores.unseen.unseen_sentence_count:,} of "
            f"{scores.unseen.sentence_count:,}."
        )
    if scores.unreachable:
        ceiling = _percent(1 - scores.unreachable / scores.micro.gold)
        remarks.append(
            f"Gold entities out of a flat tagger's reach, as they overlap: {scores.unreachable:,}. "
            f"Its recall is at most {ceiling}."
        )
    if scores.repeated:
        remarks.append(f"Entities listed more than once, and counted once: {scores.repeated:,}.")
    return remarks


def _print_confusion_grid(scores: Scores, terminal: Terminal) -> None:
    # Columns go by number, as names would make the grid wider than a screen.
    types = [*scores.per_type, None]
    numbers = [str(number) for number in range(1, len(types))]
    names = [f"{number:>2} {name}" for number, name in zip(numbers, types)]
    terminal.line("Confusion of overlapping entities: gold down, predicted across", "bold")
    terminal.table(
        ["", *numbers, "missed"],
        [
            [name, *(str(scores.confusion.get((gold, found), ".")) for found in types)]
            for name, gold in zip([*names, "   spurious"], types)
        ],
    )


def _print_commonest_confusions(scores: Scores, terminal: Terminal) -> None:
    rows = [
        (count, gold or "(spurious)", found or "(missed)")
        for (gold, found), count in scores.confusion.items()
        if gold != found
    ]
    listed = sorted(rows, key=lambda row: (-row[0], row))[:_LISTED_CONFUSIONS]
    terminal.line(f"Commonest confusions: {len(listed)} of {len(rows)} (the JSON has all)", "bold")
    terminal.table(
        ["Gold", "Predicted", "Count"],
        [[gold, found, f"{count:,}"] for count, gold, found in listed],
        left=(0, 1),
    )
