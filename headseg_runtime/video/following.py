"""One head from one frame to the next. All of it is portable, and all that it remembers is in `Followed`.

The head is aligned with its picture at the network's last look, and its logits are carried along. The network looks
again only when the picture has changed along the head's edge in a way that the alignment does not explain.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..detect import faces
from ..detect.detector import Detector
from ..detect.faces import ACROSS, AXIS, CENTRE, LOGIT, ORIGIN, WEAK_LOGIT, frame_of
from ..image import geometry
from ..image.frame import Frame
from ..image.masks import blurred
from ..image.pyramid import Pyramid
from ..network.crop import WIDENINGS
from ..network.head_network import HeadNetwork
from ..network.looking import HeadLogits, doubt_of, look_at
from ..support.portable import array, either
from . import motion, steadying
from .motion import SIDE, Template, glimpse

# In cells of a glimpse. A smaller movement is the alignment's own noise, and the head stays exactly where it was.
_STANDING = 0.025
# A face that is being followed needs far less evidence than a new one.
FOLLOWED_LOGIT = 0.0
# In units: the detector's frame jitters by less than the first, and is taken at once from the second on.
_JITTER, _JUMP = 0.05, 0.25
# In units: only a sure face is believed this far from where the head went.
_FAR = 0.5
# A picture that correlates this well with the one before shows the same face.
_UNCHANGED = 0.97
# Without a face, the network doubts the back of a head less than this, and a wall or a shirt more.
_MOST_DOUBT = 0.2
# Without a face, a picture that correlates less with the one before shows something else.
_LEAST_LIKENESS = 0.6
# In units, of a usual head above its chin: the y of that chin, the y of its middle, and its area.
_CHIN_Y, _MIDDLE_Y, _AREA = 1.6, -0.15, 9.0
# Where the head looks as before, the last answer also adds up to this to a logit, which settles what is in doubt.
_HYSTERESIS = 1.5
_NOBODY = np.empty((0, 2))


class Key(NamedTuple):
    """What was known after the last look, on cells that move with the head."""

    logits: np.ndarray
    """The planes of head and of any parts."""
    weights: np.ndarray
    """For how many looks each logit stands."""
    picture: np.ndarray
    """A glimpse of the same square."""
    steepness: np.ndarray
    to_photo: np.ndarray
    """Where the glimpse was then."""
    share: np.ndarray
    """The mask on the glimpse's cells, blurred."""
    fine: Template
    rough: Template


class Followed(NamedTuple):
    face: np.ndarray
    """A row as in `detect.faces`, whose logit is that of the last close-up."""
    to_photo: np.ndarray
    """Places the glimpse's cells."""
    pose: np.ndarray
    """A map that all the head's motions have moved, and nothing else. Two of them give the motion between."""
    speed: np.ndarray
    """In pixels a frame."""
    likeness: Any
    """How well its picture correlates with that at the look before, up to 1."""
    noise: Any
    staleness: Any
    """0 if the network has looked at this frame. At 1 it looks again."""
    looks: Any
    is_there: Any
    """If not, the rest means nothing, and the head must be searched for."""
    key: Key

    @property
    def seen(self) -> HeadLogits:
        logits = self.key.logits
        return HeadLogits(logits[0], logits[1:], self.to_photo @ geometry.scaling(SIDE / logits.shape[-1]))


# Gives one more opinion on a head with this frame, as `glance` does.
type Glance = Callable[[Pyramid, Frame, Followed], HeadLogits]


def started(photo: Pyramid, face: np.ndarray, seen: HeadLogits) -> Followed:
    """From a face that a search has found, and what `look_at` has seen there."""
    logits, to_photo = _planes(seen), _glimpse_to_photo(seen)
    return Followed(
        face=face,
        to_photo=to_photo,
        pose=frame_of(face).to_photo,
        speed=np.zeros(2),
        likeness=1.0,
        noise=steadying.USUAL_NOISE,
        staleness=0.0,
        looks=1.0,
        is_there=(seen.of_head > 0).any(),
        # A still takes second opinions, so its answer counts double.
        key=_key(photo, to_photo, logits, logits[0] * 0 + 2),
    )


