"""The networks of a bundle."""

import numpy as np
import torch
from torch import nn

from headseg_runtime.corrections import click_network
from headseg_runtime.detect import votes
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.parts import Part

from .encoder import Conv, ConvNorm, Encoder, depthwise
from .onnx_io import from_onnx

FINE, COARSE, DEEP = 8, 64, 96
# The rows of a `HeadNet`'s last layer, as `HeadNetwork` describes them.
HEAD, PARTS, PERSON, HUMAN = 0, slice(1, 1 + len(Part)), 1 + len(Part), 2 + len(Part)


class Merge(nn.Module):
    """One decoder step: doubles a coarse map's size and mixes in the encoder's map of that size."""

    def __init__(self, coarse: int, skip: int, width: int, *, separable: bool = False) -> None:
        super().__init__()
        self.narrow = ConvNorm(coarse, width, 1, relu=False)
        self.enlarge = nn.Upsample(scale_factor=2, mode="bilinear")
        self.lateral = ConvNorm(skip, width, 1, relu=False)
        self.relu = nn.ReLU(inplace=True)
        self.mix = (
            nn.Sequential(depthwise(width, 3, relu=False), ConvNorm(width, width, 1))
            if separable
            else ConvNorm(width, width, 3)
        )

    def forward(self, coarse: torch.Tensor, skip: torch.Tensor) -> torch.Tensor:
        return self.mix(self.relu(self.enlarge(self.narrow(coarse)) + self.lateral(skip)))


class HeadFeatures(nn.Module):
    """A U-Net without its last layer: its features at strides 2 and 8, and the encoder's at 16."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(deep=True)
        # The planes that say where a pixel lies join here, past the layers that ImageNet's weights serve as they are.
        self.place = nn.Sequential(Conv(3, 32, 1, stride=8), nn.ReLU(), nn.Conv2d(32, 64, 1))
        self.to_16 = Merge(128, 96, DEEP, separable=True)
        self.to_8 = Merge(DEEP, 64, COARSE, separable=True)
        self.to_4 = Merge(COARSE, 32, 32)
        # Layers that run at stride 2 would double the time of training.
        self.to_2 = nn.Sequential(nn.Conv2d(32, 4 * FINE, 1), nn.PixelShuffle(2))

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, ...]:
        at_4, at_8, at_16, at_32 = self.encoder(planes[:, :3], self.place(planes[:, 3:]))
        deep = self.to_16(at_32, at_16)
        coarse = self.to_8(deep, at_8)
        return self.to_2(self.to_4(coarse, at_4)), coarse, deep


class HeadNet(nn.Module):
    """The features and the last layer. A bundle keeps that layer apart, so that it refits without torch."""

    def __init__(self, features: nn.Module, last_layer: np.ndarray) -> None:
        super().__init__()
        self.features = features
        self.last_layer = nn.Parameter(torch.tensor(last_layer))

    @classmethod
    def untrained(cls, features: nn.Module | None = None) -> HeadNet:
        return cls(features or HeadFeatures(), (torch.randn(HUMAN + 1, FINE + COARSE + DEEP + 2) * 0.03).numpy())

    @classmethod
    def of(cls, network: HeadNetwork) -> HeadNet:
        """The rows that the network lacks are blank."""
        rows = np.zeros((HUMAN + 1, network.last_layer.shape[1]), np.float32)
        rows[: len(network.last_layer)] = network.last_layer
        for number, row in ((PERSON, network.person_row), (HUMAN, network.human_row)):
            rows[number] = 0 if row is None else row
        return cls(from_onnx(network.net.model), rows)

    def forward(self, planes: torch.Tensor, prior_logits: torch.Tensor) -> torch.Tensor:
        """A plane of logits for each row, as `HeadNetwork.logits` gives them."""
        maps = self.features(planes)
        *weights, of_prior, bias = self.last_layer.T.split([*(map_.shape[1] for map_ in maps), 1, 1])
        logits = prior_logits[..., None] * of_prior + bias
        for features, of_features in zip(maps, weights, strict=True):
            # A 1 x 1 convolution to few channels would hand back its gradient channels first, which is far slower.
            weighted = (features.permute(0, 2, 3, 1) @ of_features).float().permute(0, 3, 1, 2)
            if weighted.shape[2:] != logits.shape[1:3]:
                weighted = nn.functional.interpolate(weighted, logits.shape[1:3], mode="bilinear")
            logits = logits + weighted.permute(0, 2, 3, 1)
        return logits.permute(0, 3, 1, 2)


class DetectorNet(nn.Module):
    """Gives the votes that `headseg_runtime.detect.votes` describes, and the offset to the nearest eye."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(deep=False)
        self.to_8 = Merge(96, 64, 48)
        self.votes = nn.Conv2d(48, votes.PLANES, 1)
        # With a view no wider than one eye, it learns where an eye is and not the labels' errors of pose.
        self.eye_offsets = nn.Sequential(depthwise(64, 3, relu=False), ConvNorm(64, 48, 1), nn.Conv2d(48, 2, 1))
        with torch.no_grad():
            # Faces are rare, a few cells wide, and mostly upright and frontal.
            self.votes.bias.copy_(torch.tensor([-4.0, 0, 0, 1, 0.5, 0, 1, 0]))  # type: ignore[union-attr]

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        _, at_8, at_16 = self.encoder(planes)
        return self.votes(self.to_8(at_16, at_8)), self.eye_offsets(at_8)


