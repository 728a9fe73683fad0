import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image
from skimage import data

from headseg_runtime import Segmenter
from headseg_runtime.image.frame import Frame
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.network.crop import Crop
from headseg_runtime.support.onnx_net import OnnxNet
from tests.commands import ROOT, module, train
from tests.drawn import astronaut_variant, draw_portrait, iou
from tests.london import FRONT, SINGLES, copy_annotated, labelled

MOUTH = 150


@pytest.fixture
def walls():
    Path("walls").mkdir()
    Image.fromarray(data.coffee()).save("walls/a.jpg")


@pytest.mark.parametrize(
    ("name", "planes"), [("HeadFeatures", 6), ("DetectorNet", 3), ("MatteNet", 4), ("ClickNet", 8)]
)
def test_the_onnx_computes_what_torch_does(name, planes):
    torch = module("torch")
    from headseg_train.nets import models
    from headseg_train.nets.onnx_io import to_onnx

    torch.manual_seed(0)
    model, inputs = getattr(models, name)(), torch.randn(2, planes, 64, 96)
    for _ in range(30):  # which settles the batch statistics
        model(inputs)
    expected = model.eval()(inputs[:1])
    outputs = tuple(f"output{number}" for number in range(len(expected)))
    written = to_onnx(model, planes, outputs)
    onnx.checker.check_model(written)
    for found, wanted in zip(OnnxNet(written, name, outputs)(inputs[0].numpy()), expected, strict=True):
        assert np.abs(found - wanted[0].detach().numpy()).mean() < 0.02 * found.std()


@pytest.mark.parametrize("ref", ["default", ROOT / "tests/released/format-1-networks.zip"], ids=["default", "format 1"])
def test_a_bundles_network_comes_back_to_torch(ref):
    torch = module("torch")
    from headseg_train.nets.models import HeadNet
    from headseg_train.nets.onnx_io import from_onnx, to_onnx

    network, portrait = Segmenter.load(ref).bundle.network, astronaut_variant(0)
    model = HeadNet(from_onnx(network.net.model), network.last_layer).eval()
    crop = Crop(Pyramid(portrait.rgb), Frame.of(portrait.eyes), network.settings.span, network.settings.pixels)
    expected = model(
        torch.tensor(crop.planes)[None], torch.tensor(network.prior_logits(crop.to_face, network.settings.pixels))[None]
    )[0]
    assert np.allclose(network.logits(crop.planes, crop.to_face), expected.detach().numpy(), atol=0.01)
    written = OnnxNet(to_onnx(model.features, 6, ("fine", "coarse", "deep")), "network", ("fine",))
    assert np.array_equal(written(crop.planes)[0], network.net(crop.planes)[0])


def test_the_mirrored_look_is_that_at_the_mirrored_photo(segmenter):
    network, portrait = segmenter.bundle.network, astronaut_variant(0)
    crop = Crop(Pyramid(portrait.rgb), Frame.of(portrait.eyes), 5, network.settings.pixels)
    flipped = Crop(
        Pyramid(portrait.rgb[:, ::-1].copy()), Frame.of(portrait.eyes * (-1, 1) + (256, 0)), 5, network.settings.pixels
    )
    expected = network.logits(flipped.planes, flipped.to_face)[..., ::-1]
    mirrored, plain = (
        np.abs(network.logits(crop.planes, crop.to_face, in_mirror=in_mirror) - expected).mean()
        for in_mirror in (True, False)
    )
    assert mirrored < 0.05 < plain


def test_finetune_learns_another_convention():
    module("torch")
    for seed in range(4):
        astronaut_variant(seed, lowest=MOUTH).save(Path("annotations"), f"a{seed}")
    Path("headseg.toml").write_text("[training]\nsteps = 60\nbatch_size = 4")
    summary = train("build", "--network", "finetune")
    assert all(words in summary for words in ("step 60 of 60: loss", "validated on 1", "too few heads to tell"))
    unseen = astronaut_variant(99, lowest=MOUTH)
    assert iou(Segmenter.load("latest").segment(unseen.rgb).mask, unseen.mask) > 0.9


