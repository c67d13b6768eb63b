"""What `POST /tag` takes and gives back, as types. The OpenAPI schema is made from them."""

# Without postponed annotations: pydantic evaluates them, and Python 3.7 has no `list[str]`.
from functools import lru_cache
from typing import Any, Dict, List, Optional, Type, Union

from pydantic import BaseModel, ConfigDict, Field, JsonValue, create_model
from typing_extensions import Annotated, Literal, NotRequired, TypedDict

from spanwise.server.limits import MOST_VARIABLES, Limits

_Share = Annotated[float, Field(ge=0, le=1)]
_STRICT = ConfigDict(strict=True, extra="forbid")
_REFERENCE = "#/components/schemas/{model}"


class Reason(TypedDict, total=False):
    """What decided an attribute: a rule's cue and its offsets, or a model's score."""

    cue: str
    start: int
    end: int
    score: _Share


class Candidate(TypedDict):
    """A code, with the list's `name` that matched. `preferred` is its main name, if another."""

    code: str
    name: str
    score: float
    preferred: NotRequired[str]


class Coding(TypedDict, total=False):
    """The entity's own codes, and the next best.

    With no codes, the first `guessed` runners-up are the best guess. `spelt_out` is the mention as
    it was looked up, if the note defines an abbreviation in it.
    """

    matches: List[Candidate]
    runners_up: List[Candidate]
    guessed: int
    spelt_out: str


_ATTRIBUTES = (
    "Such as status, subject, time and date; value and unit as written; or what a model learnt."
)
_EVIDENCE = "A Reason under an attribute's name, a Coding under `codes`, or any that was given."


class _Facts(TypedDict):
    start: int
    end: int
    type: str
    score: NotRequired[
        Annotated[_Share, Field(description="The probability of this exact span and type.")]
    ]
    attributes: NotRequired[Annotated[Dict[str, str], Field(description=_ATTRIBUTES)]]
    codes: NotRequired[List[str]]
    evidence: NotRequired[
        Annotated[Dict[str, Union[Reason, Coding, JsonValue]], Field(description=_EVIDENCE)]
    ]


class Entity(_Facts):
    """`start` and `end` count code points from 0, and `end` is exclusive."""

    text: str


class GivenEntity(_Facts):
    """With `text`, its offsets can be checked."""

    text: NotRequired[str]


class Relation(TypedDict):
    """From `head` to `tail`, which index the document's `entities`."""

    head: int
    tail: int
    type: str
    score: NotRequired[_Share]


class Record(BaseModel):
    """Its `id` and `meta` come back. Its entities do, unless the first step finds entities."""

    model_config = _STRICT

    text: str
    id: Union[str, int, None] = None
    id_is_position: Optional[bool] = None
    meta: Optional[Dict[str, JsonValue]] = None
    entities: Optional[List[GivenEntity]] = None
    relations: Optional[List[Relation]] = None
    tokens: Optional[List[List[int]]] = None


class TagRequest(BaseModel):
    """Give either `texts` or `records`."""

    model_config = _STRICT

    texts: Optional[List[str]] = None
    records: Optional[List[Record]] = None
    min_score: Optional[_Share] = Field(
        None, description="Leave out entities and relations that score lower."
    )
    min_precision: Optional[_Share] = Field(
        None, description="Leave out what is below the score at which dev had this precision."
    )


class TableRequest(BaseModel):
    """Tagged records, and the flags of `spanwise table`. `mapping` is its `--map`."""

    model_config = _STRICT

    records: List[Record]
    by: Union[str, List[str]]
    types: List[str] = []
    sections: List[str] = []
    min_count: int = Field(0, ge=0)
    mapping: List[str] = []
    values: str = "all"
    code_names: bool = False
    mentions: bool = Field(False, description="Also list each mention.")
    date: Optional[str] = Field(None, description="The key of `meta` with a note's own date.")
    date_order: Optional[Literal["dmy", "mdy", "ymd"]] = None
    study: Optional[List[Dict[str, Union[str, float, None]]]] = Field(
        None, max_length=MOST_VARIABLES, description="The rows of a study file."
    )
    draft_study: bool = Field(False, description="Give a study file's rows as the `table`.")
    language: Literal["en", "zh"] = Field("en", description="Of the table's own words.")
    events: bool = Field(False, description="Also give a row for each patient, finding and date.")