class Refiner(nn.Module):
    """A U-Net to stride 2 for a picture whose colour planes are followed by others, such as a mask."""

    def __init__(self, planes: int, outputs: int) -> None:
        super().__init__()
        self.encoder = Encoder(deep=False)
        # Only colour can pass through the pretrained stem, so all the planes also take a narrow path of their own.
        self.at_2 = nn.Sequential(nn.Conv2d(planes, 16, 4, 2, 1), nn.ReLU(inplace=True))
        self.at_4 = ConvNorm(16, 32, 3, stride=2)
        self.at_8 = ConvNorm(32, 64, 3, stride=2, relu=False)
        self.to_8 = Merge(96, 64, 48)
        self.to_4 = Merge(48, 32, 32)
        self.narrow = nn.Sequential(nn.Conv2d(32, 16, 1), nn.Upsample(scale_factor=2, mode="bilinear"))
        self.to_2 = nn.Sequential(nn.Conv2d(16, 16, 3, padding=1), nn.ReLU(inplace=True))
        self.result = nn.Conv2d(16, outputs, 1)

    def refined(self, planes: torch.Tensor) -> torch.Tensor:
        own_2 = self.at_2(planes)
        own_4 = self.at_4(own_2)
        at_4, at_8, at_16 = self.encoder(planes[:, :3], self.at_8(own_4))
        return self.result(self.to_2(self.narrow(self.to_4(self.to_8(at_16, at_8), at_4 + own_4)) + own_2)).float()


class MatteNet(Refiner):
    """Gives the line and the contrast that `headseg_runtime.matting.network` describes."""

    def __init__(self) -> None:
        super().__init__(4, 7)
        self.halve = nn.AvgPool2d(2)

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return _line_and_contrast(self.refined(planes), self.halve(planes[:, :3]))


class LightMatteNet(nn.Module):
    """A `MatteNet` that takes two fifths of the time, for WebAssembly.

    The encoder sees the picture halved, and a narrow path keeps the detail.
    """

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(deep=False)
        self.halve = nn.AvgPool2d(2)
        self.at_2 = nn.Sequential(nn.Conv2d(4, 16, 4, 2, 1, bias=False), nn.BatchNorm2d(16), nn.ReLU(inplace=True))
        self.at_4 = ConvNorm(16, 24, 3, stride=2)
        self.at_8 = ConvNorm(24, 32, 3, stride=2)
        self.at_16 = ConvNorm(32, 64, 3, stride=2, relu=False)
        self.to_16 = Merge(96, 64, 64, separable=True)
        self.to_8 = Merge(64, 32, 32)
        self.to_4 = Merge(32, 24, 24, separable=True)
        self.narrow = nn.Sequential(nn.Conv2d(24, 16, 1), nn.Upsample(scale_factor=2, mode="bilinear"))
        self.to_2 = nn.Sequential(nn.ReLU(inplace=True), nn.Conv2d(16, 16, 1), nn.ReLU(inplace=True))
        self.result = nn.Conv2d(16, 7, 1)

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        colors, own_2 = self.halve(planes[:, :3]), self.at_2(planes)
        own_4 = self.at_4(own_2)
        own_8 = self.at_8(own_4)
        at_8, at_16, at_32 = self.encoder(colors, self.at_16(own_8))
        at_4 = self.to_4(self.to_8(self.to_16(at_32, at_16), at_8 + own_8), own_4)
        return _line_and_contrast(self.result(self.to_2(self.narrow(at_4) + own_2)).float(), colors)


def _line_and_contrast(result: torch.Tensor, colors: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    weights = result[:, :3]
    # The network gives alpha at the local mean colour, which is far easier to learn than the line's offset.
    offset = result[:, 3:4] - (weights * colors).sum(1, keepdim=True)
    return torch.cat([weights, offset], 1), result[:, 4:]


class ClickNet(Refiner):
    """Gives the logit of head after a click, as a change to the mask."""

    def __init__(self) -> None:
        super().__init__(click_network.PLANES, 4)
        self.to_1 = nn.PixelShuffle(2)

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor]:
        return (self.to_1(self.refined(planes)) + planes[:, 3:4],)
