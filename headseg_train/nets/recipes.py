"""Trains each network from start to ONNX."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import torch

from headseg_runtime import __version__
from headseg_runtime.bundle.archive import digest_of
from headseg_runtime.detect import detector as locator
from headseg_runtime.network import head_network
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.polar.prior_image import PriorImage
from headseg_runtime.settings import NetworkSettings

from ..samples.extra_photos import ExtraPhotos
from ..samples.portrait import Portrait
from ..settings import TrainingSettings
from . import eye_task, loop
from .head_task import HeadTask
from .models import EyeNet, HeadNet
from .onnx_io import load_onnx_weights, to_onnx

CHECKPOINTS = Path(".headseg/checkpoints")
# At the decoder's learning rate, a pretrained encoder forgets more than a small set can teach it.
_PRETRAINED_PACE = 0.2
# On fewer photos than this, fine-tuning all but spares the encoder, and keeps the batch statistics.
_FEW_PHOTOS = 200
_GENTLE_PACE = 0.05


@dataclass(frozen=True)
class Trainer:
    portraits: Sequence[Portrait]
    extra: ExtraPhotos
    settings: TrainingSettings

    def head_network(self, prior: PriorImage, shape: NetworkSettings, base: HeadNetwork | None) -> HeadNetwork:
        """Fine-tunes `base`, or without one trains from the start."""
        torch.manual_seed(self.settings.seed)
        model = HeadNet()
        if base:
            load_onnx_weights(model.features, base.model)
            model.load_layer(base.last_layer)
        elif self.settings.encoder:
            model.features.encoder.load_pretrained(self.settings.encoder)
        count = len(self.portraits)
        gently = base is not None and count < _FEW_PHOTOS
        schedule = loop.Schedule(
            title="Training the head network",
            steps=self.settings.steps or (min(400 + 3 * count, 12_000) if base else min(1500 + 10 * count, 16_000)),
            batch_size=self.settings.batch_size,
            learning_rate=self.settings.learning_rate * (0.5 if gently else 0.25 if base else 1),
        )
        start = base and digest_of(base.model + base.last_layer.tobytes())
        task = HeadTask(self.portraits, self.extra.load_backgrounds(), prior, shape)
        self._run(model, task, schedule, [digest_of(prior.image.tobytes()), shape.model_dump(), start], gently)
        features = to_onnx(model.features, (model.features.planes, shape.pixels, shape.pixels), head_network.OUTPUTS)
        return HeadNetwork(features, model.stored_layer(), prior, shape)

    def eye_locator(self) -> locator.EyeLocator:
        torch.manual_seed(self.settings.seed)
        model = EyeNet()
        if self.settings.encoder:
            model.encoder.load_pretrained(self.settings.encoder)
        faces, steps = [face.load() for face in self.extra.faces], self.settings.locator_steps
        task = eye_task.EyeTask(self.portraits, faces, self.extra.load_backgrounds())
        self._run(model, task, loop.Schedule("Training the eye locator", steps, 32, 0.003), [])
        task = task.with_lookalikes(_as_locator(model))
        self._run(model, task, loop.Schedule("Training it on lookalikes", steps // 4 + 1, 32, 0.0015), [steps])
        return _as_locator(model)

    def _run(
        self,
        model: torch.nn.Module,
        task: loop.Task,
        schedule: loop.Schedule,
        identity: list[object],
        gently: bool = False,
    ) -> None:
        """The checkpoint is named by all that the result depends on, so no other run can resume from it."""
        recipe = [__version__, *astuple(schedule), self.settings.seed, self.settings.encoder]
        data = [[portrait.digest() for portrait in self.portraits], self.extra.identity()]
        name = digest_of(json.dumps([recipe, data, identity]).encode())[:16]
        pace = _GENTLE_PACE if gently else _PRETRAINED_PACE if self.settings.encoder else 1.0
        loop.train(
            model,
            task,
            schedule,
            encoder_pace=pace,
            keep_statistics=gently,
            seed=self.settings.seed,
            checkpoint=CHECKPOINTS / f"{name}.pt",
        )


def _as_locator(model: EyeNet) -> locator.EyeLocator:
    return locator.EyeLocator(to_onnx(model, (model.planes, eye_task.PIXELS, eye_task.PIXELS), locator.OUTPUTS))
