"""A progress bar for tagging, shown only in a terminal."""

from __future__ import annotations

import sys
from typing import Iterable, Iterator, TypeVar

from spanwise.messages import tr, worded

Record = TypeVar("Record")


def with_progress(
    documents: Iterable[Record], description: str, total: int | None = None
) -> Iterator[Record]:
    if not sys.stderr.isatty():
        yield from documents
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(worded(tr(description)), total=total)
        for document in documents:
            yield document
            bar.advance(task)
