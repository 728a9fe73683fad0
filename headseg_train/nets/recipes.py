"""Trains each network from start to ONNX."""

import json
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path

import torch

from headseg_runtime.corrections import click_network
from headseg_runtime.detect import votes
from headseg_runtime.detect.detector import Detector
from headseg_runtime.errors import SettingsError
from headseg_runtime.image.frame import Frame
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.matting import network as matting
from headseg_runtime.network import crop, head_network
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.polar.prior_image import PriorImage
from headseg_runtime.settings import NetworkSettings
from headseg_runtime.support.digests import digest_of

from ..provenance import CurvePoint
from ..samples.extra_photos import ExtraPhotos
from ..samples.portrait import Portrait
from ..settings import TrainingSettings
from . import loop
from .batches import Task
from .click_task import ClickTask
from .code_digest import code_digest
from .detector_pictures import Picture, behind_neighbours, darker_profiles, lookalikes, under_headwear
from .detector_task import DetectorTask
from .devices import fastest_device
from .encoder import Encoder, freeze_costly_layers, freeze_deep_stages
from .guide import Guide, untrained_guide
from .head_examples import HeadExamples
from .head_task import HeadTask
from .matte_mistakes import PIECES, MistakesTask
from .matte_task import MatteTask
from .models import HUMAN, PARTS, PERSON, ClickNet, DetectorNet, HeadNet, LightMatteNet, MatteNet
from .non_faces import NonFaces
from .onnx_io import from_onnx, load_weights, to_onnx

CHECKPOINTS = Path(".headseg/checkpoints")
# At the decoder's learning rate, a pretrained encoder forgets more than a small set can teach it.
_PRETRAINED_PACE = 0.3
# On fewer photos than this, fine-tuning spares the encoder's deep stages and the batch statistics.
_FEW_PHOTOS = 200
# With this many examples, there is time for the layers that learn slowly and cost most.
_LONG_RUN = 1_000_000
# Each round's share of the steps, and its learning rate. Later rounds add what the last one took for faces.
_DETECTOR_ROUNDS = ((0.3, 0.004), (0.4, 0.004), (0.3, 0.002))


