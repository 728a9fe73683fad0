"""One segmented head."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from .bundle.contents import Bundle
from .bust import fade_out
from .composing.background import Background
from .composing.layout import Layout
from .composing.options import Size
from .confidence import confidence, worst_doubt
from .corrections.corrector import Corrector
from .corrections.dropped_parts import with_specks, without_parts
from .corrections.history import Corrections, overlaid
from .corrections.named_parts import NamedParts
from .corrections.strokes import BRUSHED, ERASED, impose, stroke_along, with_pixels
from .errors import ArgumentError
from .evidence import NEUTRAL, Evidence, firmer
from .flags import flags_of, is_clipped
from .image import geometry
from .image.frame import Frame
from .image.patch import Box, Patch, window
from .image.photo import Photo
from .matting.matte import matted
from .neighbourhood import Neighbourhood
from .outline.tracing import passing_through, traced
from .parts import BODY, Part, optional_part
from .person import PersonEvidence
from .support.odds import sigmoid

# In units below the eyes: a chin lies at about 1.8.
BELOW_BEARD = 2.5


@dataclass(frozen=True, eq=False)
class Head:
    """Points are (x, y) in the upright photo, and pixel i covers [i, i+1). Each result is made on first use."""

    frame: Frame = field(repr=False)
    method: str
    photo: Photo = field(repr=False)
    _bundle: Bundle = field(repr=False)
    _neighbourhood: Neighbourhood = field(repr=False)
    _corrections: Corrections = field(default_factory=Corrections, repr=False)
    _bare: Head | None = field(default=None, repr=False)
    """If this has shoulders, the head that it was before."""
    track: int | None = None
    """In a clip, the number that stays with this person."""
    _steady_matte: Callable[[Hashable, Patch, Callable[[], np.ndarray]], np.ndarray] | None = field(
        default=None, repr=False
    )
    """In a clip, it gets the kind of cutout, its mask, and a function that mattes it anew."""

    @property
    def eyes(self) -> np.ndarray:
        """(2, 2), the eye on the photo's left first. In profile, the far eye is a guess."""
        return self.frame.eyes

    @property
    def corrections(self) -> np.ndarray:
        """The points (n, 2) that the outline was made to pass through."""
        return self._corrections.points

    @cached_property
    def mask(self) -> np.ndarray:
        """Boolean, (height, width)."""
        return self.region.within((0, 0, *self.photo.size))

    @cached_property
    def region(self) -> Patch:
        """The mask without the photo around it."""
        region, opacity = self._corrections.mask or self._found(), self.photo.opacity
        return region if opacity is None else region.holding(region.values & (opacity[window(region.box)] > 0))

    @cached_property
    def box(self) -> Box:
        """(left, top, right, bottom) of the mask, where right and bottom lie just past it."""
        return self.region.tight_box

    @cached_property
    def parts(self) -> np.ndarray:
        """uint8, (height, width): 0 other, 1 face, 2 hair, 3 headwear, 4 neck, and with shoulders 5 body."""
        self._bundle.require_parts(self.method)
        parts = self._evidence.parts(self.region.to_picture, self.region.size)
        return self.region.holding(parts * self.region.values).within((0, 0, *self.photo.size))

    @cached_property
    def outline(self) -> np.ndarray:
        """A closed polygon (n, 2) around the mask's largest piece, clockwise on screen."""
        return passing_through(traced(self.region), self.corrections)

    @cached_property
    def alpha(self) -> np.ndarray:
        """float32 from 0 to 1, (height, width): the mask with soft hair."""
        return self.rgba[..., 3] / np.float32(255)

    @cached_property
    def rgba(self) -> np.ndarray:
        """uint8, (height, width, 4): the pixels of the plain cutout."""
        region = self.region
        if not (self._corrections.mask or self._parts_left_out or self._bare):
            return self._matted(self.neighbours)
        changed = region.holding(region.values ^ (self._evidence.claim.within(region.box) > NEUTRAL))
        rgba = self._matted([*self.neighbours, changed])
        if self._bare:
            # What a correction has added is known, however far away it is.
            fade_out(rgba, self.frame, region, spared=region.holding(region.values & changed.values))
        if self._corrections.strokes:
            impose(self._corrections.strokes, region, rgba, self.photo)
        return rgba

    @cached_property
    def confidence(self) -> float:
        """From 0 to 1. It ranks the cutouts of one bundle and method; it is not a probability."""
        return confidence(self.photo, self.frame, self._head_evidence, self._bundle.polar.shapes)

    @cached_property
    def score(self) -> float:
        """From 0 to 1: how sure the detector is that this is a face. Without a detector, given eyes are trusted."""
        logit, detector = self.frame.logit, self._bundle.detector
        if logit is None:
            logit = detector.logit_at(self.photo, self.frame) if detector else np.inf
        return float(sigmoid(np.array(logit)))

    @cached_property
    def flags(self) -> frozenset[str]:
        """Those of "clipped", "small" and "doubtful" that hold."""
        parts_from = self._evidence if self._bundle.knows_parts(self.method) else None
        clipped = is_clipped(self.bodiless, self.frame, self.photo.size, parts_from)
        doubt = worst_doubt(self.photo, self.frame, self._evidence, knows_parts=parts_from is not None)
        return flags_of(self.frame, doubt, self.confidence, is_clipped=clipped)

    @property
    def knows_body(self) -> bool:
        """Whether `with_shoulders` works."""
        return self._bundle.knows_body(self.method)

    @property
    def has_shoulders(self) -> bool:
        return self._bare is not None

    @property
    def neighbours(self) -> list[Patch]:
        """Masks of the heads that come near and, if this has shoulders, of their bodies."""
        around = self._neighbourhood
        return around.people_around(self.frame) if self._bare else around.claimed_by_others(self.frame)

    @cached_property
    def bodiless(self) -> Patch:
        """The region of the head alone."""
        if not self._bare:
            return self.region
        head = without_parts(self.region, self._evidence, [BODY])
        box = head.tight_box if head.values.any() else self._bare.region.box
        return Patch(*box[:2], head.within(box))

    @property
    def body(self) -> Patch | None:
        """The region of the body, if this has shoulders or remembers them."""
        person, head = self.region if self._bare else self._corrections.body, self.bodiless
        return person and person.holding(person.values & ~head.within(person.box))

    @cached_property
    def neckless(self) -> Patch:
        """The head alone without its neck or, where parts are not known, without what lies far below the chin."""
        region = self.bodiless
        if self._bundle.knows_parts(self.method):
            return without_parts(region, self._evidence, [Part.neck])
        heights = geometry.pixel_centres(self.frame.from_photo @ region.to_picture, region.size)[1]
        return region.holding(region.values & (heights < BELOW_BEARD))

    @cached_property
    def face(self) -> Patch:
        """The region of the face alone."""
        region = self.neckless
        return region.holding(region.values & (self._evidence.parts(region.to_picture, region.size) == Part.face))

    def cutout(
        self,
        *,
        crop: bool = False,
        margin: float = 0.1,
        size: Size | None = None,
        level: bool = False,
        round: bool = False,
        background: Background | None = None,
        border: int = 0,
        preset: str | None = None,
    ) -> Image.Image:
        """By default RGBA of the photo's size, with no EXIF and no colour under its transparent pixels.

        `crop` cuts it to the head, and `size`, a side or (width, height), gives every head that fits the same scale and
        eye height. Both leave a `margin`, as a share of the head's size. `level` turns the eyes level, and `round`
        clears all but a circle or an oval. `background` is a colour, a picture or "blur", and makes the result RGB if
        it is opaque. `border` is the width in pixels of a sticker's white border. `preset`, "35x45" or "2x2", makes
        a badge: level head and shoulders on a light background, at 300 DPI.
        """
        return Layout(
            crop=crop,
            margin=margin,
            size=size,
            level=level,
            round=round,
            background=background,
            border=border,
            preset=preset,
        ).cutout(self)

    def with_shoulders(self) -> Head:
        """A new Head that takes in the body. What was corrected or left out stays so."""
        self._bundle.require_body(self.method)
        if self._bare:
            return replace(self)
        named, drawn = self._corrections.named, self.body
        named = named and named.holding(named.values * self.region.within(named.box))
        if body := drawn or self._collar:
            named = overlaid(named, body.holding(body.values * np.uint8(BODY)))
        made = replace(self._corrections, mask=drawn and firmer(self.region, drawn), row=None, named=named, body=None)
        return replace(self, _bare=replace(self), _corrections=made)

    def without_shoulders(self) -> Head:
        """A new Head of the head alone, which remembers the body as it is now."""
        if not self._bare:
            return replace(self)
        named = self._corrections.named
        named = named and named.holding(named.values * (named.values != BODY))
        return replace(self, _bare=None)._corrected(self.bodiless, named=named, body=self.body)

    def without(self, *parts: str) -> Head:
        """A new Head that lacks these parts: "hair", "headwear" or "neck"."""
        if not parts:
            return replace(self)
        dropped = set(map(optional_part, parts))
        self._bundle.require_parts(self.method)
        head = self.bodiless
        going = with_specks(head, head.values & ~without_parts(head, self._evidence, dropped).values, self.frame.unit)
        region = with_pixels(self.region, going, keep=False)
        return self._corrected(region, left_out=self._corrections.left_out | dropped)

    def through(self, *points: ArrayLike) -> Head:
        """A new Head whose outline passes through these points, and those of earlier corrections."""
        return replace(self, _corrections=self._corrector.through(self.region, self._corrections, points))

    def keep(self, point: ArrayLike) -> Head:
        """A new Head that has the region at this point, such as a hat, a lock of hair or a hole."""
        return self._corrected(self._corrector.clicked(self.region, point, keep=True))

    def drop(self, point: ArrayLike) -> Head:
        """A new Head that lacks the region at this point, such as a hand or a blob of background."""
        return self._corrected(self._corrector.clicked(self.region, point, keep=False))

    def painted(self, path: ArrayLike, radius: float, *, keep: bool) -> Head:
        """A new Head with a brush stroke added to it, or taken from it. The cutout has it exactly so."""
        stroke = self._stroke(path, radius)
        strokes = overlaid(self._corrections.strokes, stroke.holding(stroke.values * (BRUSHED if keep else ERASED)))
        return self._corrected(with_pixels(self.region, stroke, keep=keep), strokes=strokes)

    def painted_as(self, path: ArrayLike, radius: float, part: int) -> Head:
        """A new Head whose pixels under a stroke are this part. They go or come back if a part is left out."""
        self._bundle.require_parts(self.method)
        if part == BODY and not self._bare:
            raise ArgumentError("only a head with shoulders has a body to paint")
        stroke, left_out = self._stroke(path, radius), self._corrections.left_out
        is_aside = np.isin(self._evidence.parts(stroke.to_picture, stroke.size), list(left_out))
        is_aside &= self._evidence.claim.within(stroke.box) > NEUTRAL
        stroke = stroke.holding(stroke.values & (self.region.within(stroke.box) | is_aside))
        named = overlaid(self._corrections.named, stroke.holding(stroke.values * np.uint8(part)))
        return self._corrected(with_pixels(self.region, stroke, keep=part not in left_out), named=named)

    def as_drawn(
        self, region: Patch, parts: Patch | None = None, body: Patch | None = None, left_out: Iterable[str] = ()
    ) -> Head:
        """A new Head with the mask, the parts and the body of an annotation, which lacks the parts `left_out`."""
        return self._corrected(region, named=parts, body=body, left_out=frozenset(map(optional_part, left_out)))

    def _corrected(self, region: Patch, **changes: Any) -> Head:
        return replace(self, _corrections=replace(self._corrections, mask=region, row=None, **changes))

    def _matted(self, settled: Sequence[Patch]) -> np.ndarray:
        make = partial(matted, self.photo, self.frame, self.region, settled)
        kind = (self.has_shoulders, self._corrections.left_out, bool(self._corrections.mask))
        return self._steady_matte(kind, self.region, make) if self._steady_matte else make()

    def _stroke(self, path: ArrayLike, radius: float) -> Patch:
        return stroke_along(np.reshape(np.array(path, np.float64), (-1, 2)), radius, self.photo.size)

    @property
    def _head_evidence(self) -> Evidence:
        return self._neighbourhood.evidence[self.frame]

    @property
    def _evidence(self) -> Evidence:
        head, named = self._head_evidence, self._corrections.named
        evidence = PersonEvidence(head, self.frame, self._bare.region) if self._bare else head
        return NamedParts(evidence, named) if named else evidence

    @property
    def _corrector(self) -> Corrector:
        cutting, knows_parts = self._bundle.settings.network_cutting, self._bundle.knows_parts(self.method)
        is_trusted, strokes = self.method == "network", self._corrections.strokes
        return Corrector(self.photo, self.frame, self._evidence, cutting, knows_parts, is_trusted, strokes)

    @property
    def _parts_left_out(self) -> frozenset[Part]:
        """Those that the bundle's annotations do not call head."""
        network = self._bundle.network
        return network.without if network and self.method == "network" else frozenset()

    @property
    def _collar(self) -> Patch | None:
        """What was taken for neck and has been corrected. It is the body's, or a gap would part head and body."""
        if not self._corrections.mask or Part.neck in self._corrections.left_out:
            return None
        found = self._found()
        is_neck = self._head_evidence.parts(found.to_picture, found.size) == Part.neck
        return found.holding(found.values & is_neck & ~self.region.within(found.box))

    def _found(self) -> Patch:
        if self._bare:
            return self._joined_to_body(self._bare)
        share = self._neighbourhood.share_of(self.frame)
        return without_parts(share, self._evidence, self._parts_left_out) if self._parts_left_out else share

    def _joined_to_body(self, bare: Head) -> Patch:
        person = self._neighbourhood.share_with_body(self.frame)
        # A head would float above its body, so the neck is back even where the bundle leaves it out.
        if left_out := self._parts_left_out - {Part.neck}:
            person = without_parts(person, self._evidence, left_out)
        if not bare._corrections.mask:
            return person
        dropped = bare._found().within(person.box) & ~bare.region.within(person.box)
        if collar := bare._collar:
            dropped &= ~collar.within(person.box)
        return firmer(person.holding(person.values & ~dropped), bare.region)
