"""What `POST /tag` takes and gives back, as types. The OpenAPI schema is made from them."""

# Without postponed annotations: pydantic evaluates them, and Python 3.7 has no `list[str]`.
from functools import lru_cache
from typing import Any, Dict, List, Optional, Type

from pydantic import BaseModel, ConfigDict, Field, create_model
from typing_extensions import Annotated, NotRequired, TypedDict

from spanwise.server.limits import Limits

_Share = Annotated[float, Field(ge=0, le=1)]


class TagRequest(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    texts: List[str]
    min_score: Optional[_Share] = Field(None, description="Leave out entities that score lower.")
    min_precision: Optional[_Share] = Field(
        None, description="Leave out entities below the score at which dev had this precision."
    )


class Entity(TypedDict):
    """`start` and `end` count code points from 0, and `end` is exclusive."""

    start: int
    end: int
    type: str
    text: str
    score: NotRequired[
        Annotated[_Share, Field(description="The probability of this exact span and type.")]
    ]
    attributes: NotRequired[Dict[str, str]]
    codes: NotRequired[List[str]]
    evidence: NotRequired[Dict[str, Any]]


class Relation(TypedDict):
    """`head` and `tail` index the document's `entities`."""

    head: int
    tail: int
    type: str
    score: NotRequired[_Share]


class Document(TypedDict):
    id: str
    text: str
    entities: List[Entity]
    relations: NotRequired[List[Relation]]
    tokens: NotRequired[List[List[int]]]
    meta: NotRequired[Dict[str, Any]]


class Answer(TypedDict):
    documents: List[Document]
    warnings: NotRequired[List[str]]


class Error(TypedDict):
    error: str


@lru_cache(maxsize=None)
def request_model(limits: Limits) -> Type[TagRequest]:
    # To measure a text pydantic must encode it, which also refuses half of a surrogate pair.
    text = Annotated[str, Field(max_length=limits.max_characters)]
    texts = (List[text], Field(max_length=limits.max_texts))
    return create_model("TagRequest", __base__=TagRequest, texts=texts)


def tag_operation(limits: Limits) -> Dict[str, Any]:
    """The route's arguments. FastAPI is not given the body, as it would read one of any size."""
    refusals = {
        400: "The body is not JSON in UTF-8.",
        401: "The token is missing or wrong.",
        403: "The Host is not allowed, or the request comes from another web site.",
        408: f"The body took over {limits.max_upload_seconds:g} seconds to arrive.",
        413: f"Over {limits.max_body_bytes:,} bytes, {limits.max_texts:,} texts or "
        f"{limits.max_characters:,} characters in all.",
        422: "A value is missing, unknown or of the wrong type.",
        429: f"{limits.max_requests:,} requests are already in progress.",
        500: "The model failed on this request.",
        503: "The server stopped before it could answer.",
    }
    content = {"application/json": {"schema": request_model(limits).model_json_schema()}}
    return {
        "response_model": Answer,
        "response_description": "A document for each text, in order.",
        "responses": {code: {"model": Error, "description": why} for code, why in refusals.items()},
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
    }