@dataclass(frozen=True)
class Trainer:
    portraits: Sequence[Portrait]
    extra: ExtraPhotos
    settings: TrainingSettings
    spared: int = 0
    """How many of the last portraits the head network does not learn from. They choose the weights to keep."""
    unlabelled: Sequence[Portrait] = ()
    """More heads for the head network, which a guide is trained to label."""

    def head_network(
        self, prior: PriorImage, shape: NetworkSettings, base: HeadNetwork | None
    ) -> tuple[HeadNetwork, tuple[CurvePoint, ...]]:
        """Fine-tunes `base`, or without one trains from the start. Gives `base` itself if nothing validated better."""
        torch.manual_seed(self.settings.seed)
        model = HeadNet.of(base) if base else HeadNet.untrained()
        count = len(self.portraits)
        steps = self.settings.steps or (min(30 + 3 * count, 12_000) if base else min(1000 + 10 * count, 16_000))
        is_pretrained = self._start(model, is_new=base is None, is_long=steps * self.settings.batch_size >= _LONG_RUN)
        gently = base is not None and count < _FEW_PHOTOS
        if gently:
            freeze_deep_stages(model)
        schedule = loop.Schedule(
            title="Training the head network",
            steps=steps,
            batch_size=self.settings.batch_size,
            learning_rate=self.settings.learning_rate * (0.25 if base else 1),
            encoder_pace=_PRETRAINED_PACE if is_pretrained and not gently else 1.0,
            keep_statistics=gently,
            averages_all=gently,
            seed=self.settings.seed,
        )
        start = base and digest_of(base.net.model + base.last_layer.tobytes())
        learnt, validation = self.portraits[: count - self.spared], self.portraits[count - self.spared :]
        backgrounds, negatives = self.extra.load_backgrounds(), self.extra.load_negatives()
        backdrops = _evenly_mixed(backgrounds, negatives)

        def run(model: HeadNet, task: HeadTask, schedule: loop.Schedule, *also: object) -> loop.Run:
            identity = [digest_of(prior.image.tobytes()), shape.pixels, shape.span, self.spared, *also]
            validate = partial(task.score, portraits=validation) if validation else None
            return self._run(model, task, schedule, identity, validate)

        if self.unlabelled:
            lessons = HeadTask(HeadExamples(learnt, backdrops), None, prior, shape)
            guide, plan = untrained_guide(self.settings, len(learnt))
            run(guide, lessons, plan)
            learnt = Guide(guide.to(fastest_device()), prior, shape).labelled(learnt, self.unlabelled)
        learns_veto = bool(negatives) or (base is not None and base.human_row is not None)
        non_faces = NonFaces(learnt, [*backgrounds, *negatives]) if learns_veto else None
        examples = HeadExamples(learnt, backdrops, are_few=gently)
        task = HeadTask(examples, non_faces, prior, shape)
        knew = (base.knows_parts, base.person_row is not None, base.human_row is not None) if base else (False,) * 3
        has_parts, has_body = knew[0] or any(one.parts.any() for one in learnt), knew[1] or examples.show_bodies
        # A row that the base lacks is blank at the start, which the score of the head would not show.
        schedule = replace(schedule, may_keep_start=base is not None and knew == (has_parts, has_body, learns_veto))
        curve, kept_start = run(model, task, schedule, start, *map(Portrait.digest, self.unlabelled))
        if base and kept_start:
            return base, curve

        features = head_network.features_net(to_onnx(model.features, crop.PLANES, head_network.OUTPUTS))
        rows = model.last_layer.detach().numpy()
        # Whatever the annotations leave out, training has taught the row for head to leave out.
        network = HeadNetwork(
            features,
            rows[: PARTS.stop if has_parts else 1],
            prior,
            shape,
            person_row=rows[PERSON] if has_body else None,
            human_row=rows[HUMAN] if learns_veto else None,
        )
        return network, curve

    def detector(self, base: Detector | None) -> Detector:
        """Fine-tunes `base`, or without one trains from the start."""
        torch.manual_seed(self.settings.seed)
        if base and not base.knows_pose:
            raise SettingsError(
                "the base is of format 1, whose eye locator cannot be fine-tuned; use --network scratch"
            )
        model = from_onnx(base.net.model) if base else DetectorNet()
        self._start(model, is_new=base is None)
        crops = [(rgb, Frame.of(eyes)) for rgb, eyes in (face.load() for face in self.extra.faces)]
        pictures = [*map(Picture.of, self.portraits), *(Picture(rgb, face, [face]) for rgb, face in crops)]
        backgrounds, negatives, detector = self.extra.load_backgrounds(), self.extra.load_negatives(), base
        hidden = [*under_headwear(self.portraits, backgrounds), *behind_neighbours(self.portraits)]
        task = DetectorTask(
            [*pictures, *hidden, *darker_profiles(self.portraits, backgrounds)], _evenly_mixed(backgrounds, negatives)
        )
        steps = self.settings.locator_steps or min(300 + 3 * len(pictures), 15_000)
        for number, (share, rate) in enumerate(_DETECTOR_ROUNDS):
            if detector:
                task = replace(task, lookalikes=lookalikes(detector, backgrounds, negatives, self.portraits))
            title = f"Training the detector, round {number + 1}"
            # Its pictures are small, so a batch holds twice as many.
            size, seed = 2 * self.settings.batch_size, self.settings.seed + number
            schedule = loop.Schedule(title, int(steps * share) + 1, size, rate, seed=seed)
            if base:
                schedule = replace(
                    schedule, learning_rate=rate / 8, encoder_pace=_PRETRAINED_PACE, keep_statistics=True
                )
            self._run(model, task, schedule, [steps, base and digest_of(base.net.model)])
            detector = Detector(to_onnx(model, 3, votes.OUTPUTS))
        assert detector
        return detector

    def matting_network(
        self, network: HeadNetwork, steps: tuple[int, int, int], *, light: bool, start: bytes | None = None
    ) -> bytes:
        """Its last round learns from the faults that `network` makes. With a `start`, only that round is run."""
        torch.manual_seed(self.settings.seed)
        # Less of the light network is pretrained, so it needs larger steps.
        model, rates = (LightMatteNet(), (0.006, 0.004, 0.002)) if light else (MatteNet(), (0.004, 0.003, 0.0015))
        if start:
            load_weights(model, start)
        self._start(model, is_new=not start)
        mattes, real = ([p for p in self.portraits if (p.matte is None) is is_real] for is_real in (False, True))
        if not (mattes and real):
            raise SettingsError("the matting network needs annotated photos both with and without `training.mattes`")
        task = MatteTask(mattes, real, _evenly_mixed(self.extra.load_backgrounds(), self.extra.load_negatives()))
        fine, identity = replace(task, is_fine=True), [steps, light, start and digest_of(start)]
        mentor, taught_by = None, list[object]([digest_of(network.net.model)])
        if light:
            # An npm package must cut as the runtime does.
            mentor, full = MatteNet().eval(), matting.matting_net().model
            load_weights(mentor, full)
            taught_by.append(digest_of(full))
        rounds: list[tuple[str, Task, int, list[object]]] = [
            ("edges", task, 16, []),
            ("loose hair", fine, 16, []),
            ("real masks", MistakesTask(replace(fine, mentor=mentor), network), 16 // PIECES, taught_by),
        ]
        for number, (title, lessons, batch_size, also) in list(enumerate(rounds))[2 if start else 0 :]:
            schedule = loop.Schedule(
                f"Training the matting network on {title}",
                steps[number],
                batch_size,
                rates[number],
                0.5,
                seed=self.settings.seed + number,
            )
            self._run(model, lessons, schedule, [*identity, *also])
        return to_onnx(model, 4, matting.OUTPUTS)

    def click_network(self, network: HeadNetwork, steps: int, start: bytes | None = None) -> bytes:
        """It learns to mend the faults that `network` makes."""
        torch.manual_seed(self.settings.seed)
        model = ClickNet()
        if start:
            load_weights(model, start)
        self._start(model, is_new=not start)
        rate = 0.0015 if start else 0.004
        schedule = loop.Schedule("Training the click network", steps, 16, rate, 0.5, seed=self.settings.seed)
        task = ClickTask(self.portraits, self.extra.load_backgrounds(), network)
        self._run(model, task, schedule, [digest_of(network.net.model), start and digest_of(start)])
        return to_onnx(model, click_network.PLANES, click_network.OUTPUTS)

    def _start(self, model: torch.nn.Module, *, is_new: bool, is_long: bool = False) -> bool:
        """Whether the encoder starts out trained."""
        if is_new and not self.settings.encoder:
            return False
        for encoder in (layer for layer in model.modules() if is_new and isinstance(layer, Encoder)):
            encoder.load_pretrained(self.settings.encoder)
        if not is_long:
            freeze_costly_layers(model)
        return True

    def _run(
        self,
        model: torch.nn.Module,
        task: Task,
        schedule: loop.Schedule,
        identity: list[object],
        validate: Callable[[torch.nn.Module], float] | None = None,
    ) -> loop.Run:
        """The checkpoint is named by all that the result depends on, so no other run can resume from it."""
        recipe = [code_digest(__name__), torch.__version__, *astuple(schedule), self.settings.encoder]
        data = [[portrait.digest() for portrait in self.portraits], self.extra.identity()]
        name = digest_of(json.dumps([recipe, data, identity]).encode())[:16]
        return loop.train(model, task, schedule, CHECKPOINTS / f"{name}.pt", validate)


def _evenly_mixed(backgrounds: list[Pyramid], negatives: list[Pyramid]) -> list[Pyramid]:
    """Backgrounds are places and negatives are things, so the one kind must not crowd out the other."""
    return backgrounds * max(len(negatives) // max(len(backgrounds), 1), 1) + negatives
