"""One head of the tables, with the parts that it lacks and perhaps with its shoulders. It is the graph's `Head`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from headseg_runtime.bust import left_by_fade
from headseg_runtime.corrections.dropped_parts import with_specks
from headseg_runtime.detect import faces
from headseg_runtime.head import BELOW_BEARD
from headseg_runtime.image import geometry
from headseg_runtime.image.patch import Patch, tight_corners
from headseg_runtime.matting.field import View, field_over, view_around
from headseg_runtime.matting.network import BLOCK
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.ownership import lead
from headseg_runtime.parts import Part
from headseg_runtime.support.onnx_net import OnnxNet, input_size
from headseg_runtime.support.portable import either, fold

from .bodies import CLAIMED, OTHERS, OWN, Bodies
from .heads import BEYOND, Heads, moved
from .pasting import Matte
from .recording.pictures import looked_up, warped

# The logit changes by about this from the middle of a head's edge to either side of one of the view's pixels.
_EDGE_LOGIT = 0.25
# More than two parts' logits ever differ by.
_FAR = 1000


@dataclass(frozen=True)
class Cells:
    """A mask on cells of any size, where the runtime has a `Patch` of the photo's pixels."""

    values: Any
    to_picture: Any

    def at(self, points: Any) -> Any:
        return looked_up(self.values, self.to_picture, points) > 0.5


@dataclass(frozen=True)
class _OtherPeople:
    heads: Heads
    bodies: Bodies
    number: Any

    def at(self, points: Any) -> Any:
        def add(found: Any, other: Any) -> tuple[Any, bool]:
            head = looked_up(self.heads.logits[other][0], self.heads.to_photo[other], points)
            body = looked_up(self.bodies.body_logits[other][CLAIMED], self.bodies.body_to_photo[other], points)
            return found | (head > 0) | (body > 0), False

        return fold(add, self.heads.numbers[self.heads.numbers != self.number], points[..., 0] > np.inf)


