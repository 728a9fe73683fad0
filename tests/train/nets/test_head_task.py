"""The head network's loss, on logits that are made from the labels and then spoilt in one way."""

import numpy as np
import pytest

from headseg_runtime.parts import Part
from tests.commands import module
from tests.london import EVERYDAY, portrait_of

torch = module("torch")

from headseg_train.nets import loop  # noqa: E402
from headseg_train.nets.head_examples import HeadExamples  # noqa: E402
from headseg_train.nets.head_task import HeadTask  # noqa: E402
from headseg_train.nets.models import HEAD, HUMAN, PARTS, PERSON, HeadNet  # noqa: E402
from headseg_train.nets.non_faces import NonFaces  # noqa: E402
from headseg_train.nets.scene import Scene  # noqa: E402

# In cells of the logits.
FACE, HAIR, BODY, UNKNOWN, WALL = (np.s_[top : top + 8, 8:24] for top in (8, 0, 16, 24, 36))


@pytest.fixture(scope="module")
def task(segmenter):
    portraits, network = list(map(portrait_of, EVERYDAY[:4])), segmenter.bundle.network
    return HeadTask(HeadExamples(portraits, []), NonFaces(portraits, []), network.prior, network.settings)


def cells(*places):
    plane = np.zeros((48, 48), np.uint8)
    for value, place in enumerate(places, 1):
        plane[place] = value
    return plane


def loss_with(task, row=HEAD, place=np.s_[:0], *, has_body=True, is_human=True):
    """Of perfect logits, but for one row that is wrong in one place."""
    parts, body, unknown = (cells(*p).repeat(2, 0).repeat(2, 1) for p in ((FACE, HAIR), (BODY,), (UNKNOWN,)))
    to_face = np.array([[0.1, 0, -3.2], [0, 0.1, -2], [0, 0, 1]])
    labels = (parts > 0) * np.uint8(255), (1 - unknown) * 255, parts
    scene = Scene(np.zeros((96, 96, 3), np.uint8), *labels, to_face, 0, body * 255 if has_body else None)
    batch = [torch.from_numpy(array)[None] for array in task._arrays(scene, np.ones((96, 96), bool), is_human=is_human)]
    truths = [cells(FACE, HAIR) > 0, *(cells(FACE, HAIR) == part for part in Part), cells(FACE, HAIR, BODY) > 0]
    logits = torch.from_numpy(np.where([*truths, np.ones((48, 48))], 9, -9)).float()
    logits[row][..., *np.index_exp[place]] *= -1
    return float(task.loss(lambda *_: logits[None], batch, 1.0))


@pytest.mark.parametrize(
    ("row", "place"), [(HEAD, HAIR), (HEAD, WALL), (PARTS, HAIR), (PERSON, BODY), (PERSON, WALL), (HUMAN, np.s_[:])]
)
def test_each_kind_of_mistake_costs(task, row, place):
    assert loss_with(task, row, place) > loss_with(task) + 0.3


def test_what_is_not_known_costs_nothing(task):
    inside = np.s_[26:30, 10:22]
    for row in (HEAD, PARTS, PERSON):
        assert loss_with(task, row, inside) == pytest.approx(loss_with(task))
    for place in (BODY, WALL):
        assert loss_with(task, PERSON, place, has_body=False) == pytest.approx(loss_with(task, has_body=False))


def test_a_non_face_must_be_vetoed(task):
    assert loss_with(task, is_human=False) > loss_with(task, HUMAN, np.s_[:], is_human=False) + 0.3


def test_the_parts_lie_where_the_head_does(task):
    """Read half a pixel off, they would overhang it on one side."""
    moments = np.zeros((2, 2))
    for seed in range(30):
        _, _, head, known, coarse, _ = task.example(np.random.default_rng(seed), 1.0)
        seen = (known == 255).reshape(96, 2, 96, 2).all(axis=(1, 3))
        halved = head.reshape(96, 2, 96, 2).mean(axis=(1, 3))
        excess = (coarse[: len(Part)].sum(axis=0) - halved) * seen
        moments += [[(excess * slope).sum(), (slope**2 * seen).sum()] for slope in np.gradient(halved)]
    assert (np.abs(moments[:, 0] / moments[:, 1]) < 0.05).all()


def test_the_score_is_the_iou_of_one_look(task, segmenter):
    assert 0.88 < task.score(HeadNet.of(segmenter.bundle.network).eval(), list(map(portrait_of, EVERYDAY))) < 0.98


class Drift:
    """Pushes one weight upwards for ever."""

    def example(self, rng, progress):
        return (np.ones((16, 1, 1), np.float32),)

    def loss(self, model, batch, progress):
        return -model(batch[0]).mean()


def test_training_keeps_the_weights_that_validate_best(tmp_path):
    model = torch.nn.Conv2d(16, 16, 1)
    torch.nn.init.zeros_(model.bias)
    schedule = loop.Schedule("", 100, 2, 0.02)
    loop.train(model, Drift(), schedule, tmp_path / "a.pt", lambda one: -abs(one.bias[0].item() - 0.5))
    assert model.bias[0].item() == pytest.approx(0.5, abs=0.05)  # the last weights have 1


@pytest.mark.parametrize("may_keep_start", [True, False])
def test_training_that_only_does_harm_can_keep_its_start(tmp_path, may_keep_start):
    model = torch.nn.Conv2d(16, 16, 1)
    torch.nn.init.zeros_(model.bias)
    schedule = loop.Schedule("", 40, 2, 0.02, may_keep_start=may_keep_start)
    run = loop.train(model, Drift(), schedule, tmp_path / "a.pt", lambda one: -one.bias[0].item())
    assert run.kept_start is may_keep_start
    assert (model.bias[0].item() == 0) is may_keep_start
