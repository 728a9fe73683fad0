"""`matted` as a graph, and the results at the photo's size."""

import numpy as np

from headseg_runtime.matting import field
from headseg_runtime.matting import network as matting
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.parts import Part

from .finding import frame_of
from .graph import BYTE, FLOAT, Value, ints
from .pictures import (
    Grid,
    Similarity,
    as_shape,
    box_around,
    color_planes,
    enlarged,
    grown,
    halved,
    piece_of,
    resized,
    sampled,
    size_of,
    warped,
)


def results(photo: Value, face: Value, logits: Value, to_photo: Similarity, network: HeadNetwork) -> list[Value]:
    """Alpha, the parts and the box."""
    graph, frame, size = photo.graph, frame_of(face), size_of(photo, 1)
    is_claimed, places = logits.part(1, 0, 1).shaped(-1) > 0, Grid.of(size_of(logits), to_photo).planes().shaped(2, -1)
    on_head = graph.joined(places.op("Compress", is_claimed, axis=1), frame.origin.shaped(2, 1), axis=1)
    extremes = (on_head.op(kind, axes=[1]).shaped(1, 2) for kind in ("ReduceMin", "ReduceMax"))
    low, high = box_around(graph.joined(*extremes), size, field.REACH * frame.scale)
    piece, extent = piece_of(photo, low, high), high - low
    step = frame.scale / matting.UNIT_PIXELS
    seen, seen_to_photo = (extent / step / 16).op("Ceil") * 16, Similarity(low, step * [1, 0])
    cells = Grid.of(seen / 2).scaled(2).under(seen_to_photo)
    in_crop = cells.under(to_photo.inverse())
    is_in_crop = in_crop.scaled(1, 1).within(size_of(logits) + 2)
    logits = sampled(logits, in_crop)
    claimed = of_head = logits.part(1, 0, 1).op("Min", is_in_crop * 100 - 10)
    if network.without:
        kept, dropped = (_best_of(logits, parts) for parts in (set(Part) - network.without, network.without))
        of_head = claimed.op("Min", kept - dropped)

    colors, inside = warped(photo, seen_to_photo, seen, outside="border"), (of_head > 0).to(FLOAT)
    mask = (resized(of_head, seen, 1) * 4).clipped(-1, 1)
    line, _ = graph.network(matting.matting_net().model, graph.joined(colors, mask, axis=1), matting.OUTPUTS)
    offset_alone = np.eye(4)[3, :, None, None]
    if network.without:
        is_settled = grown((claimed > 0).to(FLOAT) - inside, field.SEAM) > 0
        line = is_settled.where((of_head * 2 + 0.5) * offset_alone, line)
    line = _held_to_what_is_sure(line, halved(colors), inside, cells.under(frame.inverse()), offset_alone)

    alpha = _applied(enlarged(line, 2 * step, extent), color_planes(piece)).clipped(0, 1)
    is_head = alpha > 0.5
    parts = alpha.op("Shape").op("ConstantOfShape")
    if network.knows_parts:
        likeliest = resized(logits.part(1, 1), seen, len(Part)).op("ArgMax", axis=1).to(FLOAT) + 1
        parts = is_head.to(FLOAT) * enlarged(likeliest, step, extent, "nearest")
    padding = graph.joined(as_shape(low, ()), as_shape(size - high, ()))
    whole_alpha, whole_parts = (one.op("Squeeze", ints(0, 1)).op("Pad", padding) for one in (alpha, parts.to(BYTE)))
    return [whole_alpha, whole_parts, _box_of(is_head) + graph.joined(low, low)]


def _best_of(logits: Value, parts: frozenset[Part] | set[Part]) -> Value:
    return logits.op("Gather", ints(*sorted(parts)), axis=1).op("ReduceMax", axes=[1])


def _applied(line: Value, colors: Value) -> Value:
    red, green, blue, offset = line.graph.ops("Split", 4, line, axis=1)
    terms = zip((red, green, blue), line.graph.ops("Split", 3, colors, axis=1), strict=True)
    return offset.op("Sum", *(weight * plane for weight, plane in terms))


def _held_to_what_is_sure(line: Value, colors: Value, inside: Value, in_face: Grid, offset_alone: np.ndarray) -> Value:
    alpha = _applied(line, colors)
    is_near = grown(inside, round(field.REACH * matting.UNIT_PIXELS / 2))
    is_clear = grown((alpha > field.FAINT).to(FLOAT) * is_near, 1) < 0.5
    in_oval = in_face.scaled(1, [0, -field.FACE_OVAL[0]]).scaled(1 / np.array(field.FACE_OVAL[1:])).planes()
    squares = in_oval * in_oval
    on_face = squares.part(1, 0, 1) + squares.part(1, 1) < 1
    is_opaque = (on_face & (grown(1 - inside, 2) < 0.5)) | (grown((alpha < 1 - field.FAINT).to(FLOAT), 1) < 0.5)
    return is_opaque.where(offset_alone, is_clear.where(0, line))


def _box_of(mask: Value) -> Value:
    columns, rows = (mask.to(FLOAT).op("ReduceMax", axes=[axis]).shaped(-1) for axis in (2, 3))
    ends = [line.op("ArgMax", select_last_index=last).to(FLOAT) + last for last in (0, 1) for line in (columns, rows)]
    return mask.graph.joined(*ends)
