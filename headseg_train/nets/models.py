"""The two networks of a bundle."""

import numpy as np
import torch
from torch import nn

from .encoder import ConvNorm, Depthwise, Encoder

FINE_FEATURES = 8
COARSE_FEATURES = 48
DEEP_FEATURES = 96


class Merge(nn.Module):
    """One decoder step: doubles a coarse map's size and mixes in the encoder's map of that size."""

    def __init__(self, coarse: int, skip: int, width: int, *, separable: bool = False) -> None:
        super().__init__()
        self.narrow = ConvNorm(coarse, width, 1, relu=False)
        self.enlarge = nn.Upsample(scale_factor=2, mode="bilinear")
        self.lateral = ConvNorm(skip, width, 1, relu=False)
        self.relu = nn.ReLU(inplace=True)
        self.mix = (
            nn.Sequential(Depthwise(width, 3, relu=False), ConvNorm(width, width, 1))
            if separable
            else ConvNorm(width, width, 3)
        )

    def forward(self, coarse: torch.Tensor, skip: torch.Tensor) -> torch.Tensor:
        return self.mix(self.relu(self.enlarge(self.narrow(coarse)) + self.lateral(skip)))


class HeadFeatures(nn.Module):
    """A U-Net without its last layer: its features at strides 2 and 8, and the encoder's at 16."""

    planes = 6

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(self.planes, deep=True)
        self.to_16 = Merge(128, 96, 96, separable=True)
        self.to_8 = Merge(96, 64, COARSE_FEATURES, separable=True)
        self.to_4 = Merge(COARSE_FEATURES, 32, 16)
        self.to_2 = Merge(16, 32, FINE_FEATURES)

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, ...]:
        at_2, at_4, at_8, at_16, at_32 = self.encoder(planes)
        coarse = self.to_8(self.to_16(at_32, at_16), at_8)
        return self.to_2(self.to_4(coarse, at_4), at_2), coarse, at_16


class HeadNet(nn.Module):
    """The features and the last layer. A bundle keeps that layer apart, so that it refits without torch."""

    def __init__(self) -> None:
        super().__init__()
        self.features = HeadFeatures()
        self.last_layer = nn.Parameter(torch.randn(FINE_FEATURES + COARSE_FEATURES + 2) * 0.1)

    def stored_layer(self) -> np.ndarray:
        """The deep features get no weight here. They know parts such as the neck apart, which `adapt` needs."""
        return np.insert(self.last_layer.detach().numpy(), -2, np.zeros(DEEP_FEATURES))

    def load_layer(self, stored: np.ndarray) -> None:
        self.last_layer.data = torch.tensor(np.delete(stored, np.s_[-2 - DEEP_FEATURES : -2]))

    def forward(self, planes: torch.Tensor, prior_logits: torch.Tensor) -> torch.Tensor:
        fine, coarse, _ = self.features(planes)
        of_fine, of_coarse, of_prior, bias = self.last_layer.split([FINE_FEATURES, COARSE_FEATURES, 1, 1])
        fine_logits = _weighted(fine, of_fine)
        coarse_logits = _weighted(coarse, of_coarse)
        enlarged = nn.functional.interpolate(coarse_logits, scale_factor=4, mode="bilinear")
        return (fine_logits + enlarged)[:, 0] + of_prior * prior_logits + bias


def _weighted(features: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    # A 1 x 1 convolution to one channel would hand back its gradient channels first, which is far slower.
    return (features.permute(0, 2, 3, 1) @ weights).float()[:, None]


class EyeNet(nn.Module):
    """Gives the votes and the eye offsets that `headseg_runtime.network.locator` describes."""

    planes = 3

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(self.planes, deep=False)
        self.to_8 = Merge(96, 64, 48)
        self.votes = nn.Conv2d(48, 5, 1)
        # With a view no wider than one eye, it learns where an eye is and not the labels' errors of pose.
        self.eye_offsets = nn.Sequential(ConvNorm(64, 48, 3), ConvNorm(48, 48, 1), nn.Conv2d(48, 2, 1))
        with torch.no_grad():
            # Faces are rare, and a few cells wide.
            self.votes.bias.copy_(torch.tensor([-4.0, 0, 0, 1, 0]))  # type: ignore[union-attr]

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        *_, at_8, at_16 = self.encoder(planes)
        return self.votes(self.to_8(at_16, at_8)), self.eye_offsets(at_8)
