"""`NetworkEvidence` as a graph."""

import numpy as np

from headseg_runtime.image import geometry
from headseg_runtime.network import crop, evidence, head_network
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.polar import prior_image

from .finding import frame_of
from .graph import FLOAT, INT, Value, ints
from .pictures import (
    Grid,
    Similarity,
    grown,
    resized,
    sampled,
    size_of,
    warped,
)

# A graph cannot label connected pieces, so it grows the head from the nose, in blocks of this many cells.
_BLOCK = 4


def head_logits(photo: Value, face: Value, network: HeadNetwork) -> tuple[Value, Similarity]:
    """Those of head and of any parts, and the map from them to the photo."""
    graph, frame, pixels, size = photo.graph, frame_of(face), network.settings.pixels, size_of(photo, 1)
    corners = frame.inverse()(size * geometry.corners(1, 1))
    centre = graph.joined(face[4], [crop.CENTRE_Y])
    points, cells = (Grid.of(graph.value([side, side])) for side in (pixels, pixels // 2))

    def look(number: Value, *_: Value) -> tuple[Value, list[Value]]:
        span = graph.op("Gather", evidence.WIDENINGS, number.to(INT)) * network.settings.span
        low = corners.op("ReduceMin", axes=[0], keepdims=0).op("Max", centre - span / 2)
        high = corners.op("ReduceMax", axes=[0], keepdims=0).op("Min", centre + span / 2)
        side = (high - low).total("ReduceMax").op("Max", crop.NARROWEST_SPAN)
        step, corner = side / pixels, (low + high - side) / 2
        to_photo = frame.after(step, corner)
        colors, outside = (
            warped(photo, to_photo, points.size, outside="border"),
            1 - points.under(to_photo).within(size),
        )
        planes = graph.joined(colors, outside, points.scaled(step / 2, corner / 2).planes(), axis=1)

        in_face, covered = cells.scaled(2 * step, corner), cells.scaled(2).under(to_photo).within(size)
        in_prior = in_face.scaled(prior_image.PIXELS / 2 / prior_image.REACH, prior_image.PIXELS / 2)
        logits = _with_second_look(
            planes, sampled(graph.value(network.prior.image[None, None]), in_prior), covered, network
        )
        nose = in_face.scaled(1, [0.4, -0.1]).within(graph.value([0.8, 0.8]))
        is_kept = _reached_from(nose, (logits.part(1, 0, 1) > 0).to(FLOAT) * grown(covered, 2), pixels // 2)
        of_head = logits.part(1, 0, 1).op("Min", is_kept * 100 - 2)

        rim = np.pad(np.zeros((pixels // 2 - 2,) * 2), 1, constant_values=1)
        # Two cells further out.
        beyond = cells.scaled(2 + 16 / pixels, -4).under(to_photo)
        is_cut = ((of_head > 0).to(FLOAT) * rim * beyond.within(size)).total() > 0
        return is_cut, [
            graph.joined(of_head, logits.part(1, 1), axis=1),
            graph.joined(to_photo.origin, to_photo.axis * 2),
        ]

    logits, placing = graph.loop(len(evidence.WIDENINGS), [np.zeros((1, 1, 1, 1)), np.zeros(4)], look)
    return logits, frame_of(placing)


def _with_second_look(planes: Value, prior: Value, covered: Value, network: HeadNetwork) -> Value:
    graph, layer = planes.graph, network.last_layer[..., None, None]
    widths = [len(output) for output in network.net(np.zeros((crop.PLANES, 64, 64), np.float32))]

    def once(number: Value, mean: Value) -> tuple[Value, list[Value]]:
        def turned(picture: Value, signs: np.ndarray | int = 1) -> Value:
            """Mirrored in the second round."""
            backwards = (ints(-1), ints(-(2**31)), ints(3), ints(-1))
            return graph.either(
                number > 0, [FLOAT], lambda: [picture.op("Slice", *backwards) * signs], lambda: [picture]
            )[0]

        x_turned = 1 - 2 * np.eye(crop.PLANES)[4, :, None, None]
        outputs = graph.network(network.net.model, turned(planes, x_turned), head_network.OUTPUTS)
        weighed = graph.value(0)
        for features, weights in zip(outputs, np.split(layer[:, :-2], np.cumsum(widths)[:-1], axis=1), strict=True):
            weighed = weighed + resized(features.op("Conv", weights), size_of(prior), len(layer))
        logits = turned(weighed) + prior * layer[:, -2] + layer[:, -1]
        chance = logits.part(1, 0, 1).op("Sigmoid") * covered
        doubt = chance.op("Min", 1 - chance).total() / chance.total().op("Max", 1)
        return doubt > evidence.SECOND_LOOK, [(mean + logits) / (number + 1)]

    return graph.loop(2, [np.zeros((1, 1, 1, 1))], once)[0]


def _reached_from(seed: Value, mask: Value, side: int) -> Value:
    """1 on and around the pieces of `mask` that hang together with `seed`."""
    reached, blocks = (one.op("MaxPool", kernel_shape=[_BLOCK] * 2, strides=[_BLOCK] * 2) for one in (seed, mask))
    for _ in range(side // _BLOCK):
        reached = reached.op("MaxPool", kernel_shape=(3, 3), pads=[1] * 4) * blocks
    return grown(reached, 1).op("Resize", None, None, ints(1, 1, side, side), mode="nearest")
