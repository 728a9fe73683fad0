"""Takes the options and the pictures out of a request."""

from typing import Any, get_origin
from urllib.parse import parse_qsl

from pydantic import ValidationError
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.http import parse_options_header
from werkzeug.sansio.multipart import Data, Epilogue, Field, File, MultipartDecoder

from ..errors import ArgumentError
from ..settings import describe
from .api import PHOTO, Endpoint, HeadsOptions
from .messages import Call

# Far more than the options need, with each correction as a field.
_MOST_FIELDS = 1000
# No option is longer, and a refusal repeats the value.
_LONGEST_TEXT = 200


def read_call(call: Call, endpoint: Endpoint) -> tuple[HeadsOptions, dict[str, bytes]]:
    """Whatever is no form is the photo, since many clients call any body by a type of their own."""
    assert endpoint.options
    texts = parse_qsl(call.query.decode(errors="replace"), keep_blank_values=True)
    kind, details = parse_options_header(call.content_type)
    if kind.lower() != "multipart/form-data":
        return _options(texts, endpoint.options), {PHOTO: call.body}
    pictures = {}
    for part, content in _parts(call.body, details.get("boundary", "")):
        name = part.name or ""
        if name != PHOTO and isinstance(part, Field):
            texts.append((name, content.decode(errors="replace")))
        elif name not in endpoint.pictures or name in pictures:
            wanted = " and one named ".join(endpoint.pictures)
            raise ArgumentError(f"the form takes one file named {wanted}, so not this {name[:_LONGEST_TEXT]!r}")
        else:
            pictures[name] = content
    if PHOTO not in pictures:
        raise ArgumentError(f"the form has no file named {PHOTO}")
    return _options(texts, endpoint.options), pictures


def _parts(body: bytes, boundary: str) -> list[tuple[Field | File, bytes]]:
    decoder = MultipartDecoder(boundary.encode(), max_parts=_MOST_FIELDS)
    decoder.receive_data(body)
    decoder.receive_data(None)
    parts: list[tuple[Field | File, list[bytes]]] = []
    try:
        while not isinstance(event := decoder.next_event(), Epilogue):
            if isinstance(event, Field | File):
                parts.append((event, []))
            elif isinstance(event, Data):
                parts[-1][1].append(event.data)
    except RequestEntityTooLarge:
        raise ArgumentError(f"the form has more than {_MOST_FIELDS} fields") from None
    except ValueError:
        raise ArgumentError("the form is cut off or damaged, or its Content-Type names another boundary") from None
    return [(part, b"".join(pieces)) for part, pieces in parts]


def _options(texts: list[tuple[str, str]], model: type[HeadsOptions]) -> HeadsOptions:
    """As on a command line, a switch needs no value, and the last of two values counts."""
    values: dict[str, Any] = {}
    for name, text in texts:
        if name not in model.model_fields:
            known = ", ".join(model.model_fields)
            raise ArgumentError(f"there is no option {name[:_LONGEST_TEXT]!r}; the options are {known}")
        if len(text) > _LONGEST_TEXT:
            raise ArgumentError(f"{name} is longer than {_LONGEST_TEXT} characters")
        kind = model.model_fields[name].annotation
        if get_origin(kind) is list:
            values.setdefault(name, []).append(text)
        else:
            values[name] = True if kind is bool and not text else text
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise ArgumentError(describe(error)) from None
