"""What the page sends, and what is kept of it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..choices import Without
from ..head import Head
from ..support import limits

Number = Annotated[float, Field(allow_inf_nan=False)]
Point = tuple[Number, Number]


class Step(BaseModel):
    model_config = ConfigDict(frozen=True)

    tool: Literal["through", "keep", "drop", "brush", "eraser"]
    points: tuple[Point, ...] = Field(min_length=1, max_length=limits.POINTS_PER_SHAPE)
    radius: float = Field(0, ge=0, le=limits.PHOTO_SIDE / 4)

    def applied_to(self, head: Head) -> Head:
        match self.tool:
            case "through":
                return head.through(*self.points)
            case "keep":
                return head.keep(self.points[0])
            case "drop":
                return head.drop(self.points[0])
            case _:
                return head.painted(self.points, self.radius, keep=self.tool == "brush")


class HeadEdit(BaseModel):
    model_config = ConfigDict(frozen=True)

    marked: int | None = Field(default=None, ge=0)
    """Its place among the heads of the annotation that was there."""
    found: Point | None = None
    """Where the detector put its face."""
    eyes: tuple[Point, ...] | None = Field(default=None, max_length=2)
    """As the person placed them. Fewer than two are still being placed."""
    steps: tuple[Step, ...] = Field(default=(), max_length=5 * limits.CORRECTIONS)


class Edit(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    heads: tuple[HeadEdit, ...] = Field(max_length=100)


class Saved(BaseModel):
    edit: Edit
    without: list[Without]


class Progress(BaseModel):
    """One photo's. It is on disk after every change, so that neither a closed page nor a crash loses work."""

    base: dict[str, Any] | None
    """The annotation that was there before the edit, without its embedded photo."""
    annotation_digest: str | None
    """Of the annotation file as last read or written. If the file has another, someone else has changed it."""
    start: Edit
    edit: Edit
    saved: Saved | None = None
    revision: int = 0
    """Counts the changes, so that a page which missed one cannot undo it unseen."""


class FolderChoices(BaseModel):
    without: list[Without] = []