def test_finetune_on_plain_outlines_keeps_parts_and_body_and_shows_its_work(segmenter):
    module("torch")
    as_head = dict.fromkeys(("face", "hair", "neck"), "head")
    copy_annotated(
        [photo for photo in SINGLES if "041" not in photo.name][:6], "annotations", without=["body"], rename=as_head
    )
    Path("headseg.toml").write_text("[training]\nsteps = 20\nbatch_size = 4")
    entry = train("build", "--network", "finetune", "--json")["network"]
    assert [point["step"] for point in entry["curve"]] == list(range(21))
    assert [(one["split"], one["heads"]) for one in entry["comparisons"]] == [("validation", 1)]
    tuned = Segmenter.load("latest")
    assert tuned.bundle.network.net.model != segmenter.bundle.network.net.model
    before, after = (one.segment(FRONT).with_shoulders().parts for one in (segmenter, tuned))
    assert all(iou(before == part, after == part) > 0.8 for part in (1, 2, 4, 5))
    train("show", "latest", "--report", "report.html")
    assert Path("report.html").read_text().count("<polyline") == 2


@pytest.mark.parametrize(
    ("base", "reason"),
    [
        ("default", "no step of fine-tuning validated better"),
        # It lacks the veto, so training cannot simply keep its start.
        (ROOT / "tests/released/format-2-networks.zip", "fine-tuning did harm"),
    ],
    ids=["by validation", "by the comparison"],
)
def test_finetune_keeps_a_base_that_it_made_worse(walls, base, reason):
    module("torch")
    for seed in range(25):
        astronaut_variant(seed).save(Path("annotations"), f"a{seed}")
    Path("headseg.toml").write_text('[training]\nsteps = 1\nbatch_size = 2\nlearning_rate = 10\nnegatives = "walls"')
    assert f"kept the base's weights, since {reason}" in train("build", "--network", "finetune", "--base", base)
    assert Segmenter.load("latest").bundle.network.net.model == Segmenter.load(base).bundle.network.net.model


def test_a_base_that_finetune_keeps_still_leaves_out_its_parts():
    module("torch")
    copy_annotated(SINGLES[:2], "neckless")
    Path("neckless.toml").write_text('[labels]\nignore = ["neck", "body"]')
    train("build", "neckless", "--config", "neckless.toml")
    base = Segmenter.load("latest").bundle.network
    assert base.without
    for seed in range(10):
        astronaut_variant(seed).save(Path("annotations"), f"a{seed}")
    Path("headseg.toml").write_text("[training]\nsteps = 1\nbatch_size = 2\nlearning_rate = 10")
    assert "no step of fine-tuning validated better" in train("build", "--network", "finetune", "--base", "latest")
    assert Segmenter.load("latest").bundle.network.without == base.without


def test_the_detector_is_fine_tuned_on_request(walls, segmenter):
    module("torch")
    copy_annotated([photo for photo in SINGLES if photo != FRONT], "annotations")
    Path("headseg.toml").write_text('[training]\nsteps = 2\nlocator_steps = 6\ndetector = true\nbackgrounds = "walls"')
    assert "fine-tuned the detector" in train("build", "--network", "finetune")
    tuned = Segmenter.load("latest")
    assert tuned.bundle.detector.net.model != segmenter.bundle.detector.net.model
    assert labelled(FRONT)[1][0].frame.eye_error(tuned.find_eyes(FRONT)) < 0.15


