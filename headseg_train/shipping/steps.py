"""The graphs that a package runs one after the other. Each is loaded when it is first needed.

A step takes some of `inputs_of` by name, and gives more of them. A name that ends in `_shoulders` is the same step for
a head with its body.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from headseg_runtime.bundle.contents import Bundle
from headseg_runtime.composing.options import Plan
from headseg_runtime.composing.painting import finished, foreground
from headseg_runtime.composing.placement import Placement
from headseg_runtime.composing.placing import Placer
from headseg_runtime.confidence import confidence_from, doubt_from
from headseg_runtime.flags import flags_held, is_clipped
from headseg_runtime.image import geometry
from headseg_runtime.image.patch import tight_corners
from headseg_runtime.image.pixels import alpha_plane
from headseg_runtime.network.claims import chance_at
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.parts import Part
from headseg_runtime.support.onnx_net import OnnxNet
from headseg_runtime.support.portable import either

from .bodies import Bodies, bodies_of
from .heads import Heads, found_heads, nearest_to
from .pasting import Matte, Tiles
from .pipeline import eyes_of, parts_of, score_of
from .recording.photo import RecordedPhoto
from .recording.pictures import looked_up
from .recording.pixels import without_alpha
from .recording.recorder import Input
from .recording.tensor import number
from .subject import Subject

type Named = dict[str, Any]
type Step = Callable[[Named], Named]


def inputs_of(network: HeadNetwork, step: str) -> dict[str, Input]:
    cells, photo = (network.settings.pixels // 2,) * 2, Input(np.uint8, ("height", "width", 4))
    numbers: dict[str, tuple[int | str, ...]] = {
        "photo_size": (2,),
        "is_translucent": (1,),
        "coarseness": (1,),
        "every": (1,),
        "near": ("points", 2),
        "faces": ("heads", 8),
        "logits": ("heads", len(network.last_layer), *cells),
        "to_photo": ("heads", 3, 3),
        "shares": ("heads", 2, *cells),
        "body_logits": ("heads", 3, "body_cells", "body_cells"),
        "body_to_photo": ("heads", 3, 3),
        "number": (1,),
        "without": (len(Part),),
        "matte_planes": (9 + step.endswith("_shoulders"), "rows", "columns"),
        "matte_corners": (2, 2),
        "matte_cell": (1,),
        "plan": (len(Plan._fields),),
        "result_to_photo": (3, 3),
        "result_size": (2,),
    }
    # The image decides the alpha, and what is shown may give the colours. The person is the cutout with shoulders.
    pictures = dict.fromkeys(("image", "shown", "rgba", "person"), photo)
    backdrop = Input(np.uint8, ("backdrop_height", "backdrop_width", 4))
    return pictures | {"backdrop": backdrop} | {name: Input(np.float32, shape) for name, shape in numbers.items()}


@dataclass(frozen=True)
class Steps:
    bundle: Bundle
    network: HeadNetwork
    matting: OnnxNet

    def by_name(self) -> dict[str, Step]:
        steps: dict[str, Step] = {"find": self.find, "judge": self.judge, "planes": self.planes}
        kinds: dict[str, Callable[..., Named]] = {"matte": self.matte, "paste": self.paste, "place": self.place}
        kinds |= {"paint": self.paint, "blur": partial(self.paint, is_blur=True)}
        kinds |= {"paste_shown": partial(self.paste, is_shown=True)}
        steps |= {name: partial(step, shoulders=False) for name, step in kinds.items()}
        if self.bundle.knows_body():
            steps["bodies"] = lambda given: bodies_of(photo_in(given), heads_in(given), self.network)._asdict()
            steps |= {f"{name}_shoulders": partial(step, shoulders=True) for name, step in kinds.items()}
        return steps

    def find(self, given: Named) -> Named:
        """`chosen` has the numbers of every head, of the one near a point if one is given, or of the largest."""
        assert self.bundle.detector
        photo, near, every = photo_in(given), given["near"], given["every"] > 0
        is_near = near.shape[0] > 0
        around = np.concatenate([near, near, geometry.corners(*photo.size)[::2]])[:2].reshape(2, 2)
        heads = found_heads(photo, self.bundle.detector, self.network, every[0] | is_near, around)
        chosen = either(is_near, lambda: nearest_to(heads, near[0]), lambda: heads.numbers[(heads.numbers < 1) | every])
        return heads._asdict() | {"chosen": chosen}

    def judge(self, given: Named) -> Named:
        subject, heads, index = self.subject(given, shoulders=False, whole=True), heads_in(given), given["number"][0]
        frame, size, (of_head, _, to_photo) = subject.frame, subject.photo.size, heads.seen(index)
        chances = partial(chance_at, logits=of_head, to_photo=to_photo)
        parts_from: Any = subject if self.network.knows_parts else None
        shapes, region = self.bundle.polar.shapes, subject.region
        confidence = confidence_from(lambda grid: looked_up(of_head, to_photo, grid) > 0, chances, size, frame, shapes)
        doubt = doubt_from(lambda *on: chances(geometry.pixel_grid(*on)), parts_from and subject.parts, size, frame)
        flags = flags_held(frame, doubt, confidence, is_clipped=is_clipped(region, frame, size, parts_from))  # type: ignore[arg-type]
        face = heads.faces[index]
        found = {"box": subject.box, "eyes": eyes_of(face, size), "score": score_of(face), "confidence": confidence}
        return found | {"flags": number(list(flags.values()))}

    def matte(self, given: Named, *, shoulders: bool) -> Named:
        return self.subject(given, shoulders=shoulders).matte(self.matting)._asdict()

    def paste(self, given: Named, *, shoulders: bool, is_shown: bool = False) -> Named:
        tiles = Tiles(matte_in(given), photo_in(given), given["is_translucent"] > 0)
        return tiles.recipe(given["shown"] if is_shown else None)

    def planes(self, given: Named) -> Named:
        """As the outputs of the ONNX file, from the plain cutout."""
        alpha, score = alpha_plane(given["rgba"]), score_of(given["faces"][given["number"]])
        parts = parts_of(self.subject(given, shoulders=False, whole=True), alpha > 127)
        return {"alpha": number(alpha) / 255, "parts": parts, "box": tight_corners(alpha > 127), "score": score}

    def place(self, given: Named, *, shoulders: bool) -> Named:
        subject: Any = self.subject(given, shoulders=shoulders)
        return dict(
            zip(("result_to_photo", "result_size"), Placer(subject, Plan(*given["plan"])).chosen(), strict=True)
        )

    def paint(self, given: Named, *, shoulders: bool, is_blur: bool = False) -> Named:
        subject: Any = self.subject(given, shoulders=shoulders)
        if is_blur and self.bundle.knows_body():
            subject.person = self.subject(given, shoulders=True)
            subject.person.rgba = given["person"]
        subject.photo = RecordedPhoto(without_alpha(given["image"]), given["photo_size"])
        placement, plan = Placement(given["result_to_photo"], given["result_size"]), Plan(*given["plan"])
        kind = {"has_backdrop": is_blur or given["backdrop"].shape[0] > 0, "is_blur": is_blur}
        placed, bordered = foreground(subject, placement, plan)
        return {"picture": finished(subject, placement, plan, placed, bordered, given["backdrop"], **kind)}

    def subject(self, given: Named, *, shoulders: bool, whole: bool = False) -> Subject:
        bodies = Bodies(*(given[name] for name in Bodies._fields)) if shoulders else None
        without = None if whole else given["without"]
        subject = Subject(
            photo_in(given), heads_in(given), given["number"][0], self.network, without, bodies, given["coarseness"][0]
        )
        subject.rgba = given["rgba"]
        return subject


def photo_in(given: Named) -> Any:
    return RecordedPhoto(given["image"], given["photo_size"])


def heads_in(given: Named) -> Heads:
    return Heads(*(given[name] for name in Heads._fields))


def matte_in(given: Named) -> Matte:
    return Matte(*(given[name] for name in Matte._fields))
