from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from skimage import data

from headseg_runtime import Segmenter
from headseg_runtime.image import geometry
from headseg_runtime.image.patch import Patch
from headseg_runtime.matting import field
from headseg_runtime.network import looking
from headseg_runtime.support.onnx_net import load_session
from headseg_train.shipping import subject
from headseg_train.shipping.recording.tensor import STAND_INS
from headseg_train.shipping.single_file import SAMPLES, single_file
from tests.commands import ROOT, train
from tests.drawn import iou
from tests.london import FOUR, FRONT, SINGLES, TWO, copy_annotated, labelled

CHANGES = {
    "plain": lambda rgb: rgb,
    "large": lambda rgb: cv2.resize(rgb, None, fx=7, fy=7),
    "tiny": lambda rgb: cv2.resize(rgb, (90, 90), interpolation=cv2.INTER_AREA),
    "tilted and wide": lambda rgb: geometry.warp(
        rgb, geometry.similarity((0.8, 0.6), (-100, -270)), (801, 333), outside=90
    ),
}


@pytest.fixture(scope="module")
def default_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("graph") / "heads.onnx"
    train("export", "default", file)
    return file


@pytest.fixture(scope="module")
def session(default_file):
    return load_session(default_file.read_bytes())


def agreement(session, segmenter, photos):
    return np.mean(
        [iou(session.run(["alpha"], {"image": rgb})[0] > 0.5, segmenter.segment(rgb).alpha > 0.5) for rgb in photos]
    )


def test_it_is_small_and_standard_and_says_what_it_is(default_file, segmenter):
    model = onnx.load(default_file)
    onnx.checker.check_model(model, full_check=True)
    assert default_file.stat().st_size < 8_000_000
    assert [opset.domain for opset in model.opset_import] == [""]
    facts = {entry.key: entry.value for entry in model.metadata_props}
    assert facts["digest"] == segmenter.bundle.digest and "FairFace" in facts["credits"] and "MIT" in facts["licences"]


@pytest.mark.parametrize("change", CHANGES)
def test_it_agrees_with_the_runtime(session, segmenter, change):
    assert agreement(session, segmenter, [CHANGES[change](labelled(photo)[0]) for photo in SINGLES[::2]]) > 0.985


@pytest.fixture(scope="module")
def light_session(segmenter):
    return load_session(single_file(segmenter.bundle, light=True))


@pytest.mark.parametrize("change", CHANGES)
def test_it_agrees_with_the_light_matte_too(light_session, segmenter, change):
    photos = [CHANGES[change](labelled(photo)[0]) for photo in SINGLES[::2]]
    assert agreement(light_session, segmenter, photos) > 0.985


def test_its_outputs_for_the_largest_head(session, segmenter):
    alpha, parts, box, score = session.run(["alpha", "parts", "box", "score"], {"image": labelled(TWO)[0]})
    head = segmenter.segment(TWO)
    assert (alpha.dtype, alpha.shape, parts.dtype) == (np.float32, (288, 480), np.uint8)
    assert (alpha.min(), alpha.max()) == (0, 1) and 0.9 < score[0] <= 1
    assert all(iou(parts == part, head.parts == part) > 0.85 for part in (1, 2, 4))
    assert np.allclose(box, head.box, atol=4)


@pytest.mark.parametrize("every", [False, True])
def test_its_outputs_for_every_head(session, segmenter, every):
    given = {"image": labelled(FOUR)[0]} | ({"every_head": np.array([True])} if every else {})
    alpha, _, box, score, alphas, boxes, scores, eyes = session.run(None, given)
    heads = segmenter.segment_all(FOUR) if every else [segmenter.segment(FOUR)]
    assert len(heads) == (4 if every else 1) and [one.name for one in session.get_inputs()] == ["image"]
    assert all(iou(found > 127, head.alpha > 0.5) > 0.97 for found, head in zip(alphas, heads, strict=True))
    assert np.allclose(eyes, [head.eyes for head in heads], atol=1)
    assert np.array_equal(boxes, [Patch(0, 0, found > 127).tight_box for found in alphas])
    assert np.allclose(scores, [head.score for head in heads], atol=0.01)
    assert np.allclose(alpha * 255, alphas[0]) and (*box, *score) == (*boxes[0], scores[0])


@pytest.mark.parametrize(
    "photo", [data.coffee(), np.zeros((1, 1, 3), np.uint8), np.zeros((3, 900, 3), np.uint8)], ids=["cup", "dot", "line"]
)
def test_no_face_gives_zeros(session, photo):
    outputs = session.run(None, {"image": photo})
    assert outputs[0].shape == photo.shape[:2]
    assert not any(output.any() for output in outputs)


