"""Trains each network from start to ONNX."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from headseg_runtime import __version__
from headseg_runtime.bundle.archive import digest_of
from headseg_runtime.face_prior import FacePrior
from headseg_runtime.network import head_network, locator
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.settings import NetworkSettings

from ..extra_photos import ExtraPhotos
from ..portrait import Portrait
from ..settings import TrainingSettings
from . import eye_task, loop
from .head_task import HeadTask
from .models import EyeNet, HeadNet
from .onnx_io import load_onnx_weights, to_onnx

CHECKPOINTS = Path(".headseg/checkpoints")
# At the decoder's learning rate, a pretrained encoder forgets more than a small set can teach it.
_PRETRAINED_PACE = 0.2
_LOCATOR_BATCH_SIZE = 32
_LOCATOR_LEARNING_RATE = 0.003


@dataclass(frozen=True)
class Trainer:
    portraits: Sequence[Portrait]
    extra: ExtraPhotos
    settings: TrainingSettings

    def head_network(self, prior: FacePrior, shape: NetworkSettings, base: HeadNetwork | None) -> HeadNetwork:
        """Fine-tunes `base`, or without one trains from the start."""
        torch.manual_seed(self.settings.seed)
        model = HeadNet()
        if base:
            load_onnx_weights(model.features, base.model)
            model.load_layer(base.last_layer)
        elif self.settings.encoder:
            model.features.encoder.load_pretrained(self.settings.encoder)
        count = len(self.portraits)
        self._run(
            model,
            HeadTask(self.portraits, self.extra.load_backgrounds(), prior, shape),
            title="Training the head network",
            steps=self.settings.steps or (min(400 + 3 * count, 12_000) if base else min(1500 + 10 * count, 16_000)),
            batch_size=self.settings.batch_size,
            learning_rate=self.settings.learning_rate * (0.25 if base else 1),
            identity=[digest_of(prior.image.tobytes()), shape.model_dump(), base and digest_of(base.model)],
        )
        features = to_onnx(model.features, (model.features.planes, shape.pixels, shape.pixels), head_network.OUTPUTS)
        return HeadNetwork(features, model.stored_layer(), prior, shape)

    def eye_locator(self) -> locator.EyeLocator:
        torch.manual_seed(self.settings.seed)
        model = EyeNet()
        if self.settings.encoder:
            model.encoder.load_pretrained(self.settings.encoder)

        def trained(
            task: eye_task.EyeTask, title: str, steps: int, learning_rate: float, identity: list[object]
        ) -> locator.EyeLocator:
            self._run(
                model,
                task,
                title=title,
                steps=steps,
                batch_size=_LOCATOR_BATCH_SIZE,
                learning_rate=learning_rate,
                identity=identity,
            )
            return locator.EyeLocator(to_onnx(model, (model.planes, eye_task.PIXELS, eye_task.PIXELS), locator.OUTPUTS))

        task = eye_task.EyeTask(
            self.portraits, [face.load() for face in self.extra.faces], self.extra.load_backgrounds()
        )
        steps = self.settings.locator_steps
        first = trained(task, "Training the eye locator", steps, _LOCATOR_LEARNING_RATE, [])
        return trained(
            task.with_lookalikes(first),
            "Training it on lookalikes",
            steps // 4 + 1,
            _LOCATOR_LEARNING_RATE / 2,
            [steps],
        )

    def _run(
        self,
        model: torch.nn.Module,
        task: loop.Task,
        *,
        title: str,
        steps: int,
        batch_size: int,
        learning_rate: float,
        identity: list[object],
    ) -> None:
        """The checkpoint is named by all that the result depends on, so no other run can resume from it."""
        recipe = [__version__, title, steps, batch_size, learning_rate, self.settings.seed, self.settings.encoder]
        data = [[portrait.digest() for portrait in self.portraits], self.extra.identity()]
        name = digest_of(json.dumps([recipe, data, identity]).encode())[:16]
        loop.train(
            model,
            task,
            title=title,
            steps=steps,
            batch_size=batch_size,
            learning_rate=learning_rate,
            encoder_pace=_PRETRAINED_PACE if self.settings.encoder else 1.0,
            seed=self.settings.seed,
            checkpoint=CHECKPOINTS / f"{name}.pt",
        )
