"""`Detector.searches` as a graph, for the largest face. A face is (x, y, the x axis, centre, logit)."""

import numpy as np

from headseg_runtime.detect import detector as tuning
from headseg_runtime.detect import votes as planes
from headseg_runtime.detect.detector import Detector
from headseg_runtime.detect.votes import CELL

from .graph import FLOAT, INT, Value, ints
from .pictures import (
    Grid,
    Similarity,
    grown,
    length,
    size_of,
    warped,
)

# A graph cannot work in tiles, so it makes at most this many searches. The last sees 2,048 pixels a side.
_SEARCHES = 6
_MOST_PROPOSALS = 6
_NO_FACE = np.array([0.0, 0, 0, 0, 0, -np.inf])


def frame_of(face: Value) -> Similarity:
    return Similarity(face.part(0, 0, 2), face.part(0, 2, 4))


def largest_face(photo: Value, detector: Detector) -> Value:
    """Its axis is 0 if there is none."""
    graph, size = photo.graph, size_of(photo, 1)

    def search(number: Value, _: Value) -> tuple[Value, list[Value]]:
        first = size.total("ReduceMax") / tuning.FIRST_PIXELS
        step = (first / graph.op("Pow", 2, number)).op("Max", first.op("Min", tuning.FINEST_STEP))
        is_last = ~(step > tuning.FINEST_STEP) | (number > _SEARCHES - 1.5)
        seen = ((size / step / (2 * CELL) - 1e-4).op("Ceil").op("Max", 2)) * (2 * CELL)
        to_photo = Similarity((size - seen * step) / 2, step * [1, 0])
        votes, _ = _look(warped(photo, to_photo, seen, outside="zeros"), detector)
        logits, units = (votes.part(1, plane, plane + 1) for plane in (planes.LOGIT, planes.LOG_UNIT))
        is_large = (units.op("Exp") * CELL > tuning.SURE_UNIT) | is_last
        is_proposal = ~(logits < grown(logits, 1)) & (logits > tuning.PROPOSAL_LOGIT) & is_large
        _, cells = graph.ops("TopK", 2, is_proposal.where(units, -np.inf).shaped(-1), ints(_MOST_PROPOSALS))

        def try_one(rank: Value, best: Value) -> tuple[Value, list[Value]]:
            proposal, _ = _vote(votes, cells.op("Gather", rank.to(INT)))
            face = _confirmed(photo, _moved(proposal, to_photo), detector)
            inside = ((face.part(0, 0, 2) > 0) & (face.part(0, 0, 2) < size)).to(FLOAT).total() > 1
            wins = (face[5] > tuning.FACE_LOGIT) & inside & (frame_of(face).scale > frame_of(best).scale)
            return rank > -1, [wins.where(face, best)]

        [best] = graph.loop(is_proposal.to(FLOAT).total().op("Min", _MOST_PROPOSALS), [_NO_FACE], try_one)
        return ~(is_last | (frame_of(best).scale > 0)), [best]

    return graph.loop(_SEARCHES, [_NO_FACE], search)[0]


def _look(colors: Value, detector: Detector) -> tuple[Value, Value]:
    votes, eye_offsets = colors.graph.network(detector.net.model, colors, planes.OUTPUTS)
    if not detector.knows_pose:
        logit, tilt = votes.part(1, 0, 1) - planes.FORMAT_1_EXCESS, votes.part(1, planes.COS)
        pose = (tilt.op("Cos"), tilt.op("Sin"), tilt * 0 + 1, tilt * 0)
        votes = colors.graph.joined(logit, votes.part(1, planes.X, planes.COS), *pose, axis=1)
    return votes, eye_offsets


def _vote(votes: Value, cell: Value) -> tuple[Value, Value]:
    """The mean vote of a cell and its neighbours, and its frontality. `cell` counts row by row."""
    flat, places = votes.shaped(planes.PLANES, -1), Grid.of(size_of(votes)).points().shaped(-1, 2)
    is_near = (places - places.op("Gather", cell)).op("Abs").op("ReduceMax", axes=[1], keepdims=0) < 1.5
    weights = is_near.where(flat[planes.LOGIT].shaped(-1), -np.inf).op("Softmax")
    mean = flat @ weights
    origin = (weights @ places + mean.part(0, planes.X, planes.Y + 1)) * CELL
    direction = mean.part(0, planes.COS, planes.SIN + 1)
    axis = direction / length(direction) * mean[planes.LOG_UNIT].op("Min", 5).op("Exp") * CELL
    logit = flat[planes.LOGIT].shaped(-1).op("Gather", cell)
    return votes.graph.joined(origin, axis, mean[planes.CENTRE], logit), mean[planes.FRONTALITY].clipped(0.05, 1)


def _moved(face: Value, to_photo: Similarity) -> Value:
    frame = frame_of(face)
    return face.graph.joined(to_photo(frame.origin), frame.axis @ to_photo.matrix, face.part(0, 4))


def _confirmed(photo: Value, proposal: Value, detector: Detector) -> Value:
    graph, side = photo.graph, tuning.CLOSE_UP_PIXELS
    cells = np.arange((side // CELL) ** 2).reshape(side // CELL, -1)[tuning.CLOSE_UP_CELLS].ravel()

    def close_up(_: Value, before: Value) -> tuple[Value, list[Value]]:
        to_photo = frame_of(before).after(tuning.CLOSE_UP_TO_FACE[0, 0], tuning.CLOSE_UP_TO_FACE[:2, 2])
        votes, eye_offsets = _look(warped(photo, to_photo, graph.value([side, side]), outside="zeros"), detector)
        likeliest = graph.op("Gather", cells, votes.shaped(-1).op("Gather", cells).op("ArgMax"))
        face = _moved(_sharpened(*_vote(votes, likeliest), eye_offsets), to_photo)
        move = frame_of(face - before)
        moved = length(move.origin + move.axis / 2).op("Max", length(move.origin - move.axis / 2))
        is_settled = (face[5] > tuning.FACE_LOGIT) & (moved < tuning.SETTLED * frame_of(face).scale)
        return (face[5] > tuning.PROPOSAL_LOGIT) & ~is_settled, [face]

    return graph.loop(tuning.CLOSE_UPS, [proposal], close_up)[0]


def _sharpened(face: Value, frontality: Value, eye_offsets: Value) -> Value:
    frame = frame_of(face)
    eyes = frame.origin + frame.axis * frontality * [[-0.5], [0.5]]
    offsets = eye_offsets.op(
        "GridSample", eyes.shaped(1, 1, 2, 2) * (2 / tuning.CLOSE_UP_PIXELS) - 1, padding_mode="border"
    )
    eyes = eyes + offsets.shaped(2, 2).op("Transpose") * CELL
    origin = (frontality < planes.BOTH_EYES_SEEN).where(frame.origin, np.array([0.5, 0.5]) @ eyes)
    return face.graph.joined(
        origin, (frontality < planes.FRONTAL).where(frame.axis, np.array([-1.0, 1]) @ eyes), face.part(0, 4)
    )