def followed(
    before: Followed, photo: Pyramid, detector: Detector, look: Glance, others: np.ndarray = _NOBODY
) -> Followed:
    """The head in the next frame. `others` (n, 2) are the places of other people's faces."""
    key = before.key
    to_photo, picture, likeness = motion.aligned(photo, before.to_photo, before.speed, key.fine, key.rough)
    to_photo = np.where(motion.travel(before.to_photo, to_photo) < _STANDING, before.to_photo, to_photo)
    step = to_photo @ geometry.inverse(before.to_photo)
    face, pose = faces.moved(before.face, step), step @ before.pose

    differs = steadying.difference(key.picture, picture)
    noise = steadying.noise_after(before.noise, differs, key.share, key.steepness)
    moved = steadying.movement(differs, noise, key.steepness)
    staleness = before.staleness + steadying.ageing(moved, key.share)

    carried = before._replace(
        face=face, to_photo=to_photo, pose=pose, likeness=likeness, noise=noise, staleness=staleness
    )
    now = either(staleness < 1, lambda: carried, lambda: _looked_at(carried, photo, detector, look, moved, others))
    is_there = now.is_there & geometry.is_inside(now.face[ORIGIN], photo.size)
    return now._replace(speed=now.face[ORIGIN] - before.face[ORIGIN], is_there=is_there)


def glance(network: HeadNetwork, photo: Pyramid, frame: Frame, head: Followed) -> HeadLogits:
    """One look, where a still may get several. Every other one is in the mirror, so time gives second opinions."""
    view, spans = array((network.settings.pixels, head.looks % 2)), network.settings.span * np.array(WIDENINGS)
    places = geometry.pixel_centres(frame.from_photo @ head.to_photo, (SIDE, SIDE))
    # A crop that would cut the head is not tried first. Its middle lies a little below the eyes.
    offsets = np.maximum(np.abs(places[0] - frame.centre), np.abs(places[1] - 0.35))
    reach = (offsets * (head.key.share > 0.5)).max()
    narrowest = np.where(spans / 2 >= reach, np.array(WIDENINGS), WIDENINGS[-1]).min()
    return look_at(photo, frame, network, view[None], np.minimum(narrowest * np.array(WIDENINGS), WIDENINGS[-1]))


def _looked_at(
    head: Followed, photo: Pyramid, detector: Detector, look: Glance, moved: np.ndarray, others: np.ndarray
) -> Followed:
    likeness = head.likeness
    # A sure face that has hardly changed can do without every other close-up.
    is_known = (likeness > _UNCHANGED) & (head.face[LOGIT] >= WEAK_LOGIT) & (head.looks % 2 > 0)
    found = either(is_known, lambda: head.face, lambda: detector.settled(photo, head.face))
    has_face = _is_own(found, head, others)
    face = either(has_face, lambda: _towards(head.face, found), lambda: _on_mask(head))
    face = np.concatenate([face[:LOGIT], np.where(has_face, found[LOGIT:], np.minimum(found[LOGIT:], FOLLOWED_LOGIT))])
    # Without a logit, the face is not vetoed: it passed that test when it was found.
    seen = look(photo, replace(frame_of(face), logit=None), head)

    key = _key(photo, _glimpse_to_photo(seen), *_blended(head, seen, moved))
    is_alike = (likeness > _LEAST_LIKENESS) & (doubt_of(seen.of_head) < _MOST_DOUBT)
    is_there = (has_face | is_alike) & (seen.of_head > 0).any() & (key.logits[0] > 0).any()
    # Where the alignment has failed, the detector knows the motion better.
    jump = frame_of(face).to_photo @ frame_of(head.face).from_photo
    pose = np.where(likeness > _LEAST_LIKENESS, head.pose, jump @ head.pose)
    return head._replace(
        face=face, to_photo=key.to_photo, pose=pose, staleness=0.0, looks=head.looks + 1, is_there=is_there, key=key
    )


