"""The routes by which the page has a file tagged. They are its own, so the schema omits them."""

from __future__ import annotations

import base64
import re
from typing import Any

from fastapi import APIRouter, Request, Response

from spanwise.diagnostics import Diagnostic
from spanwise.errors import tr
from spanwise.formats import ReadOptions
from spanwise.formats.io.source import HeldFile
from spanwise.inference.tagger import Tagger
from spanwise.jobs.table import TableJob
from spanwise.server.batching import ROUND_CHARACTERS, Batcher
from spanwise.server.limits import Limits, Places, Refusal
from spanwise.server.responses import answer, json_response
from spanwise.server.uploads import read_notes, require_table, write_result
from spanwise.server.waiting import in_thread, interruptions_refused, read_body, tagged
from spanwise.steps import chunks
from spanwise.table.options import TableOptions
from spanwise.text.dates import with_dates
from spanwise.text.document import Document
from spanwise.text.patients import patient_key

_READING_FLAGS = ("format", "text_column", "id_column", "sheet", "encoding", "date_order")
_MOST_STUDY_BYTES = 100_000
_PART_CHARACTERS = 4 * ROUND_CHARACTERS  # Progress moves by a part.


def file_routes(tagger: Tagger, batcher: Batcher, limits: Limits) -> APIRouter:
    """The body is the file. The query has its suffix but not its name, which a proxy would log."""
    router = APIRouter(prefix="/file", include_in_schema=False)
    places = Places(limits.max_files, "files")
    progress: dict[str, int] = {}  # The notes done so far, under a name that the page made up.

    async def read(
        request: Request, said: list[Diagnostic], study_bytes: int = 0
    ) -> tuple[list[Document], str, ReadOptions, HeldFile | None]:
        """A study file comes before the notes."""
        query = request.query_params
        suffix = re.fullmatch(r"\.\w{1,10}", query.get("suffix", ""))
        flags: dict[str, Any] = {name: query.get(name) or None for name in _READING_FLAGS}
        content = await read_body(request, limits.max_file_bytes, limits.max_upload_seconds)
        if not 0 <= study_bytes <= _MOST_STUDY_BYTES:
            raise Refusal(413, tr("the study is over the limit of {:,} bytes", _MOST_STUDY_BYTES))
        file = HeldFile(content[study_bytes:], f"upload{suffix[0] if suffix else ''}")
        options = await in_thread(said, lambda: ReadOptions(**flags))
        notes = await in_thread(said, lambda: read_notes(file, tagger.reading(options), limits))
        return (*notes, options, HeldFile(content[:study_bytes], "study") if study_bytes else None)

    @router.post("/read")
    async def look(request: Request) -> Response:
        """What the file holds, so that the user can check it and choose what a row is."""
        said: list[Diagnostic] = []
        with places.taken(), interruptions_refused():
            documents, format, *_ = await read(request, said)
        keys = list({key: None for document in documents for key in document.meta})
        first = next((each.text for each in documents if each.text.strip()), "")
        facts = {"notes": len(documents), "first": first[:200], "keys": keys, "format": format}
        return answer({**facts, "by": patient_key(keys) or "id", "warnings": []}, said)

    @router.post("/tag")
    async def tag(
        request: Request, to: str = "jsonl", job: str = "", form: str = "", study_bytes: int = 0
    ) -> Response:
        """With `by`, the `form` is the table, `events`, or `study` for a draft."""
        by = list(filter(None, request.query_params.getlist("by")))
        if to not in ("csv", "xlsx" if by else "jsonl"):
            raise Refusal(422, "`to` is jsonl or csv; with `by`, it is xlsx or csv")
        said: list[Diagnostic] = []
        done: list[Document] = []
        with places.taken(), interruptions_refused():
            documents, _, options, study = await read(request, said, study_bytes)
            table, date = None, request.query_params.get("date") or None
            if by:
                asked: Any = {"date": date, "study": study, "draft_study": form == "study"}
                asked["language"] = request.query_params.get("language", "en")
                shape = await in_thread(said, lambda: TableOptions.of(by, code_names=True, **asked))
                table = TableJob(documents, shape, options=options)
                await in_thread(said, require_table, documents, shape)
            dated = tagger.prepare(documents, options.date_order)
            dated = with_dates(dated, date, options.date_order) if date else dated
            notes: list[Document] = await in_thread(said, list, dated)
            try:
                for part in chunks(notes, _PART_CHARACTERS):
                    done += await tagged(batcher.submit(part), request)
                    progress[job] = len(done)
                content, events = await in_thread(
                    said, write_result, tagger, done, to, table, form == "events"
                )
            finally:
                progress.pop(job, None)
        counts = {"notes": len(done), "entities": sum(len(each.entities) for each in done)}
        saved = {"content": base64.b64encode(content).decode(), "events": events}
        return answer({**counts, "warnings": [], **saved}, list(dict.fromkeys(said)))

    @router.get("/progress")
    async def done_so_far(job: str = "") -> Response:
        return json_response({"done": progress.get(job, 0)})

    return router