@pytest.mark.parametrize(
    "base", ["default", ROOT / "tests/released/format-1-networks.zip"], ids=["default", "format 1"]
)
def test_an_adapted_bundle(base):
    frontal = [photo for photo in SINGLES if "profile" not in photo.name]
    copy_annotated(frontal, "annotations", without=["neck"], rename={"face": "head", "hair": "head"})
    train("build", "--base", base)
    train("export", "latest", "heads.onnx")
    session = load_session(Path("heads.onnx").read_bytes())
    assert agreement(session, Segmenter.load("latest"), [labelled(photo)[0] for photo in frontal[1:8]]) > 0.985
    rgb, [truth] = labelled(FRONT)
    assert session.run(["alpha"], {"image": rgb})[0][truth.parts == 4].mean() < 0.15


def test_a_graph_that_disagrees_is_not_written(monkeypatch):
    monkeypatch.setattr(subject, "_EDGE_LOGIT", -1)
    assert "agrees with headseg at an IoU of only" in train("export", "default", "heads.onnx", status=2)
    assert not Path("heads.onnx").exists()


def test_a_graph_that_is_wrong_only_for_groups_is_not_written(monkeypatch):
    sorting = STAND_INS[np.argsort]
    monkeypatch.setitem(STAND_INS, np.argsort, lambda values: sorting(-values))
    assert "built-in group picture" in " ".join(train("export", "default", "heads.onnx", status=2).split())


def test_the_built_in_pictures_show_what_they_are_named_for(segmenter):
    heads = {sample.stem: segmenter.segment_all(sample) for sample in SAMPLES}
    assert {name: len(found) for name, found in heads.items()} == {"portrait": 1, "group": 2, "profile": 1, "empty": 0}
    assert heads["profile"][0].frame.frontality < 0.5 < heads["portrait"][0].frame.frontality


def test_a_bundle_that_cannot_be_a_graph_says_why(color_bundle):
    for command in (("export", color_bundle, "heads.onnx"), ("package", color_bundle, "--npm")):
        assert "it has no network" in train(*command, status=2)
    assert "It cannot work alone" in train("package", color_bundle, "--version", "1")


def test_it_follows_a_change_to_the_runtime(segmenter, monkeypatch):
    rgb = labelled(FRONT)[0]
    usual = segmenter.segment(rgb).alpha > 0.5
    below_the_mouth = np.float32(30) * (np.arange(96) > 60)[:, None]
    monkeypatch.setattr(looking, "tidied", lambda logits, *_: logits - below_the_mouth)
    [alpha] = load_session(single_file(segmenter.bundle)).run(["alpha"], {"image": rgb})
    assert iou(alpha > 0.5, usual) < 0.97 < iou(alpha > 0.5, segmenter.segment(rgb).alpha > 0.5)


def test_a_neighbour_keeps_its_pixels(session, segmenter):
    front, other = (labelled(photo) for photo in (SINGLES[0], SINGLES[6]))
    rgb = np.pad(front[0], [(0, 0), (0, 120), (0, 0)], mode="edge")
    smaller, mask = (cv2.resize(one, (220, 220)) for one in (other[0], other[1][0].mask.view(np.uint8)))
    cv2.copyTo(smaller, mask, rgb[20:240, 75:295])
    largest, neighbour = segmenter.segment_all(rgb)
    alpha = session.run(["alpha"], {"image": rgb})[0]
    # The network is in doubt along the seam. By itself, it gives the larger head 30% of the other.
    assert iou(alpha > 0.5, largest.alpha > 0.5) > 0.96
    assert alpha[neighbour.mask].mean() < 0.01


def test_a_small_face_in_a_large_photo(session, segmenter):
    rgb = cv2.resize(data.rocket(), (3000, 2000))
    rgb[1500:1600, 2200:2300] = cv2.resize(labelled(FRONT)[0], (100, 100), interpolation=cv2.INTER_AREA)
    assert agreement(session, segmenter, [rgb]) > 0.97


def test_a_matte_without_any_edge(segmenter, monkeypatch):
    monkeypatch.setattr(field, "_FAINT", 1000)
    monkeypatch.setattr(field, "_REACH", 9)
    session = load_session(single_file(segmenter.bundle, with_colors=True))
    assert session.run(["alpha"], {"image": labelled(FRONT)[0]})[0].min() == 1


def test_the_packages_graph_takes_the_background_out_of_soft_pixels(segmenter):
    rgb, [truth] = labelled(FRONT)
    cover = cv2.blur(truth.mask.astype(np.float32), (3, 3))[..., None]
    rgb = cv2.resize((cover * rgb + (1 - cover) * (0, 255, 0)).astype(np.uint8), None, fx=2, fy=2)
    session = load_session(single_file(segmenter.bundle, with_colors=True))
    alpha, colors = session.run(["alpha", "colors"], {"image": rgb})
    soft, expected = (alpha > 0.2) & (alpha < 0.8), segmenter.segment(rgb).rgba[..., :3].astype(int)
    assert np.abs(colors - expected)[soft].mean() < np.abs(rgb - expected)[soft].mean() / 2
    assert np.array_equal(colors[alpha == 1], rgb[alpha == 1])
