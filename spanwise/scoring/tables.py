"""Scores as tables for people."""

from __future__ import annotations

from typing import IO, Sequence

from spanwise.errors import tr
from spanwise.scoring.agreement import NOT_ACCURACY
from spanwise.scoring.counts import Counts, Rows
from spanwise.scoring.cover import Cover
from spanwise.scoring.scores import Scores
from spanwise.scoring.terminal import Terminal, percent
from spanwise.scoring.views import Kind, Views
from spanwise.scoring.words import WORDS

_MOST_TYPES_IN_A_GRID = 16
_LISTED_CONFUSIONS = 20


def print_scores(scores: Scores, file: IO[str] | None = None) -> None:
    """Prints to `file`, or to standard output."""
    terminal, words = Terminal(file), WORDS[scores.task]
    title = tr("Agreement with the teacher") if scores.is_agreement else tr("Strict scores")
    terminal.line(tr("{} ({}), in percent", title, words.rule), "bold")
    others = [_row(tr("overlap (not strict)"), scores.overlap)] if scores.task == "entities" else []
    if scores.unseen:
        others.append(_row(tr("unseen sentences"), scores.unseen.sentences))
        others.append(_row(tr("unseen mentions"), scores.unseen.mentions))
    means = [[tr("macro mean"), *map(percent, scores.macro.values())]]
    _print_rows(scores.task, scores.per_type, terminal, means, others)
    for remark in remarks(scores):
        terminal.line(remark)
    if any(scores.errors.values()):
        terminal.line()
        terminal.table(
            ["Error", "Count", "Meaning"],
            [
                [tr(kind.replace("_", " ")), f"{count:,}", words.errors[kind]]
                for kind, count in scores.errors.items()
            ],
            left=(0, 2),
        )
        if scores.task != "codes":  # Their rows are the entities' types, which are given.
            terminal.line()
            is_small = len(scores.per_type) <= _MOST_TYPES_IN_A_GRID
            (_print_confusion_grid if is_small else _print_commonest_confusions)(scores, terminal)
    for kind, views in scores.carried.items():
        _print_views(kind, views, terminal)


def _print_rows(
    task: str,
    rows: Rows,
    terminal: Terminal,
    means: Sequence[list[str]] = (),
    others: Sequence[list[str]] = (),
) -> None:
    words = WORDS[task]
    terminal.table(
        [words.row, "Precision", words.recall, "F1", "Gold", "Found", "Correct"],
        [_row(name, counts) for name, counts in rows.items()],
        [_row(tr("micro mean"), rows.micro), *means] if len(rows) > 1 or means else [],
        others,
    )


def _print_views(kind: Kind, scores: Views, terminal: Terminal) -> None:
    views = {tr("on the entities that both sides have"): scores.matched}
    if scores.end_to_end == scores.matched:
        views = {tr("on matched entities and end to end alike"): scores.matched}
    else:
        views[tr("end to end, with missed and spurious entities")] = scores.end_to_end
    for view, rows in views.items():
        terminal.line()
        terminal.line(tr("{}, {}", kind.title, view), "bold")
        _print_rows(scores.task, rows, terminal)
    if scores.task == "codes":
        terminal.line(_coded(scores.matched.micro, scores.matched.micro.found))
    if scores.unlabelled:
        lacked = kind.name or tr("code")
        terminal.line(
            tr("Gold entities with no {}, which are left out: {:,}.", lacked, scores.unlabelled)
        )


def _coded(counts: Counts, coded: int) -> str:
    """An uncoded mention counts against accuracy, though it is no wrong answer."""
    return tr(
        "Mentions that got codes: {} ({:,} of {:,}). Of those, right: {}.",
        percent(coded / (counts.gold or 1)),
        coded,
        counts.gold,
        percent(counts.correct / (coded or 1)),
    )


