"""The endpoints with their options and answers, from which both the handlers and the OpenAPI description work."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ..choices import Flag, Format, Method, Output, Preset, Without
from .messages import JSON

ZIP = "application/zip"
DIGEST_HEADER = "Headseg-Digest"


def picture_type(file_format: Format) -> str:
    return f"image/{file_format}"


class HeadsOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    method: Method | None = Field(None, description="By default network, if the bundle has one.")
    shoulders: bool = Field(False, description="Take in the shoulders too.")
    without: list[Without] = Field([], description="The parts to leave out.")
    reject: list[Flag] = Field([], description="Skip the heads that have one of these flags.")


class CutoutOptions(HeadsOptions):
    all: bool = Field(False, description="Cut out every head, not just the largest. The answer is then a zip file.")
    near: str | None = Field(None, description="X,Y: cut out the head at this point.")
    box: str | None = Field(None, description="L,T,R,B: cut out the head in this box.")
    eyes: str | None = Field(None, description="X,Y,X,Y: cut out the head with these eyes.")
    keep: list[str] = Field([], description="X,Y: points in regions that belong to the head.")
    drop: list[str] = Field([], description="X,Y: points in regions that do not belong to the head.")
    through: list[str] = Field([], description="X,Y: points that the outline must pass through.")
    output: list[Output] = Field([Output.cutout], description="What to give. Several come as a zip file.")
    crop: bool = Field(False, description="Crop to the head.")
    margin: float = Field(0.1, description="Room around a cropped or sized head, as a share of its size.")
    size: str | None = Field(None, description="PX or WxH: this size, with the same scale and eye height for all.")
    level: bool = Field(False, description="Turn the head so that its eyes are level.")
    round: bool = Field(False, description="Make the picture a circle, or an oval.")
    preset: Preset | None = Field(None, description="A badge: level head and shoulders on a light background.")
    background: str | None = Field(None, description="A colour, such as white or #1e90ff, or blur.")
    border: int = Field(0, description="The width in pixels of a white border, as on a sticker.")
    format: Format = Field(Format.png, description="The format of pictures.")


class FoundHead(BaseModel):
    model_config = ConfigDict(extra="forbid")

    box: list[int] = Field(min_length=4, max_length=4, description="Left, top, right and bottom of the mask.")
    eyes: list[list[float]] = Field(description="Two points (x, y), the eye on the photo's left first.")
    confidence: float = Field(description="From 0 to 1. It ranks the cutouts of one bundle and method.")
    score: float = Field(description="From 0 to 1: how sure the detector is that this is a face.")
    flags: list[Flag]


class Heads(BaseModel):
    width: int = Field(description="Of the upright photo.")
    height: int
    heads: list[FoundHead] = Field(description="From left to right.")
    rejected: list[FoundHead]


class Health(BaseModel):
    status: Literal["ok"]
    digest: str = Field(description="The SHA-256 of the bundle in use.")
    bundle: str = Field(description="The REF that the service was given.")
    version: str = Field(description="Of headseg.")
    alias_problem: str | None = Field(description="Why the service cannot follow its alias just now, or null.")


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    summary: str
    answer: type[BaseModel] | tuple[str, ...]
    """The form of its JSON, or else the types of file that it gives."""
    options: type[HeadsOptions] | None = None
    pictures: tuple[str, ...] = ()
    """The files that its form may hold."""


PHOTO, BACKGROUND = "photo", "background"
_FILE_TYPES = (*map(picture_type, Format), ZIP, JSON)

CUTOUT = Endpoint("POST", "/cutout", "Cut a head out of a photo.", _FILE_TYPES, CutoutOptions, (PHOTO, BACKGROUND))
HEADS = Endpoint("POST", "/heads", "List the heads in a photo.", Heads, HeadsOptions, (PHOTO,))
HEALTH = Endpoint("GET", "/health", "Name the bundle in use.", Health)
DESCRIPTION = Endpoint("GET", "/openapi.json", "Describe the service.", (JSON,))
ENDPOINTS = {endpoint.path: endpoint for endpoint in (CUTOUT, HEADS, HEALTH, DESCRIPTION)}
