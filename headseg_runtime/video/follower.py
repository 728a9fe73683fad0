"""Every head of a clip, frame by frame: who is still there, who is hidden, who is back and who is new."""

import itertools
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..bundle.contents import Bundle
from ..detect import faces
from ..detect.detector import Detector, frames_of, is_new
from ..detect.faces import LOGIT, ORIGIN, WEAK_LOGIT, frame_of, unit_of
from ..head import Head
from ..image import geometry
from ..image.photo import Photo
from ..neighbourhood import Neighbourhood
from ..network.claims import chance_at
from .evidence import FollowedEvidence
from .following import FOLLOWED_LOGIT, Followed, followed, started
from .methods import method_named
from .searching import Lookout
from .steadying import mean_over
from .tracks import Looks, Track

# In frames: a hidden head keeps its number for two seconds of a usual clip.
LONGEST_HIDDEN = 60
# Between looks, in levels. One person stays below the first from one look to the next and across a cut to the same
# scene, and below the second in one shot.
_SAME_AT_ONCE, _SAME_IN_SHOT = 9.0, 30.0
# In units: a head comes back this near to where it was expected, plus so much for each frame, up to the last.
_NEAR, _WANDERING, _FURTHEST = 3.0, 0.4, 8.0
# Each unit from there counts as so many levels of its looks.
_LEVELS_PER_UNIT = 2.0
# From one look to the next, a head correlates better with itself than this, and two people's heads do not.
_SAME_PICTURE = 0.95
# A head goes to another track only if it is this many times as near to that one's looks.
_CLEARLY = 1.5
# In units a frame. A faster head may be turning, and then changes as much as in a cut.
_CALM = 0.15
# In units. Where someone else has suddenly been, a head is most likely still not the one from before.
_SAME_PLACE = 1.0


class _Sighting(NamedTuple):
    head: Followed
    looks: Looks | None
    """If the network has looked at this frame."""

    @classmethod
    def of(cls, head: Followed, photo: Photo) -> _Sighting:
        return cls(head, None if head.staleness else Looks.of(head, photo))


type _Present = dict[Track, _Sighting]


class Follower:
    def __init__(self, bundle: Bundle, detector: Detector, method: str) -> None:
        self._bundle, self._detector, self._method_name = bundle, detector, method
        self._method = method_named(method, bundle)
        self._tracks: list[Track] = []
        self._numbers = itertools.count(1)
        self._lookout: Lookout | None = None

    def heads_in(self, photo: Photo) -> list[Head]:
        """Those of the next frame."""
        if self._lookout is None or self._lookout.size != photo.size:
            self._lookout = Lookout(self._detector, photo.size)
        if self._lookout.is_cut_before(photo):
            for track in self._tracks:
                track.is_before_cut = True
        present = self._still_there(photo)
        present |= self._recognised(self._arrivals(photo, self._lookout, present), present)
        present = {track: now for track, now in present.items() if not _is_behind_another(now.head, present)}
        for track in self._tracks:
            if track in present:
                track.move_to(*present[track])
            else:
                track.hide()
        heads = self._heads(photo, sorted(present, key=lambda track: -unit_of(track.head.face)))
        for track in self._tracks:
            track.unseen_for = 0 if any(head.track == track.number for head in heads) else track.unseen_for + 1
        self._tracks = [track for track in self._tracks if track.unseen_for <= LONGEST_HIDDEN]
        return heads

    def _still_there(self, photo: Photo) -> _Present:
        """Where two tracks have come to one face, it goes to the one that it looks like."""
        candidates = []
        tracks = [track for track in self._tracks if not track.hidden_for and not track.is_before_cut]
        places = np.reshape([track.head.face[ORIGIN] + track.head.speed for track in tracks], (-1, 2))
        for number, track in enumerate(tracks):
            head = followed(track.head, photo, self._detector, self._method.glance, np.delete(places, number, axis=0))
            if head.is_there and (_has_face(head) or track.is_sure):
                now = _Sighting.of(head, photo)
                strangeness = now.looks.distance_to(track.looks) if now.looks else 0
                candidates.append((strangeness, track, now))
        present: _Present = {}
        for _, track, now in sorted(candidates, key=lambda candidate: candidate[0]):
            if track in present or any(_are_one(now.head, other.head) for other in present.values()):
                continue
            owner = self._owner_of(now, track, present)
            track.is_replaced = owner is track and _is_someone_else(track, now)
            present |= {} if track.is_replaced else {owner: now}
        return present

    def _owner_of(self, now: _Sighting, track: Track, present: _Present) -> Track:
        """In a crossing, a track may slide onto the other head."""
        if not (looks := now.looks) or _is_weak(now.head.face) or looks.distance_to(track.looks) < _SAME_AT_ONCE:
            return track
        free = (other for other in self._tracks if other is not track and other.is_expected and other not in present)
        near = (other for other in free if other.gap_to(now.head.face) < _NEAR)
        return min((track, *near), key=lambda one: looks.distance_to(one.looks) * (1 if one is track else _CLEARLY))

    def _arrivals(self, photo: Photo, lookout: Lookout, present: _Present) -> list[_Sighting]:
        """The heads that a search adds, the largest first."""
        known = [now.head for now in present.values()]
        missed = [track.expected for track in self._tracks if track not in present and track.is_expected]
        # A weak face may be an ear, on a head whose true face is back.
        missed += [head.face for head in known if _is_weak(head.face) and not head.staleness]
        found = lookout.newcomers(photo, _table(head.face for head in known), _table(missed))
        arrivals = (
            started(photo, face, self._method.look(photo, frame_of(face)))
            for face in sorted(found, key=unit_of, reverse=True)
            if not (_is_weak(face) and any(_covers(head, face) for head in known))
        )
        return [_Sighting.of(head, photo) for head in arrivals if head.is_there]

    def _recognised(self, arrivals: list[_Sighting], present: _Present) -> _Present:
        """Each with the track that fits it best, or else with a new one."""
        pairs = [
            (_misfit(track, present.get(track), arrival), place, track)
            for track in self._tracks
            for place, arrival in enumerate(arrivals)
        ]
        tracks: dict[int, Track] = {}
        for misfit, place, track in sorted(pairs, key=lambda pair: pair[0]):
            if misfit < np.inf and place not in tracks and track not in tracks.values():
                tracks[place] = track
        for place, (head, looks) in enumerate(arrivals):
            if looks and place not in tracks:
                tracks[place] = Track(next(self._numbers), head, looks, head.face)
                self._tracks.append(tracks[place])
        return {track: arrivals[place] for place, track in tracks.items()}

    def _heads(self, photo: Photo, tracks: list[Track]) -> list[Head]:
        bundle, method, around, heads = self._bundle, self._method_name, Neighbourhood({}), []
        for track, frame in zip(tracks, frames_of(_table(one.head.face for one in tracks), photo.size), strict=True):
            around.evidence[frame] = FollowedEvidence(photo, frame, bundle.network, track.head, track.held)
            matte = partial(track.held.matte, track.head, photo, frame)
            heads.append(Head(frame, method, photo, bundle, around, track=track.number, _steady_matte=matte))
        return [head for head in heads if head.region.values.any()]


