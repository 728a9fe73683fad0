from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

from headseg_runtime import Segmenter
from headseg_runtime.image.photo import read_photo
from headseg_runtime.parts import Part
from headseg_runtime.support.digests import digest_of
from headseg_train.provenance import Provenance
from headseg_train.samples.extra_photos import ExtraPhoto, ExtraPhotos
from headseg_train.samples.portrait import Portrait
from headseg_train.samples.sketches import is_among
from headseg_train.samples.unlabelled import blank_portrait
from headseg_train.settings import load_settings
from tests.commands import module, train
from tests.drawn import iou
from tests.london import FRONT, SINGLES, copy_annotated, labelled


def test_the_guides_labels_lie_on_the_portrait(segmenter):
    module("torch")
    from headseg_train.nets.guide import Guide, with_body, with_head
    from headseg_train.nets.models import HeadNet

    network, (_, [head]) = segmenter.bundle.network, labelled(FRONT)
    truth = Portrait.cut_from(read_photo(FRONT), head, head.frame, unit_pixels=40)
    blank = replace(truth, labels=0 * truth.labels, parts=0 * truth.parts, body=None)
    [logits] = Guide(HeadNet.of(network).eval(), network.prior, network.settings).logits([blank])
    guided = with_body(with_head(blank, logits), logits)
    assert iou(guided.labels[..., 0] > 127, truth.labels[..., 0] > 127) > 0.95
    assert iou(guided.parts == Part.face, truth.parts == Part.face) > 0.9
    assert guided.labels[..., 1].mean() > 0.95 * 255
    assert guided.body[-5, guided.size[0] // 2] == 255
    assert not guided.body[: int(guided.frame.origin[1])].any()


def test_where_the_guide_is_unsure_nothing_is_learnt(segmenter):
    module("torch")
    from headseg_train.nets.guide import with_body, with_head

    blank = blank_portrait(ExtraPhoto("", FRONT), segmenter.bundle.detector)
    logits = np.full((6, *blank.parts.shape), -5, np.float32)
    logits[:, 20:60, 20:60] = 0.5
    guided = with_head(blank, logits)
    assert np.array_equal(guided.labels[..., 1] == 0, logits[0] > 0)
    logits[-1] = 0.5
    assert with_body(guided, logits).body is None


def test_a_build_learns_from_unlabelled_photos_and_remembers_them(monkeypatch):
    transformers = module("transformers")
    from headseg_train.nets import recipes

    config = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=1, image_size=112)
    transformers.Dinov2Model(config).save_pretrained("small")
    copy_annotated([photo for photo in SINGLES if photo != FRONT][:3], "annotations")
    Path("more").mkdir()
    FRONT.copy_into("more")
    next(Path("annotations").glob("*.jpg")).copy_into("more")
    Image.fromarray(data.coffee()).save("more/nobody.jpg")
    settings = '[network]\npixels = 64\n[training]\nsteps = 2\nbatch_size = 2\nunlabelled = "more"\nguide = "{}"'
    Path("headseg.toml").write_text(settings.format(Path("small").absolute().as_posix()))
    counts, examples = [], recipes.HeadExamples
    monkeypatch.setattr(
        recipes, "HeadExamples", lambda some, *more, **named: counts.append(len(some)) or examples(some, *more, **named)
    )
    assert "a guide labelled 1 of 2 more photos" in train("build", "--network", "finetune")
    assert counts[:2] == [2, 3]  # the third annotation is for validation
    made = Provenance.of(Segmenter.load("latest").bundle)
    assert digest_of(FRONT.read_bytes()) in made.fitted_photos()
    assert is_among(read_photo(FRONT).image, made.fitted_sketches)
    assert Path.cwd().name not in made.model_dump_json()

    Path("headseg.toml").write_text(settings.format("./more"))
    assert "cannot load the guide's encoder" in train("build", "--network", "finetune", status=2)

    Path("more", FRONT.name).unlink()
    assert "none of its photos shows a clear face" in train("build", "--network", "finetune", status=2)


def test_a_guides_folder_lies_by_the_settings_file_and_is_known_by_its_contents():
    def identity(folder, weights):
        Path(folder, "dino").mkdir(parents=True)
        Path(folder, "dino/model.safetensors").write_bytes(weights)
        FRONT.copy_into(folder)
        Path(folder, "headseg.toml").write_text('[training]\nunlabelled = "."\nguide = "dino"')
        return ExtraPhotos.named_in(load_settings(Path(folder, "headseg.toml")).training).identity()

    assert identity("here", b"1") == identity("there", b"1") != identity("other", b"2")


@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_other_processes_compose_the_same_batches():
    torch = module("torch")
    from headseg_train.nets.batches import Batches

    class Noise:
        def example(self, rng, progress):
            return rng.random((3, 4, 4), np.float32) + progress, rng.integers(0, 256, 5, np.uint8)

    own, others = (list(Batches(Noise(), 2, 5, 0).on(torch.device("cpu"), 2, processes)) for processes in (0, 2))
    assert len(own) == 3
    torch.testing.assert_close(others, own, atol=1e-3, rtol=0)
