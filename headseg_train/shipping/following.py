"""The steps by which the npm package follows one head. What is remembered between frames goes out and comes back in."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from headseg_runtime.composing.options import Plan
from headseg_runtime.detect.detector import Detector
from headseg_runtime.detect.faces import LOGIT
from headseg_runtime.image import geometry
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.video.following import FOLLOWED_LOGIT, Followed, followed, glance, started

from .heads import BEYOND, Heads, box_of_cells
from .pipeline import eyes_of, score_of
from .recording.control import as_tensors, mapped
from .recording.recorder import Input
from .recording.tensor import Tensor, number
from .steps import Named, Step, heads_in, matte_in, photo_in

# WebAssembly is several times as slow as native code, so a followed head is matted at 48 pixels to the unit.
_COARSENESS = 4 / 3
# For the same reason, the network rests for so many frames after a look, unless its answer gets this much staler.
_REST, _PATIENCE = 4, 5.0
# The share of the way to its aim that a view glides in a frame, and how much more for each picture's size that it lags.
_GLIDE, _HASTE = 0.15, 8.0


class Following:
    def __init__(self, detector: Detector, network: HeadNetwork) -> None:
        self._detector, self._network = detector, network
        self.inputs = dict.fromkeys(("pose", "earlier_pose", "shown_to_photo"), Input(np.float32, (3, 3)))
        self.inputs["rested"] = Input(np.float32, ())
        """Those of the memory are added when `start` is recorded, so that must come first."""
        self._names: Any = None

    def by_name(self) -> dict[str, Step]:
        steps: dict[str, Callable[[Named], Named]] = {
            "start": self.start,
            "follow": self.follow,
            "carry": _carry,
            "glide": _glide,
        }
        if self._network.person_row is not None:
            steps |= {"carry_shoulders": _carry, "carry_bodies": _carry_bodies}
        return steps

    def start(self, given: Named) -> Named:
        heads, index = heads_in(given), given["number"][0]
        # Without what falls to its neighbours, which are not followed.
        seen = heads.seen(index)._replace(of_head=heads.own(index))
        head = as_tensors(started(photo_in(given), heads.faces[index], seen))

        def named(part: Tensor) -> str:
            name = f"memory_{len(self.inputs)}"
            self.inputs[name] = Input(part.dtype, ["any" if length is None else length for length in part.dims])
            return name

        self._names = mapped(named, head)
        return self._told(head, given) | {"rested": 0}

    def follow(self, given: Named) -> Named:
        before = mapped(given.__getitem__, self._names)
        patience = np.where(given["rested"] < _REST, _PATIENCE, 0)
        before = before._replace(staleness=before.staleness - patience)
        head = followed(before, photo_in(given), self._detector, partial(glance, self._network))
        is_fresh = head.looks > before.looks
        head = head._replace(staleness=np.where(is_fresh, 0, head.staleness + patience))
        return self._told(head, given) | {"rested": np.where(is_fresh, 0, given["rested"] + 1)}

    def _told(self, head: Followed, given: Named) -> Named:
        names, parts, size = list[str](), list[Any](), given["photo_size"]
        mapped(names.append, self._names)
        mapped(parts.append, head)
        of_head, _, to_photo = head.seen
        logits, shares = head.key.logits, np.stack([of_head, of_head * 0 + BEYOND])
        tables = Heads(head.face[None], logits[None], to_photo[None], shares[None])
        return {
            **dict(zip(names, parts, strict=True)),
            **tables._asdict(),
            "coarseness": np.array([_COARSENESS]),
            "pose": head.pose,
            "is_there": number(head.is_there),
            "has_face": number(head.face[LOGIT] > FOLLOWED_LOGIT),
            "is_fresh": number(head.staleness == 0),
            "box": np.clip(np.rint(box_of_cells(of_head > 0, to_photo)), 0, size),
            "eyes": eyes_of(head.face, size),
            "score": score_of(head.face),
        }


def _carry(given: Named) -> Named:
    return matte_in(given).moved(_motion(given), given["photo_size"])._asdict()


def _carry_bodies(given: Named) -> Named:
    return {"body_to_photo": _motion(given) @ given["body_to_photo"]}


def _glide(given: Named) -> Named:
    """The last look's placement goes along with the head, and what was shown eases towards that."""
    plan, shown, size = Plan(*given["plan"]), given["shown_to_photo"], given["result_size"]
    is_cropped = (plan.width == 0) & ((plan.crop > 0) | (plan.round > 0))
    shift = (given["pose"] - given["earlier_pose"])[:2, 2] * (is_cropped | (plan.width > 0))
    aim = geometry.scaling(1, np.where(is_cropped, np.rint(shift), shift)) @ given["result_to_photo"]
    lag = geometry.length(geometry.transform(aim - shown, geometry.corners(*size))).max()
    # A crop changes its size from look to look, so it cannot be eased.
    share = np.minimum(_GLIDE + _HASTE * lag / (geometry.scale_of(aim) * size.min()) + is_cropped, 1)
    return {"result_to_photo": shown + (aim - shown) * share}


def _motion(given: Named) -> Any:
    return given["pose"] @ geometry.inverse(given["earlier_pose"])
