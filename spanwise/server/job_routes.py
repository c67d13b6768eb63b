"""The routes that run a job on JSON records: tagging, the table and scoring."""

from __future__ import annotations

from typing import Any

from fastapi import APIRouter, Request, Response

from spanwise.diagnostics import Diagnostic, listening
from spanwise.errors import tr
from spanwise.formats import ReadOptions
from spanwise.inference.tagger import Tagger
from spanwise.jobs.score import ScoreJob
from spanwise.jobs.table import TableJob
from spanwise.server import schema
from spanwise.server.batching import Batcher
from spanwise.server.bodies import read_request
from spanwise.server.limits import Limits, Places, Refusal
from spanwise.server.responses import answer
from spanwise.server.schema import ScoreRequest, TableRequest, TagRequest, operation
from spanwise.server.waiting import in_thread, interruptions_refused, tagged
from spanwise.steps import chunks
from spanwise.table.options import TableOptions
from spanwise.table.values import plain_rows
from spanwise.text.document import Document

_MOST_CELLS = 2_000_000  # A small body can ask for far more: rows times findings.


def job_routes(tagger: Tagger, batcher: Batcher, limits: Limits) -> APIRouter:
    router, places = APIRouter(), Places(limits.max_requests, "requests")
    meaning = "A document for each text or record, in order."

    @router.post("/tag", **operation(limits, TagRequest, schema.Answer, meaning))
    async def tag(request: Request) -> Response:
        """Runs the steps on each text or record."""
        said: list[Diagnostic] = []
        with places.taken(), interruptions_refused():
            asked = await read_request(request, schema.request_model(limits), limits, said)
            given = tagger.prepare(asked.pop("records", []))
            notes = asked.pop("texts", None) or await in_thread(said, list, given)
            documents = await tagged(batcher.submit(notes, **asked), request)
        with listening(said.append):
            watched = tagger.watch(chunks(documents), **asked)
            records = [each.to_record() for chunk in watched for each in chunk]
        return answer({"documents": records}, said)

    @router.post("/table", **operation(limits, TableRequest, schema.TableAnswer, "The table."))
    async def table(request: Request) -> Response:
        """A row for each patient or visit, and a column for each finding."""
        said: list[Diagnostic] = []
        with places.taken(), interruptions_refused():
            asked = await read_request(request, TableRequest, limits, said)
            return answer(await in_thread(said, lambda: _sheets(**asked)), said)

    @router.post("/score", **operation(limits, ScoreRequest, schema.ScoreAnswer, "The scores."))
    async def score(request: Request) -> Response:
        """Scores the predicted records against the gold ones."""
        said: list[Diagnostic] = []
        with places.taken(), interruptions_refused():
            job = ScoreJob(**await read_request(request, ScoreRequest, limits, said))
            return answer({"scores": (await in_thread(said, job.run)).value.to_dict()}, said)

    return router


def _sheets(records: list[Document], **asked: Any) -> dict[str, Any]:
    titles = ["table", "variables", *(n for n in ("mentions", "events") if asked.pop(n, False))]
    reading = ReadOptions(date_order=asked.pop("date_order", None))
    job = TableJob(records, TableOptions.of(**asked), options=reading)
    with job.sheets(titles, in_memory=True) as sheets:
        if max(each.length * len(each.header) for each in sheets) > _MOST_CELLS:
            advice = tr("Keep fewer findings with --min_count or --types.")
            raise Refusal(
                413, tr("the table is over the limit of {:,} cells. {}", _MOST_CELLS, advice)
            )
        return {s.title: {"header": s.header, "rows": plain_rows(s.rows)} for s in sheets}
