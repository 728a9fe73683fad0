import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

from headseg_runtime import Segmenter
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.network.crop import Crop
from headseg_runtime.support.onnx_net import OnnxNet
from headseg_train.fitting.adapt import Pixels, adapt
from tests.commands import module, train
from tests.drawn import astronaut_variant, draw_portrait, iou

MOUTH = 150


def annotate(count, *, lowest=None, photo=True):
    for seed in range(count):
        astronaut_variant(seed, lowest=lowest).save(Path("annotations"), f"a{seed}", photo=photo)


def unseen_iou(ref, lowest):
    unseen = astronaut_variant(99, lowest=lowest)
    return iou(Segmenter.load(ref).segment(unseen.rgb).mask, unseen.mask)


def test_adapt_learns_another_convention_repeatably():
    annotate(10, lowest=MOUTH)
    built = train("build", "--json", "--jobs", "1")
    assert built["network"]["outcome"].startswith("refitted")
    assert unseen_iou("latest", MOUTH) > 0.93 > 0.87 > unseen_iou("default", MOUTH)
    assert train("build", "--json", "--jobs", "3", "--store", "other")["digest"] == built["digest"]


def test_adapt_keeps_a_layer_that_nothing_beats(segmenter):
    base = segmenter.bundle.network
    inputs = np.random.default_rng(0).normal(size=(8, 300, len(base.last_layer) - 1)).astype(np.float32)
    truths = inputs @ base.last_layer[:-1] + base.last_layer[-1] > 0
    kept, outcome = adapt([Pixels(*photo, photo[1]) for photo in zip(inputs, truths, strict=True)], base, prior=None)
    assert kept is base
    assert outcome.startswith("kept")


def test_too_few_photos_keep_the_layer_with_its_own_prior(segmenter):
    annotate(3)
    assert "3 photos; refitting needs 8" in train("build")
    built = Segmenter.load("latest")
    photo = astronaut_variant(99).rgb
    assert np.array_equal(built.segment(photo).mask, segmenter.segment(photo).mask)
    assert not np.array_equal(built.bundle.prior, segmenter.bundle.prior)
    assert built.bundle.manifest.credits == segmenter.bundle.manifest.credits
    assert built.bundle.manifest.fitted_photos() > segmenter.bundle.manifest.fitted_photos()


def test_another_convention_without_photos_stops_the_build():
    annotate(10, lowest=170, photo=False)
    output = train("build", status=2)
    assert all(words in output for words in ("below the mouth", "add photos", "--network keep", "--network none"))
    assert not Path("artifacts").exists()
    train("build", "--network", "keep")
    train("build", "--network", "none")
    assert [Segmenter.load(ref).segment(astronaut_variant(0).rgb).method for ref in ("v1", "v2")] == [
        "network",
        "color",
    ]


def test_a_mode_that_cannot_run_says_why():
    annotate(1)
    assert "needs a --base" in train("build", "--base", "none", "--network", "keep", status=2)
    Path("headseg.toml").write_text("[network]\npixels = 96")
    assert "finetune or scratch" in train("build", status=2)


def test_the_onnx_computes_what_torch_does(segmenter):
    torch = module("torch")
    from headseg_train.nets.models import HeadNet
    from headseg_train.nets.onnx_io import load_onnx_weights, to_onnx

    network, model = segmenter.bundle.network, HeadNet().eval()
    load_onnx_weights(model.features, network.model)
    model.load_layer(network.last_layer)
    portrait, pixels = astronaut_variant(0), network.settings.pixels
    crop = Crop(Pyramid(portrait.rgb), portrait.eyes, network.settings.span, pixels)
    expected = model(torch.tensor(crop.planes)[None], torch.tensor(network.prior_logits(crop)))[0].detach().numpy()
    assert np.allclose(network.logits(crop, network.features(crop)), expected, atol=0.01)
    written = to_onnx(model.features, (6, pixels, pixels), ("fine", "coarse", "deep"))
    module("onnx").checker.check_model(written)
    assert np.array_equal(OnnxNet(written, ("fine",))(crop.planes)[0], network.features(crop)[0])


def test_the_mirrored_look_is_that_at_the_mirrored_photo(segmenter):
    network, portrait = segmenter.bundle.network, astronaut_variant(0)
    crop = Crop(Pyramid(portrait.rgb), portrait.eyes, 5, 160)
    flipped = Crop(Pyramid(portrait.rgb[:, ::-1].copy()), (portrait.eyes * (-1, 1) + (256, 0))[::-1], 5, 160)
    expected = network.logits(flipped, network.features(flipped))[:, ::-1]
    assert np.abs(network.logits(crop, network.mirrored_features(crop)) - expected).mean() < 0.05


def test_finetune_learns_another_convention():
    module("torch")
    annotate(4, lowest=MOUTH)
    Path("headseg.toml").write_text("[training]\nsteps = 60\nbatch_size = 4")
    train("build", "--network", "finetune")
    assert unseen_iou("latest", MOUTH) > 0.9


def test_scratch_learns_and_resumes_to_the_same_bundle(drawn_set, monkeypatch):
    module("torch")
    from headseg_train.nets import head_task, loop

    for folder in ("faces", "walls"):
        Path(folder).mkdir()
    Image.fromarray(data.coffee()).save("walls/a.jpg")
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
    assert trained.bundle.locator is not None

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