class ScoreRequest(BaseModel):
    model_config = _STRICT

    gold: List[Record]
    predicted: List[Record]
    train: Optional[List[Record]] = None


class Document(TypedDict):
    id: str
    id_is_position: NotRequired[bool]
    text: str
    entities: List[Entity]
    relations: NotRequired[List[Relation]]
    tokens: NotRequired[List[List[int]]]
    meta: NotRequired[Dict[str, Any]]


class Diagnostic(TypedDict):
    """A guess, a repair or a doubt. Its `kind` and `arguments` let a client word it."""

    kind: str
    level: str
    arguments: Dict[str, Union[str, float]]
    count: int
    places: List[Dict[str, Union[str, int, None]]]
    message: str


class _Said(TypedDict, total=False):
    warnings: List[str]
    diagnostics: List[Diagnostic]


class Answer(_Said):
    documents: List[Document]


class Sheet(TypedDict):
    header: List[str]
    rows: List[List[Union[str, float, None]]]


class TableAnswer(_Said):
    table: Sheet
    mentions: NotRequired[Sheet]
    variables: NotRequired[Sheet]
    events: NotRequired[Sheet]


class ScoreAnswer(_Said):
    scores: Annotated[Dict[str, JsonValue], Field(description="As `spanwise score --json`.")]


class Error(TypedDict):
    error: str


@lru_cache(maxsize=None)
def request_model(limits: Limits) -> Type[TagRequest]:
    # To measure a text pydantic must encode it, which also refuses half of a surrogate pair.
    text = Annotated[str, Field(max_length=limits.max_characters)]
    own_text = (str, Field(max_length=limits.max_characters))
    record = create_model("Record", __base__=Record, __doc__=Record.__doc__, text=own_text)
    kinds: Dict[str, Any] = {"texts": List[text], "records": List[record]}  # type: ignore[valid-type]
    lists: Dict[str, Any] = {
        name: (Optional[kind], Field(None, max_length=limits.max_texts))
        for name, kind in kinds.items()
    }
    return create_model("TagRequest", __base__=TagRequest, __doc__=TagRequest.__doc__, **lists)


def with_request_types(openapi: Dict[str, Any], limits: Limits) -> Dict[str, Any]:
    """FastAPI lists only the answer's."""
    types: Dict[str, Any] = {}
    for model in (TableRequest, ScoreRequest, request_model(limits)):
        request = model.model_json_schema(ref_template=_REFERENCE)
        types.update({**request.pop("$defs"), model.__name__: request})
    types.update(openapi["components"]["schemas"])
    return {**openapi, "components": {**openapi["components"], "schemas": types}}


def operation(
    limits: Limits, request: Type[BaseModel], answer: Any, meaning: str
) -> Dict[str, Any]:
    """The route's arguments. FastAPI is not given the body, as it would read one of any size."""
    refusals = {
        400: "The body is not JSON in UTF-8.",
        401: "The token is missing or wrong.",
        403: "The Host is not allowed, or the request comes from another web site.",
        408: f"The body took over {limits.max_upload_seconds:g} seconds to arrive.",
        413: f"Over {limits.max_body_bytes:,} bytes, {limits.max_texts:,} texts or "
        f"{limits.max_characters:,} characters in all.",
        422: "A value is missing, unknown or of the wrong type, or an offset or index is wrong.",
        429: f"{limits.max_requests:,} requests are already in progress.",
        500: "The model failed on this request.",
        503: "The server stopped before it could answer.",
    }
    content = {"application/json": {"schema": {"$ref": _REFERENCE.format(model=request.__name__)}}}
    return {
        "response_model": answer,
        "response_description": meaning,
        "responses": {code: {"model": Error, "description": why} for code, why in refusals.items()},
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
    }
