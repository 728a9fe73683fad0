"""The guide: a head network on DINOv2 that is far too slow to ship, and labels more photos for the one that ships."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched

import cv2
import numpy as np
import torch
from torch import nn

from headseg_runtime.errors import HeadsegError
from headseg_runtime.image import geometry
from headseg_runtime.image.masks import grown, shrunk
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.network import crop
from headseg_runtime.network.head_network import LOGITS_TO_CROP
from headseg_runtime.network.tidying import tidied
from headseg_runtime.polar.prior_image import PriorImage
from headseg_runtime.settings import NetworkSettings
from headseg_runtime.support.odds import sigmoid
from headseg_runtime.support.progress import track

from ..samples.portrait import Portrait
from ..settings import TrainingSettings
from .encoder import ConvNorm
from .loop import Schedule
from .models import COARSE, DEEP, FINE, HEAD, HUMAN, PARTS, PERSON, HeadNet, Merge

# A token stands for this many of the crop's pixels.
_STRIDE = 8
# Slowed by this much, or the places would swamp the tokens within a few steps.
_PLACE_PACE = 0.02
# Each view's widening of the crop, and its further pixels.
_VIEWS = ((1.0, 0), (1.4, 32))
_AT_ONCE = 16
# A region that is this many units deep, with logits nearer to 0 than the second number, is left unlabelled.
_UNSURE_DEPTH, _UNSURE_LOGIT = 0.06, 1.2
# In square units. With more of it unsure, a body is not used.
_VAGUE_BODY = 0.5
# The guide sees each photo about this often. A transformer forgets at more than this share of the learning rate.
_PASSES, _ENCODER_PACE = 75, 0.0125


class GuideFeatures(nn.Module):
    """Gives maps as wide as those of `HeadFeatures`, so that the same last layer and loss serve."""

    def __init__(self, pretrained: str) -> None:
        super().__init__()
        try:
            from transformers import Dinov2Model

            self.encoder = Dinov2Model.from_pretrained(pretrained, drop_path_rate=0.1)
        except ImportError:
            raise HeadsegError(
                "training.unlabelled needs the `teacher` extra: pip install 'headseg[teacher]'"
            ) from None
        except OSError as error:
            raise HeadsegError(f"cannot load the guide's encoder {pretrained}: {error}") from error
        self.encoder.embeddings.requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.place = nn.Conv2d(3, width, 1)
        self.deep = ConvNorm(width + 3, DEEP, 3)
        self.coarse = ConvNorm(DEEP, COARSE, 3)
        self.edges = nn.Sequential(ConvNorm(3, 24, 3, stride=2), ConvNorm(24, 32, 3, stride=2), ConvNorm(32, 32, 3))
        self.to_4 = Merge(COARSE, 32, 32)
        self.to_2 = nn.Sequential(ConvNorm(32, 32, 3), nn.Conv2d(32, 4 * FINE, 1), nn.PixelShuffle(2))

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, ...]:
        colors, places = planes[:, :3], nn.functional.avg_pool2d(planes[:, 3:], _STRIDE)
        cells = places.shape[-1]
        tokens = self.encoder.embeddings(
            nn.functional.interpolate(colors, cells * self.encoder.config.patch_size, mode="bilinear")
        )
        # The places say whose head is meant. The first token is for the whole picture.
        tokens = tokens + _PLACE_PACE * nn.functional.pad(self.place(places).flatten(2).mT, (0, 0, 1, 0))
        tokens = self.encoder.layernorm(self.encoder.encoder(tokens).last_hidden_state)
        deep = self.deep(torch.cat([tokens[:, 1:].mT.unflatten(2, (cells, cells)), places], 1))
        coarse = self.coarse(deep)
        return self.to_2(self.to_4(coarse, self.edges(colors))), coarse, deep


def untrained_guide(settings: TrainingSettings, photos: int) -> tuple[HeadNet, Schedule]:
    torch.manual_seed(settings.seed)
    steps = min(_PASSES * photos // settings.batch_size + 1, settings.steps or 16_000)
    schedule = Schedule("Training the guide", steps, settings.batch_size, 0.004, _ENCODER_PACE, seed=settings.seed)
    return HeadNet.untrained(GuideFeatures(settings.guide)), schedule


@dataclass(frozen=True)
class Guide:
    model: nn.Module
    prior: PriorImage
    settings: NetworkSettings

    def labelled(self, annotated: Sequence[Portrait], blank: Sequence[Portrait]) -> list[Portrait]:
        """The annotated portraits with the bodies that they lack, and then the blank ones."""
        knows_bodies = any(portrait.body is not None for portrait in annotated)
        lacking = [portrait for portrait in annotated if portrait.body is None and knows_bodies]
        guided = [portrait for portrait in annotated if portrait.body is not None or not knows_bodies]
        guided += map(with_body, lacking, self.logits(lacking), strict=True)
        for portrait, logits in track(zip(blank, self.logits(blank), strict=True), "Labelling", total=len(blank)):
            portrait = with_head(portrait, logits)
            guided.append(with_body(portrait, logits) if knows_bodies else portrait)
        return guided

    def logits(self, portraits: Sequence[Portrait]) -> Iterator[np.ndarray]:
        """For each, the rows up to that of the person, on its own pixels. They are 0 where no view reaches."""
        for some in batched(portraits, _AT_ONCE, strict=False):
            views = [self._view(some, widening, more) for widening, more in _VIEWS]
            for portrait, seen in zip(some, zip(*views, strict=True), strict=True):
                summed = sum(
                    np.stack([geometry.warp(plane, to_cells, portrait.size, outside=0) for plane in planes])
                    for planes, to_cells in seen
                )
                yield summed[:-1] / np.maximum(summed[-1], 1e-6)  # type: ignore[index]

    @torch.no_grad()
    def _view(self, portraits: Sequence[Portrait], widening: float, more: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Weighted logits with their weights as a last plane, and the map from each portrait to their cells."""
        span, pixels = self.settings.span * widening, self.settings.pixels + more
        crops = [crop.Crop(Pyramid(portrait.rgb), portrait.frame, span, pixels) for portrait in portraits]
        planes = np.stack([*(seen.planes for seen in crops), *(crop.mirrored(seen.planes) for seen in crops)])
        priors = np.stack([self.prior.logits(seen.to_face @ LOGITS_TO_CROP, pixels // 2) for seen in crops])
        device, inputs = next(self.model.parameters()).device, (planes, np.concatenate([priors, priors[..., ::-1]]))
        with torch.autocast("cuda", torch.bfloat16, enabled=device.type == "cuda"):
            plain, in_mirror = self.model(*(torch.from_numpy(array).to(device) for array in inputs)).chunk(2)
        # A view knows least at its rim.
        weights = np.outer(*[np.hanning(pixels // 2 + 2)[1:-1].astype(np.float32) ** 0.25] * 2)
        views = []
        for seen, logits in zip(crops, ((plain + in_mirror.flip(-1)) / 2)[:, :HUMAN].cpu().numpy(), strict=True):
            for row in (HEAD, PERSON):
                logits[row] = tidied(logits[row], seen.covered[::2, ::2], seen.to_face @ LOGITS_TO_CROP)
            views.append((np.stack([*(logits * weights), weights]), geometry.inverse(seen.to_photo @ LOGITS_TO_CROP)))
        return views


def with_head(portrait: Portrait, logits: np.ndarray) -> Portrait:
    head, known = _opacity(logits[HEAD]), ~_unsure(logits[HEAD], portrait) * np.uint8(255)
    parts = (logits[PARTS].argmax(axis=0) + 1).astype(np.uint8) * (head > 127)
    return replace(portrait, labels=np.dstack([head, known]), parts=parts)


def with_body(portrait: Portrait, logits: np.ndarray) -> Portrait:
    head, known = cv2.split(portrait.labels)
    if np.count_nonzero(_unsure(logits[PERSON], portrait) & (known > 127)) > _VAGUE_BODY * portrait.frame.unit**2:
        return portrait
    rest = cv2.subtract(_opacity(logits[PERSON]), head)
    # A thin rim around the head is no body.
    depth = _pixels(_UNSURE_DEPTH, portrait)
    return replace(portrait, body=rest * grown(shrunk(rest > 127, depth), 2 * depth))


def _opacity(logits: np.ndarray) -> np.ndarray:
    """As crisp as a drawn mask."""
    return cv2.convertScaleAbs(sigmoid(4 * logits) * (logits != 0), alpha=255)


def _unsure(logits: np.ndarray, portrait: Portrait) -> np.ndarray:
    depth = _pixels(_UNSURE_DEPTH, portrait)
    return grown(shrunk(np.abs(logits) < _UNSURE_LOGIT, depth), depth)


def _pixels(units: float, portrait: Portrait) -> int:
    return max(round(units * portrait.frame.unit), 1)
