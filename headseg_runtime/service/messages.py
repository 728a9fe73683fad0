"""A request as a worker gets it, an answer, and the ways in which a request is refused."""

from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import BaseModel, Field

JSON = "application/json"


class Code(StrEnum):
    status: int
    meaning: str

    def __new__(cls, name: str, status: int, meaning: str) -> Code:
        code = str.__new__(cls, name)
        code._value_, code.status, code.meaning = name, status, meaning
        return code

    bad_request = "bad_request", 400, "An option or the form cannot be used."
    no_token = "no_token", 401, "The bearer token is missing or wrong."
    other_site = "other_site", 403, "The service has no token, and a web page may have sent the request."
    no_endpoint = "no_endpoint", 404, "There is no such path."
    wrong_method = "wrong_method", 405, "The path takes another method."
    too_slow = "too_slow", 408, "The upload stalled."
    too_large = "too_large", 413, "The upload has too many bytes, or a picture in it has too many pixels."
    bad_photo = "bad_photo", 422, "The photo cannot be read."
    no_face = "no_face", 422, "No face was found, or none at the given place."
    rejected = "rejected", 422, "Each head has a flag that `reject` names."
    too_costly = "too_costly", 422, "The work took more time or memory than one request may have."
    failed = "failed", 500, "The service failed, and its log says why."
    busy = "busy", 503, "The service is overloaded or stopping, so try again."


class Problem(BaseModel):
    code: Code = Field(description="For a program.")
    error: str = Field(description="For a person.")


@dataclass(frozen=True)
class Call:
    path: str
    query: bytes
    content_type: str
    body: bytes = field(repr=False)


@dataclass(frozen=True)
class Answer:
    body: bytes = field(repr=False)
    content_type: str = JSON
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, fields: BaseModel) -> Answer:
        return cls(fields.model_dump_json().encode())


class Refusal(Exception):
    def __init__(self, code: Code, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        body = Problem(code=code, error=message.encode(errors="replace").decode()).model_dump_json().encode()
        self.answer = Answer(body, JSON, code.status, headers or {})


def busy(why: str) -> Refusal:
    return Refusal(Code.busy, f"{why}; try again", {"Retry-After": "1"})
