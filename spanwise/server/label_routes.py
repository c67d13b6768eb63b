"""The routes of `spanwise label`. They are private to its page."""

# Without postponed annotations: pydantic evaluates them, and Python 3.7 has no `list[str]`.
from typing import Any, Callable, Dict, List, Optional

from fastapi import APIRouter, Request, Response
from pydantic import Field, StringConstraints, TypeAdapter, ValidationError
from starlette.types import ASGIApp
from typing_extensions import Annotated, Literal, NotRequired, TypedDict

from spanwise.errors import InputError, RunError, tr
from spanwise.labelling.refused import Refused
from spanwise.labelling.same_mention import Correction
from spanwise.labelling.session import Answer, Session
from spanwise.server.access import Access
from spanwise.server.app import PAGE, add_assets, guarded_app
from spanwise.server.bodies import parse_json
from spanwise.server.limits import Limits
from spanwise.server.responses import CarefulResponses, json_response, told
from spanwise.server.waiting import in_thread, interruptions_refused, read_body

_MOST_BYTES = 50_000_000
_STATUSES = {"no_note": 404, "bad_request": 422, "step_failed": 500, "not_saved": 507}
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Count = Annotated[int, Field(ge=0)]


class _Entity(TypedDict):
    start: int
    end: int
    type: _Name
    suggested: NotRequired[bool]
    score: NotRequired[Optional[float]]
    attributes: NotRequired[Dict[_Name, str]]
    codes: NotRequired[List[_Name]]
    evidence: NotRequired[Dict[str, Any]]


class _Relation(TypedDict):
    head: _Count
    tail: _Count
    type: _Name
    suggested: NotRequired[bool]


class _Match(TypedDict):
    key: str
    revision: int
    start: int


def create_label_app(session: Session, access: Access) -> ASGIApp:
    app, guards = guarded_app(access)
    router = APIRouter(prefix="/api")

    def route(method: str, name: str, work: Callable[..., Answer], **fields: Any) -> None:
        shape: Any = TypeAdapter(TypedDict(name, fields))  # type: ignore[operator]

        async def endpoint(request: Request) -> Response:
            with interruptions_refused():
                body = await read_body(request, _MOST_BYTES, Limits.max_upload_seconds)
                given = parse_json(body, "") if body else dict(request.query_params)
                return await in_thread([], _answer, name, work, shape, given)

        router.add_api_route(f"/{name}", endpoint, methods=[method])

    def state(answer: Callable[[], Answer] = session.state) -> Answer:
        facts = answer()
        failure = facts["training"].get("error")
        return {
            **facts,
            "training": {**facts["training"], **(told(failure, "error") if failure else {})},
        }

    def add_type(type: str = "", relation_type: str = "") -> Answer:
        session.add_types(filter(None, [type]), filter(None, [relation_type]))
        return state()

    def corrected(work: Callable[..., Answer]) -> Callable[..., Answer]:
        return lambda mention, type, codes=(), **rest: work(
            correction=Correction(mention, type, tuple(codes)), **rest
        )

    mention = {
        "mention": Annotated[str, Field(min_length=1)],
        "type": Optional[_Name],
        "codes": NotRequired[List[_Name]],
    }
    note = {"key": str, "entities": List[_Entity]}
    saved = {"revision": int, "status": Literal["open", "checked", "skipped"]}
    route("GET", "state", state)
    route("GET", "note", session.note, key=str)
    route("GET", "notes", session.notes, offset=NotRequired[_Count], limit=NotRequired[_Count])
    route("POST", "next", session.next, exclude=NotRequired[List[str]])
    route("POST", "save", session.save, **note, **saved, relations=List[_Relation])
    route("POST", "facts", session.facts, **note, index=_Count)
    route("POST", "codes", session.codes, query=_Name, type=_Name)
    route("POST", "same", corrected(session.same), **mention, key=str)
    route("POST", "apply", corrected(session.apply), **mention, matches=List[_Match])
    route("POST", "types", add_type, type=NotRequired[_Name], relation_type=NotRequired[_Name])
    route("POST", "retrain", lambda: state(session.retrain))
    app.include_router(router, dependencies=guards)
    add_assets(app, PAGE / "label", "/label/")  # First, so that its index is the one at /.
    add_assets(app, PAGE)
    return CarefulResponses(app)


def _answer(name: str, work: Callable[..., Answer], shape: Any, given: Any) -> Response:
    try:
        return json_response(
            work(**shape.validate_python(given)), 202 if name == "retrain" else 200
        )
    except ValidationError as error:
        fault = error.errors()[0]
        refusal = Refused("bad_request", tr("{}: {}", [*fault["loc"], name][0], fault["msg"]))
    except (InputError, RunError) as error:
        refusal = Refused("step_failed", tr(str(error)))
    except Refused as error:
        refusal = error
    facts = {**told(refusal, "error"), "kind": refusal.kind, **refusal.facts}
    return json_response(facts, _STATUSES.get(refusal.kind, 409))