class Subject:
    """`without` is 1 for each `Part` that is to go. What is not used of it stays out of the graph."""

    rgba: Any = None
    """Its cutout, which the steps after `matte` are given."""
    person: Any = None
    """The same with shoulders, if a step needs that."""

    def __init__(
        self,
        photo: Any,
        heads: Heads,
        number: Any,
        network: HeadNetwork,
        without: Any = None,
        bodies: Bodies | None = None,
        coarseness: Any = 1,
    ) -> None:
        self.photo, self.frame, self._network = photo, faces.frame_of(heads.faces[number]), network
        self.has_shoulders, self.knows_body = bodies is not None, network.person_row is not None
        self._seen, to_cells = heads.seen(number), heads.to_photo[number]
        points = _centres(heads.own(number) > 0, to_cells)
        if bodies:
            body, to_body = bodies.body_logits[number], bodies.body_to_photo[number]
            points = np.concatenate([points, _centres(body[OWN] > 0, to_body)])
            self.neighbours = [_OtherPeople(heads, bodies, number)]
        self.view = view = _coarser(view_around(points, photo, self.frame), coarseness)
        # Logits vary slowly, and turning them is dear, so that is done at half the view's size.
        self._to_photo = view.to_photo @ geometry.scaling(2)
        firmness, firmest = moved(heads.shares[number], to_cells, self._to_photo, view.cells)
        whole, self._settled = lead(firmness, firmest), firmest > 0
        going = self._going(whole, without)
        self._head = self._all = whole if going is None else np.minimum(whole, -going)
        if bodies:
            own, others = moved(body[: OTHERS + 1], to_body, self._to_photo, view.cells)
            own = own if going is None else np.minimum(own, -np.minimum(whole, going))
            self._all, self._settled = np.maximum(self._head, own), self._settled | (others > 0)
        if going is not None:
            self._settled = self._settled | (np.minimum(whole, going) > 0)

    def matte(self, net: OnnxNet) -> Matte:
        view, frame = self.view, self.frame
        mask = np.clip(geometry.resized(self._all[None] / (2 * _EDGE_LOGIT) + 0.5, view.size)[0], 0, 1)
        fade = left_by_fade(frame.from_photo @ self._to_photo, view.cells, frame) if self.has_shoulders else None
        return Matte.of(view, field_over(view, self.photo, frame, mask, self._settled, net), fade)

    def with_shoulders(self) -> Subject:
        return self if self.has_shoulders else self.person

    @property
    def region(self) -> Cells:
        return self._where(self._all)

    @property
    def box(self) -> Any:
        corners = geometry.transform(self.view.to_photo, tight_corners(self.region.values))
        return np.minimum(np.rint(corners), self.photo.size).reshape(4)

    @property
    def neckless(self) -> Cells:
        if self._network.knows_parts:
            return self._where(np.minimum(self._head, -self._lead_of(_chosen({Part.neck}))))
        heights = geometry.pixel_centres(self.frame.from_photo @ self._to_photo, self.view.cells)[1]
        return self._where(np.minimum(self._head, BELOW_BEARD - heights))

    @property
    def face(self) -> Cells:
        return self._where(np.minimum(self._head, self._lead_of(_chosen({Part.face}))))

    def parts(self, to_photo: Any, size: Any) -> Any:
        return moved(self._seen.of_parts, self._seen.to_photo, to_photo, size).argmax(axis=0) + Part.face

    def parts_in_view(self) -> Any:
        """All 0 if the bundle knows no parts."""
        if not self._network.knows_parts:
            return self.region.values * 0
        # Only how far each is ahead of the face matters, which spares a plane.
        logits, to_photo = self._seen.of_parts[1:] - self._seen.of_parts[:1], self._seen.to_photo
        leads: Any = warped(logits, geometry.inverse(to_photo) @ self._to_photo, self.view.cells)
        best: Any = 0
        parts: Any = Part.face
        # ArgMax is slower than this.
        for part, ahead in enumerate(geometry.resized(leads, self.view.size), Part.face + 1):
            parts, best = np.maximum(parts, (ahead > best) * np.float32(part)), np.maximum(best, ahead)
        return parts

    def _going(self, head: Any, without: Any) -> Any:
        """Positive on the parts that go, if any can."""
        # A head would float above its body, so the neck is back even where the bundle leaves it out.
        left_out = self._network.without - ({Part.neck} if self.has_shoulders else set())
        if without is None or not self._network.knows_parts:
            return self._lead_of(_chosen(left_out)) if left_out else None

        def dropping() -> Any:
            going, unit = self._lead_of(parts), self.frame.unit / geometry.scale_of(self._to_photo)
            is_going = with_specks(Patch(0, 0, head > 0), (head > 0) & (going > 0), unit).values
            return np.where(is_going & without.any(), np.abs(going), going)

        parts = np.maximum(without, _chosen(left_out))
        return either(parts.any(), dropping, lambda: head * 0 - _FAR)

    def _of_parts(self) -> Any:
        return moved(self._seen.of_parts, self._seen.to_photo, self._to_photo, self.view.cells)

    def _lead_of(self, parts: Any) -> Any:
        """By how much the likeliest of these parts is ahead of the others."""
        logits, is_one = self._of_parts(), parts[:, None, None]
        return (logits - _FAR * (1 - is_one)).max(axis=0) - (logits - _FAR * is_one).max(axis=0)

    def _where(self, logits: Any) -> Cells:
        return Cells(geometry.resized(np.maximum(logits, BEYOND)[None], self.view.size)[0] > 0, self.view.to_photo)


def _coarser(view: View, by: Any) -> View:
    """With pixels that are about so many times as large. Its longer side still fills its blocks."""
    extent = view.high - view.low
    step = extent.max() / (BLOCK * np.maximum(np.rint(view.size.max() / by / BLOCK), 1))
    return view._replace(to_photo=geometry.scaling(step, view.low), size=input_size(extent / step, BLOCK))


def _chosen(parts: Any) -> np.ndarray:
    return np.array([part in parts for part in Part], np.float32)


def _centres(mask: Any, to_photo: Any) -> Any:
    return geometry.transform(to_photo, np.argwhere(mask)[:, ::-1] + 0.5)