@pytest.mark.parametrize("light", [False, True])
def test_the_matting_network_trains_from_mattes(walls, segmenter, light):
    module("torch")
    from headseg_train import package_networks

    copy_annotated(SINGLES[:3], "annotations")
    segmenter.segment(SINGLES[0]).cutout().save(f"{SINGLES[0].stem}.png")
    Path("mattes").mkdir()
    shutil.move(f"{SINGLES[0].stem}.png", "mattes")
    Path("c.toml").write_text('[training]\nencoder = ""\nmattes = "mattes"\nbackgrounds = "walls"')
    package_networks.matte(
        Path("annotations"), Path("c.toml"), Path("matte.onnx"), (40, 8, 2) if light else (20, 3, 2), light
    )
    net = OnnxNet(Path("matte.onnx").read_bytes(), "matte", ("line",))
    planes = np.zeros((4, 64, 64), np.float32)
    planes[3] = np.where(np.arange(64) < 32, 1, -1)
    offsets = net(planes)[0][3]
    assert offsets[:, :8].mean() > 0.5 > offsets[:, -8:].mean()


def test_the_click_network_trains(walls):
    module("torch")
    from headseg_train import package_networks

    copy_annotated(SINGLES[:3], "annotations")
    Path("c.toml").write_text('[training]\nencoder = ""\nbackgrounds = "walls"')
    package_networks.clicks(Path("annotations"), Path("c.toml"), Path("clicks.onnx"), 10)
    planes = np.zeros((8, 64, 64), np.float32)
    planes[3] = np.where(np.arange(64) < 32, 1, -1)
    [[logits]] = OnnxNet(Path("clicks.onnx").read_bytes(), "clicks", ("head",))(planes)
    assert logits[:, :16].min() > 0 > logits[:, -16:].max()

    package_networks.clicks(Path("annotations"), Path("c.toml"), Path("further.onnx"), 1, Path("clicks.onnx"))
    [[further]] = OnnxNet(Path("further.onnx").read_bytes(), "clicks", ("head",))(planes)
    assert np.abs(further - logits).max() < 0.2 * np.ptp(logits)


def test_other_training_code_does_not_reuse_a_checkpoint(monkeypatch):
    module("torch")
    from headseg_train.nets import recipes

    copy_annotated([FRONT], "annotations")
    Path("headseg.toml").write_text("[training]\nsteps = 1\nbatch_size = 2")
    for store, code in (("one", "old"), ("two", "old"), ("three", "new")):
        monkeypatch.setattr(recipes, "code_digest", lambda _, code=code: code)
        train("build", "--network", "finetune", "--store", store)
    assert len(list(recipes.CHECKPOINTS.iterdir())) == 2


def test_scratch_learns_and_resumes_to_the_same_bundle(drawn_set, walls, monkeypatch):
    module("torch")
    from headseg_train.nets import head_task, loop

    Path("faces").mkdir()
    Image.fromarray(astronaut_variant(0).rgb).save("faces/a.jpg")
    eyes = ",".join(map(str, astronaut_variant(0).eyes.ravel()))
    Path("faces/eyes.csv").write_text(f"file,right_eye_x,right_eye_y,left_eye_x,left_eye_y\na.jpg,{eyes}\n")
    Path("headseg.toml").write_text(
        "[network]\npixels = 64\n[training]\nsteps = 60\nbatch_size = 4\nlearning_rate = 0.01\nlocator_steps = 2\n"
        'encoder = ""\nfaces = "faces"\nbackgrounds = "walls"'
    )
    command = ("build", drawn_set, "--base", "none", "--network", "scratch", "--json")
    whole = train(*command)
    trained, unseen = Segmenter.load("latest"), draw_portrait(100)
    assert iou(trained.segment(unseen.rgb, eyes=unseen.eyes).mask, unseen.mask) > 0.9
    assert trained.bundle.detector is not None

    shutil.rmtree(".headseg")
    steps, loss = [], head_task.HeadTask.loss

    def interrupted_once(*arguments):
        steps.append(None)
        if len(steps) == 50:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(head_task.HeadTask, "loss", interrupted_once)
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    train(*command, "--store", "resumed", status=130)
    assert train(*command, "--store", "resumed")["digest"] == whole["digest"]
    assert len(steps) == 61