def _blended(head: Followed, seen: HeadLogits, moved: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logits that were held and those that are `seen`, on the new cells; and their weights."""
    new, to_held = _planes(seen), geometry.inverse(head.seen.to_photo) @ seen.to_photo
    size = new.shape[:0:-1]
    held = np.stack([geometry.warp(head.key.logits[plane], to_held, size) for plane in range(len(new))])
    # What lies outside the head, both before and now, may move as it likes.
    either_head = geometry.resized(((held[0] > 0) | (new[0] > 0))[None].astype(np.float32), (SIDE, SIDE))[0]
    moved = geometry.warp(moved, geometry.inverse(head.to_photo) @ _glimpse_to_photo(seen), (SIDE, SIDE))
    moved = geometry.resized(steadying.on_head(moved, either_head)[None], size)[0]
    travel = motion.travel(head.key.to_photo, head.to_photo)
    weights = steadying.weights_after(geometry.warp(head.key.weights, to_held, size), moved, travel)
    leaning = np.clip(held / 3, -_HYSTERESIS, _HYSTERESIS) * ((1 - moved) / weights)
    return steadying.steadied(held, new + leaning, weights), weights


def _is_own(found: np.ndarray, head: Followed, others: np.ndarray) -> Any:
    """Whether a close-up shows this head's face, and not an ear, a curl or a neighbour."""
    is_near = faces.shift_between(head.face, found) < _FAR
    # A sure face that the alignment has carried well cannot be far.
    may_jump = (found[LOGIT] >= WEAK_LOGIT) & ((head.likeness < _UNCHANGED) | (head.face[LOGIT] < WEAK_LOGIT))
    is_nearest = (geometry.length(others - found[ORIGIN]) > geometry.length(head.face[ORIGIN] - found[ORIGIN])).all()
    return (found[LOGIT] > FOLLOWED_LOGIT) & (is_near | may_jump) & is_nearest


def _towards(carried: np.ndarray, found: np.ndarray) -> np.ndarray:
    """The alignment is steady but drifts, and the detector is true but jitters."""
    share = np.clip((faces.shift_between(carried, found) - _JITTER) / (_JUMP - _JITTER), 0.2, 1)
    return carried + (found - carried) * share


def _on_mask(head: Followed) -> np.ndarray:
    """Without a face to go by, the frame is drawn towards where a usual head with this mask would have it."""
    face, to_face = head.face, frame_of(head.face).from_photo @ head.to_photo
    x, y = geometry.pixel_centres(to_face, (SIDE, SIDE))
    skull, cell = head.key.share * (y < _CHIN_Y), geometry.scale_of(to_face)
    offset = array((steadying.mean_over(x, skull), steadying.mean_over(y, skull) - _MIDDLE_Y))
    # The scale follows far more slowly, since much hair or a hand makes any head's area unusual.
    growth = 1 + 0.02 * np.clip(np.log(skull.sum() * cell * cell / _AREA + 1e-6), -1, 1)
    origin = geometry.transform(frame_of(face).to_photo, 0.3 * offset)
    centre = face[CENTRE:LOGIT] * 0.7
    usual = np.concatenate([origin, face[AXIS] * growth, face[ACROSS] * growth, centre, face[LOGIT:]])
    # A head that looks as it did has not turned, and the alignment has its frame right.
    return face + (usual - face) * np.clip((1 - head.likeness) / (1 - _UNCHANGED), 0, 1)


def _key(photo: Pyramid, to_photo: np.ndarray, logits: np.ndarray, weights: np.ndarray) -> Key:
    share = blurred(geometry.resized((logits[:1] > 0).astype(np.float32), (SIDE, SIDE))[0])
    picture, half = glimpse(photo, to_photo), SIDE // 2
    rough = motion.template_of(glimpse(photo, to_photo, half), geometry.resized(share[None], (half, half))[0])
    return Key(
        logits,
        weights,
        picture,
        steadying.steepness(picture),
        to_photo,
        share,
        motion.template_of(picture, share),
        rough,
    )


def _planes(seen: HeadLogits) -> np.ndarray:
    return np.concatenate([seen.of_head[None], seen.of_parts]).astype(np.float32)


def _glimpse_to_photo(seen: HeadLogits) -> np.ndarray:
    return seen.to_photo @ geometry.scaling(seen.of_head.shape[-1] / SIDE)
