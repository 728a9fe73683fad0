"""Derives the OpenAPI description from the endpoints."""

from itertools import groupby
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from ..version import __version__
from .api import DIGEST_HEADER, ENDPOINTS, PHOTO, Endpoint
from .messages import JSON, Code, Problem

_SCHEMAS = "#/components/schemas/{model}"
# Generators of clients go by `format`, which OpenAPI 3.1 no longer asks for.
_FILE = {"type": "string", "format": "binary"}


class _QuerySchema(GenerateJsonSchema):
    """A query has no null: an option is given or left out."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return {key: value for key, value in super().default_schema(schema).items() if value is not None}


def description(*, has_token: bool) -> dict[str, Any]:
    models: list[type[BaseModel]] = [Problem] + [
        each.answer for each in ENDPOINTS.values() if isinstance(each.answer, type)
    ]
    schemas = models_json_schema([(model, "serialization") for model in models], ref_template=_SCHEMAS)[1]["$defs"]
    paths = {}
    for endpoint in ENDPOINTS.values():
        operation = {
            "operationId": endpoint.path.strip("/").removesuffix(".json"),
            "summary": endpoint.summary,
            "responses": {"200": _success(endpoint), **_refusals(endpoint)},
        }
        if endpoint.options:
            options = endpoint.options.model_json_schema(ref_template=_SCHEMAS, schema_generator=_QuerySchema)
            schemas |= options["$defs"]
            operation |= _request(endpoint, options["properties"])
        paths[endpoint.path] = {endpoint.method.lower(): operation}
    return {
        "openapi": "3.1.0",
        "info": {"title": "headseg", "summary": "Cuts heads out of photos.", "version": __version__},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}] if has_token else [],
    }


def _request(endpoint: Endpoint, options: dict[str, Any]) -> dict[str, Any]:
    parameters = [
        {"name": name, "in": "query", "description": schema.pop("description"), "schema": schema}
        for name, schema in options.items()
    ]
    form = {"type": "object", "properties": dict.fromkeys(endpoint.pictures, _FILE), "required": [PHOTO]}
    body = {
        "description": "The photo's bytes, or a form that holds the photo. A form may hold options too.",
        "required": True,
        "content": {"application/octet-stream": {"schema": _FILE}, "multipart/form-data": {"schema": form}},
    }
    return {"parameters": parameters, "requestBody": body}


def _success(endpoint: Endpoint) -> dict[str, Any]:
    if isinstance(endpoint.answer, type):
        content = _json_of(endpoint.answer)
    else:
        content = {kind: {"schema": {"type": "object"} if kind == JSON else _FILE} for kind in endpoint.answer}
    digest = {"description": "The SHA-256 of the bundle that did the work.", "schema": {"type": "string"}}
    return {"description": "Done.", "content": content, "headers": {DIGEST_HEADER: digest} if endpoint.options else {}}


def _refusals(endpoint: Endpoint) -> dict[str, Any]:
    codes = set(Code) - {Code.no_endpoint, Code.wrong_method} if endpoint.options else {Code.no_token, Code.other_site}
    return {
        str(status): {"description": " ".join(f"{code}: {code.meaning}" for code in same), "content": _json_of(Problem)}
        for status, same in groupby(filter(codes.__contains__, Code), lambda code: code.status)
    }


def _json_of(model: type[BaseModel]) -> dict[str, Any]:
    return {JSON: {"schema": {"$ref": _SCHEMAS.format(model=model.__name__)}}}