def _covered(cover: Cover) -> list[str]:
    shares = (
        (tr("Identifiers wholly covered, by any type"), cover.covered, cover.identifiers),
        (tr("Notes left clean, with no identifier uncovered"), cover.clean_notes, cover.notes),
        (
            tr("Notes with no identifier that are altered"),
            cover.altered_notes,
            cover.harmless_notes,
        ),
    )
    return [
        tr("{}: {} ({:,} of {:,}).", what, percent(n / of), n, of) for what, n, of in shares if of
    ]


def _row(name: str, counts: Counts) -> list[str]:
    if not counts.gold and not counts.found:
        return [name, "-", "-", "-", "0", "0", "0"]
    ratios = map(percent, (counts.precision, counts.recall, counts.f1))
    return [name, *ratios, f"{counts.gold:,}", f"{counts.found:,}", f"{counts.correct:,}"]


def remarks(scores: Scores) -> list[str]:
    said = [NOT_ACCURACY] if scores.is_agreement else []
    if scores.task == "codes":
        said.append(_coded(scores.micro, scores.micro.gold - scores.errors["missed"]))
    if scores.identifiers:
        said += _covered(scores.identifiers)
    if scores.unseen:
        said.append(
            tr(
                "Sentences not in train: {:,} of {:,}.",
                scores.unseen.unseen_sentence_count,
                scores.unseen.sentence_count,
            )
        )
    if scores.inner.gold:
        said.append(
            tr(
                "Recall of inner entities, which lie inside another gold entity: "
                "{} ({:,} of {:,}).",
                percent(scores.inner.recall),
                scores.inner.correct,
                scores.inner.gold,
            )
        )
    if scores.unreachable:
        ceiling = percent(1 - scores.unreachable / scores.micro.gold)
        said.append(
            tr(
                "Gold entities out of a flat tagger's reach, as they overlap: {:,}. "
                "Its recall is at most {}; --head=span can find them.",
                scores.unreachable,
                ceiling,
            )
        )
    if scores.repeated:
        said.append(tr("Entities listed more than once, and counted once: {:,}.", scores.repeated))
    if scores.unlabelled and scores.task == "entities":
        said.append(
            tr("Predictions in the gold's unknown stretches, left out: {:,}.", scores.unlabelled)
        )
    elif scores.unlabelled:
        lacked = (
            tr("Gold entities with no code")
            if scores.task == "codes"
            else tr("Values the gold lacks")
        )
        said.append(tr("{}, whose predictions are left out: {:,}.", lacked, scores.unlabelled))
    return said


def _print_confusion_grid(scores: Scores, terminal: Terminal) -> None:
    # Columns go by number, as names would make the grid wider than a screen.
    types = [*scores.per_type, None]
    numbers = [str(number) for number in range(1, len(types))]
    names = [f"{number:>2} {name}" for number, name in zip(numbers, types)]
    paired = tr("overlapping entities") if scores.task == "entities" else tr(scores.task)
    terminal.line(tr("Confusion of {}: gold down, predicted across", paired), "bold")
    terminal.table(
        ["", *numbers, tr("missed")],
        [
            [name, *(str(scores.confusion.get((gold, found), ".")) for found in types)]
            for name, gold in zip([*names, "   " + tr("spurious")], types)
        ],
    )


def _print_commonest_confusions(scores: Scores, terminal: Terminal) -> None:
    rows = [
        (count, gold or tr("(spurious)"), found or tr("(missed)"))
        for (gold, found), count in scores.confusion.items()
        if gold != found
    ]
    listed = sorted(rows, key=lambda row: (-row[0], row))[:_LISTED_CONFUSIONS]
    terminal.line(
        tr("Commonest confusions: {} of {} (the JSON has all)", len(listed), len(rows)), "bold"
    )
    terminal.table(
        ["Gold", "Predicted", "Count"],
        [[gold, found, f"{count:,}"] for count, gold, found in listed],
        left=(0, 1),
    )