def _table(rows: Iterable[np.ndarray]) -> np.ndarray:
    return np.vstack([faces.NONE, *rows])


def _has_face(head: Followed) -> bool:
    return bool(head.face[LOGIT] > FOLLOWED_LOGIT)


def _is_weak(face: np.ndarray) -> bool:
    return bool(face[LOGIT] < WEAK_LOGIT)


def _covers(head: Followed, face: np.ndarray) -> bool:
    return bool(chance_at(face[None, None, ORIGIN], head.seen.of_head, head.seen.to_photo) > 0.5)


def _lies_on(head: Followed, other: Followed) -> bool:
    """Whether most of its mask is the other's too."""
    own, to_other = head.key.share, geometry.inverse(other.to_photo) @ head.to_photo
    return bool(mean_over(geometry.warp(other.key.share, to_other, own.shape, outside=0), own) > 0.5)


def _are_one(head: Followed, other: Followed) -> bool:
    """Two people who face each other may have their eyes as near, but not their heads."""
    return not is_new(head.face, other.face[None]) and _lies_on(head, other)


def _is_behind_another(head: Followed, present: _Present) -> bool:
    """Whether a surer head has taken its place, so that the network takes that head for this one."""
    surer = (other for other, _ in present.values() if other.face[LOGIT] > max(head.face[LOGIT], FOLLOWED_LOGIT))
    return _is_weak(head.face) and any(_lies_on(head, other) for other in surer)


def _is_someone_else(track: Track, now: _Sighting) -> bool:
    """As after a cut that changes only the person."""
    if not now.looks or not track.last_looks or _is_weak(now.head.face) or now.head.likeness > _SAME_PICTURE:
        return False
    if geometry.length(track.head.speed) > _CALM * unit_of(track.face):
        return False
    return min(map(now.looks.distance_to, (track.last_looks, track.looks))) > _SAME_AT_ONCE


def _misfit(track: Track, now: _Sighting | None, arrival: _Sighting) -> float:
    """Infinite if the arrival cannot be this person, whose head may `now` be followed by a weak face or none."""
    assert arrival.looks
    face, strangeness = arrival.head.face, arrival.looks.distance_to(track.looks)
    gap = track.gap_to(face)
    if track.is_before_cut or (track.is_replaced and gap < _SAME_PLACE):
        is_possible = strangeness < _SAME_AT_ONCE
    elif now:
        is_possible = _is_weak(now.head.face) and _covers(now.head, face)
    else:
        reach = min(_NEAR + _WANDERING * track.hidden_for, _FURTHEST)
        is_possible = strangeness < (_SAME_IN_SHOT if gap < reach else _SAME_AT_ONCE)
    return strangeness + _LEVELS_PER_UNIT * gap if is_possible else np.inf
